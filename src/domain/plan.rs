//! Every run that should exist.

use serde::{Deserialize, Serialize};

use super::slice::{CATEGORY, Tags};
use crate::limits::ALL_PAIRS;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tool {
    pub id: String,
    pub name: Option<String>,
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    pub id: String,
    pub name: Option<String>,
    pub version: Option<String>,
    pub provider: Option<String>,
    /// Why this model supports no claim.
    pub ineligible: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(flatten)]
    pub tags: Tags,
}

impl Tool {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    /// What people are shown.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl Model {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl Prompt {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub fn category(&self) -> Option<&str> {
        self.tags.get(CATEGORY)
    }
}

/// Which tools must be judged against each other.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pairs {
    /// Only those that have a verdict.
    #[default]
    AsJudged,
    /// Each tool with the baseline, or every pair if there is none.
    Compared,
    Listed(Vec<[String; 2]>),
}

/// A tool, model, cell or prompt that leaves the plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exclusion {
    pub tool: Option<String>,
    pub model: Option<String>,
    pub prompt: Option<String>,
    pub reason: String,
    /// Declared by the harness, which never planned it: it is not expected to match anything.
    pub from_source: bool,
}

impl Exclusion {
    pub fn covers(&self, tool: Option<&str>, model: Option<&str>, prompt: Option<&str>) -> bool {
        let same = |wanted: &Option<String>, found: Option<&str>| wanted.is_none() || wanted.as_deref() == found;
        same(&self.tool, tool) && same(&self.model, model) && same(&self.prompt, prompt)
    }

    pub fn subject(&self) -> String {
        match (&self.tool, &self.model, &self.prompt) {
            (Some(tool), Some(model), _) => format!("{tool} with {model}"),
            (Some(one), None, _) | (None, Some(one), _) => one.clone(),
            (None, None, prompt) => format!("prompt {}", prompt.as_deref().unwrap_or_default()),
        }
    }
}

/// The plan as far as it is written down, by the config or by a harness.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DraftPlan {
    pub tools: Option<Vec<Tool>>,
    pub models: Option<Vec<Model>>,
    pub prompts: Option<Vec<Prompt>>,
    pub repeats: Option<u32>,
    pub baseline: Option<String>,
    pub timeout_ms: Option<f64>,
    pub pairs: Pairs,
}

impl DraftPlan {
    /// Takes from `other` whatever is not written here, down to a prompt's text or a tool's version.
    pub fn fill_from(&mut self, other: Self) {
        fill(
            &mut self.tools,
            other.tools,
            |tool| &tool.id,
            |ours, theirs| {
                ours.name = ours.name.take().or(theirs.name);
                ours.version = ours.version.take().or(theirs.version);
            },
        );
        fill(
            &mut self.models,
            other.models,
            |model| &model.id,
            |ours, theirs| {
                ours.version = ours.version.take().or(theirs.version);
                ours.provider = ours.provider.take().or(theirs.provider);
                ours.ineligible = ours.ineligible.take().or(theirs.ineligible);
            },
        );
        fill(
            &mut self.prompts,
            other.prompts,
            |prompt| &prompt.id,
            |ours, theirs| {
                ours.text = ours.text.take().or(theirs.text);
                theirs.tags.iter().for_each(|(tag, value)| ours.tags.fill(tag, value));
            },
        );
        let planned = |id: &String| self.tools.iter().flatten().any(|tool| tool.id == *id);
        self.baseline = self.baseline.take().or(other.baseline.filter(planned));
        self.repeats = self.repeats.or(other.repeats);
        self.timeout_ms = self.timeout_ms.or(other.timeout_ms);
    }

    /// Widens this plan to hold `other` too, as when two harness runs make one benchmark.
    pub fn unite(&mut self, other: Self) {
        extend(&mut self.tools, other.tools, |tool| &tool.id);
        extend(&mut self.models, other.models, |model| &model.id);
        extend(&mut self.prompts, other.prompts, |prompt| &prompt.id);
        self.repeats = self.repeats.max(other.repeats);
        self.baseline = self.baseline.take().or(other.baseline);
        self.timeout_ms = self.timeout_ms.or(other.timeout_ms);
    }
}

fn fill<T>(ours: &mut Option<Vec<T>>, theirs: Option<Vec<T>>, id: fn(&T) -> &String, merge: fn(&mut T, T)) {
    let Some(written) = ours else { return *ours = theirs };
    let mut theirs: foldhash::HashMap<String, T> =
        theirs.into_iter().flatten().map(|item| (id(&item).clone(), item)).collect();
    for item in written {
        if let Some(other) = theirs.remove(id(item)) {
            merge(item, other);
        }
    }
}

fn extend<T>(ours: &mut Option<Vec<T>>, theirs: Option<Vec<T>>, id: fn(&T) -> &String) {
    let Some(theirs) = theirs else { return };
    let ours = ours.get_or_insert_default();
    let mut known: foldhash::HashSet<String> = ours.iter().map(|item| id(item).clone()).collect();
    ours.extend(theirs.into_iter().filter(|item| known.insert(id(item).clone())));
}

/// The whole plan. Excluded prompts are gone; excluded cells are absent from `cells`.
#[derive(Debug, Clone)]
pub struct Plan {
    pub tools: Vec<Tool>,
    pub models: Vec<Model>,
    pub prompts: Vec<Prompt>,
    pub repeats: u32,
    /// Tool and model, by index. Grouped by model, with the baseline first.
    pub cells: Vec<(usize, usize)>,
    pub baseline: Option<usize>,
    pub timeout_ms: Option<f64>,
    /// The parts that were taken from the records.
    pub inferred: Vec<&'static str>,
}

impl Plan {
    pub fn runs_per_cell(&self) -> usize {
        self.prompts.len() * self.repeats as usize
    }

    /// The prompt and repeat of a cell's `slot`th run.
    pub fn run_at(&self, slot: usize) -> (&Prompt, u32) {
        (&self.prompts[slot / self.repeats as usize], (slot % self.repeats as usize) as u32 + 1)
    }

    /// The slots of one prompt's repeats.
    pub fn slots(&self, prompt: usize) -> std::ops::Range<usize> {
        let repeats = self.repeats as usize;
        prompt * repeats..(prompt + 1) * repeats
    }

    /// The baseline, if there is another tool to compare with it.
    pub fn compared_baseline(&self) -> Option<usize> {
        if self.tools.len() > 1 { self.baseline } else { None }
    }

    /// Each tool with the baseline, or else every pair.
    pub fn compared_tools(&self) -> Vec<(usize, usize)> {
        match self.baseline {
            Some(baseline) => {
                (0..self.tools.len()).filter(|&tool| tool != baseline).map(|tool| (tool, baseline)).collect()
            }
            None => every_pair(self.tools.len()),
        }
    }

    /// The pairs of cells that are compared: a list for each model, or with a single tool, one list of the models.
    pub fn compared_cells(&self) -> Vec<Vec<(usize, usize)>> {
        if self.tools.len() == 1 {
            return vec![every_pair(self.cells.len())];
        }
        let index: foldhash::HashMap<(usize, usize), usize> = self.cells.iter().copied().zip(0..).collect();
        let tools = self.compared_tools();
        let under = |model: usize| {
            tools.iter().filter_map(|&(a, b)| Some((*index.get(&(a, model))?, *index.get(&(b, model))?))).collect()
        };
        (0..self.models.len()).map(under).collect()
    }

    pub fn tool_label<'a>(&'a self, id: &'a str) -> &'a str {
        self.tools.iter().find(|tool| tool.id == id).map_or(id, Tool::label)
    }

    pub fn model_label<'a>(&'a self, id: &'a str) -> &'a str {
        self.models.iter().find(|model| model.id == id).map_or(id, Model::label)
    }
}

/// None past the limit, since their number grows with the square.
fn every_pair(count: usize) -> Vec<(usize, usize)> {
    if count > ALL_PAIRS {
        return Vec::new();
    }
    (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).collect()
}
