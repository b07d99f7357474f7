//! Tells an object that wraps a list of runs from a run that has a list of its own, such as its calls or checks.

use std::collections::BTreeSet;

use crate::domain::{Field, Status};
use crate::input::mapping::{guess::synonyms, is_error};
use crate::json::Json;
use crate::text::loose;

/// How the name of a list of runs ends.
#[rustfmt::skip]
const RUNS: [&str; 16] = [
    "results", "runs", "records", "rows", "samples", "examples", "cases", "questions", "queries", "tasks", "instances",
    "trials", "predictions", "evals", "evaluations", "details",
];

/// In the name of a list of runs that failed.
const FAILED: [&str; 3] = ["error", "timeout", "crash"];

/// How the name of a list of one prompt's repeats ends.
const REPEATS: [&str; 7] = ["trials", "runs", "attempts", "repeats", "repetitions", "epochs", "rollouts"];

/// Under these, an item's `name` is that of a prompt. Under others it may be that of a check.
const PROMPTS: [&str; 7] = ["questions", "queries", "tasks", "problems", "prompts", "samples", "examples"];

/// What the files leave open about their lists, by the lists' paths or by key.
#[derive(Default)]
pub struct Open {
    /// Lists that were taken for the runs, and may be parts of one run.
    pub taken: BTreeSet<String>,
    /// Lists that were taken for parts of one run, and may be the runs.
    pub left: BTreeSet<Vec<String>>,
    /// Keys that have one value in a record and another around it.
    pub overwritten: BTreeSet<String>,
    /// Keys around the runs that tell of a failure, and are not passed on to them.
    pub failed: BTreeSet<String>,
}

pub fn names(field: Field, key: &str) -> bool {
    let key = loose(key);
    key == loose(field.name()) || synonyms(field).contains(&key.as_str())
}

fn values<'j>(object: &'j Json<'j>, field: Field) -> impl Iterator<Item = &'j Json<'j>> {
    let is_plain = |value: &Json<'_>| !matches!(value, Json::Object(_) | Json::List(_));
    object.entries().iter().filter(move |(key, value)| names(field, key) && is_plain(value)).map(|(_, value)| value)
}

fn is_scored(item: &Json<'_>) -> bool {
    let is_score = |key: &str| names(Field::Score, key) || loose(key).contains("score");
    item.entries().iter().any(|(key, value)| is_score(key) || value.entries().iter().any(|(key, _)| is_score(key)))
}

fn is_named_for_runs(path: &[String]) -> bool {
    path.iter().any(|key| RUNS.iter().any(|end| loose(key).ends_with(end)))
}

/// The lists at the top of an object and one level down, with their keys.
fn lists<'j>(record: &'j Json<'j>) -> Vec<(Vec<String>, &'j [Json<'j>])> {
    let mut all = Vec::new();
    for (key, value) in record.entries() {
        all.push((vec![key.to_string()], value));
        all.extend(value.entries().iter().map(|(inner, it)| (vec![key.to_string(), inner.to_string()], it)));
    }
    all.into_iter().filter(|(_, it)| matches!(it, Json::List(_))).map(|(keys, it)| (keys, it.items())).collect()
}

/// The keys of the empty lists in an object that names no prompt, and so is no run.
pub fn empty_lists<'j>(record: &'j Json<'j>) -> impl Iterator<Item = Vec<String>> {
    let is_no_run = values(record, Field::PromptId).next().is_none();
    lists(record).into_iter().filter(move |(_, items)| is_no_run && items.is_empty()).map(|(keys, _)| keys)
}

/// The keys of the lists of scored repeats in a record, whose own score may only be their total.
pub fn repeats<'j>(record: &'j Json<'j>) -> impl Iterator<Item = Vec<String>> {
    let is_named = |keys: &[String]| keys.last().is_some_and(|key| REPEATS.iter().any(|end| loose(key).ends_with(end)));
    let lists = lists(record).into_iter();
    lists
        .filter(move |(keys, items)| items.len() > 1 && is_named(keys) && items.iter().any(is_scored))
        .map(|(keys, _)| keys)
}

fn is_no_run(record: &Json<'_>) -> bool {
    values(record, Field::PromptId).chain(values(record, Field::Score)).next().is_none()
}

/// Whether one line of many may wrap runs. Any number or object beside its lists may be a run's own score or id.
pub fn only_names_its_lists(record: &Json<'_>) -> bool {
    is_no_run(record) && record.entries().iter().all(|(_, it)| matches!(it, Json::Text(_) | Json::List(_) | Json::Null))
}

/// The lists of records inside an object that is not itself one: the longest, and those that are like it.
pub fn wrapped<'j>(record: &'j Json<'j>, open: &mut Open) -> Vec<(Vec<String>, &'j [Json<'j>])> {
    let keys = |item: &Json<'_>| BTreeSet::from_iter(item.entries().iter().map(|(key, _)| loose(key)));
    let is_id = |key: &String| names(Field::PromptId, key);
    let mut lists = lists(record);
    let is_no_run = is_no_run(record);
    let says_so = |path: &[String], items: &[Json<'_>]| is_named_for_runs(path) && items.iter().any(is_scored);
    lists.retain(|(path, items)| {
        let last = loose(&path[path.len() - 1]);
        let is_named = |item| is_no_run && PROMPTS.contains(&&*last) && keys(item).contains("name");
        items
            .first()
            .is_some_and(|item| keys(item).iter().any(is_id) || is_named(item) || (last == "runs" && is_scored(item)))
            && !["messages", "toolcalls", "steps", "evidence"].contains(&&*last)
    });
    // Only a run names a prompt, but an `id` may be that of the whole file.
    let names_a_prompt =
        keys(record).iter().any(|key| is_id(key) && key.ends_with("id") && !["id", "evalid"].contains(&key.as_str()));
    let longest = lists.iter().max_by_key(|(_, items)| (items.len(), keys(&items[0]).len()));
    let Some((path, items)) = longest.filter(|_| !names_a_prompt).cloned() else { return Vec::new() };
    let (has_id, has_result) =
        (values(record, Field::PromptId).next().is_some(), values(record, Field::Score).next().is_some());
    // Beside a list of scored runs, a number is their total.
    let is_wrapper = says_so(&path, items) && !values(record, Field::Score).any(|it| matches!(it, Json::Bool(_)));
    let are_scored = items.iter().any(is_scored);
    if has_id && has_result && !is_wrapper {
        open.left.extend(are_scored.then_some(path));
        return Vec::new();
    }
    if !is_wrapper && (has_id || has_result || !(are_scored || is_named_for_runs(&path))) {
        open.taken.insert(path.join("."));
    }
    let usual = keys(&items[0]);
    // Runs that failed have fewer fields, and may have a list of their own. One about the runs above is only a log.
    let id = |item: &Json<'_>| {
        [Field::PromptId, Field::Tool, Field::Model, Field::Repeat].map(|it| values(item, it).next().map(Json::to_text))
    };
    let listed = BTreeSet::from_iter(items.iter().map(id));
    // Either may give fewer ids than the other.
    let is_listed = |item: &Json<'_>| {
        let own = id(item);
        let mut alike = listed.range([own[0].clone(), None, None, None]..).take_while(|other| other[0] == own[0]);
        alike.any(|other| own.iter().zip(other).all(|(own, other)| own.is_none() || other.is_none() || own == other))
    };
    let has_failed = |item: &Json<'_>| {
        let status = values(item, Field::Status).find_map(|it| Status::parse(it.as_str()?));
        status.is_some_and(|it| it.outcome().is_failure())
            || item.entries().iter().any(|(key, value)| names(Field::Error, key) && is_error(value))
    };
    lists.retain(|(path, items)| {
        let shared = Vec::from_iter(keys(&items[0]).intersection(&usual).cloned());
        let are_failures =
            has_failed(&items[0]) || FAILED.iter().any(|word| loose(&path[path.len() - 1]).contains(word));
        shared.len() * 3 >= usual.len() * 2
            || (are_failures && shared.iter().any(is_id) && !items.iter().all(is_listed))
    });
    lists
}
