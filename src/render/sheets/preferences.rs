//! The table of win rates.

use super::parts::{Layout, slice_column};
use crate::domain::Slice;
use crate::figures::{Pairwise, Side};
use crate::gate::Report;
use crate::render::number::{self, NONE, percent};
use crate::render::sheet::{Heading, Sheet};
use crate::render::text::Text;
use crate::render::view::View;

/// A win rate is never shown without its four counts.
pub fn preferences(report: &Report, wanted: impl Fn(&Slice) -> bool, layout: Layout) -> Option<Sheet> {
    let plan = report.plan();
    let mut rows = Vec::from_iter(report.figures.pairwise.iter().filter(|row| wanted(&row.slice)));
    if layout != Layout::Block && report.is_ranking() {
        let order: foldhash::HashMap<_, _> =
            report.standings().into_iter().map(|cell| &report.figures.cells[cell].id).zip(0..).collect();
        rows.sort_by_key(|row| order.get(&row.a).min(order.get(&row.b)));
    }
    let mut sheet = Sheet::of(rows);
    sheet.items.first()?;
    sheet.views(|row| View::pair(&row.a, &row.b).with("metric", &row.metric).slice(&row.slice));
    sheet.column(Heading::model(), |row| plan.model_label(&row.a.model));
    sheet.column(Heading::name("Tool"), |row| plan.tool_label(&row.a.tool));
    sheet.column(Heading::name("Against"), |row| plan.tool_label(&row.b.tool));
    sheet.column(Heading::name("Judged on"), |row| row.metric.as_str());
    slice_column(&mut sheet, |row| &row.slice);
    let title = match layout {
        Layout::Block | Layout::Full => format!("Win rate ({} interval)", number::level(report.benchmark.confidence)),
        Layout::Narrow => "Win rate".to_owned(),
    };
    let pairs = |outcome: &str| View::default().verdict(outcome);
    sheet.column(Heading::words(title).leading_to(pairs("any")), |row| match row.inference.estimate() {
        Some(rate) => format!("{} ({} to {})", percent(rate.mean), percent(rate.low), percent(rate.high)),
        None => format!("incomplete: {} of {} pairs open", row.gaps, row.planned),
    });
    sheet.column(Heading::words("Preference").leading_to(pairs("any")), |row| {
        match row.inference.tested.map(|tested| tested.favours) {
            Some(Some(side)) => Text::strong(plan.tool_label(if side == Side::A { &row.a.tool } else { &row.b.tool })),
            Some(None) => "not established".into(),
            None => NONE.into(),
        }
    });
    let counts = |row: &Pairwise| [row.wins, row.losses, row.ties, row.indeterminate].map(|count| count.to_string());
    let forfeits = |row: &Pairwise| row.forfeits.wins + row.forfeits.losses + row.forfeits.ties;
    let has_forfeits = sheet.items.iter().any(|row| forfeits(row) > 0);
    if layout == Layout::Narrow {
        sheet.column(Heading::number("W/L/T/I"), |row| counts(row).join("/"));
        sheet.note("W/L/T/I are wins, losses, ties and indeterminates.");
        if has_forfeits {
            let most = sheet.items.iter().map(|row| forfeits(row)).max().unwrap_or_default();
            sheet.note(format!("A failed run forfeits its pair, and no row here has more than {most} such."));
        }
        return Some(sheet.finish());
    }
    let kinds = [("Wins", "win"), ("Losses", "loss"), ("Ties", "tie"), ("Indeterminate", "indeterminate")];
    for (index, (title, outcome)) in kinds.into_iter().enumerate() {
        sheet.column(Heading::number(title).leading_to(pairs(outcome)), |row| counts(row)[index].clone());
    }
    sheet.note("A win rate counts a tie or an indeterminate as half a win; its interval takes an indeterminate as a loss at the lower end and a win at the upper.");
    if has_forfeits {
        sheet.column(Heading::number("Forfeits").leading_to(pairs("forfeit")), |row| forfeits(row).to_string());
        sheet.note("Forfeits are the pairs, among those counted, that a failed run decided: the run that answered wins, and two failures tie.");
    }
    Some(sheet.finish())
}
