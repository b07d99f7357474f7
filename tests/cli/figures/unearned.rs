//! Amounts that would flatter or wrong a tool, were they shown alone.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

const METHOD: &str = "methodology = 'https://example.org/m'\n";

/// `b` against the baseline `a`, on 20 prompts.
fn of_runs(repeats: u32, more: &str, each: impl Fn(&str, usize, u32) -> Value) -> Project {
    let slots =
        ["a", "b"].into_iter().flat_map(|tool| (1..=20).flat_map(move |n| (1..=repeats).map(move |k| (tool, n, k))));
    let one = |(tool, n, k)| run(tool, "m", n, merged(json!({"repeat": k, "tool_version": "1"}), each(tool, n, k)));
    let config = format!("{METHOD}{}baseline = 'a'\n{more}", plan(&["a", "b"], &["m"], 20, repeats));
    Project::with(&config, "", &Vec::from_iter(slots.map(one)))
}

#[test]
fn failures_alone_do_not_establish_that_a_tool_takes_more() {
    for (usual, favours) in [(60, json!(null)), (150, json!("b"))] {
        let project = of_runs(2, "", |tool, n, k| match (tool, k) {
            ("a", _) => json!({"score": 1, "tokens": 100}),
            (_, 1) => json!({"status": "error"}),
            _ => json!({"score": 1, "tokens": if n == 1 { 5000 } else { usual }}),
        });
        assert_eq!(project.build(0).list("ratios")[0]["favours"], favours);
    }
}

#[test]
fn a_claim_on_an_amount_says_that_its_tool_loses_by_the_verdicts() {
    let claim =
        "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\nagainst = 'a'\n[[sources]]\npath = 'verdicts.jsonl'\n";
    for (winner, told) in [("a", true), ("b", false)] {
        let project = of_runs(1, claim, |tool, n, _| json!({"latency_ms": n + if tool == "a" { 900 } else { 50 }}));
        let verdict = |n: usize| {
            let [a, b] = if n.is_multiple_of(2) { ["a", "b"] } else { ["b", "a"] };
            let choice = if a == winner { "A" } else { "B" };
            json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b, "preferences": choice})
        };
        project.write_lines("verdicts.jsonl", &Vec::from_iter((1..=20).map(verdict)));
        let summary = project.build(0);
        let sentence = summary.list("claims")[0]["sentence"].as_str().unwrap();
        assert_eq!(sentence.contains("But it loses by the verdicts, with a win rate of 0%."), told, "{sentence}");
    }
}

#[test]
fn a_query_on_an_amount_warns_of_gaps_and_caches() {
    let project = of_runs(1, "", |tool, n, _| match (tool, n) {
        ("b", ..=10) => json!({"score": 1, "latency_ms": 5, "cached": true}),
        _ => json!({"score": 1, "latency_ms": 900, "cost_usd": 0.01}),
    });
    project.build(0);
    let warned = |sql| {
        let stderr = project.run(&["query", sql]).exits(0).stderr;
        ["some runs have no cost_usd", "from a cache"].map(|words| stderr.contains(words))
    };
    assert_eq!(warned("amounts"), [true, true]);
    assert_eq!(warned("SELECT tool, model, AVG(latency_ms) FROM results GROUP BY ALL"), [false, true]);
    assert_eq!(warned("SELECT tool, model, AVG(score) FROM results GROUP BY ALL"), [false, false]);
    project.run(&["query", "amounts", "--format", "latex"]).says("\\footnotesize some answers came from a cache");
}

#[test]
fn a_win_rate_says_how_many_repeats_it_pairs() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'b'\nagainst = 'a'\n";
    let both = |n: usize| {
        let runs = [("a", 1), ("b", 1), ("b", 2)]
            .map(|(tool, k)| run(tool, "m", n, json!({"repeat": k, "tool_version": "1"})));
        let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "a", "b": "b", "preferences": "B"});
        runs.into_iter().chain([verdict])
    };
    let config = plan(&["a", "b"], &["m"], 9, 2).replacen(r#""a""#, "{ id = 'a', repeats = 1 }", 1);
    let summary =
        Project::with(&format!("{METHOD}{config}{claim}"), "", &Vec::from_iter((1..=9).flat_map(both))).build(0);
    assert!(summary.list("claims")[0]["explanation"].as_str().unwrap().contains("pairing only 1 repeat"));
}
