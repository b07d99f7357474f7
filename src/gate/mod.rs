//! Rules and claims. Only this folder can make a [`Publishable`].

mod calls;
mod case;
mod cautions;
mod claim_names;
mod claims;
mod disclosures;
mod doubts;
mod evidence;
mod failures;
mod fairness;
mod hashes;
mod lanes;
mod metadata;
mod obstacles;
mod prompts;
mod reading;
mod release;
mod report;

pub use claims::{Ruling, Standing};
pub use disclosures::{Disclosure, Topic};
pub use hashes::Hashes;
pub use report::{Publishable, Report, assess};
