//! The scores that a reply's JSON gives at any depth. They never count, and are only held against those that do.

use super::mark::{OTHER_NAMES, metric_name};
use super::prose::words;
use super::reply;
use crate::domain::{Mark, Record};
use crate::json::Json;
use crate::json::scalar::same_name;
use crate::text::stem;

/// What a reply says of a score, the worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Said {
    Same,
    Nothing,
    Another,
}

/// The worst that it says of any of the record's scores. `None` if it has no JSON.
pub fn said_in_json(record: &Record<'_>, text: &str) -> Option<Said> {
    let placed = reply::find(text)?;
    let answers = || placed.iter().filter_map(|it| it.value.as_ref());
    let entries = Vec::from_iter(answers().flat_map(|it| flattened("", it)));
    let said = |mark: &Mark<f64>| {
        let (name, score) = (stem(&mark.metric), mark.value?);
        // An item of a list names its metric in a value.
        let names_it = |item: &Json<'_>| {
            let mut names = metric_name(item).into_iter().chain(OTHER_NAMES.iter().filter_map(|key| item.get(key)));
            names.any(|it| it.as_str().is_some_and(|it| same_name(it, &mark.metric)))
        };
        let own = entries.iter().filter(|(key, value)| stem(key) == name || names_it(value));
        let parts = Vec::from_iter(own.flat_map(|(key, value)| flattened(key, value)));
        let in_text = |it: &Json<'_>| words(it.as_str()?).next()?.parse().ok();
        let number = |it: &Json<'_>| it.as_f64().or(it.as_bool().map(f64::from)).or_else(|| in_text(it));
        let is_a_mark = |key: &str| stem(key) == name || ["score", "value", "rating", "points"].contains(&key);
        let marks = parts.iter().filter(|(key, it)| is_a_mark(key) && it.as_f64().is_some()).count();
        // A lone score needs no name.
        let is_bare = || {
            (marks == 0 && words(text).any(|word| word.parse() == Ok(score)))
                || answers().any(|it| it.at("score").as_f64() == Some(score))
        };
        Some(if parts.iter().any(|(_, it)| number(it) == Some(score)) || (record.scores.len() == 1 && is_bare()) {
            Said::Same
        } else if marks == 1 && mark.metric != "score" {
            // Several may be the parts that the score was worked out from.
            Said::Another
        } else {
            Said::Nothing
        })
    };
    record.scores.iter().filter(|_| !entries.is_empty()).filter_map(said).max()
}

/// The value and all that it holds, each with its key.
fn flattened<'j>(key: &'j str, value: &'j Json<'j>) -> Vec<(&'j str, &'j Json<'j>)> {
    let inner = value.entries().iter().map(|(key, it)| (&**key, it)).chain(value.items().iter().map(|it| ("", it)));
    std::iter::once((key, value)).chain(inner.flat_map(|(key, it)| flattened(key, it))).collect()
}
