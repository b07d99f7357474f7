//! Scores and preferences that are given as fields.

use super::builder::Builder;
use super::flat;
use super::mark::{RATIONALE_KEYS, Read, by_metric, is_overall, mark, overall_beside, score};
use super::values::{self, Entry, ambiguous, deleting, invalid};
use crate::domain::{Field, Mark, RecordKind};
use crate::finding::{Code, Notice, Severity};
use crate::json::Json;
use crate::json::scalar::same_name;
use crate::limits;
use crate::secret::excerpt;

/// Reads `score` and `scores`, and returns what is wrong with them.
pub fn scores<'a>(
    builder: &mut Builder<'a, '_>,
    one: Option<Entry<'a>>,
    several: Option<Entry<'a>>,
) -> Vec<Notice<'static>> {
    let decimal = builder.conventions.decimal;
    // Unlike elsewhere, NaN is no way to say "not scored": it is what a broken scorer writes.
    let mut one = one.or(builder.slots.entry(Field::Score));
    if let Some(own @ (key, value)) =
        one.take_if(|_| builder.slots.has_mappings() && is_displaced(builder, Field::Scores, "score"))
    {
        builder.extra.push(own);
        let is_headline = |metric: &str| builder.conventions.headline().is_some_and(|it| same_name(it, metric));
        if builder.record.kind != RecordKind::Run
            && !value.is_null()
            && !builder.slots.marks.iter().any(|(_, (metric, _))| is_headline(metric))
        {
            let cause = format!(
                "the record's own `{key}` is not read, since `fields` takes that metric from a field that it lacks"
            );
            let remedy =
                format!("To read it, copy it there with `jq`. To ignore it, add to the source: {}", deleting(key));
            builder.notices.push(ambiguous(cause).remedy(remedy).severity(Severity::Warning));
        }
    }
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

/// `score` and the headline's name are one metric. Whether `fields` gives it under the other, so that this is not read.
fn is_displaced(builder: &Builder<'_, '_>, field: Field, metric: &str) -> bool {
    let (slots, conventions) = (builder.slots, builder.conventions);
    let Some(headline) = conventions.headline().filter(|_| field == Field::Scores && !conventions.declares("score"))
    else {
        return false;
    };
    let is_blank = |value: &Json<'_>| values::is_nothing(value) || value.as_str().is_some_and(values::is_blank);
    match (slots.mapped.contains(Field::Score), slots.maps(field, headline)) {
        (false, true) => metric == "score",
        // With a value there, the two are held against each other as any two are.
        (true, false) => slots.get(Field::Score).is_some_and(is_blank) && same_name(metric, headline),
        _ => false,
    }
}

/// Reads single marks and a set of them, and returns what is wrong with them.
pub fn collect<'a, T: PartialEq>(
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
        if is_displaced(builder, field, metric) || add(metric, entry.1) {
            builder.extra.push(entry);
        }
    }
    if let Some(entry @ (key, value)) = several {
        let value = values::structured(value);
        let by_metric = by_metric(&value);
        let is_passed_over = |metric: &str| builder.slots.maps(field, metric) || is_displaced(builder, field, metric);
        let unread =
            by_metric.iter().flatten().filter(|(metric, value)| is_passed_over(metric) || add(metric, value)).count();
        if unread > 0 || by_metric.is_none() {
            builder.extra.push(entry);
        }
        if by_metric.is_none() {
            notices.push(invalid(format!("`{key}` is {}, not an object with a key for each metric", value.describe())));
        }
    }
    for &entry in builder.slots.extra.iter().filter(|(key, _)| flat::below_marks(key).is_some()) {
        for mark in marks.iter_mut().take(limits::METRICS).filter(|mark| mark.rationale.is_none()) {
            let why = flat::part(&mark.metric, entry).filter(|(part, _)| RATIONALE_KEYS.contains(part));
            mark.rationale = why.and_then(|(_, why)| why.as_str()).filter(|why| !why.is_empty()).map(String::from);
        }
    }
    (marks, notices)
}

/// A judge's `marks`, with the overall one that its record may have in a field beside them.
pub fn with_overall<T: PartialEq>(
    builder: &mut Builder<'_, '_>,
    field: Field,
    read: Read<'_, T>,
    mut marks: Vec<Mark<T>>,
) -> Vec<Mark<T>> {
    let (slots, metrics) = (builder.slots, builder.conventions.metrics);
    for &(key, value) in slots.extra.iter().filter(|(key, _)| is_overall(key)) {
        let held = Vec::from_iter(marks.iter().filter(|mark| mark.value.is_some()).map(|mark| &*mark.metric));
        let Some(name) = overall_beside(key, field, metrics, &held).filter(|_| !held.is_empty()) else { continue };
        let (beside, unreadable) = mark(name, value, read);
        let (shown, field_name) = (excerpt(key, 40), field.name());
        match marks.iter().find(|mark| same_name(&mark.metric, name)) {
            None if unreadable.is_some() => builder.notices.push(
                Notice::new(Code::UnusedField, format!("`{shown}` cannot be read as one of the `{field_name}`"))
                    .remedy("If it is meant to count, translate it with `jq`."),
            ),
            _ if beside.value.is_none() => {}
            None => marks.push(beside),
            Some(inner) if inner.value == beside.value || slots.is_mapped_at_all(field) => {}
            Some(_) => builder.notices.push(
                ambiguous(format!("`{shown}` differs from the overall one among the `{field_name}`")).remedy(format!(
                    "Add one line to the source. If it is right: jq = 'if has({shown:?}) then .{field_name}[{name:?}] = \
                     .[{shown:?}] else . end' If it is not: {}",
                    deleting(key)
                )),
            ),
        }
    }
    marks
}
