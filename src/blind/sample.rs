//! Seeded draws, and a sample that is balanced over tools, models and categories.

use std::collections::{BTreeMap, BTreeSet};

use crate::count::Grid;
use crate::text::sha256;

/// The cells whose answers one packet shows, in order, and the slot.
pub type Showing = (Vec<usize>, usize);

/// A hash stands in for a random generator: it is the same on every machine and in every release.
pub fn draw(seed: u64, about: &impl serde::Serialize) -> String {
    sha256(serde_json::to_string(&(seed, about)).unwrap_or_default().as_bytes())
}

/// Keeps `size` of the runs, or of the pairs. A larger sample holds a smaller one of the same seed.
pub fn take(grid: &Grid, mut all: Vec<Showing>, size: usize, seed: u64) -> Vec<Showing> {
    // Both orders of a pair are drawn together.
    let unit = |(cells, slot): &Showing| (Vec::from_iter(BTreeSet::from_iter(cells.iter().copied())), *slot);
    let units = BTreeSet::from_iter(all.iter().map(unit));
    if units.len() <= size {
        return all;
    }
    let mut strata: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cells, slot) in units {
        let tools = Vec::from_iter(cells.iter().map(|&cell| grid.tool(&grid.cells[cell])));
        let (model, (prompt, repeat)) = (grid.model(&grid.cells[cells[0]]), grid.plan.run_at(slot));
        let lot = draw(seed, &("sample", &tools, model, &prompt.id, repeat));
        strata.entry((tools, model, prompt.category())).or_default().push((lot, (cells, slot)));
    }
    strata.values_mut().for_each(|units| units.sort());
    let mut chosen = BTreeSet::new();
    // How many are drawn of each tool, cell, stratum and category. The one that is furthest behind goes next.
    let (mut of_tool, mut of_cell, mut of_stratum, mut of_category) =
        (Tally::new(), Tally::new(), Tally::new(), Tally::new());
    while chosen.len() < size {
        let next = strata.iter().filter_map(|(stratum @ (tools, model, category), units)| {
            let (lot, unit) = units.get(drawn(&of_stratum, &stratum))?;
            let behind = [
                drawn(&of_tool, &tools),
                drawn(&of_cell, &(tools, model)),
                drawn(&of_stratum, &stratum),
                drawn(&of_category, &category),
            ];
            Some((behind, lot, stratum, unit))
        });
        let Some((_, _, stratum @ (tools, model, category), unit)) = next.min() else { break };
        *of_tool.entry(tools).or_default() += 1;
        *of_cell.entry((tools, model)).or_default() += 1;
        *of_stratum.entry(stratum).or_default() += 1;
        *of_category.entry(category).or_default() += 1;
        chosen.insert(unit);
    }
    all.retain(|showing| chosen.contains(&unit(showing)));
    all
}

type Tally<K> = BTreeMap<K, usize>;

fn drawn<K: Ord>(tally: &Tally<K>, key: &K) -> usize {
    tally.get(key).copied().unwrap_or(0)
}
