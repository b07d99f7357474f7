//! Paired differences between cells.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::cells::{CellFigures, CellId};
use super::contrast::{Contrast, Inference, PerPrompt, RunToRun, establish};
use super::repeats;
use crate::count::{CellRuns, Grid, Subset};
use crate::domain::{Metric, Slice};
use crate::finding::{Code, Collector, Notice};
use crate::limits::{ALL_PAIRS, CATEGORIES};
use crate::stats::Confidence;
use crate::text::plural;

/// `a`'s score less `b`'s, paired by prompt. There may be a million, so they share their names.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub a: Arc<CellId>,
    pub b: Arc<CellId>,
    pub metric: Arc<str>,
    #[serde(rename = "category")]
    pub slice: Arc<Slice>,
    pub prompts: usize,
    #[serde(flatten, serialize_with = "as_difference")]
    pub inference: Inference,
    /// The same difference on these very prompts. `None` unless both cells' repeats allow it.
    #[serde(serialize_with = "if_tested")]
    pub these_prompts: Option<Inference>,
}

fn if_tested<S: Serializer>(inference: &Option<Inference>, out: S) -> Result<S::Ok, S::Error> {
    match inference {
        Some(inference) => as_difference(inference, out),
        None => out.serialize_none(),
    }
}

fn as_difference<S: Serializer>(inference: &Inference, out: S) -> Result<S::Ok, S::Error> {
    inference.spell("difference", out)
}

/// A family is one model's pairs, on one metric, over all the prompts or over each value of one tag.
pub fn all(grid: &Grid, cells: &[CellFigures], confidence: Confidence) -> Vec<Comparison> {
    let compared = grid.plan.compared_cells();
    let mut families = Vec::new();
    for subsets in grid.subsets_by_tag() {
        for pairs in &compared {
            families.extend(grid.metrics.iter().map(|metric| (subsets, pairs, metric)));
        }
    }
    let tested: Vec<_> = families
        .par_iter()
        .map(|&(subsets, pairs, metric)| family(grid, cells, subsets, pairs, metric, confidence))
        .collect();
    let ids = Vec::from_iter(cells.iter().map(|cell| Arc::new(cell.id.clone())));
    let mut all = Vec::with_capacity(tested.iter().map(|(inferences, _)| inferences.len()).sum());
    for ((subsets, pairs, metric), (inferences, run_to_run)) in families.into_iter().zip(tested) {
        let (metric, mut run_to_run) = (Arc::<str>::from(metric.name.as_str()), run_to_run.into_iter());
        let slices = Vec::from_iter(subsets.iter().map(|it| (Arc::new(it.slice.clone()), it.prompts.len())));
        let members = pairs.iter().flat_map(|pair| slices.iter().map(move |slice| (pair, slice)));
        all.extend(members.zip(inferences).map(|((&(a, b), (slice, prompts)), inference)| Comparison {
            a: ids[a].clone(),
            b: ids[b].clone(),
            metric: metric.clone(),
            slice: slice.clone(),
            prompts: *prompts,
            inference,
            these_prompts: run_to_run.next().filter(|it| it.tested.is_some()),
        }));
    }
    all
}

/// For each pair and then each subset: what holds for prompts like these, and what holds for these very prompts.
fn family(
    grid: &Grid,
    cells: &[CellFigures],
    subsets: &[Subset],
    pairs: &[(usize, usize)],
    metric: &Metric,
    confidence: Confidence,
) -> (Vec<Inference>, Vec<Inference>) {
    let members = pairs.iter().flat_map(|&(a, b)| subsets.iter().map(move |subset| (a, b, subset)));
    let differences = members.clone().map(|(a, b, subset)| difference(grid, [a, b], metric, subset));
    // Only a claim asks for it within a slice.
    let over_all = members.filter(|(.., subset)| subset.slice.is_all());
    let run_to_run = over_all.map(|(a, b, subset)| run_to_run(grid, cells, (a, Some(b)), metric, subset).ok());
    (establish(differences, confidence), establish(run_to_run, confidence))
}

/// Each prompt's mean score. `None` for a cell with a gap, even on other prompts.
pub fn mean_scores(grid: &Grid, cell: &CellRuns, metric: &Metric, prompts: &[usize]) -> Option<PerPrompt> {
    grid.means(cell, metric, prompts).map(PerPrompt::exact)
}

/// The first of two cells less the second.
pub fn difference(grid: &Grid, pair: [usize; 2], metric: &Metric, subset: &Subset) -> Option<Contrast> {
    let [a, b] = pair.map(|cell| mean_scores(grid, &grid.cells[cell], metric, &subset.prompts));
    Some(Contrast::paired(&a?, &b?, &subset.design, metric.scale(), metric.better))
}

/// The same on these very prompts, or with no `b`, the mean of `a`. The error says why there is none.
pub fn run_to_run(
    grid: &Grid,
    cells: &[CellFigures],
    (a, b): (usize, Option<usize>),
    metric: &Metric,
    subset: &Subset,
) -> Result<RunToRun, String> {
    let mean = |cell: usize| {
        repeats::mean(grid, &grid.cells[cell], cells[cell].repeats_doubt, metric, (&subset.prompts, &subset.design))
            .map_err(|why| format!("the repeats of {} {why}", grid.rival(cell)))
    };
    let (a, b) = (mean(a)?, b.map(mean).transpose()?);
    Ok(RunToRun { sum: b.map_or(a, |b| a.minus(b)), bar: 0.0, better: metric.better })
}

pub fn report_limits(grid: &Grid, found: &mut Collector) {
    if grid.plan.baseline.is_none() && grid.plan.tools.len() > ALL_PAIRS {
        let cause = format!("with more than {ALL_PAIRS} tools and no baseline, pairs are not compared");
        let remedy = "Ranks still test every pair. For the differences, name a `baseline` in the plan.";
        found.add(Notice::new(Code::TooManyGroups, cause).remedy(remedy));
    }
    for tag in &grid.crowded_tags {
        let cause = format!("with more than {CATEGORIES} {}, they get no figures of their own", plural(tag));
        found.add(Notice::new(Code::TooManyGroups, cause).remedy(format!("Check which field is read as `{tag}`.")));
    }
}
