//! What follows from the observations: summaries, contrasts, the judges' habits, and changes between builds.

mod all;
mod amounts;
mod cells;
mod compare;
mod contrast;
pub mod diff;
mod evidence;
pub mod judging;
mod named;
mod outlook;
mod preferences;
mod ranks;
mod ratios;
mod repeats;
mod scores;
mod tally;
mod trial;

pub use all::Figures;
pub use amounts::{Interval, Marked, Spread, Usage};
pub use cells::{CellFigures, CellId, Rank, Summary};
pub use compare::Comparison;
pub use contrast::{Inference, Side};
pub use evidence::EvidenceFigures;
pub use named::Named;
pub use outlook::Outlook;
pub use preferences::Pairwise;
pub use ratios::Ratio;
pub use repeats::replayed;
pub use scores::Score;
pub use tally::Tally;
pub use trial::{FailureRates, Question, Test, Trial, Undercut};
