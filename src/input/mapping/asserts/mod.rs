//! The rules that one record alone can break, tried as it is read, so that they need no stored text.
//!
//! Only the whole plan shows whether the record counts and lies in the rule's scope, so the gate has the last word.

mod filter;
mod items;
mod report;
mod words;

use std::borrow::Cow;

use filter::Filter;

use crate::domain::{Field, Outcome, Over, Record, RecordKind, Rule};
use crate::error::Result;
use crate::finding::Notice;
use crate::input::mapping::cells::Cells;
use crate::input::mapping::record::readings;
use crate::input::{Location, Sink};
use crate::json::Json;

/// The rules that have such a demand, each with its place in the config and its compiled `assert`.
pub struct Asserts(Vec<(usize, Rule, Vec<Filter>)>);

impl Asserts {
    pub fn new(rules: &[Rule]) -> Result<Self> {
        let compile = |(index, rule): (usize, &Rule)| Ok((index, rule.clone(), Filter::all_of(rule)?));
        let rules = rules.iter().enumerate().filter(|(_, rule)| rule.is_tried_on_reading());
        rules.map(compile).collect::<Result<_>>().map(Self)
    }

    /// `raw` is the record after the source's `jq`.
    pub fn check(&self, raw: &Json<'_>, cells: Cells<'_>, record: &Record<'_>, at: Location<'_>, sink: &mut dyn Sink) {
        let text = |field| record.get(field).text();
        for (index, rule, filters) in &self.0 {
            let tools = [Field::Tool, Field::A, Field::B].map(text);
            if rule.tool.is_some() && !tools.contains(&rule.tool.as_deref()) {
                continue;
            }
            let mut report = |notice: Notice<'static>| {
                let own = if record.kind == RecordKind::Run { Field::Status } else { Field::Judge };
                let stamp = Rule::stamp(record.kind, [record.repeat_label.as_deref(), text(own), text(Field::B)]);
                sink.notice(Rule::hold(*index, &stamp, notice).about(record.scope()).at(at.path, Some(at.line)));
            };
            if rule.no_private_details {
                words::private_details(raw, &mut report);
            }
            if rule.rationales {
                words::rationales(record, &mut report);
            }
            if record.kind == RecordKind::Run && record.valid {
                let answered = text(Field::Status).is_none_or(|status| status == Outcome::Ok.as_str());
                let due = filters.iter().filter(|filter| answered || filter.over == Over::Runs);
                let parts = (0..parts(raw)).map(|part| reading(raw, part));
                for (filter, raw) in due.flat_map(|filter| parts.clone().map(move |raw| (filter, raw))) {
                    filter.check(&raw, cells, at, &mut report);
                }
                items::check(rule, record, &mut report);
            }
        }
    }
}

/// The most values that the rows or files of one record give one field. An `assert` must hold for each.
fn parts(value: &Json<'_>) -> usize {
    value.entries().iter().map(|(_, inner)| parts(inner)).fold(readings(value).len(), usize::max)
}

/// The record with the value of that part, wherever its parts differ.
fn reading<'v, 'a>(value: &'v Json<'a>, part: usize) -> Cow<'v, Json<'a>> {
    match readings(value) {
        _ if parts(value) == 1 => Cow::Borrowed(value),
        all @ [_, .., last] => Cow::Borrowed(all.get(part).unwrap_or(last)),
        _ => {
            let entries =
                value.entries().iter().map(|(key, inner)| (key.clone(), Cow::into_owned(reading(inner, part))));
            Cow::Owned(Json::Object(entries.collect()))
        }
    }
}
