//! Declared and built-in amounts.

use serde_json::{Value, json};

use super::runs;
use crate::support::{Project, assert_near, plan};

const TURNS: &str = "[[measures]]\nname = \"turns\"\nfield = \"usage.turns\"\n";

fn turns(fields: impl Fn(&str, usize) -> Value) -> Project {
    let config = plan(&["base", "wren"], &["m"], 10, 1) + "baseline = \"base\"\n" + TURNS;
    Project::with(&config, "", &runs(&["base", "wren"], &["m"], 10, |tool, _, prompt| fields(tool, prompt)))
}

#[test]
fn a_declared_measure_gets_every_figure_and_a_ratio() {
    // Wren takes 1 to 10 turns and passes five prompts. The baseline takes twice as many.
    let project = turns(
        |tool, prompt| json!({"score": prompt % 2, "usage": {"turns": prompt * if tool == "base" { 2 } else { 1 }}}),
    );
    let summary = project.build(0);
    let expected =
        json!({"mean": 5.5, "median": 5.5, "p95": 9.55, "total": 55.0, "per_success": 11.0, "runs": 10, "of": 10});
    assert_eq!(summary.cell("wren", "m")["measures"]["turns"], expected);
    let ratio = &summary.list("ratios")[0];
    assert_eq!((&ratio["median"], &ratio["of_totals"], &ratio["favours"]), (&json!(0.5), &json!(0.5), &json!("a")));
    assert_near(&ratio["p"], 2.0 / 1024.0, 1e-9);
    assert!(
        project
            .read("reports/report.md")
            .contains("| m | wren | base | **less, 0.50** (0.50 to 0.50) | 0.50 | 10 of 10 |")
    );
    project.run(&["build"]).exits(0).says("Tool Turns base 11 wren 5.5");
}

#[test]
fn a_measure_that_is_negative_or_no_number_is_refused_at_its_line() {
    for (value, cause) in [(json!(-1), "`usage.turns` is -1, not a number from 0"), (json!("many"), "not a number")] {
        let project = turns(
            |tool, prompt| json!({"score": 1, "usage": {"turns": if (tool, prompt) == ("base", 3) { value.clone() } else { json!(2) }}}),
        );
        project.run(&["build"]).exits(1).says(cause).says("runs.jsonl:3");
    }
}

#[test]
fn a_measure_that_some_runs_lack_is_marked_and_gets_no_ratio() {
    let project =
        turns(|tool, prompt| json!({"score": 1, "usage": {"turns": ((tool, prompt) != ("wren", 4)).then_some(2)}}));
    let summary = project.build(0);
    let figures = &summary.cell("wren", "m")["measures"]["turns"];
    assert_eq!((&figures["runs"], &figures["of"], &figures["per_success"]), (&json!(9), &json!(10), &Value::Null));
    assert_eq!((&summary.finding("partial-figure")["line"], summary.list("ratios").len()), (&json!(14), 0));
    turns(|_, _| json!({"score": 1})).run(&["build"]).exits(0).says("no run has `usage.turns`");
}

#[test]
fn a_measure_may_leave_failed_runs_out() {
    let project = turns(|_, prompt| match prompt {
        1 => json!({"status": "error", "usage": {"turns": 0}}),
        _ => json!({"status": "ok", "score": 1, "usage": {"turns": 10}}),
    });
    assert_eq!(project.build(0).cell("wren", "m")["measures"]["turns"]["mean"], 9.0);
    project.edit("bench-report.toml", "usage.turns\"", "usage.turns\"\nover = \"answers\"");
    assert_eq!(project.build(0).cell("wren", "m")["measures"]["turns"]["mean"], 10.0);
}

#[test]
fn a_measure_cannot_take_a_name_that_is_in_use() {
    for (name, cause) in [("cost_usd", "is built in"), ("Score", "has the name of a column"), ("a.b", "cannot hold")] {
        let project = turns(|_, _| json!({"score": 1}));
        project.edit("bench-report.toml", "name = \"turns\"", &format!("name = {name:?}"));
        project.run(&["build"]).exits(2).says(cause).says("bench-report.toml:7");
    }
}

#[test]
fn cost_per_success_can_reverse_the_order_of_cost() {
    let records = runs(&["cheap", "dear"], &["m"], 10, |tool, _, prompt| match tool {
        "cheap" => json!({"score": u8::from(prompt <= 3), "cost_usd": 0.02}),
        _ => json!({"score": 1, "cost_usd": 0.03}),
    });
    let project = Project::with("", "", &records);
    let summary = project.build(0);
    assert_near(&summary.cell("cheap", "m")["measures"]["cost_usd"]["per_success"], 0.2 / 3.0, 1e-9);
    assert_near(&summary.cell("dear", "m")["measures"]["cost_usd"]["per_success"], 0.03, 1e-9);
    project.run(&["build"]).says("Cost").says("$0.0200");
}

#[test]
fn calls_are_counted_and_a_server_that_was_down_is_told_of() {
    let records = runs(&["counted", "down", "silent"], &["m"], 10, |tool, _, _| match tool {
        "counted" => json!({"score": 1, "tool_calls": 4}),
        "down" => {
            json!({"score": 1, "tool_calls": [{"name": "search", "is_error": true}, {"name": "grep", "result": "x"}]})
        }
        _ => json!({"score": 1, "tool_calls": ["search"]}),
    });
    let project = Project::with("", "", &records);
    let summary = project.build(0);
    let totals =
        |tool| ["calls", "failed_calls"].map(|name| summary.cell(tool, "m")["measures"][name]["total"].as_f64());
    assert_eq!(
        ["counted", "down", "silent"].map(totals),
        [[Some(40.0), None], [Some(20.0), Some(10.0)], [Some(10.0), None]]
    );
    assert!(project.read("reports/summary.md").contains("**Caution:** All 10 calls to search failed"));
}

#[test]
fn a_chart_against_any_measure_rings_what_nothing_beats() {
    let records = runs(&["best", "lean", "poor"], &["m"], 10, |tool, _, prompt| match tool {
        "best" => json!({"score": 1, "usage": {"turns": 9}}),
        "lean" => json!({"score": prompt % 2, "usage": {"turns": 2}}),
        _ => json!({"score": prompt % 2, "usage": {"turns": 3}}),
    });
    let project = Project::with(TURNS, "", &records);
    project.build(0);
    let chart = project.read("reports/charts/score-turns.svg");
    assert_eq!([9, 2, 3].map(|turns| chart.contains(&format!("at {turns}. Nothing beats it"))), [true, true, false]);
    project.edit("bench-report.toml", TURNS, "");
    project.build(0);
    assert!(!project.path("reports/charts/score-turns.svg").exists());
}

#[test]
fn a_latency_of_zero_on_answers_is_a_caution() {
    let records =
        runs(&["a", "b"], &["m"], 8, |tool, _, _| json!({"score": 1, "latency_ms": if tool == "a" { 0 } else { 900 }}));
    let project = Project::with("", "", &records);
    project.build(0);
    assert!(project.read("reports/summary.md").contains("Answers with a latency of 0 count as instant"));
    assert!(project.read("reports/charts/latency.svg").contains("instant"));
}

#[test]
fn the_recipe_for_cost_prices_each_model() {
    let docs = std::fs::read_to_string(crate::support::repository("docs/figures.md")).unwrap().replace("\r\n", "\n");
    let recipe = docs
        .split("### Cost from tokens")
        .nth(1)
        .unwrap()
        .split("```toml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let usage = json!({"score": 1, "input_tokens": 2000, "cached_tokens": 10_000, "output_tokens": 400});
    let project = Project::new();
    project.write("bench-report.toml", recipe);
    project.write_lines("runs.jsonl", &runs(&["t"], &["model-x"], 2, |_, _, _| usage.clone()));
    assert_near(&project.build(0).cell("t", "model-x")["measures"]["cost_usd"]["mean"], 0.006 + 0.003 + 0.006, 1e-12);
    project.write_lines("runs.jsonl", &runs(&["t"], &["unpriced"], 2, |_, _, _| usage.clone()));
    project.run(&["build"]).exits(2).says("no price for unpriced");
}

#[test]
fn a_replaced_attempt_with_no_cost_is_not_free() {
    let mut records = runs(&["t"], &["m"], 3, |_, _, _| json!({"status": "ok", "score": 1, "cost_usd": 1}));
    records.extend(runs(&["t"], &["m"], 1, |_, _, _| json!({"status": "timeout"})));
    let summary = Project::with("", "retries = \"replace-failed\"", &records).build(0);
    let cost = &summary.cell("t", "m")["measures"]["cost_usd"];
    assert_eq!((&cost["runs"], &cost["of"]), (&json!(2), &json!(3)));
}

#[test]
fn a_duration_is_read_in_the_measures_own_unit() {
    for (unit, mean) in [("s", 1.5), ("ms", 1500.0)] {
        let config = plan(&["t"], &["m"], 1, 1) + &format!("[[measures]]\nname = 'wait'\nunit = '{unit}'\n");
        let records = runs(&["t"], &["m"], 1, |_, _, _| json!({"score": 1, "wait": "PT1.5S"}));
        assert_eq!(Project::with(&config, "", &records).build(0).cell("t", "m")["measures"]["wait"]["mean"], mean);
    }
}
