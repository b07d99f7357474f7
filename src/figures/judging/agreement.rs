//! How far the judges agree, within each model.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::count::{Counted, PairOutcome, PairSet};
use crate::stats;
use crate::stats::agreement::Level;
use crate::text::natural_cmp;

#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    pub model: String,
    pub metric: String,
    /// "scores" or "verdicts".
    pub of: &'static str,
    pub judges: Vec<String>,
    /// Runs or pairs that at least two judges rated.
    pub units: usize,
    /// Whether they all agree on nine in ten: in all, and but for one, for each tool or pair of tools.
    #[serde(skip)]
    pub is_nearly_unanimous: bool,
    pub level: Level,
    /// Krippendorff's alpha.
    pub alpha: Option<f64>,
}

/// What each judge gave to one run or pair.
type Ratings<'c> = Vec<(&'c str, f64)>;
/// With its cell or set, in their order.
type Rated<'c> = (usize, Ratings<'c>);

/// By set: whether its outcomes must be turned before they are pooled with other sets', so that the plan's order does
/// not decide what is a win. A tool that is in all of a model's sets comes second, and otherwise the one that won less.
pub(super) fn turned_sets(Counted { grid, pairings, .. }: &Counted) -> Vec<bool> {
    // By model: the cells that are in all its sets.
    let mut common = BTreeMap::new();
    for set in &pairings.sets {
        common
            .entry(grid.cells[set.a].model)
            .or_insert_with(|| vec![set.b, set.a])
            .retain(|it| [set.a, set.b].contains(it));
    }
    let is_turned = |set: &PairSet| {
        let count = |wanted| set.outcomes.iter().flatten().filter(|it| **it == wanted).count();
        let lead = |outcome, cell: usize| (count(outcome), grid.tool(&grid.cells[cell]));
        let opponent = common[&grid.cells[set.a].model].first();
        opponent.map_or_else(|| lead(PairOutcome::Win, set.a) < lead(PairOutcome::Loss, set.b), |&it| it == set.a)
    };
    pairings.sets.iter().map(is_turned).collect()
}

/// Whether the judges differ on at most one in ten, or on no more than `allowed`.
fn is_rarely_split(rated: &[Rated<'_>], allowed: usize) -> bool {
    let shared = rated.iter().filter(|(_, ratings)| ratings.len() > 1);
    let split = shared.clone().filter(|(_, ratings)| ratings.iter().any(|it| it.1 != ratings[0].1));
    split.count() <= allowed.max(shared.count() / 10)
}

pub fn all(counted: &Counted) -> Vec<Agreement> {
    let Counted { grid, pairings, scoring, .. } = counted;
    // By model and metric.
    let mut scores: BTreeMap<(usize, usize), Vec<Rated<'_>>> = BTreeMap::new();
    for (&(cell, metric, _), given) in &scoring.by_judge {
        let ratings = given.iter().map(|(judge, score)| (judge.as_str(), *score)).collect();
        scores.entry((grid.cells[cell].model, metric)).or_default().push((cell, ratings));
    }
    let mut by_pair: BTreeMap<(usize, usize, usize), Ratings<'_>> = BTreeMap::new();
    let turned = turned_sets(counted);
    for (judge, ballots) in pairings.ballots.iter().filter(|(judge, _)| pairings.reference.as_ref() != Some(judge)) {
        for (pair, outcome) in
            ballots.iter().map(|(pair, votes)| (*pair, votes.combined())).filter(|(_, it)| !it.is_gap())
        {
            let outcome = if turned[pair.0] { outcome.turned() } else { outcome };
            by_pair.entry(pair).or_default().push((judge, f64::from(outcome as u8)));
        }
    }
    let mut verdicts: BTreeMap<(usize, usize), Vec<Rated<'_>>> = BTreeMap::new();
    for ((set, metric, _), ratings) in by_pair {
        verdicts.entry((grid.cells[pairings.sets[set].a].model, metric)).or_default().push((set, ratings));
    }
    let one = |model: usize, metric: &str, of: &'static str, level: Level, rated: &[Rated<'_>]| {
        let judges: BTreeSet<&str> = rated.iter().flat_map(|it| &it.1).map(|(judge, _)| *judge).collect();
        let mut judges: Vec<String> = judges.into_iter().map(String::from).collect();
        judges.sort_by(|a, b| natural_cmp(a, b));
        let units: Vec<Vec<f64>> =
            rated.iter().map(|(_, ratings)| ratings.iter().map(|(_, value)| *value).collect()).collect();
        Agreement {
            model: grid.plan.models[model].id.clone(),
            metric: metric.to_owned(),
            of,
            judges,
            units: units.iter().filter(|unit| unit.len() > 1).count(),
            is_nearly_unanimous: is_rarely_split(rated, 0)
                && rated.chunk_by(|a, b| a.0 == b.0).all(|alike| is_rarely_split(alike, 1)),
            level,
            alpha: stats::agreement::krippendorff_alpha(&units, level),
        }
    };
    let scores = scores
        .iter()
        .map(|(&(model, metric), rated)| one(model, &grid.metrics[metric].name, "scores", Level::Interval, rated));
    let verdicts = verdicts
        .iter()
        .map(|(&(model, metric), rated)| one(model, &pairings.metrics[metric], "verdicts", Level::Nominal, rated));
    scores.chain(verdicts).filter(|agreement| agreement.units > 0).collect()
}
