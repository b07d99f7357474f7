//! Each judge against the reference's labels, within each model.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::agreement::turned_sets;
use crate::count::{Counted, Grid, PairOutcome, UNNAMED};
use crate::domain::{Better, Measure};
use crate::stats::agreement::{Level, cohen_kappa, shift_test};
use crate::stats::{mean, sign_test};

#[derive(Debug, Clone, Serialize)]
pub struct Validation {
    pub judge: String,
    pub model: String,
    /// Null for all the tools together.
    pub tool: Option<String>,
    pub metric: String,
    /// "scores" or "verdicts".
    pub of: &'static str,
    /// Whether these are the scores or verdicts that count. For a panel, its own do and its members' do not.
    pub counts: bool,
    /// Scores or single verdicts that have a label, and the runs or pairs that they are about.
    pub labels: usize,
    pub units: usize,
    pub agreed: usize,
    pub accuracy: f64,
    /// Cohen's, with quadratic weights for scores.
    pub kappa: Option<f64>,
    /// The judge's score less the reference's. For verdicts it is in the tool's win rate, and so needs a tool.
    pub offset: Option<f64>,
    /// That the judge is no kinder or harsher to this tool than to the others.
    pub p: Option<f64>,
    /// Whether it leans towards the tool.
    #[serde(skip)]
    pub is_kinder: bool,
}

/// A score or verdict that counts, and that the reference contradicts.
#[derive(Debug, Clone)]
pub struct Disagreement {
    pub cell: usize,
    /// For a verdict, the other cell.
    pub against: Option<usize>,
    pub slot: usize,
    pub metric: String,
    pub counted: String,
    pub reference: String,
}

/// A judge's value and the reference's, for one run or pair.
#[derive(Clone, Copy)]
struct Labelled<T> {
    /// The cell or the set, and the slot.
    unit: (usize, usize),
    given: T,
    label: T,
}

/// By model, metric, whether it does not count, and judge.
type Groups<'c, T> = BTreeMap<(usize, usize, bool, &'c str), Vec<Labelled<T>>>;

pub fn all(counted: &Counted) -> Vec<Validation> {
    let mut all = of_scores(counted);
    all.extend(of_verdicts(counted));
    all
}

fn of_scores(counted: &Counted) -> Vec<Validation> {
    let Counted { grid, scoring, .. } = counted;
    let mut groups: Groups<'_, f64> = BTreeMap::new();
    for (&(cell, metric, slot), &label) in &scoring.labels {
        let mut add = |judge, counts: bool, given| {
            let key = (grid.cells[cell].model, metric, !counts, judge);
            groups.entry(key).or_default().push(Labelled { unit: (cell, slot), given, label });
        };
        let seen = grid.observer(&grid.cells[cell], Measure::Score(&grid.metrics[metric]))(slot);
        let credited = scoring.judge.as_deref().filter(|_| !seen.is_runs_own()).unwrap_or(UNNAMED);
        if let Some(score) = seen.value() {
            add(credited, true, score);
        }
        let others = scoring.by_judge.get(&(cell, metric, slot)).into_iter().flatten();
        others.filter(|(judge, _)| judge != credited).for_each(|(judge, score)| add(judge, false, *score));
    }
    let mut all = Vec::new();
    for ((model, metric, aside, judge), labelled) in groups {
        let metric = &grid.metrics[metric];
        let offsets = |labelled: &[Labelled<f64>]| Vec::from_iter(labelled.iter().map(|it| it.given - it.label));
        let row = |labelled: &[Labelled<f64>]| Validation {
            offset: mean(&offsets(labelled)),
            ..agreement(judge, &grid.plan.models[model].id, &metric.name, !aside, labelled, Level::Interval)
        };
        all.push(row(&labelled));
        for cell in BTreeSet::from_iter(labelled.iter().map(|it| it.unit.0)) {
            let (own, rest): (Vec<_>, Vec<_>) = labelled.iter().partition(|it| it.unit.0 == cell);
            let [ours, theirs] = [&own, &rest].map(|it| by_prompt(grid, it, |it| it.given - it.label));
            all.push(Validation {
                tool: Some(grid.tool(&grid.cells[cell]).to_owned()),
                p: shift_test(&ours, &theirs),
                is_kinder: (mean(&ours) > mean(&theirs)) == (metric.better == Better::Higher),
                ..row(&own)
            });
        }
    }
    all
}

/// The set, preference and slot of each pair that the reference labels, with its label.
fn pair_labels(counted: &Counted) -> impl Iterator<Item = ((usize, usize, usize), PairOutcome)> {
    let pairings = &counted.pairings;
    let ballots = pairings.reference.as_ref().and_then(|reference| pairings.ballots.get(reference));
    ballots.into_iter().flatten().map(|(pair, votes)| (*pair, votes.combined())).filter(|(_, label)| !label.is_gap())
}

fn of_verdicts(counted: &Counted) -> Vec<Validation> {
    let Counted { grid, pairings, .. } = counted;
    let mut groups: Groups<'_, PairOutcome> = BTreeMap::new();
    for ((set, metric, slot), label) in pair_labels(counted) {
        let mut add = |judge, given: PairOutcome| {
            let key = (grid.cells[pairings.sets[set].a].model, metric, pairings.judge.as_deref() != Some(judge), judge);
            if !given.is_gap() {
                groups.entry(key).or_default().push(Labelled { unit: (set, slot), given, label });
            }
        };
        for judge in pairings.ballots.keys().filter(|judge| pairings.reference.as_ref() != Some(judge)) {
            let orders = pairings.votes_by(judge, set, metric, slot).outcomes();
            orders.into_iter().flatten().for_each(|given| add(judge, given));
        }
        if let Some(panel) = pairings.judge.as_deref().filter(|_| pairings.jury.is_panel()) {
            add(panel, pairings.sets[set].outcomes[metric][slot]);
        }
    }
    let (mut all, turned) = (Vec::new(), turned_sets(counted));
    let turn = |it: Labelled<PairOutcome>| Labelled { given: it.given.turned(), label: it.label.turned(), ..it };
    for ((model, metric, aside, judge), labelled) in groups {
        let row = |labelled: &[Labelled<PairOutcome>]| {
            let code = |outcome: PairOutcome| f64::from(outcome as u8);
            let coded =
                labelled.iter().map(|it| Labelled { unit: it.unit, given: code(it.given), label: code(it.label) });
            let (model, metric) = (&grid.plan.models[model].id, &pairings.metrics[metric]);
            agreement(judge, model, metric, !aside, &Vec::from_iter(coded), Level::Nominal)
        };
        all.push(row(&Vec::from_iter(labelled.iter().map(|&it| if turned[it.unit.0] { turn(it) } else { it }))));
        let mut by_cell: BTreeMap<usize, Vec<Labelled<PairOutcome>>> = BTreeMap::new();
        for it in labelled {
            let set = &pairings.sets[it.unit.0];
            by_cell.entry(set.a).or_default().push(it);
            by_cell.entry(set.b).or_default().push(turn(it));
        }
        for (cell, own) in by_cell {
            let offset = |it: &Labelled<PairOutcome>| points(it.given) - points(it.label);
            let offsets = by_prompt(grid, &own, offset);
            let [up, down] = [1.0, -1.0].map(|side| offsets.iter().filter(|&it| it * side > 0.0).count());
            all.push(Validation {
                tool: Some(grid.tool(&grid.cells[cell]).to_owned()),
                offset: mean(&Vec::from_iter(own.iter().map(offset))),
                p: Some(sign_test(up, down).two_sided()),
                is_kinder: up > down,
                ..row(&own)
            });
        }
    }
    all
}

/// The mean offset on each prompt of each cell or pair. Its repeats and orders are one piece of evidence.
fn by_prompt<T>(grid: &Grid, labelled: &[Labelled<T>], offset: impl Fn(&Labelled<T>) -> f64) -> Vec<f64> {
    let mut offsets = BTreeMap::<_, Vec<f64>>::new();
    for it in labelled {
        offsets.entry((it.unit.0, grid.plan.prompt_at(it.unit.1))).or_default().push(offset(it));
    }
    offsets.values().filter_map(|offsets| mean(offsets)).collect()
}

/// What an outcome adds to a win rate.
fn points(outcome: PairOutcome) -> f64 {
    match outcome {
        PairOutcome::Win => 1.0,
        PairOutcome::Loss => 0.0,
        _ => 0.5,
    }
}

fn agreement(
    judge: &str,
    model: &str,
    metric: &str,
    counts: bool,
    labelled: &[Labelled<f64>],
    level: Level,
) -> Validation {
    let agreed = labelled.iter().filter(|it| it.given == it.label).count();
    Validation {
        judge: judge.to_owned(),
        model: model.to_owned(),
        tool: None,
        metric: metric.to_owned(),
        of: if level == Level::Interval { "scores" } else { "verdicts" },
        counts,
        labels: labelled.len(),
        units: labelled.chunk_by(|a, b| a.unit == b.unit).count(),
        agreed,
        accuracy: agreed as f64 / labelled.len() as f64,
        kappa: cohen_kappa(&Vec::from_iter(labelled.iter().map(|it| (it.given, it.label))), level),
        offset: None,
        p: None,
        is_kinder: false,
    }
}

pub fn disagreements(counted: &Counted) -> Vec<Disagreement> {
    let Counted { grid, scoring, pairings, .. } = counted;
    // Each with its width, as a share of the scale.
    let mut all: Vec<(f64, Disagreement)> = Vec::new();
    for (&(cell, metric, slot), &label) in &scoring.labels {
        let scale = &grid.metrics[metric];
        if let Some(given) = grid.value(&grid.cells[cell], Measure::Score(scale), slot).filter(|given| *given != label)
        {
            let (counted, reference) = (given.to_string(), label.to_string());
            let about = Disagreement { cell, against: None, slot, metric: scale.name.clone(), counted, reference };
            all.push(((given - label).abs() / (scale.max - scale.min), about));
        }
    }
    for ((set, metric, slot), label) in pair_labels(counted) {
        let (set, name) = (&pairings.sets[set], pairings.metrics[metric].clone());
        let given = set.outcomes[metric][slot];
        if !given.is_gap() && given != label {
            let [counted, reference] = [given, label].map(|outcome| outcome.as_str().to_owned());
            let about = Disagreement { cell: set.a, against: Some(set.b), slot, metric: name, counted, reference };
            all.push(((points(given) - points(label)).abs(), about));
        }
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, about)| about).collect()
}
