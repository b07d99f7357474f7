//! Every due pair of runs, with one outcome for each preference.

use std::collections::{BTreeMap, BTreeSet};

use super::grid::CellRuns;
use super::judges::{Coverage, Jury, UNNAMED};
use super::observation::{Gap, Observation};
use crate::domain::Preference;

/// For the first tool of the pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PairOutcome {
    Win,
    Loss,
    Tie,
    Indeterminate,
    /// Due, and not judged.
    Missing,
    /// A run is a gap, or the verdicts cannot be used.
    Invalid,
}

impl PairOutcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Win => "win",
            Self::Loss => "loss",
            Self::Tie => "tie",
            Self::Indeterminate => "indeterminate",
            Self::Missing => "missing",
            Self::Invalid => "invalid",
        }
    }

    /// For the second tool.
    pub fn turned(self) -> Self {
        match self {
            Self::Win => Self::Loss,
            Self::Loss => Self::Win,
            same => same,
        }
    }

    pub fn is_gap(self) -> bool {
        matches!(self, Self::Missing | Self::Invalid)
    }
}

/// Two cells under one model. The baseline is always `b`.
pub struct PairSet {
    pub a: usize,
    pub b: usize,
    /// By metric, then slot.
    pub outcomes: Vec<Vec<PairOutcome>>,
    /// By slot: decided by a failure, not by the judge.
    pub forfeits: Vec<bool>,
}

/// One judge's word on one pair and preference: with `a` shown first, and with `b` shown first. In both, A means `a`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Votes(pub(super) [Option<Observation<Preference>>; 2]);

impl Votes {
    /// `None` for an order with no verdict.
    pub fn outcomes(self) -> [Option<PairOutcome>; 2] {
        self.0.map(|vote| {
            vote.map(|vote| match vote {
                Observation::Value(Preference::A, _) => PairOutcome::Win,
                Observation::Value(Preference::B, _) => PairOutcome::Loss,
                Observation::Value(Preference::Tie, _) => PairOutcome::Tie,
                Observation::Value(Preference::Indeterminate, _) => PairOutcome::Indeterminate,
                Observation::Gap(Gap::Unrecorded, _) => PairOutcome::Missing,
                Observation::Gap(..) | Observation::Failure => PairOutcome::Invalid,
            })
        })
    }

    /// Missing, too, if `both_orders` are due and one has no verdict.
    pub fn outcome(self, both_orders: bool) -> PairOutcome {
        if both_orders && self.outcomes().contains(&None) { PairOutcome::Missing } else { self.combined() }
    }

    /// A pair judged in both orders is one pair.
    pub fn combined(self) -> PairOutcome {
        use PairOutcome::*;
        match self.outcomes() {
            [Some(Invalid), _] | [_, Some(Invalid)] => Invalid,
            [Some(Missing), _] | [_, Some(Missing)] | [None, None] => Missing,
            [Some(only), None] | [None, Some(only)] => only,
            [Some(Indeterminate), _] | [_, Some(Indeterminate)] => Indeterminate,
            [Some(first), Some(second)] if first == second => first,
            _ => Tie,
        }
    }
}

/// A judge's votes, by set, preference and slot.
pub type Ballots = BTreeMap<(usize, usize, usize), Votes>;

/// By judge: the set and slot of each verdict on answers that have since changed.
pub type StalePairs = BTreeMap<String, BTreeSet<(usize, usize)>>;

#[derive(Default)]
pub struct Pairings {
    /// The name of the judge or panel whose verdicts count.
    pub judge: Option<String>,
    pub jury: Jury,
    pub reference: Option<String>,
    pub stale: StalePairs,
    /// The place among `metrics` of the one that ranks, doubts and claims go by, unless they name another.
    pub overall: usize,
    /// What a verdict states a preference on.
    pub metrics: Vec<String>,
    pub sets: Vec<PairSet>,
    /// By judge.
    pub ballots: BTreeMap<String, Ballots>,
}

impl PairSet {
    /// Of the two cells, the one with fewer repeats: its slots are those of the pairs.
    pub fn shorter<'c>(&self, cells: &'c [CellRuns]) -> &'c CellRuns {
        std::cmp::min_by_key(&cells[self.a], &cells[self.b], |cell| cell.repeats)
    }

    /// The slots in which both runs answered, so that a judge decides.
    pub fn contested<'c>(&self, cells: &'c [CellRuns]) -> impl Iterator<Item = usize> + Clone + use<'c> {
        let (a, b) = (&cells[self.a], &cells[self.b]);
        self.shorter(cells).all_slots().filter(|&slot| a.outcomes[slot].is_answer() && b.outcomes[slot].is_answer())
    }

    pub fn is_complete(&self, metric: usize) -> bool {
        !self.outcomes[metric].iter().any(|outcome| outcome.is_gap())
    }
}

impl Pairings {
    pub fn overall_name(&self) -> Option<&str> {
        self.metrics.get(self.overall).map(String::as_str)
    }

    /// The judge whose verdicts count, if its records name it.
    pub fn named_judge(&self) -> Option<&str> {
        self.judge.as_deref().filter(|name| *name != UNNAMED)
    }

    pub fn votes_by(&self, judge: &str, set: usize, metric: usize, slot: usize) -> Votes {
        self.ballots.get(judge).and_then(|ballots| ballots.get(&(set, metric, slot))).copied().unwrap_or_default()
    }

    /// Those of each judge that counts.
    pub fn votes(&self, set: usize, metric: usize, slot: usize) -> impl Iterator<Item = Votes> + Clone + '_ {
        self.jury.0.iter().map(move |judge| self.votes_by(judge, set, metric, slot))
    }

    /// The reference's outcome for a pair, if it gave one.
    pub fn label(&self, set: usize, metric: usize, slot: usize) -> Option<PairOutcome> {
        Some(self.votes_by(self.reference.as_ref()?, set, metric, slot).combined()).filter(|label| !label.is_gap())
    }

    /// The rows of the verdicts that decide a pair's preference.
    pub fn rows(&self, set: usize, metric: usize, slot: usize) -> Vec<usize> {
        self.votes(set, metric, slot).flat_map(|votes| votes.0).filter_map(|vote| Some(vote?.origin()?.row())).collect()
    }

    /// The preferences that a judge must state. One that does not count need give only the first.
    fn due_from(&self, judge: &str) -> std::ops::Range<usize> {
        0..if self.jury.has(judge) { self.metrics.len() } else { 1 }
    }

    /// With `a` and with `b` shown first: whether the judge's verdict is complete, if it gave one.
    pub fn judged_orders(&self, judge: &str, set: usize, slot: usize) -> [Option<bool>; 2] {
        [0, 1].map(|order| {
            let mut given =
                self.due_from(judge).map(|metric| self.votes_by(judge, set, metric, slot).outcomes()[order]);
            let complete = given.clone().all(|vote| vote.is_some_and(|outcome| outcome != PairOutcome::Missing));
            given.any(|vote| vote.is_some()).then_some(complete)
        })
    }

    /// For a pair whose runs both answered.
    pub fn work_of(&self, judge: &str, set: usize, slot: usize, both_orders: bool) -> Coverage {
        let is_reference = self.reference.as_deref() == Some(judge);
        let mut votes = self.due_from(judge).map(|metric| self.votes_by(judge, set, metric, slot));
        if votes.clone().all(|votes| !votes.outcome(both_orders && !is_reference).is_gap()) {
            return Coverage::Judged;
        }
        // A row of a sheet that is left empty is no failure.
        let failed = votes.any(|votes| votes.combined() == PairOutcome::Invalid)
            || (!is_reference && self.judged_orders(judge, set, slot).contains(&Some(false)));
        Coverage::unfinished(failed, self.stale.get(judge).is_some_and(|stale| stale.contains(&(set, slot))))
    }
}
