//! One file a command: the only code that prints.

mod blind;
mod build;
mod check;
mod completions;
mod console;
mod diff;
mod ingest;
mod init;
mod query;
mod report;
mod schema;
mod validate;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::build::{Job, jobs};
use crate::config::FILE_NAME;
use crate::error::Result;
use console::Console;

/// Turns stored benchmark results into figures, charts and a README table, and refuses incomplete data.
#[derive(Parser)]
#[command(name = "bench-report", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Example:
  bench-report build results.jsonl

Exit status: 0 for yes, 1 for no (not publishable, or a claim fails), 2 if the command could not run.";

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Ingest(ingest::Args),
    Report(report::Args),
    Check(check::Args),
    Query(query::Args),
    Init(init::Args),
    Diff(diff::Args),
    Blind(blind::Args),
    Validate(validate::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// In rising order of trouble, so that the worst of several is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Yes = 0,
    No = 1,
    CouldNotRun = 2,
}

impl Exit {
    fn from_answer(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// Runs the command line `args`, whose first item is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { Exit::CouldNotRun } else { Exit::Yes } as u8);
        }
    };
    let console = Console::new();
    let outcome = match cli.command {
        Command::Build(args) => build::run(&args, &console),
        Command::Ingest(args) => ingest::run(&args, &console),
        Command::Report(args) => report::run(&args, &console),
        Command::Check(args) => check::run(&args, &console),
        Command::Init(args) => init::run(&args, &console),
        Command::Diff(args) => diff::run(&args, &console),
        Command::Blind(args) => blind::run(&args, &console),
        Command::Query(args) => query::run(&args, &console),
        Command::Validate(args) => validate::run(&args, &console),
        Command::Schema(args) => schema::run(&args, &console),
        Command::Completions(args) => completions::run(&args, &console),
    };
    ExitCode::from(console.conclude(outcome) as u8)
}

/// The benchmarks at `path`. Where `path` is results, says whether the current folder's config applies.
fn benchmarks(path: Option<&Path>, out: Option<&Path>, console: &Console) -> Result<Vec<Result<Job>>> {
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
fn for_each_benchmark(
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
