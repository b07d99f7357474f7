//! What every rule may look at.

use crate::count::{Counted, Grid, Subset};
use crate::domain::Benchmark;
use crate::figures::Figures;
use crate::finding::Notice;
use crate::store::Records;

pub struct Case<'a> {
    pub benchmark: &'a Benchmark,
    pub records: &'a Records,
    pub counted: &'a Counted,
    pub grid: &'a Grid,
    pub figures: &'a Figures,
}

impl Case<'_> {
    /// All the prompts, and then each part that a claim is about: a fault that is rare in all may fill a part.
    pub fn watched_subsets(&self) -> impl Iterator<Item = &Subset> {
        let is_claimed = |subset: &&Subset| self.benchmark.claims.iter().any(|claim| claim.slice == subset.slice);
        self.grid.subsets.iter().filter(move |subset| subset.slice.is_all() || is_claimed(subset))
    }

    /// Locates a notice at the config, when there is one.
    pub fn at_config<'n>(&'n self, notice: Notice<'n>) -> Notice<'n> {
        match &self.benchmark.config {
            Some(name) => notice.at(name, None),
            None => notice,
        }
    }

    /// Locates a notice at a planned run's record.
    pub fn at_run<'n>(&'n self, notice: Notice<'n>, cell: usize, slot: usize) -> Notice<'n> {
        let cell = &self.grid.cells[cell];
        let notice = match cell.row(slot) {
            Some(row) => self.records.runs.keys.locate(notice, row, None),
            None => notice,
        };
        notice.about(cell.scope(&self.grid.plan, slot))
    }
}
