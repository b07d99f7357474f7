//! Shares and passes on a wide scale. Out of 4 or 10, a poor tool may well get only 0 and 1, but not 0.83.

use std::cell::LazyCell;
use std::ops::Range;

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Better, Measure, Metric};
use crate::finding::{Code, Collector, Notice, Scope, Severity};

/// Fewer scores above 0 than this show nothing.
const ENOUGH: usize = 4;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (grid, scoring) = (case.grid, &case.counted.scoring);
    let wide = grid.metrics.iter().enumerate().filter(|(_, it)| it.max >= 2.0 && it.better == Better::Higher);
    for (place, metric @ Metric { name, max, .. }) in wide {
        let scores = |cell| {
            CellRuns::all_slots(cell).map(grid.observer(cell, Measure::Score(metric))).filter_map(|seen| seen.value())
        };
        // A half is a share too, unless the metric or a cell that gets further up the scale has halves.
        let has_no_halves = LazyCell::new(|| {
            let higher = grid.cells.iter().filter(|cell| scores(cell).any(|score| score > 1.0));
            !metric.allowed.as_ref().is_some_and(|all| all.contains(&0.5))
                && higher.flat_map(scores).all(|score| score.fract() == 0.0)
        });
        // Fractions of 1 then stand apart from the other scores.
        let has_no_like = LazyCell::new(|| {
            let above = || grid.cells.iter().flat_map(scores).filter(|&score| score > 1.0);
            above().next().is_some() && (above().all(|score| score.fract() == 0.0) || above().all(|score| score > 10.0))
        });
        let are_shares = |slots: Range<usize>, score: &dyn Fn(usize) -> Option<f64>| {
            let scores = || slots.clone().filter_map(score).filter(|&score| score != 0.0);
            // Out of 100, a single 1 among many zeros is a pass.
            let least = if *max >= 100.0 && slots.len() >= 2 * ENOUGH { 1 } else { ENOUGH };
            scores().all(|score| (0.0..=1.0).contains(&score))
                && scores().count() >= least
                && (*max >= 100.0 || scores().any(|score| score < 1.0 && (score != 0.5 || *has_no_halves)))
        };
        for (at, cell) in grid.cells.iter().enumerate() {
            let observe = grid.observer(cell, Measure::Score(metric));
            let (counted, prompts, slots) =
                (|slot| observe(slot).value(), grid.plan.prompts.len().max(1), cell.outcomes.len());
            let in_a_repeat = || {
                scores(cell).any(|score| score > (max / 3.0).max(2.0))
                    && (0..slots).step_by(prompts).any(|first| are_shares(first..first + prompts, &counted))
            };
            let fractions = || scores(cell).filter(|&score| score > 0.0 && score < 1.0 && score != 0.5).count();
            let gives_shares = |judge: &&String| are_shares(0..slots, &|slot| scoring.score_by(judge, at, place, slot));
            let what = if are_shares(0..slots, &counted) {
                format!("no score for {name} is above 1")
            } else if let Some(member) = case.benchmark.judge.panel.iter().find(gives_shares) {
                format!("no score of the judge {member} for {name} is above 1")
            } else if in_a_repeat() || (fractions() >= ENOUGH && *has_no_like) {
                format!("some scores for {name} look like shares of 1")
            } else {
                continue;
            };
            let notice = Notice::new(Code::AmbiguousRecord, format!("{what}, though its scale runs to {max}")).remedy(
                format!("If they are shares, multiply them by {max} with `jq`, or correct the metric's `max`."),
            );
            found.add(notice.severity(Severity::Warning).about(Scope::cell(grid.tool(cell), grid.model(cell))));
        }
    }
}
