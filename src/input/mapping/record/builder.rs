//! A record while it is being built.

use super::slots::Slots;
use super::values::{self, Entry};
use crate::domain::{Amount, Errors, Field, Mark, Metric, PacketKey, Record, Timeouts};
use crate::finding::Notice;
use crate::json::scalar::{Decimal, same_name};

/// What the config says about how a source's records are written.
pub struct Conventions<'a> {
    pub decimal: Decimal,
    pub number_repeats: bool,
    pub per_prompt: bool,
    pub latency_from_times: bool,
    /// Whether a value may be the error of a formula.
    pub from_sheet: bool,
    pub from_harness: bool,
    pub timeout_ms: Option<f64>,
    pub timeouts: Timeouts,
    pub measures: &'a [Amount],
    /// The paths of the user's own fields that are kept as text.
    pub own_labels: &'a [&'a str],
    pub key: Option<&'a PacketKey>,
    pub errors: Option<Errors>,
    /// Those that the config declares.
    pub metrics: &'a [Metric],
    /// The one that the record is about, to which a mark with no name then belongs.
    pub only_metric: Option<&'a str>,
    pub strict_json: bool,
    /// Whether the config says which tokens are counted.
    pub has_token_label: bool,
    /// Whether the config says that the data is simulated.
    pub is_simulated: bool,
}

impl<'a> Conventions<'a> {
    pub fn declares(&self, name: &str) -> bool {
        self.metrics.iter().any(|metric| same_name(&metric.name, name))
    }

    /// The metric of another name that a bare `score` fills.
    pub fn headline(&self) -> Option<&'a str> {
        self.metrics.first().filter(|_| !self.declares("score")).map(|metric| metric.name.as_str())
    }
}

pub struct Builder<'a, 'b> {
    pub record: &'b mut Record<'a>,
    pub slots: &'b Slots<'a>,
    pub conventions: &'b Conventions<'a>,
    pub notices: &'b mut Vec<Notice<'static>>,
    /// Unknown fields, and values that could not be read: nothing is lost.
    pub extra: Vec<Entry<'a>>,
}

impl<'a> Builder<'a, '_> {
    /// The entry for `field`, unless it is absent or says "no value".
    pub fn entry(&self, field: Field) -> Option<Entry<'a>> {
        self.slots.entry(field).filter(|(_, value)| !values::is_nothing(value))
    }

    pub fn has_output(&self) -> bool {
        self.record.get(Field::Output).text().is_some_and(|output| !output.is_empty())
    }

    /// The worst score of its metric.
    pub fn worst(&self, mark: &Mark<f64>) -> f64 {
        self.metric_of(mark).map_or(0.0, Metric::worst)
    }

    /// If the config declares it.
    pub fn metric_of<T>(&self, mark: &Mark<T>) -> Option<&'a Metric> {
        let metrics = self.conventions.metrics;
        let named = metrics.iter().find(|metric| same_name(&metric.name, &mark.metric));
        named.or(metrics.first().filter(|_| mark.metric == "score"))
    }

    pub fn refuse(&mut self, entry: Entry<'a>, notice: Notice<'static>) {
        self.notices.push(notice);
        self.extra.push(entry);
    }
}
