//! Names the fields that could change the figures, and that nothing reads.

use super::mapping::{Mapping, quoted};
use super::sample::{Column, Sample};
use crate::domain::Field;
use crate::text::list;

const FAILURES: [&str; 9] =
    ["error", "exception", "fail", "timeout", "timedout", "crash", "status", "outcome", "abort"];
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

pub fn name(sample: &Sample, mapping: &mut Mapping) {
    let is_unread =
        |column: &&Column| Field::named(&column.keys[0]).is_none() && !mapping.considered.contains(&column.keys);
    let (failures, rest): (Vec<_>, Vec<_>) =
        sample.columns.iter().filter(is_unread).partition(|column| has(column, &FAILURES) || column.name() == "state");
    let scores: Vec<_> = rest.into_iter().filter(|column| looks_like_a_score(column)).collect();
    let names = |columns: &[&Column]| list(columns.iter().map(|column| quoted(column)), 30);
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

fn has(column: &Column, words: &[&str]) -> bool {
    let name = column.name();
    words.iter().any(|word| name.contains(word))
}

fn looks_like_a_score(column: &Column) -> bool {
    let Some(numbers) = column.numbers() else {
        return column.is_percent() || (has(column, &SCORES) && column.values.len() <= 12);
    };
    let is_small = numbers.iter().all(|number| (-1.0..=100.0).contains(number));
    has(column, &SCORES) || (is_small && !has(column, &AMOUNTS) && column.name() != "id")
}
