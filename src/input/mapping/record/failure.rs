//! Which words say that something failed, and when that casts doubt on a mark.

use super::values::{self, Entry};
use crate::input::mapping::guess::SCORERS;
use crate::json::Json;

const ERRORS: [&str; 4] = ["error", "errors", "exception", "exceptions"];
/// An answer can fail too.
const FAILURES: [&str; 4] = ["fail", "failed", "failure", "failures"];
const TIMEOUTS: [&str; 3] = ["timeout", "timeouts", "timedout"];
/// Only the scorer's own call has these steps.
const CALL: [&str; 4] = ["parse", "parser", "parsing", "api"];

/// How much a scorer's marks look like what a failure leaves behind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// No mark is a lowest score or a tie.
    Opinion,
    /// One is, beside reasons or better marks.
    Lowest,
    /// All are, and nothing explains them.
    Bare,
}

impl Likeness {
    /// For an entry that belongs to the scorer. A failure of its own call casts doubt on any mark, since a default
    /// can be any. A key that may be about the answer, as `errors` may, needs bare marks.
    pub fn is_doubted_by(self, (key, value): Entry<'_>) -> bool {
        if !names_failure(key) || !values::is_error(value) || values::is_fraction(value) {
            return false;
        }
        let is_of_call = values::is_error_key(key) || has_any(key, &SCORERS) || has_any(key, &CALL);
        let text = values::text(value);
        // `judge_timeout: 60` is a setting, and `factual_errors: 2` a measurement.
        let is_amount = match has_any(key, &TIMEOUTS) {
            true => text.starts_with(|c: char| c.is_ascii_digit()),
            false => text.parse::<f64>().is_ok_and(|number| {
                let is_count = !is_of_call || (self == Self::Opinion && number > 1.0);
                is_count && !(400.0..600.0).contains(&number)
            }),
        };
        !is_amount && (is_of_call || self == Self::Bare)
    }
}

pub fn names_failure(key: &str) -> bool {
    let timed_out = has_any(key, &["timed"]) && has_any(key, &["out"]);
    has_any(key, &ERRORS) || has_any(key, &FAILURES) || has_any(key, &TIMEOUTS) || timed_out
}

/// Whether it starts as `Error: 429` or `RateLimitError` does.
pub fn opens_with_error(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    has_any(first, &ERRORS) || has_any(first, &TIMEOUTS)
}

/// Whether it is worded as a program's error is, and not as a judge's prose about one.
pub fn is_error_message(text: &str) -> bool {
    let label = text.split(':').next().unwrap_or_default();
    opens_with_error(text) && label.split_whitespace().count() <= 2 && !has_any(label, &["errors", "exceptions"])
}

/// Whether it has words of its own, other than under a key for a failure.
pub fn has_prose(value: &Json<'_>) -> bool {
    value.as_str().is_some_and(|text| text.trim().contains(' '))
        || value.items().iter().any(has_prose)
        || value.entries().iter().any(|(key, inner)| !names_failure(key) && has_prose(inner))
}

fn has_any(key: &str, wanted: &[&str]) -> bool {
    words(key).any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
}

/// In any case style. It allocates nothing.
fn words(key: &str) -> impl Iterator<Item = &[u8]> {
    let parts = key.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    parts.flat_map(|part| part.chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase()))
}
