//! One build's tables, open together and checked against each other.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow::datatypes::Schema;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};

use super::file::TableFile;
use super::{Destination, FORMAT_VERSION, Kind, Rows, Table, VERSION_KEY, Writers};
use crate::domain::Benchmark;
use crate::error::{Fatal, IoContext, Result, quietly};
use crate::text::sha256;

const REBUILD: &str = "Run `bench-report build` again.";
const SETTINGS: &str = "settings";
/// The last row of the `benchmark` table: a hash of the rows before it.
const SEAL: &str = "checksum:benchmark";

#[derive(Default)]
pub struct Tables {
    folder: PathBuf,
    files: BTreeMap<Table, Stored>,
}

struct Stored {
    file: TableFile,
    checksum: Option<String>,
    /// Whether this process wrote it, and need not check it.
    trusted: bool,
    metadata: OnceLock<Result<ArrowReaderMetadata>>,
}

impl Tables {
    /// Opens every file at once, so that a later build cannot change what is read.
    pub fn open(folder: &Path) -> Result<(Self, Benchmark)> {
        let mut tables = Self { folder: folder.to_owned(), files: BTreeMap::new() };
        for &table in Table::ALL {
            let path = folder.join(table.file_name());
            if path.is_file() {
                let file = File::open(&path).and_then(TableFile::new).doing("read", &path)?;
                tables.files.insert(table, Stored { file, checksum: None, trusted: false, metadata: OnceLock::new() });
            }
        }
        let mut entries: Vec<(String, String)> = Vec::new();
        // Nothing vouches for this one table until it has been read.
        quietly(|| {
            tables.scan(Table::Benchmark, &["key", "value"], &mut |row| {
                entries.extend(row[0].text().zip(row[1].text()).map(|(key, value)| (key.to_owned(), value.to_owned())));
            })
        })
        .unwrap_or_else(|| Err(tables.damaged(Table::Benchmark, "it cannot be decoded")))?;
        if entries.pop() != Some(seal(&entries)) {
            return Err(tables.damaged(Table::Benchmark, "its checksum does not match"));
        }
        let entries: BTreeMap<String, String> = entries.into_iter().collect();
        for &table in Table::ALL.iter().filter(|&&table| table != Table::Benchmark) {
            match (tables.files.get_mut(&table), entries.get(&checksum_key(table))) {
                (Some(stored), Some(checksum)) => stored.checksum = Some(checksum.clone()),
                _ => return Err(tables.damaged(table, "it is missing")),
            }
        }
        let settings = entries.get(SETTINGS).map_or("", String::as_str);
        let benchmark =
            serde_json::from_str(settings).map_err(|error| tables.damaged(Table::Benchmark, &error.to_string()))?;
        Ok((tables, benchmark))
    }

    /// Checks every table, not only those that are about to be read.
    pub fn verify(&self) -> Result<()> {
        Table::ALL.iter().try_for_each(|&table| self.table(table).map(drop))
    }

    /// Writes the `benchmark` table, which makes the set complete.
    pub fn seal(&mut self, destination: &Destination, benchmark: &Benchmark) -> Result<()> {
        let mut entries = vec![(SETTINGS.to_owned(), serde_json::to_string(benchmark).unwrap_or_default())];
        entries.extend(
            self.files.iter().filter_map(|(&table, stored)| Some((checksum_key(table), stored.checksum.clone()?))),
        );
        entries.push(seal(&entries));
        let mut rows = Rows::new(Table::Benchmark);
        entries.iter().for_each(|(key, value)| rows.push(&[key.as_str().into(), value.as_str().into()]));
        let mut writers = Writers::create(destination, [Table::Benchmark])?;
        writers.append(rows.finish()?)?;
        writers.finish(self)
    }

    pub(super) fn add_written(&mut self, table: Table, file: TableFile, checksum: String) {
        self.files.insert(table, Stored { file, checksum: Some(checksum), trusted: true, metadata: OnceLock::new() });
    }

    pub(super) fn table(&self, table: Table) -> Result<(&TableFile, &ArrowReaderMetadata)> {
        let stored = self.files.get(&table).ok_or_else(|| self.damaged(table, "it is missing"))?;
        let metadata = stored.metadata.get_or_init(|| {
            let metadata = footer(&stored.file).ok_or_else(|| self.damaged(table, "it is not a whole Parquet file"))?;
            match version(&metadata).map(str::parse::<u32>) {
                Some(Ok(FORMAT_VERSION)) => {}
                Some(Ok(newer)) if newer > FORMAT_VERSION => {
                    let cause =
                        format!("the table has format version {newer}, and this release reads up to {FORMAT_VERSION}");
                    return Err(Fatal::new(cause, "Upgrade bench-report, or build again from the raw records.")
                        .at(self.path(table).display(), None));
                }
                _ => return Err(self.damaged(table, "its footer has no format version")),
            }
            match &stored.checksum {
                Some(expected)
                    if !stored.trusted && stored.file.checksum().doing("read", &self.path(table))? != *expected =>
                {
                    Err(self.damaged(table, "it was changed, or comes from another build"))
                }
                _ => with_labels(&metadata, table).map_err(|error| self.damaged(table, &error.to_string())),
            }
        });
        metadata.as_ref().map(|metadata| (&stored.file, metadata)).map_err(Fatal::clone)
    }

    pub(super) fn damaged(&self, table: Table, why: &str) -> Fatal {
        Fatal::new(format!("the table is damaged: {why}"), REBUILD).at(self.path(table).display(), None)
    }

    fn path(&self, table: Table) -> PathBuf {
        self.folder.join(table.file_name())
    }
}

/// Whether `path` is a table of some bench-report release.
pub fn was_written_by_us(path: &Path) -> bool {
    File::open(path)
        .and_then(TableFile::new)
        .ok()
        .and_then(|file| footer(&file))
        .is_some_and(|footer| version(&footer).is_some())
}

fn checksum_key(table: Table) -> String {
    format!("checksum:{}", table.name())
}

fn seal(entries: &[(String, String)]) -> (String, String) {
    (SEAL.to_owned(), sha256(serde_json::to_string(entries).unwrap_or_default().as_bytes()))
}

fn footer(file: &TableFile) -> Option<ArrowReaderMetadata> {
    quietly(|| ArrowReaderMetadata::load(file, ArrowReaderOptions::new()).ok())?
}

/// Has the reader keep each label's dictionary, rather than spell it out for every row.
fn with_labels(metadata: &ArrowReaderMetadata, table: Table) -> parquet::errors::Result<ArrowReaderMetadata> {
    let fields = metadata.schema().fields().iter().map(|field| {
        let is_label = table.columns().iter().any(|&(name, kind)| kind == Kind::Label && name == field.name());
        if is_label { Arc::new(Kind::Label.field(field.name())) } else { field.clone() }
    });
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), ArrowReaderOptions::new().with_schema(schema))
}

fn version(metadata: &ArrowReaderMetadata) -> Option<&str> {
    let entries = metadata.metadata().file_metadata().key_value_metadata()?;
    entries.iter().find(|entry| entry.key == VERSION_KEY)?.value.as_deref()
}
