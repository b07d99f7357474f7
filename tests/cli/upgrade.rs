//! A project that an earlier release built keeps working. `tests/released` is such a project, and is never rebuilt.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Project, repository};

fn released() -> Project {
    Project::copy_of(&repository("tests/released"))
}

/// The same, as a release that draws, words and tests differently would have left it.
fn redrawn() -> Project {
    let project = released();
    for name in ["reports/charts/scores.svg", "reports/report.html"] {
        project.edit(name, "#0072B2", "#112233");
        project.edit(name, "against the baseline:", "versus:");
    }
    project.edit("README.md", "against the baseline:", "versus:");
    project.edit("reports/report.md", "## Latency", "## Speed");
    project.edit("reports/report.md", "&lt; 0.001", "0.002");
    let mut summary = project.summary("reports").0;
    summary["cells"][0].as_object_mut().unwrap().remove("cost_usd");
    summary["comparisons"][0]["p"] = 0.002.into();
    let text = format!(r#"{{"generator": {}, {}"#, summary["generator"].take(), &summary.to_string()[1..]);
    project.write("reports/summary.json", text.replace(r#""generator":null,"#, ""));
    project
}

#[test]
fn its_blocks_keep_their_bytes() {
    let project = released();
    let text_blocks = |readme: String| readme.split_once("<!-- bench-report:chart").unwrap().0.to_owned();
    let (blocks, summary) = (text_blocks(project.read("README.md")), project.read("reports/summary.md"));
    assert_eq!(blocks.matches("<!-- /bench-report:").count(), 4);
    project.run(&["build"]).exits(0);
    assert_eq!((text_blocks(project.read("README.md")), project.read("reports/summary.md")), (blocks, summary));
}

#[test]
fn check_passes_with_warnings_until_it_is_built_again() {
    released().run(&["check"]).exits(0);
    let project = redrawn();
    let checked: Value = serde_json::from_str(&project.run(&["check", "--format", "json"]).exits(0).stdout).unwrap();
    let warned = checked["benchmarks"][0]["findings"].as_array().unwrap();
    for name in
        ["README.md", "reports/summary.json", "reports/report.md", "reports/report.html", "reports/charts/scores.svg"]
    {
        assert!(warned.iter().any(|finding| finding["path"] == name && finding["severity"] == "warning"), "{name}");
    }
    project.run(&["build"]).exits(0);
    assert_eq!(project.run(&["check"]).exits(0).stderr, "");
    // This edition's own files must have every byte.
    project.edit("reports/report.md", "## Latency", "## Speed");
    project.run(&["check"]).exits(1).says("error[stale-report]");
}

#[test]
fn an_edited_figure_still_fails() {
    for (name, from, to) in [
        ("README.md", "| 3.81 (", "| 3.91 ("),
        ("README.md", "mean: 3.81", "mean: 3.91"),
        ("README.md", "ratio is 0.46", "ratio is 0.36"),
        ("reports/summary.md", "6.2%", "0%"),
        ("reports/summary.json", "3.8125", "3.9125"),
        ("reports/report.md", "| 3.81 (3.04 to 3.95)", "| 3.95 (3.04 to 3.95)"),
        ("reports/report.md", "| 14 | 0 | 2 |", "| 16 | 0 | 0 |"),
        ("reports/report.md", "ratio is 0.46", "ratio is 0.36"),
        ("reports/report.html", ">0.62 (0.31", ">0.52 (0.31"),
        ("reports/charts/scores.svg", ">3.81<", ">3.91<"),
        ("reports/charts/latency.svg", "510 ms", "410 ms"),
    ] {
        let project = redrawn();
        project.edit(name, from, to);
        let ran = project.run(&["check", "--format", "json"]).exits(1);
        let checked: Value = serde_json::from_str(&ran.stdout).unwrap();
        let findings = checked["benchmarks"][0]["findings"].as_array().unwrap();
        let errors: Vec<&Value> =
            findings.iter().filter(|it| it["severity"] == "error").map(|it| &it["path"]).collect();
        assert_eq!(errors, [name], "{from}");
    }
}

#[test]
fn a_value_that_is_no_longer_given_is_named() {
    let project = redrawn();
    project.edit("reports/summary.json", "3.8125", "3.9125");
    project.run(&["check", "--format", "json"]).exits(1).says(".mean was 3.9125, and is 3.8125");
}

#[test]
fn changed_records_still_fail() {
    for (from, to) in [
        (r#""quality": 3"#, r#""quality": 4"#),
        ("Answer 2 by", "Answer 2 of"),
        (r#""cost_usd": 0.0"#, r#""cost_usd": 0.1"#),
    ] {
        let project = redrawn();
        project.edit("records.jsonl", from, to);
        project.run(&["check"]).exits(1).says("error[stale-report]");
    }
}

#[test]
fn a_chart_that_is_committed_alone_is_held_to_its_figures() {
    for (rebuilt, from, to) in [(false, "failed: 6.2%.", "failed: 0%."), (true, "Mean quality", "Mean merit")] {
        let project = released();
        if rebuilt {
            project.build(0);
        }
        for name in ["summary.json", "summary.md", "report.md", "report.html"] {
            std::fs::remove_file(project.path("reports").join(name)).unwrap();
        }
        project.run(&["check"]).exits(0);
        project.edit("reports/charts/scores.svg", from, to);
        project.run(&["check"]).exits(1).says("error[stale-report]");
    }
}

#[test]
fn a_narrowed_claim_may_keep_its_earlier_words_until_the_next_build() {
    let project = released();
    project
        .append("bench-report.toml", "\n[[claims]]\nid = 'easy'\nkind = 'better'\ntool = 'wren'\ncategory = 'easy'\n");
    project.append("README.md", "\n<!-- bench-report:claim easy -->\n<!-- /bench-report:claim -->\n");
    project.build(0);
    for name in ["README.md", "reports/summary.json"] {
        project.edit(name, ", tested in the category easy only", ", in the category easy only");
    }
    project.run(&["check"]).exits(1).says("error[stale-block]");
    project.edit("reports/summary.json", r#""edition": 5"#, r#""edition": 1"#);
    project.run(&["check"]).exits(0).says("warning[stale-block]");
}

#[test]
fn its_tables_open_in_report_query_and_diff() {
    let project = released();
    project.run(&["report", "reports"]).exits(0).says("3.81 (3.04 to 3.95)");
    assert_eq!(project.query("SELECT AVG(score) AS mean FROM results WHERE tool = 'wren'")[0]["mean"], 3.8125);
    project.run(&["build", "--out", "now"]).exits(0);
    project.run(&["diff", "reports", "now", "--fail-on-regression"]).exits(0).says("no change in score is established");
}

/// Without a new edition, a change to an output would fail the `check` of everyone who upgrades.
#[test]
fn outputs_change_only_with_the_edition() {
    let project = released();
    let edition = project.build(0).0["edition"].as_u64().unwrap();
    let files = walkdir::WalkDir::new(project.path("reports")).sort_by_file_name().into_iter().map(Result::unwrap);
    let texts = files.filter(|file| file.path().extension().is_some_and(|extension| extension != "parquet"));
    let all: String = texts.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    let hash: String = Sha256::digest(all).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    assert_eq!((edition, &*hash), (5, "5e980158d1bacad5"), "raise `EDITION`, and give both new values here");
}
