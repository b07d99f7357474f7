//! Harbor's jobs. The trials are made up, in Harbor's shape.

use serde_json::{Value, json};

use super::{built, only_cell, rewrite};
use crate::support::{Project, assert_near, merged};

fn span(from: u32, to: u32) -> Value {
    json!({"started_at": format!("2026-03-01T09:00:{from:02}Z"), "finished_at": format!("2026-03-01T09:00:{to:02}Z")})
}

/// The agent works for 4 s with 1,100 tokens, between a slow setup and a slow verifier.
fn trial(task: &str, reward: f64) -> Value {
    json!({
        "task_name": task, "source": "chores", "task_checksum": "abc", "config": {"agent": {"kwargs": {}}},
        "agent_info": {"name": "wren", "version": "1.0", "model_info": {"name": "m", "provider": "acme"}},
        "agent_result": {"n_input_tokens": 1000, "n_cache_tokens": 900, "n_output_tokens": 100, "cost_usd": 0.5},
        "verifier_result": {"rewards": {"reward": reward}},
        "environment_setup": span(0, 10), "agent_execution": span(10, 14), "verifier": span(14, 50),
    })
}

fn raised(kind: &str, second: u32) -> Value {
    let when = format!("2026-03-01T09:00:{second:02}Z");
    json!({"exception_info": {"exception_type": kind, "exception_message": "Oops", "occurred_at": when}})
}

fn unrewarded(more: Value) -> Value {
    merged(more, json!({"verifier_result": null}))
}

fn job(project: &Project, name: &str, trials: &[Value]) {
    for (number, trial) in trials.iter().enumerate() {
        let trial =
            merged(json!({"id": format!("{name}-{number}"), "trial_name": format!("t__{number}")}), trial.clone());
        project.write(&format!("logs/{name}/t__{number}/result.json"), trial.to_string());
    }
    project.write(&format!("logs/{name}/result.json"), json!({"n_total_trials": trials.len()}).to_string());
}

/// One task is solved, and the other's trial is changed.
fn with_second(more: Value) -> Project {
    let project = Project::new();
    job(&project, "one", &[trial("a", 1.0), merged(trial("b", 1.0), more)]);
    project
}

fn by(agent: &str, model: &str, trial: Value) -> Value {
    merged(trial, json!({"agent_info": {"name": agent, "model_info": {"name": model}}}))
}

#[test]
fn trials_are_repeats_within_a_job_and_across_jobs_and_a_copy_is_none() {
    let project = Project::new();
    job(&project, "one", &[trial("a", 1.0), trial("a", 1.0), trial("b", 0.0), trial("b", 1.0)]);
    job(&project, "two", &[trial("a", 0.0), trial("b", 0.0)]);
    project.copy(&project.path("logs/two"), "logs/copy");
    let summary = built(&project, 0);
    let cell = summary.cell("wren", "m");
    assert_near(&cell["metrics"]["reward"]["mean"], 0.5, 1e-9);
    assert_near(&cell["latency_ms"]["median"], 4000.0, 1e-9);
    assert_near(&cell["tokens"]["median"], 1100.0, 1e-9);
    let shape = "SELECT count(DISTINCT prompt_id) AS tasks, max(repeat) AS repeats, count(*) AS trials FROM runs";
    assert_eq!(project.query(shape), [json!({"tasks": 2, "repeats": 3, "trials": 6})]);

    project.run(&["init", "logs"]).exits(0);
    project.build(0);
    std::fs::remove_dir_all(project.path("logs/one")).unwrap();
    project.build(1).finding("missing-run");
}

#[test]
fn a_verified_reward_stands_after_a_timeout_but_not_after_an_error() {
    let never_verified = merged(raised("AgentTimeoutError", 13), json!({"verifier": null, "verifier_result": null}));
    for (more, mean, rate) in [
        (raised("AgentTimeoutError", 13), 1.0, "timeout_rate"),
        (never_verified, 0.5, "timeout_rate"),
        (raised("NonZeroAgentExitCodeError", 13), 0.5, "error_rate"),
        (merged(raised("ApiRateLimitError", 13), json!({"reward_valid": false})), 0.5, "error_rate"),
    ] {
        let summary = built(&with_second(more), 0);
        assert_near(&only_cell(&summary)["metrics"]["reward"]["mean"], mean, 1e-9);
        assert_near(&only_cell(&summary)[rate], 0.5, 1e-9);
    }
}

#[test]
fn a_failure_that_is_not_the_agents_blocks() {
    for (more, code) in [
        (unrewarded(raised("VerifierTimeoutError", 50)), "unjudged-run"),
        (unrewarded(raised("RuntimeError", 20)), "unjudged-run"),
        (unrewarded(raised("AgentTimeoutError", 13)), "unjudged-run"),
        (unrewarded(json!({})), "unjudged-run"),
        (json!({"verifier_result": {"rewards": {"reward": 0, "judge_error": 1}}}), "unjudged-run"),
        (json!({"verifier_result": {"rewards": {"reward": 0, "judge_failed": 1}}}), "ambiguous-record"),
        (json!({"verifier_result": {"rewards": {"reward": 0, "grading_error": 1}}}), "ambiguous-record"),
        (unrewarded(raised("EnvironmentStartTimeoutError", 9)), "unavailable-run"),
        (unrewarded(raised("CancelledError", 12)), "missing-run"),
    ] {
        let summary = built(&with_second(more), 1);
        summary.finding(code);
    }
}

#[test]
fn one_line_counts_a_failed_verifier_as_harbor_does() {
    let project = with_second(unrewarded(raised("VerifierTimeoutError", 50)));
    for change in [".status = \"error\"", ".scores |= map_values(0)"] {
        let source = format!("path = 'logs'\nformat = 'harbor'\njq = 'if .reason then {change} else . end'");
        project.write("bench-report.toml", format!("[[sources]]\n{source}"));
        assert_near(&only_cell(&project.build(0))["metrics"]["reward"]["mean"], 0.5, 1e-9);
    }
}

#[test]
fn a_job_is_held_against_its_own_files() {
    let project = with_second(json!({}));
    let stats = json!({"evals": {"wren__m__chores": {"reward_stats": {"reward": {"0.0": ["t__1"]}}}}});
    project.write("logs/one/result.json", json!({"n_total_trials": 2, "stats": stats}).to_string());
    assert_eq!(built(&project, 1).codes(), ["inconsistent-source"]);

    let planned = ["a", "b", "c"].map(|name| json!({"task": {"name": name, "source": "chores"}}));
    project.write("logs/one/lock.json", json!({"n_concurrent_trials": 1, "trials": planned}).to_string());
    project.write("logs/one/result.json", json!({"n_total_trials": 3}).to_string());
    let summary = built(&project, 1);
    summary.finding("unfinished-run");
    assert_eq!(only_cell(&summary)["runs"]["missing"], 1);
}

#[test]
fn a_rerun_of_failures_counts_only_when_the_config_says() {
    let project = with_second(unrewarded(raised("ApiError", 13)));
    job(&project, "two", &[trial("b", 1.0)]);
    built(&project, 1).finding("missing-run");
    project.write("bench-report.toml", "[[sources]]\npath = 'logs/*'\nretries = 'replace-failed'");
    assert_near(&only_cell(&project.build(0))["metrics"]["reward"]["mean"], 1.0, 1e-9);
}

#[test]
fn a_second_grading_is_no_second_repeat() {
    let project = with_second(json!({}));
    job(&project, "two", &[merged(trial("b", 0.0), json!({"config": {"source_trial": {"trial_id": "one-1"}}}))]);
    assert_near(&only_cell(&built(&project, 0))["metrics"]["reward"]["mean"], 0.5, 1e-9);
}

#[test]
fn agents_keep_their_own_models_attempts_and_servers() {
    let project = with_second(json!({}));
    let served = json!({"config": {"agent": {"mcp_servers": [{"name": "docs"}]}}});
    job(&project, "two", &["a", "b"].map(|task| merged(trial(task, 0.0), served.clone())));
    job(&project, "three", &["a", "a", "b", "b"].map(|task| by("lark", "n", trial(task, 0.25))));
    let summary = built(&project, 0);
    assert_eq!(summary.list("cells").len(), 3);
    for (tool, model, mean) in [("wren", "m", 1.0), ("wren, mcp_servers=docs", "m", 0.0), ("lark", "n", 0.25)] {
        assert_near(&summary.cell(tool, model)["metrics"]["reward"]["mean"], mean, 1e-9);
    }
}

#[test]
fn the_first_layout_steps_and_trajectories_are_read() {
    let step = json!({"agent_execution": span(0, 3), "agent_result": {"n_input_tokens": 5, "n_output_tokens": 2}});
    let project = with_second(json!({"agent_execution": null, "agent_result": null, "step_results": [step, step]}));
    rewrite(&project, "logs/one/t__0/result.json", "logs/one/t__0/results.json", |trial| {
        trial["verifier_result"] = json!({"reward": 0.0});
    });
    std::fs::remove_file(project.path("logs/one/t__0/result.json")).unwrap();
    let step =
        json!({"source": "agent", "message": "Done.", "tool_calls": [{"function_name": "bash", "arguments": {}}]});
    let steps = [step.clone(), step.clone(), merged(step, json!({"is_copied_context": true}))];
    project.write(
        "logs/one/t__0/agent/trajectory.json",
        json!({"schema_version": "ATIF-v1.5", "steps": steps}).to_string(),
    );
    assert_near(&only_cell(&built(&project, 0))["metrics"]["reward"]["mean"], 0.5, 1e-9);
    let runs = project.query("SELECT calls, tokens, latency_ms FROM runs ORDER BY prompt_id");
    assert_near(&runs[0]["calls"], 2.0, 0.0);
    assert_near(&runs[1]["tokens"], 14.0, 0.0);
    assert_near(&runs[1]["latency_ms"], 6000.0, 0.0);
}
