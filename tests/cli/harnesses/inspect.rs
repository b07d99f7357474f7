//! Expected figures are those in each log's own `results`, unless a test says otherwise.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::{assert_figure, built, only_cell, rewrite, with_copy, with_logs};
use crate::support::{Project, assert_near, repository, shared};

const CLEAN: &str = "logs/clean.json";

fn config(project: &Project, top: &str, source: &str) {
    project.write("bench-report.toml", format!("{top}\n[[sources]]\npath = \"logs\"\n{source}\n"));
}

/// Another run of the task in `clean.json`.
fn rerun(project: &Project, name: &str, change: impl FnOnce(&mut Value)) {
    rewrite(project, CLEAN, &format!("logs/{name}.json"), |log| {
        log["eval"]["task_id"] = json!(name);
        change(log);
    });
}

#[test]
fn with_no_failures_the_figures_are_inspects_own() {
    for (fixture, metric, mean, stderr) in [
        ("clean.eval", "match", 0.625, 0.23935677693908453),
        ("clean.json", "match", 0.625, 0.23935677693908453),
        ("limit.eval", "match", 2.0 / 3.0, 1.0 / 3.0),
        ("retried", "match", 0.75, 0.25),
        ("scorers.eval", "letter", 0.375, 0.23935677693908453),
        ("scorers.eval", "boolean", 0.75, 0.25),
        ("scorers.eval", "text", 0.5625, 0.2576941016011038),
        ("scorers.eval", "rubric/clarity", 0.625, 0.1613743060919757),
    ] {
        let summary = built(&with_logs(&format!("inspect/{fixture}")), 0);
        assert_figure(only_cell(&summary), metric, mean, stderr);
        assert_eq!(summary.codes(), [""; 0], "{fixture}");
    }
}

#[test]
fn the_stdlib_benchmark_gives_inspects_figures() {
    let project = with_copy(&repository("benchmark/stdlib/logs"));
    project.run(&["build", "logs"]).exits(0);
    let summary = project.summary("reports");
    assert_figure(summary.cell("search", "local/flan-t5-base"), "correctness", 0.4, 0.06245179546954287);
    assert_figure(summary.cell("lookup", "local/SmolLM2-135M-Instruct"), "correctness", 0.1, 0.038391703563326426);
}

#[test]
fn errors_and_time_limits_are_failures_and_the_difference_is_explained() {
    // Inspect gives 0.5 for both.
    for (fixture, outcome, runs, why) in
        [("errors", "error", 3, "Inspect leaves such runs out"), ("limits", "timeout", 1, "hit the time limit")]
    {
        let project = with_logs(&format!("inspect/{fixture}.eval"));
        let summary = built(&project, 0);
        assert_eq!(only_cell(&summary)["runs"][outcome], runs);
        assert_near(&only_cell(&summary)["metrics"]["match"]["mean"], 0.25, 1e-9);
        assert!(project.read("reports/summary.md").contains(why));
    }
    with_logs("inspect/reducer.eval").run(&["build", "logs"]).exits(0).says("reduced epochs with max");
}

#[test]
fn a_run_that_did_not_finish_is_blocked() {
    for fixture in ["cancelled.eval", "killed.eval"] {
        let summary = built(&with_logs(&format!("inspect/{fixture}")), 1);
        assert_eq!(summary.codes(), ["unfinished-run", "missing-run"]);
        let runs = &only_cell(&summary)["runs"];
        assert_eq!((&runs["ok"], &runs["error"], &runs["missing"]), (&json!(5), &json!(0), &json!(3)));
    }
    assert_eq!(built(&with_logs("inspect/nan.eval"), 1).codes(), ["unjudged-run"]);
}

#[test]
fn of_two_members_with_one_name_the_last_counts() {
    let project = with_logs("inspect/retry-failed");
    let summary = built(&project, 1);
    let runs = &only_cell(&summary)["runs"];
    assert_eq!((&runs["ok"], &runs["error"]), (&json!(3), &json!(1)));
    let hashes: Vec<Value> = project.query("SELECT blake3 FROM files");
    assert_eq!(hashes.len(), 2);
}

#[test]
fn a_log_with_a_plan_and_no_samples_is_blocked() {
    let project = with_logs("inspect/clean.json");
    rewrite(&project, CLEAN, CLEAN, |log| log["samples"] = Value::Null);
    assert_eq!(only_cell(&built(&project, 1))["runs"]["missing"], 8);
}

#[test]
fn a_cut_off_log_among_whole_ones_blocks() {
    let project = with_logs("inspect/grid");
    let whole = std::fs::read(repository("tests/fixtures/inspect/clean.eval")).unwrap();
    project.write("logs/cut.eval", &whole[..whole.len() / 2]);
    project.write("logs/empty.json", "");
    let summary = built(&project, 1);
    assert_eq!(summary.codes(), ["unreadable-file"]);
    assert_eq!(summary.list("findings").len(), 2);
}

#[test]
fn the_tool_is_what_differs_between_logs_unless_the_config_says() {
    let project = with_logs("inspect/solvers");
    let summary = built(&project, 0);
    assert_figure(summary.cell("default", "mock/model-x"), "match", 0.75, 0.25);
    assert_figure(summary.cell("with_notes", "mock/model-x"), "match", 1.0, 0.0);

    let project = with_logs("inspect/grid");
    config(&project, "", "fields = { tool = \"model\", model = \"task_args.tool\" }");
    let summary = project.build(0);
    assert_figure(summary.cell("mock/model-x", "notes"), "match", 0.875, 0.125);
    assert_eq!(summary.codes(), [""; 0]);
}

#[test]
fn tasks_with_different_prompts_are_never_pooled() {
    let project = with_logs("inspect/two-tasks");
    project.run(&["build", "logs"]).exits(0);
    assert_figure(only_cell(&project.summary("reports/sums")), "match", 0.75, 0.25);
    assert_figure(only_cell(&project.summary("reports/products")), "match", 2.0 / 3.0, 1.0 / 3.0);
    project.run(&["report", "reports"]).exits(2).says("several benchmarks");

    config(&project, "[publish]\nfiles = [\"README.md\"]", "");
    project.write("README.md", "");
    project.run(&["build"]).exits(2).says("task = \"products\"");
    config(&project, "output = \"one\"", "task = \"sums\"");
    project.run(&["build"]).exits(0);
    assert_eq!(only_cell(&project.summary("one"))["runs"]["planned"], 4);
    config(&project, "", "task = \"sum\"");
    project.run(&["build"]).exits(2).says("Did you mean `sums`?");
}

#[test]
fn the_prompts_and_not_the_names_tell_tasks_apart() {
    let project = with_logs("inspect/clean.json");
    rerun(&project, "same", |log| log["eval"]["task"] = json!("sums_with_notes"));
    rerun(&project, "down", |log| {
        log["eval"]["task"] = json!("sums_with_outage");
        for sample in log["samples"].as_array_mut().unwrap() {
            (sample["scores"], sample["error"]) = (json!({}), json!({"message": "Outage"}));
        }
    });
    let summary = built(&project, 0);
    assert_eq!(summary.cell("sums_with_notes", "mock/model-x")["runs"]["ok"], 8);
    assert_eq!(summary.cell("sums_with_outage", "mock/model-x")["runs"]["error"], 8);

    let project = with_logs("inspect/clean.json");
    let ask_otherwise = |log: &mut Value, text: &str| {
        log["samples"].as_array_mut().unwrap().iter_mut().for_each(|sample| sample["input"] = json!(text))
    };
    rerun(&project, "other", |log| {
        log["eval"]["task_args"]["tool"] = json!("x");
        ask_otherwise(log, "Another question");
    });
    rerun(&project, "odd", |log| {
        log["eval"]["task"] = json!("../../up");
        ask_otherwise(log, "A third");
    });
    project.run(&["build", "logs"]).exits(0);
    for folder in ["sums-tool-no-tool", "sums-tool-x", "up"] {
        assert_eq!(only_cell(&project.summary(&format!("reports/{folder}")))["runs"]["planned"], 8);
    }
}

#[test]
fn two_runs_of_one_cell_conflict_unless_they_are_numbered_as_repeats() {
    let project = with_logs("inspect/clean.json");
    rerun(&project, "again", |_| {});
    project.run(&["build", "logs"]).exits(1).says("number_repeats = true");
    config(&project, "", "number_repeats = true");
    let summary = project.build(0);
    assert_eq!(only_cell(&summary)["runs"]["ok"], 16);
    assert_figure(only_cell(&summary), "match", 0.625, 0.23935677693908453);
}

#[test]
fn paths_are_cut_without_merging_models_and_secrets_are_found() {
    let project = with_logs("inspect/clean.json");
    rerun(&project, "b", |log| log["eval"]["model"] = json!("hf//srv/private/b/final"));
    rewrite(&project, CLEAN, CLEAN, |log| {
        log["eval"]["model"] = json!("hf//srv/private/a/final");
        log["samples"][0]["error"] = json!({"message": "OSError('/srv/private/data.txt')"});
    });
    let summary = built(&project, 0);
    assert_eq!(summary.cell("no-tool", "hf/a/final")["runs"]["error"], 1);
    assert_eq!(summary.cell("no-tool", "hf/b/final")["runs"]["error"], 0);
    for output in ["summary.json", "report.md"] {
        assert!(!project.read(&format!("reports/{output}")).contains("private"));
    }
    let key = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    rewrite(&project, CLEAN, CLEAN, |log| log["samples"][1]["messages"][0]["content"] = json!(key));
    assert!(built(&project, 1).codes().contains(&"secret"));
}

#[test]
fn an_archive_that_claims_to_expand_without_bound_is_refused() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("header.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&[b' '; 5000]).unwrap();
    let bytes = zip.finish().unwrap().into_inner();
    let entry = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    for (stated, message) in [(1_u32 << 31, "expands past the limit"), (10, "its member `header.json`")] {
        let mut bytes = bytes.clone();
        bytes[entry + 24..entry + 28].copy_from_slice(&stated.to_le_bytes());
        let project = Project::new();
        project.write("big.eval", bytes);
        project.run(&["build", "big.eval"]).exits(2).says(message);
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn older_logs_give_their_published_figures() {
    for (log, mean, stderr) in [
        ("inspect_ai/2025-02-11T15-18-04-05-00_popularity_mj7khqpMM4GBCfVQozKgzB.eval", 0.8, 0.13333333333333333),
        ("inspect_ai/log_streaming.eval", 0.75, 0.25),
        ("inspect_scout/2025-09-23T08-09-58-04-00_popularity_DN2wbX2ZvACsBpjwptzBRo.eval", 0.63, 0.048523658709390974),
    ] {
        assert_figure(only_cell(&built(&with_copy(&shared("data/inspect").join(log)), 0)), "match", mean, stderr);
    }
    for (log, code) in [
        ("2024-08-29T15-11-18+00-00_popularity_5EAmX6wjMFqea6WY7XHzZp.json", "missing-run"),
        ("2025-02-11T15-17-00-05-00_popularity_dPiJifoWeEQBrfWsAopzWr.eval", "unjudged-run"),
        ("2025-05-12T20-28-13-04-00_no-samples.json", "missing-run"),
        ("2025-05-12T20-28-13-04-00_popularity.json", "unfinished-run"),
    ] {
        assert!(built(&with_copy(&shared("data/inspect/inspect_ai").join(log)), 1).codes().contains(&code), "{log}");
    }
}
