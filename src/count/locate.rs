//! Finds the planned run that a record is about.

use foldhash::HashMap;

use super::repeats::Repeats;
use crate::domain::{Benchmark, Plan};
use crate::store::{Column, Keys, Records};

/// What counting works from.
pub struct Context<'a> {
    pub benchmark: &'a Benchmark,
    pub records: &'a Records,
    pub plan: &'a Plan,
    pub repeats: &'a Repeats,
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
pub fn positions<'p>(labels: &Column, ids: impl Iterator<Item = &'p String>) -> Vec<Option<usize>> {
    if labels.is_absent() {
        return Vec::new();
    }
    let index: HashMap<&str, usize> = ids.map(String::as_str).zip(0..).collect();
    labels.names().iter().map(|name| index.get(name).copied()).collect()
}

pub struct Locator<'a> {
    plan: &'a Plan,
    repeats: &'a Repeats,
    keys: &'a Keys,
    tool_labels: &'a Column,
    tools: Vec<Option<usize>>,
    models: Vec<Option<usize>>,
    prompts: Vec<Option<usize>>,
    /// By tool, then model.
    cells: Vec<Vec<Option<usize>>>,
}

impl<'a> Locator<'a> {
    /// `tool_labels` is the column that names the tool: a verdict has two.
    pub fn new(context: &Context<'a>, keys: &'a Keys, tool_labels: &'a Column) -> Self {
        let plan = context.plan;
        let mut cells = vec![vec![None; plan.models.len()]; plan.tools.len()];
        plan.cells.iter().enumerate().for_each(|(index, cell)| cells[cell.tool][cell.model] = Some(index));
        Self {
            plan,
            repeats: context.repeats,
            keys,
            tool_labels,
            tools: positions(tool_labels, plan.tools.iter().map(|tool| &tool.id)),
            models: positions(&keys.model, plan.models.iter().map(|model| &model.id)),
            prompts: positions(&keys.prompt, plan.prompts.iter().map(|prompt| &prompt.id)),
            cells,
        }
    }

    pub fn is_planned(&self, row: usize) -> bool {
        matches!(self.spot(row), Spot::Planned { .. })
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
        let cell = tool.zip(model).and_then(|(tool, model)| self.cells[tool][model]);
        if let (Some(cell), Some(prompt), Some(repeat)) = (cell, prompt, self.repeats.of(keys, row))
            && repeat <= self.plan.cells[cell].repeats
        {
            return Spot::Planned { cell, slot: self.plan.slot(prompt, repeat) };
        }
        let is_excluded = self.plan.excludes(self.tool_labels.text(row), keys.model.text(row), keys.prompt.text(row));
        match (tool, model, prompt) {
            _ if is_excluded || !keys.is_valid(row) => Spot::Aside,
            (None, ..) => Spot::Unplanned("the tool is not in the plan"),
            (_, None, _) => Spot::Unplanned("the model is not in the plan"),
            (.., None) => Spot::Unplanned("the prompt is not in the plan"),
            _ => Spot::Unplanned("the repeat is not in the plan"),
        }
    }
}
