//! Gives a user's field one type, from all the values that it has.

use std::borrow::Cow;

use polars::prelude::*;

use crate::json::Json;
use crate::json::scalar::{self, Decimal, NotANumber};
use crate::secret::{excerpt, mask};
use crate::text::count;

#[derive(Clone, Copy, PartialEq)]
enum Parsed {
    Nothing,
    /// A word such as `N/A`, which is nothing among numbers, and a word among words.
    Blank,
    Int(i64),
    Float(f64),
    Flag(bool),
    Other,
}

/// CSV has only text, so text is what it spells. `007` spells no number.
fn read(value: &Json<'_>) -> Parsed {
    match value {
        Json::Null => Parsed::Nothing,
        Json::Bool(flag) => Parsed::Flag(*flag),
        Json::Int(number) => Parsed::Int(*number),
        Json::Float(number) => Parsed::Float(*number),
        Json::List(_) | Json::Object(_) => Parsed::Other,
        Json::Text(text) => match text.trim() {
            "" => Parsed::Nothing,
            text if scalar::is_blank(text) || text.eq_ignore_ascii_case("nan") => Parsed::Blank,
            text if text.eq_ignore_ascii_case("true") => Parsed::Flag(true),
            text if text.eq_ignore_ascii_case("false") => Parsed::Flag(false),
            text if !text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => Parsed::Other,
            text => match text.parse::<serde_json::Number>().map(|number| (number.as_i64(), number.as_f64())) {
                Ok((Some(whole), _)) => Parsed::Int(whole),
                // A longer whole number would lose digits.
                Ok((_, Some(number))) if text.contains(['.', 'e', 'E']) => Parsed::Float(number),
                _ => Parsed::Other,
            },
        },
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Float,
    Flag,
    Text,
}

#[derive(Default)]
pub struct Census {
    ints: usize,
    floats: usize,
    flags: usize,
    others: usize,
    blanks: usize,
    pub example: Option<String>,
    /// The first value of each sort that a warning quotes.
    no_number: Option<String>,
    blank: Option<String>,
    with_comma: Option<String>,
    /// Such as `1.234`, whose point may group thousands, unless another value `shows_point` to be the decimal mark.
    grouped: Option<String>,
    shows_point: bool,
    /// The length of each fraction that was text. `3.1` beside `3.10` are versions, not one number.
    spellings: foldhash::HashMap<u64, usize>,
    respelt: Option<String>,
}

impl Census {
    pub fn add(&mut self, value: &Json<'_>) {
        let note = |first: &mut Option<String>| _ = first.get_or_insert_with(|| excerpt(&spelt(value), 40));
        let (reading, text) = (read(value), value.as_str().map(str::trim));
        let as_number = |text: &str| scalar::number(text, Decimal::Unsure, false);
        match reading {
            Parsed::Nothing => return,
            Parsed::Blank => {
                self.blanks += 1;
                return note(&mut self.blank);
            }
            Parsed::Int(_) => self.ints += 1,
            Parsed::Float(_) => self.floats += 1,
            Parsed::Flag(_) => self.flags += 1,
            Parsed::Other => self.others += 1,
        }
        note(&mut self.example);
        match (reading, text) {
            (Parsed::Float(number), Some(text)) => {
                if as_number(text) == Err(NotANumber::Ambiguous) {
                    note(&mut self.grouped);
                } else {
                    self.shows_point = true;
                }
                let is_fraction = number.fract() != 0.0 && !text.contains(['e', 'E']);
                if is_fraction && *self.spellings.entry(number.to_bits()).or_insert(text.len()) != text.len() {
                    note(&mut self.respelt);
                }
            }
            (Parsed::Other, Some(text))
                if text.len() < 32 && text.contains(',') && as_number(text) != Err(NotANumber::Other) =>
            {
                note(&mut self.with_comma);
            }
            (Parsed::Flag(_) | Parsed::Other, _) => note(&mut self.no_number),
            _ => {}
        }
    }

    fn kind(&self) -> Type {
        match (self.ints + self.floats, self.flags, self.others) {
            (1.., 0, 0) if self.floats == 0 => Type::Int,
            (1.., 0, 0) if self.respelt.is_none() => Type::Float,
            (0, 1.., 0) => Type::Flag,
            _ => Type::Text,
        }
    }

    /// In SQL's terms.
    pub fn type_name(&self) -> &'static str {
        match self.kind() {
            Type::Int => "BIGINT",
            Type::Float => "DOUBLE",
            Type::Flag => "BOOLEAN",
            Type::Text if self.ints + self.floats > 0 => "VARCHAR (mixed)",
            Type::Text => "VARCHAR",
        }
    }

    /// How many are not null.
    pub fn values(&self) -> usize {
        self.ints + self.floats + self.flags + self.others + if self.kind() == Type::Text { self.blanks } else { 0 }
    }

    /// What a user who takes the field for numbers must know.
    pub fn doubt(&self, name: &str) -> Option<String> {
        let name = excerpt(name, 60);
        let is_text = |why: String, remedy: &str| {
            Some(format!("`{name}` {why}, so it is text, which sorts and compares by its letters; {remedy}"))
        };
        let cast = format!("TRY_CAST(\"{name}\" AS DOUBLE) keeps only the numbers");
        let declare = "declare it in [[measures]], and give its source a `decimal`";
        let (numbers, kind) = (self.ints + self.floats, self.kind());
        if let Some(other) = self.no_number.as_ref().filter(|_| numbers > 0) {
            let others = count(self.flags + self.others, "other value");
            is_text(format!("holds {} and {others}, such as `{other}`", count(numbers, "number")), &cast)
        } else if let Some(number) = self.with_comma.as_ref().filter(|_| self.no_number.is_none()) {
            is_text(format!("has commas in its numbers, as in `{number}`"), declare)
        } else if let Some(number) = self.respelt.as_ref() {
            is_text(format!("spells the number `{number}` in two ways, as versions do"), &cast)
        } else if let Some(number) = self.grouped.as_ref().filter(|_| !self.shows_point) {
            Some(format!(
                "the point in `{name}`, as in `{number}`, is read as a decimal mark; if it groups thousands, {declare}"
            ))
        } else {
            let blank = self.blank.as_ref().filter(|_| kind != Type::Text)?;
            Some(format!("`{name}` is null for {} such as `{blank}`", count(self.blanks, "value")))
        }
    }

    /// `values` must all have been added.
    pub fn column(&self, name: &str, values: &[Option<&Json<'_>>]) -> Column {
        let readings = values.iter().map(|value| value.map_or(Parsed::Nothing, read));
        match self.kind() {
            Type::Int => {
                let whole = readings.map(|it| if let Parsed::Int(number) = it { Some(number) } else { None });
                Int64Chunked::from_iter_options(name.into(), whole).into_column()
            }
            Type::Float => {
                let numbers = readings.map(|it| match it {
                    Parsed::Int(number) => Some(number as f64),
                    Parsed::Float(number) => Some(number),
                    _ => None,
                });
                Float64Chunked::from_iter_options(name.into(), numbers).into_column()
            }
            Type::Flag => {
                let flags = readings.map(|it| if let Parsed::Flag(flag) = it { Some(flag) } else { None });
                BooleanChunked::from_iter_options(name.into(), flags).into_column()
            }
            Type::Text if self.values() == 0 => Column::full_null(name.into(), values.len(), &DataType::Null),
            Type::Text => {
                let texts =
                    values.iter().map(|value| Some(mask(&spelt(value.filter(|it| is_given(it))?)).into_owned()));
                StringChunked::from_iter_options(name.into(), texts).into_column()
            }
        }
    }
}

pub fn is_given(value: &Json<'_>) -> bool {
    !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
}

/// Whether two values say the same, as `3` and `"3"` do.
pub fn agree(a: &Json<'_>, b: &Json<'_>) -> bool {
    scalar::label(a) == scalar::label(b) || (read(a) == read(b) && read(a) != Parsed::Other)
}

fn spelt<'v>(value: &'v Json<'_>) -> Cow<'v, str> {
    value.as_str().map_or_else(|| value.to_text().into(), Cow::Borrowed)
}
