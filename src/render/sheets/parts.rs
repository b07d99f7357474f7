//! The columns and phrases that several tables have.

use foldhash::HashMap;

use crate::domain::{Amount, Metric, Slice};
use crate::figures::{CellFigures, CellId, Comparison, Inference, Rank, Score, Side, Spread, Summary};
use crate::gate::Report;
use crate::render::number::{Digits, NONE};
use crate::render::sheet::{Heading, Sheet, SheetBuilder};
use crate::render::text::Text;
use crate::render::view::View;
use crate::text::capitalised;

/// Marks a figure from fewer runs than it should have.
pub const PARTIAL: &str = "†";
pub const MARKED: &str =
    "A score is marked better or worse only where its difference from the baseline is established.";

pub const RANKED: &str = "A rank is by the mean. Its range holds every place that the tests of all pairs leave open.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// That of the `summary` and `category` blocks, whose bytes no release changes.
    Block,
    /// With ranks and cost.
    Full,
    /// For 100 columns of a terminal.
    Narrow,
}

impl Layout {
    pub fn is_wide(self) -> bool {
        self != Self::Narrow
    }
}

/// Starts a sheet whose rows are each about a cell, with its model and its tool.
pub fn per_cell<'r, T>(
    report: &Report,
    rows: impl IntoIterator<Item = (&'r CellFigures, T)>,
) -> SheetBuilder<(&'r CellFigures, T)> {
    let mut sheet = Sheet::of(rows);
    sheet.column(Heading::model(), |(cell, _)| report.plan().model_label(&cell.id.model).to_owned());
    sheet.column(Heading::name("Tool"), |(cell, _)| report.plan().tool_label(&cell.id.tool).to_owned());
    sheet.views(|(cell, _)| View::cell(&cell.id));
    sheet
}

/// For rows that are about values of one tag.
pub fn slice_column<R>(sheet: &mut SheetBuilder<R>, slice: impl Fn(&R) -> &Slice) {
    if let Some(tag) = sheet.items.iter().find_map(|row| slice(row).tag()).map(capitalised) {
        sheet.column(Heading::name(&tag), |row| slice(row).name().to_owned());
    }
}

/// What a heading calls an amount. The config may say what kind of tokens they are.
pub fn title(report: &Report, amount: &Amount) -> String {
    let label = report.benchmark.token_label.clone().filter(|_| amount == Amount::TOKENS);
    label.unwrap_or_else(|| capitalised(&amount.label))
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
    inference_text(&comparison.inference, digits, with_interval)
}

pub fn inference_text(inference: &Inference, digits: Digits, with_interval: bool) -> Text {
    let Some(estimate) = &inference.estimate() else { return "incomplete".into() };
    let difference = digits.difference(estimate.mean);
    let interval = with_interval.then(|| digits.difference_range(estimate));
    match inference.favours() {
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

/// Each cell's comparison with the baseline, on one metric and slice.
pub fn against_baseline<'r>(report: &'r Report, metric: &Metric, slice: &Slice) -> HashMap<&'r CellId, &'r Comparison> {
    let all = report.plan().compared_baseline().map_or(&[][..], |_| &report.figures.comparisons);
    let wanted = |comparison: &&Comparison| *comparison.slice == *slice && *comparison.metric == metric.name;
    all.iter().filter(wanted).map(|comparison| (&*comparison.a, comparison)).collect()
}

/// A score, followed by "better" or "worse" if its comparison establishes that.
pub fn marked(score: Text, comparison: Option<&&Comparison>) -> Text {
    match comparison.and_then(|comparison| comparison.inference.favours()) {
        Some(side) => score.then(" ").then(Text::strong(if side == Side::A { "better" } else { "worse" })),
        None => score,
    }
}

/// n: "50", "50×3", or where prompts come in clusters, "8 (50×3)".
pub fn size_text(report: &Report, (cell, summary): (&CellFigures, &Summary)) -> String {
    let prompts = summary.tally.runs.planned() / u64::from(cell.repeats);
    let runs =
        if report.plan().repeat_range().1 > 1 { format!("{prompts}×{}", cell.repeats) } else { prompts.to_string() };
    match report.grid().subset(&summary.slice).and_then(|subset| subset.design.clusters()) {
        Some(clusters) => format!("{clusters} ({runs})"),
        None => runs,
    }
}

/// The one figure that stands for an amount: the median of time and tokens, and the mean of the rest, which add up.
pub fn typical(amount: &Amount, spread: &Spread) -> f64 {
    if Amount::HEADLINE.contains(&amount) { spread.median } else { spread.mean }
}

/// "2 (1 to 5)", or the place alone when no other is possible.
pub fn rank_text(rank: Option<Rank>) -> Option<String> {
    Some(match rank? {
        Rank { place, best: Some(best), worst: Some(worst) } if best < worst => format!("{place} ({best} to {worst})"),
        Rank { place, best: None, .. } => format!("{place} (untested)"),
        Rank { place, .. } => place.to_string(),
    })
}

/// `figure`, and how many runs it comes from if that is not all of them.
pub fn counted(figure: String, spread: &Spread) -> String {
    if spread.is_partial() { format!("{figure} {PARTIAL} ({} of {})", spread.runs, spread.of) } else { figure }
}
