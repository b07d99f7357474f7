//! Fields that no mapping reads, and that contradict what is counted.

use serde_json::{Value, json};

use super::{is_doubted, with_run, with_verdicts};
use crate::support::{Project, Summary, plan, run};

fn with_runs(source: &str, runs: &[Value]) -> Summary {
    let records = Vec::from_iter(runs.iter().zip(1..).map(|(more, n)| run("t", "m", n, more.clone())));
    Project::with(&plan(&["t"], &["m"], runs.len(), 1), source, &records).build(0)
}

#[test]
fn a_run_that_says_in_passing_that_it_is_no_answer_is_doubted() {
    for (more, doubted) in [
        (json!({"score": 1, "dry_run": true}), true),
        (json!({"score": 1, "dry_run": false}), false),
        (json!({"score": 0, "answer": "[ERROR] Connection refused"}), true),
        (json!({"score": 0, "output": "TIMEOUT"}), true),
        (json!({"score": 0, "answer": "Timeout is in seconds"}), false),
        (json!({"score": 0, "output": "", "tokens": 0}), true),
        (json!({"score": 0, "output": "", "tokens": 90}), false),
        (json!({"score": 0, "reasoning": "Could not parse judge output"}), true),
        (json!({"score": 0, "reasoning": "Expecting value: line 1 column 1 (char 0)"}), true),
        (json!({"score": 0, "reasoning": "Error: Connection error."}), true),
        (json!({"score": 0, "reason": "AssertionError: expected 429"}), false),
        (json!({"score": 1, "latency_ms": 4, "metadata": {"cached": true}}), true),
        (json!({"score": 1, "latency_ms": 4, "usage": {"cached": 1}, "config": {"cached": true}}), false),
    ] {
        assert_eq!(is_doubted(&with_run("", more.clone()).build(0)), doubted, "{more}");
    }
}

#[test]
fn a_false_success_is_a_failure_if_wrong_answers_have_a_true_one() {
    for (wrong, doubted) in [(true, true), (false, false)] {
        let runs = [(1, true), (0, wrong), (0, false)].map(|(score, it)| json!({"score": score, "success": it}));
        let summary = with_runs("", &runs);
        assert_eq!(is_doubted(&summary), doubted);
        if doubted {
            let failed = with_runs(super::first_line(&summary), &runs);
            assert!(failed.codes().is_empty());
            crate::support::assert_near(&failed.cell("t", "m")["error_rate"], 1.0 / 3.0, 1e-9);
        }
    }
}

#[test]
fn one_score_for_right_and_wrong_is_doubted() {
    let runs = ["CORRECT", "INCORRECT", "INCORRECT"].map(|it| json!({"verdict": it}));
    assert!(is_doubted(&with_runs(r#"jq = '.score = (.verdict | contains("CORRECT"))'"#, &runs)));
    assert!(!is_doubted(&with_runs(r#"jq = '.score = (.verdict == "CORRECT")'"#, &runs)));
}

#[test]
fn a_word_in_a_filter_that_the_records_spell_otherwise_is_doubted() {
    let source = |note: &str| {
        format!(r#"jq = '.score = if .grade == "incorrect" then 0 elif .grade == "partial" then 0.5 else 1 end{note}'"#)
    };
    for (third, note, doubted) in [
        ("partially_correct", "", true),
        ("partially_correct", r#" # "partially_correct""#, false),
        ("partial", "", false),
        ("correct", "", false),
    ] {
        let runs = ["correct", "incorrect", third].map(|it| json!({"grade": it}));
        assert_eq!(is_doubted(&with_runs(&source(note), &runs)), doubted, "{third}");
    }
}

#[test]
fn a_file_that_says_it_is_unfinished_is_doubted() {
    for (header, doubted) in [
        (json!({"completed": false}), true),
        (json!({"total_questions": 50}), true),
        (json!({"completed": true, "total_questions": 2}), false),
    ] {
        let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
        let file = crate::support::merged(header, json!({"results": results}));
        let summary = Project::with(&plan(&["t"], &["m"], 2, 1), "jq = '.results[]'", &[file]).build(0);
        assert_eq!(is_doubted(&summary), doubted);
    }
}

#[test]
fn a_judge_that_only_the_files_headers_name_is_not_lost() {
    for (second, doubted) in [("plover-2", true), ("plover-1", false)] {
        let files = [("a", "plover-1"), ("b", second)]
            .map(|(tool, judge)| json!({"judge_model": judge, "results": [run(tool, "m", 1, json!({"score": 1}))]}));
        let summary = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "jq = '.results[]'", &files).build(0);
        assert_eq!(is_doubted(&summary), doubted);
    }
}

#[test]
fn a_shuffle_that_contradicts_the_sides_is_doubted() {
    for (shuffle, doubted) in [
        (json!({"label_map": {"A": "y", "B": "x"}}), true),
        (json!({"order": ["y", "x"]}), true),
        (json!({"shown_first": "y"}), true),
        (json!({"label_map": {"A": "x", "B": "y"}, "ranking": ["y", "x"]}), false),
    ] {
        let verdict = crate::support::merged(json!({"preferences": "B"}), shuffle);
        assert_eq!(is_doubted(&with_verdicts("", &[verdict]).build(0)), doubted);
    }
}

#[test]
fn a_filter_may_not_make_a_win_of_a_tie_under_any_name() {
    let source = r#"jq = '.preferences = if .result == .a then "A" else "B" end'"#;
    with_verdicts(source, &[json!({"result": "tie"})]).build(1).finding("ambiguous-record");
    assert!(with_verdicts(source, &[json!({"result": "y"})]).build(0).codes().is_empty());
}

#[test]
fn no_winner_beside_a_flag_for_a_tie_is_a_tie() {
    for (is_tie, code) in [(true, 0), (false, 1)] {
        let reply = json!({"winner": null, "is_tie": is_tie}).to_string();
        let summary = with_verdicts("", &[json!({"preferences": "tie", "reply": reply})]).build(code);
        assert_eq!(is_doubted(&summary), !is_tie);
    }
}

#[test]
fn runs_that_no_call_served_are_told() {
    let calling = |call: &Value| json!({"score": 0, "tool_calls": [call]});
    let sound = json!({"name": "search", "result": "A page"});
    for (call, runs, told) in [
        (json!({"name": "search", "is_error": true}), 3, true),
        (json!({"name": "search", "is_error": true}), 2, false),
        (json!({"name": "search", "is_error": false, "result": "Error: 401 Unauthorized"}), 1, true),
        (json!({"name": "search", "result": {"error": {"code": 429}}}), 1, true),
        (json!({"name": "search", "result": "Error: no such page"}), 3, false),
        (json!({"name": "search", "result": {"error": null, "text": "A connection"}}), 3, false),
    ] {
        let all = Vec::from_iter((0..10).map(|n| calling(if n < runs { &call } else { &sound })));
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
