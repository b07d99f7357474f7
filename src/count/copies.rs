//! Tells copied records from repeats that came out alike.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::domain::Field;
use crate::error::Result;
use crate::store::{Records, Runs};

/// Files with fewer different records than this often match by chance.
pub const ENOUGH: usize = 4;

/// An earlier record that says the very same.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Original {
    pub row: usize,
    /// Whether their latencies match too. With none, a tool that always does the same leaves the same records.
    pub is_certain: bool,
}

/// By row: those of the sorted `rows` that repeat another with its start and latency, or as part of a whole file.
pub fn among(records: &Records, rows: &[usize]) -> Result<BTreeMap<usize, Original>> {
    if rows.is_empty() {
        return Ok(BTreeMap::new());
    }
    let (runs, tables) = (&records.runs, &records.tables);
    let ids = Vec::from_iter(rows.iter().map(|&row| runs.keys.id(row)));
    tables.recall("copies", &ids, || {
        Ok(find(runs, &Vec::from_iter(tables.fingerprints(&ids, &[])?.into_iter().zip(rows.iter().copied()))))
    })
}

/// By row: the answers with no latency whose whole file says what another does, but for the repeat.
pub fn across_repeats(records: &Records, rows: &[usize]) -> Result<BTreeMap<usize, usize>> {
    let (runs, tables, keys) = (&records.runs, &records.tables, &records.runs.keys);
    // Reading the answers is slow, so only files that agree in their lengths are read.
    let mut by_outline: HashMap<Vec<_>, Vec<&[usize]>> = HashMap::default();
    for file in rows.chunk_by(|&a, &b| keys.place(a).path == keys.place(b).path).filter(|it| it.len() < rows.len()) {
        let outline = |&row: &usize| (keys.tool.code(row), keys.model.code(row), runs.output_bytes.int(row));
        by_outline.entry(file.iter().map(outline).collect()).or_default().push(file);
    }
    let mut rows =
        Vec::from_iter(by_outline.into_values().filter(|files| files.len() > 1).flatten().flatten().copied());
    if rows.is_empty() {
        return Ok(BTreeMap::new());
    }
    rows.sort_unstable();
    let ids = Vec::from_iter(rows.iter().map(|&row| keys.id(row)));
    let mut has_text = false;
    let copies = tables.recall("copied repeats", &ids, || {
        has_text = true;
        let prints = tables.fingerprints(&ids, &["repeat", "repeat_label"])?;
        let copies = find(runs, &Vec::from_iter(prints.into_iter().zip(rows.iter().copied())));
        let repeat = |row| (keys.repeat.int(row), keys.repeat_label.code(row));
        let differ = |&(a, b): &(usize, usize)| keys.place(a).path != keys.place(b).path && repeat(a) != repeat(b);
        Ok(copies.into_iter().map(|(row, original)| (row, original.row)).filter(differ).collect())
    });
    // An earlier release's slim tables have no note of this, and must still be read.
    if has_text { copies } else { Ok(copies.unwrap_or_default()) }
}

/// A hash of all that a record says, and its row.
type Print = (u64, usize);

fn find(runs: &Runs, prints: &[Print]) -> BTreeMap<usize, Original> {
    let is_timed = |row: usize| runs.field(Field::LatencyMs).float(row).is_some_and(|took| took > 0.0);
    let mut copies = BTreeMap::new();
    let mut add = |copy: usize, row: usize| {
        copies.entry(copy).or_insert(Original { row, is_certain: is_timed(row) });
    };
    let mut firsts = HashMap::default();
    for &(print, row) in prints.iter().filter(|(_, row)| is_timed(*row) && runs.has(*row, Field::StartedAt)) {
        let first = *firsts.entry(print).or_insert(row);
        if first != row {
            add(row, first);
        }
    }
    let mut files: HashMap<Vec<u64>, Vec<Print>> = HashMap::default();
    for file in prints.chunk_by(|a, b| runs.keys.place(a.1).path == runs.keys.place(b.1).path) {
        let mut file = file.to_vec();
        file.sort_unstable();
        let alike = || file.chunk_by(|a, b| a.0 == b.0);
        if alike().count() < ENOUGH {
            continue;
        }
        // A file that was appended to itself holds every record that many times over.
        let times = alike().map(<[Print]>::len).fold(0, greatest_divisor);
        for (once, again) in alike().map(|same| same.split_at(same.len() / times)) {
            again.iter().zip(once.iter().cycle()).for_each(|(copy, first)| add(copy.1, first.1));
        }
        let first = files.entry(file.iter().map(|(print, _)| *print).collect()).or_insert_with(|| file.clone());
        file.iter()
            .zip(first.iter())
            .filter(|(copy, first)| copy != first)
            .for_each(|(copy, first)| add(copy.1, first.1));
    }
    copies
}

fn greatest_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}
