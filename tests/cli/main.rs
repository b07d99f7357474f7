//! The one integration-test binary: each further one would link Polars again.

mod claims;
mod harnesses;
mod page;
mod support;
