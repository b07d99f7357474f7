//! What a source's own settings put in place of what its records say, or leave unsaid.

use serde_json::{Value, json};

use crate::support::{Project, Summary, plan, run};

const DOUBTED: &[&str] = &["ambiguous-record"];

fn with_run(source: &str, more: &Value) -> Summary {
    Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, more.clone())]).build(0)
}

/// A verdict on each prompt, of `x` as A and `y` as B unless it says otherwise.
fn with_verdicts(source: &str, verdicts: &[Value]) -> Project {
    let project = Project::new();
    let (mut runs, mut all) = (Vec::new(), Vec::new());
    for (more, n) in verdicts.iter().zip(1..) {
        runs.extend(["x", "y"].map(|tool| run(tool, "m", n, json!({}))));
        let mut verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "x", "b": "y"});
        verdict.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        all.push(verdict);
    }
    project.write_lines("own.jsonl", &runs);
    project.write_lines("verdicts.jsonl", &all);
    let sources = format!("[[sources]]\npath = 'own.jsonl'\n[[sources]]\npath = 'verdicts.jsonl'\n{source}");
    project.write("bench-report.toml", plan(&["x", "y"], &["m"], verdicts.len(), 1) + &sources);
    project
}

fn is_doubted(summary: &Summary) -> bool {
    summary.codes().contains(&"ambiguous-record")
}

/// The first line that the remedy offers.
fn first_line(summary: &Summary) -> &str {
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    &remedy[remedy.find("jq = ").unwrap()..remedy.rfind(" If ").unwrap()]
}

#[test]
fn a_score_that_a_filter_makes_of_a_gap_is_a_caution() {
    for (filter, more) in [
        (".score //= 0", json!({"score": null})),
        (".score = (.grade // 0.5)", json!({})),
        (".score = (.grade // false)", json!({"grade": null})),
        (".score = (try (.grade | tonumber) catch 0)", json!({"grade": "N/A"})),
        (r#".score = ({right: 1}[.grade // ""] // 0)"#, json!({})),
        (r#".score = (.grade == "right")"#, json!({"grade": null})),
        (r#".score = (.grade != "wrong")"#, json!({"grade": "parse_error"})),
        (r#".score = if .grade == "right" then 1 elif .grade == "half" then 0.5 else 0 end"#, json!({"grade": ""})),
        (r#"if .grade == "right" then .score = 1 else .score = 0 end"#, json!({"grade": "Error: 429"})),
    ] {
        assert_eq!(with_run(&format!("jq = '{filter}'"), &more).codes(), DOUBTED, "{filter}");
    }
}

#[test]
fn a_default_that_decides_no_score_is_not_doubted() {
    for (filter, more) in [
        (".score //= 0", json!({"score": 1})),
        (".score //= 0", json!({"status": "timeout"})),
        (".score = (.grade // 0)", json!({"grade": false})),
        (".score = .a + (.b // 0)", json!({"a": 1})),
        (".temperature //= 0", json!({"score": 1})),
        (r#".score = (.grade == "right")"#, json!({"grade": "factual_error"})),
        (r#".score = (.answer == "yes")"#, json!({"answer": null})),
        (r#".score = if .cause == "spam" then 0 else .score end"#, json!({"score": 1})),
        (".score = if .score == null then 0 else .score end", json!({"score": null})),
    ] {
        assert!(with_run(&format!("jq = '{filter}'"), &more).codes().is_empty(), "{filter}");
    }
}

#[test]
fn a_last_else_does_not_make_a_tie_of_a_judge_that_said_nothing() {
    let filter = r#"jq = '.preferences = if .best == .a then "A" elif .best == .b then "B" else "tie" end'"#;
    for (best, doubted) in [(json!(null), true), (json!("ERROR"), true), (json!("neither"), false), (json!("y"), false)]
    {
        assert_eq!(is_doubted(&with_verdicts(filter, &[json!({"best": best})]).build(0)), doubted, "{best}");
    }
}

#[test]
fn a_winner_is_held_against_the_overall_preference() {
    let verdict = |winner: &str| [json!({"preferences": {"overall": "A"}, "winner": winner})];
    for agreeing in ["A", "x", "someone"] {
        assert!(!is_doubted(&with_verdicts("", &verdict(agreeing)).build(0)));
    }
    for other in ["B", "y"] {
        let summary = with_verdicts("", &verdict(other)).build(1);
        let mended = with_verdicts(first_line(&summary), &verdict(other));
        mended.build(0);
        assert_eq!(mended.query("SELECT winner FROM verdicts"), [json!({"winner": "y"})]);
    }
}

#[test]
fn sides_that_were_swapped_must_change_places() {
    let fixed = [false, true].map(|swapped| json!({"preferences": "A", "swapped": swapped}));
    let summary = with_verdicts("", &fixed).build(0);
    let mended = with_verdicts(first_line(&summary), &fixed);
    assert!(!is_doubted(&mended.build(0)));
    let winners = mended.query("SELECT winner FROM verdicts ORDER BY prompt_id");
    assert_eq!(winners, [json!({"winner": "x"}), json!({"winner": "y"})]);
    let as_shown = [fixed[0].clone(), json!({"preferences": "A", "swapped": true, "a": "y", "b": "x"})];
    assert!(!is_doubted(&with_verdicts("", &as_shown).build(0)));
}

#[test]
fn a_default_does_not_replace_an_id_that_the_filter_left_out() {
    let source = "set = { judge = 'j' }\njq = '{tool, model, prompt_id, score}'";
    assert_eq!(with_run(source, &json!({"score": 1, "judge": "other"})).codes(), DOUBTED);
    assert!(with_run(source, &json!({"score": 1, "judge": "j"})).codes().is_empty());
}

#[test]
fn errors_as_notes_do_not_hide_a_timeout() {
    let late = json!({"score": 1, "timed_out": true});
    let summary = with_run("errors = 'note'", &late);
    let mended = with_run(&format!("errors = 'note'\n{}", first_line(&summary)), &late);
    assert_eq!(mended.cell("t", "m")["runs"]["timeout"], 1);
    assert!(with_run("errors = 'note'", &json!({"score": 1, "timed_out": false})).codes().is_empty());
}
