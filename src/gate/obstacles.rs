//! What stops a claim under one model, although the table may be published.

use foldhash::HashSet;

use super::case::Case;
use super::failures::is_ambiguous;
use crate::count::{CHOOSE_ERRORS, CellRuns, Subset};
use crate::domain::{Amount, Field, Measure, Slice};
use crate::figures::Test;
use crate::finding::{Code, Collector, Notice, Part, Scope};

pub struct Obstacle {
    pub why: String,
    /// When there is one line that settles it.
    pub remedy: Option<String>,
}

impl From<String> for Obstacle {
    fn from(why: String) -> Self {
        Self { why, remedy: None }
    }
}

/// For a claim about cell `a`, against `b` if it compares.
pub fn check(
    case: &Case<'_>,
    (test, slice): (Test<'_>, &Slice),
    (a, b): (usize, Option<usize>),
    found: &mut Collector,
) -> Result<(), Obstacle> {
    let (grid, ours) = (case.grid, &case.grid.cells[a]);
    let (tool, model) = (grid.tool(ours), grid.model(ours));
    let Some(subset) = grid.subset(slice) else { return Ok(()) };
    let slots = |cell: usize| grid.cells[cell].slots_of(&subset.prompts);
    let of_models = b.is_some_and(|b| grid.cells[b].model != ours.model);
    let name = |cell: &CellRuns| if of_models { grid.model(cell) } else { grid.tool(cell) };
    let is_waived = |notice: &Notice<'_>| case.benchmark.waivers.iter().any(|waiver| waiver.covers(notice));
    let waivable = |why: String, code: Code| Obstacle {
        why,
        remedy: Some(format!(
            "Run it again, or allow it in print: `[[waivers]]` with `code = \"{code}\"` and a `reason`."
        )),
    };

    // To be as good as a tool that never answered says nothing either.
    for cell in std::iter::once(a).chain(b.filter(|_| matches!(test, Test::NotWorse { .. }))) {
        if slots(cell).all(|slot| grid.cells[cell].outcomes[slot].is_failure()) {
            return Err(format!("every run of {} failed", name(&grid.cells[cell])).into());
        }
    }
    // A score claim that gets this far has the same means either way, but an amount leaves failures out.
    let unsure_of_all = slots(a).all(|slot| ours.outcomes[slot].is_failure() || is_ambiguous(case, ours, slot));
    for cell in std::iter::once(a).chain(b).map(|cell| &grid.cells[cell]) {
        if (unsure_of_all || matches!(test, Test::Less { .. }))
            && cell.slots_of(&subset.prompts).any(|slot| is_ambiguous(case, cell, slot))
        {
            let why = format!("some runs of {} have an `error`, and may have failed", name(cell));
            return Err(Obstacle { why, remedy: Some(CHOOSE_ERRORS.to_owned()) });
        }
    }
    if let (Test::Less { amount, .. }, Some(b)) = (test, b) {
        two_readings(case, amount, [ours, &grid.cells[b]], subset)?;
    }
    let (field, under) = if of_models { (Field::ToolVersion, None) } else { (Field::ModelVersion, Some(model)) };
    let version = |cell: usize| case.figures.cells[cell].setting(field);
    if let Some((ours, theirs)) = version(a).zip(b.and_then(version))
        && ours != theirs
    {
        let about = |code| Notice::new(code, "").about(Scope::new(None, under, None, None));
        let why = if of_models {
            "the two models ran on different tool versions"
        } else {
            "the two tools ran on different model versions"
        };
        if !is_waived(&about(Code::SettingsDiffer)) && !is_waived(&about(Code::UnfairComparison)) {
            return Err(waivable(why.to_owned(), Code::SettingsDiffer));
        }
    }
    if let (Test::Less { amount, .. }, Some(b)) = (test, b)
        && let Some((whose, flattery)) = flattery(case, amount, [ours, &grid.cells[b]], subset)
    {
        let why = format!("some {whose} of {} {flattery}", name(ours));
        let notice = Notice::new(Code::PartialFigure, why.clone()).about(Scope::cell(tool, model));
        if !is_waived(&notice) {
            return Err(waivable(why, Code::PartialFigure));
        }
        found.add(notice);
    }
    Ok(())
}

/// Where a record of either cell gives the amount in two ways.
fn two_readings(case: &Case<'_>, amount: &Amount, cells: [&CellRuns; 2], subset: &Subset) -> Result<(), Obstacle> {
    let (grid, mut first) = (case.grid, None);
    let prompts = HashSet::from_iter(subset.prompts.iter().map(|&prompt| grid.plan.prompts[prompt].id.as_str()));
    let read = case.records.tables.notices(&mut |Notice { code, part, scope, cause, remedy, .. }| {
        let ids = (scope.tool.as_deref(), scope.model.as_deref());
        if first.is_none()
            && code == Code::AmbiguousRecord
            && matches!(part, Some(Part::Usage(field)) if amount.rests_on(field))
            && cells.iter().any(|cell| ids == (Some(grid.tool(cell)), Some(grid.model(cell))))
            && scope.prompt.as_deref().is_some_and(|id| prompts.contains(id))
        {
            first = Some(Obstacle { why: cause.into_owned(), remedy: Some(remedy.into_owned()) });
        }
    });
    read.map_err(|fault| fault.cause)?;
    first.map_or(Ok(()), Err)
}

/// For a claim on these very prompts, whose only chance is from run to run.
pub fn copies(case: &Case<'_>, cells: impl Iterator<Item = usize>) -> Result<(), Obstacle> {
    let Some(cell) = cells.map(|cell| &case.grid.cells[cell]).find(|cell| cell.may_hold_copies) else { return Ok(()) };
    Err(Obstacle {
        why: format!("the repeats of {} with {} may be copies", case.grid.tool(cell), case.grid.model(cell)),
        remedy: Some("Remove the copies, or give each run a `repeat`.".to_owned()),
    })
}

/// Why the first cell's amounts may be low for another reason than its merit, as the two ends of "some … of it …".
fn flattery(
    case: &Case<'_>,
    amount: &Amount,
    [ours, theirs]: [&CellRuns; 2],
    subset: &Subset,
) -> Option<(&'static str, String)> {
    let runs = &case.records.runs;
    let share = |cell: &CellRuns, has: &dyn Fn(usize, usize) -> bool| {
        let answers = cell.slots_of(&subset.prompts).filter(|&slot| cell.outcomes[slot].is_answer());
        answers.filter(|&slot| cell.row(slot).is_some_and(|row| has(slot, row))).count() as f64
            / f64::from(cell.repeats)
    };
    let is_zero = |slot, _| case.grid.value(ours, Measure::Amount(amount), slot) == Some(0.0);
    let turns = case.grid.amounts.iter().find(|it| it.counts_turns());
    let took_no_turn = |cell: &CellRuns| {
        let has_none = |slot| turns.is_some_and(|it| case.grid.value(cell, Measure::Amount(it), slot) == Some(0.0));
        share(cell, &|slot, _| has_none(slot))
    };
    let is_cached = |_, row| runs.field(Field::Cached).flag(row) == Some(true);
    let is_empty = |_, row| runs.output_bytes.int(row) == Some(0);
    let is_cold = |_, row| runs.field(Field::Cold).flag(row) == Some(true);
    let is_free = format!("have a {} of 0", amount.noun);
    let of_answers = if !amount.may_be_zero() && share(ours, &is_zero) > 0.0 {
        Some(is_free)
    } else if case.grid.cut_short_for_nothing(ours, amount, &subset.prompts) > 0 {
        return Some(("unfinished runs", is_free));
    } else if took_no_turn(ours) > took_no_turn(theirs) {
        Some("took no turn, as if they were cut short".to_owned())
    } else if share(ours, &is_cached) > share(theirs, &is_cached) {
        Some("came from a cache".to_owned())
    } else if case.grid.metrics.is_empty() && share(ours, &is_empty) > share(theirs, &is_empty) {
        Some("are empty".to_owned())
    } else if amount.unit.is_time() && share(ours, &is_cold) < share(theirs, &is_cold) {
        Some("had a warm start where the other's was cold".to_owned())
    } else {
        None
    };
    of_answers.map(|how| ("answers", how))
}
