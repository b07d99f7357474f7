use std::path::PathBuf;

use super::{Console, Exit, report};
use crate::config::Config;
use crate::error::Result;
use crate::finding::Finding;
use crate::gate::Report;
use crate::pipeline::{self, Ingested, publish};
use crate::text::paths;

/// Read results into tables, then write the summary, report and charts, and refresh marked blocks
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
    let configs = super::configs(args.path.as_deref(), args.out.as_deref(), console)?;
    let peers: Vec<&Config> = configs.iter().flatten().collect();
    let mut worst = Exit::Yes;
    for (index, config) in configs.iter().enumerate() {
        if index > 0 {
            console.print("\n")?;
        }
        let outcome = config.as_ref().map_err(Clone::clone).and_then(|config| one(args, config, &peers, console));
        worst = worst.max(console.conclude(outcome));
    }
    Ok(worst)
}

fn one(args: &Args, config: &Config, peers: &[&Config], console: &Console) -> Result<Exit> {
    let report = build(config, console).inspect_err(|_| {
        // The guard needs no results, and is needed most before there are any.
        if let Ok(refreshed) = publish::refresh(config, None, peers) {
            console.findings(&refreshed.findings);
        }
    })?;
    report::show(&report, &config.output, console)?;
    let refreshed = publish::refresh(config, Some(&report), peers)?;
    console.findings(&refreshed.findings);
    refreshed.changed.iter().for_each(|file| console.note(&format!("Refreshed {}", paths::tidy(file).display())));
    if report.publishable().is_none() && !config.publish.files.is_empty() {
        console.note("The published files were left as they are.");
    }
    if args.open
        && let Err(error) = open::that_detached(config.output.join("report.html"))
    {
        console.warn(&format!("cannot open a browser: {error}"));
    }
    Ok(Exit::from_answer(args.draft || (report.passes() && !refreshed.findings.iter().any(Finding::blocks))))
}

fn build(config: &Config, console: &Console) -> Result<Report> {
    let folder = console.claim(&config.output)?;
    if let Some(parent) = config.output.parent().filter(|_| config.task.is_some()) {
        pipeline::OutputFolder::retire(parent)?;
    }
    let Ingested { tables, report, .. } = pipeline::ingest(config, &folder.destination(), &console.progress())?;
    folder.commit(&pipeline::outputs(&report, &tables)?, true)?;
    Ok(report)
}
