//! Win rates, from the outcomes of the pairs.

use super::compare::adjust;
use super::{Forfeits, Grid, PairOutcome, PairSet, Pairings, Pairwise, Side, cells};
use crate::domain::Benchmark;
use crate::stats::{self, Estimate, Scale, Tails};

pub fn all(benchmark: &Benchmark, grid: &Grid, pairings: &Pairings) -> Vec<Pairwise> {
    let groups = grid.groups();
    let mut all = Vec::new();
    // The categories together are a second family.
    for groups in [&groups[..1], &groups[1..]] {
        for sets in pairings.sets.chunk_by(|x, y| grid.cells[x.a].model == grid.cells[y.a].model) {
            for metric in 0..pairings.metrics.len() {
                let each = sets
                    .iter()
                    .flat_map(|set| groups.iter().map(move |group| one(benchmark, grid, pairings, set, metric, group)));
                let family: Vec<Pairwise> = each.collect();
                let (size, adjusted) = (family.len(), adjust(family.iter().map(|pairwise| pairwise.p)));
                all.extend(family.into_iter().zip(adjusted).map(|(pairwise, p_adjusted)| {
                    let established =
                        pairwise.estimate.filter(|_| p_adjusted.is_some_and(|p| p < benchmark.confidence.alpha()));
                    let favours = established.map(|rate| if rate.mean > 0.5 { Side::A } else { Side::B });
                    Pairwise { p_adjusted, family: size, favours, ..pairwise }
                }));
            }
        }
    }
    all
}

impl PairSet {
    /// Each prompt's share of wins, with a tie as a half and an indeterminate as `undecided`.
    pub fn prompt_rates(&self, grid: &Grid, metric: usize, prompts: &[usize], undecided: f64) -> Vec<f64> {
        let worth = |outcome: &PairOutcome| match outcome {
            PairOutcome::Win => 1.0,
            PairOutcome::Loss => 0.0,
            PairOutcome::Tie => 0.5,
            _ => undecided,
        };
        let rate = |&prompt: &usize| {
            self.outcomes[metric][grid.slots(prompt)].iter().map(worth).sum::<f64>() / f64::from(grid.plan.repeats)
        };
        prompts.iter().map(rate).collect()
    }
}

fn one(
    benchmark: &Benchmark,
    grid: &Grid,
    pairings: &Pairings,
    set: &PairSet,
    metric: usize,
    (category, prompts): &(Option<&str>, Vec<usize>),
) -> Pairwise {
    let outcomes = &set.outcomes[metric];
    let slots = || prompts.iter().flat_map(|&prompt| grid.slots(prompt));
    let count = |wanted: PairOutcome| slots().filter(|&slot| outcomes[slot] == wanted).count() as u64;
    let forfeited =
        |wanted: PairOutcome| slots().filter(|&slot| outcomes[slot] == wanted && set.forfeits[slot]).count() as u64;
    let complete = !outcomes.iter().any(|outcome| outcome.is_gap());
    // An indeterminate is no evidence of a tie, so each end of the interval assumes the worst of it.
    let [worst, even, best] = [0.0, 0.5, 1.0].map(|undecided| set.prompt_rates(grid, metric, prompts, undecided));
    let estimate = |rates: &[f64]| stats::estimate(rates, Scale::UNIT, benchmark.confidence);
    let tails = |rates: &[f64]| stats::tails(rates, Scale::UNIT, 0.5);
    let rate = || Some(Estimate { low: estimate(&worst)?.low, high: estimate(&best)?.high, ..estimate(&even)? });
    Pairwise {
        a: cells::id(grid, &grid.cells[set.a]),
        b: cells::id(grid, &grid.cells[set.b]),
        metric: pairings.metrics[metric].clone(),
        category: category.map(String::from),
        judge: pairings.judge.clone(),
        prompts: prompts.len(),
        planned: slots().count() as u64,
        wins: count(PairOutcome::Win),
        losses: count(PairOutcome::Loss),
        ties: count(PairOutcome::Tie),
        indeterminate: count(PairOutcome::Indeterminate),
        gaps: count(PairOutcome::Missing) + count(PairOutcome::Invalid),
        forfeits: Forfeits {
            wins: forfeited(PairOutcome::Win),
            losses: forfeited(PairOutcome::Loss),
            ties: forfeited(PairOutcome::Tie),
        },
        estimate: complete.then(rate).flatten(),
        p: complete.then(|| Tails { above: tails(&worst).above, below: tails(&best).below }.two_sided()),
        p_adjusted: None,
        family: 0,
        favours: None,
    }
}
