//! A scale that points the wrong way, or starts too low.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Better, Measure, Metric};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::loose;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let grid = case.grid;
    for Metric { name, .. } in grid.metrics.iter().filter(|it| it.better == Better::Higher && is_a_harm(&it.name)) {
        let notice = Notice::new(
            Code::AmbiguousRecord,
            format!("a higher {name} counts as better, and a failed run as its least"),
        )
        .remedy(
            "Give it a `[[metrics]]` entry with: better = \"lower\". If higher is better, give it a name that says so.",
        );
        found.add(case.at_config(notice.severity(Severity::Warning)));
    }
    for metric in grid.metrics.iter().filter(|metric| metric.better == Better::Higher && starts_at_one(metric)) {
        let gets_zero = |cell: &CellRuns| {
            cell.all_slots().map(grid.observer(cell, Measure::Score(metric))).any(|seen| seen.value() == Some(0.0))
        };
        if grid.cells.iter().any(gets_zero) {
            continue;
        }
        for cell in grid.cells.iter().filter(|cell| cell.outcomes.iter().any(|it| it.is_failure())) {
            let cause = format!("a failed run counts as 0 for {}, though its scores start at 1", metric.name);
            let remedy =
                "Give the metric `min = 1`. If a failure is to count as 0, list that in `allowed` or `levels`.";
            let notice = Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy);
            found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
        }
    }
}

/// By the scores that it lists, while its `min` is still the default.
fn starts_at_one(metric: &Metric) -> bool {
    let levels = metric.levels.keys().filter_map(|level| level.parse().ok());
    let lowest = metric.allowed.iter().flatten().copied().chain(levels).reduce(f64::min);
    metric.min == 0.0 && metric.max > 1.0 && lowest == Some(1.0)
}

/// Only names of which nobody wants more. A `hallucination` score may be 1 where there is none.
fn is_a_harm(name: &str) -> bool {
    const RATES: [&str; 6] = ["hallucination", "error", "worderror", "failure", "toxicity", "violation"];
    let name = loose(name);
    name == "wer" || name.strip_suffix("rate").is_some_and(|rest| RATES.contains(&rest))
}
