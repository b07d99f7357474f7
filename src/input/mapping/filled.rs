//! Scores and amounts that are not a run's own: a constant from `set`, or the total of the record that holds it.

use std::collections::BTreeSet;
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

/// For a record of which the filter made several: its own numbers that runs of several prompts or tools all get.
/// `second` is the second of them.
pub fn copied(
    [raw, second]: [&Json<'_>; 2],
    source: &Source,
    unnamed: &Unnamed<'_>,
    at: &Provenance<'_>,
) -> Vec<Notice<'static>> {
    let number = |record: &Json<'_>, key: &str| scalar::typed(record.get(key)?.clone()).as_f64();
    let read_as = |key: &str| {
        let mapped = source.fields.iter().find(|(_, path)| path == key).map(|(to, _)| to.field);
        mapped.or(Field::exact(key)).filter(|field| is_figure(*field) && !unnamed.jq.has_name(key))
    };
    let doubt_of = |key: &str| {
        let (field, own) = (read_as(key)?, number(raw, key).filter(|own| number(second, key) == Some(*own))?);
        // The runs may have the same number by chance, so it is tried with another.
        let other = Json::Float(own + 1.0);
        let entries =
            raw.entries().iter().map(|(name, it)| (name.clone(), if name == key { &other } else { it }.clone()));
        let results = unnamed.results(&Json::Object(entries.collect()), at)?;
        let heirs = results.iter().filter(|result| number(result, key) == other.as_f64());
        let ids = Vec::from_iter(heirs.map(|result| {
            let slots = Slots::gather(result, source, at.captures, &mut |_| {});
            [Field::PromptId, Field::Tool].map(|field| slots.get(field).and_then(scalar::id).map(String::from))
        }));
        let varies = |part: usize| BTreeSet::from_iter(ids.iter().filter_map(|id| id[part].as_ref())).len() > 1;
        let several =
            [(0, "prompts"), (1, "tools")].into_iter().find(|(part, _)| ids.len() == results.len() && varies(*part))?.1;
        let cause = format!("the source's `jq` filter gives one record's `{key}` to the runs of several {several}");
        let remedy = format!(
            "If it is their total or mean, drop it first, as in: {} If it holds for each, name it in the filter.",
            deleting(key)
        );
        Some(doubt(field, cause, remedy).severity(if field == Field::Score {
            Severity::Error
        } else {
            Severity::Warning
        }))
    };
    raw.entries().iter().filter_map(|(key, _)| doubt_of(key)).collect()
}
