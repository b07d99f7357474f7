use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::console::Console;
use super::exit::Exit;
use crate::build::{self, Job};
use crate::config::Config;
use crate::error::{IoContext, Result};
use crate::publish;
use crate::render::ci::{self, Checked};

/// Fail unless the data is complete, every claim holds and what is published is current
#[derive(clap::Args)]
#[command(
    after_help = "It recomputes from the raw records, unless told otherwise, and changes no file of the project.\n\n\
    Examples:\n  bench-report check\n  bench-report check benchmark/docs --format github\n  \
    bench-report check --from reports\n  bench-report check --guard-only"
)]
pub struct Args {
    /// A config, a folder with one or with several below it, or results [default: the current folder]
    path: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Read the tables in this output folder, slim or full, instead of the raw files
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Only look for comparisons that no claim backs, and fail on any. It needs no results
    #[arg(long, conflicts_with = "from")]
    guard_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people, with source lines
    Text,
    Json,
    /// Annotations, and a job summary if GITHUB_STEP_SUMMARY is set
    Github,
    Junit,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    // Programs get their format even when the config cannot be read.
    let jobs = match args.from.is_some() || args.guard_only {
        true => build::unread_jobs(args.path.as_deref()),
        false => super::benchmarks::benchmarks(args.path.as_deref(), None, console),
    };
    let jobs = jobs.unwrap_or_else(|failure| vec![Err(failure)]);
    let peers: Vec<&Config> = jobs.iter().flatten().map(|job| &job.config).collect();
    let of_github =
        |name: &str| std::env::var_os(name).filter(|path| args.format == Format::Github && !path.is_empty());
    // An annotation's path starts at the checkout, whatever folder the step runs in.
    let root = PathBuf::from(of_github("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into()));
    let (mut all, mut worst) = (Vec::new(), Exit::Yes);
    let one = |job: &Result<Job>| match job {
        Ok(job) if args.guard_only => publish::check_guard(job, &peers, &root),
        Ok(job) => {
            publish::check(job, &peers, [args.path.as_deref().unwrap_or(Path::new(".")), &root], &console.progress())
        }
        Err(failure) => Checked::from(failure.clone()),
    };
    let stored = |dir: &Path| -> Result<Checked> {
        let folder = build::built_folder(Some(dir))?;
        Ok(publish::check_stored(&build::owner_of(&folder, &jobs)?, &folder, &peers, &root))
    };
    let timed = |check: &dyn Fn() -> Checked| {
        let started = std::time::Instant::now();
        let checked = check();
        Checked { took: started.elapsed(), ..checked }
    };
    let from_tables = args.from.as_deref().map(|dir| timed(&|| stored(dir).unwrap_or_else(Checked::from)));
    let from_files = jobs.iter().filter(|_| args.from.is_none()).map(|job| timed(&|| one(job)));
    for checked in from_tables.into_iter().chain(from_files) {
        if args.format == Format::Text {
            console.print(&format!("{}{}", if all.is_empty() { "" } else { "\n" }, ci::text(&checked, console.out)))?;
            console.eprint(&ci::findings(&checked, console.err));
        }
        worst =
            worst.max(console.conclude(checked.failure.clone().map_or(Ok(Exit::from_answer(checked.passes())), Err)));
        all.push(checked);
    }
    match args.format {
        Format::Json => console.print(&ci::json(&all))?,
        Format::Junit => console.print(&ci::junit(&all)?)?,
        Format::Github => console.print(&ci::github(&all))?,
        Format::Text => {}
    }
    if let Some(path) = of_github("GITHUB_STEP_SUMMARY").map(PathBuf::from) {
        let summary = ci::job_summary(&all, path.metadata().map_or(0, |meta| meta.len()));
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(summary.as_bytes())).doing("write", &path)?;
    }
    Ok(worst)
}
