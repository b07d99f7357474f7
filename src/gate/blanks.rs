//! Empty answers that a judge rewards, as one that looks only for false statements does.

use super::case::Case;
use crate::domain::{Field, Measure};
use crate::finding::{Code, Collector, Notice, Severity};

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (grid, runs) = (case.grid, &case.records.runs);
    let Some(metric) = grid.metrics.first() else { return };
    let is_blank = |row: usize| {
        runs.has(row, Field::Output) && runs.output_bytes.int(row) == Some(0) && runs.evidence_items.int(row) <= Some(0)
    };
    let middle = f64::midpoint(metric.min, metric.max);
    for cell in &grid.cells {
        for (slot, row) in cell.answers().filter(|&(_, row)| is_blank(row)) {
            let seen = grid.observer(cell, Measure::Score(metric))(slot);
            // A test may pass on what an agent did, and not on what it said.
            if !seen.is_runs_own() && seen.value().is_some_and(|it| (it - middle) * (metric.best() - middle) > 0.0) {
                let cause = format!("the judge gave an empty answer a good {}", metric.name);
                let remedy = "Add one line to the source of those runs. If they failed: jq = 'if .output == \"\" then .status = \
                    \"error\" end' If the judge saw more of them: jq = 'if .output == \"\" then del(.output) end'";
                let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
                found.add(runs.keys.locate(notice, row, None).about(cell.scope(&grid.plan, slot)));
            }
        }
    }
}
