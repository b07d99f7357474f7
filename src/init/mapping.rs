//! What `init` has decided about a source, and what it could not decide.

use std::collections::BTreeSet;

use super::sample::{Column, Sample};
use crate::domain::Field;
use crate::input::mapping::guess::synonyms;
use crate::secret::excerpt;
use crate::text::list;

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
    /// The keys of each column that a guess or a doubt is about.
    pub considered: BTreeSet<Vec<String>>,
    /// Whether some column says how each run ended.
    pub has_status: bool,
}

impl Mapping {
    /// Reads `field` from `column`.
    pub fn take(&mut self, field: Field, column: &Column) {
        if !is_own(field, column) {
            self.fields.push((field, column.path()));
        }
        self.guess(field, &[column], quoted(column));
    }

    /// Says that `field` comes from these columns.
    pub fn guess(&mut self, field: Field, columns: &[&Column], from: String) {
        self.considered.extend(columns.iter().map(|column| column.keys.clone()));
        self.has_status |= field == Field::Status;
        self.guesses.push((field.name(), from));
    }

    pub fn doubt(&mut self, about: &[&Column], doubt: String) {
        self.considered.extend(about.iter().map(|column| column.keys.clone()));
        self.doubts.push(doubt);
    }

    /// Says which other columns could have been `field`.
    pub fn rivals(&mut self, field: Field, chosen: &Column, others: &[&Column]) {
        if !others.is_empty() && !is_own(field, chosen) {
            let named = &others[..others.len().min(5)];
            let others = list(others.iter().map(|column| quoted(column)), named.len());
            self.doubt(
                named,
                format!(
                    "`{}` is read from {}. Other candidates, which give other figures: {others}.",
                    field.name(),
                    quoted(chosen)
                ),
            );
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
pub fn candidates(sample: &Sample, field: Field) -> Vec<&Column> {
    let own = crate::text::loose(field.name());
    let mut found: Vec<&Column> = sample.columns.iter().filter(|column| is_own(field, column)).collect();
    found.extend(
        named(sample, &[&[own.as_str()], synonyms(field)].concat()).into_iter().filter(|column| !is_own(field, column)),
    );
    found
}

/// The columns with one of `names`, in their order. `model.name` counts as `modelname`.
pub fn named<'t>(sample: &'t Sample, names: &[&str]) -> Vec<&'t Column> {
    let place = |column: &Column| {
        let (whole, last) = (crate::text::loose(&column.path()), column.name());
        names.iter().position(|name| *name == whole || (*name == last && last != "id"))
    };
    let mut found: Vec<_> = sample.columns.iter().filter_map(|column| Some((place(column)?, column))).collect();
    found.sort_by_key(|(place, column)| (*place, column.keys.len()));
    found.into_iter().map(|(_, column)| column).collect()
}
