//! The start of a few records' text.

use std::collections::BTreeMap;

use super::answers::Answer;
use super::table::Table;
use super::tables::Tables;
use crate::domain::{Call, Evidence, Value};
use crate::error::Result;

/// Evidence items, and tool calls, that are kept of one answer.
const ITEMS: usize = 20;
/// Of the room for an output, an item or a judge's words get this part.
const MINOR: usize = 4;

/// Cuts a text to about so many bytes.
pub type Clip = fn(&str, usize) -> String;

#[derive(Debug, Default)]
pub struct Excerpt {
    pub answer: Answer,
    pub items_left_out: usize,
}

#[derive(Debug, Clone)]
pub struct Rationale {
    /// `None` when it is about the whole record.
    pub metric: Option<String>,
    /// The rationale, or else the judge's whole reply.
    pub text: String,
}

impl Tables {
    /// The answers of the run records with these sorted `ids`, each text cut to `room`.
    pub fn excerpts(&self, ids: &[i64], room: usize, clip: Clip) -> Result<BTreeMap<i64, Excerpt>> {
        let mut all: BTreeMap<i64, Excerpt> = BTreeMap::new();
        let minor = |value: Value<'_>| value.text().map(|text| clip(text, room / MINOR));
        self.scan_records(Table::Outputs, ["prompt_text", "output", "error", "reason"], ids, |id, texts| {
            let [prompt_text, output, error, reason] = texts.map(|value| value.text().map(|text| clip(text, room)));
            all.entry(id).or_default().answer = Answer { prompt_text, output, error, reason, ..Answer::default() };
        })?;
        let of_items = ["id", "url", "source_url", "title", "text", "published_at"];
        self.scan_records(Table::Evidence, of_items, ids, |id, [texts @ .., published]| {
            let excerpt = all.entry(id).or_default();
            if excerpt.answer.evidence.len() == ITEMS {
                return excerpt.items_left_out += 1;
            }
            let ([id, url, source_url, title, text], published_at) = (texts.map(minor), published.int());
            let item = Evidence { id, url, source_url, title, text, published_at, ..Evidence::default() };
            excerpt.answer.evidence.push(item);
        })?;
        let of_calls = ["name", "arguments", "result", "is_error"];
        self.scan_records(Table::ToolCalls, of_calls, ids, |id, [texts @ .., is_error]| {
            let excerpt = all.entry(id).or_default();
            if excerpt.answer.calls.len() == ITEMS {
                return excerpt.items_left_out += 1;
            }
            let [name, arguments, result] = texts.map(minor);
            excerpt.answer.calls.push(Call { name, arguments, result, is_error: is_error.flag(), ..Call::default() });
        })?;
        Ok(all)
    }

    /// What the judge wrote in the records with these sorted `ids`.
    pub fn rationales(&self, ids: &[i64], room: usize, clip: Clip) -> Result<BTreeMap<i64, Vec<Rationale>>> {
        let mut all: BTreeMap<i64, Vec<Rationale>> = BTreeMap::new();
        self.scan_records(
            Table::Rationales,
            ["metric", "rationale", "reply"],
            ids,
            |id, [metric, rationale, reply]| {
                let [metric, text] =
                    [metric.text(), rationale.text().or(reply.text())].map(|text| Some(clip(text?, room / MINOR)));
                all.entry(id).or_default().extend(text.map(|text| Rationale { metric, text }));
            },
        )?;
        Ok(all)
    }
}
