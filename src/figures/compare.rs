//! Paired differences between cells.

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::cells::CellId;
use super::contrast::{Contrast, Inference, PerPrompt, establish};
use crate::count::{CellRuns, Grid, Subset};
use crate::domain::{Measure, Metric, Slice};
use crate::finding::{Code, Collector, Notice};
use crate::limits::{ALL_PAIRS, CATEGORIES};
use crate::stats::Confidence;
use crate::text::plural;

/// `a`'s score less `b`'s, paired by prompt.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub a: CellId,
    pub b: CellId,
    pub metric: String,
    #[serde(rename = "category")]
    pub slice: Slice,
    pub prompts: usize,
    #[serde(flatten, serialize_with = "as_difference")]
    pub inference: Inference,
}

fn as_difference<S: Serializer>(inference: &Inference, out: S) -> Result<S::Ok, S::Error> {
    inference.spell("difference", out)
}

/// A family is one model's pairs, on one metric, over all the prompts or over each value of one tag.
pub fn all(grid: &Grid, confidence: Confidence) -> Vec<Comparison> {
    let compared = grid.plan.compared_cells();
    let mut families = Vec::new();
    for subsets in grid.subsets_by_tag() {
        for pairs in &compared {
            families.extend(grid.metrics.iter().map(|metric| (subsets, pairs, metric)));
        }
    }
    families
        .par_iter()
        .flat_map_iter(|&(subsets, pairs, metric)| family(grid, subsets, pairs, metric, confidence))
        .collect()
}

fn family(
    grid: &Grid,
    subsets: &[Subset],
    pairs: &[(usize, usize)],
    metric: &Metric,
    confidence: Confidence,
) -> Vec<Comparison> {
    let members =
        pairs.iter().flat_map(|&(a, b)| subsets.iter().map(move |subset| (&grid.cells[a], &grid.cells[b], subset)));
    let inferences =
        establish(members.clone().map(|(a, b, subset)| difference(grid, a, b, metric, &subset.prompts)), confidence);
    let comparison = |((a, b, subset), inference): ((_, _, &Subset), _)| Comparison {
        a: CellId::of(grid, a),
        b: CellId::of(grid, b),
        metric: metric.name.clone(),
        slice: subset.slice.clone(),
        prompts: subset.prompts.len(),
        inference,
    };
    members.zip(inferences).map(comparison).collect()
}

/// Each prompt's mean score. `None` for a cell with a gap, even on other prompts.
pub fn mean_scores(grid: &Grid, cell: &CellRuns, metric: &Metric, prompts: &[usize]) -> Option<PerPrompt> {
    if !cell.is_complete() {
        return None;
    }
    grid.series(cell, Measure::Score(metric), prompts).prompt_means().map(PerPrompt::exact)
}

pub fn difference(grid: &Grid, a: &CellRuns, b: &CellRuns, metric: &Metric, prompts: &[usize]) -> Option<Contrast> {
    let [a, b] = [a, b].map(|cell| mean_scores(grid, cell, metric, prompts));
    Some(Contrast::paired(&a?, &b?, metric.scale(), metric.better))
}

pub fn report_limits(grid: &Grid, found: &mut Collector) {
    let plan = &grid.plan;
    let too_many = match plan.tools.len() {
        1 => (plan.models.len() > ALL_PAIRS).then_some("models"),
        tools => (plan.baseline.is_none() && tools > ALL_PAIRS).then_some("tools"),
    };
    if let Some(what) = too_many {
        let cause = format!("with more than {ALL_PAIRS} {what} and no baseline, pairs are not compared");
        found.add(Notice::new(Code::TooManyGroups, cause).remedy("Name a `baseline` in the plan."));
    }
    for tag in &grid.crowded_tags {
        let cause = format!("with more than {CATEGORIES} {}, they get no figures of their own", plural(tag));
        found.add(Notice::new(Code::TooManyGroups, cause).remedy(format!("Check which field is read as `{tag}`.")));
    }
}
