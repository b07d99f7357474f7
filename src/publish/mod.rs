//! Keeps users' files in step with the data: their marked blocks, and the text around them.

mod badges;
mod blocks;
mod check;
mod earlier;
mod file;
mod guard;
mod markers;
mod markup;
mod opening;
mod owners;
mod prose;
mod published;
mod quote;
mod search;
mod stale;
mod unrefreshed;
mod vocabulary;
mod wider;

pub use check::{check, check_guard, check_stored};
pub use file::replace;
pub use published::refresh;
