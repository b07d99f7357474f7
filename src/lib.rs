//! Turns stored benchmark results into figures, charts and a README table, and refuses incomplete data.
//!
//! The product is the command line, which [`run`] runs. The interval behind every published mean
//! is available as [`estimate`].
//!
//! Each module uses only those listed before it.

mod error;
mod limits;
mod text;

mod stats;

mod finding;

mod secret;

mod json;

mod container;

mod domain;

mod config;

mod input;

mod store;

mod query;

mod count;

mod figures;

mod gate;

mod render;

mod build;

mod publish;

mod blind;
mod init;

mod cli;

pub use cli::run;
pub use stats::{Confidence, Estimate, Scale, estimate};
