//! The tokens that a record's lists hold, as those of its steps or its subagents do.

use crate::input::mapping::guess::SCORERS;
use crate::json::Json;
use crate::text::{loose, words_of_name};

pub const INPUT_TOKENS: [&str; 5] = ["inputtokens", "prompttokens", "tokensin", "tokensinput", "tokensprompt"];
/// Besides the [`SCORERS`], these name what grading took.
const OF_GRADING: [&str; 4] = ["eval", "verdict", "assertion", "rubric"];

/// Each list that has input tokens and is no scorer's, at the top or in an object there, with their sum.
pub fn input_tokens(record: &Json<'_>) -> Vec<(String, f64)> {
    let within = own(record).flat_map(|(outer, it)| own(it).map(move |(key, list)| (format!("{outer}.{key}"), list)));
    let lists = own(record).map(|(key, list)| (key.to_owned(), list)).chain(within);
    let sums = lists.map(|(key, list)| (key, list.items().iter().filter_map(|item| of_item(item, 2)).sum()));
    sums.filter(|&(_, sum)| sum > 0.0).collect()
}

/// The entries that are not about grading, and may hold tokens.
fn own<'j>(object: &'j Json<'j>) -> impl Iterator<Item = (&'j str, &'j Json<'j>)> {
    let is_of_grading = |key: &str| {
        let stems = || SCORERS.iter().chain(&OF_GRADING);
        words_of_name(key).any(|word| stems().any(|stem| word.to_ascii_lowercase().starts_with(stem.as_bytes())))
    };
    let entries = object.entries().iter().map(|(key, value)| (&**key, value));
    entries.filter(move |(key, value)| value.as_str().is_none() && !is_of_grading(key))
}

fn of_item(item: &Json<'_>, depth: usize) -> Option<f64> {
    own(item).find_map(|(key, value)| match value.as_f64() {
        Some(count) if INPUT_TOKENS.contains(&&*loose(key)) => Some(count),
        _ => of_item(value, depth.checked_sub(1)?),
    })
}
