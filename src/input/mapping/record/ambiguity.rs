//! Records in which one field stands in the way of another.

use super::builder::Builder;
use super::failure;
use super::ids::is_same_id;
use super::mark::{is_overall, mark, score};
use super::slots::Hidden;
use super::values::{self, Entry, ambiguous, deleting};
use crate::domain::{Better, Errors, Field, Preference, Status, ValueKind};
use crate::finding::{Code, Notice, Part, Severity};
use crate::json::Json;
use crate::json::scalar::{self, same_name};
use crate::secret::excerpt;
use crate::text::loose;

/// The `jq` test for a flag, in any of the forms that are read as true.
pub const IS_TRUE: &str = r#"tostring | test("^ *(true|t|yes|y|1|1[.]0) *$"; "i")"#;

/// A bare `score` fills the headline metric, though a field with that metric's name says otherwise.
pub fn shadowed_metric(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (slots, metric) = (builder.slots, builder.conventions.metrics.first()?.name.as_str());
    let bare = builder.record.scores.first().filter(|mark| mark.metric == "score")?.value?;
    let unknown = slots.extra.iter().copied().find(|(key, _)| same_name(key, metric));
    let (key, value) = unknown.or_else(|| builder.entry(Field::exact(metric)?))?;
    // A mapping from `score` has chosen. One from a third field may be left over from another metric.
    let third = slots.entry(Field::Score).map(|(path, _)| path).filter(|_| slots.mapped.contains(Field::Score));
    if builder.conventions.declares("score")
        || third.is_some_and(|path| path == "score" || path.starts_with(key) || slots.is_in_filter(key))
    {
        return None;
    }
    let (named, unreadable) = mark(key, value, &|key, value| score(key, value, builder.conventions.decimal));
    (unreadable.is_none() && named.value != Some(bare) && (third.is_none() || named.value.is_some())).then(|| {
        if let Some(path) = third {
            let remedy = format!(
                "Let `fields` read `{key}`, or rename the metric. If that field is out of date, add: {}",
                deleting(key)
            );
            let notice =
                ambiguous(format!("the metric {metric} is read from `{path}`, though the record has another `{key}`"));
            return notice.remedy(remedy).severity(Severity::Warning);
        }
        let remedy = format!(
            "Say in the source which it is: fields = {{ score = {key:?} }} or fields = {{ score = \"score\" }}"
        );
        ambiguous(format!("`score` and `{key}` differ, and either could be the metric {metric}")).remedy(remedy)
    })
}

/// A score, status, error or flag under two spellings that say different things.
pub fn respelt(builder: &Builder<'_, '_>) -> Vec<Notice<'static>> {
    let differing = |&(field, (key, other)): &(Field, Entry<'_>)| {
        let (own, held) = builder.entry(field)?;
        let differs = match field {
            Field::Score => are_unlike([held, other].map(|it| score(key, it, builder.conventions.decimal).ok())),
            Field::Status => are_unlike([held, other].map(|it| Status::parse(it.as_str()?))),
            Field::Error | Field::JudgeError => values::is_error(held) != values::is_error(other),
            _ if field == Field::Cached || field.kind() == ValueKind::Flag => {
                are_unlike([held, other].map(scalar::boolean))
            }
            _ => false,
        };
        let notice = differs.then(|| disagreeing([(field, own), (field, key)]))?;
        Some(match Part::parse(field.name()) {
            Some(part) => notice.part(part).severity(Severity::Warning),
            None if field == Field::Score => notice.part(Part::Marks),
            None => notice,
        })
    };
    builder.slots.respelt.iter().filter_map(differing).collect()
}

/// Two keys, each with the field that it stands for. The first is the one that is read.
pub fn disagreeing(keys: [(Field, &str); 2]) -> Notice<'static> {
    let [(one, first), (other, second)] = keys.map(|(field, key)| (field.name(), excerpt(key, 50)));
    ambiguous(format!("`{first}` and `{second}` disagree, and the figures use `{first}`")).remedy(format!(
        "Say in the source which it is: fields = {{ {one} = {first:?} }} or fields = {{ {other} = {second:?} }}"
    ))
}

/// Whether both can be read, and differ.
fn are_unlike<T: PartialEq>([one, other]: [Option<T>; 2]) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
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

/// A run that counts as an answer because the filter, which says `ok` of others, gave it no status, as a lookup does.
pub fn status_left_out(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (key, status) = builder.slots.entry(Field::Status)?;
    (status.is_null() && builder.slots.is_in_filter(key) && builder.slots.is_in_filter(r#""ok""#)).then(|| {
        let remedy =
            r#"Have it give a status for every value. If none means an answer, end it with: | .status //= "ok""#;
        let notice =
            ambiguous("the source's `jq` filter leaves a run with no status, so it counts as an answer".to_owned());
        notice.remedy(remedy).severity(Severity::Warning)
    })
}

/// A verdict whose `winner` is not its overall preference. A filter that names it may have turned it round, but not a tie.
pub fn other_winner(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (record, slots) = (&*builder.record, builder.slots);
    let is_a_tie_in_the_filter = |(key, value): &&Entry<'_>| {
        matches!(value.as_str().and_then(Preference::parse), Some(Preference::Tie | Preference::Indeterminate))
            && ["result", "verdict", "preferred", "choice", "decision", "better"].contains(key)
            && slots.is_in_filter(key)
    };
    let named = slots.extra.iter().find(|(key, _)| same_name(key, "winner"));
    let (key, winner) = named.or_else(|| slots.extra.iter().find(is_a_tie_in_the_filter))?;
    let winner = winner.as_str().filter(|_| !slots.is_mapped_at_all(Field::Preferences))?;
    let sides = [(Field::A, Preference::A), (Field::B, Preference::B)];
    let side =
        |tool: &str| sides.into_iter().find(|(side, _)| record.get(*side).text() == Some(tool)).map(|(_, it)| it);
    // `model_a` is the tool in the field of that name.
    let named = side(winner).or_else(|| side(slots.extra.iter().find(|(key, _)| *key == winner)?.1.as_str()?));
    let by_word = || {
        let role = winner.strip_prefix("model_").or(winner.strip_prefix("assistant_")).unwrap_or(winner);
        Preference::parse(role.split(" (").next()?)
    };
    let said = named.or_else(by_word)?;
    let choice = r#"(if $w == .a then "A" elif $w == .b then "B" elif .[$w] == .a then "A" elif .[$w] == .b then "B" else $w | sub("^(model|assistant)_| [(].*"; "") end)"#;
    let copying = |metric: &str| {
        format!(
            "jq = '.[{key:?}] as $w | if $w then del(.[\"preferences.overall\"]) | .preferences = \
             (.preferences | objects // {{}}) + {{{metric:?}: {choice}}} end'"
        )
    };
    let only = builder.conventions.only_metric;
    let Some(overall) = record.preferences.iter().find(|mark| only.is_some() || is_overall(&mark.metric)) else {
        let line = if only.is_some() {
            format!("jq = '.[{key:?}] as $w | if $w then .preferences = {choice} end'")
        } else {
            copying("overall")
        };
        let notice = Notice::new(Code::UnusedField, format!("a verdict's `{key}` is not read"));
        return (!slots.is_in_filter(key)).then(|| notice.remedy(format!("To count it, add to the source: {line}")));
    };
    let own = overall.value.filter(|_| only.is_none())?;
    let is_decided = |it: Preference| matches!(it, Preference::A | Preference::B);
    // A claim gains by a tie, which an indeterminate is no evidence of.
    if (said, own) == (Preference::Indeterminate, Preference::Tie) && slots.is_in_filter(key) {
        let remedy = format!("Have it give \"indeterminate\" there. If they are ties, end it with: | del(.[{key:?}])");
        let notice = ambiguous(format!("the source's `jq` filter gives a tie where `{key}` is indeterminate"));
        return (!slots.is_in_filter(winner)).then(|| notice.remedy(remedy).severity(Severity::Warning));
    }
    (said != own && (!slots.is_in_filter(key) || (!is_decided(said) && is_decided(own)))).then(|| {
        if slots.is_in_filter(key) {
            let remedy =
                format!("Have it give a tie there. If the preference is right, end it with: | del(.[{key:?}])");
            return ambiguous(format!("the source's `jq` filter gives a winner where `{key}` names none"))
                .remedy(remedy)
                .severity(if same_name(key, "winner") { Severity::Error } else { Severity::Warning });
        }
        let remedy = format!(
            "Add one line to the source. If it is right: {} If it is not: {}",
            copying(&overall.metric),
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
    let is_sound =
        (builder.has_output() || (word == "fail" && builder.slots.entry(Field::Output).is_none())) && !has_error;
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

const SECTIONS: [&str; 6] = ["config", "settings", "params", "args", "meta", "metadata"];

/// A record that says it was made without its model or its judge.
pub fn dry_run(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let flag = |names: &[&str]| {
        unread(builder, |key, value| {
            names.iter().any(|it| values::spells(key, it)) && scalar::boolean(value) == Some(true)
        })
    };
    let dry = flag(&["dryrun", "isdryrun", "mock", "ismock", "mocked", "stub", "isstub"]);
    let key =
        dry.clone().or_else(|| flag(&["simulated", "issimulated"]).filter(|_| !builder.conventions.is_simulated))?;
    let first = match dry {
        Some(_) => "Remove those records, and make them in earnest",
        None => "Add `simulated = true` at the top of the config",
    };
    let remedy = format!("{first}. If they are real, add to the source: {}", values::deleting_path(&key));
    let notice = ambiguous(format!("a record counts, though it has a true `{key}`"));
    Some(notice.remedy(remedy).severity(Severity::Warning))
}

/// A record that says its score is better when lower, where no metric is.
pub fn reversed(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let has_lower = builder.conventions.metrics.iter().any(|metric| metric.better == Better::Lower);
    let key = unread(builder, says_lower_is_better).filter(|_| !has_lower && !builder.conventions.from_harness)?;
    let remedy = format!(
        "Give its metric a `[[metrics]]` entry with: better = \"lower\". If higher is better, add to the source: {}",
        values::deleting_path(&key)
    );
    let notice = ambiguous(format!("a higher score counts as better, against the record's `{key}`"));
    Some(notice.remedy(remedy).severity(Severity::Warning))
}

pub fn says_lower_is_better(key: &str, value: &Json<'_>) -> bool {
    let says =
        |names: &[&str], flag| names.iter().any(|it| values::spells(key, it)) && scalar::boolean(value) == Some(flag);
    says(&["lowerisbetter"], true) || says(&["higherisbetter", "greaterisbetter"], false)
}

/// The path of a field that nothing reads and that `says` so, at the top or among the record's settings.
fn unread(builder: &Builder<'_, '_>, says: impl Fn(&str, &Json<'_>) -> bool) -> Option<String> {
    builder.slots.extra.iter().find_map(|&(key, value)| {
        let within = value.entries().iter().filter(|_| SECTIONS.contains(&key)).find(|(key, value)| says(key, value));
        within.map(|(inner, _)| format!("{key}.{inner}")).or_else(|| says(key, value).then(|| excerpt(key, 50)))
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
