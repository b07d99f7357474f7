//! What a source puts in place of a run's own value.

use serde_json::json;

use super::{DOUBTED, built_with, is_doubted, with_verdicts};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_score_that_a_filter_makes_of_a_gap_is_a_caution() {
    for (filter, more) in [
        (".score //= 0", json!({"score": null})),
        (".score = (.grade // 0.5)", json!({})),
        (".score = (.grade // false)", json!({"grade": null})),
        (".score = (try (.grade | tonumber) catch 0)", json!({"grade": "N/A"})),
        (r#".score = ({right: 1}[.grade // ""] // 0)"#, json!({})),
        (".score = (.grade // 0) / 5", json!({})),
        (".score = 1 - (.wrong // 0)", json!({})),
        (r#".score = (.grade // 0) | .status = if .err == "late" then "timeout" else "ok" end"#, json!({})),
        (r#".score = (.grade // "0" | tonumber)"#, json!({})),
        (r#".score = (.grade == "right")"#, json!({"grade": null})),
        (r#".score = (.grade != "wrong")"#, json!({"grade": "parse_error"})),
        (r#".score = if .grade == "right" then 1 elif .grade == "half" then 0.5 else 0 end"#, json!({"grade": ""})),
        (r#"if .grade == "right" then .score = 1 else .score = 0 end"#, json!({"grade": "Error: 429"})),
    ] {
        assert_eq!(built_with(&format!("jq = '{filter}'"), &more).codes(), DOUBTED, "{filter}");
    }
}

#[test]
fn a_default_that_decides_no_score_is_not_doubted() {
    for (filter, more) in [
        (".score //= 0", json!({"score": 1})),
        (".score //= 0", json!({"status": "timeout"})),
        (".score = (.grade // 0)", json!({"grade": false})),
        (".score = .a + (.b // 0)", json!({"a": 1})),
        (".score = .a - (.penalty // 0)", json!({"a": 1})),
        (".score = if .err // .crash then 0 else 1 end", json!({"err": false, "crash": true})),
        (".score = (.answer and .answer == .gold)", json!({"answer": "no", "gold": "no"})),
        (".score = (.pred and .pred == .gold)", json!({"pred": "no", "gold": "no"})),
        (".score = if .pred and .pred == .gold then 1 else 0 end", json!({"pred": 0, "gold": 0})),
        (".tokens //= 0", json!({"status": "error"})),
        (".temperature //= 0", json!({"score": 1})),
        (r#"if (.type // "run") == "run" then .score = .own end"#, json!({"own": 1})),
        (r#".score = any(.said[]; .name == "search")"#, json!({"said": [{}]})),
        (".score = (.passed and .cheated != true)", json!({"passed": true})),
        (r#".scores.a = {score: 1, rationale: (.why // "none given")}"#, json!({})),
        (r#".score = if .end == "pass" then 1 elif .end == "timeout" then 0 else 0.5 end"#, json!({"end": "timeout"})),
        (r#".score = (.grade == "right")"#, json!({"grade": "factual_error"})),
        (r#".score = (.answer == "yes")"#, json!({"answer": null})),
        (r#".score = if .cause == "spam" then 0 else .score end"#, json!({"score": 1})),
        (".score = if .score == null then 0 else .score end", json!({"score": null})),
    ] {
        assert!(built_with(&format!("jq = '{filter}'"), &more).codes().is_empty(), "{filter}");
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
fn a_files_total_is_not_each_runs() {
    let results = [1, 2].map(|n| run("t", "m", n, json!({"score": 1})));
    for (whole, filter, code, doubted) in [
        (json!({"score": 1}), ".results[] + del(.results)", 1, true),
        (json!({"score": 1}), "del(.results) + .results[]", 0, false),
        (json!({"cost_usd": 2}), "del(.results) + .results[]", 0, true),
        (json!({"temperature": 1}), "del(.results) + .results[]", 0, false),
        (json!({"cost_usd": 2}), "del(.results, .cost_usd) + .results[]", 0, false),
    ] {
        let whole = [merged(whole, json!({"results": results}))];
        let project = Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '{filter}'"), &whole);
        assert_eq!(is_doubted(&project.build(code)), doubted, "{filter}");
    }
}

#[test]
fn a_constant_that_only_some_answers_need_is_a_caution() {
    for (first, second, codes) in [
        (json!({"score": 1}), json!({}), DOUBTED),
        (json!({"score": 1}), json!({"status": "error"}), &[]),
        (json!({}), json!({}), &[]),
    ] {
        let runs = [run("t", "m", 1, first), run("t", "m", 2, second)];
        for source in ["set = { score = 0 }", "fields = { 'scores.own' = 'score' }\nset = { 'scores.own' = 0 }"] {
            assert_eq!(
                is_doubted(&Project::with(&plan(&["t"], &["m"], 2, 1), source, &runs).build(0)),
                codes == DOUBTED
            );
        }
    }
}

#[test]
fn a_status_that_a_lookup_lacks_is_a_caution() {
    let filter = r#".status = {done: "ok", broke: "error"}[.state]"#;
    for (state, ending, doubted) in [("done", "", false), ("late", "", true), ("late", r#" | .status //= "ok""#, false)]
    {
        let summary = built_with(&format!("jq = '{filter}{ending}'"), &json!({"score": 0, "state": state}));
        assert_eq!(is_doubted(&summary), doubted, "{state}");
    }
}

#[test]
fn a_flag_with_no_value_is_a_gap_where_others_say_false() {
    let is_doubted_with = |filter: &str, second: &serde_json::Value, status: &str| {
        let runs =
            [run("t", "m", 1, json!({"wrong": null, "status": status})), run("t", "m", 2, json!({"wrong": second}))];
        is_doubted(&Project::with(&plan(&["t"], &["m"], 2, 1), &format!("jq = '.score = ({filter})'"), &runs).build(0))
    };
    for filter in [".wrong != true", ".wrong | not", "if .wrong then 0 else 1 end"] {
        assert!(is_doubted_with(filter, &json!(false), "ok"), "{filter}");
        assert!(!is_doubted_with(filter, &json!(true), "ok") && !is_doubted_with(filter, &json!(false), "error"));
    }
    assert!(!is_doubted_with("(.wrong | IN(true)) | not", &json!(false), "ok"));
}

#[test]
fn a_flag_goes_by_its_whole_path() {
    let runs = [(1, json!({"is-ok": false}), json!({})), (2, json!({"is-ok": true}), json!({"is-ok": null}))];
    let runs = runs.map(|(n, exact, extra)| run("t", "m", n, json!({"exact": exact, "extra": extra})));
    let built = |runs: &[_]| {
        Project::with(&plan(&["t"], &["m"], 2, 1), r#"jq = '.score = (.exact["is-ok"] or .extra["is-ok"])'"#, runs)
            .build(0)
    };
    assert!(!is_doubted(&built(&runs)));
    let summary = built(&[runs[0].clone(), run("t", "m", 2, json!({}))]);
    assert!(
        summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains(r#"(."exact"."is-ok" | IN(true))"#)
    );
}
