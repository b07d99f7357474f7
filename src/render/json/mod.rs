//! JSON for programs.

mod cell;
mod summary;
mod write;

pub use summary::{ClaimEntry, EDITION, FORMAT_VERSION, claims, edition_mark, summary, unabridged};
pub use write::{pretty, rounded};
