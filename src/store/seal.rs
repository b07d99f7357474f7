//! The `benchmark` table: the settings, and a checksum of every other table of the build.

use std::collections::BTreeMap;
use std::path::Path;

use super::builder::TableBuilder;
use super::file::Destination;
use super::table::Table;
use super::tables::{Tables, Texts};
use super::write::Writers;
use crate::domain::{Benchmark, Value};
use crate::error::{Result, quietly};
use crate::text::sha256;

const SETTINGS: &str = "settings";
/// Only slim tables have this entry, and the notes that follow it.
const SLIM: &str = "slim";
const NOTE: &str = "note:";

impl Tables {
    /// The tables that the build lists must all be there. Any other came with a later release, and is absent.
    pub fn open(folder: &Path) -> Result<(Self, Benchmark)> {
        let mut tables = Self::open_files(folder)?;
        let entries = tables.entries()?;
        for &table in Table::ALL.iter().filter(|&&table| table != Table::Benchmark) {
            match (entries.get(&checksum_key(table)), tables.files.get_mut(&table)) {
                (Some(checksum), Some(stored)) => stored.checksum = Some(checksum.clone()),
                (Some(_), None) => return Err(tables.damaged(table, "it is missing")),
                (None, _) => drop(tables.files.remove(&table)),
            }
        }
        if entries.contains_key(SLIM) {
            let notes = entries.iter().filter_map(|(key, note)| Some((key.strip_prefix(NOTE)?.into(), note.clone())));
            tables.texts = Texts::LeftOut { notes: notes.collect(), as_null: false };
        }
        let settings = entries.get(SETTINGS).map_or("", String::as_str);
        let benchmark =
            serde_json::from_str(settings).map_err(|error| tables.damaged(Table::Benchmark, &error.to_string()))?;
        Ok((tables, benchmark))
    }

    /// Writes the `benchmark` table, which makes the set complete.
    pub fn seal(&mut self, destination: &Destination, benchmark: &Benchmark) -> Result<()> {
        let mut entries = vec![(SETTINGS.to_owned(), serde_json::to_string(benchmark).unwrap_or_default())];
        entries.extend(
            self.files.iter().filter_map(|(&table, stored)| Some((checksum_key(table), stored.checksum.clone()?))),
        );
        if let Texts::LeftOut { notes, .. } = &self.texts {
            entries.push((SLIM.to_owned(), true.to_string()));
            entries.extend(notes.iter().map(|(key, note)| (format!("{NOTE}{key}"), note.clone())));
        }
        entries.push(last_entry(&entries));
        let mut rows = TableBuilder::new(Table::Benchmark);
        entries.iter().for_each(|(key, value)| rows.push(&[key.as_str().into(), value.as_str().into()]));
        let mut writers = Writers::create(destination, [Table::Benchmark])?;
        writers.append(rows.finish()?)?;
        writers.finish(self)
    }

    fn entries(&self) -> Result<BTreeMap<String, String>> {
        let damaged = |why| self.damaged(Table::Benchmark, why);
        if !self.holds(Table::Benchmark) {
            return Err(damaged("it is missing"));
        }
        let mut entries: Vec<(String, String)> = Vec::new();
        let keep = |entry: [Value<'_>; 2]| {
            let [key, value] = entry.map(|part| part.text().map(String::from));
            entries.extend(key.zip(value));
        };
        // Nothing vouches for this one table until it has been read.
        quietly(|| self.scan(Table::Benchmark, ["key", "value"], keep))
            .ok_or_else(|| damaged("it cannot be decoded"))??;
        if entries.pop() != Some(last_entry(&entries)) {
            return Err(damaged("its checksum does not match"));
        }
        Ok(entries.into_iter().collect())
    }
}

fn checksum_key(table: Table) -> String {
    format!("checksum:{}", table.name())
}

/// A hash of the entries before it.
fn last_entry(entries: &[(String, String)]) -> (String, String) {
    (checksum_key(Table::Benchmark), sha256(serde_json::to_string(entries).unwrap_or_default().as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Kind;

    /// A build that has only a `problems` table, with these lines.
    fn build(lines: &[i64]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let (destination, mut tables) = (Destination::Folder(folder.path().to_owned()), Tables::default());
        let mut rows = TableBuilder::new(Table::Problems);
        for &line in lines {
            rows.put(Table::Problems.position("line").unwrap(), line.into());
            rows.end_row();
        }
        let mut writers = Writers::create(&destination, [Table::Problems]).unwrap();
        writers.append(rows.finish().unwrap()).unwrap();
        writers.finish(&mut tables).unwrap();
        tables.seal(&destination, &Benchmark::default()).unwrap();
        folder
    }

    #[test]
    fn a_table_that_a_build_never_had_is_empty_and_one_that_it_lost_is_damage() {
        let folder = build(&[1, 2]);
        let (tables, _) = Tables::open(folder.path()).unwrap();
        tables.verify().unwrap();
        assert_eq!([Table::Problems, Table::Runs].map(|table| tables.rows(table).unwrap()), [2, 0]);
        assert!(tables.load(Table::Runs, "score", Kind::Float).unwrap().is_absent());
        std::fs::remove_file(folder.path().join("problems.parquet")).unwrap();
        assert!(Tables::open(folder.path()).err().unwrap().cause.contains("it is missing"));
    }

    #[test]
    fn every_bit_of_a_whole_number_comes_back() {
        let numbers = [(1 << 53) + 1, i64::MIN + 1, i64::MAX];
        let (tables, _) = Tables::open(build(&numbers).path()).unwrap();
        let column = tables.load(Table::Problems, "line", Kind::Serial).unwrap();
        assert_eq!([0, 1, 2].map(|row| column.int(row)), numbers.map(Some));
    }
}
