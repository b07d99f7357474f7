//! The tables, as values that every format shares.

mod comparisons;
mod details;
mod headline;
mod judged;

use foldhash::HashMap;

pub use comparisons::{comparisons, headline_comparisons};
pub use details::{categories, completeness, costs, distribution, evidence, latency, scores};
pub use headline::{Width, headline, other_metrics};
pub use judged::{agreement, judges, preferences};

use super::doc::Text;
use super::number::{self, Digits, NONE};
use crate::domain::Metric;
use crate::figures::{Cell, CellId, Comparison, Score, Side, Spread};
use crate::gate::Report;

/// Marks a figure from fewer runs than it should have.
const PARTIAL: &str = "†";

/// The model's and the tool's names, which start most rows.
fn names(report: &Report, id: &CellId) -> [String; 2] {
    [report.plan().model_label(&id.model).to_owned(), report.plan().tool_label(&id.tool).to_owned()]
}

/// A cell with a gap has no mean, only the range it can still end in.
pub fn score_text(score: &Score, digits: Digits) -> String {
    match (&score.estimate, &score.possible) {
        (Some(estimate), _) => digits.estimate(estimate),
        (None, Some(range)) => format!("incomplete: may end {}", digits.range(range.low, range.high)),
        (None, None) => NONE.to_owned(),
    }
}

/// A difference that is not established leads with that, so that it never reads as a win.
pub fn difference_text(comparison: &Comparison, digits: Digits, with_interval: bool) -> Text {
    let Some(estimate) = &comparison.estimate else { return "incomplete".into() };
    let difference = digits.difference(estimate.mean);
    let interval = with_interval.then(|| digits.difference_range(estimate));
    match comparison.favours {
        Some(side) => {
            let verdict = Text::strong(format!("{}, {difference}", if side == Side::A { "better" } else { "worse" }));
            interval.into_iter().fold(verdict, |text, interval| text.then(format!(" ({interval})")))
        }
        None => match interval {
            Some(interval) => format!("not established ({difference}; {interval})").into(),
            None => "not established".into(),
        },
    }
}

/// Each cell's comparison with the baseline, on one metric and in one category or overall.
pub fn against_baseline<'r>(
    report: &'r Report,
    metric: &Metric,
    category: Option<&str>,
) -> HashMap<&'r CellId, &'r Comparison> {
    let applies = report.plan().baseline.is_some() && report.plan().tools.len() > 1;
    let wanted = |comparison: &&Comparison| {
        applies && comparison.metric == metric.name && comparison.category.as_deref() == category
    };
    report.figures.comparisons.iter().filter(wanted).map(|comparison| (&comparison.a, comparison)).collect()
}

/// Why a cell has no such figure.
fn absent(cell: &Cell) -> String {
    if cell.tally.runs.all_run() { "not recorded" } else { NONE }.to_owned()
}

/// `figure`, and how many runs it comes from if that is not all of them.
fn counted(figure: String, spread: &Spread) -> String {
    if spread.is_partial() { format!("{figure} {PARTIAL} ({} of {})", spread.runs, spread.of) } else { figure }
}

fn interval_header(report: &Report, metric: &Metric) -> String {
    let direction = if metric.better == crate::domain::Better::Lower { ", lower is better" } else { "" };
    format!("{} ({} interval{direction})", metric.name, number::level(report.benchmark.confidence))
}
