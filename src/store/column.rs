//! A whole column in memory, compactly: one that never changes takes no room.

use super::{Table, Tables};
use crate::domain::Value;
use crate::error::Result;

#[derive(Debug, Clone)]
struct Column<T> {
    /// The value of every row, while `each` is empty.
    constant: T,
    each: Vec<T>,
}

impl<T: Copy + PartialEq> Column<T> {
    fn new(null: T) -> Self {
        Self { constant: null, each: Vec::new() }
    }

    #[inline]
    fn push(&mut self, row: usize, rows: usize, value: T) {
        if row == 0 {
            self.constant = value;
        } else if !self.each.is_empty() {
            self.each.push(value);
        } else if value != self.constant {
            self.each = Vec::with_capacity(rows);
            self.each.resize(row, self.constant);
            self.each.push(value);
        }
    }

    #[inline]
    fn get(&self, row: usize) -> T {
        self.each.get(row).copied().unwrap_or(self.constant)
    }
}

/// Numbers, flags and times alike. All that we store fits a float exactly.
#[derive(Debug, Clone)]
pub struct Numbers(Column<u64>);

const NULL_NUMBER: u64 = f64::NAN.to_bits();

impl Default for Numbers {
    fn default() -> Self {
        Self(Column::new(NULL_NUMBER))
    }
}

impl Numbers {
    #[inline]
    pub fn get(&self, row: usize) -> Option<f64> {
        Some(f64::from_bits(self.0.get(row))).filter(|number| !number.is_nan())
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
        self.0.each.is_empty() && self.0.constant == NULL_NUMBER
    }

    pub(super) fn load(tables: &Tables, table: Table, name: &str) -> Result<Self> {
        let (mut column, rows, mut row) = (Column::new(NULL_NUMBER), tables.rows(table)?, 0);
        if tables.has_values(table, name)? {
            tables.scan_column(table, name, |value| {
                let number = match value {
                    Value::Float(number) => number,
                    Value::Int(number) | Value::Time(number) => number as f64,
                    Value::Flag(flag) => f64::from(u8::from(flag)),
                    Value::Null | Value::Text(_) => f64::NAN,
                };
                column.push(row, rows, number.to_bits());
                row += 1;
            })?;
        }
        Ok(Self(column))
    }
}

/// Text, with each distinct value held once.
#[derive(Debug, Clone)]
pub struct Labels {
    names: Vec<String>,
    codes: Column<u32>,
}

impl Default for Labels {
    fn default() -> Self {
        Self { names: Vec::new(), codes: Column::new(u32::MAX) }
    }
}

impl Labels {
    /// The distinct values, in order of appearance.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// An index into [`Self::names`].
    #[inline]
    pub fn code(&self, row: usize) -> Option<usize> {
        Some(self.codes.get(row)).filter(|&code| code != u32::MAX).map(|code| code as usize)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.names[code].as_str())
    }

    /// A number column is read as the text of its values.
    pub(super) fn load(tables: &Tables, table: Table, name: &str) -> Result<Self> {
        let (mut labels, rows, mut row) = (Self::default(), tables.rows(table)?, 0);
        if tables.has_values(table, name)? {
            let mut index: foldhash::HashMap<String, u32> = foldhash::HashMap::default();
            let mut last = 0;
            let mut code_of = |names: &mut Vec<String>, text: &str| {
                if names.get(last as usize).is_none_or(|name| name != text) {
                    last = index.get(text).copied().unwrap_or_else(|| {
                        index.insert(text.to_owned(), names.len() as u32);
                        names.push(text.to_owned());
                        names.len() as u32 - 1
                    });
                }
                last
            };
            tables.scan_column(table, name, |value| {
                let code = match value {
                    Value::Text(text) => code_of(&mut labels.names, text),
                    Value::Float(number) => code_of(&mut labels.names, &number.to_string()),
                    _ => u32::MAX,
                };
                labels.codes.push(row, rows, code);
                row += 1;
            })?;
        }
        Ok(labels)
    }
}
