//! What is the solver's in an Inspect log: its failures, calls, time and tokens.

use serde_json::{Value, json};

use super::inspect_log::{
    ANSWER, Change, GRADE, SCORERS, call, events, last_run, raise, summary_says, time, usage, with_last, with_log,
    write,
};
use super::{built, only_cell};
use crate::support::{Project, assert_near};

#[test]
fn an_error_that_inspect_scored_is_the_tools_and_the_note_is_true() {
    let project = with_log(|log| raise(&mut log["samples"][0], SCORERS));
    let summary = built(&project, 0);
    assert_eq!(only_cell(&summary)["runs"]["error"], 1);
    assert_near(&only_cell(&summary)["metrics"]["qa"]["mean"], 0.5, 1e-9);
    assert!(summary_says(&project, "Inspect counts such runs at their score"));
    assert!(!summary_says(&project, "leaves such runs out"));
}

#[test]
fn tokens_cost_and_latency_are_the_solvers() {
    fn without_outer_spans(sample: &mut Value) {
        for (at, kind) in [(0, "solver"), (SCORERS, "scorer")] {
            (sample["events"][at]["name"], sample["events"][at]["type"]) = (json!("qa"), json!(kind));
        }
        events(sample).remove(SCORERS + 1);
    }
    let shapes: [Change; 9] = [
        |_| {},
        // No span around all the solvers, or all the scorers.
        |sample| without_outer_spans(sample),
        // And scored again, long after.
        |sample| {
            without_outer_spans(sample);
            events(sample).push(json!({"event": "score", "timestamp": time(59)}));
        },
        // The solver's own call, in a role.
        |sample| sample["events"][ANSWER]["role"] = json!("researcher"),
        |sample| sample["events"][GRADE]["role"] = json!("grader"),
        // Scored twice, with the first grading overwritten.
        |sample| sample["model_usage"]["mock/m"] = usage(2010),
        // Graded between attempts, for 5 s.
        |sample| {
            sample["events"][ANSWER + 1]["timestamp"] = json!(time(7));
            let mut grading = call("mock/m", 1000);
            (grading["origin"], grading["timestamp"]) = (json!("scorer"), json!(time(1)));
            grading["completed"] = json!(time(6));
            events(sample).insert(ANSWER + 1, grading);
        },
        // A compaction took 4 of the tokens, and has no call to show for it.
        |sample| {
            sample["events"][ANSWER] = call("mock/m", 6);
            events(sample).insert(ANSWER, json!({"event": "compaction"}));
        },
        // Before spans.
        |sample| {
            let step = |action, at| json!({"event": "step", "type": "scorer", "action": action, "timestamp": time(at)});
            sample["events"] = json!([call("mock/m", 10), step("begin", 2), call("mock/m", 1000), step("end", 32)]);
        },
    ];
    for shape in shapes {
        let project = with_last(shape);
        built(&project, 0);
        let run = last_run(&project);
        assert_near(&run["tokens"], 10.0, 0.0);
        assert_near(&run["cost_usd"], 0.001, 1e-12);
        assert_near(&run["latency_ms"], 2000.0, 0.0);
    }
}

#[test]
fn a_cached_answer_has_no_latency_but_a_cached_grade_leaves_it() {
    for (event, latency) in [(ANSWER, None), (GRADE, Some(2000.0))] {
        let project = with_last(|sample| sample["events"][event]["cache"] = json!("read"));
        built(&project, 0);
        assert_eq!(last_run(&project)["latency_ms"].as_f64(), latency);
        assert_eq!(summary_says(&project, "came from a cache"), latency.is_none());
    }
}

#[test]
fn another_models_answers_are_not_pooled_in() {
    let fall_back = |sample: &mut Value, event: usize| {
        let output = &mut sample["events"][event]["output"];
        (output["model"], output["fallback"]) = (json!("other"), json!({"model": "m", "fallback_model": "other"}));
    };
    let all = with_log(|log| log["samples"].as_array_mut().unwrap().iter_mut().for_each(|it| fall_back(it, ANSWER)));
    for project in [with_last(|sample| fall_back(sample, ANSWER)), all] {
        assert_eq!(built(&project, 1).codes(), ["mixed-versions"]);
    }
    built(&with_last(|sample| fall_back(sample, GRADE)), 0);

    let project = with_last(|sample| events(sample).insert(ANSWER, call("mock/small", 500)));
    built(&project, 0);
    assert!(summary_says(&project, "1 run also called another model"));
}

#[test]
fn each_of_the_solvers_tool_calls_is_read_once() {
    let project = with_last(|sample| {
        let asked = |id: &str, name: &str| json!({"id": id, "function": name, "arguments": {"q": "attachment://1"}});
        let ran =
            |id: &str, name: &str| crate::support::merged(asked(id, name), json!({"event": "tool", "result": "x"}));
        sample["attachments"] = json!({"1": "a long text"});
        sample["events"][ANSWER]["output"]["choices"] = json!([{"message": {
            "content": [{"type": "tool_use", "name": "web_search"}],
            "tool_calls": [asked("1", "search_docs"), asked("2", "bridged")],
        }}]);
        events(sample).insert(GRADE, ran("3", "run_tests"));
        events(sample).insert(ANSWER + 1, ran("1", "search_docs"));
    });
    write(&project, "b", |_| {});
    built(&project, 0);
    let calls = project.query("SELECT name, arguments FROM tool_calls ORDER BY name");
    assert_eq!(calls.iter().map(|call| &call["name"]).collect::<Vec<_>>(), ["bridged", "search_docs", "web_search"]);
    assert!(calls[1]["arguments"].as_str().unwrap().contains("a long text"));

    let rule = |tools: &str| format!("[[sources]]\npath = \"logs\"\n[[rules]]\nallowed_tools = [{tools}]\n");
    project.write("bench-report.toml", rule("'search_docs', 'bridged'"));
    assert_eq!(project.build(1).codes(), ["forbidden-call"]);
    project.write("bench-report.toml", rule("'search_docs', 'bridged', 'web_search'"));
    project.build(0);
}

#[test]
fn a_helper_models_tokens_and_cost_are_the_solvers() {
    let last = |helper: Value| {
        let project = with_last(|sample| events(sample).insert(ANSWER, helper));
        built(&project, 0);
        project.query("SELECT tokens, cost_usd FROM runs WHERE prompt_id = '4'").remove(0)
    };
    let mut helper = call("mock/small", 500);
    let run = last(helper.clone());
    assert_near(&run["tokens"], 510.0, 0.0);
    assert_near(&run["cost_usd"], 0.051, 1e-12);
    helper["output"]["usage"]["total_cost"] = Value::Null;
    assert_eq!(last(helper.clone())["cost_usd"], Value::Null);
    helper["role"] = json!("grader");
    assert_near(&last(helper)["tokens"], 10.0, 0.0);
}

#[test]
fn solvers_that_differ_only_in_their_tools_are_two_tools() {
    let project = Project::new();
    for (log, tools) in [("a", json!([])), ("b", json!([{"type": "tool", "name": "search"}]))] {
        write(&project, log, |log| {
            log["eval"]["task_args"] = json!({});
            log["plan"] = json!({"steps": [{"solver": "react", "params": {"tools": tools}}]});
        });
    }
    let summary = built(&project, 0);
    for tool in ["no tools", "search"] {
        assert_near(&summary.cell(tool, "mock/m")["metrics"]["qa"]["mean"], 0.75, 1e-9);
    }
}

#[test]
fn latency_leaves_out_waiting_and_all_the_grading_between_attempts() {
    fn graded_until(sample: &mut Value, second: u32, calls: usize) {
        sample["events"][ANSWER]["completed"] = json!(time(2));
        sample["events"][ANSWER + 1]["timestamp"] = json!(time(second));
        events(sample).insert(ANSWER + 1, json!({"event": "score", "intermediate": true, "timestamp": time(second)}));
        let grader = json!({"event": "model", "origin": "scorer", "timestamp": time(3), "completed": time(second)});
        (0..calls).for_each(|_| events(sample).insert(ANSWER + 1, grader.clone()));
    }
    fn worked(sample: &mut Value, until: f64) {
        sample["events"][0]["working_start"] = json!(0.25);
        sample["events"][ANSWER + 1]["working_start"] = json!(until);
    }
    let shapes: [(Change, f64); 4] = [
        (|sample| worked(sample, 0.75), 500.0),
        (|sample| worked(sample, -3.0), 2000.0),
        // A test suite, and then three graders at once.
        (|sample| graded_until(sample, 9, 0), 2000.0),
        (|sample| graded_until(sample, 9, 3), 2000.0),
    ];
    for (shape, latency) in shapes {
        let project = with_last(shape);
        built(&project, 0);
        assert_near(&last_run(&project)["latency_ms"], latency, 0.0);
    }
}

#[test]
fn a_sample_that_an_operator_interrupted_is_missing_and_one_that_an_approver_ended_counts() {
    let shapes: [(Change, i32); 3] = [
        (|it| it["limit"] = json!({"type": "operator", "reason": "Sample completed: interrupted by operator"}), 1),
        (|it| it["error"] = json!({"message": "RuntimeError('Sample errored: interrupted by operator')"}), 1),
        (|it| it["limit"] = json!({"type": "operator", "reason": "Tool call approver requested termination."}), 0),
    ];
    for (shape, exit) in shapes {
        assert_eq!(built(&with_last(shape), exit).codes().contains(&"missing-run"), exit == 1);
    }
}

#[test]
fn an_error_that_inspect_passed_on_as_an_answer_reads_two_ways() {
    let in_reply: Change = |sample| {
        sample["events"][ANSWER]["call"] =
            json!({"response": {"choices": [{"error": {"message": "Lost", "code": 502}}]}});
    };
    let logged: Change = |sample| {
        events(sample).insert(ANSWER, json!({"event": "logger", "message": {"level": "error", "message": "Lost"}}));
    };
    for change in [in_reply, logged] {
        let project = with_last(change);
        assert!(built(&project, 0).codes().contains(&"ambiguous-record"));
        assert_eq!(last_run(&project)["error"], "Lost");
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nerrors = 'fail'");
        assert_eq!(only_cell(&project.build(0))["error_rate"], 0.25);
    }
    // A right answer got past what was logged.
    let project = with_log(|log| logged(&mut log["samples"][0]));
    assert!(!built(&project, 0).codes().contains(&"ambiguous-record"));
}

#[test]
fn a_failure_that_the_solver_caught_is_not_an_answer() {
    let limit = |kind: &str| json!({"event": "sample_limit", "type": kind});
    let failed = json!({"event": "model", "model": "mock/m", "error": "RuntimeError('503')"});
    for (added, rates) in [
        (vec![failed.clone()], [0.25, 0.0]),
        (vec![failed.clone(), call("mock/m", 1)], [0.0, 0.0]),
        (vec![failed.clone(), limit("time")], [0.0, 0.25]),
        (vec![limit("time"), call("mock/m", 1)], [0.0, 0.0]),
        (
            vec![
                json!({"event": "logger", "message": {"message": "sample=4\nUnexpected timeout error reached top of sample stack."}}),
            ],
            [0.0, 0.25],
        ),
        (vec![limit("token")], [0.0, 0.0]),
    ] {
        let project = with_last(|sample| drop(events(sample).splice(ANSWER + 1..ANSWER + 1, added.clone())));
        project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nerrors = 'fail'");
        project.run(&["build"]).exits(0);
        let summary = project.summary("reports");
        assert_eq!(
            json!([only_cell(&summary)["error_rate"], only_cell(&summary)["timeout_rate"]]),
            json!(rates),
            "{added:?}"
        );
        assert_eq!(summary_says(&project, "hit a limit other than time"), added == [limit("token")]);
    }
}

#[test]
fn a_solver_that_asks_no_model_and_an_empty_target_are_told() {
    let unasked: Change = |sample| {
        events(sample).remove(ANSWER);
        sample["output"]["completion"] = json!("");
    };
    let untargeted: Change = |sample| sample["target"] = json!("");
    for (change, told) in [(unasked, [true, false]), (untargeted, [false, true])] {
        let project = with_log(|log| {
            let samples = log["samples"].as_array_mut().unwrap();
            samples.iter_mut().for_each(|sample| sample["scores"]["includes"] = json!({"value": "C"}));
            change(&mut samples[0]);
        });
        built(&project, 0);
        assert_eq!(["called no model", "an empty target"].map(|note| summary_says(&project, note)), told);
    }
}

#[test]
fn a_template_that_leaves_out_the_question_is_told() {
    for (unasked, told) in [(4, true), (2, false)] {
        let project = with_log(|log| {
            for (sample, at) in log["samples"].as_array_mut().unwrap().iter_mut().zip(0..) {
                let text = if at < unasked { json!("Answer: {question}") } else { sample["input"].clone() };
                sample["events"][ANSWER]["input"] = json!([{"role": "user", "content": text}]);
            }
        });
        built(&project, 0);
        assert_eq!(summary_says(&project, "4 runs had one and the same prompt"), told);
    }
}

#[test]
fn a_reply_with_no_usage_leaves_the_tokens_unknown() {
    for (stop, tokens) in [("stop", json!(null)), ("max_tokens", json!(null)), ("model_length", json!(10.0))] {
        let project = with_last(|sample| {
            let mut first = call("mock/m", 0);
            first["output"] = json!({"choices": [{"stop_reason": stop}]});
            events(sample).insert(ANSWER, first);
        });
        built(&project, 0);
        assert_eq!(last_run(&project)["tokens"].as_f64(), tokens.as_f64());
    }
}
