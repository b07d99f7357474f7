//! How far the judges can be trusted.

mod agreement;
mod judges;
mod progress;
mod validation;
mod versions;

use serde::Serialize;

pub use agreement::Agreement;
pub use judges::{JudgeFigures, Position, Share, ShownFirst};
pub use progress::{Progress, Split};
pub use validation::{Disagreement, Validation};

use crate::count::Counted;
use crate::domain::Benchmark;
use crate::store::Records;

/// Each field that is not skipped is a key of `summary.json`.
#[derive(Debug, Serialize)]
pub struct Judging {
    pub judges: Vec<JudgeFigures>,
    pub agreement: Vec<Agreement>,
    pub validation: Vec<Validation>,
    pub judging_progress: Vec<Progress>,
    pub panel_splits: Vec<Split>,
    /// The widest first. The tables hold them for programs.
    #[serde(skip)]
    pub disagreements: Vec<Disagreement>,
}

impl Judging {
    pub fn new(benchmark: &Benchmark, counted: &Counted, records: &Records) -> Self {
        Self {
            judges: judges::all(benchmark, counted, records),
            agreement: agreement::all(counted),
            validation: validation::all(counted),
            judging_progress: progress::all(benchmark, counted),
            panel_splits: progress::splits(counted),
            disagreements: validation::disagreements(counted),
        }
    }
}
