//! What a field that may hold the judge's reply, though no mapping reads it, says of the marks beside it.

use super::builder::Builder;
use super::failure::{self, is_among};
use super::prose::{gives_another_mark, gives_the_mark, has_any_mark, has_the_mark};
use super::scorer;
use super::values::{self, Entry};
use super::wrapped::{Said, said_in_json};
use crate::domain::{Field, Mark, Metric, Outcome, RecordKind};
use crate::json::Json;
use crate::text::words_of_name;

/// In a run, only a name with one of these is not the tool's.
const SCORING: [&str; 8] = ["judge", "grader", "scorer", "evaluator", "eval", "evaluation", "judgment", "judgement"];
const REPLIES: [&str; 9] = ["raw", "response", "reply", "completion", "output", "text", "content", "message", "result"];
const OTHERS: [&str; 4] = ["llm", "model", "full", "verdict"];

/// For a record whose marks have been read. The names only narrow the search: it is a source's other records that
/// show whether such a field is the reply.
pub fn all<'a>(builder: &Builder<'a, '_>) -> Vec<(&'a str, Said)> {
    let record = &*builder.record;
    let is_run = record.kind == RecordKind::Run;
    let may_be = |&&(key, value): &&Entry<'_>| {
        matches!(value, Json::Text(_) | Json::Object(_) | Json::Null)
            && words_of_name(key).all(|word| [&SCORING[..], &REPLIES, &OTHERS].iter().any(|list| is_among(word, list)))
            && (!is_run || words_of_name(key).any(|word| is_among(word, &SCORING)))
    };
    let is_due = || {
        (record.scores.iter().any(|it| it.value.is_some()) || record.preferences.iter().any(|it| it.value.is_some()))
            && record.get(Field::Status).text().is_none_or(|status| !is_run || status == Outcome::Ok.as_str())
            && !builder.conventions.from_harness
            && (is_run || builder.slots.get(Field::Reply).is_none())
            && !scorer::trusts_replies(builder)
    };
    let fields = builder.slots.extra.iter().filter(may_be).filter(|_| is_due());
    fields.filter_map(|&(key, value)| Some((key, said(builder, value)?))).collect()
}

/// `None` if it may give the mark in a form that is not known.
fn said(builder: &Builder<'_, '_>, reply: &Json<'_>) -> Option<Said> {
    // An API's whole response has its text within.
    let text = values::text(reply).replace("\\n", "\n").replace("\\\"", "\"");
    let lines = text.replace(['{', '}', ','], "\n");
    if values::is_nothing(reply) || values::is_blank(&text) {
        // An exact match may need no judge.
        let is_best = |mark: &Mark<f64>| mark.value == Some(builder.metric_of(mark).map_or(1.0, Metric::best));
        return (!builder.record.scores.iter().any(is_best)).then_some(Said::Nothing);
    }
    if failure::error_label(&text).is_some() {
        return Some(Said::Nothing);
    }
    match said_in_json(builder.record, &values::text(reply)) {
        Some(said @ (Said::Same | Said::Another)) => Some(said),
        _ if gives_another_mark(builder, &lines) => Some(Said::Another),
        _ if gives_the_mark(builder, &lines) => Some(Said::Same),
        None if has_any_mark(&text) || has_the_mark(builder.record, &text) => None,
        _ => Some(Said::Nothing),
    }
}
