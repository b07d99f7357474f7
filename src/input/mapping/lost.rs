//! What a source's own settings would lose in silence.

use super::provenance::Provenance;
use super::record::{Slots, is_error, is_same_id, says_failed};
use crate::config::{Combined, Source};
use crate::domain::{DraftPlan, Field, Status, ValueKind};
use crate::finding::{Code, Notice, Part, Scope, Severity};
use crate::json::{Json, scalar};

/// For a record that the filter dropped: whether it would have been a planned run's, had that not failed.
pub fn dropped_for_failing(
    source: &Source,
    plan: &DraftPlan,
    raw: &Json<'_>,
    at: &Provenance<'_>,
) -> Option<Notice<'static>> {
    let (jq, slots) = (source.jq.as_ref()?, Slots::gather(raw, source, at.captures, &mut |_| {}));
    let error = slots.get(Field::Error).filter(|error| is_error(error));
    let status = slots.get(Field::Status).filter(|_| slots.says_failed());
    error.or(status)?;
    let is = |value: &Json<'_>, field: Option<&Json<'_>>| field.is_some_and(|field| std::ptr::eq(field, value));
    let kept = ["ok", "success", "completed"].into_iter().find_map(|good| {
        let entries = raw.entries().iter().filter(|(_, value)| !is(value, error));
        let mended =
            entries.map(|(key, value)| (key.clone(), if is(value, status) { good.into() } else { value.clone() }));
        jq.results(&Json::Object(mended.collect()), at.all_text, (at.path, at.index)).ok()?.into_iter().next()
    })?;
    let kept = Slots::gather(&kept, source, at.captures, &mut |_| {});
    let Scope { tool, model, prompt, .. } = kept.scope();
    let is_a_run =
        kept.get(Field::Type).is_none_or(|kind| kind.as_str() == Some("run")) && kept.get(Field::PacketId).is_none();
    let is_planned = plan.tools.as_ref().is_none_or(|all| all.iter().any(|it| Some(&*it.id) == tool.as_deref()))
        && plan.models.as_ref().is_none_or(|all| all.iter().any(|it| Some(&*it.id) == model.as_deref()));
    (is_a_run && is_planned).then(|| {
        let remedy = "Take that step out of `jq`. If they were run again, `retries = \"replace-failed\"` in the source \
            then counts the retry, and says so.";
        let [tool, model, prompt] = [tool, model, prompt].map(|id| id.map(|id| id.into_owned().into()));
        let notice = Notice::new(Code::AmbiguousRecord, "the source's `jq` filter drops the record of a failed run");
        notice.severity(Severity::Warning).remedy(remedy).about(Scope { tool, model, prompt, repeat: None })
    })
}

/// The fields by which a record tells of a failure, if neither the filter nor `fields` names any of them.
pub fn unnamed_failures(source: &Source, raw: &Json<'_>) -> Vec<Field> {
    let is_named = |&field: &Field| {
        source.jq.as_ref().is_some_and(|jq| jq.text().contains(field.name()))
            || source.fields.iter().any(|(target, _)| target.field == field)
    };
    let has_failed = raw.at("status").as_str().and_then(Status::parse).is_some_and(|it| it.outcome().is_failure());
    let errors =
        [Field::Error, Field::JudgeError].into_iter().filter(|field| raw.get(field.name()).is_some_and(says_failed));
    Some(Vec::from_iter(has_failed.then_some(Field::Status).into_iter().chain(errors)))
        .filter(|signs| !signs.iter().any(is_named))
        .unwrap_or_default()
}

/// Where they are all gone from the filter's `result`, as after `{tool, model, score}`.
pub fn left_behind(signs: &[Field], result: &Json<'_>) -> Option<Notice<'static>> {
    let name = signs.first().filter(|_| signs.iter().all(|it| result.get(it.name()).is_none()))?.name();
    let cause = format!("the source's `jq` filter leaves out the `{name}` of a record that failed");
    let remedy = format!("Keep `{name}` in its result. If it means nothing, start the filter with `del(.{name}) |`.");
    Some(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy))
}

/// Where the filter leaves out a record's own judge, model or version without naming it, and `set` gives another.
pub fn overwritten(source: &Source, raw: &Json<'_>, result: &Json<'_>) -> Option<Notice<'static>> {
    const IDS: [Field; 6] =
        [Field::Tool, Field::Model, Field::Judge, Field::ToolVersion, Field::ModelVersion, Field::JudgeVersion];
    let (target, _) = source.set.iter().filter(|(to, _)| IDS.contains(&to.field)).find(|(to, default)| {
        let name = to.field.name();
        let own = raw.get(name).filter(|_| result.get(name).is_none()).and_then(scalar::id);
        own.zip(scalar::id(default)).is_some_and(|(own, default)| !is_same_id(&own, &default))
            && source.jq.as_ref().is_some_and(|jq| !jq.text().contains(&format!(".{name}")))
            && source.fields.iter().all(|(mapped, path)| mapped.field != to.field && path != name)
    })?;
    let name = target.field.name();
    let cause = format!("the source's `jq` filter leaves out a record's own `{name}`, and `set` gives it another");
    let remedy = format!("Keep `{name}` in its result. If `set` is right, start the filter with `del(.{name}) |`.");
    Some(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy))
}

/// Two metrics that `fields` reads from one path, as after a line was copied.
pub fn read_twice(source: &Source) -> Option<Notice<'static>> {
    let mut firsts = foldhash::HashMap::default();
    source.fields.iter().filter(|(target, _)| target.metric.is_some()).find_map(|(target, path)| {
        let first = firsts.insert((target.field, path), target)?;
        let notice =
            Notice::new(Code::AmbiguousRecord, format!("`{first}` and `{target}` are both read from `{path}`"));
        Some(notice.severity(Severity::Warning).remedy("Correct one of them in `fields`, or remove it."))
    })
}

/// A source that differs from an earlier one only in the judge that it sets, as after it was copied.
pub fn under_two_judges(source: &Source, earlier: &[Source]) -> Option<Notice<'static>> {
    let judge = |source: &Source| Some(source.set.iter().find(|(to, _)| to.field == Field::Judge)?.1.to_text());
    let reading = |it: &Source| (it.path.clone(), it.sheet.clone(), it.task.clone(), Vec::from_iter(it.mapping()));
    let own = judge(source)?;
    let other = earlier.iter().filter(|it| reading(it) == reading(source)).filter_map(judge).find(|it| *it != own)?;
    let notice = Notice::new(
        Code::AmbiguousRecord,
        format!("the same records are read as those of the judges {other} and {own}"),
    );
    Some(notice.remedy("Correct this source's `path`, or remove it."))
}

/// The parts that another source adds to an amount, beside all those that this one does.
pub fn further_parts<'c>(source: &'c Source, all: &'c [Source]) -> Vec<(Field, &'c str)> {
    let is_amount = |it: &&Combined| matches!(it.field.kind(), ValueKind::Amount | ValueKind::Count);
    let mut further = Vec::new();
    for Combined { field, parts, .. } in all.iter().flat_map(|other| &other.shape.combined).filter(is_amount) {
        let Some((_, own)) = source.fields.iter().find(|(target, _)| target.field == *field) else { continue };
        let own = Vec::from_iter(own.split(" + "));
        if own.iter().all(|it| parts.iter().any(|part| part == it)) {
            further.extend(parts.iter().map(|part| (*field, part.as_str())).filter(|(_, part)| !own.contains(part)));
        }
    }
    further.sort_by_key(|&(field, part)| (field.name(), part));
    further.dedup();
    further
}

/// For a record that has one of [`further_parts`].
pub fn part_left_out((field, part): (Field, &str), raw: &Json<'_>) -> Option<Notice<'static>> {
    scalar::typed(raw.path(part)?.clone()).as_f64().filter(|&amount| amount > 0.0)?;
    let name = if field == Field::LatencyS { Field::LatencyMs } else { field }.name();
    let notice = Notice::new(
        Code::AmbiguousRecord,
        format!("`{part}` counts towards `{name}` in another source, but not in this one"),
    )
    .remedy(format!("List the same parts in both. If it is not to count here, add to the source: jq = 'del(.{part})'"));
    Some(Notice { part: Part::parse(name), ..notice }.severity(Severity::Warning))
}
