//! How an Inspect log was graded, and whether its parts are one run.

use serde_json::{Value, json};

use super::inspect_log::{
    ANSWER, Change, GRADE, SCORERS, call, events, last_run, raise, sample, summary_says, time, with_last, with_log,
    write,
};
use super::{built, only_cell};
use crate::support::{Project, assert_near, merged};

#[test]
fn a_scorer_that_failed_leaves_the_run_unjudged() {
    let failures: [(Change, &str); 6] = [
        (
            |sample| {
                sample["scores"] = json!({});
                raise(sample, GRADE + 2);
            },
            "Outage",
        ),
        (|sample| sample["scores"]["qa"]["reason"] = json!("grader_failed"), "grader_failed"),
        (|sample| sample["scores"]["qa"]["reason"] = json!("scoring_failed"), "scoring_failed"),
        (|sample| sample["scores"]["qa"]["explanation"] = json!("Grade not found in model output: ?"), "not found"),
        (
            |sample| {
                let metadata = json!({"math_scorer_status": "answer_timeout"});
                sample["scores"]["qa"] = json!({"value": "I", "reason": "timeout", "metadata": metadata});
            },
            "timeout",
        ),
        (|sample| sample["events"][GRADE]["output"]["choices"] = json!([{"stop_reason": "max_tokens"}]), "cut off"),
    ];
    for (fail, why) in failures {
        let project = with_last(fail);
        let summary = built(&project, 1);
        assert_eq!(summary.codes(), ["unjudged-run"], "{why}");
        assert_eq!(only_cell(&summary)["runs"]["error"], 0);
        let run = last_run(&project);
        assert!(run["error"].is_null() && run["reason"].as_str().unwrap().contains(why), "{run}");
    }
}

#[test]
fn an_answers_own_fault_is_still_a_wrong_answer() {
    let faults: [Change; 3] = [
        |sample| sample["scores"]["qa"]["reason"] = json!("invalid_response_format"),
        |sample| sample["scores"]["qa"]["reason"] = json!("timeout"),
        |sample| sample["events"][ANSWER]["output"]["choices"] = json!([{"stop_reason": "max_tokens"}]),
    ];
    for fault in faults {
        assert_near(&only_cell(&built(&with_last(fault), 0))["metrics"]["qa"]["mean"], 0.75, 1e-9);
    }
}

#[test]
fn a_scorer_that_always_failed_is_not_replaced_by_one_that_worked() {
    let project = with_log(|log| {
        log["eval"]["scorers"] = json!([{"name": "qa"}, {"name": "tests"}]);
        log["samples"].as_array_mut().unwrap().iter_mut().for_each(|sample| raise(sample, GRADE + 2));
    });
    project.run(&["build", "logs"]).exits(1).says("not scored for tests");
}

#[test]
fn unlike_graders_limits_and_sampling_are_disclosed() {
    let changes: [(Change, &str); 11] = [
        (|log| log["eval"]["task_version"] = json!(2), "`quiz: task_version` differs (0 for a; 2 for b)"),
        (|log| log["eval"]["model_args"] = json!({"dtype": "float16"}), "`model_args.dtype` differs (float16 for b"),
        (
            |log| log["eval"]["model_generate_config"] = json!({"extra_body": {"think": true}}),
            "`extra_body` differs (the default for a; one value for b)",
        ),
        (|log| log["eval"]["config"] = json!({"max_samples": 2, "log_images": false, "fail_on_error": false}), ""),
        (|log| log["plan"]["steps"] = json!([{"solver": "use_tools"}]), ""),
        (
            |log| {
                let samples = log["samples"].as_array_mut().unwrap();
                samples.iter_mut().for_each(|sample| sample["events"][GRADE] = call("mock/strict", 1000));
            },
            "`grader` differs (mock/m for a; mock/strict for b)",
        ),
        (|log| log["eval"]["scorers"][0]["options"] = json!({"partial_credit": true}), "{partial_credit=true} for b"),
        (
            |log| log["eval"]["config"]["message_limit"] = json!(5),
            "`message_limit` differs (5 for b; the default for a)",
        ),
        (|log| log["plan"]["config"]["top_p"] = json!(0.5), "`top_p` differs (0.5 for b"),
        (|log| log["plan"]["config"]["temperature"] = json!(1), "`temperature` differs (1 for b"),
        (|_| {}, ""),
    ];
    for (change, message) in changes {
        let project = with_log(|_| {});
        write(&project, "b", change);
        let summary = built(&project, 0);
        assert_eq!(summary.list("findings").len(), usize::from(!message.is_empty()), "{message}");
        if !message.is_empty() {
            let said = summary.finding("settings-differ")["message"].as_str().unwrap();
            assert!(said.contains(message), "{said}");
            assert!(summary_says(&project, "differs"));
        }
    }
}

#[test]
fn models_that_each_grade_themselves_are_disclosed() {
    let project = with_log(|_| {});
    write(&project, "b", |log| *log = serde_json::from_str(&log.to_string().replace("mock/m", "mock/n")).unwrap());
    project.edit("logs/b.json", "\"tool\":\"b\"", "\"tool\":\"a\"");
    project.run(&["build", "logs"]).exits(0).says("`grader` differs (mock/m for mock/m; mock/n for mock/n)");
}

#[test]
fn a_log_that_its_eval_set_lists_must_be_there() {
    let in_set = |log: &mut Value| log["eval"]["eval_set_id"] = json!("set");
    let run = |tool: &str| json!({"name": "quiz", "task_id": format!("id-{tool}"), "task_args": {"tool": tool}, "model": "mock/m"});
    let project = with_log(in_set);
    project.write("logs/eval-set.json", json!({"eval_set_id": "set", "tasks": [run("a"), run("b")]}).to_string());
    project.run(&["build", "logs"]).exits(1).says("eval-set.json lists quiz tool=b with mock/m");
    write(&project, "b", in_set);
    assert_eq!(built(&project, 0).codes(), [""; 0]);

    // One log may be built alone, while the other is beside it under the name that Inspect gave it.
    std::fs::rename(project.path("logs/b.json"), project.path("logs/quiz_id-b.json")).unwrap();
    project.run(&["build", "logs/a.json", "--out", "one"]).exits(0);
}

#[test]
fn an_edited_score_counts_and_is_disclosed() {
    let project = with_last(|sample| {
        sample["scores"]["qa"] =
            json!({"value": "C", "reason": "grader_failed", "history": [{"value": "I"}, {"value": "C"}]});
    });
    assert_near(&only_cell(&built(&project, 0))["metrics"]["qa"]["mean"], 1.0, 0.0);
    assert!(summary_says(&project, "1 run had a score edited"));
}

#[test]
fn inspects_figure_is_given_where_it_is_not_the_mean() {
    for (metric, value, noted) in
        [("all", 5.0 / 6.0, true), ("weighted", 5.0 / 6.0, true), ("all", 0.75, false), ("stderr", 5.0 / 6.0, false)]
    {
        let project = with_log(|log| {
            log["results"] = json!({
                "scores": [{"name": "qa", "scorer": "qa", "metrics": {metric: {"value": value}}}],
                "headline": {"scorer": "qa", "score": "qa", "metric": metric},
            });
        });
        assert_near(&only_cell(&built(&project, 0))["metrics"]["qa"]["mean"], 0.75, 1e-9);
        assert_eq!(summary_says(&project, "own figure for qa"), noted);
        assert_eq!(summary_says(&project, "is 0.833"), noted);
    }
}

#[test]
fn logs_that_a_shuffle_keeps_apart_say_so() {
    let project = with_log(|_| {});
    write(&project, "b", |log| (log["samples"][0]["id"], log["samples"][1]["id"]) = (json!(2), json!(1)));
    project.run(&["build", "logs"]).exits(0);
    for tool in ["a", "b"] {
        assert!(project.read(&format!("reports/quiz-tool-{tool}/summary.md")).contains("is shuffled"));
    }
}

#[test]
fn a_merged_log_stands_for_its_shards_until_one_is_retried() {
    let project = with_log(|log| log["eval"]["task_id"] = json!("shard"));
    let shard = project.read("logs/a.json");
    project.write("logs/a.shards/0/part.json", &shard);
    write(&project, "a", |log| {
        log["eval"]["shards"] = json!({"ledger": [{"shard": "0", "log": "part.json"}]});
    });
    assert_near(&only_cell(&built(&project, 0))["metrics"]["qa"]["mean"], 0.75, 1e-9);
    project.write("logs/a.shards/0/retry.json", shard.replace(&time(0), &time(1)));
    built(&project, 1).finding("conflicting-records");
}

#[test]
fn the_clusters_that_a_task_declares_are_used() {
    for options in [json!({"cluster": "passage"}), json!({"metric": {"params": {"cluster": "passage"}}})] {
        let project = with_log(|log| {
            log["eval"]["scorers"][0]["metrics"] = json!([{"name": "stderr", "options": options}]);
            for (index, sample) in log["samples"].as_array_mut().unwrap().iter_mut().enumerate() {
                sample["metadata"] = json!({"passage": index / 2});
            }
        });
        assert_eq!(built(&project, 0).0["plan"]["cluster"], "passage");
        assert!(project.read("reports/summary.md").contains("Prompts with the same passage are not independent"));
    }
}

#[test]
fn an_error_in_a_scores_metadata_is_not_dropped() {
    for (key, code) in [("judge_error", "unjudged-run"), ("error", "ambiguous-record")] {
        let project = with_last(|sample| sample["scores"]["qa"]["metadata"][key] = json!("429 rate limit"));
        project.run(&["build", "logs"]).exits(1).says(code);
    }
    for more in [json!({"judge": {"error": "429"}}), json!({"grader_status": "error"}), json!({"judge_ok": false})] {
        let project = with_last(|sample| sample["scores"]["qa"]["metadata"] = more.clone());
        project.run(&["build", "logs"]).exits(1).says("ambiguous-record");
    }
    let measured = with_last(|sample| sample["scores"]["qa"]["metadata"]["error"] = json!(3));
    measured.run(&["build", "logs"]).exits(0);
}

#[test]
fn a_scorer_that_failed_between_attempts_leaves_the_run_unjudged() {
    fn raise_in(sample: &mut Value, file: &str) {
        raise(sample, SCORERS);
        sample["error"]["traceback"] = json!(format!("Traceback:\n  File \"{file}\", line 9, in score\nOutage"));
    }
    let failures: [Change; 3] = [
        |sample| raise_in(sample, "lib/inspect_ai/scorer/_score.py"),
        |sample| raise_in(sample, r"lib\inspect_ai\scorer\_score.py"),
        |sample| {
            raise(sample, SCORERS);
            events(sample).insert(ANSWER + 1, json!({"event": "model", "role": "grader", "error": "Outage"}));
        },
    ];
    for fail in failures {
        let project = with_last(fail);
        assert_eq!(built(&project, 1).codes(), ["unjudged-run"]);
        assert_eq!(last_run(&project)["reason"], "Outage");
    }
    assert_eq!(only_cell(&built(&with_last(|sample| raise_in(sample, "agent.py")), 0))["runs"]["error"], 1);
}

fn each_call(log: &mut Value, event: usize, key: &str, value: Value) {
    log["samples"].as_array_mut().unwrap().iter_mut().for_each(|it| it["events"][event][key] = value.clone());
}

/// One tool's samples in two logs, of which the second is changed.
fn in_parts(change: Change) -> Project {
    let project = Project::new();
    for (name, ids, change) in [("a", [1, 2], (|_| {}) as Change), ("b", [3, 4], change)] {
        write(&project, name, |log| {
            (log["eval"]["task_args"], log["eval"]["dataset"]["sample_ids"]) = (json!({}), json!(ids));
            log["samples"] = json!(ids.map(|id| sample(id, "C")));
            change(log);
        });
    }
    project
}

#[test]
fn one_name_for_other_weights_blocks_in_a_cell_and_is_disclosed_between_tools() {
    let changes: [(Change, &str); 2] = [
        (|log| each_call(log, ANSWER, "output", call("m-new", 10)["output"].clone()), "m-new for b"),
        (|log| log["eval"]["model_args"] = json!({"model_path": "/srv/ckpt/large"}), "model_path=large for b"),
    ];
    for (change, message) in changes {
        let parts = in_parts(change);
        assert_eq!(built(&parts, 1).codes(), ["mixed-versions"]);
        parts.run(&["build", "logs"]).says("code = \"mixed-versions\"");

        let tools = with_log(|_| {});
        write(&tools, "b", change);
        tools.run(&["build", "logs"]).exits(0).says("`model_version` differs").says(message);
    }
}

#[test]
fn parts_that_agree_are_one_whole_run() {
    let project = in_parts(|log| log["eval"]["model_args"] = json!({"device": "cuda:1", "revision": "main"}));
    assert_eq!(built(&project, 0).codes(), [""; 0]);
    assert!(last_run(&project)["model_version"].is_null() && !summary_says(&project, "of the task"));
    std::fs::remove_file(project.path("logs/a.json")).unwrap();
    project.run(&["build", "logs"]).exits(0).says("run on 2 of the task's 4 samples");
}

#[test]
fn two_graders_in_one_cell_block() {
    let project = in_parts(|log| each_call(log, GRADE, "model", json!("mock/strict")));
    built(&project, 1).finding("mixed-scorers");
    let waiver = "[[waivers]]\ncode = 'mixed-scorers'\nreason = 'The first grader was retired.'";
    project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\n{waiver}"));
    project.build(0);
}

#[test]
fn a_failed_call_that_a_scorer_of_ones_own_passed_over_is_asked_about() {
    let cut_off = json!({"choices": [{"stop_reason": "max_tokens"}], "completion": "Let me"});
    for (more, code) in [
        (json!({"error": "429"}), 1),
        (json!({"output": {"completion": " "}}), 1),
        (json!({"output": cut_off}), 1),
        (json!({"output": {"completion": "I'm sorry, but I can't help with that."}}), 1),
        (json!({"output": {"completion": "Sorry, the answer is incorrect."}}), 0),
        (json!({"input": [{"content": "End with GRADE: $LETTER"}], "output": {"completion": "I cannot say."}}), 1),
        (json!({"input": [{"content": "End with GRADE: $LETTER"}], "output": {"completion": "GRADE: I"}}), 0),
        (json!({"output": cut_off, "config": {"max_tokens": 1}}), 0),
    ] {
        let project = with_last(|sample| {
            sample["scores"]["qa"] = json!({"value": "I"});
            sample["events"][GRADE] = merged(sample["events"][GRADE].take(), more.clone());
        });
        assert_eq!(built(&project, code).codes().contains(&"ambiguous-record"), code == 1, "{more}");
    }
}

#[test]
fn a_graders_failed_call_is_made_good_only_by_asking_the_same_again() {
    for (asked, code) in [("Is it polite?", 1), ("Is it right?", 0)] {
        let project = with_last(|sample| {
            sample["events"][GRADE]["input"] = json!([{"content": "Is it right?"}]);
            let failed = json!({"event": "model", "model": "mock/m", "input": [{"content": asked}], "error": "503"});
            events(sample).insert(GRADE, failed);
        });
        built(&project, code);
    }
}

#[test]
fn an_explanation_is_asked_about_only_if_it_is_a_failed_calls() {
    for (why, code) in [
        ("Judge call timed out", 1),
        ("Error: 429", 1),
        ("RateLimitError", 1),
        ("Error code: 429 - slow down", 1),
        ("Judge failed after 3 retries", 1),
        ("Could not parse judge response", 1),
        ("Error: test_rate_limiter failed", 0),
        ("Grading failed: 2 of 5 tests did not pass", 0),
    ] {
        built(&with_last(|sample| sample["scores"]["qa"]["explanation"] = json!(why)), code);
    }
}

#[test]
fn a_judges_failure_may_be_one_of_the_values_or_only_be_logged() {
    for (failed, code) in [(1, 1), (0, 0)] {
        let project = with_log(|log| {
            for (at, sample) in log["samples"].as_array_mut().unwrap().iter_mut().enumerate() {
                sample["scores"]["qa"] =
                    json!({"value": {"right": 0, "judge_error": if at == 3 { failed } else { 0 }}});
            }
        });
        built(&project, code);
    }
    let logged = json!({"event": "logger", "message": {"level": "error", "message": "Judge request failed"}});
    built(&with_last(|sample| events(sample).insert(GRADE, logged)), 1).finding("ambiguous-record");
}

#[test]
fn a_figure_of_any_scorers_own_metric_is_given_where_it_is_not_the_mean() {
    let stated = json!({"scores": [{"name": "qa", "scorer": "qa", "metrics": {"where_it_applies": {"value": 0.9}}}]});
    let project = with_log(|log| log["results"] = stated);
    built(&project, 0);
    assert!(summary_says(&project, "own figure for qa is 0.900"));
}

#[test]
fn a_grade_that_may_not_be_about_the_answer_is_noted() {
    let told = |project: Project, note: &str| {
        built(&project, 0);
        summary_says(&project, note)
    };
    for (unparsed, noted) in [(3, true), (1, false)] {
        let score = json!({"value": "I", "reason": "invalid_response_format"});
        let project = with_log(|log| (0..unparsed).for_each(|at| log["samples"][at]["scores"]["qa"] = score.clone()));
        assert_eq!(told(project, "found no answer"), noted);
    }
    for (most, noted) in [(500, true), (1, false)] {
        let project = with_last(|last| {
            let call = &mut events(last)[ANSWER];
            (call["output"]["choices"], call["config"]) =
                (json!([{"stop_reason": "max_tokens"}]), json!({"max_tokens": most}));
        });
        assert_eq!(told(project, "mid-reply"), noted);
    }
    for (reason, noted) in [("tool_calls", true), ("stop", false)] {
        let project = with_last(|last| {
            last["output"]["completion"] = json!("");
            events(last)[ANSWER]["output"]["choices"] = json!([{"stop_reason": reason}]);
        });
        assert_eq!(told(project, "ended on a call"), noted);
    }
    for (runs, noted) in [(3, true), (1, false)] {
        let cut = json!({"event": "tool", "function": "docs", "result": "A page", "truncated": [20_000, 16_384]});
        let project =
            with_log(|log| (0..runs).for_each(|at| events(&mut log["samples"][at]).insert(ANSWER, cut.clone())));
        assert_eq!(told(project, "every call cut short"), noted);
    }
    for (sent, noted) in [("\nYou are assessing a submitted answer on a given task", true), ("Is it polite?", false)] {
        let score = json!({"model_graded_qa": {"value": "C", "metadata": {"grading": [{"content": sent}]}}});
        let blanked = |sample: &mut Value| (sample["target"], sample["scores"]) = (json!(""), score.clone());
        let project = with_log(|log| {
            log["eval"]["scorers"][0]["name"] = json!("model_graded_qa");
            log["samples"].as_array_mut().unwrap().iter_mut().for_each(blanked);
        });
        assert_eq!(told(project, "an empty target"), noted);
    }
}

#[test]
fn a_scorer_that_could_not_reach_its_sandbox_is_asked_about() {
    let why = "Cannot connect to the Docker daemon at unix:///run/docker.sock";
    built(&with_last(|last| last["scores"]["qa"]["explanation"] = json!(why)), 1).finding("ambiguous-record");
}

#[test]
fn a_batch_for_one_tool_only_is_disclosed() {
    let project = with_log(|_| {});
    write(&project, "b", |log| log["plan"] = json!({"config": {"batch": true}}));
    assert!(built(&project, 0).finding("settings-differ")["message"].as_str().unwrap().contains("batch"));
}
