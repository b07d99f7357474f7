//! The two builds, and how a figure or a setting moved from one to the other.

use serde::Serialize;

use crate::count::Counted;
use crate::domain::{Benchmark, Better, Metric};
use crate::figures::all::Figures;
use crate::figures::amounts::Interval;
use crate::figures::contrast::{Side, Tested};

#[derive(Clone, Copy)]
pub struct Build<'b> {
    pub benchmark: &'b Benchmark,
    pub counted: &'b Counted,
    pub figures: &'b Figures,
    pub publishable: bool,
    pub rubric_hash: &'b str,
}

impl<'b> Build<'b> {
    /// Its metric with the name, scale and direction of `like`.
    pub(super) fn metric(self, like: &Metric) -> Option<&'b Metric> {
        let is_alike =
            |own: &&Metric| (&own.name, own.min, own.max, own.better) == (&like.name, like.min, like.max, like.better);
        self.counted.grid.metrics.iter().find(is_alike)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Both<T> {
    pub old: T,
    pub new: T,
}

impl<T> Both<T> {
    pub(super) fn map<U>(self, each: impl Fn(T) -> U) -> Both<U> {
        Both { old: each(self.old), new: each(self.new) }
    }
}

#[derive(Serialize)]
pub struct Setting {
    pub name: String,
    #[serde(flatten)]
    pub value: Both<Option<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Better,
    Worse,
}

/// The new value less the old, paired by prompt.
#[derive(Clone, Copy, Serialize)]
pub struct Shift {
    pub difference: f64,
    #[serde(flatten)]
    pub interval: Interval,
    pub p: f64,
    pub p_adjusted: f64,
    pub established: Option<Direction>,
}

impl Shift {
    /// How far the interval reaches on the worse side of no change.
    pub(super) fn worst_drop(self, better: Better) -> f64 {
        (if better == Better::Higher { -self.interval.low } else { self.interval.high }).max(0.0)
    }
}

impl From<Tested> for Shift {
    /// Side A is the new build.
    fn from(Tested { estimate, p, p_adjusted, favours }: Tested) -> Self {
        let established = favours.map(|side| if side == Side::A { Direction::Better } else { Direction::Worse });
        Self {
            difference: estimate.mean,
            interval: Interval { low: estimate.low, high: estimate.high },
            p,
            p_adjusted,
            established,
        }
    }
}
