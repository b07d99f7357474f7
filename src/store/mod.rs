//! The Parquet tables: their schemas, writing and reading. The only user of arrow and parquet.

mod answers;
mod batch;
mod cells;
mod column;
mod encode;
mod excerpts;
mod file;
mod names;
mod packed;
mod read;
mod records;
mod rows;
mod table;
mod tables;
mod write;

pub use answers::Answer;
pub use batch::{Batch, Counts};
pub use column::{Labels, Numbers};
pub use excerpts::{Excerpt, Rationale};
pub use file::Destination;
pub use records::{Keys, Records, Runs};
pub use rows::{RowGroup, Rows};
pub use table::{Kind, Table};
pub use tables::{Tables, was_written_by_us};
pub use write::Writers;

/// Goes up when an older release could no longer read the tables correctly.
pub const FORMAT_VERSION: u32 = 1;
/// The key in each file's footer.
const VERSION_KEY: &str = "bench-report.format_version";
