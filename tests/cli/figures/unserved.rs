//! Cells that lose because they were never given their tool, their model or their time.

use serde_json::{Value, json};

use super::unearned::{METHOD, of_runs};
use crate::support::{Project, merged, plan, run};

/// The summary of `a` and `b` against `plain`, with two models on 10 prompts.
fn summary(baseline: &str, each: impl Fn(&str, &str, usize) -> Value) -> String {
    let cells = ["plain", "a", "b"].into_iter().flat_map(|tool| ["otter", "finch"].map(|model| (tool, model)));
    let slots = cells.flat_map(|(tool, model)| (1..=10).map(move |n| (tool, model, n)));
    let one = |(tool, model, n)| run(tool, model, n, merged(json!({"score": n % 2}), each(tool, model, n)));
    let config = format!("{METHOD}{}{baseline}", plan(&["plain", "a", "b"], &["otter", "finch"], 10, 1));
    let project = Project::with(&config, "", &Vec::from_iter(slots.map(one)));
    project.build(0);
    project.read("reports/summary.md")
}

#[test]
fn a_tool_that_was_never_called_is_told() {
    let calls = |made: bool| json!({"tool_calls": u8::from(made)});
    let baseline = "baseline = 'plain'\n";
    assert!(summary(baseline, |tool, _, _| calls(tool == "a")).contains("though most of those of a did"));
    assert!(summary("", |tool, model, _| calls(tool == "a" && model == "otter")).contains("those with otter did"));
    for baseline in [baseline, ""] {
        assert!(!summary(baseline, |tool, _, _| calls(tool != "plain")).contains("made a call"));
    }
}

#[test]
fn a_services_own_words_for_an_outage_are_no_result() {
    for (result, told) in [
        ("Rate limit exceeded. Please try again later.", true),
        ("429 Too Many Requests", true),
        ("Monthly quota exceeded. Upgrade your plan.", true),
        ("429 Too Many Requests is sent when a client goes past its limit.", false),
        ("Rate limit headers: see X-RateLimit-Remaining.", false),
    ] {
        let summary = summary("", |_, _, _| json!({"tool_calls": [{"name": "search", "result": result}]}));
        assert_eq!(summary.contains("calls-failed"), told, "{result}");
    }
}

#[test]
fn an_unmapped_name_of_another_planned_model_is_told() {
    let served = |model: &str| json!({"response_model": format!("{model}-2026-08-01")});
    assert!(summary("", |_, _, _| served("otter")).contains("is that of otter"));
    assert!(!summary("", |_, model, _| served(model)).contains("is that of"));
}

#[test]
fn a_shorter_time_limit_is_told_beside_a_fast_rival() {
    for (limit, rivals, told) in [
        ("", 30_000, Some("a rival's were given longer")),
        ("timeout_ms = 30000\n", 0, Some("before the plan's limit")),
        ("", 0, None),
        ("timeout_ms = 30000\n", 10_000, None),
    ] {
        let project = of_runs(1, limit, |tool, n, _| match (tool, n) {
            ("b", ..=5) => json!({"status": "timeout", "latency_ms": 10_000 + n}),
            ("a", 1) if rivals > 0 => json!({"status": "timeout", "latency_ms": rivals}),
            _ => json!({"score": 1, "latency_ms": 900 + n}),
        });
        project.build(0);
        let summary = project.read("reports/summary.md");
        assert_eq!(summary.contains(told.unwrap_or("timed out at")), told.is_some(), "{summary}");
    }
}
