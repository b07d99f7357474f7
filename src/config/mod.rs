//! `bench-report.toml`: the file as written, then as validated.

mod exclusions;
mod explain;
mod format;
mod forms;
mod judge;
mod load;
mod measures;
mod plan;
mod rubric;
mod rule;
mod source;
mod tables;
mod written;

use std::path::{Path, PathBuf};

pub use format::Format;
pub use source::{Combined, Source, Target};
pub use written::{Publish, Trend};

use crate::domain::{Benchmark, TableLayout};
use crate::text::paths;

pub const FILE_NAME: &str = "bench-report.toml";

#[derive(Clone)]
pub struct Config {
    /// The config file; none for results that were recognised without one.
    pub file: Option<PathBuf>,
    /// The folder that its paths, and the paths in findings, are relative to.
    pub dir: PathBuf,
    pub output: PathBuf,
    /// The methodology, when it is a file.
    pub methodology: Option<PathBuf>,
    /// The config and the files that it is made of, which a source's pattern must not take for records.
    pub own_files: Vec<PathBuf>,
    pub benchmark: Benchmark,
    pub sources: Vec<Source>,
    pub publish: Publish,
    pub tables: Vec<TableLayout>,
    pub trend: Trend,
}

impl Config {
    /// For results that need no config: a file, or a folder of them.
    pub fn for_results(path: &Path, format: Format) -> Self {
        let (dir, pattern) = match path.is_dir() {
            true => (path.to_owned(), ".".to_owned()),
            false => (path.parent().unwrap_or(Path::new("")).to_owned(), paths::name_of(path)),
        };
        Self {
            file: None,
            dir,
            output: PathBuf::from("reports"),
            methodology: None,
            own_files: Vec::new(),
            benchmark: Benchmark::default(),
            sources: vec![Source { path: pattern, format, ..Source::default() }],
            publish: Publish::default(),
            tables: Vec::new(),
            trend: Trend::default(),
        }
    }
}
