//! One sample as a record.

use crate::input::harness::log::Fields;
use crate::input::harness::names;
use crate::input::harness::values::{fields, hash, plain};
use crate::json::Json;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Answered,
    Error,
    Timeout,
    /// It reached a limit on tokens, messages or the like, and was scored as it stood.
    Limited,
    /// It was in flight when the run stopped, which is no failure of the tool.
    Cancelled,
}

pub fn ending(sample: &Json<'_>) -> Ending {
    let message = sample.at("error.message").as_str().unwrap_or_default();
    match sample.at("limit.type").as_str() {
        _ if message.starts_with("CancelledError(") || message.starts_with("Cancelled(") => Ending::Cancelled,
        Some("time" | "working") => Ending::Timeout,
        _ if !sample.at("error").is_null() => Ending::Error,
        Some(_) => Ending::Limited,
        None => Ending::Answered,
    }
}

/// Each score with its explanation. A dictionary gives `scorer/key` for each of its keys.
pub fn scores<'a>(sample: &'a Json<'a>) -> Vec<(String, Json<'a>, &'a Json<'a>)> {
    let mut all = Vec::new();
    for (scorer, score) in sample.at("scores").entries() {
        let why = score.at("explanation");
        match score.at("value") {
            Json::Object(values) => {
                all.extend(values.iter().map(|(key, value)| (format!("{scorer}/{key}"), number(value), why)))
            }
            value => all.push((scorer.to_string(), number(value), why)),
        }
    }
    all
}

/// Inspect's own conversion, except that a value which it would take for 0 with a warning is kept, to be reported.
fn number<'a>(value: &Json<'a>) -> Json<'a> {
    let number = match value {
        Json::Float(number) if number.is_nan() => return Json::Null,
        Json::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Json::Text(text) => match (&**text, text.to_lowercase().as_str()) {
            ("C", _) | (_, "yes" | "true") => Some(1.0),
            ("P", _) => Some(0.5),
            ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
            _ => text.trim().parse().ok(),
        },
        _ => None,
    };
    number.map_or_else(|| value.clone(), Json::Float)
}

/// Tells one question from another that has the same id.
pub fn question(sample: &Json<'_>) -> u64 {
    // Choices may be shuffled, and the target's letter with them.
    let target = if sample.at("choices").is_null() { plain(sample.at("target")) } else { String::new() };
    hash(&format!("{}\0{target}", text(sample, sample.at("input"))))
}

/// The text of a string, a list of messages or a list of content parts.
fn text(sample: &Json<'_>, value: &Json<'_>) -> String {
    match value {
        Json::Text(text) => {
            let attached =
                text.strip_prefix("attachment://").and_then(|key| sample.at("attachments").get(key)?.as_str());
            attached.unwrap_or(text).to_owned()
        }
        Json::List(items) => {
            let texts = items.iter().map(|item| text(sample, item.at("content").or(item.at("text"))));
            texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        _ => String::new(),
    }
}

/// `graders` are the roles that `model` also plays, whose tokens are not the answer's.
pub fn record<'a>(sample: &'a Json<'a>, model: &str, graders: &[String]) -> Fields<'a> {
    let ending = ending(sample);
    let status = match ending {
        Ending::Timeout => "timeout",
        Ending::Error => "error",
        _ => "ok",
    };
    let mark = |(name, score, why): (String, Json<'a>, &Json<'a>)| {
        (name.into(), Json::object([("score", score), ("rationale", why.clone())]))
    };
    let total = |usage: &str, key: &str| sample.at(usage).get(key)?.at("total_tokens").as_f64();
    let grading: f64 = graders.iter().filter_map(|role| total("role_usage", role)).sum();
    let choice = sample.at("output.choices").items().first().map_or(&Json::Null, |choice| choice.at("message.content"));
    let output = sample.at("output.completion").or(choice);
    let error = sample.at("error.message").or(sample.at("error")).or(sample.at("limit.reason"));
    let category = sample.at("metadata.category");
    fields([
        ("prompt_id", sample.at("id").clone()),
        ("status", status.into()),
        ("scores", Json::Object(scores(sample).into_iter().map(mark).collect())),
        ("category", crate::json::scalar::id(category).map_or(Json::Null, Json::Text)),
        ("prompt_text", text(sample, sample.at("input")).into()),
        ("output", (!output.is_null()).then(|| text(sample, output)).into()),
        ("error", (status != "ok" && !error.is_null()).then(|| names::without_paths(&plain(error))).into()),
        ("latency_s", sample.at("total_time").clone()),
        ("tokens", total("model_usage", model).map_or(Json::Null, |all| Json::Float((all - grading).max(0.0)))),
        ("cost_usd", sample.at("model_usage").get(model).map_or(Json::Null, |usage| usage.at("total_cost").clone())),
        ("started_at", sample.at("started_at").clone()),
        ("completed_at", sample.at("completed_at").clone()),
        ("target", sample.at("target").clone()),
        ("metadata", sample.at("metadata").clone()),
        ("limit", sample.at("limit.type").clone()),
    ])
}
