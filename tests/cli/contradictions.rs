//! Records whose own fields, or whose paths, say that a figure is not what it seems.

use serde_json::{Value, json};

use crate::support::{Project, assert_near, merged, plan, run};

fn remedy(project: &Project, code: &str) -> String {
    project.build(0).finding(code)["remedy"].as_str().unwrap().to_owned()
}

#[test]
fn a_path_that_names_another_model_is_a_caution_until_the_source_chooses() {
    let project = |folder: &str, model: &str, source: &str| {
        let project = Project::new();
        let sources = format!("[[sources]]\npath = 'runs/{{model}}.jsonl'\n{source}");
        project.write("bench-report.toml", format!("{}\n{sources}", plan(&["t"], &[model], 1, 1)));
        project.write_lines(&format!("runs/{folder}.jsonl"), &[run("t", "acme/m-1", 1, json!({"score": 1}))]);
        project
    };
    let advice = remedy(&project("m-1-mini", "acme/m-1", ""), "ambiguous-record");
    let (own, paths) = advice.split_once("record's: ").unwrap().1.split_once(" The path's: ").unwrap();
    for (folder, model, source) in
        [("m-1-mini", "acme/m-1", own), ("m-1-mini", "m-1-mini", paths), ("M_1", "acme/m-1", "")]
    {
        assert_eq!(project(folder, model, source).build(0).codes(), [""; 0], "{source}");
    }
}

#[test]
fn a_status_that_may_be_the_grade_is_a_caution() {
    let project = |more: Value, source: &str| {
        let second = merged(json!({"score": 0, "output": "No."}), more);
        let records = [run("t", "m", 1, json!({"score": 1, "status": "pass"})), run("t", "m", 2, second)];
        Project::with(&plan(&["t"], &["m"], 2, 1), source, &records)
    };
    for more in [json!({"status": "FAIL"}), json!({"status": "failed", "error": null})] {
        let advice = remedy(&project(more.clone(), ""), "ambiguous-record");
        let (wrong, broken) = advice.split_once("source: ").unwrap().1.split_once(" If the run broke down: ").unwrap();
        assert_near(&project(more.clone(), broken).build(0).cell("t", "m")["error_rate"], 0.5, 1e-9);
        for source in [wrong, broken] {
            assert!(!project(more.clone(), source).build(0).codes().contains(&"ambiguous-record"));
        }
    }
    for key in ["error", "error_message"] {
        assert_eq!(project(json!({"status": "fail", key: "Refused"}), "").build(0).codes(), [""; 0]);
    }
}

#[test]
fn turns_and_tallies_of_calls_give_no_count_until_each_call_is_listed() {
    let (grep, read) = (json!({"name": "grep"}), json!({"name": "read"}));
    for calls in [json!([[grep, grep], [read]]), json!([{"name": "grep", "count": 2}, {"name": "read", "count": 1}])] {
        let records = [run("t", "m", 1, json!({"score": 1, "tool_calls": calls}))];
        let project = |source: &str| Project::with(&plan(&["t"], &["m"], 1, 1), source, &records);
        let counted = |project: &Project| project.build(0).cell("t", "m")["measures"]["calls"]["mean"].clone();
        assert!(counted(&project("")).is_null());
        let advice = remedy(&project(""), "partial-figure");
        assert_eq!(counted(&project(advice.split_once("source: ").unwrap().1)), 3.0);
    }
}

#[test]
fn a_declared_time_price_or_token_count_has_the_guards_of_a_built_in_one() {
    for (unit, more, code) in [
        ("seconds", json!({"own": 0}), 1),
        ("min", json!({"own": 0}), 1),
        ("EUR", json!({"own": 0}), 1),
        ("tokens", json!({"tokens_approximate": true}), 1),
        ("turns", json!({"own": 0}), 0),
        ("seconds", json!({}), 0),
    ] {
        let measured =
            |tool, prompt, own: u32| run(tool, "m", prompt, json!({"score": 1, "own": own, "tool_version": "1"}));
        let mut records =
            Vec::from_iter((1..=30).flat_map(|prompt| [measured("a", prompt, 2), measured("b", prompt, 9)]));
        records[0] = merged(records[0].take(), more);
        let config = format!(
            "methodology = 'M.md'\n{}\n[[measures]]\nname = 'own'\nunit = '{unit}'\n\
             [[claims]]\nid = 'c'\nkind = 'less'\ntool = 'a'\nagainst = 'b'\nmeasure = 'own'",
            plan(&["a", "b"], &["m"], 30, 1)
        );
        let project = Project::with(&config, "", &records);
        project.write("M.md", "How it was run.");
        project.run(&["build"]).exits(code);
    }
}

/// Two builds of one tool, in `old` and `new`.
fn two_builds(each: [&dyn Fn(usize) -> Value; 2]) -> Project {
    let project = Project::new();
    for (name, more) in ["old", "new"].into_iter().zip(each) {
        let records =
            Vec::from_iter((1..=4).map(|prompt| run("t", "m", prompt, merged(json!({"score": 1}), more(prompt)))));
        let build = Project::with(&plan(&["t"], &["m"], 4, 1), "", &records);
        build.run(&["build", "--slim"]).exits(0);
        project.copy(&build.path("reports"), name);
    }
    project
}

#[test]
fn a_cache_cannot_hide_a_rise_from_the_gate() {
    let fresh = |_| json!({"cost_usd": 1, "cached": false});
    let cached = |prompt| json!({"cost_usd": if prompt == 1 { 3.0 } else { 0.1 }, "cached": prompt > 1});
    let project = two_builds([&fresh, &cached]);
    let gate = |old, new| project.run(&["diff", old, new, "--format", "markdown", "--max-increase", "cost_usd=50%"]);
    gate("old", "new").exits(2).says("new with 3 answers from a cache").says("cannot be ruled out");
    gate("new", "old").exits(0);
    project.run(&["trend", "old", "new", "--format", "markdown"]).exits(0).says("with 3 answers from a cache");
}

#[test]
fn runs_that_were_asked_another_text_are_no_plain_progress() {
    let first = |prompt| json!({"prompt_text": format!("Question {prompt}")});
    let second = |prompt| if prompt == 2 { json!({"prompt_text": "An easier one"}) } else { first(prompt) };
    let project = two_builds([&first, &second]);
    let shown = |command, new| project.run(&[command, "old", new, "--format", "json"]).exits(0).stdout;
    assert!(shown("diff", "new").contains("what the runs of q2 were asked"));
    assert!(shown("trend", "new").contains("the prompts' text"));
    assert!(!shown("diff", "old").contains("were asked"));
}

#[test]
fn a_latency_in_the_wrong_unit_is_a_caution_and_one_that_leaves_out_waiting_is_none() {
    for (latency, is_caution) in [(7.58, true), (7_580_000.0, true), (7580.0, false), (250.5, false)] {
        let times = json!({"started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:00:08Z"});
        let records = [run("t", "m", 1, merged(times, json!({"score": 1, "latency_ms": latency})))];
        let summary = Project::with(&plan(&["t"], &["m"], 1, 1), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_caution, "{latency}");
    }
}

#[test]
fn another_model_behind_the_judge_is_no_plain_progress_and_a_builds_cautions_go_with_its_diff() {
    let project = two_builds([&|_| json!({"judge_model": "big"}), &|_| json!({"judge_model": "m"})]);
    let shown = |command, format| project.run(&[command, "old", "new", "--format", format]).exits(0).stdout;
    assert!(shown("diff", "markdown").contains("| judge model | big | m |"), "{}", shown("diff", "markdown"));
    assert!(shown("trend", "json").contains("\"the judge\""));
    for format in ["markdown", "json"] {
        assert!(shown("diff", format).contains("Caution (new): The judge's records name the model under test"));
    }
}

#[test]
fn a_change_in_an_unmapped_question_key_or_setting_is_named() {
    for (key, changed) in [
        ("question", json!(["the prompts' text"])),
        ("expected", json!(["the grading"])),
        ("grader", json!(["the judge"])),
        ("served_model", json!(["the model's version"])),
        ("reasoning_effort", json!([])),
    ] {
        let [first, second] = ["one", "two"].map(|text| move |_| json!({key: text}));
        let project = two_builds([&first, &second]);
        let shown = |new| project.run(&["diff", "old", new, "--format", "json"]).exits(0).stdout;
        assert_eq!(serde_json::from_str::<Value>(&shown("new")).unwrap()["changed"], changed, "{key}");
        assert!(shown("new").contains(&format!("{key} of ")) && !shown("old").contains(&format!("{key} of ")));
    }
}

#[test]
fn a_setting_that_is_only_spelt_otherwise_or_unknown_is_no_change() {
    let first = |_| json!({"max_tokens": 500, "grader": "exact", "served_model": "otter"});
    let second = |_| json!({"max_tokens": "500.0", "served_model": "acme/otter"});
    let shown = two_builds([&first, &second]).run(&["diff", "old", "new", "--format", "json"]).exits(0).stdout;
    assert_eq!(serde_json::from_str::<Value>(&shown).unwrap()["changed"], json!([]));
    assert!(!shown.contains("max_tokens") && !shown.contains("grader of"));
}

#[test]
fn amounts_that_only_ever_rise_may_be_a_running_total() {
    let own = [310, 120, 480, 250, 190, 505, 270, 330, 140, 410, 220, 360];
    let totals = own.iter().scan(0, |sum, more| Some(*sum + more).inspect(|next| *sum = *next));
    let mut sorted = own;
    sorted.sort();
    let sweeps: [fn(i32) -> i32; 2] = [|n| 1000 << n, |n| 4000 * n + n * n % 7];
    let sweeps = sweeps.map(|tokens| (Vec::from_iter((1..=12).map(tokens)), false));
    let others = [(Vec::from_iter(totals), true), (own.to_vec(), false), (sorted.to_vec(), false)];
    for (tokens, is_doubted) in others.into_iter().chain(sweeps) {
        let records =
            Vec::from_iter((1..).zip(tokens).map(|(n, it)| run("t", "m", n, json!({"score": 1, "tokens": it}))));
        let project = Project::with(&plan(&["t"], &["m"], 12, 1), "", &records);
        assert_eq!(project.build(0).codes().contains(&"inconsistent-source"), is_doubted);
        assert_eq!(project.read("reports/summary.md").contains("running total"), is_doubted);
    }
}
