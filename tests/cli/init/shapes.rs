//! The shapes that results come in, each with at most two lines edited.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, initialised, lines, of_runs};
use crate::support::{assert_near, merged, run};

#[test]
fn arms_that_are_sibling_keys_or_columns_or_lists_are_all_read() {
    let arm = |right: bool| json!({"resolved": right, "tokens": {"input": 10, "output": 500}});
    let tasks = Vec::from_iter((0..5).map(|n| json!({"instance_id": n, "mcp": arm(n < 4), "baseline": arm(n < 2)})));
    let keys = json!({"metadata": {"config": {"model": "m"}}, "tasks": tasks});
    let summary = initialised(&[("r.json", format!("{keys:#}"))]).build(0);
    assert_means(&summary, "score", &[0.4, 0.8]);
    assert_near(&summary.cell("mcp", "m")["tokens"]["median"], 510.0, 0.0);

    let list = |right: usize| Vec::from_iter((0..5).map(|n| json!({"id": n, "correct": n < right})));
    let lists = json!({"model": "m", "results": {"baseline": list(2), "mcp": list(4)}});
    assert_means(&initialised(&[("r.json", lists.to_string())]).build(0), "score", &[0.4, 0.8]);
    let repeats = json!({"model": "m", "run_1": list(2), "run_2": list(4)});
    assert_means(&initialised(&[("r.json", repeats.to_string())]).build(0), "score", &[0.6]);

    for header in ["id,baseline_score,mcp_score", "id,correct_baseline,correct_mcp", "Question,Baseline,MCP"] {
        let table = format!("{header}\na,1,1\nb,1,1\nc,0,1\nd,0,1\ne,0,0\n");
        assert_means(&initialised(&[("r.csv", table)]).build(0), "score", &[0.4, 0.8]);
    }
}

#[test]
fn cache_tokens_are_counted_once() {
    let apart = json!({"input_tokens": 4, "cache_creation_input_tokens": 4000, "cache_read_input_tokens": 20000, "output_tokens": 900});
    let within = json!({"input_tokens": 24004, "cached_tokens": 20000, "output_tokens": 900});
    for usage in [merged(apart.clone(), json!({"total_tokens": 904})), apart, within] {
        let project = of_runs(["t"], 4, |_, tool, n| run(tool, "m", n, json!({"score": n % 2, "usage": usage})));
        assert_near(&project.build(0).cell("t", "m")["tokens"]["median"], 24904.0, 0.0);
    }
}

#[test]
fn a_row_for_each_metric() {
    let rows = "a,m,1,relevance,PASS,0.9\na,m,1,faithful,FAIL,0.4\na,m,2,relevance,PASS,0.7\na,m,2,faithful,PASS,0.8\n";
    let summary = initialised(&[("r.csv", format!("agent,model,turn_id,metric,result,score\n{rows}"))]).build(0);
    assert_means(&summary, "relevance", &[0.8]);
    assert_means(&summary, "faithful", &[0.6]);
}

#[test]
fn ids_that_start_again_in_each_task() {
    let project = of_runs(["m1", "m2"], 20, |place, model, n| {
        let task = if n < 10 { "dates" } else { "sums" };
        json!({"model": model, "task": task, "question_id": n % 10, "score": u8::from(n < 10 + 2 * place)})
    });
    confirm(&project, "another prompt in each `task`");
    let summary = project.build(0);
    assert_means(&summary, "score", &[0.5, 0.6]);
    assert_eq!(summary.list("cells")[0]["runs"]["planned"], 20);
}

#[test]
fn a_rounding_error_does_not_widen_the_scale() {
    let project =
        of_runs(["a"], 5, |_, tool, n| run(tool, "m", n, json!({"score": if n == 0 { 1.0 + 2e-16 } else { 0.5 }})));
    assert!(!project.read(CONFIG).contains("max ="));
    assert_means(&project.build(0), "score", &[0.6]);
}

#[test]
fn a_gap_in_one_metric_leaves_the_other_its_mean() {
    let project = initialised(&[(
        "r.csv",
        "system,model,question,answer_correctness,faithfulness\na,m,x,0.9,1\na,m,y,0.2,\na,m,z,0.4,0\n".into(),
    )]);
    confirm(&project, "are metrics");
    project.run(&["build", "--draft"]).exits(0).says("faithfulness");
    assert_means(&project.summary("reports"), "answer_correctness", &[0.5]);
    project.build(1);
}

#[test]
fn a_trial_whose_verifier_timed_out_is_unjudged() {
    let trial = |task: &str, more: Value| {
        let agent = json!({"name": "wren", "model_info": {"name": "m"}});
        merged(json!({"id": task, "task_name": task, "trial_name": task, "agent_info": agent}), more).to_string()
    };
    let late = json!({"verifier_result": null, "exception_info": {"exception_type": "VerifierTimeoutError"}});
    let project = initialised(&[
        ("job/a/result.json", trial("a", json!({"verifier_result": {"rewards": {"reward": 1.0}}}))),
        ("job/b/result.json", trial("b", late)),
    ]);
    assert_eq!(project.build(1).cell("wren", "m")["runs"]["unjudged"], 1);
    assert!(project.read(CONFIG).contains("timeouts = \"keep-score\""));
}

#[test]
fn a_skill_against_its_old_version() {
    let grading = |rate: f64| json!({"expectations": [], "summary": {"pass_rate": rate}}).to_string();
    let timing = json!({"total_tokens": 9000, "duration_ms": 20000}).to_string();
    let project = initialised(&[
        ("eval-0/with_skill/run-1/grading.json", grading(0.9)),
        ("eval-0/with_skill/run-1/timing.json", timing.clone()),
        ("eval-0/old_skill/run-1/grading.json", grading(0.3)),
        ("eval-0/old_skill/run-1/timing.json", timing),
    ]);
    let summary = project.build(0);
    assert_means(&summary, "pass_rate", &[0.3, 0.9]);
    assert_near(&summary.list("cells")[0]["tokens"]["median"], 9000.0, 0.0);
}

#[test]
fn a_timeout_that_has_a_score_is_asked_about() {
    let project = of_runs(["t"], 10, |_, tool, n| {
        run(tool, "m", n, json!({"status": if n < 3 { "timeout" } else { "ok" }, "score": u8::from(n < 8)}))
    });
    confirm(&project, "timed out");
    assert_means(&project.build(0), "score", &[0.5]);
    project.edit(CONFIG, "# timeouts =", "timeouts =");
    assert_means(&project.build(0), "score", &[0.8]);
}

#[test]
fn calls_that_all_failed_are_reported() {
    let calls = json!({"score": 1, "tool_calls": [{"name": "search", "is_error": true}]});
    of_runs(["t"], 10, |_, tool, n| run(tool, "m", n, calls.clone())).build(0).finding("calls-failed");
}

#[test]
fn categories_may_weigh_the_same() {
    let project = of_runs(["t"], 10, |_, tool, n| {
        run(tool, "m", n, json!({"category": if n < 8 { "many" } else { "few" }, "score": u8::from(n < 8)}))
    });
    assert_means(&project.build(0), "score", &[0.8]);
    project.append(CONFIG, "[statistics]\nweigh_by = \"category\"\n");
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn pass_curves_and_cost_per_success() {
    // Of five prompts, the nth is passed in n of its four repeats.
    let project = of_runs(["t"], 20, |_, tool, n| {
        run(tool, "m", n / 4, json!({"repeat": n % 4 + 1, "score": u8::from(n % 4 < n / 4), "cost_usd": 0.02}))
    });
    let summary = project.build(0);
    let cell = summary.cell("t", "m");
    let last = cell["metrics"]["score"]["pass_curve"].as_array().unwrap().last().unwrap();
    assert_near(&last["pass_at_k"], 0.8, 1e-9);
    assert_near(&last["pass_all_k"], 0.2, 1e-9);
    assert_near(&cell["measures"]["cost_usd"]["per_success"], 0.04, 1e-9);
}

#[test]
fn partition_folders_give_their_values() {
    let part = |right: usize| lines([""], 4, |_, _, n| json!({"id": n, "correct": n < right}));
    let project = initialised(&[("model=m/tool=a/0.jsonl", part(1)), ("model=m/tool=b/0.jsonl", part(3))]);
    assert!(project.read(CONFIG).contains("results/model={model}/tool={tool}/*.jsonl"));
    assert_near(&project.build(0).cell("b", "m")["metrics"]["score"]["mean"], 0.75, 0.0);
}

#[test]
fn battles_become_runs_and_verdicts() {
    // `x` wins three of four, and is shown first in every other one.
    let project = of_runs([""], 4, |_, _, n| {
        let (a, b) = if n % 2 == 0 { ("x", "y") } else { ("y", "x") };
        json!({"question_id": n, "model_a": a, "model_b": b, "winner": if n == 1 { "model_b" } else { "model_a" }})
    });
    let summary = project.build(0);
    let pair = &summary.list("pairwise")[0];
    let mut counts = [pair["wins"].as_u64(), pair["losses"].as_u64()];
    if pair["a"]["tool"] != "x" {
        counts.reverse();
    }
    assert_eq!(counts, [Some(3), Some(1)], "{pair}");
}

#[test]
fn a_column_for_each_model_and_a_key_for_each_prompt() {
    let project = initialised(&[("r.csv", "prompt,model-x,model-y\na,True,True\nb,False,True\n".into())]);
    confirm(&project, "are models");
    assert_means(&project.build(0), "score", &[0.5, 1.0]);

    let runs = |n: usize| (format!("case {n}"), json!([{"pass": true}, {"pass": n < 4}]));
    let file = json!({"model": "m", "evals": serde_json::Map::from_iter((0..8).map(runs))});
    let project = initialised(&[("r.json", file.to_string())]);
    confirm(&project, "the keys of `evals` are the prompts");
    assert_means(&project.build(0), "score", &[0.75]);
}

#[test]
fn a_battle_keeps_the_failures_of_its_sides_and_of_its_judge() {
    let battles = |first: serde_json::Value| {
        of_runs([""], 4, |_, _, n| {
            let battle = json!({"question_id": n, "model_a": "x", "model_b": "y", "winner": "tie", "status_a": "ok", "status_b": "ok"});
            if n == 0 { crate::support::merged(battle, first.clone()) } else { battle }
        })
    };
    assert_eq!(battles(json!({"status_b": "timeout"})).build(0).cell("y", "as listed")["timeout_rate"], 0.25);
    for failure in [json!({"judge_error": "429"}), json!({"status": "error"})] {
        assert!(battles(failure).build(1).codes().contains(&"missing-verdict"));
    }
    battles(json!({"rationale": "Error: 429"})).build(1).finding("ambiguous-record");
    confirm(&battles(json!({"parse_failed": true})), "because of what is in `parse_failed`");
}

#[test]
fn the_turns_of_a_battle_are_asked_about_and_can_be_clusters() {
    let project = of_runs(
        [""],
        8,
        |_, _, n| json!({"question_id": n / 2, "turn": n % 2 + 1, "model_a": "x", "model_b": "y", "winner": "model_a"}),
    );
    confirm(&project, "counts as a prompt of its own");
    project.append("bench-report.toml", "[statistics]\ncluster = 'conversation'\n");
    // Four wins of four, by the exact interval.
    assert_near(&project.build(0).list("pairwise")[0]["low"], 0.025_f64.powf(0.25), 1e-6);
}

#[test]
fn verdicts_in_a_file_of_their_own_get_a_source_of_their_own() {
    let runs =
        super::lines(["x", "y"], 4, |_, tool, n| json!({"lane": tool, "model": "m", "prompt_id": n, "latency_ms": 9}));
    // `x` wins three of four, and is shown first in every other one.
    let verdicts = super::lines([""], 4, |_, _, n| {
        let (a, b) = if n % 2 == 0 { ("x", "y") } else { ("y", "x") };
        json!({"question_id": n, "lane_a": a, "lane_b": b, "winner": if n == 1 { "B" } else { "A" }})
    });
    let summary = initialised(&[("runs.jsonl", runs), ("verdicts.jsonl", verdicts)]).build(0);
    let pair = &summary.list("pairwise")[0];
    assert_eq!(json!([pair["a"]["tool"], pair["wins"], pair["losses"]]), json!(["x", 3, 1]));
    assert_eq!(summary.cell("y", "m")["latency_ms"]["median"], 9.0);
}

#[test]
fn models_that_verdicts_compare_become_the_tools() {
    let answers =
        super::lines(["x", "y"], 2, |_, model, n| json!({"model": model, "question_id": n, "answer": "Five"}));
    let battles =
        super::lines([""], 2, |_, _, n| json!({"question_id": n, "model_a": "x", "model_b": "y", "winner": "model_b"}));
    let summary = initialised(&[("answers.jsonl", answers), ("battles.jsonl", battles)]).build(0);
    let pair = &summary.list("pairwise")[0];
    assert_eq!(json!([pair["a"]["tool"], pair["wins"], pair["losses"]]), json!(["x", 0, 2]));
}

#[test]
fn the_object_that_holds_the_score_may_name_its_judge() {
    for (holder, key) in [("judge", "model"), ("grade", "judge")] {
        let project = |names: [&str; 2]| {
            of_runs(
                ["a", "b"],
                4,
                |at, tool, n| json!({"tool": tool, "model": "m", "id": n, holder: {key: names[at], "score": n % 2}}),
            )
        };
        assert_means(&project(["j", "j"]).build(0), "score", &[0.5, 0.5]);
        assert!(project(["j", "k"]).build(1).codes().contains(&"judge-not-chosen"));
    }
    let nameless =
        of_runs(["a"], 4, |_, tool, n| json!({"tool": tool, "model": "m", "id": n, "judge": {"score": n % 2}}));
    assert_means(&nameless.build(0), "score", &[0.5]);
}

#[test]
fn a_filter_for_a_flag_leaves_a_later_runs_own_status() {
    let runs = |more: fn(usize) -> serde_json::Value| {
        super::lines(["a"], 4, |_, tool, n| {
            crate::support::merged(json!({"tool": tool, "model": "m", "id": n, "score": n % 2}), more(n))
        })
    };
    let project = initialised(&[("runs.jsonl", runs(|n| json!({"timed_out": n == 0})))]);
    project.write("results/runs.jsonl", runs(|n| json!({"status": if n == 1 { "timeout" } else { "ok" }})));
    assert_means(&project.build(0), "score", &[0.25]);
    confirm(&initialised(&[("runs.jsonl", runs(|n| json!({"skipped": n == 0})))]), "what is in `skipped`");
}

#[test]
fn a_column_for_a_metric_is_not_called_unread() {
    let project = initialised(&[("r.csv", "tool,model,id,scores.accuracy\nt,m,1,1\nt,m,2,0\n".into())]);
    assert!(!project.read("bench-report.toml").contains("Not read"));
    assert_means(&project.build(0), "accuracy", &[0.5]);
}

#[test]
fn a_count_of_tokens_leaves_failed_runs_out_and_partial_credit_is_asked_about() {
    let project = of_runs(["a", "b"], 4, |at, tool, n| {
        let (status, used) = if n == 0 { ("error", 0) } else { ("ok", 100 * n + at) };
        json!({"tool": tool, "model": "m", "id": n, "status": status, "correct": n == 1, "partial": n == 2 + at, "tokens": 999, "reasoning_tokens": used})
    });
    confirm(&project, "a run with `partial` gets no credit");
    assert_eq!(project.build(0).cell("a", "m")["measures"]["reasoning_tokens"]["mean"], 200.0);
}

#[test]
fn battles_keep_their_versions_and_an_error_that_comes_later() {
    let battles = |more: &dyn Fn(usize) -> serde_json::Value| {
        super::lines([""], 4, |_, _, n| {
            let battle = json!({"question_id": n, "model_a": "x", "model_b": "y", "winner": "model_b", "error_a": null, "error_b": null, "repeat": 0});
            crate::support::merged(battle, more(n))
        })
    };
    let project = initialised(&[("b.jsonl", battles(&|_| json!({})))]);
    project.write("results/b.jsonl", battles(&|n| json!({"error_b": (n == 0).then_some("HTTP 500")})));
    assert_eq!(project.build(0).cell("y", "as listed")["error_rate"], 0.25);
    let mixed = initialised(&[("b.jsonl", battles(&|n| json!({"model_version": format!("m-{}", n / 2)})))]);
    mixed.build(1).finding("mixed-versions");
    let folders = ["gpt-x/b.jsonl", "claude-x/b.jsonl"];
    let files = [0, 1].map(|at| (folders[at], battles(&|n| json!({"question_id": n + 4 * at}))));
    confirm(&initialised(&files), "count together");
}

#[test]
fn failed_is_no_grade_where_a_run_passed_with_no_credit() {
    let project = of_runs(
        ["a"],
        4,
        |_, tool, n| json!({"tool": tool, "model": "m", "id": n, "status": if n == 0 { "failed" } else { "passed" }, "score": u8::from(n > 1)}),
    );
    confirm(&project, "says it failed is an error");
    assert_eq!(project.build(0).cell("a", "m")["error_rate"], 0.25);
}
