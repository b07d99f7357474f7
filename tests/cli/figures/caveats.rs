//! Amounts that cannot be read, or that need a word beside them.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

fn project(more: Value) -> Project {
    Project::with(&plan(&["t"], &["m"], 1, 1), "", &[merged(run("t", "m", 1, json!({"score": 1})), more)])
}

#[test]
fn only_a_list_or_a_count_gives_a_number_of_calls() {
    for (calls, count, warns) in [
        (json!("[{'name': 'a'}, {'name': 'b'}]"), None, true),
        (json!("search(q=1), fetch(2)"), None, true),
        (json!("['a', 'b"), None, true),
        (json!({"search": 5, "fetch": 3}), None, true),
        (json!("N/A"), None, false),
        (json!("['a', 'b']"), Some(2.0), false),
        (json!("1,200"), Some(1200.0), false),
        (json!({"name": "a"}), Some(1.0), false),
    ] {
        let summary = project(json!({"tool_calls": calls})).build(0);
        assert_eq!(summary.cell("t", "m")["measures"]["calls"]["mean"].as_f64(), count, "{calls}");
        assert_eq!(summary.codes().contains(&"partial-figure"), warns, "{calls}");
    }
}

#[test]
fn text_that_is_no_list_is_no_item_of_evidence() {
    for (evidence, items) in [
        ("[{'url': 'https://a.test/1'}, {'url': 'https://a.test/2'}]", 0),
        ("N/A", 0),
        ("['https://a.test/1', 'https://a.test/2?q=1']", 2),
        ("https://a.test/1,2", 1),
        ("It opened in May, or so.", 1),
    ] {
        let project = project(json!({"evidence": evidence}));
        project.build(0);
        assert_eq!(project.query("SELECT url FROM evidence").len(), items, "{evidence}");
    }
    let passage = project(json!({"evidence": "{'text': 'It opened in May.'}"}));
    let summary = passage.build(0);
    let remedy = summary.finding("partial-figure")["remedy"].as_str().unwrap();
    passage.append("bench-report.toml", remedy.split_once("source: ").unwrap().1);
    passage.build(0);
    assert_eq!(passage.query("SELECT text FROM evidence"), [json!({"text": "{'text': 'It opened in May.'}"})]);
}

#[test]
fn the_summary_says_which_amounts_are_cached_or_zero() {
    for (more, note) in [
        (json!({"latency_ms": 3, "cached": true}), "Latency of t with m: with 1 answer from a cache."),
        (json!({"tokens": 0}), "Tokens of t with m: with 1 answer recorded as 0."),
    ] {
        let project = project(more);
        project.build(0);
        assert!(project.read("reports/summary.md").contains(note), "{note}");
    }
}

#[test]
fn a_query_that_averages_the_scores_of_several_metrics_is_warned() {
    let project = project(json!({"scores": {"style": 0}, "latency_ms": 5}));
    project.build(0);
    let warns = |sql: &str| project.run(&["query", sql]).exits(0).stderr.contains("mixes metrics");
    assert!(warns("SELECT model, AVG(score) FROM results GROUP BY model"));
    assert!(!warns("SELECT model, tool, metric, AVG(score) FROM results GROUP BY ALL"));
    assert!(!warns("SELECT model, AVG(latency_ms) FROM results GROUP BY model"));
}
