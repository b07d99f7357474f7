//! Anything that a run has a number for.

use super::field::Field;
use super::metric::{Better, Metric};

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
#[derive(Debug, PartialEq, Eq)]
pub struct Amount {
    /// The field that holds it. Its name is the amount's.
    pub field: Field,
    /// What a table calls it.
    pub label: &'static str,
    /// What a sentence calls one run's value.
    pub noun: &'static str,
    pub unit: Unit,
    pub better: Better,
    pub over: Over,
    /// The flag by which a record says that its value is approximate, which makes it a gap.
    pub approximate_if: Option<Field>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Milliseconds,
    Count,
    Dollars,
}

/// Which runs an amount covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Over {
    /// Failures are left out, so that failing early never looks cheap.
    Answers,
    /// Failures take time too.
    Runs,
    /// What is paid for: failures, and the attempts that a retry replaced.
    Attempts,
}

impl Amount {
    pub const LATENCY: Self = Self::new(Field::LatencyMs, "latency", "latency", Unit::Milliseconds, Over::Runs);
    pub const TOKENS: Self = Self::tokens(Field::Tokens, "tokens");
    pub const COST: Self = Self::new(Field::CostUsd, "cost", "cost", Unit::Dollars, Over::Attempts);

    /// Every amount that gets figures, in the order in which they are shown.
    pub const ALL: &[Self] = &[
        Self::LATENCY,
        Self::TOKENS,
        Self::tokens(Field::RawTokens, "raw payload tokens"),
        Self::new(
            Field::SerializationMs,
            "serialization time",
            "serialization time",
            Unit::Milliseconds,
            Over::Answers,
        ),
        Self::new(Field::BilledTokens, "billed tokens", "billed token count", Unit::Count, Over::Attempts),
        Self::COST,
    ];

    /// Those that stand beside the score, in the main table and in `diff`.
    pub const HEADLINE: &[Self] = &[Self::LATENCY, Self::TOKENS];

    const fn new(field: Field, label: &'static str, noun: &'static str, unit: Unit, over: Over) -> Self {
        Self { field, label, noun, unit, better: Better::Lower, over, approximate_if: None }
    }

    const fn tokens(field: Field, label: &'static str) -> Self {
        Self {
            approximate_if: Some(Field::TokensApproximate),
            ..Self::new(field, label, "token count", Unit::Count, Over::Answers)
        }
    }

    pub fn name(&self) -> &'static str {
        self.field.name()
    }
}
