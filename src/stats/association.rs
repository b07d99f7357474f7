//! Whether two things go together, for the checks on a judge.

use statrs::function::erf::erfc;

/// Counts of successes and failures, with a condition and without it.
pub type TwoByTwo = [[u64; 2]; 2];

/// The Mantel-Haenszel test over several tables: a two-sided p-value, and whether the condition
/// brings more successes. `None` when nothing varies.
pub fn mantel_haenszel(tables: &[TwoByTwo]) -> Option<(f64, bool)> {
    let (mut excess, mut variance) = (0.0, 0.0);
    for table in tables {
        let [[a, b], [c, d]] = table.map(|row| row.map(|count| count as f64));
        let n = a + b + c + d;
        if n > 1.0 {
            excess += a - (a + b) * (a + c) / n;
            variance += (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1.0));
        }
    }
    let z = (excess.abs() - 0.5).max(0.0) / variance.sqrt();
    (variance > 0.0).then(|| (erfc(z / std::f64::consts::SQRT_2), excess > 0.0))
}

/// The two-sided p-value that independent `values` have a mean of 0, in the normal form.
pub fn mean_test(values: &[f64]) -> Option<f64> {
    let z = super::mean(values)?.abs() / (super::sample_sd(values)? / (values.len() as f64).sqrt());
    Some(if z.is_nan() { 1.0 } else { erfc(z / std::f64::consts::SQRT_2) })
}

/// Pearson's correlation within groups: each group's own means are taken out first.
pub fn correlation_within(groups: &[Vec<(f64, f64)>]) -> Option<f64> {
    let (mut xy, mut xx, mut yy) = (0.0, 0.0, 0.0);
    for group in groups {
        let (xs, ys): (Vec<f64>, Vec<f64>) = group.iter().copied().unzip();
        let Some((mean_x, mean_y)) = super::mean(&xs).zip(super::mean(&ys)) else { continue };
        for (x, y) in group.iter().map(|(x, y)| (x - mean_x, y - mean_y)) {
            (xy, xx, yy) = (xy + x * y, xx + x * x, yy + y * y);
        }
    }
    (xx * yy > 0.0).then(|| xy / (xx * yy).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_table_gives_the_corrected_chi_square() {
        // By hand: the excess is 5 and the variance 20^4 / (40^2 x 39), so z = 4.5 / 1.6013 = 2.8102.
        let (p, more) = mantel_haenszel(&[[[15, 5], [5, 15]]]).unwrap();
        assert!((p - 0.00495).abs() < 1e-5 && more);
        assert_eq!(mantel_haenszel(&[[[9, 3], [0, 0]]]), None);
    }

    #[test]
    fn a_gap_between_groups_is_no_correlation() {
        let low = vec![(1.0, 1.0), (2.0, 1.0), (1.0, 2.0), (2.0, 2.0)];
        let high = low.iter().map(|(x, y)| (x + 10.0, y + 10.0)).collect();
        assert_eq!(correlation_within(&[low, high]), Some(0.0));
    }
}
