//! The plan joined to its records: one observation for each planned run and measure.

mod attempts;
mod ballots;
mod copies;
mod counted;
mod export;
mod gaps;
mod grid;
mod judges;
mod locate;
mod metrics;
mod observation;
mod offers;
mod pairs;
mod panel;
mod plan;
mod recorded;
mod repeats;
mod retried;
mod scores;
mod series;
mod shown;
mod similar;
mod subset;
mod tags;
mod verdicts;

pub use attempts::CHOOSE_ERRORS;
pub use counted::{Counted, NoGap};
pub use export::export;
pub use gaps::reasons;
pub use grid::{CellRuns, Grid};
pub use judges::{Coverage, UNNAMED, judge_of, own_judges};
pub use pairs::{Ballots, PairOutcome, PairSet, Votes};
pub use scores::is_runs_own;
pub use series::Series;
pub use shown::Shown;
pub use subset::Subset;
