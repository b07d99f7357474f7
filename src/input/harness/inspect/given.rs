//! What a sample, or one of its calls, was given.

use std::collections::BTreeSet;

use crate::input::harness::conditions::Condition;
use crate::input::harness::values::{hash, owned, plain, whole};
use crate::json::Json;

/// Tells one question from another that has the same id.
pub fn question(sample: &Json<'_>) -> u64 {
    // Choices may be shuffled, and the target's letter with them.
    let target = if sample.at("choices").is_null() { plain(sample.at("target")) } else { String::new() };
    hash(&format!("{}\0{target}", text(sample, sample.at("input"))))
}

/// Tells a sample from any other that is not a copy, whatever its id.
pub fn content(sample: &Json<'_>) -> u64 {
    let parts = ["input", "choices", "target", "metadata", "files"].map(|key| without_ids(sample.at(key)));
    hash(&Json::List(parts.into()).to_text())
}

/// Each message gets a random id.
pub fn without_ids(value: &Json<'_>) -> Json<'static> {
    match value {
        Json::List(items) => Json::List(items.iter().map(without_ids).collect()),
        Json::Object(entries) => {
            let kept = entries.iter().filter(|(key, _)| key != "id" || value.at("role").is_null());
            Json::Object(kept.map(|(key, it)| (key.to_string().into(), without_ids(it))).collect())
        }
        _ => owned(value),
    }
}

/// What it was given beside its question, to be held against the same prompt in other logs.
pub fn conditions(sample: &Json<'_>) -> Vec<Condition> {
    let parts = sample.at("input").items().iter().flat_map(|message| message.at("content").items());
    let media = parts.filter_map(|part| part.get(part.at("type").as_str().filter(|kind| *kind != "text")?));
    let media = Vec::from_iter(media.map(|data| text(sample, data)));
    // `log_images = false` leaves nothing to compare.
    let is_logged = media.iter().all(|data| data != "<base64-data-removed>");
    let digests =
        Json::object([("media", Json::List(media.iter().map(|data| hash(data).to_string().into()).collect()))]);
    let shown = is_logged.then(|| Condition::of_section("the input's ", &digests, |_, _| false));
    let script = sample.at("setup").as_str().map(|script| Json::List(vec![hash(script).to_string().into()]));
    let sandbox = Json::object([("setup", script.into()), ("files", sample.at("files").clone())]);
    let sandbox = Condition::of_section("the sample's ", &sandbox, |_, _| false).within_its_tool();
    shown.into_iter().chain(choices(sample)).map(Condition::for_all_models).chain([sandbox]).collect()
}

/// Its choices, each with whether it is right, in an order that no shuffle changes.
fn choices(sample: &Json<'_>) -> Option<Condition> {
    let target = sample.at("target");
    let letters = Vec::from_iter(target.items().iter().chain([target]).filter_map(Json::as_str));
    let is_right = |letter: char| {
        letters.iter().any(|given| given.to_uppercase().split(',').any(|it| it.trim().chars().eq([letter])))
    };
    let lettered = sample.at("choices").items().iter().zip('A'..=char::MAX);
    let sorted = BTreeSet::from_iter(lettered.map(|(choice, letter)| (plain(choice), is_right(letter))));
    let written_out = sorted.iter().all(|(_, is_right)| !is_right).then_some(&letters);
    (!sorted.is_empty()).then(|| Condition::of_text("choices or target", &format!("{sorted:?} {written_out:?}")))
}

/// The text of a string, a list of messages or a list of content parts.
pub fn text(sample: &Json<'_>, value: &Json<'_>) -> String {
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

/// Each message of a call, between line breaks. Newer logs keep them in one list, to which the call gives ranges.
pub fn prompt(sample: &Json<'_>, call: &Json<'_>) -> String {
    let pool = sample.at("events_data.messages").items();
    let range = |it: &Json<'_>| pool.get(whole(it.items().first()?)?..whole(it.items().get(1)?)?);
    let pooled = call.at("input_refs").items().iter().filter_map(range).flatten();
    let lines = |message: &Json<'_>| ["\n", &text(sample, message.at("content")), "\n"].concat();
    call.at("input").items().iter().map(lines).chain(pooled.map(lines)).collect()
}
