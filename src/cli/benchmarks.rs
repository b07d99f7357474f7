//! The benchmarks that a command's PATH names.

use std::path::Path;

use super::console::Console;
use super::exit::Exit;
use crate::build::{Job, jobs};
use crate::config::FILE_NAME;
use crate::error::Result;

/// The benchmarks at `path`. Where `path` is results, says whether the current folder's config applies.
pub fn benchmarks(path: Option<&Path>, out: Option<&Path>, console: &Console) -> Result<Vec<Result<Job>>> {
    let jobs = jobs(path, out)?;
    if let Some((job, path)) = jobs.iter().flatten().next().zip(path.map(Path::display)) {
        if job.adopted {
            console.note(&format!("Using {FILE_NAME}, which reads {path}, with all its sources."));
        } else if job.config.file.is_none() && Path::new(FILE_NAME).is_file() {
            console.note(&format!("Not using {FILE_NAME}, which does not read {path}."));
        }
    }
    Ok(jobs)
}

/// Runs `command` on each benchmark at `path`, and gives the worst of their statuses.
pub fn for_each_benchmark(
    path: Option<&Path>,
    out: Option<&Path>,
    console: &Console,
    mut command: impl FnMut(&Job) -> Result<Exit>,
) -> Result<Exit> {
    let mut worst = Exit::Yes;
    for (index, job) in benchmarks(path, out, console)?.into_iter().enumerate() {
        if index > 0 {
            console.print("\n")?;
        }
        worst = worst.max(console.conclude(job.and_then(|job| command(&job))));
    }
    Ok(worst)
}
