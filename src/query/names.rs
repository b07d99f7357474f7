//! A name that is no column: it is opened as a field, or else explained.

use polars::prelude::DataFrame;

use super::fields::{Fields, Origin};
use super::plan::Provenance;
use crate::error::{Fatal, Result};
use crate::secret::excerpt;
use crate::store::{Table, TableLayout};
use crate::text::suggest;

/// A table that a query reads, with the columns and fields that it has named so far.
pub struct Source {
    pub layout: TableLayout,
    pub frame: DataFrame,
}

pub fn provenance(layout: &TableLayout, name: &str) -> Provenance {
    match layout.table.position(name) {
        Some(_) => Provenance::Own,
        None if layout.columns().any(|(stored, _)| stored == name) => Provenance::Added,
        None => Provenance::Field,
    }
}

/// What a name may be: a dotted path, or a table and then a column or path.
fn readings(written: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::once(written).chain(written.split_once('.').map(|(_, name)| name))
}

/// Adds a field to each table that has it. False if there was none to add.
pub fn open(written: &str, fields: &Fields<'_>, sources: &mut [Source], doubts: &mut Vec<String>) -> Result<bool> {
    for name in readings(written) {
        let mut opened = false;
        for Source { layout, frame } in sources.iter_mut() {
            let loaded = frame.columns().iter().map(|column| column.name().as_str());
            if layout.columns().map(|(known, _)| known).chain(loaded).any(|known| known.eq_ignore_ascii_case(name)) {
                continue;
            }
            let Some((column, more)) = fields.open(layout.table, name)? else { continue };
            frame
                .with_column(column)
                .map_err(|error| Fatal::new(format!("cannot open `{name}`: {error}"), "Please report this."))?;
            let new: Vec<String> = more.into_iter().filter(|doubt| !doubts.contains(doubt)).collect();
            doubts.extend(new);
            opened = true;
        }
        if opened {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn no_column(written: &str, fields: &Fields<'_>, sources: &[Source]) -> Result<Fatal> {
    let reads = |table: Table| sources.iter().any(|source| source.layout.table == table);
    let mut known: Vec<String> = Vec::new();
    for source in sources {
        known.extend(source.layout.columns().map(|(name, _)| name.to_owned()));
    }
    for origin in Origin::ALL {
        if sources.iter().any(|source| Origin::of(source.layout.table).contains(&origin)) {
            known.extend(fields.list(origin)?.into_keys());
        }
    }
    let is_here = readings(written).any(|name| known.iter().any(|known| known.eq_ignore_ascii_case(name)));
    let of_run = [Table::Runs, Table::Outputs]
        .into_iter()
        .find(|&table| !reads(table) && readings(written).any(|name| table.position(name).is_some()));
    // What stands before the first dot is a table, unless a path starts with it.
    let starts_a_path = |head: &str| known.iter().any(|it| it.split_once('.').is_some_and(|(start, _)| start == head));
    let name = written.split_once('.').filter(|(head, _)| !starts_a_path(head)).map_or(written, |(_, name)| name);
    let remedy = match of_run.filter(|_| reads(Table::Results) || reads(Table::Runs)) {
        _ if is_here => "Check the table before it, and that each subquery on the way selects it.".to_owned(),
        Some(table) => format!("`{0}` has it: JOIN {0} USING (record_id).", table.name()),
        None => format!(
            "{} `bench-report query --fields` lists your own fields; one that a source maps has our name for it.",
            suggest(name, known.iter().map(String::as_str))
        ),
    };
    Ok(Fatal::new(format!("there is no column `{}` here", excerpt(written, 60)), remedy))
}
