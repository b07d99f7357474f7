//! Which runs stand behind a figure. `report.html` turns a view into a link.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::escape;
use crate::domain::Slice;
use crate::figures::CellId;

/// The page's filters and their values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct View(Vec<(String, String)>);

impl View {
    pub fn cell(id: &CellId) -> Self {
        Self::default().with("model", &id.model).with("tool", &id.tool)
    }

    /// Two cells side by side. They share either their model or their tool.
    pub fn pair(a: &CellId, b: &CellId) -> Self {
        Self::cell(a).with("against", if a.model == b.model { &b.tool } else { &b.model })
    }

    pub fn with<'v>(mut self, filter: &str, value: impl Into<Option<&'v String>>) -> Self {
        self.0.extend(value.into().map(|value| (filter.to_owned(), value.clone())));
        self
    }

    pub fn outcome(self, outcome: &str) -> Self {
        self.with("outcome", &outcome.to_owned())
    }

    /// Runs that count as at least `low`, and as less than `below` or else as exactly `low`.
    pub fn score(self, low: f64, below: Option<f64>) -> Self {
        self.with("score", &below.map_or(low.to_string(), |below| format!("{low}_{below}")))
    }

    /// Pairs that went this way for the first tool.
    pub fn verdict(self, outcome: &str) -> Self {
        self.with("verdict", &outcome.to_owned())
    }

    pub fn slowest_first(self) -> Self {
        self.with("sort", &"-latency".to_owned())
    }

    pub fn slice(mut self, slice: &Slice) -> Self {
        self.0.extend(slice.tagged().map(|(tag, value)| (tag.to_owned(), value.to_owned())));
        self
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.0.extend(more.0.iter().cloned());
        self
    }

    /// What follows `#` in the page's URL, escaped for an attribute.
    pub fn attribute(&self) -> String {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
        // A baseline's own row has nothing to stand beside.
        let is_self = |(filter, value): &&(String, String)| {
            *filter == "against" && self.0.iter().any(|(other, same)| *other == "tool" && same == value)
        };
        let mut out = String::with_capacity(96);
        for (filter, value) in self.0.iter().filter(|filter| !is_self(filter)) {
            out.extend([if out.is_empty() { "" } else { "&amp;" }, filter, "="]);
            out.extend(utf8_percent_encode(&escape::line(value), RESERVED));
        }
        out
    }
}
