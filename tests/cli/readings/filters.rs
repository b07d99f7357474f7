//! No figure rests on what jq makes of text, null or 0.

use serde_json::json;

use super::{is_doubted, mean, stored, with_csv, with_run};
use crate::support::{Project, plan, run};

#[test]
fn no_score_rests_on_how_jq_orders_what_is_no_number() {
    let filters =
        [".score |= (. >= 0.5)", ".score |= (. > 0.5 and . <= 1)", ".scores.score = (0.5 < .score) | del(.score)"];
    for source in filters.map(|filter| format!("jq = '{filter}'")) {
        for score in [json!("N/A"), json!("0.3"), json!(true), json!(null)] {
            with_run(&source, json!({"score": score})).build(1).finding("ambiguous-record");
        }
        with_csv(&source, "score;other", "N/A;#REF!").build(1).finding("ambiguous-record");
        assert_eq!(mean(&with_run(&source, json!({"score": 0.7})).build(0)), Some(1.0));
    }
    let summary = with_run("jq = '.score |= (. >= 0.5)'", json!({"score": "N/A"})).build(1);
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    let lines = Vec::from_iter(remedy.split('\'').skip(1).step_by(2).map(|filter| format!("jq = '{filter}'")));
    let projects: [fn(&str) -> Project; 2] =
        [|line| with_csv(line, "score", "N/A"), |line| with_run(line, json!({"score": "N/A"}))];
    for with in projects {
        assert_eq!(with(&lines[0]).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with(&lines[1]).build(0)), Some(0.0));
    }
    for filter in ["select(.http < 400)", r#".status = if .http >= 400 then "error" else "ok" end"#] {
        with_run(&format!("jq = '{filter}'"), json!({"score": 1, "http": "200"})).run(&["build"]).says("tonumber");
    }
}

#[test]
fn such_an_order_stands_where_no_figure_is_made_up_by_it() {
    for (source, more, score) in [
        ("jq = '.score |= (. >= 0.5)'", json!({"status": "error", "score": "N/A"}), 0.0),
        ("jq = '.score |= (. >= 0.5)'\nerrors = 'fail'", json!({"error": "It crashed."}), 0.0),
        (r#"jq = '.score |= (. >= 0.5 and type == "number")'"#, json!({"score": "N/A"}), 0.0),
        (r#"jq = '.status = if .http >= 400 then "error" else "ok" end'"#, json!({"score": 1}), 1.0),
        ("jq = 'select(.retries < 3)'", json!({"score": 1}), 1.0),
        ("jq = '.unread = (.size > 3)'", json!({"score": 1, "size": "large"}), 1.0),
        (r#"jq = '.score = (.day >= "2026-01")'"#, json!({"day": "2026-02"}), 1.0),
    ] {
        assert_eq!(mean(&with_run(source, more).build(0)), Some(score), "{source}");
    }
    let source = "jq = '.score |= if . >= 0.5 then 1 elif . == null then null else 0 end'";
    assert_eq!(with_run(source, json!({"score": null})).build(1).codes(), ["unjudged-run"]);
}

#[test]
fn no_score_rests_on_two_absent_fields_being_equal_or_on_one_value_in_two_types() {
    let (filter, strict) = ("jq = '.score = (.got == .due)'", "jq = '.score = ([.got] == [.due])'");
    for (more, by_type) in
        [(json!({}), 1.0), (json!({"got": "3", "due": 3}), 0.0), (json!({"got": 1, "due": true}), 0.0)]
    {
        assert_eq!(with_run(filter, more.clone()).build(1).codes(), ["ambiguous-record"], "{more}");
        assert_eq!(mean(&with_run(strict, more).build(0)), Some(by_type));
    }
    for (source, more, score) in [
        (filter, json!({"got": "4", "due": 3}), 0.0),
        (filter, json!({"due": 3}), 0.0),
        (filter, json!({"status": "error"}), 0.0),
        ("jq = '.score = (.got != .due)'", json!({"got": 4, "due": 3}), 1.0),
        ("jq = '.score = (.fault == null)'", json!({}), 1.0),
        ("jq = '.score = (.got == true or .got == 1)'", json!({"got": 1}), 1.0),
    ] {
        assert_eq!(mean(&with_run(source, more).build(0)), Some(score), "{source}");
    }
    let late = r#"jq = 'if .http == 429 then .status = "error" end'"#;
    with_run(late, json!({"score": 1, "http": "429"})).run(&["build"]).says("IN(");
}

#[test]
fn no_status_rests_on_0_being_true() {
    for test in [".worked", ".worked and .score", "(.worked | not) | not"] {
        let source = format!(r#"jq = '.status = if {test} then "ok" else "error" end'"#);
        for worked in [json!(0), json!("no")] {
            assert_eq!(with_run(&source, json!({"score": 1, "worked": worked})).build(1).codes(), ["ambiguous-record"]);
        }
        for (worked, score) in [(json!(1), 1.0), (json!(false), 0.0)] {
            assert_eq!(mean(&with_run(&source, json!({"score": 1, "worked": worked})).build(0)), Some(score));
        }
    }
    let answered = r#"jq = '.status = if .output then "ok" else "error" end'"#;
    assert_eq!(mean(&with_run(answered, json!({"score": 1, "output": "no"})).build(0)), Some(1.0));
    assert_eq!(with_run(answered, json!({"score": 0, "output": ""})).build(1).codes(), ["ambiguous-record"]);
    let present = with_run("jq = 'if .used then .tokens = .used end'", json!({"score": 1, "used": 0}));
    assert_eq!(stored(&present, "tokens").as_f64(), Some(0.0));
}

#[test]
fn a_sum_with_an_absent_part_blocks_a_score_and_is_a_caution_on_an_amount() {
    assert_eq!(with_run("jq = '.score = (.a + .b) / 2'", json!({"a": 1})).build(1).codes(), ["ambiguous-record"]);
    let folded = "jq = '.score = reduce . as $it (0; . + ($it.a + $it.b) / 2)'";
    assert_eq!(with_run(folded, json!({"a": 1})).build(1).codes(), ["ambiguous-record"]);
    assert_eq!(mean(&with_run("jq = '.score = (.a + (.b // 0)) / 2'", json!({"a": 1})).build(0)), Some(0.5));
    for (sum, codes) in [
        (".b + .a", &["ambiguous-record"][..]),
        ("(.b // 0) + .a", &[]),
        ("reduce . as $it ({}; .[$it.tool] = .[$it.tool] + $it.a) | .t", &[]),
        ("reduce . as $it ({}; .n = .n + $it.a) | .n", &[]),
    ] {
        let project = with_run(&format!("jq = '.tokens = ({sum})'"), json!({"score": 1, "a": 300}));
        assert_eq!((project.build(0).codes(), stored(&project, "tokens").as_f64()), (codes.to_vec(), Some(300.0)));
    }
}

#[test]
fn each_amount_with_an_absent_part_has_its_caution() {
    let config = plan(&["t"], &["m"], 1, 1) + "[[measures]]\nname = 'steps'\n";
    let source = "jq = '.tokens = .a + .b | .cost_usd = .a + .b | .steps = .a + .b'";
    let summary = Project::with(&config, source, &[run("t", "m", 1, json!({"score": 1, "a": 3}))]).build(0);
    assert_eq!(summary.list("findings").len(), 3);
}

#[test]
fn a_false_override_does_not_give_way_unsaid() {
    for (own, other, code) in [(json!(false), true, 1), (json!(false), false, 0), (json!(null), true, 0)] {
        let runs = [run("t", "m", 1, json!({"own": own, "other": other}))];
        for filter in
            [format!("({}.own // .other)", ".first // ".repeat(30)), "if .own // .other then 1 else 0 end".into()]
        {
            let project = Project::with(&plan(&["t"], &["m"], 1, 1), &format!("jq = '.score = {filter}'"), &runs);
            assert_eq!(is_doubted(&project.build(code)), code == 1, "{filter}");
        }
    }
}

#[test]
fn no_score_rests_on_a_zero_that_and_or_not_take_as_true() {
    for filter in ["if .a and .b then 1 else 0 end", "(.a and .b)", "(.b | not)"] {
        for (b, code) in [(json!(0), 1), (json!(false), 0), (json!(1), 0)] {
            let runs = [run("t", "m", 1, json!({"a": 1, "b": b}))];
            Project::with(&plan(&["t"], &["m"], 1, 1), &format!("jq = '.score = {filter}'"), &runs).build(code);
        }
    }
}

#[test]
fn no_score_rests_on_the_case_of_a_grade() {
    for (filter, code) in
        [(r#".grade == "pass""#, 1), (r#".grade == "pass" or .grade == "Pass""#, 0), (".grade == .gold", 0)]
    {
        with_run(&format!("jq = '.score = ({filter})'"), json!({"grade": "Pass", "gold": "pass"})).build(code);
    }
    with_run(r#"jq = '.status = if .pred then "ok" else "error" end'"#, json!({"pred": "F", "score": 1})).build(0);
}
