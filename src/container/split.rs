//! Finds where each record starts and ends in JSON Lines, an array, or objects one after another.
//!
//! Records are parsed later and in parallel. A broken one must not swallow its neighbours, so
//! this also finds where the next one begins.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::error::ReadError;
use crate::limits::RECORD_BYTES;

/// Some whole records, each with the line it starts on.
pub struct Slices {
    pub bytes: Vec<u8>,
    pub records: Vec<(Range<usize>, u64)>,
}

impl Slices {
    /// Up to the end of the last record, if all of that is UTF-8.
    pub fn as_utf8(&self) -> Option<&str> {
        let bytes = &self.bytes[..self.records.last()?.0.end];
        match encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes)? {
            Cow::Borrowed(text) => Some(text),
            Cow::Owned(_) => None,
        }
    }
}

pub struct Splitter<R> {
    reader: R,
    /// Read, but not yet part of a whole record.
    rest: Vec<u8>,
    ended: bool,
    line: u64,
    column: usize,
    open_lists: usize,
}

impl<R: Read> Splitter<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, rest: Vec::new(), ended: false, line: 1, column: 0, open_lists: 0 }
    }

    /// About `size` bytes of records, or `None` at the end.
    pub fn next(&mut self, size: usize) -> Result<Option<Slices>, ReadError> {
        loop {
            if self.ended && self.rest.is_empty() {
                return match std::mem::take(&mut self.open_lists) {
                    0 => Ok(None),
                    _ => Err(ReadError::new("the file is cut off: its list is never closed", Some(self.line))),
                };
            }
            let mut bytes = std::mem::take(&mut self.rest);
            // Doubling keeps the rescans of one long record linear.
            let wanted = size.max(bytes.len());
            bytes.reserve_exact(wanted);
            self.ended = self.reader.by_ref().take(wanted as u64).read_to_end(&mut bytes)? < wanted;
            let mut records = Vec::new();
            let used = self.split(&bytes, &mut records);
            let too_long = records.iter().find(|(range, _)| range.len() > RECORD_BYTES).map(|(_, line)| *line);
            if let Some(line) = too_long.or((bytes.len() - used > RECORD_BYTES).then_some(self.line)) {
                let cause = format!("a record is larger than the limit of {} MiB", RECORD_BYTES >> 20);
                return Err(ReadError::new(cause, Some(line)));
            }
            if records.is_empty() {
                bytes.drain(..used);
                self.rest = bytes;
            } else {
                self.rest = bytes[used..].to_vec();
                return Ok(Some(Slices { bytes, records }));
            }
        }
    }

    /// Returns how many bytes it has dealt with.
    fn split(&mut self, bytes: &[u8], records: &mut Vec<(Range<usize>, u64)>) -> usize {
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let rest = &bytes[at..];
            let mut length = 1;
            match byte {
                b'\n' => (self.line, self.column, at) = (self.line + 1, 0, at + 1),
                b' ' | b'\t' | b'\r' | b',' | 0x1A | 0x1E => {}
                b'[' => self.open_lists += 1,
                b']' if self.open_lists > 0 => self.open_lists -= 1,
                // Files joined with `cat` keep their byte-order marks.
                0xEF if rest.starts_with(b"\xEF\xBB\xBF") => length = 3,
                _ => {
                    let flat = flat_line(rest);
                    let Some(end) = flat.or_else(|| self.value_end(rest)) else { return at };
                    records.push((at..at + end, self.line));
                    if flat.is_none() {
                        self.line += memchr_iter(b'\n', &rest[..end]).count() as u64;
                    }
                    length = end;
                }
            }
            if byte != b'\n' {
                (self.column, at) = (self.column + length, at + length);
            }
        }
        at
    }

    /// The length of the value that starts `bytes`, or `None` if more must be read to tell.
    fn value_end(&self, bytes: &[u8]) -> Option<usize> {
        let end = match bytes[0] {
            b'{' => return self.object_end(bytes),
            b'"' if self.open_lists > 0 => string_end(bytes, 1).map(|end| end + usize::from(bytes[end] == b'"')),
            _ if self.open_lists > 0 => memchr3(b'\n', b',', b']', bytes),
            _ => memchr(b'\n', bytes),
        };
        end.or(self.ended.then_some(bytes.len()))
    }

    fn object_end(&self, bytes: &[u8]) -> Option<usize> {
        let mut open: Vec<u8> = Vec::new();
        // The first line that could be the next record, should this one turn out to be broken.
        let mut resume = None;
        let (mut at, mut previous, mut broken) = (0, 0, false);
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'\n' => {
                    let indent = bytes[at + 1..].iter().take_while(|b| matches!(b, b' ' | b'\t')).count();
                    match bytes.get(at + 1 + indent) {
                        Some(b'{') if indent <= self.column => {
                            let fits = matches!((previous, open.last()), (b':' | b'[', _) | (b',', Some(b'[')));
                            let first = *resume.get_or_insert(at);
                            if broken || !fits {
                                return Some(first);
                            }
                        }
                        Some(b']') if broken && indent < self.column => return Some(at),
                        _ => {}
                    }
                }
                _ if broken => {}
                b'"' => match string_end(bytes, at + 1) {
                    Some(end) if bytes[end] == b'"' => at = end,
                    Some(end) => (at, broken) = (end - 1, true),
                    None => break,
                },
                b'{' | b'[' => open.push(byte),
                b'}' | b']' => {
                    broken = open.pop() != Some(if byte == b'}' { b'{' } else { b'[' });
                    if open.is_empty() && !broken {
                        return Some(at + 1);
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                previous = byte;
            }
            at += 1;
        }
        self.ended.then(|| resume.unwrap_or(bytes.len()))
    }
}

/// The usual line of JSON Lines: an object with nothing nested, and another after it.
fn flat_line(bytes: &[u8]) -> Option<usize> {
    let close = memchr2(b'}', b'\n', bytes).filter(|_| bytes[0] == b'{')?;
    matches!(bytes[close..], [b'}', b'\n', b'{', ..] | [b'}', b'\r', b'\n', b'{', ..]).then_some(close + 1)
}

/// The closing quote, or the line break that shows the string to be cut off.
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at..] {
            [b'\\', b'\n', ..] => return Some(at + 1),
            [b'\\', ..] => at += 2,
            _ => return Some(at),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<(String, u64)> {
        let with_size = |size| {
            let mut splitter = Splitter::new(text.as_bytes());
            let mut all = Vec::new();
            while let Some(Slices { bytes, records }) = splitter.next(size).unwrap() {
                all.extend(
                    records.into_iter().map(|(at, line)| (String::from_utf8_lossy(&bytes[at]).into_owned(), line)),
                );
            }
            all
        };
        let whole = with_size(1 << 16);
        for size in 1..12 {
            assert_eq!(with_size(size), whole, "read {size} bytes at a time");
        }
        whole
    }

    fn lines(text: &str) -> Vec<u64> {
        split(text).into_iter().map(|(_, line)| line).collect()
    }

    #[test]
    fn every_layout_gives_its_records_and_lines() {
        assert_eq!(lines("{\"a\":1}\r\n\r\n{\"a\":{\"b\":\"}\"}}\r\n{}"), [1, 3, 4]);
        assert_eq!(lines("[\n  {\n    \"a\": [\n      {}\n    ]\n  },\n  {}\n]\n"), [2, 7]);
        assert_eq!(lines("{\n\"a\": [\n{},\n{}\n]\n}\n{}{}"), [1, 7, 7]);
        assert_eq!(split("[\"q,1\", 2]"), [("\"q,1\"".to_owned(), 1), ("2".to_owned(), 1)]);
    }

    #[test]
    fn a_record_cut_anywhere_leaves_its_neighbours_whole() {
        let record = r#"{"a": "x\"y", "b": [{"c": 1}, {"d": 2}], "e": 3}"#;
        for cut in 1..record.len() {
            for after in 1..=2 {
                let text = format!("{record}\n{}\n{}", &record[..cut], format!("{record}\n").repeat(after));
                let whole = split(&text).iter().filter(|(text, _)| text == record).count();
                assert_eq!(whole, 1 + after, "cut at {cut}");
            }
        }
    }

    #[test]
    fn a_bracket_of_the_wrong_kind_does_not_end_a_record() {
        assert_eq!(lines("{]8}\n{}\n{\"a\": [}, 1]}\n{}"), [1, 2, 3, 4]);
    }

    #[test]
    fn a_list_that_is_never_closed_is_an_error() {
        let mut splitter = Splitter::new(&b"[{}, {}"[..]);
        assert_eq!(splitter.next(64).unwrap().unwrap().records.len(), 2);
        assert!(splitter.next(64).is_err());
    }
}
