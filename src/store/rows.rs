//! Rows of one table, gathered in Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder, TimestampMicrosecondBuilder,
};

use super::table::UTC;
use super::{Kind, Table};
use crate::domain::Value;

pub struct Rows {
    pub(super) table: Table,
    columns: Vec<Column>,
    len: usize,
    bytes: usize,
}

struct Column {
    builder: Builder,
    /// Most columns are null in most rows, so nulls are added in bulk when a value follows.
    len: usize,
}

enum Builder {
    Text(StringBuilder),
    Int(Int64Builder),
    Float(Float64Builder),
    Flag(BooleanBuilder),
    Time(TimestampMicrosecondBuilder),
}

impl Rows {
    pub fn new(table: Table) -> Self {
        let builder = |kind: Kind| match kind {
            Kind::Label | Kind::Text => Builder::Text(StringBuilder::with_capacity(0, 0)),
            Kind::Int | Kind::Serial => Builder::Int(Int64Builder::with_capacity(0)),
            Kind::Float => Builder::Float(Float64Builder::with_capacity(0)),
            Kind::Flag => Builder::Flag(BooleanBuilder::with_capacity(0)),
            Kind::Time => Builder::Time(TimestampMicrosecondBuilder::with_capacity(0).with_timezone(UTC)),
        };
        let columns = table.columns().iter().map(|&(_, kind)| Column { builder: builder(kind), len: 0 }).collect();
        Self { table, columns, len: 0, bytes: 0 }
    }

    /// Makes room in an empty text column, so that it is not copied as it grows.
    pub(super) fn reserve_text(&mut self, column: usize, bytes: usize) {
        self.columns[column].builder = Builder::Text(StringBuilder::with_capacity(0, bytes));
    }

    /// One value for each of the table's columns, in order.
    pub fn push(&mut self, row: &[Value<'_>]) {
        debug_assert_eq!(row.len(), self.columns.len(), "a row of {}", self.table.name());
        row.iter().enumerate().for_each(|(column, value)| self.put(column, *value));
        self.end_row();
    }

    /// Fills one column of the row being built, at most once. The others stay null.
    #[inline(always)]
    pub(super) fn put(&mut self, column: usize, value: Value<'_>) {
        if matches!(value, Value::Null) {
            return;
        }
        let column = &mut self.columns[column];
        if column.len < self.len {
            column.pad(self.len);
        }
        match (&mut column.builder, value) {
            (Builder::Text(builder), Value::Text(text)) => {
                self.bytes += text.len();
                builder.append_value(text);
            }
            (Builder::Int(builder), Value::Int(number)) => builder.append_value(number),
            (Builder::Float(builder), Value::Float(number)) => builder.append_value(number),
            (Builder::Flag(builder), Value::Flag(flag)) => builder.append_value(flag),
            (Builder::Time(builder), Value::Time(micros)) => builder.append_value(micros),
            _ => unreachable!("a value does not fit its column of {}", self.table.name()),
        }
        column.len += 1;
    }

    pub(super) fn end_row(&mut self) {
        self.len += 1;
        self.bytes += 8 * self.columns.len();
    }

    /// Roughly the memory that the rows hold.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn into_arrays(self) -> impl Iterator<Item = ArrayRef> {
        self.columns.into_iter().map(move |mut column| -> ArrayRef {
            column.pad(self.len);
            match column.builder {
                Builder::Text(mut builder) => Arc::new(builder.finish()),
                Builder::Int(mut builder) => Arc::new(builder.finish()),
                Builder::Float(mut builder) => Arc::new(builder.finish()),
                Builder::Flag(mut builder) => Arc::new(builder.finish()),
                Builder::Time(mut builder) => Arc::new(builder.finish()),
            }
        })
    }
}

impl Column {
    #[inline(never)]
    fn pad(&mut self, len: usize) {
        let nulls = len - self.len;
        if nulls > 0 {
            self.len = len;
            match &mut self.builder {
                Builder::Text(builder) => builder.append_nulls(nulls),
                Builder::Int(builder) => builder.append_nulls(nulls),
                Builder::Float(builder) => builder.append_nulls(nulls),
                Builder::Flag(builder) => builder.append_nulls(nulls),
                Builder::Time(builder) => builder.append_nulls(nulls),
            }
        }
    }
}
