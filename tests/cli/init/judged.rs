//! A judge's scores and verdicts in files of their own.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, initialised, lines};
use crate::support::Project;

fn answers(tools: [&str; 2]) -> String {
    lines(
        tools,
        12,
        |_, tool, n| json!({"tool": tool, "model": "m", "prompt_id": format!("q{n}"), "output": format!("{tool} on {n}")}),
    )
}

/// The first tool is shown first on the even prompts.
fn with_verdicts(tools: [&str; 2], winner: impl Fn(usize) -> Value) -> Project {
    let verdict = |_, _: &str, n: usize| json!({"model": "m", "prompt_id": format!("q{n}"), "tool_a": tools[n % 2], "tool_b": tools[1 - n % 2], "winner": winner(n)});
    initialised(&[("runs.jsonl", answers(tools)), ("verdicts.jsonl", lines([""], 12, verdict))])
}

#[test]
fn scores_that_lie_apart_from_their_answers_are_judgments() {
    let scores = lines(
        ["old", "new"],
        12,
        |place, tool, n| json!({"tool": tool, "model": "m", "prompt_id": format!("q{n}"), "score": u8::from(n < 3 + 6 * place)}),
    );
    for names in [["runs.jsonl", "grades.jsonl"], ["runs/all.jsonl", "grades/all.jsonl"]] {
        let project = initialised(&[(names[0], answers(["old", "new"])), (names[1], scores.clone())]);
        confirm(&project, "a judge's scores");
        assert_means(&project.build(0), "score", &[0.75, 0.25]);
    }
}

#[test]
fn a_negative_winner_is_not_the_first_side() {
    for (other, code) in [(-1, 1), (2, 0)] {
        let project = with_verdicts(["old", "new"], |n| json!(if n < 8 { 1 } else { other }));
        confirm(&project, "the first side");
        project.build(code);
    }
}

#[test]
fn a_winner_that_is_both_a_tool_and_a_place_is_asked_about() {
    confirm(&with_verdicts(["A", "B"], |_| json!("A")), "A in `winner` is the tool of that name");
    assert!(!with_verdicts(["old", "new"], |_| json!("A")).read(CONFIG).contains("unconfirmed"));
}

#[test]
fn what_would_be_taken_for_the_judges_own_is_named() {
    let scores = lines(
        ["old", "new"],
        12,
        |_, tool, n| json!({"tool": tool, "model": "m", "prompt_id": format!("q{n}"), "score": n % 2, "latency_ms": 90 + n}),
    );
    let project = initialised(&[("runs.jsonl", answers(["old", "new"])), ("metrics.jsonl", scores)]);
    confirm(&project, "with the judge's own `latency_ms`");
}

#[test]
fn versions_that_are_one_number_are_two_sides() {
    let row = |n: usize| format!("q{n},{},4.10\n", ["4.1,4.10", "4.10,4.1"][n % 2]);
    let project = initialised(&[(
        "battles.csv",
        format!("question_id,model_a,model_b,winner\n{}", String::from_iter((0..12).map(row))),
    )]);
    confirm(&project, "the first side");
    let summary = project.build(0);
    let pair = &summary.list("pairwise")[0];
    assert_eq!(pair[if pair["a"]["tool"] == "4.10" { "wins" } else { "losses" }], 12);
}
