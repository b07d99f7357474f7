//! What a reader must be told about an evaluation, such as each reason why our figure is not promptfoo's.

use std::collections::{BTreeMap, BTreeSet};

use super::grading::{self, Grade};
use super::row::{self, answers};
use super::{providers, settings};
use crate::input::harness::sent::{self, Sent};
use crate::input::harness::values::{hash, whole};
use crate::json::Json;
use crate::text::list;

pub fn exceptions(rows: &[Json<'_>]) -> Vec<(String, Option<usize>)> {
    vec![unasserted(rows), cut_off(rows), blank(rows), unasked(rows), emptied(rows), rated(rows)]
}

fn rated(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let is_rated = |row: &&Json<'_>| {
        let result = row.at("gradingResult");
        let mut parts = result.at("componentResults").items().iter().chain([result]);
        parts.any(|part| part.at("assertion.type").as_str() == Some("human"))
    };
    let note = "had a rating from promptfoo's viewer, which overrides the assertions.";
    (note.to_owned(), Some(rows.iter().filter(is_rated).count()))
}

fn unasked(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let mut columns = BTreeMap::<_, Sent>::new();
    for row in rows.iter().filter(|row| providers::sees_only_the_prompt(row)) {
        let Some(text) = row.at("prompt.raw").as_str().filter(|text| *text != "[prompt stripped]") else { continue };
        columns
            .entry(whole(row.at("promptIdx")))
            .or_default()
            .add(hash(&row.at("testCase.vars").to_text()), hash(text));
    }
    sent::note(columns.values().map(Sent::unasked).sum())
}

/// A variable that is misspelt is left out, with no error. promptfoo does not record what a list's items came to.
fn emptied(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let is_emptied = |row: &&Json<'_>| {
        let is_blank = |item: &Json<'_>| {
            let name = item.as_str().and_then(|it| it.trim().strip_prefix("{{")?.strip_suffix("}}")).map(str::trim);
            let name = name.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
            let value = name.map(|name| row.at("vars").at(name).or(row.at("testCase.vars").at(name)));
            value.is_some_and(|it| it.is_null() || it.as_str() == Some(""))
        };
        let parts = row.at("gradingResult.componentResults").items();
        settings::rendered(row).any(|text| text.trim().is_empty())
            || parts.iter().flat_map(|part| part.at("assertion.value").items()).any(is_blank)
    };
    let note = "had an assertion, or an item of one, that came to no text, as when its variable is blank or misspelt.";
    (note.to_owned(), Some(rows.iter().filter(is_emptied).count()))
}

fn unasserted(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let has_none = |row: &&Json<'_>| {
        let (result, parts) = (row.at("gradingResult"), row.at("gradingResult.componentResults").items());
        // The members of a set are listed again after it.
        let open_sets = parts.iter().filter(|it| it.at("metadata.assertionSet.threshold").as_f64() == Some(0.0));
        let is_idle = |it: &Json<'_>| {
            it.at("assertion.weight").as_f64() == Some(0.0)
                || !it.at("metadata.assertionSet").is_null()
                || open_sets.clone().take(100).any(|set| set.at("componentResults").items().contains(it))
        };
        let cannot_fail =
            (!parts.is_empty() && parts.iter().all(is_idle)) || row.at("testCase.threshold").as_f64() == Some(0.0);
        let passed_anyhow = cannot_fail && row.at("success").as_bool() == Some(true);
        (result.at("reason").as_str() == Some("No assertions") || passed_anyhow) && grading::rank(row).is_none()
    };
    let note =
        "had no assertion to meet, or none that could fail them. Such runs pass whatever the answer, as in promptfoo.";
    (note.to_owned(), Some(rows.iter().filter(has_none).count()))
}

fn cut_off(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let has_no_answer = |row: &&Json<'_>| {
        let (response, output) = (row.at("response"), row.at("response.output"));
        // Some providers put a notice in place of a filtered answer.
        let reason = response.at("finishReason").as_str();
        reason == Some("content_filter")
            || response.at("guardrails.flagged").as_bool() == Some(true)
            || (reason == Some("length") && (output.is_null() || output.as_str() == Some("")))
    };
    (
        "reached the limit on output tokens before any answer, or met a content filter.".to_owned(),
        Some(rows.iter().filter(has_no_answer).count()),
    )
}

fn blank(rows: &[Json<'_>]) -> (String, Option<usize>) {
    let is_cut_off =
        |row: &Json<'_>| matches!(row.at("response.finishReason").as_str(), Some("length" | "content_filter"));
    let runs = answers(rows).filter(|(row, _)| row.at("response.output").as_str() == Some("") && !is_cut_off(row));
    ("had an empty reply. Such runs keep their score, as in promptfoo.".to_owned(), Some(runs.count()))
}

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
