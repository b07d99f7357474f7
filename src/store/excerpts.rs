//! The start of a few records' text. Pages of Parquet that hold none of them are never unpacked.

use std::collections::BTreeMap;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{Int64Type, TimestampMicrosecondType};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::file::statistics::Statistics;

use super::{Answer, Table, Tables};
use crate::domain::{Call, Evidence, Value};
use crate::error::Result;

/// Evidence items, and tool calls, that are kept of one answer.
const ITEMS: usize = 20;
/// Of the room for an output, an item or a judge's words get this part.
const MINOR: usize = 4;

/// Cuts a text to about so many bytes.
pub type Clip = fn(&str, usize) -> String;

#[derive(Debug, Default)]
pub struct Excerpt {
    pub answer: Answer,
    pub items_left_out: usize,
}

#[derive(Debug, Clone)]
pub struct Rationale {
    /// `None` when it is about the whole record.
    pub metric: Option<String>,
    /// The rationale, or else the judge's whole reply.
    pub text: String,
}

fn value(array: &ArrayRef, row: usize) -> Value<'_> {
    let text = || array.as_string_opt::<i32>().map(|texts| Value::Text(texts.value(row)));
    let time = || array.as_primitive_opt::<TimestampMicrosecondType>().map(|times| Value::Time(times.value(row)));
    let flag = || array.as_boolean_opt().map(|flags| Value::Flag(flags.value(row)));
    array.is_valid(row).then(|| text().or_else(time).or_else(flag)).flatten().unwrap_or_default()
}

impl Tables {
    /// The answers of the run records with these sorted `ids`, each text cut to `room`.
    pub fn excerpts(&self, ids: &[i64], room: usize, clip: Clip) -> Result<BTreeMap<i64, Excerpt>> {
        let mut all: BTreeMap<i64, Excerpt> = BTreeMap::new();
        let minor = |value: Value<'_>| value.text().map(|text| clip(text, room / MINOR));
        self.pick(Table::Outputs, &["prompt_text", "output", "error", "reason"], ids, &mut |id, row| {
            let [prompt_text, output, error, reason] =
                [0, 1, 2, 3].map(|at| row[at].text().map(|text| clip(text, room)));
            all.entry(id).or_default().answer = Answer { prompt_text, output, error, reason, ..Answer::default() };
        })?;
        self.pick(
            Table::Evidence,
            &["id", "url", "source_url", "title", "text", "published_at"],
            ids,
            &mut |id, row| {
                let excerpt = all.entry(id).or_default();
                if excerpt.answer.evidence.len() == ITEMS {
                    return excerpt.items_left_out += 1;
                }
                let [id, url, source_url, title, text] = [0, 1, 2, 3, 4].map(|at| minor(row[at]));
                let published_at = row[5].int();
                excerpt.answer.evidence.push(Evidence {
                    id,
                    url,
                    source_url,
                    title,
                    text,
                    published_at,
                    ..Evidence::default()
                });
            },
        )?;
        self.pick(Table::ToolCalls, &["name", "arguments", "result", "is_error"], ids, &mut |id, row| {
            let excerpt = all.entry(id).or_default();
            if excerpt.answer.calls.len() == ITEMS {
                return excerpt.items_left_out += 1;
            }
            let [name, arguments, result] = [0, 1, 2].map(|at| minor(row[at]));
            excerpt.answer.calls.push(Call { name, arguments, result, is_error: row[3].flag(), ..Call::default() });
        })?;
        Ok(all)
    }

    /// What the judge wrote in the records with these sorted `ids`.
    pub fn rationales(&self, ids: &[i64], room: usize, clip: Clip) -> Result<BTreeMap<i64, Vec<Rationale>>> {
        let mut all: BTreeMap<i64, Vec<Rationale>> = BTreeMap::new();
        self.pick(Table::Rationales, &["metric", "rationale", "reply"], ids, &mut |id, row| {
            let [metric, text] =
                [row[0].text(), row[1].text().or(row[2].text())].map(|text| Some(clip(text?, room / MINOR)));
            all.entry(id).or_default().extend(text.map(|text| Rationale { metric, text }));
        })?;
        Ok(all)
    }

    /// Finds the rows of the records first, and then reads only those.
    fn pick(
        &self,
        table: Table,
        columns: &[&str],
        ids: &[i64],
        visit: &mut dyn FnMut(i64, &[Value<'_>]),
    ) -> Result<()> {
        let (file, metadata) = self.table(table)?;
        let damaged = |error: &dyn std::error::Error| self.damaged(table, &error.to_string());
        let indices: Vec<usize> = columns.iter().filter_map(|name| metadata.schema().index_of(name).ok()).collect();
        for (number, group) in metadata.metadata().row_groups().iter().enumerate() {
            let (first, last) = match group.column(0).statistics() {
                Some(Statistics::Int64(range)) => {
                    (range.min_opt().unwrap_or(&i64::MIN), range.max_opt().unwrap_or(&i64::MAX))
                }
                _ => (&i64::MIN, &i64::MAX),
            };
            let ids = &ids[..ids.partition_point(|id| id <= last)];
            let ids = &ids[ids.partition_point(|id| id < first)..];
            let Some(last_wanted) = ids.last() else { continue };
            let reader = |columns: &[usize]| {
                ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
                    .with_projection(ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied()))
                    .with_row_groups(vec![number])
            };
            let (mut found, mut rows) = (Vec::new(), 0);
            for batch in reader(&[0]).build().map_err(|error| damaged(&error))? {
                let batch = batch.map_err(|error| damaged(&error))?;
                let stored = batch.column(0).as_primitive_opt::<Int64Type>().map_or(&[][..], |ids| ids.values());
                found.extend(
                    (rows..).zip(stored).filter(|(_, id)| ids.binary_search(id).is_ok()).map(|(row, id)| (row, *id)),
                );
                rows += stored.len();
                // Ids rise with the rows.
                if stored.last() > Some(last_wanted) {
                    break;
                }
            }
            let selection = RowSelection::from_consecutive_ranges(found.iter().map(|&(row, _)| row..row + 1), rows);
            let mut found = found.iter();
            let chosen = reader(&indices).with_row_selection(selection).with_batch_size(256);
            for batch in chosen.build().map_err(|error| damaged(&error))? {
                let batch = batch.map_err(|error| damaged(&error))?;
                let arrays: Vec<_> = columns.iter().map(|name| batch.column_by_name(name)).collect();
                for (row, &(_, id)) in (0..batch.num_rows()).zip(&mut found) {
                    visit(
                        id,
                        &Vec::from_iter(
                            arrays.iter().map(|array| array.map_or(Value::Null, |array| value(array, row))),
                        ),
                    );
                }
            }
        }
        Ok(())
    }
}
