//! A file of records, in whichever syntax, as chunks that can be parsed apart.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use super::csv::{self, CsvRows, RowReader};
use super::split::{Slices, Splitter};
use super::{Checksum, Decoded, decode_text};
use crate::error::ReadError;
use crate::json::Json;
use crate::json::scalar::Decimal;

const CHUNK_BYTES: usize = 2 << 20;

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

/// Opens any file of records. With no `syntax`, its content decides.
pub fn open(path: &Path, syntax: Option<Syntax>) -> Result<Container, ReadError> {
    Ok(Container::new(Decoded::open(path)?, syntax))
}

/// A file's records, a chunk at a time. Nothing follows an error.
pub struct Container {
    pub syntax: Syntax,
    pub checksum: Checksum,
    /// About how much of the file makes one chunk.
    pub chunk_bytes: usize,
    parser: Option<Parser>,
    records_read: u64,
}

enum Parser {
    Json(Splitter<Box<dyn Read + Send>>),
    Csv(Box<RowReader<Box<dyn Read + Send>>>),
}

impl Container {
    pub fn new(file: Decoded, syntax: Option<Syntax>) -> Self {
        let syntax = syntax.unwrap_or_else(|| Syntax::of(&file.head));
        // A small file needs no large buffer.
        let chunk_bytes = if file.is_all_head() { file.head.len() + 1 } else { CHUNK_BYTES };
        // Cut short, `1,250` would show a decimal comma.
        let last_break = memchr::memrchr2(b'\n', b'\r', &file.head).filter(|_| !file.is_all_head());
        let lines = &file.head[..last_break.unwrap_or(file.head.len())];
        let parser = match syntax {
            Syntax::Json => Parser::Json(Splitter::new(file.reader)),
            Syntax::Csv => Parser::Csv(Box::new(RowReader::new(file.reader, csv::sniff(lines)))),
        };
        Self { syntax, checksum: file.checksum, chunk_bytes, parser: Some(parser), records_read: 0 }
    }
}

impl Iterator for Container {
    type Item = Result<Chunk, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let content = match self.parser.as_mut()? {
            Parser::Json(splitter) => splitter.next(self.chunk_bytes).transpose()?.map(Content::Json),
            Parser::Csv(reader) => reader.next(self.chunk_bytes).transpose()?.map(Content::Csv),
        };
        let chunk = content.map(|content| Chunk { content, before: self.records_read });
        match &chunk {
            Ok(chunk) => self.records_read += chunk.records() as u64,
            Err(_) => self.parser = None,
        }
        Some(chunk)
    }
}

/// Records that are not parsed yet, so that any thread can parse them.
pub struct Chunk {
    content: Content,
    /// How many of the file's records come before these.
    before: u64,
}

enum Content {
    Json(Slices),
    Csv(CsvRows),
}

/// One record, and where it stands.
pub struct Located<'a> {
    pub line: u64,
    /// Its place among the file's records, from 1.
    pub index: u64,
    /// The value, or why there is none and the text that was there.
    pub value: Result<Json<'a>, (ReadError, Cow<'a, str>)>,
    pub decimal: Decimal,
    /// The columns of its file that show a decimal comma.
    pub comma_columns: &'a [String],
    /// True for a CSV row, which has no types.
    pub all_text: bool,
    /// Not UTF-8, and read as Windows-1252.
    pub guessed_encoding: bool,
}

impl Chunk {
    pub fn records(&self) -> usize {
        match &self.content {
            Content::Json(slices) => slices.records.len(),
            Content::Csv(rows) => rows.rows.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.content {
            Content::Json(slices) => slices.bytes.len(),
            Content::Csv(rows) => rows.rows.iter().map(|(row, _)| row.as_slice().len() + 16 * row.len() + 100).sum(),
        }
    }

    /// How many of them are plainly no records, going by their shape alone.
    pub fn junk(&self) -> usize {
        match &self.content {
            Content::Json(slices) => {
                slices.records.iter().filter(|(at, _)| at.len() < 8 || slices.bytes[at.start] != b'{').count()
            }
            Content::Csv(rows) => rows.rows.iter().filter(|(row, _)| row.len() < rows.header.len().max(2)).count(),
        }
    }

    pub fn parse(&self) -> impl Iterator<Item = Located<'_>> {
        (0..self.records()).zip(self.before + 1..).map(|(at, index)| match &self.content {
            Content::Json(slices) => {
                let (range, line) = &slices.records[at];
                json_record(&slices.bytes[range.clone()], *line, index)
            }
            Content::Csv(rows) => csv_record(rows, at, index),
        })
    }
}

fn json_record(bytes: &[u8], line: u64, index: u64) -> Located<'_> {
    let text = decode_text(bytes);
    let value = match &text {
        Cow::Borrowed(text) => Json::parse(text),
        Cow::Owned(text) => Json::parse(text).map(Json::into_owned),
    };
    let guessed_encoding = matches!(text, Cow::Owned(_)) && value.is_ok();
    let value = value.map_err(|error| (ReadError::new(error.cause, error.line.map(|within| line + within - 1)), text));
    Located { line, index, value, decimal: Decimal::Point, comma_columns: &[], all_text: false, guessed_encoding }
}

fn csv_record(rows: &CsvRows, at: usize, index: u64) -> Located<'_> {
    let (row, line) = &rows.rows[at];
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
    let guessed_encoding = str::from_utf8(row.as_slice()).is_err();
    let (decimal, comma_columns) = (rows.dialect.decimal, &*rows.dialect.comma_columns);
    Located { line: *line, index, value, decimal, comma_columns, all_text: true, guessed_encoding }
}
