//! Which cells of a scatter's panel no other beats on both the score and the amount.

use crate::count::Series;
use crate::domain::{Amount, Better, Measure, Metric};
use crate::gate::Report;
use crate::render::sheets;
use crate::stats;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ring {
    Earned,
    /// Only its failures, which may well be fast and cheap, keep it from being beaten.
    Withheld,
    None,
}

/// A score and an amount, of which more is better.
type Merits = [f64; 2];

fn beats(theirs: Merits, ours: Merits) -> bool {
    // Equal means may differ in their last bits.
    let leads = |a: Merits, b: Merits| (0..2).any(|at| a[at] - b[at] > 1e-12 * a[at].abs());
    leads(theirs, ours) && !leads(ours, theirs)
}

fn signed(value: f64, better: Better) -> f64 {
    if better == Better::Higher { value } else { -value }
}

/// One for each cell of the `panel`.
pub fn all(report: &Report, metric: &Metric, amount: &Amount, panel: &[usize]) -> Vec<Ring> {
    let (grid, prompts) = (report.grid(), &report.grid().subsets[0].prompts);
    // A figure from too few runs, or from a cache, beats nothing, and nothing is marked beside it, or in a draft.
    let merits = |&cell: &usize| {
        let figures = report.figures.cells[cell].whole();
        let usage = figures.usage(amount);
        let spread =
            usage.all.filter(|it| report.publishable().is_some() && usage.marked.cached == 0 && !it.is_partial())?;
        let score = figures.scores.get(&metric.name)?.estimate?.mean;
        Some([signed(score, metric.better), signed(sheets::typical(amount, &spread), amount.better)])
    };
    let Some(all) = panel.iter().map(merits).collect::<Option<Vec<Merits>>>().filter(|all| all.len() > 1) else {
        return vec![Ring::None; panel.len()];
    };
    let answers = |cell: usize| {
        let cell = &grid.cells[cell];
        grid.series_where(cell, Measure::Amount(amount), prompts, |slot| cell.has_answer(slot))
    };
    let owes_it_to_failures = |cell: usize, [score, _]: Merits| {
        let own = answers(cell);
        let is_beaten_by = |(&rival, &[theirs, _]): (&usize, &Merits)| {
            where_answered(amount, [&own, &answers(rival)]).is_some_and(|it| beats([theirs, it[1]], [score, it[0]]))
        };
        own.values().len() < grid.cells[cell].outcomes.len()
            && (own.values().is_empty() || panel.iter().zip(&all).any(is_beaten_by))
    };
    let ring = |(&cell, &ours): (&usize, &Merits)| match all.iter().any(|&theirs| beats(theirs, ours)) {
        true => Ring::None,
        false if owes_it_to_failures(cell, ours) => Ring::Withheld,
        false => Ring::Earned,
    };
    panel.iter().zip(&all).map(ring).collect()
}

/// The signed figures of two cells' answers, on the prompts that both answered.
fn where_answered(amount: &Amount, [ours, theirs]: [&Series; 2]) -> Option<[f64; 2]> {
    let both = ours.by_prompt().zip(theirs.by_prompt()).filter(|(a, b)| !a.is_empty() && !b.is_empty());
    let (ours, theirs): (Vec<&[f64]>, Vec<&[f64]>) = both.unzip();
    let typical = |prompts: Vec<&[f64]>| {
        let figure = match Amount::HEADLINE.contains(&amount) {
            true => stats::median(&mut prompts.concat()),
            false => stats::mean(&Vec::from_iter(prompts.into_iter().filter_map(stats::mean))),
        };
        Some(signed(figure?, amount.better))
    };
    Some([typical(ours)?, typical(theirs)?])
}
