//! Values that stand in for a run's own: a cache's, a copy's, a total, or a part.

use serde_json::{Value, json};

use super::unearned::of_runs;
use crate::support::{Project, plan, run};

fn summary(repeats: u32, each: impl Fn(&str, usize, u32) -> Value) -> String {
    let project = of_runs(repeats, "", each);
    project.build(0);
    project.read("reports/summary.md")
}

#[test]
fn repeats_that_come_at_once_with_the_same_tokens_are_told() {
    for (more, told) in [(0, true), (1, false)] {
        let summary = summary(
            3,
            |_, n, k| json!({"score": n % 2, "tokens": 10 * n as u32 + more * k, "latency_ms": if k == 1 { 8000 } else { 10 * k }}),
        );
        assert_eq!(summary.contains("40 answers came in a twentieth"), told);
    }
}

#[test]
fn repeats_that_nothing_tells_apart_are_told_in_a_claim_that_rests_on_them() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'better'\ntool = 'b'\nscope = 'these-prompts'\n";
    for timed in [false, true] {
        let project = of_runs(
            3,
            claim,
            |tool, n, k| json!({"score": u8::from(n < if tool == "a" { 8 } else { 16 }), "latency_ms": timed.then_some(900 + k)}),
        );
        assert_eq!(project.build(0).list("claims")[0].to_string().contains("no copies"), !timed);
    }
}

#[test]
fn a_timer_that_covers_less_of_one_tools_runs_is_told() {
    for (rivals, told) in [(12_000, true), (5000, false)] {
        let summary = summary(1, |tool, _, _| {
            json!({"score": 1, "latency_ms": if tool == "a" { rivals } else { 5000 },
                "started_at": "2026-03-01T10:00:00Z", "completed_at": "2026-03-01T10:00:12Z"})
        });
        assert_eq!(summary.contains("leaves out 7.0 s"), told);
    }
}

#[test]
fn one_long_answer_to_many_prompts_is_told_unless_all_were_cut_to_it() {
    for (others, score, told) in [(300, 0, true), (200, 0, false), (300, 1, false)] {
        let length = |n: usize| if n <= 12 { 250 } else { others + n };
        let summary = summary(1, |tool, n, _| json!({"score": score, "output": tool.repeat(length(n))}));
        assert_eq!(summary.contains("to 12 prompts have the very same length"), told);
    }
}

#[test]
fn tokens_that_are_the_output_count_of_their_usage_are_told() {
    for (tokens, told) in [(50, true), (950, false)] {
        let usage = json!({"input_tokens": 900, "output_tokens": 50});
        let summary = summary(1, |_, _, _| json!({"score": 1, "tokens": tokens, "usage": usage}));
        assert_eq!(summary.contains("are only its output"), told);
    }
}

#[test]
fn a_tools_own_column_of_statuses_is_told() {
    let summary = summary(1, |_, n, _| json!({"score": 1, "b_status": if n < 6 { "timeout" } else { "ok" }}));
    assert!(summary.contains("counts as an answer failed (5 runs): b with m"), "{summary}");
}

#[test]
fn a_last_row_of_averages_is_told_though_it_is_stale() {
    for (score, told) in [(0.77, true), (1.0, false)] {
        let mut records = Vec::from_iter((1..=20).map(|n| run("a", "m", n, json!({"score": n % 2}))));
        records.push(run("a", "m", 21, json!({"prompt_id": "Average", "score": score})));
        let project = Project::with(&plan(&["a"], &["m"], 21, 1).replace("q21", "Average"), "", &records);
        assert_eq!(project.build(0).codes().contains(&"inconsistent-source"), told);
    }
}

#[test]
fn one_stalled_run_is_no_cache() {
    let took = |n: usize, k: u32| if (n, k) == (1, 1) { 20_000 } else { 400 + k };
    assert!(!summary(10, |_, n, k| json!({"score": 1, "output": "A", "latency_ms": took(n, k)})).contains("twentieth"));
}

#[test]
fn a_new_version_over_the_old_runs_is_told() {
    let release = |version: &str, slower: usize| {
        let project = of_runs(1, "", |_, n, _| json!({"score": 1, "tool_version": version, "latency_ms": n + slower}));
        project.build(0);
        project
    };
    let old = release("1.0", 0);
    for (version, slower, told) in [("1.1", 0, true), ("1.1", 1, false), ("1.0", 0, false)] {
        let ran = release(version, slower).run(&["diff", old.path("reports").to_str().unwrap(), "reports"]).exits(0);
        assert_eq!(ran.stdout.contains("very same runs"), told);
    }
}

#[test]
fn input_and_output_that_are_short_of_the_usage_are_told() {
    for (key, count, told) in
        [("cache_read_input_tokens", 9000, true), ("total_tokens", 9950, true), ("total_tokens", 950, false)]
    {
        let project = of_runs(
            1,
            "",
            |_, _, _| json!({"score": 1, "usage": {"input_tokens": 900, "output_tokens": 50, key: count}}),
        );
        project.append("bench-report.toml", "jq = '.tokens = .usage.input_tokens + .usage.output_tokens'");
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("take no account of"), told, "{key}");
    }
}

#[test]
fn one_output_with_no_tokens_may_be_an_error() {
    let project = of_runs(1, "", |_, n, _| match n {
        1 => json!({"score": 1, "tokens": 0, "output": "Yes"}),
        2 => json!({"score": 1, "tokens": 0, "cached": true, "output": "As long as that is"}),
        16.. => json!({"score": 0, "tokens": 0, "cached": "miss", "output": "Prompt is too long"}),
        _ => json!({"score": 1, "tokens": 900, "output": "Yes"}),
    });
    let summary = project.build(0);
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    project.append("bench-report.toml", remedy.split_once("names: ").unwrap().1.split_once(" If they").unwrap().0);
    assert_eq!(project.build(0).cell("a", "m")["error_rate"], 0.25);
}

#[test]
fn a_claim_tells_that_no_answer_earned_anything() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'not-worse'\ntool = 'b'\nmargin = 0.5\n";
    for (right, told) in [(0, true), (1, false)] {
        let summary = of_runs(1, claim, |_, n, _| json!({"score": u8::from(n <= right)})).build(0);
        assert_eq!(summary.list("claims")[0].to_string().contains("as after a scorer broke"), told);
    }
}

#[test]
fn one_answer_with_two_scores_is_told_where_it_has_a_key() {
    for (key, [theirs, ours], told) in [
        ("expected", [["b", "c"], ["b", "c"]], true),
        ("expected", [["c", "b"], ["b", "c"]], false),
        ("expected", [["Done."; 2]; 2], false),
        ("task", [["b", "c"], ["b", "c"]], false),
    ] {
        let project = of_runs(1, "", |tool, n, _| match tool {
            "a" => json!({"score": u8::from(n > 15), "output": theirs[n % 2], key: "B"}),
            _ => json!({"score": 1, "output": ours[n % 2], "evidence": ["https://a.test/1"], key: "B"}),
        });
        project.run(&["build", "--slim"]).exits(0);
        assert_eq!(project.read("reports/summary.md").contains("different scores on 15 prompts"), told);
        project.run(&["check", "--from", "reports"]).exits(0);
    }
}
