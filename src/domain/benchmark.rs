//! Everything about a benchmark but its records. It is stored with the tables, so a later release
//! must still read it: add fields with defaults, and rename none.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Amount, Assertion, Claim, DraftPlan, Exclusion, JudgeSettings, Metric, Rule};
use crate::finding::Waiver;
use crate::stats::Confidence;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Benchmark {
    pub name: String,
    /// The config's file name, if there is one.
    pub config: Option<String>,
    pub methodology: Option<Methodology>,
    pub simulated: bool,
    pub plan: DraftPlan,
    /// `None` when they are to be taken from the records.
    pub metrics: Option<Vec<Metric>>,
    /// Those for which the config writes `better = "higher"`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upward: Vec<String>,
    /// The amounts that the config declares.
    pub measures: Vec<Amount>,
    pub token_label: Option<String>,
    pub confidence: Confidence,
    pub exclusions: Vec<Exclusion>,
    pub waivers: Vec<Waiver>,
    pub rules: Vec<Rule>,
    pub judge: JudgeSettings,
    pub claims: Vec<Claim>,
    /// Whether the config lists files to publish into.
    pub publishes: bool,
    /// The benchmark's own statement of what it does not establish.
    pub limitations: Vec<String>,
    pub report: ReportSettings,
    /// Each source's setting, in order.
    pub retries: Vec<Retries>,
    /// Each source's setting, in order.
    pub errors: Vec<Option<Errors>>,
    /// The way from the output folder to the config, or to results that have none.
    pub origin: Option<String>,
    /// Of the config file's bytes.
    pub config_hash: Option<String>,
    /// Of the config and the files that it is made of, whatever their line ends.
    pub config_digest: Option<String>,
    /// Where the records can be downloaded.
    pub data_link: Option<String>,
    /// Of the records. It is worked out only for a benchmark with a `data_link`.
    pub data_hash: Option<String>,
    /// What the harness says about the run: its commit, machine and dates.
    pub environment: Vec<Fact>,
    /// Pins, terms and conditions that must be disclosed with a tool's results.
    pub tool_notes: Vec<ToolNote>,
    /// Other things that a harness's reader must disclose.
    pub notes: Vec<String>,
    /// Those of the notes that say what counted, such as a retry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<String>,
    /// What the sources say of how records are read, by key. `None` from an earlier release.
    pub mapping: Option<BTreeMap<String, BTreeSet<String>>>,
    /// `None` unless a harness's logs gave them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness_settings: Option<Vec<HarnessSetting>>,
}

impl Benchmark {
    /// Of these metrics, the headline and each that a claim names: those whose scores are looked at for doubts.
    pub fn watched<'m>(&'m self, metrics: &'m [Metric]) -> impl Iterator<Item = (usize, &'m Metric)> {
        let is_claimed = |metric: &Metric| self.claims.iter().any(|claim| claim.scored_on() == Some(&*metric.name));
        metrics.iter().enumerate().filter(move |(at, metric)| *at == 0 || is_claimed(metric))
    }

    /// Whether a claim of preference names this one.
    pub fn claims_preference(&self, name: &str) -> bool {
        self.claims
            .iter()
            .any(|claim| matches!(&claim.assertion, Assertion::Preferred { metric: Some(it) } if it == name))
    }

    /// Opens a note whose count may take in runs that are excluded.
    pub const BEFORE_EXCLUSIONS: &str = "Before exclusions, ";

    pub fn errors_of(&self, source: usize) -> Option<Errors> {
        self.errors.get(source).copied().flatten()
    }

    /// Every amount that gets figures, in the order in which they are shown.
    pub fn amounts(&self) -> impl Iterator<Item = &Amount> + Clone {
        Amount::BUILT_IN.iter().copied().chain(&self.measures)
    }

    /// The dotted paths of the user's own fields that are kept as text: tags, and those that rules name.
    pub fn own_labels(&self) -> BTreeSet<&str> {
        self.plan.used_tags().chain(self.rules.iter().flat_map(Rule::own_fields)).collect()
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Methodology {
    /// The file's name, or the URL.
    pub label: String,
    /// A URL, or the way from the output folder.
    pub link: String,
    pub is_url: bool,
    /// False for a file that is absent or empty. A URL cannot be checked.
    pub exists: bool,
    /// The text, when the output folder lies outside the project and needs its own copy.
    pub copy: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Retries {
    #[default]
    Conflict,
    ReplaceFailed,
}

/// What an `error` means in a run that also has a score or a good status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Errors {
    /// The run failed, whatever else it says.
    Fail,
    /// The run is an answer, and the error only a remark.
    Note,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSettings {
    /// Whether `report.html` holds prompts, answers and rationales.
    pub answers: bool,
    /// How much of them, in KiB.
    pub answer_budget_kb: usize,
    /// Whether charts are also written as PNG.
    pub png: bool,
}

impl Default for ReportSettings {
    fn default() -> Self {
        Self { answers: true, answer_budget_kb: 4096, png: false }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub name: String,
    pub value: String,
}

/// How a harness ran or graded, where no record holds it. It is kept to be held against another build's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HarnessSetting {
    pub name: String,
    pub of_grading: bool,
    /// Whether each prompt has its own value, and not each cell.
    pub by_prompt: bool,
    /// Whether a prompt's value is that of all in the log that it opens. The others then have none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_all: bool,
    /// By the prompt's id, or by "TOOL with MODEL". The default is left out.
    pub values: BTreeMap<String, BTreeSet<SettingValue>>,
}

impl HarnessSetting {
    /// The one that stands for the model's version.
    pub const MODEL: &str = "model that answered";
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SettingValue {
    Shown(String),
    /// Enough of a digest to see a change, and too little to find the value by.
    Withheld(u16),
}

impl SettingValue {
    pub fn withheld(digest: u64) -> Self {
        Self::Withheld(digest as u16)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolNote {
    pub tool: String,
    pub note: String,
    /// Whether it must stand beside the tool's figures wherever they are quoted.
    #[serde(default)]
    pub qualifies: bool,
}
