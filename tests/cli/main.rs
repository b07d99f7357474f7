//! The one integration-test binary: each further one would link Polars again.

mod blind;
mod blocks;
mod claims;
mod containers;
mod counting;
mod dialects;
mod docs_mcp;
mod faults;
mod figures;
mod harnesses;
mod init;
mod judged;
mod layout;
mod outputs;
mod page;
mod properties;
mod reference;
mod releases;
mod repeats;
mod rules;
mod shapes;
mod slim;
mod sources;
mod support;
mod tables;
mod upgrade;
