//! What every reader is: pieces of work that put records into a sink.

use std::borrow::Cow;

use crate::domain::{DraftPlan, Exclusion, Fact, HarnessSetting, Metric, Record, ToolNote};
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
    /// Of the bytes on disk. Tables that are not kept need none.
    pub hash: Option<blake3::Hash>,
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

type Action<'a> = Box<dyn FnOnce(&mut dyn Sink) + Send + 'a>;

/// A piece of reading that any thread may do.
pub struct Work<'a> {
    /// Roughly how much input it covers.
    pub bytes: usize,
    pub action: Action<'a>,
}

impl<'a> Work<'a> {
    pub fn new(bytes: usize, action: impl FnOnce(&mut dyn Sink) + Send + 'a) -> Self {
        Self { bytes, action: Box::new(action) }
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
    pub exceptions: Vec<String>,
    pub settings: Option<Vec<HarnessSetting>>,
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
