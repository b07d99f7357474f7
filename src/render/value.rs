//! One figure of one cell, for a sentence or a badge. It takes along all that its row and its table would say.

use super::caveats::{self, Rates};
use super::figure::{self, Reading};
use super::number;
use crate::domain::{Figure, Outcome, PrintedFigure, Slice};
use crate::error::{Fatal, Result};
use crate::figures::CellFigures;
use crate::gate::{Disclosure, Publishable, Report};
use crate::text::suggest;

/// What a marker asks for. A tool or a model need not be named where there is only one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted {
    pub column: PrintedFigure,
    pub tool: Option<String>,
    pub model: Option<String>,
    pub slice: Slice,
}

pub struct Value {
    pub lead: String,
    /// What it is, and whose.
    pub subject: String,
    /// Its interval, n and failure rate, among others.
    pub facts: Vec<String>,
    pub simulated: bool,
    pub caveats: Vec<Disclosure>,
}

impl Value {
    pub fn new(publishable: Publishable<'_>, wanted: &Wanted) -> Result<Self> {
        let (report, Wanted { column, slice, .. }): (&Report, _) = (&publishable, wanted);
        let (plan, cells, index) = (report.plan(), &report.figures.cells, cell(report, wanted)?);
        let (cell, subset) = (&cells[index], report.grid().subset(slice).ok_or_else(|| no_slice(report, slice))?);
        let of_headline = PrintedFigure::of(figure::headline(report), column.percent);
        let column = if column.figure == Figure::Score {
            &PrintedFigure { figure: of_headline.figure.clone(), ..column.clone() }
        } else {
            column
        };
        let read = |column: &PrintedFigure| Reading::of_cells(report, column, slice, index..index + 1);
        let (reading, headline) = (read(column)?, read(&of_headline)?);
        let entry = reading.entries[0].as_ref().ok_or_else(|| {
            let cause = format!("asks for a figure that {} lacks, since {}", cell.id.tool, reading.lack);
            Fatal::new(cause, "Show another figure, or remove the block.")
        })?;
        if column.percent && reading.metric.is_some() && !entry.lead.ends_with('%') {
            let cause = format!("asks for {} in percent, but its scale is not 0 to 1 or 0 to 100", reading.name);
            return Err(Fatal::new(cause, "Remove `percent`."));
        }

        let level = number::level(report.benchmark.confidence);
        let interval = |ends: &String| format!("{level} interval {ends}");
        // A label must not pass one metric or statistic off as another.
        let is_the_only_score = column.figure == Figure::Score && report.grid().metrics.len() == 1;
        let label = column.label.as_ref().filter(|_| !is_the_only_score);
        let meaning = label.map(|label| format!("{label} is the {}", reading.name));
        let mut facts = Vec::from_iter(meaning.into_iter().chain(entry.remarks.iter().cloned()));
        // A figure with no interval of its own stands beside the headline's.
        facts.extend(entry.interval.as_ref().map(interval).or_else(|| {
            let it = headline.entries[0].as_ref()?;
            let remarks = String::from_iter(it.remarks.iter().map(|remark| format!(", {remark}")));
            Some(format!("{} {}, {}{remarks}", headline.name, it.lead, interval(it.interval.as_ref()?)))
        }));
        let compared =
            Vec::from_iter([cell].into_iter().chain(cells.iter().filter(|it| Some(&it.id) == entry.against)));
        facts.push(number::size(subset.prompts.len(), subset.design.clusters(), compared.iter().map(|it| it.repeats)));
        let rivals = plan.rivals().into_iter().find(|rivals| rivals.contains(&index) && column.figure == Figure::Rank);
        // A rank may be owed to a rival's failures.
        let failed = |it: &CellFigures| {
            it.whole().tally.runs.those(Outcome::is_failure) as f64 / it.whole().tally.runs.planned() as f64
        };
        let worst =
            rivals.clone().and_then(|rivals| cells[rivals].iter().max_by(|a, b| failed(a).total_cmp(&failed(b))));
        let failing = compared.iter().copied().chain(worst.filter(|it| failed(it) > failed(cell)));
        facts.push(caveats::failures(
            &Vec::from_iter(failing.filter_map(|it| rates(report, it, slice))),
            number::percent,
        ));

        let concerned = compared.iter().copied().chain(rivals.into_iter().flat_map(|rivals| &cells[rivals]));
        let within = slice.only().map(|only| format!(", {only}")).unwrap_or_default();
        let (tool, model) = (plan.tool_label(&cell.id.tool), plan.model_label(&cell.id.model));
        let name = column.label.as_ref().unwrap_or(&reading.name);
        let concerned = Vec::from_iter(concerned.map(|it| &it.id));
        let mut caveats = caveats::of_cells(report, &concerned);
        caveats.extend(
            Disclosure::untagged(plan, slice.tag()).into_iter().chain(caveats::of_cells_in(report, slice, &concerned)),
        );
        Ok(Self {
            lead: entry.lead.clone(),
            subject: format!("{name} of {tool} with {model}{within}"),
            facts,
            simulated: report.benchmark.simulated,
            caveats,
        })
    }

    /// The figure, and the rest in brackets.
    pub fn phrase(&self) -> String {
        let simulated = if self.simulated { "simulated data; " } else { "" };
        let caveats = String::from_iter(self.caveats.iter().map(|told| format!(" {}: {}", told.topic, told.text)));
        let stop = if caveats.is_empty() { "" } else { "." };
        format!("{} ({simulated}{}; {}{stop}{caveats})", self.lead, self.subject, self.facts.join("; "))
    }
}

fn rates<'r>(report: &'r Report, cell: &'r CellFigures, slice: &Slice) -> Option<Rates<'r>> {
    let (plan, tally) = (report.plan(), &cell.over(slice)?.tally);
    let id = if plan.is_leaderboard() { &cell.id.model } else { &cell.id.tool };
    Some((plan.rival_label(id), tally.error_rate, tally.timeout_rate))
}

fn cell(report: &Report, wanted: &Wanted) -> Result<usize> {
    let plan = report.plan();
    let tool = one_of("tool", wanted.tool.as_deref(), plan.tools.iter().map(|tool| &*tool.id).collect())?;
    let model = one_of("model", wanted.model.as_deref(), plan.models.iter().map(|model| &*model.id).collect())?;
    let found = report.figures.cells.iter().position(|cell| cell.id.tool == tool && cell.id.model == model);
    found.ok_or_else(|| Fatal::new(format!("is about {tool} with {model}, which is excluded"), "Remove the block."))
}

fn one_of<'a>(what: &str, named: Option<&'a str>, known: Vec<&'a str>) -> Result<&'a str> {
    match (named, &known[..]) {
        (Some(id), _) if known.contains(&id) => Ok(id),
        (Some(id), _) => Err(Fatal::new(format!("names the unknown or excluded {what} `{id}`"), suggest(id, known))),
        (None, &[only]) => Ok(only),
        (None, _) => Err(Fatal::new(
            format!("names no {what}, and a figure belongs to one tool with one model"),
            format!("Add one, as in `{what}=\"{}\"`.", known.first().unwrap_or(&"ID")),
        )),
    }
}

fn no_slice(report: &Report, slice: &Slice) -> Fatal {
    let (tag, value) = slice.tagged().unwrap_or_default();
    match figure::slices(report, tag) {
        Ok(known) if known.is_empty() => Fatal::new(format!("names a {tag}, and none has figures"), "Remove it."),
        Ok(known) => {
            Fatal::new(format!("names the unknown {tag} `{value}`"), suggest(value, known.iter().map(|it| it.name())))
        }
        Err(fault) => fault,
    }
}
