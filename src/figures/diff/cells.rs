//! How each cell's measures moved between two builds.

use serde::Serialize;

use super::builds::{Both, Build, Direction, Shift};
use super::usage::{CellOver, Taken};
use crate::count::Subset;
use crate::domain::{Amount, Better, Metric, Slice};
use crate::figures::cells::CellId;
use crate::figures::contrast::{Contrast, Inference, PerPrompt, RunToRun, Side, establish};
use crate::figures::named::Named;
use crate::stats::{self, Design};

#[derive(Serialize)]
pub struct CellChange {
    #[serde(flatten)]
    pub id: CellId,
    pub complete: Both<bool>,
    pub repeats: Both<u32>,
    /// Empty when either build has a gap in this cell.
    pub metrics: Vec<Change>,
    /// Why its metrics have no run-to-run interval.
    pub these_prompts_withheld: Option<String>,
    pub failure_rate: Both<Option<f64>>,
    pub error_rate: Both<Option<f64>>,
    pub timeout_rate: Both<Option<f64>>,
    /// Those of the headline amounts, under keys of their own.
    #[serde(flatten)]
    medians: Named<Both<Option<f64>>>,
    /// Each amount that the cell records in either build.
    pub measures: Named<Moved>,
    /// Prompts whose first compared metric moved by at least half its scale.
    pub flipped: Vec<Flip>,
}

#[derive(Serialize)]
pub struct Change {
    pub metric: String,
    #[serde(skip)]
    pub better: Better,
    #[serde(flatten)]
    pub mean: Both<f64>,
    #[serde(flatten)]
    pub shift: Shift,
    /// The same on these very prompts, where the only chance is from run to run.
    pub these_prompts: Option<Shift>,
    /// Whether the usual interval would establish a drop if every new score were the worst.
    #[serde(skip)]
    pub could_drop: bool,
    /// Whether a drop would be established if the prompts were not grouped.
    #[serde(skip)]
    pub drops_by_prompt: bool,
}

#[derive(Serialize)]
pub struct Moved {
    #[serde(flatten)]
    pub taken: Both<Option<Taken>>,
    /// Of the total, as a share of the old one. `None` for a rise from nothing.
    pub increase: Option<f64>,
    /// If a prompt fails more often now, since it may be a heavy one: the answers' totals over those that both answered.
    #[serde(skip)]
    pub where_answered: Option<Both<f64>>,
}

#[derive(Serialize)]
pub struct Flip {
    pub prompt_id: String,
    #[serde(flatten)]
    pub mean: Both<f64>,
    pub direction: Direction,
}

/// For the `cells` that both builds have, over the `shared` prompts.
pub fn changes(
    builds: Both<Build<'_>>,
    cells: &[Both<usize>],
    shared: &Both<Vec<usize>>,
    metrics: &[&Metric],
    amounts: &[Amount],
) -> Vec<CellChange> {
    let parts = Vec::from_iter(cells.iter().map(|cell| Both {
        old: CellOver { build: builds.old, cell: cell.old, prompts: &shared.old },
        new: CellOver { build: builds.new, cell: cell.new, prompts: &shared.new },
    }));
    let design = Subset::new(&builds.new.counted.grid.plan, Slice::All, shared.new.clone()).design;
    let under_model = parts.chunk_by(|a, b| a.new.figures().id.model == b.new.figures().id.model);
    let mut changes = Vec::from_iter(under_model.flat_map(|parts| of_model(parts, metrics, amounts, &design)));

    // One family for the whole diff, so that a gate on it fails by chance no more often with more models or metrics.
    let (mut family, mut members) = (Vec::new(), Vec::new());
    for (cell, parts) in changes.iter_mut().zip(&parts) {
        for change in &mut cell.metrics {
            let Some(metric) = metrics.iter().find(|metric| metric.name == change.metric) else { continue };
            match run_to_run(*parts, metric, &design) {
                Ok(contrast) => {
                    family.push(Some(contrast));
                    members.push(change);
                }
                Err(why) => cell.these_prompts_withheld = Some(why),
            }
        }
    }
    for (change, inference) in members.into_iter().zip(establish(family, builds.new.benchmark.confidence)) {
        change.these_prompts = inference.tested.map(Shift::from);
    }
    changes
}

/// As in the table, one model's cells are a family for each metric.
fn of_model(parts: &[Both<CellOver<'_>>], metrics: &[&Metric], amounts: &[Amount], design: &Design) -> Vec<CellChange> {
    let mut changes = Vec::from_iter(parts.iter().map(|&parts| untested(parts, amounts, design)));
    let CellOver { build, prompts, .. } = parts[0].new;
    for metric in metrics {
        let means = |it: &Both<CellOver<'_>>| Some(Both { old: it.old.scores(metric)?, new: it.new.scores(metric)? });
        let means = Vec::from_iter(parts.iter().map(means));
        // With `instead`, those scores stand for each cell's new ones.
        let test = |design: &Design, instead: Option<&PerPrompt>| {
            let paired = |it: &Both<PerPrompt>| {
                Contrast::paired(instead.unwrap_or(&it.new), &it.old, design, metric.scale(), metric.better)
            };
            establish(means.iter().map(|means| means.as_ref().map(paired)), build.benchmark.confidence)
        };
        let collapses = test(design, Some(&PerPrompt::exact(vec![metric.worst(); prompts.len()])));
        let by_prompt = if design.groups().is_some() { test(&Design::Independent, None) } else { Vec::new() };
        for (index, ((change, means), inference)) in changes.iter_mut().zip(&means).zip(test(design, None)).enumerate()
        {
            let Some((means, tested)) = means.as_ref().zip(inference.tested) else { continue };
            let means = Both { old: &means.old.even[..], new: &means.new.even[..] };
            if change.metrics.is_empty() {
                change.flipped = flips(build, prompts, means, metric);
            }
            change.metrics.push(Change {
                metric: metric.name.clone(),
                better: metric.better,
                mean: means.map(|values| design.mean(values).unwrap_or_default()),
                shift: tested.into(),
                these_prompts: None,
                could_drop: collapses[index].favours() == Some(Side::B),
                drops_by_prompt: by_prompt.get(index).and_then(Inference::favours) == Some(Side::B),
            });
        }
    }
    changes
}

fn run_to_run(parts: Both<CellOver<'_>>, metric: &Metric, design: &Design) -> Result<RunToRun, String> {
    match (parts.old.run_to_run(metric, design), parts.new.run_to_run(metric, design)) {
        (Ok(old), Ok(new)) => Ok(RunToRun { sum: new.minus(old), bar: 0.0, better: metric.better }),
        (_, Err(why)) => Err(format!("the new build's repeats {why}")),
        (Err(why), _) => Err(format!("the old build's repeats {why}")),
    }
}

fn untested(parts: Both<CellOver<'_>>, amounts: &[Amount], design: &Design) -> CellChange {
    let moved = |amount: &Amount| {
        let taken = parts.map(|part| part.taken(amount, design, parts.new.build.benchmark.confidence));
        let increase =
            |(old, new): (Taken, Taken)| if old.total == new.total { 0.0 } else { new.total / old.total - 1.0 };
        let increase = taken.old.zip(taken.new).map(increase).filter(|share| share.is_finite());
        (amount.name.to_string(), Moved { taken, increase, where_answered: where_answered(parts, amount) })
    };
    let recorded = amounts.iter().filter(|amount| parts.old.records(amount) || parts.new.records(amount));
    let measures = Named(recorded.map(moved).collect());
    let medians = |amount: &&Amount| {
        let taken = measures.get(&amount.name).map_or(Both { old: None, new: None }, |moved| moved.taken);
        (amount.name.to_string(), taken.map(|taken| Some(taken?.median)))
    };
    CellChange {
        id: parts.new.figures().id.clone(),
        complete: parts.map(|part| part.figures().complete),
        repeats: parts.map(|part| part.figures().repeats),
        metrics: Vec::new(),
        these_prompts_withheld: None,
        failure_rate: parts.map(CellOver::failure_rate),
        error_rate: parts.map(CellOver::error_rate),
        timeout_rate: parts.map(CellOver::timeout_rate),
        medians: Named(Amount::HEADLINE.iter().map(medians).collect()),
        measures,
        flipped: Vec::new(),
    }
}

fn where_answered(parts: Both<CellOver<'_>>, amount: &Amount) -> Option<Both<f64>> {
    let (old, new) = parts.old.answers(amount).zip(parts.new.answers(amount))?;
    let (prompts, repeats) = (|| old.by_prompt().zip(new.by_prompt()), parts.map(|it| it.figures().repeats as usize));
    let means = prompts().filter_map(|(old, new)| stats::mean(old).zip(stats::mean(new)));
    prompts().any(|(old, new)| new.len() * repeats.old < old.len() * repeats.new).then(|| {
        means.fold(Both { old: 0.0, new: 0.0 }, |sum, (old, new)| Both { old: sum.old + old, new: sum.new + new })
    })
}

fn flips(build: Build<'_>, prompts: &[usize], means: Both<&[f64]>, metric: &Metric) -> Vec<Flip> {
    let flip = |((&prompt, &old), &new): ((&usize, &f64), &f64)| {
        let direction =
            if (new > old) == (metric.better == Better::Higher) { Direction::Better } else { Direction::Worse };
        ((new - old).abs() >= (metric.max - metric.min) * (0.5 - 1e-9)).then(|| Flip {
            prompt_id: build.counted.grid.plan.prompts[prompt].id.clone(),
            mean: Both { old, new },
            direction,
        })
    };
    prompts.iter().zip(means.old).zip(means.new).filter_map(flip).collect()
}
