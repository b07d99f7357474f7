//! What each prompt's runs were asked, where the plan does not say.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::grid::Grid;
use crate::domain::Outcome;
use crate::error::Result;
use crate::store::{Records, Table};

/// Line ends and the space around a text change when files are saved; the question does not.
pub fn hash(text: &str) -> u64 {
    text.trim().lines().fold(1, |hash, line| xxh3_64_with_seed(line.as_bytes(), hash))
}

/// By prompt: the hash of the plan's text, or else of the one that all its runs record.
pub fn texts(grid: &Grid, Records { tables, .. }: &Records) -> Result<Vec<Option<u64>>> {
    let planned = Vec::from_iter(grid.plan.prompts.iter().map(|prompt| prompt.text.as_deref().map(hash)));
    if planned.iter().all(Option::is_some) {
        return Ok(planned);
    }
    tables.recall("asked", &planned, || {
        if !tables.has_values(Table::Outputs, "prompt_text")? {
            return Ok(planned.clone());
        }
        // `outputs` has one row for each row of `runs`.
        let mut of_runs = Vec::new();
        tables.scan(Table::Outputs, ["prompt_text"], |[text]| of_runs.push(text.text().map(hash)))?;
        let (mut first, mut varies) = (vec![None; planned.len()], vec![false; planned.len()]);
        for (slot, row) in grid.cells.iter().flat_map(|cell| cell.rows_where(Outcome::was_run)) {
            let (prompt, Some(&Some(text))) = (grid.plan.prompt_at(slot), of_runs.get(row)) else { continue };
            varies[prompt] |= *first[prompt].get_or_insert(text) != text;
        }
        Ok((0..planned.len()).map(|at| planned[at].or(first[at].filter(|_| !varies[at]))).collect())
    })
}
