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
mod rows;
mod scatter;
mod scene;
mod shares;
mod spreads;
mod svg;

use rayon::prelude::*;

pub use ink::STYLE;
use scene::Scene;

use crate::error::Result;
use crate::gate::Report;

/// Gives `None` when there is nothing to draw.
type Draw = fn(&Report) -> Option<Scene>;

/// Each chart's file is `charts/NAME.svg`.
const CHARTS: &[(&str, Draw)] = &[
    ("scores", estimates::scores),
    ("differences", estimates::differences),
    ("outcomes", shares::outcomes),
    ("categories", heat::categories),
    ("distribution", shares::distribution),
    ("preferences", shares::preferences),
    ("repeats", spreads::repeats),
    ("latency", spreads::latency),
    ("score-tokens", scatter::tokens),
    ("score-latency", scatter::latency),
];

pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    CHARTS.iter().map(|(name, _)| *name)
}

pub struct Chart {
    pub name: &'static str,
    pub alt: String,
    pub svg: String,
    /// Only if the config asks for it.
    pub png: Option<Vec<u8>>,
}

/// From the output folder.
pub fn path(name: &str, extension: &str) -> String {
    format!("charts/{name}.{extension}")
}

/// The charts that have data behind them.
pub fn all(report: &Report) -> Result<Vec<Chart>> {
    let one = |&(name, layout): &(&'static str, Draw)| {
        let scene = layout(report)?;
        Some(paint::svg(&scene).and_then(|svg| {
            let png = report.benchmark.report.png.then(|| paint::png(&scene)).transpose()?;
            Ok(Chart { name, alt: scene.alt, svg, png })
        }))
    };
    CHARTS.par_iter().filter_map(one).collect()
}
