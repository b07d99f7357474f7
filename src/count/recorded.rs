//! What one run record says became of its run.

use crate::domain::{Benchmark, Errors, Field, Outcome, Retries, Status};
use crate::store::Runs;

pub struct Recorded<'a> {
    benchmark: &'a Benchmark,
    runs: &'a Runs,
    /// By the code of a `status`.
    statuses: Vec<Outcome>,
}

impl<'a> Recorded<'a> {
    pub fn new(benchmark: &'a Benchmark, runs: &'a Runs) -> Self {
        let outcome = |name: &&str| Status::parse(name).map_or(Outcome::Invalid, Status::outcome);
        Self { benchmark, runs, statuses: runs.field(Field::Status).names().iter().map(outcome).collect() }
    }

    #[inline]
    pub fn outcome(&self, row: usize) -> Outcome {
        let Self { benchmark, runs, statuses } = self;
        let took = runs.field(Field::LatencyMs).float(row);
        let late = benchmark.plan.timeout_ms.zip(took).is_some_and(|(limit, took)| took >= limit);
        match runs.field(Field::Status).code(row).map_or(Outcome::Ok, |code| statuses[code]) {
            _ if !runs.keys.is_valid(row) => Outcome::Invalid,
            recorded if late && recorded.was_run() => Outcome::Timeout,
            Outcome::Ok
                if benchmark.errors_of(runs.keys.source(row)) == Some(Errors::Fail) && runs.has(row, Field::Error) =>
            {
                Outcome::Error
            }
            recorded => recorded,
        }
    }

    /// Whether its source lets a retry replace a failure.
    pub fn may_retry(&self, row: usize) -> bool {
        self.benchmark.retries.get(self.runs.keys.source(row)) == Some(&Retries::ReplaceFailed)
    }
}
