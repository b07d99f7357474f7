//! Win rates, from the outcomes of the pairs.

use serde::{Serialize, Serializer};

use super::cells::CellId;
use super::contrast::{Contrast, Inference, PerPrompt, Side, establish};
use crate::count::{Counted, Grid, PairOutcome, PairSet, Subset};
use crate::domain::Slice;
use crate::stats::Confidence;

/// The judge's preferences for `a` against `b`.
#[derive(Debug, Clone, Serialize)]
pub struct Pairwise {
    pub a: CellId,
    pub b: CellId,
    pub metric: String,
    #[serde(rename = "category")]
    pub slice: Slice,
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
    #[serde(skip)]
    pub lead: Lead,
    #[serde(flatten, serialize_with = "as_win_rate")]
    pub inference: Inference,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Forfeits {
    pub wins: u64,
    pub losses: u64,
    pub ties: u64,
}

/// The side that wins more, if either does, with the prompts weighed as in the win rate.
#[derive(Debug, Clone, Copy)]
pub struct Lead {
    pub by_verdicts: Option<Side>,
    pub by_forfeits: Option<Side>,
}

fn as_win_rate<S: Serializer>(inference: &Inference, out: S) -> Result<S::Ok, S::Error> {
    inference.spell("win_rate", out)
}

/// The families are those of the comparisons of scores.
pub fn all(counted: &Counted, confidence: Confidence) -> Vec<Pairwise> {
    let (grid, pairings) = (&counted.grid, &counted.pairings);
    let mut all = Vec::new();
    for subsets in grid.subsets_by_tag() {
        for sets in pairings.sets.chunk_by(|x, y| grid.cells[x.a].model == grid.cells[y.a].model) {
            let members = sets.iter().flat_map(|set| subsets.iter().map(move |subset| (set, subset)));
            for metric in 0..pairings.metrics.len() {
                let contrast = |(set, subset): (_, &Subset)| {
                    Some(Contrast::of_wins(win_rates(grid, set, metric, &subset.prompts)?, &subset.design))
                };
                let inferences = establish(members.clone().map(contrast), confidence);
                all.extend(
                    members
                        .clone()
                        .zip(inferences)
                        .map(|((set, subset), inference)| pairwise(counted, set, metric, subset, inference)),
                );
            }
        }
    }
    all
}

/// Each prompt's share of wins for `a`, with a tie as a half. `None` for a set with a gap, even on other prompts.
pub fn win_rates(grid: &Grid, set: &PairSet, metric: usize, prompts: &[usize]) -> Option<PerPrompt> {
    let cell = set.shorter(&grid.cells);
    let rates = |undecided: f64| {
        let worth = |outcome: &PairOutcome| match outcome {
            PairOutcome::Win => 1.0,
            PairOutcome::Loss => 0.0,
            PairOutcome::Tie => 0.5,
            PairOutcome::Indeterminate | PairOutcome::Missing | PairOutcome::Invalid => undecided,
        };
        let wins = |prompt: usize| cell.slots(prompt).map(|slot| worth(&set.outcomes[metric][slot])).sum::<f64>();
        prompts.iter().map(|&prompt| wins(prompt) / f64::from(cell.repeats)).collect()
    };
    set.is_complete(metric).then(|| PerPrompt { least: rates(0.0), even: rates(0.5), most: rates(1.0) })
}

fn pairwise(counted: &Counted, set: &PairSet, metric: usize, subset: &Subset, inference: Inference) -> Pairwise {
    let (grid, outcomes) = (&counted.grid, &set.outcomes[metric]);
    let slots = || set.shorter(&grid.cells).slots_of(&subset.prompts);
    let count = |wanted: PairOutcome| slots().filter(|&slot| outcomes[slot] == wanted).count() as u64;
    let forfeited =
        |wanted: PairOutcome| slots().filter(|&slot| outcomes[slot] == wanted && set.forfeits[slot]).count() as u64;
    let lead = |by_forfeit: bool| {
        let worth = |slot: usize| {
            f64::from(outcomes[slot] == PairOutcome::Win) - f64::from(outcomes[slot] == PairOutcome::Loss)
        };
        let net = |&prompt: &usize| {
            set.shorter(&grid.cells).slots(prompt).filter(|&slot| set.forfeits[slot] == by_forfeit).map(worth).sum()
        };
        let mean = subset.design.mean(&Vec::from_iter(subset.prompts.iter().map(net)))?;
        (mean.abs() > 1e-12).then_some(if mean > 0.0 { Side::A } else { Side::B })
    };
    Pairwise {
        a: CellId::of(grid, &grid.cells[set.a]),
        b: CellId::of(grid, &grid.cells[set.b]),
        metric: counted.pairings.metrics[metric].clone(),
        slice: subset.slice.clone(),
        judge: counted.pairings.judge.clone(),
        prompts: subset.prompts.len(),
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
        lead: Lead { by_verdicts: lead(false), by_forfeits: lead(true) },
        inference,
    }
}
