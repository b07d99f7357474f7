//! The figures of each cell.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::grid::unavailable_reasons;
use super::usage::Usage;
use super::{Bin, CategoryRuns, Cell, CellId, CellRuns, Counted, Grid, Interval, Named, Runs, Score, Tally};
use crate::domain::{Benchmark, Field, Outcome};
use crate::error::Result;
use crate::stats::{self, Confidence, Sorted};
use crate::store::{self, Tables};
use crate::text::natural_cmp;

/// Scores that take more values than this get no distribution.
const BINS: usize = 21;
/// The values of one setting that are listed.
const SETTING_VALUES: usize = 20;

pub fn id(grid: &Grid, cell: &CellRuns) -> CellId {
    CellId { tool: grid.tool(cell).to_owned(), model: grid.model(cell).to_owned() }
}

pub fn all(benchmark: &Benchmark, counted: &Counted) -> Vec<Cell> {
    let (grid, runs) = (&counted.grid, &counted.records.runs);
    let groups = grid.groups();
    let reports = Reports::new(runs, benchmark.retries.len());
    let one = |cell: &CellRuns| {
        let reported = reports.of(cell);
        let scorers: Vec<Scorer<'_>> =
            (0..grid.metrics.len()).map(|metric| Scorer::new(grid, cell, metric, benchmark.confidence)).collect();
        let scores = |prompts: &[usize]| {
            Named(
                scorers
                    .iter()
                    .map(|scorer| (grid.metrics[scorer.metric].name.clone(), scorer.score(prompts)))
                    .collect(),
            )
        };
        let all_run = cell.outcomes.iter().all(|outcome| outcome.was_run());
        let usage = |prompts| Usage { benchmark, grid, runs, cell, prompts, all_run };
        let by_category =
            || groups[1..].iter().map(|(name, prompts)| (name.unwrap_or_default().to_owned(), &prompts[..]));
        let whole = usage(&groups[0].1);
        let category_runs = |prompts| {
            let part = usage(prompts);
            CategoryRuns { tally: tally(&part, reported), latency_ms: part.latency(), tokens: part.tokens() }
        };
        Cell {
            id: id(grid, cell),
            baseline: grid.plan.baseline == Some(cell.tool),
            complete: cell.is_complete(),
            tally: tally(&whole, reported),
            metrics: scores(whole.prompts),
            categories: Named(by_category().map(|(name, prompts)| (name, scores(prompts))).collect()),
            category_runs: Named(by_category().map(|(name, prompts)| (name, category_runs(prompts))).collect()),
            latency_ms: whole.latency(),
            tokens: whole.tokens(),
            raw_tokens: whole.exact(&runs.raw_tokens),
            serialization_ms: whole.spread(&runs.serialization_ms, Outcome::is_answer),
            // Failures are paid for too.
            billed_tokens: whole.spread(&runs.billed_tokens, Outcome::was_run),
            cost_usd: whole.spread(&runs.cost_usd, Outcome::was_run),
            credited_without_evidence: credited_without_evidence(grid, runs, cell),
            evidence: None,
            retries_replaced: cell.replaced,
            unavailable_reasons: Vec::new(),
            settings: settings(runs, cell),
        }
    };
    grid.cells.par_iter().map(one).collect()
}

pub fn add_unavailable_reasons(counted: &Counted, tables: &Tables, cells: &mut [Cell]) -> Result<()> {
    let runs = &counted.records.runs;
    let reasons = unavailable_reasons(&counted.grid, tables, runs)?;
    for (figures, cell) in cells.iter_mut().zip(&counted.grid.cells).filter(|_| !reasons.is_empty()) {
        let rows = cell.rows_where(|outcome| outcome == Outcome::Unavailable);
        let distinct: BTreeSet<&String> = rows.filter_map(|(_, row)| reasons.get(&runs.keys.id(row))).collect();
        figures.unavailable_reasons = distinct.into_iter().take(5).cloned().collect();
    }
    Ok(())
}

/// Which failures a source can be trusted to have recorded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reported {
    Nothing,
    /// It has an `error` field, which does not tell a timeout from anything else.
    Errors,
    Statuses,
}

/// By model and source: a status on one run vouches for the others, but never for another model's.
struct Reports<'r> {
    runs: &'r store::Runs,
    sources: usize,
    known: Vec<Reported>,
}

impl<'r> Reports<'r> {
    fn new(runs: &'r store::Runs, sources: usize) -> Self {
        let mut reports =
            Self { runs, sources, known: vec![Reported::Nothing; (runs.keys.model.names().len() + 1) * sources] };
        for row in 0..runs.keys.len {
            let index = reports.index(row);
            reports.known[index] = reports.known[index].max(match runs.status.get(row) {
                None => Reported::Nothing,
                Some("error") if runs.has(row, Field::Error) => Reported::Errors,
                Some(_) => Reported::Statuses,
            });
        }
        reports
    }

    fn index(&self, row: usize) -> usize {
        self.runs.keys.model.code(row).map_or(0, |code| code + 1) * self.sources + self.runs.keys.source(row)
    }

    fn of(&self, cell: &CellRuns) -> Reported {
        cell.rows_where(Outcome::was_run).map(|(_, row)| self.known[self.index(row)]).min().unwrap_or(Reported::Nothing)
    }
}

fn tally(usage: &Usage<'_>, reported: Reported) -> Tally {
    let mut runs = Runs::default();
    usage.slots().for_each(|slot| runs.0[usage.cell.outcomes[slot] as usize] += 1);
    // A limit tells a timeout only where there is a latency to hold against it.
    let timed =
        || usage.slots().all(|slot| usage.cell.row(slot).is_some_and(|row| usage.runs.latency_ms.get(row).is_some()));
    let rate = |count: u64| count as f64 / runs.planned() as f64;
    let timeouts_known = reported == Reported::Statuses || (usage.grid.plan.timeout_ms.is_some() && timed());
    Tally {
        runs,
        error_rate: (usage.all_run && reported >= Reported::Errors)
            .then(|| rate(runs.of(Outcome::Error) + runs.of(Outcome::Crash))),
        timeout_rate: (usage.all_run && timeouts_known).then(|| rate(runs.of(Outcome::Timeout))),
    }
}

fn credited_without_evidence(grid: &Grid, runs: &store::Runs, cell: &CellRuns) -> Option<u64> {
    let worst = grid.metrics.first().filter(|_| !runs.grounded.is_absent() && cell.is_complete())?.worst();
    let recorded = cell.rows_where(Outcome::is_answer).any(|(_, row)| runs.grounded.flag(row).is_some());
    let credited = cell.rows_where(Outcome::is_answer).filter(|&(slot, _)| cell.score(0, slot) != Some(worst));
    recorded.then(|| credited.filter(|&(_, row)| runs.grounded.flag(row) != Some(true)).count() as u64)
}

fn settings(runs: &store::Runs, cell: &CellRuns) -> Named<Vec<String>> {
    let values = |field: Field| {
        let mut distinct = BTreeSet::new();
        for (_, row) in cell.rows_where(Outcome::was_run) {
            distinct.extend(runs.setting(row, field));
        }
        let mut values: Vec<String> = distinct.into_iter().take(SETTING_VALUES).map(String::from).collect();
        values.sort_by(|a, b| natural_cmp(a, b));
        (!values.is_empty()).then(|| (field.name().to_owned(), values))
    };
    Named(
        Field::SETTINGS
            .into_iter()
            .chain([Field::Judge])
            .filter(|&field| runs.may_have(field))
            .filter_map(values)
            .collect(),
    )
}

struct Scorer<'a> {
    grid: &'a Grid,
    cell: &'a CellRuns,
    metric: usize,
    confidence: Confidence,
    prompt_means: Option<Vec<f64>>,
    pass_fail: bool,
}

impl<'a> Scorer<'a> {
    fn new(grid: &'a Grid, cell: &'a CellRuns, metric: usize, confidence: Confidence) -> Self {
        let scale = &grid.metrics[metric];
        let values = scale.allowed.as_ref().unwrap_or(&cell.scores[metric]);
        let pass_fail = values.iter().all(|&value| value == scale.min || value == scale.max);
        Self { grid, cell, metric, confidence, prompt_means: grid.prompt_means(cell, metric), pass_fail }
    }

    fn score(&self, prompts: &[usize]) -> Score {
        let scale = &self.grid.metrics[self.metric];
        let by_prompt = || prompts.iter().map(|&prompt| &self.cell.scores[self.metric][self.grid.slots(prompt)]);
        let each: Vec<f64> = by_prompt().flatten().copied().collect();
        let Some(all_means) = &self.prompt_means else {
            let ending = |gap: f64| {
                stats::mean(&Vec::from_iter(each.iter().map(|&score| if score.is_nan() { gap } else { score })))
            };
            let possible = ending(scale.min).zip(ending(scale.max)).map(|(low, high)| Interval { low, high });
            return Score { possible, prompts: prompts.len(), ..Score::default() };
        };
        let means: Vec<f64> = prompts.iter().map(|&prompt| all_means[prompt]).collect();
        let repeats = self.grid.plan.repeats as usize;
        let of_repeat = |repeat: usize| stats::mean(&Vec::from_iter(by_prompt().map(|scores| scores[repeat])));
        let repeat_means: Vec<f64> = (0..repeats).filter_map(of_repeat).collect();
        let range = |scores: &[f64]| {
            scores.iter().copied().fold(f64::MIN, f64::max) - scores.iter().copied().fold(f64::MAX, f64::min)
        };
        let share = |passes: fn(&[f64], f64) -> bool| {
            self.pass_fail.then(|| {
                by_prompt().filter(|scores| passes(scores, scale.best())).count() as f64 / prompts.len() as f64
            })
        };
        let sorted = Sorted::new(each);
        let bins = sorted.iter().flat_map(|sorted| sorted.values().chunk_by(|a, b| a == b)).take(BINS + 1);
        let bins: Vec<Bin> = bins.map(|same| Bin { score: same[0], runs: same.len() as u64 }).collect();
        let below = |fifth: usize| {
            let (values, width) = (sorted.as_ref().map_or(&[][..], Sorted::values), scale.max - scale.min);
            values.partition_point(|score| fifth == 5 || (score - scale.min) / width < fifth as f64 / 5.0 - 1e-12)
        };
        Score {
            fifths: std::array::from_fn(|fifth| (below(fifth + 1) - below(fifth)) as u64),
            estimate: stats::estimate(&means, scale.scale(), self.confidence),
            possible: None,
            prompts: prompts.len(),
            median: sorted.as_ref().map(Sorted::median),
            median_interval: super::usage::median_interval(by_prompt(), self.confidence),
            repeat_sd: stats::sample_sd(&repeat_means),
            repeat_range: stats::mean(&Vec::from_iter(by_prompt().map(range))).filter(|_| repeats > 1),
            repeat_means,
            pass_at_k: share(|scores, best| scores.contains(&best)),
            pass_all_k: share(|scores, best| scores.iter().all(|&score| score == best)),
            distribution: if bins.len() > BINS { Vec::new() } else { bins },
        }
    }
}
