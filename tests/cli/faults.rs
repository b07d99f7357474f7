//! When the machine, the files or the input misbehave.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::outputs::{files, texts};
use crate::support::{BINARY, Project, Ran, plan, run};

/// Two tools that both score `score`, published in a README.
fn project(score: f64) -> Project {
    let config = format!(
        "methodology = 'HOW.md'\n{}baseline = 't'\n[publish]\nfiles = ['README.md']",
        plan(&["t", "u"], &["m"], 2, 1)
    );
    let project = Project::with(&config, "set = { tool_version = '1' }", &records(score));
    project.write("HOW.md", "Carefully.");
    let summary = "<!-- bench-report:summary -->\n<!-- /bench-report:summary -->";
    let badge = "<!-- bench-report:badge tool=\"u\" -->\n<!-- /bench-report:badge -->";
    project.write("README.md", format!("Before.\n\n{summary}\n\n{badge}\n\nAfter.\n"));
    project
}

fn records(score: f64) -> Vec<Value> {
    ["t", "u"]
        .into_iter()
        .flat_map(|tool| [1, 2].map(|prompt| run(tool, "m", prompt, json!({"score": score}))))
        .collect()
}

const WRITE: &str = "/^(write|copy_file_range|splice|sendfile)$";
const KILL: &str = "signal=KILL";
const KILLS: [(&str, &str); 4] = [(WRITE, KILL), ("/^rename", KILL), ("/^(unlink|rmdir)", KILL), ("/^mkdir", KILL)];
const DISK_ERRORS: [(&str, &str); 4] = [
    (WRITE, "error=ENOSPC"),
    ("/^rename", "error=EROFS"),
    ("/^mkdir", "error=EACCES"),
    ("/^f(data)?sync", "error=ENOSPC"),
];

/// Runs a command with a fault at the `step`th of these system calls. `None` if it makes fewer.
/// Its standard input is `runs.jsonl`.
fn with_fault(project: &Project, line: &str, (calls, fault): (&str, &str), step: usize) -> Option<Ran> {
    let (log, temporary, mut strace) = (Project::new(), Project::new(), Command::new("strace"));
    strace.args(["-f", "-o"]).arg(log.path("log")).arg(format!("--trace={calls}"));
    strace.arg(format!("--inject={calls}:{fault}:when={step}")).arg(BINARY).args(line.split(' '));
    strace.current_dir(project.path("")).env("RAYON_NUM_THREADS", "1").env("TMPDIR", temporary.path(""));
    let ran = Ran::of(strace.stdin(fs::File::open(project.path("runs.jsonl")).unwrap()));
    assert!(fault == KILL || files(&temporary, "").is_empty(), "{line}: {fault} at {calls} {step}");
    if log.read("log").contains("INJECTED") || log.read("log").contains("SIGKILL") {
        return Some(ran);
    }
    ran.exits(0);
    None
}

fn without_fault(project: &Project, line: &str) -> Ran {
    let mut command = project.command(&Vec::from_iter(line.split(' ')));
    Ran::of(command.stdin(fs::File::open(project.path("runs.jsonl")).unwrap())).exits(0)
}

/// Stops a build at its first such system call, then at its second, and so on until none is left.
fn at_every_step(build: &str, fault: (&str, &str)) -> usize {
    let [old, new] = [(0.25, "build"), (0.75, build)].map(|(score, line)| {
        let project = project(score);
        without_fault(&project, line);
        project
    });
    // Badges change with the README, after the reports.
    let reports = |project: &Project| {
        let mut all = files(project, "reports");
        all.retain(|name, _| !name.starts_with('.') && !name.starts_with("badges"));
        all
    };
    let (states, wholes) = ([&old, &new].map(reports), [&old, &new].map(|project| files(project, "")));
    for step in 1.. {
        let project = Project::copy_of(&old.path(""));
        project.write_lines("runs.jsonl", &records(0.75));
        let Some(ran) = with_fault(&project, build, fault, step) else { return step - 1 };
        let context = format!("{build}: {fault:?} {step}: {}", ran.stderr);
        assert_whole(&project, &wholes, &context);
        let query = project.run(&["query", "leaderboard"]);
        if query.code == 0 {
            assert!(states.contains(&reports(&project)), "{context}");
            assert!(ran.code != 0 || files(&project, "") == wholes[1], "{context}");
        } else {
            assert_ne!(ran.code, 0, "{context}");
            for reader in
                [query, project.run(&["report"]), project.run(&["check"]), project.run(&["diff", "reports", "reports"])]
            {
                reader.exits(2).says("was interrupted");
            }
        }
        without_fault(&project, build);
        assert!(files(&project, "") == wholes[1], "{context}");
    }
    unreachable!()
}

/// Every file but our drafts is as it was before the command, or as it is after it.
fn assert_whole(project: &Project, states: &[BTreeMap<String, Vec<u8>>; 2], context: &str) {
    for (name, bytes) in files(project, "").iter().filter(|(name, _)| !name.contains(".bench-report-")) {
        assert!(states.iter().any(|state| state.get(name) == Some(bytes)), "{name} after {context}");
    }
}

#[test]
#[ignore = "needs strace"]
fn a_build_killed_at_any_step_leaves_whole_files_and_the_next_recovers() {
    for build in ["build", "build --slim"] {
        for (fault, at_least) in KILLS.into_iter().zip([20, 20, 2, 3]) {
            assert!(at_every_step(build, fault) >= at_least, "{build}: {fault:?}");
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn a_full_or_read_only_disk_at_any_step_does_no_harm() {
    for build in ["build", "build --slim"] {
        DISK_ERRORS.into_iter().for_each(|fault| assert!(at_every_step(build, fault) >= 1, "{build}: {fault:?}"));
    }
}

/// Has each fault strike a command at each step. It must fail or give its usual result, and work when it is run again.
fn survives_every_fault(start: &Project, line: &str) {
    let done = Project::copy_of(&start.path(""));
    let (result, mut struck) = (without_fault(&done, line).stdout, 0);
    let states = [start, &done].map(|project| files(project, ""));
    for fault in KILLS.into_iter().chain(DISK_ERRORS) {
        for step in 1.. {
            let project = Project::copy_of(&start.path(""));
            let Some(ran) = with_fault(&project, line, fault, step) else { break };
            let context = format!("{line}: {fault:?} {step}: {}", ran.stderr);
            assert_whole(&project, &states, &context);
            assert!(ran.code != 0 || (ran.stdout == result && files(&project, "") == states[1]), "{context}");
            without_fault(&project, line);
            assert!(files(&project, "") == states[1], "{context}");
            struck += 1;
        }
    }
    assert!(struck >= 2, "{line}");
}

#[test]
#[ignore = "needs strace"]
fn packets_prompts_and_sheets_survive_every_fault() {
    for format in ["packets", "prompts", "csv"] {
        let project = project(0.5);
        without_fault(&project, &format!("blind --out judging --seed 1 --format {format}"));
        survives_every_fault(&project, &format!("blind --out judging --seed 2 --format {format} --sample 2"));
    }
}

#[test]
#[ignore = "needs strace"]
fn a_part_of_a_temporary_copy_is_never_taken_for_the_whole() {
    let project = project(0.5);
    survives_every_fault(&project, "validate -");
    project.edit("bench-report.toml", "runs.jsonl", "-");
    project.edit("bench-report.toml", "repeats = 1", "repeats = 2");
    survives_every_fault(&project, "todo --format csv");

    let project = Project::new();
    project.write("runs.jsonl", "");
    project.write("log.json.zst", zstd::encode_all(inspect_log(3, 20_000).as_bytes(), 1).unwrap());
    project.write("bench-report.toml", "[[sources]]\npath = 'log.json.zst'\nformat = 'inspect'");
    survives_every_fault(&project, "check");
}

#[test]
#[ignore = "needs strace"]
fn commits_are_read_whole_or_not_at_all() {
    let project = project(0.25);
    for line in ["init", "add --all", "commit --message first"] {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH")).current_dir(project.path(""));
        Ran::of(git.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]).args(line.split(' '))).exits(0);
    }
    project.write_lines("runs.jsonl", &records(0.75));
    ["diff --base HEAD", "trend HEAD ."].into_iter().for_each(|line| survives_every_fault(&project, line));
}

#[test]
#[ignore = "needs strace"]
fn a_config_that_is_frozen_and_a_trend_chart_survive_every_fault() {
    let project = Project::with("# Mine.", "", &records(0.5));
    survives_every_fault(&project, "init --freeze");
    project.build(0);
    survives_every_fault(&project, "trend reports . --chart trend.svg");
}

/// A `.json` log in which every second sample is right.
fn inspect_log(samples: usize, output_bytes: usize) -> String {
    let output = "x".repeat(output_bytes);
    let sample = |id: usize| {
        format!(
            r#"{{"id": {id}, "epoch": 1, "input": "Q{id}", "output": {{"completion": "{output}"}}, "scores": {{"s": {{"value": {}}}}}, "store": NaN}}"#,
            id % 2
        )
    };
    let eval = json!({"task": "t", "model": "m", "dataset": {"samples": samples}});
    let samples = Vec::from_iter((1..=samples).map(sample)).join(",\n");
    format!("{{\"version\": 2, \"status\": \"success\", \"eval\": {eval}, \"samples\": [\n{samples}]}}")
}

#[test]
fn an_inspect_log_is_read_in_parts_in_any_encoding_and_a_damaged_sample_has_its_line() {
    let log = inspect_log(6, 400_000);
    let wide = Vec::from_iter(log.encode_utf16().flat_map(u16::to_le_bytes));
    for content in [log.clone().into_bytes(), wide, zstd::encode_all(log.as_bytes(), 1).unwrap()] {
        let project = Project::new();
        project.write("log.json", content);
        project.run(&["build", "log.json"]).exits(0);
        let rows = project.query("SELECT count(*) AS runs, sum(output_bytes) AS bytes, max(line) AS line FROM runs");
        assert_eq!(rows, [json!({"runs": 6, "bytes": 2_400_000, "line": 7})]);
    }
    let project = Project::new();
    project.write("log.json", log.replace("\"id\": 5,", "\"id\": 5"));
    project.run(&["build", "log.json"]).exits(1).says("not valid JSON").says("log.json:6");
    assert_eq!(project.query("SELECT * FROM runs").len(), 5);
}

#[test]
fn an_interrupted_build_is_not_read_and_the_next_one_clears_it() {
    let project = project(0.5);
    project.build(0);
    let whole = files(&project, "reports");
    project.write("reports/.bench-report-interrupted", "");
    project.write("reports/.bench-report-staging/tables/runs.parquet", "half");
    for command in [&["query", "todo"][..], &["report"], &["check"]] {
        project.run(command).exits(2).says("was interrupted");
    }
    project.build(0);
    assert!(files(&project, "reports") == whole);
}

#[test]
fn builds_into_one_folder_do_not_mix_and_a_query_sees_one_version() {
    let out = Project::new();
    let folder = out.path("reports");
    let builders = [0.25, 0.75].map(|score| Project::with("", "", &records(score)));
    let build = |project: &Project| drop(project.run(&["build", "--out", folder.to_str().unwrap()]).exits(0));
    let states = builders.each_ref().map(|project| {
        build(project);
        files(&out, "reports")
    });
    std::thread::scope(|scope| {
        let threads = builders.each_ref().map(|project| scope.spawn(|| (0..4).for_each(|_| build(project))));
        while !threads.iter().all(|thread| thread.is_finished()) {
            let rows = out.query("SELECT r.score AS counted, u.score AS recorded FROM results r JOIN runs u ON r.record_id = u.record_id");
            assert!(rows.len() == 4 && rows.iter().all(|row| row["counted"] == row["recorded"]));
        }
    });
    assert!(states.contains(&files(&out, "reports")));
}

#[test]
fn a_damaged_table_is_refused_by_name_and_rebuilt() {
    type Damage = fn(Vec<u8>) -> Vec<u8>;
    let flip: Damage = |mut bytes| {
        let at = bytes.len() / 4;
        bytes[at] ^= 0x10;
        bytes
    };
    for (table, damage) in [
        ("runs", flip),
        ("benchmark", flip),
        ("results", |bytes| bytes[..bytes.len() / 2].to_vec()),
        ("outputs", |_| b"junk".to_vec()),
    ] {
        let (project, name) = (project(0.5), format!("reports/tables/{table}.parquet"));
        project.build(0);
        let before = texts(&project, "reports");
        project.write(&name, damage(fs::read(project.path(&name)).unwrap()));
        project.run(&["report"]).exits(2).says(&format!("{table}.parquet: the table is damaged"));
        assert!(texts(&project, "reports") == before);
        project.build(0);
        project.run(&["report"]).exits(0);
    }
}

#[test]
fn a_table_from_another_build_or_a_newer_release_is_refused() {
    let (project, other) = (project(0.5), project(1.0));
    [&project, &other].into_iter().for_each(|project| drop(project.build(0)));
    let name = "reports/tables/results.parquet";
    let mut bytes = fs::read(project.path(name)).unwrap();
    fs::copy(other.path(name), project.path(name)).unwrap();
    project.run(&["query", "leaderboard"]).exits(2).says("comes from another build");

    // In the footer, the key is followed by a field header, a length and the value.
    let key = b"bench-report.format_version";
    let value = bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() + 2;
    assert_eq!(std::mem::replace(&mut bytes[value], b'2'), b'1');
    project.write(name, bytes);
    project
        .run(&["query", "leaderboard"])
        .exits(2)
        .says("results.parquet: the table has format version 2")
        .says("Upgrade");
}

#[test]
fn a_half_written_last_line_blocks() {
    let project = project(0.5);
    project.write("runs.jsonl", project.read("runs.jsonl").trim_end_matches(['}', '\n']));
    project.run(&["build"]).exits(1).says("runs.jsonl:4").says("still writing").says("missing-run");
}

const TABLE: &str = "tool,model,prompt_id,score\nt,m,q1,1\n";

/// One CSV in `runs`, which the source names as `path`.
fn one_table(config: &str, path: &str) -> Project {
    let project = Project::new();
    project.write("bench-report.toml", format!("{config}\n[[sources]]\npath = '{path}'\n"));
    project.write("runs/t.csv", TABLE);
    project
}

/// The severity and path of each `skipped-file`.
fn skipped(project: &Project, code: i32) -> Vec<String> {
    let summary = project.build(code);
    let found = summary.list("findings").iter().filter(|finding| finding["code"] == "skipped-file");
    found.map(|finding| ["severity", "path"].map(|key| finding[key].as_str().unwrap()).join(" ")).collect()
}

fn zipped(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn text_with_the_fields_of_the_results_blocks_unless_the_plan_is_written() {
    for (path, name, content) in [
        ("runs", "runs/u.txt", TABLE.replace(',', "\t").into()),
        ("runs", "runs/u.yaml", b"- tool: u\n  model: m\n  prompt_id: q1\n  score: 0\n".to_vec()),
    ] {
        for (config, code, severity) in [
            (String::new(), 1, "error"),
            (plan(&["t"], &["m"], 1, 1), 0, "warning"),
            (format!("[[waivers]]\ncode = 'skipped-file'\npath = '{name}'\nreason = 'A copy.'"), 0, "warning"),
        ] {
            let project = one_table(&config, path);
            project.write(name, &content);
            assert_eq!(skipped(&project, code), [format!("{severity} {name}")]);
        }
    }
}

#[test]
fn a_file_that_only_may_hold_results_warns() {
    for (path, name, content) in [
        ("runs/*.csv", "runs/u.XLSX", zipped("xl/workbook.xml")),
        ("runs/**/*.{csv,tsv}", "runs/more/u.parquet", b"PAR1\x15".to_vec()),
        ("runs", "runs/u.zip", zipped("u.csv")),
    ] {
        let project = one_table("", path);
        project.write(name, &content);
        assert_eq!(skipped(&project, 0), [format!("warning {name}")]);
    }
}

#[test]
fn notes_images_scripts_and_outputs_are_not_taken_for_skipped_results() {
    for path in [".", "**/*.csv"] {
        let project = one_table("", path);
        for (name, content) in [
            ("runs/notes.txt", &b"Each row has a tool, a model, a prompt_id and a score.\n"[..]),
            ("runs/plot.png", b"\x89PNG\r\n\x1a\n\0\0\0"),
            ("runs/plots.zip", &zipped("plot.png")),
            ("runs/paper.docx", &zipped("word/document.xml")),
            ("runs/run.py", b"import csv, json, os, sys\n"),
            ("runs/settings.yaml", b"tool: t\nmodel: m\nretries: 2\n"),
            ("runs/run.log", b"{\"level\": \"info\", \"tool\": \"t\", \"model\": \"m\"}\n"),
            ("runs/t.csv.bak", TABLE.as_bytes()),
            ("runs/~$t.xlsx", b"lock"),
            ("runs/Thumbs.db", b"\0"),
            ("runs/.ipynb_checkpoints/t-checkpoint.csv", TABLE.as_bytes()),
            (".vscode/settings.json", b"{\"a\": 1, \"b\": 2, \"c\": 3}"),
        ] {
            project.write(name, content);
        }
        // The second build finds the first one's tables.
        assert_eq!([skipped(&project, 0), skipped(&project, 0)].concat(), [""; 0]);
    }
}

#[test]
fn results_that_are_hidden_or_outside_the_pattern_warn_unless_another_source_reads_them() {
    for (path, name) in [("runs", "runs/.u.csv"), ("runs", "runs/.net/u.csv"), ("runs/*.csv", "runs/u.CSV")] {
        let project = one_table("", path);
        project.write(name, TABLE.replace("t,m", "u,m"));
        assert_eq!(skipped(&project, 0), [format!("warning {name}")]);
        project.append("bench-report.toml", &format!("[[sources]]\npath = '{name}'"));
        assert_eq!(skipped(&project, 0), [""; 0]);
    }
}

#[test]
fn init_says_what_its_plan_leaves_out() {
    let project = Project::new();
    project.write("runs/t.csv", TABLE);
    project.write("runs/u.xlsx", zipped("xl/workbook.xml"));
    project.run(&["init", "runs"]).exits(0).says("the plan lacks their runs: u.xlsx");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_that_is_gone_is_named() {
    for path in ["runs", "runs/*/*.csv"] {
        let project = one_table("", path);
        fs::create_dir(project.path("runs/a")).unwrap();
        fs::rename(project.path("runs/t.csv"), project.path("runs/a/t.csv")).unwrap();
        for link in ["runs/gpt-4.1", "runs/latest.png", "runs/a/.#t.csv"] {
            std::os::unix::fs::symlink("vanished", project.path(link)).unwrap();
        }
        assert_eq!(skipped(&project, 1), ["error runs/gpt-4.1"]);
    }
}

#[cfg(unix)]
#[test]
fn links_that_loop_are_passed_over_and_one_that_leads_nowhere_is_named() {
    let project = Project::new();
    project.write("bench-report.toml", "output = 'runs/out'\n[[sources]]\npath = 'runs/**/*.json*'");
    project.write_lines("runs/a/runs.jsonl", &records(1.0));
    std::os::unix::fs::symlink("..", project.path("runs/a/back")).unwrap();
    // The second build finds the first one's summary.json among its sources.
    for _ in 0..2 {
        project.run(&["build"]).exits(0);
        assert_eq!(project.summary("runs/out").codes(), ["plan-inferred"]);
    }
    std::os::unix::fs::symlink("vanished", project.path("runs/b.jsonl")).unwrap();
    project.run(&["build"]).exits(1).says("error[unreadable-file]").says("runs/b.jsonl");
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_exit_status() {
    let project = project(0.5);
    project.write_lines("runs.jsonl", &records(0.5)[1..]);
    for (args, code) in
        [(&["build"][..], 1), (&["query", "SELECT * FROM runs", "--format", "csv"], 0), (&["completions", "zsh"], 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::of(project.command(args).stdout(writer)).exits(code);
    }
}

#[test]
fn deep_nesting_and_a_vast_plan_are_refused() {
    let project = Project::with("", "", &records(1.0));
    project.append("runs.jsonl", &format!("{{\"a\":{}1{}}}\n", "[".repeat(100_000), "]".repeat(100_000)));
    project.run(&["build"]).exits(1).says("nested deeper than the limit").says("runs.jsonl:5");
    project.write_lines("runs.jsonl", &[run("t", "m", 1, json!({"score": 1, "repeat": 2_000_000_000}))]);
    project.append("bench-report.toml", "[plan]\nrepeats = 2000000000");
    project.run(&["build"]).exits(2).says("past the limit of 50,000,000").says("number_repeats");
}

/// A build that may use this many MiB of data and seconds of processor time, and is killed past either.
#[cfg(target_os = "linux")]
fn capped(project: &Project, mib: u32, seconds: u32) -> Ran {
    // Standard input has no end.
    let script = format!("ulimit -d {} && ulimit -t {seconds} && exec \"$0\" build < /dev/zero", mib * 1024);
    let mut shell = Command::new("sh");
    Ran::of(shell.args(["-c", &script, BINARY]).current_dir(project.path("")).env("RAYON_NUM_THREADS", "2"))
}

/// About `mib` MiB of `unit` over and over, as gzip members that take little room.
#[cfg(target_os = "linux")]
fn bomb(start: &str, unit: &str, mib: usize) -> Vec<u8> {
    let member = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    [member(start), member(&unit.repeat((1 << 20) / unit.len())).repeat(mib)].concat()
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the speed of a release build"]
fn input_past_a_limit_is_refused_under_a_cap_on_memory_and_time() {
    for (content, refusal) in [
        (bomb("{\"output\":\"", "a", 4096), "a record is larger than the limit"),
        (bomb("tool,model\nt,\"", "a", 4096), "a row is larger than the limit"),
        (bomb("{", "[", 4096), "a record is larger than the limit"),
        (bomb("[", " ", 4096), "expands past the limit"),
        (bomb("", "{}\n", 4096), "of its lines are not records"),
    ] {
        let project = Project::with("", "", &[]);
        project.write("runs.jsonl", content);
        assert!([1, 2].contains(&capped(&project, 600, 10).says(refusal).code));
    }
    for filter in [
        "repeat(.)",
        "[range(1e12)]",
        "until(false; .)",
        "def f: [f]; f",
        "reduce range(40) as $i (.; [., .])",
        "reduce range(1e5) as $i (.; [.])",
        "reduce range(1e7) as $i (.; [[[[.]]]])",
        "\"x\" * 1000000000000",
        "reduce range(60) as $i (\"x\"; . + .)",
    ] {
        let project = Project::with("", &format!("jq = '{filter}'"), &records(1.0));
        assert!([1, 2].contains(&capped(&project, 1500, 10).says("limit").code), "{filter}");
        let project =
            Project::with(&format!("[plan]\nprompts = {{ path = 'p.json', jq = '{filter}' }}"), "", &records(1.0));
        project.write("p.json", "[\"q1\"]");
        capped(&project, 1500, 10).exits(2).says("limit");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the speed of a release build"]
fn memory_does_not_grow_with_the_outputs() {
    // 2,000 outputs of 400 kB are 800 MB, and the cap is under a third of that.
    let project = Project::with("", "", &[]);
    let mut file = std::io::BufWriter::new(fs::File::create(project.path("runs.jsonl")).unwrap());
    let output = "x".repeat(400_000);
    (1..=2000)
        .for_each(|prompt| writeln!(file, "{}", run("t", "m", prompt, json!({"score": 1, "output": output}))).unwrap());
    drop(file);
    capped(&project, 256, 60).exits(0);
    assert_eq!(project.query("SELECT SUM(output_bytes) AS bytes FROM runs"), [json!({"bytes": 800_000_000})]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the speed of a release build"]
fn memory_does_not_grow_with_an_inspect_log() {
    let project = Project::new();
    project.write("bench-report.toml", "[[sources]]\npath = 'log.json'");
    project.write("log.json", inspect_log(1000, 400_000));
    capped(&project, 256, 60).exits(0);
    assert_eq!(project.query("SELECT SUM(output_bytes) AS bytes FROM runs"), [json!({"bytes": 400_000_000})]);
}

#[cfg(target_os = "linux")]
#[test]
fn too_many_settings_and_too_large_a_workbook_are_refused_under_a_cap() {
    let names = |count: usize| Vec::from_iter((0..count).map(|number| format!("n{number}")));
    let measures = String::from_iter(names(51).iter().map(|name| format!("[[measures]]\nname = '{name}'\n")));
    for (config, refusal) in [
        (format!("[plan]\ntags = {:?}", names(21)), "the limit of 20 tags"),
        (format!("[judge]\npanel = {:?}", names(51)), "the limit of 50 members"),
        (measures, "`n50` is past the limit of 50"),
    ] {
        capped(&Project::with(&config, "", &records(1.0)), 600, 10).exits(2).says(refusal);
    }
    // A cell that is merged downwards counts for each of its rows.
    for (columns, text) in [(21, "x".to_owned()), (1, "x".repeat(2000))] {
        let (project, mut book) = (Project::with("", "", &[]), rust_xlsxwriter::Workbook::new());
        let sheet = book.add_worksheet();
        (0..columns).for_each(|column| _ = sheet.write(0, column, &text).unwrap());
        let merged = String::from_iter(
            (b'A'..)
                .take(columns.into())
                .map(char::from)
                .map(|column| format!("<mergeCell ref=\"{column}1:{column}1000000\"/>")),
        );
        project.write(
            "runs.jsonl",
            with_xml(&book.save_to_buffer().unwrap(), &format!("<mergeCells>{merged}</mergeCells>")),
        );
        capped(&project, 600, 10).says("the limit of 20,000,000 cells or 1024 MiB of text");
    }
    let project = Project::with("", "", &[]);
    project.write("runs.jsonl", b"\xD0\xCF\x11\xE0");
    fs::File::options().write(true).open(project.path("runs.jsonl")).unwrap().set_len((1 << 30) + 1).unwrap();
    capped(&project, 600, 10).says("larger than the limit of 1024 MiB");
}

/// The workbook with `xml` after each sheet's cells.
#[cfg(target_os = "linux")]
fn with_xml(book: &[u8], xml: &str) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(std::io::Cursor::new(book)).unwrap();
    let mut new = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let member = old.by_index(index).unwrap();
        new.start_file_from_path(member.enclosed_name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        let text = std::io::read_to_string(member).unwrap();
        new.write_all(text.replace("</sheetData>", &format!("</sheetData>{xml}")).as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the speed of a release build"]
fn too_large_a_parquet_file_and_endless_standard_input_are_refused_under_a_cap() {
    use arrow::array::{ArrayRef, NullArray, RecordBatch, StringArray};
    use parquet::basic::Compression;

    let columns: [(ArrayRef, _, _); 2] = [
        (std::sync::Arc::new(NullArray::new(1_000_000)), 51, "the limit of 50,000,000 rows"),
        (std::sync::Arc::new(StringArray::from(vec!["x".repeat(1 << 20)])), 300, "expands past the limit"),
    ];
    for (column, times, refusal) in columns {
        let (project, batch) =
            (Project::with("", "", &[]), RecordBatch::try_from_iter_with_nullable([("output", column, true)]).unwrap());
        let settings = parquet::file::properties::WriterProperties::builder().set_dictionary_enabled(false);
        let settings = settings.set_compression(Compression::ZSTD(Default::default())).build();
        let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), Some(settings)).unwrap();
        (0..times).for_each(|_| writer.write(&batch).unwrap());
        project.write("runs.jsonl", writer.into_inner().unwrap());
        capped(&project, 600, 10).says(refusal);
    }
    let project = Project::new();
    project.write("bench-report.toml", "[[sources]]\npath = '-'");
    capped(&project, 600, 30).exits(2).says("standard input is larger than the limit of 2 GiB");
}

/// Tool `t{n}` scores n/20 on each of `metrics`, in each of 106 categories of one prompt.
fn many_categories(config: &str, tools: u32, metrics: u32) -> Project {
    let one = |tool: u32, prompt: usize| {
        let scores = BTreeMap::from_iter((0..metrics).map(|metric| (format!("s{metric}"), f64::from(tool) / 20.0)));
        let fields =
            json!({"scores": scores, "category": format!("c{prompt}"), "level": prompt % 2, "tool_version": "1"});
        run(&format!("t{tool}"), "m", prompt, fields)
    };
    let records = Vec::from_iter((0..tools).flat_map(|tool| (1..=106).map(move |prompt| one(tool, prompt))));
    let names = Vec::from_iter((0..tools).map(|tool| format!("t{tool}")));
    let plan = plan(&Vec::from_iter(names.iter().map(String::as_str)), &["m"], 106, 1);
    Project::with(&format!("methodology = 'https://example.org'\n{plan}tags = ['level']\n{config}"), "", &records)
}

#[test]
fn comparisons_that_the_summary_leaves_out_are_in_its_query_and_still_decide_claims() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'better'\ntool = 't19'\nagainst = 't3'\ncategory = 'c7'";
    let project = many_categories(claim, 20, 1);
    project.run(&["build", "--slim"]).exits(1);
    let summary = project.summary("reports");
    let [left_out] = summary.list("left_out") else { panic!("{}", summary.0["left_out"]) };
    assert_eq!(json!([left_out["tag"], left_out["rows"]]), json!(["category", 190 * 106]));
    assert_eq!(["comparisons", "tag_comparisons"].map(|key| summary.list(key).len()), [190, 190 * 2]);
    assert_eq!(summary.cell("t4", "m")["categories"]["c7"]["s0"]["mean"], 0.2);
    let rows = project.query(left_out["query"].as_str().unwrap());
    let row = rows.iter().find(|row| row["a_tool"] == "t3" && row["b_tool"] == "t19" && row["value"] == "c7");
    assert_eq!((rows.len(), &row.unwrap()["estimate"]), (190 * 106, &json!(-0.8)));
    let trial = &summary.list("claims")[0]["trials"][0];
    assert_eq!(json!([trial["effect"], trial["family"]]), json!([0.8, 190 * 106]), "{trial}");
    assert!(project.read("reports/report.md").contains("19,740 more rows left out here; the comparisons table has"));
}

#[test]
fn figures_that_the_summary_leaves_out_are_in_its_query() {
    let project = many_categories("", 2, 95);
    let summary = project.build(0);
    let (left_out, cell) = (&summary.list("left_out")[0], summary.cell("t1", "m"));
    assert_eq!(json!([cell["categories"], cell["tags"]["level"]["1"]["s9"]["mean"]]), json!([{}, 0.05]));
    let rows = project.query(&format!("{} AND tool = 't1' AND mean = 0.05", left_out["query"].as_str().unwrap()));
    assert_eq!((rows.len(), &left_out["rows"]), (106 * 95, &json!(2 * 106 * 95)));
}

#[test]
fn hundreds_of_tools_do_not_make_the_outputs_grow_with_their_square() {
    let sizes = [100, 400].map(|tools| {
        let records: Vec<Value> =
            (0..tools).map(|tool| run(&format!("t{tool}"), "m", 1, json!({"score": 1, "latency_ms": 5}))).collect();
        let project = Project::with("", "", &records);
        assert!(project.build(0).codes().contains(&"too-many-groups"));
        texts(&project, "reports").values().map(Vec::len).sum::<usize>()
    });
    assert!(sizes[1] < 4 * sizes[0], "{sizes:?}");
}
