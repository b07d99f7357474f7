//! Expected figures are those in each results file.

use serde_json::{Value, json};

use super::{assert_figure, built, only_cell, rewrite, with_copy, with_logs};
use crate::support::shared;

const SAMPLES: &str = "logs/example__model-x/samples_sums_2026-12-25T03-28-05.647671.jsonl";

#[test]
fn each_task_filter_and_metric_has_the_harnesss_figure() {
    let project = with_logs("lm-eval/two-models");
    project.run(&["build", "logs"]).exits(0);
    let (sums, colours) = (project.summary("reports/sums"), project.summary("reports/colours"));
    assert_figure(sums.cell("0-shot", "example/model-x"), "exact_match,strict-match", 0.6, 0.24494897427831783);
    assert_figure(sums.cell("0-shot", "example/model-y"), "exact_match,flexible-extract", 0.4, 0.24494897427831783);
    assert_figure(colours.cell("0-shot", "example/model-y"), "acc_norm", 0.75, 0.25);
    assert_eq!(sums.codes(), [""; 0]);
    assert_eq!(sums.cell("0-shot", "example/model-x")["error_rate"], Value::Null);
}

#[test]
fn unlike_sampling_and_task_versions_are_disclosed() {
    let results = "logs/example__model-y/results_2026-12-25T03-28-05.618282.json";
    for (key, within, value, message) in [
        ("generation_kwargs", "temperature", json!(1.0), "1 for example/model-y"),
        ("generation_kwargs", "do_sample", json!(true), "do_sample=true"),
        ("metadata", "version", json!(7), "`task version` differs"),
    ] {
        let project = with_logs("lm-eval/two-models");
        rewrite(&project, results, results, |file| file["configs"]["sums"][key][within] = value);
        project.run(&["build", "logs"]).exits(0);
        let summary = project.summary("reports/sums");
        let said = summary.finding("settings-differ")["message"].as_str().unwrap();
        assert!(said.contains(message), "{said}");
        assert_eq!(project.summary("reports/colours").codes(), [""; 0]);
    }
}

#[test]
fn a_part_of_the_documents_is_a_whole_plan_and_is_disclosed() {
    let project = with_logs("lm-eval/chosen");
    assert_figure(only_cell(&built(&project, 0)), "exact_match,strict-match", 0.5, 0.5);
    assert!(project.read("reports/summary.md").contains("2 of the task"));
}

#[test]
fn a_metric_that_is_no_mean_gets_no_figure() {
    let summary = built(&with_logs("lm-eval/corpus-metric"), 0);
    assert_figure(only_cell(&summary), "acc", 0.75, 0.25);
    assert_eq!(only_cell(&summary)["metrics"].get("f1"), None);
}

#[test]
fn samples_that_are_cut_edited_or_absent_block() {
    let project = with_logs("lm-eval/limit");
    let whole = project.read(SAMPLES);
    for (lines, code) in [(2, "missing-run"), (5, "unjudged-run")] {
        project.write(SAMPLES, whole.split_inclusive('\n').take(lines).collect::<String>());
        assert!(built(&project, 1).codes().contains(&code));
    }
    project.write(SAMPLES, whole.replacen("\"exact_match\": 0.0", "\"exact_match\": 1.0", 1));
    assert_eq!(built(&project, 1).codes(), ["inconsistent-source"]);
    project.run(&["build", SAMPLES]).exits(2).says("no results file");
    std::fs::remove_file(project.path(SAMPLES)).unwrap();
    project.run(&["build", "logs"]).exits(1).says("--log_samples");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn a_real_cut_off_run_is_blocked() {
    let project = with_copy(&shared("data/lm-eval"));
    project.run(&["build", "logs"]).exits(1);
    assert_eq!(only_cell(&project.summary("reports/math_perturbed_full"))["runs"]["missing"], 4990);
    assert_eq!(only_cell(&project.summary("reports/math_rephrased_full"))["runs"]["missing"], 5000);
}
