//! Skill evaluations. The files are made up, in the skill-creator's shape.

use serde_json::json;

use super::{built, rewrite};
use crate::support::{Project, assert_near};

fn run(project: &Project, folder: &str, passed: u32) {
    let checks: Vec<_> = (0..5).map(|n| json!({"text": format!("Check {n}."), "passed": n < passed})).collect();
    let grading = json!({"expectations": checks, "summary": {"pass_rate": f64::from(passed) / 5.0}});
    project.write(&format!("logs/{folder}/grading.json"), grading.to_string());
    let timing = json!({"total_tokens": 9000, "total_duration_seconds": 26.0, "grader_duration_seconds": 6.0});
    project.write(&format!("logs/{folder}/timing.json"), timing.to_string());
}

/// The skill gets 0.90, and the baseline 0.30.
fn iteration(project: &Project, within: &str, baseline: &str, run_folder: &str) {
    for (eval, with, without) in [("eval-0", 5, 2), ("long-table", 4, 1)] {
        project.write(&format!("logs/{within}{eval}/eval_metadata.json"), json!({"prompt": eval}).to_string());
        run(project, &format!("{within}{eval}/with_skill{run_folder}"), with);
        run(project, &format!("{within}{eval}/{baseline}{run_folder}"), without);
    }
}

#[test]
fn each_layout_gives_the_pass_rates_against_the_baseline() {
    for (within, baseline, run_folder) in [("", "old_skill", "/run-1"), ("runs/", "without_skill", "")] {
        let project = Project::new();
        iteration(&project, within, baseline, run_folder);
        project.write("logs/benchmark.json", json!({"metadata": {"executor_model": "m"}}).to_string());
        let summary = built(&project, 0);
        let cell = summary.cell("with_skill", "m");
        assert_near(&cell["metrics"]["pass_rate"]["mean"], 0.9, 1e-9);
        assert_near(&summary.cell(baseline, "m")["metrics"]["pass_rate"]["mean"], 0.3, 1e-9);
        assert_near(&cell["latency_ms"]["median"], 20_000.0, 1e-9);
        assert_near(&cell["tokens"]["median"], 9000.0, 1e-9);
        project.run(&["init", "logs"]).exits(0);
        assert!(project.read("bench-report.toml").contains(&format!("baseline = \"{baseline}\"")));
        project.build(0);
    }
}

#[test]
fn iterations_are_never_pooled() {
    let project = Project::new();
    iteration(&project, "iteration-1/", "without_skill", "");
    iteration(&project, "iteration-2/", "without_skill", "");
    run(&project, "iteration-2/eval-0/with_skill", 0);
    project.run(&["build", "logs"]).exits(0);
    for (folder, mean) in [("reports/iteration-1", 0.9), ("reports/iteration-2", 0.4)] {
        assert_near(&project.summary(folder).cell("with_skill", "unknown")["metrics"]["pass_rate"]["mean"], mean, 1e-9);
    }
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\ntask = 'iteration-2'");
    project.run(&["build", "--out", "one"]).exits(0);
    assert_near(&project.summary("one").cell("with_skill", "unknown")["metrics"]["pass_rate"]["mean"], 0.4, 1e-9);
}

#[test]
fn each_gap_and_contradiction_blocks() {
    const GRADING: &str = "logs/eval-0/with_skill/run-1/grading.json";
    type Change = fn(&Project);
    let changes: [(Change, &str); 7] = [
        (
            |project| rewrite(project, GRADING, GRADING, |it| it["error"] = json!("The grader timed out.")),
            "unjudged-run",
        ),
        (|project| rewrite(project, GRADING, GRADING, |it| it["summary"]["total"] = json!(99)), "inconsistent-source"),
        (|project| std::fs::remove_file(project.path(GRADING)).unwrap(), "unjudged-run"),
        (
            |project| rewrite(project, GRADING, GRADING, |it| it["expectations"][0]["passed"] = json!(null)),
            "unjudged-run",
        ),
        (
            |project| rewrite(project, GRADING, GRADING, |it| it["summary"]["pass_rate"] = json!(0.6)),
            "inconsistent-source",
        ),
        (|project| project.write("logs/eval-9/eval_metadata.json", "{}"), "missing-run"),
        (|project| run(project, "eval-0/with_skill/run-2", 5), "missing-run"),
    ];
    for (change, code) in changes {
        let project = Project::new();
        iteration(&project, "", "old_skill", "/run-1");
        change(&project);
        assert_eq!(built(&project, 1).codes(), [code]);
    }
}

#[test]
fn arms_that_were_graded_on_other_expectations_are_disclosed() {
    const GRADING: &str = "logs/eval-0/with_skill/grading.json";
    let project = Project::new();
    iteration(&project, "", "without_skill", "");
    rewrite(&project, GRADING, GRADING, |it| {
        it["expectations"].as_array_mut().unwrap().reverse();
        it["expectations"][0]["text"] = json!("check  4");
    });
    assert_eq!(built(&project, 0).codes(), [""; 0]);
    rewrite(&project, GRADING, GRADING, |it| it["expectations"][0]["text"] = json!("It wrote a file."));
    let summary = built(&project, 0);
    let message = summary.finding("settings-differ")["message"].as_str().unwrap();
    assert!(message.contains("`expectations` differs on the prompt eval-0"), "{message}");
}

#[test]
fn a_graders_failure_is_no_zero_under_any_name() {
    const GRADING: &str = "logs/eval-0/old_skill/grading.json";
    for (key, value, code) in [
        ("error", json!({"message": "429"}), "unjudged-run"),
        ("judge_error", json!("429"), "ambiguous-record"),
        ("grader_errors", json!(["429"]), "ambiguous-record"),
        ("expectations", json!([{"passed": false, "evidence": "Grader error: 429"}]), "ambiguous-record"),
        ("summary", json!({"error": "429"}), "ambiguous-record"),
        ("judge", json!({"status": "failed"}), "ambiguous-record"),
    ] {
        let project = Project::new();
        iteration(&project, "", "old_skill", "");
        run(&project, "eval-0/old_skill", 0);
        rewrite(&project, GRADING, GRADING, |it| it[key] = value.clone());
        // The one expectation is not the other arm's five.
        let codes = if key == "expectations" { vec![code, "settings-differ"] } else { vec![code] };
        assert_eq!(built(&project, 1).codes(), codes, "{key}");
        if code == "ambiguous-record" {
            project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nset = { judge_error = false }");
            project.run(&["build", "--out", "settled"]).exits(0);
        }
    }
}

#[test]
fn what_benchmark_json_lists_and_no_folder_holds_is_a_gap() {
    let runs = |all: &[(u32, u32)]| {
        let run =
            |&(id, number): &(u32, u32)| json!({"eval_id": id, "configuration": "with_skill", "run_number": number});
        json!({"runs": Vec::from_iter(all.iter().map(run))})
    };
    let evals = |all: serde_json::Value| json!({"metadata": {"evals_run": all, "runs_per_configuration": 3}});
    for (listed, id, missing) in [
        (evals(json!([0, 1, 2])), json!(1), 1),
        (evals(json!([0, 2])), json!(1), 1),
        (evals(json!([0, 1, 2])), json!(null), 1),
        (evals(json!(["eval-0", "long-table", "wide-table"])), json!(1), 1),
        (runs(&[(0, 1), (1, 1), (2, 1)]), json!(1), 1),
        (runs(&[(0, 1), (0, 2), (1, 1), (1, 2)]), json!(1), 2),
        // Each of these may be the two folders under other names.
        (evals(json!([0, 1])), json!(1), 0),
        (evals(json!([1, 2])), json!(null), 0),
        (evals(json!(["First", "Long table"])), json!(1), 0),
    ] {
        let project = Project::new();
        iteration(&project, "", "old_skill", "/run-1");
        project.write("logs/long-table/eval_metadata.json", json!({"eval_id": id}).to_string());
        project.write("logs/benchmark.json", listed.to_string());
        let summary = built(&project, i32::from(missing > 0));
        assert_eq!(summary.cell("with_skill", "unknown")["runs"]["missing"], missing, "{listed}");
    }
}

#[test]
fn a_grading_beside_numbered_runs_is_not_passed_over() {
    let project = Project::new();
    iteration(&project, "", "without_skill", "/run-1");
    run(&project, "eval-0/with_skill", 0);
    built(&project, 1).finding("conflicting-records");
}

#[test]
fn evals_that_ask_the_same_are_a_caution() {
    let project = Project::new();
    iteration(&project, "", "without_skill", "");
    assert!(!built(&project, 0).codes().contains(&"prompts-differ"));
    project.write("logs/eval-2/eval_metadata.json", json!({"eval_id": 2, "prompt": "eval-0"}).to_string());
    ["with_skill", "without_skill"].iter().for_each(|arm| run(&project, &format!("eval-2/{arm}"), 3));
    built(&project, 0).finding("prompts-differ");
}

#[test]
fn seconds_in_the_place_of_milliseconds_are_a_caution() {
    for (ms, is_doubted) in [(23, true), (23_000, false)] {
        let project = Project::new();
        iteration(&project, "", "without_skill", "");
        let timing = json!({"duration_ms": ms, "total_duration_seconds": 26.0});
        project.write("logs/eval-0/with_skill/timing.json", timing.to_string());
        assert_eq!(built(&project, 0).codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn a_graded_folder_with_no_number_blocks() {
    let project = Project::new();
    iteration(&project, "", "without_skill", "/run-1");
    run(&project, "eval-0/with_skill/run-2-retry", 0);
    built(&project, 1).finding("skipped-file");
}

#[test]
fn the_executors_time_in_a_grading_comes_before_a_total() {
    let project = Project::new();
    run(&project, "eval-0/with_skill", 5);
    project.write("logs/eval-0/with_skill/timing.json", json!({"total_duration_seconds": 90}).to_string());
    let grading = "logs/eval-0/with_skill/grading.json";
    rewrite(&project, grading, grading, |it| it["timing"] = json!({"executor_duration_seconds": 12}));
    assert_near(&built(&project, 0).list("cells")[0]["latency_ms"]["median"], 12_000.0, 1e-9);
}

#[test]
fn a_run_that_used_no_tokens_and_met_nothing_is_noted() {
    for (tokens, noted) in [(0, true), (900, false)] {
        let project = Project::new();
        iteration(&project, "", "without_skill", "");
        run(&project, "eval-0/without_skill", 0);
        project.write("logs/eval-0/without_skill/timing.json", json!({"total_tokens": tokens}).to_string());
        built(&project, 0);
        assert_eq!(project.read("reports/summary.md").contains("may never have answered"), noted);
    }
}
