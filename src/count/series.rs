//! What a cell's runs give for one measure over some prompts.

use super::observation::{Gap, Observation};
use crate::stats;

#[derive(Debug, Default)]
pub struct Series {
    values: Vec<f64>,
    /// Where each prompt's values end.
    ends: Vec<usize>,
    /// Runs that should have a value, and have none.
    pub gaps: usize,
    /// Of those, the runs whose value is only approximate.
    pub approximate: usize,
}

impl Series {
    pub(super) fn with_capacity(prompts: usize, repeats: usize) -> Self {
        Self { values: Vec::with_capacity(prompts * repeats), ends: Vec::with_capacity(prompts), ..Self::default() }
    }

    /// A failure counts as `of_failure`, or else is left out.
    #[inline]
    pub(super) fn push(&mut self, observation: Observation<f64>, of_failure: Option<f64>) {
        match (observation, of_failure) {
            (Observation::Value(value, _), _) | (Observation::Failure, Some(value)) => self.values.push(value),
            (Observation::Failure, None) => {}
            (Observation::Gap(gap, _), _) => {
                self.gaps += 1;
                self.approximate += usize::from(gap == Gap::Approximate);
            }
        }
    }

    pub(super) fn end_prompt(&mut self) {
        self.ends.push(self.values.len());
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn by_prompt(&self) -> impl Iterator<Item = &[f64]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.values[start..end])
    }

    /// The median of each prompt that has a value.
    pub fn prompt_medians(&self) -> Vec<f64> {
        let (mut values, starts) = (self.values.clone(), std::iter::once(&0).chain(&self.ends));
        starts.zip(&self.ends).filter_map(|(&start, &end)| stats::median(&mut values[start..end])).collect()
    }

    /// Each prompt's mean over its repeats: the unit of every estimate. `None` unless every prompt has a whole one.
    pub fn prompt_means(&self) -> Option<Vec<f64>> {
        if self.gaps > 0 {
            return None;
        }
        self.by_prompt().map(stats::mean).collect()
    }
}
