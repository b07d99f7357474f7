//! Runs that count as plain answers or errors, though their records say more.

use serde_json::{Value, json};

use super::{first_line, is_doubted, with_run, with_runs};
use crate::support::{Project, plan, run};

/// Ten runs, of which the first `runs` are odd.
fn among_ten(runs: usize, odd: &Value, sound: &Value) -> Vec<Value> {
    Vec::from_iter((0..10).map(|n| if n < runs { odd } else { sound }.clone()))
}

#[test]
fn runs_that_no_call_served_are_told() {
    let calling =
        |call: Value| json!({"score": 0, "tool_calls": [crate::support::merged(json!({"name": "search"}), call)]});
    for (call, runs, told) in [
        (json!({"is_error": true}), 3, true),
        (json!({"is_error": true}), 2, false),
        (json!({"is_error": false, "result": "Error: 401 Unauthorized"}), 3, true),
        (json!({"result": "Error: 401 Unauthorized"}), 2, false),
        (json!({"result": "Search failed: 429 Too Many Requests"}), 3, true),
        (json!({"result": "Error executing tool search: Connection refused"}), 3, true),
        (json!({"result": {"error": {"code": 429}}}), 3, true),
        (json!({"result": "Error: no page named asyncio.timeout_at"}), 3, false),
        (json!({"result": "Error handling\nSet a timeout on each request."}), 3, false),
        (json!({"result": "Set the timeout, or the call has failed"}), 3, false),
        (json!({"result": {"error": null, "text": "A connection"}}), 3, false),
    ] {
        let all = among_ten(runs, &calling(call.clone()), &calling(json!({"result": "A page"})));
        assert_eq!(with_runs("", &all).codes().contains(&"calls-failed"), told, "{call}");
    }
}

#[test]
fn calls_by_the_baseline_alone_are_doubted() {
    for (caller, doubted) in [("no-tool", true), ("docs", false)] {
        let records = ["no-tool", "docs"]
            .map(|tool| run(tool, "m", 1, json!({"score": 1, "tool_calls": u8::from(tool == caller)})));
        let config = plan(&["no-tool", "docs"], &["m"], 1, 1) + "baseline = 'no-tool'\n";
        assert_eq!(Project::with(&config, "", &records).build(0).codes().contains(&"inconsistent-source"), doubted);
    }
}

#[test]
fn answers_that_are_cut_off_or_empty_are_told() {
    for (odd, runs, told) in [
        (json!({"score": 0, "output": "First we need to", "finish_reason": "length"}), 3, true),
        (json!({"score": 0, "output": "First we need to", "finish_reason": "length"}), 2, false),
        (json!({"score": 1, "output": "It is Paris, since", "finish_reason": "length"}), 3, false),
        (json!({"score": 0, "output": "B", "finish_reason": "length"}), 3, false),
        (json!({"score": 0, "output": "", "tokens": 9}), 3, true),
        (json!({"score": 0, "output": null, "tokens": 9}), 3, true),
        (json!({"score": 1, "output": "", "tokens": 9}), 3, false),
        (json!({"score": 0, "answer": "B", "stop_reason": "max_tokens"}), 3, false),
        (json!({"score": 0, "output": "I cannot help with that", "stop_reason": "refusal"}), 3, false),
        (json!({"score": 0, "output": "", "tokens": 9}), 2, false),
        (json!({"score": 0, "output": "", "tokens": 0}), 1, true),
        (json!({"score": 0, "failure_reason": "ConnectionError"}), 3, true),
        (json!({"score": 0, "api_error": "429 Too Many Requests"}), 3, true),
        (json!({"score": 0, "failure_reason": "wrong_answer"}), 3, false),
        (json!({"score": 0, "failure_reason": "did not mention the timeout parameter"}), 3, false),
        (json!({"score": 0, "failure_reason": "Expected 429 but got 430"}), 3, false),
        (json!({"score": 0, "failure_reason": "APIConnectionError"}), 3, true),
        (json!({"score": 0, "failure_reason": "ReadTimeout"}), 3, true),
        (json!({"score": 0, "failure_reason": "Connection reset by peer"}), 3, true),
        (json!({"score": 0, "failure_reason": "HTTP 503 Service Unavailable"}), 3, true),
        (json!({"score": 0, "failure_reason": "Timed out after 60s"}), 3, true),
        (json!({"score": 0, "failure_reason": "insufficient_quota"}), 3, true),
        (json!({"score": 0, "failure_reason": "ETIMEDOUT"}), 3, true),
        (json!({"score": 0, "failure_reason": "520 is not the right answer"}), 3, false),
        (json!({"score": 0, "failure_reason": "missing_quotation"}), 3, false),
        (json!({"score": 0, "failure_reason": "wrongTimeoutValue"}), 3, false),
        (json!({"score": 0, "failure_reason": "rate_limit_exceeded"}), 3, true),
        (json!({"score": 0, "failure_reason": "timed_out"}), 3, true),
        (json!({"score": 1, "last_error": "429 Too Many Requests"}), 3, false),
    ] {
        let all = among_ten(runs, &odd, &json!({"score": 1, "output": "Paris", "tokens": 9}));
        assert_eq!(is_doubted(&with_runs("", &all)), told, "{odd} {runs}");
    }
}

#[test]
fn the_line_for_empty_answers_spares_those_that_were_not_kept() {
    let mut all = among_ten(3, &json!({"score": 0, "output": ""}), &json!({"score": 1, "output": "Paris"}));
    all[9] = json!({"score": 1});
    let summary = with_runs(first_line(&with_runs("", &all)), &all);
    let cell = summary.cell("t", "m");
    assert_eq!([&cell["metrics"]["score"]["mean"], &cell["error_rate"]], [0.7, 0.3]);
}

#[test]
fn an_error_that_is_a_timeout_is_doubted_until_the_source_says_which() {
    for error in ["timeout", "Timed out", "concurrent.futures._base.TimeoutError: after 30 s"] {
        let failed = json!({"status": "error", "error": error});
        let summary = with_run("", failed.clone()).build(0);
        for (line, rate) in [(first_line(&summary), 0.5), ("jq = '. # timeout'", 0.0)] {
            let settled = with_runs(line, &[failed.clone(), json!({"status": "ok", "score": 1})]);
            assert_eq!(
                (is_doubted(&settled), &settled.cell("t", "m")["timeout_rate"]),
                (false, &json!(rate)),
                "{error}"
            );
        }
    }
    assert!(!is_doubted(&with_run("", json!({"status": "error", "error": "HTTP 504 Gateway Timeout"})).build(0)));
}

#[test]
fn a_part_that_is_read_as_the_whole_is_doubted() {
    let usage = json!({"score": 1, "input_tokens": 5, "output_tokens": 7, "ttft_ms": 90, "total_ms": 800, "input_output_tokens": 12});
    let cached = crate::support::merged(usage.clone(), json!({"cache_read_input_tokens": 900}));
    for (source, record, doubted) in [
        ("fields = { tokens = 'output_tokens' }", &usage, true),
        ("fields = { tokens = 'output_tokens' }\n[tokens]\nlabel = 'output tokens'", &usage, false),
        ("fields = { tokens = 'input_output_tokens' }", &usage, false),
        ("fields = { tokens = 'input_tokens' }\n[tokens]\nlabel = 'uncached input'", &cached, false),
        ("fields = { latency_ms = 'ttft_ms' }", &usage, true),
        ("fields = { tokens = ['input_tokens', 'output_tokens'] }", &usage, false),
        ("fields = { tokens = ['input_tokens', 'output_tokens'] }", &cached, true),
        ("fields = { tokens = ['input_tokens', 'output_tokens', 'cache_read_input_tokens'] }", &cached, false),
    ] {
        assert_eq!(is_doubted(&with_run(source, record.clone()).build(0)), doubted, "{source}");
    }
}

#[test]
fn runs_that_repeat_the_one_before_are_doubted() {
    for (step, doubted) in [(2, true), (1, false)] {
        let made =
            |n: usize| json!({"score": 1, "output": "Yes", "latency_ms": 500 + n / step * 37 % 101, "tokens": 90});
        assert_eq!(with_runs("", &Vec::from_iter((0..24).map(made))).codes().contains(&"inconsistent-source"), doubted);
    }
}

#[test]
fn two_tools_with_each_others_names_are_doubted() {
    for (names, doubted) in [(["Web", "Docs"], true), (["Docs", "Web"], false)] {
        let tools = format!("[{{ id = 'docs', name = '{}' }}, {{ id = 'web', name = '{}' }}]", names[0], names[1]);
        let config = format!("[plan]\ntools = {tools}\nmodels = ['m']\nprompts = ['q1']\nrepeats = 1\n");
        let records = ["docs", "web"].map(|tool| run(tool, "m", 1, json!({"score": 1})));
        assert_eq!(is_doubted(&Project::with(&config, "", &records).build(0)), doubted);
    }
}

#[test]
fn a_cut_off_answer_is_held_against_its_score_whatever_key_comes_first() {
    for (other, score, told) in [(0, 1, false), (1, 0, true)] {
        let cut = json!({"scores": {"abstained": other, "score": score}, "output": "First we need to", "finish_reason": "length"});
        let sound = json!({"scores": {"abstained": 0, "score": 1}, "output": "Paris"});
        assert_eq!(is_doubted(&with_runs("", &among_ten(3, &cut, &sound))), told);
    }
}
