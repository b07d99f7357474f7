//! Benchmarks whose raw files are elsewhere, or do not exist yet.

use std::path::Path;

use super::assess::assess;
use super::discover::configs_below;
use super::folder::open_tables;
use super::ingest::link_methodology;
use super::job::Job;
use crate::config::{Config, FILE_NAME};
use crate::error::{Fatal, IoContext, Result};
use crate::gate::Report;
use crate::store::Records;
use crate::text::{list, paths};

/// The configs at `path`, with no look at their sources. One bad config does not hide the others.
pub fn unread_jobs(path: Option<&Path>) -> Result<Vec<Result<Job>>> {
    let path = path.unwrap_or(Path::new("."));
    let files = match path.metadata().doing("read", path)?.is_dir() {
        true if path.join(FILE_NAME).exists() => vec![path.join(FILE_NAME)],
        true => configs_below(path),
        false if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) => vec![path.to_owned()],
        false => Vec::new(),
    };
    if files.is_empty() {
        let cause = format!("this is no config, and has no {FILE_NAME} in it or up to two levels below");
        return Err(Fatal::new(cause, "Name the config, or its folder.").at(path.display(), None));
    }
    let job = |file: &Path| {
        let mut config = Config::load(file.strip_prefix(".").unwrap_or(file))?;
        let sources = std::mem::take(&mut config.sources);
        let mut job = Job::new(config)?;
        job.config.sources = sources;
        Ok(job)
    };
    Ok(files.iter().map(|file| job(file)).collect())
}

/// The one of `jobs` that the tables in `folder` are held against.
pub fn owner_of(folder: &Path, jobs: &[Result<Job>]) -> Result<Job> {
    let within = |job: &&Job| paths::resolve(folder).starts_with(paths::resolve(&job.config.output));
    match (jobs, jobs.iter().flatten().filter(within).max_by_key(|job| job.config.output.components().count())) {
        // Each of a harness's tasks has its reports in a subfolder.
        (_, Some(job)) if paths::resolve(folder).parent() == Some(&paths::resolve(&job.config.output)) => {
            let mut task = job.clone();
            folder.clone_into(&mut task.config.output);
            Ok(task)
        }
        (_, Some(job)) => Ok(job.clone()),
        ([only], None) => only.clone(),
        _ => Err(jobs.iter().find_map(|job| job.as_ref().err().cloned()).unwrap_or_else(|| {
            let configs = jobs.iter().flatten().filter_map(|job| Some(job.config.file.as_ref()?.display()));
            Fatal::new("there are several benchmarks here", format!("Name one of {}.", list(configs, 10)))
        })),
    }
}

/// What the tables in `folder` give, as the job's own output folder would show it.
pub fn stored(job: &Job, folder: &Path) -> Result<(Records, Report)> {
    let (tables, mut benchmark) = open_tables(folder)?;
    link_methodology(job, &mut benchmark);
    assess(benchmark, tables)
}
