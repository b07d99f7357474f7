//! A build's steps, from a path on the command line to files on disk.

mod assess;
mod discover;
mod due;
mod figure_tables;
mod folder;
mod git;
mod history;
mod ingest;
mod job;
mod origin;
mod outputs;
mod pool;
mod slim;
mod unread;

pub use assess::assess;
pub use discover::{built_folder, jobs, named_config, slugs};
pub use due::{Chore, Due, Todo};
pub use folder::{OutputFolder, has_mark, holds_slim_tables, is_signed, open_tables, refuse_if_interrupted};
pub use git::at_commit;
pub use history::{History, compared, require_trend, trend_chart, trend_files, trend_files_in};
pub use ingest::{Ingested, Progress, ingest, without_answers};
pub use job::Job;
pub use origin::{changed_file, config_digest, is_at_hand};
pub use outputs::{OutputFile, Stability, outputs, possible_names};
pub use unread::{owner_of, stored, unread_jobs};
