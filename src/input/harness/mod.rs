//! Results that need no config. Each harness has a reader that implements [`Harness`], and a line in the list here.
//!
//! Most give [`Log`]s. Logs with the same prompts make a [`Task`], and [`Logs`] reads one task.

mod arguments;
mod conditions;
mod declare;
mod docs_mcp;
mod doubts;
mod harbor;
mod inspect;
mod interface;
mod lm_eval;
mod log;
mod logs;
mod names;
mod naming;
mod pooling;
mod promptfoo;
mod regrades;
mod repeats;
mod sent;
mod skill_eval;
mod tasks;
mod tree;
mod values;

use std::path::Path;

pub use interface::{Harness, NewReader, Opened};
pub use log::{Habits, Log, Strays};
pub use logs::Logs;
pub use tasks::{Task, choose, tasks};

use super::head::Head;
use crate::config::{Format, Source};

macro_rules! harnesses {
    ($($format:ident => $reader:expr,)*) => {
        const ALL: &[&dyn Harness] = &[$(&$reader,)*];

        /// The harness that a source's `format` names, if it names one.
        pub fn named(format: Format) -> Option<&'static dyn Harness> {
            match format {
                $(Format::$format => Some(&$reader),)*
                Format::Auto | Format::Json | Format::Jsonl | Format::Csv | Format::Parquet | Format::Workbook => None,
            }
        }
    };
}

harnesses! {
    DocsMcp => docs_mcp::DocsMcp,
    Inspect => inspect::Inspect,
    Promptfoo => promptfoo::Promptfoo,
    LmEval => lm_eval::LmEval,
    Harbor => harbor::Harbor,
    SkillEval => skill_eval::SkillEval,
}

/// The harness that wrote a file or folder.
pub fn author_of(path: &Path) -> Option<&'static dyn Harness> {
    let head = Head::of(path);
    // A record in our own field names may well hold keys that a log has too.
    if head.has_key("prompt_id") || head.has_key("tool") {
        return None;
    }
    ALL.iter().copied().find(|harness| harness.wrote(&head))
}

/// Whether the source maps a harness's output by itself, and names no `format`, so that it is read as records.
pub fn is_mapped_by(source: &Source, path: &Path) -> bool {
    let maps = source.format == Format::Auto && (source.jq.is_some() || !source.fields.is_empty());
    maps && author_of(path).is_some_and(|harness| harness.may_be_mapped(&Head::of(path)))
}

/// Whether `path` is a folder that a harness wrote, to be read as one.
pub fn wrote_folder(path: &Path) -> bool {
    path.is_dir() && author_of(path).is_some_and(|harness| harness.habits().writes_folders)
}
