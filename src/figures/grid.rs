//! Gives every planned run exactly one outcome.

use std::collections::{BTreeMap, BTreeSet};

use super::locate::{Locator, Repeats, Spot};
use super::scoring::Unread;
use crate::domain::{Benchmark, Field, Metric, Outcome, Plan, Retries, Status};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, PlanSize, Scope};
use crate::input::mapping::guess;
use crate::json::Json;
use crate::limits;
use crate::secret::excerpt;
use crate::store::{Records, Runs, Table, Tables};
use crate::text::list;

const NO_ROW: u32 = u32::MAX;

pub(super) struct Context<'a> {
    pub benchmark: &'a Benchmark,
    pub tables: &'a Tables,
    pub records: &'a Records,
    pub plan: &'a Plan,
    pub repeats: &'a Repeats,
}

/// One cell's runs. A slot is a prompt's index times the repeats, plus the repeat from 0.
pub struct CellRuns {
    pub tool: usize,
    pub model: usize,
    pub outcomes: Vec<Outcome>,
    rows: Vec<u32>,
    /// By metric, then slot, as counted. NaN marks a gap.
    pub(super) scores: Vec<Vec<f64>>,
    /// Failed attempts that a retry replaced.
    pub replaced: u64,
}

impl CellRuns {
    /// The run record's row, if there is one.
    #[inline]
    pub fn row(&self, slot: usize) -> Option<usize> {
        Some(self.rows[slot]).filter(|&row| row != NO_ROW).map(|row| row as usize)
    }

    /// The slot and row of each run whose outcome is `wanted`.
    pub fn rows_where(&self, wanted: fn(Outcome) -> bool) -> impl Iterator<Item = (usize, usize)> + Clone + '_ {
        (0..self.rows.len())
            .filter(move |&slot| wanted(self.outcomes[slot]))
            .filter_map(|slot| Some((slot, self.row(slot)?)))
    }

    /// As counted; `None` for a gap.
    #[inline]
    pub fn score(&self, metric: usize, slot: usize) -> Option<f64> {
        Some(self.scores[metric][slot]).filter(|score| !score.is_nan())
    }

    pub fn is_complete(&self) -> bool {
        !self.outcomes.iter().any(|outcome| outcome.is_gap())
    }
}

pub struct Grid {
    pub plan: Plan,
    pub metrics: Vec<Metric>,
    /// In the order of `plan.cells`.
    pub cells: Vec<CellRuns>,
    /// Each with its prompts' indices, in plan order. Empty when there are too many for figures.
    pub categories: Vec<(String, Vec<usize>)>,
    pub(super) too_many_categories: bool,
}

impl Grid {
    pub(super) fn new(plan: Plan, metrics: Vec<Metric>, cells: Vec<CellRuns>) -> Self {
        let mut by_name: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (index, prompt) in plan.prompts.iter().enumerate() {
            prompt.category.iter().for_each(|name| by_name.entry(name).or_default().push(index));
        }
        let too_many_categories = by_name.len() > limits::CATEGORIES;
        let kept = by_name.into_iter().filter(|_| !too_many_categories);
        let mut categories: Vec<_> = kept.map(|(name, prompts)| (name.clone(), prompts)).collect();
        categories.sort_by_key(|(_, prompts)| prompts[0]);
        Self { plan, metrics, cells, categories, too_many_categories }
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

    pub fn scope<'g>(&'g self, cell: &CellRuns, slot: usize) -> Scope<'g> {
        scope(&self.plan, cell, slot)
    }

    /// The whole benchmark, then each category: a name and the prompts' indices.
    pub fn groups(&self) -> Vec<(Option<&str>, Vec<usize>)> {
        let categories = self.categories.iter().map(|(name, prompts)| (Some(name.as_str()), prompts.clone()));
        std::iter::once((None, (0..self.plan.prompts.len()).collect())).chain(categories).collect()
    }

    /// The slots of one prompt's repeats.
    pub fn slots(&self, prompt: usize) -> std::ops::Range<usize> {
        let repeats = self.plan.repeats as usize;
        prompt * repeats..(prompt + 1) * repeats
    }

    /// Each prompt's mean over its repeats: the unit of every estimate. `None` for a cell with a gap.
    pub fn prompt_means(&self, cell: &CellRuns, metric: usize) -> Option<Vec<f64>> {
        let means = cell.scores[metric].chunks(self.plan.repeats as usize).filter_map(crate::stats::mean);
        cell.is_complete().then(|| means.collect())
    }

    pub(super) fn report_gaps(
        &self,
        tables: &Tables,
        records: &Records,
        unread: &Unread,
        found: &mut Collector,
    ) -> Result<()> {
        let runs = &records.runs;
        let reasons = unavailable_reasons(self, tables, runs)?;
        let advice = score_advice(tables, records)?;
        for (index, cell) in self.cells.iter().enumerate().filter(|(_, cell)| !cell.is_complete()) {
            for (slot, outcome) in cell.outcomes.iter().enumerate() {
                let notice = match (outcome, cell.row(slot)) {
                    (Outcome::Missing, _) => Notice::new(Code::MissingRun, "planned but not recorded"),
                    (Outcome::Unjudged, _) => {
                        let lacking = (0..self.metrics.len()).filter(|&metric| cell.score(metric, slot).is_none());
                        let cause = format!(
                            "answered but not scored for {}",
                            list(lacking.map(|metric| &self.metrics[metric].name), 6)
                        );
                        if let Some((row, detail)) = unread.get(&(index, slot)) {
                            let notice = unread_notice(Code::UnjudgedRun, &cause);
                            let notice = Notice { detail: detail.clone(), ..notice };
                            found.add(records.judgments.keys.locate(notice, *row, None).about(self.scope(cell, slot)));
                            continue;
                        }
                        Notice::new(Code::UnjudgedRun, cause)
                            .remedy(advice.as_deref().unwrap_or(Code::UnjudgedRun.remedy()))
                    }
                    (Outcome::Unavailable, Some(row)) => {
                        let reason = reasons.get(&runs.keys.id(row)).map_or("no reason is recorded", String::as_str);
                        Notice::new(Code::UnavailableRun, format!("the tool was unavailable ({reason})"))
                    }
                    _ => continue,
                };
                let located = cell.row(slot).map_or(notice.clone(), |row| runs.keys.locate(notice, row, None));
                found.add(located.about(self.scope(cell, slot)));
            }
        }
        Ok(())
    }
}

pub(super) fn scope<'p>(plan: &'p Plan, cell: &CellRuns, slot: usize) -> Scope<'p> {
    let (prompt, repeat) = plan.run_at(slot);
    Scope::new(Some(&plan.tools[cell.tool].id), Some(&plan.models[cell.model].id), Some(&prompt.id), Some(repeat))
}

pub(super) fn is_planned(locator: &Locator<'_>, row: usize) -> bool {
    matches!(locator.spot(row), Spot::Planned { .. })
}

/// A gap that a judge's reply was meant to fill.
pub(super) fn unread_notice(code: Code, gap: &str) -> Notice<'static> {
    Notice::new(code, format!("{gap}, since the judge failed or its reply could not be read")).remedy(
        "Ask the judge again; a reply that can be read replaces this one. \
         `bench-report blind --unjudged --out judging --seed 1` writes the packets.",
    )
}

/// By record id.
pub(super) fn unavailable_reasons(grid: &Grid, tables: &Tables, runs: &Runs) -> Result<BTreeMap<i64, String>> {
    let rows = grid.cells.iter().flat_map(|cell| cell.rows_where(|outcome| outcome == Outcome::Unavailable));
    let ids: Vec<i64> = rows.map(|(_, row)| runs.keys.id(row)).collect::<BTreeSet<_>>().into_iter().collect();
    let mut reasons = BTreeMap::new();
    tables.scan_records(Table::Outputs, &["reason", "error"], &ids, &mut |id, row| {
        reasons.extend(row[0].text().or(row[1].text()).map(|reason| (id, excerpt(reason, 160))));
    })?;
    Ok(reasons)
}

/// When no record has any score, the score is most likely there under another name.
fn score_advice(tables: &Tables, records: &Records) -> Result<Option<String>> {
    let runs = &records.runs;
    let mut advice = None;
    if runs.keys.len > 0 && runs.score.is_absent() && records.scores.len + records.judgments.keys.len == 0 {
        tables.scan_records(Table::Outputs, &["extra"], &[runs.keys.id(0)], &mut |_, row| {
            let extra =
                row[0].text().and_then(|text| Json::parse(text).ok()).filter(|_| !runs.is_null(0, Field::Score));
            advice = extra.map(|extra| {
                format!("Score them, or say which field holds the score. {}", guess::advice(&[Field::Score], &extra))
            });
        })?;
    }
    Ok(advice)
}

pub(super) fn join(context: &Context<'_>, found: &mut Collector) -> Result<Vec<CellRuns>> {
    let (plan, runs) = (context.plan, &context.records.runs);
    let size = plan.runs_per_cell();
    let empty = |&(tool, model): &(usize, usize)| CellRuns {
        tool,
        model,
        outcomes: vec![Outcome::Missing; size],
        rows: vec![NO_ROW; size],
        scores: Vec::new(),
        replaced: 0,
    };
    let mut cells: Vec<CellRuns> = plan.cells.iter().map(empty).collect();
    let statuses: Vec<Outcome> =
        runs.status.names().iter().map(|name| Status::parse(name).map_or(Outcome::Invalid, Status::outcome)).collect();
    let outcome = |row: usize| {
        let late = plan.timeout_ms.zip(runs.latency_ms.get(row)).is_some_and(|(limit, took)| took >= limit);
        match runs.status.code(row).map_or(Outcome::Ok, |code| statuses[code]) {
            _ if !runs.keys.is_valid(row) => Outcome::Invalid,
            recorded if late && recorded.was_run() => Outcome::Timeout,
            recorded => recorded,
        }
    };
    let locator = Locator::new(context, &runs.keys, &runs.keys.tool);
    let mut contested: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for row in 0..runs.keys.len {
        match locator.spot(row) {
            Spot::Planned { cell, slot } => match cells[cell].row(slot) {
                Some(first) => contested.entry((cell, slot)).or_insert_with(|| vec![first]).push(row),
                None => (cells[cell].rows[slot], cells[cell].outcomes[slot]) = (row as u32, outcome(row)),
            },
            Spot::Unplanned(cause) => found.add(runs.keys.locate(
                Notice::new(Code::UnplannedRun, cause),
                row,
                context.repeats.of(&runs.keys, row),
            )),
            Spot::Aside => {}
        }
    }
    let mut ids: Vec<i64> = contested.values().flatten().map(|&row| runs.keys.id(row)).collect();
    ids.sort_unstable();
    let prints = if ids.is_empty() { Vec::new() } else { context.tables.fingerprints(&ids, &[])? };
    let print = |row: usize| prints[ids.partition_point(|&id| id < runs.keys.id(row))];
    for ((cell, slot), rows) in contested {
        let cell = &mut cells[cell];
        let (row, counted, replaced) = settle(context, &rows, &outcome, &print, plan.run_at(slot).1, found);
        (cell.rows[slot], cell.outcomes[slot]) = (row as u32, counted);
        cell.replaced += replaced;
    }
    Ok(cells)
}

/// Chooses among several records of one run: the row, its outcome, and how many failures it replaces.
fn settle(
    context: &Context<'_>,
    rows: &[usize],
    outcome: &dyn Fn(usize) -> Outcome,
    print: &dyn Fn(usize) -> u64,
    repeat: u32,
    found: &mut Collector,
) -> (usize, Outcome, u64) {
    let (runs, keys) = (&context.records.runs, &context.records.runs.keys);
    let mut first_with: foldhash::HashMap<u64, usize> = foldhash::HashMap::default();
    let mut distinct = Vec::new();
    for &row in rows {
        match *first_with.entry(print(row)).or_insert(row) {
            first if first == row => distinct.push(row),
            first => {
                let notice = Notice::new(Code::DuplicateRecord, "recorded twice, and counted once");
                found.add(keys.locate(notice.detail(format!("the other is {}", keys.place(first))), row, Some(repeat)));
            }
        }
    }
    if let Some(&row) = distinct.iter().find(|&&row| distinct.len() == 1 || outcome(row) == Outcome::Invalid) {
        return (row, outcome(row), 0);
    }
    let answers: Vec<usize> = distinct.iter().copied().filter(|&row| outcome(row) == Outcome::Ok).collect();
    let may_retry = |&row: &usize| context.benchmark.retries.get(keys.source(row)) == Some(&Retries::ReplaceFailed);
    if answers.len() <= 1 && distinct.iter().any(may_retry) {
        // With no answer the last failure stands, and the files' order must not decide which that is.
        let rank =
            |&row: &usize| (outcome(row) == Outcome::Ok, outcome(row).was_run(), runs.started_at.int(row), print(row));
        let row = distinct.iter().copied().max_by_key(rank).unwrap_or(rows[0]);
        return (row, outcome(row), distinct.len() as u64 - 1);
    }
    let (rivals, remedy) = match answers.len() {
        0 | 1 => (
            &distinct,
            "If one is a retry of a failure, set `retries = \"replace-failed\"` in the source. Otherwise remove one.",
        ),
        _ => (&answers, Code::ConflictingRecords.remedy()),
    };
    let cause = if answers.len() > 1 {
        "two different answers for one run"
    } else {
        "a failure and another record for one run"
    };
    let notice = Notice::new(Code::ConflictingRecords, cause)
        .remedy(remedy)
        .detail(format!("the other is {}", keys.place(rivals[0])));
    found.add(keys.locate(notice, rivals[1], Some(repeat)));
    (rivals[0], Outcome::Invalid, 0)
}
