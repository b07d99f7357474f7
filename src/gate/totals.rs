//! A total that is read as a run's score: a sheet's last row, or a cell's mean that was copied to each of its rows.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Measure, Metric};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::{has_one_of, names_a_total};

/// Tasks have these in their names too, so they count only in the first row and the last few.
const IN_FOOTERS: [&str; 9] = ["overall", "all", "summary", "aggregate", "accuracy", "rate", "score", "min", "max"];
const FOOTERS: usize = 6;
/// Where more prompts than this are named like totals, that is how prompts are named.
const MOST: usize = 100;

/// Fewer prompts may well all get the same score.
const MANY: usize = 10;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    rows_of_totals(case, found);
    case.benchmark.watched(&case.grid.metrics).for_each(|(_, metric)| copied_means(case, metric, found));
}

/// Every cell has one score throughout, and some cell's is a share of its prompts.
fn copied_means(case: &Case<'_>, metric: &Metric, found: &mut Collector) {
    let (grid, prompts) = (case.grid, case.grid.plan.prompts.len());
    if metric.max != 1.0 || prompts < MANY {
        return;
    }
    let constant = |cell: &CellRuns| {
        let observe = grid.observer(cell, Measure::Score(metric));
        let mut scores = cell.answers().filter_map(|(slot, _)| observe(slot).value());
        scores.next().filter(|first| scores.all(|score| score == *first))
    };
    let is_a_share = |score: f64| {
        let passes = score * prompts as f64;
        (2.0 * score).fract() != 0.0 && (passes - passes.round()).abs() <= 0.005 * prompts as f64
    };
    if grid.cells.iter().map(constant).collect::<Option<Vec<_>>>().is_some_and(|all| all.into_iter().any(is_a_share)) {
        let cause = format!("each cell has one score for {} in all its runs, which may be its mean", metric.name);
        let remedy = "Read each run's own score. If these are, waive `inconsistent-source`.";
        found.add(Notice::new(Code::InconsistentSource, cause).remedy(remedy).severity(Severity::Warning));
    }
}

/// A task may well be called `mean`. So it must also have the sum or mean of the rows above it, or as the first row of
/// those below, in every cell; and in some cell a score that none of those has. A total may be stale, so half of the
/// cells are enough for a caution.
fn rows_of_totals(case: &Case<'_>, found: &mut Collector) {
    let (grid, prompts) = (case.grid, &case.grid.plan.prompts);
    let (Some(metric), Some(first)) = (grid.metrics.first(), grid.cells.first()) else { return };
    let mut rows = Vec::from_iter(0..prompts.len());
    rows.sort_by_key(|&prompt| first.slots(prompt).find_map(|slot| first.row(slot)));
    let is_named = |&at: &usize| {
        let id = &prompts[rows[at]].id;
        names_a_total(id) || ((at == 0 || at + FOOTERS >= rows.len()) && has_one_of(id, &IN_FOOTERS))
    };
    let named = Vec::from_iter((0..rows.len()).filter(is_named));
    let in_every_cell = |prompt: usize, others: &[usize]| {
        let scores = |cell: &CellRuns| {
            // A spreadsheet's mean passes over the blank score of a run that failed.
            let is_answered = |&prompt: &usize| cell.slots(prompt).all(|slot| cell.has_answer(slot));
            let answered = Vec::from_iter(others.iter().copied().filter(is_answered));
            Some((
                grid.means(cell, metric, &[prompt])?[0],
                grid.means(cell, metric, others)?,
                grid.means(cell, metric, &answered)?,
            ))
        };
        let cells = Vec::from_iter(grid.cells.iter().filter(|_| others.len() > 2).filter_map(scores));
        let totals =
            Vec::from_iter(cells.iter().filter(|(own, rest, answered)| sums_up(*own, rest) || sums_up(*own, answered)));
        let is_likely = 2 * totals.len() >= cells.len() && totals.iter().any(|(own, rest, _)| !rest.contains(own));
        is_likely.then_some(totals.len() == cells.len())
    };
    for (before, &at) in named.iter().enumerate().filter(|_| named.len() <= MOST) {
        let plain = Vec::from_iter((0..at).filter(|row| !named.contains(row)).map(|row| rows[row]));
        let section = before.checked_sub(1).map_or(0, |last| named[last] + 1);
        let whole = if at == 0 { &rows[1..] } else { &rows[..at] };
        let readings = [whole, &plain, &rows[section..at]].map(|others| in_every_cell(rows[at], others));
        // A last row that is stale throughout still has fractions where the others have marks.
        let is_odd = |cell: &CellRuns| {
            let marks = foldhash::HashSet::from_iter(grid.means(cell, metric, whole)?.into_iter().map(f64::to_bits));
            let own = grid.means(cell, metric, &[rows[at]])?[0];
            Some(
                cell.repeats == 1
                    && 4 * marks.len() <= whole.len()
                    && !marks.contains(&own.to_bits())
                    && (2.0 * own).fract() != 0.0,
            )
        };
        let is_last = at + 1 == rows.len() && names_a_total(&prompts[rows[at]].id);
        let stale = (is_last && grid.cells.iter().all(|cell| is_odd(cell) == Some(true))).then_some(false);
        if let Some(is_sure) = readings.into_iter().flatten().max().or(stale) {
            let remedy = "Delete such rows, take them out of the plan, and check that the metric's `max` did not come \
                from them. If it is a prompt, waive `inconsistent-source`.";
            let notice = Notice::new(Code::InconsistentSource, "a prompt's scores are the totals of the others'");
            let notice = if is_sure { notice } else { notice.severity(Severity::Warning) };
            found.add(notice.remedy(remedy).about(Scope::new(None, None, Some(&prompts[rows[at]].id), None)));
        }
    }
}

/// A mean may be rounded to one decimal or two, and a percentage to none.
fn sums_up(own: f64, rest: &[f64]) -> bool {
    let (sum, slack) = (
        rest.iter().sum::<f64>(),
        if (own > 1.0 || (2.0 * own).fract() != 0.0) && (own * 10.0).fract() == 0.0 { 0.05 } else { 0.005 },
    );
    let mean = sum / rest.len() as f64;
    let is_near = |total: f64, slack: f64| (total - own).abs() <= slack + 1e-9;
    is_near(sum, slack) || is_near(mean, slack) || (own > 1.0 && is_near(100.0 * mean, 0.5))
}
