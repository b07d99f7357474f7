//! Streams a table's rows, a row group at a time and only the columns asked for.

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, StringArray, TimestampMicrosecondArray,
};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use super::{Table, Tables};
use crate::domain::Value;
use crate::error::Result;

/// Some rows of one column.
pub enum Cells<'a> {
    Nulls,
    Text(&'a StringArray),
    Int(&'a Int64Array),
    Float(&'a Float64Array),
    Flag(&'a BooleanArray),
    Time(&'a TimestampMicrosecondArray),
}

impl<'a> Cells<'a> {
    fn of(array: &'a ArrayRef) -> Self {
        (array.as_string_opt().map(Self::Text))
            .or_else(|| array.as_primitive_opt().map(Self::Int))
            .or_else(|| array.as_primitive_opt().map(Self::Float))
            .or_else(|| array.as_primitive_opt().map(Self::Time))
            .or_else(|| array.as_boolean_opt().map(Self::Flag))
            .unwrap_or(Self::Nulls)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'a> {
        match self {
            Self::Text(array) if array.is_valid(row) => Value::Text(array.value(row)),
            Self::Int(array) if array.is_valid(row) => Value::Int(array.value(row)),
            Self::Float(array) if array.is_valid(row) => Value::Float(array.value(row)),
            Self::Flag(array) if array.is_valid(row) => Value::Flag(array.value(row)),
            Self::Time(array) if array.is_valid(row) => Value::Time(array.value(row)),
            _ => Value::Null,
        }
    }
}

impl Tables {
    pub fn rows(&self, table: Table) -> Result<usize> {
        Ok(self.table(table)?.1.metadata().file_metadata().num_rows().try_into().unwrap_or(0))
    }

    /// False when the column is null throughout, which the footer alone shows.
    pub fn has_values(&self, table: Table, column: &str) -> Result<bool> {
        let metadata = self.table(table)?.1;
        let Ok(index) = metadata.schema().index_of(column) else { return Ok(false) };
        Ok(metadata.metadata().row_groups().iter().any(|group| !is_all_null(group, index)))
    }

    /// Visits every row. A column that an older release did not write reads as null.
    pub fn scan(&self, table: Table, columns: &[&str], visit: &mut dyn FnMut(&[Value<'_>])) -> Result<()> {
        self.scan_groups(table, columns, &|_| true, visit)
    }

    /// Visits the rows of the records with these sorted `ids`, skipping row groups that hold none.
    pub fn scan_records(
        &self,
        table: Table,
        columns: &[&str],
        ids: &[i64],
        visit: &mut dyn FnMut(i64, &[Value<'_>]),
    ) -> Result<()> {
        let may_hold = |group: &RowGroupMetaData| match group.column(0).statistics() {
            Some(Statistics::Int64(range)) => range
                .min_opt()
                .zip(range.max_opt())
                .is_none_or(|(min, max)| ids.get(ids.partition_point(|id| id < min)).is_some_and(|id| id <= max)),
            _ => true,
        };
        self.scan_groups(table, &[&["record_id"], columns].concat(), &may_hold, &mut |row| {
            if let Some(id) = row[0].int().filter(|id| ids.binary_search(id).is_ok()) {
                visit(id, &row[1..]);
            }
        })
    }

    /// Visits every value of one column.
    pub fn scan_column(&self, table: Table, column: &str, mut visit: impl FnMut(Value<'_>)) -> Result<()> {
        self.batches(table, &[column], &|_| true, &mut |cells, len| (0..len).for_each(|row| visit(cells[0].get(row))))
    }

    fn scan_groups(
        &self,
        table: Table,
        columns: &[&str],
        wanted: &dyn Fn(&RowGroupMetaData) -> bool,
        visit: &mut dyn FnMut(&[Value<'_>]),
    ) -> Result<()> {
        self.batches(table, columns, wanted, &mut |cells, len| {
            let mut values = Vec::with_capacity(cells.len());
            for row in 0..len {
                values.clear();
                values.extend(cells.iter().map(|column| column.get(row)));
                visit(&values);
            }
        })
    }

    fn batches(
        &self,
        table: Table,
        columns: &[&str],
        wanted: &dyn Fn(&RowGroupMetaData) -> bool,
        visit: &mut dyn FnMut(&[Cells<'_>], usize),
    ) -> Result<()> {
        let (file, metadata) = self.table(table)?;
        let damaged = |error: &dyn std::error::Error| self.damaged(table, &error.to_string());
        let indices: Vec<usize> = columns.iter().filter_map(|name| metadata.schema().index_of(name).ok()).collect();
        for (number, group) in metadata.metadata().row_groups().iter().enumerate().filter(|(_, group)| wanted(group)) {
            let filled: Vec<usize> = indices.iter().copied().filter(|&index| !is_all_null(group, index)).collect();
            if filled.is_empty() {
                visit(&Vec::from_iter(columns.iter().map(|_| Cells::Nulls)), group.num_rows().try_into().unwrap_or(0));
                continue;
            }
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), filled))
                .with_row_groups(vec![number])
                .with_batch_size(8192)
                .build()
                .map_err(|error| damaged(&error))?;
            for batch in reader {
                let batch = batch.map_err(|error| damaged(&error))?;
                let cells = columns.iter().map(|name| batch.column_by_name(name).map_or(Cells::Nulls, Cells::of));
                visit(&cells.collect::<Vec<_>>(), batch.num_rows());
            }
        }
        Ok(())
    }
}

fn is_all_null(group: &RowGroupMetaData, column: usize) -> bool {
    group.column(column).statistics().and_then(Statistics::null_count_opt) == u64::try_from(group.num_rows()).ok()
}
