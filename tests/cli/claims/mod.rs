//! Claims, published blocks, the guard, `check` and `diff`.

mod amounts;
mod check;
mod diff;
mod guard;
mod other_metrics;
mod publishing;
mod simulation;
mod unearned;
mod unseen;
mod verdicts;
mod walkthrough;

use serde_json::{Value, json};

use crate::support::{Project, run};

const SUMMARY: &str = "<!-- bench-report:summary -->\n<!-- /bench-report:summary -->\n";
const CLAIM: &str = "<!-- bench-report:claim c -->\n<!-- /bench-report:claim -->\n";
const PUBLISH: &str = "[publish]\nfiles = [\"README.md\"]\n";

/// The claim `c`, about `wren`.
fn claim(kind: &str, more: &str) -> String {
    format!("[[claims]]\nid = \"c\"\nkind = \"{kind}\"\ntool = \"wren\"\n{more}\n")
}

/// `wren` against the baseline `plain`. Prompts 1 to 5 are `small`, and the others `large`.
fn benchmark(models: &[&str], prompts: usize, config: &str, fields: impl Fn(bool, &str, usize) -> Value) -> Project {
    let mut records = Vec::new();
    for (tool, model) in ["plain", "wren"].into_iter().flat_map(|tool| models.iter().map(move |model| (tool, model))) {
        records.extend((1..=prompts).map(|prompt| run(tool, model, prompt, fields(tool == "wren", model, prompt))));
    }
    let head = format!(
        "name = \"Birds\"\nmethodology = \"METHOD.md\"\nsimulated = true\n[plan]\nmodels = {models:?}\nrepeats = 1\n\
         tools = [\"plain\", {{ id = \"wren\", version = \"1\" }}]\nbaseline = \"plain\"\nprompts = \"prompts.jsonl\"\n"
    );
    let project = Project::with(&(head + config), "", &records);
    let prompt = |n: usize| json!({"id": format!("q{n}"), "text": format!("Ask {n}"), "category": if n <= 5 { "small" } else { "large" }});
    project.write_lines("prompts.jsonl", &Vec::from_iter((1..=prompts).map(prompt)));
    project.write("METHOD.md", "Made up.\n");
    project
}

fn scored(passed: bool) -> Value {
    json!({"status": "ok", "score": passed})
}

/// `wren` passes 18 of 20 prompts, and `plain` 4 of those.
fn clear_win(config: &str) -> Project {
    benchmark(&["m"], 20, config, |wren, _, prompt| scored(prompt <= if wren { 18 } else { 4 }))
}

fn published(readme: &str) -> Project {
    let project = clear_win(&(claim("better", "") + PUBLISH));
    project.write("README.md", readme);
    project
}

fn drop_last_run(project: &Project) {
    let runs = project.read("runs.jsonl");
    project.write("runs.jsonl", runs.trim_end().rsplit_once('\n').unwrap().0);
}
