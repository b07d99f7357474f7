//! Streams a table's rows, a row group at a time and only the columns asked for.

use arrow::array::RecordBatch;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use super::cells::Cells;
use super::{Table, Tables};
use crate::domain::Value;
use crate::error::Result;

const BATCH_ROWS: usize = 8192;
/// Long text is unpacked in smaller batches, so that its length adds no memory.
const BATCH_BYTES: i64 = 1 << 20;

/// Some rows of the columns that were asked for, and how many.
type Visit<'v> = &'v mut dyn FnMut(&[Cells<'_>], usize);

impl Tables {
    pub fn rows(&self, table: Table) -> Result<usize> {
        Ok(self.table(table)?.1.metadata().file_metadata().num_rows().try_into().unwrap_or(0))
    }

    /// False when the column is null throughout, which the footer alone shows.
    pub fn has_values(&self, table: Table, column: &str) -> Result<bool> {
        let Ok(index) = self.table(table)?.1.schema().index_of(column) else { return Ok(false) };
        Ok(self.groups(table)?.iter().any(|group| only_value(group, index) != Some(Value::Null)))
    }

    /// Visits every row. A column that an older release did not write reads as null.
    pub fn scan(&self, table: Table, columns: &[&str], visit: &mut dyn FnMut(&[Value<'_>])) -> Result<()> {
        self.batches(table, columns, &mut |cells, len| each_row(cells, len, visit))
    }

    /// Visits every value of one column.
    pub fn scan_column(&self, table: Table, column: &str, mut visit: impl FnMut(Value<'_>)) -> Result<()> {
        self.batches(table, &[column], &mut |cells, len| (0..len).for_each(|row| visit(cells[0].get(row))))
    }

    /// Visits the rows of the records with these sorted `ids`. Pages that hold none of them are never unpacked.
    pub fn scan_records(
        &self,
        table: Table,
        columns: &[&str],
        ids: &[i64],
        visit: &mut dyn FnMut(i64, &[Value<'_>]),
    ) -> Result<()> {
        for (number, group) in self.groups(table)?.iter().enumerate() {
            let ids = match group.column(0).statistics() {
                Some(Statistics::Int64(range)) => {
                    let ids = &ids[..ids.partition_point(|id| range.max_opt().is_none_or(|max| id <= max))];
                    &ids[ids.partition_point(|id| range.min_opt().is_some_and(|min| id < min))..]
                }
                _ => ids,
            };
            if ids.is_empty() {
                continue;
            }
            let (mut found, mut rows, mut wanted) = (Vec::new(), 0, ids.iter().peekable());
            self.group(table, number, &["record_id"], None, &mut |cells, len| {
                for (row, id) in (0..len).filter_map(|row| Some((rows + row, cells[0].get(row).int()?))) {
                    // Ids rise with the rows.
                    while wanted.next_if(|&&next| next < id).is_some() {}
                    found.extend((wanted.peek() == Some(&&id)).then_some((row, id)));
                }
                rows += len;
            })?;
            let selection = RowSelection::from_consecutive_ranges(found.iter().map(|&(row, _)| row..row + 1), rows);
            let mut ids = found.iter().map(|&(_, id)| id);
            self.group(table, number, columns, Some(selection), &mut |cells, len| {
                each_row(cells, len, &mut |row| ids.next().into_iter().for_each(|id| visit(id, row)));
            })?;
        }
        Ok(())
    }

    pub(super) fn batches(&self, table: Table, columns: &[&str], visit: Visit<'_>) -> Result<()> {
        (0..self.groups(table)?.len()).try_for_each(|number| self.group(table, number, columns, None, visit))
    }

    fn groups(&self, table: Table) -> Result<&[RowGroupMetaData]> {
        Ok(self.table(table)?.1.metadata().row_groups())
    }

    fn group(
        &self,
        table: Table,
        number: usize,
        columns: &[&str],
        selection: Option<RowSelection>,
        visit: Visit<'_>,
    ) -> Result<()> {
        let (file, metadata) = self.table(table)?;
        let damaged = |error: &dyn std::error::Error| self.damaged(table, &error.to_string());
        let group = metadata.metadata().row_group(number);
        let indices: Vec<Option<usize>> = columns.iter().map(|name| metadata.schema().index_of(name).ok()).collect();
        let known: Vec<_> =
            indices.iter().map(|index| index.map_or(Some(Value::Null), |at| only_value(group, at))).collect();
        let varied: Vec<usize> =
            indices.iter().zip(&known).filter_map(|(at, known)| at.filter(|_| known.is_none())).collect();
        let mut show = |batch: Option<&RecordBatch>, len: usize| {
            let cells = columns.iter().zip(&known).map(|(name, known)| {
                let read = batch.and_then(|batch| batch.column_by_name(name));
                read.map_or(Cells::Same(known.unwrap_or_default()), Cells::of)
            });
            visit(&cells.collect::<Vec<_>>(), len);
        };
        let rows = usize::try_from(group.num_rows()).unwrap_or(0);
        if varied.is_empty() {
            show(None, selection.map_or(rows, |selection| selection.row_count()));
            return Ok(());
        }
        let bytes: i64 = varied.iter().map(|&at| group.column(at).uncompressed_size()).sum();
        let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), varied))
            .with_row_groups(vec![number])
            .with_batch_size((rows / (bytes / BATCH_BYTES).max(1) as usize).clamp(1, BATCH_ROWS));
        if let Some(selection) = selection {
            reader = reader.with_row_selection(selection);
        }
        for batch in reader.build().map_err(|error| damaged(&error))? {
            let batch = batch.map_err(|error| damaged(&error))?;
            show(Some(&batch), batch.num_rows());
        }
        Ok(())
    }
}

fn each_row(cells: &[Cells<'_>], len: usize, visit: &mut dyn FnMut(&[Value<'_>])) {
    let mut values = Vec::with_capacity(cells.len());
    for row in 0..len {
        values.clear();
        values.extend(cells.iter().map(|column| column.get(row)));
        visit(&values);
    }
}

/// The value that every row of the group has, where the footer shows that.
fn only_value(group: &RowGroupMetaData, column: usize) -> Option<Value<'static>> {
    let (chunk, rows) = (group.column(column), u64::try_from(group.num_rows()).ok()?);
    match (chunk.statistics()?, chunk.statistics()?.null_count_opt()?) {
        (_, nulls) if nulls == rows => Some(Value::Null),
        (Statistics::Boolean(range), 0) if range.min_opt() == range.max_opt() => {
            range.min_opt().copied().map(Value::Flag)
        }
        // A time is stored as such a number too, and has a logical type.
        (Statistics::Int64(range), 0)
            if range.min_opt() == range.max_opt() && chunk.column_descr().logical_type_ref().is_none() =>
        {
            range.min_opt().copied().map(Value::Int)
        }
        _ => None,
    }
}
