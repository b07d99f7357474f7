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
    /// A failure counts as `of_failure`, or else is left out.
    pub(super) fn new(
        by_prompt: impl Iterator<Item: Iterator<Item = Observation<f64>>>,
        of_failure: Option<f64>,
    ) -> Self {
        let mut series = Self::default();
        for runs in by_prompt {
            for observation in runs {
                match observation {
                    Observation::Value(value, _) => series.values.push(value),
                    Observation::Failure => series.values.extend(of_failure),
                    Observation::Gap(gap, _) => {
                        series.gaps += 1;
                        series.approximate += usize::from(gap == Gap::Approximate);
                    }
                }
            }
            series.ends.push(series.values.len());
        }
        series
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn by_prompt(&self) -> impl Iterator<Item = &[f64]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.values[start..end])
    }

    /// Each prompt's mean over its repeats: the unit of every estimate. `None` unless every prompt has a whole one.
    pub fn prompt_means(&self) -> Option<Vec<f64>> {
        if self.gaps > 0 {
            return None;
        }
        self.by_prompt().map(stats::mean).collect()
    }
}
