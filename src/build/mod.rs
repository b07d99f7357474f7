//! A build's steps, from a path on the command line to files on disk.

mod discover;
mod folder;
mod ingest;
mod job;
mod outputs;
mod pool;

pub use discover::{built_folder, jobs, slugs};
pub use folder::{OutputFolder, is_signed, open_tables, refuse_if_interrupted};
pub use ingest::{Ingested, Progress, ingest};
pub use job::Job;
pub use outputs::{OutputFile, outputs, possible_names};

use crate::domain::Benchmark;
use crate::error::Result;
use crate::figures::Counted;
use crate::finding::Collector;
use crate::gate::{self, Report};
use crate::store::Tables;

/// Works everything out from the tables alone.
pub fn assess(benchmark: Benchmark, tables: &Tables) -> Result<Report> {
    let mut found = Collector::new(&benchmark.waivers);
    let counted = Counted::new(&benchmark, tables, &mut found)?;
    gate::assess(benchmark, tables, counted, found)
}
