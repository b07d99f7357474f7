//! Holds what a judge's record says of its run against that run.

use foldhash::HashMap;

use super::grid::CellRuns;
use super::judged_run::{self, JudgedRun, Mismatch};
use super::locate::Context;
use super::{prompted, quoted, stated, worded};
use crate::error::Result;

/// The records that do not fit their runs.
pub fn all<'a>(context: &Context<'a>, cells: &[CellRuns]) -> Result<Vec<(JudgedRun<'a>, Mismatch)>> {
    let subjects = judged_run::all(context, cells);
    if subjects.is_empty() {
        return Ok(Vec::new());
    }
    let asked = Vec::from_iter(subjects.iter().map(|it| (it.id(), it.run, it.tool_version, it.model_version)));
    let mut found = context.records.tables.recall("mismatches", &asked, || {
        let (quoted, stated) = (quoted::compare(context, cells, &subjects)?, stated::compare(context, &subjects)?);
        Ok([quoted, stated, worded::compare(context, &subjects)?, prompted::compare(context, &subjects)?].concat())
    })?;
    // The gravest comes last, and stands.
    found.sort_unstable();
    let found = HashMap::from_iter(found);
    Ok(subjects.into_iter().enumerate().filter_map(|(at, subject)| Some((subject, *found.get(&at)?))).collect())
}
