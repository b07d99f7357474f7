//! Completes the plan from the records where it is not written, and applies the exclusions.

use std::collections::BTreeSet;

use super::locate::positions;
use super::repeats::Repeats;
use super::tags;
use crate::domain::{Benchmark, CATEGORY, CellPlan, DraftPlan, Exclusion, Field, Model, Plan, Prompt, Tool};
use crate::error::{Fatal, Result};
use crate::finding::Collector;
use crate::limits;
use crate::store::{Column, Keys, Records};
use crate::text::{count, grouped, natural_cmp};

/// The plan, and for each exclusion whether it matched anything.
pub fn complete(
    benchmark: &Benchmark,
    records: &Records,
    repeats: &Repeats,
    found: &mut Collector,
) -> Result<(Plan, Vec<bool>)> {
    let draft = &benchmark.plan;
    let exclusions = &benchmark.exclusions;
    let seen = Seen::new(benchmark, records, repeats);
    let all_have_their_own = draft.tools.as_ref().is_some_and(|all| all.iter().all(|it| it.repeats.is_some()))
        || draft.models.as_ref().is_some_and(|all| all.iter().all(|it| it.repeats.is_some()));
    let has_repeats = draft.repeats.is_some() || all_have_their_own;
    let written = [draft.tools.is_some(), draft.models.is_some(), draft.prompts.is_some(), has_repeats];
    let inferred = ["tools", "models", "prompts", "repeats"].into_iter().zip(written).filter(|(_, written)| !written);
    let mut tools = draft.tools.clone().unwrap_or_else(|| in_order(&seen.tools, Tool::new));
    let mut models = draft.models.clone().unwrap_or_else(|| in_order(&seen.models, Model::new));
    let mut prompts = draft.prompts.clone().unwrap_or_else(|| in_order(&seen.prompts, Prompt::new));
    let is_known = |id: &str| {
        tools.iter().any(|tool| tool.id == id) || (tools.len() == 1 && models.iter().any(|model| model.id == id))
    };
    if let Some(baseline) = draft.baseline.as_deref().filter(|id| !is_known(id)) {
        tools.push(Tool::new(baseline));
    }
    if tools.len().saturating_mul(models.len()) > limits::CELLS {
        let cause = format!(
            "{} with {} make more than the limit of {} cells",
            count(tools.len(), "tool"),
            count(models.len(), "model"),
            grouped(limits::CELLS as u64)
        );
        return Err(Fatal::new(cause, "Check which fields are read as `tool` and `model`."));
    }

    let matches = |exclusion: &Exclusion| {
        let known = |wanted: &Option<String>, planned: Vec<&String>, labels: fn(&Keys) -> &Column| {
            let recorded = records.all_keys().into_iter().flat_map(|keys| labels(keys).names());
            wanted.as_ref().is_none_or(|id| planned.contains(&id) || recorded.into_iter().any(|known| known == *id))
        };
        let is_a_side = exclusion.tool.as_deref().is_some_and(|id| records.verdicts.b.names().contains(&id));
        exclusion.from_source
            || (exclusion.slice.is_none()
                && (is_a_side
                    || known(&exclusion.tool, tools.iter().map(|tool| &tool.id).collect(), |keys| &keys.tool))
                && known(&exclusion.model, models.iter().map(|model| &model.id).collect(), |keys| &keys.model)
                && known(&exclusion.prompt, prompts.iter().map(|prompt| &prompt.id).collect(), |keys| &keys.prompt))
    };
    let mut used: Vec<bool> = exclusions.iter().map(matches).collect();

    let planned =
        |tool: &Tool, model: &Model| !exclusions.iter().any(|e| e.covers(Some(&tool.id), Some(&model.id), None));
    prompts.retain(|prompt| !exclusions.iter().any(|e| e.covers(None, None, Some(&prompt.id))));
    tools.retain(|tool| !prompts.is_empty() && models.iter().any(|model| planned(tool, model)));
    models.retain(|model| tools.iter().any(|tool| planned(tool, model)));
    tools.sort_by_key(|tool| Some(&tool.id) != draft.baseline.as_ref());
    if draft.repeats.is_none() {
        refuse_labels_as_repeats(seen.repeats, records)?;
    }
    let usual = draft.repeats.unwrap_or(seen.repeats);
    let cells = (0..models.len()).flat_map(|model| (0..tools.len()).map(move |tool| (tool, model)));
    let cell = |(tool, model): (usize, usize)| {
        Ok(CellPlan { tool, model, repeats: own_repeats(&tools[tool], &models[model])?.unwrap_or(usual) })
    };
    let is_baseline = |id: &String| Some(id) == draft.baseline.as_ref();
    let baseline = tools.iter().position(|tool| is_baseline(&tool.id));
    let mut plan = Plan {
        cells: cells.filter(|&(tool, model)| planned(&tools[tool], &models[model])).map(cell).collect::<Result<_>>()?,
        baseline_model: models
            .iter()
            .position(|model| is_baseline(&model.id))
            .filter(|_| baseline.is_none() && tools.len() == 1),
        baseline,
        repeats: usual,
        timeout_ms: draft.timeout_ms,
        timeouts: draft.timeouts.unwrap_or_default(),
        tags: std::iter::once(CATEGORY.to_owned()).chain(draft.tags.iter().cloned()).collect(),
        averaging: draft.averaging.clone(),
        inferred: inferred.map(|(part, _)| part).collect(),
        exclusions: exclusions.clone(),
        excluded_by_tag: foldhash::HashSet::default(),
        tools,
        models,
        prompts,
    };
    let runs = &records.runs;
    tags::fill(&mut plan, CATEGORY, runs.field(Field::Category), &runs.keys, repeats, found);
    for tag in draft.used_tags() {
        tags::fill(&mut plan, tag, runs.own.labels(tag), &runs.keys, repeats, found);
    }
    exclude_by_tag(&mut plan, &mut used);
    tags::report_absent(&plan, &runs.keys, benchmark.config.as_deref(), found);
    Ok((plan, used))
}

/// A date or a seed, taken for the number of repeats, would plan a host of runs that nobody meant.
fn refuse_labels_as_repeats(highest: u32, records: &Records) -> Result<()> {
    if highest <= 1000 {
        return Ok(());
    }
    let rows = || records.all_keys().into_iter().flat_map(|keys| (0..keys.len).map(move |row| (keys, row)));
    let used: foldhash::HashSet<i64> = rows().filter_map(|(keys, row)| keys.repeat.int(row)).collect();
    let first = rows().find(|(keys, row)| keys.repeat.int(*row) == Some(highest.into()));
    let Some((keys, row)) = first.filter(|_| used.len() * 10 < highest as usize) else { return Ok(()) };
    let cause = format!("`repeat` is {highest}, but the records have only {}", count(used.len(), "different repeat"));
    let remedy = "If repeats are labels, such as dates, seeds or run ids, set `number_repeats = true` in the source. \
        Otherwise give `repeats` in `[plan]`.";
    Err(Fatal::new(cause, remedy).at(keys.place(row), None))
}

fn own_repeats(tool: &Tool, model: &Model) -> Result<Option<u32>> {
    match (tool.repeats, model.repeats) {
        (Some(ours), Some(theirs)) if ours != theirs => Err(Fatal::new(
            format!(
                "{} has {} and {} has {theirs}, so their cell has two numbers",
                tool.id,
                count(ours, "repeat"),
                model.id
            ),
            "Give `repeats` to tools or to models, not to both.",
        )),
        (ours, theirs) => Ok(ours.or(theirs)),
    }
}

/// Comes last, since a prompt's tags may be known only from its runs.
fn exclude_by_tag(plan: &mut Plan, used: &mut [bool]) {
    for (exclusion, used) in plan.exclusions.iter().zip(used) {
        let Some(slice) = &exclusion.slice else { continue };
        for prompt in plan.prompts.iter().filter(|prompt| slice.holds(&prompt.tags)) {
            plan.excluded_by_tag.insert(prompt.id.clone());
            *used = true;
        }
    }
    plan.prompts.retain(|prompt| !plan.excluded_by_tag.contains(&prompt.id));
    if plan.prompts.is_empty() {
        plan.cells.clear();
    }
}

/// Sorted, so that the order of the records changes nothing.
fn in_order<T>(ids: &BTreeSet<&str>, make: fn(&str) -> T) -> Vec<T> {
    let mut ids: Vec<&str> = ids.iter().copied().collect();
    ids.sort_by(|a, b| natural_cmp(a, b));
    ids.into_iter().map(make).collect()
}

/// The ids of the records that the written parts of the plan allow.
#[derive(Default)]
struct Seen<'r> {
    tools: BTreeSet<&'r str>,
    models: BTreeSet<&'r str>,
    prompts: BTreeSet<&'r str>,
    repeats: u32,
}

impl<'r> Seen<'r> {
    fn new(benchmark: &Benchmark, records: &'r Records, repeats: &Repeats) -> Self {
        let mut seen = Self { repeats: 1, ..Self::default() };
        let DraftPlan { tools, models, prompts, .. } = &benchmark.plan;
        if tools.is_some() && models.is_some() && prompts.is_some() && benchmark.plan.repeats.is_some() {
            return seen;
        }
        let sides = records.all_keys().map(|keys| (keys, &keys.tool));
        for (keys, tool_labels) in sides.into_iter().chain([(&records.verdicts.keys, &records.verdicts.b)]) {
            let columns = [tool_labels, &keys.model, &keys.prompt];
            let written = [
                tools.as_ref().map(|all| positions(columns[0], all.iter().map(|tool| &tool.id))),
                models.as_ref().map(|all| positions(columns[1], all.iter().map(|model| &model.id))),
                prompts.as_ref().map(|all| positions(columns[2], all.iter().map(|prompt| &prompt.id))),
            ];
            let mut used = columns.map(|labels| vec![false; labels.names().len()]);
            for row in 0..keys.len {
                let [Some(tool), Some(model), Some(prompt)] = columns.map(|labels| labels.code(row)) else { continue };
                if written
                    .iter()
                    .zip([tool, model, prompt])
                    .any(|(part, code)| part.as_ref().is_some_and(|at| at[code].is_none()))
                {
                    continue;
                }
                (used[0][tool], used[1][model]) = (true, true);
                if !benchmark
                    .exclusions
                    .iter()
                    .any(|e| e.covers(tool_labels.text(row), keys.model.text(row), keys.prompt.text(row)))
                {
                    used[2][prompt] = true;
                    let own_tool = tools.as_ref().zip(written[0].as_ref()).and_then(|(all, at)| all[at[tool]?].repeats);
                    let own_model =
                        models.as_ref().zip(written[1].as_ref()).and_then(|(all, at)| all[at[model]?].repeats);
                    if own_tool.or(own_model).is_none() {
                        seen.repeats = seen.repeats.max(repeats.of(keys, row).unwrap_or(1));
                    }
                }
            }
            for ((set, labels), used) in
                [&mut seen.tools, &mut seen.models, &mut seen.prompts].into_iter().zip(columns).zip(used)
            {
                set.extend(labels.names().into_iter().zip(used).filter(|(_, used)| *used).map(|(name, _)| name));
            }
        }
        seen
    }
}
