//! The ids and snapshot versions that some lanes have and others lack.

use std::collections::{BTreeMap, BTreeSet};

use crate::count::Grid;
use crate::domain::Field;
use crate::store::{Answer, Records};

pub struct Ids<'r> {
    records: &'r Records,
    /// The marks that every lane which answered has somewhere.
    shared: BTreeSet<String>,
}

impl<'r> Ids<'r> {
    pub fn new(grid: &Grid, records: &'r Records, answers: &BTreeMap<usize, Answer>) -> Self {
        let mut lanes: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
        for cell in &grid.cells {
            for (row, answer) in cell.answers().filter_map(|(_, row)| answers.get_key_value(&row)) {
                lanes.entry(cell.tool).or_default().extend(marked(records, *row, answer).map(|(_, mark)| mark));
            }
        }
        let shared = lanes.into_values().reduce(|so_far, marks| &so_far & &marks).unwrap_or_default();
        Self { records, shared }
    }

    /// Those of one run whose like some lane never has.
    pub fn telling<'a>(&'a self, row: usize, answer: &'a Answer) -> impl Iterator<Item = &'a str> {
        let is_lacked = |mark: &String| !self.shared.contains(mark);
        marked(self.records, row, answer).filter(move |(id, mark)| stands_out(id) && is_lacked(mark)).map(|(id, _)| id)
    }
}

/// Each with what marks its lane: a snapshot's version, or an id's form, since lanes may cite from one index.
fn marked<'a>(records: &'a Records, row: usize, answer: &'a Answer) -> impl Iterator<Item = (&'a str, String)> {
    let ids = answer.evidence.iter().filter_map(|item| item.id.as_deref());
    let snapshots = answer.evidence.iter().filter_map(|item| item.snapshot_version.as_deref());
    let snapshots = snapshots.chain(records.runs.field(Field::SnapshotVersion).text(row));
    ids.map(|id| (id, form(id))).chain(snapshots.map(|version| (version, version.to_owned())))
}

/// Its first word without the number that ends it: `trend` for `trend_8841`, `W` for `W2741`, and none for a hash.
fn form(id: &str) -> String {
    let first = id.split(|c: char| !c.is_alphanumeric()).next().unwrap_or(id);
    let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_hash = first.len() >= 6 && first.bytes().all(|b| b.is_ascii_hexdigit());
    if is_hash || !stem.chars().all(char::is_alphabetic) { String::new() } else { stem.to_owned() }
}

/// A word, a rank, a year or a URL is something that any lane might write.
fn stands_out(id: &str) -> bool {
    let least = if id.parse::<f64>().is_ok() { 6 } else { 3 };
    id.len() >= least && id.contains(|c: char| c.is_ascii_digit() || c == '_') && !id.contains("://")
}
