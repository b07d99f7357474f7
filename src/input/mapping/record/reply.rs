//! Finds the JSON in a judge's reply: bare, in a code fence, or after prose.

use crate::json::Json;

#[derive(Default)]
pub struct Reply<'a> {
    /// The outermost JSON objects, and lists that hold any.
    pub objects: Vec<Json<'a>>,
    /// Keys and values in braces after the last of them that are not JSON, as in `{score: 4}`.
    pub afterthoughts: Vec<(&'a str, &'a str)>,
}

/// Nothing at all if an object is cut off or broken, since whatever else is there may be a draft,
/// an example, or a mere part of it.
pub fn find(text: &str) -> Reply<'_> {
    let mut found = Reply::default();
    let mut rest = after_thinking(text);
    while let Some(open) = rest.find(['{', '[']) {
        rest = &rest[open..];
        // In prose, as in `[0, 1)`, a bracket need not close.
        if let Some(after) = rest.strip_prefix('[').filter(|after| !after.trim_start().starts_with(['{', '['])) {
            rest = after;
            continue;
        }
        let (span, after) = rest.split_at(end_of_value(rest).unwrap_or(rest.len()));
        if holds_object(span) {
            let Ok(value) = Json::parse(span) else { return Reply::default() };
            found.objects.push(value);
            found.afterthoughts.clear();
        } else if span.contains('{') {
            let pairs = span.split(['{', '}', ',', '\n']).filter_map(|pair| pair.split_once(':'));
            found.afterthoughts.extend(pairs.map(|(key, value)| (key, value.trim().trim_matches(['\'', '"']))));
        }
        rest = after;
    }
    found
}

/// A reasoning model's thoughts are drafts, and a reply that ends within them was cut off.
fn after_thinking(text: &str) -> &str {
    let lead = text.split('{').next().unwrap_or(text);
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")] {
        if lead.lines().any(|line| line.trim_start().starts_with(open)) {
            return text.split_once(close).map_or("", |(_, answer)| answer);
        }
        // A chat template may have written the opening tag. No JSON string holds a raw line break.
        let ends_a_line = |(before, after): &(&str, &str)| before.ends_with('\n') && after.starts_with(['\r', '\n']);
        if let Some((_, answer)) = text.split_once(close).filter(|parts| ends_a_line(parts) && !parts.0.contains(open))
        {
            return answer;
        }
    }
    text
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

    fn objects(text: &str) -> Vec<Json<'_>> {
        find(text).objects
    }

    #[test]
    fn json_is_found_wherever_it_stands() {
        for reply in [
            r#"{"a": {"score": 3, "why": "a \" and a }"}}"#,
            "```json\n{\"a\": {\"score\": 3}}\n```",
            "It lies in [0, 1). {\"a\": {\"score\": 3}}",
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
