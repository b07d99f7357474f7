//! An amount that may be a running total, as a counter that was never reset gives.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Amount, Measure, Outcome};
use crate::finding::{Code, Collector, Notice, Scope, Severity};

/// So many runs are in rising order by chance once in 479 million times.
const MANY: usize = 12;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let grid = case.grid;
    for amount in grid.amounts.iter() {
        let rising = Vec::from_iter(grid.cells.iter().filter_map(|cell| Some((cell, rising(case, cell, amount)?))));
        // One counter may go on from cell to cell, so only one of them need start it.
        if rising.iter().any(|(_, values)| starts_a_total(values)) {
            for (cell, _) in rising {
                let cause = format!("each run's {} is above the last one's, as in a running total", amount.noun);
                let remedy =
                    "Record each run's own amount. If the file is only sorted by it, waive `inconsistent-source`.";
                let notice = Notice::new(Code::InconsistentSource, cause).remedy(remedy).severity(Severity::Warning);
                found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
            }
        }
    }
}

/// The answers' values in the order of their records, if there are many and each is above the last.
fn rising(case: &Case<'_>, cell: &CellRuns, amount: &Amount) -> Option<Vec<f64>> {
    let of_first = |most: usize| {
        let answers = cell.rows_where(Outcome::is_answer).take(most);
        let value = |(slot, row)| Some((row, case.grid.value(cell, Measure::Amount(amount), slot)?));
        let mut values = Vec::from_iter(answers.filter_map(value));
        values.sort_unstable_by_key(|(row, _)| *row);
        values.is_sorted_by(|a, b| a.1 < b.1).then(|| Vec::from_iter(values.into_iter().map(|(_, value)| value)))
    };
    // A few nearly always settle it.
    of_first(MANY).and_then(|_| of_first(usize::MAX)).filter(|values| values.len() >= MANY)
}

/// A total starts at about one step, where sorted amounts start far above theirs. A sweep's steps are even, or grow.
fn starts_a_total(values: &[f64]) -> bool {
    let steps = Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
    let sorted = |steps: &[f64]| {
        let mut steps = steps.to_vec();
        steps.sort_by(f64::total_cmp);
        steps
    };
    let middle = |steps: &[f64]| sorted(steps)[steps.len() / 2];
    let (all, (early, late)) = (sorted(&steps), steps.split_at(steps.len() / 2));
    values[0] <= 3.0 * middle(&all) && all[all.len() - 1] > 1.05 * all[0] && middle(late) <= 3.0 * middle(early)
}
