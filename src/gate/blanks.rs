//! Empty answers that may be failures, or that a judge rewards, as one that looks only for false statements does.

use std::collections::BTreeSet;

use super::case::Case;
use crate::count::unmapped::own_sources;
use crate::count::{CellRuns, PairOutcome, Subset};
use crate::domain::{Amount, Field, Measure};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Part, Severity};

const REMEDY: &str = "Add one line to the source of those runs, with your own name for `output`. If they failed: \
    jq = 'if has(\"output\") and (.output // \"\") == \"\" then .status = \"error\" end' If they are answers, or the judge saw more of them: \
    jq = 'if (.output // \"\") == \"\" then del(.output) end'";

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, runs) = (case.grid, &case.records.runs);
    let keeps = |cell: &&CellRuns| {
        2 * cell.answers().filter(|&(_, row)| runs.has(row, Field::Output)).count() > cell.answers().count()
    };
    let keeping = BTreeSet::from_iter(grid.cells.iter().filter(keeps).map(|cell| (cell.tool, cell.model)));
    let is_own = |row: usize| own_sources(case.records).map(|own| own[runs.keys.source(row)]);
    let size = |cell: &CellRuns, slot: usize| {
        // A null among a cell's full answers was not merely left unkept.
        let is_kept = |row| {
            runs.has(row, Field::Output)
                || (runs.is_null(row, Field::Output) && keeping.contains(&(cell.tool, cell.model)))
        };
        let row = cell.row(slot).filter(|&row| is_kept(row))?;
        Some(runs.output_bytes.int(row).unwrap_or(0) + runs.evidence_items.int(row).unwrap_or(0))
    };
    let mut doubt = |cause: String, part: Option<Part>, cell: &CellRuns, slot: usize| {
        let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(REMEDY).severity(Severity::Warning);
        let Some(row) = cell.row(slot) else { return };
        found.add(runs.keys.locate(Notice { part, ..notice }, row, None).about(cell.scope(&grid.plan, slot)));
    };
    let any_is_full = grid.cells.iter().any(|cell| cell.answers().any(|(slot, _)| size(cell, slot) > Some(0)));
    let watched = || case.benchmark.watched(&grid.metrics);
    for (cell, (at, metric)) in grid.cells.iter().flat_map(|cell| watched().map(move |it| (cell, it))) {
        let (middle, observe) = (f64::midpoint(metric.min, metric.max), grid.observer(cell, Measure::Score(metric)));
        let empty = Vec::from_iter(cell.answers().filter(|&(slot, _)| size(cell, slot) == Some(0)));
        let tokens = |(slot, _)| grid.value(cell, Measure::Amount(Amount::TOKENS), slot);
        let spends = !empty.is_empty() && cell.answers().filter_map(tokens).any(|it| it > 0.0);
        let is_good = |slot| observe(slot).value().is_some_and(|it| (it - middle) * (metric.best() - middle) > 0.0);
        // A cell with no answer at all may only not have kept them, but then it would earn something.
        let is_unkept = empty.len() == cell.answers().count()
            && (!any_is_full || empty.iter().any(|&(slot, _)| observe(slot).value() != Some(metric.worst())));
        let is_often_in = |subset: &Subset| {
            let answers = || cell.slots_of(&subset.prompts).filter(|&slot| cell.has_answer(slot));
            let lost = answers().filter(|&slot| size(cell, slot) == Some(0) && !is_good(slot)).count();
            lost >= 3.max(answers().count().div_ceil(4))
        };
        // A harness's reader has a note of its own.
        let may_be_often = at == 0 && !empty.is_empty() && !is_unkept && is_own(empty[0].1)?;
        let often = case.wherever(|subset| may_be_often && is_often_in(subset));
        for (slot, _) in empty {
            let is_good = is_good(slot);
            let is_unspent = spends && grid.value(cell, Measure::Amount(Amount::TOKENS), slot) == Some(0.0);
            let is_told = cell.row(slot).is_some_and(|row| runs.has(row, Field::Error));
            let has_acted = cell.row(slot).is_some_and(|row| runs.has(row, Field::ToolCalls));
            // A test may pass on what an agent did, and not on what it said.
            if is_good && !observe(slot).is_runs_own() {
                doubt(format!("the judge gave an empty answer a good {}", metric.name), None, cell, slot);
            } else if at > 0 {
                continue;
            } else if !is_good && !is_told && !has_acted && is_unspent {
                doubt("a run with no output and no tokens counts as an answer".to_owned(), None, cell, slot);
            } else if !is_told && !is_good {
                let tags = &grid.plan.prompts[grid.plan.prompt_at(slot)].tags;
                for (_, within, part) in often.iter().filter(|(subset, ..)| subset.slice.holds(tags)) {
                    doubt(format!("a quarter or more of the answers{within} are empty"), *part, cell, slot);
                }
            }
        }
    }
    let pairings = &case.counted.pairings;
    let is_watched = |at: &usize| *at == pairings.overall || case.benchmark.claims_preference(&pairings.metrics[*at]);
    let watched = Vec::from_iter((0..pairings.metrics.len()).filter(is_watched));
    for (set, outcomes) in pairings.sets.iter().flat_map(|set| watched.iter().map(move |&at| (set, &set.outcomes[at])))
    {
        for slot in set.contested(&grid.cells) {
            let [winner, loser] = match outcomes[slot] {
                PairOutcome::Win => [set.a, set.b],
                PairOutcome::Loss => [set.b, set.a],
                _ => continue,
            }
            .map(|cell| &grid.cells[cell]);
            if size(winner, slot) == Some(0) && size(loser, slot) > Some(0) {
                doubt("the judge preferred an empty answer to a full one".to_owned(), None, winner, slot);
            }
        }
    }
    for cell in &grid.cells {
        let unspent = unspent(case, cell);
        for &(slot, row) in if unspent.is_empty() || !is_own(unspent[0].1)? { &[][..] } else { &unspent } {
            let cause = "a run with no tokens and the worst score has what may be an error for its output";
            let remedy = format!(
                "If they failed, add to the source, with your own names: jq = 'if .tokens == 0 and \
                 .cached != true and .cached != \"hit\" and \
                 (.output | tostring | utf8bytelength) == {} then .status = \"error\" end' If they are answers, write null \
                 for their tokens.",
                runs.output_bytes.int(row).unwrap_or(0)
            );
            let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
            found.add(runs.keys.locate(notice, row, None).about(cell.scope(&grid.plan, slot)));
        }
    }
    Ok(())
}

/// The slots and rows of three or more answers that no model can have written: they took no tokens, where others did,
/// earned nothing, and have one length.
fn unspent(case: &Case<'_>, cell: &CellRuns) -> Vec<(usize, usize)> {
    let (grid, runs) = (case.grid, &case.records.runs);
    // With a label, they may be only those that the tool gave.
    let Some(metric) = grid.metrics.first().filter(|_| case.benchmark.token_label.is_none()) else { return Vec::new() };
    let tokens = |row: usize| runs.field(Field::Tokens).float(row);
    let is_unspent = |&(slot, row): &(usize, usize)| {
        tokens(row) == Some(0.0)
            && runs.output_bytes.int(row) > Some(0)
            && !runs.has(row, Field::Error)
            && runs.field(Field::Cached).flag(row) != Some(true)
            && grid.value(cell, Measure::Score(metric), slot) == Some(metric.worst())
    };
    let mut all = Vec::from_iter(cell.answers().filter(is_unspent));
    if all.is_empty() || !cell.answers().any(|(_, row)| tokens(row) > Some(0.0)) {
        return Vec::new();
    }
    all.sort_by_key(|&(_, row)| runs.output_bytes.int(row));
    let alike = all.chunk_by(|a, b| runs.output_bytes.int(a.1) == runs.output_bytes.int(b.1));
    alike.filter(|alike| alike.len() >= 3).flatten().copied().collect()
}
