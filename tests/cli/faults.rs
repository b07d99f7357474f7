//! When a build is killed, or its disk or its files fail.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::limits::inspect_log;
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

pub fn records(score: f64) -> Vec<Value> {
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
