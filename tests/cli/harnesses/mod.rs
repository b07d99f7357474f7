//! Other people's results: the harnesses' logs, `init`, and files as they get saved.

mod configs;
mod excluded;
mod files;
mod harbor;
mod init;
mod inspect;
mod inspect_grading;
mod inspect_log;
mod inspect_settings;
mod inspect_solver;
mod lm_eval;
mod partitions;
mod promptfoo;
mod promptfoo_rows;
mod skill_eval;
mod together;

use std::path::Path;

use serde_json::Value;

use crate::support::{Project, Summary, assert_near, repository};

/// A project with a copy of this fixture in `logs`.
fn with_logs(fixture: &str) -> Project {
    with_copy(&repository("tests/fixtures").join(fixture))
}

fn with_copy(path: &Path) -> Project {
    let project = Project::new();
    match path.is_dir() {
        true => project.copy(path, "logs"),
        false => project.write(&format!("logs/{}", path.file_name().unwrap().display()), std::fs::read(path).unwrap()),
    }
    project
}

/// Builds `logs` with no config.
#[track_caller]
fn built(project: &Project, code: i32) -> Summary {
    project.run(&["build", "logs"]).exits(code);
    project.summary("reports")
}

#[track_caller]
fn only_cell(summary: &Summary) -> &Value {
    assert_eq!(summary.list("cells").len(), 1);
    &summary.list("cells")[0]
}

#[track_caller]
fn assert_figure(cell: &Value, metric: &str, mean: f64, stderr: f64) {
    assert_near(&cell["metrics"][metric]["mean"], mean, 1e-9);
    assert_near(&cell["metrics"][metric]["stderr"], stderr, 1e-9);
}

/// What each `settings-differ` says.
fn differences(summary: &Summary) -> Vec<&str> {
    let differing = summary.list("findings").iter().filter(|finding| finding["code"] == "settings-differ");
    differing.map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_differs(summary: &Summary, text: &str) {
    let all = differences(summary);
    assert!(all.len() == 1 && all[0].contains(text), "{text:?} is not the one difference: {all:?}");
}

/// Writes a changed copy of a JSON file.
fn rewrite(project: &Project, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
    let mut json: Value = serde_json::from_str(&project.read(from)).unwrap();
    change(&mut json);
    project.write(to, format!("{json:#}"));
}
