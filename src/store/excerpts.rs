//! The start of a few records' text.

use std::collections::BTreeMap;

use super::{Answer, Table, Tables};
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
        self.scan_records(Table::Outputs, &["prompt_text", "output", "error", "reason"], ids, &mut |id, row| {
            let [prompt_text, output, error, reason] =
                [0, 1, 2, 3].map(|at| row[at].text().map(|text| clip(text, room)));
            all.entry(id).or_default().answer = Answer { prompt_text, output, error, reason, ..Answer::default() };
        })?;
        self.scan_records(
            Table::Evidence,
            &["id", "url", "source_url", "title", "text", "published_at"],
            ids,
            &mut |id, row| {
                let excerpt = all.entry(id).or_default();
                if excerpt.answer.evidence.len() == ITEMS {
                    return excerpt.items_left_out += 1;
                }
                let [id, url, source_url, title, text] = [0, 1, 2, 3, 4].map(|at| minor(row[at]));
                let published_at = row[5].int();
                excerpt.answer.evidence.push(Evidence {
                    id,
                    url,
                    source_url,
                    title,
                    text,
                    published_at,
                    ..Evidence::default()
                });
            },
        )?;
        self.scan_records(Table::ToolCalls, &["name", "arguments", "result", "is_error"], ids, &mut |id, row| {
            let excerpt = all.entry(id).or_default();
            if excerpt.answer.calls.len() == ITEMS {
                return excerpt.items_left_out += 1;
            }
            let [name, arguments, result] = [0, 1, 2].map(|at| minor(row[at]));
            excerpt.answer.calls.push(Call { name, arguments, result, is_error: row[3].flag(), ..Call::default() });
        })?;
        Ok(all)
    }

    /// What the judge wrote in the records with these sorted `ids`.
    pub fn rationales(&self, ids: &[i64], room: usize, clip: Clip) -> Result<BTreeMap<i64, Vec<Rationale>>> {
        let mut all: BTreeMap<i64, Vec<Rationale>> = BTreeMap::new();
        self.scan_records(Table::Rationales, &["metric", "rationale", "reply"], ids, &mut |id, row| {
            let [metric, text] =
                [row[0].text(), row[1].text().or(row[2].text())].map(|text| Some(clip(text?, room / MINOR)));
            all.entry(id).or_default().extend(text.map(|text| Rationale { metric, text }));
        })?;
        Ok(all)
    }
}
