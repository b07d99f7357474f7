//! Each cell's place among those that it competes with, and the range of places that the data leaves open.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Rank;
use super::compare::mean_scores;
use super::contrast::PerPrompt;
use super::preferences::win_rates;
use crate::count::Counted;
use crate::domain::Better;
use crate::limits::RANKED_VALUES;
use crate::stats::{Confidence, Design, Scale, holm};

/// Means that differ by less are equal but for the order of their sums.
const NOISE: f64 = 1e-12;

/// By cell. It is by the headline score, or with no scores, by the win rate against one common opponent.
pub fn all(counted: &Counted, confidence: Confidence) -> Vec<Option<Rank>> {
    let mut all = vec![None; counted.grid.cells.len()];
    for rivals in counted.grid.plan.rivals() {
        let Some((entrants, scale)) = entrants(counted, rivals).filter(|(entrants, _)| entrants.len() > 1) else {
            continue;
        };
        let (cells, values): (Vec<usize>, Vec<PerPrompt>) = entrants.into_iter().unzip();
        for (cell, rank) in cells.into_iter().zip(rank(&values, &counted.grid.subsets[0].design, scale, confidence)) {
            all[cell] = Some(rank);
        }
    }
    all
}

/// Each cell with its values, on a scale on which higher is better. `None` if any has a gap.
fn entrants(counted: &Counted, rivals: Range<usize>) -> Option<(Vec<(usize, PerPrompt)>, Scale)> {
    let (grid, prompts) = (&counted.grid, &counted.grid.subsets[0].prompts);
    if let Some(metric) = grid.metrics.first() {
        let mirror = PerPrompt::exact(vec![metric.min + metric.max; prompts.len()]);
        let entrant = |cell: usize| {
            let means = mean_scores(grid, &grid.cells[cell], metric, prompts)?;
            Some((cell, if metric.better == Better::Higher { means } else { mirror.minus(&means) }))
        };
        return Some((rivals.map(entrant).collect::<Option<_>>()?, metric.scale()));
    }
    let sets = Vec::from_iter(counted.pairings.sets.iter().filter(|set| rivals.contains(&set.a)));
    let is_common =
        |cell: &usize| sets.len() + 1 == rivals.len() && sets.iter().all(|set| [set.a, set.b].contains(cell));
    let opponent = [sets.first()?.b, sets[0].a].into_iter().find(is_common)?;
    let entrants = sets.iter().map(|set| {
        let rates = win_rates(grid, set, counted.pairings.overall, prompts)?;
        Some(if set.b == opponent { (set.a, rates) } else { (set.b, rates.turned()) })
    });
    Some((entrants.collect::<Option<_>>()?, Scale::UNIT))
}

/// All the pairs are one family. The best rank is 1 and those established better; the worst is all but those
/// established worse.
fn rank(values: &[PerPrompt], design: &Design, scale: Scale, confidence: Confidence) -> Vec<Rank> {
    let means: Vec<f64> = values.iter().map(|it| design.mean(&it.even).unwrap_or_default()).collect();
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| means[b].total_cmp(&means[a]));
    let place = |cell: usize| 1 + order.partition_point(|&other| means[other] > means[cell] + NOISE);
    let (count, size) = (values.len(), values[0].even.len());
    let is_testable = (count * (count - 1) / 2).saturating_mul(size.max(100)) <= RANKED_VALUES;
    let ends = |end: usize| is_testable.then_some(end);
    let mut ranks =
        Vec::from_iter((0..count).map(|cell| Rank { place: place(cell), best: ends(1), worst: ends(count) }));
    if !is_testable {
        return ranks;
    }
    let pairs: Vec<(usize, usize)> = (0..count)
        .flat_map(|at| order[at + 1..].iter().zip(std::iter::repeat(&order[at])))
        .map(|(&behind, &ahead)| (ahead, behind))
        .collect();
    let test = |&(ahead, behind): &(usize, usize)| {
        let leads =
            Vec::from_iter(values[ahead].least.iter().zip(&values[behind].most).map(|(ours, theirs)| ours - theirs));
        (2.0 * design.tail_above(&leads, scale.differences(), 0.0, confidence.alpha() / 2.0)).min(1.0)
    };
    let p: Vec<f64> = pairs.par_iter().map(test).collect();
    for (&(ahead, behind), _) in pairs.iter().zip(holm(&p, p.len())).filter(|(_, p)| *p < confidence.alpha()) {
        ranks[behind].best = ranks[behind].best.map(|best| best + 1);
        ranks[ahead].worst = ranks[ahead].worst.map(|worst| worst - 1);
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges(cells: &[Vec<f64>]) -> Vec<[usize; 2]> {
        let values = Vec::from_iter(cells.iter().cloned().map(PerPrompt::exact));
        let ranks = rank(&values, &Design::Independent, Scale::UNIT, Confidence::default());
        ranks.iter().map(|rank| [rank.best.unwrap(), rank.worst.unwrap()]).collect()
    }

    #[test]
    fn every_true_rank_lies_in_its_range_nineteen_times_in_twenty() {
        let (mut random, mut worst) = (fastrand::Rng::with_seed(1), 1.0_f64);
        for (rates, prompts) in [(&[0.5; 8][..], 40), (&[0.9, 0.9, 0.9, 0.6, 0.6, 0.2], 80), (&[0.52, 0.5], 100)] {
            let mut covers = |_: &u32| {
                let draw = |&rate: &f64| Vec::from_iter((0..prompts).map(|_| f64::from(random.f64() < rate)));
                let ranges = ranges(&Vec::from_iter(rates.iter().map(draw)));
                // Equal cells may be in any order, so each must keep all their places.
                rates.iter().zip(ranges).all(|(rate, [best, worst])| {
                    best <= 1 + rates.iter().filter(|other| *other > rate).count()
                        && worst >= rates.iter().filter(|other| *other >= rate).count()
                })
            };
            worst = worst.min((0..1000).filter(&mut covers).count() as f64 / 1000.0);
        }
        println!("rank ranges: the worst coverage is {worst}");
        assert!(worst >= 0.95, "{worst}");
    }

    #[test]
    #[ignore = "needs the reference data in ../shared"]
    fn the_vectors_of_rank_ranges_are_met() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/statistics-vectors-2.json");
        let vectors: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let cases = vectors["rank_ranges"].as_array().unwrap();
        assert!(!cases.is_empty());
        for case in cases {
            let cells: Vec<Vec<f64>> = serde_json::from_value(case["input"]["cells"].clone()).unwrap();
            assert_eq!(serde_json::json!(ranges(&cells)), case["expected"]);
        }
    }
}
