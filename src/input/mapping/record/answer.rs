//! Reads the judge's answer from its reply.

use std::collections::BTreeMap;

use super::builder::Conventions;
use super::mark::{Read, VALUE_KEYS, by_metric, mark, metric_name, overall_beside};
use super::reply::{self, Placed};
use super::values;
use crate::domain::{Field, Mark};
use crate::json::Json;
use crate::json::scalar::{plain_name, same_name};
use crate::text::loose;

pub struct Answers<'a, T> {
    /// `scores` or `preferences`.
    pub field: Field,
    pub read: Read<'a, T>,
    pub conventions: &'a Conventions<'a>,
    /// Whether `judge_error` has said if the judge failed, so that an `error` here means something else.
    pub is_settled: bool,
}

/// One object of a reply.
struct Candidate<'p, T> {
    may_answer: bool,
    /// Empty for an item of a list.
    text: &'p str,
    object: &'p Json<'p>,
    marks: Vec<Mark<T>>,
}

impl<T: PartialEq> Answers<'_, T> {
    /// No marks if the reply holds no answer. `None` if it shows that the judge failed: it is cut off, reports an
    /// error, or gives two answers.
    pub fn in_reply(&self, reply: &Json<'_>) -> Option<Vec<Mark<T>>> {
        let placed = match reply.as_str().map_or_else(|| Ok(reply.clone()), |text| reply::whole(text).ok_or(text)) {
            Ok(value) if self.reports_error(&value) => return None,
            Ok(value) => vec![Placed { text: "", value: Some(value), may_answer: true }],
            Err(_) if self.conventions.strict_json => return None,
            Err(text) => reply::find(text)?,
        };
        let mut all: Vec<Candidate<'_, T>> = placed.iter().flat_map(|placed| self.candidates(placed)).collect();
        let first =
            |wanted: &dyn Fn(&Mark<T>) -> bool| all.iter().position(|it| it.may_answer && it.marks.iter().any(wanted));
        let Some(chosen) = first(&|mark| self.is_asked_for(mark)).or_else(|| first(&|_| true)) else {
            return Some(Vec::new());
        };
        let Candidate { object, marks, .. } = all.swap_remove(chosen);
        let mut given = BTreeMap::new();
        let torn =
            marks.iter().any(|mark| *given.entry(plain_name(&mark.metric)).or_insert(&mark.value) != &mark.value)
                || std::iter::once(object).chain(object.items()).any(|item| item.repeated_key().is_some());
        let winner = object.get("winner").filter(|_| self.field == Field::Preferences);
        let winner = winner.and_then(|it| (self.read)("overall", it).ok()).filter(Option::is_some);
        let torn = torn || winner.zip(given.get("overall")).is_some_and(|(winner, overall)| winner != **overall);
        let contradicts = |other: &Candidate<'_, T>| {
            // A second answer need not be readable: `{score: 4}` takes back the first as well.
            let mut words = other.text.split(['{', '}', '[', ']', ',', ':', '"', '\'', '\n']);
            let answers = other.marks.iter().any(|mark| self.is_asked_for(mark))
                || words.any(|word| given.contains_key(&plain_name(self.metric(word.trim()))));
            let agrees = other.marks.len() == marks.len()
                && other.marks.iter().all(|mark| given.get(&plain_name(&mark.metric)) == Some(&&mark.value));
            answers && (!agrees || self.reports_error(other.object))
        };
        (!torn && !self.reports_error(object) && !all.iter().any(contradicts)).then_some(marks)
    }

    /// Whether it has an `error`, beside its marks or among them. A metric may have that name.
    pub fn reports_error(&self, object: &Json<'_>) -> bool {
        let among = object.get_loosely(self.field.name()).is_some_and(values::has_error);
        (among || values::has_error(object)) && !self.conventions.declares("error") && !self.is_settled
    }

    /// A list is one answer if its items name their metrics, and otherwise holds answers.
    fn candidates<'p>(&self, placed: &'p Placed<'p>) -> Vec<Candidate<'p, T>> {
        let (text, objects) = match placed.value.as_ref().unwrap_or(&Json::Null) {
            list @ Json::List(items) if by_metric(list).is_none() => ("", &items[..]),
            value => (placed.text, std::slice::from_ref(value)),
        };
        objects
            .iter()
            .map(|object| Candidate { may_answer: placed.may_answer, text, object, marks: self.marks(object) })
            .collect()
    }

    /// Those of one object that can be read.
    fn marks(&self, object: &Json<'_>) -> Vec<Mark<T>> {
        let held = object.get_loosely(self.field.name()).unwrap_or(object);
        let entries = match metric_name(held).filter(|_| VALUE_KEYS.iter().any(|key| held.get_loosely(key).is_some())) {
            Some(name) => name.as_str().map(|name| vec![(name, held)]),
            None => by_metric(held),
        };
        let (mut entries, declares) = (entries.unwrap_or_default(), |key: &str| self.conventions.declares(key));
        if !std::ptr::eq(held, object) && !entries.is_empty() {
            let names = Vec::from_iter(entries.iter().map(|(key, _)| self.metric(key)));
            entries.extend(object.entries().iter().filter_map(|(key, value)| {
                Some((overall_beside(key, self.field, self.conventions.metrics, &names)?, value))
            }));
        }
        // A judge that calls the metrics by their names means something else by `score`.
        let names_metrics = self.field == Field::Scores && entries.iter().any(|(key, _)| declares(key));
        let names_its_own =
            entries.iter().any(|(key, _)| self.conventions.only_metric.is_some_and(|it| same_name(it, key)));
        let about_a_metric = |key: &str| match loose(key).as_str() {
            _ if names_its_own && !same_name(self.metric(key), key) => false,
            "id" | "packetid" | "confidence" | "error" => declares(key),
            "score" => declares(key) || !names_metrics,
            _ => true,
        };
        // What a judge gives beside its error is a default.
        let is_sound = |mark: &Json<'_>| self.is_settled || !values::has_error(mark);
        let entries = entries.iter().filter(|(key, mark)| about_a_metric(key) && is_sound(mark));
        entries.map(|(key, value)| mark(self.metric(key), value, self.read).0).filter(|it| it.value.is_some()).collect()
    }

    /// With no metrics declared, any number may be a score.
    fn is_asked_for(&self, mark: &Mark<T>) -> bool {
        self.field == Field::Preferences
            || self.conventions.metrics.is_empty()
            || self.conventions.declares(&mark.metric)
            || same_name(&mark.metric, "score")
    }

    /// A mark that names no metric is that of its row, and else a preference is the overall one.
    fn metric<'k>(&'k self, key: &'k str) -> &'k str {
        match self.field {
            Field::Preferences if VALUE_KEYS.contains(&key) => self.conventions.only_metric.unwrap_or("overall"),
            Field::Scores if same_name(key, "score") => self.conventions.only_metric.unwrap_or(key),
            _ => key,
        }
    }
}
