//! Repeats that differ as wholes, as when an index is rebuilt for each, or one met a busy provider.

use super::case::Case;
use crate::count::{CellRuns, PairOutcome};
use crate::domain::{Amount, Assertion, Measure};
use crate::figures::CellId;
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity};
use crate::stats::{Stratified, mean, sample_sd};

/// Strict, since every cell is tested.
const ALPHA: f64 = 0.001;

/// An interval over prompts takes the repeats to be alike, and leaves this chance out.
pub fn check(case: &Case<'_>, found: &mut Collector) {
    let grid = case.grid;
    let mut tell = |cell: &CellRuns, what: String, [low, high]: [f64; 2], part: Part| {
        let cause = format!(
            "whole repeats differ in {what} ({low:.2} to {high:.2}), which an interval over prompts does not allow for"
        );
        let remedy = "Find what changed between the repeats, and run the tools side by side. If nothing did, run more \
            repeats, or waive `inconsistent-source`.";
        let notice = Notice::new(Code::InconsistentSource, cause).severity(Severity::Warning).remedy(remedy);
        found.add(notice.part(part).about(Scope::cell(grid.tool(cell), grid.model(cell))));
    };
    for cell in &grid.cells {
        let mut metrics = case.benchmark.watched(&grid.metrics);
        let swings = metrics.find_map(|(_, metric)| {
            let observe = grid.observer(cell, Measure::Score(metric));
            let score =
                |slot: usize| observe(slot).value().or(cell.outcomes[slot].is_failure().then(|| metric.worst()));
            Some((&metric.name, swing(case, cell, score)?))
        });
        swings.into_iter().for_each(|(name, ends)| tell(cell, format!("their mean {name}"), ends, Part::Marks));
    }
    for set in &case.counted.pairings.sets {
        let points = |slot: usize| match set.outcomes.get(case.counted.pairings.overall)?[slot] {
            PairOutcome::Win => Some(1.0),
            PairOutcome::Loss => Some(0.0),
            outcome => (!outcome.is_gap()).then_some(0.5),
        };
        if let Some(ends) = swing(case, set.shorter(&grid.cells), points) {
            tell(
                &grid.cells[set.a],
                format!("their win rate against {}", grid.rival(set.b)),
                ends,
                Part::WinRate([set.a, set.b]),
            );
        }
    }
    let place = |id: &CellId| case.figures.cells.iter().position(|cell| cell.id == *id);
    let leads = case.figures.ratios.iter().filter(|it| it.measure == Amount::LATENCY.name && it.favours.is_some());
    for (a, b) in leads.filter_map(|ratio| place(&ratio.a).zip(place(&ratio.b))) {
        let cells = [a, b].map(|cell| &grid.cells[cell]);
        let ratio = |slot: usize| {
            let [a, b] =
                cells.map(|it| grid.value(it, Measure::Amount(Amount::LATENCY), slot).filter(|_| it.has_answer(slot)));
            Some((a? / b?).ln()).filter(|it| it.is_finite())
        };
        let shorter = if cells[0].repeats < cells[1].repeats { cells[0] } else { cells[1] };
        let bars = case.benchmark.claims.iter().filter_map(|claim| match &claim.assertion {
            Assertion::Less { of, by } if of.name() == Amount::LATENCY.name => Some((1.0 - (*by)?).ln())
                .filter(|_| cells.iter().any(|cell| [grid.tool(cell), grid.model(cell)].contains(&claim.subject.id()))),
            _ => None,
        });
        let bars = Vec::from_iter(bars.chain([0.0]));
        // Times always drift a little, which is nothing beside a large lead.
        let is_near = |[low, high]: [f64; 2], bar: f64| 10.0 * (high - low) > (low - bar).abs().min((high - bar).abs());
        let matters = |&ends: &[f64; 2]| bars.iter().any(|&bar| is_near(ends, bar) || is_near(ends, -bar));
        if let Some(ends) = swing(case, shorter, ratio).filter(matters) {
            tell(
                cells[0],
                format!("their latency ratio to {}", grid.rival(b)),
                ends.map(f64::exp),
                Part::LatencyRatio([a, b]),
            );
        }
    }
}

/// The lowest and highest of the repeats' means, if they add more doubt than the prompts do, and not by chance.
/// It takes the prompts that have a `value` in every slot.
fn swing(case: &Case<'_>, cell: &CellRuns, value: impl Fn(usize) -> Option<f64>) -> Option<[f64; 2]> {
    let (whole, repeats) = (&case.grid.subsets[0], Some(cell.repeats as usize).filter(|&it| it > 1)?);
    let of_prompt = |&prompt: &usize| cell.slots(prompt).map(&value).collect::<Option<Vec<f64>>>();
    let prompts = Vec::from_iter(whole.prompts.iter().filter_map(of_prompt));
    let of_repeat = |repeat: usize| mean(&Vec::from_iter(prompts.iter().map(|values| values[repeat])));
    let means = (0..repeats).map(of_repeat).collect::<Option<Vec<f64>>>()?;
    let error = |means: &[f64]| Some(sample_sd(means)? / (means.len() as f64).sqrt());
    if error(&means)? <= error(&Vec::from_iter(prompts.iter().filter_map(|values| mean(values))))? {
        return None;
    }
    let clusters = whole.design.clustered().filter(|_| prompts.len() == whole.prompts.len());
    let p = Stratified::repeats_alike(&Vec::from_iter(prompts.iter().map(Vec::as_slice)), clusters)?;
    (p < ALPHA).then(|| [f64::min, f64::max].map(|end| means.iter().copied().reduce(end).unwrap_or_default()))
}
