//! The Parquet tables: their schemas, writing and reading. The only user of arrow and parquet.

mod answers;
mod batch;
mod builder;
mod column;
mod data_hash;
mod encode;
mod excerpts;
mod file;
mod labels;
mod layout;
mod own;
mod read;
mod records;
mod seal;
mod slim;
mod table;
mod tables;
mod write;

pub use answers::Answer;
pub use batch::{Batch, Counts};
pub use column::Column;
pub use excerpts::{Excerpt, Rationale};
pub use file::Destination;
pub use layout::TableLayout;
pub use records::{Keys, Records, Runs};
pub use slim::Kept;
pub use table::{Kind, Table};
pub use tables::{Tables, Unkept, is_slim_table, was_written_by_us};
pub use write::{Fill, Writers};
