//! An excluded log changes nothing that is published.

use serde_json::{Value, json};

use super::inspect_log::write;
use crate::support::Project;

fn with_exclusion(exclusion: &str) -> Project {
    let project = Project::new();
    let config = format!("[[sources]]\npath = 'logs/{{tool}}.json'\n[[exclusions]]\n{exclusion}\nreason = 'A pilot'\n");
    project.write("bench-report.toml", config);
    project
}

fn empty_the_last(log: &mut Value) {
    log["samples"][3]["output"] =
        json!({"completion": "", "choices": [{"message": {"content": ""}, "stop_reason": "stop"}]});
}

#[test]
fn it_gives_neither_the_headline_nor_a_note() {
    let project = with_exclusion("tool = 'a'");
    write(&project, "b", |_| {});
    write(&project, "a", |log| {
        empty_the_last(log);
        log["eval"]["scorers"] = json!([{"name": "lenient", "options": {}}, {"name": "qa", "options": {}}]);
        for sample in log["samples"].as_array_mut().unwrap() {
            sample["scores"] = json!({"lenient": {"value": "C"}, "qa": {"value": "I"}});
        }
    });
    assert_eq!(project.build(0).cell("b", "mock/m")["metrics"]["qa"]["mean"], 0.75);
    let summary = project.read("reports/summary.md");
    assert!(!summary.contains("lenient") && !summary.contains("empty reply"), "{summary}");
}

#[test]
fn a_note_says_that_it_counts_the_runs_of_an_excluded_prompt() {
    let project = with_exclusion("prompt = '4'");
    write(&project, "a", empty_the_last);
    project.build(0);
    assert!(project.read("reports/summary.md").contains("Before exclusions, 1 run had an empty reply"));
}
