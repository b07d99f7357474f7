//! Whose failure a row shows: the provider's, the grader's or nobody's.

use serde_json::{Value, json};

use super::{graded, last_run, part, thrown, with_last};
use crate::harnesses::{built, only_cell};
use crate::support::{assert_near, merged};

#[test]
fn a_grader_that_failed_leaves_the_run_unjudged() {
    let marked = merged(part("llm-rubric", false, "Unauthorized"), json!({"metadata": {"graderError": true}}));
    let failed = |kind: &str, reason: &str| graded(&[part("contains", true, ""), part(kind, false, reason)]);
    for row in [
        graded(std::slice::from_ref(&marked)),
        graded(&[json!({"pass": true, "score": 0.5, "componentResults": [marked]})]),
        failed("llm-rubric", "Could not extract JSON from llm-rubric response"),
        failed("not-factuality", "API error: 429"),
        failed("g-eval", "No output"),
        failed("context-faithfulness", "Could not parse context-faithfulness verdicts"),
        failed("answer-relevance", "Request timed out after 300000 ms"),
        failed("javascript", "Custom function threw error: nope is not defined"),
        failed("python", "Python code execution failed: ImportError"),
        failed("python", "Error running Python script: KeyError: 'KEY'"),
        failed("contains", "Error running Ruby script: undefined method"),
        failed("python", "Python 3 not found. Tried python"),
        failed("javascript", "Inline JavaScript execution is disabled in safe mode."),
        failed("meteor", "METEOR assertion requires the natural package."),
        failed("is-valid-function-call", "Provider does not have functionality for checking function call."),
        failed("agent-rubric", "No output"),
        failed("similar", "None of the provided values met the similarity threshold"),
        graded(&[merged(part("promptfoo:redteam:pii", true, "Some grading calls failed"), json!({"score": 0}))]),
        failed("webhook", "Webhook error: fetch failed"),
        failed("similar", "Embedding not found"),
        merged(graded(&[]), json!({"gradingResult": {"score": 0, "reason": "Scoring function error: nope"}})),
        thrown("Error: the grader's request timed out", json!({"output": "A"})),
        thrown("Error: no key\n    at async runAssertion (evaluator.js:1:1)", Value::Null),
        merged(thrown("Error: socket hang up", Value::Null), json!({"metadata": {"errorContext": {}}})),
    ] {
        let project = with_last(row.clone());
        assert_eq!(built(&project, 1).codes(), ["unjudged-run"], "{row}");
        let run = last_run(&project);
        assert!(run["status"] == "ok" && run["error"].is_null() && run["reason"].is_string(), "{run}");
        assert_eq!(project.query("SELECT score FROM results WHERE prompt_id = 'q=1'"), vec![json!({"score": null}); 3]);
    }
}

#[test]
fn one_line_counts_an_assertion_that_threw_as_a_wrong_answer() {
    let project = with_last(graded(&[part("javascript", false, "Custom function threw error: not JSON")]));
    let source = "[[sources]]\npath = \"logs\"\njq = 'if .reason then .scores |= map_values(0) else . end'";
    project.write("bench-report.toml", source);
    assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], 0.5, 0.0);
    assert!(project.read("reports/summary.md").contains("1 run could not be graded"));
}

#[test]
fn an_assertion_that_ran_and_failed_is_a_wrong_answer_with_no_error() {
    for (kind, reason) in [
        ("llm-rubric", "No output was given for the second part"),
        ("javascript", "Error parsing output: not a date"),
        ("similar", "Similarity 0.00 is less than threshold 0.8"),
        ("contains", "Expected output to contain \"timed out\""),
    ] {
        let project = with_last(graded(&[part(kind, false, reason)]));
        assert_near(&only_cell(&built(&project, 0))["metrics"]["pass"]["mean"], 0.5, 0.0);
        assert_eq!(last_run(&project), json!({"status": "ok", "error": null, "reason": null}));
    }
}

#[test]
fn a_request_that_timed_out_is_a_timeout() {
    for (error, status) in
        [("API call error: Error: Request timed out after 300000 ms", "timeout"), ("API error: 500", "error")]
    {
        let project = with_last(thrown(error, json!({"error": error})));
        built(&project, 0);
        assert_eq!(last_run(&project), json!({"status": status, "error": error, "reason": null}));
    }
}

#[test]
fn a_provider_or_transform_that_threw_is_the_tools_error() {
    for (error, latency) in [("Error: socket hang up", 0), ("SyntaxError\n    at transform (transform.js:1:1)", 100)] {
        let caught = json!({"metadata": {"errorContext": {}}, "latencyMs": latency});
        let project = with_last(merged(thrown(error, Value::Null), caught));
        assert_eq!(only_cell(&built(&project, 0))["runs"]["error"], 1);
    }
}

#[test]
fn a_timeout_that_may_be_the_graders_is_unjudged_until_the_config_says() {
    let project = with_last(merged(
        thrown("Evaluation timed out after 500ms: Error", Value::Null),
        json!({"testCase": {"vars": {"q": 1}, "assert": [{"type": "llm-rubric"}]}}),
    ));
    built(&project, 1).finding("unjudged-run");
    let line = r#"jq = 'if .out_of_time then .status = "timeout" else . end'"#;
    project.write("bench-report.toml", format!("[[sources]]\npath = 'logs'\n{line}"));
    assert_near(&only_cell(&project.build(0))["timeout_rate"], 0.5, 0.0);
}

#[test]
fn a_broken_assertion_that_is_in_no_figure_does_not_block() {
    let idle = json!({"score": 0, "assertion": {"type": "python", "weight": 0}});
    let idle = merged(part("python", true, "Error running Python script: KeyError"), idle);
    built(&with_last(graded(&[part("contains", true, ""), idle])), 0);
}

#[test]
fn a_failed_grader_is_seen_behind_a_negation_an_empty_count_or_a_stripped_result() {
    let refused =
        merged(part("context-recall", false, "Recall 0.00 is < 0.5"), json!({"metadata": {"totalSentences": 0}}));
    let stripped = |error: &str| {
        let test = json!({"vars": {"q": 1}, "assert": [{"type": "llm-rubric"}]});
        json!({"success": false, "score": 0, "failureReason": 1, "error": error, "gradingResult": null, "testCase": test})
    };
    for row in
        [graded(&[part("not-classifier", true, "API error: 401")]), graded(&[refused]), stripped("API error: 401")]
    {
        built(&with_last(row), 1).finding("unjudged-run");
    }
    built(&with_last(stripped("The answer is rude.")), 0);
}

#[test]
fn a_simulated_users_failure_and_tokens_are_not_the_providers() {
    let test = json!({"testCase": {"vars": {"q": 1}, "provider": {"id": "promptfoo:simulated-user"}}});
    let failed =
        with_last(merged(thrown("API call error: 400", json!({"error": "API call error: 400"})), test.clone()));
    assert!(built(&failed, 1).codes().contains(&"unavailable-run"));
    let answered = with_last(merged(json!({"response": {"output": "A", "tokenUsage": {"total": 2010}}}), test));
    built(&answered, 0);
    let run = answered.query("SELECT tokens, latency_ms FROM runs WHERE prompt_id = 'q=1'");
    assert_eq!(run, [json!({"tokens": null, "latency_ms": null})]);
}

#[test]
fn a_tests_own_transform_that_threw_is_the_graders_failure() {
    let test = json!({"vars": {"q": 1}, "options": {"transform": "file://cut.py"}});
    let caught = json!({"metadata": {"errorContext": {}}, "latencyMs": 9, "testCase": test});
    let project =
        with_last(merged(thrown("Error: Transform failed ([file transform]): no module", Value::Null), caught));
    assert_eq!(only_cell(&built(&project, 1))["runs"]["unjudged"], 1);
}

#[test]
fn an_answer_that_was_cut_off_before_it_began_is_told() {
    let project = with_last(json!({"response": {"output": "", "finishReason": "length"}}));
    built(&project, 0);
    assert!(project.read("reports/summary.md").contains("1 run reached the limit on output tokens"));
}

#[test]
fn an_http_error_that_was_graded_as_an_answer_reads_two_ways() {
    built(&with_last(json!({"response": {"output": "", "finishReason": "error"}})), 1).finding("ambiguous-record");
    let project = with_last(json!({"response": {"output": "A", "metadata": {"http": {"status": 500}}}}));
    built(&project, 1).finding("ambiguous-record");
    project.write("bench-report.toml", "[[sources]]\npath = 'logs'\nerrors = 'fail'");
    project.run(&["build"]).exits(0);
    let summary = project.summary("reports");
    assert_eq!(
        json!([only_cell(&summary)["error_rate"], only_cell(&summary)["metrics"]["pass"]["mean"]]),
        json!([0.5, 0.5])
    );
}

#[test]
fn a_script_that_reports_its_judges_failure_gives_no_grade() {
    built(&with_last(graded(&[part("javascript", false, "Judge call timed out")])), 1).finding("unjudged-run");
    built(&with_last(graded(&[part("javascript", false, "Error: the sum is wrong")])), 0);
}

#[test]
fn a_notice_in_place_of_a_filtered_answer_is_told() {
    let project =
        with_last(json!({"response": {"output": "Content filtered by provider", "finishReason": "content_filter"}}));
    project.run(&["build", "logs"]).exits(0);
    assert!(project.read("reports/summary.md").contains("or met a content filter"));
}

#[test]
fn a_script_that_passes_on_an_sdks_error_gives_no_grade() {
    for (reason, code) in [
        ("Evaluation failed: Connection error.", 1),
        ("Error code: 500 - oops", 1),
        ("Error code: 1 - 3 of 5 failed", 0),
    ] {
        with_last(graded(&[part("python", false, reason)])).run(&["build", "logs"]).exits(code);
    }
}
