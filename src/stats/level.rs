//! Confidence levels and p-values.

use serde::{Deserialize, Serialize};

/// A confidence level of at least 95%: a gate that can be loosened proves nothing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Confidence {
    /// The level, such as 0.95.
    pub fn level(self) -> f64 {
        self.0
    }

    /// The error rate that the level allows, such as 0.05.
    pub fn alpha(self) -> f64 {
        1.0 - self.0
    }
}

impl Default for Confidence {
    fn default() -> Self {
        Self(0.95)
    }
}

impl TryFrom<f64> for Confidence {
    type Error = String;

    fn try_from(level: f64) -> Result<Self, String> {
        if (0.95..1.0).contains(&level) {
            Ok(Self(level))
        } else {
            Err(format!("a confidence of {level} is not allowed: it must be at least 0.95 and below 1"))
        }
    }
}

/// One-sided p-values about a bar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tails {
    /// Small when the mean is shown to be above the bar.
    pub above: f64,
    /// Small when it is shown to be below.
    pub below: f64,
}

impl Tails {
    pub fn two_sided(self) -> f64 {
        (2.0 * self.above.min(self.below)).min(1.0)
    }
}
