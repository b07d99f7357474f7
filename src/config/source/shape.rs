//! How a source's records differ from one record for each run.

use serde::Deserialize;

use crate::domain::Field;

#[derive(Clone, Default)]
pub struct Shape {
    /// The names of the files that hold the rest of each record.
    pub beside: Vec<String>,
    pub wide: Option<Wide>,
    pub long: Option<Long>,
    pub combined: Vec<Combined>,
}

impl Shape {
    pub fn is_plain(&self) -> bool {
        self.beside.is_empty() && self.wide.is_none() && self.long.is_none() && self.combined.is_empty()
    }
}

/// A column, or key, for each tool, model or repeat.
#[derive(Clone, PartialEq)]
pub struct Wide {
    pub field: Field,
    /// If none are named, every column that nothing else reads.
    pub columns: Vec<String>,
}

/// A row for each metric. These are the dotted paths of what belongs to the row, and not to its run.
#[derive(Clone, PartialEq)]
pub struct Long {
    pub metric: String,
    pub score: Option<String>,
    pub rationale: Option<String>,
}

/// One of our fields that is made of several of theirs.
#[derive(Clone)]
pub struct Combined {
    pub field: Field,
    /// The key under which the record is given its value, and which the source's `fields` name.
    pub key: String,
    pub parts: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    Tool,
    Model,
    Repeat,
}

impl From<Axis> for Field {
    fn from(axis: Axis) -> Self {
        match axis {
            Axis::Tool => Self::Tool,
            Axis::Model => Self::Model,
            Axis::Repeat => Self::Repeat,
        }
    }
}
