//! What must hold for any benchmark.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Project, Summary, assert_near, merged, plan, run};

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

/// Two tools' answers to two prompts, each with a judgment, and each pair with a verdict in both orders.
/// `as_reply` says which of the judge's eight records are raw replies.
fn judged(as_reply: [bool; 8]) -> Vec<Value> {
    let slots = [1, 2].into_iter().flat_map(|prompt| [0, 1].map(|side| (prompt, TOOLS[side], TOOLS[1 - side])));
    let judgments = slots.clone().map(|(prompt, tool, _)| {
        (run(tool, "x", prompt, json!({"type": "judgment", "judge": "j"})), json!({"scores": {"score": 0.5}}))
    });
    let verdicts = slots.clone().map(|(prompt, a, b)| {
        let ids =
            json!({"type": "pairwise", "judge": "j", "model": "x", "prompt_id": format!("q{prompt}"), "a": a, "b": b});
        (ids, json!({"preferences": {"overall": "tie"}}))
    });
    let said = judgments.chain(verdicts).zip(as_reply).map(|((ids, marks), as_reply)| {
        merged(ids, if as_reply { json!({"reply": marks.to_string()}) } else { marks })
    });
    said.chain(slots.map(|(prompt, tool, _)| run(tool, "x", prompt, json!({})))).collect()
}

fn judged_project(records: &[Value]) -> Project {
    Project::with(&plan(&TOOLS, &["x"], 2, 1), "", records)
}

/// Answers that look like numbers, records or tables.
fn answer() -> impl Strategy<Value = String> {
    let tables = ["| a | b | c |\n", "a;b;c\n", "1\t2\n"].map(|row| format!("Here:\n{}", row.repeat(40)));
    let others = ["2,3", "1.234,5", "1,234", "", "error", "a \"b\", c", "\n{\"score\": 1, \"error\": \"x\"}\n"];
    prop::sample::select([&tables[..], &others.map(String::from)].concat())
}

fn as_csv(records: &[Value], delimiter: u8) -> Vec<u8> {
    let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    csv.write_record(records[0].as_object().unwrap().keys()).unwrap();
    for record in records {
        let cells = record.as_object().unwrap().values();
        csv.write_record(cells.map(|cell| cell.as_str().map_or_else(|| cell.to_string(), String::from))).unwrap();
    }
    csv.into_inner().unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn an_error_never_leaves_a_judgment_or_verdict_counted(
        as_reply: [bool; 8],
        index in 0..8_usize,
        error in prop::sample::select(vec![json!("429"), json!(true), json!(500), json!({"message": "quota"}), json!(["down"])]),
        in_reply: bool,
    ) {
        let mut records = judged(as_reply);
        judged_project(&records).build(0);
        match records[index]["reply"].as_str().filter(|_| in_reply) {
            Some(reply) => records[index]["reply"] = json!(merged(serde_json::from_str(reply).unwrap(), json!({"error": error})).to_string()),
            None => records[index]["error"] = error,
        }
        let summary = judged_project(&records).build(1);
        let (code, figure) = match records[index]["tool"].as_str() {
            Some(tool) => ("unjudged-run", &summary.cell(tool, "x")["metrics"]["score"]["mean"]),
            None => ("missing-verdict", &summary.list("pairwise")[0]["win_rate"]),
        };
        prop_assert!(figure.is_null());
        prop_assert_eq!(&summary.finding(code)["line"], &json!(index + 1));
    }

    #[test]
    fn the_text_of_an_answer_changes_no_score_rate_or_latency(
        mut records in records(),
        answers in prop::collection::vec(answer(), RUNS),
        delimiter in prop::sample::select(vec![None, Some(b','), Some(b';'), Some(b'\t')]),
        latency in prop::sample::select(vec!["812", "1.234", "2,400", "2,5"]),
    ) {
        records[0]["latency_ms"] = json!(latency);
        let mut seen = Vec::new();
        for answers in [vec!["Yes.".to_owned(); RUNS], answers] {
            records.iter_mut().zip(answers).for_each(|(record, answer)| record["output"] = json!(answer));
            let project = project(&records);
            delimiter.into_iter().for_each(|delimiter| project.write("runs.jsonl", as_csv(&records, delimiter)));
            let code = project.run(&["build", "--out", "reports"]).code;
            seen.push((code, figures(&project.summary("reports"), None)));
        }
        prop_assert_eq!(&seen[0], &seen[1]);
    }

    #[test]
    fn what_is_publishable_has_no_gap_and_one_scorer(
        usual in prop::sample::select(vec!["own", "judge"]),
        odd in prop::collection::vec((0..4_usize, prop::sample::select(vec!["own", "judge", "other judge", "failed judge", "nobody", "no run", "tool failed"])), 0..3),
    ) {
        let mut scorers = [usual; 4];
        odd.into_iter().for_each(|(index, scorer)| scorers[index] = scorer);
        let records = scorers.iter().enumerate().flat_map(|(index, &scorer)| {
            let record = |more: Value| run(TOOLS[index % 2], "x", index / 2 + 1, more);
            let by = |judge: &str, error: Value| record(json!({"type": "judgment", "judge": judge, "score": 1, "error": error}));
            match scorer {
                "own" => vec![record(json!({"score": 1}))],
                "judge" => vec![record(json!({})), by("j", Value::Null)],
                "other judge" => vec![record(json!({})), by("k", Value::Null)],
                "failed judge" => vec![record(json!({"score": 1})), by("j", json!("quota"))],
                "nobody" => vec![record(json!({}))],
                "tool failed" => vec![record(json!({"status": "crash"}))],
                _ => Vec::new(),
            }
        });
        let of_answers = BTreeSet::from_iter(scorers.into_iter().filter(|scorer| *scorer != "tool failed"));
        let sound = matches!(Vec::from_iter(of_answers)[..], ["own" | "judge" | "other judge"]);
        let summary = judged_project(&Vec::from_iter(records)).build(i32::from(!sound));
        prop_assert_eq!(&summary.0["publishable"], &json!(sound));
    }
}
