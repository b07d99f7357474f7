//! One pass over a `.json` log that keeps its header and notes where each sample lies.
//!
//! A JSON parser will not do: it tells no offsets, and stops at the bare `NaN` that Inspect writes.

use std::io::BufRead;

use memchr::{memchr_iter, memchr2};

use crate::container::decode_text;
use crate::error::ReadError;
use crate::json::Json;
use crate::limits::DOCUMENT_BYTES;

pub struct Outline {
    pub header: Json<'static>,
    pub samples: Vec<Span>,
}

/// Where a value lies in the text.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u64,
    pub bytes: usize,
    pub line: u64,
}

impl Span {
    /// Moves an error from its line in the value to its line in the file.
    pub fn place(self, error: ReadError) -> ReadError {
        ReadError::new(error.cause, Some(self.line + error.line.unwrap_or(1).saturating_sub(1)))
    }
}

/// The header has those of the log's keys that are `wanted`.
pub fn outline(reader: impl BufRead, wanted: &[&str]) -> Result<Outline, ReadError> {
    let mut text = Scanner { reader, at: 0, line: 1 };
    let (mut header, mut samples) = (Vec::new(), Vec::new());
    text.each(*b"{}", |text| {
        let Json::Text(key) = text.parse()? else { return Err(text.invalid("a key")) };
        text.expect(b':')?;
        if key == "samples" && text.peek()? == Some(b'[') {
            text.each(*b"[]", |text| text.pass(|_| {}).map(|sample| samples.push(sample)))
        } else if wanted.contains(&&*key) {
            text.parse().map(|value| header.push((key, value)))
        } else {
            text.pass(|_| {}).map(drop)
        }
    })?;
    match text.peek()? {
        None => Ok(Outline { header: Json::Object(header), samples }),
        Some(_) => Err(text.invalid("nothing after the log")),
    }
}

struct Scanner<R> {
    reader: R,
    at: u64,
    line: u64,
}

impl<R: BufRead> Scanner<R> {
    /// Moves on, a buffer at a time, until `end` finds a place in one. False if the text ends first.
    fn until(&mut self, mut end: impl FnMut(&[u8]) -> Option<usize>) -> Result<bool, ReadError> {
        loop {
            let buffer = self.reader.fill_buf()?;
            let found = end(buffer);
            let length = found.unwrap_or(buffer.len());
            self.line += memchr_iter(b'\n', &buffer[..length]).count() as u64;
            self.at += length as u64;
            self.reader.consume(length);
            if found.is_some() || length == 0 {
                return Ok(found.is_some());
            }
        }
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>, ReadError> {
        self.until(|buffer| buffer.iter().position(|byte| !byte.is_ascii_whitespace()))?;
        Ok(self.reader.fill_buf()?.first().copied())
    }

    fn expect(&mut self, sign: u8) -> Result<(), ReadError> {
        match self.peek()? {
            Some(next) if next == sign => {
                self.reader.consume(1);
                self.at += 1;
                Ok(())
            }
            Some(_) => Err(self.invalid(&format!("`{}`", char::from(sign)))),
            None => Err(self.cut_off()),
        }
    }

    /// Has `member` read each entry of an object, or each item of a list.
    fn each(
        &mut self,
        [open, close]: [u8; 2],
        mut member: impl FnMut(&mut Self) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        self.expect(open)?;
        if self.peek()? != Some(close) {
            member(self)?;
            while self.peek()? == Some(b',') {
                self.expect(b',')?;
                member(self)?;
            }
        }
        self.expect(close)
    }

    /// Passes over one value, which `see` is shown in pieces. Only its brackets and quotes are read.
    fn pass(&mut self, mut see: impl FnMut(&[u8])) -> Result<Span, ReadError> {
        self.peek()?;
        let (start, line, mut nesting, mut bytes) = (self.at, self.line, Nesting::default(), 0);
        let ended = self.until(|buffer| {
            let end = nesting.end(buffer);
            let piece = &buffer[..end.unwrap_or(buffer.len())];
            see(piece);
            bytes += piece.len();
            end.or((bytes > DOCUMENT_BYTES).then_some(0))
        })?;
        if bytes > DOCUMENT_BYTES {
            let cause = format!("a part of the log is larger than the limit of {} MiB", DOCUMENT_BYTES >> 20);
            return Err(ReadError::new(cause, Some(line)));
        }
        if ended { Ok(Span { start, bytes, line }) } else { Err(self.cut_off()) }
    }

    fn parse(&mut self) -> Result<Json<'static>, ReadError> {
        let mut bytes = Vec::new();
        let span = self.pass(|piece| bytes.extend_from_slice(piece))?;
        Json::parse(&decode_text(&bytes)).map(Json::into_owned).map_err(|error| span.place(error))
    }

    fn invalid(&self, expected: &str) -> ReadError {
        ReadError::new(format!("not valid JSON: expected {expected}"), Some(self.line))
    }

    fn cut_off(&self) -> ReadError {
        ReadError::new("the JSON is cut off", Some(self.line))
    }
}

/// How far into a value the buffers so far have led.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    /// The last buffer ended in a backslash.
    escaped: bool,
}

impl Nesting {
    /// Where the sign that follows the value stands, if it is in this buffer.
    fn end(&mut self, buffer: &[u8]) -> Option<usize> {
        let mut at = usize::from(std::mem::take(&mut self.escaped));
        while at < buffer.len() {
            if self.in_string {
                at += memchr2(b'"', b'\\', &buffer[at..])?;
            }
            match buffer[at] {
                b'\\' if self.in_string => at += 1,
                b'"' => self.in_string = !self.in_string,
                b',' | b':' | b'}' | b']' if self.depth == 0 => return Some(at),
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at += 1;
        }
        self.escaped = at > buffer.len();
        None
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    const LOG: &str = r#"{"status": "a\\", "x": [{"samples": [1]}, "]\"}"],
        "samples": [{"id": "\"],", "score": NaN},
        {"id": [2]}], "eval": {"task": "t"}}"#;

    #[test]
    fn the_header_and_samples_are_found_wherever_a_buffer_ends() {
        for size in 1..LOG.len() {
            let log = outline(BufReader::with_capacity(size, LOG.as_bytes()), &["status", "eval"]).unwrap();
            assert_eq!(log.header.to_text(), r#"{"eval":{"task":"t"},"status":"a\\"}"#);
            let samples = Vec::from_iter(log.samples.iter().map(|it| (it.line, &LOG[it.start as usize..][..it.bytes])));
            assert_eq!(samples, [(2, r#"{"id": "\"],", "score": NaN}"#), (3, r#"{"id": [2]}"#)]);
        }
    }

    #[test]
    fn a_log_that_is_cut_anywhere_or_goes_on_is_refused() {
        for end in 0..LOG.len() {
            assert!(outline(&LOG.as_bytes()[..end], &[]).is_err_and(|error| error.cause.contains("cut off")), "{end}");
        }
        assert!(outline(format!("{LOG}\n{{}}").as_bytes(), &[]).is_err_and(|error| error.line == Some(4)));
    }
}
