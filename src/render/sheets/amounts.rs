//! The full report's tables about what the runs took.

use super::parts::{counted, per_cell, title};
use crate::domain::{Amount, Unit};
use crate::figures::{CellFigures, Spread, Summary};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, duration};
use crate::render::sheet::{Align, Heading, Sheet};
use crate::render::view::{Mark, View};

/// With fewer prompts, no interval could bound a 95th percentile.
const FIRM_P95: usize = 72;

pub fn latency(report: &Report) -> Sheet {
    let usages = || report.figures.cells.iter().map(|cell| (cell, cell.whole().usage(Amount::LATENCY)));
    let rows = usages().flat_map(|(cell, usage)| {
        let starts = [(None, usage.all), (Some(Mark::Cold), usage.cold), (Some(Mark::Warm), usage.warm)];
        starts.into_iter().filter_map(move |(start, spread)| Some((cell, (start, spread?))))
    });
    let mut sheet = per_cell(report, rows);
    sheet.views(|(cell, (start, _))| start.iter().copied().fold(View::cell(&cell.id).slowest_first(), View::only));
    if usages().any(|(_, usage)| usage.cold.or(usage.warm).is_some()) {
        sheet.column(Heading::name("Start").aligned(Align::Right), |(_, (start, _))| start.map_or("all", Mark::as_str));
    }
    sheet.column(Heading::number("Runs"), |(_, (_, spread))| {
        if spread.is_partial() { format!("{} of {}", spread.runs, spread.of) } else { spread.runs.to_string() }
    });
    sheet.column(Heading::number("Median"), |(_, (_, spread))| duration(spread.median));
    sheet.sparse(Heading::number("Interval of the median"), |(_, (_, spread))| {
        spread.median_interval.map(|ends| format!("{} to {}", duration(ends.low), duration(ends.high)))
    });
    sheet.column(Heading::number("p95"), |(_, (_, spread))| duration(spread.p95));
    sheet.column(Heading::number("Minimum"), |(_, (_, spread))| duration(spread.min));
    sheet.column(Heading::number("Maximum"), |(_, (_, spread))| duration(spread.max));
    sheet.note("Failed runs are included. The interval is that of the median of the prompts' medians.");
    if report.plan().prompts.len() < FIRM_P95 {
        sheet.note(format!("With fewer than {FIRM_P95} prompts, p95 describes these runs and predicts little."));
    }
    sheet.finish()
}

/// The built-in amounts of tokens and money, side by side.
pub fn costs(report: &Report) -> Sheet {
    let amounts = || {
        Amount::BUILT_IN
            .iter()
            .copied()
            .filter(|&amount| amount != Amount::LATENCY && !matches!(amount.unit, Unit::Other(_)))
    };
    let has_any = |(_, whole): &(&CellFigures, &Summary)| {
        amounts().map(|amount| whole.usage(amount)).any(|usage| usage.all.is_some() || usage.approximate > 0)
    };
    let mut sheet = per_cell(report, report.figures.cells.iter().map(|cell| (cell, cell.whole())).filter(has_any));
    for amount in amounts() {
        let mut figure = |title: String, figure: fn(&Spread) -> f64| {
            sheet.sparse(Heading::number(title).leading_to(View::default().measure(amount)), |(_, whole)| {
                whole.usage(amount).all.map(|spread| counted(number::amount(&amount.unit, figure(&spread)), &spread))
            });
        };
        match amount.unit {
            Unit::Dollars => {
                figure(format!("{} per run", title(report, amount)), |spread| spread.mean);
                figure(format!("Total {}", amount.label), |spread| spread.total);
            }
            _ => figure(title(report, amount), |spread| spread.median),
        }
        if amount == Amount::TOKENS {
            let heading = Heading::number("Approximate counts")
                .leading_to(View::default().only(Mark::Approximate).outcome("answered"));
            sheet.sparse(heading, |(_, whole)| {
                Some(whole.usage(amount).approximate).filter(|&runs| runs > 0).map(|runs| runs.to_string())
            });
        }
    }
    sheet.note("Counts and times are medians, and cost per run is a mean. Tokens cover answered runs with exact counts; billed tokens and cost cover failures too. † marks a figure from fewer runs than it should have.");
    let has_totals = sheet.items.iter().any(|(_, whole)| whole.usage(Amount::COST).all.is_some());
    caveats::of_totals(report).filter(|_| has_totals).into_iter().for_each(|note| sheet.note(note));
    sheet.finish()
}
