//! `init` gives the right table, or blocks until a guess is confirmed.

mod amounts;
mod arms;
mod freeze;
mod guesses;
mod judged;
mod published;
mod recheck;
mod shapes;
mod wrappers;

use serde_json::Value;

use crate::support::{Project, Summary, assert_near};

const CONFIG: &str = "bench-report.toml";

/// Sees that the build is blocked at the line `unconfirmed`, which says `guess`, and deletes that line.
#[track_caller]
pub fn confirm(project: &Project, guess: &str) {
    let config = project.read(CONFIG);
    let mut lines: Vec<&str> = config.lines().collect();
    let place = lines.iter().position(|line| line.starts_with("unconfirmed = ")).expect(&config);
    project.run(&["build"]).exits(1).says("unconfirmed-guess").says(&format!("{CONFIG}:{}", place + 1));
    assert!(lines.remove(place).contains(guess), "{config}");
    project.write(CONFIG, lines.join("\n") + "\n");
}

#[track_caller]
fn initialised(files: &[(&str, String)]) -> Project {
    let project = Project::new();
    files.iter().for_each(|(name, content)| project.write(&format!("results/{name}"), content));
    project.run(&["init", "results"]).exits(0);
    project
}

/// `record` is given each tool's place and name, and each prompt's number.
fn lines<const N: usize>(tools: [&str; N], prompts: usize, record: impl Fn(usize, &str, usize) -> Value) -> String {
    let runs = tools.iter().enumerate().flat_map(|(place, tool)| (0..prompts).map(move |n| (place, *tool, n)));
    runs.map(|(place, tool, n)| format!("{}\n", record(place, tool, n))).collect()
}

#[track_caller]
fn of_runs<const N: usize>(tools: [&str; N], prompts: usize, record: impl Fn(usize, &str, usize) -> Value) -> Project {
    initialised(&[("runs.jsonl", lines(tools, prompts, record))])
}

/// Each cell's mean, in the order of the tools' and then the models' names.
#[track_caller]
fn assert_means(summary: &Summary, metric: &str, means: &[f64]) {
    let mut cells = Vec::from_iter(summary.list("cells"));
    cells.sort_by_key(|cell| (cell["tool"].as_str(), cell["model"].as_str()));
    assert_eq!(cells.len(), means.len());
    cells.iter().zip(means).for_each(|(cell, mean)| assert_near(&cell["metrics"][metric]["mean"], *mean, 1e-9));
}
