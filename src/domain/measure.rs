//! Anything that a run has a number for.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::field::Field;
use super::metric::{Better, Metric};
use crate::text::{loose, words_of_name};

#[derive(Debug, Clone, Copy)]
pub enum Measure<'a> {
    /// A score on a bounded scale.
    Score(&'a Metric),
    Amount(&'a Amount),
}

impl Measure<'_> {
    /// What a failed run counts as, where its own record does not say. `None` leaves it out.
    pub fn of_failure(self) -> Option<f64> {
        match self {
            Self::Score(metric) => Some(metric.worst()),
            Self::Amount(_) => None,
        }
    }
}

/// A number from 0 up, with no maximum.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    /// For one that is built in, also its column in `runs`.
    pub name: Cow<'static, str>,
    /// For one that the config declares: the dotted path of the user's field that holds it.
    pub path: Option<String>,
    /// What a table calls it.
    pub label: Cow<'static, str>,
    /// What a sentence calls one run's value.
    pub noun: Cow<'static, str>,
    pub unit: Unit,
    pub better: Better,
    pub over: Over,
    /// The flag by which a record says that its value is approximate, which makes it a gap.
    pub approximate_if: Option<Field>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Milliseconds,
    Seconds,
    Tokens,
    Dollars,
    /// With the word that follows the number, if there is one.
    Other(Option<String>),
}

#[rustfmt::skip]
const OTHER_TIMES: [&str; 13] = [
    "ns", "nanos", "nanoseconds", "us", "µs", "micros", "microseconds", "min", "mins", "minutes", "h", "hrs", "hours",
];
#[rustfmt::skip]
const OTHER_MONEY: [&str; 16] = [
    "€", "£", "¥", "₹", "¢", "eur", "euros", "gbp", "jpy", "cny", "inr", "chf", "cents", "credits", "micros", "microusd",
];

impl Unit {
    /// As a config writes it.
    pub fn parse(text: Option<String>) -> Self {
        match text.as_deref().map(str::to_lowercase).as_deref() {
            Some("ms" | "msec" | "millis" | "millisecond" | "milliseconds") => Self::Milliseconds,
            Some("s" | "sec" | "secs" | "second" | "seconds") => Self::Seconds,
            Some("tok" | "token" | "tokens") => Self::Tokens,
            Some("$" | "usd" | "dollar" | "dollars") => Self::Dollars,
            _ => Self::Other(text),
        }
    }

    /// A time or a currency, if a sign, or the last or first word of a field's name says so, in any case style.
    pub fn of_name(name: &str) -> Option<Self> {
        let unit = |word: &[u8]| {
            Some(Self::parse(Some(String::from_utf8_lossy(word).into_owned())))
                .filter(|it| it.is_time() || it.is_money())
        };
        let mut signs = OTHER_MONEY.into_iter().filter(|it| !it.is_ascii() && name.contains(it));
        if let Some(sign) = signs.next() {
            return Some(Self::Other(Some(sign.to_owned())));
        }
        match Vec::from_iter(words_of_name(name))[..] {
            // After a unit it is the minimum.
            [.., before, last @ b"min"] => unit(before).or_else(|| unit(last)),
            // As in `seconds_elapsed`. A first `s` or `second` is another word.
            [first, .., last] => unit(last).or_else(|| {
                unit(first).filter(|it| it.is_time() && (first == b"ms" || (first.len() > 3 && first.ends_with(b"s"))))
            }),
            [only] => unit(only),
            [] => None,
        }
    }

    /// Whether both are times or both money, and surely not the same. `min` may well be `minutes`.
    pub fn is_at_odds_with(&self, other: &Self) -> bool {
        let is_alike = (self.is_time() && other.is_time()) || (self.is_money() && other.is_money());
        is_alike && self != other && !matches!((self, other), (Self::Other(_), Self::Other(_)))
    }

    fn is_money(&self) -> bool {
        *self == Self::Dollars || self.is_among(&OTHER_MONEY)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Milliseconds => Some("ms"),
            Self::Seconds => Some("s"),
            Self::Tokens => Some("tokens"),
            Self::Dollars => Some("usd"),
            Self::Other(word) => word.as_deref(),
        }
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Milliseconds | Self::Seconds) || self.is_among(&OTHER_TIMES)
    }

    /// Harnesses write 0 for a time, a price or tokens that they did not measure. A count of calls may well be 0.
    fn may_be_a_count(&self) -> bool {
        matches!(self, Self::Other(_)) && !self.is_time() && !self.is_among(&OTHER_MONEY)
    }

    fn is_among(&self, words: &[&str]) -> bool {
        self.as_str().is_some_and(|own| words.contains(&&*own.to_lowercase()))
    }
}

/// Which runs an amount covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// Failures are left out, so that failing early never looks cheap.
    Answers,
    /// Failures take time too.
    #[serde(rename = "all")]
    Runs,
    /// What is paid for: failures, and the attempts that a retry replaced.
    Attempts,
}

impl Amount {
    pub const LATENCY: &Self = &Self::new("latency_ms", "latency", "latency", Unit::Milliseconds, Over::Runs);
    pub const TOKENS: &Self = &Self::tokens("tokens", "tokens");
    pub const COST: &Self = &Self::new("cost_usd", "cost", "cost", Unit::Dollars, Over::Attempts);
    pub const CALLS: &Self = &Self::new("calls", "calls", "call count", Unit::Other(None), Over::Runs);
    pub const FAILED_CALLS: &Self =
        &Self::new("failed_calls", "failed calls", "count of failed calls", Unit::Other(None), Over::Runs);

    /// In the order in which they are shown.
    pub const BUILT_IN: &[&Self] = &[
        Self::LATENCY,
        Self::TOKENS,
        &Self::tokens("raw_tokens", "raw payload tokens"),
        &Self::new("serialization_ms", "serialization time", "serialization time", Unit::Milliseconds, Over::Answers),
        &Self::new("billed_tokens", "billed tokens", "billed token count", Unit::Tokens, Over::Attempts),
        Self::COST,
        Self::CALLS,
        Self::FAILED_CALLS,
    ];

    /// Those that stand beside the score in the `summary` block.
    pub const HEADLINE: &[&Self] = &[Self::LATENCY, Self::TOKENS];

    pub fn counts_turns(&self) -> bool {
        ["turns", "numturns", "nturns", "turncount", "totalturns"].contains(&&*loose(&self.name))
    }

    /// An answer takes a turn, as it takes time.
    pub fn may_be_zero(&self) -> bool {
        self.unit.may_be_a_count() && !self.counts_turns()
    }

    /// Whether a run's `field` of this name holds it, or says how far it can be trusted.
    pub fn rests_on(&self, field: &str) -> bool {
        match Field::exact(field) {
            Some(Field::Cached) => true,
            Some(Field::Cold) => self.unit.is_time(),
            other => self.name == field || (other.is_some() && other == self.approximate_if),
        }
    }

    const fn new(name: &'static str, label: &'static str, noun: &'static str, unit: Unit, over: Over) -> Self {
        let (name, label, noun) = (Cow::Borrowed(name), Cow::Borrowed(label), Cow::Borrowed(noun));
        Self { name, path: None, label, noun, unit, better: Better::Lower, over, approximate_if: None }
    }

    const fn tokens(name: &'static str, label: &'static str) -> Self {
        let mut amount = Self::new(name, label, "token count", Unit::Tokens, Over::Answers);
        amount.approximate_if = Some(Field::TokensApproximate);
        amount
    }
}
