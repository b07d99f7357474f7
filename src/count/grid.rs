//! Every planned run, with its outcome and what it gives for each measure.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::observation::{Gap, Observation, Origin, Scorer};
use super::series::Series;
use super::subset::Subset;
use crate::domain::{Amount, Benchmark, CATEGORY, Measure, Metric, Outcome, OutcomeCounts, Over, Plan, Slice};
use crate::finding::{PlanSize, Scope};
use crate::limits;
use crate::store::{Column, Runs};

/// One cell's runs, by [slot](Plan::slot).
pub struct CellRuns {
    pub tool: usize,
    pub model: usize,
    pub repeats: u32,
    pub(super) prompts: usize,
    pub outcomes: Vec<Outcome>,
    pub(super) rows: Vec<Option<u32>>,
    /// By metric, then slot.
    pub(super) scores: Vec<Vec<Observation<f64>>>,
    /// By slot: the rows of the failed attempts that a retry replaced.
    pub(super) replaced: BTreeMap<usize, Vec<usize>>,
    /// Those of these rows that are timeouts or crashes.
    pub(super) cut_short: BTreeSet<usize>,
    /// Under `keep-score`: the slots of the timeouts that have an answer or a score.
    pub(super) late: BTreeSet<usize>,
    /// Whether some of its repeats may only be copies of others, so that they say nothing of the change from run to run.
    pub may_hold_copies: bool,
    /// By metric: each prompt's mean, for a complete cell. [`Grid::new`] works them out.
    pub(super) means: Vec<Vec<f64>>,
    /// How many runs have each outcome. [`Grid::new`] counts them.
    pub(super) counts: OutcomeCounts,
}

impl CellRuns {
    /// The run record's row, if there is one.
    #[inline]
    pub fn row(&self, slot: usize) -> Option<usize> {
        self.rows.get(slot)?.map(|row| row as usize)
    }

    /// The slots of one prompt's repeats.
    #[inline]
    pub fn slots(&self, prompt: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let prompts = self.prompts;
        (0..self.repeats as usize).map(move |repeat| repeat * prompts + prompt)
    }

    /// The slots of these prompts, one prompt after the other.
    pub fn slots_of<'c>(&'c self, prompts: &'c [usize]) -> impl Iterator<Item = usize> + Clone + 'c {
        prompts.iter().flat_map(|&prompt| self.slots(prompt))
    }

    pub fn was_retried(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// Every slot, one prompt after the other.
    pub fn all_slots(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        (0..self.prompts).flat_map(|prompt| self.slots(prompt))
    }

    /// The slot and row of each run whose outcome is `wanted`.
    pub fn rows_where<W>(&self, wanted: W) -> impl Iterator<Item = (usize, usize)> + Clone + use<'_, W>
    where
        W: Fn(Outcome) -> bool + Copy,
    {
        // In the order of memory, it takes far less time to find that there is none.
        let prompts = if self.outcomes.iter().copied().any(wanted) { self.prompts } else { 0 };
        (0..prompts)
            .flat_map(|prompt| self.slots(prompt))
            .filter(move |&slot| wanted(self.outcomes[slot]))
            .filter_map(|slot| Some((slot, self.row(slot)?)))
    }

    /// The slot and row of each run that has something to judge.
    pub fn answers(&self) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        self.rows_where(Outcome::was_run).filter(|&(slot, _)| self.has_answer(slot))
    }

    pub fn has_answer(&self, slot: usize) -> bool {
        self.outcomes[slot].is_answer() || (self.outcomes[slot] == Outcome::Timeout && self.late.contains(&slot))
    }

    /// Whether it timed out, and yet counts as unjudged until it has a score.
    pub fn is_late_and_unjudged(&self, slot: usize) -> bool {
        self.outcomes[slot] == Outcome::Unjudged && self.late.contains(&slot)
    }

    pub fn is_complete(&self) -> bool {
        self.counts.those(Outcome::is_gap) == 0
    }

    /// Whether no run is a gap in the metric with this index, though some may be in another.
    pub fn has_every_score(&self, metric: usize) -> bool {
        self.is_complete() || self.scores[metric].iter().all(|seen| seen.gap().is_none())
    }

    pub fn all_run(&self) -> bool {
        self.counts.all_run()
    }

    /// Those of the failed attempts that a retry replaced.
    pub fn replaced_rows(&self) -> impl Iterator<Item = usize> + '_ {
        self.replaced.values().flatten().copied()
    }

    pub fn attempts_replaced(&self) -> usize {
        self.replaced_rows().count()
    }

    pub fn scope<'p>(&self, plan: &'p Plan, slot: usize) -> Scope<'p> {
        let (prompt, repeat) = plan.run_at(slot);
        Scope::new(Some(&plan.tools[self.tool].id), Some(&plan.models[self.model].id), Some(&prompt.id), Some(repeat))
    }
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
    /// Those that some run records, or says to be approximate, in the order in which they are shown.
    pub amounts: Vec<Amount>,
    /// For each of them: its values and its flags for being approximate, by the runs' rows.
    recorded: Vec<[Column; 2]>,
}

impl Grid {
    pub(super) fn new(
        plan: Plan,
        metrics: Vec<Metric>,
        mut cells: Vec<CellRuns>,
        benchmark: &Benchmark,
        runs: &Runs,
    ) -> Self {
        for cell in &mut cells {
            cell.counts = cell.outcomes.iter().copied().collect();
        }
        let mut subsets = vec![Subset::new(&plan, Slice::All, (0..plan.prompts.len()).collect())];
        let mut crowded_tags = Vec::new();
        for tag in &plan.tags {
            let values = Subset::each_of(&plan, tag, &subsets[0]);
            if values.len() > limits::CATEGORIES { crowded_tags.push(tag.clone()) } else { subsets.extend(values) }
        }
        let columns = |amount: &Amount| {
            [
                runs.amount(amount).clone(),
                amount.approximate_if.map(|flag| runs.field(flag).clone()).unwrap_or_default(),
            ]
        };
        let amounts = benchmark.amounts().map(|amount| (amount.clone(), columns(amount)));
        let (amounts, recorded) = amounts.filter(|(_, columns)| !columns.iter().all(Column::is_absent)).unzip();
        let mut grid = Self { plan, metrics, cells, subsets, crowded_tags, amounts, recorded };
        let of_cell = |cell: &CellRuns| {
            let means = |metric| grid.series(cell, Measure::Score(metric), &grid.subsets[0].prompts).prompt_means();
            grid.metrics.iter().filter(|_| cell.is_complete()).map_while(means).collect()
        };
        let means: Vec<Vec<Vec<f64>>> = grid.cells.par_iter().map(of_cell).collect();
        grid.cells.iter_mut().zip(means).for_each(|(cell, means)| cell.means = means);
        grid
    }

    /// Each prompt's mean score. `None` for a cell with a gap, even on other prompts.
    pub fn means(&self, cell: &CellRuns, metric: &Metric, prompts: &[usize]) -> Option<Vec<f64>> {
        let means = cell.means.get(self.metrics.iter().position(|known| known.name == metric.name)?)?;
        Some(prompts.iter().map(|&prompt| means[prompt]).collect())
    }

    pub fn size(&self) -> PlanSize {
        PlanSize { cells: self.cells.len(), prompts: self.plan.prompts.len(), repeats: self.plan.repeat_range().1 }
    }

    pub fn tool(&self, cell: &CellRuns) -> &str {
        &self.plan.tools[cell.tool].id
    }

    pub fn model(&self, cell: &CellRuns) -> &str {
        &self.plan.models[cell.model].id
    }

    /// The id of what a cell competes as: its tool, or on a leaderboard, its model.
    pub fn rival(&self, cell: usize) -> &str {
        if self.plan.is_leaderboard() { self.model(&self.cells[cell]) } else { self.tool(&self.cells[cell]) }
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

    /// What each of a cell's slots gives for a measure.
    pub fn observer<'g>(&'g self, cell: &'g CellRuns, measure: Measure<'g>) -> impl Fn(usize) -> Observation<f64> + 'g {
        let index = match measure {
            Measure::Score(metric) => self.metrics.iter().position(|known| known.name == metric.name),
            Measure::Amount(amount) => self.amounts.iter().position(|known| known.name == amount.name),
        };
        let recorded = index.and_then(|index| self.recorded.get(index)).unwrap_or(&[Column::Absent, Column::Absent]);
        #[inline(always)]
        move |slot| match (measure, index) {
            (Measure::Amount(amount), _) => observe(cell, amount.over, recorded, slot),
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

    /// What a run and the attempts that it replaced record of an amount, however they ended. `None` if none does.
    pub fn spent(&self, cell: &CellRuns, amount: &Amount, slot: usize) -> Option<f64> {
        let column = &self.recorded[self.amounts.iter().position(|it| it.name == amount.name)?][0];
        let rows = cell.replaced.get(&slot).into_iter().flatten().copied().chain(cell.row(slot));
        rows.filter_map(|row| column.float(row)).reduce(|a, b| a + b)
    }

    /// How many runs have a timeout or a crash that counts, and is recorded with none of an amount that is spent on the way.
    pub fn cut_short_for_nothing(&self, cell: &CellRuns, amount: &Amount, prompts: &[usize]) -> usize {
        let is_spent = !amount.may_be_zero() && !amount.unit.is_time();
        let is_free = |slot: usize| {
            matches!(cell.outcomes[slot], Outcome::Timeout | Outcome::Crash)
                && self.value(cell, Measure::Amount(amount), slot) == Some(0.0)
        };
        let column = self
            .amounts
            .iter()
            .position(|it| it == amount && it.over == Over::Attempts)
            .map(|at| &self.recorded[at][0]);
        let was_free = |slot: usize| {
            let mut rows = cell.replaced.get(&slot).into_iter().flatten().filter(|row| cell.cut_short.contains(row));
            column.is_some_and(|column| rows.any(|&row| column.float(row) == Some(0.0)))
        };
        cell.slots_of(prompts).filter(|&slot| is_spent && (is_free(slot) || was_free(slot))).count()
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
        let (observe, of_failure) = (self.observer(cell, measure), measure.of_failure());
        let mut series = Series::with_capacity(prompts.len(), cell.repeats as usize);
        for &prompt in prompts {
            for slot in cell.slots(prompt).filter(|&slot| wanted(slot)) {
                series.push(observe(slot), of_failure);
            }
            series.end_prompt();
        }
        series
    }
}

#[inline(always)]
fn observe(cell: &CellRuns, over: Over, [column, approximate]: &[Column; 2], slot: usize) -> Observation<f64> {
    let outcome = cell.outcomes[slot];
    let Some(row) = cell.row(slot).filter(|_| outcome.was_run()) else {
        return Observation::Gap(if outcome == Outcome::Invalid { Gap::Invalid } else { Gap::NotRun }, None);
    };
    let origin = Origin::new(Scorer::Unnamed, row);

    match (over, column.float(row)) {
        (Over::Answers, _) if !cell.has_answer(slot) => Observation::Failure,
        _ if approximate.flag(row) == Some(true) => Observation::Gap(Gap::Approximate, Some(origin)),
        (_, None) => Observation::Gap(Gap::Unrecorded, Some(origin)),
        (Over::Answers | Over::Runs, Some(value)) => Observation::Value(value, origin),
        (Over::Attempts, Some(value)) => {
            let earlier = cell.replaced.get(&slot).into_iter().flatten().map(|&row| column.float(row));
            match earlier.sum::<Option<f64>>() {
                Some(earlier) => Observation::Value(value + earlier, origin),
                None => Observation::Gap(Gap::Unrecorded, Some(origin)),
            }
        }
    }
}
