//! The main table: one row for each tool and model.

use super::{PARTIAL, absent, against_baseline, counted, difference_text, interval_header, names, score_text};
use crate::figures::{Cell, Side};
use crate::gate::Report;
use crate::render::doc::{Align, Sheet, Text};
use crate::render::number::{self, Digits, NONE};
use crate::render::view::View;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Full,
    /// For 100 columns of a terminal.
    Narrow,
}

/// For the whole benchmark, or for one category. The rows are those of `report.figures.cells`.
pub fn headline(report: &Report, category: Option<&str>, width: Width) -> Sheet {
    let (plan, full) = (report.plan(), width == Width::Full);
    let metric = report.grid().metrics.first().map(|metric| (metric, Digits::new(metric, plan)));
    let differences = metric.map(|(metric, _)| against_baseline(report, metric, category)).unwrap_or_default();
    let label = report.benchmark.token_label.as_deref();
    let (mut sheet, all) = (Sheet::new(2, ["Model", "Tool"]), View::default);
    if let Some((metric, _)) = metric {
        sheet.column(if full { interval_header(report, metric) } else { metric.name.clone() }, Align::Left, all());
    }
    if let Some(baseline) = plan.baseline.filter(|_| !differences.is_empty()) {
        let header = if full { "Against the baseline" } else { "vs baseline" };
        sheet.column(header, Align::Left, all().with("against", &plan.tools[baseline].id));
    }
    sheet.column("n", Align::Right, all());
    sheet.column("Errors", Align::Right, all().outcome("errors"));
    sheet.column("Timeouts", Align::Right, all().outcome("timeout"));
    sheet.column(if full { "Latency, median / p95" } else { "Latency" }, Align::Right, all().slowest_first());
    let tokens = if full { format!("{}, median", label.unwrap_or("Tokens")) } else { "Tokens".to_owned() };
    sheet.column(tokens, Align::Right, all());
    for cell in &report.figures.cells {
        sheet.views.push(View::cell(&cell.id).category(category));
        let part = category.and_then(|name| cell.category_runs.get(name));
        let (tally, latency, tokens) = part.map_or((&cell.tally, &cell.latency_ms, &cell.tokens), |part| {
            (&part.tally, &part.latency_ms, &part.tokens)
        });
        let mut row: Vec<Text> = names(report, &cell.id).map(Text::from).into();
        if let Some((metric, digits)) = metric {
            let scores = category.map_or(Some(&cell.metrics), |name| cell.categories.get(name));
            row.push(score_cell(
                cell,
                scores.and_then(|scores| scores.get(&metric.name)).map(|score| match score.possible {
                    Some(range) if !full => format!("may end {}", digits.range(range.low, range.high)),
                    _ => score_text(score, digits),
                }),
            ));
            if !differences.is_empty() {
                let other = if cell.baseline { "baseline" } else { NONE };
                row.push(
                    differences
                        .get(&cell.id)
                        .map_or(other.into(), |comparison| difference_text(comparison, digits, full)),
                );
            }
        }
        let prompts = tally.runs.planned() / u64::from(plan.repeats);
        let lacking = || if full { absent(cell) } else { NONE.to_owned() };
        let rate = |rate: Option<f64>| rate.map_or_else(lacking, number::percent);
        let flagged = |figure: String, spread: &crate::figures::Spread| match full {
            true => counted(figure, spread),
            false => figure + if spread.is_partial() { PARTIAL } else { "" },
        };
        let p95 = |p95: f64| if full { format!(" / {}", number::duration(p95)) } else { String::new() };
        row.extend(
            [
                if plan.repeats > 1 { format!("{prompts}×{}", plan.repeats) } else { prompts.to_string() },
                rate(tally.error_rate),
                rate(tally.timeout_rate),
                latency.all.map_or_else(lacking, |spread| {
                    flagged(number::duration(spread.median) + &p95(spread.p95), &spread)
                }),
                match tokens.exact {
                    Some(spread) => flagged(number::whole(spread.median), &spread),
                    None if tokens.approximate > 0 && tally.runs.all_run() => {
                        if full { "approximate only" } else { "approx." }.to_owned()
                    }
                    None if tally.runs.those(crate::domain::Outcome::is_answer) == 0 => NONE.to_owned(),
                    None => lacking(),
                },
            ]
            .map(Text::from),
        );
        sheet.rows.push(row);
        if [latency.all, tokens.exact].iter().flatten().any(|spread| spread.is_partial()) {
            sheet.note(format!("{PARTIAL} From fewer runs than it should be: the others have an approximate value or none. It supports no claim."));
        }
        if !full && tally.runs.all_run() && (tally.error_rate.is_none() || tally.timeout_rate.is_none()) {
            sheet.note(format!("A rate shown as {NONE} was not recorded."));
        }
        if !full && metric.is_some() && !cell.complete {
            sheet.note("An incomplete cell has no mean, only the range that it may end in.");
        }
        for reason in &cell.unavailable_reasons {
            sheet.note(format!(
                "{} was unavailable with {}: {reason}",
                plan.tool_label(&cell.id.tool),
                plan.model_label(&cell.id.model)
            ));
        }
    }
    if let Some(label) = label.filter(|_| !full) {
        sheet.note(format!("Tokens are the median of {label}."));
    }
    sheet
}

fn score_cell(cell: &Cell, text: Option<String>) -> Text {
    let never_tried = cell.tally.runs.of(crate::domain::Outcome::Unavailable) == cell.tally.runs.planned();
    if never_tried { "unavailable".into() } else { text.unwrap_or_else(|| NONE.to_owned()).into() }
}

/// The metrics after the first, side by side.
pub fn other_metrics(report: &Report, category: Option<&str>) -> Option<Sheet> {
    let metrics = report.grid().metrics.get(1..).filter(|rest| !rest.is_empty())?;
    let mut sheet = Sheet::new(2, ["Model", "Tool"]);
    for metric in metrics {
        let lower = if metric.better == crate::domain::Better::Lower { " (lower is better)" } else { "" };
        sheet.column(format!("{}{lower}", metric.name), Align::Left, View::default().with("metric", &metric.name));
    }
    let differences: Vec<_> = metrics.iter().map(|metric| against_baseline(report, metric, category)).collect();
    for cell in &report.figures.cells {
        let scores = category.map_or(Some(&cell.metrics), |name| cell.categories.get(name));
        let each = metrics.iter().zip(&differences).map(|(metric, differences)| {
            let text = score_cell(
                cell,
                scores
                    .and_then(|scores| scores.get(&metric.name))
                    .map(|score| score_text(score, Digits::new(metric, report.plan()))),
            );
            match differences.get(&cell.id).and_then(|comparison| comparison.favours) {
                Some(side) => text.then(" ").then(Text::strong(if side == Side::A { "better" } else { "worse" })),
                None => text,
            }
        });
        sheet.views.push(View::cell(&cell.id).category(category));
        sheet.row(names(report, &cell.id).map(Text::from).into_iter().chain(each));
    }
    if differences.iter().any(|differences| !differences.is_empty()) {
        sheet.note("A score is marked better or worse only where its difference from the baseline is established.");
    }
    Some(sheet)
}
