//! What `init` has decided about a source, and what it could not decide.

use super::table::{Column, Table};
use crate::domain::Field;
use crate::source::guess::synonyms;
use crate::text::{excerpt, list};

#[derive(Default, Clone)]
pub struct Mapping {
    /// One source each.
    pub paths: Vec<String>,
    /// Further lines of each source, as key and value.
    pub keys: Vec<(&'static str, toml::Value)>,
    pub jq: Vec<String>,
    pub fields: Vec<(Field, String)>,
    pub set: Vec<(Field, &'static str)>,
    /// Name, lowest and highest, when some score needs a `[[metrics]]` entry.
    pub scales: Vec<(String, f64, f64)>,
    /// The metrics whose names suggest that lower is better.
    pub maybe_lower: Vec<String>,
    /// A time limit that runs seem to have hit.
    pub timeout_ms: Option<f64>,
    /// Each of our fields, and where it comes from.
    pub guesses: Vec<(&'static str, String)>,
    /// Choices that change the figures, and what could not be found.
    pub doubts: Vec<String>,
}

impl Mapping {
    /// Reads `field` from `column`.
    pub fn take(&mut self, field: Field, column: &Column) {
        if !is_own(field, column) {
            self.fields.push((field, column.path()));
        }
        self.guesses.push((field.name(), quoted(column)));
    }

    /// Says which other columns could have been `field`.
    pub fn rivals(&mut self, field: Field, chosen: &Column, others: &[&Column]) {
        if !others.is_empty() && !is_own(field, chosen) {
            let others = list(others.iter().map(|column| quoted(column)), 5);
            self.doubts.push(format!(
                "`{}` is read from {}. Other candidates, which give other figures: {others}.",
                field.name(),
                quoted(chosen)
            ));
        }
    }
}

pub fn quoted(column: &Column) -> String {
    format!("`{}`", excerpt(&column.path(), 60))
}

pub fn is_own(field: Field, column: &Column) -> bool {
    matches!(&column.keys[..], [key] if Field::named(key) == Some(field))
}

/// The columns that could be `field`, the likeliest first.
pub fn candidates(table: &Table, field: Field) -> Vec<&Column> {
    let own = crate::text::loose(field.name());
    let mut found: Vec<&Column> = table.columns.iter().filter(|column| is_own(field, column)).collect();
    found.extend(
        named(table, &[&[own.as_str()], synonyms(field)].concat()).into_iter().filter(|column| !is_own(field, column)),
    );
    found
}

/// The columns with one of `names`, in their order. `model.name` counts as `modelname`.
pub fn named<'t>(table: &'t Table, names: &[&str]) -> Vec<&'t Column> {
    let place = |column: &Column| {
        let (whole, last) = (crate::text::loose(&column.path()), column.name());
        names.iter().position(|name| *name == whole || (*name == last && last != "id"))
    };
    let mut found: Vec<_> = table.columns.iter().filter_map(|column| Some((place(column)?, column))).collect();
    found.sort_by_key(|(place, column)| (*place, column.keys.len()));
    found.into_iter().map(|(_, column)| column).collect()
}
