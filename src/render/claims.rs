//! Claims, with their verdicts.

use super::doc::Block;
use crate::gate::Report;

/// For the full report, the page and the terminal.
pub fn blocks(_report: &Report) -> Vec<Block> {
    Vec::new()
}
