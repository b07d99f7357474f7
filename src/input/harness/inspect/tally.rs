//! What a first pass over the samples shows: their questions, scores and endings.

use std::collections::BTreeMap;

use super::encoding::Encoding;
use super::sample::{self, Ending};
use crate::input::harness::values::hash;
use crate::json::{Json, scalar};

const KEYS: [&str; 9] = ["id", "epoch", "input", "choices", "target", "scores", "error", "limit", "error_retries"];

#[derive(Default)]
pub struct Census {
    pub questions: BTreeMap<String, u64>,
    /// In the order in which they first appear.
    pub metrics: Vec<Scored>,
    pub finished: usize,
    pub errors: usize,
    pub timeouts: usize,
    pub limited: usize,
    pub retried: usize,
    pub digest: u64,
}

pub struct Scored {
    pub name: String,
    pub in_unit_range: bool,
    pub sum: f64,
    pub count: usize,
}

impl Census {
    pub fn of(encoding: &Encoding) -> Self {
        let mut tally = Self::default();
        for part in 0..encoding.parts().len() {
            // A damaged sample is reported when the runs are read.
            _ = encoding.samples(part, Some(&KEYS), &mut |sample, _, _| tally.add(sample));
        }
        tally
    }

    fn add(&mut self, sample: &Json<'_>) {
        let Some(id) = scalar::id(sample.at("id")) else { return };
        self.questions.entry(id.to_string()).or_insert_with(|| sample::question(sample));
        match sample::ending(sample) {
            Ending::Cancelled => return,
            Ending::Error => self.errors += 1,
            Ending::Timeout => self.timeouts += 1,
            Ending::Limited => self.limited += 1,
            Ending::Answered => {}
        }
        self.finished += 1;
        self.retried += usize::from(!sample.at("error_retries").items().is_empty());
        for (name, value, _) in sample::scores(sample) {
            self.digest ^= hash(&format!("{id}\0{}\0{name}\0{}", sample.at("epoch").to_text(), value.to_text()));
            let index = self.metrics.iter().position(|metric| metric.name == name).unwrap_or(self.metrics.len());
            if index == self.metrics.len() && index <= crate::limits::METRICS {
                self.metrics.push(Scored { name, in_unit_range: true, sum: 0.0, count: 0 });
            }
            if !value.is_null()
                && let Some(metric) = self.metrics.get_mut(index)
            {
                let number = value.as_f64().unwrap_or(f64::NAN);
                metric.in_unit_range &= (0.0..=1.0).contains(&number);
                (metric.sum, metric.count) = (metric.sum + number, metric.count + 1);
            }
        }
    }
}
