//! JSON for programs.

mod cell;
mod summary;
mod write;

pub use summary::{ClaimEntry, FORMAT_VERSION, claims, summary};
pub use write::pretty;
