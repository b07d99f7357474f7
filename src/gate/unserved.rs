//! Tools that did not serve the runs which bear their name.

use std::collections::BTreeMap;

use super::case::Case;
use crate::count::{CellRuns, Subset};
use crate::domain::{Amount, Measure, Outcome};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::store::Table;
use crate::text::{count, has_one_of, has_words, loose};

/// Fewer calls than this say little about a tool, whatever their share.
const SEVERAL: u64 = 3;

/// With one of these in its name, a cell is meant to have no tool.
const WITHOUT: [&str; 8] = ["none", "no", "non", "without", "off", "disabled", "before", "control"];

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    never_called(case, found);
    anothers_server(case, found)?;
    failed_calls(case, found)
}

/// By row: the cell of each run that took place.
fn cells_by_row(case: &Case<'_>) -> Vec<Option<u32>> {
    let mut cell_of = vec![None; case.records.runs.keys.len];
    for (index, cell) in case.grid.cells.iter().enumerate() {
        cell.rows_where(Outcome::was_run).for_each(|(_, row)| cell_of[row] = Some(index as u32));
    }
    cell_of
}

/// Calls such as `mcp__wren__search`, in a cell that is not wren's and calls no other tool of the plan.
fn anothers_server(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, tables, keys) = (case.grid, &case.records.tables, &case.records.runs.keys);
    if !tables.has_values(Table::ToolCalls, "name")? {
        return Ok(());
    }
    let (cell_of, ids) = (cells_by_row(case), Vec::from_iter(grid.plan.tools.iter().map(|tool| loose(&tool.id))));
    // By cell and tool: the number of calls.
    let mut called = vec![BTreeMap::<usize, u64>::new(); grid.cells.len()];
    tables.scan(Table::ToolCalls, ["record_id", "name"], |[id, name]| {
        let server = name.text().and_then(|name| name.strip_prefix("mcp__")?.split_once("__"));
        let tool = server.and_then(|(server, _)| ids.iter().position(|id| *id == loose(server)));
        if let Some((tool, cell)) = tool.and_then(|tool| Some((tool, cell_of[keys.row_of(id.int()?)?]?))) {
            *called[cell as usize].entry(tool).or_default() += 1;
        }
    })?;
    for (cell, called) in grid.cells.iter().zip(called).filter(|(_, called)| called.len() == 1) {
        let has_none = has_one_of(grid.tool(cell), &WITHOUT);
        // `wren-no-cache` and `with-wren` are wren's too, and `no-wren` and `wren-off` are not.
        let own = &ids[cell.tool];
        let is_foreign = |tool: usize| match own.strip_prefix(&ids[tool]) {
            Some(rest) => WITHOUT.contains(&rest),
            None => has_none || !own.contains(&ids[tool]),
        };
        for (tool, calls) in called.into_iter().filter(|&(tool, calls)| is_foreign(tool) && calls >= SEVERAL) {
            let cause = format!("{calls} calls went to the server of {}", grid.plan.tools[tool].id);
            let remedy =
                "Run it again with only its own server. If it is meant to use that one, waive `inconsistent-source`.";
            let notice = Notice::new(Code::InconsistentSource, cause).remedy(remedy).severity(Severity::Warning);
            found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
        }
    }
    Ok(())
}

/// A tool with no calls in most runs, though most runs made some with another model, or in a rival.
fn never_called(case: &Case<'_>, found: &mut Collector) {
    let grid = case.grid;
    let names = |cell: &CellRuns| [grid.tool(cell), grid.plan.tools[cell.tool].label()];
    let is_named_for_none =
        |cell: &CellRuns| names(cell).iter().any(|it| has_one_of(it, &WITHOUT) || has_words(it, "w/o"));
    let is_baseline = |cell: &CellRuns| Some(cell.tool) == grid.plan.baseline;
    let is_named_for_one = |cell: &CellRuns| names(cell).iter().any(|it| has_one_of(it, &["search", "mcp"]));
    let may_have_none = |cell: &CellRuns| is_named_for_none(cell) || (is_baseline(cell) && !is_named_for_one(cell));
    let cells = || {
        grid.cells
            .iter()
            .zip(&case.figures.cells)
            .filter_map(|(cell, it)| Some((cell, it.whole().usage(Amount::CALLS).all?)))
    };
    let calling = Vec::from_iter(cells().filter(|(_, calls)| calls.p25 > 0.0).map(|(cell, _)| cell));
    for (cell, calls) in cells().filter(|(cell, calls)| calls.p25 == 0.0 && !may_have_none(cell)) {
        let which = match calls.median == 0.0 {
            true if calls.max == 0.0 => "no run made a call".to_owned(),
            true => "most runs made no call".to_owned(),
            false if let Some(runs) = idle_at_the_end(case, cell) => format!("the last {runs} runs made no call"),
            false => continue,
        };
        let rivals = || calling.iter().filter(|other| other.model == cell.model);
        let whose = if rivals().any(|other| is_baseline(other) && is_named_for_none(other)) {
            "the baseline's".to_owned()
        } else if let Some(other) = calling.iter().find(|other| other.tool == cell.tool) {
            format!("those with {}", grid.model(other))
        // With no baseline in the plan, this cell may be one.
        } else if let Some(other) = rivals().next().filter(|_| grid.plan.baseline.is_some() || is_named_for_one(cell)) {
            format!("those of {}", grid.tool(other))
        } else {
            continue;
        };
        let remedy = "See that the labels are not swapped, and that the tool was offered. If it needs no call, \
            waive `inconsistent-source`.";
        let notice = Notice::new(Code::InconsistentSource, format!("{which}, though most of {whose} did"));
        found.add(
            notice.remedy(remedy).severity(Severity::Warning).about(Scope::cell(grid.tool(cell), grid.model(cell))),
        );
    }
}

/// As after its server died: how many answers at the end of its records made no call, if they are a quarter of all and
/// nine in ten before them did.
fn idle_at_the_end(case: &Case<'_>, cell: &CellRuns) -> Option<usize> {
    let is_idle = |slot: usize| case.grid.value(cell, Measure::Amount(Amount::CALLS), slot) == Some(0.0);
    let mut answers = Vec::from_iter(cell.answers().map(|(slot, row)| (row, is_idle(slot), slot)));
    answers.sort_unstable();
    let (before, last) = answers.split_at(answers.iter().rposition(|it| !it.1)? + 1);
    let is_sudden = 10 * before.iter().filter(|it| it.1).count() <= before.len();
    // The last prompts may be those that need no call.
    let is_best = |slot: usize| {
        case.grid.metrics.first().is_some_and(|it| case.grid.value(cell, Measure::Score(it), slot) == Some(it.best()))
    };
    (is_sudden && !last.iter().all(|it| is_best(it.2)) && last.len() >= 10.max(answers.len() / 4)).then_some(last.len())
}

/// A server that is down leaves the model to answer alone, and its score then says nothing about the server.
fn failed_calls(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, tables, keys) = (case.grid, &case.records.tables, &case.records.runs.keys);
    if !tables.has_values(Table::ToolCalls, "is_error")? {
        return Ok(());
    }
    let cell_of = cells_by_row(case);
    // By cell and name: the calls that failed, and all of them.
    let mut tallies: Vec<BTreeMap<String, (u64, u64)>> = vec![BTreeMap::new(); grid.cells.len()];
    // By row: whether all of the run's calls failed, if it made any.
    let mut stranded = vec![None; keys.len];
    tables.scan(Table::ToolCalls, ["record_id", "name", "is_error"], |[id, name, is_error]| {
        let Some((row, cell)) = id.int().and_then(|id| keys.row_of(id)).and_then(|row| Some((row, cell_of[row]?)))
        else {
            return;
        };
        *stranded[row].get_or_insert(true) &= is_error.flag() == Some(true);
        let (failed, all) = tallies[cell as usize].entry(name.text().unwrap_or_default().to_owned()).or_default();
        (*failed, *all) = (*failed + u64::from(is_error.flag() == Some(true)), *all + 1);
    })?;
    for (cell, tallies) in grid.cells.iter().zip(tallies) {
        let down = tallies.into_iter().filter(|(_, (failed, all))| *failed >= SEVERAL && 2 * failed > *all);
        let causes = Vec::from_iter(down.map(|(name, (failed, all))| {
            let share =
                if failed == all { format!("all {}", count(all, "call")) } else { format!("{failed} of {all} calls") };
            let to = if name.is_empty() { name } else { format!(" to {}", crate::secret::excerpt(&name, 60)) };
            format!("{share}{to} failed")
        }));
        // As when a quota runs out partway. A search that finds nothing fails a few.
        let unserved = |subset: &Subset| {
            let rows = || {
                cell.slots_of(&subset.prompts).filter(|&slot| cell.has_answer(slot)).filter_map(|slot| cell.row(slot))
            };
            (rows().filter(|&row| stranded[row] == Some(true)).count(), rows().count())
        };
        let is_common = |subset: &Subset| {
            let (unserved, answers) = unserved(subset);
            causes.is_empty() && unserved as u64 >= SEVERAL && 4 * unserved >= answers
        };
        let often = case.wherever(is_common).into_iter().map(|(subset, within, part)| {
            let (unserved, answers) = unserved(subset);
            (format!("every call failed in {unserved} of {}{within}", count(answers, "answer")), part)
        });
        for (cause, part) in causes.into_iter().map(|cause| (cause, None)).chain(often) {
            let notice = Notice::new(Code::CallsFailed, cause).about(Scope::cell(grid.tool(cell), grid.model(cell)));
            found.add(Notice { part, ..notice });
        }
    }
    Ok(())
}
