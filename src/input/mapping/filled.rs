//! Scores and amounts that are not a run's own: a constant from `set`, or the total of the record that holds it.

use std::sync::atomic::{AtomicBool, Ordering};

use super::provenance::Provenance;
use super::record::{Slots, deleting, is_error};
use super::unnamed::Unnamed;
use crate::config::{Source, Target};
use crate::domain::{Field, RecordKind};
use crate::finding::{Code, Notice, Part, Severity};
use crate::json::{Json, scalar};

fn is_figure(field: Field) -> bool {
    field == Field::Score || field.is_amount()
}

fn doubt(field: Field, cause: String, remedy: String) -> Notice<'static> {
    let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
    Notice { part: Part::parse(field.stored_as().name()), ..notice }
}

/// For each that `set` gives: whether some answer has its own, and whether some answer takes the constant.
pub struct Constants<'c>(Vec<(&'c Target, &'c Json<'static>, [AtomicBool; 2])>);

impl<'c> Constants<'c> {
    pub fn new(source: &'c Source) -> Self {
        let figures = source
            .set
            .iter()
            .filter(|(to, _)| is_figure(to.field) || matches!(to.field, Field::Scores | Field::Preferences));
        Self(figures.map(|(to, value)| (to, value, Default::default())).collect())
    }

    pub fn note(&self, kind: RecordKind, slots: &Slots<'_>) {
        let is_due = |to: &Target| {
            !slots.says_failed()
                && !slots.get(Field::Error).is_some_and(is_error)
                && if to.field.is_amount() {
                    kind == RecordKind::Run
                } else {
                    (to.field == Field::Preferences) == (kind == RecordKind::Pairwise)
                }
        };
        for (to, constant, seen) in self.0.iter().filter(|(to, ..)| is_due(to)) {
            let mut read = slots.get(to.field).into_iter().chain(slots.marks.iter().map(|(_, (_, mark))| *mark));
            let is_taken = read.any(|value| std::ptr::addr_eq(value, *constant));
            seen[usize::from(is_taken)].store(true, Ordering::Relaxed);
        }
    }

    pub fn doubts(&self) -> impl Iterator<Item = Notice<'static>> {
        self.0.iter().filter(|(.., seen)| seen.iter().all(|it| it.load(Ordering::Relaxed))).map(|(to, ..)| {
            let cause = format!("`set` gives `{to}` to the records that lack it, while others have their own");
            doubt(to.field, cause, "Take it out of `set`, and correct the records or `fields`.".to_owned())
        })
    }
}

/// The numbers of a record with a list that every result of its filter has too.
pub struct Totals<'r> {
    raw: &'r Json<'r>,
    shared: Vec<(Field, &'r str, f64)>,
    /// The first two.
    prompts: Vec<String>,
}

impl<'r> Totals<'r> {
    pub fn of(raw: &'r Json<'r>) -> Self {
        let has_parts = raw.entries().iter().any(|(_, it)| it.items().len().max(it.entries().len()) > 1);
        let number = |(key, value): &'r (_, Json<'r>)| {
            let key: &str = AsRef::as_ref(key);
            Some((Field::exact(key).filter(|it| is_figure(*it))?, key, value.as_f64()?))
        };
        Self {
            raw,
            shared: raw.entries().iter().filter(|_| has_parts).filter_map(number).collect(),
            prompts: Vec::new(),
        }
    }

    pub fn note(&mut self, result: &Json<'_>, source: &Source, at: &Provenance<'_>) {
        self.shared.retain(|(_, key, number)| result.get(key).and_then(Json::as_f64) == Some(*number));
        if !self.shared.is_empty() && self.prompts.len() < 2 {
            let prompt =
                Slots::gather(result, source, at.captures, &mut |_| {}).get(Field::PromptId).and_then(scalar::id);
            self.prompts.extend(prompt.map(String::from).filter(|it| !self.prompts.contains(it)));
        }
    }

    /// Once every result is noted. The runs may have the same number by chance, so it is tried with another.
    pub fn copied(&self, unnamed: &Unnamed<'_>, at: &Provenance<'_>) -> Vec<Notice<'static>> {
        let suspects = self.shared.iter().filter(|(_, key, _)| self.prompts.len() > 1 && !unnamed.jq.has_name(key));
        let copied = suspects.filter(|&&(_, key, number)| {
            let other = Json::Float(number + 1.0);
            let entries = self
                .raw
                .entries()
                .iter()
                .map(|(name, it)| (name.clone(), if name == key { &other } else { it }.clone()));
            let results = unnamed.results(&Json::Object(entries.collect()), at).unwrap_or_default();
            results.iter().any(|result| result.at(key).as_f64() == other.as_f64())
        });
        let notice = |&(field, key, _): &(Field, &str, f64)| {
            let cause = format!("the source's `jq` filter gives one record's `{key}` to the runs of several prompts");
            let remedy = format!(
                "If it is their total or mean, drop it first, as in: {} If it holds for each, name it in the filter.",
                deleting(key)
            );
            doubt(field, cause, remedy).severity(if field == Field::Score {
                Severity::Error
            } else {
                Severity::Warning
            })
        };
        copied.map(notice).collect()
    }
}
