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

/// Every chart's name. Its file is `charts/NAME.svg`.
pub const NAMES: [&str; 10] = [
    "scores",
    "differences",
    "outcomes",
    "categories",
    "distribution",
    "preferences",
    "repeats",
    "latency",
    "score-tokens",
    "score-latency",
];

/// In the order of [`NAMES`]. Each gives `None` when there is nothing to draw.
const LAYOUTS: [fn(&Report) -> Option<Scene>; NAMES.len()] = [
    estimates::scores,
    estimates::differences,
    shares::outcomes,
    heat::categories,
    shares::distribution,
    shares::preferences,
    spreads::repeats,
    spreads::latency,
    scatter::tokens,
    scatter::latency,
];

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
    let one = |(name, layout): (&'static str, fn(&Report) -> Option<Scene>)| {
        let scene = layout(report)?;
        Some(paint::svg(&scene).and_then(|svg| {
            let png = report.benchmark.report.png.then(|| paint::png(&scene)).transpose()?;
            Ok(Chart { name, alt: scene.alt, svg, png })
        }))
    };
    NAMES.into_par_iter().zip(LAYOUTS).filter_map(one).collect()
}
