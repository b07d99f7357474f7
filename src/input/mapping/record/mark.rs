//! One score or preference, in any of the shapes that it is written in.

use std::collections::BTreeSet;

use super::values::{self, Entry, invalid};
use crate::domain::{Field, Mark, Metric, Preference};
use crate::finding::Notice;
use crate::json::Json;
use crate::json::scalar::{self, Decimal};
use crate::secret::excerpt;
use crate::text::stem;

pub const VALUE_KEYS: [&str; 5] = ["score", "value", "preference", "winner", "choice"];
pub const RATIONALE_KEYS: [&str; 5] = ["rationale", "reason", "reasoning", "explanation", "justification"];

/// What an item of a list may call its metric, besides `metric` and `name`.
pub const OTHER_NAMES: [&str; 3] = ["criterion", "dimension", "category"];

pub type Read<'r, T> = &'r dyn Fn(&str, &Json<'_>) -> Result<Option<T>, Box<Notice<'static>>>;

/// An object keyed by metric, or a list of objects that name theirs.
pub fn by_metric<'j>(value: &'j Json<'j>) -> Option<Vec<Entry<'j>>> {
    match value {
        Json::Object(entries) => Some(entries.iter().map(|(metric, value)| (&**metric, value)).collect()),
        Json::List(items) => {
            // On one object alone, or with one value twice, such a word only describes a score.
            let mut others = OTHER_NAMES.into_iter().filter(|_| items.len() > 1);
            let other = others.find(|key| {
                BTreeSet::from_iter(items.iter().filter_map(|it| it.get(key)?.as_str())).len() == items.len()
            });
            let name = |item: &'j Json<'j>| metric_name(item).or_else(|| item.get(other?));
            items.iter().map(|item| Some((name(item)?.as_str()?, item))).collect()
        }
        _ => None,
    }
}

pub fn metric_name<'j>(item: &'j Json<'j>) -> Option<&'j Json<'j>> {
    item.get_loosely("metric").or_else(|| item.get_loosely("name"))
}

pub fn is_overall(name: &str) -> bool {
    name.as_bytes().windows(7).any(|part| part.eq_ignore_ascii_case(b"overall")) && stem(name) == "overall"
}

/// The name for the overall mark, if `key` gives it beside an object that `held` the marks with these names.
/// An overall score is read only for a declared metric, and keeps its name, which may not be quite the metric's.
pub fn overall_beside<'k>(key: &'k str, field: Field, metrics: &[Metric], held: &[&str]) -> Option<&'k str> {
    let is_held = || {
        let is_headline = |name: &str| name == "score" && metrics.first().is_some_and(|it| is_overall(&it.name));
        let own = if field == Field::Preferences { "overall" } else { key };
        held.iter().any(|name| {
            is_headline(name) || (is_overall(name) && ![own, key].iter().any(|it| scalar::same_name(name, it)))
        })
    };
    match field {
        _ if !is_overall(key) || is_held() => None,
        Field::Preferences => Some("overall"),
        _ => metrics.iter().any(|metric| is_overall(&metric.name)).then_some(key),
    }
}

pub fn mark<T>(metric: &str, value: &Json<'_>, read: Read<'_, T>) -> (Mark<T>, Option<Notice<'static>>) {
    let inner = |keys: [&str; 5]| keys.iter().find_map(|key| value.get_loosely(key));
    let (given, rationale) = match value {
        Json::Object(_) => (inner(VALUE_KEYS).unwrap_or(value), inner(RATIONALE_KEYS).filter(|why| !why.is_null())),
        _ => (value, None),
    };
    let twice = |key: &str| invalid(format!("`{}` is given twice, with different values", excerpt(key, 40)));
    let read = match value.repeated_key() {
        Some(key) => Err(twice(key).into()),
        // An error in place of a score is no fault of the record's.
        None if std::ptr::eq(given, value) && values::has_error(value) => Ok(None),
        None => read(metric, given),
    };
    let (value, notice) = read.map_or_else(|notice| (None, Some(*notice)), |value| (value, None));
    (
        Mark {
            metric: metric.to_owned().into(),
            value,
            rationale: rationale.map(|why| values::text(why).into_owned()),
        },
        notice,
    )
}

pub fn score(metric: &str, value: &Json<'_>, decimal: Decimal) -> Result<Option<f64>, Box<Notice<'static>>> {
    let number = match value {
        Json::Null => return Ok(None),
        Json::Text(text) if scalar::is_blank(text) => return Ok(None),
        // The cause leaves the value out, so that a whole column of them is one finding.
        Json::Text(text) if text.trim_end().ends_with('%') => {
            let how = if metric == "score" { "add to the source" } else { "convert it in the source, as in" };
            return Err(invalid(format!("`{}` is a percentage, not a number", excerpt(metric, 40)))
                .remedy(format!("For a scale of 0 to 1, {how}: jq = '.score |= ((strings | select(endswith(\"%\")) | rtrimstr(\"%\") | tonumber / 100) // .)'"))
                .into());
        }
        Json::Int(_) | Json::Float(_) => value.as_f64().unwrap_or(f64::NAN),
        _ => match scalar::boolean(value) {
            Some(flag) => f64::from(u8::from(flag)),
            None => values::number(&excerpt(metric, 40), value, decimal, false)?,
        },
    };
    match number.is_finite() {
        true => Ok(Some(number + 0.0)),
        false => Err(invalid(format!("`{}` is {number}, not a score", excerpt(metric, 40)))
            .remedy("Score the run again.")
            .into()),
    }
}

pub fn preference(metric: &str, value: &Json<'_>) -> Result<Option<Preference>, Box<Notice<'static>>> {
    if values::is_nothing(value) || value.as_str().is_some_and(scalar::is_blank) {
        return Ok(None);
    }
    value.as_str().and_then(Preference::parse).map(Some).ok_or_else(|| {
        invalid(format!("the preference `{}` is {}", excerpt(metric, 40), value.describe()))
            .remedy("Use A, B, tie or indeterminate, or translate it with `jq`.")
            .into()
    })
}
