//! Finds results that stand under two tools, models or repeats, as a file does that was copied and renamed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::copies::ENOUGH;
use super::grid::{CellRuns, Grid};
use super::observation::Scorer;
use crate::domain::Field;
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::store::{Answer, Records, Runs};

/// So many of a cell's runs, evenly spread, show whether a good part of it is a copy.
const SAMPLED: usize = 500;
/// Fewer different latencies than this may match by chance in some of the runs.
const ENOUGH_IN_PART: usize = 10;

/// The runs of one cell, or those of them that one file holds.
struct Batch {
    cell: usize,
    rows: Vec<usize>,
    /// A hash of their prompts, latencies, lengths and own scores, in any order.
    outline: u64,
    /// Whether their latencies are too varied to match by chance.
    is_timed: bool,
}

/// A cell that holds the results `of` another, from this row on.
struct Twin {
    cell: usize,
    row: usize,
    of: usize,
}

/// The runs of a cell that took just as long as an earlier cell's.
#[derive(Default)]
struct Shared {
    row: usize,
    /// Of those that are alike in all else too.
    latencies: HashSet<u64>,
    /// The rest, as when two models were given one retrieval.
    unlike: usize,
}

pub fn report(grid: &Grid, records: &Records, found: &mut Collector) -> Result<()> {
    let runs = &records.runs;
    for (cell, row) in grid.cells.iter().filter_map(|cell| Some((cell, copied_repeat(grid, runs, cell)?))) {
        let notice = Notice::new(
            Code::CopiedRepeat,
            "two repeats have the same latency for every prompt, and one may be a copy",
        )
        .severity(Severity::Warning)
        .remedy("Remove the copy. If the latencies were not measured for each run, drop them with `jq`.");
        found.add(runs.keys.locate(notice, row, None).about(Scope::cell(grid.tool(cell), grid.model(cell))));
    }
    if grid.cells.len() < 2 || (runs.field(Field::LatencyMs).is_absent() && runs.output_bytes.is_absent()) {
        return Ok(());
    }
    let all: Vec<Batch> =
        (0..grid.cells.len()).into_par_iter().flat_map_iter(|cell| batches(grid, runs, cell)).collect();
    let mut cells_with: HashMap<u64, BTreeSet<usize>> = HashMap::default();
    all.iter().for_each(|batch| _ = cells_with.entry(batch.outline).or_default().insert(batch.cell));
    let alike = Vec::from_iter(all.iter().filter(|batch| cells_with[&batch.outline].len() > 1));
    let answers = answers(records, alike.iter().filter(|batch| !batch.is_timed).flat_map(|batch| &batch.rows))?;
    let (mut firsts, mut copies) = (HashMap::default(), Vec::new());
    for batch in alike {
        let mut said = Vec::from_iter(batch.rows.iter().filter_map(|row| answers.get(row)).filter(|_| !batch.is_timed));
        said.sort_unstable();
        // Two tools may well agree on every one of a few possible answers.
        let different = said.chunk_by(|a, b| a == b).count();
        let prompts = HashSet::from_iter(batch.rows.iter().map(|&row| runs.keys.prompt.code(row))).len();
        if !batch.is_timed && (different < ENOUGH || 2 * different <= prompts) {
            continue;
        }
        let first: &Batch = firsts.entry((batch.outline, said)).or_insert(batch);
        copies.extend((first.cell != batch.cell).then_some(Twin {
            cell: batch.cell,
            row: batch.rows[0],
            of: first.cell,
        }));
    }
    let mut told = BTreeSet::new();
    for copy in copies.into_iter().chain(in_part(grid, runs)) {
        for twin in [copy.cell, copy.of].into_iter().filter(|&twin| told.insert(twin)) {
            let cell = &grid.cells[twin];
            let notice = Notice::new(Code::CopiedRepeat, "the same results stand under several names, and may be a copy")
                .severity(Severity::Warning)
                .remedy("Replace the copy with that tool's own results. If they were run separately, record each run's `latency_ms`.");
            // One place is enough, and keeps both cells in one finding.
            let notice = if twin == copy.cell { runs.keys.locate(notice, copy.row, None) } else { notice };
            found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
        }
    }
    Ok(())
}

/// A row of the first repeat whose runs took just as long as an earlier one's. It may have been graded anew.
fn copied_repeat(grid: &Grid, runs: &Runs, cell: &CellRuns) -> Option<usize> {
    let (prompts, mut earlier) = (grid.plan.prompts.len(), HashSet::default());
    (1..=cell.repeats).find_map(|repeat| {
        let sample = (0..prompts).step_by(prompts.div_ceil(SAMPLED).max(1));
        let mut rows = sample.map(|prompt| cell.row(grid.plan.slot(prompt, repeat)));
        let took = Vec::from_iter(rows.clone().map(|row| Some(runs.field(Field::LatencyMs).float(row?)?.to_bits())));
        let is_timed = HashSet::from_iter(took.iter().flatten()).len() >= ENOUGH;
        if is_timed && !earlier.insert(took) { rows.find_map(|row| row) } else { None }
    })
}

/// The cells in which over a quarter of the runs are an earlier cell's, as when a rerun replaced only some of a copy.
fn in_part(grid: &Grid, runs: &Runs) -> Vec<Twin> {
    let prompts = grid.plan.prompts.len();
    let step = (prompts * grid.plan.repeat_range().1 as usize).div_ceil(SAMPLED).max(1);
    let (mut firsts, mut twins) = (HashMap::default(), Vec::new());
    for (index, cell) in grid.cells.iter().enumerate() {
        let sample = Vec::from_iter((0..prompts).step_by(step).flat_map(|prompt| cell.slots(prompt)));
        let mut by_earlier: BTreeMap<usize, Shared> = BTreeMap::new();
        for (slot, row) in sample.iter().filter_map(|&slot| Some((slot, cell.row(slot)?))) {
            let Some(took) = runs.field(Field::LatencyMs).float(row).map(f64::to_bits) else { continue };
            let whole = outline(runs, cell, row, slot);
            let (first, theirs) = *firsts.entry((runs.keys.prompt.code(row), took)).or_insert((index, whole));
            if first != index {
                let shared = by_earlier.entry(first).or_insert_with(|| Shared { row, ..Shared::default() });
                if whole == theirs { _ = shared.latencies.insert(took) } else { shared.unlike += 1 }
            }
        }
        for (of, Shared { row, latencies, unlike }) in by_earlier {
            let is_copy = latencies.len() >= ENOUGH_IN_PART.max(10 * unlike) && 4 * latencies.len() > sample.len();
            twins.extend(is_copy.then_some(Twin { cell: index, row, of }));
        }
    }
    twins
}

fn batches(grid: &Grid, runs: &Runs, index: usize) -> Vec<Batch> {
    let cell = &grid.cells[index];
    let was_run = (0..cell.outcomes.len()).filter(|&slot| cell.outcomes[slot].was_run());
    let mut all =
        Vec::from_iter(was_run.filter_map(|slot| cell.row(slot).map(|row| (row, outline(runs, cell, row, slot)))));
    all.sort_unstable_by_key(|&(row, _)| row);
    let (mut files, mut rest) = (vec![&all[..]], &all[..]);
    while let Some(&(row, _)) = rest.first() {
        let (path, file) = (runs.keys.place(row).path, rest);
        let is_in_it = |&(row, _): &(usize, u64)| runs.keys.place(row).path == path;
        let length = if file.get(1).is_some_and(is_in_it) { file.partition_point(is_in_it).max(1) } else { 1 };
        files.extend((length < all.len()).then(|| &file[..length]));
        rest = &file[length..];
    }
    let batch = |file: &[(usize, u64)]| {
        let mut latencies = HashSet::default();
        let is_timed = file.iter().any(|&(row, _)| {
            latencies.extend(runs.field(Field::LatencyMs).float(row).map(f64::to_bits));
            latencies.len() >= ENOUGH
        });
        let outline = file.iter().fold(0_u64, |sum, &(_, outline)| sum.wrapping_add(outline));
        Batch { cell: index, rows: file.iter().map(|&(row, _)| row).collect(), outline, is_timed }
    };
    files.into_iter().filter(|file| file.len() >= ENOUGH).map(batch).collect()
}

/// A judge's scores are left out, since a copy may have been judged anew.
fn outline(runs: &Runs, cell: &CellRuns, row: usize, slot: usize) -> u64 {
    let hasher = FixedState::default();
    let [took, tokens] = [Field::LatencyMs, Field::Tokens].map(|field| runs.field(field).float(row).map(f64::to_bits));
    let has_failed = cell.outcomes[slot].is_failure();
    let run = hasher.hash_one((runs.keys.prompt.code(row), has_failed, took, tokens, runs.output_bytes.int(row)));
    let own =
        cell.scores.iter().map(|it| it[slot]).filter(|it| it.origin().is_some_and(|by| by.scorer != Scorer::Judge));
    own.fold(run, |hash, seen| hasher.hash_one((hash, seen.value().map(f64::to_bits))))
}

/// By row: a digest of each answer that is not empty.
fn answers<'r>(records: &Records, rows: impl Iterator<Item = &'r usize>) -> Result<HashMap<usize, String>> {
    let (runs, tables) = (&records.runs, &records.tables);
    let rows = BTreeSet::from_iter(rows.copied().filter(|&row| runs.output_bytes.int(row) > Some(0)));
    if rows.is_empty() {
        return Ok(HashMap::default());
    }
    let digests = tables.answer_digests("twins", runs, Vec::from_iter(rows), &|_, answer: &Answer| answer.hash());
    // An earlier release's slim tables have no note of this, and must still be read.
    Ok(HashMap::from_iter(if tables.is_slim() { digests.unwrap_or_default() } else { digests? }))
}
