//! What a reader must be told about an evaluation, such as each reason why our figure is not promptfoo's.

use std::collections::{BTreeMap, BTreeSet};

use super::grading::{self, Grade};
use super::providers;
use super::row::{self, answers};
use crate::json::Json;
use crate::text::list;

pub fn of_runs(rows: &[Json<'_>], config: &Json<'_>) -> Vec<(String, Option<usize>)> {
    let runs = |holds: fn(&Json<'_>) -> bool| Some(rows.iter().filter(|row| holds(row)).count());
    let ungraded = answers(rows)
        .filter(|(row, grade)| matches!(grade, Grade::Failed(_)) && !grading::ran_out_of_time(row))
        .count();
    let mut notes = vec![
        (
            "reached `timeoutMs`, which also covers grading by a model or a service. promptfoo does not say which \
             was slow, so such runs are unjudged unless the config says otherwise.",
            runs(grading::ran_out_of_time),
        ),
        (
            "had a simulated user or attacker, whose part promptfoo does not tell from the provider's. Such runs gave \
             no latency, tokens or cost.",
            runs(providers::has_a_counterpart),
        ),
        ("came from a cache, and so gave no latency.", runs(row::is_cached)),
        (
            "could not be graded, because a grader or an assertion failed to run. That is no failure of the tool.",
            Some(ungraded),
        ),
        (
            "had a max-score or select-best assertion, which fails all answers but one even if they are equal. \
             promptfoo counts it; here only the other assertions count.",
            runs(|row| grading::rank(row).is_some()),
        ),
    ];
    if !config.at("scenarios").items().is_empty() {
        notes.push((
            "promptfoo lists a scenario's tests after filtering them, so its output cannot show that all ran.",
            None,
        ));
    }
    if !config.at("derivedMetrics").items().is_empty() {
        notes.push((
            "promptfoo's `derivedMetrics` are worked out from totals and belong to no run, so they are not read.",
            None,
        ));
    }
    notes.into_iter().map(|(note, runs)| (note.to_owned(), runs)).chain(uneven_weights(rows)).collect()
}

/// promptfoo's figure for a named score is a mean over assertions, and ours is one over tests.
fn uneven_weights(rows: &[Json<'_>]) -> Option<(String, Option<usize>)> {
    let mut firsts = BTreeMap::new();
    let weights = rows.iter().flat_map(|row| row.at("gradingResult.namedScoreWeights").entries());
    let uneven = weights.filter(|(name, weight)| *firsts.entry(name).or_insert(weight.as_f64()) != weight.as_f64());
    let names = BTreeSet::from_iter(uneven.map(|(name, _)| name));
    let note = format!("Each test weighs the same in {}. promptfoo weighs it by its assertions.", list(&names, 4));
    (!names.is_empty()).then_some((note, None))
}
