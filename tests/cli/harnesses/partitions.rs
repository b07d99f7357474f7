//! Columns that were written as `key=value` folders.

use serde_json::json;

use super::only_cell;
use crate::support::{Project, assert_near, run};

/// Each folder holds one run, which scored 1.
fn partitioned(folders: &[&str], source: &str) -> Project {
    let project = Project::new();
    for (folder, prompt) in folders.iter().zip(1..) {
        project.write_lines(&format!("res/{folder}/{prompt}.jsonl"), &[run("t", "m", prompt, json!({"score": 1}))]);
    }
    project.write("bench-report.toml", format!("[[sources]]\n{source}"));
    project
}

#[test]
fn a_folder_that_gives_the_status_is_read() {
    for (folders, path, rate) in [
        (["status=ok", "status=timeout"], "res", 0.5),
        (["status=ok", "status=timeout"], "res/status={ok,timeout}/*.jsonl", 0.5),
        (["status=__HIVE_DEFAULT_PARTITION__", "status=timed%20out/day=2"], "res", 0.5),
        (["status=timeout", "status=timeout"], "res/status=timeout", 1.0),
    ] {
        let summary = partitioned(&folders, &format!("path = '{path}'")).build(0);
        assert_near(&only_cell(&summary)["timeout_rate"], rate, 0.0);
        assert_near(&only_cell(&summary)["metrics"]["score"]["mean"], 1.0 - rate, 0.0);
    }
}

#[test]
fn versions_in_folders_are_not_pooled() {
    let folders = ["model_version=a", "model_version=b"];
    partitioned(&folders, "path = 'res'").build(1).finding("mixed-versions");
    partitioned(&folders, "path = 'res'\nset = { model_version = 'a' }").build(0);
}

#[test]
fn a_folder_that_bears_on_no_figure_changes_nothing() {
    let plain = partitioned(&["a", "b"], "path = 'res'").build(0);
    for folders in [["status=final"; 2], ["model_version=a"; 2], ["category=x", "category=y"], ["type=x", "type=y"]] {
        assert_eq!(partitioned(&folders, "path = 'res'").build(0).list("cells"), plain.list("cells"), "{folders:?}");
    }
}
