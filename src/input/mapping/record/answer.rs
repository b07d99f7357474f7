//! Chooses the judge's answer among the JSON values of its reply.

use std::collections::BTreeMap;

use super::mark::{Read, VALUE_KEYS, by_metric, mark, metric_name};
use super::reply::Reply;
use crate::domain::{Field, Mark};
use crate::json::Json;
use crate::text::loose;

/// Nothing, unless the reply holds exactly one answer: a judge that gives two has given none.
pub fn from_reply<T: PartialEq>(found: &Reply<'_>, field: Field, read: Read<'_, T>) -> Vec<Mark<T>> {
    // A list is one answer if its items name their metrics, and otherwise holds answers.
    let objects = found.objects.iter().flat_map(|found| match found {
        Json::List(items) if by_metric(found).is_none() => &items[..],
        _ => std::slice::from_ref(found),
    });
    // What cannot be read before the answer is a template. After it, it may be a correction.
    let mut answers =
        objects.map(|object| (object, marks(object, field, read))).skip_while(|(_, marks)| marks.is_empty());
    let Some((object, first)) = answers.next() else { return Vec::new() };
    let mut given = BTreeMap::new();
    let twice =
        first.iter().any(|mark| given.insert(loose(&mark.metric), &mark.value).is_some_and(|held| *held != mark.value));
    let torn =
        twice || object.repeated_key().is_some() || object.items().iter().any(|item| item.repeated_key().is_some());
    let answer = FirstReading { given, field, read };
    let agrees = |(object, other): (&Json<'_>, Vec<Mark<T>>)| match other.is_empty() {
        true => !answer.is_corrected_in(object),
        false => other.iter().map(|m| (&m.metric, &m.value)).eq(first.iter().map(|m| (&m.metric, &m.value))),
    };
    let rethought = found.afterthoughts.iter().any(|&(key, value)| answer.is_corrected_by(key, &value.into()));
    if !torn && !rethought && answers.all(agrees) { first } else { Vec::new() }
}

/// Those of one object that can be read.
fn marks<T>(object: &Json<'_>, field: Field, read: Read<'_, T>) -> Vec<Mark<T>> {
    let held = object.get_loosely(field.name()).unwrap_or(object);
    let entries = match metric_name(held).filter(|_| VALUE_KEYS.iter().any(|key| held.get_loosely(key).is_some())) {
        Some(name) => name.as_str().map(|name| vec![(name, held)]),
        None => by_metric(held),
    };
    let about_a_metric = |key: &str| !matches!(loose(key).as_str(), "id" | "packetid" | "confidence");
    let entries = entries.into_iter().flatten().filter(|(key, _)| about_a_metric(key));
    entries.map(|(key, value)| mark(metric(key, field), value, read).0).filter(|mark| mark.value.is_some()).collect()
}

/// A preference that names no metric is the overall one.
fn metric(key: &str, field: Field) -> &str {
    if field == Field::Preferences && VALUE_KEYS.contains(&key) { "overall" } else { key }
}

struct FirstReading<'a, T> {
    /// By the metric's loose name.
    given: BTreeMap<String, &'a Option<T>>,
    field: Field,
    read: Read<'a, T>,
}

impl<T: PartialEq> FirstReading<'_, T> {
    fn is_corrected_in(&self, later: &Json<'_>) -> bool {
        later.entries().iter().any(|(key, value)| self.is_corrected_by(key, value) || self.is_corrected_in(value))
            || later.items().iter().any(|item| self.is_corrected_in(item))
    }

    /// Another value, none, or something like `4/5`. Words under a metric's name only explain it.
    fn is_corrected_by(&self, key: &str, value: &Json<'_>) -> bool {
        let Some(&given) = self.given.get(metric(&loose(key), self.field)) else { return false };
        match mark(key, value, self.read) {
            (later, None) => later.value != *given,
            (_, Some(_)) => value.as_str().is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit())),
        }
    }
}
