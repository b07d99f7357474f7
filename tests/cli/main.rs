//! The one integration-test binary: each further one would link Polars again.

mod blind;
mod claims;
mod counting;
mod dialects;
mod docs_mcp;
mod faults;
mod harnesses;
mod judged;
mod layout;
mod outputs;
mod page;
mod properties;
mod reference;
mod rules;
mod sources;
mod support;
mod tables;
mod upgrade;
