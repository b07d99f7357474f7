//! Finds the planned run that a record is about.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::domain::{Exclusion, Plan};
use crate::store::{Keys, Labels};
use crate::text::natural_cmp;

/// Numbers each cell's repeat labels, in natural order.
pub struct Repeats(HashMap<String, HashMap<String, Vec<String>>>);

impl Repeats {
    pub fn new(runs: &Keys) -> Self {
        let mut cells: HashMap<String, HashMap<String, Vec<String>>> = HashMap::default();
        let rows = if runs.repeat_label.names().is_empty() { 0 } else { runs.len };
        let distinct: BTreeSet<_> = (0..rows)
            .filter_map(|row| Some((runs.tool.code(row)?, runs.model.code(row)?, runs.repeat_label.code(row)?)))
            .collect();
        for (tool, model, label) in distinct {
            let of_tool = cells.entry(runs.tool.names()[tool].clone()).or_default();
            of_tool
                .entry(runs.model.names()[model].clone())
                .or_default()
                .push(runs.repeat_label.names()[label].clone());
        }
        cells.values_mut().flat_map(HashMap::values_mut).for_each(|labels| labels.sort_by(|a, b| natural_cmp(a, b)));
        Self(cells)
    }

    #[inline]
    pub fn of(&self, keys: &Keys, row: usize) -> Option<u32> {
        let Some(label) = keys.repeat_label.get(row) else { return keys.repeat.int(row).map(|repeat| repeat as u32) };
        let labels = self.0.get(keys.tool.get(row)?)?.get(keys.model.get(row)?)?;
        labels.binary_search_by(|known| natural_cmp(known, label)).ok().map(|index| index as u32 + 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    Planned {
        cell: usize,
        slot: usize,
    },
    /// Left out on purpose, or too broken to place: nothing more needs saying.
    Aside,
    /// The part of it that the plan lacks.
    Unplanned(&'static str),
}

/// A label's index in the plan, by the label's code.
pub fn positions<'p>(labels: &Labels, ids: impl Iterator<Item = &'p String>) -> Vec<Option<usize>> {
    if labels.names().is_empty() {
        return Vec::new();
    }
    let index: HashMap<&String, usize> = ids.zip(0..).collect();
    labels.names().iter().map(|name| index.get(name).copied()).collect()
}

pub struct Locator<'a> {
    plan: &'a Plan,
    exclusions: &'a [Exclusion],
    repeats: &'a Repeats,
    keys: &'a Keys,
    tool_labels: &'a Labels,
    tools: Vec<Option<usize>>,
    models: Vec<Option<usize>>,
    prompts: Vec<Option<usize>>,
    cells: HashMap<(usize, usize), usize>,
}

impl<'a> Locator<'a> {
    /// `tool_labels` is the column that names the tool: a verdict has two.
    pub fn new(context: &super::grid::Context<'a>, keys: &'a Keys, tool_labels: &'a Labels) -> Self {
        let plan = context.plan;
        Self {
            plan,
            exclusions: &context.benchmark.exclusions,
            repeats: context.repeats,
            keys,
            tool_labels,
            tools: positions(tool_labels, plan.tools.iter().map(|tool| &tool.id)),
            models: positions(&keys.model, plan.models.iter().map(|model| &model.id)),
            prompts: positions(&keys.prompt, plan.prompts.iter().map(|prompt| &prompt.id)),
            cells: plan.cells.iter().copied().zip(0..).collect(),
        }
    }

    #[inline]
    pub fn spot(&self, row: usize) -> Spot {
        let keys = self.keys;
        let (Some(tool), Some(model), Some(prompt)) =
            (self.tool_labels.code(row), keys.model.code(row), keys.prompt.code(row))
        else {
            return Spot::Aside;
        };
        let (tool, model, prompt) = (self.tools[tool], self.models[model], self.prompts[prompt]);
        let cell = tool.zip(model).and_then(|cell| self.cells.get(&cell));
        let repeat = self.repeats.of(keys, row).filter(|&repeat| repeat <= self.plan.repeats);
        if let (Some(&cell), Some(prompt), Some(repeat)) = (cell, prompt, repeat) {
            return Spot::Planned { cell, slot: prompt * self.plan.repeats as usize + repeat as usize - 1 };
        }
        let covers = |exclusion: &Exclusion| {
            exclusion.covers(self.tool_labels.get(row), keys.model.get(row), keys.prompt.get(row))
        };
        match (tool, model, prompt) {
            _ if self.exclusions.iter().any(covers) || !keys.is_valid(row) => Spot::Aside,
            (None, ..) => Spot::Unplanned("the tool is not in the plan"),
            (_, None, _) => Spot::Unplanned("the model is not in the plan"),
            (.., None) => Spot::Unplanned("the prompt is not in the plan"),
            _ => Spot::Unplanned("the repeat is not in the plan"),
        }
    }
}
