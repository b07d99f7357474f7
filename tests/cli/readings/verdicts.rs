//! Verdicts whose other fields tell of another winner.

use serde_json::json;

use super::{first_line, is_doubted, with_verdicts};

#[test]
fn a_winner_is_held_against_the_overall_preference() {
    let verdict = |winner: &str| [json!({"preferences": "A", "winner": winner})];
    for agreeing in ["A", "x", "model_a", "someone"] {
        assert!(!is_doubted(&with_verdicts("", &verdict(agreeing)).build(0)));
    }
    for other in ["B", "y", "model_b"] {
        let summary = with_verdicts("", &verdict(other)).build(1);
        let mended = with_verdicts(first_line(&summary), &verdict(other));
        mended.build(0);
        assert_eq!(mended.query("SELECT winner FROM verdicts"), [json!({"winner": "y"})]);
    }
}

#[test]
fn sides_that_were_swapped_must_change_places() {
    let fixed = ["False", "True"].map(|swapped| json!({"preferences": "A", "swapped": swapped}));
    let summary = with_verdicts("", &fixed).build(0);
    let mended = with_verdicts(first_line(&summary), &fixed);
    assert!(!is_doubted(&mended.build(0)));
    let winners = mended.query("SELECT winner FROM verdicts ORDER BY prompt_id");
    assert_eq!(winners, [json!({"winner": "x"}), json!({"winner": "y"})]);
    let as_shown = [fixed[0].clone(), json!({"preferences": "A", "swapped": true, "a": "y", "b": "x"})];
    assert!(!is_doubted(&with_verdicts("", &as_shown).build(0)));
    assert!(!is_doubted(&with_verdicts("", &[json!({"preferences": "A", "consistent_after_swap": true})]).build(0)));
}

#[test]
fn a_reply_that_ends_in_another_verdict_is_doubted() {
    for (stored, reply, code, doubted) in [
        ("tie", "It is close. [[B]]", 1, true),
        ("tie", "Verdict: B", 1, true),
        ("A", "It is close. [[B]]", 0, true),
        ("B", "It is close. [[B]]", 0, false),
        ("tie", "[[C]]", 0, false),
        ("A", "[[C]]", 0, true),
        ("A", "[[A=B]]", 0, true),
        ("tie", "My verdict is: [[A=B]]", 0, false),
        ("A", "[[B>>A]]", 0, true),
        ("A", "[[A>B]]", 0, false),
        ("tie", "[8, 8]", 0, false),
        ("tie", "[-1, -1]", 1, true),
        ("A", "**Better response**: B", 0, true),
        ("A", "Winner: A\nLoser: B", 0, false),
    ] {
        let summary = with_verdicts("", &[json!({"preferences": {"overall": stored}, "reply": reply})]).build(code);
        assert_eq!(is_doubted(&summary), doubted, "{stored}: {reply}");
    }
}

#[test]
fn a_reply_whose_winner_is_not_its_overall_preference_is_no_verdict() {
    for (winner, code) in [("A", 0), ("B", 1)] {
        let reply = json!({"preferences": {"overall": "A"}, "winner": winner}).to_string();
        with_verdicts("", &[json!({"reply": reply})]).build(code);
    }
}

#[test]
fn a_replys_lone_verdict_is_held_against_the_stored_one() {
    for (said, code) in [("tie", 1), ("B", 0)] {
        let verdict = json!({"preferences": "B", "reply": json!({"verdict": said}).to_string()});
        assert_eq!(with_verdicts("", &[verdict]).build(code).codes().contains(&"conflicting-records"), code == 1);
    }
}

#[test]
fn sides_that_a_mapping_crosses_are_a_caution() {
    let verdict = [json!({"tool_a": "x", "tool_b": "y", "preferences": {"overall": "A"}})];
    for (a, b, is_crossed) in [("tool_a", "tool_b", false), ("tool_b", "tool_a", true)] {
        let summary = with_verdicts(&format!("fields = {{ a = '{a}', b = '{b}' }}"), &verdict).build(0);
        assert_eq!(is_doubted(&summary), is_crossed);
    }
}

#[test]
fn a_reply_with_no_verdict_is_doubted_where_the_others_state_theirs() {
    for (usual, doubted) in [("It is fuller. [[A]]", true), ("The first is fuller.", false)] {
        let verdicts =
            [usual, usual, usual, "Please try again in 20s."].map(|it| json!({"preferences": "A", "reply": it}));
        assert_eq!(is_doubted(&with_verdicts("", &verdicts).build(0)), doubted, "{usual}");
    }
}

#[test]
fn a_filter_does_not_make_a_win_of_a_tie() {
    let filter = r#"jq = '.preferences = if .winner == "model_a" then "B" else "A" end'"#;
    with_verdicts(filter, &[json!({"winner": "model_a"})]).build(0);
    assert!(is_doubted(&with_verdicts(filter, &[json!({"winner": "tie (bothbad)"})]).build(1)));
}

#[test]
fn one_pairs_file_is_not_another_pairs() {
    for (paths, doubted) in
        [(["y_vs_x", "z_vs_x"], false), (["one", "two"], false), (["one", "one"], true), (["z_vs_x", "y_vs_x"], true)]
    {
        let runs = ["x", "y", "z"].map(|tool| crate::support::run(tool, "m", 1, json!({})));
        let project = crate::support::Project::with(&crate::support::plan(&["x", "y", "z"], &["m"], 1, 1), "", &runs);
        for (path, tool) in paths.into_iter().zip(["y", "z"]) {
            let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "preferences": "A"});
            project.write_lines(&format!("{path}.jsonl"), &[verdict]);
            let source = format!("\n[[sources]]\npath = '{path}.jsonl'\nset = {{ a = '{tool}', b = 'x' }}\n");
            project.append("bench-report.toml", &source);
        }
        assert_eq!(is_doubted(&project.build(0)), doubted, "{paths:?}");
    }
}

#[test]
fn sides_that_unread_fields_give_the_other_way_round_are_a_caution() {
    for (first, second, line, doubted) in
        [("y", "x", "", true), ("x", "y", "", false), ("y", "x", "jq = 'del(.tool_a)'", false)]
    {
        let verdict = json!({"tool_a": first, "tool_b": second, "preferences": "A"});
        assert_eq!(is_doubted(&with_verdicts(line, &[verdict]).build(0)), doubted);
    }
}

#[test]
fn a_placeholder_verdict_of_a_forfeited_pair_is_not_asked_about() {
    for (statuses, code) in [(["timeout", "ok"], 0), (["ok", "error"], 0), (["ok", "ok"], 1)] {
        let project = with_verdicts("", &[json!({"preferences": "tie", "skipped": true})]);
        let runs = [0, 1].map(|at| crate::support::run(["x", "y"][at], "m", 1, json!({"status": statuses[at]})));
        project.write_lines("own.jsonl", &runs);
        assert_eq!(is_doubted(&project.build(code)), code == 1, "{statuses:?}");
    }
}

#[test]
fn a_verdict_is_held_against_what_its_reply_prefers() {
    for (own, reply, code) in [
        ("A", json!({"preferred": "tie"}), 1),
        ("A", json!({"better_answer": "B"}), 1),
        ("A", json!({"preferred_response": "A"}), 0),
        ("tie", json!({"verdict": "A=B"}), 0),
    ] {
        let summary = with_verdicts("", &[json!({"preferences": own, "reply": reply.to_string()})]).build(code);
        assert_eq!(
            (summary.codes().contains(&"conflicting-records"), is_doubted(&summary)),
            (code == 1, false),
            "{reply}"
        );
    }
}
