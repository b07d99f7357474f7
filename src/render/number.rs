//! Numbers as people read them. Rounding never turns "nearly" into "all" or "none".

use crate::domain::{Metric, Plan, Unit};
use crate::stats::{Confidence, Estimate};
use crate::text::{count, grouped};

/// Stands where there is nothing to show.
pub const NONE: &str = "–";

/// How the scores of one metric are written.
#[derive(Debug, Clone, Copy)]
pub struct Digits {
    places: usize,
    min: f64,
    max: f64,
    /// What a score is multiplied by, if it is written in percent.
    percent: Option<f64>,
    /// Whether fewer places were asked for than the scores deserve.
    coarse: bool,
}

impl Digits {
    /// About a hundredth of the scale, or a thousandth when there are enough runs to fill it.
    pub fn new(metric: &Metric, plan: &Plan) -> Self {
        let width = metric.max - metric.min;
        let places = (2.0 - width.log10().floor()).clamp(0.0, 12.0) as usize;
        Self {
            places: places + usize::from(plan.prompts.len() * plan.repeat_range().1 as usize > 200),
            min: metric.min,
            max: metric.max,
            percent: None,
            coarse: false,
        }
    }

    /// As a table or a marker asks. Only a scale from 0 to 1 or to 100 can be in percent.
    pub fn styled(mut self, percent: bool, places: Option<usize>) -> Self {
        if percent && self.min == 0.0 && [1.0, 100.0].contains(&self.max) {
            self.percent = Some(100.0 / self.max);
            self.places -= if self.max == 1.0 { 2 } else { 0 };
        }
        let places = places.unwrap_or(self.places);
        Self { places, coarse: places < self.places, ..self }
    }

    pub fn is_percent(self) -> bool {
        self.percent.is_some()
    }

    fn scaled(self, value: f64) -> f64 {
        value * self.percent.unwrap_or(1.0)
    }

    fn sign(self) -> &'static str {
        if self.is_percent() { "%" } else { "" }
    }

    /// The nearest value on that side that these digits write exactly.
    pub fn rounded(self, value: f64, toward: Toward) -> f64 {
        toward.round(self.scaled(value), self.places) / self.scaled(1.0)
    }

    /// Few digits must not make an interval look narrower than it is.
    fn ends(self, low: f64, high: f64) -> [f64; 2] {
        if self.coarse { [self.rounded(low, Toward::Down), self.rounded(high, Toward::Up)] } else { [low, high] }
    }

    /// A share is rounded before it is scaled, so that 0.475 is not both 0.47 and 48%.
    fn written(self, value: f64, landmarks: &[f64]) -> String {
        if self.percent != Some(100.0) {
            return fixed(value, self.places, landmarks);
        }
        let (rounded, places) = rounded(value, self.places + 2, landmarks);
        fixed(rounded * 100.0, places - 2, &[])
    }

    pub fn score(self, value: f64) -> String {
        self.written(value, &[self.min, self.max]) + self.sign()
    }

    /// A standard deviation or the like, which is small beside the scale.
    pub fn spread(self, value: f64) -> String {
        fixed(value, self.places + 1, &[0.0])
    }

    pub fn difference(self, value: f64) -> String {
        let text = self.written(value, &[0.0]);
        if value > NOISE { format!("+{text}") } else { text }
    }

    /// "0.27 to 0.51".
    pub fn range(self, low: f64, high: f64) -> String {
        self.ends(low, high).map(|end| self.written(end, &[]) + self.sign()).join(" to ")
    }

    /// "−0.13 to +0.17".
    pub fn difference_range(self, estimate: &Estimate) -> String {
        self.ends(estimate.low, estimate.high).map(|end| self.difference(end)).join(" to ")
    }

    /// "0.38 (0.27 to 0.51)".
    pub fn estimate(self, estimate: &Estimate) -> String {
        format!("{} ({})", self.score(estimate.mean), self.range(estimate.low, estimate.high))
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Toward {
    Down,
    Up,
}

impl Toward {
    /// A value that misses a step only by the error of its arithmetic is on it.
    pub fn round(self, value: f64, places: usize) -> f64 {
        let steps = 10_f64.powi(places as i32);
        match self {
            Self::Down => (value * steps + 1e-7).floor() / steps,
            Self::Up => (value * steps - 1e-7).ceil() / steps,
        }
    }
}

/// A number from the config, with the places that it needs, up to six.
pub fn bar(value: f64, toward: Toward) -> String {
    fixed(toward.round(value, 6), 6, &[]).trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn percent_toward(share: f64, toward: Toward) -> String {
    percent(toward.round(share, 3))
}

/// What is left of zero after a long sum.
const NOISE: f64 = 1e-12;

/// The rounded value and its places, which grow until it no longer looks like a `landmark` that it is not.
fn rounded(value: f64, places: usize, landmarks: &[f64]) -> (f64, usize) {
    let to = |places: usize| (format!("{value:.places$}").parse().unwrap_or(value), places);
    let misleads = |near: f64| landmarks.contains(&near) && (value - near).abs() > NOISE;
    (places..places + 8).map(to).find(|&(near, _)| !misleads(near)).unwrap_or_else(|| to(places))
}

pub fn fixed(value: f64, places: usize, landmarks: &[f64]) -> String {
    let (_, places) = rounded(value, places, landmarks);
    let text = format!("{value:.places$}");
    match text.strip_prefix('-') {
        Some(digits) if text.parse() == Ok(0.0) => digits.to_owned(),
        Some(digits) => format!("−{digits}"),
        None => text,
    }
}

pub fn percent(share: f64) -> String {
    let text = fixed(share * 100.0, 1, &[0.0, 100.0]);
    format!("{}%", text.strip_suffix(".0").unwrap_or(&text))
}

/// "95%".
pub fn level(confidence: Confidence) -> String {
    format!("{}%", (confidence.level() * 1e8).round() / 1e6)
}

pub fn duration(ms: f64) -> String {
    match ms {
        ..9.95 => format!("{ms:.1} ms"),
        ..999.5 => format!("{ms:.0} ms"),
        ..9995.0 => format!("{:.2} s", ms / 1e3),
        ..99_950.0 => format!("{:.1} s", ms / 1e3),
        _ => format!("{:.0} s", ms / 1e3),
    }
}

/// A count, in groups from five digits on.
pub fn whole(value: f64) -> String {
    let rounded = value.round_ties_even() as u64;
    if rounded < 10_000 { rounded.to_string() } else { grouped(rounded) }
}

pub fn dollars(value: f64) -> String {
    format!("${}", fixed(value, if value < 1.0 { two_digits(value).max(4) } else { 2 }, &[0.0]))
}

/// The places that show two digits of a small value.
fn two_digits(value: f64) -> usize {
    if value > 0.0 { (1.0 - value.log10().floor()).clamp(0.0, 12.0) as usize } else { 0 }
}

/// Two or three digits that count, and none after the point of a whole number.
fn figure(value: f64) -> String {
    match value {
        _ if value >= 99.95 || value.fract() == 0.0 => whole(value),
        0.995.. => fixed(value, 1, &[]),
        0.0995.. => fixed(value, 2, &[]),
        _ => fixed(value, two_digits(value), &[0.0]),
    }
}

pub fn amount(unit: &Unit, value: f64) -> String {
    match unit {
        Unit::Milliseconds => duration(value),
        Unit::Seconds => duration(value * 1e3),
        Unit::Tokens => whole(value),
        Unit::Other(None) => figure(value),
        Unit::Other(Some(word)) => format!("{} {word}", figure(value)),
        Unit::Dollars => dollars(value),
    }
}

/// With this many `places`, if they are given. A time is then in seconds, so that a column has one unit.
pub fn amount_to(unit: &Unit, value: f64, places: Option<usize>) -> String {
    let Some(places) = places else { return amount(unit, value) };
    let digits = |value: f64| {
        let text = fixed(value, places, &[0.0]);
        let (units, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
        units.parse().map_or(units.to_owned(), whole) + rest
    };
    match unit {
        Unit::Milliseconds => format!("{} s", digits(value / 1e3)),
        Unit::Seconds => format!("{} s", digits(value)),
        Unit::Tokens | Unit::Other(None) => digits(value),
        Unit::Other(Some(word)) => format!("{} {word}", digits(value)),
        Unit::Dollars => format!("${}", digits(value)),
    }
}

/// A failed prompt has no finite one.
pub fn ratio(value: f64) -> String {
    if value.is_finite() { fixed(value, 2, &[0.0, 1.0]) } else { "∞".to_owned() }
}

/// "50 prompts", "50 prompts in 8 clusters × 3 repeats", or with several numbers of `repeats`, "… × 1 to 5 repeats".
pub fn size(prompts: usize, clusters: Option<usize>, repeats: impl Iterator<Item = u32> + Clone) -> String {
    let clusters = clusters.map(|clusters| format!(" in {}", count(clusters, "cluster"))).unwrap_or_default();
    let repeats = match repeats.clone().min().zip(repeats.max()) {
        None | Some((_, 1)) => String::new(),
        Some((fewest, most)) if fewest == most => format!(" × {most} repeats"),
        Some((fewest, most)) => format!(" × {fewest} to {most} repeats"),
    };
    format!("{}{clusters}{repeats}", count(prompts, "prompt"))
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "< 0.001".to_owned() } else { fixed(p, 3, &[0.05, 0.01]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_does_not_reach_a_landmark() {
        assert_eq!(percent(0.0001), "0.01%");
        assert_eq!(percent(0.16), "16%");
        assert_eq!(fixed(0.996, 2, &[0.0, 1.0]), "0.996");
        assert_eq!(fixed(-1e-17, 2, &[0.0]), "0.00");
        assert_eq!(fixed(-0.126, 2, &[0.0]), "−0.13");
        assert_eq!(duration(21_265.1), "21.3 s");
        assert_eq!([0.0148, 0.0053, 0.25, 0.0].map(figure), ["0.015", "0.0053", "0.25", "0"]);
        assert_eq!([0.000_054, 0.000_147, 0.0148, 0.0].map(dollars), ["$0.000054", "$0.00015", "$0.0148", "$0.0000"]);
    }

    #[test]
    fn rounding_to_one_side_leaves_a_round_number_alone() {
        assert_eq!([Toward::Down, Toward::Up].map(|side| percent_toward(2.0 / 3.0, side)), ["66.6%", "66.7%"]);
        assert_eq!([Toward::Down, Toward::Up].map(|side| percent_toward(0.1 + 0.2, side)), ["30%", "30%"]);
        assert_eq!([bar(0.07 * 100.0, Toward::Up), bar(0.29 * 100.0, Toward::Down)], ["7", "29"]);
        assert_eq!([bar(100.0, Toward::Up), bar(0.0, Toward::Up)], ["100", "0"]);
        assert_eq!(amount_to(&Unit::Dollars, 12_345.678, Some(1)), "$12,345.7");
    }
}
