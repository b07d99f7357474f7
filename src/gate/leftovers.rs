//! Values that a script took from elsewhere: from the run before, or from another metric.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Amount, Field, Measure, Metric, Reach};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::count;

/// Fewer pairs of runs may be alike by chance.
const REPEATED: usize = 5;
/// A judge may well give two metrics the same score in fewer runs.
const ALIKE: usize = 50;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let mut doubt = |cause: String, remedy: &str, scope: Scope<'_>| {
        let notice = Notice::new(Code::InconsistentSource, cause).severity(Severity::Warning).about(scope);
        found.add(notice.remedy(format!("{remedy} If they are right, waive `inconsistent-source`.")));
    };
    let grid = case.grid;
    for (index, cell) in grid.cells.iter().enumerate() {
        let runs = repeated_runs(case, index);
        if runs >= REPEATED {
            let cause = format!("{} the latency, tokens and length of another", count(runs, "run") + " repeat");
            doubt(cause, "Run those again.", Scope::cell(grid.tool(cell), grid.model(cell)));
        }
    }
    for cell in &grid.cells {
        if let Some((prompts, bytes)) = stuck_answer(case, cell) {
            let cause =
                format!("the answers to {prompts} prompts have the very same length, {bytes} bytes, as copies do");
            doubt(cause, "Run those again.", Scope::cell(grid.tool(cell), grid.model(cell)));
        }
    }
    if let Some([one, other]) = copied_metric(case) {
        let cause = format!("the judge's {one} and {other} never differ, so one may be a copy");
        doubt(cause, "Read each from the judge's reply anew.", Scope::default());
    }
    // A tool may well be deterministic, and only such a claim gains by repeats that are copies.
    let is_claimed = case.benchmark.claims.iter().any(|claim| claim.reach == Reach::ThesePrompts);
    for cell in grid.cells.iter().filter(|cell| is_claimed && are_indistinct(case, cell)) {
        let cause = "its repeats have the same scores, and no time or answer to show that they are no copies";
        let remedy = "Record each run's latency or output. If they were all run, waive `copied-repeat`.";
        let notice = Notice::new(Code::CopiedRepeat, cause).remedy(remedy).severity(Severity::Warning);
        found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
    }
}

/// The answers that are like the record before them, or all like one, for other prompts, in a cell whose others all differ.
fn repeated_runs(case: &Case<'_>, cell: usize) -> usize {
    let (grid, runs, cell) = (case.grid, &case.records.runs, &case.grid.cells[cell]);
    if ![Amount::LATENCY, Amount::TOKENS].iter().all(|it| grid.amounts.contains(it)) {
        return 0;
    }
    let print = |(slot, row): (usize, usize)| {
        let amount = |amount| grid.value(cell, Measure::Amount(amount), slot).filter(|it| *it > 0.0).map(f64::to_bits);
        Some((
            row,
            grid.plan.prompt_at(slot),
            (amount(Amount::LATENCY)?, amount(Amount::TOKENS)?, runs.output_bytes.int(row)),
        ))
    };
    let mut all = Vec::from_iter(cell.answers().filter_map(print));
    all.sort_unstable_by_key(|it| it.0);
    let in_turn = all.windows(2).filter(|pair| pair[0].2 == pair[1].2 && pair[0].1 != pair[1].1).count();
    all.sort_unstable_by_key(|it| it.2);
    let alike = Vec::from_iter(all.chunk_by(|a, b| a.2 == b.2));
    match Vec::from_iter(alike.iter().filter(|runs| runs.len() > 1))[..] {
        _ if alike.len() + in_turn == all.len() && alike.len() >= 2 * REPEATED => in_turn,
        // One run's values stand in wherever there were none.
        [copies] if alike.len() >= REPEATED && copies.iter().any(|it| it.1 != copies[0].1) => copies.len() - 1,
        _ => 0,
    }
}

/// One long answer for a quarter of the prompts: their number, and its length. The longest may all be cut to one length.
fn stuck_answer(case: &Case<'_>, cell: &CellRuns) -> Option<(usize, i64)> {
    const LONG: i64 = 200;
    let (plan, lengths) = (&case.grid.plan, Some(&case.records.runs.output_bytes).filter(|it| !it.is_absent())?);
    let long = |(slot, row)| Some((lengths.int(row).filter(|bytes| *bytes >= LONG)?, plan.prompt_at(slot)));
    // One that earns the best score is a stock answer, such as that there is none.
    let is_best = |slot: usize| {
        let is_so = |it: &Metric| case.grid.value(cell, Measure::Score(it), slot) == Some(it.best());
        case.grid.metrics.first().is_some_and(is_so)
    };
    let mut all = Vec::from_iter(cell.answers().filter(|&(slot, _)| !is_best(slot)).filter_map(long));
    let longest = cell.answers().filter_map(long).max()?;
    all.sort_unstable();
    all.dedup();
    // Where several lengths recur, the answers follow templates.
    let recurring = Vec::from_iter(all.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() >= REPEATED));
    let [alike] = &recurring[..] else { return None };
    (alike[0].0 < longest.0 && alike.len() >= (2 * REPEATED).max(plan.prompts.len() / 4))
        .then_some((alike.len(), alike[0].0))
}

/// As when a sheet was copied for each repeat, and never filled in anew.
fn are_indistinct(case: &Case<'_>, cell: &CellRuns) -> bool {
    let (grid, runs) = (case.grid, &case.records.runs);
    let fields = [Field::LatencyMs, Field::Tokens, Field::StartedAt, Field::CompletedAt];
    let is_bare = runs.output_bytes.is_absent() && fields.iter().all(|&field| runs.field(field).is_absent());
    grid.metrics.first().filter(|_| is_bare && grid.plan.prompts.len() >= 2 * REPEATED && cell.repeats > 1).is_some_and(
        |metric| {
            let observe = grid.observer(cell, Measure::Score(metric));
            let score = |slot: usize| observe(slot).value();
            let first = |slot: usize| cell.slots(grid.plan.prompt_at(slot)).next().and_then(score);
            // A tool that is always right, or always wrong, has no choice.
            cell.all_slots().all(|slot| score(slot) == first(slot))
                && cell.all_slots().any(|slot| score(slot) != score(0))
        },
    )
}

/// Two metrics of a judge's that are the same in every run, though they take three values or more.
fn copied_metric<'c>(case: &'c Case<'_>) -> Option<[&'c str; 2]> {
    let grid = case.grid;
    let scores = |metric| {
        grid.cells.iter().flat_map(move |cell| {
            let observe = grid.observer(cell, Measure::Score(metric));
            cell.answers().map(move |(slot, _)| observe(slot).value().filter(|_| !observe(slot).is_runs_own()))
        })
    };
    let judged = if case.records.judgments.keys.len > 0 { &grid.metrics[..] } else { &[] };
    judged.iter().enumerate().find_map(|(at, one)| {
        let other = judged[at + 1..].iter().find(|other| scores(one).eq(scores(other)))?;
        let values = foldhash::HashSet::from_iter(scores(one).flatten().map(f64::to_bits));
        (values.len() >= 3 && scores(one).flatten().count() >= ALIKE).then_some([&*one.name, &*other.name])
    })
}
