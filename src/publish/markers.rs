//! Finds the marked blocks of a Markdown file. A pure function of its text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::opening::{self, Content, PREFIX};
use crate::error::Fatal;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Marked {
    pub content: Content,
    /// The benchmark that it belongs to, if it says.
    pub name: Option<String>,
    /// Of the opening marker, from 1.
    pub line: u64,
    /// The bytes between the two markers.
    pub body: Range<usize>,
    /// What each line starts with, in a list or a quote. `None` for a block within a line of text.
    pub indent: Option<String>,
}

#[derive(Debug, Default)]
pub struct Parsed {
    /// In order, and never overlapping.
    pub blocks: Vec<Marked>,
    /// The lines that an `allow` comment covers, in order.
    pub allowed: Vec<u64>,
    /// What is wrong with a marker, and its line.
    pub broken: Vec<(u64, Fatal)>,
}

struct Opening<'t> {
    kind: &'t str,
    /// `None` when the marker is faulty, and kept only to meet its closing marker.
    what: Option<(Content, Option<String>)>,
    line: u64,
    at: Range<usize>,
}

pub fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut open: Option<Opening<'_>> = None;
    let (mut line, mut counted) = (1, 0);
    for at in comments(text) {
        line += text[counted..at.start].matches('\n').count() as u64;
        counted = at.start;
        let inside = &text[at.start + "<!--".len()..at.end];
        let words = inside.strip_suffix("-->").unwrap_or(inside).trim();
        let closing = words.strip_prefix('/');
        let Some(rest) = closing.unwrap_or(words).trim_start().strip_prefix(PREFIX).map(str::trim_start) else {
            continue;
        };
        let (kind, arguments) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let mut fault = |cause: String, remedy: String| parsed.broken.push((line, Fatal::new(cause, remedy)));
        if !inside.ends_with("-->") || inside.contains("<!--") {
            fault("this marker does not end".to_owned(), "End it with `-->`.".to_owned());
        } else if kind == "allow" && closing.is_none() {
            let after = &text[at.end..];
            let gap = &after[..after.len() - after.trim_start().len()];
            let alone = indent(text, at.start).is_some();
            let skipped = text[at].matches('\n').count() + gap.matches('\n').count();
            parsed.allowed.push(if alone { line + skipped as u64 } else { line });
        } else if closing.is_some() {
            match open.take() {
                None => {
                    fault("this marker closes no block".to_owned(), "Open the block above, or remove it.".to_owned())
                }
                Some(Opening { what: None, .. }) => {}
                Some(opened) if opened.kind != kind => fault(
                    format!("this marker does not match the one on line {}", opened.line),
                    format!("Close that block with `<!-- /{PREFIX}{} -->`.", opened.kind),
                ),
                Some(Opening { what: Some((content, name)), line, at: start, .. }) => {
                    let indent = indent(text, at.start).or_else(|| indent(text, start.start)).map(String::from);
                    let indent = indent.or_else(|| item_indent(text, start.start));
                    let body = start.end..at.start;
                    match placed(&content, indent, &text[body.clone()], &text[at.end..]) {
                        Ok(indent) => parsed.blocks.push(Marked { content, name, line, body, indent }),
                        Err(fault) => parsed.broken.push((line, fault)),
                    }
                }
            }
        } else if let Some(outer) = open.as_ref().filter(|outer| outer.what.is_some()) {
            fault(
                format!("this marker is inside the block that opens on line {}", outer.line),
                format!("Close that block first, with `<!-- /{PREFIX}{} -->`.", outer.kind),
            );
            open = Some(Opening { kind, what: None, line, at });
        } else {
            let what = opening::read(kind, arguments).map_err(|it| fault(it.cause, it.remedy)).ok();
            open = Some(Opening { kind, what, line, at });
        }
    }
    if let Some(Opening { kind, what: Some(_), line, .. }) = open {
        let remedy = format!("Add `<!-- /{PREFIX}{kind} -->` after it, outside any code fence.");
        parsed.broken.push((line, Fatal::new("this block is never closed", remedy)));
    }
    if let Some(at) = runaway_fence(text) {
        let fault = Fatal::new("this code fence is not closed, which hides a marker below it", "Close the fence.");
        parsed.broken.push((text[..at].matches('\n').count() as u64 + 1, fault));
    }
    parsed
}

/// The indentation of a block that may stand where it does. `after` follows its closing marker.
fn placed(content: &Content, indent: Option<String>, body: &str, after: &str) -> Result<Option<String>, Fatal> {
    let runs_on = after.lines().next().is_some_and(|rest| !rest.trim().is_empty());
    match (content, &indent) {
        // It is HTML, which needs no lines of its own.
        (Content::Badge(..), _) if !body.contains('\n') => Ok(None),
        (Content::Value(_), Some(_)) if runs_on => Err(Fatal::new(
            "a line that starts with a marker is not read as Markdown, which would break this sentence",
            "Keep both markers on one line, with a word before them.",
        )),
        (Content::Claim(_) | Content::Value(_) | Content::Badge(..), _) | (_, Some(_)) => Ok(indent),
        (_, None) => Err(Fatal::new(
            "only a claim, a value or a badge can stand within a line of text",
            "Put each marker on its own line.",
        )),
    }
}

/// Where the first fence that holds a marker opens, if it was evidently not meant to run that far.
fn runaway_fence(text: &str) -> Option<usize> {
    let body = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let events = body.contains(PREFIX).then(|| Parser::new(body).into_offset_iter())?;
    let is_fence = |event: &Event<'_>| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let fences: Vec<Range<usize>> = events.filter(|(event, _)| is_fence(event)).map(|(_, range)| range).collect();
    let runs_on = |fence: &Range<usize>| {
        let mut lines = body[fence.clone()].lines().map(|line| line.trim_start_matches([' ', '\t', '>']));
        let first = lines.next().unwrap_or_default();
        let opening = &first[..first.len() - first.trim_start_matches(['`', '~']).len()];
        // A closed fence has one more such line. With none it runs to the end, and with more it swallowed another.
        lines.filter(|line| line.starts_with(opening)).count() != 1
    };
    let holds_marker = |fence: &Range<usize>| body[fence.clone()].contains(&format!("<!-- /{PREFIX}"));
    // A fence that is left open pairs the later ones wrongly, so the sign of it may come after the marker.
    let first = fences.iter().position(holds_marker)?;
    fences[first..].iter().any(runs_on).then(|| text.len() - body.len() + fences[first].start)
}

/// The HTML comments that Markdown takes for such: none in code, and none that is escaped.
fn comments(text: &str) -> Vec<Range<usize>> {
    let body = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let (shift, mut done) = (text.len() - body.len(), 0);
    let mut all = Vec::new();
    if !body.contains(PREFIX) {
        return all;
    }
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        if matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)) {
            done = done.max(range.start);
            while let Some(start) = body.get(done..range.end).and_then(|html| html.find("<!--")).map(|at| done + at) {
                let inside = start + "<!--".len();
                done = body[inside..range.end].find("-->").map_or(range.end, |at| inside + at + "-->".len());
                all.push(shift + start..shift + done);
            }
        }
    }
    all
}

/// What stands before `at` on its line, if that is only indentation or quoting.
fn indent(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t', '>']);
    (matches!(before, "" | "\u{FEFF}") || before.ends_with('\n')).then(|| &text[before.len()..at])
}

/// The indentation of a list item that starts at `at`. Markdown would not render text on a comment's own line there.
fn item_indent(text: &str, at: usize) -> Option<String> {
    let before = text[..at].strip_suffix(' ')?.trim_end_matches(' ');
    let numbered = || Some(before.strip_suffix(['.', ')'])?.trim_end_matches(|c: char| c.is_ascii_digit()));
    let bullet = before.strip_suffix(['-', '*', '+']).or_else(numbered)?.len();
    Some(format!("{}{}", indent(text, bullet)?, " ".repeat(at - bullet)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_in_code_are_text() {
        let pair = "<!-- bench-report:summary -->\n<!-- /bench-report:summary -->\n";
        let text =
            format!("````\n```\n{pair}````\n\n    <!-- bench-report:x -->\n\nSee `<!-- bench-report:y -->`.\n\n{pair}");
        let parsed = parse(&text);
        assert!(parsed.broken.is_empty());
        assert_eq!(parsed.blocks.iter().map(|block| block.line).collect::<Vec<_>>(), [11]);
    }

    #[test]
    fn names_may_be_quoted() {
        let parsed = parse("<!--bench-report:category 'a b' name=\"Docs, v2\"-->x<!-- /bench-report:category -->");
        assert_eq!(parsed.blocks[0].content, Content::Category("a b".to_owned()));
        assert_eq!(parsed.blocks[0].name.as_deref(), Some("Docs, v2"));
    }

    #[test]
    fn a_block_that_is_a_list_item_is_indented_like_one() {
        for (bullet, indent) in [("- ", "  "), ("> 10. ", ">     ")] {
            let parsed = parse(&format!("{bullet}<!-- bench-report:claim c --><!-- /bench-report:claim -->"));
            assert_eq!(parsed.blocks[0].indent.as_deref(), Some(indent));
        }
    }

    #[test]
    fn any_mixture_gives_ordered_blocks_within_the_text() {
        let pieces = [
            "<!-- bench-report:summary -->",
            "<!-- /bench-report:summary -->",
            "<!-- bench-report:claim é",
            "<!-- /bench-report:claim -->",
            "<!-- bench-report:allow -->",
            "<!--",
            "-->",
            "\n",
            "\r\n",
            "```",
            "> ",
            "- ",
            "\u{FEFF}",
            "\"",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let blocks = parse(&text).blocks;
            assert!(blocks.iter().all(|block| text.get(block.body.clone()).is_some()), "{text:?}");
            assert!(blocks.windows(2).all(|pair| pair[0].body.end < pair[1].body.start), "{text:?}");
        }
    }
}
