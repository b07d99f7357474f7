//! Paired differences between cells.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Comparison, Grid, Side, cells};
use crate::domain::{Benchmark, Better, Plan};
use crate::finding::{Code, Collector, Notice};
use crate::limits::{ALL_PAIRS, CATEGORIES};
use crate::stats::{self, holm};

/// Each tool with the baseline, or else every pair.
pub fn compared_tools(plan: &Plan) -> Vec<(usize, usize)> {
    match plan.baseline {
        Some(baseline) => (0..plan.tools.len()).filter(|&tool| tool != baseline).map(|tool| (tool, baseline)).collect(),
        None => every_pair(plan.tools.len()),
    }
}

/// None past the limit: their number grows with the square.
fn every_pair(count: usize) -> Vec<(usize, usize)> {
    (0..count).filter(|_| count <= ALL_PAIRS).flat_map(|a| (a + 1..count).map(move |b| (a, b))).collect()
}

impl Grid {
    /// The pairs of cells that are compared. Those of one inner list share a family for Holm's adjustment.
    pub fn compared(&self) -> Vec<Vec<(usize, usize)>> {
        if self.plan.tools.len() == 1 {
            return vec![every_pair(self.cells.len())];
        }
        let index: BTreeMap<(usize, usize), usize> = self.plan.cells.iter().copied().zip(0..).collect();
        let tools = compared_tools(&self.plan);
        let under = |model: usize| {
            tools.iter().filter_map(|&(a, b)| Some((*index.get(&(a, model))?, *index.get(&(b, model))?))).collect()
        };
        (0..self.plan.models.len()).map(under).collect()
    }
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
    if grid.too_many_categories {
        let cause = format!("with more than {CATEGORIES} categories, they get no figures of their own");
        found.add(Notice::new(Code::TooManyGroups, cause).remedy("Check which field is read as `category`."));
    }
}

pub fn all(benchmark: &Benchmark, grid: &Grid) -> Vec<Comparison> {
    let groups = grid.groups();
    let compared = grid.compared();
    let families: Vec<_> =
        compared.iter().flat_map(|pairs| (0..grid.metrics.len()).map(move |metric| (pairs, metric))).collect();
    let family = |&(pairs, metric): &(&Vec<(usize, usize)>, usize)| {
        let mut overall = Vec::new();
        let mut by_category = Vec::new();
        for &(a, b) in pairs {
            let (a, b) = (&grid.cells[a], &grid.cells[b]);
            let means = grid.prompt_means(a, metric).zip(grid.prompt_means(b, metric));
            for (category, prompts) in &groups {
                let scale = grid.metrics[metric].scale().differences();
                let differences: Option<Vec<f64>> =
                    means.as_ref().map(|(a, b)| prompts.iter().map(|&prompt| a[prompt] - b[prompt]).collect());
                (if category.is_some() { &mut by_category } else { &mut overall }).push(Comparison {
                    a: cells::id(grid, a),
                    b: cells::id(grid, b),
                    metric: grid.metrics[metric].name.clone(),
                    category: category.map(String::from),
                    prompts: prompts.len(),
                    estimate: differences
                        .as_ref()
                        .and_then(|values| stats::estimate(values, scale, benchmark.confidence)),
                    p: differences.as_ref().map(|values| stats::tails(values, scale, 0.0).two_sided()),
                    p_adjusted: None,
                    family: 0,
                    favours: None,
                });
            }
        }
        for family in [&mut overall, &mut by_category] {
            let size = family.len();
            let adjusted = adjust(family.iter().map(|comparison| comparison.p));
            for (comparison, p) in family.iter_mut().zip(adjusted) {
                let established = comparison.estimate.filter(|_| p.is_some_and(|p| p < benchmark.confidence.alpha()));
                let higher_is_better = grid.metrics[metric].better == Better::Higher;
                comparison.favours =
                    established.map(|e| if (e.mean > 0.0) == higher_is_better { Side::A } else { Side::B });
                (comparison.p_adjusted, comparison.family) = (p, size);
            }
        }
        (overall, by_category)
    };
    let (overall, by_category): (Vec<_>, Vec<_>) = families.par_iter().map(family).unzip();
    overall.into_iter().chain(by_category).flatten().collect()
}

/// Holm's adjustment, in which a test that a gap prevents still counts towards the family.
pub fn adjust(p: impl Iterator<Item = Option<f64>> + Clone) -> Vec<Option<f64>> {
    let filled: Vec<f64> = p.clone().map(|p| p.unwrap_or(1.0)).collect();
    p.zip(holm(&filled, filled.len())).map(|(raw, adjusted)| raw.map(|_| adjusted)).collect()
}
