//! How a cell's runs ended, and the failure rates that its records can vouch for.

use serde::Serialize;

use crate::count::{CellRuns, Grid};
use crate::domain::{Amount, Benchmark, Errors, Field, Measure, Outcome, OutcomeCounts};
use crate::store::Runs;

#[derive(Debug, Clone, Serialize)]
pub struct Tally {
    pub runs: OutcomeCounts,
    /// Null when failures were not recorded, or some runs have no sound record.
    pub error_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
}

impl Tally {
    pub fn new(grid: &Grid, cell: &CellRuns, prompts: &[usize], reported: Reported) -> Self {
        let runs: OutcomeCounts = cell.slots_of(prompts).map(|slot| cell.outcomes[slot]).collect();
        // A limit tells a timeout only where there is a latency to hold against it.
        let timed =
            || grid.plan.timeout_ms.is_some() && grid.series(cell, Measure::Amount(Amount::LATENCY), prompts).gaps == 0;
        let rate = |known: bool, count: u64| (known && cell.all_run()).then(|| count as f64 / runs.planned() as f64);
        let late = match runs.of(Outcome::Unjudged) {
            0 => 0,
            _ => cell.slots_of(prompts).filter(|&slot| cell.is_late_and_unjudged(slot)).count() as u64,
        };
        Self {
            runs,
            error_rate: rate(reported >= Reported::Errors, runs.of(Outcome::Error) + runs.of(Outcome::Crash)),
            timeout_rate: rate(reported == Reported::Statuses || timed(), runs.of(Outcome::Timeout) + late),
        }
    }
}

/// Which failures a source can be trusted to have recorded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reported {
    Nothing,
    /// It has an `error` field, which does not tell a timeout from anything else.
    Errors,
    Statuses,
}

/// If one run has a status, the other runs of its source and model are trusted to have recorded their failures too.
pub struct Vouched<'r> {
    runs: &'r Runs,
    sources: usize,
    known: Vec<Reported>,
}

impl<'r> Vouched<'r> {
    pub fn new(runs: &'r Runs, benchmark: &Benchmark) -> Self {
        let sources = benchmark.retries.len();
        let mut vouched =
            Self { runs, sources, known: vec![Reported::Nothing; (runs.keys.model.names().len() + 1) * sources] };
        for row in 0..runs.keys.len {
            let index = vouched.index(row);
            if vouched.known[index] == Reported::Statuses {
                continue;
            }
            vouched.known[index] = vouched.known[index].max(match runs.field(Field::Status).text(row) {
                None if benchmark.errors_of(runs.keys.source(row)) == Some(Errors::Fail)
                    && runs.has(row, Field::Error) =>
                {
                    Reported::Errors
                }
                None => Reported::Nothing,
                Some("error") if runs.has(row, Field::Error) => Reported::Errors,
                Some(_) => Reported::Statuses,
            });
        }
        vouched
    }

    #[inline]
    fn index(&self, row: usize) -> usize {
        self.runs.keys.model.code(row).map_or(0, |code| code + 1) * self.sources + self.runs.keys.source(row)
    }

    pub fn of(&self, cell: &CellRuns) -> Reported {
        // A cell has one model, so with one source any of its runs speaks for all.
        let rows = cell.rows_where(Outcome::was_run).take(if self.sources == 1 { 1 } else { usize::MAX });
        rows.map(|(_, row)| self.known[self.index(row)]).min().unwrap_or(Reported::Nothing)
    }
}
