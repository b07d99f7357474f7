//! Runs whose grade may not mean what it seems to. They count as in promptfoo, and go with every claim.

use std::collections::{BTreeMap, BTreeSet};

use super::grading;
use super::row::answers;
use super::{providers, settings, tool_calls};
use crate::input::harness::sent::{self, Sent};
use crate::input::harness::values::{hash, whole};
use crate::json::Json;

/// `columns` are the prompts, as they were before their variables were filled in.
pub fn all(rows: &[Json<'_>], columns: &[Json<'_>]) -> Vec<(String, Option<usize>)> {
    let runs = |note: &str, holds: &dyn Fn(&Json<'_>) -> bool| {
        (note.to_owned(), Some(answers(rows).filter(|(row, _)| holds(row)).count()))
    };
    let vars = rows.iter().flat_map(|row| row.at("vars").entries().iter().chain(row.at("testCase.vars").entries()));
    let known = BTreeSet::from_iter(vars.map(|(name, _)| &**name));
    let has_failed = |row: &Json<'_>| row.at("success").as_bool() == Some(false);
    let is_misfilled = |row: &Json<'_>| {
        let template = whole(row.at("promptIdx")).and_then(|at| columns.get(at)?.at("raw").as_str());
        row.at("prompt.raw")
            .as_str()
            .is_some_and(|it| it.contains("[object Object]") && !row.at("vars").to_text().contains("[object Object]"))
            || template
                .is_some_and(|it| names_no_variable(it, &known) && !row.at("prompt.raw").to_text().contains("{{"))
    };
    vec![
        unasserted(rows),
        cut_off(rows),
        blank(rows),
        unasked(rows),
        emptied(rows, &known),
        rated(rows),
        runs("had a prompt with a variable that came to nothing, or to `[object Object]`.", &is_misfilled),
        runs("passed a rubric that the grader scored 0, as when its reply has no `pass`.", &|row| {
            parts(row).iter().any(passes_at_0)
        }),
        runs("had a `rubricPrompt` that does not show the grader the output.", &is_graded_unseen),
        runs("reached the limit on output tokens in mid-reply, and failed.", &|row| {
            has_failed(row) && row.at("response.finishReason").as_str() == Some("length") && !output(row).is_empty()
                // A limit of a few tokens is meant to do that.
                && row.at("response.tokenUsage.completion").as_f64().is_none_or(|tokens| tokens > 32.0)
        }),
        runs("failed an assertion on text with a call to a tool as the output, which nothing ran.", &|row| {
            let is_on_text = |part: &Json<'_>| {
                part.at("pass").as_bool() == Some(false)
                    && matches!(part.at("assertion.type").as_str(), Some("contains" | "icontains" | "regex"))
            };
            let is_a_call = row.at("response.metadata.toolCalls").is_null() && tool_calls::of(row).is_some();
            is_a_call && row.at("testCase.options.transform").is_null() && parts(row).iter().any(is_on_text)
        }),
        runs("failed with the model's thinking as part of the output. `showThinking: false` leaves it out.", &|row| {
            let quotes_it = |part: &Json<'_>| part.at("reason").as_str().is_some_and(|it| it.contains("\"Thinking: "));
            has_failed(row) && output(row).starts_with("Thinking: ") && parts(row).iter().any(quotes_it)
        }),
    ]
}

fn parts<'r>(row: &'r Json<'r>) -> &'r [Json<'r>] {
    row.at("gradingResult.componentResults").items()
}

fn output<'r>(row: &'r Json<'r>) -> &'r str {
    row.at("response.output").as_str().unwrap_or_default()
}

fn passes_at_0(part: &Json<'_>) -> bool {
    part.at("assertion.type").as_str() == Some("llm-rubric")
        && (part.at("pass").as_bool(), part.at("score").as_f64()) == (Some(true), Some(0.0))
        && part.at("assertion.threshold").is_null()
        && part.at("assertion.weight").as_f64() != Some(0.0)
}

fn is_graded_unseen(row: &Json<'_>) -> bool {
    parts(row).iter().filter(|part| part.at("assertion.type").as_str() == Some("llm-rubric")).any(|part| {
        let template = part.at("assertion.rubricPrompt").or(row.at("testCase.options.rubricPrompt")).to_text();
        template.contains("{{")
            && !template.split("{{").skip(1).any(|rest| rest.split("}}").next().is_some_and(|it| it.contains("output")))
    })
}

/// Whether a plain template names a variable that no test has. One with `{% … %}` may set or guard its own.
fn names_no_variable(template: &str, known: &BTreeSet<&str>) -> bool {
    let names = template.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.trim()));
    let is_plain =
        |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    !template.contains("{%") && !known.is_empty() && names.filter(is_plain).any(|name| !known.contains(name))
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
fn emptied(rows: &[Json<'_>], known: &BTreeSet<&str>) -> (String, Option<usize>) {
    let is_emptied = |row: &&Json<'_>| {
        let is_blank = |item: &Json<'_>| {
            let name = item.as_str().and_then(|it| it.trim().strip_prefix("{{")?.strip_suffix("}}")).map(str::trim);
            let name = name.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
            let value = name.map(|name| row.at("vars").at(name).or(row.at("testCase.vars").at(name)));
            value.is_some_and(|it| it.is_null() || it.as_str() == Some(""))
        };
        let parts = row.at("gradingResult.componentResults").items();
        settings::rendered(row).any(|text| text.trim().is_empty())
            || parts
                .iter()
                .filter(|part| !part.at("metadata.renderedAssertionValue").is_null())
                .filter_map(|part| part.at("assertion.value").as_str())
                .any(|it| names_no_variable(it, known))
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
