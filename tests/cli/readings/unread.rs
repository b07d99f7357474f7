//! Fields that no mapping reads, and that contradict what is counted.

use serde_json::json;

use super::{is_doubted, with_run, with_runs, with_verdicts};
use crate::support::{Project, plan, run};

#[test]
fn a_run_that_says_in_passing_that_it_is_no_answer_is_doubted() {
    for (more, doubted) in [
        (json!({"score": 1, "dry_run": true}), true),
        (json!({"score": 1, "dry_run": false}), false),
        (json!({"score": 0, "answer": "[ERROR] Connection refused"}), true),
        (json!({"score": 0, "output": "TIMEOUT"}), true),
        (json!({"score": 0, "answer": "Timeout is in seconds"}), false),
        (json!({"score": 0, "output": "litellm.RateLimitError: slow down"}), true),
        (json!({"score": 0, "output": " Paris\n", "expected": "Paris"}), true),
        (json!({"score": 1, "output": "", "expected": "Paris"}), true),
        (json!({"score": 1, "output": "", "expected": ""}), false),
        (json!({"score": 0, "output": "Credit balance is too low"}), true),
        (json!({"score": 0, "status": "ok", "response": {"error": {"type": "overloaded_error"}}}), true),
        (json!({"score": 0, "status": "ok", "response": {"error": null}}), false),
        (json!({"score": 0, "output": " Lyon\n", "expected": "Paris"}), false),
        (json!({"score": 0, "output": "{oops", "reason": "Expecting value: line 1 column 2"}), false),
        (json!({"score": 0, "reason": "TimeoutError: the solution took over 3 s"}), false),
        (json!({"score": 1, "latency_ms": 4, "docker_image": {"cached": true}}), false),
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
        ("parts_missing", "", false),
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
        assert_eq!(is_doubted(&Project::with("", "jq = '.results[]'", &[file]).build(0)), doubted);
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
fn a_win_that_a_filter_makes_of_a_tie_is_doubted_under_any_name() {
    let source = r#"jq = '.preferences = if .result == .a then "A" else "B" end'"#;
    with_verdicts(source, &[json!({"result": "tie"})]).build(0).finding("ambiguous-record");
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
fn a_tie_that_a_filter_makes_of_an_indeterminate_is_doubted() {
    let source = r#"jq = '.preferences = if .winner == .a then "A" elif .winner == .b then "B" else "tie" end'"#;
    for (winner, doubted) in [("indeterminate", true), ("tie", false)] {
        assert_eq!(is_doubted(&with_verdicts(source, &[json!({"winner": winner})]).build(0)), doubted);
    }
}

#[test]
fn a_judge_that_cannot_tell_has_not_failed() {
    for (preference, why, code) in [
        ("indeterminate", "Cannot judge: both lack evidence.", 0),
        ("indeterminate", "Judge error: 429", 1),
        ("tie", "Max retries exceeded", 1),
        ("tie", "All attempts failed: neither agent got the tests to pass", 0),
        ("tie", "Judge returned invalid JSON", 1),
        ("tie", "Max retries exceeded is what both answers explain", 0),
    ] {
        let summary = with_verdicts("", &[json!({"preferences": preference, "rationale": why})]).build(code);
        assert_eq!(is_doubted(&summary), code == 1, "{why}");
    }
}

#[test]
fn a_prompt_that_shows_the_answers_the_other_way_round_is_doubted() {
    let answers = ["The long answer of the first tool", "What the second one had to say"];
    for (shown, doubted) in [([0, 1], false), ([1, 0], true)] {
        let prompt = format!("Answer A:\n{}\nAnswer B:\n{}", answers[shown[0]], answers[shown[1]]);
        let project = with_verdicts("", &[json!({"preferences": "A", "judge_prompt": prompt})]);
        project.write_lines("own.jsonl", &[0, 1].map(|at| run(["x", "y"][at], "m", 1, json!({"output": answers[at]}))));
        assert_eq!(is_doubted(&project.build(0)), doubted);
    }
}

#[test]
fn a_run_that_names_the_tool_of_another_source_is_doubted() {
    for (conditions, doubted) in [(["b", "a"], true), (["a", "b"], false)] {
        let project = Project::new();
        let mut config = plan(&["a", "b"], &["m"], 1, 1);
        for (at, (tool, condition)) in ["a", "b"].into_iter().zip(conditions).enumerate() {
            project.write_lines(
                &format!("{at}.jsonl"),
                &[json!({"model": "m", "prompt_id": "q1", "score": at, "condition": condition})],
            );
            config += &format!("[[sources]]\npath = '{at}.jsonl'\nset = {{ tool = '{tool}' }}\n");
        }
        project.write("bench-report.toml", config);
        assert_eq!(is_doubted(&project.build(0)), doubted);
    }
}

#[test]
fn either_of_two_lanes_has_a_win_rate_of_its_own() {
    let project = with_verdicts("", &["A", "A", "A", "B"].map(|it| json!({"preferences": it})));
    project.edit(
        "bench-report.toml",
        "[plan]",
        "methodology = 'https://example.org/m'\n[publish]\nfiles = ['README.md']\n[plan]",
    );
    let value = |tool| format!("{tool}: <!-- bench-report:value tool=\"{tool}\" --><!-- /bench-report:value -->\n\n");
    project.write("README.md", value("x") + &value("y"));
    project.edit("bench-report.toml", r#""x", "y""#, "{ id = 'x', version = '1' }, { id = 'y', version = '1' }");
    project.build(0);
    let readme = project.read("README.md");
    assert!(readme.contains("75% (win rate of x") && readme.contains("25% (win rate of y"), "{readme}");
}
