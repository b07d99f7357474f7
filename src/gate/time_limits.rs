//! A cell that was stopped sooner than its rivals, as when the limit was raised and only some were run again.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Field, Outcome};
use crate::finding::{Code, Collector, Notice, Scope};

/// Fewer timeouts than this do not show a limit.
const SEVERAL: usize = 3;
/// How far past a limit a run may end.
const OVERRUN: f64 = 1.1;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (grid, latency) = (case.grid, case.records.runs.field(Field::LatencyMs));
    let span = |cell: &CellRuns, wanted: Outcome| {
        let times = cell.rows_where(move |it| it == wanted).filter_map(|(_, row)| latency.float(row));
        times.fold((0, f64::INFINITY, 0.0_f64), |(runs, least, most), time| (runs + 1, least.min(time), most.max(time)))
    };
    for rivals in grid.plan.rivals() {
        for cell in &grid.cells[rivals.clone()] {
            let (timeouts, first, last) = span(cell, Outcome::Timeout);
            let answers_later = |cell: &CellRuns| span(cell, Outcome::Ok).2 > last * OVERRUN;
            let is_a_limit = timeouts >= SEVERAL && first > 0.0 && last <= first * OVERRUN && !answers_later(cell);
            if is_a_limit && grid.cells[rivals.clone()].iter().any(answers_later) {
                let cause = format!("its runs time out at {:.1} s, though a rival's later answers count", first / 1e3);
                let remedy =
                    "Run them all with one limit, or hold them all to the lower one: `timeout_ms` in `[plan]`.";
                let scope = Scope::cell(grid.tool(cell), grid.model(cell));
                found.add(Notice::new(Code::SettingsDiffer, cause).remedy(remedy).about(scope));
            }
        }
    }
}
