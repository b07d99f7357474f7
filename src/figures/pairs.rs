//! Gives every due pair of runs one outcome for each metric, with A and B undone.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::compared_tools;
use super::grid::{CellRuns, Context, Grid, is_planned, scope, unread_notice};
use super::locate::{Locator, Spot, positions};
use super::scoring::{Hashes, UNNAMED, choose_judge, is_stale, judge_of, judges, stale_notice};
use crate::domain::{Metric, Outcome, Pairs, Preference};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Notice};
use crate::limits;
use crate::store::Keys;
use crate::text::{grouped, list, loose, natural_cmp, suggest};

/// For the first tool of the pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PairOutcome {
    Win,
    Loss,
    Tie,
    Indeterminate,
    /// Due, and not judged.
    Missing,
    /// A run is a gap, or the verdicts cannot be used.
    Invalid,
}

impl PairOutcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Win => "win",
            Self::Loss => "loss",
            Self::Tie => "tie",
            Self::Indeterminate => "indeterminate",
            Self::Missing => "missing",
            Self::Invalid => "invalid",
        }
    }

    pub fn is_gap(self) -> bool {
        matches!(self, Self::Missing | Self::Invalid)
    }
}

/// Two cells under one model. The baseline is always `b`.
pub struct PairSet {
    pub a: usize,
    pub b: usize,
    /// By metric, then slot.
    pub outcomes: Vec<Vec<PairOutcome>>,
    /// By slot: decided by a failure, not by the judge.
    pub forfeits: Vec<bool>,
}

/// One judge's word on one pair and metric: with `a` shown first, and with `b` shown first.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Votes(pub [Option<(PairOutcome, usize)>; 2]);

impl Votes {
    pub fn outcomes(self) -> [Option<PairOutcome>; 2] {
        self.0.map(|vote| vote.map(|(outcome, _)| outcome))
    }

    /// A pair judged in both orders is one pair.
    pub fn combined(self) -> PairOutcome {
        use PairOutcome::*;
        match self.outcomes() {
            [Some(Invalid), _] | [_, Some(Invalid)] => Invalid,
            [Some(Missing), _] | [_, Some(Missing)] | [None, None] => Missing,
            [Some(only), None] | [None, Some(only)] => only,
            [Some(Indeterminate), _] | [_, Some(Indeterminate)] => Indeterminate,
            [Some(first), Some(second)] if first == second => first,
            _ => Tie,
        }
    }
}

/// A judge's votes, by set, metric and slot.
pub(super) type Ballots = BTreeMap<(usize, usize, usize), Votes>;

#[derive(Default)]
pub struct Pairings {
    /// The judge whose verdicts count.
    pub judge: Option<String>,
    /// What a verdict states a preference on; `overall` comes first.
    pub metrics: Vec<String>,
    pub sets: Vec<PairSet>,
    pub(super) ballots: BTreeMap<String, Ballots>,
}

impl Pairings {
    /// The judge whose verdicts count, if its records name it.
    pub fn named_judge(&self) -> Option<&str> {
        self.judge.as_deref().filter(|name| *name != UNNAMED)
    }

    /// The row of a verdict on this pair that lacks a preference.
    fn unread(&self, set: usize, slot: usize) -> Option<usize> {
        let ballots = self.ballots.get(self.judge.as_ref()?)?;
        let votes = (0..self.metrics.len()).filter_map(|metric| ballots.get(&(set, metric, slot)));
        votes.flat_map(|votes| votes.0).flatten().find(|(vote, _)| *vote == PairOutcome::Missing).map(|(_, row)| row)
    }

    /// The rows of the verdicts that decide a pair's metric.
    pub fn rows(&self, set: usize, metric: usize, slot: usize) -> Vec<usize> {
        let votes = self.judge.as_ref().and_then(|judge| self.ballots.get(judge)?.get(&(set, metric, slot)));
        votes.iter().flat_map(|votes| votes.0).flatten().map(|(_, row)| row).collect()
    }

    /// With `a` and with `b` shown first: whether the counting judge's verdict is complete, if it gave one.
    pub fn judged_orders(&self, set: usize, slot: usize) -> [Option<bool>; 2] {
        let ballots = self.judge.as_ref().and_then(|judge| self.ballots.get(judge));
        [0, 1].map(|order| {
            let mut given = (0..self.metrics.len()).map(|metric| ballots?.get(&(set, metric, slot))?.outcomes()[order]);
            let complete = given.clone().all(|vote| vote.is_some_and(|outcome| outcome != PairOutcome::Missing));
            given.any(|vote| vote.is_some()).then_some(complete)
        })
    }

    pub(super) fn report_gaps(&self, grid: &Grid, verdicts: &Keys, found: &mut Collector) {
        for (index, set) in self.sets.iter().enumerate() {
            let (a, b) = (&grid.cells[set.a], &grid.cells[set.b]);
            for slot in (0..set.forfeits.len()).filter(|&slot| a.outcomes[slot].was_run() && b.outcomes[slot].was_run())
            {
                let lacking: Vec<&String> = self
                    .metrics
                    .iter()
                    .zip(&set.outcomes)
                    .filter(|(_, of)| of[slot] == PairOutcome::Missing)
                    .map(|(name, _)| name)
                    .collect();
                if !lacking.is_empty() {
                    let on = if lacking.len() < self.metrics.len() {
                        format!(" on {}", list(lacking, 6))
                    } else {
                        String::new()
                    };
                    let cause = format!("no usable verdict{on} against {}", grid.tool(b));
                    let notice = match self.unread(index, slot) {
                        Some(row) => verdicts.locate(unread_notice(Code::MissingVerdict, &cause), row, None),
                        None => Notice::new(Code::MissingVerdict, cause),
                    };
                    found.add(notice.about(grid.scope(a, slot)));
                }
            }
        }
    }
}

pub(super) fn join(
    context: &Context<'_>,
    scored: &[Metric],
    hashes: &Hashes,
    cells: &[CellRuns],
    found: &mut Collector,
) -> Result<Pairings> {
    let settings = &context.benchmark.judge;
    let keys = &context.records.verdicts.keys;
    let sides = [&keys.tool, &context.records.verdicts.b].map(|tools| Locator::new(context, keys, tools));
    let planned: Vec<usize> = (0..keys.len).filter(|&row| sides.iter().all(|side| is_planned(side, row))).collect();
    let mut sets = due(context, cells, &planned)?;
    let named = settings.verdicts_by.as_deref().or(settings.name.as_deref());
    let judge = choose_judge(&judges(keys, planned.iter().copied()), named, "verdicts", found);
    let metrics = preference_names(context, scored, judge.as_deref(), &planned);
    let size = context.plan.runs_per_cell();
    if metrics.len() > limits::METRICS || (sets.len() * metrics.len()) as u64 * size as u64 > limits::PLANNED_RESULTS {
        let cause = format!("the pairs to judge are past the limit of {} results", grouped(limits::PLANNED_RESULTS));
        return Err(Fatal::new(cause, "Name a `baseline`, or list fewer pairs or `[judge]` `preferences`."));
    }
    let ballots =
        Reading { context, hashes, cells, sets: &sets, metrics: &metrics, judge: judge.as_deref() }.read(&sides, found);
    let counted = judge.as_ref().and_then(|judge| ballots.get(judge));
    for (index, set) in sets.iter_mut().enumerate() {
        let runs = |slot: usize| (cells[set.a].outcomes[slot], cells[set.b].outcomes[slot]);
        set.forfeits = (0..size)
            .map(runs)
            .map(|(a, b)| a.was_run() && b.was_run() && (a.is_failure() || b.is_failure()))
            .collect();
        let mut orders = [0_u64; 3];
        let mut outcome = |metric: usize, slot: usize| {
            let votes = counted.and_then(|all| all.get(&(index, metric, slot))).copied().unwrap_or_default();
            let given = votes.0.iter().flatten().count();
            match runs(slot) {
                (a, b) if set.forfeits[slot] && a.is_failure() == b.is_failure() => PairOutcome::Tie,
                (a, _) if set.forfeits[slot] && a.is_failure() => PairOutcome::Loss,
                _ if set.forfeits[slot] => PairOutcome::Win,
                (a, b) if !a.is_answer() || !b.is_answer() => PairOutcome::Invalid,
                _ if settings.both_orders && given < 2 => PairOutcome::Missing,
                _ => {
                    orders[given] += u64::from(metric == 0);
                    votes.combined()
                }
            }
        };
        set.outcomes = (0..metrics.len()).map(|metric| (0..size).map(|slot| outcome(metric, slot)).collect()).collect();
        if orders[1] > 0 && orders[2] > 0 {
            let against = &context.plan.tools[cells[set.b].tool].id;
            let cause = format!(
                "against {against}, {} of the pairs were judged in both orders and {} in one",
                orders[2], orders[1]
            );
            let cell = crate::finding::Scope { prompt: None, repeat: None, ..scope(context.plan, &cells[set.a], 0) };
            found.add(Notice::new(Code::UnevenOrders, cause).about(cell));
        }
    }
    Ok(Pairings { judge, metrics, sets, ballots })
}

/// The pairs that the plan asks for, and any two tools that have a verdict among the `planned` rows.
fn due(context: &Context<'_>, cells: &[CellRuns], planned: &[usize]) -> Result<Vec<PairSet>> {
    let (plan, verdicts) = (context.plan, &context.records.verdicts);
    let ids = || plan.tools.iter().map(|tool| &tool.id);
    let mut tools: Vec<(usize, usize)> = Vec::new();
    match &context.benchmark.plan.pairs {
        Pairs::AsJudged => {}
        Pairs::Compared if plan.baseline.is_none() && plan.tools.len() > limits::ALL_PAIRS => {
            return Err(Fatal::new(
                "`pairwise = true` asks for every pair of too many tools",
                "Name a `baseline`, or list the pairs.",
            ));
        }
        Pairs::Compared => tools = compared_tools(plan),
        Pairs::Listed(pairs) => {
            let index = |id: &String| match ids().position(|known| known == id) {
                None if !context.benchmark.exclusions.iter().any(|e| e.tool.as_ref() == Some(id)) => Err(Fatal::new(
                    format!("`pairwise` names `{id}`, which is not in the plan"),
                    suggest(id, ids().map(String::as_str)),
                )),
                position => Ok(position),
            };
            for [a, b] in pairs {
                tools.extend(index(a)?.zip(index(b)?));
            }
        }
    }
    let (firsts, seconds) = (positions(&verdicts.keys.tool, ids()), positions(&verdicts.b, ids()));
    tools.extend(
        planned.iter().filter_map(|&row| firsts[verdicts.keys.tool.code(row)?].zip(seconds[verdicts.b.code(row)?])),
    );
    let ordered = |(a, b): (usize, usize)| {
        if plan.baseline == Some(a.min(b)) { (a.max(b), a.min(b)) } else { (a.min(b), a.max(b)) }
    };
    let tools: BTreeSet<_> = tools.into_iter().filter(|(a, b)| a != b).map(ordered).collect();
    let index: foldhash::HashMap<_, _> = cells.iter().map(|cell| (cell.tool, cell.model)).zip(0..).collect();
    let set = |model: usize, &(a, b): &(usize, usize)| {
        Some(PairSet {
            a: *index.get(&(a, model))?,
            b: *index.get(&(b, model))?,
            outcomes: Vec::new(),
            forfeits: Vec::new(),
        })
    };
    Ok((0..plan.models.len()).flat_map(|model| tools.iter().filter_map(move |pair| set(model, pair))).collect())
}

/// Those that the config lists, or else all that the counting judge has used.
fn preference_names(context: &Context<'_>, scored: &[Metric], judge: Option<&str>, planned: &[usize]) -> Vec<String> {
    let verdicts = &context.records.verdicts;
    let mut names = context.benchmark.judge.preferences.clone().unwrap_or_else(|| {
        let counts = |&row: &usize| judge.is_none_or(|judge| judge == judge_of(&verdicts.keys, row));
        let used: BTreeSet<&str> =
            planned.iter().copied().filter(counts).filter_map(|row| verdicts.metric.get(row)).collect();
        let rank = |name: &str| scored.iter().position(|metric| loose(&metric.name) == loose(name));
        let spelled = |name: &str| match rank(name) {
            Some(index) => scored[index].name.clone(),
            None if loose(name) == "overall" => "overall".to_owned(),
            None => name.to_owned(),
        };
        let mut names: Vec<String> = used.into_iter().map(spelled).collect();
        let order = |name: &str| (name != "overall", rank(name).unwrap_or(usize::MAX));
        names.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| natural_cmp(a, b)));
        names
    });
    let mut spellings = BTreeSet::new();
    names.retain(|name| spellings.insert(loose(name)));
    if names.is_empty() { vec!["overall".to_owned()] } else { names }
}

struct Reading<'a> {
    context: &'a Context<'a>,
    hashes: &'a Hashes,
    cells: &'a [CellRuns],
    sets: &'a [PairSet],
    metrics: &'a [String],
    judge: Option<&'a str>,
}

impl Reading<'_> {
    fn read(&self, [first, second]: &[Locator<'_>; 2], found: &mut Collector) -> BTreeMap<String, Ballots> {
        let Self { context, cells, .. } = *self;
        let (verdicts, keys) = (&context.records.verdicts, &context.records.verdicts.keys);
        let sides = self
            .sets
            .iter()
            .zip(0..)
            .flat_map(|(set, index)| [((set.a, set.b), (index, 0)), ((set.b, set.a), (index, 1))]);
        let sides: foldhash::HashMap<(usize, usize), (usize, usize)> = sides.collect();
        let indices: Vec<_> = verdicts
            .metric
            .names()
            .iter()
            .map(|name| self.metrics.iter().position(|known| loose(known) == loose(name)))
            .collect();
        let mut ballots: BTreeMap<String, Ballots> = BTreeMap::new();
        let (mut stale, mut clashes) = (BTreeMap::new(), BTreeMap::new());
        for row in 0..keys.len {
            let (shown_a, shown_b, slot) = match (first.spot(row), second.spot(row)) {
                (Spot::Planned { cell: a, slot }, Spot::Planned { cell: b, .. }) => (a, b, slot),
                (Spot::Aside, _) | (_, Spot::Aside) => continue,
                (Spot::Unplanned(cause), _) | (_, Spot::Unplanned(cause)) => {
                    if row == 0 || keys.id(row) != keys.id(row - 1) {
                        let notice =
                            Notice::new(Code::UnplannedRun, format!("a verdict counts nowhere, since {cause}"));
                        let mut notice = keys.locate(notice, row, context.repeats.of(keys, row));
                        // It is about the side that the plan lacks, so that a waiver for that tool covers it.
                        if is_planned(first, row) {
                            notice.scope.tool = verdicts.b.get(row).map(Into::into);
                        }
                        found.add(notice);
                    }
                    continue;
                }
            };
            let Some(&(set, order)) = sides.get(&(shown_a, shown_b)) else { continue };
            let counts = self.judge == Some(judge_of(keys, row));
            if is_stale(verdicts.a_hash.get(row), &cells[shown_a], slot, self.hashes)
                || is_stale(verdicts.b_hash.get(row), &cells[shown_b], slot, self.hashes)
            {
                stale.extend(counts.then_some(((set, slot), row)));
                continue;
            }
            // A forfeit is not the judge's to decide.
            if [shown_a, shown_b].iter().any(|&cell| {
                cells[cell].outcomes[slot].is_failure() || cells[cell].outcomes[slot] == Outcome::Unavailable
            }) {
                continue;
            }
            let vote = match (verdicts.preference.get(row).and_then(Preference::parse), order) {
                _ if !keys.is_valid(row) => PairOutcome::Invalid,
                (Some(Preference::A), 0) | (Some(Preference::B), 1) => PairOutcome::Win,
                (Some(Preference::A | Preference::B), _) => PairOutcome::Loss,
                (Some(Preference::Tie), _) => PairOutcome::Tie,
                (Some(Preference::Indeterminate), _) => PairOutcome::Indeterminate,
                (None, _) => PairOutcome::Missing,
            };
            // A reply that could not be read leaves its order unjudged for every metric.
            let metrics = match verdicts.metric.code(row) {
                Some(code) => indices[code].map_or(0..0, |metric| metric..metric + 1),
                None => 0..self.metrics.len(),
            };
            for metric in metrics {
                let votes =
                    ballots.entry(judge_of(keys, row).to_owned()).or_default().entry((set, metric, slot)).or_default();
                let held = &mut votes.0[order];
                match *held {
                    None | Some((PairOutcome::Missing, _)) => *held = Some((vote, row)),
                    Some(_) if vote == PairOutcome::Missing => {}
                    Some((earlier, other)) => {
                        *held = Some((if earlier == vote { vote } else { PairOutcome::Invalid }, other));
                        if counts && earlier != PairOutcome::Invalid && vote != PairOutcome::Invalid {
                            clashes.entry(keys.id(row)).or_insert((row, other, false)).2 |= earlier != vote;
                        }
                    }
                }
            }
        }
        for (row, other, differ) in clashes.into_values() {
            let notice = match differ {
                true => Notice::new(Code::ConflictingRecords, "two different verdicts for one pair in one order")
                    .remedy("Remove the verdict that should not count."),
                false => Notice::new(Code::DuplicateRecord, "a verdict is recorded twice, and counted once"),
            };
            found.add(keys.locate(
                notice.detail(format!("the other is {}", keys.place(other))),
                row,
                context.repeats.of(keys, row),
            ));
        }
        for ((set, slot), row) in stale {
            let fresh = self.judge.and_then(|judge| ballots.get(judge)?.get(&(set, 0, slot)));
            let notice = stale_notice(fresh.is_some_and(|votes| !votes.combined().is_gap()));
            found.add(keys.locate(notice, row, context.repeats.of(keys, row)));
        }
        ballots
    }
}
