//! A raw record to one of ours: the source's `schema`, `jq` and `fields`, and the search for secrets.

mod asserts;
mod cells;
mod comparisons;
mod copies;
mod decimals;
mod defaults;
mod echoes;
mod filled;
mod flags;
mod formulas;
mod grades;
pub mod guess;
mod halves;
mod literals;
mod lost;
mod mapper;
mod mishaps;
mod moved;
mod nested;
mod paths;
mod provenance;
mod record;
mod replies;
pub(super) mod screen;
mod shape;
mod showings;
mod sides;
mod slips;
mod trials;
mod unnamed;
mod unread;
mod watch;

pub use cells::Cells;
pub use lost::is_figure;
pub use mapper::Mapper;
pub use provenance::{Kept, Provenance};
pub use record::{
    IS_TRUE, Likeness, Owner, deleting_path, is_an_outage, is_error, says_failed, says_lower_is_better,
    sign_of_failure, tells_of_a_failed_call,
};
pub use shape::merge;
pub use unnamed::failures;
