//! A whole column in memory.

use arrow::array::Array;

use super::cells::Cells;
use super::names::Names;
use super::packed::Packed;
use super::{Table, Tables};
use crate::domain::Value;
use crate::error::Result;

/// Numbers, flags and times alike. All that we store fits a float exactly.
#[derive(Debug, Clone, Default)]
pub struct Numbers(Packed);

impl Numbers {
    #[inline]
    pub fn get(&self, row: usize) -> Option<f64> {
        Some(self.0.get(row)).filter(|number| !number.is_nan())
    }

    #[inline]
    pub fn int(&self, row: usize) -> Option<i64> {
        self.get(row).map(|number| number as i64)
    }

    #[inline]
    pub fn flag(&self, row: usize) -> Option<bool> {
        self.get(row).map(|number| number != 0.0)
    }

    /// Whether no row has a value.
    pub fn is_absent(&self) -> bool {
        matches!(self.0, Packed::Same(number) if number.is_nan())
    }

    pub(super) fn load(tables: &Tables, table: Table, name: &str) -> Result<Self> {
        let number = |value: Value<'_>| match value {
            Value::Float(number) => number,
            Value::Int(number) | Value::Time(number) => number as f64,
            Value::Flag(flag) => f64::from(u8::from(flag)),
            Value::Null | Value::Text(_) => f64::NAN,
        };
        let packed = load(tables, table, name, &mut |cells, len, into| match cells {
            Cells::Same(value) => into.resize(len, number(*value)),
            Cells::Int(values) => into.extend(values.iter().map(|value| number(value.into()))),
            Cells::Float(values) => into.extend(values.iter().map(|value| number(value.into()))),
            other => into.extend((0..len).map(|row| number(other.get(row)))),
        });
        packed.map(Self)
    }
}

/// Text, with each distinct value held once.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    names: Vec<String>,
    codes: Numbers,
}

impl Labels {
    /// The distinct values, in order of appearance.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// An index into [`Self::names`].
    #[inline]
    pub fn code(&self, row: usize) -> Option<usize> {
        self.codes.get(row).map(|code| code as u32 as usize)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.names[code].as_str())
    }

    /// A number column is read as the text of its values.
    pub(super) fn load(tables: &Tables, table: Table, name: &str) -> Result<Self> {
        let mut names = Names::default();
        let mut code = |value: Value<'_>| match value {
            Value::Text(text) => f64::from(names.code(text)),
            Value::Float(number) => f64::from(names.code(&number.to_string())),
            _ => f64::NAN,
        };
        let codes = load(tables, table, name, &mut |cells, len, into| match cells {
            Cells::Labels(theirs, texts) => {
                let mut ours = vec![None; texts.len()];
                let mut ours = |index: usize| *ours[index].get_or_insert_with(|| code(texts.value(index).into()));
                into.extend(theirs.iter().map(|index| index.map_or(f64::NAN, |index| ours(index as usize))));
            }
            other => into.extend((0..len).map(|row| code(other.get(row)))),
        })?;
        Ok(Self { names: names.into_all(), codes: Numbers(codes) })
    }
}

/// Appends a number for each of so many cells.
type Convert<'c> = &'c mut dyn FnMut(&Cells<'_>, usize, &mut Vec<f64>);

fn load(tables: &Tables, table: Table, name: &str, convert: Convert<'_>) -> Result<Packed> {
    let (mut packed, rows, mut done, mut numbers) = (Packed::default(), tables.rows(table)?, 0, Vec::new());
    if tables.has_values(table, name)? {
        tables.batches(table, &[name], &mut |cells, len| {
            numbers.clear();
            convert(&cells[0], len, &mut numbers);
            packed.extend(done, rows, &numbers);
            done += len;
        })?;
    }
    Ok(packed)
}
