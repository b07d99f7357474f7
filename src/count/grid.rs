//! Every planned run, with its outcome and what it gives for each measure.

use std::collections::BTreeMap;

use super::observation::{Gap, Observation, Origin, Scorer};
use super::series::Series;
use crate::domain::{Amount, CATEGORY, Field, Measure, Metric, Outcome, OutcomeCounts, Over, Plan, Slice};
use crate::finding::{PlanSize, Scope};
use crate::limits;
use crate::store::{Column, Runs};

/// One cell's runs. A slot is a prompt's index times the repeats, plus the repeat from 0.
pub struct CellRuns {
    pub tool: usize,
    pub model: usize,
    pub outcomes: Vec<Outcome>,
    pub(super) rows: Vec<Option<u32>>,
    /// By metric, then slot.
    pub(super) scores: Vec<Vec<Observation<f64>>>,
    /// By slot: the rows of the failed attempts that a retry replaced.
    pub(super) replaced: BTreeMap<usize, Vec<usize>>,
    /// How many runs have each outcome. [`Grid::new`] counts them.
    pub(super) counts: OutcomeCounts,
}

impl CellRuns {
    /// The run record's row, if there is one.
    #[inline]
    pub fn row(&self, slot: usize) -> Option<usize> {
        self.rows[slot].map(|row| row as usize)
    }

    /// The slot and row of each run whose outcome is `wanted`.
    pub fn rows_where(&self, wanted: fn(Outcome) -> bool) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        (0..self.rows.len())
            .filter(move |&slot| wanted(self.outcomes[slot]))
            .filter_map(|slot| Some((slot, self.row(slot)?)))
    }

    pub fn is_complete(&self) -> bool {
        self.counts.those(Outcome::is_gap) == 0
    }

    pub fn all_run(&self) -> bool {
        self.counts.all_run()
    }

    pub fn attempts_replaced(&self) -> usize {
        self.replaced.values().map(Vec::len).sum()
    }

    pub fn scope<'p>(&self, plan: &'p Plan, slot: usize) -> Scope<'p> {
        let (prompt, repeat) = plan.run_at(slot);
        Scope::new(Some(&plan.tools[self.tool].id), Some(&plan.models[self.model].id), Some(&prompt.id), Some(repeat))
    }
}

/// A slice, and the indices of the plan's prompts that it holds.
pub struct Subset {
    pub slice: Slice,
    pub prompts: Vec<usize>,
}

pub struct Grid {
    pub plan: Plan,
    pub metrics: Vec<Metric>,
    /// In the order of `plan.cells`.
    pub cells: Vec<CellRuns>,
    /// All the prompts, and then each tag's values in plan order.
    pub subsets: Vec<Subset>,
    /// The tags that have too many values to get subsets.
    pub crowded_tags: Vec<String>,
    /// The run records' fields, from which the amounts are observed.
    fields: Vec<Column>,
}

impl Grid {
    pub(super) fn new(plan: Plan, metrics: Vec<Metric>, mut cells: Vec<CellRuns>, runs: &Runs) -> Self {
        for cell in &mut cells {
            cell.counts = cell.outcomes.iter().copied().collect();
        }
        let mut by_tag: BTreeMap<&str, BTreeMap<&str, Vec<usize>>> = BTreeMap::new();
        for (index, prompt) in plan.prompts.iter().enumerate() {
            for (tag, value) in prompt.tags.iter() {
                by_tag.entry(tag).or_default().entry(value).or_default().push(index);
            }
        }
        let mut subsets = vec![Subset { slice: Slice::All, prompts: (0..plan.prompts.len()).collect() }];
        let mut crowded_tags = Vec::new();
        for (tag, values) in by_tag {
            if values.len() > limits::CATEGORIES {
                crowded_tags.push(tag.to_owned());
                continue;
            }
            let mut values = Vec::from_iter(values);
            values.sort_by_key(|(_, prompts)| prompts[0]);
            let slice = |value: &str| Slice::Tagged { tag: tag.to_owned(), value: value.to_owned() };
            subsets.extend(values.into_iter().map(|(value, prompts)| Subset { slice: slice(value), prompts }));
        }
        let fields = Field::ALL.iter().map(|&field| runs.field(field).clone()).collect();
        Self { plan, metrics, cells, subsets, crowded_tags, fields }
    }

    pub fn size(&self) -> PlanSize {
        PlanSize { cells: self.cells.len(), prompts: self.plan.prompts.len(), repeats: self.plan.repeats }
    }

    pub fn tool(&self, cell: &CellRuns) -> &str {
        &self.plan.tools[cell.tool].id
    }

    pub fn model(&self, cell: &CellRuns) -> &str {
        &self.plan.models[cell.model].id
    }

    pub fn subset(&self, slice: &Slice) -> Option<&Subset> {
        self.subsets.iter().find(|subset| subset.slice == *slice)
    }

    /// The subsets that are tested together: all the prompts, and then the values of each tag.
    pub fn subsets_by_tag(&self) -> impl Iterator<Item = &[Subset]> {
        self.subsets.chunk_by(|a, b| a.slice.tag() == b.slice.tag())
    }

    /// The subsets of one tag; with no tag, that of all the prompts.
    pub fn subsets_of(&self, tag: Option<&str>) -> &[Subset] {
        self.subsets_by_tag().find(|subsets| subsets[0].slice.tag() == tag).unwrap_or_default()
    }

    pub fn categories(&self) -> &[Subset] {
        self.subsets_of(Some(CATEGORY))
    }

    /// Whether any run record has the amount, or says that it is approximate.
    pub fn records(&self, amount: &Amount) -> bool {
        [Some(amount.field), amount.approximate_if]
            .into_iter()
            .flatten()
            .any(|field| !self.fields[field as usize].is_absent())
    }

    /// What each of a cell's slots gives for a measure.
    pub fn observer<'g>(&'g self, cell: &'g CellRuns, measure: Measure<'g>) -> impl Fn(usize) -> Observation<f64> + 'g {
        let scores = match measure {
            Measure::Score(metric) => self.metrics.iter().position(|known| known.name == metric.name),
            Measure::Amount(_) => None,
        };
        move |slot| match (measure, scores) {
            (Measure::Amount(amount), _) => self.amount(cell, amount, slot),
            (Measure::Score(_), Some(metric)) => cell.scores[metric][slot],
            (Measure::Score(_), None) => Observation::Gap(Gap::Unrecorded, None),
        }
    }

    /// What a run counts as. `None` for a gap, or a failure that the measure leaves out.
    pub fn value(&self, cell: &CellRuns, measure: Measure<'_>, slot: usize) -> Option<f64> {
        match self.observer(cell, measure)(slot) {
            Observation::Failure => measure.of_failure(),
            other => other.value(),
        }
    }

    pub fn series(&self, cell: &CellRuns, measure: Measure<'_>, prompts: &[usize]) -> Series {
        self.series_where(cell, measure, prompts, |_| true)
    }

    /// Over the slots that are `wanted`.
    pub fn series_where(
        &self,
        cell: &CellRuns,
        measure: Measure<'_>,
        prompts: &[usize],
        wanted: impl Fn(usize) -> bool,
    ) -> Series {
        let observe = self.observer(cell, measure);
        let of_prompt = |&prompt: &usize| self.plan.slots(prompt).filter(|&slot| wanted(slot)).map(&observe);
        Series::new(prompts.iter().map(of_prompt), measure.of_failure())
    }

    fn amount(&self, cell: &CellRuns, amount: &Amount, slot: usize) -> Observation<f64> {
        let (outcome, column) = (cell.outcomes[slot], &self.fields[amount.field as usize]);
        let Some(row) = cell.row(slot).filter(|_| outcome.was_run()) else {
            return Observation::Gap(if outcome == Outcome::Invalid { Gap::Invalid } else { Gap::NotRun }, None);
        };
        let origin = Origin::new(Scorer::Unnamed, row);
        let approximate = amount.approximate_if.is_some_and(|flag| self.fields[flag as usize].flag(row) == Some(true));
        match (amount.over, column.float(row)) {
            (Over::Answers, _) if outcome.is_failure() => Observation::Failure,
            _ if approximate => Observation::Gap(Gap::Approximate, Some(origin)),
            (_, None) => Observation::Gap(Gap::Unrecorded, Some(origin)),
            (Over::Answers | Over::Runs, Some(value)) => Observation::Value(value, origin),
            (Over::Attempts, Some(value)) => {
                let earlier = cell.replaced.get(&slot).into_iter().flatten().filter_map(|&row| column.float(row));
                Observation::Value(value + earlier.sum::<f64>(), origin)
            }
        }
    }
}
