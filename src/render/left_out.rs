//! What `summary.json` leaves to the tables, so that many values of a tag cannot make it vast.

use serde::Serialize;

use crate::gate::Report;
use crate::limits::SUMMARY_ROWS;

/// The table that has the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Figures,
    Comparisons,
}

impl Part {
    fn table(self) -> &'static str {
        if self == Self::Figures { "figures" } else { "comparisons" }
    }
}

#[derive(Serialize)]
struct Omission<'r> {
    tag: &'r str,
    table: &'static str,
    rows: usize,
    /// For `bench-report query`.
    query: String,
}

#[derive(Default, Serialize)]
pub struct LeftOut<'r>(Vec<Omission<'r>>);

impl<'r> LeftOut<'r> {
    /// Tags are taken in the plan's order, each whole if there is still room for it.
    pub fn of(report: &'r Report) -> Self {
        let (grid, figures) = (report.grid(), &report.figures);
        // Whatever is given over all the prompts is also given over each value of a tag.
        let compared = (figures.comparisons.len() + figures.pairwise.len()) / grid.subsets.len().max(1);
        let measured = figures.cells.len() * (grid.metrics.len() + grid.amounts.len());
        let mut all = Vec::new();
        for (table, per_value) in [(Part::Figures.table(), measured), (Part::Comparisons.table(), compared)] {
            let mut room = SUMMARY_ROWS;
            for values in grid.subsets_by_tag() {
                let (Some(tag), rows) = (values[0].slice.tag(), per_value * values.len()) else { continue };
                if rows <= room {
                    room -= rows;
                } else {
                    let query = format!("SELECT * FROM {table} WHERE tag = '{}'", tag.replace('\'', "''"));
                    all.push(Omission { tag, table, rows, query });
                }
            }
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// With no tag, it is about all the prompts.
    pub fn has(&self, part: Part, tag: Option<&str>) -> bool {
        self.0.iter().any(|it| it.table == part.table() && Some(it.tag) == tag)
    }

    /// Where a reader finds all of a tag's rows.
    pub fn place(&self, part: Part, tag: &str) -> String {
        if self.has(part, Some(tag)) { format!("the {} table", part.table()) } else { "summary.json".to_owned() }
    }
}
