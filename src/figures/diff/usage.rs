//! One cell of one build over some prompts: how its runs ended, and what they took.

use serde::Serialize;

use super::builds::Build;
use crate::count::{CellRuns, Grid, Series};
use crate::domain::{Amount, Measure, Metric, Outcome, OutcomeCounts};
use crate::figures::amounts::{Interval, Marked, Spread};
use crate::figures::cells::CellFigures;
use crate::figures::compare::mean_scores;
use crate::figures::contrast::PerPrompt;
use crate::figures::repeats;
use crate::stats::{self, Confidence, Design, Stratified};

#[derive(Clone, Copy)]
pub struct CellOver<'b> {
    pub build: Build<'b>,
    pub cell: usize,
    pub prompts: &'b [usize],
}

/// What the runs took of an amount, when every run that should have a value has one.
#[derive(Clone, Copy, Serialize)]
pub struct Taken {
    /// For one repeat of the prompts, so that builds with different repeats compare.
    pub total: f64,
    pub mean: f64,
    pub median: f64,
    pub median_interval: Option<Interval>,
    pub p95: f64,
    #[serde(skip)]
    pub marked: Marked,
    /// The share of its runs that came from a cache, and the share that is recorded as 0.
    #[serde(skip)]
    pub unpaid: [f64; 2],
    /// The share of its runs that were a cold start, and the means of the cold runs and the rest.
    #[serde(skip)]
    pub cold: (f64, [Option<f64>; 2]),
    /// The share of its runs that are answers, and their mean.
    #[serde(skip)]
    pub answers: (f64, Option<f64>),
}

impl<'b> CellOver<'b> {
    fn grid(self) -> &'b Grid {
        &self.build.counted.grid
    }

    fn runs(self) -> &'b CellRuns {
        &self.grid().cells[self.cell]
    }

    pub fn figures(self) -> &'b CellFigures {
        &self.build.figures.cells[self.cell]
    }

    /// Each prompt's mean. `None` for a cell with a gap, or a build that lacks the metric on this scale.
    pub fn scores(self, metric: &Metric) -> Option<PerPrompt> {
        mean_scores(self.grid(), self.runs(), self.build.metric(metric)?, self.prompts)
    }

    /// The error ends "its repeats…".
    pub fn run_to_run(self, metric: &Metric, design: &Design) -> Result<Stratified, &'static str> {
        let doubt = self.figures().repeats_doubt.or(self.runs().may_hold_copies.then_some("may be copies"));
        repeats::mean(self.grid(), self.runs(), doubt, metric, (self.prompts, design))
    }

    fn share(self, which: fn(Outcome) -> bool) -> f64 {
        let runs: OutcomeCounts = self.runs().slots_of(self.prompts).map(|slot| self.runs().outcomes[slot]).collect();
        runs.those(which) as f64 / runs.planned() as f64
    }

    pub fn failure_rate(self) -> Option<f64> {
        self.figures().whole().tally.error_rate.map(|_| self.share(Outcome::is_failure))
    }

    pub fn error_rate(self) -> Option<f64> {
        let is_error = |outcome| matches!(outcome, Outcome::Error | Outcome::Crash);
        self.figures().whole().tally.error_rate.map(|_| self.share(is_error))
    }

    pub fn timeout_rate(self) -> Option<f64> {
        self.figures().whole().tally.timeout_rate.map(|_| self.share(|outcome| outcome == Outcome::Timeout))
    }

    /// Whether any of the runs has a value, if only an approximate one.
    pub fn records(self, amount: &Amount) -> bool {
        let series = self.grid().series(self.runs(), Measure::Amount(amount), self.prompts);
        series.values().len() + series.approximate > 0
    }

    /// `None` too where the build has the name with another unit, or over other runs.
    fn own(self, amount: &Amount) -> Option<&'b Amount> {
        let is_alike = |own: &&Amount| (&own.name, &own.unit, own.over) == (&amount.name, &amount.unit, amount.over);
        self.grid().amounts.iter().find(is_alike).filter(|_| self.runs().all_run())
    }

    /// What its answers took.
    pub fn answers(self, amount: &Amount) -> Option<Series> {
        let is_answer = |slot: usize| self.runs().has_answer(slot);
        Some(self.grid().series_where(self.runs(), Measure::Amount(self.own(amount)?), self.prompts, is_answer))
    }

    pub fn taken(self, amount: &Amount, design: &Design, confidence: Confidence) -> Option<Taken> {
        let own = self.own(amount)?;
        let series = self.grid().series(self.runs(), Measure::Amount(own), self.prompts);
        let Spread { total, mean, median, median_interval, p95, .. } =
            Spread::of(&series, design, confidence).filter(|spread| !spread.is_partial())?;
        let flagged = &self.figures().flagged;
        let marked = Marked::new(self.grid(), flagged, self.runs(), own, self.prompts, &series);
        let cold =
            self.runs().slots_of(self.prompts).filter(|slot| own.unit.is_time() && flagged.cold.contains(slot)).count();
        let [cached, zero, cold] = [marked.cached, marked.zero + marked.cut_short, cold]
            .map(|runs| runs as f64 / self.runs().slots_of(self.prompts).count() as f64);
        let total = total / f64::from(self.runs().repeats);
        let started = |is_cold: bool| {
            let wanted = |slot: usize| flagged.cold.contains(&slot) == is_cold;
            stats::mean(self.grid().series_where(self.runs(), Measure::Amount(own), self.prompts, wanted).values())
        };
        let cold = (cold, [true, false].map(started));
        let answers = (self.share(Outcome::is_answer), stats::mean(self.answers(amount)?.values()));
        Some(Taken { total, mean, median, median_interval, p95, marked, unpaid: [cached, zero], cold, answers })
    }
}
