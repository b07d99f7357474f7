//! What a filter or a schema sees in a cell of text: the value that the cell has without one.

use super::provenance::Provenance;
use super::record::{is_blank, two_numbers};
use crate::config::Source;
use crate::domain::{Field, ValueKind};
use crate::finding::Notice;
use crate::json::Json;
use crate::json::jq::{Jq, Order, Reading};
use crate::json::scalar::{self, Decimal, NotANumber};
use crate::json::schema::Schema;

/// Of one row. A record that has types of its own has no such cells.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub source: &'a Source,
    pub provenance: &'a Provenance<'a>,
}

/// A cell whose value is not what it looks like.
struct Cell<'r> {
    at: usize,
    key: &'r str,
    text: &'r str,
    /// With a decimal point and with a decimal comma. They differ only if nothing says which the file has.
    values: [Json<'static>; 2],
    looks_like_text: bool,
}

/// Only so many cells are tried one at a time, since each costs a run of the filter.
pub(super) const TRIED: usize = 32;

impl Cells<'_> {
    /// What is wrong with the row. A schema may also ask for such cells as the text that they are.
    pub fn violations(self, schema: &Schema, raw: &Json<'_>) -> Vec<String> {
        let row = if self.provenance.all_text { scalar::typed_row(raw) } else { raw.to_value() };
        let cells = self.find(raw);
        if cells.is_empty() {
            return schema.violations(&row);
        }
        let with = |value: &dyn Fn(&Cell<'_>) -> serde_json::Value| {
            let mut row = row.clone();
            cells.iter().for_each(|cell| row[cell.key] = value(cell));
            schema.violations(&row)
        };
        let as_text = with(&|cell| if cell.looks_like_text { cell.text.into() } else { cell.values[0].to_value() });
        if as_text.is_empty() { as_text } else { with(&|cell| cell.values[0].to_value()) }
    }

    /// What `jq` is to see in place of the cells, and a notice if its result depends on the decimal mark.
    pub fn for_filter(self, jq: &Jq, raw: &Json<'_>) -> (Vec<Reading>, Option<Notice<'static>>) {
        let Provenance { all_text, path, index, .. } = *self.provenance;
        let results = |readings: &[Reading]| {
            let mut results = Vec::new();
            let ran = jq.run_reading(raw, all_text, readings, (path, index), &Order::default(), &mut |it| {
                results.push(it.to_text())
            });
            ran.is_ok().then_some(results)
        };
        let mut cells = self.find(raw);
        cells.retain(|cell| !(cell.looks_like_text && jq.quotes(cell.text)));
        let (blanks, cells): (Vec<_>, Vec<_>) = cells.iter().partition(|cell| cell.values[0].is_null());
        let read = |cells: &[&Cell<'_>], mark: usize| -> Vec<Reading> {
            cells.iter().map(|cell| (cell.at, cell.values[mark].clone())).collect()
        };
        // A filter that parses a cell for itself, as `gsub` does, fails on a number. It gets the text.
        let texts = Vec::from_iter(cells.iter().filter(|cell| cell.looks_like_text).map(|cell| cell.at));
        let without = |left: &[usize]| Vec::from_iter(cells.iter().copied().filter(|cell| !left.contains(&cell.at)));
        let cells = match texts.is_empty() || results(&read(&cells, 0)).is_some() {
            true => cells.clone(),
            false => (texts.chunks(1).take(TRIED).map(without))
                .find(|rest| results(&read(rest, 0)).is_some())
                .unwrap_or_else(|| without(&texts)),
        };
        let mut readings = read(&cells, 0);
        let doubtful = || cells.iter().filter(|cell| cell.values[0] != cell.values[1]);
        let doubt = doubtful().next().filter(|_| results(&readings) != results(&read(&cells, 1)));
        let doubt = doubt.map(|cell| two_numbers(cell.key, &cell.text.into()));
        // `none` may be a name. It is no value where the filter ranks it against numbers, which all sort below text.
        let as_text = if blanks.is_empty() { None } else { results(&readings) };
        let with = |blanks: &[&Cell<'_>], value: Json<'static>| {
            let blanks = blanks.iter().map(|cell| (cell.at, value.clone()));
            results(&Vec::from_iter(readings.iter().cloned().chain(blanks)))
        };
        let is_ranked = |cell: &[&Cell<'_>]| match as_text {
            Some(_) => with(cell, Json::Float(-1e18)) != as_text && with(cell, Json::Float(1e18)) == as_text,
            None => false,
        };
        if as_text.is_some() && with(&blanks, Json::Float(-1e18)) != as_text {
            let ranked = Vec::from_iter(blanks.chunks(1).filter(|cell| is_ranked(cell)).map(|cell| cell[0].at));
            readings.extend(ranked.into_iter().map(|at| (at, Json::Null)));
        }
        (readings, doubt)
    }

    fn find<'r>(self, raw: &'r Json<'_>) -> Vec<Cell<'r>> {
        if !self.provenance.all_text && !self.provenance.from_sheet {
            return Vec::new();
        }
        let entries = raw.entries().iter().enumerate();
        entries.filter_map(|(at, (key, value))| self.cell(at, key, value.as_str()?)).collect()
    }

    fn cell<'r>(self, at: usize, key: &'r str, text: &'r str) -> Option<Cell<'r>> {
        let typed = scalar::typed(text.into());
        let looks = if self.provenance.all_text { typed.clone() } else { text.into() };
        let is_code = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_digit()) && typed.as_str().is_some();
        let values = match typed {
            Json::Bool(_) | Json::Int(_) => [typed.clone().into_owned(), typed.into_owned()],
            _ if is_blank(text) => [Json::Null, Json::Null],
            _ if is_code || !text.trim_end().ends_with(|c: char| c.is_ascii_digit()) => return None,
            _ if text.trim_start().starts_with(char::is_alphabetic) => return None,
            _ => {
                let whole = self.field(key).is_some_and(|field| field.kind() == ValueKind::Count);
                let number = |decimal| scalar::number(text, decimal, whole);
                let both = match number(self.decimal(key)) {
                    Err(NotANumber::Ambiguous) => [Decimal::StatedPoint, Decimal::StatedComma].map(number),
                    number => [number; 2],
                };
                let [point, comma] = both.map(|number| number.ok().filter(|it| it.is_finite()).map(Json::Float));
                [point?, comma?]
            }
        };
        let is_words = || self.field(key).is_some_and(|field| matches!(field.kind(), ValueKind::Id | ValueKind::Text));
        let differs = values.iter().any(|value| *value != looks) && !is_words();
        differs.then(|| Cell { at, key, text, values, looks_like_text: looks.as_str().is_some() })
    }

    pub(super) fn field(self, key: &str) -> Option<Field> {
        let mapped = self.source.fields.iter().find(|(_, path)| path == key);
        mapped.map(|(target, _)| target.field).or_else(|| Field::named(key.split('.').next().unwrap_or(key)))
    }

    fn decimal(self, key: &str) -> Decimal {
        let is_number = |field: Field| {
            matches!(field, Field::Score | Field::Scores)
                || matches!(field.kind(), ValueKind::Amount | ValueKind::Count)
        };
        let comma = self.provenance.comma_columns.iter().any(|it| it == key || self.field(it).is_some_and(is_number));
        self.source.decimal.unwrap_or(match self.provenance.decimal {
            _ if comma => Decimal::Comma,
            // No caution could follow a count through a filter, so the source must say.
            Decimal::CommaSeparated => Decimal::Point,
            shown => shown,
        })
    }
}
