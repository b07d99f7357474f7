//! The Beta distribution, accurate at any shape.

use statrs::function::beta::{checked_beta_reg, checked_ln_beta};
use statrs::function::erf::erfc;

/// statrs cuts its continued fraction short, and near the mean that needs about the square root of
/// the smaller shape in terms. From here on the asymptotic form is the more accurate of the two.
const LARGE: f64 = 2_000.0;
/// With one shape this large, the log-gamma terms that statrs subtracts lose their digits.
const HUGE: f64 = 1e9;

pub fn cdf(x: f64, a: f64, b: f64) -> f64 {
    if x <= 0.0 {
        0.0
    } else if x >= 1.0 {
        1.0
    } else if a.min(b) >= LARGE || (a.max(b) >= HUGE && a.min(b) >= 50.0) {
        asymptotic(x, a, b)
    } else {
        // Only a shape that is not positive fails, and then all the mass is at one end.
        checked_beta_reg(a, b, x).unwrap_or(if a > 0.0 { 0.0 } else { 1.0 })
    }
}

/// The first term of Temme's uniform expansion, which is the Lugannani-Rice formula.
fn asymptotic(x: f64, a: f64, b: f64) -> f64 {
    let n = a + b;
    let (p, q) = (a / n, b / n);
    let gap = x - p;
    let deviance = a * log_excess(gap / p) + b * log_excess(-gap / q);
    let w = (2.0 * deviance).sqrt().copysign(gap);
    let u = gap * (n / (p * q)).sqrt();
    // At the mean both terms are infinite; their difference tends to a sixth of the skewness.
    let correction = if u.abs() < 1e-4 { (q - p) / (3.0 * (n * p * q).sqrt()) } else { 1.0 / w - 1.0 / u };
    let density = (-deviance).exp() / std::f64::consts::TAU.sqrt();
    (0.5 * erfc(-w / std::f64::consts::SQRT_2) + density * correction).clamp(0.0, 1.0)
}

/// `t - ln(1 + t)`, without the cancellation near zero.
fn log_excess(t: f64) -> f64 {
    if t.abs() < 1e-3 {
        t * t * (1.0 / 2.0 - t * (1.0 / 3.0 - t * (1.0 / 4.0 - t * (1.0 / 5.0 - t / 6.0))))
    } else {
        t - t.ln_1p()
    }
}

/// Newton's method inside a bracket. A step that would leave the bracket halves it instead, so it cannot diverge.
pub fn quantile(p: f64, a: f64, b: f64) -> f64 {
    let (mean, n) = (a / (a + b), a + b);
    let scale = checked_ln_beta(a, b).unwrap_or(f64::NAN);
    let (mut low, mut high) = (0.0, 1.0);
    let mut x = (mean - 2.0 * (mean * (1.0 - mean) / (n + 1.0)).sqrt()).max(mean / 20.0);
    for _ in 0..100 {
        let excess = cdf(x, a, b) - p;
        if excess < 0.0 {
            low = x
        } else {
            high = x
        }
        let step = excess / ((a - 1.0) * x.ln() + (b - 1.0) * (-x).ln_1p() - scale).exp();
        // The error after a step is about its square.
        if step.abs() < 1e-9 * x * (1.0 - x) / n.sqrt().max(1.0) {
            return x - step;
        }
        x = if low < x - step && x - step < high { x - step } else { 0.5 * (low + high) };
        if high - low < 1e-15 {
            break;
        }
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantile_inverts_the_cdf_at_any_shape() {
        let shapes = [1e-3_f64, 0.3, 1.0, 7.5, 400.0, 1999.0, 2001.0, 3e6, 4e10, 2e13];
        for (a, b) in
            shapes.into_iter().flat_map(|a| shapes.map(|b| (a, b))).filter(|(a, b)| (1e-7..1e7).contains(&(a / b)))
        {
            for p in [0.025, 0.0005] {
                let x = quantile(p, a, b);
                assert!(cdf(x - 1e-9, a, b) <= p && p <= cdf(x + 1e-9, a, b), "{p} {a} {b}: {x}");
            }
        }
    }

    #[test]
    fn the_cdf_matches_scipy_on_both_sides_of_the_switch() {
        // x, a, b and scipy.stats.beta.cdf(x, a, b).
        for (x, a, b, expected) in [
            (0.39, 1999.0, 3000.0, 0.0766366309),
            (0.39, 2001.0, 3000.0, 0.0717271054),
            (0.4, 1999.0, 2998.5, 0.5007679800),
            (0.4, 2000.0, 3000.0, 0.5007677879),
            (0.0021, 1999.0, 1000000.0, 0.9899003609),
            (0.0021, 2001.0, 1000000.0, 0.9886464025),
            (0.5, 500000.0, 500001.0, 0.5003989422),
            (0.6, 6000000.0, 4000000.0, 0.4999828323),
            (0.6003, 6000000.0, 4000000.0, 0.9736034931),
            (0.749999, 30000000000.0, 10000000000.0, 0.3220830685),
        ] {
            assert!((cdf(x, a, b) - expected).abs() < 2e-7, "{x} {a} {b}: {}", cdf(x, a, b));
        }
    }
}
