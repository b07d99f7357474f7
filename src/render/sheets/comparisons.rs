//! Paired differences, one to a row.

use super::difference_text;
use crate::figures::Comparison;
use crate::gate::Report;
use crate::render::doc::{Sheet, Text};
use crate::render::number::{self, Digits, NONE};
use crate::render::view::View;

/// Above this, a README lists only the differences that are established.
const SHORT: usize = 12;

pub fn comparisons<'c>(report: &Report, rows: impl Iterator<Item = &'c Comparison>) -> Sheet {
    let plan = report.plan();
    let of_models = plan.tools.len() == 1;
    let headers = if of_models { ["Tool", "Model", "Against"] } else { ["Model", "Tool", "Against"] };
    let difference = format!("Difference ({} interval)", number::level(report.benchmark.confidence));
    let mut sheet =
        Sheet::new(6, headers.into_iter().chain(["Metric", "Category", &difference, "n", "p", "Adjusted p"]));
    for comparison in rows {
        let Some(metric) = report.grid().metrics.iter().find(|metric| metric.name == comparison.metric) else {
            continue;
        };
        let (a, b) = (&comparison.a, &comparison.b);
        let names = match of_models {
            true => [plan.tool_label(&a.tool), plan.model_label(&a.model), plan.model_label(&b.model)],
            false => [plan.model_label(&a.model), plan.tool_label(&a.tool), plan.tool_label(&b.tool)],
        };
        let p = |p: Option<f64>| Text::from(p.map_or(NONE.to_owned(), number::p_value));
        let labels =
            names.into_iter().chain([&*metric.name, comparison.category.as_deref().unwrap_or(NONE)]).map(Text::from);
        let difference = difference_text(comparison, Digits::new(metric, plan), true);
        sheet.views.push(View::pair(a, b).with("metric", &metric.name).category(comparison.category.as_deref()));
        sheet.row(labels.chain([
            difference,
            comparison.prompts.to_string().into(),
            p(comparison.p),
            p(comparison.p_adjusted),
        ]));
    }
    if sheet.rows.iter().all(|row| row[4] == NONE.into()) {
        sheet.remove_column(4);
    }
    if report.grid().metrics.len() == 1 {
        sheet.remove_column(3);
    }
    sheet
}

/// For a benchmark with no baseline, whose main table has no column of differences.
pub fn headline_comparisons(report: &Report, category: Option<&str>) -> Option<Sheet> {
    let metric =
        report.grid().metrics.first().filter(|_| report.plan().baseline.is_none() || report.plan().tools.len() == 1)?;
    let all: Vec<&Comparison> = report
        .figures
        .comparisons
        .iter()
        .filter(|c| c.metric == metric.name && c.category.as_deref() == category)
        .collect();
    let mut sheet = comparisons(report, all.iter().copied().filter(|c| all.len() <= SHORT || c.favours.is_some()));
    for _ in ["n", "p", "Adjusted p"] {
        sheet.remove_column(sheet.columns.len() - 1);
    }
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
