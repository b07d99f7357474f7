//! The user's own fields that the config names: measures, tags, and those of rules.

use super::builder::Builder;
use super::values::{self, invalid};
use crate::domain::{Field, OwnField, Unit};
use crate::json::{Json, scalar};

pub fn read<'a>(builder: &mut Builder<'a, '_>, raw: &'a Json<'a>) {
    let at = |path: &str| raw.get(path).or_else(|| raw.path(path)).filter(|value| !values::is_nothing(value));
    for amount in builder.conventions.measures {
        let Some(path) = amount.path.as_deref() else { continue };
        let Some(value) = at(path).filter(|value| !value.as_str().is_some_and(values::is_blank)) else { continue };
        let converted = match amount.unit {
            Unit::Milliseconds => values::duration(Field::LatencyMs, value),
            Unit::Seconds => values::duration(Field::LatencyS, value),
            Unit::Dollars => value.as_str().and_then(values::dollars),
            _ => None,
        };
        let number = converted.as_ref().unwrap_or(value);
        match values::number(path, number, builder.conventions.decimal, amount.unit == Unit::Tokens) {
            Ok(value) if values::AMOUNTS.contains(&value) => {
                if amount.unit == Unit::Tokens {
                    builder.notices.extend(values::may_be_thousands((path, number), builder.conventions.decimal));
                }
                builder.record.own.push(OwnField::Amount { path, value: value + 0.0 })
            }
            Ok(_) => builder.notices.push(
                invalid(format!("`{path}` is {}, not a number from 0 to 1e15", value.describe()))
                    .remedy("Write null for a value that is not known. A number that may be negative is a metric."),
            ),
            Err(notice) => builder.notices.push(*notice),
        }
    }
    // Marks the repeat as ours, not the record's, since a rule may require it.
    if builder.entry(Field::Repeat).is_none_or(|(_, value)| value.as_str().is_some_and(|text| text.trim().is_empty())) {
        builder.record.nulls.insert(Field::Repeat);
    }
    for &path in builder.conventions.own_labels {
        builder.record.own.extend(at(path).and_then(scalar::label).map(|text| OwnField::Label { path, text }));
    }
}
