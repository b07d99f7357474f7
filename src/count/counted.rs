//! What counts, before any figure is worked out.

use super::grid::{CellRuns, Grid};
use super::judge_models::JudgeModels;
use super::locate::Context;
use super::pairs::Pairings;
use super::repeats::Repeats;
use super::scores::{self, Scoring};
use super::shown::Current;
use super::unmapped::Unmapped;
use super::{asked, attempts, gaps, judge_models, metrics, plan, similar, twins, verdicts};
use crate::domain::Benchmark;
use crate::error::Result;
use crate::finding::Collector;
use crate::store::Records;

pub struct Counted {
    pub grid: Grid,
    pub scoring: Scoring,
    pub pairings: Pairings,
    pub judge_models: JudgeModels,
    /// For each exclusion: whether it matches the plan or a record.
    pub exclusion_used: Vec<bool>,
    /// By prompt: a hash of its text, if that is known.
    pub asked: Vec<Option<u64>>,
    pub unmapped: Unmapped,
}

/// Proof that there are planned runs, and that none of them, and no due pair, is a gap.
#[derive(Debug, Clone, Copy)]
pub struct NoGap(());

impl Counted {
    pub fn new(benchmark: &Benchmark, records: &Records, found: &mut Collector) -> Result<Self> {
        let repeats = Repeats::new(benchmark, records)?;
        let (plan, exclusion_used) = plan::complete(benchmark, records, &repeats, found)?;
        similar::report(benchmark, records, found);
        let context = Context { benchmark, records, plan: &plan, repeats: &repeats };
        let metrics = metrics::metrics(&context)?;
        let mut cells = attempts::join(&context, found)?;
        let current = Current::new(&context, &cells, found)?;
        let scoring = scores::apply(&context, &metrics, &current, &mut cells, found);
        let pairings = verdicts::join(&context, &metrics, &current, &cells, found)?;
        let grid = Grid::new(plan, metrics, cells, benchmark, &records.runs);
        let judge_models = judge_models::gather(&grid, &scoring, &pairings, records)?;
        twins::report(&grid, records, found)?;
        gaps::report_runs(&grid, &scoring, records, found)?;
        gaps::report_pairs(&grid, &pairings, &records.verdicts.keys, found);
        let (asked, unmapped) = (asked::texts(&grid, records)?, Unmapped::new(&grid, records)?);
        Ok(Self { grid, scoring, pairings, judge_models, exclusion_used, asked, unmapped })
    }

    pub fn no_gap(&self) -> Option<NoGap> {
        let (cells, Pairings { sets, metrics, .. }) = (&self.grid.cells, &self.pairings);
        let judged = sets.iter().all(|set| (0..metrics.len()).all(|metric| set.is_complete(metric)));
        (!cells.is_empty() && cells.iter().all(CellRuns::is_complete) && judged).then_some(NoGap(()))
    }
}
