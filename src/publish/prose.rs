//! The sentences and tables of a Markdown file, as a reader sees them.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Debug, Default)]
pub struct Passage {
    pub text: String,
    /// Where it lies in the file.
    pub at: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Prose {
    pub sentences: Vec<Passage>,
    /// Rows of cells, the header first.
    pub tables: Vec<Vec<Vec<Passage>>>,
}

#[derive(Default)]
struct Reader {
    prose: Prose,
    current: Passage,
    rows: Option<Vec<Vec<Passage>>>,
    /// The current sentence ends if a space comes next.
    may_end: bool,
}

/// Leaves out code blocks, comments, link targets and the `skipped` ranges, which are in order.
pub fn read(text: &str, skipped: &[Range<usize>]) -> Prose {
    let mut reader = Reader::default();
    let mut in_code = false;
    let is_skipped = |at: usize| skipped.get(skipped.partition_point(|r| r.end <= at)).is_some_and(|r| r.contains(&at));
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(part) | Event::Code(part) if !in_code && !is_skipped(range.start) => {
                part.char_indices().for_each(|(offset, c)| reader.push(c, (range.start + offset).min(range.end)));
            }
            Event::SoftBreak | Event::HardBreak => reader.push(' ', range.start),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => reader.html(text, range, &is_skipped),
            Event::Start(Tag::Table(_)) => reader.tag("table"),
            Event::Start(Tag::TableHead | Tag::TableRow) => reader.tag("tr"),
            Event::End(TagEnd::TableCell) => reader.tag("/td"),
            Event::End(TagEnd::Table) => reader.tag("/table"),
            Event::Start(Tag::Item | Tag::Paragraph | Tag::Heading { .. } | Tag::Image { .. })
            | Event::End(TagEnd::Item | TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Image) => reader.tag("p"),
            _ => {}
        }
    }
    reader.tag("/table");
    reader.prose
}

impl Reader {
    fn push(&mut self, c: char, at: usize) {
        if c.is_whitespace()
            && self.may_end
            && ![" vs.", "e.g.", "i.e."].iter().any(|it| self.current.text.ends_with(it))
        {
            self.tag("p");
        }
        self.may_end = matches!(c, '.' | '!' | '?');
        if !c.is_whitespace() {
            self.current.at = if self.current.text.is_empty() { at } else { self.current.at.start }..at;
            self.current.text.push(c);
        } else if !self.current.text.is_empty() && !self.current.text.ends_with(' ') {
            self.current.text.push(' ');
        }
    }

    fn html(&mut self, text: &str, range: Range<usize>, is_skipped: &dyn Fn(usize) -> bool) {
        let mut at = range.start;
        while let Some((rest, c)) = text.get(at..range.end).and_then(|rest| Some((rest, rest.chars().next()?))) {
            if c == '<' && rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '/' || c == '!') {
                let name = rest[1..].split(|c: char| c.is_whitespace() || c == '>').next().unwrap_or_default();
                let name = name.to_ascii_lowercase();
                let end = match name.as_str() {
                    "pre" => "</pre>",
                    "style" => "</style>",
                    "script" => "</script>",
                    _ if name.starts_with("!--") => "-->",
                    _ => ">",
                };
                self.tag(&name);
                at += rest.find(end).map_or(rest.len(), |found| found + end.len());
            } else {
                if !is_skipped(at) {
                    self.push(c, at);
                }
                at += c.len_utf8();
            }
        }
    }

    /// Markdown's structure is told in HTML's words.
    fn tag(&mut self, name: &str) {
        match (name, &mut self.rows) {
            ("tr", Some(rows)) => rows.push(Vec::new()),
            ("/td" | "/th", Some(rows)) => {
                let cell = std::mem::take(&mut self.current);
                if let Some(row) = rows.last_mut() {
                    row.push(cell);
                }
            }
            ("table" | "/table", _) => {
                self.prose.tables.extend(self.rows.take());
                self.tag("p");
                self.rows = (name == "table").then(Vec::new);
            }
            ("p" | "/p" | "li" | "br" | "div" | "/div" | "/h1" | "/h2" | "/h3" | "/summary", None) => {
                let sentence = std::mem::take(&mut self.current);
                self.prose.sentences.extend(Some(sentence).filter(|sentence| !sentence.text.is_empty()));
            }
            _ => {}
        }
    }
}
