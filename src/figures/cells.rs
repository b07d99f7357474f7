//! The figures of each cell.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::amounts::{Flagged, Usage, among};
use super::evidence::{self, EvidenceFigures};
use super::named::Named;
use super::repeats;
use super::scores::{self, Score};
use super::tally::{Tally, Vouched};
use crate::count::{self, CellRuns, Grid, Subset};
use crate::domain::{Amount, Benchmark, Field, Measure, Outcome, Slice};
use crate::error::Result;
use crate::store::{Records, Runs};
use crate::text::natural_cmp;

/// The values of one setting that are listed.
const SETTING_VALUES: usize = 20;
/// The reasons for a tool being unavailable that are listed.
const REASONS: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct CellId {
    pub tool: String,
    pub model: String,
}

impl CellId {
    pub fn of(grid: &Grid, cell: &CellRuns) -> Self {
        Self { tool: grid.tool(cell).to_owned(), model: grid.model(cell).to_owned() }
    }
}

#[derive(Debug)]
pub struct CellFigures {
    pub id: CellId,
    pub baseline: bool,
    pub complete: bool,
    pub repeats: u32,
    /// Why its repeats give no run-to-run interval.
    pub repeats_doubt: Option<&'static str>,
    pub flagged: Flagged,
    /// Among the cells that it competes with, once they are all complete.
    pub rank: Option<Rank>,
    /// One for each of the grid's subsets, so the first is over all the prompts.
    pub summaries: Vec<Summary>,
    /// Answers that earned credit on the headline metric with no evidence behind them.
    pub credited_without_evidence: Option<u64>,
    pub evidence: Option<EvidenceFigures>,
    pub retries_replaced: u64,
    pub unavailable_reasons: Vec<String>,
    /// Each recorded setting, with the values that it took.
    pub settings: Named<Vec<String>>,
}

impl CellFigures {
    pub fn whole(&self) -> &Summary {
        &self.summaries[0]
    }

    pub fn over(&self, slice: &Slice) -> Option<&Summary> {
        self.summaries.iter().find(|summary| summary.slice == *slice)
    }

    pub fn setting(&self, field: Field) -> Option<&Vec<String>> {
        self.settings.get(field.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Rank {
    /// By the mean. Equal means share it.
    pub place: usize,
    /// Null when there are too many pairs to test.
    pub best: Option<usize>,
    pub worst: Option<usize>,
}

/// Every measure of one cell, over one slice.
#[derive(Debug)]
pub struct Summary {
    pub slice: Slice,
    pub tally: Tally,
    /// The answers that came from a cache.
    pub cached: usize,
    /// By metric.
    pub scores: Named<Score>,
    /// Only the amounts that some run records.
    amounts: Named<Usage>,
}

impl Summary {
    pub fn usage(&self, amount: &Amount) -> &Usage {
        self.amounts.get(&amount.name).unwrap_or(&Usage::NONE)
    }
}

pub fn all(benchmark: &Benchmark, grid: &Grid, records: &Records) -> Result<Vec<CellFigures>> {
    let (runs, confidence) = (&records.runs, benchmark.confidence);
    let vouched = Vouched::new(runs, benchmark, &grid.cells);
    let (evidence, reasons) =
        (evidence::by_cell(grid, records)?, count::reasons(grid, records, |outcome| outcome == Outcome::Unavailable)?);
    let one = |(cell, evidence): (&CellRuns, Option<EvidenceFigures>)| {
        let (reported, flagged) = (vouched.of(cell), Flagged::new(runs, cell));
        let mut by_metric: Vec<_> = (0..grid.metrics.len())
            .map(|metric| scores::by_subset(grid, cell, metric, confidence).into_iter())
            .collect();
        let summary = |subset: &Subset| {
            let scores = grid
                .metrics
                .iter()
                .map(|metric| metric.name.clone())
                .zip(by_metric.iter_mut().filter_map(Iterator::next));
            let scores = Named(scores.collect());
            let passed = scores.0.first().and_then(|(_, score): &(_, Score)| score.passed);
            let usage = |amount: &Amount| {
                (
                    amount.name.to_string(),
                    Usage::new(grid, (runs, &flagged), cell, amount, (subset, passed), confidence),
                )
            };
            Summary {
                slice: subset.slice.clone(),
                tally: Tally::new(grid, cell, &subset.prompts, reported),
                cached: among(&flagged.cached, cell, &subset.prompts),
                amounts: Named(grid.amounts.iter().map(usage).collect()),
                scores,
            }
        };
        let summaries: Vec<Summary> = grid.subsets.iter().map(summary).collect();
        let unavailable = cell.rows_where(|outcome| outcome == Outcome::Unavailable);
        let reasons: BTreeSet<&String> = unavailable.filter_map(|(_, row)| reasons.get(&runs.keys.id(row))).collect();
        CellFigures {
            id: CellId::of(grid, cell),
            baseline: grid.plan.is_baseline(cell.tool, cell.model),
            complete: cell.is_complete(),
            repeats: cell.repeats,
            repeats_doubt: repeats::doubt(grid, runs, cell),
            flagged,
            rank: None,
            summaries,
            credited_without_evidence: credited_without_evidence(grid, runs, cell),
            evidence,
            retries_replaced: cell.attempts_replaced() as u64,
            unavailable_reasons: reasons.into_iter().take(REASONS).cloned().collect(),
            settings: settings(runs, cell),
        }
    };
    Ok(grid.cells.par_iter().zip(evidence).map(one).collect())
}

fn credited_without_evidence(grid: &Grid, runs: &Runs, cell: &CellRuns) -> Option<u64> {
    let (metric, grounded) = (grid.metrics.first()?, runs.field(Field::Grounded));
    let answers = cell.rows_where(Outcome::is_answer);
    if !cell.is_complete() || grounded.is_absent() || answers.clone().all(|(_, row)| grounded.flag(row).is_none()) {
        return None;
    }
    let credited = answers.filter(|&(slot, _)| grid.value(cell, Measure::Score(metric), slot) != Some(metric.worst()));
    // Calls that could not be read may well have found something.
    let is_unread = |(_, row)| grounded.flag(row).is_none() && runs.has(row, Field::ToolCalls);
    (!credited.clone().any(is_unread))
        .then(|| credited.filter(|&(_, row)| grounded.flag(row) != Some(true)).count() as u64)
}

fn settings(runs: &Runs, cell: &CellRuns) -> Named<Vec<String>> {
    let values = |field: Field| {
        let mut distinct = BTreeSet::new();
        distinct.extend(cell.rows_where(Outcome::was_run).filter_map(|(_, row)| runs.setting(row, field)));
        let mut values: Vec<String> = distinct.into_iter().take(SETTING_VALUES).map(String::from).collect();
        values.sort_by(|a, b| natural_cmp(a, b));
        (!values.is_empty()).then(|| (field.name().to_owned(), values))
    };
    let may_be_recorded = |field: &Field| runs.written.contains(*field) || !runs.field(*field).is_absent();
    Named(Field::SETTINGS.into_iter().chain([Field::Judge]).filter(may_be_recorded).filter_map(values).collect())
}
