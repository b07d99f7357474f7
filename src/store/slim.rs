//! Slim tables: no long text, and in its place a note of what each reader of that text made of it.
//!
//! Asking them for the text, or for a note that they lack, is an error. So no finding is lost in silence.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::answers::Answer;
use super::builder::TableBuilder;
use super::encode::RowGroup;
use super::file::Destination;
use super::records::Runs;
use super::table::{Kind, Table};
use super::tables::{Tables, Texts, Unkept};
use super::write::Writers;
use crate::domain::Value;
use crate::error::{Fatal, Result};
use crate::json::scalar::is_blank;
use crate::secret;

/// Stands for a value of which only the presence counts.
const LEFT_OUT: Value<'static> = Value::Text("(left out)");
/// As much of a failure's error as a finding quotes.
const ERROR_CHARS: usize = 160;
const REBUILD: &str = "Run `bench-report build --slim` again, where the raw files are.";

/// What slim tables keep of the text that some benchmarks need and others do not.
pub struct Kept<'k> {
    /// By record id. An answer's `reason` may well be a rationale.
    pub error_of: &'k (dyn Fn(i64) -> bool + Sync),
    /// By the path of one of the user's own fields.
    pub own_text: &'k (dyn Fn(&str) -> bool + Sync),
}

impl Table {
    /// For a table with long text, the columns that stay. Any that is added later is left out until it is named here.
    pub(super) fn slim_columns(self) -> Option<&'static [&'static str]> {
        #[rustfmt::skip]
        let columns: &[&str] = match self {
            Self::OwnFields => &["record_id", "field", "number", "text"],
            Self::Outputs => &["record_id", "error", "reason"],
            Self::Evidence => &[
                "record_id", "position", "id", "url", "source_url", "snapshot_version",
                "retrieved_at", "published_at", "observed_at", "snapshot_at",
            ],
            Self::ToolCalls => &["record_id", "position", "name", "is_error"],
            Self::Rationales => &["record_id", "metric"],
            Self::Rejected => &["path", "line"],
            _ => return None,
        };
        Some(columns)
    }
}

impl Tables {
    /// Whether this column may hold a placeholder where the full tables have text.
    pub fn may_stand_in(&self, table: Table, column: &str) -> bool {
        self.is_slim()
            && matches!((table, column), (Table::Evidence, "id" | "url" | "source_url") | (Table::OwnFields, "text"))
    }

    /// No tables yet.
    pub fn bound_for(destination: &Destination, unkept: Option<Unkept>) -> Self {
        let mut tables = Self::default();
        tables.unkept = unkept;
        if destination.is_slim() {
            tables.texts = Texts::Noting(Mutex::default());
        }
        tables
    }

    pub fn is_slim(&self) -> bool {
        matches!(self.texts, Texts::LeftOut { .. })
    }

    /// Whether [`Self::recall`] only does its work.
    pub fn keeps_no_notes(&self) -> bool {
        matches!(self.texts, Texts::Held)
    }

    pub fn lacks(&self, table: Table, column: &str) -> bool {
        self.is_slim() && table.slim_columns().is_some_and(|kept| !kept.contains(&column))
    }

    /// For a reader that tells the user what is left out.
    pub fn with_null_for_text(mut self) -> Self {
        if let Texts::LeftOut { as_null, .. } = &mut self.texts {
            *as_null = true;
        }
        self
    }

    pub(super) fn refuse_left_out(&self, table: Table, column: &str) -> Result<()> {
        if matches!(self.texts, Texts::LeftOut { as_null: false, .. }) && self.lacks(table, column) {
            let cause = format!("this needs `{}.{column}`, which slim tables leave out", table.name());
            return Err(Fatal::new(cause, "Build from the raw files, without `--slim`."));
        }
        if let Some(unkept) = self.unkept.as_ref().filter(|_| (table, column) == (Table::Outputs, "output")) {
            unkept.0.get_or_init(|| ());
            return Err(Fatal::new("the answers were not kept", "Please report this."));
        }
        Ok(())
    }

    /// What `work` makes of the long text; for slim tables, what it made of it when it was `asked` the same.
    pub fn recall<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        asked: &impl Serialize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = || format!("{name}:{:016x}", xxh3_64(&serde_json::to_vec(asked).unwrap_or_default()));
        match &self.texts {
            Texts::Held => work(),
            Texts::Noting(notes) => work().inspect(|made| {
                let note = serde_json::to_string(made).unwrap_or_default();
                notes.lock().unwrap_or_else(PoisonError::into_inner).insert(key(), note);
            }),
            Texts::LeftOut { notes, .. } => {
                notes.get(&key()).and_then(|note| serde_json::from_str(note).ok()).ok_or_else(|| {
                    Fatal::new(format!("these slim tables lack what this release needs of the text ({name})"), REBUILD)
                })
            }
        }
    }

    /// A digest of the answer in each of these `rows` of the runs. Slim tables have it too.
    pub fn answer_digests(
        &self,
        name: &str,
        runs: &Runs,
        mut rows: Vec<usize>,
        digest: &dyn Fn(usize, &Answer) -> String,
    ) -> Result<Vec<(usize, String)>> {
        rows.sort_unstable();
        self.recall(name, &rows, || {
            let mut all = Vec::new();
            self.each_answer(runs, rows.clone(), &mut |row, answer| all.push((row, digest(row, answer))))?;
            Ok(all)
        })
    }

    /// A digest of each of [`Self::quoted_outputs`]. Slim tables have it too.
    pub fn quote_digests(&self, ids: &[i64], digest: &dyn Fn(&str) -> String) -> Result<Vec<(i64, String)>> {
        self.recall("quotes", &ids, || {
            let mut all = Vec::new();
            self.quoted_outputs(ids, &mut |id, output| all.push((id, digest(output))))?;
            Ok(all)
        })
    }

    /// Writes what stays of the tables with long text, which until now were only scratch.
    /// Says whether any value in the columns that stay was changed.
    pub fn make_slim(&mut self, folder: &Destination, kept: &Kept<'_>) -> Result<bool> {
        let mut altered = false;
        for (table, columns) in Table::ALL.iter().filter_map(|&table| Some((table, table.slim_columns()?))) {
            let mut writers = Writers::create(folder, [table])?;
            let slim = |group| self.slim_group(table, group, columns, kept);
            for (group, is_altered) in
                (0..self.groups(table)?.len()).into_par_iter().map(slim).collect::<Result<Vec<_>>>()?
            {
                altered |= is_altered;
                writers.append(group)?;
            }
            writers.finish(self)?;
        }
        if let Texts::Noting(notes) = std::mem::take(&mut self.texts) {
            let notes = notes.into_inner().unwrap_or_else(PoisonError::into_inner);
            (self.texts, self.unkept) = (Texts::LeftOut { notes, as_null: false }, None);
        }
        Ok(altered)
    }

    /// What stays of one row group, and whether any value in it was changed.
    fn slim_group(&self, table: Table, group: usize, columns: &[&str], kept: &Kept<'_>) -> Result<(RowGroup, bool)> {
        let places: Vec<usize> = columns.iter().filter_map(|name| table.position(name)).collect();
        let mut altered = false;
        let mut rows = TableBuilder::new(table);
        self.group(table, group, columns, None, &mut |values, count| {
            for row in 0..count {
                for (column, &place) in values.iter().zip(&places).filter(|(column, _)| !column.is_absent()) {
                    let (value, (name, kind)) = (column.get(row), table.columns()[place]);
                    let excerpt;
                    let stays = match (table, value.text()) {
                        (Table::Outputs, Some(text)) if values[0].int(row).is_some_and(kept.error_of) => {
                            excerpt = secret::excerpt(text, ERROR_CHARS);
                            Value::Text(&excerpt)
                        }
                        (Table::Outputs, Some(_)) => Value::Null,
                        (Table::Evidence, Some(text)) if kind == Kind::Text && is_blank(text) => Value::Null,
                        (Table::Evidence, Some(_)) if kind == Kind::Text => LEFT_OUT,
                        (Table::OwnFields, Some(_))
                            if name == "text" && !values[1].text(row).is_some_and(kept.own_text) =>
                        {
                            LEFT_OUT
                        }
                        _ => value,
                    };
                    altered |= stays != value;
                    rows.put(place, stays);
                }
                rows.end_row();
            }
        })?;
        Ok((rows.finish()?, altered))
    }

    /// The first column that holds a secret, as `table.column`.
    pub fn column_with_a_secret(&self) -> Result<Option<String>> {
        for &table in Table::ALL {
            let layout = self.layout(table)?;
            let texts = layout.columns().filter(|(_, kind)| matches!(kind, Kind::Label | Kind::Text));
            for (name, _) in texts.filter(|(name, _)| !self.lacks(table, name)) {
                let mut found = false;
                self.scan(table, [name], |[value]| found = found || value.text().and_then(secret::held_by).is_some())?;
                if found {
                    return Ok(Some(format!("{}.{name}", table.name())));
                }
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slim_tables_answer_only_what_the_full_ones_were_asked() {
        let mut tables = Tables::bound_for(&Destination::Slim("unused".into()), None);
        assert_eq!(tables.recall("sum", &[1, 2], || Ok(3)).unwrap(), 3);
        tables.make_slim(&Destination::Scratch, &Kept { error_of: &|_| true, own_text: &|_| true }).unwrap();
        assert_eq!(tables.recall("sum", &[1, 2], || Ok(0)).unwrap(), 3);
        assert!(tables.recall("sum", &[1, 3], || Ok(0)).is_err());
        assert!(tables.has_values(Table::Outputs, "output").is_err());
        assert!(tables.scan(Table::Rationales, ["reply"], |_| {}).is_err());
    }
}
