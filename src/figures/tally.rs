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
/// That does not hold for a cell with no status beside one whose every run has one, since another script wrote it.
pub struct Vouched<'r> {
    runs: &'r Runs,
    benchmark: &'r Benchmark,
    /// By model and source: the most that any run reports, and whether a cell states every outcome, good ones too.
    known: Vec<(Reported, bool)>,
}

impl<'r> Vouched<'r> {
    pub fn new(runs: &'r Runs, benchmark: &'r Benchmark, cells: &[CellRuns]) -> Self {
        let groups = (runs.keys.model.names().len() + 1) * benchmark.retries.len();
        let mut vouched = Self { runs, benchmark, known: vec![(Reported::Nothing, false); groups] };
        for row in 0..runs.keys.len {
            let index = vouched.index(row);
            if vouched.known[index].0 < Reported::Statuses {
                vouched.known[index].0 = vouched.known[index].0.max(vouched.own(row));
            }
        }
        for cell in cells {
            let Some((_, row)) = cell.rows_where(Outcome::is_answer).next() else { continue };
            let index = vouched.index(row);
            let has_status = |(_, row)| runs.field(Field::Status).code(row).is_some();
            vouched.known[index].1 = vouched.known[index].1 || cell.rows_where(Outcome::was_run).all(has_status);
        }
        // So does a good run that is left out, which would otherwise vouch for a script that writes no status.
        let statuses = runs.field(Field::Status);
        if let Some(ok) = statuses.names().iter().position(|name| *name == Outcome::Ok.as_str()) {
            let mut counts = vec![false; runs.keys.len];
            cells.iter().flat_map(|cell| cell.rows_where(|_| true)).for_each(|(_, row)| counts[row] = true);
            for row in (0..runs.keys.len).filter(|&row| !counts[row] && statuses.code(row) == Some(ok)) {
                let index = vouched.index(row);
                vouched.known[index].1 = true;
            }
        }
        vouched
    }

    fn own(&self, row: usize) -> Reported {
        let has_error = self.runs.has(row, Field::Error);
        match self.runs.field(Field::Status).text(row) {
            None if has_error && self.benchmark.errors_of(self.runs.keys.source(row)) == Some(Errors::Fail) => {
                Reported::Errors
            }
            None => Reported::Nothing,
            Some("error") if has_error => Reported::Errors,
            Some(_) => Reported::Statuses,
        }
    }

    #[inline]
    fn index(&self, row: usize) -> usize {
        let keys = &self.runs.keys;
        keys.model.code(row).map_or(0, |code| code + 1) * self.benchmark.retries.len() + keys.source(row)
    }

    pub fn of(&self, cell: &CellRuns) -> Reported {
        let rows = cell.rows_where(Outcome::was_run).map(|(_, row)| row);
        let reports = |level: &Reported| rows.clone().chain(cell.replaced_rows()).any(|row| self.own(row) == *level);
        let own = [Reported::Statuses, Reported::Errors].into_iter().find(reports).unwrap_or(Reported::Nothing);
        // A cell has one model, so with one source any of its runs speaks for all.
        let speakers = rows.clone().take(if self.benchmark.retries.len() == 1 { 1 } else { usize::MAX });
        let trusted = |(most, states_success): (Reported, bool)| if states_success { most.min(own) } else { most };
        speakers.map(|row| trusted(self.known[self.index(row)])).min().unwrap_or(Reported::Nothing)
    }
}
