//! What runs took of an amount, such as time, tokens or money.

use foldhash::HashSet;
use serde::Serialize;

use crate::count::{CellRuns, Grid, Series, Subset};
use crate::domain::{Amount, Field, Measure, Outcome};
use crate::stats::{Confidence, Design, Sorted};
use crate::store::Runs;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// How an amount's values are spread.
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
    /// `None` with no values.
    pub fn of(series: &Series, design: &Design, confidence: Confidence) -> Option<Self> {
        let (sorted, runs) = (Sorted::new(series.values().to_vec())?, series.values().len() as u64);
        let [min, p25, median, p75, p95, max] = [0.0, 0.25, 0.5, 0.75, 0.95, 1.0].map(|q| sorted.quantile(q));
        let (total, median_interval) =
            (series.values().iter().sum::<f64>(), median_interval(series, design, confidence));
        let of = runs + series.gaps as u64;
        Some(Self { median, median_interval, mean: total / runs as f64, total, min, p25, p75, p95, max, runs, of })
    }

    pub fn is_partial(&self) -> bool {
        self.runs < self.of
    }
}

/// One amount of one cell, over one slice.
#[derive(Debug, Clone)]
pub struct Usage {
    /// `None` unless every run of the cell took place: those that are absent may be the slow ones.
    pub all: Option<Spread>,
    /// The total over the runs that passed a pass/fail headline, if every run has a value.
    pub per_success: Option<f64>,
    /// For latency: of the runs that are marked as a cold start, and as a warm one.
    pub cold: Option<Spread>,
    pub warm: Option<Spread>,
    /// For latency: of the timeouts alone.
    pub timeouts: Option<Spread>,
    /// Runs that are left out because their value is approximate.
    pub approximate: u64,
    pub marked: Marked,
}

/// Answers whose amount may say more of the harness than of the tool.
#[derive(Debug, Clone, Copy)]
pub struct Marked {
    pub cached: usize,
    /// For a time.
    pub cold: usize,
    /// Harnesses write 0 for what they did not measure. A count of calls may well be 0.
    pub zero: usize,
    /// Timeouts and crashes that are recorded as 0, though they had begun. A refused call may well be free.
    pub cut_short: usize,
}

impl Marked {
    const NONE: Self = Self { cached: 0, cold: 0, zero: 0, cut_short: 0 };

    pub fn new(
        grid: &Grid,
        flags: &Flagged,
        cell: &CellRuns,
        amount: &Amount,
        prompts: &[usize],
        series: &Series,
    ) -> Self {
        let answers = || cell.slots_of(prompts).filter(|&slot| cell.outcomes[slot].is_answer());
        let has_zero = !amount.may_be_zero() && series.values().contains(&0.0);
        let is_zero = |slot: &usize| grid.value(cell, Measure::Amount(amount), *slot) == Some(0.0);
        Self {
            cached: among(&flags.cached, cell, prompts),
            cold: if amount.unit.is_time() { among(&flags.cold, cell, prompts) } else { 0 },
            zero: if has_zero { answers().filter(is_zero).count() } else { 0 },
            cut_short: if has_zero || cell.was_retried() {
                grid.cut_short_for_nothing(cell, amount, prompts)
            } else {
                0
            },
        }
    }
}

impl Usage {
    pub const NONE: Self = Self {
        all: None,
        per_success: None,
        cold: None,
        warm: None,
        timeouts: None,
        approximate: 0,
        marked: Marked::NONE,
    };

    pub fn new(
        grid: &Grid,
        (runs, flags): (&Runs, &Flagged),
        cell: &CellRuns,
        amount: &Amount,
        (Subset { prompts, design, .. }, passed): (&Subset, Option<u64>),
        confidence: Confidence,
    ) -> Self {
        let series = grid.series(cell, Measure::Amount(amount), prompts);
        let usage = Self { approximate: series.approximate as u64, ..Self::NONE };
        if !cell.all_run() {
            return usage;
        }
        let all = Spread::of(&series, design, confidence);
        let whole = all.filter(|spread| !spread.is_partial()).zip(passed.filter(|&passed| passed > 0));
        let per_success = whole.map(|(spread, passed)| spread.total / passed as f64);
        let usage =
            Self { all, per_success, marked: Marked::new(grid, flags, cell, amount, prompts, &series), ..usage };
        if amount != Amount::LATENCY {
            return usage;
        }
        let over = |wanted: &dyn Fn(usize) -> bool| {
            Spread::of(&grid.series_where(cell, Measure::Amount(amount), prompts, wanted), design, confidence)
        };
        let starts = Some(runs.field(Field::Cold)).filter(|column| !column.is_absent());
        let started = |cold: bool| {
            starts.and_then(|starts| over(&|slot| cell.row(slot).and_then(|row| starts.flag(row)) == Some(cold)))
        };
        Self {
            cold: started(true),
            warm: started(false),
            timeouts: over(&|slot| cell.outcomes[slot] == Outcome::Timeout),
            ..usage
        }
    }
}

/// From the medians of the prompts, since repeats of one prompt are not independent. None holds for clusters.
pub fn median_interval(series: &Series, design: &Design, confidence: Confidence) -> Option<Interval> {
    let medians = Sorted::new(series.prompt_medians()).filter(|_| design.clusters().is_none());
    medians?.median_interval(confidence).map(|(low, high)| Interval { low, high })
}

/// The slots of a cell's runs that came from a cache, and from a cold start.
#[derive(Debug)]
pub struct Flagged {
    pub cached: HashSet<usize>,
    pub cold: HashSet<usize>,
}

impl Flagged {
    pub fn new(runs: &Runs, cell: &CellRuns) -> Self {
        let slots = |field: Field| match runs.field(field) {
            flags if flags.is_absent() => HashSet::default(),
            flags => {
                let made = cell.rows_where(Outcome::was_run);
                made.filter(|&(_, row)| flags.flag(row) == Some(true)).map(|(slot, _)| slot).collect()
            }
        };
        Self { cached: slots(Field::Cached), cold: slots(Field::Cold) }
    }
}

/// How many of `slots` are answers to these prompts.
pub fn among(slots: &HashSet<usize>, cell: &CellRuns, prompts: &[usize]) -> usize {
    if slots.is_empty() {
        0
    } else {
        cell.slots_of(prompts).filter(|slot| slots.contains(slot) && cell.outcomes[*slot].is_answer()).count()
    }
}
