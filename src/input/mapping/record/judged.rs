//! A judgment's scores or a verdict's preferences, unless the judge failed.

use std::collections::BTreeMap;

use super::answer::Answers;
use super::builder::Builder;
use super::mark::{preference, score};
use super::slots::Entry;
use super::values::{self, invalid};
use super::{ambiguity, marks};
use crate::domain::{Field, Mark, Preference, RecordKind};
use crate::finding::{Code, Notice};
use crate::input::mapping::guess::synonyms;
use crate::json::Json;
use crate::json::scalar::{Decimal, plain_name, same_name};
use crate::secret::excerpt;

/// What model APIs call the reason why a reply ended.
const FINISH_KEYS: [&str; 3] = ["finish_reason", "stop_reason", "done_reason"];

pub fn read(builder: &mut Builder<'_, '_>) {
    let pairwise = builder.record.kind == RecordKind::Pairwise;
    let (field, conventions) = (if pairwise { Field::Preferences } else { Field::Scores }, builder.conventions);
    let (given, reply) = given_and_reply(builder, field);
    if let Some(reply) = reply {
        builder.record.set_text(Field::Reply, values::text(reply));
    }
    let reply = reply.filter(|reply| reply.as_str().is_none_or(|text| !text.trim().is_empty()));
    let sound = builder.notices.len();
    let worked = if says_it_failed(builder) {
        false
    } else if pairwise {
        let bare = given.filter(|(_, value)| value.as_str().and_then(Preference::parse).is_some());
        let (one, several) = (bare.map(|entry| ("overall", entry)), given.filter(|_| bare.is_none()));
        let (marks, notices) = marks::collect(builder, field, one, several, &preference);
        builder.notices.extend(notices);
        let marks = settle(builder, &Answers { field, read: &preference, conventions }, marks, given, reply);
        marks.map(|marks| builder.record.preferences = marks).is_some()
    } else {
        let notices = marks::scores(builder, None, given);
        builder.notices.extend(notices);
        builder.notices.extend(ambiguity::shadowed_metric(builder));
        let read = |metric: &str, value: &Json<'_>| score(metric, value, Decimal::Point);
        let marks = std::mem::take(&mut builder.record.scores);
        let marks = settle(builder, &Answers { field, read: &read, conventions }, marks, given, reply);
        marks.map(|marks| builder.record.scores = marks).is_some()
    };
    if !worked {
        // What a failed judge leaves behind is a default, not its opinion. It is kept, and counts nowhere.
        builder.notices.truncate(sound);
        let given = [Field::Score, Field::Scores, Field::Preferences].map(|field| builder.entry(field));
        for entry in given.into_iter().flatten().chain(builder.slots.marks.iter().map(|(_, entry)| *entry)) {
            if !builder.extra.iter().any(|(key, _)| *key == entry.0) {
                builder.extra.push(entry);
            }
        }
    }
}

/// Text in place of the marks is the judge's reply as it came, unless it is a bare preference or a reply is beside it.
fn given_and_reply<'a>(builder: &Builder<'a, '_>, field: Field) -> (Option<Entry<'a>>, Option<&'a Json<'a>>) {
    let (given, reply) = (builder.entry(field), builder.entry(Field::Reply).map(|(_, reply)| reply));
    let Some((value, text)) = given.and_then(|(_, value)| Some((value, value.as_str()?))) else {
        return (given, reply);
    };
    let is_bare = field == Field::Preferences && Preference::parse(text).is_some();
    match is_bare || (reply.is_some() && values::structured(value).as_str().is_none()) {
        true => (given, reply),
        false => (None, reply.or(Some(value))),
    }
}

/// By an error, a finish reason or a status.
fn says_it_failed(builder: &mut Builder<'_, '_>) -> bool {
    let stated = |field| builder.entry(field).or(builder.slots.hidden(field).map(|hidden| hidden.own));
    let is_error = |key: &str| synonyms(Field::Error).iter().chain(&["judgeerror"]).any(|name| same_name(key, name));
    let mut errors = builder.slots.extra.iter().copied().filter(|(key, _)| is_error(key)).chain(stated(Field::Error));
    if errors.any(|(_, error)| values::is_error(error))
        || builder.slots.extra.iter().any(|(key, value)| is_cut_off(key, value))
    {
        return true;
    }
    let Some((key, status)) = stated(Field::Status) else { return false };
    values::judge_failed(status).unwrap_or_else(|| {
        let cause = format!("`{key}` is {}, which does not say whether the judge worked", status.describe());
        builder.notices.push(invalid(cause).remedy("Use ok or error, or translate it with `jq`."));
        false
    })
}

/// At any depth, since a record may hold the API's whole response.
fn is_cut_off(key: &str, value: &Json<'_>) -> bool {
    (FINISH_KEYS.iter().any(|name| same_name(key, name)) && values::judge_failed(value) == Some(true))
        || value.entries().iter().any(|(key, value)| is_cut_off(key, value))
        || value.items().iter().any(|item| is_cut_off(key, item))
}

/// The marks of the record's fields, which its reply must not contradict, or else those of the reply.
/// `None` if either shows that the judge failed.
fn settle<T: PartialEq>(
    builder: &mut Builder<'_, '_>,
    answers: &Answers<'_, T>,
    fields: Vec<Mark<T>>,
    given: Option<Entry<'_>>,
    reply: Option<&Json<'_>>,
) -> Option<Vec<Mark<T>>> {
    if given.is_some_and(|(_, value)| answers.reports_error(&values::structured(value))) {
        return None;
    }
    let Some(reply) = reply else { return Some(fields) };
    let replied = answers.in_reply(reply)?;
    if fields.iter().all(|mark| mark.value.is_none()) {
        return Some(replied);
    }
    // With no metric declared, a bare `score` can only stand for a reply's one number.
    let lone = replied.first().filter(|_| replied.len() == 1 && builder.conventions.metrics.is_empty());
    let headline = builder.conventions.headline().or(lone.map(|mark| &*mark.metric));
    let name = |mark: &Mark<T>| plain_name(headline.filter(|_| mark.metric == "score").unwrap_or(&mark.metric));
    let said: BTreeMap<String, &Option<T>> = replied.iter().map(|mark| (name(mark), &mark.value)).collect();
    let differs = |mark: &&Mark<T>| mark.value.is_some() && said.get(&name(mark)).is_some_and(|it| **it != mark.value);
    if let Some(mark) = fields.iter().find(differs) {
        let key = builder.entry(Field::Reply).map_or("reply", |(key, _)| key);
        let cause = format!("the record's `{}` differs from what its `{key}` says", excerpt(&mark.metric, 40));
        let own = builder.entry(Field::Score).filter(|_| mark.metric == "score").or(given);
        let own = own.map_or_else(|| format!("{}.{}", answers.field.name(), mark.metric), |(key, _)| key.to_owned());
        let [without_own, without_reply] = [&own, key].map(ambiguity::deleting);
        let remedy =
            format!("Add one line to the source. If the reply is right: {without_own} If it is not: {without_reply}");
        builder.notices.push(Notice::new(Code::ConflictingRecords, cause).remedy(remedy));
    }
    Some(fields)
}
