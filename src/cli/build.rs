use std::path::PathBuf;

use super::{Console, Exit, for_each_benchmark, report};
use crate::error::Result;
use crate::pipeline::{self, Ingested};

/// Read results into tables, then write the summary, report and charts
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bench-report build results.jsonl\n  bench-report build benchmark/docs --out /tmp/report"
)]
pub struct Args {
    /// A config, a folder with one or with several below it, or results [default: the current folder]
    path: Option<PathBuf>,
    /// Write here instead of the config's `output`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit 0 even when the data is not publishable or a claim fails
    #[arg(long)]
    draft: bool,
    /// Open report.html in the browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    for_each_benchmark(args.path.as_deref(), args.out.as_deref(), console, |config| {
        let folder = console.claim(&config.output)?;
        let Ingested { tables, report, .. } = pipeline::ingest(config, &folder.destination(), &console.progress())?;
        folder.commit(&pipeline::outputs(&report, &tables)?, true)?;
        report::show(&report, &config.output, console)?;
        if args.open
            && let Err(error) = open::that_detached(config.output.join("report.html"))
        {
            console.warn(&format!("cannot open a browser: {error}"));
        }
        Ok(Exit::from_answer(args.draft || report.passes()))
    })
}
