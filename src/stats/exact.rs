//! Tests that count: the sign test, the ranks around a median, and Holm's adjustment.

use super::{Confidence, Tails, beta};

/// P(X <= k) for X from Binomial(n, 1/2).
fn fair_cdf(k: usize, n: usize) -> f64 {
    if k >= n { 1.0 } else { beta::cdf(0.5, (n - k) as f64, k as f64 + 1.0) }
}

/// `above` is small when wins are shown to be the more likely.
pub fn sign_test(wins: usize, losses: usize) -> Tails {
    Tails { above: fair_cdf(losses, wins + losses), below: fair_cdf(wins, wins + losses) }
}

/// The ranks, from 1, of the order statistics that bracket the median of `n` values.
pub fn median_ranks(n: usize, confidence: Confidence) -> Option<(usize, usize)> {
    // Finds how many of the counts 0, 1, 2... are rare enough to lie outside.
    let (mut rank, mut end) = (0, n / 2 + 1);
    while rank < end {
        let middle = (rank + end) / 2;
        if fair_cdf(middle, n) <= confidence.alpha() / 2.0 { rank = middle + 1 } else { end = middle }
    }
    (rank > 0).then(|| (rank, n + 1 - rank))
}

/// Holm-adjusted p-values, in the order given. `family` counts the tests that could not be made
/// too, so that a gap elsewhere never makes a result look stronger.
pub fn holm(p: &[f64], family: usize) -> Vec<f64> {
    let family = family.max(p.len());
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&i, &j| p[i].total_cmp(&p[j]));
    let mut adjusted = vec![1.0; p.len()];
    let mut floor: f64 = 0.0;
    for (rank, i) in order.into_iter().enumerate() {
        floor = floor.max(p[i] * (family - rank) as f64).min(1.0);
        adjusted[i] = floor;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_values_cannot_bracket_a_median() {
        // All five fall on one side with probability 2 / 32, which is above 5%.
        assert_eq!(median_ranks(5, Confidence::default()), None);
        assert_eq!(median_ranks(0, Confidence::default()), None);
        assert_eq!(median_ranks(100, Confidence::default()), Some((40, 61)));
    }

    #[test]
    fn holm_steps_down_and_counts_absent_tests() {
        assert_eq!(holm(&[0.25, 0.0625, 0.078125], 3), [0.25, 0.1875, 0.1875]);
        assert_eq!(holm(&[0.125], 4), [0.5]);
    }

    #[test]
    fn the_sign_test_is_binomial() {
        assert!((sign_test(8, 2).above - 56.0 / 1024.0).abs() < 1e-12);
        assert_eq!(sign_test(0, 0).two_sided(), 1.0);
    }
}
