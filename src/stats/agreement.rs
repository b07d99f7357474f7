//! Krippendorff's alpha: how far judges agree beyond chance.

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Values are names: any two that differ are equally far apart.
    Nominal,
    /// Values are points on a scale.
    Interval,
}

/// Each unit holds the values that the judges gave to one thing. `None` when no unit has two
/// values, or when every value is the same, since chance then explains everything.
pub fn krippendorff_alpha(units: &[Vec<f64>], level: Level) -> Option<f64> {
    let pairable = || units.iter().filter(|unit| unit.len() > 1);
    let all: Vec<f64> = pairable().flatten().copied().collect();
    let expected = disagreement(&all, level);
    let observed: f64 = pairable().map(|unit| disagreement(unit, level) / (unit.len() - 1) as f64).sum();
    (expected > 0.0).then(|| 1.0 - (all.len() - 1) as f64 * observed / expected)
}

/// The distance summed over all ordered pairs of values.
fn disagreement(values: &[f64], level: Level) -> f64 {
    let n = values.len() as f64;
    match level {
        Level::Interval => super::sample_sd(values).map_or(0.0, |sd| 2.0 * n * (n - 1.0) * sd * sd),
        Level::Nominal => {
            let mut sorted = values.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            n * n - sorted.chunk_by(|a, b| a == b).map(|same| (same.len() as f64).powi(2)).sum::<f64>()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alpha_matches_the_krippendorff_package() {
        let units = [
            vec![4.0, 4.0, 3.0],
            vec![0.0, 1.0],
            vec![2.0, 2.0, 2.0],
            vec![3.0],
            vec![1.0, 3.0, 1.0],
            vec![4.0, 4.0],
            vec![0.0, 0.0, 2.0],
        ];
        // From `krippendorff.alpha` in the Python package of that name.
        assert!((krippendorff_alpha(&units, Level::Interval).unwrap() - 0.7153700189753321).abs() < 1e-12);
        assert!((krippendorff_alpha(&units, Level::Nominal).unwrap() - 0.40594059405940597).abs() < 1e-12);
        assert_eq!(krippendorff_alpha(&[vec![2.0, 2.0], vec![2.0, 2.0]], Level::Interval), None);
    }
}
