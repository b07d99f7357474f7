//! Gives every planned run its record and its outcome, choosing where a run was recorded more than once.

use std::collections::{BTreeMap, BTreeSet};

use super::grid::CellRuns;
use super::locate::{Context, Locator, Spot};
use super::recorded::Recorded;
use super::repeats::Doubt;
use super::stated::{predates, when_made};
use crate::domain::{CellPlan, Field, Outcome, OutcomeCounts, Timeouts};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice};
use crate::json::time::Time;

pub const CHOOSE_ERRORS: &str =
    "Set `errors = \"fail\"` in the source if such a run failed, or `errors = \"note\"` if it did not.";

const TWO_HARNESSES: &str = "Two harnesses each ran this. Keep them apart as tools, with `set = { tool = \"...\" }` in \
    each source or a `{tool}` in its path, or give each its own config.";

/// The cells, with no scores yet.
pub fn join(context: &Context<'_>, found: &mut Collector) -> Result<Vec<CellRuns>> {
    let (plan, runs, keys) = (context.plan, &context.records.runs, &context.records.runs.keys);
    let prompts = plan.prompts.len();
    let empty = |&CellPlan { tool, model, repeats }: &CellPlan| CellRuns {
        tool,
        model,
        repeats,
        prompts,
        outcomes: vec![Outcome::Missing; prompts * repeats as usize],
        rows: vec![None; prompts * repeats as usize],
        scores: Vec::new(),
        replaced: BTreeMap::new(),
        cut_short: BTreeSet::new(),
        late: BTreeSet::new(),
        may_hold_copies: false,
        means: Vec::new(),
        counts: OutcomeCounts::default(),
    };
    let mut cells: Vec<CellRuns> = plan.cells.iter().map(empty).collect();
    let recorded = Recorded::new(context.benchmark, runs);
    let locator = Locator::new(context, keys, &keys.tool);
    let mut contested: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for row in 0..keys.len {
        match locator.spot(row) {
            Spot::Planned { cell, slot } => match cells[cell].row(slot) {
                Some(first) => contested.entry((cell, slot)).or_insert_with(|| vec![first]).push(row),
                None => {
                    (cells[cell].rows[slot], cells[cell].outcomes[slot]) = (Some(row as u32), recorded.outcome(row))
                }
            },
            Spot::Unplanned(cause) => {
                found.add(keys.locate(Notice::new(Code::UnplannedRun, cause), row, context.repeats.of(keys, row)));
            }
            Spot::Aside => {}
        }
    }
    for (&row, doubt) in &context.repeats.doubts {
        let Spot::Planned { cell, slot } = locator.spot(row) else { continue };
        cells[cell].may_hold_copies |= matches!(doubt, Doubt::Copied { .. });
        found.add(keys.locate(doubt.notice(keys), row, Some(plan.run_at(slot).1)));
    }
    let mut ids: Vec<i64> = contested.values().flatten().map(|&row| keys.id(row)).collect();
    ids.sort_unstable();
    let fingerprints =
        context.records.tables.recall("attempts", &ids, || context.records.tables.fingerprints(&ids, &[]))?;
    let attempt = |&row: &usize| Attempt {
        row,
        outcome: recorded.outcome(row),
        may_retry: recorded.may_retry(row),
        time: when_made(runs, row),
        fingerprint: fingerprints[ids.partition_point(|&id| id < keys.id(row))],
    };
    for ((cell, slot), rows) in contested {
        let mut report = |notice: Notice<'_>, row: usize, other: usize| {
            let notice = notice.detail(format!("the other is {}", keys.place(other)));
            found.add(keys.locate(notice, row, Some(plan.run_at(slot).1)));
        };
        let (mut distinct, mut first_with) = (Vec::new(), foldhash::HashMap::default());
        for attempt in rows.iter().map(attempt) {
            match *first_with.entry(attempt.fingerprint).or_insert(attempt.row) {
                first if first == attempt.row => distinct.push(attempt),
                first => {
                    report(Notice::new(Code::DuplicateRecord, "recorded twice, and counted once"), attempt.row, first)
                }
            }
        }
        let cell = &mut cells[cell];
        let (row, counted) = match choose(&distinct) {
            Ok(chosen) if chosen.outcome == Outcome::Invalid => (chosen.row, chosen.outcome),
            Ok(chosen) => {
                // A record that only stands twice replaces nothing, and nor does a failure whose retry was skipped.
                let is_replaced =
                    |it: &&Attempt| it.row != chosen.row && (it.outcome.was_run() || !chosen.outcome.is_failure());
                for other in distinct.iter().filter(is_replaced) {
                    cell.replaced.entry(slot).or_default().push(other.row);
                    cell.cut_short
                        .extend(matches!(other.outcome, Outcome::Timeout | Outcome::Crash).then_some(other.row));
                }
                (chosen.row, chosen.outcome)
            }
            Err(rivals @ [first, second]) => {
                let harnesses = rivals.map(|attempt| runs.field(Field::Harness).text(attempt.row));
                let notice = match harnesses {
                    [Some(one), Some(other)] if one != other => conflict(rivals).remedy(TWO_HARNESSES),
                    _ => conflict(rivals),
                };
                report(notice, second.row, first.row);
                (first.row, Outcome::Invalid)
            }
        };
        (cell.rows[slot], cell.outcomes[slot]) = (Some(row as u32), counted);
    }
    for cell in cells.iter_mut().filter(|_| plan.timeouts == Timeouts::KeepScore) {
        let answered =
            cell.rows_where(|it| it == Outcome::Timeout).filter(|&(_, row)| runs.output_bytes.int(row) > Some(0));
        cell.late = answered.map(|(slot, _)| slot).collect();
    }
    Ok(cells)
}

/// For a failed run in which a judge found merit: the notice and the run's row, if it has an answer and only its
/// `error` says that it failed.
pub fn doubt(context: &Context<'_>, cell: &CellRuns, slot: usize) -> Option<(Notice<'static>, usize)> {
    let (runs, row) = (&context.records.runs, cell.row(slot)?);
    let is_unsettled = cell.outcomes[slot] == Outcome::Error
        && runs.is_null(row, Field::Status)
        && runs.output_bytes.int(row).is_some_and(|bytes| bytes > 0)
        && context.benchmark.errors_of(runs.keys.source(row)).is_none();
    let cause = "a run has an `error` and no status, and also an answer that the judge rates above a failure";
    is_unsettled.then(|| (Notice::new(Code::AmbiguousRecord, cause).remedy(CHOOSE_ERRORS), row))
}

/// One record of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Attempt {
    row: usize,
    outcome: Outcome,
    may_retry: bool,
    /// When it was made.
    time: Option<Time>,
    /// A hash of what the record says.
    fingerprint: u64,
}

impl Attempt {
    fn fails_after(&self, answer: &Self) -> bool {
        self.outcome.is_failure()
            && self.time.zip(answer.time).is_some_and(|(failed, answered)| predates(answered, failed))
    }
}

/// The one that stands, among one or more different records of a run; or two that cannot both be right.
fn choose(attempts: &[Attempt]) -> std::result::Result<Attempt, [Attempt; 2]> {
    if let Some(invalid) = attempts.iter().find(|attempt| attempt.outcome == Outcome::Invalid) {
        return Ok(*invalid);
    }
    let answers: Vec<&Attempt> = attempts.iter().filter(|attempt| attempt.outcome == Outcome::Ok).collect();
    match (attempts, &answers[..]) {
        (_, [first, second, ..]) => Err([**first, **second]),
        ([first, second, ..], _) if !attempts.iter().any(|attempt| attempt.may_retry) => Err([*first, *second]),
        (_, [answer]) if let Some(failure) = attempts.iter().find(|it| it.fails_after(answer)) => {
            Err([**answer, *failure])
        }
        _ => {
            // With no answer the last failure stands, and the files' order must not decide which that is.
            let rank = |it: &&Attempt| {
                (it.outcome == Outcome::Ok, it.outcome.was_run(), it.time.map(|time| time.micros), it.fingerprint)
            };
            Ok(*attempts.iter().max_by_key(rank).unwrap_or(&attempts[0]))
        }
    }
}

fn conflict(rivals: [Attempt; 2]) -> Notice<'static> {
    if rivals.iter().all(|attempt| attempt.outcome == Outcome::Ok) {
        return Notice::new(Code::ConflictingRecords, "two different answers for one run");
    }
    if rivals[0].outcome == Outcome::Ok && rivals[1].fails_after(&rivals[0]) {
        return Notice::new(Code::ConflictingRecords, "a run failed after it had an answer, so the answer is no retry")
            .remedy(
                "Remove the one that is not of this benchmark. To let any answer replace a failure, give the source \
             `retries = \"replace-failed\"`, and drop the times by the names that your records have for them, as in: jq = 'del(.started_at, .completed_at)'",
            );
    }
    Notice::new(Code::ConflictingRecords, "a failure and another record for one run").remedy(
        "If one is a retry of a failure, set `retries = \"replace-failed\"` in the source. Otherwise remove one.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Outcome::{Error, Invalid, Ok as Answer, Timeout, Unavailable};

    #[test]
    fn only_a_retry_replaces_a_failure_and_the_order_of_the_records_changes_nothing() {
        // Each starts later than the one before it.
        for (outcomes, may_retry, expected) in [
            (vec![Error], false, Some(Error)),
            (vec![Error, Answer], false, None),
            (vec![Error, Answer], true, Some(Answer)),
            (vec![Answer, Error], true, None),
            (vec![Answer, Unavailable], true, Some(Answer)),
            (vec![Error, Timeout, Unavailable], true, Some(Timeout)),
            (vec![Answer, Error, Answer], true, None),
            (vec![Invalid, Answer], true, Some(Invalid)),
        ] {
            let attempt = |(row, &outcome): (usize, &Outcome)| Attempt {
                row,
                outcome,
                may_retry,
                time: Some(Time { micros: 1 + row as i64 * 3_600_000_000, zoned: true }),
                fingerprint: 0,
            };
            let mut attempts: Vec<Attempt> = outcomes.iter().enumerate().map(attempt).collect();
            for _ in 0..outcomes.len() {
                assert_eq!(choose(&attempts).ok().map(|chosen| chosen.outcome), expected, "{attempts:?}");
                attempts.rotate_left(1);
            }
        }
    }
}
