//! Stored tables to the report that they give.

use crate::count::Counted;
use crate::domain::Benchmark;
use crate::error::Result;
use crate::finding::Collector;
use crate::gate::{self, Report};
use crate::store::{Records, Tables};

pub fn assess(benchmark: Benchmark, tables: Tables) -> Result<(Records, Report)> {
    tables.verify()?;
    let (records, mut found) = (Records::load(tables)?, Collector::new(&benchmark.waivers));
    let counted = Counted::new(&benchmark, &records, &mut found)?;
    let report = gate::assess(benchmark, &records, counted, found)?;
    Ok((records, report))
}
