use std::path::{Path, PathBuf};

use super::console::Console;
use super::diff::{Format, read};
use super::exit::Exit;
use crate::build::{self, History};
use crate::error::{Fatal, Result};
use crate::figures::diff::{Drafts, Trend};
use crate::gate::Report;
use crate::render::{self, chart, markdown, terminal};

/// Show each cell's score and measures over several builds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench-report trend history/1.0 history/1.1 .\n  \
    bench-report trend v1.0 v1.1 HEAD --chart cost.svg --figure cost_usd")]
pub struct Args {
    /// Output folders, configs or Git commits, the earliest first [default: the config's `[trend]`, then its results]
    #[arg(value_name = "BUILD")]
    builds: Vec<PathBuf>,
    /// The benchmark to read from each commit, or whose `[trend]` to show
    #[arg(long, default_value = ".")]
    path: PathBuf,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also draw a chart, into this .svg or .png file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// The metric or measure to draw [default: the headline metric]
    #[arg(long, value_name = "NAME", requires = "chart")]
    figure: Option<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<Exit> {
    let history = match &args.builds[..] {
        [] => configured(&args.path, console)?,
        [_] => {
            let remedy = "Name two or more, the earliest first. For a config's `[trend]`, name it with `--path`.";
            return Err(Fatal::new("one build has no trend", remedy));
        }
        builds => {
            let one = |(index, build): (usize, &PathBuf)| named(build, &args.path, index + 1 == builds.len(), console);
            History(builds.iter().enumerate().map(one).collect::<Result<_>>()?)
        }
    };
    let reports = history.reports();
    let trend = History::trend(&reports, Drafts::Shown)?;
    if let Some(file) = &args.chart {
        draw(file, &trend, &reports, args.figure.as_deref())?;
        console.note(&format!("Wrote {}", file.display()));
    }
    console.print(&match args.format {
        Format::Text => terminal::document(&render::trend::blocks(&trend, &reports), console.out),
        Format::Markdown => markdown::fragment(&render::trend::blocks(&trend, &reports)),
        Format::Json => render::trend::json(&trend, &reports),
    })?;
    Ok(Exit::Yes)
}

fn configured(path: &Path, console: &Console) -> Result<History> {
    let config = build::named_config(path)?.ok_or_else(|| {
        Fatal::new("there is no config here", "Name the builds, as in `bench-report trend old-reports reports`.")
            .at(path.display(), None)
    })?;
    build::require_trend(&config)?;
    let mut history = History::of(&config)?;
    history.0.push((History::CURRENT.to_owned(), read(path, true, console)?));
    Ok(history)
}

/// A name is a commit unless there is such a file or folder.
fn named(build: &Path, benchmark: &Path, is_last: bool, console: &Console) -> Result<(String, Report)> {
    let name = build.to_string_lossy();
    let report = match build.exists() {
        true => read(build, is_last, console)?,
        false => build::at_commit(&name, benchmark, &console.progress()).map_err(|fault| {
            Fatal::new(format!("there is no file or folder `{name}`, and as a commit: {}", fault.cause), fault.remedy)
        })?,
    };
    Ok((if name == "." { History::CURRENT.to_owned() } else { name.into_owned() }, report))
}

fn draw(file: &Path, trend: &Trend, reports: &[(&str, &Report)], figure: Option<&str>) -> Result<()> {
    let is = |kind: &str| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind));
    if !is("svg") && !is("png") {
        return Err(Fatal::new("a chart is SVG or PNG", "End its name in `.svg` or `.png`.").at(file.display(), None));
    }
    let chart = chart::trend::draw(trend, reports, figure, is("png"))?
        .ok_or_else(|| Fatal::new("no build has a figure to draw", "Leave out `--chart` to see what each lacks."))?;
    crate::publish::replace(file, &chart.png.unwrap_or(chart.svg.into_bytes()))
}
