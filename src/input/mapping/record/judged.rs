//! A record's scores or preferences, unless the judge failed.

use std::collections::BTreeMap;

use super::answer::Answers;
use super::builder::Builder;
use super::failure;
use super::mark::{preference, score};
use super::scorer::{self, Sign};
use super::values::{self, Entry, invalid};
use super::{ambiguity, backing, marks};
use crate::domain::{Field, JUDGING_DATES, Mark, Metric, Preference, RecordKind, Status};
use crate::finding::{Code, Notice, Part};
use crate::json::scalar::{Decimal, plain_name};
use crate::json::{Json, time};
use crate::secret::excerpt;
use crate::text::{loose, stem};

pub fn read(builder: &mut Builder<'_, '_>) {
    let pairwise = builder.record.kind == RecordKind::Pairwise;
    let (field, conventions) = (if pairwise { Field::Preferences } else { Field::Scores }, builder.conventions);
    let (given, reply) = given_and_reply(builder, field);
    if let Some(reply) = reply {
        builder.record.set_text(Field::Reply, values::text(reply));
    }
    let reply = reply.filter(|reply| reply.as_str().is_none_or(|text| !text.trim().is_empty()));
    // Under this name, it is later held against the outputs of a run that was retried.
    if let Some((_, output)) = builder.slots.entry(Field::Output)
        && builder.extra.iter().all(|(key, _)| *key != "output")
    {
        builder.extra.push(("output", output));
    }
    date(builder);
    let (sound, is_settled) = (builder.notices.len(), scorer::trusts_replies(builder));
    if !scorer::is_settled(builder) {
        check_status(builder);
    }
    let settled = if pairwise {
        let bare = given.filter(|(_, value)| value.as_str().and_then(Preference::parse).is_some());
        let (one, several) =
            (bare.map(|entry| (conventions.only_metric.unwrap_or("overall"), entry)), given.filter(|_| bare.is_none()));
        let (marks, notices) = marks::collect(builder, field, one, several, &preference);
        builder.notices.extend(notices);
        let marks =
            settle(builder, &Answers { field, read: &preference, conventions, is_settled }, marks, given, reply);
        let marks = marks.map(|marks| marks::with_overall(builder, field, &preference, marks));
        let settled = marks.map(|marks| builder.record.preferences = marks).is_some();
        builder.notices.extend(ambiguity::other_winner(builder));
        settled
    } else {
        let notices = marks::scores(builder, None, given);
        builder.notices.extend(notices);
        builder.notices.extend(ambiguity::shadowed_metric(builder));
        let read = |metric: &str, value: &Json<'_>| score(metric, value, Decimal::Point);
        let marks = std::mem::take(&mut builder.record.scores);
        let marks = settle(builder, &Answers { field, read: &read, conventions, is_settled }, marks, given, reply);
        let in_field = |metric: &str, value: &Json<'_>| score(metric, value, conventions.decimal);
        let marks = marks.map(|marks| marks::with_overall(builder, field, &in_field, marks));
        marks.map(|marks| builder.record.scores = marks).is_some()
    };
    let entry = builder.entry(Field::Reply).or(builder.entry(field).filter(|_| given.is_none()));
    let doubt = || entry.and_then(|entry| backing::doubt(builder, entry)).map(|it| Sign::Doubt(it.into()));
    match scorer::sign(builder).or_else(doubt) {
        None if settled && builder.notices.len() == sound => builder.notices.extend(
            backing::unstated(builder)
                .or_else(|| backing::against_its_rationale(builder))
                .or_else(|| backing::unexplained(builder)),
        ),
        None if settled => {}
        Some(Sign::Doubt(question)) if settled => builder.notices.push(*question),
        _ => {
            builder.notices.truncate(sound);
            builder.record.scores.clear();
            builder.record.preferences.clear();
            keep_aside(builder);
        }
    }
}

/// When it was judged, which is later held against when its run was made.
fn date(builder: &mut Builder<'_, '_>) {
    let given = [Field::CompletedAt, Field::StartedAt].map(|field| builder.entry(field));
    let named = builder
        .slots
        .extra
        .iter()
        .copied()
        .filter(|(key, value)| JUDGING_DATES.contains(key) && !values::is_nothing(value));
    let mut given =
        named.chain(given.into_iter().flatten()).filter(|(_, value)| !value.as_str().is_some_and(values::is_blank));
    if let Some(time) = given.clone().find_map(|(_, value)| time::parse(value)) {
        builder.record.judged_at = Some(time.micros);
        builder.record.zoneless = !time.zoned;
    } else if let Some((key, _)) = given.next().filter(|_| builder.record.shown.is_empty()) {
        let cause = format!("`{key}` {}, so the judge may have seen an earlier run", values::NO_TIME);
        let remedy =
            format!("Write it as in ISO 8601, or leave it out with this in the source: {}", values::deleting(key));
        builder.notices.push(Notice::new(Code::UnreadableTime, cause).remedy(remedy).part(Part::JudgeTime));
    }
}

/// Reads a run's own scores, and returns what is wrong with them.
pub fn read_in_run(builder: &mut Builder<'_, '_>) -> Vec<Notice<'static>> {
    let mut notices = marks::scores(builder, builder.entry(Field::Score), builder.entry(Field::Scores));
    if builder.record.scores.is_empty() {
        return notices;
    }
    let mut sign = match scorer::sign(builder) {
        Some(Sign::Failed(entry)) => Some(entry),
        Some(Sign::Doubt(question)) => {
            notices.push(*question);
            None
        }
        None => {
            notices.extend(backing::against_its_rationale(builder));
            None
        }
    };
    // A run's `reply` may be the tool's. It is the judge's if it stands beside a judge's name or another answer.
    let (is_named, output) = (builder.record.given.contains(Field::Judge), builder.slots.get(Field::Output));
    let reply = builder.entry(Field::Reply).filter(|(_, reply)| output.is_none_or(|output| output != *reply));
    if let Some(entry @ (_, reply)) =
        reply.filter(|(_, reply)| (is_named || output.is_some()) && !values::is_empty(reply))
    {
        let read = |metric: &str, value: &Json<'_>| score(metric, value, Decimal::Point);
        let is_settled = scorer::trusts_replies(builder);
        let answers = Answers { field: Field::Scores, read: &read, conventions: builder.conventions, is_settled };
        let given = builder.entry(Field::Scores);
        match answers.in_reply(reply) {
            Some(replied) => notices.extend(conflict(builder, Field::Scores, &builder.record.scores, &replied, given)),
            None => sign = sign.or((is_named && output.is_some()).then_some(entry)),
        }
    }
    if let Some(reply) = reply.filter(|_| is_named && output.is_some()) {
        notices.extend(backing::doubt(builder, reply));
    }
    if let Some(sign) = sign {
        notices.clear();
        explain(builder, sign);
        // The empty marks still say that these scores are due, and from which judge.
        let conventions = builder.conventions;
        builder.record.scores.retain(|mark| !values::is_error_key(&mark.metric) || conventions.declares(&mark.metric));
        builder.record.scores.iter_mut().for_each(|mark| mark.value = None);
        keep_aside(builder);
    }
    notices
}

/// For a run whose status is an error or a timeout. That may be the judge's, if the run has an answer and only its
/// judge reports one.
pub fn whose_failure(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let slots = builder.slots;
    let has_own_error = builder.record.given.contains(Field::Error)
        || slots.extra.iter().any(|(key, value)| values::is_error_key(key) && values::is_error(value));
    if has_own_error || !builder.has_output() {
        return None;
    }
    let (failure, in_jq) = scorer::any_sign(builder)?;
    let path = |entry| scorer::paths(entry, &[], slots).1;
    let (status, output) = (path(slots.entry(Field::Status)?), path(slots.entry(Field::Output)?));
    let error = slots.entry(Field::Error).map_or_else(|| r#"["error"]"#.to_owned(), path);
    let is_such = format!(r#"[(try (.{in_jq}) catch null), .{output}] | all(. and . != "")"#);
    let is_such = format!(r#"({is_such}) and (.{error} // "") == """#);
    let cause =
        format!("the run has an answer and only `{failure}` reports a failure, so its status may be the judge's");
    Some(values::ambiguous(cause).remedy(format!(
        "Add one line to the source. If only the judge failed: jq = 'if {is_such} then .{status} = \"ok\" else . end' \
         If the tool failed: jq = 'if .{status} == {} and (.{error} // \"\") == \"\" then .{error} = \"failed\" else . end'",
        slots.get(Field::Status)?.to_text()
    )))
}

/// For a run whose own `error` names its scorer. A harness's reader has told those apart already.
pub fn error_of_the_scorer(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, label) = (builder.slots, failure::scorers_label(builder.record.get(Field::Error).text()?)?);
    if builder.conventions.from_harness || scorer::trusts_replies(builder) {
        return None;
    }
    let path = |field| slots.entry(field).map(|entry| format!(".{}", scorer::paths(entry, &[], slots).1));
    let (error, start) = (path(Field::Error)?, failure::OF_A_SCORER);
    let gone = Vec::from_iter([Field::Error, Field::Status].into_iter().filter_map(path)).join(", ");
    let notice = values::ambiguous("a run's error names its scorer, and so may not be the tool's".to_owned());
    Some(notice.detail(format!("it opens with `{}`", excerpt(label, 60))).remedy(format!(
        "Add one line to the source. If the scorer failed: jq = 'if {error} | .message? // . | tostring | \
         test(\"{start}\"; \"i\") then .judge_error = {error} | del({gone}) else . end' \
         If the tool did, or the run was made again: set = {{ judge_error = false }}"
    )))
}

/// Gives an answer that has no `reason` the one why it is unjudged, which its finding then shows.
fn explain(builder: &mut Builder<'_, '_>, (key, value): Entry<'_>) {
    let status = builder.slots.get(Field::Status).and_then(|status| Status::parse(status.as_str()?));
    let has_reason = [Field::Reason, Field::Error].into_iter().any(|field| builder.record.given.contains(field));
    if status.is_none_or(|status| status == Status::Ok) && !has_reason {
        let keys = builder.slots.keys_to(value).unwrap_or_else(|| vec![key.to_owned()]);
        let (key, path) = (excerpt(key, 30), String::from_iter(keys.iter().map(|key| format!("[{key:?}]"))));
        let reason =
            format!("its grader failed, as `{key}` shows. If it did not, add to the source: jq = 'del(.{path})'");
        builder.record.set_text(Field::Reason, reason.into());
    }
}

/// A failed judge's marks are kept, and count nowhere.
fn keep_aside(builder: &mut Builder<'_, '_>) {
    let given = [Field::Score, Field::Scores, Field::Preferences].map(|field| builder.entry(field));
    for entry in given.into_iter().flatten().chain(builder.slots.marks.iter().map(|(_, entry)| *entry)) {
        if !builder.extra.iter().any(|(key, _)| *key == entry.0) {
            builder.extra.push(entry);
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

fn check_status(builder: &mut Builder<'_, '_>) {
    if let Some((key, status)) = builder.slots.stated(Field::Status)
        && values::judge_failed(status).is_none()
    {
        let cause = format!("`{key}` is {}, which does not say whether the judge worked", status.describe());
        builder.notices.push(invalid(cause).remedy("Use ok or error, or translate it with `jq`."));
    }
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
    builder.notices.extend(conflict(builder, answers.field, &fields, &replied, given));
    Some(fields)
}

/// The first of the record's own marks to which its reply gives another value.
fn conflict<T: PartialEq>(
    builder: &Builder<'_, '_>,
    field: Field,
    fields: &[Mark<T>],
    replied: &[Mark<T>],
    given: Option<Entry<'_>>,
) -> Option<Notice<'static>> {
    // With no metric declared, a bare `score` can only stand for the one number of what is surely a judge's reply.
    let is_judges = builder.record.kind != RecordKind::Run || builder.record.given.contains(Field::Judge);
    let lone = replied.first().filter(|_| is_judges && replied.len() == 1 && builder.conventions.metrics.is_empty());
    let headline = builder.conventions.headline().or(lone.map(|mark| &*mark.metric));
    let name = |mark: &Mark<T>| plain_name(headline.filter(|_| mark.metric == "score").unwrap_or(&mark.metric));
    let said: BTreeMap<String, &Option<T>> = replied.iter().map(|mark| (name(mark), &mark.value)).collect();
    // A lone mark under such a word can only be the record's lone one.
    let words = match field {
        Field::Preferences => &["verdict", "decision", "better", "preferred"][..],
        _ => &["rating", "grade", "mark"],
    };
    let is_such = |name: &str| words.contains(&name.trim_end_matches("answer").trim_end_matches("response"));
    let is_bare = |it: &Mark<T>| is_such(&loose(&it.metric)) && !builder.conventions.declares(&it.metric);
    let is_in_points = fields.first().and_then(|it| builder.metric_of(it)).is_some_and(Metric::is_in_points);
    let has_its_scale = field == Field::Preferences || (is_judges && is_in_points);
    let is_lone = matches!((fields, replied), ([_], [only]) if has_its_scale && is_bare(only));
    let differs = |mark: &&Mark<T>| {
        let name = if is_lone { name(&replied[0]) } else { name(mark) };
        // A reply may call `overall` `overall_score`, unless the record has both.
        let is_alike =
            |other: &str| stem(other) == stem(&name) && fields.iter().all(|own| plain_name(&own.metric) != other);
        let mut alike = said.iter().take(256).filter(|(other, _)| is_alike(other)).peekable();
        let unlike = || alike.peek().is_some() && alike.all(|(_, it)| **it != mark.value);
        mark.value.is_some() && said.get(&name).map_or_else(unlike, |it| **it != mark.value)
    };
    let mark = fields.iter().find(differs)?;
    let key = builder.entry(Field::Reply).map_or("reply", |(key, _)| key);
    let cause = format!("the record's `{}` differs from what its `{key}` says", excerpt(&mark.metric, 40));
    let own = builder.entry(Field::Score).filter(|_| mark.metric == "score").or(given);
    let own = own.map_or_else(|| format!("{}.{}", field.name(), mark.metric), |(key, _)| key.to_owned());
    let own = builder.slots.score_of_a_row().map_or(own, String::from);
    let [without_own, without_reply] = [&own, key].map(values::deleting);
    let if_right = match builder.record.kind {
        // Only a judgment is scored by its reply.
        RecordKind::Run => {
            format!("jq = 'if .[{key:?}] then del(.[{own:?}]) | del(.[{key:?}]), (.type = \"judgment\") else . end'")
        }
        _ => without_own,
    };
    let remedy = format!("Add one line to the source. If the reply is right: {if_right} If it is not: {without_reply}");
    Some(Notice::new(Code::ConflictingRecords, cause).remedy(remedy))
}
