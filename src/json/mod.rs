//! JSON values, and what can be done with one: reading scalars and times, jq, and JSON Schema.

pub mod jq;
mod names;
pub mod printed;
mod repair;
pub mod scalar;
pub mod schema;
pub mod time;
mod value;

pub use value::Json;
