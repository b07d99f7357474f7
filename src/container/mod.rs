//! Opens a file as located records, whatever holds them: JSON, JSON Lines, CSV, YAML or an archive.

pub mod archive;
pub mod csv;
mod decode;
mod document;
pub mod split;
mod stream;

pub use decode::{Checksum, Decoded, decode_text, read_text};
pub use document::{from_yaml, read_document, read_schema};
pub use stream::{Chunk, Container, Located, Syntax, open};
