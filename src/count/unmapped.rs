//! The questions, answer keys and settings that a user's records hold, though no mapping reads them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::asked;
use super::grid::Grid;
use crate::config::Format;
use crate::domain::{Field, Outcome};
use crate::error::Result;
use crate::json::{Json, scalar};
use crate::secret::excerpt;
use crate::store::{Records, Table};
use crate::text::unwrapped;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Question,
    /// The question, or else a tool's own words.
    Input,
    AnswerKey,
    Setting,
    Grader,
    /// The model that answered.
    Served,
    /// A setting that each tool has of its own.
    OfTool,
}

impl Meaning {
    pub fn is_of_prompt(self) -> bool {
        matches!(self, Self::Question | Self::Input | Self::AnswerKey)
    }
}

#[rustfmt::skip]
const NAMES: [(Meaning, &[&str]); 7] = [
    (Meaning::Question, &["question"]),
    (Meaning::Input, &["prompt", "query", "input"]),
    (Meaning::AnswerKey, &[
        "expected", "expected_answer", "expected_output", "reference_answer", "ground_truth", "gold_answer",
        "answer_key", "target",
    ]),
    (Meaning::Setting, &["metric", "max_attempts"]),
    (Meaning::Grader, &["grader", "scorer", "judge_name", "grader_name"]),
    // `model` and the versions are a record's own, where `fields` reads another in its place.
    (Meaning::Served, &[
        "response_model", "actual_model", "served_model", "model_used", "model_name", "model_id", "model",
        "model_version",
    ]),
    (Meaning::OfTool, &["checkpoint", "tool_version", "server_version", "agent_version", "version"]),
];
#[rustfmt::skip]
const SETTINGS: [&str; 14] = [
    "temperature", "reasoning_effort", "thinking_budget", "top_p", "max_tokens", "max_new_tokens", "max_turns",
    "max_steps", "max_iterations", "max_tool_calls", "timeout_s", "timeout_seconds", "timeout_ms", "time_limit",
];
const SECTIONS: [&str; 4] = ["config", "settings", "params", "args"];
const PLAIN_FORMATS: [Format; 5] = [Format::Json, Format::Jsonl, Format::Csv, Format::Parquet, Format::Workbook];
/// Of one cell's values of a setting.
const KEPT: usize = 8;

pub struct Key {
    pub name: String,
    pub meaning: Meaning,
}

pub static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let plain = NAMES.iter().flat_map(|&(meaning, names)| names.iter().map(move |it| (it.to_string(), meaning)));
    let nested = SECTIONS.iter().flat_map(|section| SETTINGS.map(|name| format!("{section}.{name}")));
    // At the top, `temperature` is a field.
    let sampling = SETTINGS[1..].iter().map(|it| it.to_string()).chain(nested).map(|name| (name, Meaning::Setting));
    plain.chain(sampling).map(|(name, meaning)| Key { name, meaning }).collect()
});

/// One run's value of one of the [`KEYS`].
pub struct Given<'t> {
    pub key: usize,
    pub text: &'t str,
    /// `None` where it holds the plan's text.
    pub hash: Option<u64>,
    pub cell: usize,
    pub slot: usize,
}

/// What another build is held against, by the name of each key that some run has.
#[derive(Default, Serialize, Deserialize)]
pub struct Unmapped {
    /// By prompt: the hash of the value, if its runs give only one.
    pub of_prompts: BTreeMap<String, Vec<Option<u64>>>,
    /// By cell: a few of its values, by their hashes.
    pub of_cells: BTreeMap<String, Vec<BTreeMap<u64, String>>>,
}

impl Unmapped {
    pub(super) fn new(grid: &Grid, records: &Records) -> Result<Self> {
        let (prompts, cells) = (grid.plan.prompts.len(), grid.cells.len());
        records.tables.recall("unmapped", &[prompts, cells], || {
            let (mut firsts, mut varied, mut values) = (BTreeMap::new(), HashSet::default(), BTreeMap::new());
            each(grid, records, &mut |Given { key, text, hash, cell, slot }| {
                if KEYS[key].meaning.is_of_prompt() {
                    let prompt = grid.plan.prompt_at(slot);
                    if *firsts.entry(key).or_insert_with(|| vec![None; prompts])[prompt].get_or_insert(hash) != hash {
                        varied.insert((key, prompt));
                    }
                } else if let Some(hash) = hash {
                    let seen = &mut values.entry(key).or_insert_with(|| vec![BTreeMap::new(); cells])[cell];
                    seen.entry(hash).or_insert_with(|| excerpt(text, 60));
                    // The least stay, so that the order of reading changes nothing.
                    if seen.len() > KEPT {
                        seen.pop_last();
                    }
                }
            })?;
            let agreed = |(key, firsts): (usize, Vec<Option<Option<u64>>>)| {
                let hashes = (0..prompts).map(|at| firsts[at]?.filter(|_| !varied.contains(&(key, at))));
                (KEYS[key].name.clone(), hashes.collect())
            };
            Ok(Self {
                of_prompts: firsts.into_iter().map(agreed).collect(),
                of_cells: values.into_iter().map(|(key, values)| (KEYS[key].name.clone(), values)).collect(),
            })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.of_prompts.is_empty() && self.of_cells.is_empty()
    }
}

pub fn each(grid: &Grid, records: &Records, visit: &mut dyn FnMut(Given<'_>)) -> Result<()> {
    let (tables, keys) = (&records.tables, &records.runs.keys);
    if !tables.has_values(Table::Outputs, "extra")? {
        return Ok(());
    }
    let (is_own, mut places) = (own_sources(records)?, vec![None; keys.len]);
    for (index, cell) in (0_u32..).zip(&grid.cells) {
        let own = cell.rows_where(Outcome::was_run).filter(|&(_, row)| is_own[keys.source(row)]);
        own.for_each(|(slot, row)| places[row] = Some((index, slot as u32)));
    }
    let planned =
        Vec::from_iter(grid.plan.prompts.iter().map(|prompt| Some(unwrapped(&prompt.text.as_ref()?.to_lowercase()))));
    let wanted = Vec::from_iter(KEYS.iter().map(|key| key.name.as_str()).chain(SECTIONS));
    // A section's setting that `fields` reads is compared as that field.
    let mapped = [(Field::Temperature, ".temperature"), (Field::MaxOutputTokens, ".max_tokens")];
    let is_mapped =
        |name: &str, row| mapped.iter().any(|&(field, end)| name.ends_with(end) && records.runs.has(row, field));
    // `outputs` has one row for each row of `runs`.
    let mut places = places.into_iter().enumerate();
    tables.scan(Table::Outputs, ["extra"], |[extra]| {
        let (Some((row, Some((cell, slot)))), Some(extra)) = (places.next(), extra.text()) else { return };
        let (cell, slot) = (cell as usize, slot as usize);
        let (extra, prompt) = (Json::parse_keys(extra, &wanted).unwrap_or_default(), grid.plan.prompt_at(slot));
        // Either may have more around it, such as a tool's instructions or the choices.
        let holds_the_plans = |text: &str, meaning: Meaning| {
            let Some(planned) = planned[prompt].as_ref().filter(|_| meaning.is_of_prompt()) else { return false };
            let text = unwrapped(&text.to_lowercase());
            text.contains(planned) || (meaning == Meaning::Question && !text.is_empty() && planned.contains(&text))
        };
        for (key, value) in known(&extra) {
            let (Key { name, meaning }, Some(text)) = (&KEYS[key], scalar::id(value)) else { continue };
            // A `metric` may be the score itself.
            let is_a_score = name == "metric" && (text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok());
            // A run that failed may never have reached its model or its grader.
            if !is_a_score && !is_mapped(name, row) && (meaning.is_of_prompt() || grid.cells[cell].has_answer(slot)) {
                let hash = (!holds_the_plans(&text, *meaning)).then(|| hash(&text));
                visit(Given { key, text: &text, hash, cell, slot });
            }
        }
    })
}

/// The values of the [`KEYS`] that it has. A table has the dotted name itself, where JSON has a section.
fn known<'j>(extra: &'j Json<'j>) -> impl Iterator<Item = (usize, &'j Json<'j>)> {
    let place = |name: &str| KEYS.iter().position(|key| key.name == name);
    extra.entries().iter().flat_map(move |(outer, value)| {
        let inner = value.entries().iter().filter(|(name, _)| SETTINGS.contains(&&**name));
        let inner = inner.filter_map(move |(name, value)| Some((place(&format!("{outer}.{name}"))?, value)));
        place(outer).map(|key| (key, value)).into_iter().chain(inner)
    })
}

/// A CSV file and a JSON file spell one number or flag differently.
pub fn hash(text: &str) -> u64 {
    text.parse().map_or_else(|_| asked::hash(&text.to_lowercase()), f64::to_bits)
}

/// By source: whether its records are the user's own. A harness's `prompt_text` is a rendered request, or only a part
/// of the question.
pub fn own_sources(records: &Records) -> Result<Vec<bool>> {
    let mut plain = HashSet::default();
    records.tables.scan(Table::Files, ["path", "format"], |[path, format]| {
        let is_plain = format.text().is_some_and(|format| PLAIN_FORMATS.map(Format::as_str).contains(&format));
        plain.extend(path.text().filter(|_| is_plain).map(String::from));
    })?;
    let keys = &records.runs.keys;
    let mut known: Vec<Option<bool>> = Vec::new();
    for row in 0..keys.len {
        known.resize(known.len().max(keys.source(row) + 1), None);
        known[keys.source(row)].get_or_insert_with(|| plain.contains(&keys.place(row).path));
    }
    Ok(known.into_iter().map(|is_own| is_own == Some(true)).collect())
}
