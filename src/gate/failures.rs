//! Runs that may have failed, though they count as answers.

use super::case::Case;
use crate::count::{CHOOSE_ERRORS, CellRuns};
use crate::domain::{Errors, Field, Measure, Outcome};
use crate::finding::{Code, Collector, Notice, Severity};

const OTHER_NAMES: &str = "An `error_message`, an `exception` or a true `timed_out` or `crashed` counts as an `error`.";

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let grid = case.grid;
    if grid.plan.timeout_ms.is_none() && !case.records.runs.written.contains(Field::Error) {
        return;
    }
    two_rules(case).into_iter().for_each(|notice| found.add(case.at_config(notice)));
    for (index, cell) in grid.cells.iter().enumerate() {
        // A failure forfeits its pairs, so it would move a win rate.
        let is_paired = case.counted.pairings.sets.iter().any(|set| set.a == index || set.b == index);
        for (slot, row) in cell.rows_where(Outcome::is_answer) {
            if is_ambiguous(case, cell, slot) {
                let mut scores = grid.metrics.iter().map(|it| (grid.value(cell, Measure::Score(it), slot), it.worst()));
                let notice = match is_paired || scores.any(|(score, worst)| score != Some(worst)) {
                    true => {
                        Notice::new(Code::AmbiguousRecord, "a run has an `error`, and also a score or a good status")
                    }
                    false => Notice::new(Code::AmbiguousRecord, "the error rate leaves out runs that have an `error`")
                        .severity(Severity::Warning),
                };
                found.add(case.at_run(notice.remedy(format!("{CHOOSE_ERRORS} {OTHER_NAMES}")), index, slot));
            }
            if grid.plan.timeout_ms.is_some() && case.records.runs.field(Field::LatencyMs).float(row).is_none() {
                let cause = "the time limit could not be applied to answers with no latency";
                found.add(Notice::new(Code::TimeoutUnapplied, cause).about(cell.scope(&grid.plan, slot)));
            }
        }
    }
}

/// Scored runs with an `error` that fail in one source, and are answers in another.
fn two_rules(case: &Case<'_>) -> Option<Notice<'static>> {
    let (runs, rules) = (&case.records.runs, [Errors::Fail, Errors::Note]);
    let has_several = case.records.scores.len > 0;
    let is_scored = |row| runs.has(row, Field::Error) && (has_several || runs.field(Field::Score).float(row).is_some());
    let is_used = |rule| {
        let mut rows =
            case.grid.cells.iter().flat_map(|cell| cell.rows_where(move |it| it.is_answer() == (rule == Errors::Note)));
        rows.any(|(_, row)| case.benchmark.errors_of(runs.keys.source(row)) == Some(rule) && is_scored(row))
    };
    (rules.iter().all(|&rule| case.benchmark.errors.contains(&Some(rule))) && rules.into_iter().all(is_used)).then(
        || {
            Notice::new(
                Code::AmbiguousRecord,
                "a scored run with an `error` is a failure in one source, and an answer in another",
            )
            .remedy("Give both the same `errors`. If one's are only remarks, drop them instead: jq = 'del(.error)'")
            .severity(Severity::Warning)
        },
    )
}

/// Whether an answer has an `error`, and its source does not say what that means.
pub fn is_ambiguous(case: &Case<'_>, cell: &CellRuns, slot: usize) -> bool {
    let runs = &case.records.runs;
    let is_unsettled = |row| runs.has(row, Field::Error) && case.benchmark.errors_of(runs.keys.source(row)).is_none();
    cell.outcomes[slot].is_answer() && cell.row(slot).is_some_and(is_unsettled)
}
