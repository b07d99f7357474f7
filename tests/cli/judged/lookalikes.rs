//! Fields that only look like a judge's failure, and `judge_error`, which settles them.

use serde_json::{Value, json};

use super::judgment;
use crate::support::{Project, Summary, plan, run};

fn project(source: &str, is_judgment: bool, more: &Value) -> Project {
    let records = match is_judgment {
        true => vec![run("t", "m", 1, json!({})), judgment("t", 1, more.clone())],
        false => vec![run("t", "m", 1, more.clone())],
    };
    Project::with(&(plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'quality'"), source, &records)
}

fn mean(summary: &Summary) -> Option<f64> {
    summary.cell("t", "m")["metrics"]["quality"]["mean"].as_f64()
}

#[test]
fn each_reads_two_ways_and_either_line_of_the_remedy_settles_it() {
    let cut_off = json!({"choices": [{"finish_reason": "length"}]});
    for (is_judgment, more) in [
        (false, json!({"score": 0, "eval_error": "429"})),
        (false, json!({"score": 0, "scoring_error": "429"})),
        (false, json!({"score": 0, "evaluation": {"error": "429"}})),
        (false, json!({"score": 0, "evaluation.error": "429"})),
        (false, json!({"score": 0, "metadata": {"llmJudgeError": "429"}})),
        (false, json!({"score": 0, "verifier_error": "AssertionError: 4 != 5"})),
        (false, json!({"score": 0, "status": "ok", "graderStatus": "timeout"})),
        (false, json!({"score": 0, "judge_failed": true})),
        (false, json!({"score": 0, "judge_ok": false})),
        (false, json!({"score": 0, "judge_ok": 0})),
        (false, json!({"score": 0, "grading": {"status": "failed"}})),
        (false, json!({"score": 0, "graders": [{"name": "a"}, {"error": "429"}]})),
        (true, json!({"score": 0, "status": "ok", "error_message": "quota"})),
        (true, json!({"score": 0, "parse_error": "no JSON"})),
        (true, json!({"score": 0, "judge_status": "error"})),
        (false, json!({"score": 0, "grader_errors": ["429"]})),
        (false, json!({"score": 0, "judge_error_type": "RateLimitError", "rationale": "Not graded."})),
        (false, json!({"score": 0, "metadata": r#"{"judge_error": "429"}"#})),
        (true, json!({"score": 0, "metadata": r#"{"judge_error": "429"}"#})),
        (true, json!({"score": 0, "parse_failed": true})),
        (true, json!({"score": 0, "skipped": true})),
        (true, json!({"score": 0, "rationale": "Failed to extract score from judge response"})),
        (true, json!({"score": 0, "rationale": "Could not parse verdict"})),
        (true, json!({"score": 0, "refusal": {"text": "I cannot."}})),
        (true, json!({"score": 0, "refusal": {"reason": "content_policy"}})),
        (true, json!({"score": 0, "skipped": "too long"})),
        (true, json!({"score": 0, "refusal": "content_filter"})),
        (true, json!({"score": 0, "refusal": "I cannot help with that."})),
        (true, json!({"scores.quality": 0, "quality_status": "timeout"})),
        (true, json!({"scores.quality": 0, "quality_rationale": "Error: 429"})),
        (false, json!({"score": 0, "Quality rationale": "Judge call timed out"})),
        (false, json!({"scores.quality.score": 0, "scores.quality.reason": "", "scores.quality.error": "429"})),
        (true, json!({"score": 0, "http_status": 500})),
        (true, json!({"score": 0, "metadata": {"error": "429"}})),
        (true, json!({"score": 0, "details": {"parse_error": true}})),
        (true, json!({"reply": r#"{"quality": 0, "status": "error"}"#})),
        (true, json!({"score": 0, "metadata": {"status": "failed"}})),
        (true, json!({"score": 0, "metadata.status": "failed", "rationale": "Not graded."})),
        (true, json!({"score": 0, "meta": {"status": "timeout"}, "rationale": "Not graded."})),
        (true, json!({"score": 0, "response": {"status": "failed"}})),
        (true, json!({"score": 0, "details.status": "timeout"})),
        (true, json!({"reply": r#"{"quality": 0, "status": "timeout", "reason": "Not graded."}"#})),
        (true, json!({"score": 0, "fallback": true, "rationale": "A default."})),
        (true, json!({"score": 0, "metadata": {"usedFallback": true}})),
        (true, json!({"reply": r#"{"quality": 0, "fallback": true}"#})),
        (false, json!({"score": 0, "judge_fallback_reason": "no JSON"})),
        (true, json!({"score": 0, "rationale": "Error: 429 Too Many Requests"})),
        (true, json!({"score": 0, "reason": "Failed to parse judge response: no JSON"})),
        (true, json!({"score": 0, "rationale": {"quality": "Error: 429"}})),
        (true, json!({"score": 0, "rationale": ["Error evaluating response: down"]})),
        (true, json!({"score": 0, "rationale": "An unexpected error occurred: down"})),
        (true, json!({"score": 0, "rationale": "Could not parse judge response"})),
        (true, json!({"score": 0, "rationale": "Judge failed after 3 retries"})),
        (true, json!({"score": 0, "rationale": "Judge error - defaulting to the lowest"})),
        (true, json!({"score": 0, "explanation": "openai.RateLimitError: quota"})),
        (true, json!({"scores": {"quality": {"score": 0, "rationale": "Judge call timed out"}}})),
        (true, json!({"reply": r#"{"quality": 0, "reasoning": "API error: overloaded"}"#})),
        (false, json!({"score": 0, "rationale": "Error code: 500 - {'message': 'down'}"})),
        (true, json!({"score": 0, "judgeErrors": ["429"]})),
        (true, json!({"reply": r#"{"quality": 0, "error_message": "rate limited"}"#})),
        (true, json!({"reply": r#"So: {"quality": 0, "parse_error": true}"#})),
        (true, json!({"reply": {"quality": 0, "judge_error": "timeout"}})),
        (true, json!({"reply": r#"{"quality": 0, "timed_out": true}"#})),
        (true, json!({"score": 0, "success": false})),
        (true, json!({"score": 0, "errors": ["429"]})),
        (true, json!({"score": 0, "finish_reason": "length"})),
        (true, json!({"score": 0, "response": {"error": {"code": 429}}})),
        (true, json!({"scores": {"quality": {"score": 0, "error": "a wrong year"}}})),
        (true, json!({"reply": r#"{"quality": 0}"#, "response": {"body": cut_off}})),
    ] {
        let summary = project("", is_judgment, &more).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let (failed, worked) = remedy.split_once("If it says so: ").unwrap().1.split_once(" If it does not: ").unwrap();
        assert_eq!(project(failed, is_judgment, &more).build(1).codes(), ["unjudged-run"], "{more}: {failed}");
        for worked in worked.split(" If every such field is about the answer, as a failed test's is: ") {
            assert_eq!(mean(&project(worked, is_judgment, &more).build(0)), Some(0.0), "{more}: {worked}");
        }
    }
    let test = json!({"result": {"passed": false, "error": "AssertionError"}});
    let summary = project("fields = { score = 'result.passed' }", false, &test).build(1);
    assert!(
        summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains(r#"judge_error = "result.error""#)
    );
}

#[test]
fn an_http_error_is_the_error_of_a_run_with_nothing_to_show() {
    for (more, error) in [
        (json!({"score": 0, "status_code": 500}), json!("HTTP 500")),
        (json!({"score": 0, "status_code": 200}), Value::Null),
        (json!({"score": 0, "status_code": 404, "output": "No such page."}), Value::Null),
        (json!({"score": 1, "status_code": 404}), Value::Null),
    ] {
        let project = project("", false, &more);
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), !error.is_null(), "{more}");
        assert_eq!(project.query("SELECT error FROM outputs")[0]["error"], error);
    }
    let copied = json!({"score": 0, "run": {"error": "a warning"}});
    assert_eq!(mean(&project("", true, &copied).build(0)), Some(0.0));
}

#[test]
fn one_line_settles_every_failed_test_whatever_else_the_source_does() {
    let failed = json!({"result": {"passed": false, "error": "AssertionError"}, "verifier_error": "4 != 5"});
    let source = "jq = '.latency_ms = 5'\nfields = { score = 'result.passed' }\n";
    let summary = project(source, false, &failed).build(1);
    let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().rsplit_once(": ").unwrap().1;
    assert_eq!(mean(&project(&format!("{source}{line}"), false, &failed).build(0)), Some(0.0));
}

#[test]
fn what_is_about_something_else_is_no_question() {
    for (is_judgment, more) in [
        (true, json!({"score": 0, "status": "ok", "max_tokens": 1, "finish_reason": "length"})),
        (true, json!({"score": 0, "candidate": {"text": "x", "finish_reason": "length"}})),
        (true, json!({"score": 0, "attempts": [{"finish_reason": "length"}, {"finish_reason": "stop"}]})),
        (true, json!({"score": 0, "judge_timeout": 60, "factual_errors": 2})),
        (true, json!({"reply": r#"{"quality": 0, "factual_errors": 2}"#})),
        (true, json!({"reply": r#"{"quality": 0, "errors": ["wrong date"], "why": "The date is off."}"#})),
        (true, json!({"score": 0, "reply": "It omits the date. Score: 0"})),
        (true, json!({"score": 0, "reply": "GRADE: I"})),
        (true, json!({"score": 0, "rationale": "Factual error: the date is wrong."})),
        (true, json!({"score": 0, "rationale": "Error handling: there is none."})),
        (true, json!({"score": 0, "rationale": "Error in the response: a wrong date."})),
        (true, json!({"score": 0, "rationale": "Failed to mention the date."})),
        (true, json!({"score": 0, "rationale": "Unable to call the API: it has the wrong endpoint."})),
        (true, json!({"score": 0, "rationale": "FAIL: a wrong date."})),
        (true, json!({"score": 0, "fallback": false, "allow_fallback": true, "fallback_model": "wren"})),
        (true, json!({"score": 0, "metadata": {"status": "ok", "run": {"status": "failed"}}})),
        (true, json!({"score": 0, "verification": {"status": "failed"}})),
        (true, json!({"reply": r#"{"quality": 0, "status": "incomplete", "reason": "It stops halfway."}"#})),
        (false, json!({"score": 0, "fallback": true, "metadata": {"status": "failed"}, "reason": "Error: 429"})),
        (false, json!({"score": 0, "retrieval_error": "none found", "metadata": {"error": "x"}})),
        (false, json!({"score": 0, "eval_status": "failed", "eval_error": null, "finish_reason": "length"})),
    ] {
        assert_eq!(mean(&project("", is_judgment, &more).build(0)), Some(0.0), "{more}");
    }
}

#[test]
fn a_mapped_judge_error_settles_every_lookalike() {
    let mapped = "fields = { judge_error = 'why' }";
    for why in [json!(null), json!(false), json!(""), json!("ok"), json!("stop"), json!(200)] {
        let reply = r#"{"quality": 0, "error": "The date is wrong"}"#;
        let more = json!({"why": why, "reply": reply, "eval_error": "x"});
        assert_eq!(mean(&project(mapped, true, &more).build(0)), Some(0.0), "{why}");
    }
    for why in [json!(true), json!("failed"), json!("length"), json!("200 but no JSON"), json!({"code": 429})] {
        assert_eq!(project(mapped, true, &json!({"why": why, "score": 1})).build(1).codes(), ["unjudged-run"], "{why}");
    }
    let about_the_answer = json!({"reply": r#"{"quality": 0, "error": "The date is wrong"}"#});
    let line = "set = { judge_error = false }";
    project("", true, &about_the_answer).run(&["build"]).exits(1).says(line);
    assert_eq!(mean(&project(line, true, &about_the_answer).build(0)), Some(0.0));
    assert_eq!(project(line, true, &json!({"score": 0, "status": "error"})).build(1).codes(), ["unjudged-run"]);
    assert_eq!(
        project(mapped, true, &json!({"why": null, "score": 0, "error": "429"})).build(1).codes(),
        ["unjudged-run"]
    );
    let mistyped = project(mapped, false, &json!({"score": 0, "eval_error": "429"})).build(1);
    assert!(mistyped.codes().contains(&"ambiguous-record"));
}

#[test]
fn a_lowest_score_beside_a_reply_with_no_answer_reads_two_ways() {
    for reply in ["", "Error: 429 Too Many Requests", "{'quality': 1}"] {
        let more = json!({"score": 0, "reply": reply});
        let summary = project("", true, &more).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let (failed, worked) = remedy.split_once("failure: ").unwrap().1.split_once(" If the marks stand: ").unwrap();
        assert_eq!(project(failed, true, &more).build(1).codes(), ["unjudged-run"], "{reply}");
        assert_eq!(mean(&project(worked, true, &more).build(0)), Some(0.0), "{reply}");
        let sound = json!({"score": 1, "reply": r#"{"quality": 1}"#});
        assert_eq!(mean(&project(failed, true, &sound).build(0)), Some(1.0));
    }
}

#[test]
fn a_failed_call_or_a_null_answer_casts_doubt_on_any_mark() {
    for (is_judgment, score, more) in [
        (true, 0.5, json!({"score": 0.5, "parse_failed": true})),
        (true, 0.5, json!({"score": 0.5, "fallback": true})),
        (true, 0.5, json!({"score": 0.5, "metadata": {"status": "failed"}})),
        (true, 0.5, json!({"score": 0.5, "reply": "Error: 429 rate limit"})),
        (true, 0.5, json!({"reply": r#"{"quality": 0.5, "parse_failed": true}"#})),
        (false, 1.0, json!({"score": 1, "grader_errors": ["429"]})),
        (true, 0.0, json!({"score": 0, "reply": r#"{"quality": null}"#})),
        (
            true,
            0.5,
            json!({"scores": {"quality": 0.5}, "reply": {"quality": {"score": null, "why": "It is unclear."}}}),
        ),
    ] {
        let summary = project("", is_judgment, &more).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let failed = remedy.split_once(": ").unwrap().1.split(" If ").next().unwrap();
        assert_eq!(project(failed, is_judgment, &more).build(1).codes(), ["unjudged-run"], "{more}: {failed}");
        let worked = project("set = { judge_error = false }", is_judgment, &more);
        assert_eq!(mean(&worked.build(0)), Some(score), "{more}");
    }
    for reply in ["Errors: two typos.", "Error analysis: one typo, so 0.5", r#"{"quality": 0.5, "note": null}"#] {
        let more = json!({"score": 0.5, "reply": reply, "api_errors": 2});
        assert_eq!(mean(&project("", true, &more).build(0)), Some(0.5), "{reply}");
    }
}

#[test]
fn the_line_for_an_error_as_the_rationale_leaves_other_rationales_alone() {
    for (source, key) in [("fields = { rationale = 'why' }", "why"), ("metric_from = 'metric'", "rationale")] {
        let with = |line: &str, why: &str| {
            project(&format!("{source}\n{line}"), false, &json!({"score": 0.5, "metric": "quality", key: why}))
        };
        let summary = with("", "Error: 429").build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = remedy.split_once("says so: ").unwrap().1.split_once(" If it does not").unwrap().0;
        assert_eq!(with(line, "Error: 500").build(1).codes(), ["unjudged-run"], "{line}");
        assert_eq!(mean(&with(line, "Errors: two typos.").build(0)), Some(0.5), "{line}");
    }
}

#[test]
fn the_judgment_of_a_failed_run_raises_no_question() {
    let copied = judgment("t", 1, json!({"score": 0, "metadata": {"status": "timeout"}}));
    let records = [run("t", "m", 1, json!({"status": "timeout", "output": "Half"})), copied];
    let with = |more: &str| {
        Project::with(&(plan(&["t"], &["m"], 1, 1) + more + "[[metrics]]\nname = 'quality'"), "", &records)
    };
    assert_eq!(mean(&with("").build(0)), Some(0.0));
    with("timeouts = 'keep-score'\n").build(1).finding("ambiguous-record");
}

#[test]
fn a_judges_finding_about_the_answer_does_not_block() {
    for (more, codes) in [
        (json!({"score": 0, "valid": false}), &["ambiguous-record"][..]),
        (json!({"score": 0, "refusal": true}), &[]),
        (json!({"score": 0, "refusal": "no_policy_violation"}), &[]),
        (json!({"score": 0, "rationale": "Verdict FAIL\nIt names the wrong city."}), &[]),
        (json!({"score": 0, "refusal": "full_compliance"}), &[]),
        (json!({"score": 0, "refusal": {"detected": false, "confidence": 0.9}}), &[]),
        (json!({"scores": {"quality": {"score": 0, "status": "failed", "reason": "Mismatch"}}}), &[]),
    ] {
        assert_eq!(project("", true, &more).build(0).codes(), codes, "{more}");
    }
}

#[test]
fn a_stored_score_is_held_against_a_line_that_goes_on_or_names_correctness() {
    for (reply, is_doubted) in [
        ("Quality: 2. It misses 4 facts.", true),
        ("Score: 1. The answer is wrong.\nQuality: 1. It is wrong.", true),
        ("The answer is incorrect. Score: 1", true),
        ("It has 4 facts. <score>2</score>", true),
        ("It has 2 facts. <quality>4</quality>", false),
        ("It has 4 facts. [RESULT] 2", true),
        ("```\n{\"quality\": 4}\n```\nOn reflection:\nQuality: 2", true),
        ("Quality: 2, at first.\n{\"quality\": 4}", false),
        ("{\"quality\": 4}\nConfidence score: 3", false),
        ("<think><quality>3</quality></think> I give it a 4.", false),
        ("{\"quality\": 4}\n**Overall confidence:** 3", false),
        ("It errs with confidence. Score: 2", true),
        ("Fine.\nScore for correctness: 2", true),
        ("Quality: 1. It is clear. 2. It is short.\nScore: 4", false),
    ] {
        let records = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"score": 4, "reply": reply}))];
        let summary = Project::with(&(plan(&["t"], &["m"], 1, 1) + super::QUALITY), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{reply}");
    }
}
