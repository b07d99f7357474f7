use std::path::{Path, PathBuf};

use super::console::Console;
use super::exit::Exit;
use crate::build;
use crate::error::{Fatal, Result};
use crate::figures::diff::{self, Both, Build};
use crate::gate::Report;
use crate::render::{self, markdown, terminal};

/// Show what changed between two builds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bench-report diff old-reports reports --format markdown --fail-on-regression")]
pub struct Args {
    /// The output folder of the earlier build, or its config
    old: PathBuf,
    /// The same of the later one
    new: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// When the prompt sets differ, compare the prompts that are in both
    #[arg(long)]
    common_prompts: bool,
    /// Exit 1 if a drop in any score is established
    #[arg(long)]
    fail_on_regression: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Markdown,
    Json,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let (old, new) = (read(&args.old)?, read(&args.new)?);
    let diff = diff::between(Both { old: build(&old), new: build(&new) }, args.common_prompts);
    console.print(&match args.format {
        Format::Text => terminal::document(&render::diff::blocks(&diff, new.grid()), console.out),
        Format::Markdown => markdown::fragment(&render::diff::blocks(&diff, new.grid())),
        Format::Json => render::diff::json(&diff),
    })?;
    // Having compared nothing must not pass for having found nothing.
    if args.fail_on_regression && diff.cells.iter().all(|cell| cell.metrics.is_empty()) {
        let remedy = match diff.prompts.compared < diff.prompts.common {
            true => "Pass `--common-prompts` to compare the prompts that are in both builds.",
            false => "Compare builds that share prompts, a metric and a complete cell.",
        };
        return Err(Fatal::new("no score was compared, so a regression cannot be ruled out", remedy));
    }
    Ok(Exit::from_answer(!(args.fail_on_regression && diff.regression)))
}

fn read(path: &Path) -> Result<Report> {
    let (tables, benchmark) = build::open_tables(&build::built_folder(Some(path))?)?;
    build::assess(benchmark, tables).map(|(_, report)| report)
}

fn build(report: &Report) -> Build<'_> {
    Build {
        benchmark: &report.benchmark,
        counted: &report.counted,
        figures: &report.figures,
        publishable: report.publishable().is_some(),
        rubric_hash: &report.hashes.rubric,
    }
}
