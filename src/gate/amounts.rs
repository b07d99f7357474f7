//! What makes an amount's figures less than they seem.

use super::case::Case;
use crate::domain::{Amount, Measure, Outcome, Over, Unit};
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity};

pub fn check(case: &Case<'_>, found: &mut Collector) {
    for amount in case.benchmark.measures.iter().filter(|amount| !case.grid.amounts.contains(amount)) {
        let cause = format!(
            "no run has `{}`, which holds the measure {}",
            amount.path.as_deref().unwrap_or_default(),
            amount.name
        );
        let notice = Notice::new(Code::PartialFigure, cause)
            .remedy("Correct the measure's `field`. It is read after the source's `jq`.");
        found.add(case.at_config(notice));
    }
    for amount in &case.benchmark.measures {
        let Some(path) = amount.path.as_deref() else { continue };
        if Unit::of_name(path).is_some_and(|named| named.is_at_odds_with(&amount.unit)) {
            let cause = format!("the measure {} has another `unit` than the name of `{path}` gives", amount.name);
            let remedy =
                "Correct its `unit`, which converts nothing. To convert, have `jq` write a field of another name.";
            found.add(
                case.at_config(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)),
            );
        }
    }
    for cell in 0..case.grid.cells.len() {
        // Whether a call failed is often unrecorded, and `calls` speaks for the runs that record none.
        case.grid
            .amounts
            .iter()
            .filter(|&amount| amount != Amount::FAILED_CALLS)
            .for_each(|amount| partial(case, cell, amount, found));
        placeholders(case, cell, found);
    }
}

/// One notice for a cell, at the first run that lacks the amount.
fn partial(case: &Case<'_>, index: usize, amount: &Amount, found: &mut Collector) {
    let (grid, cell, usage) = (case.grid, &case.grid.cells[index], case.figures.cells[index].whole().usage(amount));
    let cause = match (usage.all, amount.approximate_if) {
        (Some(spread), _) if !spread.is_partial() => return,
        (Some(_), None) => format!("some runs have no {}", amount.noun),
        (Some(_), Some(_)) => format!("some answers have no exact {}", amount.noun),
        (None, _) if amount == Amount::TOKENS && usage.approximate > 0 && cell.all_run() => {
            "there is no token figure, since every count is approximate".to_owned()
        }
        (None, _) if amount.path.is_some() && cell.all_run() => format!("no run has a {}", amount.noun),
        (None, _) => return,
    };
    // Few harnesses record a failed run's calls or cost. The figure is still marked, and supports no claim.
    let covers_failures = amount.over != Over::Answers && (amount == Amount::LATENCY || amount.path.is_some());
    let is_due = |slot: usize| covers_failures || cell.outcomes[slot].is_answer();
    let lacks = |&slot: &usize| is_due(slot) && grid.value(cell, Measure::Amount(amount), slot).is_none();
    let Some(first) = cell.all_slots().find(lacks) else { return };
    found.add(
        case.at_run(Notice::new(Code::PartialFigure, cause), index, first)
            .about(Scope::cell(grid.tool(cell), grid.model(cell))),
    );
}

/// No run takes no time, so a latency of 0 stands for one that was not measured.
fn placeholders(case: &Case<'_>, index: usize, found: &mut Collector) {
    let (grid, cell) = (case.grid, &case.grid.cells[index]);
    let Some(spread) = case.figures.cells[index].whole().usage(Amount::LATENCY).all else { return };
    // A column of nothing else misleads nobody.
    if spread.min > 0.0
        || case.figures.cells.iter().all(|it| it.whole().usage(Amount::LATENCY).all.is_none_or(|it| it.max == 0.0))
    {
        return;
    }
    let is_zero = |&(slot, _): &(usize, usize)| grid.value(cell, Measure::Amount(Amount::LATENCY), slot) == Some(0.0);
    for (slot, _) in cell.rows_where(Outcome::was_run).filter(is_zero) {
        let notice = match cell.outcomes[slot].is_answer() {
            // A few move no median, and are counted beside the figure.
            true if spread.p25 > 0.0 => continue,
            true => Notice::new(Code::AmbiguousRecord, "answers with a latency of 0 count as instant"),
            false => Notice::new(Code::AmbiguousRecord, "a failed run with a latency of 0 counts as instant")
                .part(Part::LATENCY),
        };
        let remedy = "Write null where it was not measured: `jq = '.latency_ms |= if . == 0 then null else . end'`.";
        found.add(case.at_run(notice.severity(Severity::Warning).remedy(remedy), index, slot));
    }
}
