//! Scores that fit their metric's scale, and yet look as if they were given on another.

use std::cell::LazyCell;
use std::ops::Range;

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Better, Measure, Metric};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::loose;

/// Fewer scores above 0 than this show nothing.
const ENOUGH: usize = 4;

/// A scale that points the wrong way or starts too low, and shares and passes on a wide one.
/// Out of 4 or 10, a poor tool may well get only 0 and 1, but not 0.83.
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
    for metric in grid.metrics.iter().filter(|metric| metric.max >= 2.0 && metric.better == Better::Higher) {
        let scores = |cell| {
            CellRuns::all_slots(cell).map(grid.observer(cell, Measure::Score(metric))).filter_map(|seen| seen.value())
        };
        // A half is a share too, unless the metric or a cell that gets further up the scale has halves.
        let is_in_points = LazyCell::new(|| {
            let higher = grid.cells.iter().filter(|cell| scores(cell).any(|score| score > 1.0));
            !metric.allowed.as_ref().is_some_and(|all| all.contains(&0.5))
                && higher.flat_map(scores).all(|score| score.fract() == 0.0)
        });
        let is_whole_above_one = LazyCell::new(|| {
            let mut above = grid.cells.iter().flat_map(scores).filter(|&score| score > 1.0).peekable();
            above.peek().is_some() && above.all(|score| score.fract() == 0.0)
        });
        for cell in &grid.cells {
            let observe = grid.observer(cell, Measure::Score(metric));
            let are_shares = |slots: Range<usize>| {
                let scores = || slots.clone().filter_map(|slot| observe(slot).value()).filter(|&score| score != 0.0);
                scores().all(|score| (0.0..=1.0).contains(&score))
                    && scores().count() >= ENOUGH
                    && (metric.max >= 100.0 || scores().any(|score| score < 1.0 && (score != 0.5 || *is_in_points)))
            };
            let (prompts, slots) = (grid.plan.prompts.len().max(1), cell.outcomes.len());
            let fractions = || scores(cell).filter(|&score| score > 0.0 && score < 1.0 && score != 0.5).count();
            let (name, max) = (&metric.name, metric.max);
            let cause = if are_shares(0..slots) {
                format!("no score for {name} is above 1, though its scale runs to {max}")
            } else if (scores(cell).any(|score| score > (max / 3.0).max(2.0))
                && (0..slots).step_by(prompts).any(|first| are_shares(first..first + prompts)))
                || (fractions() >= ENOUGH && *is_whole_above_one)
            {
                format!("some scores for {name} look like shares of 1, though its scale runs to {max}")
            } else {
                continue;
            };
            let remedy =
                format!("If they are shares, multiply them by {max} with `jq`, or correct the metric's `max`.");
            let scope = Scope::cell(grid.tool(cell), grid.model(cell));
            found
                .add(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy).about(scope));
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
