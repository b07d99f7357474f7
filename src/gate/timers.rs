//! Latencies that are not the time which an answer took.

use super::case::Case;
use crate::count::CellRuns;
use crate::count::unmapped::own_sources;
use crate::domain::Field;
use crate::error::Result;
use crate::figures::replayed;
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity};
use crate::stats::Sorted;
use crate::text::count;

/// In milliseconds. Times may be given to the second.
const SLACK: f64 = 2e3;

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, runs) = (case.grid, &case.records.runs);
    let mut doubt = |cell: &CellRuns, cause: String, remedy: &str| {
        let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
        found.add(notice.part(Part::LATENCY).about(Scope::cell(grid.tool(cell), grid.model(cell))));
    };
    for (cell, answers) in grid.cells.iter().map(|cell| (cell, replayed(grid, runs, cell))).filter(|it| it.1 > 0) {
        let cause =
            format!("{} came in a twentieth of a like repeat's time, as from a cache", count(answers, "answer"));
        doubt(cell, cause, "Run them with no cache. If none was on, add to the source: set = { cached = false }");
    }
    if [Field::StartedAt, Field::CompletedAt, Field::LatencyMs].iter().any(|&field| runs.field(field).is_absent()) {
        return Ok(());
    }
    // A harness's times take in its scorers.
    let is_own = own_sources(case.records)?;
    let untimed = |cell: &CellRuns| {
        let rows = || cell.answers().map(|(_, row)| row).filter(|&row| is_own[runs.keys.source(row)]);
        let left_out = |row: usize| {
            let micros =
                runs.field(Field::CompletedAt).int(row)?.checked_sub(runs.field(Field::StartedAt).int(row)?)?;
            Some(micros as f64 / 1e3 - runs.field(Field::LatencyMs).float(row)?)
        };
        let took = Sorted::new(rows().filter_map(|row| runs.field(Field::LatencyMs).float(row)).collect())?;
        Some((Sorted::new(rows().filter_map(left_out).collect())?.quantile(0.5), took.quantile(0.5)))
    };
    for rivals in grid.plan.rivals() {
        let cells = Vec::from_iter(grid.cells[rivals].iter().filter_map(|cell| Some((cell, untimed(cell)?))));
        let has_a_whole = cells.iter().any(|(_, (left_out, _))| left_out.abs() < SLACK / 2.0);
        for (cell, (left_out, _)) in
            cells.into_iter().filter(|(_, (left_out, took))| has_a_whole && *left_out > SLACK.max(took / 4.0))
        {
            let cause = format!(
                "its latency leaves out {:.1} s of a run's start to its end, and a rival's leaves out none",
                left_out / 1e3
            );
            doubt(
                cell,
                cause,
                "Time every tool alike. If the rest is no part of its work, take `completed_at` out of `fields`, or add to the source: jq = 'del(.completed_at)'",
            );
        }
    }
    Ok(())
}
