//! Tells results that can be read with no config.

use std::path::Path;

use super::docs_mcp;
use crate::config::Format;

/// The harness that wrote `path`, if it is one we know.
pub fn recognise(path: &Path) -> Option<Format> {
    docs_mcp::is_run_directory(path).then_some(Format::DocsMcp)
}
