//! Opens a file as UTF-8, through gzip, zstd and UTF-16, and hashes its bytes on the way.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::ReadError;
use crate::limits::{DOCUMENT_BYTES, EXPANSION_FLOOR, EXPANSION_RATIO};

/// How much of a file is looked at to tell what it is.
const HEAD: u64 = 64 * 1024;

type Bytes = Box<dyn Read + Send>;

pub struct Decoded {
    /// The start of the decoded text; `reader` yields it too.
    pub head: Vec<u8>,
    pub reader: Bytes,
    pub checksum: Checksum,
}

/// The hash and size of what has been read from the file so far.
#[derive(Clone)]
pub struct Checksum(Arc<Mutex<(Option<blake3::Hasher>, u64)>>);

impl Checksum {
    fn new() -> Self {
        Self(Arc::new(Mutex::new((Some(blake3::Hasher::new()), 0))))
    }

    /// Of a whole file, whatever it holds.
    pub fn of(path: &Path) -> Result<Self, ReadError> {
        let checksum = Self::new();
        let file = Hashing(Box::new(File::open(path)?), checksum.clone());
        io::copy(&mut BufReader::with_capacity(HEAD as usize, file), &mut io::sink())?;
        Ok(checksum)
    }

    /// From now on it only counts, and gives no hash.
    pub fn stop_hashing(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).0 = None;
    }

    pub fn finish(&self) -> (Option<blake3::Hash>, u64) {
        let state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (state.0.as_ref().map(blake3::Hasher::finalize), state.1)
    }
}

impl Decoded {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        // Opening a pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(ReadError::new("not a regular file", None));
        }
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        // A harness may still be appending, so the file ends where it ended when it was opened.
        Self::new(Box::new(file.take(size)), size)
    }

    pub fn new(raw: Bytes, size: u64) -> Result<Self, ReadError> {
        let checksum = Checksum::new();
        let (mut head, mut rest) = peek(Box::new(Hashing(raw, checksum.clone())))?;
        let left = allowance(size);
        match head[..] {
            [0x1F, 0x8B, ..] => {
                let inner = flate2::read::MultiGzDecoder::new(Cursor::new(head).chain(rest));
                (head, rest) = peek(Box::new(Bounded { inner, left }))?;
            }
            // `pzstd` starts with a frame that is to be skipped.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                let inner = zstd::Decoder::new(Cursor::new(head).chain(rest))?;
                (head, rest) = peek(Box::new(Bounded { inner, left }))?;
            }
            _ => {}
        }
        // A byte-order mark is the library's to read. Only UTF-16 without one must be told from its zeros.
        let unmarked = match head[..] {
            [1..=0x7F, 0, _, 0, ..] => Some(UTF_16LE),
            [0, 1..=0x7F, 0, _, ..] => Some(UTF_16BE),
            _ => None,
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(unmarked).utf8_passthru(true).strip_bom(true);
        let (head, rest) = peek(Box::new(decoder.build(Cursor::new(head).chain(rest))))?;
        if let Some(kind) = binary_kind(&head) {
            return Err(ReadError::new(format!("this is {kind}, not JSON or CSV text"), None));
        }
        Ok(Self { reader: Box::new(Cursor::new(head.clone()).chain(rest)), head, checksum })
    }

    /// Whether `head` is the whole text.
    pub fn is_all_head(&self) -> bool {
        self.head.len() < HEAD as usize
    }

    /// The whole text, for files that cannot be read a record at a time.
    pub fn into_text(self) -> Result<String, ReadError> {
        let mut bytes = Vec::new();
        self.reader.take(DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > DOCUMENT_BYTES {
            return Err(ReadError::new(format!("larger than the limit of {} MiB", DOCUMENT_BYTES >> 20), None));
        }
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| decode_text(error.as_bytes()).into_owned()))
    }
}

/// How far a compressed file of this size may expand.
pub(super) fn allowance(size: u64) -> u64 {
    size.saturating_mul(EXPANSION_RATIO).max(EXPANSION_FLOOR)
}

pub(super) fn past_allowance() -> String {
    format!("it expands past the limit of {EXPANSION_RATIO} times its size")
}

/// A whole file as text with LF line ends.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let text = Decoded::open(path)?.into_text()?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

/// Borrowed if the bytes are UTF-8; otherwise they are taken for Windows-1252.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8
        .decode_without_bom_handling_and_without_replacement(bytes)
        .unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(bytes).0)
}

fn binary_kind(head: &[u8]) -> Option<&'static str> {
    match head {
        [b'P', b'K', 3, 4, ..] => Some("a zip archive or a spreadsheet workbook"),
        [b'P', b'A', b'R', b'1', 0..0x20, ..] => Some("a Parquet file"),
        _ if head.iter().take(16).any(|&b| b == 0) => Some("binary data"),
        _ => None,
    }
}

fn peek(mut source: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut head = Vec::with_capacity(HEAD as usize);
    source.by_ref().take(HEAD).read_to_end(&mut head)?;
    Ok((head, source))
}

struct Hashing(Bytes, Checksum);

impl Read for Hashing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let mut state = self.1.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(hasher) = &mut state.0 {
            hasher.update(&buffer[..length]);
        }
        state.1 += length as u64;
        Ok(length)
    }
}

/// Fails, rather than ends, when too much has been read.
struct Bounded<R> {
    inner: R,
    left: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.left.checked_sub(length as u64);
        self.left = left.ok_or_else(|| io::Error::other(past_allowance() + "; decompress it first"))?;
        Ok(length)
    }
}
