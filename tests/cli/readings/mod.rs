//! What stands between a record and its figures: its container, and its source's `jq`, `fields` and `set`.

mod amounts;
mod decimals;
mod fillers;
mod filters;
mod hidden;
mod mishaps;
mod scales;
mod unread;
mod values;
mod verdicts;

use serde_json::{Value, json};

use crate::support::{Project, Summary, plan, run};

const DOUBTED: &[&str] = &["ambiguous-record"];

fn with_csv(source: &str, columns: &str, cells: &str) -> Project {
    let project = Project::new();
    project.write("bench-report.toml", format!("{}[[sources]]\npath = 'r.csv'\n{source}", plan(&["t"], &["m"], 1, 1)));
    project.write("r.csv", format!("tool;model;prompt_id;{columns}\nt;m;q1;{cells}\n"));
    project
}

fn with_run(source: &str, more: Value) -> Project {
    Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, more)])
}

fn with_runs(source: &str, runs: &[Value]) -> Summary {
    let records = Vec::from_iter(runs.iter().zip(1..).map(|(more, n)| run("t", "m", n, more.clone())));
    Project::with(&plan(&["t"], &["m"], runs.len(), 1), source, &records).build(0)
}

fn built_with(source: &str, more: &Value) -> Summary {
    Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, more.clone())]).build(0)
}

fn stored(project: &Project, column: &str) -> Value {
    project.build(0);
    project.query(&format!("SELECT {column} FROM runs")).remove(0)[column].clone()
}

fn mean(summary: &Summary) -> Option<f64> {
    summary.cell("t", "m")["metrics"]["score"]["mean"].as_f64()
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
