//! What a harness's log says, whichever harness wrote it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::conditions::Condition;
pub use super::values::Fields;
use crate::config::Format;
use crate::domain::{Averaging, Metric, Tags, Timeouts};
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
    /// Whether a log is a single run, so that only its task's name says which benchmark it is of.
    pub logs_each_run: bool,
}

/// What one run of a harness says about one task, without its outputs.
pub struct Log {
    pub source: usize,
    pub file: Found,
    /// Further files that belong to it.
    pub companions: Vec<Found>,
    /// Other logs whose runs it holds too, and which are not read beside it.
    pub covers: Vec<PathBuf>,
    /// Files that lie between the folders of its runs, and are not read.
    pub passed_over: Vec<Found>,
    pub harness: &'static Habits,
    pub version: Option<String>,
    pub task: String,
    pub attempt: Option<RetryChain>,
    /// Runs that were started with this one, and whose logs have not been found.
    pub absent: Vec<Sibling>,
    pub cells: Vec<LogCell>,
    /// Those that all its cells share.
    pub conditions: Vec<Condition>,
    /// The models that graded its runs.
    pub graders: BTreeSet<String>,
    /// Settings that name the tool, where they differ between a task's logs.
    pub traits: Vec<(String, String)>,
    /// Settings that name it only if two logs could not be told apart otherwise.
    pub minor_traits: Vec<(String, String)>,
    /// The same for the model.
    pub model_traits: Vec<(String, String)>,
    /// What the values of some traits stand for.
    pub origins: Vec<Origin>,
    /// The keys of the traits that its tool's and model's names came to show.
    pub named: BTreeSet<String>,
    /// The planned ids, each with a hash of its question if the log has that.
    pub prompts: Vec<(String, Option<u64>)>,
    /// By prompt, where its question's hash leaves out what may tell it from another: a hash of it all.
    pub contents: BTreeMap<String, u64>,
    /// By prompt, for the tag that `averaging` names.
    pub tags: BTreeMap<String, Tags>,
    pub averaging: Option<Averaging>,
    /// Whether its figures would be the same with another `averaging`, and so do not show which it used.
    pub fits_any_averaging: bool,
    pub timeouts: Option<Timeouts>,
    /// How many prompts the task has, before any limit.
    pub size: usize,
    /// Words the note for a cell that ran this many of that many prompts.
    pub part_note: Option<fn(&str, &str) -> String>,
    pub repeats: u32,
    /// If it is one run that the harness gave no number.
    pub trial: Option<Trial>,
    /// Whether it is whole, and yet has no score that could be given a figure.
    pub has_no_figure: bool,
    /// Where it kept answers by their request alone, whatever the model.
    pub cache: Option<String>,
    /// Whether any of its runs records a call.
    pub calls_tools: bool,
    /// The headline first; each with whether all its values are there and lie from 0 to 1.
    pub metrics: Vec<(Metric, bool)>,
    /// What must be disclosed, and how many runs it is about if it is about runs.
    pub notes: Vec<(String, Option<usize>)>,
    /// Notes on what counted, which must also stand beside a figure that is quoted alone.
    pub exceptions: Vec<(String, Option<usize>)>,
    pub notices: Vec<Notice<'static>>,
    pub body: Box<dyn Body>,
}

impl Log {
    /// One that says nothing yet.
    pub fn new(harness: &'static Habits, file: Found, task: &str, body: impl Body + 'static) -> Self {
        Self {
            source: 0,
            file,
            companions: Vec::new(),
            covers: Vec::new(),
            passed_over: Vec::new(),
            harness,
            version: None,
            task: task.to_owned(),
            attempt: None,
            absent: Vec::new(),
            cells: Vec::new(),
            conditions: Vec::new(),
            graders: BTreeSet::new(),
            traits: Vec::new(),
            minor_traits: Vec::new(),
            model_traits: Vec::new(),
            origins: Vec::new(),
            named: BTreeSet::new(),
            prompts: Vec::new(),
            tags: BTreeMap::new(),
            averaging: None,
            fits_any_averaging: false,
            timeouts: None,
            size: 0,
            part_note: None,
            contents: BTreeMap::new(),
            repeats: 1,
            trial: None,
            cache: None,
            has_no_figure: false,
            calls_tools: false,
            metrics: Vec::new(),
            notes: Vec::new(),
            exceptions: Vec::new(),
            notices: Vec::new(),
            body: Box::new(body),
        }
    }
}

/// A tool and a model, as the config names them. `None` if they vary within a log.
pub type CellIds = (Option<String>, Option<String>);
/// The places of each cell's logs.
pub type LogsByCell = BTreeMap<CellIds, Vec<usize>>;

/// A run of its log's first prompt. Its repeat is its turn among the trials of that prompt in its cell.
pub struct Trial {
    pub started: i64,
    pub failed: bool,
    pub id: Option<String>,
    /// The id of the trial that it grades again, until it has taken that one's place. Empty if it is not recorded.
    pub regrades: Option<String>,
    /// A digest of what its agent used, which every grading of one run shares.
    pub usage: Option<u64>,
}

/// What lies behind a trait that gives only a name, such as a skill's.
#[derive(Clone)]
pub struct Origin {
    pub key: &'static str,
    /// Paths or names, which may be printed.
    pub places: Vec<String>,
    /// Of the content, if that is recorded. It then decides, wherever the content lay.
    pub digest: Option<u64>,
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

#[derive(Clone, Default)]
pub struct LogCell {
    pub tool: String,
    pub model: String,
    pub is_baseline: bool,
    /// Given to each of its records.
    pub fields: Fields<'static>,
    pub conditions: Vec<Condition>,
    /// What must be disclosed of this cell alone.
    pub notes: Vec<String>,
    pub weights: Weights,
    /// By prompt: what answered in its model's place.
    pub stand_ins: BTreeMap<String, StandIn>,
}

/// What a model's name stood for in one log.
#[derive(Clone, Default)]
pub struct Weights {
    /// As its provider names it, if the log says.
    pub served: Option<String>,
    /// The arguments that chose them, as text.
    pub arguments: String,
}

#[derive(Clone, PartialEq, Eq)]
pub enum StandIn {
    /// An answer that was written into the test.
    Stored,
    Provider(String),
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
    /// The file that holds a part, if that is not the log's own.
    fn file(&self, _part: usize) -> Option<&Found> {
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
