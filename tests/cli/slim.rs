//! Tables with no answers, checking without the raw files, and what is still due.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, repository, run, shared};

const README: &str = "<!-- bench-report:summary -->\n<!-- /bench-report:summary -->\n\n\
    <!-- bench-report:claim c -->\n<!-- /bench-report:claim -->\n";

/// Every long text has the word PRIVATE.
fn records() -> Vec<Value> {
    let one = |tool: &str, prompt: usize| {
        let passed = prompt <= if tool == "wren" { 18 } else { 4 };
        let fields = json!({
            "score": passed, "output": format!("PRIVATE {tool}\n{prompt}"), "rationale": "PRIVATE", "note": "PRIVATE",
            "reason": "PRIVATE", "evidence": [{"url": "https://a.test/PRIVATE", "text": "PRIVATE"}, {"title": "PRIVATE"}],
            "tool_calls": [{"name": "search", "arguments": "PRIVATE", "result": "PRIVATE"}],
        });
        run(tool, "m", prompt, fields)
    };
    ["plain", "wren"].into_iter().flat_map(|tool| (1..=20).map(move |prompt| one(tool, prompt))).collect()
}

fn published() -> Project {
    let config = "methodology = 'METHOD.md'\nsimulated = true\n[plan]\nmodels = ['m']\nrepeats = 1\nbaseline = 'plain'\n\
        tools = ['plain', { id = 'wren', version = '1' }]\nprompts = 'prompts.jsonl'\n[[rules]]\nrequire = ['note']\n\
        [[claims]]\nid = 'c'\nkind = 'better'\ntool = 'wren'\n\
        [publish]\nfiles = ['README.md']\ndata = 'https://data.test/runs.tar.gz'";
    let project = Project::with(config, "", &records());
    let prompts = (1..=20).map(|number| json!({"id": format!("q{number}"), "text": format!("Ask {number}")}));
    project.write_lines("prompts.jsonl", &Vec::from_iter(prompts));
    project.write("METHOD.md", "Made up.\n");
    project.write("README.md", README);
    project
}

/// Builds in full and then slim, and gives the findings' codes.
#[track_caller]
fn same_when_slim(project: &Project, code: i32) -> Vec<String> {
    let full = project.build(code);
    let texts = || ["summary.md", "report.md"].map(|name| project.read(&format!("reports/{name}")));
    let before = texts();
    project.run(&["ingest", "--slim"]).exits(0);
    project.run(&["report"]).exits(code);
    assert_eq!((&project.summary("reports"), texts()), (&full, before));
    full.codes().into_iter().map(String::from).collect()
}

#[test]
fn slim_tables_back_the_same_blocks_with_no_raw_file_and_no_answer() {
    let project = published();
    same_when_slim(&project, 0);
    let readme = project.read("README.md");
    project.run(&["build", "--slim"]).exits(0);
    assert_eq!(project.read("README.md"), readme);
    project.run(&["check"]).exits(0);
    for table in fs::read_dir(project.path("reports/tables")).unwrap() {
        let sql = format!("SELECT * FROM {}", table.unwrap().path().file_stem().unwrap().to_str().unwrap());
        assert!(!json!(project.query(&sql)).to_string().contains("PRIVATE"), "{sql}");
    }
    assert!(!project.read("reports/report.html").contains("PRIVATE"));
    project.run(&["query", "SELECT output FROM outputs"]).exits(0).says("these tables are slim");

    let clone = Project::copy_of(&project.path(""));
    fs::remove_file(clone.path("runs.jsonl")).unwrap();
    clone.edit("bench-report.toml", "\n", "\r\n");
    let check = |code: i32| clone.run(&["check", "--from", "reports"]).exits(code);
    check(0).says("backs 2 marked blocks").says("The raw files were not read");
    clone.run(&["diff", "reports", "reports"]).exits(0);
    for (file, from, to, said) in [
        ("README.md", "| 0.90 (", "| 0.99 (", "bench-report build --slim"),
        ("reports/summary.md", "| 0.90 (", "| 0.99 (", "stale-report"),
        ("bench-report.toml", "runs.jsonl", "other.jsonl", "not what these tables were built with"),
        ("prompts.jsonl", "Ask 7", "Ask seven", "not what these tables were built with"),
    ] {
        clone.edit(file, from, to);
        check(1).says(said);
        clone.edit(file, to, from);
    }
    fs::copy(clone.path("reports/tables/cells.parquet"), clone.path("reports/tables/runs.parquet")).unwrap();
    check(2).says("damaged");
    project.run(&["build"]).exits(0).says("replaced by full ones");
}

#[test]
fn answers_that_were_not_stored_are_read_again_to_tell_two_records_apart() {
    for (second, status, code) in [("yes", 0, "duplicate-record"), ("no", 1, "conflicting-records")] {
        let records = ["yes", second].map(|output| run("wren", "m", 1, json!({"score": 1, "output": output})));
        let project = Project::with(&plan(&["wren"], &["m"], 1, 1), "", &records);
        project.run(&["check"]).exits(status).says(code);
        assert!(same_when_slim(&project, status).contains(&code.to_owned()));
    }
}

#[test]
fn findings_that_come_from_the_text_survive_it() {
    let long = "word ".repeat(40);
    let answer = |tool: &str, prompt: usize, more: Value| {
        let usual = json!({"score": 1, "output": long, "prompt_text": "Same?", "tool_calls": [{"name": "shell"}]});
        run(tool, "m", prompt, merged(usual, more))
    };
    let records = [
        answer("a", 1, json!({})),
        answer("b", 1, json!({"prompt_text": "Other?"})),
        answer("a", 2, json!({"output": "one"})),
        answer("a", 2, json!({"output": "two"})),
        answer("a", 3, json!({})),
        answer("a", 3, json!({})),
        run("b", "m", 2, json!({"status": "unavailable", "reason": "no route ".repeat(40)})),
    ];
    let rules = "[[rules]]\ndistinct_answers = true\nforbidden_tools = ['shell']\n\
        [[waivers]]\ncode = 'forbidden-call'\ntool = 'b'\nreason = 'Known.'";
    let codes = same_when_slim(&Project::with(&(plan(&["a", "b"], &["m"], 3, 1) + rules), "", &records), 1);
    for code in [
        "conflicting-records",
        "duplicate-record",
        "unavailable-run",
        "forbidden-call",
        "crossed-lanes",
        "prompts-differ",
    ] {
        assert!(codes.contains(&code.to_owned()), "{code} is not in {codes:?}");
    }
}

#[test]
fn a_stale_judgment_stays_stale_and_a_current_one_counts() {
    let answer = |prompt: usize| {
        run("a", "m", prompt, json!({"prompt_text": format!("{prompt}?"), "output": format!("Yes {prompt}")}))
    };
    let config = plan(&["a"], &["m"], 2, 1) + "[[metrics]]\nname = 'overall'\nmax = 4\ndescription = 'Good?'";
    let project = Project::with(&config, "", &[answer(1), answer(2)]);
    project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
    let reply = |line: &str| json!({"packet_id": serde_json::from_str::<Value>(line).unwrap()["packet_id"], "reply": "{\"overall\": 3}"});
    project
        .write_lines("replies.jsonl", &Vec::from_iter(project.read("judging/packets/runs.jsonl").lines().map(reply)));
    let source = "[[sources]]\npath = 'replies.jsonl'\nkey = 'judging/key.json'\nset = { judge = 'j' }\n";
    project.append("bench-report.toml", source);
    same_when_slim(&project, 0);
    project.edit("runs.jsonl", "Yes 2", "No");
    assert!(same_when_slim(&project, 1).contains(&"stale-judgment".to_owned()));
}

#[test]
fn a_secret_is_left_out_or_stops_the_slim_build() {
    let key = format!("{}{}", "ghp_", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let config = plan(&["a"], &["m"], 1, 1);
    let project = Project::with(&config, "", &[run("a", "m", 1, json!({"status": "error", "error": key}))]);
    assert!(same_when_slim(&project, 1).contains(&"secret".to_owned()));
    let unmasked = project.query("SELECT COUNT(*) AS n FROM outputs WHERE error LIKE '%aB3d%'");
    assert_eq!(unmasked, [json!({"n": 0})]);
    project.write_lines("runs.jsonl", &[run("a", "m", 1, json!({"score": 1, "tool_version": key}))]);
    project.run(&["build", "--slim"]).exits(2).says("runs.tool_version");
}

#[test]
fn the_hash_follows_the_records_and_not_their_files() {
    let project = published();
    let hash = || project.build(0).0["data_hash"].as_str().unwrap().to_owned();
    let first = hash();
    assert_eq!(project.read("README.md").matches(&format!("data.test/runs.tar.gz (hash {first:.16})")).count(), 2);
    let reversed: Vec<Value> = records().into_iter().rev().collect();
    project.edit("bench-report.toml", "runs.jsonl", "parts");
    project.write_lines("parts/1.jsonl", &reversed[..7]);
    project.write_lines("parts/2.jsonl", &reversed[7..]);
    project.edit("parts/2.jsonl", "\n", "\r\n");
    assert_eq!(hash(), first);
    // Two runs trade answers, and no figure moves.
    project.edit("parts/1.jsonl", "wren\\n20", "spare");
    project.edit("parts/1.jsonl", "wren\\n19", "wren\\n20");
    project.edit("parts/1.jsonl", "spare", "wren\\n19");
    project.run(&["check"]).exits(1).says("stale-block");
    assert_ne!(hash(), first);
    project.edit("bench-report.toml", "data = ", "# data = ");
    assert!(project.build(0).0["data_hash"].is_null() && !project.read("README.md").contains("Data"));
}

#[test]
fn todo_follows_a_benchmark_from_before_its_first_run() {
    let project = Project::new();
    project.write(
        "bench-report.toml",
        "[plan]\ntools = ['a', 'b']\nmodels = ['m']\nrepeats = 1\npairwise = true\nbaseline = 'b'\n\
         prompts = [{ id = 'q1', text = \"=1, in\\n/home/ada/x?\" }]\n[[metrics]]\nname = 'score'\n\
         [[sources]]\npath = 'runs.jsonl'",
    );
    let due = || -> Vec<Value> {
        let lines = project.run(&["todo", "--format", "jsonl"]).exits(0).stdout;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let work = || Vec::from_iter(due().iter().map(|it| json!([it["due"], it["tool"], it["against"]])));
    assert_eq!(work(), [json!(["run", "b", null]), json!(["run", "a", null])]);
    assert_eq!(due()[0]["prompt_text"], "=1, in\n/home/ada/x?");
    project.run(&["todo"]).exits(0).says("Due: 2 runs.");
    project.run(&["todo", "--format", "csv"]).exits(0).says("benchmark,due,outcome,tool").says("'=1");
    let mut records =
        vec![run("a", "m", 1, json!({"output": "x"})), run("b", "m", 1, json!({"output": "y", "score": 1}))];
    project.write_lines("runs.jsonl", &records);
    assert_eq!(work(), [json!(["judgment", "a", null]), json!(["verdict", "a", "b"])]);
    records[0]["score"] = json!(0);
    records.push(json!({"type": "pairwise", "a": "a", "b": "b", "model": "m", "prompt_id": "q1", "preferences": {"overall": "A"}}));
    project.write_lines("runs.jsonl", &records);
    project.run(&["todo"]).exits(0).says("Nothing is due.");
    records.push(run("a", "m", 1, json!({"output": "z", "score": 1})));
    project.write_lines("runs.jsonl", &records);
    project.run(&["todo"]).exits(0).says("1 repair").says("conflicting-records");
    assert!(!project.path("reports").exists());
    project.write("bench-report.toml", "[[sources]]\npath = 'none.jsonl'");
    project.run(&["todo"]).exits(2).says("[plan]");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn bc_bench_fits_in_300_kb_and_is_checked_without_its_files() {
    let project = Project::copy_of(&shared("data/bc-bench"));
    let recipes = fs::read_to_string(repository("docs/recipes.md")).unwrap().replace("\r\n", "\n");
    let recipe = recipes.split("\n## bc-bench").nth(1).unwrap().split("```toml\n").nth(1).unwrap();
    project.write("bench-report.toml", recipe.split("```").next().unwrap());
    // The recipe takes its prompts from a raw file, and the plan must be at hand.
    let raw = "result/opus-4-5/20130013975.jsonl";
    let task = |line: &str| json!({"instance_id": serde_json::from_str::<Value>(line).unwrap()["instance_id"]});
    project.write_lines("tasks.jsonl", &Vec::from_iter(project.read(raw).lines().map(task)));
    project.edit("bench-report.toml", raw, "tasks.jsonl");
    same_when_slim(&project, 0);
    let tables = fs::read_dir(project.path("reports/tables")).unwrap();
    let bytes: u64 = tables.map(|table| table.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 300_000, "{bytes}");
    fs::remove_dir_all(project.path("result")).unwrap();
    let check = |code: i32| project.run(&["check", "--from", "reports"]).exits(code);
    check(0);
    project.edit("reports/summary.md", "0.49", "0.59");
    check(1).says("summary.md");
    project.edit("reports/summary.md", "0.59", "0.49");
    project.edit("bench-report.toml", "repeats = 10", "repeats = 9");
    check(1).says("not what these tables were built with");
}
