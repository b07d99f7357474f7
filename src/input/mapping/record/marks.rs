//! Scores and preferences, given as fields or inside a judge's reply.

use super::answer::from_reply;
use super::builder::Builder;
use super::mark::{Read, by_metric, mark, preference, score};
use super::reply::{self, Reply};
use super::slots::Entry;
use super::values::{self, invalid};
use crate::domain::{Field, Mark, Preference, RecordKind};
use crate::finding::Notice;
use crate::json::Json;
use crate::json::scalar::Decimal;

/// Reads `score` and `scores`, and returns what is wrong with them.
pub fn scores<'a>(
    builder: &mut Builder<'a, '_>,
    one: Option<Entry<'a>>,
    several: Option<Entry<'a>>,
) -> Vec<Notice<'static>> {
    let decimal = builder.conventions.decimal;
    // Unlike elsewhere, NaN is no way to say "not scored": it is what a broken scorer writes.
    let one = one.or(builder.slots.entry(Field::Score));
    // The usual record has one plain number.
    if let Some(number) = one.and_then(|(_, value)| value.as_f64()).filter(|number| number.is_finite())
        && several.is_none()
        && builder.slots.marks.is_empty()
    {
        builder.record.scores = vec![Mark { metric: "score".into(), value: Some(number + 0.0), rationale: None }];
        return Vec::new();
    }
    let (marks, notices) =
        collect(builder, Field::Scores, one.map(|entry| ("score", entry)), several, &|metric, value| {
            score(metric, value, decimal)
        });
    builder.record.scores = marks;
    notices
}

/// Reads a judgment's scores or a verdict's preferences.
pub fn judged(builder: &mut Builder<'_, '_>) {
    let sound = builder.notices.len();
    read_judged(builder);
    // What a failed judge leaves behind is a default, not its opinion.
    let Some((key, status)) = builder.entry(Field::Status) else { return };
    let Some(failed) = values::judge_failed(status) else {
        let cause = format!("`{key}` is {}, which does not say whether the judge worked", status.describe());
        return builder.notices.push(invalid(cause).remedy("Use ok or error, or translate it with `jq`."));
    };
    if failed {
        builder.notices.truncate(sound);
        builder.record.scores.iter_mut().for_each(|mark| mark.value = None);
        builder.record.preferences.iter_mut().for_each(|mark| mark.value = None);
        let given = [Field::Score, Field::Scores, Field::Preferences].map(|field| builder.entry(field));
        for entry in given.into_iter().flatten().chain(builder.slots.marks.iter().map(|(_, entry)| *entry)) {
            if !builder.extra.iter().any(|(key, _)| *key == entry.0) {
                builder.extra.push(entry);
            }
        }
    }
}

fn read_judged(builder: &mut Builder<'_, '_>) {
    let pairwise = builder.record.kind == RecordKind::Pairwise;
    let field = if pairwise { Field::Preferences } else { Field::Scores };
    // Text in place of the scores is the judge's reply as it came, unless it is a bare preference.
    let (as_text, given): (Vec<_>, Vec<_>) = builder
        .entry(field)
        .into_iter()
        .partition(|(_, value)| value.as_str().is_some_and(|text| !pairwise || Preference::parse(text).is_none()));
    let notices = match (pairwise, given.first().copied()) {
        (false, given) => scores(builder, None, given),
        (true, given) => {
            let bare = given.filter(|(_, value)| value.as_str().is_some()).map(|entry| ("overall", entry));
            let (marks, notices) = collect(builder, field, bare, given.filter(|_| bare.is_none()), &preference);
            builder.record.preferences = marks;
            notices
        }
    };
    builder.notices.extend(notices);
    let Some((_, reply)) = builder.entry(Field::Reply).or(as_text.first().copied()) else { return };
    builder.record.set_text(Field::Reply, values::text(reply));
    let record = &mut builder.record;
    if record.scores.iter().any(|mark| mark.value.is_some())
        || record.preferences.iter().any(|mark| mark.value.is_some())
    {
        return;
    }
    let found = reply.as_str().map_or_else(|| Reply { objects: vec![reply.clone()], ..Reply::default() }, reply::find);
    if pairwise {
        record.preferences = from_reply(&found, field, &preference);
    } else {
        record.scores = from_reply(&found, field, &|metric, value| score(metric, value, Decimal::Point));
    }
}

fn collect<'a, T: PartialEq>(
    builder: &mut Builder<'a, '_>,
    field: Field,
    one: Option<(&str, Entry<'a>)>,
    several: Option<Entry<'a>>,
    read: Read<'_, T>,
) -> (Vec<Mark<T>>, Vec<Notice<'static>>) {
    let (mut marks, mut notices): (Vec<Mark<T>>, Vec<Notice<'static>>) = (Vec::new(), Vec::new());
    let mut add = |metric: &str, value: &Json<'_>| {
        let (mark, notice) = mark(metric, value, read);
        let notice = notice.or_else(|| {
            let twice = marks.iter().take(256).any(|held| held.metric == metric && held.value != mark.value);
            twice.then(|| invalid(format!("`{metric}` is given twice, with different values")))
        });
        marks.push(mark);
        notices.extend(notice.clone());
        notice.is_some()
    };
    let singles = builder.slots.marks.iter().filter(|(of, _)| *of == field).map(|&(_, entry)| (entry.0, entry));
    for (metric, entry) in one.into_iter().chain(singles) {
        if add(metric, entry.1) {
            builder.extra.push(entry);
        }
    }
    if let Some(entry @ (key, value)) = several {
        let value = values::structured(value);
        let by_metric = by_metric(&value);
        let unreadable = by_metric.iter().flatten().filter(|(metric, value)| add(metric, value)).count();
        if unreadable > 0 || by_metric.is_none() {
            builder.extra.push(entry);
        }
        if by_metric.is_none() {
            notices.push(invalid(format!("`{key}` is {}, not an object with a key for each metric", value.describe())));
        }
    }
    (marks, notices)
}
