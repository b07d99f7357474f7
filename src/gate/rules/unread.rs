//! A question, an answer key or a setting that no mapping reads is still the same in the runs that are compared.

use std::collections::BTreeSet;
use std::num::NonZeroU64;

use foldhash::{HashMap, HashSet};

use super::noted::Noted;
use super::texts::{Text, own_sources, shared_texts};
use crate::count::hash_of_question;
use crate::domain::{Field, Outcome};
use crate::error::Result;
use crate::finding::{Code, Notice, Scope};
use crate::gate::case::Case;
use crate::json::{Json, scalar};
use crate::store::Table;
use crate::text::unwrapped;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Question,
    /// The question or its answer key, if the runs agree on it for half the prompts. Otherwise it is a tool's own.
    OfPrompt,
    Setting,
    /// A setting that each tool has of its own.
    OfTool,
}

use Meaning::{OfPrompt, OfTool, Question, Setting};

#[rustfmt::skip]
const KEYS: [(&str, Meaning); 31] = [
    ("question", Question), ("prompt", OfPrompt), ("query", OfPrompt), ("input", OfPrompt), ("expected", OfPrompt),
    ("expected_answer", OfPrompt), ("expected_output", OfPrompt), ("reference_answer", OfPrompt),
    ("ground_truth", OfPrompt), ("gold_answer", OfPrompt), ("answer_key", OfPrompt), ("target", OfPrompt),
    ("max_tokens", Setting), ("max_turns", Setting), ("reasoning_effort", Setting), ("thinking_budget", Setting),
    ("top_p", Setting), ("response_model", Setting), ("grader", Setting), ("actual_model", Setting),
    ("served_model", Setting), ("model_used", Setting), ("model_name", Setting), ("model_id", Setting),
    ("judge_name", Setting), ("grader_name", Setting), ("metric", Setting), ("checkpoint", OfTool),
    // A record's own, where `fields` reads another in its place.
    ("model", Setting), ("model_version", Setting), ("tool_version", OfTool),
];

/// So many of the first [`KEYS`] may hold the question.
const QUESTIONS: usize = 4;

/// The runs that should agree: by prompt, and for a setting, in which models may differ, by model. A tool's, by cell.
type Group = (usize, usize);

/// One run's value of one key.
struct Given {
    key: usize,
    group: Group,
    /// `None` where it holds the plan's text.
    hash: Option<u64>,
    cell: usize,
    slot: usize,
}

/// A group's first few values, each with its number of runs.
#[derive(Default)]
struct Values(Vec<(Option<u64>, usize)>);

impl Values {
    const KEPT: usize = 8;

    fn add(&mut self, hash: Option<u64>) {
        match self.0.iter().position(|(known, _)| *known == hash) {
            Some(at) => self.0[at].1 += 1,
            None if self.0.len() < Self::KEPT => self.0.push((hash, 1)),
            None => {}
        }
    }

    fn is_uneven(&self) -> bool {
        self.0.len() > 1
    }

    /// The plan's text, or else the commonest.
    fn usual(&self) -> Option<u64> {
        self.0.iter().max_by_key(|(hash, runs)| (hash.is_none(), *runs, *hash))?.0
    }
}

pub fn check(case: &Case<'_>, found: &mut Noted<'_>) -> Result<()> {
    let plan = &case.grid.plan;
    let mut by_key = KEYS.map(|_| HashMap::<Group, Values>::default());
    each(case, &mut |it| by_key[it.key].entry(it.group).or_default().add(it.hash))?;
    // Where the runs have no `prompt_text`, these together hold it. Fewer than three values name a template.
    let texts = Vec::<Text>::from_iter((0..plan.prompts.len()).map(|prompt| {
        let parts = by_key[..QUESTIONS]
            .iter()
            .filter_map(|groups| groups.get(&(prompt, 0)).filter(|it| !it.is_uneven())?.usual());
        NonZeroU64::new(parts.fold(0, |all, part| all.rotate_left(1) ^ part))
    }));
    if !case.records.runs.written.contains(Field::PromptText)
        && plan.prompts.iter().all(|prompt| prompt.text.is_none())
        && HashSet::from_iter(texts.iter().flatten()).len() >= 3
    {
        shared_texts(case, &texts, found);
    }
    let planned = HashSet::from_iter(plan.prompts.iter().filter_map(|prompt| prompt.text.as_deref().map(hash)));
    // By key and group: the value that its runs should have, where some do not.
    let mut due = HashMap::default();
    for (at, (groups, (key, meaning))) in by_key.iter().zip(KEYS).enumerate() {
        let uneven = groups.iter().filter(|(_, values)| values.is_uneven());
        let compared = groups.values().filter(|values| values.is_uneven() || values.0[0].1 > 1).count();
        let mut hashes = groups.values().flat_map(|values| &values.0).map(|(hash, _)| *hash);
        match meaning {
            Question if hashes.any(|hash| hash.is_none_or(|hash| planned.contains(&hash))) => {
                let is_off = |(group, values): &(&Group, &Values)| {
                    plan.prompts[group.0].text.is_some() && values.0.iter().any(|(hash, _)| hash.is_some())
                };
                due.extend(groups.iter().filter(is_off).map(|(group, _)| ((at, *group), None)));
            }
            OfPrompt if 2 * uneven.clone().count() > compared => {}
            Question | OfPrompt => due.extend(uneven.map(|(group, values)| ((at, *group), values.usual()))),
            Setting | OfTool => {
                let model = |group: &Group| if meaning == OfTool { case.grid.cells[group.1].model } else { group.1 };
                let models = BTreeSet::from_iter(uneven.map(|(group, _)| model(group)));
                models.into_iter().for_each(|model| found.add(setting_differs(key, meaning, &plan.models[model].id)));
            }
        }
    }
    if due.is_empty() {
        return Ok(());
    }
    each(case, &mut |Given { key, group, hash, cell, slot }| {
        let Some(due) = due.get(&(key, group)).filter(|due| **due != hash) else { return };
        let (key, others) = (KEYS[key].0, if due.is_none() { "the plan's text" } else { "others of its prompt" });
        let notice = Notice::new(Code::PromptsDiffer, format!("the run has another `{key}` than {others}"));
        let remedy = format!(
            "Run and grade them all alike. If that field is neither the question nor its answer key, add to the \
             source: jq = 'del(.{key})'"
        );
        found.add(case.at_run(notice.remedy(remedy), cell, slot));
    })
}

fn setting_differs<'a>(key: &str, meaning: Meaning, model: &'a str) -> Notice<'a> {
    let whose = if meaning == OfTool { "tool" } else { "prompt" };
    let remedy =
        format!("Run again with one value. If it is what the tools differ in, add to the source: jq = 'del(.{key})'");
    Notice::new(Code::SettingsDiffer, format!("`{key}` differs between runs of one {whose}"))
        .remedy(remedy)
        .about(Scope::new(None, Some(model), None, None))
}

fn each(case: &Case<'_>, visit: &mut dyn FnMut(Given)) -> Result<()> {
    let (grid, tables, keys) = (case.grid, &case.records.tables, &case.records.runs.keys);
    if !tables.has_values(Table::Outputs, "extra")? {
        return Ok(());
    }
    let (is_own, mut places) = (own_sources(case)?, vec![None; keys.len]);
    for (index, cell) in (0_u32..).zip(&grid.cells) {
        let own = cell.rows_where(Outcome::was_run).filter(|&(_, row)| is_own[keys.source(row)]);
        own.for_each(|(slot, row)| places[row] = Some((index, slot as u32)));
    }
    let planned =
        Vec::from_iter(grid.plan.prompts.iter().map(|prompt| Some(unwrapped(&prompt.text.as_ref()?.to_lowercase()))));
    // `outputs` has one row for each row of `runs`.
    let (mut places, names) = (places.into_iter(), KEYS.map(|(name, _)| name));
    tables.scan(Table::Outputs, ["extra"], |[extra]| {
        let Some(((cell, slot), extra)) = places.next().flatten().zip(extra.text()) else { return };
        let (cell, slot) = (cell as usize, slot as usize);
        let (extra, prompt) = (Json::parse_keys(extra, &names).unwrap_or_default(), grid.plan.prompt_at(slot));
        // Either may have more around it, such as a tool's instructions or the choices.
        let holds_the_plans = |text: &str, key: usize| {
            let Some(planned) = &planned[prompt] else { return false };
            let text = unwrapped(&text.to_lowercase());
            text.contains(planned) || (KEYS[key].1 == Question && !text.is_empty() && planned.contains(&text))
        };
        for (key, text) in names.iter().enumerate().filter_map(|(at, name)| Some((at, scalar::id(extra.get(name)?)?))) {
            let is_setting = matches!(KEYS[key].1, Setting | OfTool);
            // A `metric` may be the score itself.
            let is_a_score = names[key] == "metric" && (text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok());
            // A run that failed may never have reached its model or its grader.
            if !is_a_score && (!is_setting || grid.cells[cell].has_answer(slot)) {
                let group = match KEYS[key].1 {
                    Question | OfPrompt => (prompt, 0),
                    Setting => (prompt, grid.cells[cell].model),
                    OfTool => (0, cell),
                };
                visit(Given { key, group, hash: (!holds_the_plans(&text, key)).then(|| hash(&text)), cell, slot });
            }
        }
    })
}

/// A CSV file and a JSON file spell one number or flag differently.
fn hash(text: &str) -> u64 {
    text.parse().map_or_else(|_| hash_of_question(&text.to_lowercase()), f64::to_bits)
}
