//! Amounts, tags and categories come from the harness's fields, and not from an answer's.

use serde_json::json;

use super::{CONFIG, confirm, of_runs};
use crate::support::{assert_near, merged, run};

#[test]
fn the_cells_of_an_answer_are_not_the_harnesss() {
    // The answer has these cells for few prompts, or for all among keys that vary.
    for prompts in [2, 12] {
        let project = of_runs(["a", "b"], 12, |_, tool, n| {
            let mut row = json!({format!("x{n}"): 1, format!("y{n}"): 2});
            if n < prompts {
                let cells = json!({"total_cost": 9e6, "Category": format!("c{}", n % 2), "duration_ms": 7,
                    "total_tokens": 5, "level": format!("l{}", n % 2), "count": n});
                row = crate::support::merged(row, cells);
            }
            run(tool, "m", n, json!({"score": n % 2, "cost": 0.25, "result": {"row": row}}))
        });
        assert_near(&project.build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.25, 1e-9);
        let config = project.read(CONFIG);
        assert!(!config.lines().any(|line| !line.starts_with('#') && line.contains("result.row")), "{config}");
    }
}

#[test]
fn the_shallowest_amount_wins_and_an_equal_rival_is_asked_about() {
    let with = |more: serde_json::Value| {
        of_runs(["a"], 4, |_, tool, n| {
            run(tool, "m", n, crate::support::merged(json!({"score": n % 2, "cost": 0.25}), more.clone()))
        })
    };
    for more in [json!({"search": {"total_cost": 9}}), json!({"total_cost": 0.25})] {
        assert_near(&with(more).build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.25, 1e-9);
    }
    confirm(&with(json!({"total_cost": 9})), "`total_cost` is the cost, and not `cost`");
    with(json!({"duration_ms": 2000, "elapsed_s": 2})).build(0);
    confirm(&with(json!({"duration_ms": 2000, "elapsed_s": 5})), "is the latency, and not `elapsed_s`");
}

#[test]
fn a_cost_that_only_one_tool_has_is_read() {
    let project = of_runs(["a", "b", "c"], 4, |place, tool, n| {
        run(tool, "m", n, json!({"score": n % 2, "cost": (place == 0).then_some(0.5)}))
    });
    assert_near(&project.build(0).cell("a", "m")["measures"]["cost_usd"]["mean"], 0.5, 1e-9);
}

/// Four scored runs, each with `more`.
fn with_usage(more: impl Fn(usize) -> serde_json::Value) -> crate::support::Project {
    of_runs(["t"], 4, |_, tool, n| run(tool, "m", n, merged(json!({"score": n % 2}), more(n))))
}

#[test]
fn tokens_are_each_counted_once() {
    for (usage, tokens) in [
        (
            json!({"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000, "cache_read_input_tokens": 800}),
            1000.0,
        ),
        (json!({"input_tokens": 9, "output_tokens": 1, "cache_read_tokens": 80, "cached_tokens": 80}), 90.0),
        (json!({"input_tokens": 9, "output_tokens": 1, "cached_tokens": 80, "uncached_total_tokens": 10}), 90.0),
        (json!({"input_tokens": 900, "output_tokens": 100, "thinking_tokens": 5000}), 6000.0),
        (json!({"input_tokens": 900, "output_tokens": 100, "reasoning_tokens": 60}), 1000.0),
        (json!({"input_tokens": 900, "output_tokens": 100, "context": {"token_count": 300}}), 1000.0),
    ] {
        let summary = with_usage(|_| usage.clone()).build(0);
        assert_eq!(summary.cell("t", "m")["tokens"]["median"], tokens, "{usage}");
    }
    let mixed = with_usage(|n| json!({"input_tokens": ([9, 900][n % 2]), "output_tokens": 1, "cached_tokens": 80}));
    confirm(&mixed, "`input_tokens` leaves out `cached_tokens` in every run");
}

#[test]
fn one_stages_time_is_the_latency_only_once_that_is_confirmed() {
    for whole in ["total_latency_ms", "duration"] {
        let project = with_usage(|n| json!({"retrieval": {"latency_ms": 100 + n}, whole: 5000 + n}));
        confirm(&project, &format!("`retrieval.latency_ms` is the latency, and not `{whole}`"));
    }
    with_usage(|n| json!({"latency_seconds": 1 + n, "total_claims": 7 * n})).build(0);
}

#[test]
fn a_cost_in_another_currency_is_not_shown_in_dollars() {
    for (cost, is_read) in [
        (json!({"Cost (€)": 2}), false),
        (json!({"cost": 2, "currency": "CNY"}), false),
        (json!({"cost": 2, "cost_currency": "EUR"}), false),
        (json!({"cost": 2, "currency": "USD"}), true),
    ] {
        let summary = with_usage(|_| cost.clone()).build(0);
        assert_eq!(!summary.cell("t", "m")["measures"]["cost_usd"].is_null(), is_read, "{cost}");
    }
}

#[test]
fn a_fallback_to_another_model_blocks() {
    let project = with_usage(|n| json!({"actual_model": if n == 3 { "m-mini" } else { "m" }}));
    assert!(project.build(1).codes().contains(&"mixed-versions"));
}

#[test]
fn a_version_that_varies_within_a_cell_is_asked_about() {
    let project = |version: fn(usize, usize) -> usize| {
        of_runs(["a", "b"], 4, |place, tool, n| {
            run(tool, "m", n, json!({"score": 1, "server_version": format!("v{}", version(place, n))}))
        })
    };
    confirm(&project(|place, n| place * n), "runs that differ in `server_version`");
    project(|place, _| place).build(0);
    project(|_, n| n).build(0);
}

#[test]
fn an_amount_within_one_stage_is_asked_about() {
    for (holder, code) in [("verifier", 1), ("search", 1), ("usage", 0)] {
        for key in ["duration_ms", "cost_usd", "total_tokens"] {
            let project =
                of_runs(["a"], 4, |_, tool, n| run(tool, "m", n, json!({"score": n % 2, holder: {key: 700 + n}})));
            assert_eq!(project.build(code).codes().contains(&"unconfirmed-guess"), code == 1, "{holder}.{key}");
        }
    }
}

#[test]
fn what_a_nameless_judge_took_is_no_judge() {
    let project = of_runs(["a"], 4, |_, tool, n| run(tool, "m", n, json!({"score": n % 2, "judge": {"cost": 0.5}})));
    assert!(project.build(0).cell("a", "m")["measures"]["cost_usd"].is_null());
}

#[test]
fn an_amount_that_may_be_only_a_part_is_asked_about() {
    let with = |more: fn(usize) -> serde_json::Value| {
        of_runs(["a"], 12, |_, tool, n| run(tool, "m", n, merged(json!({"score": n % 2}), more(n))))
    };
    confirm(&with(|n| json!({"execution_time_ms": 20 + n, "generation_s": 2 + n})), "`generation_s` is often more");
    confirm(&with(|n| json!({"cost_usd": 0.01, "tool_cost_usd": n as f64 / 100.0})), "`tool_cost_usd` is often more");
    confirm(
        &with(|n| json!({"tokens": 9 + n, "usage": {"total_tokens": 900 + n}})),
        "`usage.total_tokens` is often more",
    );
    confirm(&with(|n| json!({"cost_usd": 0.01, "tool_cost_usd": if n == 0 { 0.5 } else { 0.0 }})), "is often more");
    with(|n| json!({"latency_ms": 900 + n, "retry_wait_ms": if n == 0 { 5000 } else { 0 }})).build(0);
    with(|n| json!({"cost_usd": 0.01, "prompt_price_usd": 3 + n % 2, "pricing": {"input_1m_usd": 3 + n % 2}})).build(0);
    confirm(&with(|n| json!({"cost_usd": 0.01, "search_price_usd": n % 2})), "is often more");
    confirm(&with(|n| json!({"last_response": {"usage": {"total_tokens": 90 + n}}})), "not only of `last_response`");
    with(|n| json!({"execution_time_ms": 2000 + n, "generation_s": n as f64 / 10.0, "tokens_per_second": 60 + n, "requestTimeoutMs": 60_000 + n}))
        .build(0);
}

#[test]
fn cache_tokens_in_an_object_of_their_own_count_once() {
    for tokens in [
        json!({"usage": {"input_tokens": 10, "output_tokens": 20, "cache": {"read_input_tokens": 400, "created_tokens": 70}}}),
        json!({"usage": {"input_tokens": 10, "output_tokens": 20, "cache": {"read": 400, "created": 70}}}),
        json!({"usage": {"input_tokens": 10, "output_tokens": 20, "cache_read_input_tokens": 470, "cache_creation_ms": 9,
            "cache": {"created": 1_767_000_000}}}),
        json!({"tokens": {"input": 10, "output": 20, "cache": {"read": 400, "write": 70, "total": 470, "read_ms": 9}}}),
        json!({"usage": {"input_tokens": 10, "output_tokens": 20, "cache_read_input_tokens": 400,
            "cache_creation_input_tokens": 70, "cache_creation": {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 40}}}),
    ] {
        let project =
            of_runs(["a"], 4, |_, tool, n| run(tool, "m", n, merged(json!({"score": n % 2}), tokens.clone())));
        assert_near(&project.build(0).cell("a", "m")["measures"]["tokens"]["mean"], 500.0, 1e-9);
    }
}

#[test]
fn tokens_of_further_calls_are_asked_about_unless_they_add_up() {
    let usage = |input: usize| json!({"input_tokens": input, "output_tokens": 20});
    let with = |more: &dyn Fn(usize) -> serde_json::Value| {
        of_runs(["a"], 8, |_, tool, n| run(tool, "m", n, merged(json!({"score": n % 2, "usage": usage(100)}), more(n))))
    };
    confirm(&with(&|n| json!({"modelUsage": {"m": usage(100 + 900 * (n % 2))}})), "no call's tokens are missing");
    confirm(&with(&|_| json!({"subagents": [{"usage": usage(700)}]})), "also have `subagents`");
    confirm(&with(&|_| json!({"trace": {"subagents": [{"input_tokens": 700.0}]}})), "also have `trace.subagents`");
    with(&|_| json!({"steps": [usage(30), usage(70)], "judge_calls": [usage(900)]})).build(0);
    with(&|_| json!({"steps": [usage(30)], "subagents": [usage(70)], "checks": [{"llm_judge": usage(900)}]})).build(0);
    with(&|_| json!({"events": [usage(30), usage(70), usage(100)], "evaluations": [usage(900)]})).build(0);
}
