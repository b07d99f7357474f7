//! The records in memory, without their long text: all that counting needs.

use rayon::prelude::*;

use super::{Labels, Numbers, Table, Tables};
use crate::domain::{Field, FieldSet};
use crate::error::Result;
use crate::finding::{Notice, Place, Scope};

/// What every kind of record has. For a verdict, `tool` is the one shown as A.
#[derive(Default)]
pub struct Keys {
    pub len: usize,
    id: Numbers,
    source: Numbers,
    path: Labels,
    line: Numbers,
    valid: Numbers,
    pub tool: Labels,
    pub model: Labels,
    pub prompt: Labels,
    pub repeat: Numbers,
    pub repeat_label: Labels,
    pub judge: Labels,
}

impl Keys {
    pub fn id(&self, row: usize) -> i64 {
        self.id.int(row).unwrap_or_default()
    }

    /// The first row of a record. Ids rise with the rows.
    pub fn row_of(&self, id: i64) -> Option<usize> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = (low + high) / 2;
            if self.id(middle) < id { low = middle + 1 } else { high = middle }
        }
        (low < self.len && self.id(low) == id).then_some(low)
    }

    pub fn source(&self, row: usize) -> usize {
        self.source.int(row).unwrap_or_default() as usize
    }

    pub fn is_valid(&self, row: usize) -> bool {
        self.valid.flag(row) == Some(true)
    }

    pub fn place(&self, row: usize) -> Place {
        Place {
            path: self.path.get(row).unwrap_or_default().to_owned(),
            line: self.line.int(row).map(|line| line as u64),
        }
    }

    /// Says that a notice is about this row's record, which is the given repeat.
    pub fn locate<'a>(&'a self, notice: Notice<'a>, row: usize, repeat: Option<u32>) -> Notice<'a> {
        let scope = Scope::new(self.tool.get(row), self.model.get(row), self.prompt.get(row), repeat);
        notice.about(scope).at(self.path.get(row).unwrap_or_default(), self.line.int(row).map(|line| line as u64))
    }

    fn columns(&mut self, tool: &'static str) -> Vec<Load<'_>> {
        vec![
            Load::Numbers("record_id", &mut self.id),
            Load::Labels("prompt_id", &mut self.prompt),
            Load::Numbers("source", &mut self.source),
            Load::Labels("path", &mut self.path),
            Load::Numbers("line", &mut self.line),
            Load::Numbers("valid", &mut self.valid),
            Load::Labels(tool, &mut self.tool),
            Load::Labels("model", &mut self.model),
            Load::Numbers("repeat", &mut self.repeat),
            Load::Labels("repeat_label", &mut self.repeat_label),
            Load::Labels("judge", &mut self.judge),
        ]
    }
}

enum Load<'a> {
    Numbers(&'static str, &'a mut Numbers),
    Labels(&'static str, &'a mut Labels),
}

/// Declares a struct whose fields are the table's columns of the same names.
macro_rules! loaded {
    ($(#[$doc:meta])* $name:ident from $table:ident by $tool:literal { $($column:ident: $kind:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name { pub keys: Keys, $(pub $column: $kind,)* }

        impl $name {
            fn load(tables: &Tables) -> Result<Self> {
                let mut loaded = Self::default();
                loaded.keys.len = tables.rows(Table::$table)?;
                let mut columns = loaded.keys.columns($tool);
                $(columns.push(Load::$kind(stringify!($column), &mut loaded.$column));)*
                load(tables, Table::$table, columns)?;
                Ok(loaded)
            }
        }
    };
}

fn load(tables: &Tables, table: Table, columns: Vec<Load<'_>>) -> Result<()> {
    columns.into_par_iter().with_max_len(1).try_for_each(|column| match column {
        Load::Numbers(name, into) => Numbers::load(tables, table, name).map(|loaded| *into = loaded),
        Load::Labels(name, into) => Labels::load(tables, table, name).map(|loaded| *into = loaded),
    })
}

loaded!(Runs from Runs by "tool" {
    category: Labels, status: Labels, score: Numbers, grounded: Numbers, latency_ms: Numbers, cold: Numbers,
    tokens: Numbers, tokens_approximate: Numbers, raw_tokens: Numbers, serialization_ms: Numbers,
    billed_tokens: Numbers, cost_usd: Numbers, started_at: Numbers, completed_at: Numbers,
    harness: Labels, harness_version: Labels, tool_version: Labels, model_version: Labels,
    system_instruction_version: Labels, temperature: Labels, max_output_tokens: Labels,
    snapshot_version: Labels, available_tools: Labels, output_bytes: Numbers, evidence_items: Numbers,
    zoneless: Numbers, given_fields: Numbers, null_fields: Numbers, judge_version: Labels,
});

loaded!(
    /// One row for each record and metric.
    Judgments from Judgments by "tool" { judge_version: Labels, metric: Labels, score: Numbers, answer_hash: Labels }
);

loaded!(
    /// One row for each record and metric.
    Verdicts from Verdicts by "a" {
        b: Labels, judge_version: Labels, metric: Labels, preference: Labels, a_hash: Labels, b_hash: Labels,
    }
);

impl Runs {
    /// Whether the record has the field. For some, an explicit null counts.
    pub fn has(&self, row: usize, field: Field) -> bool {
        let given = FieldSet(self.given_fields.int(row).unwrap_or_default() as u64);
        given.contains(field) || (field.null_is_a_value() && self.is_null(row, field))
    }

    /// Whether the record wrote the field as null.
    pub fn is_null(&self, row: usize, field: Field) -> bool {
        FieldSet(self.null_fields.int(row).unwrap_or_default() as u64).contains(field)
    }

    /// One of [`Field::SETTINGS`], or the judge, as text.
    pub fn setting(&self, row: usize, field: Field) -> Option<&str> {
        self.settings(field)?
            .get(row)
            .or_else(|| (field.null_is_a_value() && self.is_null(row, field)).then_some("null"))
    }

    /// False when it is plain that no run has the setting.
    pub fn may_have(&self, field: Field) -> bool {
        field.null_is_a_value() || self.settings(field).is_some_and(|column| !column.names().is_empty())
    }

    fn settings(&self, field: Field) -> Option<&Labels> {
        Some(match field {
            Field::ModelVersion => &self.model_version,
            Field::ToolVersion => &self.tool_version,
            Field::Harness => &self.harness,
            Field::HarnessVersion => &self.harness_version,
            Field::SystemInstructionVersion => &self.system_instruction_version,
            Field::Temperature => &self.temperature,
            Field::MaxOutputTokens => &self.max_output_tokens,
            Field::SnapshotVersion => &self.snapshot_version,
            Field::AvailableTools => &self.available_tools,
            Field::Judge => &self.keys.judge,
            _ => return None,
        })
    }

    /// The token count, unless it is approximate.
    pub fn exact_tokens(&self, row: usize) -> Option<f64> {
        self.tokens.get(row).filter(|_| self.tokens_approximate.flag(row) != Some(true))
    }
}

/// The named scores of run records, in the order of the runs.
#[derive(Default)]
pub struct Scores {
    pub len: usize,
    pub record_id: Numbers,
    pub metric: Labels,
    pub score: Numbers,
}

pub struct Records {
    pub runs: Runs,
    pub scores: Scores,
    pub judgments: Judgments,
    pub verdicts: Verdicts,
}

impl Records {
    pub fn load(tables: &Tables) -> Result<Self> {
        let mut scores = Scores { len: tables.rows(Table::Scores)?, ..Scores::default() };
        let columns = vec![
            Load::Numbers("record_id", &mut scores.record_id),
            Load::Labels("metric", &mut scores.metric),
            Load::Numbers("score", &mut scores.score),
        ];
        load(tables, Table::Scores, columns)?;
        Ok(Self {
            runs: Runs::load(tables)?,
            scores,
            judgments: Judgments::load(tables)?,
            verdicts: Verdicts::load(tables)?,
        })
    }
}
