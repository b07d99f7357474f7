//! The earlier builds that `[trend]` lists, and the chart that they give with the current one.

use std::path::{Path, PathBuf};

use super::assess::assess;
use super::folder::{TABLES, open_tables};
use super::outputs::{OutputFile, Stability};
use crate::config::Config;
use crate::error::{Fatal, Result};
use crate::figures::diff::{Build, Drafts, Trend};
use crate::gate::Report;
use crate::render::chart::{self, Chart};
use crate::text::paths;

/// Builds with their labels, the earliest first.
pub struct History(pub Vec<(String, Report)>);

impl History {
    /// The label of the build that is not yet history.
    pub const CURRENT: &str = "current";

    pub fn of(config: &Config) -> Result<Self> {
        let folders = &config.trend.builds;
        let read = |folder: &PathBuf| {
            let (name, way) = (paths::name_of(folder), paths::relative(folder, &config.dir));
            if paths::same_file(folder, &config.output) {
                let remedy = "Remove it from `builds`: the current build always comes last.";
                return Err(in_config(config, format!("`[trend]` lists the output folder, {way}"), remedy));
            } else if !folder.join(TABLES).is_dir() {
                let remedy =
                    "Store that release with `bench-report ingest --slim --out DIR`, or remove it from `builds`.";
                return Err(in_config(config, format!("`[trend]` lists {way}, which has no tables"), remedy));
            }
            let is_distinct = folders.iter().filter(|other| paths::name_of(other) == name).count() == 1;
            Ok((if is_distinct { name } else { way }, stored(folder)?))
        };
        folders.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn reports(&self) -> Vec<(&str, &Report)> {
        self.0.iter().map(|(label, report)| (label.as_str(), report)).collect()
    }

    pub fn trend(reports: &[(&str, &Report)], drafts: Drafts) -> Result<Trend> {
        let builds = Vec::from_iter(reports.iter().map(|&(label, report)| (label, compared(report))));
        Trend::new(&builds, drafts).ok_or_else(|| {
            let remedy = "Leave out the builds from before the prompts were replaced or reworded.";
            Fatal::new("no prompt is in all the builds of the trend", remedy)
        })
    }
}

fn in_config(config: &Config, cause: String, remedy: &str) -> Fatal {
    Fatal::new(cause, remedy).at(config.file.as_ref().unwrap_or(&config.dir).display(), None)
}

pub(super) fn stored(folder: &Path) -> Result<Report> {
    let (tables, benchmark) = open_tables(folder)?;
    assess(benchmark, tables).map(|(_, report)| report)
}

/// A report, as it is held against another.
pub fn compared(report: &Report) -> Build<'_> {
    Build {
        benchmark: &report.benchmark,
        counted: &report.counted,
        figures: &report.figures,
        publishable: report.publishable().is_some(),
        rubric_hash: &report.hashes.rubric,
    }
}

pub fn require_trend(config: &Config) -> Result<()> {
    let remedy = "List the earlier builds' folders in the config, as in `[trend] builds = [\"history/1.0\"]`.";
    if config.trend.builds.is_empty() { Err(Fatal::new("there is no trend to show", remedy)) } else { Ok(()) }
}

/// The chart that is published. `None` with no `[trend]`, or nothing to draw.
pub fn trend_chart(config: &Config, current: &Report) -> Result<Option<Chart>> {
    if config.trend.builds.is_empty() {
        return Ok(None);
    }
    let history = History::of(config)?;
    let reports = [history.reports(), vec![(History::CURRENT, current)]].concat();
    chart::trend::draw(&History::trend(&reports, Drafts::Withheld)?, &reports, None, current.benchmark.report.png)
}

pub fn trend_files(config: &Config, current: &Report) -> Result<Vec<OutputFile>> {
    let Some(Chart { name, svg, png, .. }) = trend_chart(config, current)? else { return Ok(Vec::new()) };
    let png = png.map(|png| OutputFile::new(&chart::path(&name, "png"), Stability::Pixels, png));
    Ok(png.into_iter().chain([OutputFile::new(&chart::path(&name, "svg"), Stability::Drawing, svg)]).collect())
}

/// The same for stored tables, if `folder` is their config's own output folder.
pub fn trend_files_in(folder: &Path, current: &Report) -> Result<Vec<OutputFile>> {
    let origin = current.benchmark.origin.as_ref().filter(|_| current.benchmark.config.is_some());
    let config = origin.and_then(|way| Config::load(&paths::tidy(&folder.join(way))).ok());
    let own = config.filter(|config| paths::same_file(&config.output, folder));
    own.map_or(Ok(Vec::new()), |config| trend_files(&config, current))
}
