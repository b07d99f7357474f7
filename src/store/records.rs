//! The records in memory, without their long text: all that counting needs.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::column::Column;
use super::own::OwnColumns;
use super::table::{Kind, Table};
use super::tables::Tables;
use crate::domain::{Amount, Field, FieldSet};
use crate::error::Result;
use crate::finding::{Notice, Place, Scope};

pub struct Records {
    /// For the text that is not held here.
    pub tables: Tables,
    pub runs: Runs,
    pub scores: Scores,
    pub judgments: Judgments,
    pub verdicts: Verdicts,
    /// The ids of the records that hold a judge's reply as it came.
    pub replies: HashSet<i64>,
}

/// What every kind of record has. For a verdict, `tool` is the one shown as A.
pub struct Keys {
    pub len: usize,
    id: Column,
    source: Column,
    path: Column,
    line: Column,
    valid: Column,
    pub tool: Column,
    pub model: Column,
    pub prompt: Column,
    pub repeat: Column,
    pub repeat_label: Column,
    pub judge: Column,
    pub judged_at: Column,
    pub zoneless: Column,
}

pub struct Runs {
    pub keys: Keys,
    /// In the order of [`Field::ALL`].
    fields: Vec<Column>,
    amounts: HashMap<&'static str, Column>,
    pub own: OwnColumns,
    pub output_bytes: Column,
    pub evidence_items: Column,
    pub zoneless: Column,
    given: Column,
    nulls: Column,
    /// The fields that some run has, if only as null.
    pub written: FieldSet,
}

/// The named scores of run records, in the order of the runs.
pub struct Scores {
    pub len: usize,
    pub record_id: Column,
    pub metric: Column,
    pub score: Column,
}

/// One row for each record and metric.
pub struct Judgments {
    pub keys: Keys,
    pub judge_version: Column,
    pub metric: Column,
    pub score: Column,
    pub answer_hash: Column,
}

/// One row for each record and metric.
pub struct Verdicts {
    pub keys: Keys,
    pub b: Column,
    pub judge_version: Column,
    pub metric: Column,
    pub preference: Column,
    pub a_hash: Column,
    pub b_hash: Column,
}

impl Records {
    pub fn load(tables: Tables) -> Result<Self> {
        let of = Loaded::new(&tables, Table::Runs)?;
        let keys = of.keys("tool");
        let [given, nulls] = ["given_fields", "null_fields"].map(|name| of.column(name));
        let written = (0..of.rows).flat_map(|row| [given.int(row), nulls.int(row)]).flatten().reduce(|a, b| a | b);
        let runs = Runs {
            own: OwnColumns::load(&tables, keys.ids())?,
            keys,
            amounts: Amount::BUILT_IN.iter().map(|amount| (&*amount.name, of.column(&amount.name))).collect(),
            fields: Field::ALL.iter().map(|field| of.column(field.name())).collect(),
            output_bytes: of.column("output_bytes"),
            evidence_items: of.column("evidence_items"),
            zoneless: of.column("zoneless"),
            given,
            nulls,
            written: FieldSet::from_stored(written),
        };
        let of = Loaded::new(&tables, Table::Scores)?;
        let [record_id, metric, score] = ["record_id", "metric", "score"].map(|name| of.column(name));
        let scores = Scores { len: of.rows, record_id, metric, score };
        let of = Loaded::new(&tables, Table::Judgments)?;
        let [judge_version, metric, score, answer_hash] =
            ["judge_version", "metric", "score", "answer_hash"].map(|name| of.column(name));
        let judgments = Judgments { keys: of.keys("tool"), judge_version, metric, score, answer_hash };
        let of = Loaded::new(&tables, Table::Verdicts)?;
        let [b, judge_version, metric, preference, a_hash, b_hash] =
            ["b", "judge_version", "metric", "preference", "a_hash", "b_hash"].map(|name| of.column(name));
        let verdicts = Verdicts { keys: of.keys("a"), b, judge_version, metric, preference, a_hash, b_hash };
        let replies = tables.recall("replies", &(), || {
            let mut replies = Vec::new();
            if tables.has_values(Table::Rationales, "reply")? {
                tables.scan(Table::Rationales, ["record_id", "reply"], |[id, reply]| {
                    replies.extend(reply.text().and(id.int()));
                })?;
            }
            Ok(replies)
        })?;
        Ok(Self { tables, runs, scores, judgments, verdicts, replies: replies.into_iter().collect() })
    }

    pub fn all_keys(&self) -> [&Keys; 3] {
        [&self.runs.keys, &self.judgments.keys, &self.verdicts.keys]
    }
}

/// Every column of one table.
struct Loaded {
    rows: usize,
    columns: HashMap<&'static str, Column>,
}

impl Loaded {
    fn new(tables: &Tables, table: Table) -> Result<Self> {
        let load = |&(name, kind): &(&'static str, Kind)| {
            // Ids are matched by their codes, and settings are compared as text.
            let as_labels = kind == Kind::Text || Field::SETTINGS.iter().any(|field| field.name() == name);
            let column = match kind {
                _ if as_labels => tables.load(table, name, Kind::Label),
                Kind::Int | Kind::Serial if name != "record_id" => tables.load_compact(table, name),
                _ => tables.load(table, name, kind),
            };
            Ok((name, column?))
        };
        let columns = table.columns().par_iter().with_max_len(1).map(load).collect::<Result<_>>()?;
        Ok(Self { rows: tables.rows(table)?, columns })
    }

    fn column(&self, name: &str) -> Column {
        self.columns.get(name).cloned().unwrap_or_default()
    }

    fn keys(&self, tool: &str) -> Keys {
        let [id, source, path, line, valid] =
            ["record_id", "source", "path", "line", "valid"].map(|name| self.column(name));
        let [tool, model, prompt, repeat, repeat_label, judge] =
            [tool, "model", "prompt_id", "repeat", "repeat_label", "judge"].map(|name| self.column(name));
        let (len, [judged_at, zoneless]) = (self.rows, ["judged_at", "zoneless"].map(|name| self.column(name)));
        Keys {
            len,
            id,
            source,
            path,
            line,
            valid,
            tool,
            model,
            prompt,
            repeat,
            repeat_label,
            judge,
            judged_at,
            zoneless,
        }
    }
}

impl Keys {
    #[inline]
    pub fn id(&self, row: usize) -> i64 {
        self.id.int(row).unwrap_or_default()
    }

    /// The rows of each record in turn.
    pub fn records(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let mut end = 0;
        self.ids().chunk_by(|a, b| a == b).map(move |same| {
            end += same.len();
            end - same.len()..end
        })
    }

    /// The first row of a record.
    pub fn row_of(&self, id: i64) -> Option<usize> {
        let row = self.ids().partition_point(|&other| other < id);
        (self.ids().get(row) == Some(&id)).then_some(row)
    }

    /// They rise with the rows.
    fn ids(&self) -> &[i64] {
        if let Column::Int(ids) = &self.id { ids.values() } else { &[] }
    }

    #[inline]
    pub fn source(&self, row: usize) -> usize {
        self.source.int(row).unwrap_or_default() as usize
    }

    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.valid.flag(row) == Some(true)
    }

    pub fn place(&self, row: usize) -> Place {
        Place {
            path: self.path.text(row).unwrap_or_default().to_owned(),
            line: self.line.int(row).map(|line| line as u64),
        }
    }

    /// Says that a notice is about this row's record, which is the given repeat.
    pub fn locate<'a>(&'a self, notice: Notice<'a>, row: usize, repeat: Option<u32>) -> Notice<'a> {
        let scope = Scope::new(self.tool.text(row), self.model.text(row), self.prompt.text(row), repeat);
        notice.about(scope).at(self.path.text(row).unwrap_or_default(), self.line.int(row).map(|line| line as u64))
    }
}

impl Scores {
    /// For each run, its rows here. Empty when no run has any.
    pub fn rows_by_run(&self, runs: &Keys) -> Vec<std::ops::Range<u32>> {
        if self.len == 0 {
            return Vec::new();
        }
        // Both tables are in the order of the records.
        let mut end = 0;
        let rows = |&id: &i64| {
            let start = end;
            while end < self.len && self.record_id.int(end) == Some(id) {
                end += 1;
            }
            start as u32..end as u32
        };
        runs.ids().iter().map(rows).collect()
    }
}

impl Runs {
    /// Absent for a field that another table holds, such as `output`.
    #[inline]
    pub fn field(&self, field: Field) -> &Column {
        &self.fields[field as usize]
    }

    pub fn amount(&self, amount: &Amount) -> &Column {
        match &amount.path {
            Some(path) => self.own.numbers(path),
            None => self.amounts.get(&*amount.name).unwrap_or(&Column::Absent),
        }
    }

    /// Whether the record has the field. For some, an explicit null counts.
    pub fn has(&self, row: usize, field: Field) -> bool {
        FieldSet::from_stored(self.given.int(row)).contains(field)
            || (field.null_is_a_value() && self.is_null(row, field))
    }

    /// Whether the record wrote the field as null.
    pub fn is_null(&self, row: usize, field: Field) -> bool {
        FieldSet::from_stored(self.nulls.int(row)).contains(field)
    }

    /// One of [`Field::SETTINGS`], or the judge, as text.
    pub fn setting(&self, row: usize, field: Field) -> Option<&str> {
        match self.field(field).text(row) {
            None if field.null_is_a_value() && self.is_null(row, field) => Some("null"),
            value => value,
        }
    }
}
