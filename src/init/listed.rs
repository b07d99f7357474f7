//! The tokens that a record's lists hold, as those of its steps or its subagents do.

use crate::input::mapping::guess::SCORERS;
use crate::json::Json;
use crate::text::loose;

pub const INPUT_TOKENS: [&str; 5] = ["inputtokens", "prompttokens", "tokensin", "tokensinput", "tokensprompt"];

/// Each list that has input tokens and is no scorer's, with their sum.
pub fn input_tokens<'j>(record: &'j Json<'j>) -> impl Iterator<Item = (&'j str, f64)> {
    let lists = record.entries().iter().filter(|(_, value)| !value.items().is_empty());
    let lists = lists.filter(|(key, _)| !SCORERS.iter().any(|scorer| loose(key).starts_with(scorer)));
    let sums = lists.map(|(key, list)| (&**key, list.items().iter().filter_map(|item| of_item(item, 2)).sum()));
    sums.filter(|&(_, sum)| sum > 0.0)
}

fn of_item(item: &Json<'_>, depth: usize) -> Option<f64> {
    item.entries().iter().find_map(|(key, value)| match value {
        Json::Int(count) if INPUT_TOKENS.contains(&&*loose(key)) => Some(*count as f64),
        _ => of_item(value, depth.checked_sub(1)?),
    })
}
