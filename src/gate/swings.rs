//! Repeats that are better or worse as wholes, as when an index is rebuilt for each, or one met an outage.

use super::case::Case;
use crate::domain::Measure;
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::stats::Stratified;

/// Strict, since every cell is tested.
const ALPHA: f64 = 0.001;

/// The interval over prompts takes the repeats to be alike, and leaves this chance out.
pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (grid, whole) = (case.grid, &case.grid.subsets[0]);
    for (cell, figures) in grid.cells.iter().zip(&case.figures.cells) {
        let swings = case.benchmark.watched(&grid.metrics).find_map(|(_, metric)| {
            let score = figures.whole().scores.get(&metric.name)?;
            if score.repeat_sd? / f64::from(cell.repeats).sqrt() <= score.estimate?.stderr? {
                return None;
            }
            let series = grid.series(cell, Measure::Score(metric), &whole.prompts);
            let p = Stratified::repeats_alike(
                &Vec::from_iter(series.by_prompt()),
                whole.design.clustered(),
                metric.scale(),
            )?;
            (p < ALPHA).then_some((metric, &score.repeat_means))
        });
        let Some((metric, means)) = swings else { continue };
        let [low, high] = [f64::min, f64::max].map(|end| means.iter().copied().reduce(end).unwrap_or_default());
        let cause = format!(
            "whole repeats differ in their mean {} ({low:.2} to {high:.2}), which the interval does not allow for",
            metric.name
        );
        let remedy = "Find what changed between the repeats. If nothing did, run more of them, and see the run-to-run \
            interval in report.md.";
        let notice = Notice::new(Code::InconsistentSource, cause).severity(Severity::Warning).remedy(remedy);
        found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
    }
}
