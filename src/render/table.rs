//! A table that the config lays out. It always has the model, n, an interval and the failure rates.

use std::cmp::Ordering;

use super::caveats;
use super::doc::Block;
use super::figure::{self, Reading, unbroken};
use super::number::{self, NONE};
use super::sheet::{Align, Heading, Sheet, SheetBuilder};
use super::sheets::size_text;
use super::summary::{self, labelled};
use super::text::Text;
use crate::domain::{Figure, Outcome, PrintedFigure, Slice, Sort, TableLayout};
use crate::error::Result;
use crate::figures::{CellFigures, Tally};
use crate::gate::{Publishable, Report, Topic};
use crate::text::{capitalised, count};

pub struct Table {
    pub in_sight: Vec<Block>,
    /// The method and the versions.
    pub folded: Vec<Block>,
}

/// `link` leads to the methodology. The error is that of a name in the layout.
pub fn table(report: Publishable<'_>, layout: &TableLayout, link: Option<&str>) -> Result<Table> {
    let mut draft = Draft::new(&report, order(&report, layout.sort.as_ref())?);
    let columns = columns(&report, layout)?;
    let ranks = columns.iter().take_while(|column| column.figure == Figure::Rank).count();
    draft.names(&columns[..ranks])?;
    // The columns of a tag may be many, and must not push the failure rates out of sight.
    let (split, whole): (Vec<&PrintedFigure>, Vec<&PrintedFigure>) =
        columns[ranks..].iter().partition(|column| column.by.is_some());
    whole.iter().try_for_each(|column| draft.add(column, Naming::Value))?;
    draft.counts();
    let naming = match split.iter().any(|column| column.by != split[0].by) {
        true => Naming::FigureAndTag,
        false if split.len() > 1 => Naming::Figure,
        false => Naming::Value,
    };
    split.iter().try_for_each(|column| draft.add(column, naming))?;
    if (layout.sort.is_some() || report.is_ranking()) && !columns.iter().any(|column| column.figure == Figure::Rank) {
        draft.note("The order of the rows establishes no difference.".to_owned());
    }

    let Draft { mut sheet, shared, notes, labels, .. } = draft;
    let shared = (!shared.is_empty()).then(|| format!("In every row: {}.", shared.join("; ")));
    for line in [shared.unwrap_or_default(), notes.join(" ")].into_iter().filter(|line| !line.is_empty()) {
        sheet.note(line);
    }
    let mut in_sight = Vec::from_iter(summary::simulated(&report));
    let is_folded = |topic: Topic| matches!(topic, Topic::Versions | Topic::Environment | Topic::Judge);
    in_sight.extend([Block::Table(sheet.finish()), Block::List(summary::told(&report, |topic| !is_folded(topic)))]);
    in_sight.extend(summary::limitations(&report));
    let mut folded = summary::provenance(&report, link);
    folded.extend((!labels.is_empty()).then(|| labelled("Columns", labels.join("; ") + ".")));
    folded.extend(summary::told(&report, is_folded));
    Ok(Table { in_sight, folded: vec![Block::List(folded)] })
}

/// Those that were asked for, with the headline where they would otherwise lack its interval.
fn columns(report: &Report, layout: &TableLayout) -> Result<Vec<PrintedFigure>> {
    let headline = PrintedFigure::of(figure::headline(report), layout.percent);
    let (mut shown, mut has_interval, mut rests_on_it) = (None, false, false);
    for column in layout.columns.iter().filter(|column| column.by.is_none()) {
        let reading = Reading::of(report, column, &Slice::All)?;
        let is_first_metric = reading.metric.is_some_and(|metric| Some(metric) == report.grid().metrics.first());
        shown = shown.or((column.figure == headline.figure || is_first_metric).then_some(column));
        has_interval |= reading.entries.iter().flatten().any(|entry| entry.interval.is_some());
        rests_on_it |= !matches!(column.figure, Figure::Named(_) | Figure::WinRate);
    }
    rests_on_it |= layout.columns.iter().any(|column| column.by.is_some() && column.figure == Figure::Difference);
    let mut columns = layout.columns.clone();
    if shown.is_none() && (rests_on_it || !has_interval) {
        let after_ranks = columns.iter().take_while(|column| column.figure == Figure::Rank).count();
        columns.insert(after_ranks, headline.clone());
    }
    let by = |tag: &String| PrintedFigure { by: Some(tag.clone()), ..shown.unwrap_or(&headline).clone() };
    columns.extend(layout.by.as_ref().map(by));
    Ok(columns)
}

/// Cells are sorted only among those that they compete with, and one with no such figure comes last.
fn order(report: &Report, sort: Option<&Sort>) -> Result<Vec<usize>> {
    let mut cells = report.standings();
    let Some(Sort { figure, descending }) = sort else { return Ok(cells) };
    let reading = Reading::of(report, &PrintedFigure::of(figure.clone(), false), &Slice::All)?;
    let value = |cell: usize| {
        let is_level = *figure == Figure::Difference && report.figures.cells[cell].baseline;
        let value = reading.entries[cell].as_ref().map(|entry| entry.value).or(is_level.then_some(0.0));
        // Equal means may differ in their last bits, and should keep the plan's order.
        value.map_or(f64::INFINITY, |value| (if *descending { -value } else { value } * 1e12).round())
    };
    for rivals in report.plan().rivals() {
        cells[rivals].sort_by(|&a, &b| value(a).partial_cmp(&value(b)).unwrap_or(Ordering::Equal));
    }
    Ok(cells)
}

/// What the heading of a tag's column must name beside the value, to be told from the others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Value,
    Figure,
    FigureAndTag,
}

struct Draft<'r> {
    report: &'r Report,
    /// Its items are the indices of cells.
    sheet: SheetBuilder<usize>,
    /// What is the same in every row.
    shared: Vec<String>,
    notes: Vec<String>,
    /// What each label stands for.
    labels: Vec<String>,
}

impl<'r> Draft<'r> {
    fn new(report: &'r Report, cells: Vec<usize>) -> Self {
        Self { report, sheet: Sheet::of(cells), shared: Vec::new(), notes: Vec::new(), labels: Vec::new() }
    }

    fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    /// A column, unless it is the same in every row. Its `phrase` then goes under the table.
    fn unless_shared(
        &mut self,
        heading: Heading,
        text: impl Fn(&CellFigures) -> String,
        phrase: impl Fn(&str) -> String,
    ) {
        let cells = &self.report.figures.cells;
        match cells.first().map(&text).filter(|first| cells.iter().all(|cell| text(cell) == *first)) {
            Some(same) => self.shared.push(phrase(&same)),
            None => self.sheet.column(heading, |&cell| text(&cells[cell])),
        }
    }

    /// `ranks` stand after the group that a row is in, and before its own name.
    fn names(&mut self, ranks: &[PrintedFigure]) -> Result<()> {
        let (plan, cells) = (self.report.plan(), &self.report.figures.cells);
        let model = |cell: &CellFigures| plan.model_label(&cell.id.model).to_owned();
        let tool = |cell: &CellFigures| plan.tool_label(&cell.id.tool).to_owned();
        match plan.is_leaderboard() {
            true => self.unless_shared(Heading::name("Tool"), tool, |name| format!("tool {name}")),
            false => self.unless_shared(Heading::model(), model, |name| format!("model {name}")),
        }
        ranks.iter().try_for_each(|column| self.add(column, Naming::Value))?;
        match plan.is_leaderboard() {
            true => self.sheet.column(Heading::name("Model"), |&cell| model(&cells[cell])),
            false => self.sheet.column(Heading::name("Tool"), |&cell| tool(&cells[cell])),
        }
        Ok(())
    }

    fn counts(&mut self) {
        let (report, cells) = (self.report, &self.report.figures.cells);
        let whole = &report.grid().subsets[0];
        let size = number::size(whole.prompts.len(), whole.design.clusters(), cells.iter().map(|cell| cell.repeats));
        self.unless_shared(
            Heading::number("n"),
            |cell| size_text(report, (cell, cell.whole())),
            |_| format!("n = {size}"),
        );
        let mut rate = |noun: &str, rate: fn(&Tally) -> Option<f64>| {
            let text =
                |cell: &CellFigures| rate(&cell.whole().tally).map_or("not recorded".to_owned(), number::percent);
            self.unless_shared(Heading::number(capitalised(noun)), text, |same| format!("{noun} {same}"));
        };
        rate("errors", |tally| tally.error_rate);
        rate("timeouts", |tally| tally.timeout_rate);
    }

    fn add(&mut self, column: &PrintedFigure, naming: Naming) -> Result<()> {
        let (report, whole) = (self.report, Reading::of(self.report, column, &Slice::All)?);
        let title = column.label.as_ref().unwrap_or(&whole.title);
        let qualified = whole
            .qualifier
            .as_ref()
            .map_or(title.clone(), |more| format!("{title} ({})", more.replace("% ", "%\u{A0}")));
        let meaning = column.label.as_ref().map(|label| format!("{label} is the {}", whole.name));
        self.labels.extend(meaning.filter(|meaning| !whole.is_empty() && !self.labels.contains(meaning)));
        let Some(tag) = column.by.as_ref().filter(|_| !whole.is_empty()) else {
            self.show(qualified, title, column, &whole, &Slice::All);
            return Ok(());
        };
        let slices = figure::slices(report, tag)?;
        if column.figure == Figure::Rank {
            self.note(format!("“{title}” by {tag} is left out, since ranks are of all prompts."));
            return Ok(());
        }
        let subsets = || slices.iter().filter_map(|slice| report.grid().subset(slice));
        for subset in subsets() {
            let size = number::size(subset.prompts.len(), subset.design.clusters(), std::iter::empty());
            let value = subset.slice.name();
            let name = match naming {
                Naming::FigureAndTag => format!("{title} for {tag} {value}"),
                Naming::Figure | Naming::Value => format!("{title} for {value}"),
            };
            let heading = format!("{} ({})", if naming == Naming::Value { value } else { &name }, unbroken(&size));
            self.show(heading, &name, column, &Reading::of(report, column, &subset.slice)?, &subset.slice);
        }
        let untagged = report.plan().prompts.len() - subsets().map(|subset| subset.prompts.len()).sum::<usize>();

        match slices.is_empty() {
            true => self.note(format!("The columns by {tag} are left out, since no {tag} has figures.")),
            false => self.note(format!("The columns by {tag} give {qualified}.")),
        }
        if untagged > 0 && !slices.is_empty() {
            self.note(format!("They leave out {} with no {tag}.", count(untagged, "prompt")));
        }
        Ok(())
    }

    fn show(&mut self, heading: String, name: &str, column: &PrintedFigure, reading: &Reading<'_>, slice: &Slice) {
        if reading.is_empty() {
            return self.note(format!("“{name}” is left out, since {}.", reading.lack));
        }
        let cells = &self.report.figures.cells;
        let is_baseline = |cell: usize| column.figure == Figure::Difference && cells[cell].baseline;
        let has_interval = reading.entries.iter().flatten().any(|entry| entry.interval.is_some());
        let is_phrase = has_interval || column.figure == Figure::Rank;
        let heading = Heading::words(heading).aligned(if is_phrase { Align::Left } else { Align::Right });
        self.sheet.column(heading, |&cell| match &reading.entries[cell] {
            Some(entry) => entry.in_table.clone().then(failed_within(&cells[cell], slice)),
            None if is_baseline(cell) => Text::from("baseline").then(failed_within(&cells[cell], slice)),
            None => Text::from(NONE),
        });
        if (0..cells.len()).any(|cell| reading.entries[cell].is_none() && !is_baseline(cell)) {
            self.note(format!("“{name}” is {NONE} where {}.", reading.lack));
        }
        caveats::of_part(self.report, slice).into_iter().for_each(|it| self.note(it.text));
        reading.notes.iter().for_each(|note| self.note(note.clone()));
    }
}

/// A row's failure rates are over all the prompts, and would hide that its failures fall on a few.
fn failed_within(cell: &CellFigures, slice: &Slice) -> String {
    let tally = cell.over(slice).map(|summary| &summary.tally).filter(|_| !slice.is_all());
    let failed = tally.map(|it| it.runs.those(Outcome::is_failure) as f64 / it.runs.planned() as f64);
    failed.filter(|&share| share > 0.0).map(|share| format!(", {} failed", number::percent(share))).unwrap_or_default()
}
