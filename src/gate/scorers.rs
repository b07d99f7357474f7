//! A scorer that was broken, or that was mended between one tool's runs and another's.

use foldhash::{HashMap, HashSet};

use super::case::Case;
use crate::count::CellRuns;
use crate::count::unmapped::{KEYS, Meaning};
use crate::domain::{Measure, Metric};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity};
use crate::stats::sign_test;
use crate::store::Answer;
use crate::text::sha256;

/// Fewer prompts may all be too hard.
const MANY: usize = 10;
/// Strict, since every pair of cells is tested.
const ALPHA: f64 = 0.001;

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, unmapped) = (case.grid, &case.counted.unmapped);
    let Some(metric) = grid.metrics.first() else { return Ok(()) };
    let mut doubt = |cause: String, scope: Scope<'_>| {
        let remedy =
            "Check the scorer, and score every run again with it. If it is right, waive `inconsistent-source`.";
        let notice = Notice::new(Code::InconsistentSource, cause).remedy(remedy).severity(Severity::Warning);
        found.add(notice.part(Part::Marks).about(scope));
    };
    // A table shows as much, but a claim's difference of 0 does not.
    if !case.benchmark.claims.is_empty() && grid.plan.prompts.len() >= MANY && is_always_worst(case, metric) {
        doubt(format!("all answers have the worst {}, as after a scorer broke", metric.name), Scope::default());
    }
    // With no answer key, a run may be scored on what it did, and not on what it said.
    if !KEYS.iter().any(|key| key.meaning == Meaning::AnswerKey && unmapped.of_prompts.contains_key(&key.name)) {
        return Ok(());
    }
    for rivals in grid.plan.rivals() {
        let cells = &grid.cells[rivals];
        let Some(base) = cells.iter().find(|cell| Some(cell.tool) == grid.plan.baseline).or(cells.first()) else {
            continue;
        };
        for cell in cells {
            if let Some(prompts) = scored_unevenly(case, metric, [cell, base])? {
                let cause = format!("the very same answers have different scores on {prompts} prompts, mostly one way");
                for cell in [cell, base] {
                    doubt(cause.clone(), Scope::cell(grid.tool(cell), grid.model(cell)));
                }
            }
        }
    }
    Ok(())
}

fn is_always_worst(case: &Case<'_>, metric: &Metric) -> bool {
    let score = |cell: &CellRuns, slot: usize| case.grid.value(cell, Measure::Score(metric), slot);
    let scores = case.grid.cells.iter().flat_map(|cell| cell.answers().map(move |(slot, _)| score(cell, slot)));
    let mut scores = scores.peekable();
    scores.peek().is_some() && scores.all(|score| score == Some(metric.worst()))
}

/// A run of each of two cells, of one prompt, with different scores.
struct Pair {
    rows: [usize; 2],
    first_is_higher: bool,
}

/// On how many prompts one answer has two scores, if the higher goes to one cell more often than a judge's noise would.
fn scored_unevenly(case: &Case<'_>, metric: &Metric, [one, other]: [&CellRuns; 2]) -> Result<Option<usize>> {
    let (grid, runs) = (case.grid, &case.records.runs);
    let length = |row: usize| runs.output_bytes.int(row).filter(|bytes| *bytes > 0);
    let pair = |prompt: usize| {
        let first = |cell: &CellRuns| {
            let slot = cell.slots(prompt).find(|&slot| cell.has_answer(slot))?;
            Some((cell.row(slot)?, grid.value(cell, Measure::Score(metric), slot)?))
        };
        let (a, b) = first(one).zip(first(other)).filter(|(a, b)| a.1 != b.1)?;
        (length(a.0)? == length(b.0)?).then_some(Pair { rows: [a.0, b.0], first_is_higher: a.1 > b.1 })
    };
    let mut pairs = Vec::from_iter((0..grid.plan.prompts.len()).filter_map(pair));
    // The answers are read only where their lengths leave room for it.
    if pairs.len() < MANY {
        return Ok(None);
    }
    let rows = Vec::from_iter(pairs.iter().flat_map(|pair| pair.rows));
    let of_output = |_, answer: &Answer| sha256(answer.output.as_deref().unwrap_or_default().as_bytes());
    let digests = case.records.tables.answer_digests("rescored", runs, rows, &of_output);
    // Slim tables that have no note of this must still be read.
    let digests =
        HashMap::from_iter(if case.records.tables.is_slim() { digests.unwrap_or_default() } else { digests? });
    pairs.retain(|pair| digests.get(&pair.rows[0]) == digests.get(&pair.rows[1]));
    // Runs that all end in "Done." are scored on their calls.
    if HashSet::from_iter(pairs.iter().map(|pair| digests.get(&pair.rows[0]))).len() < 2 {
        return Ok(None);
    }
    let higher = pairs.iter().filter(|pair| pair.first_is_higher).count();
    let (most, rest) = (higher.max(pairs.len() - higher), higher.min(pairs.len() - higher));
    Ok((sign_test(most, rest).above < ALPHA).then_some(pairs.len()))
}
