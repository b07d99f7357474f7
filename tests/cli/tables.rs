//! Stored tables open in later releases, and in other engines.

use std::process::Command;

use serde_json::{Value, json};

use crate::outputs::strip_publishing;
use crate::support::{Project, Ran, merged, repository, run};

/// Later releases may add keys, but what was said must still be said.
#[track_caller]
fn assert_still_holds(then: &Value, now: &Value, path: &str) {
    match then {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| assert_still_holds(value, &now[key], &format!("{path}.{key}")))
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_still_holds(item, &now[index], &format!("{path}[{index}]")));
        }
        _ => assert_eq!(then, now, "{path}"),
    }
}

#[test]
fn version_1_tables_still_open_and_give_the_same_figures() {
    let project = Project::new();
    project.copy(&repository("tests/format-1/reports"), "reports");
    let then = project.summary("reports");
    // One of its runs has a score of its own among the judge's, which that release let through.
    project.run(&["report"]).exits(1).says("error[mixed-scorers]");
    let now = project.summary("reports");
    assert_eq!(now.codes(), [&["mixed-scorers", "claim-not-supported"][..], &then.codes()].concat());
    for (key, value) in then.0.as_object().unwrap() {
        if !["publishable", "claims", "findings"].contains(&key.as_str()) {
            assert_still_holds(value, &now.0[key], key);
        }
    }
    for table in project.path("reports/tables").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = table.file_stem().unwrap().to_str().unwrap();
        // Text that cannot be read always blocks, so a publishable set has none.
        assert_eq!(project.query(&format!("SELECT * FROM {name}")).is_empty(), name == "rejected", "{name}");
    }
}

#[test]
fn values_come_back_whole_across_pages_and_full_dictionaries() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut text = |most: usize| match rng.usize(..8) {
        0 => None,
        _ => Some(String::from_iter((0..rng.usize(1..most)).map(|_| rng.lowercase()))),
    };
    // Each half has over a mebibyte of distinct `harness` labels, which is more than a dictionary takes.
    let values = (1..=600).map(|n| {
        let output = if n % 50 == 0 { Some(String::new()) } else { text(if n == 300 { 900_000 } else { 4000 }) };
        json!({"output": output, "harness": text(12_000), "tokens": (n > 400).then_some(f64::from(n)), "cold": n > 1})
    });
    let values: Vec<Value> = values.collect();
    let records = values.iter().zip(1..).map(|(more, n)| merged(run("t", "m", n, more.clone()), json!({"score": 1})));
    let project = Project::with("", "", &Vec::from_iter(records));
    project.run(&["ingest"]);
    let sql =
        "SELECT output, harness, tokens, cold FROM runs r JOIN outputs o ON r.record_id = o.record_id ORDER BY line";
    assert!(project.query(sql) == values);
}

pub fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or_else(|| "python3".into()))
}

#[test]
#[ignore = "needs Python with perf/requirements.txt; set PYTHON to choose it"]
fn the_tables_open_in_duckdb_polars_and_pyarrow() {
    let project = Project::copy_of(&repository("benchmark/search"));
    strip_publishing(&project);
    project.build(0);
    Ran::of(python().arg(repository("perf/engines.py")).arg(project.path("")))
        .exits(0)
        .says("17 tables, 3 engines, 2 equal means");
}

#[test]
#[ignore = "needs Python with perf/requirements.txt; set PYTHON to choose it"]
fn the_speed_comparison_runs_and_its_peers_agree() {
    let work = Project::new();
    let mut command = python();
    command.arg(repository("perf/compare.py")).args([
        "--binary",
        crate::support::BINARY,
        "--prompts",
        "100",
        "--rounds",
        "1",
        "--work",
    ]);
    Ran::of(command.arg(work.path(""))).exits(0).says("10,000 runs");
}
