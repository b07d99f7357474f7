//! What changed between two builds, cell by cell.

mod win_rates;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use win_rates::WinRate;

use super::compare::adjust;
use super::usage::Usage;
use super::{Cell, CellId, Counted, Figures, Grid, Interval, Spread};
use crate::domain::{Benchmark, Better, Metric, Outcome};
use crate::stats::{self, Confidence};
use crate::text::list;

#[derive(Clone, Copy)]
pub struct Build<'b> {
    pub benchmark: &'b Benchmark,
    pub counted: &'b Counted,
    pub figures: &'b Figures,
    pub publishable: bool,
    pub rubric_hash: &'b str,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Both<T> {
    pub old: T,
    pub new: T,
}

impl<T> Both<T> {
    fn map<U>(self, each: impl Fn(T) -> U) -> Both<U> {
        Both { old: each(self.old), new: each(self.new) }
    }
}

#[derive(Serialize)]
pub struct Diff {
    pub name: String,
    pub simulated: bool,
    pub publishable: Both<bool>,
    pub confidence: Confidence,
    /// Whether any drop in a score is established.
    pub regression: bool,
    pub prompts: Prompts,
    pub cells: Vec<CellChange>,
    pub win_rates: Vec<WinRate>,
    pub cells_added: Vec<CellId>,
    pub cells_removed: Vec<CellId>,
    /// Those that only one build has, or whose scale changed.
    pub metrics_not_compared: Vec<String>,
    pub settings: Vec<Setting>,
}

#[derive(Serialize)]
pub struct Prompts {
    pub same: bool,
    pub common: usize,
    /// Zero when the sets differ and the common ones were not asked for.
    pub compared: usize,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The same id with another text, which is another question.
    pub reworded: Vec<String>,
}

#[derive(Serialize)]
pub struct CellChange {
    #[serde(flatten)]
    pub id: CellId,
    pub complete: Both<bool>,
    /// Empty when either build has a gap in this cell.
    pub metrics: Vec<Change>,
    pub failure_rate: Both<Option<f64>>,
    /// Medians, when they come from every run that they should.
    pub latency_ms: Both<Option<f64>>,
    pub tokens: Both<Option<f64>>,
    /// Prompts whose first compared metric moved by at least half its scale.
    pub flipped: Vec<Flip>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Better,
    Worse,
}

#[derive(Serialize)]
pub struct Change {
    pub metric: String,
    #[serde(flatten)]
    pub mean: Both<f64>,
    pub difference: f64,
    #[serde(flatten)]
    pub interval: Interval,
    pub p: f64,
    pub p_adjusted: f64,
    pub established: Option<Direction>,
}

#[derive(Serialize)]
pub struct Flip {
    pub prompt_id: String,
    #[serde(flatten)]
    pub mean: Both<f64>,
    pub direction: Direction,
}

#[derive(Serialize)]
pub struct Setting {
    pub name: String,
    #[serde(flatten)]
    pub value: Both<Option<String>>,
}

/// `common` allows builds with different prompts to be compared on those that they share.
pub fn between(builds: Both<Build<'_>>, common: bool) -> Diff {
    let grids = builds.map(|build| &build.counted.grid);
    let (prompts, shared) = prompts(grids, common);
    let index = builds.map(|build| -> foldhash::HashMap<&CellId, usize> {
        build.figures.cells.iter().map(|cell| &cell.id).zip(0..).collect()
    });
    let only = |cells: &[Cell], other: &foldhash::HashMap<&CellId, usize>| {
        cells.iter().map(|cell| cell.id.clone()).filter(|id| !other.contains_key(id)).collect()
    };
    let scale = |metric: &Metric| (metric.name.clone(), metric.min, metric.max, metric.better);
    let metrics: Vec<Both<usize>> = (grids.new.metrics.iter().enumerate())
        .filter_map(|(new, ours)| {
            Some(Both { old: grids.old.metrics.iter().position(|m| scale(m) == scale(ours))?, new })
        })
        .collect();
    let mut left_out: BTreeSet<&String> = grids.old.metrics.iter().chain(&grids.new.metrics).map(|m| &m.name).collect();
    left_out.retain(|name| !metrics.iter().any(|metric| grids.new.metrics[metric.new].name == **name));

    let confidence = builds.new.benchmark.confidence;
    let pairs: Vec<Both<usize>> = (builds.new.figures.cells.iter().enumerate())
        .filter_map(|(new, cell)| Some(Both { old: *index.old.get(&cell.id)?, new }))
        .collect();
    let compared = pairs.iter().filter(|_| prompts.compared > 0);
    let mut cells: Vec<CellChange> =
        compared.map(|&cell| change(builds, cell, &shared, &metrics, confidence)).collect();
    // As in the table, the cells under one model are a family for each metric.
    for family in cells.chunk_by_mut(|a, b| a.id.model == b.id.model) {
        for (at, metric) in metrics.iter().enumerate() {
            let adjusted = adjust(family.iter().map(|cell| cell.metrics.get(at).map(|change| change.p)));
            for (change, p) in family.iter_mut().zip(adjusted).filter_map(|(cell, p)| cell.metrics.get_mut(at).zip(p)) {
                change.p_adjusted = p;
                change.established =
                    (p < confidence.alpha()).then(|| direction(&grids.new.metrics[metric.new], change.difference));
            }
        }
    }
    Diff {
        name: builds.new.benchmark.name.clone(),
        simulated: builds.old.benchmark.simulated || builds.new.benchmark.simulated,
        publishable: builds.map(|build| build.publishable),
        confidence,
        regression: cells.iter().flat_map(|cell| &cell.metrics).any(|c| c.established == Some(Direction::Worse)),
        win_rates: if prompts.compared > 0 { win_rates::all(builds, &shared) } else { Vec::new() },
        prompts,
        cells,
        cells_added: only(&builds.new.figures.cells, &index.old),
        cells_removed: only(&builds.old.figures.cells, &index.new),
        metrics_not_compared: left_out.into_iter().cloned().collect(),
        settings: changed_settings(builds, &pairs),
    }
}

fn direction(metric: &Metric, difference: f64) -> Direction {
    if (difference > 0.0) == (metric.better == Better::Higher) { Direction::Better } else { Direction::Worse }
}

/// How the sets differ, and the indices of the prompts that both have.
fn prompts(grids: Both<&Grid>, common: bool) -> (Prompts, Both<Vec<usize>>) {
    let (before, after) = (&grids.old.plan.prompts, &grids.new.plan.prompts);
    let mut unmatched: foldhash::HashMap<&String, usize> = before.iter().map(|prompt| &prompt.id).zip(0..).collect();
    let (mut added, mut reworded, mut shared) = (Vec::new(), Vec::new(), Both { old: Vec::new(), new: Vec::new() });
    for (new, prompt) in after.iter().enumerate() {
        let differs = |old: usize| {
            before[old].text.as_ref().zip(prompt.text.as_ref()).is_some_and(|(a, b)| !a.lines().eq(b.lines()))
        };
        match unmatched.remove(&prompt.id) {
            None => added.push(prompt.id.clone()),
            Some(old) if differs(old) => reworded.push(prompt.id.clone()),
            Some(old) => {
                shared.old.push(old);
                shared.new.push(new);
            }
        }
    }
    let removed: Vec<String> = before.iter().map(|p| &p.id).filter(|id| unmatched.contains_key(id)).cloned().collect();
    let same = added.is_empty() && removed.is_empty() && reworded.is_empty();
    let compared = if same || common { shared.new.len() } else { 0 };
    (Prompts { same, common: shared.new.len(), compared, added, removed, reworded }, shared)
}

fn change(
    builds: Both<Build<'_>>,
    cell: Both<usize>,
    shared: &Both<Vec<usize>>,
    metrics: &[Both<usize>],
    confidence: Confidence,
) -> CellChange {
    let sides = Both { old: (builds.old, cell.old, &shared.old), new: (builds.new, cell.new, &shared.new) };
    let sides = sides.map(|(build, cell, prompts)| {
        let (Counted { grid, records, .. }, figures) = (build.counted, &build.figures.cells[cell]);
        let (cell, all_run) = (&grid.cells[cell], figures.tally.runs.all_run());
        (Usage { benchmark: build.benchmark, grid, runs: &records.runs, cell, prompts, all_run }, figures)
    });
    let sides = Both { old: &sides.old, new: &sides.new };
    let means = |usage: &Usage<'_>, metric: usize| -> Option<Vec<f64>> {
        let all = usage.grid.prompt_means(usage.cell, metric)?;
        Some(usage.prompts.iter().map(|&prompt| all[prompt]).collect())
    };
    let grid = &builds.new.counted.grid;
    let mut flipped = None;
    let one = |metric: &Both<usize>| {
        let (old, new) = (means(&sides.old.0, metric.old)?, means(&sides.new.0, metric.new)?);
        let metric = &grid.metrics[metric.new];
        let differences: Vec<f64> = new.iter().zip(&old).map(|(new, old)| new - old).collect();
        flipped.get_or_insert_with(|| {
            let far = (0..old.len()).filter(|&at| differences[at].abs() >= (metric.max - metric.min) * (0.5 - 1e-9));
            Vec::from_iter(far.map(|at| Flip {
                prompt_id: grid.plan.prompts[shared.new[at]].id.clone(),
                mean: Both { old: old[at], new: new[at] },
                direction: direction(metric, differences[at]),
            }))
        });
        let scale = metric.scale().differences();
        let estimate = stats::estimate(&differences, scale, confidence)?;
        Some(Change {
            metric: metric.name.clone(),
            mean: Both { old: stats::mean(&old)?, new: stats::mean(&new)? },
            difference: estimate.mean,
            interval: Interval { low: estimate.low, high: estimate.high },
            p: stats::tails(&differences, scale, 0.0).two_sided(),
            p_adjusted: 1.0,
            established: None,
        })
    };
    let metrics = metrics.iter().map(one).collect::<Option<_>>().unwrap_or_default();
    let median = |spread: Option<Spread>| spread.filter(|spread| !spread.is_partial()).map(|spread| spread.median);
    CellChange {
        id: sides.new.1.id.clone(),
        complete: sides.map(|(_, figures)| figures.complete),
        metrics,
        failure_rate: sides.map(|(usage, figures)| {
            let failed = usage.slots().map(|slot| usage.cell.outcomes[slot]).filter(|&o| Outcome::is_failure(o));
            figures.tally.error_rate.map(|_| failed.count() as f64 / usage.slots().count() as f64)
        }),
        latency_ms: sides.map(|(usage, _)| median(usage.latency().all)),
        tokens: sides.map(|(usage, _)| median(usage.tokens().exact)),
        flipped: flipped.unwrap_or_default(),
    }
}

fn changed_settings(builds: Both<Build<'_>>, cells: &[Both<usize>]) -> Vec<Setting> {
    let old = settings(builds.old, cells.iter().map(|cell| cell.old));
    let new = settings(builds.new, cells.iter().map(|cell| cell.new));
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let setting = |name: &String| Setting {
        name: name.clone(),
        value: Both { old: &old, new: &new }.map(|all| all.get(name).cloned()),
    };
    names.into_iter().map(setting).filter(|setting| setting.value.old != setting.value.new).collect()
}

/// Those of the benchmark, and those of the cells that both builds have.
fn settings(build: Build<'_>, cells: impl Iterator<Item = usize>) -> BTreeMap<String, String> {
    let (benchmark, plan) = (build.benchmark, &build.counted.grid.plan);
    let general = [
        ("repeats", Some(plan.repeats.to_string())),
        ("baseline", benchmark.plan.baseline.clone()),
        ("timeout_ms", plan.timeout_ms.map(|ms| ms.to_string())),
        ("confidence", Some(benchmark.confidence.level().to_string())),
        ("token label", benchmark.token_label.clone()),
        ("rubric hash", build.rubric_hash.get(..16).map(String::from)),
        ("judge", build.counted.scoring_judge().map(String::from)),
        ("judge of the verdicts", build.counted.pairings.judge.clone()),
        ("judge version", benchmark.judge.version.clone()),
    ];
    let mut all: BTreeMap<String, String> =
        general.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    all.extend(benchmark.environment.iter().map(|fact| (fact.name.clone(), fact.value.clone())));
    all.extend(benchmark.exclusions.iter().map(|e| (format!("exclusion of {}", e.subject()), e.reason.clone())));
    all.extend(benchmark.waivers.iter().map(|w| (format!("waiver of {}", w.describe()), w.reason.clone())));
    let mut versions: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for judge in build.figures.judges.iter().filter(|judge| judge.counts && !judge.versions.is_empty()) {
        versions.entry(&judge.judge).or_default().extend(&judge.versions);
    }
    all.extend(versions.into_iter().map(|(judge, versions)| (format!("judge_version of {judge}"), list(versions, 20))));
    for index in cells {
        let ((tool, model), cell) = (plan.cells[index], &build.figures.cells[index]);
        let versions = [(&cell.id.tool, &plan.tools[tool].version), (&cell.id.model, &plan.models[model].version)];
        all.extend(
            versions.into_iter().filter_map(|(id, version)| Some((format!("version of {id}"), version.clone()?))),
        );
        let named = |name: &str| format!("{name} of {} with {}", cell.id.tool, cell.id.model);
        all.extend(cell.settings.0.iter().map(|(name, values)| (named(name), list(values, 20))));
    }
    all
}
