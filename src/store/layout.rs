//! A table's columns in one build: its own, and then those that the benchmark's measures and tags add.

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema, SchemaRef};

use super::table::{Kind, Table};
use super::tables::Tables;
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct TableLayout {
    pub table: Table,
    added: Vec<(String, Kind)>,
}

impl From<Table> for TableLayout {
    fn from(table: Table) -> Self {
        Self { table, added: Vec::new() }
    }
}

impl TableLayout {
    /// A name that is taken, in any letter case, gets `_` after it.
    pub fn with<'n>(mut self, names: impl IntoIterator<Item = &'n str>, kind: Kind) -> Self {
        for mut name in names.into_iter().map(String::from) {
            while self.columns().any(|(taken, _)| taken.eq_ignore_ascii_case(&name)) {
                name.push('_');
            }
            self.added.push((name, kind));
        }
        self
    }

    pub fn columns(&self) -> impl Iterator<Item = (&str, Kind)> + Clone {
        let own = self.table.columns().iter().map(|&(name, kind)| (name, kind));
        own.chain(self.added.iter().map(|(name, kind)| (name.as_str(), *kind)))
    }

    pub(super) fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(Vec::from_iter(self.columns().map(|(name, kind)| kind.field(name)))))
    }
}

impl Tables {
    pub fn layout(&self, table: Table) -> Result<TableLayout> {
        let Some((_, footer)) = self.table(table)? else { return Ok(table.into()) };
        let others = footer.schema().fields().iter().filter(|field| table.position(field.name()).is_none());
        let added = others.filter_map(|field| match field.data_type() {
            DataType::Float64 => Some((field.name().clone(), Kind::Float)),
            DataType::Utf8 => Some((field.name().clone(), Kind::Label)),
            _ => None,
        });
        Ok(TableLayout { table, added: added.collect() })
    }
}
