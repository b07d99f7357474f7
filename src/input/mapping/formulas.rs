//! A formula's error passes to whatever a filter works out from it, as it does in a spreadsheet.

use super::cells::{Cells, TRIED};
use crate::container::is_formula_error;
use crate::domain::{Field, ValueKind};
use crate::json::Json;
use crate::json::jq::{Failure, Jq, Order, Reading};
use crate::secret::excerpt;

/// All text sorts above all numbers, so this one ranks as the error does.
const HIGHEST: f64 = 1e18;
/// Tried in an error's place, to see what depends on it.
const STAND_INS: [f64; 5] = [HIGHEST, -HIGHEST, 0.0, 0.5, 1.0];

/// Runs `jq` on a row, with the `readings` that [`Cells::for_filter`] gave.
pub fn run_filter(
    cells: Cells<'_>,
    jq: &Jq,
    raw: &Json<'_>,
    readings: &[Reading],
    place: (&str, u64),
    order: &Order,
    emit: &mut dyn FnMut(Json<'_>),
) -> Result<(), Failure> {
    let (all_text, errors) = (cells.provenance.all_text, errors(cells, jq, raw));
    if errors.is_empty() {
        return jq.run_reading(raw, all_text, readings, place, order, emit);
    }
    let with = |errors: &[usize], number: f64| {
        let stand_ins = errors.iter().map(|&at| (at, Json::Float(number)));
        let (readings, mut results) = (Vec::from_iter(readings.iter().cloned().chain(stand_ins)), Vec::new());
        jq.run_reading(raw, all_text, &readings, place, order, &mut |it| results.push(it.into_owned()))
            .map(|()| results)
    };
    let given = with(&[], 0.0)?;
    let mut results = given.clone();
    let asks_for_types = jq.quotes("number") || jq.quotes("string");
    // Together too, since one error may hide another behind an `or`.
    for tried in errors.chunks(1).take(TRIED).chain((errors.len() > 1).then_some(&errors[..])) {
        // A filter that tells the error from a number has said what it means.
        if asks_for_types && with(tried, HIGHEST).is_ok_and(|other| other != given) {
            continue;
        }
        let (key, error) = &raw.entries()[tried[0]];
        let error = error.clone().into_owned();
        // One that fails on a number reads the cell as text.
        for other in STAND_INS.iter().filter_map(|&number| with(tried, number).ok()) {
            if other.len() != given.len() || given.iter().zip(&other).any(|(a, b)| is_another_run(cells, a, b)) {
                let (key, error) = (excerpt(key, 40), error.as_str().unwrap_or_default());
                return Err(Failure::Raised(format!(
                    "`{key}` holds the formula error {error}, and `jq` depends on it"
                )));
            }
            for ((result, given), other) in results.iter_mut().zip(&given).zip(&other) {
                spread(&error, result, given, other);
            }
        }
    }
    results.into_iter().for_each(emit);
    Ok(())
}

/// The places of those that the filter does not name. In a field of text, such as an answer, one is only text.
fn errors(cells: Cells<'_>, jq: &Jq, raw: &Json<'_>) -> Vec<usize> {
    if !cells.provenance.all_text && !cells.provenance.from_sheet {
        return Vec::new();
    }
    let errors = raw.entries().iter().enumerate().filter(|(_, (key, value))| {
        value.as_str().is_some_and(|text| is_formula_error(text) && !jq.quotes(text))
            && cells.field(key).is_none_or(|field| field.kind() != ValueKind::Text)
    });
    errors.map(|(at, _)| at).collect()
}

/// Whether they differ in a field where the error would pass for a name or a message.
fn is_another_run(cells: Cells<'_>, one: &Json<'_>, other: &Json<'_>) -> bool {
    one.entries().iter().chain(other.entries()).any(|(key, _)| {
        cells.field(key).is_some_and(|field| field.kind() == ValueKind::Id || field == Field::Error)
            && one.get(key) != other.get(key)
    })
}

/// Puts `error` into `result` wherever `given` and `other` differ.
fn spread(error: &Json<'static>, result: &mut Json<'static>, given: &Json<'static>, other: &Json<'static>) {
    match (result, given, other) {
        _ if given == other || given.as_str().is_some_and(is_formula_error) => {}
        (Json::Object(entries), Json::Object(_), Json::Object(others)) => {
            for (key, _) in others {
                if entries.iter().all(|(known, _)| known != key) {
                    entries.push((key.clone(), Json::Null));
                }
            }
            for (key, value) in entries {
                spread(error, value, given.get(key).unwrap_or(&Json::Null), other.get(key).unwrap_or(&Json::Null));
            }
        }
        (result, ..) => *result = error.clone(),
    }
}
