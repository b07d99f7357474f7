//! Pure functions on numbers. `docs/method.md` gives the formulas.

pub mod agreement;
mod association;
mod beta;
mod bounded;
mod clustered;
mod describe;
mod design;
mod exact;
mod gaffke;
mod level;
mod passes;
mod power;
mod stratified;
#[cfg(test)]
mod vectors;

pub use association::{TwoByTwo, correlation_within, mantel_haenszel, mean_test};
pub use bounded::{Estimate, Scale, estimate};
pub use describe::{Sorted, mean, median, sample_sd};
pub use design::Design;
pub use exact::{holm, median_ranks, sign_test};
pub use level::{Confidence, Tails};
pub use passes::{PassRates, pass_curve};
pub use power::Power;
pub use stratified::Stratified;
