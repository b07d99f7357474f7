//! What changed between two builds.

mod between;
mod builds;
mod cells;
mod settings;
mod win_rates;

pub use between::{Diff, Prompts, between};
pub use builds::{Both, Build, Direction, Shift};
pub use cells::{CellChange, Change};
pub use win_rates::WinRate;
