//! Some rows of one column, as they come out of a table.

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray,
    TimestampMicrosecondArray,
};
use arrow::datatypes::Int32Type;

use crate::domain::Value;

pub enum Cells<'a> {
    Same(Value<'static>),
    /// An index into the distinct texts for each row.
    Labels(&'a Int32Array, &'a StringArray),
    Text(&'a StringArray),
    Int(&'a Int64Array),
    Float(&'a Float64Array),
    Flag(&'a BooleanArray),
    Time(&'a TimestampMicrosecondArray),
}

impl<'a> Cells<'a> {
    pub fn of(array: &'a ArrayRef) -> Self {
        let labels = array.as_dictionary_opt::<Int32Type>();
        (labels.and_then(|labels| Some(Self::Labels(labels.keys(), labels.values().as_string_opt()?))))
            .or_else(|| array.as_string_opt().map(Self::Text))
            .or_else(|| array.as_primitive_opt().map(Self::Int))
            .or_else(|| array.as_primitive_opt().map(Self::Float))
            .or_else(|| array.as_primitive_opt().map(Self::Time))
            .or_else(|| array.as_boolean_opt().map(Self::Flag))
            .unwrap_or(Self::Same(Value::Null))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Value<'a> {
        match self {
            Self::Same(value) => *value,
            Self::Labels(codes, texts) if codes.is_valid(row) => Value::Text(texts.value(codes.value(row) as usize)),
            Self::Text(array) if array.is_valid(row) => Value::Text(array.value(row)),
            Self::Int(array) if array.is_valid(row) => Value::Int(array.value(row)),
            Self::Float(array) if array.is_valid(row) => Value::Float(array.value(row)),
            Self::Flag(array) if array.is_valid(row) => Value::Flag(array.value(row)),
            Self::Time(array) if array.is_valid(row) => Value::Time(array.value(row)),
            _ => Value::Null,
        }
    }
}
