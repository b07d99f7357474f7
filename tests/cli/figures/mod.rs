//! Measures, tags, ranks and averages.

mod averages;
mod caveats;
mod claims;
mod conditions;
mod leaderboards;
mod measures;
mod of_judges;
mod orders;
mod parts;
mod published;
mod stand_ins;
mod tags;
mod unearned;
mod unserved;

use serde_json::Value;

use crate::support::{Project, run};

/// Every tool with every model on prompts 1 to `prompts`, with the fields that `fields` gives each.
fn runs(tools: &[&str], models: &[&str], prompts: usize, fields: impl Fn(&str, &str, usize) -> Value) -> Vec<Value> {
    let cells = tools.iter().flat_map(|tool| models.iter().map(move |model| (tool, model)));
    let each = cells.flat_map(|(tool, model)| (1..=prompts).map(move |prompt| (tool, model, prompt)));
    each.map(|(tool, model, prompt)| run(tool, model, prompt, fields(tool, model, prompt))).collect()
}

/// With the methodology and versions that claims need.
fn claiming(config: &str, records: &[Value]) -> Project {
    let project =
        Project::with(&format!("methodology = \"m.md\"\n{config}"), "set = { tool_version = \"1\" }", records);
    project.write("m.md", "How.");
    project
}
