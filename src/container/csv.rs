//! CSV as spreadsheets save it: any delimiter, a title above the header, empty rows.

use std::cmp::Reverse;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::decode_text;
use crate::error::ReadError;
use crate::json::scalar::{self, Decimal};
use crate::limits::RECORD_BYTES;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: u8,
    /// Rows with text in them that stand above the header.
    pub title_rows: usize,
    /// Going by the delimiter alone.
    pub decimal: Decimal,
    /// The columns with a cell such as `0,5`. Only the mapping knows which of them hold numbers.
    pub comma_columns: Arc<[String]>,
    /// Whether spaces follow the delimiter, as in a file that was typed.
    pub padded: bool,
}

/// Tells the dialect from the start of a file.
pub fn sniff(head: &[u8]) -> Dialect {
    let (dialect, padded) = sniff_as_written(head);
    if !padded {
        return dialect;
    }
    // A quote after a space opens no cell, so the rows look different without the spaces.
    let mut padding = Padding::new(dialect.delimiter);
    let tight: Vec<u8> = head.iter().copied().filter(|&byte| !padding.holds(byte)).collect();
    Dialect { padded, ..sniff_as_written(&tight).0 }
}

/// Also whether the first row, or the header, has a space after every delimiter.
fn sniff_as_written(head: &[u8]) -> (Dialect, bool) {
    let sample = |delimiter: u8| -> Vec<ByteRecord> {
        let rows = reader(head, delimiter).into_byte_records().map_while(Result::ok);
        rows.filter(|row| filled(row) > 0).take(200).collect()
    };
    // How many rows have the commonest number of columns, and that number.
    let shape = |rows: &[ByteRecord]| -> (usize, usize) {
        let alike = |width: usize| rows.iter().filter(|row| row.len() == width).count();
        rows.iter().map(ByteRecord::len).filter(|&width| width > 1).map(|w| (alike(w), w)).max().unwrap_or((0, 1))
    };
    // The right delimiter leaves the fewest other rows. A wrong one may find many alike, in a table within an answer.
    let (delimiter, rows) = [b'|', b'\t', b';', b',']
        .map(|delimiter| (delimiter, sample(delimiter)))
        .into_iter()
        .max_by_key(|(_, rows)| {
            let (alike, width) = shape(rows);
            (alike > 0, Reverse(rows.len() - alike), alike, width)
        })
        .unwrap_or_default();
    let width = shape(&rows).1;
    let fullest = rows.iter().filter(|row| row.len() == width).map(filled).max().unwrap_or(1);
    let is_header = |row: &ByteRecord| row.len() >= width && filled(row) + 1 >= fullest && filled(row) * 2 > fullest;
    let title_rows = rows.iter().take(20).position(is_header).unwrap_or(0);
    let decimal = match delimiter {
        b';' => Decimal::Unsure,
        b',' => Decimal::CommaSeparated,
        _ => Decimal::Point,
    };
    let shows_comma = |column: usize| {
        // In a row of another width, the cells may have shifted.
        let cells = rows.iter().skip(title_rows + 1).filter(|row| row.len() == width).filter_map(|row| row.get(column));
        cells.map(decode_text).any(|cell| scalar::shows_decimal_comma(&cell))
    };
    let header = rows.get(title_rows).map(names).unwrap_or_default();
    let comma_columns = (0..header.len()).filter(|&at| shows_comma(at)).map(|at| header[at].clone()).collect();
    let is_padded = |row: &ByteRecord| row.len() > 1 && row.iter().skip(1).all(|cell| cell.starts_with(b" "));
    let padded =
        rows.get(title_rows).is_some_and(is_padded) || rows.first().is_some_and(|row| row.len() > 2 && is_padded(row));
    (Dialect { delimiter, title_rows, decimal, comma_columns, padded: false }, padded)
}

/// Finds the spaces at the start of a cell, a byte at a time.
struct Padding {
    delimiter: u8,
    quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Start,
    Bare,
    Quoted,
    Closed,
}

impl Padding {
    fn new(delimiter: u8) -> Self {
        Self { delimiter, quoting: Quoting::Start }
    }

    fn holds(&mut self, byte: u8) -> bool {
        self.quoting = match (self.quoting, byte) {
            (Quoting::Start, b' ') => return true,
            (Quoting::Quoted, b'"') => Quoting::Closed,
            (Quoting::Quoted, _) | (Quoting::Start | Quoting::Closed, b'"') => Quoting::Quoted,
            _ if [self.delimiter, b'\n', b'\r'].contains(&byte) => Quoting::Start,
            _ => Quoting::Bare,
        };
        false
    }
}

fn reader<R: Read>(input: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

fn filled(row: &ByteRecord) -> usize {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
}

/// Some rows, each with the line it starts on.
pub struct CsvRows {
    pub header: Arc<[String]>,
    pub rows: Vec<(ByteRecord, u64)>,
    pub dialect: Dialect,
}

pub struct RowReader<R> {
    reader: Reader<LfLines<R>>,
    dialect: Dialect,
    header: Option<(ByteRecord, Arc<[String]>)>,
    failure: Option<ReadError>,
}

impl<R: Read> RowReader<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        let padding = dialect.padded.then(|| Padding::new(dialect.delimiter));
        let lines = LfLines { input: BufReader::new(input), padding, last: b'\n', since_row: 0, exhausted: false };
        Self { reader: reader(lines, dialect.delimiter), dialect, header: None, failure: None }
    }

    /// About `size` bytes of rows, or `None` at the end.
    pub fn next(&mut self, size: usize) -> Result<Option<CsvRows>, ReadError> {
        let mut rows = Vec::new();
        let mut taken = 0;
        while taken < size && self.failure.is_none() {
            match (self.row(), &self.header) {
                (Err(failure), _) => self.failure = Some(failure),
                (Ok(None), _) => break,
                (Ok(Some(_)), None) if self.dialect.title_rows > 0 => self.dialect.title_rows -= 1,
                (Ok(Some((row, _))), None) => self.header = Some((row.clone(), names(&row))),
                // Files joined with `cat` repeat their header.
                (Ok(Some((row, _))), Some((header, _))) if row == *header => {}
                (Ok(Some(row)), _) => {
                    taken += row.0.as_slice().len() + 16 * row.0.len() + 100;
                    rows.push(row);
                }
            }
        }
        match &self.header {
            // The rows before a failure are delivered first.
            Some((_, header)) if !rows.is_empty() => {
                Ok(Some(CsvRows { header: header.clone(), rows, dialect: self.dialect.clone() }))
            }
            _ => self.failure.take().map_or(Ok(None), Err),
        }
    }

    fn row(&mut self) -> Result<Option<(ByteRecord, u64)>, ReadError> {
        let mut row = ByteRecord::new();
        loop {
            let start = self.reader.position().line();
            self.reader.get_mut().since_row = 0;
            if !self
                .reader
                .read_byte_record(&mut row)
                .map_err(|error| ReadError::new(error.to_string(), Some(start)))?
            {
                return Ok(None);
            }
            // The input always ends in a line break, so only an open quote reads past it.
            if self.reader.get_ref().exhausted {
                return Err(ReadError::new(
                    "a quote is never closed, so the rest of the file is one cell",
                    Some(start),
                ));
            }
            if filled(&row) > 0 {
                let breaks = memchr::memchr_iter(b'\n', row.as_slice()).count() as u64;
                return Ok(Some((row, self.reader.position().line().saturating_sub(breaks + 1))));
            }
        }
    }
}

fn names(header: &ByteRecord) -> Arc<[String]> {
    let name = |(i, cell): (usize, &[u8])| match decode_text(cell).trim() {
        "" => format!("column_{}", i + 1),
        name => name.to_owned(),
    };
    let width = header.len() - header.iter().rev().take_while(|cell| cell.trim_ascii().is_empty()).count();
    header.iter().take(width).enumerate().map(name).collect()
}

/// Gives every line an LF end, so that line numbers and cells do not depend on the platform.
struct LfLines<R> {
    input: BufReader<R>,
    padding: Option<Padding>,
    last: u8,
    since_row: usize,
    exhausted: bool,
}

impl<R: Read> Read for LfLines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.since_row > RECORD_BYTES {
            return Err(io::Error::other(format!("a row is larger than the limit of {} MiB", RECORD_BYTES >> 20)));
        }
        let mut written = 0;
        while written == 0 && !out.is_empty() {
            let bytes = self.input.fill_buf()?;
            if bytes.is_empty() {
                self.exhausted = matches!(self.last, b'\n' | b'\r');
                (out[0], self.last) = (b'\n', b'\n');
                return Ok(usize::from(!self.exhausted));
            }
            let taken = bytes.len().min(out.len());
            for &byte in &bytes[..taken] {
                if !self.padding.as_mut().is_some_and(|padding| padding.holds(byte))
                    && (self.last, byte) != (b'\r', b'\n')
                {
                    out[written] = if byte == b'\r' { b'\n' } else { byte };
                    written += 1;
                }
                self.last = byte;
            }
            self.input.consume(taken);
        }
        self.since_row += written;
        Ok(written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_export_is_understood() {
        let text = b"Results, March;;\r\n;;\r\ntool;score;note\r\na;0,5;\"x\r\ny\"\r\n\r\nb;1;\r\nc;0;z";
        let dialect = sniff(text);
        let (decimal, comma_columns) = (Decimal::Unsure, ["score".to_owned()].into());
        assert_eq!(dialect, Dialect { delimiter: b';', title_rows: 1, decimal, comma_columns, padded: false });
        let rows = RowReader::new(&text[..], dialect).next(1 << 16).unwrap().unwrap();
        assert_eq!(*rows.header, ["tool", "score", "note"]);
        assert_eq!(rows.rows.iter().map(|row| row.1).collect::<Vec<_>>(), [4, 7, 8]);
        assert_eq!(&rows.rows[0].0[2], b"x\ny");
    }

    #[test]
    fn an_open_quote_is_an_error_after_the_rows_before_it() {
        let text = b"a,b\n1,2\n3,\"4\n5,6\n";
        let mut reader = RowReader::new(&text[..], sniff(text));
        assert_eq!(reader.next(1 << 16).unwrap().unwrap().rows.len(), 1);
        assert_eq!(reader.next(1 << 16).err().unwrap().line, Some(3));
    }
}
