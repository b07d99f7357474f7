//! One metric of one cell, over one slice.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::amounts::{Interval, median_interval};
use super::contrast::spell_estimate;
use crate::count::{CellRuns, Grid, Subset};
use crate::domain::{Measure, Metric};
use crate::stats::{self, Confidence, Estimate, PassRates, Sorted};

/// Scores that take more values than this get no distribution.
const BINS: usize = 21;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Score {
    /// None for a cell with a gap in this metric.
    #[serde(flatten, serialize_with = "as_mean")]
    pub estimate: Option<Estimate>,
    /// For a cell with a gap: the range that the mean can still end in.
    pub possible: Option<Interval>,
    pub prompts: usize,
    /// How many independent observations there are, where prompts come in clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    pub median: Option<f64>,
    pub median_interval: Option<Interval>,
    pub repeat_sd: Option<f64>,
    /// The mean range of the scores within a prompt.
    pub repeat_range: Option<f64>,
    pub repeat_means: Vec<f64>,
    /// For pass/fail metrics, with k the number of repeats: passed at least once, and every time.
    pub pass_at_k: Option<f64>,
    pub pass_all_k: Option<f64>,
    /// The same for every k, with two repeats or more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pass_curve: Vec<PassRates>,
    /// For pass/fail metrics: how many runs passed.
    pub passed: Option<u64>,
    /// How many runs count as each score. Empty when the scores take many values.
    pub distribution: Vec<Bin>,
    /// How many runs fall in each fifth of the scale, lowest first. For charts.
    #[serde(skip)]
    pub fifths: [u64; 5],
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Bin {
    pub score: f64,
    pub runs: u64,
}

fn as_mean<S: Serializer>(estimate: &Option<Estimate>, out: S) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(None)?;
    spell_estimate("mean", *estimate, &mut map)?;
    map.end()
}

/// One for each of the grid's subsets, of the metric with this index.
pub fn by_subset(grid: &Grid, cell: &CellRuns, index: usize, confidence: Confidence) -> Vec<Score> {
    let (metric, is_whole) = (&grid.metrics[index], cell.has_every_score(index));
    let (mut scores, mut pass_fail) = (Vec::new(), false);
    for Subset { slice, prompts, design } in &grid.subsets {
        let series = grid.series(cell, Measure::Score(metric), prompts);
        let (repeats, prompts, clusters) = (cell.repeats as usize, prompts.len(), design.clusters());
        let Some(means) = series.prompt_means().filter(|_| is_whole) else {
            let mean = |gap: f64, known: &[f64]| {
                (known.iter().sum::<f64>() + gap * (repeats - known.len()) as f64) / repeats as f64
            };
            let ending = |gap: f64| design.mean(&Vec::from_iter(series.by_prompt().map(|known| mean(gap, known))));
            let possible = ending(metric.min).zip(ending(metric.max)).map(|(low, high)| Interval { low, high });
            scores.push(Score { possible, prompts, clusters, ..Score::default() });
            continue;
        };
        // All the prompts come first, and decide this for every slice.
        if slice.is_all() {
            let values = metric.allowed.as_deref().unwrap_or(series.values());
            pass_fail = values.iter().all(|&value| value == metric.min || value == metric.max);
        }
        let of_repeat = |repeat: usize| design.mean(&Vec::from_iter(series.by_prompt().map(|scores| scores[repeat])));
        let repeat_means: Vec<f64> = (0..repeats).filter_map(of_repeat).collect();
        let range = |scores: &[f64]| {
            scores.iter().copied().fold(f64::MIN, f64::max) - scores.iter().copied().fold(f64::MAX, f64::min)
        };
        let passes = |scores: &[f64]| scores.iter().filter(|&&score| score == metric.best()).count();
        let passes: Option<Vec<usize>> = pass_fail.then(|| series.by_prompt().map(passes).collect());
        let share = |least: usize| {
            design.mean(&Vec::from_iter(passes.as_ref()?.iter().map(|&passed| f64::from(passed >= least))))
        };
        let curve = |passes: &Vec<usize>| stats::pass_curve(passes, repeats, |chances| design.mean(chances));
        let sorted = Sorted::new(series.values().to_vec());
        let in_order = sorted.as_ref().map_or(&[][..], Sorted::values);
        scores.push(Score {
            estimate: design.estimate(&means, metric.scale(), confidence),
            possible: None,
            prompts,
            clusters,
            median: sorted.as_ref().map(Sorted::median),
            median_interval: median_interval(&series, design, confidence),
            repeat_sd: stats::sample_sd(&repeat_means),
            repeat_range: if repeats > 1 { stats::mean(&Vec::from_iter(series.by_prompt().map(range))) } else { None },
            repeat_means,
            pass_at_k: share(1),
            pass_all_k: share(repeats),
            pass_curve: passes.as_ref().filter(|_| repeats > 1).map(curve).unwrap_or_default(),
            passed: passes.map(|passes| passes.iter().sum::<usize>() as u64),
            distribution: distribution(in_order),
            fifths: fifths(in_order, metric),
        });
    }
    scores
}

fn distribution(sorted: &[f64]) -> Vec<Bin> {
    let bins = sorted.chunk_by(|a, b| a == b).map(|same| Bin { score: same[0], runs: same.len() as u64 });
    let bins: Vec<Bin> = bins.take(BINS + 1).collect();
    if bins.len() > BINS { Vec::new() } else { bins }
}

fn fifths(sorted: &[f64], metric: &Metric) -> [u64; 5] {
    let share = |score: f64| (score - metric.min) / (metric.max - metric.min);
    let below = |fifth: usize| sorted.partition_point(|&score| fifth == 5 || share(score) < fifth as f64 / 5.0 - 1e-12);
    std::array::from_fn(|fifth| (below(fifth + 1) - below(fifth)) as u64)
}
