//! A question, an answer key or a setting that no mapping reads is still the same in the runs that are compared.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use foldhash::{HashMap, HashSet};

use super::noted::Noted;
use super::texts::{Text, shared_texts};
use crate::count::CellRuns;
use crate::count::unmapped::Meaning::{self, AnswerKey, Grader, Input, OfTool, Question, Served, Setting};
use crate::count::unmapped::{Given, KEYS, Key, each, hash};
use crate::domain::Field;
use crate::error::Result;
use crate::finding::{Code, Notice, Scope};
use crate::gate::case::Case;
use crate::text::{list, loose};

/// The runs that should agree: by prompt, and for a setting, in which models may differ, by model. A tool's, by cell.
type Group = (usize, usize);

/// Where models are compared, they are graded alike and given the same chances. How each samples is its own affair.
fn is_of_all_models(case: &Case<'_>, key: &Key) -> bool {
    let is_a_chance = || {
        ["metric", "attempts", "turns", "steps", "iterations", "calls", "time"].iter().any(|it| key.name.contains(it))
    };
    case.grid.plan.is_leaderboard() && (key.meaning == Grader || (key.meaning == Setting && is_a_chance()))
}

fn group(case: &Case<'_>, &Given { key, cell, slot, .. }: &Given<'_>) -> Group {
    match KEYS[key].meaning {
        Question | Input | AnswerKey => (case.grid.plan.prompt_at(slot), 0),
        _ if is_of_all_models(case, &KEYS[key]) => (case.grid.plan.prompt_at(slot), 0),
        Setting | Grader | Served => (case.grid.plan.prompt_at(slot), case.grid.cells[cell].model),
        OfTool => (0, cell),
    }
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
    if case.counted.unmapped.is_empty() {
        return Ok(());
    }
    let plan = &case.grid.plan;
    versions_not_planned(case, found);
    let mut by_key = Vec::from_iter(KEYS.iter().map(|_| HashMap::<Group, Values>::default()));
    each(case.grid, case.records, &mut |it| by_key[it.key].entry(group(case, &it)).or_default().add(it.hash))?;
    let asking = Vec::from_iter(by_key.iter().zip(&*KEYS).filter(|(_, key)| matches!(key.meaning, Question | Input)));
    // Where the runs have no `prompt_text`, these together hold it. Fewer than three values name a template.
    let texts = Vec::<Text>::from_iter((0..plan.prompts.len()).map(|prompt| {
        // Where each tool has its own wording, the first tool's stands for the prompt.
        let parts = asking.iter().filter_map(|(groups, _)| groups.get(&(prompt, 0))?.0[0].0);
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
    for (at, (groups, &Key { ref name, meaning })) in by_key.iter().zip(&*KEYS).enumerate() {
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
            // Unless the runs agree on it for half the prompts, it is a tool's own.
            Input | AnswerKey if 2 * uneven.clone().count() > compared => {}
            Question | Input | AnswerKey => due.extend(uneven.map(|(group, values)| ((at, *group), values.usual()))),
            // One that varies in every cell may be that of the library which a prompt asks about.
            OfTool if name == "version" && groups.len() > 1 && uneven.clone().count() == groups.len() => {}
            Setting | Grader | Served | OfTool => {
                let model = |group: &Group| if meaning == OfTool { case.grid.cells[group.1].model } else { group.1 };
                let models = BTreeSet::from_iter(uneven.map(|(group, _)| model(group)));
                let is_of_all = is_of_all_models(case, &KEYS[at]);
                let id = |model: usize| Some(&*plan.models[model].id).filter(|_| !is_of_all);
                models.into_iter().for_each(|model| found.add(setting_differs(name, meaning, id(model))));
            }
        }
    }
    if due.is_empty() {
        return Ok(());
    }
    each(case.grid, case.records, &mut |given @ Given { key, hash, cell, slot, .. }| {
        let Some(due) = due.get(&(key, group(case, &given))).filter(|due| **due != hash) else { return };
        let (key, others) = (&KEYS[key].name, if due.is_none() { "the plan's text" } else { "others of its prompt" });
        let notice = Notice::new(Code::PromptsDiffer, format!("the run has another `{key}` than {others}"));
        let remedy = format!(
            "Run and grade them all alike. If that field is neither the question nor its answer key, add to the \
             source: jq = 'del(.{key})'"
        );
        found.add(case.at_run(notice.remedy(remedy), cell, slot));
    })
}

/// The plan's version is the one that is published.
fn versions_not_planned(case: &Case<'_>, found: &mut Noted<'_>) {
    let (plan, of_cells) = (&case.grid.plan, &case.counted.unmapped.of_cells);
    // A record's own `tool_version` is here only where `fields` reads another in its place.
    let keys =
        KEYS.iter().filter(|key| key.meaning == OfTool && key.name.ends_with("version") && key.name != "tool_version");
    for (key, by_cell) in keys.filter_map(|key| Some((&key.name, of_cells.get(&key.name)?))) {
        let is_another = |(cell, values): (&CellRuns, &BTreeMap<u64, String>)| {
            let planned = plan.tools[cell.tool].version.as_ref().filter(|_| !values.is_empty())?;
            Some(!values.values().any(|value| may_be_one_version(planned, value)))
        };
        // One that every cell has alike may be the harness's. A plain `version` may be the model's, or a prompt's.
        let differ = |cells: &[BTreeMap<u64, String>]| cells.iter().any(|values| values != &cells[0]);
        let is_the_tools = match key == "version" {
            true => {
                (by_cell.iter().any(|values| values.len() == 1)
                    || by_cell.iter().filter(|it| !it.is_empty()).count() == 1)
                    && !plan.is_leaderboard()
                    && plan.rivals().into_iter().any(|rivals| differ(&by_cell[rivals]))
            }
            false => differ(by_cell),
        };
        for (cell, values) in
            case.grid.cells.iter().zip(by_cell).filter(|&it| is_the_tools && is_another(it) == Some(true))
        {
            let cause = format!("`{key}` is {}, which is not the version in the plan", list(values.values(), 4));
            let remedy =
                format!("Correct the plan. If that is not the tool's version, add to the source: jq = 'del(.{key})'");
            let scope = Scope::cell(case.grid.tool(cell), case.grid.model(cell));
            found.add(Notice::new(Code::SettingsDiffer, cause).remedy(remedy).about(scope));
        }
    }
}

/// By their dotted numbers, of which one may go further, as in `wren/1.4.0+abc` and `v1.4`. Without any, by their text.
fn may_be_one_version(one: &str, other: &str) -> bool {
    let numbers = |version: &str| {
        let runs = version.split(|c: char| !c.is_ascii_digit() && c != '.').map(|it| it.trim_matches('.'));
        Vec::from_iter(runs.filter(|it| it.contains('.')).map(|it| format!("{it}.")))
    };
    let extends = |a: &str, b: &str| a.starts_with(b) || b.starts_with(a);
    match [one, other].map(numbers) {
        [ours, theirs] if ours.is_empty() || theirs.is_empty() => {
            let [one, other] = [one, other].map(|it| loose(it.trim_start_matches(['v', 'V'])));
            one.contains(&other) || other.contains(&one)
        }
        [ours, theirs] => ours.iter().any(|a| theirs.iter().any(|b| extends(a, b))),
    }
}

fn setting_differs<'a>(key: &str, meaning: Meaning, model: Option<&'a str>) -> Notice<'a> {
    let whose = if meaning == OfTool { "tool" } else { "prompt" };
    let paths = if key.contains('.') { format!(".{key}, .[{key:?}]") } else { format!(".{key}") };
    let remedy =
        format!("Run again with one value. If they are meant to differ in it, add to the source: jq = 'del({paths})'");
    Notice::new(Code::SettingsDiffer, format!("`{key}` differs between runs of one {whose}"))
        .remedy(remedy)
        .about(Scope::new(None, model, None, None))
}
