//! Claims on amounts that were not counted alike.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

/// `a` takes less of an amount than `b` on each of 12 prompts, and a claim says so.
fn with_claim(measure: &str, source: &str, records: impl Fn(usize) -> Vec<Value>) -> Project {
    let claim = format!("baseline = 'b'\n[[claims]]\nid = 'c'\nkind = 'less'\ntool = 'a'\nmeasure = '{measure}'\n");
    let config = format!("methodology = 'https://a.test/method'\n{}{claim}", plan(&["a", "b"], &["m"], 12, 1));
    let records = (1..=12).flat_map(records).map(|run| merged(run, json!({"tool_version": "1"})));
    Project::with(&config, source, &Vec::from_iter(records))
}

#[test]
fn a_timeout_that_was_retried_is_not_free() {
    for (cost, code) in [(0.0, 1), (0.1, 0)] {
        let project = with_claim("cost_usd", "retries = 'replace-failed'", |n| {
            let answer = |tool, cost: f64| run(tool, "m", n, json!({"score": 1, "cost_usd": cost}));
            vec![run("a", "m", n, json!({"status": "timeout", "cost_usd": cost})), answer("a", 0.2), answer("b", 0.9)]
        });
        project.build(code);
    }
}

#[test]
fn a_latency_of_one_stage_is_not_held_against_whole_runs() {
    for (took, code) in [(1000, 1), (8500, 0)] {
        let project = with_claim("latency_ms", "latency_from_times = true", |n| {
            let until = |end: &str| json!({"score": 1, "started_at": "2026-03-01T10:00:00Z", "completed_at": end});
            let own = merged(until("2026-03-01T10:00:09Z"), json!({"latency_ms": took + n}));
            vec![run("a", "m", n, own), run("b", "m", n, until("2026-03-01T10:00:20Z"))]
        });
        project.build(code);
    }
}

#[test]
fn output_tokens_are_not_held_against_a_total() {
    for (key, doubted) in [("output_tokens", true), ("total_output_tokens", true), ("total_token_count", false)] {
        let first = [run("a", "m", 1, json!({"score": 1, key: 9}))];
        let project =
            Project::with(&plan(&["a", "b"], &["m"], 1, 1), &format!("fields = {{ tokens = '{key}' }}"), &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "total_tokens": 900}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'total_tokens' }\n");
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), doubted, "{key}");
    }
}

#[test]
fn a_default_of_0_or_a_total_that_is_added_to_its_parts_backs_no_claim() {
    for (source, code) in [
        ("jq = '.tokens = (.spent // 0)'", 1),
        ("jq = '.tokens = (.spent // 0) + (.more // 0)'", 1),
        ("jq = '.tokens = .usage.total + (.more // 0)'", 0),
        ("fields = { tokens = ['usage.input', 'usage.total'] }", 1),
        ("fields = { tokens = ['usage.input', 'usage.input_details.cached'] }", 1),
        ("fields = { tokens = ['usage.input', 'usage.output'] }", 0),
        ("fields = { tokens = ['usage.input', 'usage.total_thought'] }", 0),
    ] {
        let project = with_claim("tokens", source, |n| {
            let used = |tool, half: usize| {
                let usage = json!({"input": half, "output": half, "total": 2 * half, "total_thought": 5, "input_details": {"cached": 5}});
                run(tool, "m", n, json!({"score": 1, "usage": usage, "spent": (n > 1).then_some(2 * half)}))
            };
            vec![used("a", 100 + n), used("b", 900 + n)]
        });
        assert_eq!(project.build(code).codes().contains(&"ambiguous-record"), code == 1, "{source}");
    }
}

#[test]
fn a_claim_says_that_answers_came_from_a_cache() {
    for cached in [true, false] {
        let project = with_claim("latency_ms", "", |n| {
            let took = |tool, ms: usize| run(tool, "m", n, json!({"score": 1, "latency_ms": ms + n, "cached": cached}));
            vec![took("a", 100), took("b", 900)]
        });
        project.build(0);
        assert_eq!(project.read("reports/report.md").contains("with answers from a cache"), cached);
    }
}
