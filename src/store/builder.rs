//! Gathers values into Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder, TimestampMicrosecondBuilder,
};

use super::column::Column;
use super::encode::{RowGroup, encode};
use super::labels::LabelBuilder;
use super::layout::TableLayout;
use super::table::{Kind, UTC};
use crate::domain::Value;
use crate::error::Result;

/// Room for a usual batch's answers. Growing to it would copy them all again, and leave the smaller blocks behind.
const OUTPUT_BYTES: usize = 8 << 20;

/// The rows of one table, until they become a row group.
pub struct TableBuilder {
    layout: TableLayout,
    columns: Vec<ColumnBuilder>,
    rows: usize,
    bytes: usize,
}

impl TableBuilder {
    pub fn new(layout: impl Into<TableLayout>) -> Self {
        let layout: TableLayout = layout.into();
        let column = |(name, kind): (&str, Kind)| match (name, kind) {
            ("output", Kind::Text) => ColumnBuilder::Text(StringBuilder::with_capacity(0, OUTPUT_BYTES)),
            _ => ColumnBuilder::new(kind, 0),
        };
        let columns = layout.columns().map(column).collect();
        Self { layout, columns, rows: 0, bytes: 0 }
    }

    /// One value for each of the table's columns, in order.
    pub fn push(&mut self, row: &[Value<'_>]) {
        debug_assert_eq!(row.len(), self.columns.len(), "a row of {}", self.layout.table.name());
        row.iter().enumerate().for_each(|(column, value)| self.put(column, *value));
        self.end_row();
    }

    /// Values by the names of their columns. The others stay null.
    pub fn push_named<'v>(&mut self, row: impl IntoIterator<Item = (&'static str, Value<'v>)>) {
        for (name, value) in row {
            let Some(column) = self.layout.table.position(name) else { unreachable!("there is no column {name}") };
            self.put(column, value);
        }
        self.end_row();
    }

    /// Adds `count` rows, which the caller fills one column after the other.
    pub fn stretch(&mut self, count: usize) -> Stretch<'_> {
        self.rows += count;
        Stretch { rows: self.rows - count..self.rows, columns: self.columns.iter_mut() }
    }

    /// Fills one column of the row being built, at most once. The others stay null.
    #[inline(always)]
    pub(super) fn put(&mut self, column: usize, value: Value<'_>) {
        if !matches!(value, Value::Null) {
            self.bytes += value.text().map_or(0, str::len);
            self.columns[column].set(self.rows, value);
        }
    }

    pub(super) fn end_row(&mut self) {
        self.rows += 1;
        self.bytes += 8 * self.columns.len();
    }

    /// Roughly what the rows take before they are compressed.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn finish(self) -> Result<RowGroup> {
        self.encode(true)
    }

    pub(super) fn encode(self, compress: bool) -> Result<RowGroup> {
        encode(&self.layout, self.columns.into_iter().map(|column| column.finish(self.rows)).collect(), compress)
    }
}

/// Some rows, whose columns are filled in order.
pub struct Stretch<'b> {
    rows: std::ops::Range<usize>,
    columns: std::slice::IterMut<'b, ColumnBuilder>,
}

impl Stretch<'_> {
    /// Gives the next column, which holds labels, the same one in every row.
    pub fn same(&mut self, label: Option<&str>) {
        let Some(column) = self.columns.next() else { unreachable!("every column is filled") };
        column.pad(self.rows.start);
        match (column, label) {
            (ColumnBuilder::Label(labels), Some(label)) => labels.append_values(label, self.rows.len()),
            (_, None) => {}
            _ => unreachable!("{label:?} does not fit its column"),
        }
    }

    /// Gives the next column a value for each row.
    pub fn each<'v>(&mut self, values: impl Iterator<Item = impl Into<Value<'v>>>) {
        let Some(column) = self.columns.next() else { unreachable!("every column is filled") };
        self.rows.clone().zip(values).for_each(|(row, value)| column.set(row, value.into()));
    }
}

pub(super) enum ColumnBuilder {
    Label(LabelBuilder),
    Text(StringBuilder),
    Int(Int64Builder),
    Float(Float64Builder),
    Flag(BooleanBuilder),
    Time(TimestampMicrosecondBuilder),
}

/// Does the same to a builder of any kind.
macro_rules! with_builder {
    ($column:expr, $builder:ident => $action:expr) => {
        match $column {
            ColumnBuilder::Label($builder) => $action,
            ColumnBuilder::Text($builder) => $action,
            ColumnBuilder::Int($builder) => $action,
            ColumnBuilder::Float($builder) => $action,
            ColumnBuilder::Flag($builder) => $action,
            ColumnBuilder::Time($builder) => $action,
        }
    };
}

/// The builder, with nulls up to this many rows.
macro_rules! padded {
    ($builder:ident, $rows:expr) => {{
        if $builder.len() < $rows {
            $builder.append_nulls($rows - $builder.len());
        }
        $builder
    }};
}

impl ColumnBuilder {
    pub fn new(kind: Kind, rows: usize) -> Self {
        match kind {
            Kind::Label => Self::Label(LabelBuilder::with_capacity(rows)),
            Kind::Text => Self::Text(StringBuilder::with_capacity(rows, 0)),
            Kind::Int | Kind::Serial => Self::Int(Int64Builder::with_capacity(rows)),
            Kind::Float => Self::Float(Float64Builder::with_capacity(rows)),
            Kind::Flag => Self::Flag(BooleanBuilder::with_capacity(rows)),
            Kind::Time => Self::Time(TimestampMicrosecondBuilder::with_capacity(rows).with_timezone(UTC)),
        }
    }

    /// Rows must rise. Those that are passed over are null.
    #[inline(always)]
    pub fn set(&mut self, row: usize, value: Value<'_>) {
        match (self, value) {
            (_, Value::Null) => {}
            (Self::Label(labels), Value::Text(text)) => padded!(labels, row).append_value(text),
            (Self::Label(labels), Value::Float(number)) => padded!(labels, row).append_value(&number.to_string()),
            (Self::Text(texts), Value::Text(text)) => padded!(texts, row).append_value(text),
            (Self::Int(numbers), Value::Int(number)) => padded!(numbers, row).append_value(number),
            (Self::Float(numbers), Value::Float(number)) => padded!(numbers, row).append_value(number),
            (Self::Flag(flags), Value::Flag(flag)) => padded!(flags, row).append_value(flag),
            (Self::Time(times), Value::Time(micros)) => padded!(times, row).append_value(micros),
            _ => unreachable!("a value does not fit its column"),
        }
    }

    /// Copies `values` into these rows.
    pub fn extend(&mut self, rows: std::ops::Range<usize>, values: &Column) {
        self.pad(rows.start);
        match (self, values) {
            (Self::Int(ours), Column::Int(theirs)) => ours.append_array(theirs),
            (Self::Float(ours), Column::Float(theirs)) => ours.append_array(theirs),
            (Self::Flag(ours), Column::Flag(theirs)) => ours.append_array(theirs),
            (Self::Label(ours), Column::Labels(codes, texts)) => ours.extend(codes, texts),
            (Self::Label(ours), Column::Text(texts)) => ours.extend_varied(texts),
            (ours, theirs) => rows.enumerate().for_each(|(from, to)| ours.set(to, theirs.get(from))),
        }
    }

    fn pad(&mut self, rows: usize) {
        with_builder!(self, builder => _ = padded!(builder, rows));
    }

    pub fn finish(mut self, rows: usize) -> ArrayRef {
        self.pad(rows);
        with_builder!(&mut self, builder => Arc::new(builder.finish()))
    }
}
