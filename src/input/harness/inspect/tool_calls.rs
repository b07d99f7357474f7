//! The tools that a solver called.

use super::transcript::Transcript;
use crate::json::Json;

/// Those that Inspect ran, and those that only a model's output shows: a bridged agent's, and the provider's own.
pub fn all<'a>(sample: &'a Json<'a>, transcript: &Transcript<'a>) -> Vec<Json<'a>> {
    let events = transcript.actions();
    let is_tool = |event: &&&Json<'_>| event.at("event").as_str() == Some("tool");
    let run: foldhash::HashSet<_> = events.iter().filter(is_tool).filter_map(|event| event.at("id").as_str()).collect();
    let call = |asked: &'a Json<'a>, result: &'a Json<'a>, error: &'a Json<'a>| {
        Json::object([
            ("name", asked.at("function").or(asked.at("name")).clone()),
            ("arguments", attached(sample, asked.at("arguments"))),
            ("result", attached(sample, result)),
            ("is_error", Json::Bool(!error.is_null())),
        ])
    };
    let mut calls = Vec::new();
    for event in &events {
        if is_tool(&event) {
            calls.push(call(event, event.at("result"), event.at("error")));
        }
        let Some(message) = event.at("output.choices").items().first().map(|choice| choice.at("message")) else {
            continue;
        };
        let built_in = message.at("content").items().iter().filter(|part| part.at("type").as_str() == Some("tool_use"));
        calls.extend(built_in.map(|part| call(part, part.at("result"), part.at("error"))));
        for asked in message.at("tool_calls").items() {
            if asked.at("id").as_str().is_none_or(|id| !run.contains(id)) {
                let reply =
                    sample.at("messages").items().iter().find(|reply| reply.at("tool_call_id") == asked.at("id"));
                let reply = reply.unwrap_or(&Json::Null);
                calls.push(call(asked, reply.at("content"), reply.at("error")));
            }
        }
    }
    calls
}

/// Inspect moves each long text of an event to the sample's attachments.
fn attached<'a>(sample: &'a Json<'a>, value: &Json<'a>) -> Json<'a> {
    match value {
        Json::Text(text) => text
            .strip_prefix("attachment://")
            .and_then(|key| sample.at("attachments").get(key))
            .unwrap_or(value)
            .clone(),
        Json::List(items) => Json::List(items.iter().map(|item| attached(sample, item)).collect()),
        Json::Object(entries) => {
            Json::Object(entries.iter().map(|(key, value)| (key.clone(), attached(sample, value))).collect())
        }
        _ => value.clone(),
    }
}
