//! Turns a parsed query into a Polars frame that holds DuckDB's result.
//!
//! Polars' own SQL planner gives other results for ordinary queries, so the plan is made here, one
//! clause at a time. A form that is not named here is refused.

mod aggregate;
mod functions;
mod join;
mod parts;
mod planner;
mod query;
mod scalar;
mod scope;
mod select;
mod types;
mod window;

pub use planner::{Planner, Provenance, Stop};
