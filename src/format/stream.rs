//! A file of records, in whichever syntax, as chunks that can be parsed apart.

use std::borrow::Cow;
use std::io::Read;

use super::csv::{self, RowReader, Rows};
use super::scalar::Decimal;
use super::split::{Slices, Splitter};
use super::{Input, Json, ReadError, decode_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Csv,
}

impl Syntax {
    /// Goes by content, since extensions are often wrong or missing.
    pub fn of(head: &[u8]) -> Self {
        let is_object = |line: &[u8]| line.trim_ascii_start().starts_with(b"{\"");
        let is_list =
            |rest: &[u8]| matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']' | b'"' | b'0'..=b'9', ..]);
        match head.trim_ascii_start() {
            [] | [b'{' | 0x1E, ..] => Self::Json,
            [b'[', rest @ ..] if is_list(rest) => Self::Json,
            // JSON Lines under a stray first line. In CSV, such quotes would be doubled.
            text if text
                .split(|&b| b == b'\n')
                .take(20)
                .any(|line| is_object(line) && !line.trim_ascii_start().starts_with(b"{\"\"")) =>
            {
                Self::Json
            }
            _ => Self::Csv,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Csv => "csv",
        }
    }
}

pub enum Stream {
    Json(Splitter<Box<dyn Read + Send>>),
    Csv(Box<RowReader<Box<dyn Read + Send>>>),
}

impl Stream {
    pub fn new(input: Input, syntax: Syntax) -> Self {
        match syntax {
            Syntax::Json => Self::Json(Splitter::new(input.reader)),
            Syntax::Csv => Self::Csv(Box::new(RowReader::new(input.reader, csv::sniff(&input.head)))),
        }
    }

    /// About `size` bytes of records, or `None` at the end. Nothing follows an error.
    pub fn next(&mut self, size: usize) -> Result<Option<Chunk>, ReadError> {
        Ok(match self {
            Self::Json(splitter) => splitter.next(size)?.map(Chunk::Json),
            Self::Csv(reader) => reader.next(size)?.map(Chunk::Csv),
        })
    }
}

pub enum Chunk {
    Json(Slices),
    Csv(Rows),
}

/// One record of a chunk.
pub struct Item<'a> {
    pub line: u64,
    /// The value, or why there is none and the text that was there.
    pub value: Result<Json<'a>, (ReadError, Cow<'a, str>)>,
    /// Not UTF-8, and read as Windows-1252.
    pub guessed_encoding: bool,
}

impl Chunk {
    pub fn records(&self) -> usize {
        match self {
            Self::Json(slices) => slices.records.len(),
            Self::Csv(rows) => rows.rows.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Json(slices) => slices.bytes.len(),
            Self::Csv(rows) => rows.rows.iter().map(|(row, _)| row.as_slice().len() + 16 * row.len() + 100).sum(),
        }
    }

    pub fn decimal(&self) -> Decimal {
        match self {
            Self::Json(_) => Decimal::Point,
            Self::Csv(rows) => rows.dialect.decimal,
        }
    }

    pub fn syntax(&self) -> Syntax {
        match self {
            Self::Json(_) => Syntax::Json,
            Self::Csv(_) => Syntax::Csv,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        (0..self.records()).map(|index| match self {
            Self::Json(slices) => {
                let (range, line) = &slices.records[index];
                json_item(&slices.bytes[range.clone()], *line)
            }
            Self::Csv(rows) => csv_item(rows, index),
        })
    }
}

fn json_item(bytes: &[u8], line: u64) -> Item<'_> {
    let text = decode_text(bytes);
    let value = match &text {
        Cow::Borrowed(text) => Json::parse(text),
        Cow::Owned(text) => Json::parse(text).map(Json::into_owned),
    };
    let guessed_encoding = matches!(text, Cow::Owned(_)) && value.is_ok();
    let value = value.map_err(|error| (ReadError::new(error.cause, error.line.map(|within| line + within - 1)), text));
    Item { line, value, guessed_encoding }
}

fn csv_item(rows: &Rows, index: usize) -> Item<'_> {
    let (row, line) = &rows.rows[index];
    let columns = rows.header.len();
    // A short row may be a cut-off one, and a long one has shifted cells.
    let value = if row.len() < columns || row.iter().skip(columns).any(|cell| !cell.trim_ascii().is_empty()) {
        let cause = format!("the row has {} cells where the header has {columns}", row.len());
        let cells: Vec<_> = row.iter().map(decode_text).collect();
        Err((ReadError::new(cause, Some(*line)), cells.join(&char::from(rows.dialect.delimiter).to_string()).into()))
    } else {
        let cell = |bytes| if <[u8]>::is_empty(bytes) { Json::Null } else { Json::Text(decode_text(bytes)) };
        Ok(Json::Object(rows.header.iter().zip(row).map(|(name, bytes)| (name.into(), cell(bytes))).collect()))
    };
    let guessed_encoding = simdutf8::basic::from_utf8(row.as_slice()).is_err();
    Item { line: *line, value, guessed_encoding }
}
