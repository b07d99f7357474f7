//! Every figure, as renderers receive it and as `summary.json` spells it.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Agreement, JudgeFigures};
use crate::domain::Outcome;
use crate::stats::Estimate;

#[derive(Debug, Serialize)]
pub struct Figures {
    /// In the order of the grid's cells.
    pub cells: Vec<Cell>,
    pub comparisons: Vec<Comparison>,
    pub pairwise: Vec<Pairwise>,
    pub judges: Vec<JudgeFigures>,
    pub agreement: Vec<Agreement>,
}

/// A JSON object that keeps its order.
#[derive(Debug, Clone)]
pub struct Named<T>(pub Vec<(String, T)>);

impl<T> Named<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct CellId {
    pub tool: String,
    pub model: String,
}

#[derive(Debug, Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub id: CellId,
    pub baseline: bool,
    pub complete: bool,
    #[serde(flatten)]
    pub tally: Tally,
    pub metrics: Named<Score>,
    pub categories: Named<Named<Score>>,
    /// Outcomes, latency and tokens by category.
    pub category_runs: Named<CategoryRuns>,
    pub latency_ms: Latency,
    pub tokens: Tokens,
    pub raw_tokens: Option<Spread>,
    pub serialization_ms: Option<Spread>,
    pub billed_tokens: Option<Spread>,
    pub cost_usd: Option<Spread>,
    /// Answers that earned credit on the headline metric with no evidence behind them.
    pub credited_without_evidence: Option<u64>,
    pub evidence: Option<EvidenceFigures>,
    pub retries_replaced: u64,
    pub unavailable_reasons: Vec<String>,
    /// Each recorded setting, with the values that it took.
    pub settings: Named<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct CategoryRuns {
    #[serde(flatten)]
    pub tally: Tally,
    pub latency_ms: Latency,
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tally {
    pub runs: Runs,
    /// Null when failures were not recorded, or some runs have no sound record.
    pub error_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Runs(pub(super) [u64; Outcome::ALL.len()]);

impl Runs {
    pub fn of(&self, outcome: Outcome) -> u64 {
        self.0[outcome as usize]
    }

    pub fn those(&self, wanted: fn(Outcome) -> bool) -> u64 {
        Outcome::ALL.into_iter().filter(|&outcome| wanted(outcome)).map(|outcome| self.of(outcome)).sum()
    }

    pub fn planned(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Whether every run took place and has a sound record, scored or not.
    pub fn all_run(&self) -> bool {
        self.those(Outcome::was_run) == self.planned()
    }
}

impl Serialize for Runs {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let each = Outcome::ALL.map(|outcome| (outcome.as_str(), self.of(outcome)));
        out.collect_map([("planned", self.planned())].into_iter().chain(each))
    }
}

/// One metric of one cell, overall or in one category.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Score {
    /// None for a cell with a gap.
    #[serde(flatten, serialize_with = "as_mean")]
    pub estimate: Option<Estimate>,
    /// For a cell with a gap: the range that the mean can still end in.
    pub possible: Option<Interval>,
    pub prompts: usize,
    pub median: Option<f64>,
    pub median_interval: Option<Interval>,
    pub repeat_sd: Option<f64>,
    /// The mean range of the scores within a prompt.
    pub repeat_range: Option<f64>,
    pub repeat_means: Vec<f64>,
    /// For pass/fail metrics, with k the number of repeats: passed at least once, and every time.
    pub pass_at_k: Option<f64>,
    pub pass_all_k: Option<f64>,
    /// How many runs count as each score. Empty when the scores take many values.
    pub distribution: Vec<Bin>,
    /// How many runs fall in each fifth of the scale, lowest first. For charts.
    #[serde(skip)]
    pub fifths: [u64; 5],
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Bin {
    pub score: f64,
    pub runs: u64,
}

/// A quantity that runs record, such as latency.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Spread {
    pub median: f64,
    pub median_interval: Option<Interval>,
    pub mean: f64,
    pub total: f64,
    pub min: f64,
    pub p25: f64,
    pub p75: f64,
    pub p95: f64,
    pub max: f64,
    /// How many runs it comes from.
    pub runs: u64,
    /// How many it should come from.
    pub of: u64,
}

impl Spread {
    pub fn is_partial(&self) -> bool {
        self.runs < self.of
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Latency {
    #[serde(flatten, serialize_with = "or_null_spread")]
    pub all: Option<Spread>,
    pub cold: Option<Spread>,
    pub warm: Option<Spread>,
    /// Of the timeouts alone. For charts.
    #[serde(skip)]
    pub timeouts: Option<Spread>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Tokens {
    pub label: Option<String>,
    /// Over answered runs with exact counts.
    #[serde(flatten, serialize_with = "or_null_spread")]
    pub exact: Option<Spread>,
    /// Answered runs whose count is approximate, and left out.
    pub approximate: u64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct EvidenceFigures {
    /// Answers that record their evidence, even if it is none.
    pub answers: u64,
    pub items: u64,
    pub items_per_answer: f64,
    /// The share of items with a URL, a source URL or an id.
    pub traceable: Option<f64>,
    /// From publication to retrieval, over the `dated` items.
    pub median_age_days: Option<f64>,
    pub dated: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    A,
    B,
}

/// `a`'s score less `b`'s, paired by prompt.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub a: CellId,
    pub b: CellId,
    pub metric: String,
    pub category: Option<String>,
    pub prompts: usize,
    /// None when either cell has a gap.
    #[serde(flatten, serialize_with = "as_difference")]
    pub estimate: Option<Estimate>,
    pub p: Option<f64>,
    pub p_adjusted: Option<f64>,
    /// How many comparisons `p_adjusted` allows for.
    pub family: usize,
    /// The side that is established to be better, if either is.
    pub favours: Option<Side>,
}

/// The judge's preferences for `a` against `b`.
#[derive(Debug, Clone, Serialize)]
pub struct Pairwise {
    pub a: CellId,
    pub b: CellId,
    pub metric: String,
    pub category: Option<String>,
    pub judge: Option<String>,
    pub prompts: usize,
    pub planned: u64,
    pub wins: u64,
    pub losses: u64,
    pub ties: u64,
    pub indeterminate: u64,
    pub gaps: u64,
    /// The part of the wins, losses and ties that a failed run decided.
    pub forfeits: Forfeits,
    /// None when any pair is a gap.
    #[serde(flatten, serialize_with = "as_win_rate")]
    pub estimate: Option<Estimate>,
    pub p: Option<f64>,
    pub p_adjusted: Option<f64>,
    pub family: usize,
    pub favours: Option<Side>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Forfeits {
    pub wins: u64,
    pub losses: u64,
    pub ties: u64,
}

fn estimate_as<S: Serializer>(name: &str, estimate: &Option<Estimate>, out: S) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(None)?;
    map.serialize_entry(name, &estimate.map(|e| e.mean))?;
    map.serialize_entry("low", &estimate.map(|e| e.low))?;
    map.serialize_entry("high", &estimate.map(|e| e.high))?;
    map.serialize_entry("stderr", &estimate.and_then(|e| e.stderr))?;
    map.end()
}

fn as_mean<S: Serializer>(estimate: &Option<Estimate>, out: S) -> Result<S::Ok, S::Error> {
    estimate_as("mean", estimate, out)
}

fn as_difference<S: Serializer>(estimate: &Option<Estimate>, out: S) -> Result<S::Ok, S::Error> {
    estimate_as("difference", estimate, out)
}

fn as_win_rate<S: Serializer>(estimate: &Option<Estimate>, out: S) -> Result<S::Ok, S::Error> {
    estimate_as("win_rate", estimate, out)
}

/// A figure that cannot be given is null, not absent.
fn or_null_spread<S: Serializer>(spread: &Option<Spread>, out: S) -> Result<S::Ok, S::Error> {
    const KEYS: [&str; 11] =
        ["median", "median_interval", "mean", "total", "min", "p25", "p75", "p95", "max", "runs", "of"];
    match spread {
        Some(spread) => spread.serialize(out),
        None => out.collect_map(KEYS.map(|key| (key, ()))),
    }
}
