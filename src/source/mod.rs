//! Files to located records. One reader a format; all of them feed the same [`Mapper`].

mod detect;
mod docs_mcp;
mod files;
pub mod guess;
mod harness;
mod mapper;
mod pattern;
mod plain;
mod record;
mod screen;
mod survey;
mod validate;

pub use detect::{is_run_directory, recognise};
pub use files::{Found, find};
pub use mapper::{Mapper, Origin};
pub use validate::Validator;

use std::borrow::Cow;

use self::survey::Survey;
use crate::config::Config;
use crate::domain::{DraftPlan, Exclusion, Fact, Metric, Record, ToolNote};
use crate::error::Result;
use crate::finding::Notice;

#[derive(Debug, Clone, Copy)]
pub struct Location<'a> {
    /// The source's place in the config, from 0.
    pub source: usize,
    pub path: &'a str,
    pub line: u64,
}

#[derive(Debug, Clone)]
pub struct FileInfo<'a> {
    pub path: Cow<'a, str>,
    pub format: &'static str,
    /// Of the bytes on disk.
    pub hash: blake3::Hash,
    pub bytes: u64,
}

/// Where a reader puts what it finds.
pub trait Sink {
    fn record(&mut self, at: Location<'_>, record: &Record<'_>);
    /// Text that stood where a record should, and could not be read as one.
    fn rejected(&mut self, at: Location<'_>, text: &str);
    fn notice(&mut self, notice: Notice<'_>);
    fn file(&mut self, file: FileInfo<'_>);
}

type Task<'a> = Box<dyn FnOnce(&mut dyn Sink) + Send + 'a>;

/// A piece of reading that any thread may do.
pub struct Work<'a> {
    /// Roughly how much input it covers.
    pub bytes: usize,
    pub task: Task<'a>,
}

impl<'a> Work<'a> {
    pub fn new(bytes: usize, task: impl FnOnce(&mut dyn Sink) + Send + 'a) -> Self {
        Self { bytes, task: Box::new(task) }
    }
}

/// What a harness says about its own run. The config overrides it.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    pub name: Option<String>,
    pub plan: DraftPlan,
    pub metrics: Option<Vec<Metric>>,
    pub token_label: Option<String>,
    pub exclusions: Vec<Exclusion>,
    pub environment: Vec<Fact>,
    pub tool_notes: Vec<ToolNote>,
    pub notes: Vec<String>,
}

pub trait Reader: Sync {
    fn declared(&self) -> Declared {
        Declared::default()
    }

    /// Roughly the sum of its work's `bytes`, for the progress bar.
    fn size(&self) -> u64;

    /// The pieces, in an order that depends on the files alone.
    fn work(&self) -> Box<dyn Iterator<Item = Work<'_>> + Send + '_>;

    /// What can only be said once all the work is done.
    fn finish(&self, sink: &mut dyn Sink);
}

/// The names of the harness tasks that a config's sources hold. Each is a benchmark of its own.
pub fn tasks(config: &Config) -> Result<Vec<&str>> {
    Ok(Survey::of(config)?.tasks.iter().map(|task| task.name.as_str()).collect())
}

/// The readers for every source of a config.
pub fn open(config: &Config) -> Result<Vec<Box<dyn Reader + '_>>> {
    let survey = Survey::of(config)?;
    let mut readers: Vec<Box<dyn Reader + '_>> = Vec::new();
    if let Some(logs) = harness::Logs::open(config, survey.task(config)?, &survey.strays)? {
        readers.push(Box::new(logs));
    }
    for (index, holdings) in survey.sources.iter().enumerate() {
        if let Some(files) = &holdings.plain {
            readers.push(Box::new(plain::PlainFiles::new(Mapper::new(config, index)?, files.clone())));
        }
        for run in &holdings.run_directories {
            readers.push(Box::new(docs_mcp::RunDirectory::open(run.clone(), Mapper::new(config, index)?)?));
        }
    }
    Ok(readers)
}
