//! Makes a build's tables slim, and proves that they still give its report.

use std::collections::BTreeSet;
use std::path::Path;

use super::assess::assess;
use crate::domain::Outcome;
use crate::error::{Fatal, Result};
use crate::finding::Code;
use crate::gate::Report;
use crate::render::json;
use crate::store::{Destination, Kept, Records, Tables};

/// The records and the report, as the slim tables in `folder` give them.
pub(super) fn finish(mut records: Records, full: Report, folder: &Path) -> Result<(Records, Report)> {
    let unanswered = full.grid().cells.iter().flat_map(|cell| cell.rows_where(|outcome| outcome != Outcome::Ok));
    let unanswered: BTreeSet<i64> = unanswered.map(|(_, row)| records.runs.keys.id(row)).collect();
    // A field that a rule only requires may be an answer.
    let mut comparing = full.benchmark.clone();
    comparing.rules.iter_mut().for_each(|rule| rule.require.clear());
    let compared = comparing.own_labels();
    let kept = Kept { error_of: &|id| unanswered.contains(&id), own_text: &|path| compared.contains(path) };
    let tables = &mut records.tables;
    let altered = tables.make_slim(&Destination::Folder(folder.to_owned()), &kept)?;
    tables.seal(&Destination::Slim(folder.to_owned()), &full.benchmark)?;
    if full.findings.iter().any(|finding| finding.code == Code::Secret && finding.blocks())
        && let Some(column) = tables.column_with_a_secret()?
    {
        return Err(Fatal::new(
            format!("a secret is in `{column}`, which slim tables must keep"),
            "Revoke and remove it. `bench-report check` says where it is.",
        ));
    }
    // The same values give the same report, and asking for a column that is left out is an error.
    if !altered {
        return Ok((records, full));
    }
    let due = json::summary(&full);
    drop((full, records));
    let (tables, benchmark) = Tables::open(folder)?;
    let (records, report) = assess(benchmark, tables)?;
    if json::summary(&report) != due {
        return Err(Fatal::new(
            "slim tables would not give the figures and findings of the full ones",
            "Build without `--slim`, and please report this.",
        ));
    }
    Ok((records, report))
}
