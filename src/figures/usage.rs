//! What a cell's runs took: time, tokens and money.

use super::{CellRuns, Grid, Interval, Latency, Spread, Tokens};
use crate::domain::{Benchmark, Outcome};
use crate::stats::{Confidence, Sorted};
use crate::store::{Numbers, Runs};

/// Some of one cell's prompts.
pub struct Usage<'a> {
    pub benchmark: &'a Benchmark,
    pub grid: &'a Grid,
    pub runs: &'a Runs,
    pub cell: &'a CellRuns,
    pub prompts: &'a [usize],
    /// Without this there is no figure: the runs that are absent may be the slow ones.
    pub all_run: bool,
}

impl Usage<'_> {
    pub fn slots(&self) -> impl Iterator<Item = usize> + '_ {
        self.prompts.iter().flat_map(|&prompt| self.grid.slots(prompt))
    }

    /// Failures are included: they cost time too.
    pub fn latency(&self) -> Latency {
        let runs = self.runs;
        let started = |cold: bool| {
            let marked = !runs.cold.is_absent();
            marked.then(|| self.over(|_, row| runs.cold.flag(row) == Some(cold), |row| runs.latency_ms.get(row)))?
        };
        let timed_out = self.slots().any(|slot| self.cell.outcomes[slot] == Outcome::Timeout);
        let timeouts =
            timed_out.then(|| self.spread(&runs.latency_ms, |outcome| outcome == Outcome::Timeout)).flatten();
        Latency {
            all: self.spread(&runs.latency_ms, Outcome::was_run),
            cold: started(true),
            warm: started(false),
            timeouts,
        }
    }

    /// Failures are left out, so that failing early never looks cheap.
    pub fn tokens(&self) -> Tokens {
        let answered =
            self.slots().filter(|&slot| self.cell.outcomes[slot].is_answer()).filter_map(|slot| self.cell.row(slot));
        Tokens {
            label: self.benchmark.token_label.clone(),
            exact: self.exact(&self.runs.tokens),
            approximate: answered.filter(|&row| self.runs.tokens_approximate.flag(row) == Some(true)).count() as u64,
        }
    }

    /// Over answered runs whose token counts are not approximate.
    pub fn exact(&self, column: &Numbers) -> Option<Spread> {
        let exact = |row: usize| column.get(row).filter(|_| self.runs.tokens_approximate.flag(row) != Some(true));
        (!column.is_absent()).then(|| self.over(|outcome, _| outcome.is_answer(), exact))?
    }

    pub fn spread(&self, column: &Numbers, wanted: fn(Outcome) -> bool) -> Option<Spread> {
        (!column.is_absent()).then(|| self.over(|outcome, _| wanted(outcome), |row| column.get(row)))?
    }

    fn over(&self, wanted: impl Fn(Outcome, usize) -> bool, value: impl Fn(usize) -> Option<f64>) -> Option<Spread> {
        self.all_run.then_some(())?;
        let (mut values, mut ends, mut of) = (Vec::new(), vec![0], 0);
        for &prompt in self.prompts {
            for slot in self.grid.slots(prompt) {
                if let Some(row) = self.cell.row(slot).filter(|&row| wanted(self.cell.outcomes[slot], row)) {
                    of += 1;
                    values.extend(value(row));
                }
            }
            ends.push(values.len());
        }
        let total: f64 = values.iter().sum();
        let median_interval =
            median_interval(ends.windows(2).map(|span| &values[span[0]..span[1]]), self.benchmark.confidence);
        let runs = values.len() as u64;
        let sorted = Sorted::new(values)?;
        let [min, p25, median, p75, p95, max] = [0.0, 0.25, 0.5, 0.75, 0.95, 1.0].map(|q| sorted.quantile(q));
        Some(Spread { median, median_interval, mean: total / runs as f64, total, min, p25, p75, p95, max, runs, of })
    }
}

/// From the medians of the prompts, since repeats of one prompt are not independent.
pub fn median_interval<'v>(by_prompt: impl Iterator<Item = &'v [f64]>, confidence: Confidence) -> Option<Interval> {
    let medians = by_prompt.filter_map(crate::stats::median).collect();
    Sorted::new(medians)?.median_interval(confidence).map(|(low, high)| Interval { low, high })
}
