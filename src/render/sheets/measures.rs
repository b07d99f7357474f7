//! The tables that every amount has, whether it is built in or declared.

use foldhash::HashMap;

use super::parts::{PARTIAL, counted, per_cell, title};
use crate::domain::{Amount, Better, Over};
use crate::figures::{CellFigures, CellId, Ratio, Side, Spread};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, NONE, p_value};
use crate::render::sheet::{Heading, Sheet};
use crate::render::text::Text;
use crate::render::view::View;
use crate::text::capitalised;

/// The declared measures that a terminal has room for.
const BRIEF: usize = 6;

fn cells(report: &Report) -> impl Iterator<Item = &CellFigures> {
    report.standings().into_iter().map(|cell| &report.figures.cells[cell])
}

fn mean(amount: &Amount, spread: Option<Spread>) -> Option<String> {
    spread.map(|spread| counted(number::amount(&amount.unit, spread.mean), &spread))
}

/// The mean of each measure that the config declares.
pub fn declared(report: &Report) -> Option<Sheet> {
    let amounts = Vec::from_iter(report.grid().amounts.iter().filter(|amount| amount.path.is_some()));
    let mut sheet = per_cell(report, cells(report).map(|cell| (cell, ())));
    for amount in amounts.iter().take(BRIEF) {
        sheet.sparse(Heading::number(title(report, amount)), |(cell, _)| mean(amount, cell.whole().usage(amount).all));
    }
    sheet.note("These are means. report.md has every figure of every measure.");
    (!amounts.is_empty()).then(|| sheet.finish())
}

pub fn measure(report: &Report, amount: &Amount) -> Sheet {
    let shown = |value: f64| number::amount(&amount.unit, value);
    let mut sheet = per_cell(report, cells(report).filter_map(|cell| Some((cell, cell.whole().usage(amount).all?))));
    sheet.views(|(cell, _)| View::cell(&cell.id).measure(amount));
    sheet.column(Heading::number("Mean"), |(_, spread)| counted(shown(spread.mean), spread));
    sheet.column(Heading::number("Median"), |(_, spread)| shown(spread.median));
    sheet.column(Heading::number("p95"), |(_, spread)| shown(spread.p95));
    sheet.column(Heading::number("Total"), |(_, spread)| shown(spread.total));
    sheet.sparse(Heading::number("Per success"), |(cell, _)| cell.whole().usage(amount).per_success.map(shown));
    if sheet.items.iter().any(|(_, spread)| spread.is_partial()) {
        sheet.note(format!("{PARTIAL} The row is from fewer runs than it should be, and supports no claim."));
    }
    caveats::of_totals(report).into_iter().for_each(|note| sheet.note(note));
    sheet.note(match amount.over {
        Over::Answers => format!("{} are left out.", capitalised(caveats::unanswered(report.plan()))),
        Over::Runs => "Failed runs are included.".to_owned(),
        Over::Attempts => "Failed runs, and attempts that a retry replaced, are included.".to_owned(),
    });
    sheet.finish()
}

/// Its mean for each value of a tag, where those fit side by side.
pub fn measure_by_tag(report: &Report, amount: &Amount, tag: &str) -> Option<Sheet> {
    let subsets = Some(report.grid().subsets_of(Some(tag))).filter(|all| (2..=8).contains(&all.len()))?;
    let mut sheet = per_cell(report, cells(report).filter_map(|cell| Some((cell, cell.whole().usage(amount).all?))));
    sheet.views(|(cell, _)| View::cell(&cell.id).measure(amount));
    for subset in subsets {
        let heading = Heading::number(subset.slice.name()).leading_to(View::default().slice(&subset.slice));
        sheet.column(heading, |(cell, _)| {
            mean(amount, cell.over(&subset.slice).and_then(|summary| summary.usage(amount).all)).unwrap_or(NONE.into())
        });
    }
    sheet.note(format!("The mean by {tag}."));
    Some(sheet.finish())
}

pub fn ratios(report: &Report, amount: &Amount) -> Sheet {
    let plan = report.plan();
    let order: HashMap<&CellId, usize> = cells(report).map(|cell| &cell.id).zip(0..).collect();
    let mut rows = Vec::from_iter(report.figures.ratios.iter().filter(|ratio| ratio.measure == amount.name));
    rows.sort_by_key(|ratio| order.get(&ratio.a));
    let mut sheet = Sheet::of(rows);
    sheet.views(|row| View::pair(&row.a, &row.b));
    if plan.is_leaderboard() {
        sheet.column(Heading::name("Model"), |row| plan.model_label(&row.a.model));
        sheet.column(Heading::name("Against"), |row| plan.model_label(&row.b.model));
    } else {
        sheet.column(Heading::model(), |row| plan.model_label(&row.a.model));
        sheet.column(Heading::name("Tool"), |row| plan.tool_label(&row.a.tool));
        sheet.column(Heading::name("Against"), |row| plan.tool_label(&row.b.tool));
    }
    let title = format!("Median ratio ({} interval)", number::level(report.benchmark.confidence));
    sheet.column(Heading::words(title), |row| ratio_text(row, amount));
    sheet.column(Heading::number("Ratio of totals"), |row| row.of_totals.map_or(NONE.to_owned(), number::ratio));
    sheet.column(Heading::number("Less on").leading_to(View::unlisted()), |row| {
        format!("{} of {}", row.less_on, row.prompts)
    });
    sheet.sparse(Heading::number("Failed on").leading_to(View::unlisted()), |row| {
        (row.failed_on > 0).then(|| format!("{} of {}", row.failed_on, row.prompts))
    });
    sheet.column(Heading::number("Adjusted p"), |row| p_value(row.p_adjusted));
    let worst = if amount.better == Better::Lower { "∞" } else { "0" };
    let (fewest, most) = report.plan().repeat_range();
    let alike = if fewest == most { String::new() } else { format!(", {}", caveats::PAIRED_ALIKE) };
    sheet.note(format!("Ratios are paired by prompt{alike}, and a prompt with a failed run counts against its row, as a ratio of {worst}. The totals are of each prompt's mean, over the prompts that both have a value for. They have no interval, and must agree for a difference to be established.{}", caveats::of_charted_amount(report, amount)));
    sheet.finish()
}

/// Like a difference of scores, it leads with whether it is established.
fn ratio_text(ratio: &Ratio, amount: &Amount) -> Text {
    let (median, ends) = (number::ratio(ratio.median), ratio.low.zip(ratio.high));
    let interval = ends.map(|(low, high)| format!("{} to {}", number::ratio(low), number::ratio(high)));
    match ratio.favours {
        Some(side) => {
            let word = if (side == Side::A) == (amount.better == Better::Lower) { "less" } else { "more" };
            Text::strong(format!("{word}, {median}")).then(interval.map(|it| format!(" ({it})")).unwrap_or_default())
        }
        None => {
            format!("not established ({median}{})", interval.map(|it| format!("; {it}")).unwrap_or_default()).into()
        }
    }
}
