//! The main table: one row for each tool and model.

use super::parts::{
    Layout, MARKED, PARTIAL, RANKED, against_baseline, counted, difference_text, marked, per_cell, rank_text,
    score_text, size_text, title, typical,
};
use crate::domain::{Amount, Better, Metric, Outcome, Over, Slice, Unit};
use crate::figures::{CellFigures, Summary};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, Digits, NONE};
use crate::render::sheet::{Heading, Sheet, SheetBuilder};
use crate::render::text::Text;
use crate::render::view::View;
use crate::text::capitalised;

type CellOver<'r> = (&'r CellFigures, &'r Summary);

fn cells_over<'r>(report: &'r Report, slice: &Slice) -> impl Iterator<Item = CellOver<'r>> {
    report.figures.cells.iter().filter_map(move |cell| Some((cell, cell.over(slice)?)))
}

pub fn headline(report: &Report, slice: &Slice, layout: Layout) -> Sheet {
    let (plan, full, all) = (report.plan(), layout.is_wide(), View::default);
    let mut sheet = named(report, slice, layout);
    sheet.views(|(cell, _)| View::cell(&cell.id).slice(slice));
    if let Some(metric) = report.grid().metrics.first() {
        score_columns(&mut sheet, report, metric, slice, layout);
    }
    sheet.column(Heading::number("n"), |(cell, summary)| size_text(report, (cell, summary)));
    let rate = |cell, rate: Option<f64>| rate.map_or_else(|| lacking(cell, layout), number::percent);
    sheet.column(Heading::number("Errors").leading_to(all().outcome("errors")), |(cell, it)| {
        rate(cell, it.tally.error_rate)
    });
    sheet.column(Heading::number("Timeouts").leading_to(all().outcome("timeout")), |(cell, it)| {
        rate(cell, it.tally.timeout_rate)
    });
    for &amount in Amount::HEADLINE.iter().filter(|amount| full || report.grid().amounts.contains(amount)) {
        let heading = Heading::number(match (layout, &amount.unit) {
            (Layout::Narrow, _) => capitalised(&amount.label),
            (_, Unit::Milliseconds) => format!("{}, median / p95", title(report, amount)),
            _ => format!("{}, median", title(report, amount)),
        });
        let runs = if amount == Amount::LATENCY { all().slowest_first() } else { all().measure(amount) };
        sheet.column(heading.leading_to(runs), |&row| amount_text(row, amount, layout));
    }
    let has_cost = layout != Layout::Block && report.grid().amounts.contains(Amount::COST);
    if has_cost {
        sheet.column(
            Heading::number(if full { "Cost, mean" } else { "Cost" }).leading_to(all().measure(Amount::COST)),
            |&row| amount_text(row, Amount::COST, layout),
        );
    }
    if has_cost && !full {
        sheet.note("Cost is the mean of a run.");
    }
    let amounts = || Amount::HEADLINE.iter().copied().chain(has_cost.then_some(Amount::COST));
    // Cold starts that every cell has alike favour none. One run in twenty sets a p95.
    let cold = cells_over(report, slice)
        .map(|(_, it)| it.usage(Amount::LATENCY).marked.cold as f64 / it.tally.runs.planned() as f64);
    let (least, most) = cold.fold((1.0_f64, 0.0_f64), |(least, most), share| (least.min(share), most.max(share)));
    let is_unevenly_cold = most - least >= 0.05 - 1e-9;
    for (cell, summary) in cells_over(report, slice) {
        let tally = &summary.tally;
        if amounts().any(|amount| summary.usage(amount).all.is_some_and(|spread| spread.is_partial())) {
            sheet.note(format!("{PARTIAL} From fewer runs than it should be: the others have an approximate value or none. It supports no claim."));
        }
        if !full && tally.runs.all_run() && (tally.error_rate.is_none() || tally.timeout_rate.is_none()) {
            sheet.note(format!("A rate shown as {NONE} was not recorded."));
        }
        if !full && !report.grid().metrics.is_empty() && !cell.complete {
            sheet.note("An incomplete cell has no mean, only the range that it may end in.");
        }
        let (tool, model) = (plan.tool_label(&cell.id.tool), plan.model_label(&cell.id.model));
        for amount in amounts() {
            let told = caveats::of_amount(summary.usage(amount).marked, is_unevenly_cold);
            if !told.is_empty() {
                sheet.note(format!("{} of {tool} with {model}: {}.", capitalised(&amount.label), told.join(", ")));
            }
        }
        cell.unavailable_reasons
            .iter()
            .for_each(|why| sheet.note(format!("{tool} was unavailable with {model}: {why}")));
    }
    if !full && let Some(label) = &report.benchmark.token_label {
        sheet.note(format!("Tokens are the median of {label}."));
    }
    sheet.finish()
}

/// Starts the table with the columns that say who each row is, and where it stands.
fn named<'r>(report: &'r Report, slice: &Slice, layout: Layout) -> SheetBuilder<CellOver<'r>> {
    let plan = report.plan();
    if layout == Layout::Block {
        return per_cell(report, cells_over(report, slice));
    }
    // With no baseline to stand first, ranked tools are in order too.
    let by_merit =
        plan.baseline.is_none() && plan.tools.len() > 2 && report.figures.cells.iter().any(|cell| cell.rank.is_some());
    let order = if by_merit { report.by_merit() } else { report.standings() };
    let cells = order.into_iter().map(|cell| &report.figures.cells[cell]);
    let mut sheet = Sheet::of(cells.filter_map(|cell| Some((cell, cell.over(slice)?))));
    if !plan.is_leaderboard() {
        sheet.column(Heading::model(), |(cell, _)| plan.model_label(&cell.id.model));
    }
    // Two tools are ranked by their difference, and a terminal has no room for both among more.
    let has_room = layout.is_wide() || plan.compared_baseline().is_none();
    let is_ranked = report.is_ranking() || (has_room && plan.tools.len() > 2);
    if is_ranked && slice.is_all() && sheet.items.iter().any(|(cell, _)| cell.rank.is_some()) {
        sheet.sparse(Heading::name("Rank"), |(cell, _)| rank_text(cell.rank));
        sheet.note(if report.grid().metrics.is_empty() {
            RANKED.replace("the mean", "the win rate")
        } else {
            RANKED.to_owned()
        });
    }
    if plan.is_leaderboard() {
        sheet.column(Heading::name("Model"), |(cell, _)| plan.model_label(&cell.id.model));
        sheet.note(format!("Every model ran with {}.", plan.tools[0].label()));
    } else {
        sheet.column(Heading::name("Tool"), |(cell, _)| plan.tool_label(&cell.id.tool));
    }
    sheet
}

fn score_columns(
    sheet: &mut SheetBuilder<CellOver<'_>>,
    report: &Report,
    metric: &Metric,
    slice: &Slice,
    layout: Layout,
) {
    let (plan, full) = (report.plan(), layout.is_wide());
    let (digits, level) = (Digits::new(metric, plan), number::level(report.benchmark.confidence));
    let direction = if metric.better == Better::Lower { ", lower is better" } else { "" };
    let title = if full { format!("{} ({level} interval{direction})", metric.name) } else { metric.name.clone() };
    sheet.column(Heading::words(title), |&row| score(row, metric, digits, layout));
    if !full && metric.better == Better::Lower {
        sheet.note(format!("A lower {} is better.", metric.name));
    }
    let differences = against_baseline(report, metric, slice);
    if !differences.is_empty()
        && let Some(baseline) = plan.compared_baseline()
    {
        let heading = Heading::words(if full { "Against the baseline" } else { "vs baseline" });
        sheet.column(heading.leading_to(View::default().with("against", &baseline.to_owned())), |(cell, _)| {
            match differences.get(&cell.id) {
                Some(comparison) => difference_text(comparison, digits, full),
                None => if cell.baseline { "baseline" } else { NONE }.into(),
            }
        });
    }
}

fn score((cell, summary): CellOver<'_>, metric: &Metric, digits: Digits, layout: Layout) -> Text {
    let runs = cell.whole().tally.runs;
    match summary.scores.get(&metric.name).map(|score| (score, score.possible)) {
        _ if runs.of(Outcome::Unavailable) == runs.planned() => "unavailable".into(),
        Some((_, Some(range))) if layout == Layout::Narrow => {
            format!("may end {}", digits.range(range.low, range.high)).into()
        }
        Some((score, _)) => score_text(score, digits).into(),
        None => NONE.into(),
    }
}

fn amount_text((cell, summary): CellOver<'_>, amount: &Amount, layout: Layout) -> String {
    let (usage, runs, full) = (summary.usage(amount), summary.tally.runs, layout.is_wide());
    let shown = |value: f64| number::amount(&amount.unit, value);
    match usage.all {
        Some(spread) if !full => shown(typical(amount, &spread)) + if spread.is_partial() { PARTIAL } else { "" },
        Some(spread) if amount.unit == Unit::Milliseconds => {
            counted(format!("{} / {}", shown(spread.median), shown(spread.p95)), &spread)
        }
        Some(spread) => counted(shown(typical(amount, &spread)), &spread),
        None if usage.approximate > 0 && runs.all_run() => if full { "approximate only" } else { "approx." }.to_owned(),
        None if amount.over == Over::Answers && runs.those(Outcome::is_answer) == 0 => NONE.to_owned(),
        None => lacking(cell, layout),
    }
}

/// What stands where a cell has no such figure.
fn lacking(cell: &CellFigures, layout: Layout) -> String {
    if layout.is_wide() && cell.whole().tally.runs.all_run() { "not recorded" } else { NONE }.to_owned()
}

/// The metrics after the first: side by side, or each in a row if they would not fit.
pub fn other_metrics(report: &Report, slice: &Slice, layout: Layout) -> Option<Sheet> {
    let metrics = report.grid().metrics.get(1..).filter(|rest| !rest.is_empty())?;
    let differences: Vec<_> = metrics.iter().map(|metric| against_baseline(report, metric, slice)).collect();
    let title =
        |metric: &Metric| metric.name.clone() + if metric.better == Better::Lower { " (lower is better)" } else { "" };
    let entry = |row: CellOver<'_>, index: usize| {
        let digits = Digits::new(&metrics[index], report.plan());
        marked(score(row, &metrics[index], digits, Layout::Full), differences[index].get(&row.0.id))
    };
    let cells: Vec<CellOver<'_>> = cells_over(report, slice).collect();
    let mut sheet = if layout.is_wide() || metrics.len() <= 2 {
        let mut sheet = per_cell(report, cells);
        sheet.views(|(cell, _)| View::cell(&cell.id).slice(slice));
        for (index, metric) in metrics.iter().enumerate() {
            let heading = Heading::words(title(metric)).leading_to(View::default().with("metric", &metric.name));
            sheet.column(heading, |&row| entry(row, index));
        }
        sheet.finish()
    } else {
        let models = cells.chunk_by(|a, b| a.0.id.model == b.0.id.model);
        let mut sheet = Sheet::of(
            models.flat_map(|rows| (0..metrics.len()).flat_map(move |index| rows.iter().map(move |&row| (row, index)))),
        );
        sheet.column(Heading::model(), |((cell, _), _)| report.plan().model_label(&cell.id.model));
        sheet.column(Heading::name("Metric"), |&(_, index)| title(&metrics[index]));
        sheet.column(Heading::name("Tool"), |((cell, _), _)| report.plan().tool_label(&cell.id.tool));
        sheet.column(Heading::words("Mean (interval)"), |&(row, index)| entry(row, index));
        sheet.finish()
    };
    if differences.iter().any(|differences| !differences.is_empty()) {
        sheet.note(MARKED);
    }
    Some(sheet)
}
