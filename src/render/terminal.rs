//! Results and findings for a terminal, within 100 columns.

use std::sync::LazyLock;

use comfy_table::Width::Fixed;
use comfy_table::{Cell, CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, Table, presets};
use regex::Regex;
use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

use super::doc::Block;
use super::sheet::{Align, Role, Sheet};
use super::sheets::{self, Layout};
use super::text::{Span, Text};
use super::{escape, summary};
use crate::domain::Slice;
use crate::finding::{Finding, Severity};
use crate::gate::{Report, Topic};
use crate::text::{count, list_with_rest};

pub const COLUMNS: usize = 100;
/// Findings of one code that are printed; `summary.json` has the rest.
const PER_CODE: usize = 25;
/// Rows of one table of results.
const ROWS: usize = 400;
/// Drawn with a control character, which no escaped text holds.
const RULE: LineStyle = LineStyle::none().fill('\u{1}');

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Tone {
    Bold = 1,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl Style {
    /// `text` must already be escaped.
    pub fn paint(self, tone: Tone, text: &str) -> String {
        if self.colour { format!("\u{1b}[1;{}m{text}\u{1b}[0m", tone as u8) } else { text.to_owned() }
    }
}

/// The answer, then a table for each model.
pub fn results(report: &Report, style: Style) -> String {
    let (tone, verdict) = match report.publishable() {
        Some(_) => (Tone::Green, "publishable"),
        None => (Tone::Red, "not publishable; the figures below are a draft"),
    };
    let simulated = if report.benchmark.simulated { " (simulated data)" } else { "" };
    let mut out = style.paint(
        tone,
        wrap(&escape::line(&format!("{}{simulated}: {verdict}", report.benchmark.name)), "", "").trim_end(),
    ) + "\n";
    let mut main = sheets::headline(report, &Slice::All, Layout::Narrow).at_most(ROWS);
    let mut blocks: Vec<Block> = std::mem::take(&mut main.notes).into_iter().map(Block::Paragraph).collect();
    let others = [
        sheets::declared(report),
        sheets::headline_comparisons(report, &Slice::All, Layout::Narrow),
        sheets::other_metrics(report, &Slice::All, Layout::Narrow),
        sheets::preferences(report, Slice::is_all, Layout::Narrow),
    ];
    for mut sheet in others.into_iter().flatten() {
        if report.plan().models.len() == 1 {
            sheet.take_models();
        }
        blocks.extend(summary::sheet_or_notes(sheet.at_most(ROWS)));
    }
    blocks.extend(super::claims::blocks(report));
    let told = report
        .disclosures
        .iter()
        .filter(|disclosure| disclosure.topic.is_exception() || disclosure.topic == Topic::Note);
    blocks.push(Block::List(
        told.map(|disclosure| format!("{}: {}", disclosure.topic, disclosure.text).into()).collect(),
    ));
    out += &by_model(main, style);
    let rest = document(&blocks, style);
    if rest.is_empty() { out } else { out + "\n" + &rest }
}

/// Turns the column of models, if there is one, into titles. The rows are laid out together, so that the tables line up.
fn by_model(mut sheet: Sheet, style: Style) -> String {
    if sheet.rows.is_empty() {
        return String::new();
    }
    let models: Vec<String> = sheet.take_models().iter().map(plain).collect();
    let names = sheet.headings.iter().rposition(|heading| heading.role == Role::Name);
    let mut whole = laid_out(&sheet, Some(COLUMNS));
    // Narrow columns of figures keep their width, and names wrap instead.
    let widths = whole.column_max_content_widths();
    for (index, (column, width)) in whole.column_iter_mut().zip(widths).enumerate() {
        let padding = if index == 0 { 0 } else { 2 };
        if Some(index) == names {
            column.set_constraint(ColumnConstraint::LowerBoundary(Fixed(width.min(12) + padding)));
        } else if width <= 26 {
            column.set_constraint(ColumnConstraint::Absolute(Fixed(width + padding)));
        }
    }
    // A rule under each row tells where a wrapped one ends.
    whole.load_style(comfy_table::TableStyle::new().header_separator(RULE).row_separator(RULE));
    let text = whole.trim_fmt();
    let lines: Vec<&str> = text.lines().collect();
    let mut rows = lines.split(|line| line.starts_with('\u{1}')).map(|lines| lines.join("\n") + "\n");
    let (header, mut out) = (rows.next().unwrap_or_default(), String::new());
    if models.is_empty() {
        return format!("\n{header}") + &rows.collect::<String>();
    }
    for same in models.chunk_by(|a, b| a == b) {
        out.extend(["\n", &style.paint(Tone::Bold, wrap(&same[0], "Model: ", "  ").trim_end()), "\n", &header]);
        out.extend(rows.by_ref().take(same.len()));
    }
    out
}

pub fn document(blocks: &[Block], style: Style) -> String {
    let mut out = String::new();
    let mut after_heading = true;
    for block in blocks {
        let text = match block {
            Block::Heading(_, title) => style.paint(Tone::Bold, wrap(&escape::line(title), "", "").trim_end()) + "\n",
            Block::Paragraph(text) | Block::Banner(text) => wrap(&plain(text), "", ""),
            Block::List(items) => items.iter().map(|item| wrap(&plain(item), "", "  ")).collect(),
            Block::Table(sheet) => table(sheet, Some(COLUMNS)),
            Block::Image { .. } => String::new(),
        };
        if !text.is_empty() {
            out += if after_heading { "" } else { "\n" };
            out += &text;
            after_heading = matches!(block, Block::Heading(..));
        }
    }
    out
}

fn plain(text: &Text) -> String {
    let spans =
        text.0.iter().map(|(Span::Plain(text) | Span::Strong(text) | Span::Code(text) | Span::Link { text, .. })| {
            escape::line(text)
        });
    spans.collect()
}

/// Wraps its cells to fit `width`, if one is given.
pub fn table(sheet: &Sheet, width: Option<usize>) -> String {
    let notes: String = sheet.notes.iter().map(|note| wrap(&plain(note), "", "")).collect();
    laid_out(sheet, width).trim_fmt() + "\n" + &notes
}

fn laid_out(sheet: &Sheet, width: Option<usize>) -> Table {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(sheet.headings.iter().map(|heading| Cell::new(escape::line(&heading.title))));
    if let Some(width) = width {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width as u16);
    }
    table.add_rows(sheet.rows.iter().map(|row| row.iter().map(plain).collect::<Vec<_>>()));
    for (index, (column, heading)) in table.column_iter_mut().zip(&sheet.headings).enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if heading.align == Align::Left {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table
}

pub fn findings(findings: &[Finding], style: Style) -> String {
    let mut out = String::new();
    for alike in findings.chunk_by(|a, b| (a.code, a.severity) == (b.code, b.severity)) {
        let shown = &alike[..alike.len().min(PER_CODE)];
        for (index, finding) in shown.iter().enumerate() {
            out += &statement(finding, style);
            // Findings that share a remedy state it once.
            if shown
                .get(index + 1)
                .is_none_or(|next| (&next.remedy, &next.waived) != (&finding.remedy, &finding.waived))
            {
                out += &advice(finding);
            }
        }
        if alike.len() > PER_CODE {
            out += &format!("  and {} of this kind, in summary.json\n", count(alike.len() - PER_CODE, "more finding"));
        }
    }
    out
}

/// What is wrong, and where.
pub fn statement(finding: &Finding, style: Style) -> String {
    let tone = if finding.severity == Severity::Error { Tone::Red } else { Tone::Yellow };
    let label =
        format!("{}[{}]", if finding.waived.is_some() { "waived" } else { finding.severity.as_str() }, finding.code);
    // Colour codes take no room, so they go in after wrapping.
    let mut out = wrap(&escape::line(&finding.message), &format!("{label}: "), "    ");
    out.replace_range(..label.len(), &style.paint(tone, &label));
    let places = match &finding.places[..] {
        [] => finding.place().map(|place| place.to_string()),
        several => {
            let shown: Vec<String> = several.iter().take(3).map(ToString::to_string).collect();
            Some(list_with_rest(&shown, finding.count as usize - shown.len()))
        }
    };
    out.extend(places.map(|places| wrap(&escape::line(&places), "  --> ", "      ")));
    out
}

/// The remedy, or the reason for which it was waived.
pub fn advice(finding: &Finding) -> String {
    match &finding.waived {
        Some(reason) => wrap(&escape::line(reason), "  reason: ", "    "),
        None => wrap(&escape::line(&finding.remedy), "  help: ", "    "),
    }
}

/// Breaks at spaces. A longer word, such as a path, stays whole so that it can be copied.
pub fn wrap(text: &str, first: &str, later: &str) -> String {
    let options = textwrap::Options::new(COLUMNS).initial_indent(first).subsequent_indent(later).break_words(false);
    let options = options.word_separator(WordSeparator::Custom(words)).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options) + "\n"
}

/// A line for the config is one word, since TOML allows no break in it.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:jq = '[^']*'|(?:fields|set) = \{[^}]*\}|[^ ])+ *| +").expect("a fixed pattern")
    });
    Box::new(WORD.find_iter(line).map(|word| Word::from(word.as_str())))
}
