//! Finds the places in a judge's reply where its answer may stand.

use std::collections::BTreeSet;

use crate::json::Json;

/// The tags that hold a reasoning model's drafts.
const THOUGHTS: [&str; 7] = ["think", "thinking", "thought", "thoughts", "reasoning", "reflection", "scratchpad"];

/// HTML's tags that have no closing one.
const NEVER_CLOSED: [&str; 6] = ["br", "hr", "img", "input", "link", "meta"];

/// Brackets that a reply sets apart from its prose.
pub struct Placed<'a> {
    pub text: &'a str,
    /// `None` if they are not JSON.
    pub value: Option<Json<'a>>,
    /// Whether they open or end the reply, or fill a fence or a tag, outside any sentence. If not, they can only contradict.
    pub may_answer: bool,
}

/// The reply, if it is one JSON value and nothing else.
pub fn whole(text: &str) -> Option<Json<'_>> {
    Json::parse(text.trim()).ok()
}

/// `None` if the reply stops within a tag, a fence or an object: whatever it holds may be a draft.
pub fn find(text: &str) -> Option<Vec<Placed<'_>>> {
    let mut scan = Scan { text, start: 0, found: Vec::new(), open_tags: BTreeSet::new() };
    let mut at = 0;
    while let Some(next) = text[at..].find(['{', '[', '<', '`']) {
        at += next;
        at = match Tag::at(&text[at..]) {
            Some(tag) => scan.tag(at, &tag)?,
            None if text[at..].starts_with('`') => scan.code(at)?,
            None if opens_value(&text[at..]) => scan.brackets(at)?,
            None => at + 1,
        };
    }
    scan.open_tags.is_empty().then_some(scan.found)
}

/// Each step returns where the scan goes on, or `None` if the reply is cut off.
struct Scan<'a> {
    text: &'a str,
    /// Where the last thought ended.
    start: usize,
    found: Vec<Placed<'a>>,
    open_tags: BTreeSet<&'a str>,
}

impl<'a> Scan<'a> {
    fn tag(&mut self, at: usize, tag: &Tag<'a>) -> Option<usize> {
        let after = at + tag.text.len();
        match (is_thought(tag.name), tag.closes) {
            (true, false) => {
                let close = format!("{}/{}", &tag.text[..1], &tag.text[1..]);
                self.start = after + self.text[after..].find(&close)? + close.len();
                return Some(self.start);
            }
            // A chat template wrote the opening tag.
            (true, true) => {
                self.start = after;
                self.found.clear();
                self.open_tags.clear();
            }
            (false, true) => _ = self.open_tags.remove(tag.name),
            // Within a sentence, as in `Vec<String>`, a tag is quoted.
            (false, false) if ends_mid_sentence(&self.text[..at]) || goes_on(&self.text[after..]) => {}
            (false, false) if NEVER_CLOSED.contains(&tag.name) => {}
            (false, false) => _ = self.open_tags.insert(tag.name),
        }
        Some(after)
    }

    fn code(&mut self, at: usize) -> Option<usize> {
        let rest = self.text[at..].trim_start_matches('`');
        let (ticks, after) = (&self.text[at..self.text.len() - rest.len()], self.text.len() - rest.len());
        let past_language = rest.trim_start_matches(|c: char| c.is_alphanumeric() || " +#-\r".contains(c));
        let (body, is_block) = (past_language.trim_start(), past_language.starts_with('\n'));
        if ticks.len() < 3 || !(is_block || opens_value(body)) {
            let close = rest.find(['`', '\n']).filter(|&close| rest[close..].starts_with(ticks));
            return Some(after + close.map_or(0, |close| close + ticks.len()));
        }
        // The strings of a value may hold a fence of their own, so JSON's grammar says where it ends.
        let mut values = serde_json::Deserializer::from_str(body).into_iter::<serde::de::IgnoredAny>();
        let length = if opens_value(body) && matches!(values.next(), Some(Ok(_))) { values.byte_offset() } else { 0 };
        let ends_reply = length > 0 && body[length..].trim_start().is_empty();
        let (content, tail) = body.split_at(if ends_reply { length } else { length + body[length..].find(ticks)? });
        let tail = tail.trim_start_matches('`');
        if opens_value(content) {
            self.place(content, is_block || !is_in_sentence(&self.text[..at], tail));
        }
        Some(self.text.len() - tail.len())
    }

    fn brackets(&mut self, at: usize) -> Option<usize> {
        let (before, rest) = (&self.text[self.start..at], &self.text[at..]);
        let (span, after) = rest.split_at(end_of_value(rest).or((!holds_object(rest)).then_some(rest.len()))?);
        let has_own_lines =
            before.trim_end_matches(' ').ends_with('\n') && after.trim_start_matches([' ', '\r']).starts_with('\n');
        let is_last_word = after.chars().all(|c| c.is_whitespace() || ".!*".contains(c));
        if let Some((before, after)) = around_tag(before, after) {
            self.place(span, !is_in_sentence(before, after));
        } else if before.trim_end().is_empty() || is_last_word {
            self.place(span, !is_in_sentence(before, after));
        } else if has_own_lines {
            self.place(span, false);
        }
        Some(at + span.len())
    }

    fn place(&mut self, text: &'a str, may_answer: bool) {
        self.found.push(Placed { text, value: whole(text), may_answer });
    }
}

/// `<name>` or `</name>`. A thought may have square brackets.
struct Tag<'a> {
    text: &'a str,
    name: &'a str,
    closes: bool,
}

impl<'a> Tag<'a> {
    fn at(text: &'a str) -> Option<Self> {
        let inner = text.strip_prefix(['<', '['])?;
        let named = inner.strip_prefix('/').unwrap_or(inner);
        let (name, rest) = named.split_at(named.find(|c: char| !c.is_ascii_alphabetic() && !"_-".contains(c))?);
        let is_tag = match text.starts_with('<') {
            true => rest.starts_with('>') && name.starts_with(char::is_alphabetic),
            false => rest.starts_with(']') && name == "THINK",
        };
        is_tag.then(|| Self { text: &text[..=text.len() - rest.len()], name, closes: named.len() < inner.len() })
    }
}

/// The text on either side of the tag that a value alone fills, given that on either side of the value.
fn around_tag<'t>(before: &'t str, after: &'t str) -> Option<(&'t str, &'t str)> {
    let after = after.trim_start();
    let close = Tag::at(after).filter(|tag| tag.closes)?;
    let before = before.trim_end().strip_suffix('>')?.strip_suffix(close.name)?.strip_suffix('<')?;
    Some((before, &after[close.text.len()..]))
}

/// Whether a sentence goes on after a tag, as in `<label> is missing`.
fn goes_on(after: &str) -> bool {
    after.starts_with(',') || after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase))
}

fn is_thought(name: &str) -> bool {
    THOUGHTS.iter().any(|thought| name.eq_ignore_ascii_case(thought))
}

fn is_in_sentence(before: &str, after: &str) -> bool {
    ends_mid_sentence(before) || after.trim_start_matches(' ').starts_with(|c: char| c.is_lowercase() || c == ',')
}

fn ends_mid_sentence(text: &str) -> bool {
    text.trim_end_matches(' ').ends_with(|c: char| c.is_alphanumeric() || ",(".contains(c))
}

/// In prose, as in `[0, 1)`, a square bracket need not close.
fn opens_value(text: &str) -> bool {
    text.starts_with('{') || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[']))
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

    /// The `a` of each value that may be the answer, with `@` standing for `{"a": 3}`.
    fn answers(reply: &str) -> Option<Vec<f64>> {
        let reply = reply.replace('@', r#"{"a": 3}"#);
        let found = find(&reply)?.into_iter().filter(|placed| placed.may_answer);
        Some(found.filter_map(|placed| placed.value?.get("a")?.as_f64()).collect())
    }

    #[test]
    fn an_answer_opens_or_ends_the_reply_or_fills_a_fence() {
        for reply in [
            r#"{"a": 3, "why": "a \" and a } and <think>"}"#,
            "@\nbecause it is right.",
            "It lies in [0, 1). @",
            "The set {1, 2} is right [1], as [this](x) says.\n\n@\n",
            "So:\r\n```json\r\n@\r\n```\r\nDone.",
            "```@```",
            "```json\n@",
            "```json\n{\"a\": 3, \"why\": \"It has a ``` fence.\"}\n```\nDone.",
            "It wrote\n```c\nif (x) { puts(\"{\\\"\");\n```\nin ``` fences. @",
            "A Vec<String> in a <div>, and `<think>`.<br>\n@",
            "Final verdict: @.",
            "<answer>@</answer>",
            "<analysis>Good.</analysis>\n<result>\n@\n</result>\nDone.",
            "It is right. <input> needs a label. <label> is there.\n```json\n@\n```",
            "<review>Fine.</review>\n@",
            "<think>{\"a\": 1}</think>@ Done.",
            "{\"a\": 1}\n</think>\n@",
        ] {
            assert_eq!(answers(reply), Some(vec![3.0]), "{reply}");
        }
    }

    #[test]
    fn a_quotation_or_a_thought_is_no_answer() {
        for reply in [
            "It ends with @, which is wrong.",
            "It ends with @",
            "It ends with @.",
            "It wrote <answer>@</answer> of itself.",
            "<answer>It claims @, wrongly.</answer>",
            "@ is what it gave itself.",
            "It says `@`",
            "It says ```@``` of itself.",
            "It says:\n@\nThat is wrong.",
            "```python\nprint(@)\n```",
            "<reasoning>\n```json\n@\n```\n</reasoning> I give 0.",
            r#"{b: @, c: 1}"#,
        ] {
            assert_eq!(answers(reply), Some(vec![]), "{reply}");
        }
    }

    #[test]
    fn a_reply_that_leaves_anything_open_is_cut_off() {
        for reply in [
            r#"{"b": @, "c": {"score": 1"#,
            r#"@ Mine: {"a": 4, "#,
            "[@, ",
            "<answer>@",
            "Let me <think>Maybe: @",
            "<think>Hm.</think>\n<think>Maybe: @",
            "[THINK]Maybe: @",
            "Okay. <draft>\n```json\n@\n```",
            "@\n```json\n{\"a\": ",
            "@\n```\n",
        ] {
            assert_eq!(answers(reply), None, "{reply}");
        }
    }
}
