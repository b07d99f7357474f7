//! Reads a table a row group at a time, and only the columns asked for.
//!
//! What an earlier release did not write is absent, not damaged: such a column is null, and such a table is empty.

use arrow::array::Int32Builder;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use super::builder::ColumnBuilder;
use super::column::Column;
use super::table::{Kind, Table};
use super::tables::Tables;
use crate::domain::Value;
use crate::error::Result;

const BATCH_ROWS: usize = 8192;
/// Long text is unpacked in smaller batches, so that its length adds no memory.
const BATCH_BYTES: i64 = 1 << 20;

/// Takes some rows of the columns that were asked for, and how many rows they are.
type VisitBatch<'v> = &'v mut dyn FnMut(&[Column], usize);

impl Tables {
    pub fn rows(&self, table: Table) -> Result<usize> {
        Ok(self.groups(table)?.iter().map(rows_in).sum())
    }

    /// False when the footer alone shows the column to be null throughout.
    pub fn has_values(&self, table: Table, column: &str) -> Result<bool> {
        self.refuse_left_out(table, column)?;
        let Some(index) = self.position(table, column)? else { return Ok(false) };
        Ok(self.groups(table)?.iter().any(|group| !is_all_null(group, index)))
    }

    /// A whole column, held as `kind`. Text and numbers can be held as labels.
    pub(super) fn load(&self, table: Table, column: &str, kind: Kind) -> Result<Column> {
        if !self.has_values(table, column)? {
            return Ok(Column::Absent);
        }
        let (mut builder, mut done) = (ColumnBuilder::new(kind, self.rows(table)?), 0);
        self.batches(table, &[column], &mut |columns, rows| {
            builder.extend(done..done + rows, &columns[0]);
            done += rows;
        })?;
        Ok(Column::of(&builder.finish(done)).compact())
    }

    /// A column of whole numbers, in as little memory as the footer shows to be enough.
    pub(super) fn load_compact(&self, table: Table, column: &str) -> Result<Column> {
        let Some(index) = self.position(table, column)? else { return Ok(Column::Absent) };
        let range = |group: &RowGroupMetaData| match group.column(index).statistics()? {
            Statistics::Int64(range) => Some((*range.min_opt()?, *range.max_opt()?, range.null_count_opt()?)),
            _ => None,
        };
        let ranges: Option<Vec<_>> = self.groups(table)?.iter().map(range).collect();
        let whole = ranges.into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1), a.2 + b.2));
        match whole {
            Some((min, max, 0)) if min == max => Ok(Column::SameInt(min)),
            Some((min, max, _)) if i32::try_from(min).and(i32::try_from(max)).is_ok() => {
                let mut small = Int32Builder::with_capacity(self.rows(table)?);
                self.batches(table, &[column], &mut |columns, rows| match &columns[0] {
                    Column::Int(numbers) => small.append_array(&numbers.unary(|number| number as i32)),
                    _ => small.append_nulls(rows),
                })?;
                Ok(Column::SmallInt(small.finish()))
            }
            _ => self.load(table, column, Kind::Int),
        }
    }

    /// Visits every row.
    pub fn scan<const N: usize>(
        &self,
        table: Table,
        columns: [&str; N],
        mut visit: impl FnMut([Value<'_>; N]),
    ) -> Result<()> {
        self.batches(table, &columns, &mut |columns, rows| {
            (0..rows).for_each(|row| visit(std::array::from_fn(|column| columns[column].get(row))));
        })
    }

    /// Visits the rows of the records with these sorted `ids`, each with its record's id.
    pub fn scan_records<const N: usize>(
        &self,
        table: Table,
        columns: [&str; N],
        ids: &[i64],
        mut visit: impl FnMut(i64, [Value<'_>; N]),
    ) -> Result<()> {
        self.visit_records(table, &columns, ids, &mut |id, columns, row| {
            visit(id, std::array::from_fn(|column| columns[column].get(row)));
        })
    }

    /// Pages that hold none of the records are never unpacked.
    pub(super) fn visit_records(
        &self,
        table: Table,
        columns: &[&str],
        ids: &[i64],
        visit: &mut dyn FnMut(i64, &[Column], usize),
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
            let mut of_rows = Vec::new();
            self.group(table, number, &["record_id"], None, &mut |columns, rows| {
                of_rows.extend((0..rows).map(|row| columns[0].int(row).filter(|id| ids.binary_search(id).is_ok())));
            })?;
            let wanted = of_rows.iter().enumerate().filter(|(_, id)| id.is_some()).map(|(row, _)| row..row + 1);
            let selection = RowSelection::from_consecutive_ranges(wanted, of_rows.len());
            let mut found = of_rows.into_iter().flatten();
            self.group(table, number, columns, Some(selection), &mut |columns, rows| {
                (0..rows).zip(&mut found).for_each(|(row, id)| visit(id, columns, row));
            })?;
        }
        Ok(())
    }

    fn batches(&self, table: Table, columns: &[&str], visit: VisitBatch<'_>) -> Result<()> {
        columns.iter().try_for_each(|column| self.refuse_left_out(table, column))?;
        (0..self.groups(table)?.len()).try_for_each(|number| self.group(table, number, columns, None, visit))
    }

    pub(super) fn groups(&self, table: Table) -> Result<&[RowGroupMetaData]> {
        Ok(self.table(table)?.map_or(&[], |(_, footer)| footer.metadata().row_groups()))
    }

    fn position(&self, table: Table, column: &str) -> Result<Option<usize>> {
        Ok(self.table(table)?.and_then(|(_, footer)| footer.schema().index_of(column).ok()))
    }

    pub(super) fn group(
        &self,
        table: Table,
        number: usize,
        columns: &[&str],
        selection: Option<RowSelection>,
        visit: VisitBatch<'_>,
    ) -> Result<()> {
        columns.iter().try_for_each(|column| self.refuse_left_out(table, column))?;
        let Some((file, footer)) = self.table(table)? else { return Ok(()) };
        let damaged = |error: &dyn std::error::Error| self.damaged(table, &error.to_string());
        let group = footer.metadata().row_group(number);
        let stored = columns.iter().filter_map(|name| footer.schema().index_of(name).ok());
        let filled: Vec<usize> = stored.filter(|&index| !is_all_null(group, index)).collect();
        let bytes: i64 = filled.iter().map(|&index| group.column(index).uncompressed_size()).sum();
        let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), footer.clone())
            .with_projection(ProjectionMask::roots(footer.parquet_schema(), filled))
            .with_row_groups(vec![number])
            .with_batch_size((rows_in(group) / (bytes / BATCH_BYTES).max(1) as usize).clamp(1, BATCH_ROWS));
        if let Some(selection) = selection {
            reader = reader.with_row_selection(selection);
        }
        for batch in reader.build().map_err(|error| damaged(&error))? {
            let batch = batch.map_err(|error| damaged(&error))?;
            let read = columns.iter().map(|name| batch.column_by_name(name).map(Column::of).unwrap_or_default());
            visit(&read.collect::<Vec<_>>(), batch.num_rows());
        }
        Ok(())
    }
}

fn rows_in(group: &RowGroupMetaData) -> usize {
    usize::try_from(group.num_rows()).unwrap_or(0)
}

fn is_all_null(group: &RowGroupMetaData, column: usize) -> bool {
    group.column(column).statistics().and_then(Statistics::null_count_opt) == Some(rows_in(group) as u64)
}
