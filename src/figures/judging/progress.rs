//! How far each judge has got, and how often a panel's members differ.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::count::{Counted, Coverage};
use crate::domain::{Benchmark, Outcome};

/// One judge's work on one model's answered runs, or on the pairs of them.
#[derive(Debug, Clone, Serialize)]
pub struct Progress {
    pub judge: String,
    pub model: String,
    /// "scores" or "verdicts".
    pub of: &'static str,
    pub judged: usize,
    pub failed: usize,
    pub stale: usize,
    pub not_judged: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Split {
    pub model: String,
    /// "scores" or "verdicts".
    pub of: &'static str,
    /// The runs or pairs that the whole panel judged, and those on which its members differ in anything.
    pub judged: usize,
    pub split: usize,
}

/// The cell and slot of each of a model's answered runs.
fn runs(counted: &Counted, model: usize) -> impl Iterator<Item = (usize, usize)> {
    let cells = counted.grid.cells.iter().enumerate().filter(move |(_, cell)| cell.model == model);
    cells.flat_map(|(index, cell)| cell.answers().map(move |(slot, _)| (index, slot)))
}

/// The set and slot of each of a model's pairs that a judge decides.
fn pairs(counted: &Counted, model: usize) -> impl Iterator<Item = (usize, usize)> {
    let cells = &counted.grid.cells;
    let sets = counted.pairings.sets.iter().enumerate().filter(move |(_, set)| cells[set.a].model == model);
    sets.flat_map(|(index, set)| set.contested(cells).map(move |slot| (index, slot)))
}

pub fn all(benchmark: &Benchmark, counted: &Counted) -> Vec<Progress> {
    let Counted { grid, scoring, pairings, .. } = counted;
    let of_pairs = BTreeSet::from_iter(pairings.ballots.keys().chain(pairings.stale.keys()).chain(&pairings.jury.0));
    let mut all = Vec::new();
    for (index, model) in grid.plan.models.iter().enumerate() {
        let mut add = |judge: &str, of: &'static str, work: Vec<Coverage>| {
            let states = [Coverage::Judged, Coverage::Failed, Coverage::Stale, Coverage::Open];
            let [judged, failed, stale, not_judged] =
                states.map(|state| work.iter().filter(|it| **it == state).count());
            if !work.is_empty() {
                all.push(Progress {
                    judge: judge.to_owned(),
                    model: model.id.clone(),
                    of,
                    judged,
                    failed,
                    stale,
                    not_judged,
                });
            }
        };
        for (judge, work) in &scoring.work {
            add(judge, "scores", runs(counted, index).map(|(cell, slot)| work[cell][slot]).collect());
        }
        for judge in &of_pairs {
            let work = |(set, slot)| pairings.work_of(judge, set, slot, benchmark.judge.both_orders);
            add(judge, "verdicts", pairs(counted, index).map(work).collect());
        }
    }
    all
}

pub fn splits(counted: &Counted) -> Vec<Split> {
    let Counted { grid, scoring, pairings, .. } = counted;
    let scores_differ = |(cell, slot): (usize, usize)| {
        let given = |metric| scoring.jury.0.iter().map(move |judge| scoring.score_by(judge, cell, metric, slot));
        let (runs, is_late) = (&grid.cells[cell], grid.cells[cell].outcomes[slot] == Outcome::Timeout);
        (runs.outcomes[slot] == Outcome::Ok || (is_late && !runs.is_late_and_unjudged(slot)))
            .then(|| (0..grid.metrics.len()).map(given).any(differ))
    };
    let verdicts_differ = |(set, slot): (usize, usize)| {
        let given = |metric| pairings.votes(set, metric, slot).map(|votes| votes.combined());
        let is_judged = pairings.sets[set].outcomes.iter().all(|outcomes| !outcomes[slot].is_gap());
        is_judged.then(|| (0..pairings.metrics.len()).map(given).any(differ))
    };
    let mut all = Vec::new();
    for (index, model) in grid.plan.models.iter().enumerate() {
        let mut add = |of: &'static str, judged: Vec<bool>| {
            let split = judged.iter().filter(|differ| **differ).count();
            if !judged.is_empty() {
                all.push(Split { model: model.id.clone(), of, judged: judged.len(), split });
            }
        };
        if scoring.jury.is_panel() {
            add("scores", runs(counted, index).filter_map(scores_differ).collect());
        }
        if pairings.jury.is_panel() {
            add("verdicts", pairs(counted, index).filter_map(verdicts_differ).collect());
        }
    }
    all
}

fn differ<T: PartialEq>(mut given: impl Iterator<Item = T>) -> bool {
    given.next().is_some_and(|first| given.any(|other| other != first))
}
