//! A cell as `summary.json` spells it.

use serde::{Serialize, Serializer};

use crate::domain::{Amount, Benchmark, CATEGORY};
use crate::figures::{CellFigures, CellId, EvidenceFigures, Named, Rank, Score, Spread, Summary, Tally, Usage};
use crate::render::left_out::{LeftOut, Part};

/// The first built-in amounts each have a key in a cell, beside their entry in `measures`.
const WITH_KEYS: usize = 6;

#[derive(Serialize)]
pub struct CellEntry<'r> {
    #[serde(flatten)]
    id: &'r CellId,
    baseline: bool,
    complete: bool,
    repeats: u32,
    rank: Option<Rank>,
    #[serde(flatten)]
    tally: &'r Tally,
    metrics: &'r Named<Score>,
    categories: Named<&'r Named<Score>>,
    category_runs: Named<CategoryRuns<'r>>,
    #[serde(flatten)]
    amounts: Named<AmountEntry<'r>>,
    measures: Named<Option<MeasureEntry>>,
    /// By tag, then value, as `categories` and `category_runs` are by category.
    tags: Named<Named<&'r Named<Score>>>,
    tag_runs: Named<Named<TagRuns<'r>>>,
    credited_without_evidence: Option<u64>,
    evidence: Option<EvidenceFigures>,
    retries_replaced: u64,
    unavailable_reasons: &'r [String],
    settings: &'r Named<Vec<String>>,
}

#[derive(Serialize)]
struct CategoryRuns<'r> {
    #[serde(flatten)]
    runs: TagRuns<'r>,
    #[serde(flatten)]
    amounts: Named<AmountEntry<'r>>,
}

#[derive(Serialize)]
struct TagRuns<'r> {
    #[serde(flatten)]
    tally: &'r Tally,
    measures: Named<Option<MeasureEntry>>,
}

#[derive(Serialize)]
struct MeasureEntry {
    mean: f64,
    median: f64,
    p95: f64,
    total: f64,
    per_success: Option<f64>,
    runs: u64,
    of: u64,
}

impl MeasureEntry {
    fn new(usage: &Usage) -> Option<Self> {
        let Spread { mean, median, p95, total, runs, of, .. } = usage.all?;
        Some(Self { mean, median, p95, total, per_success: usage.per_success, runs, of })
    }
}

/// Each declared tag, with what `entry` gives for each of its values.
fn by_tag<'r, T>(summaries: &[&'r Summary], entry: impl Fn(&'r Summary) -> T) -> Named<Named<T>> {
    let tags = summaries.chunk_by(|a, b| a.slice.tag() == b.slice.tag()).filter_map(|values| {
        let tag = values[0].slice.tag().filter(|tag| *tag != CATEGORY)?;
        Some((tag.to_owned(), Named(values.iter().map(|it| (it.slice.name().to_owned(), entry(it))).collect())))
    });
    Named(tags.collect())
}

/// Latency and tokens have keys of their own.
#[derive(Serialize)]
#[serde(untagged)]
enum AmountEntry<'r> {
    Latency {
        #[serde(flatten, serialize_with = "or_nulls")]
        all: Option<&'r Spread>,
        cold: Option<&'r Spread>,
        warm: Option<&'r Spread>,
    },
    Tokens {
        label: Option<&'r str>,
        #[serde(flatten, serialize_with = "or_nulls")]
        all: Option<&'r Spread>,
        approximate: u64,
    },
    Other(Option<&'r Spread>),
}

impl<'r> CellEntry<'r> {
    /// `recorded` are the amounts that some run has.
    pub fn new(cell: &'r CellFigures, recorded: &[Amount], benchmark: &'r Benchmark, left_out: &LeftOut<'_>) -> Self {
        let kept = Vec::from_iter(cell.summaries.iter().filter(|it| !left_out.has(Part::Figures, it.slice.tag())));
        let measures = |summary: &Summary| {
            Named(recorded.iter().map(|it| (it.name.to_string(), MeasureEntry::new(summary.usage(it)))).collect())
        };
        let tag_runs = |summary: &'r Summary| TagRuns { tally: &summary.tally, measures: measures(summary) };
        let amounts = |summary: &'r Summary, amounts: &[&Amount]| {
            let entry = |amount: &Amount| (amount.name.to_string(), AmountEntry::new(summary, amount, benchmark));
            Named(amounts.iter().copied().map(entry).collect())
        };
        let categories = kept.iter().copied().filter(|summary| summary.slice.tag() == Some(CATEGORY));
        let categories = categories.map(|summary| (summary.slice.name().to_owned(), summary));
        let runs = |summary: &'r Summary| CategoryRuns {
            runs: tag_runs(summary),
            amounts: amounts(summary, Amount::HEADLINE),
        };
        Self {
            id: &cell.id,
            baseline: cell.baseline,
            complete: cell.complete,
            repeats: cell.repeats,
            rank: cell.rank,
            measures: measures(cell.whole()),
            tags: by_tag(&kept, |summary| &summary.scores),
            tag_runs: by_tag(&kept, tag_runs),
            tally: &cell.whole().tally,
            metrics: &cell.whole().scores,
            categories: Named(categories.clone().map(|(name, summary)| (name, &summary.scores)).collect()),
            category_runs: Named(categories.map(|(name, summary)| (name, runs(summary))).collect()),
            amounts: amounts(cell.whole(), &Amount::BUILT_IN[..WITH_KEYS]),
            credited_without_evidence: cell.credited_without_evidence,
            evidence: cell.evidence,
            retries_replaced: cell.retries_replaced,
            unavailable_reasons: &cell.unavailable_reasons,
            settings: &cell.settings,
        }
    }
}

impl<'r> AmountEntry<'r> {
    fn new(summary: &'r Summary, amount: &Amount, benchmark: &'r Benchmark) -> Self {
        let usage = summary.usage(amount);
        let all = usage.all.as_ref();
        match amount {
            _ if amount == Amount::LATENCY => {
                Self::Latency { all, cold: usage.cold.as_ref(), warm: usage.warm.as_ref() }
            }
            _ if amount == Amount::TOKENS => {
                Self::Tokens { label: benchmark.token_label.as_deref(), all, approximate: usage.approximate }
            }
            _ => Self::Other(all),
        }
    }
}

/// A figure that cannot be given is null, not absent.
fn or_nulls<S: Serializer>(spread: &Option<&Spread>, out: S) -> Result<S::Ok, S::Error> {
    const KEYS: [&str; 11] =
        ["median", "median_interval", "mean", "total", "min", "p25", "p75", "p95", "max", "runs", "of"];
    match spread {
        Some(spread) => spread.serialize(out),
        None => out.collect_map(KEYS.map(|key| (key, ()))),
    }
}
