//! Spreads the records of one piece of input over the tables.

use super::builder::TableBuilder;
use super::encode::RowGroup;
use super::file::Destination;
use super::table::Table;
use super::tables::Tables;
use crate::domain::{Field, Mark, OwnField, Preference, Record, RecordKind, Value};
use crate::error::Result;
use crate::finding::{Notice, Part};
use crate::input::{FileInfo, Location, Sink};

/// Past this, a table's rows are compressed at once, however much a `jq` filter emits.
const FLUSH_BYTES: usize = 24 << 20;

/// Past so many batches, about 1 GiB, scratch is compressed after all: the temporary folder may be small.
const UNCOMPRESSED_BATCHES: u32 = 128;

/// For each field, the column of `runs` that has its name. A run's field with nowhere to go does not compile.
const RUN_COLUMNS: [Option<usize>; Field::COUNT] = {
    let (mut columns, mut index) = ([None; Field::COUNT], 0);
    while index < Field::COUNT {
        let field = Field::ALL[index];
        columns[index] = Table::Runs.position(field.name());
        let is_stored = columns[index].is_some() || is_stored_elsewhere(field);
        assert!(is_stored || !field.belongs_to(RecordKind::Run), "a field of a run needs a column in `runs`");
        index += 1;
    }
    columns
};

const fn is_stored_elsewhere(field: Field) -> bool {
    use Field::*;
    matches!(
        field,
        Type | Scores | PromptText | Output | Error | Reason | Evidence | ToolCalls | LatencyS | Rationale | JudgeError
    )
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub records: u64,
    pub files: u64,
}

pub struct Batch<'d> {
    destination: &'d Destination,
    sequence: u32,
    keeps_answers: bool,
    /// By table; made when first needed.
    rows: Vec<Option<TableBuilder>>,
    done: Vec<Result<RowGroup>>,
    next_id: i64,
    counts: Counts,
}

impl<'d> Batch<'d> {
    /// Each batch has its own range of record ids, so they rise with `sequence` and no batch waits for another.
    pub fn new(sequence: u32, tables: &Tables, destination: &'d Destination) -> Self {
        Self {
            destination,
            sequence,
            keeps_answers: tables.unkept.is_none(),
            rows: Table::ALL.iter().map(|_| None).collect(),
            done: Vec::new(),
            next_id: i64::from(sequence) * 1_000_000_000 + 1,
            counts: Counts::default(),
        }
    }

    pub fn finish(mut self) -> Result<(Vec<RowGroup>, Counts)> {
        Table::ALL.iter().for_each(|&table| self.flush(table));
        Ok((self.done.into_iter().collect::<Result<_>>()?, self.counts))
    }

    fn flush(&mut self, table: Table) {
        let compress = self.destination.file(table).is_some() || self.sequence >= UNCOMPRESSED_BATCHES;
        self.done.extend(self.rows[table as usize].take().map(|rows| rows.encode(compress)));
    }

    fn add(&mut self, table: Table, fill: impl FnOnce(&mut TableBuilder)) {
        let rows = self.rows[table as usize].get_or_insert_with(|| TableBuilder::new(table));
        fill(rows);
        if rows.bytes() > FLUSH_BYTES {
            self.flush(table);
        }
    }

    fn push(&mut self, table: Table, row: &[Value<'_>]) {
        self.add(table, |rows| rows.push(row));
    }

    /// A run has few of the many columns, so only those are visited.
    fn run(&mut self, id: Value<'_>, at: Location<'_>, record: &Record<'_>) {
        let (bare, named) = match record.scores.split_first() {
            Some((first, rest)) if first.metric == "score" => (first.value, rest),
            _ => (None, &record.scores[..]),
        };
        self.add(Table::Runs, |rows| {
            macro_rules! put {
                ($($column:literal: $value:expr,)*) => {
                    $(rows.put(const { Table::Runs.position($column).unwrap() }, $value.into());)*
                };
            }
            put! {
                "record_id": id,
                "source": at.source as i64,
                "path": at.path,
                "line": at.line as i64,
                "valid": record.valid,
                "repeat_label": record.repeat_label.as_deref(),
                "score": bare,
                "output_bytes": record.get(Field::Output).text().map(|text| text.len() as i64),
                "evidence_items": record.given.contains(Field::Evidence).then_some(record.evidence.len() as i64),
                "calls": record.call_count,
                "failed_calls": record.failed_calls,
                "zoneless": record.zoneless.then_some(true),
                "given_fields": record.given.stored(),
                "null_fields": record.nulls.stored(),
            }
            // A source may name one judge for all its records; a run has one only if it carries scores.
            let applies = |field: &Field| match field {
                Field::Judge => !record.scores.is_empty(),
                Field::JudgeVersion => record.scores.iter().any(|mark| mark.value.is_some()),
                _ => true,
            };
            for field in record.given.iter().filter(applies) {
                if let Some(column) = RUN_COLUMNS[field as usize] {
                    rows.put(column, record.get(field));
                }
            }
            rows.end_row();
        });
        let get = |field| record.get(field);
        let output = if self.keeps_answers { get(Field::Output) } else { Value::Null };
        let (error, reason) = (get(Field::Error), get(Field::Reason));
        self.push(Table::Outputs, &[id, get(Field::PromptText), output, error, reason, text(&record.extra)]);
        for own in &record.own {
            let [path, number, text] = match own {
                OwnField::Amount { path, value } => [Value::Text(path), Value::Float(*value), Value::Null],
                OwnField::Label { path, text } => [Value::Text(path), Value::Null, Value::Text(text)],
            };
            self.push(Table::OwnFields, &[id, path, number, text]);
        }
        for mark in named {
            self.push(Table::Scores, &[id, Value::Text(&mark.metric), mark.value.into()]);
        }
        let time = |micros: Option<i64>| micros.map_or(Value::Null, Value::Time);
        for (item, position) in record.evidence.iter().zip(1_i64..) {
            #[rustfmt::skip]
            self.push(Table::Evidence, &[
                id, position.into(), text(&item.id), text(&item.url), text(&item.source_url), text(&item.title),
                text(&item.text), text(&item.snapshot_version), time(item.retrieved_at), time(item.published_at),
                time(item.observed_at), time(item.snapshot_at), text(&item.extra),
            ]);
        }
        for (call, position) in record.calls.iter().zip(1_i64..) {
            #[rustfmt::skip]
            self.push(Table::ToolCalls, &[
                id, position.into(), text(&call.name), text(&call.endpoint), text(&call.arguments),
                text(&call.result), call.is_error.into(), text(&call.extra),
            ]);
        }
    }

    fn judgment(&mut self, head: [Value<'_>; 10], record: &Record<'_>) {
        let (judge, version) = (record.get(Field::Judge), record.get(Field::JudgeVersion));
        for (metric, score) in or_one_empty(&record.scores) {
            let rest = [judge, version, metric.into(), score.into(), record.get(Field::PacketId), shown(record, 0)];
            self.push(Table::Judgments, &[&head[..], &rest, &date(record)].concat());
        }
    }

    fn verdict(&mut self, head: [Value<'_>; 10], record: &Record<'_>) {
        let get = |field| record.get(field);
        for (metric, preference) in or_one_empty(&record.preferences) {
            let winner = match preference {
                Some(Preference::A) => get(Field::A),
                Some(Preference::B) => get(Field::B),
                _ => Value::Null,
            };
            #[rustfmt::skip]
            let rest = [
                get(Field::B), get(Field::Judge), get(Field::JudgeVersion), metric.into(),
                preference.map(Preference::as_str).into(), winner, get(Field::PacketId), shown(record, 0), shown(record, 1),
            ];
            self.push(Table::Verdicts, &[&head[..], &rest, &date(record)].concat());
        }
    }

    fn rationales(&mut self, id: Value<'_>, record: &Record<'_>) {
        let extra = if record.kind == RecordKind::Run { Value::Null } else { text(&record.extra) };
        let whole = [record.get(Field::Rationale), record.get(Field::Reply), extra];
        if whole.iter().any(|value| value.text().is_some()) {
            self.push(Table::Rationales, &[id, Value::Null, whole[0], whole[1], whole[2]]);
        }
        let scores = record.scores.iter().map(|mark| (&mark.metric, &mark.rationale));
        for (metric, rationale) in scores.chain(record.preferences.iter().map(|mark| (&mark.metric, &mark.rationale))) {
            if rationale.is_some() {
                self.push(Table::Rationales, &[id, Value::Text(metric), text(rationale), Value::Null, Value::Null]);
            }
        }
    }
}

impl Sink for Batch<'_> {
    fn record(&mut self, at: Location<'_>, record: &Record<'_>) {
        let id = Value::Int(self.next_id);
        self.next_id += 1;
        self.counts.records += 1;
        #[rustfmt::skip]
        let head = |tool: Field| [
            id, (at.source as i64).into(), at.path.into(), (at.line as i64).into(), record.valid.into(), record.get(tool),
            record.get(Field::Model), record.get(Field::PromptId), record.get(Field::Repeat),
            record.repeat_label.as_deref().into(),
        ];
        match record.kind {
            RecordKind::Run => self.run(id, at, record),
            RecordKind::Judgment => self.judgment(head(Field::Tool), record),
            RecordKind::Pairwise => self.verdict(head(Field::A), record),
        }
        self.rationales(id, record);
    }

    fn rejected(&mut self, at: Location<'_>, text: &str) {
        self.push(Table::Rejected, &[at.path.into(), (at.line as i64).into(), text.into()]);
    }

    fn notice(&mut self, notice: Notice<'_>) {
        let Notice { code, severity, cause, remedy, scope, path, line, detail, part, .. } = &notice;
        #[rustfmt::skip]
        self.push(Table::Problems, &[
            code.as_str().into(), severity.as_str().into(), Value::Text(cause), Value::Text(remedy),
            scope.tool.as_deref().into(), scope.model.as_deref().into(), scope.prompt.as_deref().into(),
            scope.repeat.map(i64::from).into(), path.as_deref().into(), line.map(|line| line as i64).into(), text(detail),
            part.map(Part::as_str).into(),
        ]);
    }

    fn file(&mut self, file: FileInfo<'_>) {
        self.counts.files += 1;
        let hash = file.hash.map(|hash| hash.to_hex());
        self.push(
            Table::Files,
            &[Value::Text(&file.path), file.format.into(), hash.as_deref().into(), (file.bytes as i64).into()],
        );
    }
}

fn text(value: &Option<String>) -> Value<'_> {
    value.as_deref().into()
}

fn date(record: &Record<'_>) -> [Value<'static>; 2] {
    [record.judged_at.map_or(Value::Null, Value::Time), record.zoneless.then_some(true).into()]
}

fn shown<'r>(record: &'r Record<'_>, side: usize) -> Value<'r> {
    record.shown.get(side).map(String::as_str).into()
}

/// A reply that could not be read still gets a row.
fn or_one_empty<T: Copy>(marks: &[Mark<T>]) -> impl Iterator<Item = (Option<&str>, Option<T>)> {
    marks.iter().map(|mark| (Some(&*mark.metric), mark.value)).chain(marks.is_empty().then_some((None, None)))
}
