//! The hashes by which a reader can tell that two reports are of one benchmark.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use crate::count::Grid;
use crate::domain::Benchmark;
use crate::text::sha256;

/// SHA-256 of parsed content, so that line ends and formatting change none of them.
#[derive(Debug, Clone, Serialize)]
pub struct Hashes {
    /// The cells, prompts, repeats, baseline, time limit and rubric.
    pub plan: String,
    pub prompts: String,
    pub rubric: String,
}

impl Hashes {
    pub fn new(benchmark: &Benchmark, grid: &Grid) -> Self {
        let plan = &grid.plan;
        let hash = |text: serde_json::Result<String>| sha256(text.unwrap_or_default().as_bytes());
        let text = |text: &Option<String>| text.as_ref().map(|text| text.replace("\r\n", "\n"));
        let mut prompts: Vec<_> =
            plan.prompts.iter().map(|prompt| (&prompt.id, text(&prompt.text), prompt.category())).collect();
        prompts.sort();
        let metrics: Vec<_> = grid
            .metrics
            .iter()
            .map(|m| (&m.name, m.min, m.max, &m.allowed, m.better, &m.description, &m.levels))
            .collect();
        let (prompts, rubric) = (
            hash(serde_json::to_string(&prompts)),
            hash(serde_json::to_string(&(metrics, &benchmark.judge.instructions))),
        );
        let cells: BTreeSet<_> = grid.cells.iter().map(|cell| (grid.tool(cell), grid.model(cell))).collect();
        let baseline = plan.baseline.map(|index| &plan.tools[index].id);
        Self {
            plan: hash(serde_json::to_string(&json!([
                cells,
                prompts,
                plan.repeats,
                baseline,
                plan.timeout_ms,
                rubric
            ]))),
            prompts,
            rubric,
        }
    }
}
