//! One build's tables, open together and checked against each other.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use arrow::datatypes::Schema;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};

use super::file::TableFile;
use super::table::{FORMAT_VERSION, Kind, SLIM_VERSION, Table, VERSION_KEY};
use crate::error::{Fatal, IoContext, Result, quietly};

const REBUILD: &str = "Run `bench-report build` again.";

#[derive(Default)]
pub struct Tables {
    folder: PathBuf,
    pub(super) files: BTreeMap<Table, Stored>,
    pub(super) texts: Texts,
    pub(super) unkept: Option<Unkept>,
}

/// Stands for answers that were read but not stored, and remembers whether anything then asked for one.
#[derive(Clone, Default)]
pub struct Unkept(pub(super) Arc<OnceLock<()>>);

impl Unkept {
    pub fn was_missed(&self) -> bool {
        self.0.get().is_some()
    }
}

/// JSON, by the name of its reader and a hash of what that asked.
pub(super) type Notes = BTreeMap<String, String>;

/// Where the long text is.
#[derive(Default)]
pub(super) enum Texts {
    #[default]
    Held,
    /// Held for now, by tables that will be made slim.
    Noting(Mutex<Notes>),
    LeftOut {
        notes: Notes,
        as_null: bool,
    },
}

pub(super) struct Stored {
    file: TableFile,
    pub checksum: Option<String>,
    /// Whether this process wrote it, and need not check it.
    trusted: bool,
    metadata: OnceLock<Result<ArrowReaderMetadata>>,
}

impl Tables {
    /// Opens every file at once, so that a later build cannot change what is read.
    pub(super) fn open_files(folder: &Path) -> Result<Self> {
        let mut tables = Self { folder: folder.to_owned(), ..Self::default() };
        for &table in Table::ALL {
            let path = folder.join(table.file_name());
            if path.is_file() {
                let file = File::open(&path).and_then(TableFile::new).doing("read", &path)?;
                tables.files.insert(table, Stored { file, checksum: None, trusted: false, metadata: OnceLock::new() });
            }
        }
        Ok(tables)
    }

    /// Checks every table, not only those that are about to be read.
    pub fn verify(&self) -> Result<()> {
        Table::ALL.iter().try_for_each(|&table| self.table(table).map(drop))
    }

    /// False for a table that the release which made this build did not write.
    pub fn holds(&self, table: Table) -> bool {
        self.files.contains_key(&table)
    }

    pub(super) fn add_written(&mut self, table: Table, file: TableFile, checksum: String) {
        self.files.insert(table, Stored { file, checksum: Some(checksum), trusted: true, metadata: OnceLock::new() });
    }

    pub(super) fn table(&self, table: Table) -> Result<Option<(&TableFile, &ArrowReaderMetadata)>> {
        let Some(stored) = self.files.get(&table) else { return Ok(None) };
        let metadata = stored.metadata.get_or_init(|| {
            let metadata = footer(&stored.file).ok_or_else(|| self.damaged(table, "it is not a whole Parquet file"))?;
            let newest = if table == Table::Benchmark { SLIM_VERSION } else { FORMAT_VERSION };
            match version(&metadata).map(str::parse::<u32>) {
                Some(Ok(known)) if (FORMAT_VERSION..=newest).contains(&known) => {}
                Some(Ok(newer)) if newer > newest => {
                    let cause = format!("the table has format version {newer}, and this release reads up to {newest}");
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
        metadata.as_ref().map(|metadata| Some((&stored.file, metadata))).map_err(Fatal::clone)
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
    version_at(path).is_some()
}

/// Whether `path` is the `benchmark` table of a slim build.
pub fn is_slim_table(path: &Path) -> bool {
    version_at(path) == Some(SLIM_VERSION.to_string())
}

fn version_at(path: &Path) -> Option<String> {
    version(&footer(&File::open(path).and_then(TableFile::new).ok()?)?).map(String::from)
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
