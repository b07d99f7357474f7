//! What every rule may look at.

use crate::count::{Counted, Grid, Subset};
use crate::domain::Benchmark;
use crate::figures::Figures;
use crate::finding::{Notice, Part};
use crate::store::Records;

pub struct Case<'a> {
    pub benchmark: &'a Benchmark,
    pub records: &'a Records,
    pub counted: &'a Counted,
    pub grid: &'a Grid,
    pub figures: &'a Figures,
}

impl Case<'_> {
    /// Where a fault is `common`: in all the prompts, or else in each part that a claim is about, since one that is rare
    /// in all may fill a part. Each comes with the words that name it, and what its finding bears on.
    pub fn wherever(&self, common: impl Fn(&Subset) -> bool) -> Vec<(&Subset, String, Option<Part>)> {
        let mut subsets = self.grid.subsets.iter().enumerate();
        if let Some((_, all)) = subsets.next().filter(|(_, all)| common(all)) {
            return vec![(all, String::new(), None)];
        }
        let claimed =
            subsets.filter(|(_, it)| self.benchmark.claims.iter().any(|claim| claim.slice == it.slice) && common(it));
        claimed.map(|(at, it)| (it, format!(" in {}", it.slice.name()), Some(Part::Subset(at)))).collect()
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
