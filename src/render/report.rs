//! `report.md`: the answer first, then every figure.

use super::doc::Block;
use super::left_out::{LeftOut, Part};
use super::number::NONE;
use super::sheet::{Role, Sheet};
use super::sheets::{self, Layout};
use super::summary;
use super::text::Text;
use crate::domain::Slice;
use crate::gate::{Disclosure, Report};
use crate::text::{count, list};

/// Rows of one table.
const ROWS: usize = 400;
pub const NOT_RECORDED: &str = "not recorded";

/// The long parts, which `report.html` shows too.
pub struct Sections {
    pub results: Vec<Block>,
    pub details: Vec<Block>,
    pub provenance: Vec<Block>,
}

impl Sections {
    pub fn new(report: &Report) -> Self {
        Self { results: results(report), details: details(report), provenance: provenance(report) }
    }
}

/// The first of the `charts` follows the main table.
pub fn markdown(report: &Report, sections: &Sections, charts: Vec<Block>) -> String {
    let mut head = vec![Block::Heading(1, title(report))];
    head.extend(summary::simulated(report));
    head.extend(answer(report));
    head.extend(super::claims::blocks(report));
    head.push(Block::Heading(2, "Results".to_owned()));
    let mut charts = charts.into_iter().peekable();
    let mut pictures = Vec::from_iter(charts.next());
    let page = Text::link("report.html", "report.html");
    pictures.push(Block::Paragraph(page.then(" leads from each figure to the runs behind it.")));
    pictures.extend(charts.peek().map(|_| Block::Heading(2, "Charts".to_owned())));
    pictures.extend(charts);
    super::markdown::file(
        [&head, &sections.results, &pictures, &sections.details, &sections.provenance].into_iter().flatten(),
    )
}

pub fn title(report: &Report) -> String {
    format!("{}{}", report.benchmark.name, if report.publishable().is_some() { "" } else { " (draft)" })
}

/// The tables of the summary.
fn results(report: &Report) -> Vec<Block> {
    let shown = |block| match block {
        Block::Table(sheet) => without_blanks(sheet.at_most(ROWS)),
        other => vec![other],
    };
    summary::tables(report, &Slice::All, Layout::Full).into_iter().flat_map(shown).collect()
}

/// A table in which nothing but n was recorded becomes a sentence. Only ranks are worth keeping it for.
fn without_blanks(mut sheet: Sheet) -> Vec<Block> {
    let (unrecorded, none) = (Text::from(NOT_RECORDED), Text::from(NONE));
    let is_figure =
        |&column: &usize| sheet.headings[column].role == Role::Figure && sheet.headings[column].title != "n";
    let figures = Vec::from_iter((0..sheet.headings.len()).filter(is_figure));
    let texts = || sheet.rows.iter().flat_map(|row| figures.iter().map(move |&column| &row[column]));
    if !texts().any(|text| *text == unrecorded) || texts().any(|text| *text != unrecorded && *text != none) {
        return vec![Block::Table(sheet)];
    }
    let titles = figures.iter().map(|&column| sheet.headings[column].title.split(',').next().unwrap_or_default());
    sheet.note(format!("Not recorded for any run: {}.", list(titles.map(str::to_lowercase), figures.len())));
    if !sheet.headings.iter().any(|heading| heading.title == "Rank") {
        return sheet.notes.into_iter().map(Block::Paragraph).collect();
    }
    for &column in figures.iter().rev() {
        sheet.headings.remove(column);
        sheet.rows.iter_mut().for_each(|row| _ = row.remove(column));
    }
    vec![Block::Table(sheet)]
}

/// Publishable or not, and why.
pub fn answer(report: &Report) -> Vec<Block> {
    let planned: u64 = report.figures.cells.iter().map(|cell| cell.whole().tally.runs.planned()).sum();
    let banner = match report.publishable() {
        Some(_) => Text::strong("Publishable.")
            .then(format!(" The plan has {}, and every one is accounted for.", count(planned, "run"))),
        None => Text::strong("Draft: not publishable.").then(" Quote no figure from here until these are mended:"),
    };
    vec![Block::Banner(banner), summary::findings(report.findings.iter().filter(|finding| finding.blocks()))]
}

/// A section for each kind of figure that there is data for.
fn details(report: &Report) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut section = |title: String, sheets: Vec<Option<Sheet>>| {
        let tables: Vec<Block> = sheets
            .into_iter()
            .flatten()
            .filter(|sheet| !sheet.rows.is_empty())
            .map(|sheet| Block::Table(sheet.at_most(ROWS)))
            .collect();
        if !tables.is_empty() {
            blocks.push(Block::Heading(2, title));
            blocks.extend(tables);
        }
    };
    let tags = || report.plan().tags.iter().filter(|tag| report.grid().subsets_of(Some(tag)).len() > 1);
    let left_out = LeftOut::of(report);
    let noted = |mut sheet: Sheet, tag: &str| {
        sheet.notes.extend(Disclosure::untagged(report.plan(), Some(tag)).map(|it| Text::from(it.text)));
        sheet
    };
    let cut =
        |sheet: Option<Sheet>, part: Part, tag: &str| Some(noted(sheet?.cut(ROWS, &left_out.place(part, tag)), tag));
    section("Outcomes".to_owned(), vec![Some(sheets::completeness(report))]);
    for metric in &report.grid().metrics {
        section(
            format!("Scores: {}", metric.name),
            [
                Some(sheets::scores(report, metric)),
                sheets::pass_curve(report, metric),
                sheets::distribution(report, metric),
            ]
            .into_iter()
            .chain(tags().map(|tag| cut(sheets::by_tag(report, metric, tag), Part::Figures, tag)))
            .collect(),
        );
    }
    let comparisons = &report.figures.comparisons;
    section(
        "Paired differences".to_owned(),
        vec![Some(sheets::comparisons(report, comparisons.iter().filter(|c| c.slice.is_all())))],
    );
    for tag in tags() {
        let is_of_tag = |slice: &Slice| slice.tag() == Some(tag);
        // There may be a million, so only those that are shown are put into words.
        let rows = comparisons.iter().filter(|c| is_of_tag(&c.slice));
        let (shown, rest) = (sheets::comparisons(report, rows.clone().take(ROWS)), rows.skip(ROWS).count());
        let differences = shown.lacking(rest, &left_out.place(Part::Comparisons, tag));
        section(format!("Paired differences by {tag}"), vec![Some(noted(differences, tag))]);
        let preferences = cut(sheets::preferences(report, is_of_tag, Layout::Full), Part::Comparisons, tag);
        section(format!("Preferences by {tag}"), vec![preferences]);
    }
    section("Judges".to_owned(), sheets::judging(report).into_iter().map(Some).collect());
    section("Latency".to_owned(), vec![Some(sheets::latency(report))]);
    section("Tokens and cost".to_owned(), vec![Some(sheets::costs(report))]);
    for amount in &report.grid().amounts {
        let by_tag = tags().map(|tag| cut(sheets::measure_by_tag(report, amount, tag), Part::Figures, tag));
        let whole = [sheets::measure(report, amount), sheets::ratios(report, amount)].map(Some);
        section(format!("Measure: {}", amount.label), whole.into_iter().chain(by_tag).collect());
    }
    section("Evidence".to_owned(), vec![Some(sheets::evidence(report))]);
    blocks
}

/// The method, versions, hashes, limitations and warnings.
fn provenance(report: &Report) -> Vec<Block> {
    let mut items = summary::disclosures(report, summary::methodology_link(report));
    for (name, hash) in
        [("plan", &report.hashes.plan), ("prompts", &report.hashes.prompts), ("rubric", &report.hashes.rubric)]
    {
        items.push(Text::strong(format!("SHA-256 of the {name}:")).then(" ").then(Text::code(hash)));
    }
    let mut blocks = vec![Block::Heading(2, "Method and disclosures".to_owned()), Block::List(items)];
    if !report.limitations.is_empty() {
        blocks.push(Block::Heading(2, "Limitations".to_owned()));
        blocks.push(Block::List(report.limitations.iter().map(|text| summary::with_code(text)).collect()));
    }
    if report.findings.iter().any(|finding| !finding.blocks()) {
        blocks.push(Block::Heading(2, "Warnings".to_owned()));
        blocks.push(summary::findings(report.findings.iter().filter(|finding| !finding.blocks())));
    }
    blocks
}
