//! Charts, `report.html` and the terminal's tables.

mod browser;
mod caveats;
mod charts;
mod html;

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

/// Made of parts, so that no scanner takes this file for a leak.
fn token() -> String {
    ["ghp_", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"].concat()
}

/// Every tool answers every prompt once under every model. The first tool is the baseline.
fn grid(
    config: &str,
    tools: &[&str],
    models: &[&str],
    prompts: usize,
    more: impl Fn(usize, usize) -> Value,
) -> Project {
    let mut records = Vec::new();
    for model in models {
        for (index, tool) in tools.iter().enumerate() {
            let record =
                |prompt| run(tool, model, prompt, merged(json!({"status": "ok", "score": 1}), more(index, prompt)));
            records.extend((1..=prompts).map(record));
        }
    }
    let config = format!("simulated = true\n{config}\n{}baseline = {:?}", plan(tools, models, prompts, 1), tools[0]);
    Project::with(&config, "", &records)
}

#[test]
fn the_terminal_lines_up_the_tables_of_all_models() {
    let project = grid("", &["none", "moth"], &["heron", "finch"], 8, |_, _| json!({}));
    project.edit("runs.jsonl", r#""model":"finch","prompt_id":"q8""#, r#""model":"finch","prompt_id":"q7""#);
    let stdout = project.run(&["build", "--out", "reports"]).exits(1).says("may end 0.88 to 1.00").stdout;
    let headers: Vec<&str> = stdout.lines().filter(|line| line.starts_with("Tool")).collect();
    assert!(headers.len() == 2 && headers[0] == headers[1], "{stdout}");
    assert_eq!(stdout.lines().filter(|line| line.starts_with("moth") && line.contains("  8  ")).count(), 2, "{stdout}");
    assert!(!stdout.contains(['\u{1}', '\u{1b}']), "{stdout:?}");
}
