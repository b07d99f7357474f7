//! The interval and test of a weighted sum of the means of independent strata.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc;
use statrs::function::gamma::checked_gamma_ur;

use super::{Confidence, Estimate, Scale, Tails, mean, sample_sd};

/// Past this shape statrs loses digits, and the Wilson-Hilferty form is the more accurate.
const LARGE: f64 = 10_000.0;

#[derive(Debug, Clone, Copy)]
pub struct Stratified {
    sum: f64,
    variance: f64,
    /// The most that one value could pull the sum down, and up.
    pulls: [f64; 2],
    /// The range of the sum.
    range: Scale,
}

impl Stratified {
    /// The mean of the strata's means. `None` with no strata, or an empty one.
    pub fn evenly(strata: &[Vec<f64>], scale: Scale) -> Option<Self> {
        let weight = 1.0 / strata.len() as f64;
        Self::new(strata.iter().map(|values| (&values[..], weight)), scale).filter(|_| !strata.is_empty())
    }

    /// The mean on these very prompts, where the only chance is from run to run. The runs are by prompt, then repeat.
    /// `None` with fewer than two repeats.
    pub fn of_runs(prompts: &[&[f64]], clusters: Option<&[Vec<usize>]>, scale: Scale) -> Option<Self> {
        let (sum, between) = Self::within_and_between(prompts, clusters, scale)?;
        // Whole repeats may be better or worse together, which the prompts taken singly do not show.
        Some(Self { variance: sum.variance.max(between), ..sum })
    }

    /// The p-value that whole repeats are not better or worse together. It errs on the high side.
    pub fn repeats_alike(prompts: &[&[f64]], clusters: Option<&[Vec<usize>]>) -> Option<f64> {
        // With two repeats or more, the scale has no part in the variance.
        let (sum, between) = Self::within_and_between(prompts, clusters, Scale::UNIT)?;
        let shape = (prompts.first()?.len() - 1) as f64 / 2.0;
        (sum.variance > 0.0).then(|| gamma_above(shape, shape * between / sum.variance))
    }

    /// The mean with the variance that its prompts or clusters give it, and the variance that its repeats' means give.
    fn within_and_between(prompts: &[&[f64]], clusters: Option<&[Vec<usize>]>, scale: Scale) -> Option<(Self, f64)> {
        let (weight, repeats) = (1.0 / prompts.len() as f64, prompts.first()?.len());
        let by_repeat = |members: &[usize]| -> Option<Vec<f64>> {
            let of_repeat =
                |repeat| members.iter().map(|&at| prompts[at].get(repeat).copied()).collect::<Option<Vec<_>>>();
            (0..repeats).map(|repeat| mean(&of_repeat(repeat)?)).collect()
        };
        let sum = match clusters {
            // A cluster's prompts may share their luck within a repeat.
            Some(groups) => {
                let means = groups.iter().map(|group| by_repeat(group)).collect::<Option<Vec<_>>>()?;
                Self::new(means.iter().zip(groups).map(|(it, group)| (&it[..], weight * group.len() as f64)), scale)
            }
            None => Self::new(prompts.iter().map(|&runs| (runs, weight)), scale),
        };
        let between = sample_sd(&by_repeat(&Vec::from_iter(0..prompts.len()))?)?;
        Some((sum?, between * between / repeats as f64))
    }

    /// Both are on one scale, and independent.
    pub fn minus(self, other: Self) -> Self {
        let negated = Self { sum: -other.sum, pulls: [other.pulls[1], other.pulls[0]], ..other };
        Self { range: self.range.differences(), ..self.plus(negated) }
    }

    pub(super) fn new<'v>(mut strata: impl Iterator<Item = (&'v [f64], f64)>, scale: Scale) -> Option<Self> {
        let (min, max) = scale.ends();
        strata.try_fold(Self { sum: 0.0, variance: 0.0, pulls: [0.0; 2], range: scale }, |so_far, (values, weight)| {
            let (mean, size) = (mean(values)?, values.len() as f64);
            let sd = sample_sd(values).unwrap_or((max - min) / 2.0);
            let pull = |weight: f64| (weight * (mean - min)).max(weight * (mean - max)) / size;
            let (sum, variance) = (weight * mean, (weight * sd).powi(2) / size);
            Some(so_far.plus(Self { sum, variance, pulls: [pull(weight), pull(-weight)], range: scale }))
        })
    }

    fn plus(self, other: Self) -> Self {
        let pulls = [0, 1].map(|side| self.pulls[side].max(other.pulls[side]));
        Self { sum: self.sum + other.sum, variance: self.variance + other.variance, pulls, range: self.range }
    }

    pub fn estimate(&self, confidence: Confidence) -> Estimate {
        let ((min, max), [down, up]) = (self.range.ends(), self.pulls.map(|pull| self.reach(pull, confidence)));
        Estimate {
            mean: self.sum.clamp(min, max),
            low: (self.sum - down).clamp(min, max),
            high: (self.sum + up).clamp(min, max),
            stderr: Some(self.variance.sqrt()),
        }
    }

    pub fn tails(&self, bar: f64) -> Tails {
        Tails { above: self.tail(self.pulls[0], self.sum - bar), below: self.tail(self.pulls[1], bar - self.sum) }
    }

    /// The one-sided p-value of being `lead` clear of a bar.
    fn tail(&self, pull: f64, lead: f64) -> f64 {
        let shape = self.variance / (pull * pull);
        if shape.is_finite() { gamma_above(shape + 1.0, shape + lead / pull) } else { 1.0 }
    }

    /// The lead at which the tail is the interval's.
    fn reach(&self, pull: f64, confidence: Confidence) -> f64 {
        if pull <= 0.0 {
            return 0.0;
        }
        let (mut low, mut high) = (0.0, 50.0 * (pull + self.variance.sqrt()));
        for _ in 0..60 {
            let middle = (low + high) / 2.0;
            if self.tail(pull, middle) > confidence.alpha() / 2.0 { low = middle } else { high = middle }
        }
        high
    }
}

/// P(Gamma(shape) > x).
fn gamma_above(shape: f64, x: f64) -> f64 {
    if x <= 0.0 {
        1.0
    } else if shape > LARGE {
        let variance = 1.0 / (9.0 * shape);
        erfc(((x / shape).cbrt() - 1.0 + variance) / variance.sqrt() / SQRT_2) / 2.0
    } else {
        checked_gamma_ur(shape, x).unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_strata_leave_room_for_one_unseen_failure() {
        // With no variance the Gamma is an exponential, so the reach is the pull times −ln 0.025.
        let estimate =
            Stratified::evenly(&[vec![1.0; 10], vec![1.0; 40]], Scale::UNIT).unwrap().estimate(Confidence::default());
        assert!((estimate.low - (1.0 + 0.05 * 0.025_f64.ln())).abs() < 1e-9);
        assert_eq!((estimate.mean, estimate.high), (1.0, 1.0));
    }

    #[test]
    fn the_two_forms_of_the_gamma_tail_meet() {
        let [exact, approximate] = [LARGE, LARGE + 1e-6].map(|shape| gamma_above(shape, LARGE + 196.0));
        assert!((exact - approximate).abs() < 1e-6 && (0.025..0.026).contains(&exact), "{exact} {approximate}");
    }
}
