//! How the values of some prompts make a mean, and which interval and test that calls for.

use std::sync::Arc;

use super::clustered::Clustered;
use super::{Confidence, Estimate, Scale, Stratified, Tails, bounded, mean};

/// Each group lists places among the values.
#[derive(Debug, Clone, Default)]
pub enum Design {
    #[default]
    Independent,
    /// The values of a group are not independent.
    Clustered(Arc<[Vec<usize>]>),
    /// Each group weighs the same.
    Weighted(Arc<[Vec<usize>]>),
}

impl Design {
    /// How many clusters there are, if n counts those.
    pub fn clusters(&self) -> Option<usize> {
        self.clustered().map(<[_]>::len)
    }

    pub fn clustered(&self) -> Option<&[Vec<usize>]> {
        if let Self::Clustered(groups) = self { Some(groups) } else { None }
    }

    pub fn groups(&self) -> Option<usize> {
        match self {
            Self::Independent => None,
            Self::Clustered(groups) | Self::Weighted(groups) => Some(groups.len()),
        }
    }

    pub fn mean(&self, values: &[f64]) -> Option<f64> {
        match self {
            Self::Independent | Self::Clustered(_) => mean(values),
            Self::Weighted(groups) => mean(&Vec::from_iter(strata(values, groups).iter().filter_map(|it| mean(it)))),
        }
    }

    /// `None` with no values.
    pub fn estimate(&self, values: &[f64], scale: Scale, confidence: Confidence) -> Option<Estimate> {
        match self {
            Self::Independent => bounded::estimate(values, scale, confidence),
            Self::Clustered(groups) => Some(Clustered::new(values, groups, scale).estimate(mean(values)?, confidence)),
            Self::Weighted(groups) => {
                let estimate = Stratified::evenly(&strata(values, groups), scale)?.estimate(confidence);
                Some(Estimate { mean: self.mean(values)?, ..estimate })
            }
        }
    }

    pub fn tails(&self, values: &[f64], scale: Scale, bar: f64) -> Tails {
        match self {
            Self::Independent => bounded::tails(values, scale, bar),
            Self::Clustered(groups) => Clustered::new(values, groups, scale).tails(bar),
            Self::Weighted(groups) => Stratified::evenly(&strata(values, groups), scale)
                .map_or(Tails { above: 1.0, below: 1.0 }, |sum| sum.tails(bar)),
        }
    }

    /// The `above` of [`Self::tails`], or else some value that is at least `enough`. It is for testing thousands of pairs.
    pub fn tail_above(&self, values: &[f64], scale: Scale, bar: f64, enough: f64) -> f64 {
        match self {
            Self::Independent => bounded::tail_above(values, scale, bar, enough),
            _ => self.tails(values, scale, bar).above,
        }
    }
}

fn strata(values: &[f64], groups: &[Vec<usize>]) -> Vec<Vec<f64>> {
    groups.iter().map(|group| group.iter().map(|&at| values[at]).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIALS: usize = 2000;

    fn groups(sizes: &[usize]) -> Arc<[Vec<usize>]> {
        let mut next = 0..;
        sizes.iter().map(|&size| next.by_ref().take(size).collect()).collect()
    }

    /// The share of trials in which the true mean is shown to be higher than it is, or lower: whichever is larger.
    fn worst_miss(design: &Design, truth: f64, mut draw: impl FnMut() -> Vec<f64>) -> f64 {
        let tails: Vec<Tails> = (0..TRIALS).map(|_| design.tails(&draw(), Scale::UNIT, truth)).collect();
        let share = |side: fn(&Tails) -> f64| tails.iter().filter(|it| side(it) < 0.025).count() as f64 / TRIALS as f64;
        share(|it| it.above).max(share(|it| it.below))
    }

    #[test]
    fn clusters_keep_the_limit_that_ignoring_them_breaks() {
        let (mut random, mut worst, mut ignored) = (fastrand::Rng::with_seed(1), 0.0_f64, 0.0_f64);
        for sizes in [vec![8; 6], vec![5; 20], [vec![2; 15], vec![12; 5]].concat()] {
            for (truth, together) in [(0.5, 1.0), (0.9, 1.0), (0.7, 0.5)] {
                let mut draw = || {
                    let cluster = |&size: &usize| {
                        let shared = random.f64() < truth;
                        let one = |_| f64::from(if random.f64() < together { shared } else { random.f64() < truth });
                        Vec::from_iter((0..size).map(one))
                    };
                    sizes.iter().flat_map(cluster).collect()
                };
                worst = worst.max(worst_miss(&Design::Clustered(groups(&sizes)), truth, &mut draw));
                ignored = ignored.max(worst_miss(&Design::Independent, truth, &mut draw));
            }
        }
        println!("clusters: the worst miss is {worst}, and {ignored} when they are ignored");
        assert!(worst <= 0.025 && ignored > 0.25, "{worst} {ignored}");
    }

    #[test]
    fn equal_weights_keep_the_limit() {
        let (mut random, mut worst) = (fastrand::Rng::with_seed(2), 0.0_f64);
        for sizes in [[40, 5, 5], [10, 10, 10], [100, 30, 1], [60, 60, 60]] {
            for (rates, pass) in [([0.5; 3], 1.0), ([0.98, 0.9, 0.95], 1.0), ([0.9, 0.3, 0.6], 1.0), ([0.96; 3], 0.7)] {
                let draw = || {
                    let rates = sizes.iter().zip(rates).flat_map(|(&size, rate)| vec![rate; size]);
                    rates.map(|rate| if random.f64() < rate { pass } else { 0.0 }).collect()
                };
                let truth = pass * rates.iter().sum::<f64>() / 3.0;
                worst = worst.max(worst_miss(&Design::Weighted(groups(&sizes)), truth, draw));
            }
        }
        println!("equal weights: the worst miss is {worst}");
        assert!(worst <= 0.025, "{worst}");
    }

    #[test]
    fn run_to_run_keeps_the_limit_for_an_unchanged_tool() {
        let (mut random, mut worst) = (fastrand::Rng::with_seed(3), 0.0_f64);
        for (prompts, repeats) in [(10, 2), (30, 2), (30, 10), (100, 3)] {
            for (easiest, hardest) in [(0.5, 0.5), (1.0, 0.0), (1.0, 0.9)] {
                let rate = |prompt: usize| hardest + (easiest - hardest) * prompt as f64 / prompts as f64;
                let mut draw = || -> Vec<f64> {
                    (0..prompts * repeats).map(|run| f64::from(random.f64() < rate(run / repeats))).collect()
                };
                let mut drops = |_: &usize| {
                    let (a, b) = (draw(), draw());
                    let [a, b] = [a, b].map(|runs| {
                        Stratified::of_runs(&Vec::from_iter(runs.chunks(repeats)), None, Scale::UNIT).unwrap()
                    });
                    a.minus(b).tails(0.0).below < 0.025
                };
                worst = worst.max((0..TRIALS).filter(&mut drops).count() as f64 / TRIALS as f64);
            }
        }
        println!("run to run: the worst miss is {worst}");
        assert!(worst <= 0.025, "{worst}");
    }

    #[test]
    fn run_to_run_keeps_the_limit_where_a_cluster_shares_its_luck() {
        let (mut random, mut worst, mut ignored) = (fastrand::Rng::with_seed(4), 0.0_f64, 0.0_f64);
        for (sizes, repeats) in [(vec![10; 10], 2), (vec![5; 20], 3), ([vec![2; 15], vec![12; 5]].concat(), 2)] {
            // A cluster's sandbox is up or down for a whole repeat.
            for (up, pass) in [(0.5, 1.0), (0.85, 0.9)] {
                let mut miss = |design: &Design| {
                    let is_missed = |_: &usize| {
                        let mut runs: Vec<Vec<f64>> = Vec::new();
                        for &size in &sizes {
                            let ups = Vec::from_iter((0..repeats).map(|_| random.f64() < up));
                            runs.extend(
                                (0..size).map(|_| ups.iter().map(|&up| f64::from(up && random.f64() < pass)).collect()),
                            );
                        }
                        let sum = Stratified::of_runs(
                            &Vec::from_iter(runs.iter().map(Vec::as_slice)),
                            design.clustered(),
                            Scale::UNIT,
                        );
                        sum.unwrap().tails(up * pass).above < 0.025
                    };
                    (0..TRIALS).filter(is_missed).count() as f64 / TRIALS as f64
                };
                worst = worst.max(miss(&Design::Clustered(groups(&sizes))));
                ignored = ignored.max(miss(&Design::Independent));
            }
        }
        println!("run to run, in clusters: the worst miss is {worst}, and {ignored} when they are ignored");
        assert!(worst <= 0.025 && ignored > 0.05, "{worst} {ignored}");
    }
}
