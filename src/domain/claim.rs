//! A statement that the data must keep backing.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimKind {
    Better,
    NotWorse,
    AtLeast,
    Preferred,
    Faster,
    FewerTokens,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub id: String,
    pub kind: ClaimKind,
    pub tool: String,
    /// The baseline, when absent.
    pub against: Option<String>,
    /// Every model, when absent.
    pub models: Option<Vec<String>>,
    pub metric: Option<String>,
    pub category: Option<String>,
    pub margin: Option<f64>,
    pub value: Option<f64>,
    /// Its line in the config.
    pub line: Option<u64>,
}
