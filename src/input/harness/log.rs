//! What a harness's log says, whichever harness wrote it.

use std::borrow::Cow;

use super::conditions::Condition;
use crate::config::Format;
use crate::domain::Metric;
use crate::error::ReadError;
use crate::finding::Notice;
use crate::input::Found;
use crate::json::Json;

/// What is always true of one harness's output.
#[derive(Debug, PartialEq, Eq)]
pub struct Habits {
    pub format: Format,
    pub name: &'static str,
    /// Whether a whole folder is read as one, rather than each file as a log.
    pub writes_folders: bool,
    /// Where the tool and the model come from, as `init` tells the user.
    pub tool_is: &'static str,
    pub model_is: &'static str,
    /// Whether a task of another name can be the same prompts with another tool.
    pub tasks_can_be_tools: bool,
    /// Whether one task can be run in parts, with a log for each.
    pub runs_in_parts: bool,
    /// Whether a run's `prompt_text` is the same for every tool, so that `init` can freeze it.
    pub prompts_are_fixed: bool,
}

pub type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

/// What one run of a harness says about one task, without its outputs.
pub struct Log {
    pub source: usize,
    pub file: Found,
    /// Further files that belong to it.
    pub companions: Vec<Found>,
    pub harness: &'static Habits,
    pub version: Option<String>,
    pub task: String,
    pub attempt: Option<RetryChain>,
    /// Runs that were started with this one, and whose logs have not been found.
    pub absent: Vec<Sibling>,
    pub cells: Vec<LogCell>,
    /// Those that all its cells share.
    pub conditions: Vec<Condition>,
    /// Settings that name the tool, where they differ between a task's logs.
    pub traits: Vec<(String, String)>,
    /// Settings that name it only if two logs could not be told apart otherwise.
    pub minor_traits: Vec<(String, String)>,
    /// The planned ids, each with a hash of its question if the log has that.
    pub prompts: Vec<(String, Option<u64>)>,
    /// How many prompts the task has, before any limit.
    pub size: usize,
    pub repeats: u32,
    /// Whether any of its runs records a call.
    pub calls_tools: bool,
    /// The headline first; each with whether all its values are there and lie from 0 to 1.
    pub metrics: Vec<(Metric, bool)>,
    /// What must be disclosed, and how many runs it is about if it is about runs.
    pub notes: Vec<(String, Option<usize>)>,
    pub notices: Vec<Notice<'static>>,
    pub body: Box<dyn Body>,
}

/// Ties a log to the retries that replace it.
pub struct RetryChain {
    pub id: String,
    /// What a retry must share beside the id.
    pub settings: String,
    /// The greatest counts.
    pub rank: [i64; 4],
    /// Of the scores: logs of one rank are copies only if this agrees.
    pub digest: u64,
}

pub struct Sibling {
    /// That of its [`RetryChain`].
    pub id: String,
    pub task: String,
    /// What says that it should be there.
    pub cause: String,
}

#[derive(Default)]
pub struct LogCell {
    pub tool: String,
    pub model: String,
    /// Given to each of its records.
    pub fields: Fields<'static>,
    pub conditions: Vec<Condition>,
    /// What must be disclosed of this cell alone.
    pub notes: Vec<String>,
}

pub struct LogRun<'a> {
    pub cell: usize,
    /// Its place in the log, from 1.
    pub index: u64,
    pub repeat: u32,
    pub fields: Fields<'a>,
}

/// Takes a part of a log as it was written, to be searched for secrets, its line, and the run that it gives.
pub type Visit<'v> = &'v mut dyn for<'a> FnMut(&'a Json<'a>, u64, Option<LogRun<'a>>);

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
