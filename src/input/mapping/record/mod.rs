//! From the raw values of one record to a typed one.

mod ambiguity;
mod amounts;
mod answer;
mod backing;
mod build;
mod builder;
mod cited;
mod failure;
mod flat;
mod ids;
mod judged;
mod mark;
mod marks;
mod maximum;
mod outage;
mod own;
mod prose;
mod reply;
mod scorer;
mod slots;
mod unmapped_reply;
mod unmarked;
mod values;
mod wrapped;

pub use ambiguity::{IS_TRUE, says_lower_is_better};
pub use build::build;
pub use builder::Conventions;
pub use failure::{Likeness, Owner, error_label, names_failure, sign_of_failure, tells_of_a_failed_call};
pub use ids::{is_same_id, is_same_version};
pub use mark::{RATIONALE_KEYS, VALUE_KEYS};
pub use outage::{hides_an_outage, is_an_outage, unmarked_error};
pub use prose::{has_any_mark, has_the_mark};
pub use reply::find as find_in_reply;
pub use slots::Slots;
pub use values::{
    DIFFERING, deleting, deleting_path, invalid, is_blank, is_error, is_error_key, readings, says_failed, spells,
    two_numbers,
};
pub use wrapped::{Said, said_in_json};
