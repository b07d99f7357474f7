//! A cell that was stopped sooner than its rivals, as when the limit was raised and only some were run again.

use foldhash::HashSet;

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
    // Each such run's prompt and time.
    let times = |cell: &CellRuns, wanted: Outcome| {
        let runs = cell.rows_where(move |it| it == wanted);
        Vec::from_iter(runs.filter_map(|(slot, row)| Some((grid.plan.prompt_at(slot), latency.float(row)?))))
    };
    for rivals in grid.plan.rivals() {
        let timeouts = Vec::from_iter(grid.cells[rivals.clone()].iter().map(|cell| times(cell, Outcome::Timeout)));
        let cells = || grid.cells[rivals.clone()].iter().zip(&timeouts);
        for (cell, own) in cells().filter(|(_, own)| own.len() >= SEVERAL) {
            let limit = own.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
            let is_later = |&(_, time): &(usize, f64)| time > limit * OVERRUN;
            // A few may have been run again under a longer limit.
            let outlasting = own.iter().chain(&times(cell, Outcome::Ok)).filter(|it| is_later(it)).count();
            let own = Vec::from_iter(own.iter().filter(|it| !is_later(it)));
            if limit == 0.0 || own.len() < SEVERAL || 2 * outlasting > own.len() {
                continue;
            }
            // Each prompt may have a limit of its own.
            let prompts = HashSet::from_iter(own.iter().map(|it| it.0));
            let others =
                || cells().filter(|(_, theirs)| theirs.iter().all(|it| is_later(it) || it.1 * OVERRUN < limit));
            let is_outlasted = |it: &(usize, f64)| is_later(it) && prompts.contains(&it.0);
            let how = if others().any(|(rival, _)| times(rival, Outcome::Ok).iter().any(is_outlasted)) {
                Some(" on prompts where a rival's later answers count")
            } else if others().any(|(_, theirs)| theirs.iter().any(is_outlasted)) {
                Some(" on prompts where a rival's were given longer")
            } else {
                let is_early = grid.plan.timeout_ms.is_some_and(|planned| planned > limit * OVERRUN);
                (is_early && others().next().is_some()).then_some(", before the plan's limit, and a rival's did not")
            };
            if let Some(how) = how {
                let cause = format!("runs timed out at {:.1} s{how}", limit / 1e3);
                let remedy =
                    "Run them all with one limit, or hold them all to the lower one: `timeout_ms` in `[plan]`.";
                let scope = Scope::cell(grid.tool(cell), grid.model(cell));
                found.add(Notice::new(Code::SettingsDiffer, cause).remedy(remedy).about(scope));
            }
        }
    }
}
