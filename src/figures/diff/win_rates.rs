//! How each pair's win rate moved between two builds.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::{Both, Build, Direction};
use crate::figures::compare::adjust;
use crate::figures::{CellId, Interval, PairSet};
use crate::stats::{self, Scale, Tails};

#[derive(Serialize)]
pub struct WinRate {
    pub a: CellId,
    pub b: CellId,
    pub metric: String,
    /// Whether the build has this pair and preference at all.
    pub judged: Both<bool>,
    /// Of `a` against `b`. None where the build lacks the pair, or has a gap in it.
    #[serde(flatten)]
    pub rate: Both<Option<f64>>,
    pub change: Option<RateChange>,
}

#[derive(Serialize)]
pub struct RateChange {
    pub difference: f64,
    #[serde(flatten)]
    pub interval: Interval,
    pub p: f64,
    pub p_adjusted: f64,
    /// For `a`.
    pub established: Option<Direction>,
}

/// Each prompt's rate with an indeterminate as a loss, as a half and as a win.
type Rates = [Vec<f64>; 3];

/// One for each pair and preference of either build, over the `shared` prompts.
pub fn all(builds: Both<Build<'_>>, shared: &Both<Vec<usize>>) -> Vec<WinRate> {
    let Both { old: before, new: after } = builds.map(|build| &build.counted.pairings);
    let ids = |build: Build<'_>, set: &PairSet| [set.a, set.b].map(|cell| build.figures.cells[cell].id.clone());
    let old_sets: HashMap<[CellId; 2], usize> = before.sets.iter().map(|set| ids(builds.old, set)).zip(0..).collect();
    let old_rates = |set: usize, metric: usize| rates(builds.old, &before.sets[set], metric, &shared.old);
    let mean = |rates: &Option<Rates>| stats::mean(&rates.as_ref()?[1]);
    let mut matched = HashSet::default();
    let mut one = |set: &PairSet, metric: usize| {
        let ([a, b], name) = (ids(builds.new, set), &after.metrics[metric]);
        let earlier = |pair: [&CellId; 2]| {
            old_sets.get(&pair.map(CellId::clone)).copied().zip(before.metrics.iter().position(|known| known == name))
        };
        // Another baseline, or another order of tools, turns a pair around.
        let (same, reversed) = (earlier([&a, &b]), earlier([&b, &a]));
        matched.extend(same.or(reversed));
        let old = same.or(reversed).and_then(|(set, metric)| old_rates(set, metric));
        let old = if same.is_some() { old } else { old.map(turned) };
        let new = rates(builds.new, set, metric, &shared.new);
        let (judged, rate) =
            (Both { old: same.or(reversed).is_some(), new: true }, Both { old: &old, new: &new }.map(mean));
        let change = old.zip(new).and_then(|(old, new)| change(&old, &new, builds.new));
        WinRate { a, b, metric: name.clone(), judged, rate, change }
    };
    let model = |set: &PairSet| builds.new.counted.grid.cells[set.a].model;
    let mut all = Vec::new();
    for sets in after.sets.chunk_by(|x, y| model(x) == model(y)) {
        for metric in 0..after.metrics.len() {
            let mut family: Vec<WinRate> = sets.iter().map(|set| one(set, metric)).collect();
            let adjusted = adjust(family.iter().map(|rate| rate.change.as_ref().map(|change| change.p)));
            for (change, p) in family.iter_mut().zip(adjusted).filter_map(|(rate, p)| rate.change.as_mut().zip(p)) {
                let direction = if change.difference > 0.0 { Direction::Better } else { Direction::Worse };
                change.p_adjusted = p;
                change.established = (p < builds.new.benchmark.confidence.alpha()).then_some(direction);
            }
            all.extend(family);
        }
    }
    let earlier = (0..before.sets.len()).flat_map(|set| (0..before.metrics.len()).map(move |metric| (set, metric)));
    all.extend(earlier.filter(|at| !matched.contains(at)).map(|(set, metric)| {
        let ([a, b], rate) =
            (ids(builds.old, &before.sets[set]), Both { old: mean(&old_rates(set, metric)), new: None });
        WinRate {
            a,
            b,
            metric: before.metrics[metric].clone(),
            judged: Both { old: true, new: false },
            rate,
            change: None,
        }
    }));
    all
}

fn rates(build: Build<'_>, set: &PairSet, metric: usize, prompts: &[usize]) -> Option<Rates> {
    let is_complete = !set.outcomes[metric].iter().any(|outcome| outcome.is_gap());
    let with = |undecided| set.prompt_rates(&build.counted.grid, metric, prompts, undecided);
    is_complete.then(|| [0.0, 0.5, 1.0].map(with))
}

fn turned([worst, even, best]: Rates) -> Rates {
    [best, even, worst].map(|rates| rates.into_iter().map(|rate| 1.0 - rate).collect())
}

/// Each end of the interval assumes the worst of the indeterminates in both builds.
fn change(old: &Rates, new: &Rates, build: Build<'_>) -> Option<RateChange> {
    let [least, even, most]: Rates =
        [0, 1, 2].map(|at| new[at].iter().zip(&old[2 - at]).map(|(new, old)| new - old).collect());
    let scale = Scale::UNIT.differences();
    let estimate = |differences: &[f64]| stats::estimate(differences, scale, build.benchmark.confidence);
    let tails = |differences: &[f64]| stats::tails(differences, scale, 0.0);
    Some(RateChange {
        difference: stats::mean(&even)?,
        interval: Interval { low: estimate(&least)?.low, high: estimate(&most)?.high },
        p: Tails { above: tails(&least).above, below: tails(&most).below }.two_sided(),
        p_adjusted: 1.0,
        established: None,
    })
}
