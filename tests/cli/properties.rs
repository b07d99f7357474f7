//! What must hold for any benchmark.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Project, Summary, assert_near, plan, run};

const TOOLS: [&str; 2] = ["base", "tool"];
const MODELS: [&str; 2] = ["x", "y"];
const PROMPTS: usize = 4;
const REPEATS: usize = 2;
const RUNS: usize = TOOLS.len() * MODELS.len() * PROMPTS * REPEATS;

/// A complete benchmark, with the first half of its records under model `x`.
fn records() -> impl Strategy<Value = Vec<Value>> {
    let status = prop::sample::select(vec!["ok", "ok", "ok", "ok", "error", "timeout", "crash"]);
    prop::collection::vec((status, 0..=10_u8, 1.0..5000.0_f64), RUNS).prop_map(|drawn| {
        let record = |(index, (status, score, latency)): (usize, (&str, u8, f64))| {
            let (cell, prompt) = (index / (PROMPTS * REPEATS), index / REPEATS % PROMPTS + 1);
            let more = json!({"repeat": index % REPEATS + 1, "category": format!("c{}", prompt % 2), "status": status, "score": f64::from(score) / 10.0, "latency_ms": latency, "tokens": latency.floor()});
            run(TOOLS[cell % 2], MODELS[cell / 2], prompt, more)
        };
        drawn.into_iter().enumerate().map(record).collect()
    })
}

fn project(records: &[Value]) -> Project {
    Project::with(&format!("{}baseline = 'base'", plan(&TOOLS, &MODELS, PROMPTS, REPEATS as u32)), "", records)
}

fn figures(summary: &Summary, model: Option<&str>) -> Vec<Value> {
    let under = |item: &&Value| model.is_none_or(|model| item["model"] == model || item["a"]["model"] == model);
    summary.list("cells").iter().chain(summary.list("comparisons")).filter(under).cloned().collect()
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn order_and_file_splitting_change_no_figure(records in records(), order in Just(Vec::from_iter(0..RUNS)).prop_shuffle(), size in 1..RUNS) {
        let shuffled: Vec<Value> = order.iter().map(|&index| records[index].clone()).collect();
        let split = Project::new();
        shuffled.chunks(size).enumerate().for_each(|(number, part)| split.write_lines(&format!("runs/{number}.jsonl"), part));
        split.write("bench-report.toml", "[plan]\nbaseline = 'base'\n[[sources]]\npath = 'runs'");
        let (expected, actual) = (project(&records).build(0), split.build(0));
        prop_assert_eq!(figures(&expected, None), figures(&actual, None));
        prop_assert_eq!(&expected.0["hashes"], &actual.0["hashes"]);
    }

    #[test]
    fn removing_any_record_blocks(mut records in records(), index in 0..RUNS) {
        let gone = records.remove(index);
        let summary = project(&records).build(1);
        let cell = summary.cell(gone["tool"].as_str().unwrap(), gone["model"].as_str().unwrap());
        prop_assert!(cell["metrics"]["score"]["mean"].is_null() && cell["runs"]["missing"] == 1);
    }

    #[test]
    fn one_models_records_change_no_figure_of_another(records in records(), other in records(), kept in 0..=RUNS / 2) {
        let changed = [&records[..RUNS / 2], &other[RUNS / 2..RUNS / 2 + kept]].concat();
        let (before, after) = (project(&records).build(0), project(&changed).build(i32::from(kept < RUNS / 2)));
        prop_assert_eq!(figures(&before, Some("x")), figures(&after, Some("x")));
    }

    #[test]
    fn a_failure_never_improves_a_mean(mut records in records(), index in 0..RUNS, status in prop::sample::select(vec!["error", "timeout", "crash"])) {
        let before = project(&records).build(0);
        records[index]["status"] = json!(status);
        let after = project(&records).build(0);
        for (before, after) in before.list("cells").iter().zip(after.list("cells")) {
            prop_assert!(after["metrics"]["score"]["mean"].as_f64().unwrap() <= before["metrics"]["score"]["mean"].as_f64().unwrap());
        }
    }

    #[test]
    fn the_saved_queries_agree_with_the_summary(mut records in records(), gap in prop::option::of(0..RUNS)) {
        gap.into_iter().for_each(|index| drop(records.remove(index)));
        let project = project(&records);
        let summary = project.build(i32::from(gap.is_some()));
        let agree = |ours: &Value, theirs: &Value| match ours.as_f64() {
            Some(ours) => assert_near(theirs, ours, 1e-9),
            None => assert!(theirs.is_null()),
        };
        let cell = |row: &Value| summary.cell(row["tool"].as_str().unwrap(), row["model"].as_str().unwrap());
        let (leaderboard, by_category) = (project.query("leaderboard"), project.query("by-category"));
        prop_assert_eq!((leaderboard.len(), by_category.len()), (4, 8));
        for row in &leaderboard {
            agree(&cell(row)["metrics"]["score"]["mean"], &row["mean"]);
            prop_assert_eq!(json!([row["timeouts"], row["gaps"]]), json!([cell(row)["runs"]["timeout"], cell(row)["runs"]["missing"]]));
        }
        for row in &by_category {
            agree(&cell(row)["categories"][row["category"].as_str().unwrap()]["score"]["mean"], &row["mean"]);
        }
        let failed = records.iter().filter(|record| record["status"] != "ok").count();
        prop_assert_eq!((project.query("failures").len(), project.query("todo").len()), (failed, gap.iter().count()));
    }
}
