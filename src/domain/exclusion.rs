//! What leaves the plan, with a reason.

use serde::{Deserialize, Serialize};

use super::slice::Slice;

/// A tool, a model, a cell, a prompt, or the prompts with one value of a tag.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exclusion {
    pub tool: Option<String>,
    pub model: Option<String>,
    pub prompt: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none", with = "super::slice::as_where")]
    pub slice: Option<Slice>,
    pub reason: String,
    /// Declared by the harness, which never planned it: it is not expected to match anything.
    pub from_source: bool,
}

impl Exclusion {
    /// The reason that `init` offers for a cell with no runs.
    pub const NOT_RUN: &str = "It had not been run when the plan was frozen.";

    /// By ids alone. Only the whole plan knows which prompts a slice holds.
    pub fn covers(&self, tool: Option<&str>, model: Option<&str>, prompt: Option<&str>) -> bool {
        let same = |wanted: &Option<String>, found: Option<&str>| wanted.is_none() || wanted.as_deref() == found;
        self.slice.is_none() && same(&self.tool, tool) && same(&self.model, model) && same(&self.prompt, prompt)
    }

    pub fn subject(&self) -> String {
        match (&self.tool, &self.model, self.slice.as_ref().and_then(Slice::tagged)) {
            (Some(tool), Some(model), _) => format!("{tool} with {model}"),
            (Some(one), None, _) | (None, Some(one), _) => one.clone(),
            (None, None, Some((tag, value))) => format!("the prompts whose {tag} is {value}"),
            (None, None, None) => format!("prompt {}", self.prompt.as_deref().unwrap_or_default()),
        }
    }
}
