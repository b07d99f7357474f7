//! The fields that nothing reads yet: measures and tags are declared, and what could change the figures is named.

use std::path::Path;

use super::mapping::{Mapping, all_quoted, quoted};
use super::recorded::Recorded;
use super::sample::{Sample, SampledField, distinct};
use crate::config::Config;
use crate::domain::Field;
use crate::text::{list, loose};

const FAILURES: [&str; 10] =
    ["skip", "error", "exception", "fail", "timeout", "timedout", "crash", "status", "outcome", "abort"];
const SCORES: [&str; 8] = ["score", "rating", "grade", "correct", "accura", "success", "verdict", "reward"];
/// Small numbers with these in their names are no scores.
const AMOUNTS: [&str; 20] = [
    "time",
    "latency",
    "duration",
    "elapsed",
    "second",
    "token",
    "cost",
    "price",
    "count",
    "turn",
    "step",
    "call",
    "index",
    "seed",
    "version",
    "temperature",
    "topp",
    "number",
    "size",
    "length",
];

#[rustfmt::skip]
const MEASURES: [&str; 12] =
    ["turn", "step", "call", "round", "count", "retries", "iterations", "commands", "requests", "bytes", "tokens", "errors"];
#[rustfmt::skip]
const TAGS: [&str; 13] = [
    "difficulty", "complexity", "level", "tier", "type", "kind", "group", "language", "split", "suite", "dataset",
    "domain", "topic",
];
/// Of each, so that a wide file does not bury its report.
const MOST_DECLARED: usize = 6;
const TAG_VALUES: usize = 12;

/// `prompt` is what the prompt's id is made of.
pub fn declare(
    sample: &Sample,
    rows: &[usize],
    prompt: &[&SampledField],
    recorded: &Recorded<'_>,
    mapping: &mut Mapping,
) {
    let prompts = distinct(prompt, rows);
    let has_metric_rows = mapping.keys.iter().any(|(key, _)| *key == "metric_from");
    for column in sample.columns.iter().filter(|column| column.of_record && column.values.len() > 1) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let name = column.keys[column.keys.len() - 1].replace(|c| !is_word(c), "_").to_lowercase();
        let metrics = mapping.scales.iter().map(|(name, ..)| name);
        let mut taken = mapping.measures.iter().map(|(name, _)| name).chain(&mapping.tags).chain(metrics);
        if taken.any(|other| other.eq_ignore_ascii_case(&name))
            || !is_unread(column, mapping)
            || column.is_scorers()
            || !recorded.has(column)
            || !is_free(&name)
        {
            continue;
        }
        let filled = rows.iter().filter(|row| column.code(**row) > 0).count();
        let of_prompt = !prompt.is_empty() && column.follows(prompt, rows);
        let is_label = |value: &String| value.len() <= 40 && !value.starts_with(['[', '#']);
        let is_tag = of_prompt
            && filled == rows.len()
            && column.values.len() <= TAG_VALUES.min(prompts / 2)
            && column.values.iter().all(is_label)
            && (has(column, &TAGS) || (prompts < rows.len() && column.numbers().is_none()))
            && !column.mentions(&["answer", "expect", "gold", "target", "letter", "label", "truth", "actual"])
            && !has(column, &FAILURES);
        let is_measure = has(column, &MEASURES)
            && !column.mentions(&["max", "limit", "expect", "index", "return"])
            && !column.name().ends_with("id")
            && filled * 10 >= rows.len() * 9
            && column.is_count();
        if is_tag && mapping.tags.len() < MOST_DECLARED {
            mapping.tags.push(column.path());
        } else if is_measure && !has_metric_rows && mapping.measures.len() < MOST_DECLARED {
            mapping.measures.push((name, column.path()));
        } else {
            continue;
        }
        mapping.considered.insert(column.keys.clone());
    }
    let measures = list(mapping.measures.iter().map(|(name, _)| name), MOST_DECLARED);
    let found = [("measures", measures), ("tags", list(&mapping.tags, MOST_DECLARED))];
    mapping.guesses.extend(found.into_iter().filter(|(_, names)| !names.is_empty()));
}

/// Whether a config may give a measure or a tag this name.
fn is_free(name: &str) -> bool {
    let text = format!("measures = [{{ name = \"{name}\" }}]\nsources = [{{ path = \".\" }}]");
    Config::parse(Path::new(""), &text).is_ok()
}

pub fn is_unread(column: &SampledField, mapping: &Mapping) -> bool {
    // A table writes a metric's column as `scores.NAME`.
    let is_mark = column.keys[0]
        .split_once('.')
        .is_some_and(|(head, _)| matches!(Field::named(head), Some(Field::Scores | Field::Preferences)));
    Field::named(&column.keys[0]).is_none() && !is_mark && !mapping.considered.contains(&column.keys)
}

pub fn name(sample: &Sample, mapping: &mut Mapping) {
    let is_unread = |column: &&SampledField| column.of_record && is_unread(column, mapping);
    let (failures, rest): (Vec<_>, Vec<_>) =
        sample.columns.iter().filter(is_unread).partition(|column| may_mark_failures(column));
    let scores: Vec<_> = rest.into_iter().filter(|column| looks_like_a_score(column)).collect();
    let names = |columns: &[&SampledField]| list(columns.iter().map(|column| quoted(column)), 30);
    // A count of errors is of a run's steps, and what is the same in every run marks none of them.
    let marks_runs = |column: &&SampledField| {
        let is_partial =
            column.filled() < sample.files.len() && !column.values.iter().all(|it| it.eq_ignore_ascii_case("false"));
        (column.is_flag() || column.numbers().is_none()) && (column.values.len() > 1 || is_partial)
    };
    let (marking, failures): (Vec<_>, Vec<_>) = failures.into_iter().partition(marks_runs);
    if !marking.is_empty() {
        let guess = format!("no run failed because of what is in {}", all_quoted(&marking));
        mapping.unsure(&marking, guess, "If it tells of errors or timeouts, set `.status` from it with `jq`.");
    }
    if !failures.is_empty() {
        mapping.doubts.push(format!(
            "Not read, though it may tell of errors or timeouts: {}. If it does, set `.status` from it with `jq`.",
            names(&failures)
        ));
    }
    if !scores.is_empty() {
        mapping.doubts.push(format!(
            "Not read, though it may be a score: {}. To report one, add `scores.NAME = \"its field\"` to `fields`, and give it a `[[metrics]]` entry. If each is a tool, see the spreadsheet in docs/recipes.md.",
            names(&scores)
        ));
    }
}

pub fn may_mark_failures(column: &SampledField) -> bool {
    let is_in_an_error =
        column.keys.iter().rev().nth(1).is_some_and(|key| ["error", "exception"].contains(&&*loose(key)));
    has(column, &FAILURES) || column.name() == "state" || is_in_an_error
}

fn has(column: &SampledField, words: &[&str]) -> bool {
    let name = column.name();
    words.iter().any(|word| name.contains(word))
}

fn looks_like_a_score(column: &SampledField) -> bool {
    let Some(numbers) = column.numbers() else {
        return column.is_percent() || (has(column, &SCORES) && column.values.len() <= 12);
    };
    let is_small = numbers.iter().all(|number| (-1.0..=100.0).contains(number));
    has(column, &SCORES) || (is_small && !has(column, &AMOUNTS) && column.name() != "id")
}
