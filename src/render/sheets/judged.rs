//! The tables about verdicts and judges.

use super::parts::Width;
use crate::domain::Slice;
use crate::figures::{Pairwise, Side};
use crate::gate::Report;
use crate::render::number::{self, NONE, percent};
use crate::render::sheet::{Heading, Sheet};
use crate::render::text::Text;
use crate::render::view::View;
use crate::text::list;

/// A win rate is never shown without its four counts.
pub fn preferences(report: &Report, wanted: impl Fn(&Slice) -> bool, width: Width) -> Option<Sheet> {
    let plan = report.plan();
    let mut sheet = Sheet::of(report.figures.pairwise.iter().filter(|row| wanted(&row.slice)));
    sheet.items.first()?;
    sheet.views(|row| View::pair(&row.a, &row.b).with("metric", &row.metric).slice(&row.slice));
    sheet.column(Heading::model(), |row| plan.model_label(&row.a.model));
    sheet.column(Heading::name("Tool"), |row| plan.tool_label(&row.a.tool));
    sheet.column(Heading::name("Against"), |row| plan.tool_label(&row.b.tool));
    sheet.column(Heading::name("Judged on"), |row| row.metric.as_str());
    sheet.sparse(Heading::name("Category"), |row| row.slice.tagged().map(|(_, value)| value));
    let title = match width {
        Width::Full => format!("Win rate ({} interval)", number::level(report.benchmark.confidence)),
        Width::Narrow => "Win rate".to_owned(),
    };
    sheet.column(Heading::words(title), |row| match row.inference.estimate() {
        Some(rate) => format!("{} ({} to {})", percent(rate.mean), percent(rate.low), percent(rate.high)),
        None => format!("incomplete: {} of {} pairs open", row.gaps, row.planned),
    });
    sheet.column(Heading::words("Preference"), |row| match row.inference.tested.map(|tested| tested.favours) {
        Some(Some(side)) => Text::strong(plan.tool_label(if side == Side::A { &row.a.tool } else { &row.b.tool })),
        Some(None) => "not established".into(),
        None => NONE.into(),
    });
    let counts = |row: &Pairwise| [row.wins, row.losses, row.ties, row.indeterminate].map(|count| count.to_string());
    if width == Width::Narrow {
        sheet.column(Heading::number("W/L/T/I"), |row| counts(row).join("/"));
        sheet.note("W/L/T/I are wins, losses, ties and indeterminates.");
        return Some(sheet.finish());
    }
    let kinds = [("Wins", "win"), ("Losses", "loss"), ("Ties", "tie"), ("Indeterminate", "indeterminate")];
    for (index, (title, outcome)) in kinds.into_iter().enumerate() {
        sheet.column(Heading::number(title).leading_to(View::default().verdict(outcome)), |row| {
            counts(row)[index].clone()
        });
    }
    sheet.note("A win rate counts a tie or an indeterminate as half a win; its interval takes an indeterminate as a loss at the lower end and a win at the upper.");
    let forfeits = |row: &Pairwise| row.forfeits.wins + row.forfeits.losses + row.forfeits.ties;
    if sheet.items.iter().any(|row| forfeits(row) > 0) {
        sheet.column(Heading::number("Forfeits").leading_to(View::default().outcome("failed")), |row| {
            forfeits(row).to_string()
        });
        sheet.note("Forfeits are the pairs, among those counted, that a failed run decided: the run that answered wins, and two failures tie.");
    }
    Some(sheet.finish())
}

pub fn judges(report: &Report) -> Sheet {
    let share = |part: u64, whole: u64| (whole > 0).then(|| format!("{part} of {whole}"));
    let mut sheet = Sheet::of(&report.figures.judges);
    sheet.views(|judge| View::default().with("model", &judge.model));
    sheet.column(Heading::model(), |judge| report.plan().model_label(&judge.model));
    sheet.column(Heading::words("Judge"), |judge| judge.judge.as_str());
    sheet.sparse(Heading::words("Version"), |judge| (!judge.versions.is_empty()).then(|| judge.versions.join(", ")));
    sheet.column(Heading::words("Counts"), |judge| if judge.counts { "yes" } else { "no" });
    sheet.sparse(Heading::number("Chose A"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.chose_a, it.verdicts))
    });
    sheet.sparse(Heading::number("Chose B"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.chose_b, it.verdicts))
    });
    sheet.sparse(Heading::number("Same in both orders"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.consistent, it.both_orders))
    });
    sheet.sparse(Heading::number("Longer answer won"), |judge| {
        judge.length.as_ref().and_then(|it| share(it.longer_won, it.decided))
    });
    sheet.sparse(Heading::number("Length and score"), |judge| {
        Some(format!("r = {}", number::fixed(judge.length_correlation?.value, 2, &[])))
    });
    sheet.sparse(Heading::number("Overall is the mean"), |judge| {
        judge.overall_is_mean.and_then(|it| share(it.value, it.of))
    });
    sheet.finish()
}

pub fn agreement(report: &Report) -> Sheet {
    let mut sheet = Sheet::of(&report.figures.agreement);
    sheet.column(Heading::model(), |row| report.plan().model_label(&row.model));
    sheet.column(Heading::name("Metric"), |row| row.metric.as_str());
    sheet.column(Heading::words("Of"), |row| row.of);
    sheet.column(Heading::words("Judges"), |row| list(&row.judges, 6));
    sheet.column(Heading::number("Rated by two or more"), |row| row.units.to_string());
    sheet.column(Heading::number("Krippendorff's alpha"), |row| {
        row.alpha.map_or(NONE.to_owned(), |alpha| number::fixed(alpha, 2, &[1.0]))
    });
    sheet.note("Alpha is 1 for full agreement and 0 for what chance would give.");
    sheet.finish()
}
