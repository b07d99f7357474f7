//! Amounts that would flatter or wrong a tool, were they shown alone.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

pub const METHOD: &str = "methodology = 'https://example.org/m'\n";

/// `b` against the baseline `a`, on 20 prompts.
pub fn of_runs(repeats: u32, more: &str, each: impl Fn(&str, usize, u32) -> Value) -> Project {
    let slots =
        ["a", "b"].into_iter().flat_map(|tool| (1..=20).flat_map(move |n| (1..=repeats).map(move |k| (tool, n, k))));
    let one = |(tool, n, k)| run(tool, "m", n, merged(json!({"repeat": k, "tool_version": "1"}), each(tool, n, k)));
    let config = format!("{METHOD}{}baseline = 'a'\n{more}", plan(&["a", "b"], &["m"], 20, repeats));
    Project::with(&config, "", &Vec::from_iter(slots.map(one)))
}

#[test]
fn failures_alone_do_not_establish_that_a_tool_takes_more() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    for (usual, favours, standing) in [(60, json!(null), "inconclusive"), (150, json!("b"), "contradicted")] {
        let project = of_runs(2, claim, |tool, n, k| match (tool, k) {
            ("a", _) => json!({"score": 1, "tokens": 100}),
            (_, 1) => json!({"status": "error"}),
            _ => json!({"score": 1, "tokens": if n == 1 { 5000 } else { usual }}),
        });
        let summary = project.build(1);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert!(summary.finding("claim-not-supported")["message"].as_str().unwrap().contains(standing));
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
fn the_summary_tells_of_cold_starts_that_one_tool_has_more_of() {
    for (cold, told) in [(&["a"][..], true), (&["a", "b"], false)] {
        let project = of_runs(1, "", |tool, _, _| json!({"score": 1, "latency_ms": 900, "cold": cold.contains(&tool)}));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("20 answers from a cold start"), told);
    }
}

#[test]
fn a_timeout_that_keeps_its_score_is_among_the_judged_and_in_the_tokens() {
    let both = |n: usize| {
        let made = json!({"status": if n == 1 { "timeout" } else { "ok" }, "tokens": 9, "latency_ms": 9});
        [run("t", "m", n, made), run("t", "m", n, json!({"type": "judgment", "judge": "j", "score": 1}))]
    };
    let config = plan(&["t"], &["m"], 3, 1) + "timeouts = 'keep-score'\n";
    let project = Project::with(&config, "", &Vec::from_iter((1..=3).flat_map(both)));
    assert_eq!(project.build(0).list("judging_progress")[0]["judged"], 3);
    assert!(project.read("reports/summary.md").contains("Tokens leave out failed runs with no score."));
}

#[test]
fn a_baseline_that_crashes_quickly_is_not_established_to_be_faster() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\n";
    for (status, favours, standing) in [("error", json!(null), "inconclusive"), ("ok", json!("b"), "contradicted")] {
        let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
            ("a", ..=17) => json!({"status": status, "score": 0, "latency_ms": 20 + n}),
            ("a", _) => json!({"score": 1, "latency_ms": 2000 + n}),
            _ => json!({"score": 1, "latency_ms": 900 + n}),
        });
        let summary = project.build(1);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert!(summary.finding("claim-not-supported")["message"].as_str().unwrap().contains(standing));
    }
}

#[test]
fn a_ratio_says_on_how_many_prompts_its_row_failed() {
    let project = of_runs(1, "", |tool, n, _| match (tool, n) {
        ("b", ..=3) => json!({"status": "error", "latency_ms": 5}),
        _ => json!({"score": 1, "latency_ms": 900}),
    });
    project.build(0);
    assert!(project.read("reports/report.md").contains("| 0 of 20 | 3 of 20 |"));
}

#[test]
fn tokens_that_failed_runs_burnt_undo_a_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    // The answers save 19 × 30, and the other tool takes 100 for the first prompt.
    for (burnt, code, favours) in [(5000, 1, json!(null)), (100, 0, json!("a"))] {
        let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
            ("b", 1) => json!({"status": "timeout", "tokens": burnt}),
            _ => json!({"score": 1, "tokens": if tool == "a" { 100 } else { 70 }}),
        });
        let summary = project.build(code);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert_eq!(
            summary.list("claims")[0].to_string().contains("failed runs used what its answers saved"),
            code == 1
        );
    }
}

#[test]
fn a_failure_that_used_what_an_answer_does_undoes_no_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
        ("b", ..=3) => json!({"status": "timeout", "tokens": 95}),
        _ => json!({"score": 1, "tokens": if tool == "a" { 100 } else { 95 }}),
    });
    assert_eq!(project.build(0).list("ratios")[0]["favours"], "a");
}

#[test]
fn a_ratio_has_its_cache_beside_it() {
    let project = of_runs(
        1,
        "",
        |tool, _, _| json!({"score": 1, "latency_ms": if tool == "b" { 5 } else { 900 }, "cached": tool == "b"}),
    );
    project.build(0);
    assert!(
        project.read("reports/report.md").contains("established. For b with m, that includes 20 answers from a cache")
    );
}
