//! A statement that the data must keep backing.

use serde::{Deserialize, Serialize};

use super::slice::Slice;
use crate::error::Fatal;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "WrittenClaim", into = "WrittenClaim")]
pub struct Claim {
    pub id: String,
    pub tool: String,
    pub assertion: Assertion,
    /// Every model, when absent.
    pub models: Option<Vec<String>>,
    pub slice: Slice,
    /// Its line in the config.
    pub line: Option<u64>,
}

/// What a claim says of its tool. With no `against` it means the baseline, and with no `metric` the first.
#[derive(Debug, Clone)]
pub enum Assertion {
    Better { against: Option<String>, metric: Option<String> },
    NotWorse { against: Option<String>, metric: Option<String>, margin: f64 },
    AtLeast { metric: Option<String>, value: f64 },
    Preferred { against: Option<String>, metric: Option<String> },
    Faster { against: Option<String> },
    FewerTokens { against: Option<String> },
}

impl Assertion {
    pub fn against(&self) -> Option<&str> {
        match self {
            Self::Better { against, .. }
            | Self::NotWorse { against, .. }
            | Self::Preferred { against, .. }
            | Self::Faster { against }
            | Self::FewerTokens { against } => against.as_deref(),
            Self::AtLeast { .. } => None,
        }
    }

    /// Where the other tool goes, for a claim that compares.
    pub fn against_mut(&mut self) -> Option<&mut Option<String>> {
        match self {
            Self::Better { against, .. }
            | Self::NotWorse { against, .. }
            | Self::Preferred { against, .. }
            | Self::Faster { against }
            | Self::FewerTokens { against } => Some(against),
            Self::AtLeast { .. } => None,
        }
    }
}

/// A claim as the config, the tables and `summary.json` spell it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenClaim {
    pub id: String,
    kind: ClaimKind,
    tool: String,
    against: Option<String>,
    models: Option<Vec<String>>,
    metric: Option<String>,
    #[serde(default)]
    category: Slice,
    margin: Option<f64>,
    value: Option<f64>,
    pub line: Option<u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ClaimKind {
    Better,
    NotWorse,
    AtLeast,
    Preferred,
    Faster,
    FewerTokens,
}

impl TryFrom<WrittenClaim> for Claim {
    type Error = Fatal;

    fn try_from(written: WrittenClaim) -> Result<Self, Fatal> {
        const WRONG_KEYS: &str = "has the wrong keys for its kind";
        const OF_MARGIN: &str = "`not-worse` needs a `margin`, and no other kind takes one.";
        const OF_VALUE: &str = "`at-least` needs a `value` and no `against`; no other kind takes a `value`.";
        let WrittenClaim { id, kind, tool, mut against, models, mut metric, category, mut margin, mut value, line } =
            written;
        let refuse = |cause: &str, remedy: &str| Fatal::new(format!("the claim `{id}` {cause}"), remedy);
        let usable =
            margin.is_none_or(|margin| margin >= 0.0 && margin.is_finite()) && value.is_none_or(f64::is_finite);
        let against_itself = against.as_ref() == Some(&tool);
        // Each kind takes its own keys, so whatever is left does not belong.
        let assertion = match kind {
            ClaimKind::Better => Assertion::Better { against: against.take(), metric: metric.take() },
            ClaimKind::NotWorse => {
                let margin = margin.take().ok_or_else(|| refuse(WRONG_KEYS, OF_MARGIN))?;
                Assertion::NotWorse { against: against.take(), metric: metric.take(), margin }
            }
            ClaimKind::AtLeast => {
                let value = value.take().ok_or_else(|| refuse(WRONG_KEYS, OF_VALUE))?;
                Assertion::AtLeast { metric: metric.take(), value }
            }
            ClaimKind::Preferred => Assertion::Preferred { against: against.take(), metric: metric.take() },
            ClaimKind::Faster => Assertion::Faster { against: against.take() },
            ClaimKind::FewerTokens => Assertion::FewerTokens { against: against.take() },
        };
        if margin.is_some() {
            Err(refuse(WRONG_KEYS, OF_MARGIN))
        } else if value.is_some() || against.is_some() {
            Err(refuse(WRONG_KEYS, OF_VALUE))
        } else if !usable {
            let remedy = "Give a finite number; a margin cannot be negative.";
            Err(refuse("has a `margin` or `value` that is not a usable number", remedy))
        } else if metric.is_some() {
            Err(refuse("is not about a score, so it takes no `metric`", "Remove `metric`."))
        } else if against_itself {
            Err(refuse("sets a tool against itself", "Name another tool in `against`."))
        } else if models.as_ref().is_some_and(Vec::is_empty) {
            Err(refuse("names no model", "List some in `models`, or leave the key out for all of them."))
        } else {
            Ok(Self { id, tool, assertion, models, slice: category, line })
        }
    }
}

impl From<Claim> for WrittenClaim {
    fn from(Claim { id, tool, assertion, models, slice, line }: Claim) -> Self {
        let (kind, against, metric, margin, value) = match assertion {
            Assertion::Better { against, metric } => (ClaimKind::Better, against, metric, None, None),
            Assertion::NotWorse { against, metric, margin } => {
                (ClaimKind::NotWorse, against, metric, Some(margin), None)
            }
            Assertion::AtLeast { metric, value } => (ClaimKind::AtLeast, None, metric, None, Some(value)),
            Assertion::Preferred { against, metric } => (ClaimKind::Preferred, against, metric, None, None),
            Assertion::Faster { against } => (ClaimKind::Faster, against, None, None, None),
            Assertion::FewerTokens { against } => (ClaimKind::FewerTokens, against, None, None, None),
        };
        Self { id, kind, tool, against, models, metric, category: slice, margin, value, line }
    }
}
