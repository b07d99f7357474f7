//! What changed between two builds, and over several.

mod between;
mod builds;
mod cells;
mod harness;
mod settings;
mod trend;
mod unmapped;
mod usage;
mod verdict;
mod win_rates;

pub use between::{Diff, Prompts, between};
pub use builds::{Both, Build, Direction, Setting, Shift};
pub use cells::{CellChange, Change, Moved};
pub use trend::{Course, Drafts, Point, Trend};
pub use usage::Taken;
pub use verdict::{Doubt, Gate, Limit};
pub use win_rates::WinRate;
