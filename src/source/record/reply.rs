//! Finds the JSON in a judge's reply: bare, in a code fence, or after prose.

use std::collections::BTreeSet;

use crate::format::Json;
use crate::text::loose;

/// The outermost JSON objects in `text`, and lists that hold any. None at all if one is cut off or
/// broken, since whatever else is there may be a draft, an example, or a mere part of it.
pub fn objects(text: &str) -> Vec<Json<'_>> {
    let (mut found, mut keys) = (Vec::new(), BTreeSet::new());
    let mut rest = after_thinking(text);
    while let Some(open) = rest.find(['{', '[']) {
        rest = &rest[open..];
        let (span, after) = rest.split_at(end_of_value(rest).unwrap_or(rest.len()));
        if holds_object(span) {
            let Ok(value) = Json::parse(span) else { return Vec::new() };
            let entries = value.items().iter().chain([&value]).flat_map(Json::entries);
            keys.extend(entries.map(|(key, _)| loose(key)));
            found.push(value);
        } else if restates(span, &keys) {
            return Vec::new();
        }
        rest = after;
    }
    found
}

/// A reasoning model's thoughts are drafts, and a reply that ends within them was cut off.
fn after_thinking(text: &str) -> &str {
    let tags = [("<think>", "</think>"), ("<thinking>", "</thinking>")];
    match tags.into_iter().find(|(open, _)| text.trim_start().starts_with(open)) {
        Some((_, close)) => text.split_once(close).map_or("", |(_, answer)| answer),
        None => text,
    }
}

/// Whether braces that are not JSON, such as `{score: 4}`, give a value for one of the `keys` so far.
fn restates(span: &str, keys: &BTreeSet<String>) -> bool {
    let Some((keyed, _)) = span.rsplit_once(':').filter(|_| span.contains('{')) else { return false };
    keyed.split(':').filter_map(|before| before.rsplit(['{', ',', '\n']).next()).any(|key| keys.contains(&loose(key)))
}

/// Whether an object starts in it, as opposed to brackets in prose.
fn holds_object(span: &str) -> bool {
    span.match_indices('{').any(|(at, _)| matches!(span[at + 1..].trim_start().chars().next(), Some('"') | None))
}

fn end_of_value(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return Some(at + 1),
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_found_wherever_it_stands() {
        for reply in [
            r#"{"a": {"score": 3, "why": "a \" and a }"}}"#,
            "```json\n{\"a\": {\"score\": 3}}\n```",
            "The set {1, 2} is right [1], as [this](x) says.\n\n{ \"a\": {\"score\": 3} } Done.",
        ] {
            let found = objects(reply);
            assert_eq!(found.len(), 1, "{reply}");
            assert_eq!(found[0].path("a.score"), Some(&Json::Int(3)));
        }
    }

    #[test]
    fn a_part_of_a_cut_off_reply_is_not_taken_for_the_whole() {
        assert!(objects(r#"{"a": {"score": 3}, "b": {"score": 1"#).is_empty());
        assert!(objects(r#"For example {"a": 0}. Mine: {"a": 4, "#).is_empty());
        assert!(objects(r#"[{"metric": "a", "score": 3}, "#).is_empty());
        assert!(objects(r#"{a: {"score": 3}, b: 1}"#).is_empty());
    }
}
