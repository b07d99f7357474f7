//! Expected means are promptfoo's own counts and sums over the number of rows.

use serde_json::json;

use super::{built, only_cell, rewrite, with_copy, with_logs};
use crate::support::{assert_near, shared};

const CLEAN: &str = "logs/clean.json";

#[test]
fn repeats_are_found_with_or_without_their_index() {
    let project = with_logs("promptfoo/clean.json");
    let current = built(&project, 0);
    for (tool, model, passed) in
        [("no-tool", "model-x", 7), ("notes", "model-x", 9), ("no-tool", "model-y", 5), ("notes", "model-y", 6)]
    {
        let figure = &current.cell(tool, model)["metrics"]["pass"];
        assert_near(&figure["mean"], f64::from(passed) / 9.0, 1e-9);
        assert_eq!(figure["prompts"], 3);
    }
    rewrite(&project, CLEAN, CLEAN, |file| {
        file.as_object_mut().unwrap().remove("runtimeOptions");
        for row in file["results"]["results"].as_array_mut().unwrap() {
            row.as_object_mut()
                .unwrap()
                .retain(|key, _| !["repeatIndex", "repeatGroupId", "failureReason"].contains(&key.as_str()));
        }
    });
    assert_eq!(built(&project, 0).0["cells"], current.0["cells"]);
}

#[test]
fn a_failed_assertion_is_a_wrong_answer_and_a_cached_one_has_no_latency() {
    let project = with_logs("promptfoo/failures.json");
    built(&project, 0);
    let outcomes = project.query("SELECT prompt_id, outcome FROM results WHERE metric = 'pass' ORDER BY prompt_id");
    let outcomes: Vec<String> =
        outcomes.iter().map(|row| format!("{} {}", row["prompt_id"], row["outcome"]).replace('"', "")).collect();
    assert_eq!(
        outcomes,
        ["cached ok", "empty error", "error error", "right ok", "throw error", "timeout timeout", "wrong ok"]
    );
    assert_eq!(project.query("SELECT latency_ms FROM runs WHERE prompt_id = 'cached'"), [json!({"latency_ms": null})]);
}

#[test]
fn weighted_and_named_scores_are_metrics() {
    let summary = built(&with_logs("promptfoo/named-scores.json"), 0);
    for (metric, mean) in
        [("pass", 4.0 / 6.0), ("score", 4.25 / 6.0), ("correctness", 12.0 / 18.0), ("brevity", 5.0 / 6.0)]
    {
        assert_near(&only_cell(&summary)["metrics"][metric]["mean"], mean, 1e-9);
    }
}

#[test]
fn a_stopped_filtered_or_edited_evaluation_is_blocked() {
    for (fixture, missing) in [("interrupted", 3), ("max-duration", 1), ("filtered", 0)] {
        let summary = built(&with_logs(&format!("promptfoo/{fixture}.json")), 1);
        assert_eq!(summary.codes()[0], "unfinished-run");
        assert_eq!(only_cell(&summary)["runs"]["missing"], missing);
    }
    let project = with_logs("promptfoo/clean.json");
    rewrite(&project, CLEAN, CLEAN, |file| drop(file["results"]["results"].as_array_mut().unwrap().pop()));
    assert_eq!(built(&project, 1).codes(), ["inconsistent-source", "missing-run"]);
}

#[test]
fn providers_with_one_name_stay_apart() {
    let project = with_logs("promptfoo/clean.json");
    project.edit(CLEAN, "model-y", "model-x");
    assert_near(&built(&project, 0).cell("notes", "model-x #2")["metrics"]["pass"]["mean"], 6.0 / 9.0, 1e-9);
}

#[test]
fn one_name_from_the_config_does_not_hide_two_providers() {
    let project = with_logs("promptfoo/clean.json");
    project.edit(CLEAN, "model-", "vendor:large:model-");
    rewrite(&project, CLEAN, CLEAN, |file| {
        file["config"]["providers"] = json!(["vendor:large:model-x", "vendor:large:model-y"])
    });
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nset = { model = 'one' }");
    project.run(&["build"]).exits(1).says("were answered by large:model-x and by large:model-y");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn older_outputs_give_their_published_counts() {
    for (example, rows, passed) in [("node-package", 16, 8), ("simple-cli", 8, 8)] {
        let project = with_copy(&shared("data/promptfoo/promptfoo").join(example));
        built(&project, 0);
        let totals = project
            .query("SELECT COUNT(*) AS n, SUM(score) AS passed FROM results WHERE metric = 'pass' AND outcome = 'ok'");
        assert_eq!(totals[0]["n"], rows);
        assert_near(&totals[0]["passed"], passed.into(), 0.0);
    }
}
