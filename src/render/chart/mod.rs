//! Charts. The only user of plotters.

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

pub struct Chart {
    pub name: &'static str,
    pub alt: String,
    pub svg: String,
}

/// The charts that have data behind them.
pub fn all(_report: &Report) -> Result<Vec<Chart>> {
    Ok(Vec::new())
}
