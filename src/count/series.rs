//! What a cell's runs give for one measure over some prompts.

use super::observation::{Gap, Observation};
use crate::stats;

#[derive(Debug, Default)]
pub struct Series {
    values: Vec<f64>,
    /// Where each prompt's values end.
    ends: Vec<usize>,
    /// For each prompt up to the last with a gap: its `gaps` and its `approximate`.
    lacking: Vec<[usize; 2]>,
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
                let (prompt, approximate) = (self.ends.len(), usize::from(gap == Gap::Approximate));
                self.lacking.resize(prompt + 1, [0, 0]);
                self.lacking[prompt] = [self.lacking[prompt][0] + 1, self.lacking[prompt][1] + approximate];
                (self.gaps, self.approximate) = (self.gaps + 1, self.approximate + approximate);
            }
        }
    }

    /// Of a series over all the prompts. Its values lie together, so this is quicker than asking the grid again.
    pub fn over(&self, prompts: &[usize]) -> Self {
        let mut part = Self::with_capacity(prompts.len(), self.values.len().div_ceil(self.ends.len().max(1)));
        for &prompt in prompts {
            let start = prompt.checked_sub(1).map_or(0, |before| self.ends[before]);
            part.values.extend(&self.values[start..self.ends[prompt]]);
            if let Some(&[gaps, approximate]) = self.lacking.get(prompt) {
                part.lacking.push([gaps, approximate]);
                (part.gaps, part.approximate) = (part.gaps + gaps, part.approximate + approximate);
            }
            part.end_prompt();
        }
        part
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
