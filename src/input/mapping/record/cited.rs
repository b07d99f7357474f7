//! A run's evidence and tool calls.

use std::borrow::Cow;

use super::builder::Builder;
use super::outage::hides_an_outage;
use super::values;
use crate::domain::{Call, Evidence, Field, ItemField};
use crate::finding::{Code, Notice, Severity};
use crate::json::{Json, printed, scalar, time};
use crate::secret::excerpt;
use crate::text::loose;

pub fn read(builder: &mut Builder<'_, '_>) {
    let (mut unread_calls, mut is_countable) = (None, true);
    for field in [Field::Evidence, Field::ToolCalls] {
        let Some(entry @ (key, value)) = builder.entry(field) else { continue };
        let value = values::structured(value);
        let value = value.as_str().and_then(printed::objects).map_or(value, Cow::Owned);
        let count = values::number(key, &value, builder.conventions.decimal, true).ok();
        let items = match &*value {
            Json::List(items) => Some(Cow::Borrowed(&items[..])),
            Json::Text(text) if text.trim().is_empty() => Some(Cow::default()),
            Json::Text(text)
                if count.is_none()
                    && !values::is_blank(text)
                    && !(field == Field::ToolCalls && is_placeholder(text))
                    && scalar::boolean(&value).is_none() =>
            {
                listed(field, text).map(Cow::Owned)
            }
            Json::Object(_) if value.entries().is_empty() => Some(Cow::default()),
            Json::Object(_) => is_one_item(field, &value).then(|| Cow::Borrowed(std::slice::from_ref(&*value))),
            // No value, a flag, or a count, as some harnesses record in place of the calls.
            _ => {
                if field == Field::ToolCalls {
                    builder.record.call_count = count.filter(|count| values::AMOUNTS.contains(count));
                }
                builder.extra.push(entry);
                continue;
            }
        };
        let Some(items) = items else {
            builder.refuse(entry, unreadable(key));
            if field == Field::ToolCalls {
                unread_calls = Some(match value.as_str() {
                    Some(text) => Call { arguments: Some(text.to_owned()), ..Call::default() },
                    None => call(&value),
                });
            }
            continue;
        };
        builder.record.given.insert(field);
        match field {
            Field::Evidence => {
                builder.record.evidence = items.iter().map(|item| evidence(item, builder.notices)).collect()
            }
            _ => {
                builder.record.calls = items.iter().map(call).collect();
                is_countable = items.iter().all(is_one_call);
                builder.notices.extend((!is_countable).then(|| uncountable(key)));
            }
        }
    }
    let record = &mut builder.record;
    if record.given.contains(Field::ToolCalls) && is_countable {
        record.call_count = Some(record.calls.len() as f64);
        // A call that has neither a result nor a flag does not say whether it worked.
        let is_known = |call: &Call| call.is_error.is_some() || call.result.as_deref().is_some_and(|it| it != "null");
        let failed = record.calls.iter().filter(|call| call.is_error == Some(true)).count();
        record.failed_calls =
            record.calls.iter().all(|call| is_known(call) && !hides_an_outage(call)).then_some(failed as f64);
    }
    let recorded = record.given.contains(Field::Evidence) || record.given.contains(Field::ToolCalls);
    if recorded && !record.given.contains(Field::Grounded) {
        let fruitful = |call: &Call| {
            call.is_error != Some(true)
                && !matches!(call.result.as_deref().map(str::trim), Some("" | "null" | "[]" | "{}"))
        };
        record.set(Field::Grounded, !record.evidence.is_empty() || record.calls.iter().any(fruitful));
    }
    // The rules still search it for what they forbid.
    if let Some(call) = unread_calls {
        record.given.insert(Field::ToolCalls);
        record.calls.push(call);
    }
}

/// Such as `?`, `>10` or `<none>`, which name nothing.
fn is_placeholder(text: &str) -> bool {
    let counts = text.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|digits| !digits.is_empty()).count();
    let is_list = counts > 1 || text.trim_start().starts_with(['[', '(', '{']);
    values::is_blank(text.trim_matches(['<', '>'])) || !(is_list || text.contains(char::is_alphabetic))
}

fn evidence(raw: &Json<'_>, notices: &mut Vec<Notice<'static>>) -> Evidence {
    let mut item = Evidence::default();
    if !matches!(raw, Json::Object(_)) {
        let text = values::text(raw).into_owned();
        let is_url = text.contains("://") && !text.contains(char::is_whitespace);
        *(if is_url { &mut item.url } else { &mut item.text }) = Some(text);
    }
    let mut extra = Vec::new();
    for (key, value) in raw.entries() {
        if values::is_nothing(value) || value.as_str().is_some_and(|text| text.trim().is_empty()) {
            continue;
        }
        let text =
            |slot: &mut Option<String>| slot.is_none() && slot.replace(values::text(value).into_owned()).is_none();
        let mut when = |slot: &mut Option<i64>| {
            *slot = time::parse(value).map(|time| time.micros);
            if slot.is_none() {
                notices.push(values::unreadable_time(&format!("evidence.{key}")));
            }
            slot.is_some()
        };
        let taken = match ItemField::named(key) {
            Some(ItemField::Id) => text(&mut item.id),
            Some(ItemField::Url) => text(&mut item.url),
            Some(ItemField::SourceUrl) => text(&mut item.source_url),
            Some(ItemField::Title) => text(&mut item.title),
            Some(ItemField::Text) => text(&mut item.text),
            Some(ItemField::SnapshotVersion) => text(&mut item.snapshot_version),
            Some(ItemField::RetrievedAt) => when(&mut item.retrieved_at),
            Some(ItemField::PublishedAt) => when(&mut item.published_at),
            Some(ItemField::ObservedAt) => when(&mut item.observed_at),
            Some(ItemField::SnapshotAt) => when(&mut item.snapshot_at),
            None => false,
        };
        if !taken {
            extra.push((&**key, value));
        }
    }
    Evidence { extra: values::object_text(extra), ..item }
}

/// Names or URLs in one text, as in `search, fetch` or `['search', 'fetch']`. A passage is one item of evidence.
/// `None` for anything else.
fn listed(field: Field, text: &str) -> Option<Vec<Json<'static>>> {
    let parts = text.split([',', ';', '|', '\n', '→', '[', ']', '\'', '"']).flat_map(|part| part.split("->"));
    let parts = Vec::from_iter(parts.map(str::trim).filter(|part| !part.is_empty()));
    let is_url = |part: &str| part.contains("://") && !part.contains(char::is_whitespace) && !part.contains('{');
    let is_name = |part: &&str| {
        !part.contains(['(', '{', '='])
            && match field {
                Field::Evidence => !part.contains(char::is_whitespace) && !is_url(part),
                // Spaces may be all that parts a lone text's names.
                _ if text.trim() == *part && part.contains(char::is_whitespace) => false,
                _ => !part.starts_with(|c: char| c.is_ascii_digit()) && !part.contains('+') && !ends_in_a_count(part),
            }
    };
    let urls = if field == Field::Evidence { parts.iter().filter(|part| is_url(part)).count() } else { 0 };
    // A URL may hold a comma.
    if urls == 1 && is_url(text.trim()) && !text.trim_start().starts_with('[') {
        return Some(vec![text.to_owned().into()]);
    }
    let is_closed = text.trim_start().starts_with('[') == text.trim_end().ends_with(']');
    let is_passage = field == Field::Evidence && urls < 2 && !text.trim_start().starts_with(['[', '{', '(']);
    (is_closed && (urls == parts.len() || parts.iter().all(is_name)))
        .then(|| parts.iter().map(|part| (*part).to_owned().into()).collect())
        .or_else(|| is_passage.then(|| vec![text.to_owned().into()]))
}

/// As `search x3` and `search:3` do.
fn ends_in_a_count(name: &str) -> bool {
    let last = name.rsplit_once([' ', ':', '*', '×']).map(|(_, last)| last.trim_matches('x'));
    last.is_some_and(|last| last.parse::<u32>().is_ok())
}

/// As opposed to a tally or an index of several, such as `{"search": 5, "fetch": 3}`.
fn is_one_item(field: Field, object: &Json<'_>) -> bool {
    match field {
        Field::Evidence => object.entries().iter().any(|(key, _)| ItemField::named(key).is_some()),
        _ => matches!(call(object), Call { name: Some(_), .. } | Call { endpoint: Some(_), .. }),
    }
}

fn unreadable(key: &str) -> Notice<'static> {
    let key = excerpt(key, 60);
    Notice::new(Code::PartialFigure, format!("`{key}` is not a list that can be read, and gives no count"))
        .severity(Severity::Warning)
        .remedy(format!(
            "Write it as a JSON list. If each is one item, add to the source: jq = '.[{key:?}] |= [values]'"
        ))
}

/// As opposed to a turn's list or count of them, or a tally of one tool's.
fn is_one_call(item: &Json<'_>) -> bool {
    let is_turn = matches!(item, Json::List(calls) if calls.iter().all(|call| matches!(call, Json::Object(_))));
    let is_tally = item.as_f64().is_some() || (item.entries().len() == 2 && item.at("count").as_f64().is_some());
    !is_turn && !is_tally
}

fn uncountable(key: &str) -> Notice<'static> {
    let key = excerpt(key, 60);
    Notice::new(Code::PartialFigure, format!("an item of `{key}` may be several calls, so it gives no count"))
        .severity(Severity::Warning)
        .remedy(format!(
            "List each call, as with this in the source: \
             jq = '.[{key:?}] |= [flatten[] | range(numbers // .count // 1) as $n | (objects | del(.count)) // {{}}]'"
        ))
}

/// MCP reports a failed call within its result. Any other `error` there may be what the tool was asked for.
fn flags_error(result: &Json<'_>) -> bool {
    let is_set = |key: &str, value: &Json<'_>| values::spells(key, "iserror") && scalar::boolean(value) == Some(true);
    result.as_str().is_none_or(|text| text.contains("isError") || text.contains("is_error"))
        && values::structured(result).entries().iter().any(|(key, value)| is_set(key, value))
}

fn call(raw: &Json<'_>) -> Call {
    let mut call = Call { name: raw.as_str().map(String::from), ..Call::default() };
    // The shape that chat APIs use nests the name and arguments.
    let nested = raw.get("function").map(Json::entries).unwrap_or_default();
    let mut extra = Vec::new();
    for (key, value) in raw.entries().iter().filter(|(key, _)| nested.is_empty() || key != "function").chain(nested) {
        let text =
            |slot: &mut Option<String>| slot.is_none() && slot.replace(values::text(value).into_owned()).is_none();
        let taken = match loose(key).as_str() {
            "result" | "output" => {
                call.is_error = call.is_error.max(flags_error(value).then_some(true));
                text(&mut call.result)
            }
            _ if value.is_null() => true,
            "name" | "tool" | "toolname" | "function" => text(&mut call.name),
            "endpoint" | "server" => text(&mut call.endpoint),
            "arguments" | "args" | "input" => text(&mut call.arguments),
            "iserror" | "error" => {
                call.is_error = call.is_error.max(Some(values::error_text(value).is_some()));
                value.as_bool().is_some()
            }
            "status" | "state" | "statuscode" | "ok" | "success" => {
                let is_flag = values::spells(key, "ok") || values::spells(key, "success");
                let failed = if is_flag { scalar::boolean(value).map(|ok| !ok) } else { values::judge_failed(value) };
                call.is_error = call.is_error.max(failed.filter(|failed| *failed));
                false
            }
            _ => false,
        };
        if !taken {
            extra.push((&**key, value));
        }
    }
    let other = |wanted: &[&str]| {
        let found = extra.iter().find(|(key, _)| wanted.iter().any(|name| key.eq_ignore_ascii_case(name)));
        found.and_then(|(_, value)| value.as_str())
    };
    // A provider's built-in tool has only a type, such as `web_search_call`.
    let built_in = |kind: &&str| {
        kind.strip_suffix("_call").is_some_and(|tool| !matches!(tool, "function" | "tool" | "custom_tool" | "mcp"))
    };
    let given = |text: &String| !text.trim().is_empty();
    call.name = call.name.filter(given).or_else(|| other(&["type"]).filter(built_in).map(String::from));
    call.endpoint =
        call.endpoint.filter(given).or_else(|| other(&["url", "uri", "server_url", "base_url"]).map(String::from));
    Call { extra: values::object_text(extra), ..call }
}
