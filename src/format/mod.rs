//! Bytes to JSON values, whatever they mean: encodings, JSON, CSV, YAML, jq and JSON Schema.

pub mod archive;
pub mod csv;
mod decode;
mod document;
pub mod jq;
mod json;
mod repair;
pub mod scalar;
pub mod schema;
pub mod split;
mod stream;
pub mod time;

pub use decode::{Checksum, Input, decode_text, read_text};
pub use document::{from_yaml, read_document};
pub use json::Json;
pub use stream::{Chunk, Stream, Syntax};

/// Why a file, or one record of it, could not be read.
#[derive(Debug, Clone)]
pub struct ReadError {
    pub cause: String,
    pub line: Option<u64>,
}

impl ReadError {
    pub fn new(cause: impl Into<String>, line: Option<u64>) -> Self {
        Self { cause: cause.into(), line }
    }

    pub fn fatal(self, path: impl std::fmt::Display, remedy: &str) -> crate::error::Fatal {
        crate::error::Fatal::new(self.cause, remedy).at(path, self.line)
    }
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("cannot be read: {error}"), None)
    }
}
