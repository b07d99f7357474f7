//! Rows of one table, gathered by column until they become a row group.

use std::mem::take;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array, NullBufferBuilder, StringArray,
    StringBuilder, TimestampMicrosecondArray,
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
    values: Values,
    /// Most columns are null in most rows, so nulls are added in bulk when a value follows.
    len: usize,
    /// Covers the first `marked` rows, less those that are already encoded. The rest have values.
    validity: NullBufferBuilder,
    marked: usize,
    name: &'static str,
    kind: Kind,
    encoder: Option<Box<Encoded<Encoder>>>,
}

/// Those that are not yet encoded.
enum Values {
    Label(Vec<i32>, Names),
    /// This keeps its own nulls.
    Text(StringBuilder),
    /// Times too.
    Int(Vec<i64>),
    Float(Vec<f64>),
    Flag(Vec<bool>),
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
        match (&mut column.values, value) {
            (Values::Label(codes, names), Value::Text(text)) => {
                self.bytes += text.len();
                codes.push(names.code(text) as i32);
            }
            (Values::Text(texts), Value::Text(text)) => {
                self.bytes += text.len();
                texts.append_value(text);
                if texts.values_slice().len() > PIECE_BYTES {
                    column.encode();
                    column.values = Values::Text(StringBuilder::with_capacity(0, PIECE_BYTES + PIECE_BYTES / 16));
                }
            }
            (Values::Int(numbers), Value::Int(number) | Value::Time(number)) => numbers.push(number),
            (Values::Float(numbers), Value::Float(number)) => numbers.push(number),
            (Values::Flag(flags), Value::Flag(flag)) => flags.push(flag),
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
        let values = match kind {
            Kind::Label => Values::Label(Vec::new(), Names::default()),
            Kind::Text => Values::Text(StringBuilder::with_capacity(0, 0)),
            Kind::Int | Kind::Serial | Kind::Time => Values::Int(Vec::new()),
            Kind::Float => Values::Float(Vec::new()),
            Kind::Flag => Values::Flag(Vec::new()),
        };
        Self { values, len: 0, validity: NullBufferBuilder::new(0), marked: 0, name, kind, encoder: None }
    }

    /// Adds nulls up to `len`.
    #[inline(never)]
    fn pad(&mut self, len: usize) {
        fn grow<T: Clone + Default>(values: &mut Vec<T>, by: usize) {
            values.resize(values.len() + by, T::default());
        }
        let nulls = len - self.len;
        self.validity.append_n_non_nulls(self.len - self.marked);
        if nulls > 0 {
            self.validity.append_n_nulls(nulls);
        }
        (self.len, self.marked) = (len, len);
        match &mut self.values {
            Values::Label(codes, _) => grow(codes, nulls),
            Values::Text(texts) if nulls > 0 => texts.append_nulls(nulls),
            Values::Text(_) => {}
            Values::Int(numbers) => grow(numbers, nulls),
            Values::Float(numbers) => grow(numbers, nulls),
            Values::Flag(flags) => grow(flags, nulls),
        }
    }

    /// Moves the values to the encoder. A failure waits there until the rows are finished.
    #[inline(never)]
    fn encode(&mut self) {
        self.pad(self.len);
        let nulls = self.validity.finish();
        let (values, text_bytes): (ArrayRef, usize) = match &mut self.values {
            Values::Label(codes, names) => {
                let (codes, names) = (Int32Array::new(take(codes).into(), nulls), names.all());
                let distinct = Arc::new(StringArray::from_iter_values(names));
                (Arc::new(DictionaryArray::new(codes, distinct)), names.iter().map(String::len).sum())
            }
            Values::Text(texts) => {
                let bytes = texts.values_slice().len();
                (Arc::new(texts.finish()), bytes)
            }
            Values::Int(micros) if self.kind == Kind::Time => {
                (Arc::new(TimestampMicrosecondArray::new(take(micros).into(), nulls).with_timezone(UTC)), 0)
            }
            Values::Int(numbers) => (Arc::new(Int64Array::new(take(numbers).into(), nulls)), 0),
            Values::Float(numbers) => (Arc::new(Float64Array::new(take(numbers).into(), nulls)), 0),
            Values::Flag(flags) => (Arc::new(BooleanArray::new(take(flags).into(), nulls)), 0),
        };
        let bytes = text_bytes + values.len() - values.null_count();
        let encoder = self.encoder.get_or_insert_with(|| Box::new(Encoder::new(self.name, self.kind, bytes)));
        if let Ok(open) = &mut **encoder
            && let Err(error) = open.write(&values)
        {
            **encoder = Err(error);
        }
    }
}
