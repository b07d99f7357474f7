//! Harbor's jobs. The trials are made up, in Harbor's shape.

mod beside;

use serde_json::{Value, json};

use super::{assert_differs, built, differences, only_cell, rewrite};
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

fn with_config(trial: Value, config: Value) -> Value {
    merged(trial, json!({"config": config}))
}

/// As Harbor writes one: with the agent's usage, and with none of the first trial's settings but the agent's.
fn regrade(task: &str, reward: f64, of: &str) -> Value {
    let config = json!({"timeout_multiplier": 1.0, "source_trial": {"action": "regrade", "trial_id": of}});
    merged(with_config(trial(task, reward), config), json!({"environment_setup": null, "agent_execution": null}))
}

/// A job for each agent and config. The first solves both tasks, and the second neither.
fn two_jobs(agents: [&str; 2], configs: [Value; 2]) -> Project {
    let project = Project::new();
    for (((name, reward), agent), config) in [("one", 1.0), ("two", 0.0)].into_iter().zip(agents).zip(configs) {
        job(&project, name, &["a", "b"].map(|task| by(agent, "m", with_config(trial(task, reward), config.clone()))));
    }
    project
}

fn tools(project: &Project) -> Vec<String> {
    built(project, 0).list("cells").iter().map(|cell| cell["tool"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_regrade_of_a_regrade_is_the_same_run() {
    let project = with_second(json!({}));
    job(&project, "two", &[regrade("a", 0.5, "one-0"), regrade("b", 0.5, "one-1")]);
    job(&project, "three", &[regrade("a", 0.25, "two-0"), regrade("b", 0.0, "two-1")]);
    let counts_the_last = || {
        assert_near(&only_cell(&built(&project, 0))["metrics"]["reward"]["mean"], 0.125, 1e-9);
        assert_eq!(project.query("SELECT count(*) AS trials FROM runs"), [json!({"trials": 2})]);
    };
    counts_the_last();
    std::fs::remove_dir_all(project.path("logs/two")).unwrap();
    counts_the_last();

    project.write("bench-report.toml", "[[sources]]\npath = 'logs/one'\n[[sources]]\npath = 'logs/three'");
    project.build(1).finding("conflicting-records");
}

#[test]
fn regrades_that_name_each_other_do_not_hang() {
    let project = Project::new();
    job(&project, "one", &[regrade("a", 1.0, "one-1"), regrade("a", 1.0, "one-0"), regrade("a", 1.0, "one-2")]);
    assert!(project.run(&["build", "logs"]).code < 2);
}

#[test]
fn a_regrade_keeps_the_instructions_and_limits_of_its_first_trial() {
    let usual = json!({"timeout_multiplier": 1.0});
    let regraded = |agent: &str, config: Value| {
        let project = two_jobs(["wren", agent], [usual.clone(), merged(usual.clone(), config)]);
        let trials = [regrade("a", 0.5, "two-0"), regrade("b", 0.5, "two-1")];
        job(&project, "three", &trials.map(|trial| merged(by(agent, "m", trial), json!({"agent_result": null}))));
        project
    };
    let hinted = json!({"extra_instructions": ["Read the notes first."]});
    assert!(tools(&regraded("wren", hinted.clone()))[1].starts_with("wren, instructions="));
    assert_differs(&built(&regraded("lark", hinted), 0), "`extra_instructions` differs");

    let project = regraded("lark", json!({"timeout_multiplier": 4.0}));
    assert_differs(&built(&project, 0), "`timeout_multiplier` differs (1 for wren; 4 for lark)");
    assert!(!project.read("reports/summary.md").contains("was not read"));
    std::fs::remove_dir_all(project.path("logs/two")).unwrap();
    project.run(&["build", "logs"]).exits(0).says("2 runs had a first trial that was not read");
}

#[test]
fn every_setting_of_a_trial_is_compared_and_no_secret_is_shown() {
    let judge = |name: &str| json!({"verifier": {"env": {"JUDGE": name}}});
    for (config, said) in [
        (json!({"verifier": {"import_path": "own:Lenient"}}), "`verifier.import_path` differs (own:Lenient for lark"),
        (json!({"verifier": {"kwargs": {"strict": false}}}), "`verifier.kwargs.strict` differs (false for lark"),
        (judge("quiet-otter"), "`verifier.env.JUDGE` differs (the default for wren; one value for lark)"),
        (json!({"verifier": {"kwargs": {"db": "https://db.test/quiet-otter"}}}), "`verifier.kwargs.db` differs"),
        (json!({"environment": {"extra_allowed_hosts": ["docs.test"]}}), "`environment.extra_allowed_hosts`"),
        (json!({"agent": {"yet_to_come": 3}}), "`agent.yet_to_come` differs (3 for lark; the default for wren)"),
    ] {
        let project = two_jobs(["wren", "lark"], [json!({}), config]);
        assert_differs(&built(&project, 0), said);
        assert!(!project.read("reports/summary.json").contains("quiet-otter"));
    }
    let pooled = two_jobs(["wren", "wren"], [judge("quiet-otter"), judge("loud-heron")]);
    assert_differs(&built(&pooled, 0), "`verifier.env.JUDGE` differs (one value for m; another for m)");

    let rubrics = ["/srv/v1/rubric.md", "/srv/v2/rubric.md"].map(|it| json!({"verifier": {"kwargs": {"rubric": it}}}));
    assert_differs(&built(&two_jobs(["wren", "lark"], rubrics), 0), "`verifier.kwargs.rubric` differs");

    let served = json!({"agent": {"mcp_servers": [{"name": "docs"}], "kwargs": {"budget": 9}}});
    assert_differs(&built(&two_jobs(["wren", "wren"], [json!({}), served]), 0), "agent.kwargs.budget` differs");
}

#[test]
fn what_changes_no_result_or_is_in_a_name_is_no_difference() {
    let harmless = json!({
        "job_id": "7", "trials_dir": "jobs/two", "install_only": false, "override_error_policy": {},
        "agent": {"n_concurrent": 2, "resume_trajectory": false, "kwargs": {"budget": 9}},
        "environment": {"delete": true, "cpu_enforcement_policy": "auto", "kwargs": {}},
        "verifier": {"env": {"ACME_API_KEY": "${ACME_API_KEY}"}},
    });
    assert_eq!(differences(&built(&two_jobs(["wren", "lark"], [json!({}), harmless]), 0)), [""; 0]);

    let project = two_jobs(["wren", "wren"], [json!({}), json!({"agent": {"kwargs": {"budget": 9}}})]);
    assert_eq!(differences(&built(&project, 0)), [""; 0]);
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nset = { tool = 'both' }");
    assert_differs(&project.build(0), "agent.kwargs.budget` differs");
}

#[test]
fn skills_servers_and_instructions_that_share_a_name_are_not_one_tool() {
    let skills = |paths: [&str; 2]| paths.map(|path| json!({"agent": {"skills": [path]}}));
    let versions = ["/srv/v1/tidy", "/srv/v2/tidy"];
    let project = two_jobs(["wren"; 2], skills(versions));
    let summary = built(&project, 0);
    assert_near(&summary.cell("wren, skills=v1/tidy", "m")["metrics"]["reward"]["mean"], 1.0, 1e-9);
    assert_near(&summary.cell("wren, skills=v2/tidy", "m")["metrics"]["reward"]["mean"], 0.0, 1e-9);
    assert_eq!(differences(&summary), [""; 0]);
    let apart = two_jobs(["wren", "lark"], skills(versions));
    assert_differs(&built(&apart, 0), "`skills: tidy` differs (v1/tidy for wren; v2/tidy for lark)");

    // The lock's digest of the content decides, wherever the skill lay.
    for (paths, digests, count) in [(versions, ["aa", "aa"], 1), (["/srv/tidy"; 2], ["aa", "bb"], 2)] {
        let project = two_jobs(["wren"; 2], skills(paths));
        for (name, digest) in ["one", "two"].into_iter().zip(digests) {
            let lock = json!({"skills": [{"name": "tidy", "digest": digest}]}).to_string();
            (0..2).for_each(|number| project.write(&format!("logs/{name}/t__{number}/lock.json"), &lock));
        }
        assert_eq!(tools(&project).len(), count);
    }

    let servers =
        |key: &str, values: [&str; 2]| values.map(|it| json!({"agent": {"mcp_servers": [{"name": "docs", key: it}]}}));
    for configs in [
        servers("url", ["https://docs.test/quiet-otter", "https://docs.test/loud-heron"]),
        servers("command", ["quiet-otter", "loud-heron"]),
        ["/srv/v1/hint.md", "/srv/v2/hint.md"].map(|path| json!({"extra_instruction_paths": [path]})),
    ] {
        let project = two_jobs(["wren"; 2], configs);
        assert_eq!(tools(&project).len(), 2);
        assert!(!project.read("reports/summary.json").contains("quiet-otter"));
    }
    assert_eq!(tools(&two_jobs(["wren"; 2], servers("command", ["serve"; 2]))), ["wren"]);
}

/// The first of two steps is solved, so Harbor's reward is 1 if the second has none.
fn with_steps(first: Value, second: Value, more: Value) -> Project {
    let solved =
        json!({"agent_execution": span(0, 3), "verifier": span(3, 4), "verifier_result": {"rewards": {"reward": 1}}});
    let steps = json!({"step_results": [merged(solved, first), second], "agent_execution": null, "verifier": null});
    with_second(merged(steps, more))
}

#[test]
fn a_step_that_timed_out_with_no_reward_is_not_left_out_of_the_mean() {
    let late = merged(raised("AgentTimeoutError", 9), json!({"agent_execution": span(4, 9)}));
    let tried = merged(late.clone(), json!({"verifier": span(10, 11)}));
    let project = with_steps(json!({}), tried.clone(), json!({}));
    assert_eq!(built(&project, 1).codes(), ["unjudged-run"]);
    project.run(&["build", "logs"]).says("else . end'). The verifier gave no reward.");

    let graded = merged(tried, json!({"verifier_result": {"rewards": {"reward": 1}}}));
    for (step, mean) in [(late, 0.5), (graded, 1.0)] {
        let summary = built(&with_steps(json!({}), step, json!({})), 0);
        assert_near(&only_cell(&summary)["metrics"]["reward"]["mean"], mean, 1e-9);
        assert_near(&only_cell(&summary)["timeout_rate"], 0.5, 1e-9);
    }
}

#[test]
fn a_step_that_could_not_be_set_up_is_no_failure_of_the_agent() {
    let failed = raised("RuntimeError", 5);
    // A failed setup.sh is recorded on the step, and a failed upload on the trial.
    for (step, more) in [(failed.clone(), json!({})), (json!({}), unrewarded(failed.clone()))] {
        let project = with_steps(json!({}), step, more);
        assert_eq!(built(&project, 1).codes(), ["unavailable-run"]);
        project.run(&["build", "logs"]).says("else . end'). RuntimeError: Oops");
        let source = "path = 'logs'\nformat = 'harbor'\njq = 'if .reason then .status = \"error\" else . end'";
        project.write("bench-report.toml", format!("[[sources]]\n{source}"));
        assert_near(&only_cell(&project.build(0))["metrics"]["reward"]["mean"], 0.5, 1e-9);
    }
    let ran = json!({"agent_execution": span(4, 5)});
    for (first, second, more, rate) in [
        (json!({}), merged(failed.clone(), ran.clone()), json!({}), 0.5),
        (raised("NonZeroAgentExitCodeError", 2), failed.clone(), json!({}), 0.5),
        // The sandbox failed to stop, after the reward was given.
        (json!({}), ran, failed, 0.0),
    ] {
        assert_near(&only_cell(&built(&with_steps(first, second, more), 0))["error_rate"], rate, 1e-9);
    }
}

#[test]
fn a_sandbox_that_failed_under_the_agent_is_no_failure_of_the_agent() {
    let through = |folders: &[&str]| {
        let frames = folders.iter().map(|folder| format!("  File \"/lib/{folder}/base.py\", line 1, in run\n"));
        let mut more = raised("SomeError", 13);
        more["exception_info"]["exception_traceback"] = json!(frames.collect::<String>());
        more
    };
    let lost = through(&["harbor/agents", "harbor/environments", "cloud_sdk"]);
    for more in [unrewarded(lost.clone()), lost] {
        assert_eq!(built(&with_second(more), 1).codes(), ["unavailable-run"]);
    }
    let own = built(&with_second(unrewarded(through(&["harbor/environments", "harbor/agents"]))), 0);
    assert_near(&only_cell(&own)["error_rate"], 0.5, 1e-9);
}

#[test]
fn a_jobs_retries_and_its_choice_of_tasks_are_disclosed() {
    let project = two_jobs(["wren", "lark"], [json!({}), json!({})]);
    let config = |job: &str, more: Value| {
        let config = merged(json!({"n_attempts": 1, "retry": {"max_retries": 0}}), more);
        project.write(&format!("logs/{job}/config.json"), config.to_string());
    };
    config("one", json!({}));
    config("two", json!({"datasets": [{"name": "chores", "task_names": null}]}));
    let shown = || {
        built(&project, 0);
        project.read("reports/summary.json")
    };
    assert!(!shown().contains("only some") && !shown().contains("last attempt"));

    config("two", json!({"retry": {"max_retries": 3}, "datasets": [{"name": "chores", "n_tasks": 2}]}));
    assert_differs(&built(&project, 0), "`retry.max_retries` differs (0 for wren; 3 for lark)");
    assert!(shown().contains("only some of its data set's tasks") && shown().contains("may have run failed attempts"));
    rewrite(&project, "logs/two/result.json", "logs/two/result.json", |job| job["stats"] = json!({"n_retries": 5}));
    assert!(shown().contains("The job two ran 5 failed attempts again"));
}

#[test]
fn a_simulated_users_tokens_and_errors_are_not_the_agents() {
    let with_user = |more: Value| {
        let project = Project::new();
        job(&project, "one", &[with_config(merged(trial("a", 1.0), more), json!({"user_agent": {"name": "sim"}}))]);
        project
    };
    let summary = built(&with_user(json!({})), 0);
    assert!(only_cell(&summary)["tokens"]["median"].is_null() && only_cell(&summary)["latency_ms"]["median"].is_null());
    built(&with_user(raised("ApiRateLimitError", 13)), 1).finding("unavailable-run");
}

#[test]
fn models_that_an_agent_chose_itself_are_not_pooled() {
    for (second, code) in [("large", 1), ("small", 0)] {
        let project = Project::new();
        for (name, model) in [("one", "small"), ("two", second)] {
            let used = json!({"model_usage": {model: {"n_output_tokens": 90}, name: {"n_output_tokens": 1}}});
            job(
                &project,
                name,
                &[merged(trial("a", 1.0), json!({"agent_info": {"name": "wren"}, "agent_result": used}))],
            );
        }
        assert_eq!(built(&project, code).codes().contains(&"mixed-versions"), code == 1);
    }
}

#[test]
fn another_model_than_the_one_named_is_not_pooled_with_it() {
    for (second, code) in [("large", 1), ("otter-mini", 1), ("otter.1", 1), ("otter[1m]", 0), ("acme/otter-0115", 0)] {
        let project = Project::new();
        for (name, model) in [("one", "otter"), ("two", second)] {
            let used = json!({"model_usage": {model: {"n_output_tokens": 9}, name: {"n_output_tokens": 90}}});
            let agent = json!({"name": "wren", "model_info": {"name": "otter"}});
            job(&project, name, &[merged(trial("a", 1.0), json!({"agent_info": agent, "agent_result": used}))]);
        }
        assert_eq!(built(&project, code).codes().contains(&"mixed-versions"), code == 1);
    }
}

#[test]
fn a_new_skill_is_the_tools_change_and_another_model_is_not() {
    let built_with = |more: Value| {
        let project = Project::new();
        job(&project, "one", &[merged(trial("t", 1.0), more)]);
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nset = { tool = 'wren', model = 'm' }\n");
        project
    };
    let using = |model: &str| json!({"agent_result": {"model_usage": {model: {"n_output_tokens": 5}}}});
    let old = built_with(using("otter"));
    for (more, changed) in [
        (merged(using("otter"), json!({"config": {"agent": {"skills": ["/srv/tidy"]}}})), json!([])),
        (using("heron"), json!(["the model's version"])),
    ] {
        let ran =
            built_with(more).run(&["diff", old.path("bench-report.toml").to_str().unwrap(), ".", "--format", "json"]);
        assert_eq!(serde_json::from_str::<Value>(&ran.exits(0).stdout).unwrap()["changed"], changed);
    }
}

#[test]
fn an_agent_that_was_upgraded_along_with_its_skill_is_told() {
    for (version, told) in [("2.4.0", true), ("2.1.0", false)] {
        let of = |name: &str, version: &str, skills: Value| {
            let mut trial = merged(trial("t1", 1.0), json!({"id": name, "trial_name": name}));
            trial["agent_info"]["version"] = json!(version);
            trial["config"]["agent"]["skills"] = skills;
            trial
        };
        let project = Project::new();
        job(&project, "plain", &[of("plain", "2.1.0", json!([]))]);
        job(&project, "tidy", &[of("tidy", version, json!(["skills/tidy"]))]);
        project.run(&["build", "logs"]).exits(0);
        assert_eq!(project.read("reports/summary.md").contains("agent_info.version"), told);
    }
}
