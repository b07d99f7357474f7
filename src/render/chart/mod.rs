//! Charts. The only user of plotters.
//!
//! Each chart is laid out as a [`Scene`], a list of shapes, which plotters then paints as SVG or PNG.

mod axis;
mod estimates;
mod font;
mod frame;
mod heat;
mod ink;
mod paint;
mod rings;
mod rows;
mod scatter;
mod scene;
mod shares;
mod spreads;
mod svg;
pub mod trend;

use rayon::prelude::*;

pub use font::SMALL;
pub use ink::STYLE;
pub use paint::Chart;
use scene::Scene;

use crate::domain::{Amount, Benchmark, CATEGORY};
use crate::error::Result;
use crate::gate::Report;

/// Gives `None` when there is nothing to draw.
type Draw = fn(&Report) -> Option<Scene>;

/// Each chart's file is `charts/NAME.svg`.
const CHARTS: &[(&str, Draw)] = &[
    ("scores", estimates::scores),
    ("differences", estimates::differences),
    ("outcomes", shares::outcomes),
    ("categories", |report| heat::by_tag(report, CATEGORY)),
    ("distribution", shares::distribution),
    ("preferences", shares::preferences),
    ("repeats", spreads::repeats),
    ("latency", spreads::latency),
    ("score-tokens", |report| scatter::against(report, Amount::TOKENS)),
    ("score-latency", |report| scatter::against(report, Amount::LATENCY)),
    ("score-cost", |report| scatter::against(report, Amount::COST)),
];

/// What starts the name of a chart against a measure, and of a heat map by a tag.
const AGAINST: &str = "score-";
const BY: &str = "by-";

/// Whether some benchmark's chart could have this name.
pub fn may_be_named(name: &str) -> bool {
    CHARTS.iter().any(|(known, _)| *known == name)
        || name == trend::NAME
        || name.starts_with(AGAINST)
        || name.starts_with(BY)
}

pub fn names(benchmark: &Benchmark) -> Vec<String> {
    layouts(benchmark).into_iter().map(|(name, _)| name).collect()
}

type Layout<'b> = Box<dyn Fn(&Report) -> Option<Scene> + Sync + 'b>;

/// Those of every benchmark, then one for each further measure and tag.
fn layouts(benchmark: &Benchmark) -> Vec<(String, Layout<'_>)> {
    let mut all = Vec::from_iter(CHARTS.iter().map(|&(name, draw)| (name.to_owned(), Box::new(draw) as Layout<'_>)));
    for amount in benchmark.amounts().filter(|amount| ![Amount::TOKENS, Amount::LATENCY, Amount::COST].contains(amount))
    {
        all.push((format!("{AGAINST}{}", amount.name), Box::new(|report| scatter::against(report, amount))));
    }
    for tag in &benchmark.plan.tags {
        let name = tag.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        all.push((format!("{BY}{name}"), Box::new(|report| heat::by_tag(report, tag))));
    }
    // Some file systems ignore case, and a declared measure may be called `cost`.
    let mut taken = foldhash::HashSet::default();
    for (name, _) in &mut all {
        while !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
    }
    all
}

/// From the output folder.
pub fn path(name: &str, extension: &str) -> String {
    format!("charts/{name}.{extension}")
}

/// The charts that have data behind them.
pub fn all(report: &Report) -> Result<Vec<Chart>> {
    let one = |(name, layout): &(String, Layout<'_>)| {
        let scene = layout(report)?;
        Some(paint::svg(&scene).and_then(|svg| {
            let png = report.benchmark.report.png.then(|| paint::png(&scene)).transpose()?;
            Ok(Chart { name: name.clone(), alt: scene.alt, svg, png })
        }))
    };
    layouts(&report.benchmark).par_iter().filter_map(one).collect()
}
