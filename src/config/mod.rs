//! `bench-report.toml`: the file as written, then as validated.

mod explain;
mod forms;
mod load;
mod plan;
mod source;
mod written;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use source::{Competitor, Format, Source, Target};

use crate::domain::Benchmark;
use crate::text::paths;

pub const FILE_NAME: &str = "bench-report.toml";

#[derive(Clone)]
pub struct Config {
    /// The config file; none for results that were recognised without one.
    pub file: Option<PathBuf>,
    /// Whether the command named results, and this config was taken because it reads them.
    pub adopted: bool,
    /// The folder that its paths, and the paths in findings, are relative to.
    pub dir: PathBuf,
    pub output: PathBuf,
    /// Whether `--out` replaced the config's own output folder.
    pub output_overridden: bool,
    /// The methodology, when it is a file.
    pub methodology: Option<PathBuf>,
    /// The config and the files that it is made of, which a source's pattern must not take for records.
    pub own_files: Vec<PathBuf>,
    pub benchmark: Benchmark,
    pub sources: Vec<Source>,
    pub publish: Publish,
    /// Which of the harness tasks in its sources this stands for, once they have been split.
    pub task: Option<usize>,
    /// What `source` found in the files. Clones share it, so that many tasks cost one look.
    pub survey: Arc<OnceLock<Box<dyn Any + Send + Sync>>>,
}

#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Publish {
    /// Files whose marked blocks are kept current.
    pub files: Vec<PathBuf>,
    /// Further files that are searched for comparisons.
    pub guard: Vec<PathBuf>,
    /// Whether a comparison outside a marked block is an error.
    pub guard_blocks: bool,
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
            adopted: false,
            dir,
            output: PathBuf::from("reports"),
            output_overridden: false,
            methodology: None,
            own_files: Vec::new(),
            benchmark: Benchmark::default(),
            sources: vec![Source { path: pattern, format, ..Source::default() }],
            publish: Publish::default(),
            task: None,
            survey: Arc::default(),
        }
    }
}
