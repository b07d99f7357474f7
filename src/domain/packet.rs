//! The key that ties blinded packets back to their runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PacketKey {
    pub generator: String,
    pub format_version: u32,
    pub packets: BTreeMap<String, PacketTarget>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PacketTarget {
    pub model: String,
    pub prompt_id: String,
    pub repeat: u32,
    /// One tool for a run; for a pair, the tools shown as A and as B.
    pub tools: Vec<String>,
    /// A hash of each answer as it was shown, with its prompt and the rubric.
    pub answers: Vec<String>,
    /// The fields of evidence that all packets had when this one was first written. Empty with no evidence, and in an earlier release's key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// Whether it shows an answer that gives its lane away, as a quarter or more of that lane's do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revealed: bool,
}
