//! Logs of Inspect AI, promptfoo and lm-evaluation-harness. Each format is opened as a [`Log`];
//! logs with the same prompts make a [`Task`], and [`Logs`] reads one task.

mod declare;
mod inspect;
mod lm_eval;
mod names;
mod promptfoo;
mod reader;
mod tasks;

use std::borrow::Cow;

pub use reader::Logs;
pub use tasks::{Task, choose, tasks};

use super::{Found, screen};
use crate::config::Format;
use crate::domain::Metric;
use crate::finding::{Notice, Scope};
use crate::format::{Json, ReadError};
use crate::limits::PLANNED_RESULTS;
use crate::text::grouped;

const MOST_PROMPTS: usize = PLANNED_RESULTS as usize / 10;

type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

/// What one run of a harness says about one task, without its outputs.
pub struct Log {
    pub source: usize,
    pub file: Found,
    /// Further files that belong to it.
    pub companions: Vec<Found>,
    pub harness: Harness,
    pub version: Option<String>,
    pub task: String,
    pub attempt: Option<Attempt>,
    pub cells: Vec<Cell>,
    /// Settings that name the tool, where they differ between a task's logs.
    pub traits: Vec<(String, String)>,
    /// Settings that name it only if two logs could not be told apart otherwise.
    pub minor_traits: Vec<(String, String)>,
    /// The planned ids, each with a hash of its question if the log has that.
    pub prompts: Vec<(String, Option<u64>)>,
    /// How many prompts the task has, before any limit.
    pub size: usize,
    pub repeats: u32,
    /// The headline first; each with whether all its values are there and lie from 0 to 1.
    pub metrics: Vec<(Metric, bool)>,
    /// What must be disclosed, and how many runs it is about if it is about runs.
    pub notes: Vec<(String, Option<usize>)>,
    pub notices: Vec<Notice<'static>>,
    pub body: Box<dyn Body>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    Inspect,
    Promptfoo,
    LmEval,
}

impl Harness {
    fn name(self) -> &'static str {
        match self {
            Self::Inspect => "Inspect AI",
            Self::Promptfoo => "promptfoo",
            Self::LmEval => "lm-evaluation-harness",
        }
    }

    fn format(self) -> &'static str {
        match self {
            Self::Inspect => "inspect",
            Self::Promptfoo => "promptfoo",
            Self::LmEval => "lm-eval",
        }
    }
}

/// Ties a log to the retries that replace it.
pub struct Attempt {
    pub id: String,
    /// The greatest counts.
    pub rank: [i64; 4],
    /// Of the scores: logs of one rank are copies only if this agrees.
    pub digest: u64,
}

pub struct Cell {
    pub tool: String,
    pub model: String,
    /// Given to each of its records.
    pub fields: Fields<'static>,
}

pub struct Run<'a> {
    pub cell: usize,
    /// Its place in the log, from 1.
    pub index: u64,
    pub repeat: u32,
    pub fields: Fields<'a>,
}

/// Takes a part of a log as it was written, to be searched for secrets, its line, and the run that it gives.
type Visit<'v> = &'v mut dyn for<'a> FnMut(&'a Json<'a>, u64, Option<Run<'a>>);

/// The runs of a log.
pub trait Body: Send + Sync {
    /// The file that holds them, if that is not the log's own.
    fn file(&self) -> Option<&Found> {
        None
    }

    /// The size of each part that can be read on its own.
    fn parts(&self) -> Vec<usize>;
    fn read(&self, part: usize, visit: Visit<'_>) -> Result<(), ReadError>;
}

/// The files beside the logs that are in no task.
#[derive(Default)]
pub struct Strays {
    pub broken: Vec<(Found, ReadError)>,
    pub unread: Vec<Found>,
}

/// The logs in a file: one a task, and none if the file is a companion of another.
pub fn open(format: Format, file: &Found) -> Result<Vec<Log>, ReadError> {
    match format {
        Format::Promptfoo => promptfoo::open(file).map(|log| vec![log]),
        Format::LmEval => lm_eval::open(file),
        _ => inspect::open(file).map(|log| vec![log]),
    }
}

/// The entries that have a value.
fn fields<'a, const N: usize>(entries: [(&'static str, Json<'a>); N]) -> Fields<'a> {
    entries.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)).collect()
}

fn owned(value: &Json<'_>) -> Json<'static> {
    value.clone().into_owned()
}

/// Text as it is, and anything else as JSON.
fn plain(value: &Json<'_>) -> String {
    value.as_str().map_or_else(|| value.to_text(), String::from)
}

fn whole(value: &Json<'_>) -> Option<usize> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.parse().ok())
        .filter(|number| *number >= 0.0)
        .map(|number| number as usize)
}

fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// Keeps a log from making us plan more than could ever be counted.
fn bounded(prompts: usize) -> Result<usize, ReadError> {
    let cause = || format!("it plans more than the limit of {} prompts", grouped(MOST_PROMPTS as u64));
    (prompts <= MOST_PROMPTS).then_some(prompts).ok_or_else(|| ReadError::new(cause(), None))
}

/// Secrets in a log's settings, which are every top-level key but `runs`.
fn screen_settings(log: &Json<'_>, runs: &[&str]) -> Vec<Notice<'static>> {
    let settings = Json::Object(log.entries().iter().filter(|(key, _)| !runs.contains(&&**key)).cloned().collect());
    screen::screen(&settings).into_iter().map(|hit| screen::notice(hit, Scope::default(), "", 1)).collect()
}

/// Finds the lines of objects that were parsed from one text.
struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: u64,
}

impl<'t> Lines<'t> {
    fn new(text: &'t str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    /// The line of the first key, which borrows from the text unless that had to be repaired.
    fn of(&mut self, object: &Json<'_>) -> u64 {
        let start =
            object.entries().first().and_then(|(key, _)| key.as_ptr().addr().checked_sub(self.text.as_ptr().addr()));
        if let Some(passed) = start.and_then(|start| self.text.as_bytes().get(self.offset..start)) {
            self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
            self.offset += passed.len();
        }
        self.line
    }
}
