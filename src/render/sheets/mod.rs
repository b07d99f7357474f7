//! The tables, as values that every format shares.

mod amounts;
mod comparisons;
mod details;
mod headline;
mod judged;
mod parts;

pub use amounts::{costs, latency};
pub use comparisons::{comparisons, headline_comparisons};
pub use details::{categories, completeness, distribution, evidence, scores};
pub use headline::{headline, other_metrics};
pub use judged::{agreement, judges, preferences};
pub use parts::{Width, against_baseline, score_text};
