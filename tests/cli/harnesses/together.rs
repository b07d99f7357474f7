//! What several logs add up to must not turn on an accident unsaid.

use serde_json::json;

use super::inspect_log::write;
use crate::support::Project;

#[test]
fn a_move_that_renumbers_a_task_is_told() {
    for (first, told) in [("2026-03-01", false), ("old/2026-03-01", true)] {
        let project = Project::new();
        write(&project, first, |log| log["eval"]["task_args"] = json!({}));
        write(&project, "2026-03-05", |log| {
            log["eval"]["task_args"] = json!({});
            log["samples"][3]["target"] = json!("no");
        });
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\ntask = 'quiz #2'\n");
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), told);
    }
}

#[test]
fn logs_that_cluster_differently_are_told() {
    for (key, told) in [("page", false), ("book", true)] {
        let project = Project::new();
        for (tool, key) in [("a", "page"), ("b", key)] {
            write(&project, tool, |log| {
                let stderr = json!({"name": "stderr", "value": 0.1, "params": {"cluster": key}});
                log["results"] = json!({"scores": [{"name": "qa", "scorer": "qa", "metrics": {"stderr": stderr}}]});
                for (sample, n) in log["samples"].as_array_mut().unwrap().iter_mut().zip(0..) {
                    sample["metadata"] = json!({"page": n % 3, "book": n % 2});
                }
            });
        }
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\n");
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("cluster their prompts in different ways"), told);
    }
}

#[test]
fn a_note_on_limits_goes_with_the_figures_away_from_the_table() {
    let project = Project::new();
    write(&project, "a", |log| log["samples"][3]["limit"] = json!({"type": "message", "limit": 4}));
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\n");
    project.build(0);
    assert!(project.read("reports/charts/scores.svg").contains("1 run hit a limit other than time"));
}

#[test]
fn logs_that_list_their_scorers_in_different_orders_ask_for_a_headline() {
    for (order, config, told) in [
        (["qa", "lenient"], "", false),
        (["lenient", "qa"], "", true),
        (["lenient", "qa"], "[[metrics]]\nname = 'qa'\n", false),
    ] {
        let project = Project::new();
        project.write("bench-report.toml", format!("[[sources]]\npath = 'logs/{{tool}}.json'\n{config}"));
        for (tool, names) in [("a", ["qa", "lenient"]), ("b", order)] {
            super::inspect_log::write(&project, tool, |log| {
                log["eval"]["scorers"] = json!(names.map(|name| json!({"name": name, "options": {}})));
                for sample in log["samples"].as_array_mut().unwrap() {
                    sample["scores"]["lenient"] = json!({"value": "C"});
                }
            });
        }
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("as their first score"), told);
    }
}
