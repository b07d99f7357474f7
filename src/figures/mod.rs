//! The plan joined to its records, and the figures that follow.

mod cells;
mod compare;
pub mod diff;
mod evidence;
mod export;
mod figures;
mod grid;
mod judges;
mod locate;
mod pairs;
mod plan;
mod preferences;
mod scoring;
mod shown;
mod similar;
mod trial;
mod usage;

pub use export::export;
pub use figures::*;
pub use grid::{CellRuns, Grid};
pub use judges::{Agreement, JudgeFigures};
pub use pairs::{PairOutcome, PairSet, Pairings};
pub use shown::Shown;
pub use trial::{Failures, Outlook, Question, Test, Trial};

use crate::domain::Benchmark;
use crate::error::Result;
use crate::finding::Collector;
use crate::store::{Records, Tables};

/// What counts, before any figure is worked out.
pub struct Counted {
    pub records: Records,
    pub grid: Grid,
    pub pairings: Pairings,
    /// For each exclusion: whether it matches the plan or a record.
    pub exclusion_used: Vec<bool>,
    panel: scoring::Panel,
}

impl Counted {
    pub fn new(benchmark: &Benchmark, tables: &Tables, found: &mut Collector) -> Result<Self> {
        let records = Records::load(tables)?;
        let repeats = locate::Repeats::new(&records.runs.keys);
        let (plan, exclusion_used) = plan::resolve(benchmark, &records, &repeats, found)?;
        similar::report(benchmark, &records, found);
        let context = grid::Context { benchmark, tables, records: &records, plan: &plan, repeats: &repeats };
        let metrics = plan::metrics(&context)?;
        let mut cells = grid::join(&context, found)?;
        let hashes = scoring::current_hashes(&context, &cells)?;
        let panel = scoring::apply(&context, &metrics, &hashes, &mut cells, found)?;
        let pairings = pairs::join(&context, &metrics, &hashes, &cells, found)?;
        let grid = Grid::new(plan, metrics, cells);
        grid.report_gaps(tables, &records, &panel.unread, found)?;
        pairings.report_gaps(&grid, &records.verdicts.keys, found);
        Ok(Self { records, grid, pairings, exclusion_used, panel })
    }

    pub fn figures(&self, benchmark: &Benchmark, tables: &Tables, found: &mut Collector) -> Result<Figures> {
        let (mut cells, comparisons) =
            rayon::join(|| cells::all(benchmark, self), || compare::all(benchmark, &self.grid));
        evidence::add(self, tables, &mut cells)?;
        cells::add_unavailable_reasons(self, tables, &mut cells)?;
        compare::report_limits(&self.grid, found);
        Ok(Figures {
            cells,
            comparisons,
            pairwise: preferences::all(benchmark, &self.grid, &self.pairings),
            judges: judges::figures(benchmark, self),
            agreement: judges::agreement(self),
        })
    }

    /// The judge whose scores count, if any score has a judge.
    pub fn scoring_judge(&self) -> Option<&str> {
        self.panel.judge.as_deref()
    }

    /// The judgment records, by row, that score a run.
    pub fn judgments_of(&self, cell: usize, slot: usize) -> &[usize] {
        self.panel.rows.get(&(cell, slot)).map_or(&[], Vec::as_slice)
    }
}
