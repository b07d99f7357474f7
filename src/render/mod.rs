//! Figures to text and pictures. Nothing here computes: every estimate arrives with its count,
//! its interval and its caveats.

pub mod badge;
mod caveats;
pub mod chart;
pub mod ci;
pub mod claims;
pub mod diff;
pub mod doc;
pub mod escape;
mod figure;
pub mod html;
pub mod json;
mod left_out;
pub mod markdown;
pub mod number;
pub mod report;
pub mod rows;
pub mod sheet;
pub mod sheets;
pub mod short;
mod signature;
pub mod summary;
pub mod table;
pub mod terminal;
pub mod text;
pub mod trend;
pub mod value;
pub mod view;

pub use json::edition_mark;
pub use signature::SIGNATURE;
