//! One column's values in memory, as an Arrow array.

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray,
    TimestampMicrosecondArray, UInt8Array,
};
use arrow::datatypes::Int32Type;

use crate::domain::Value;

/// A clone shares the values.
#[derive(Debug, Clone, Default)]
pub enum Column {
    /// No row has a value.
    #[default]
    Absent,
    /// For each row, an index into the distinct texts.
    Labels(Int32Array, StringArray),
    /// The same in a quarter of the memory, for up to 256 texts.
    FewLabels(UInt8Array, StringArray),
    Text(StringArray),
    Int(Int64Array),
    /// Whole numbers that fit in half the memory.
    SmallInt(Int32Array),
    /// Every row has this whole number.
    SameInt(i64),
    Float(Float64Array),
    Flag(BooleanArray),
    Time(TimestampMicrosecondArray),
}

impl Column {
    pub(super) fn of(array: &ArrayRef) -> Self {
        let labels = array.as_dictionary_opt::<Int32Type>();
        labels
            .and_then(|labels| Some(Self::Labels(labels.keys().clone(), labels.values().as_string_opt()?.clone())))
            .or_else(|| array.as_string_opt().cloned().map(Self::Text))
            .or_else(|| array.as_primitive_opt().cloned().map(Self::Int))
            .or_else(|| array.as_primitive_opt().cloned().map(Self::Float))
            .or_else(|| array.as_primitive_opt().cloned().map(Self::Time))
            .or_else(|| array.as_boolean_opt().cloned().map(Self::Flag))
            .filter(|_| array.null_count() < array.len())
            .unwrap_or_default()
    }

    /// For a column that is kept for as long as the build lasts.
    pub(super) fn compact(self) -> Self {
        match self {
            Self::Labels(codes, texts) if texts.len() <= 256 => Self::FewLabels(codes.unary(|code| code as u8), texts),
            other => other,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match self {
            Self::Absent => Value::Null,
            Self::Labels(..) | Self::FewLabels(..) | Self::Text(_) => self.text(row).into(),
            Self::Int(_) | Self::SmallInt(_) | Self::SameInt(_) => self.int(row).into(),
            Self::Float(_) => self.float(row).into(),
            Self::Flag(_) => self.flag(row).into(),
            Self::Time(_) => self.int(row).map_or(Value::Null, Value::Time),
        }
    }

    #[inline(always)]
    pub fn text(&self, row: usize) -> Option<&str> {
        match self {
            Self::Labels(_, texts) | Self::FewLabels(_, texts) => self.code(row).map(|code| texts.value(code)),
            Self::Text(texts) if texts.is_valid(row) => Some(texts.value(row)),
            _ => None,
        }
    }

    /// A whole number, or a time in microseconds.
    #[inline(always)]
    pub fn int(&self, row: usize) -> Option<i64> {
        match self {
            Self::Int(numbers) if numbers.is_valid(row) => Some(numbers.value(row)),
            Self::SmallInt(numbers) if numbers.is_valid(row) => Some(numbers.value(row).into()),
            Self::SameInt(number) => Some(*number),
            Self::Time(times) if times.is_valid(row) => Some(times.value(row)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn float(&self, row: usize) -> Option<f64> {
        match self {
            Self::Float(numbers) if numbers.is_valid(row) => Some(numbers.value(row)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn flag(&self, row: usize) -> Option<bool> {
        match self {
            Self::Flag(flags) if flags.is_valid(row) => Some(flags.value(row)),
            _ => None,
        }
    }

    /// A label's place among [`Self::names`].
    #[inline(always)]
    pub fn code(&self, row: usize) -> Option<usize> {
        match self {
            Self::Labels(codes, _) if codes.is_valid(row) => Some(codes.value(row) as usize),
            Self::FewLabels(codes, _) if codes.is_valid(row) => Some(codes.value(row).into()),
            _ => None,
        }
    }

    /// The distinct labels, in order of appearance.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Labels(_, texts) | Self::FewLabels(_, texts) => texts.iter().flatten().collect(),
            _ => Vec::new(),
        }
    }
}
