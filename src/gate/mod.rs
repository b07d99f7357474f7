//! Rules and claims. Only this folder can make a [`Publishable`].

mod amounts;
mod blanks;
mod case;
mod cautions;
mod claim_names;
mod claims;
mod copied_judge;
mod disclosures;
mod doubts;
mod failures;
mod hashes;
mod inverted;
mod judges;
mod leftovers;
mod namesakes;
mod obstacles;
mod reading;
mod reference;
mod release;
mod report;
mod rules;
mod running;
mod scales;
mod scorers;
mod shares;
mod swings;
mod time_limits;
mod timers;
mod totals;
mod unserved;

pub use claims::{Ruling, Standing};
pub use disclosures::{Disclosure, KEPT_SCORE, Topic};
pub use hashes::Hashes;
pub use reading::check_reading;
pub use report::{Publishable, Report, assess};
