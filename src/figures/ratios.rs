//! One cell's amounts against another's, paired by prompt.

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::Serialize;

use super::amounts::Interval;
use super::cells::CellId;
use super::contrast::{Contrast, PerPrompt, Side, establish};
use crate::count::{CellRuns, Grid, Subset};
use crate::domain::{Amount, Averaging, Better, Measure, Over, Slice};
use crate::stats::{self, Confidence, Design, Sorted};

/// `a`'s amount over `b`'s.
#[derive(Debug, Clone, Serialize)]
pub struct Ratio {
    pub a: CellId,
    pub b: CellId,
    pub measure: String,
    /// Over the prompts. It is infinite, and null in JSON, when `a` failed at least half of them.
    pub median: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// It has no interval, since an amount has no bound.
    pub of_totals: Option<f64>,
    pub prompts: usize,
    /// The prompts on which `a` has less, and more. One that it failed counts against it.
    pub less_on: usize,
    pub more_on: usize,
    /// The prompts on which a run of `a` failed.
    #[serde(skip)]
    pub failed_on: usize,
    pub p: f64,
    pub p_adjusted: f64,
    pub family: usize,
    /// The side that is better on most prompts, if that is established and the totals agree.
    pub favours: Option<Side>,
}

/// The ratio of two cells' means on each prompt.
pub struct Paired {
    /// The worst there is where the first cell failed, and absent where the second has no value.
    by_prompt: Vec<f64>,
    design: Design,
    totals: [f64; 2],
    /// Empty unless a run or an attempt of the first cell failed.
    with_failures: Vec<Spent>,
    better: Better,
}

/// Two cells' means on one prompt, where a failure may raise a mean but never lowers it.
struct Spent {
    ours: f64,
    theirs: f64,
    is_answered: bool,
}

impl Paired {
    /// The error says why there are none.
    pub fn new(grid: &Grid, amount: &Amount, pair: [usize; 2], prompts: &[usize]) -> Result<Self, String> {
        let [a, b] = pair.map(|cell| {
            let series = grid.series(&grid.cells[cell], Measure::Amount(amount), prompts);
            match (series.gaps, amount.approximate_if, grid.rival(cell)) {
                (0, ..) => Ok(series),
                (_, None, name) => Err(format!("some runs of {name} have no {}", amount.noun)),
                (_, Some(_), name) => Err(format!("some runs of {name} have an approximate {}, or none", amount.noun)),
            }
        });
        let (a, b, ours) = (a?, b?, &grid.cells[pair[0]]);
        let (mut by_prompt, mut paired, mut totals) = (Vec::new(), Vec::new(), [0.0; 2]);
        // Amounts are skewed, so one run is usually below the mean of three, even of the same tool.
        let shared = ours.repeats.min(grid.cells[pair[1]].repeats) as usize;
        let mean_of_shared = |values: &[f64]| stats::mean(&values[..values.len().min(shared)]);
        for (&prompt, (a, b)) in prompts.iter().zip(a.by_prompt().zip(b.by_prompt())) {
            if let Some((ours, theirs)) = stats::mean(a).zip(stats::mean(b)) {
                totals = [totals[0] + ours, totals[1] + theirs];
            }
            let means = mean_of_shared(a).zip(mean_of_shared(b));
            let ratio = match fails(ours, prompt) {
                true => Some(if amount.better == Better::Lower { f64::INFINITY } else { 0.0 }),
                false => means.map(|(ours, theirs)| if ours == theirs { 1.0 } else { ours / theirs }),
            };
            by_prompt.extend(ratio);
            paired.extend(ratio.and(Some(prompt)));
        }
        // Amounts are never weighted.
        let design = match grid.plan.averaging {
            Some(Averaging::Cluster(_)) => Subset::new(&grid.plan, Slice::All, paired).design,
            _ => Design::Independent,
        };
        let may_gain = amount.better == Better::Lower
            && (ours.was_retried() || ours.slots_of(prompts).any(|slot| !ours.has_answer(slot)));
        let with_failures = if may_gain { with_failures(grid, amount, pair, prompts) } else { Vec::new() };
        Ok(Self { by_prompt, design, totals, with_failures, better: amount.better })
    }

    /// On wins and losses the `bounded` test is the sign test. A tie is evidence for neither side.
    pub fn contrast(&self, bar: f64) -> Contrast {
        let wins = |tie: f64| {
            let win = |&ratio: &f64| if is_at(ratio, bar) { tie } else { f64::from(self.is_better(ratio, bar)) };
            self.by_prompt.iter().map(win).collect()
        };
        Contrast::of_wins(PerPrompt { least: wins(0.0), even: wins(0.5), most: wins(1.0) }, &self.design)
    }

    /// `None` with no prompts. No interval holds for clusters.
    pub fn median(&self, confidence: Confidence) -> Option<(f64, Option<Interval>)> {
        let sorted = Sorted::new(self.by_prompt.clone())?;
        let interval = sorted.median_interval(confidence).filter(|_| self.design.clusters().is_none());
        Some((sorted.median(), interval.map(|(low, high)| Interval { low, high })))
    }

    /// Over the prompts that both have a value for.
    pub fn of_totals(&self) -> Option<f64> {
        (self.totals[1] > 0.0).then(|| self.totals[0] / self.totals[1])
    }

    /// Whether the first cell's total misses the bar once its failed runs pay for what they used, and save nothing.
    pub fn is_outspent(&self, bar: f64) -> bool {
        let excess = |it: &Spent| (it.ours - bar * it.theirs).max(if it.is_answered { f64::NEG_INFINITY } else { 0.0 });
        !self.with_failures.is_empty() && self.with_failures.iter().map(excess).sum::<f64>() >= 0.0
    }

    /// The side of the bar that the totals are on.
    pub fn totals_favour(&self, bar: f64) -> Option<Side> {
        let ratio = self.totals[0] / self.totals[1];
        (!ratio.is_nan() && !is_at(ratio, bar)).then(|| if self.is_better(ratio, bar) { Side::A } else { Side::B })
    }

    fn is_better(&self, ratio: f64, bar: f64) -> bool {
        (ratio < bar) == (self.better == Better::Lower)
    }
}

/// Over the prompts for which the second cell has a value of the amount.
fn with_failures(grid: &Grid, amount: &Amount, pair: [usize; 2], prompts: &[usize]) -> Vec<Spent> {
    // By prompt: whether it has an answer, and the larger of its means.
    let [ours, theirs] = pair.map(|cell| {
        let cell = &grid.cells[cell];
        let answers = grid.series_where(cell, Measure::Amount(amount), prompts, |slot| cell.has_answer(slot));
        // What leaves failed runs out leaves out replaced attempts too.
        let spent = |slot: usize| match amount.over {
            Over::Answers => grid.spent(cell, amount, slot),
            Over::Runs | Over::Attempts => grid.value(cell, Measure::Amount(amount), slot),
        };
        Vec::from_iter(prompts.iter().zip(answers.by_prompt()).map(|(&prompt, answers)| {
            let runs = Vec::from_iter(cell.slots(prompt).filter_map(spent));
            (!answers.is_empty(), [answers, &runs].into_iter().filter_map(stats::mean).reduce(f64::max))
        }))
    });
    let both =
        ours.into_iter().zip(theirs).filter(|(_, (is_answered, _))| amount.over != Over::Answers || *is_answered);
    both.filter_map(|((is_answered, ours), (_, theirs))| Some(Spent { ours: ours?, theirs: theirs?, is_answered }))
        .collect()
}

fn fails(cell: &CellRuns, prompt: usize) -> bool {
    cell.slots(prompt).any(|slot| cell.outcomes[slot].is_failure())
}

/// 7 over 10 is at the bar of 1 − 0.3, although the two differ in their last bit.
fn is_at(ratio: f64, bar: f64) -> bool {
    (ratio - bar).abs() < 1e-14
}

/// Over all the prompts. A family is one model's pairs on one amount, and a pair with a gap has no ratio.
pub fn all(grid: &Grid, confidence: Confidence) -> Vec<Ratio> {
    let compared = grid.plan.compared_cells();
    let families =
        Vec::from_iter(compared.iter().flat_map(|pairs| grid.amounts.iter().map(move |amount| (pairs, amount))));
    families.par_iter().flat_map_iter(|&(pairs, amount)| family(grid, pairs, amount, confidence)).collect()
}

fn family(grid: &Grid, pairs: &[(usize, usize)], amount: &Amount, confidence: Confidence) -> Vec<Ratio> {
    let pair = |cells: [usize; 2]| Paired::new(grid, amount, cells, &grid.subsets[0].prompts).ok();
    let paired = Vec::from_iter(pairs.iter().map(|&(a, b)| pair([a, b])));
    let inferences = establish(paired.iter().map(|paired| Some(paired.as_ref()?.contrast(1.0))), confidence);
    // The second cell must earn its lead as the first would: with its own failures held against it.
    let turned = LazyCell::new(|| establish(pairs.iter().map(|&(a, b)| Some(pair([b, a])?.contrast(1.0))), confidence));
    let is_earned = |at: usize, side| match side {
        Side::A => paired[at].as_ref().is_some_and(|it| !it.is_outspent(1.0)),
        Side::B => {
            turned[at].favours() == Some(Side::A)
                && pair([pairs[at].1, pairs[at].0]).is_some_and(|it| !it.is_outspent(1.0))
        }
    };
    let ratios =
        pairs.iter().zip(&paired).zip(inferences).enumerate().filter_map(|(at, ((&(a, b), paired), inference))| {
            let (paired, tested) = paired.as_ref().zip(inference.tested)?;
            let (median, interval) = paired.median(confidence)?;
            let count = |side: fn(f64) -> bool| {
                paired.by_prompt.iter().filter(|&&ratio| !is_at(ratio, 1.0) && side(ratio)).count()
            };
            Some(Ratio {
                a: CellId::of(grid, &grid.cells[a]),
                b: CellId::of(grid, &grid.cells[b]),
                measure: amount.name.to_string(),
                median,
                low: interval.map(|it| it.low),
                high: interval.map(|it| it.high),
                of_totals: paired.of_totals(),
                prompts: paired.by_prompt.len(),
                less_on: count(|ratio| ratio < 1.0),
                more_on: count(|ratio| ratio > 1.0),
                failed_on: grid.subsets[0].prompts.iter().filter(|&&prompt| fails(&grid.cells[a], prompt)).count(),
                p: tested.p,
                p_adjusted: tested.p_adjusted,
                family: inference.family,
                favours: tested.favours.filter(|&side| paired.totals_favour(1.0) == Some(side) && is_earned(at, side)),
            })
        });
    ratios.collect()
}
