//! Whether a change passes what was asked of it.

use std::str::FromStr;

use serde::Serialize;

use super::builds::{Both, Direction, Shift};
use super::cells::{CellChange, Change, Moved};
use crate::figures::cells::CellId;

/// What counts as a regression.
#[derive(Clone, Default, Serialize)]
pub struct Gate {
    /// A drop that is established for prompts like these.
    pub fail_on_regression: bool,
    /// One that is established from run to run. A cell with no such interval is held to the other.
    pub these_prompts: bool,
    pub max_increase: Vec<Limit>,
}

/// How far a measure's total may rise, as a share of the old one.
#[derive(Clone, Serialize)]
pub struct Limit {
    pub measure: String,
    pub share: f64,
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (measure, percent) = text.rsplit_once('=')?;
            let percent: f64 = percent.strip_suffix('%')?.trim().parse().ok()?;
            (percent >= 0.0 && percent.is_finite())
                .then(|| Self { measure: measure.trim().to_owned(), share: percent / 100.0 })
        };
        parse().ok_or("write a measure and a percentage from 0 up, as in cost_usd=20%")
    }
}

/// One cell's total against one limit.
#[derive(Serialize)]
pub struct Held {
    #[serde(flatten)]
    pub id: CellId,
    pub measure: String,
    pub limit: f64,
    /// `None` when either build lacks the total.
    pub exceeded: Option<bool>,
    /// Whether more of the new build's runs came from a cache, are recorded as 0 or were warm, which could hide a rise.
    #[serde(skip)]
    is_flattered: bool,
    /// Whether the total is within the limit only because runs failed.
    #[serde(skip)]
    is_thinned: bool,
}

/// The largest drop in a metric that the gate's intervals leave open.
#[derive(Serialize)]
pub struct Missed {
    #[serde(flatten)]
    pub id: CellId,
    pub metric: String,
    /// In points of the metric, from 0 up.
    pub drop: f64,
    pub these_prompts: bool,
}

/// Why a regression can be neither shown nor ruled out.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case", tag = "reason")]
pub enum Doubt {
    NothingCompared,
    NoRunToRunInterval,
    /// `check` sees only the new build's gaps.
    GapInOld {
        cell: CellId,
    },
    HeadlineNotCompared {
        metric: String,
    },
    NotRecorded {
        measure: String,
    },
    NoTotal {
        measure: String,
        cell: CellId,
    },
    FewerAnswers {
        measure: String,
        cell: CellId,
    },
    MoreUnpaid {
        measure: String,
        cell: CellId,
    },
}

#[derive(Serialize)]
pub struct Verdict {
    pub gate: Gate,
    /// `None` when there is no gate, or it cannot be decided.
    pub passed: Option<bool>,
    pub undecided: Option<Doubt>,
    /// Whether no new scores, however bad, would have failed a gate that must be able to.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cannot_fail: bool,
    pub limits: Vec<Held>,
    pub could_have_missed: Vec<Missed>,
}

impl Gate {
    fn is_on_scores(&self) -> bool {
        self.fail_on_regression || self.these_prompts
    }

    /// The shift that decides, and whether it is from run to run.
    fn deciding(&self, change: &Change) -> (Shift, bool) {
        change.these_prompts.filter(|_| self.these_prompts).map_or((change.shift, false), |shift| (shift, true))
    }

    pub(super) fn finds_a_drop(&self, change: &Change) -> bool {
        let is_drop = |shift: Shift| shift.established == Some(Direction::Worse);
        is_drop(self.deciding(change).0) || (self.fail_on_regression && is_drop(change.shift))
    }

    fn could_fail_on(&self, change: &Change) -> bool {
        change.could_drop || (self.these_prompts && change.these_prompts.is_some())
    }

    /// `headline` is the old build's first metric. `is_grouped` says that the config has `cluster` or `weigh_by`.
    pub(super) fn decide(self, cells: &[CellChange], headline: Option<&str>, is_grouped: bool) -> Verdict {
        let changes = || cells.iter().flat_map(|cell| &cell.metrics);
        let limits = Vec::from_iter(self.max_increase.iter().flat_map(|limit| hold(cells, limit)));
        let fails = (self.is_on_scores() && changes().any(|change| self.finds_a_drop(change)))
            || limits.iter().any(|held| held.exceeded == Some(true));
        let is_asked = self.is_on_scores() || !self.max_increase.is_empty();
        let unrecorded = self.max_increase.iter().find(|limit| !limits.iter().any(|it| it.measure == limit.measure));
        // With other configs, programs rely on `--fail-on-regression` passing over what it cannot test.
        let is_strict = self.these_prompts || (self.fail_on_regression && is_grouped);
        let gap = cells.iter().find(|cell| is_strict && !cell.complete.old && cell.complete.new);
        let skipped = headline.filter(|name| is_strict && changes().all(|change| change.metric != *name));
        let is_missed = self.fail_on_regression && changes().any(|change| change.drops_by_prompt);
        let cannot_fail =
            (is_strict || is_missed) && changes().next().is_some() && !changes().any(|it| self.could_fail_on(it));
        // Having compared nothing must not pass for having found nothing.
        let undecided = if fails || !is_asked {
            None
        } else if cells.is_empty() || (self.is_on_scores() && changes().next().is_none()) {
            Some(Doubt::NothingCompared)
        } else if self.these_prompts && changes().all(|change| change.these_prompts.is_none()) {
            Some(Doubt::NoRunToRunInterval)
        } else if let Some(cell) = gap {
            Some(Doubt::GapInOld { cell: cell.id.clone() })
        } else if let Some(metric) = skipped {
            Some(Doubt::HeadlineNotCompared { metric: metric.to_owned() })
        } else if cannot_fail {
            Some(Doubt::NothingCompared)
        } else if let Some(limit) = unrecorded {
            Some(Doubt::NotRecorded { measure: limit.measure.clone() })
        } else if let Some(held) = limits.iter().find(|held| held.is_flattered) {
            Some(Doubt::MoreUnpaid { measure: held.measure.clone(), cell: held.id.clone() })
        } else if let Some(held) = limits.iter().find(|held| held.is_thinned) {
            Some(Doubt::FewerAnswers { measure: held.measure.clone(), cell: held.id.clone() })
        } else {
            let lacking = limits.iter().find(|held| held.exceeded.is_none());
            lacking.map(|held| Doubt::NoTotal { measure: held.measure.clone(), cell: held.id.clone() })
        };
        let could_have_missed = self.missed(cells);
        let passed = (is_asked && undecided.is_none()).then_some(!fails);
        Verdict { gate: self, passed, undecided, cannot_fail, limits, could_have_missed }
    }

    /// Empty once a drop is found.
    fn missed(&self, cells: &[CellChange]) -> Vec<Missed> {
        let mut all: Vec<Missed> = Vec::new();
        for (cell, change) in cells.iter().flat_map(|cell| cell.metrics.iter().map(move |change| (cell, change))) {
            if self.finds_a_drop(change) {
                return Vec::new();
            }
            let (shift, these_prompts) = self.deciding(change);
            let drop = shift.worst_drop(change.better);
            let missed = Missed { id: cell.id.clone(), metric: change.metric.clone(), drop, these_prompts };
            match all.iter_mut().find(|known| known.metric == missed.metric) {
                Some(known) if known.drop < drop => *known = missed,
                Some(_) => {}
                None => all.push(missed),
            }
        }
        all
    }
}

/// One for each cell that records the measure in either build.
fn hold<'c>(cells: &'c [CellChange], limit: &'c Limit) -> impl Iterator<Item = Held> + 'c {
    cells.iter().filter_map(|cell| {
        let &Moved { taken: Both { old, new }, where_answered, .. } = cell.measures.get(&limit.measure)?;
        // A long sum may overshoot a limit that it only meets.
        let is_past = |old: f64, new: f64| new > old * (1.0 + limit.share) * (1.0 + 1e-9);
        let exceeded = old.zip(new).map(|(old, new)| is_past(old.total, new.total));
        let is_thinned = old.zip(new).is_some_and(|(old, new)| {
            let of_answers = old.answers.1.zip(new.answers.1).filter(|_| new.answers.0 < old.answers.0);
            is_past(old.mean, new.mean)
                || of_answers.is_some_and(|(old, new)| is_past(old, new))
                || where_answered.is_some_and(|it| is_past(it.old, it.new))
        });
        let is_flattered = old.zip(new).is_some_and(|(old, new)| {
            let holds = |(old, new): (Option<f64>, Option<f64>)| {
                new.is_none_or(|new| old.is_some_and(|old| !is_past(old, new)))
            };
            let holds_alike = old.cold.1.into_iter().zip(new.cold.1).all(holds);
            old.unpaid.iter().zip(&new.unpaid).any(|(a, b)| b > a) || (new.cold.0 < old.cold.0 && !holds_alike)
        });
        Some(Held {
            id: cell.id.clone(),
            measure: limit.measure.clone(),
            limit: limit.share,
            exceeded,
            is_flattered,
            is_thinned,
        })
    })
}
