//! Records in which one field stands in the way of another.

use super::builder::Builder;
use super::failure;
use super::mark::{is_overall, mark, score};
use super::slots::Hidden;
use super::values::{self, ambiguous};
use crate::domain::{Errors, Field, PacketTarget, Preference, Status, ValueKind};
use crate::finding::{Notice, Severity};
use crate::json::Json;
use crate::json::scalar::{self, same_name};
use crate::secret::excerpt;
use crate::text::loose;

/// The `jq` test for a flag, in any of the forms that are read as true.
pub const IS_TRUE: &str = r#"tostring | test("^ *(true|yes|1|1[.]0) *$"; "i")"#;

/// A bare `score` fills the headline metric, though a field with that metric's name says otherwise.
pub fn shadowed_metric(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, metric) = (builder.slots, builder.conventions.metrics.first()?.name.as_str());
    let bare = builder.record.scores.first().filter(|mark| mark.metric == "score")?.value?;
    let unknown = slots.extra.iter().copied().find(|(key, _)| same_name(key, metric));
    let (key, value) = unknown.or_else(|| builder.entry(Field::exact(metric)?))?;
    if builder.conventions.declares("score") || slots.mapped.contains(Field::Score) {
        return None;
    }
    let (named, unreadable) = mark(key, value, &|key, value| score(key, value, builder.conventions.decimal));
    (unreadable.is_none() && named.value != Some(bare)).then(|| {
        let remedy = format!(
            "Say in the source which it is: fields = {{ score = {key:?} }} or fields = {{ score = \"score\" }}"
        );
        ambiguous(format!("`score` and `{key}` differ, and either could be the metric {metric}")).remedy(remedy)
    })
}

/// The run counts as `status` only because `fields` hides its own `status` or `error`.
pub fn hidden_failure(builder: &Builder<'_, '_>, status: Option<Status>, late: bool) -> Option<Notice<'static>> {
    let counted = |status: Status| if late && status.outcome().was_run() { Status::Timeout } else { status };
    let now = counted(status.unwrap_or(Status::Ok));
    if let Some(hidden @ Hidden { own: (_, value), .. }) = builder.slots.hidden(Field::Status) {
        let worked = || (values::judge_failed(value) == Some(false)).then_some(Status::Ok);
        let own = value.as_str().and_then(Status::parse).or_else(worked).map(counted);
        if own != Some(now) {
            // Every kind of failure counts as the same score.
            let both_fail = now.outcome().is_failure() && own.is_some_and(|own| own.outcome().is_failure());
            return Some(hiding(hidden).severity(if both_fail { Severity::Warning } else { Severity::Error }));
        }
    }
    let hidden = builder.slots.hidden(Field::Error).filter(|hidden| values::is_error(hidden.own.1))?;
    let answered =
        status.is_some() || builder.has_output() || builder.record.scores.iter().any(|mark| mark.value.is_some());
    (now == Status::Ok && !(answered && builder.conventions.errors == Some(Errors::Note))).then(|| hiding(hidden))
}

/// The record's other fields that `fields` hides, where their absence would not show.
pub fn hidden_cautions(builder: &Builder<'_, '_>) -> Vec<Notice<'static>> {
    Vec::from_iter(builder.slots.all_hidden().filter_map(|hidden @ Hidden { field, own: (key, value), .. }| {
        let is_late = |ms_each: f64| {
            let took = values::number(key, value, builder.conventions.decimal, false).ok();
            took.zip(builder.conventions.timeout_ms).is_some_and(|(took, limit)| took * ms_each >= limit)
        };
        let blocks = |matters: bool| matters.then_some(Severity::Error);
        let severity = match field {
            _ if !field.belongs_to(builder.record.kind) => None,
            // These have checks of their own.
            Field::Status | Field::Error | Field::JudgeError => None,
            Field::Grounded => blocks(scalar::boolean(value) == Some(false)),
            Field::Cached => blocks(matches!(values::cached((key, value)), Ok(Some(true)))),
            _ if field.kind() == ValueKind::Flag => blocks(scalar::boolean(value) == Some(true)),
            Field::LatencyMs => blocks(is_late(1.0)),
            Field::LatencyS => blocks(is_late(1e3)),
            // `set` or the path stands in, and the record's own may be another. With neither, only a judge is not missed.
            Field::Tool | Field::Model | Field::Judge => builder
                .entry(field)
                .map_or(field == Field::Judge, |(_, given)| !is_same_id(&values::text(value), &values::text(given)))
                .then_some(Severity::Warning),
            // Checks pass for want of these.
            Field::Evidence | Field::ToolCalls | Field::Reply | Field::StartedAt | Field::CompletedAt => {
                (!values::is_empty(value) && builder.entry(field).is_none()).then_some(Severity::Warning)
            }
            // Without an id, a mark or an amount, the record is refused or its figure is seen to be missing.
            _ => None,
        };
        Some(hiding(hidden).severity(severity?))
    }))
}

/// A run that counts as an answer, though its own `status` or latency, which `fields` reads another in place of, fails it.
pub fn displaced_failure(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, conventions) = (builder.slots, builder.conventions);
    let key = slots.extra.iter().find_map(|&(key, value)| {
        let field = Field::exact(key).filter(|it| slots.mapped.contains(*it) && slots.hidden(*it).is_none())?;
        let is_late = |ms_each: f64| {
            let took = values::number(key, value, conventions.decimal, false).ok();
            took.zip(conventions.timeout_ms).is_some_and(|(took, limit)| took * ms_each >= limit)
        };
        // "failed" may only say that the answer was wrong.
        let status = value.as_str().filter(|it| !loose(it).starts_with("fail")).and_then(Status::parse);
        let fails = match field {
            Field::Status => status.is_some_and(|it| it.outcome().is_failure()),
            Field::LatencyMs => is_late(1.0),
            Field::LatencyS => is_late(1e3),
            _ => false,
        };
        (fails && !slots.is_in_filter(key)).then_some(key)
    })?;
    let cause = format!("a run counts as an answer, though by its own `{key}`, which `fields` replaces, it failed");
    let remedy =
        format!("Let `fields` read `{key}`. If the other field is right, add to the source: {}", deleting(key));
    Some(ambiguous(cause).remedy(remedy).severity(if builder.earned() { Severity::Error } else { Severity::Warning }))
}

/// A record whose path names another tool, model, judge, version or status than it does itself.
pub fn against_its_path(builder: &Builder<'_, '_>) -> Vec<Notice<'static>> {
    let contradicts = |&(field, captured): &(Field, &Json<'_>)| {
        let (key, own) = builder.entry(field)?;
        let (own, captured) = (values::text(own), values::text(captured));
        let is_alike = match field {
            Field::Status => Status::parse(&own) == Status::parse(&captured),
            Field::Tool | Field::Model | Field::Judge => is_same_id(&own, &captured),
            Field::ToolVersion | Field::ModelVersion => is_same_version(&own, &captured),
            _ => true,
        };
        (!is_alike).then(|| {
            let name = field.name();
            let remedy = format!(
                "Say in the source which it is. The record's: fields = {{ {name} = {key:?} }} The path's: {}",
                deleting(key)
            );
            let detail = format!("{} in the path, and {} in the record", excerpt(&captured, 50), excerpt(&own, 50));
            let cause = format!("a record's path gives another `{name}` than its own, which counts");
            ambiguous(cause).detail(detail).remedy(remedy).severity(Severity::Warning)
        })
    };
    builder.slots.overruled.iter().filter_map(contradicts).collect()
}

/// A folder's name cannot hold the slash after a provider.
pub fn is_same_id(own: &str, given: &str) -> bool {
    [own, own.rsplit('/').next().unwrap_or(own)].iter().any(|own| loose(own) == loose(given))
}

/// One may leave out the name before it or the numbers after it, as `v1.2` does of `wren-1.2.3`.
pub fn is_same_version(one: &str, other: &str) -> bool {
    let parts = |version: &str| {
        let version = version.to_lowercase();
        let parts = version.as_bytes().chunk_by(|a, b| {
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() == b.is_ascii_digit()
        });
        Vec::from_iter(parts.filter(|part| part[0].is_ascii_alphanumeric() && *part != b"v").map(<[u8]>::to_vec))
    };
    let holds = |long: &[Vec<u8>], short: &[Vec<u8>]| {
        // A date follows a model's name, which may end in a number. Any shorter number continues the one before it.
        let may_start = |at: usize| at == 0 || !long[at - 1][0].is_ascii_digit() || long[at].len() >= 4;
        (0..long.len()).any(|at| may_start(at) && long[at..].starts_with(short))
    };
    let (ours, theirs) = (parts(one), parts(other));
    // A date or a hash is long enough to be known in any spelling.
    let has = |long: &str, short: &str| {
        let bare = short.replace('-', "");
        bare.len() >= 7 && bare.bytes().all(|it| it.is_ascii_hexdigit()) && loose(long).contains(&loose(short))
    };
    one == other || has(one, other) || has(other, one) || holds(&ours, &theirs) || holds(&theirs, &ours)
}

/// A reply to a packet that says of itself what the key does not.
pub fn against_its_key(builder: &Builder<'_, '_>, packet: &PacketTarget) -> Option<Notice<'static>> {
    let side = |field| builder.entry(field).and_then(|(key, tool)| Some((key, tool.as_str()?)));
    if let ([first, second], Some((key, a)), Some((_, b))) = (&packet.tools[..], side(Field::A), side(Field::B))
        && (a, b) == (second, first)
    {
        let remedy =
            format!("Judge the packet as it was written. If the key is right, add to the source: {}", deleting(key));
        return Some(ambiguous("the reply has A and B the other way round than the key".to_owned()).remedy(remedy));
    }
    let (own, reply) = (values::text(builder.entry(Field::PacketId)?.1), values::text(builder.entry(Field::Reply)?.1));
    let echoed =
        reply.split_once("\"packet_id\"")?.1.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty())?;
    (echoed != own.trim() && builder.conventions.key?.packets.contains_key(echoed)).then(|| {
        let remedy = "Give each reply the id of its own packet. If the judge miscopied it, add to the source: \
            jq = '.reply |= gsub(\"packet_id\"; \"echo\")'";
        ambiguous("the judge's reply names another packet than its record does".to_owned()).remedy(remedy)
    })
}

/// A verdict whose `winner` is not its overall preference. A filter that names it may have turned it round.
pub fn other_winner(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (record, slots) = (&*builder.record, builder.slots);
    let (key, winner) = slots.extra.iter().find(|(key, _)| same_name(key, "winner") && !slots.is_in_filter(key))?;
    let winner = winner.as_str().filter(|_| !slots.is_mapped_at_all(Field::Preferences))?;
    let sides = [(Field::A, Preference::A), (Field::B, Preference::B)];
    let named = sides.into_iter().find(|(side, _)| record.get(*side).text() == Some(winner)).map(|(_, it)| it);
    let overall = record.preferences.iter().find(|mark| is_overall(&mark.metric))?;
    (named.or_else(|| Preference::parse(winner))? != overall.value?).then(|| {
        let remedy = format!(
            "Add one line to the source. If it is right: jq = '.[{key:?}] as $w | if $w then del(.[\"preferences.overall\"]) | .preferences = \
             (.preferences | objects // {{}}) + {{{:?}: (if $w == .a then \"A\" elif $w == .b then \"B\" else $w end)}} end' \
             If it is not: {}",
            overall.metric,
            deleting(key)
        );
        ambiguous(format!("`{key}` differs from the overall one among the `preferences`")).remedy(remedy)
    })
}

/// A scored answer whose status is as likely its grade. The mean is the same either way, but the error rate is not.
pub fn verdict_as_status(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (record, (key, value)) = (&*builder.record, builder.entry(Field::Status)?);
    let word = loose(value.as_str()?);
    let is_verdict = word == "fail" || (word == "failed" && builder.slots.get(Field::Error).is_some());
    let mut others = builder.slots.extra.iter().filter(|(key, _)| failure::names_failure(key));
    let has_error = record.given.contains(Field::Error) || others.any(|(_, value)| values::is_error(value));
    let is_sound = builder.has_output() && !has_error;
    (is_verdict && is_sound && builder.conventions.errors != Some(Errors::Fail)).then(|| {
        let remedy = format!(
            "If it means a wrong answer, add to the source: {} If the run broke down: errors = \"fail\"",
            deleting(key)
        );
        ambiguous(format!("a run with a scored answer and no error counts as an error, since its status is `{word}`"))
            .remedy(remedy)
            .severity(Severity::Warning)
    })
}

fn hiding(Hidden { field, path, own: (key, _) }: Hidden<'_>) -> Notice<'static> {
    let cause =
        format!("the record has no `{path}`, which `fields` gives for `{}`, but has its own `{key}`", field.name());
    ambiguous(cause).remedy(format!(
        "Correct the path, or add one line to the source. To read its own: jq = '.[{path:?}] //= .[{key:?}]' \
         To ignore it: {}",
        deleting(key)
    ))
}

/// The config line that drops a field.
pub fn deleting(key: &str) -> String {
    format!("jq = 'del(.[{:?}])'", excerpt(key, 50))
}
