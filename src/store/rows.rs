//! Rows of one table, gathered by column until they become a row group.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, BooleanBuilder, DictionaryArray, Float64Builder, Int32Builder, Int64Builder, StringArray,
    StringBuilder, TimestampMicrosecondBuilder,
};
use parquet::arrow::arrow_writer::ArrowColumnChunk;
use parquet::errors::Result as Encoded;

use super::encode::{Encoder, PIECE_BYTES};
use super::names::Names;
use super::table::UTC;
use super::{Kind, Table};
use crate::domain::Value;
use crate::error::{Fatal, Result};

pub struct Rows {
    table: Table,
    columns: Vec<Column>,
    len: usize,
    bytes: usize,
}

pub struct RowGroup {
    pub(super) table: Table,
    pub(super) chunks: Vec<ArrowColumnChunk>,
}

struct Column {
    builder: Builder,
    /// Most columns are null in most rows, so nulls are added in bulk when a value follows.
    len: usize,
    nulls: usize,
    name: &'static str,
    kind: Kind,
    encoder: Option<Box<Encoded<Encoder>>>,
}

enum Builder {
    Label(Int32Builder, Names),
    Text(StringBuilder),
    Int(Int64Builder),
    Float(Float64Builder),
    Flag(BooleanBuilder),
    Time(TimestampMicrosecondBuilder),
}

impl Rows {
    pub fn new(table: Table) -> Self {
        let columns = table.columns().iter().map(|&(name, kind)| Column::new(name, kind)).collect();
        Self { table, columns, len: 0, bytes: 0 }
    }

    /// One value for each of the table's columns, in order.
    #[inline]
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
        column.len += 1;
        match (&mut column.builder, value) {
            (Builder::Label(codes, names), Value::Text(text)) => {
                self.bytes += text.len();
                codes.append_value(names.code(text) as i32);
            }
            (Builder::Text(builder), Value::Text(text)) => {
                self.bytes += text.len();
                builder.append_value(text);
                if builder.values_slice().len() > PIECE_BYTES {
                    column.encode();
                    column.builder = Builder::Text(StringBuilder::with_capacity(0, PIECE_BYTES + PIECE_BYTES / 16));
                }
            }
            (Builder::Int(builder), Value::Int(number)) => builder.append_value(number),
            (Builder::Float(builder), Value::Float(number)) => builder.append_value(number),
            (Builder::Flag(builder), Value::Flag(flag)) => builder.append_value(flag),
            (Builder::Time(builder), Value::Time(micros)) => builder.append_value(micros),
            _ => unreachable!("a value does not fit its column of {}", self.table.name()),
        }
    }

    pub(super) fn end_row(&mut self) {
        self.len += 1;
        self.bytes += 8 * self.columns.len();
    }

    /// Roughly what the rows take before they are compressed.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn finish(self) -> Result<RowGroup> {
        let chunk = |mut column: Column| {
            column.pad(self.len);
            column.encode();
            let Some(encoder) = column.encoder else { unreachable!("encoding makes an encoder") };
            (*encoder)?.close()
        };
        let chunks = self.columns.into_iter().map(chunk).collect::<Encoded<_>>().map_err(|error| {
            Fatal::new(format!("cannot encode the {} table: {error}", self.table.name()), "Please report this.")
        })?;
        Ok(RowGroup { table: self.table, chunks })
    }
}

impl Column {
    fn new(name: &'static str, kind: Kind) -> Self {
        let builder = match kind {
            Kind::Label => Builder::Label(Int32Builder::with_capacity(0), Names::default()),
            Kind::Text => Builder::Text(StringBuilder::with_capacity(0, 0)),
            Kind::Int | Kind::Serial => Builder::Int(Int64Builder::with_capacity(0)),
            Kind::Float => Builder::Float(Float64Builder::with_capacity(0)),
            Kind::Flag => Builder::Flag(BooleanBuilder::with_capacity(0)),
            Kind::Time => Builder::Time(TimestampMicrosecondBuilder::with_capacity(0).with_timezone(UTC)),
        };
        Self { builder, len: 0, nulls: 0, name, kind, encoder: None }
    }

    #[inline(never)]
    fn pad(&mut self, len: usize) {
        let nulls = len - self.len;
        if nulls > 0 {
            (self.len, self.nulls) = (len, self.nulls + nulls);
            match &mut self.builder {
                Builder::Label(codes, _) => codes.append_nulls(nulls),
                Builder::Text(builder) => builder.append_nulls(nulls),
                Builder::Int(builder) => builder.append_nulls(nulls),
                Builder::Float(builder) => builder.append_nulls(nulls),
                Builder::Flag(builder) => builder.append_nulls(nulls),
                Builder::Time(builder) => builder.append_nulls(nulls),
            }
        }
    }

    /// Moves what the builder holds to the encoder. A failure waits there until the rows are finished.
    #[inline(never)]
    fn encode(&mut self) {
        let (values, text_bytes): (ArrayRef, usize) = match &mut self.builder {
            Builder::Label(codes, names) => {
                let names = names.all();
                let distinct = StringArray::from_iter_values(names);
                (
                    Arc::new(DictionaryArray::new(codes.finish(), Arc::new(distinct))),
                    names.iter().map(String::len).sum(),
                )
            }
            Builder::Text(builder) => {
                let bytes = builder.values_slice().len();
                (ArrayBuilder::finish(builder), bytes)
            }
            Builder::Int(builder) => (ArrayBuilder::finish(builder), 0),
            Builder::Float(builder) => (ArrayBuilder::finish(builder), 0),
            Builder::Flag(builder) => (ArrayBuilder::finish(builder), 0),
            Builder::Time(builder) => (ArrayBuilder::finish(builder), 0),
        };
        let bytes = text_bytes + self.len - self.nulls;
        let encoder = self.encoder.get_or_insert_with(|| Box::new(Encoder::new(self.name, self.kind, bytes)));
        if let Ok(open) = &mut **encoder
            && let Err(error) = open.write(&values)
        {
            **encoder = Err(error);
        }
    }
}
