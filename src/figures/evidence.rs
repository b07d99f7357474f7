//! How much each cell cites, how traceable it is, and how old.

use super::{Cell, Counted, EvidenceFigures};
use crate::domain::Outcome;
use crate::error::Result;
use crate::stats::Sorted;
use crate::store::{Table, Tables};

const DAY_MICROS: f64 = 86_400e6;

pub fn add(counted: &Counted, tables: &Tables, figures: &mut [Cell]) -> Result<()> {
    let (runs, cells) = (&counted.records.runs, &counted.grid.cells);
    if runs.evidence_items.is_absent() {
        return Ok(());
    }
    let mut cell_of: Vec<Option<u32>> = vec![None; runs.keys.len];
    for (cell, index) in cells.iter().zip(0..) {
        cell.rows_where(Outcome::is_answer).for_each(|(_, row)| cell_of[row] = Some(index));
    }
    // For each cell: items, traceable items, and ages.
    let mut seen: Vec<(u64, u64, Vec<f64>)> = vec![Default::default(); cells.len()];
    tables.scan(
        Table::Evidence,
        &["record_id", "url", "source_url", "id", "published_at", "retrieved_at"],
        &mut |item| {
            let Some(cell) = item[0].int().and_then(|id| cell_of[runs.keys.row_of(id)?]) else { return };
            let (items, traceable, ages) = &mut seen[cell as usize];
            *items += 1;
            *traceable += u64::from(item[1..4].iter().any(|locator| locator.text().is_some()));
            ages.extend(
                item[4]
                    .int()
                    .zip(item[5].int())
                    .map(|(published, retrieved)| (retrieved - published) as f64 / DAY_MICROS),
            );
        },
    )?;
    for ((figures, cell), (items, traceable, ages)) in figures.iter_mut().zip(cells).zip(seen) {
        let answers =
            cell.rows_where(Outcome::is_answer).filter(|&(_, row)| runs.evidence_items.get(row).is_some()).count()
                as u64;
        figures.evidence = (answers > 0 && figures.tally.runs.all_run()).then(|| EvidenceFigures {
            answers,
            items,
            items_per_answer: items as f64 / answers as f64,
            traceable: (items > 0).then(|| traceable as f64 / items as f64),
            dated: ages.len() as u64,
            median_age_days: Sorted::new(ages).map(|ages| ages.median()),
        });
    }
    Ok(())
}
