//! Paired differences, one to a row.

use super::parts::{Layout, difference_text, inference_text, slice_column};
use crate::domain::{Metric, Slice};
use crate::figures::Comparison;
use crate::gate::Report;
use crate::render::number::{self, Digits, NONE, p_value};
use crate::render::sheet::{Heading, Sheet, SheetBuilder};
use crate::render::view::View;

/// Above this, a README lists only the differences that are established.
const SHORT: usize = 12;

/// The columns that name each comparison, and its difference.
fn differences<'r>(
    report: &'r Report,
    rows: impl Iterator<Item = &'r Comparison>,
) -> SheetBuilder<(&'r Comparison, &'r Metric)> {
    let (plan, metrics) = (report.plan(), &report.grid().metrics);
    let mut sheet =
        Sheet::of(rows.filter_map(|row| Some((row, metrics.iter().find(|metric| metric.name == *row.metric)?))));
    sheet.views(|(row, metric)| View::pair(&row.a, &row.b).with("metric", &metric.name).slice(&row.slice));
    if plan.tools.len() == 1 {
        sheet.column(Heading::name("Tool"), |(row, _)| plan.tool_label(&row.a.tool));
        sheet.column(Heading::name("Model"), |(row, _)| plan.model_label(&row.a.model));
        sheet.column(Heading::name("Against"), |(row, _)| plan.model_label(&row.b.model));
    } else {
        sheet.column(Heading::model(), |(row, _)| plan.model_label(&row.a.model));
        sheet.column(Heading::name("Tool"), |(row, _)| plan.tool_label(&row.a.tool));
        sheet.column(Heading::name("Against"), |(row, _)| plan.tool_label(&row.b.tool));
    }
    if metrics.len() > 1 {
        sheet.column(Heading::name("Metric"), |(row, _)| &*row.metric);
    }
    slice_column(&mut sheet, |(row, _)| &row.slice);
    let title = format!("Difference ({} interval)", number::level(report.benchmark.confidence));
    sheet.column(Heading::words(title), |(row, metric)| difference_text(row, Digits::new(metric, plan), true));
    sheet
}

pub fn comparisons<'r>(report: &'r Report, rows: impl Iterator<Item = &'r Comparison>) -> Sheet {
    let mut sheet = differences(report, rows);
    sheet.column(Heading::number("n").leading_to(View::unlisted()), |(row, _)| {
        let clusters = report.grid().subset(&row.slice).and_then(|subset| subset.design.clusters());
        clusters.map_or_else(|| row.prompts.to_string(), |clusters| format!("{clusters} ({})", row.prompts))
    });
    sheet.column(Heading::number("p"), |(row, _)| row.inference.tested.map_or(NONE.to_owned(), |it| p_value(it.p)));
    sheet.column(Heading::number("Adjusted p"), |(row, _)| {
        row.inference.tested.map_or(NONE.to_owned(), |it| p_value(it.p_adjusted))
    });
    sheet.sparse(Heading::words("On these prompts"), |(row, metric)| {
        Some(inference_text(&row.these_prompts?, Digits::new(metric, report.plan()), true))
    });
    if sheet.items.iter().any(|(row, _)| row.these_prompts.is_some()) {
        sheet.note("On these prompts, the only chance is from run to run. That shows nothing about other prompts.");
    }
    let cells = report.figures.cells.iter().filter(|cell| cell.repeats > 1 && !sheet.items.is_empty());
    let doubts = std::collections::BTreeSet::from_iter(cells.filter_map(|cell| cell.repeats_doubt));
    for why in doubts.into_iter().filter(|_| sheet.items.iter().all(|(row, _)| row.slice.is_all())).collect::<Vec<_>>()
    {
        sheet.note(format!("A run-to-run interval is withheld where the repeats {why}."));
    }
    sheet.finish()
}

/// For a benchmark with no baseline, whose main table has no column of differences.
pub fn headline_comparisons(report: &Report, slice: &Slice, layout: Layout) -> Option<Sheet> {
    // A leaderboard's ranks say the same in less room.
    if report.plan().compared_baseline().is_some()
        || (layout != Layout::Block && report.is_ranking() && report.plan().models.len() > 2)
    {
        return None;
    }
    let metric = report.grid().metrics.first()?;
    let all: Vec<&Comparison> =
        report.figures.comparisons.iter().filter(|c| *c.metric == metric.name && *c.slice == *slice).collect();
    let shown = all.iter().copied().filter(|row| all.len() <= SHORT || row.inference.favours().is_some());
    let mut sheet = differences(report, shown).finish();
    match (all.len(), sheet.rows.len()) {
        (0, _) => return None,
        (pairs, 0) => sheet.note(format!("None of the {pairs} differences between pairs is established.")),
        (pairs, shown) if shown < pairs => {
            sheet.note(format!("The other {} differences between pairs are not established.", pairs - shown))
        }
        _ => {}
    }
    Some(sheet.at_most(4 * SHORT))
}
