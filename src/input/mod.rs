//! A config's sources to typed records: finding the files, reading them, and mapping their fields to ours.

mod beside;
mod files;
mod found;
pub mod harness;
mod head;
pub mod mapping;
mod partitions;
mod pattern;
mod plain;
mod reader;
mod reread;
mod skipped;
mod survey;
mod validate;

pub use files::{find, find_folders, search};
pub use found::Found;
pub use reader::{Declared, FileInfo, Location, Reader, Sink, Work};
pub use survey::{Survey, recognise};
pub use validate::Validator;
