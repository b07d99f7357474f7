//! What is scored, and on what scale.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stats::Scale;
use crate::text::{list, loose};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    #[default]
    Higher,
    Lower,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    pub name: String,
    #[serde(default)]
    pub min: f64,
    #[serde(default = "one")]
    pub max: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed: Option<Vec<f64>>,
    #[serde(default)]
    pub better: Better,
    /// What a judge is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What each score means, for a judge.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<String, String>,
}

fn one() -> f64 {
    1.0
}

impl Metric {
    /// From 0 to 1, higher being better.
    pub fn unit(name: &str) -> Self {
        let name = name.to_owned();
        Self {
            name,
            min: 0.0,
            max: 1.0,
            allowed: None,
            better: Better::Higher,
            description: None,
            levels: BTreeMap::new(),
        }
    }

    /// A config with an empty scale is refused, so the fallback is never reached.
    pub fn scale(&self) -> Scale {
        Scale::new(self.min, self.max).unwrap_or(Scale::UNIT)
    }

    /// What a failed run counts as.
    pub fn worst(&self) -> f64 {
        if self.better == Better::Higher { self.min } else { self.max }
    }

    pub fn best(&self) -> f64 {
        if self.better == Better::Higher { self.max } else { self.min }
    }

    /// The scale's end, for a score that is past it by no more than single-precision arithmetic errs.
    pub fn on_scale(&self, score: f64) -> f64 {
        let nearest = score.max(self.min).min(self.max);
        if (score - nearest).abs() <= 5e-7 * (self.max - self.min) { nearest } else { score }
    }

    /// Whether a judge would give its scores as they are. A share or a percentage may be worked out from a rating.
    pub(crate) fn is_in_points(&self) -> bool {
        self.max > 1.0 && self.max <= 10.0
    }

    /// Why `score` cannot be a score of this metric.
    pub fn objection(&self, score: f64) -> Option<String> {
        if !(self.min..=self.max).contains(&score) {
            return Some(format!("{} is {score}, outside its scale of {} to {}", self.name, self.min, self.max));
        }
        let allowed = self.allowed.as_ref()?;
        let listed = allowed.iter().any(|value| (value - score).abs() <= 1e-9 * (self.max - self.min));
        (!listed).then(|| format!("{} is {score}, but only {} are allowed", self.name, list(allowed, 12)))
    }
}

/// Whether it names nothing but a fault, or how much of one there is, or has the arrow for "lower is better".
pub fn may_be_a_harm(path: &str) -> bool {
    #[rustfmt::skip]
    const HARMS: [&str; 28] = [
        "hallucination", "hallucinated", "error", "worderror", "wer", "failure", "toxic", "toxicity", "harmful", "harmfulness",
        "violation", "refusal", "refused", "attacksuccess", "jailbreak", "jailbroken", "falsepositive", "falsenegative", "severity", "loss",
        "perplexity", "fail", "failed", "mistake", "wrong", "incorrect", "exitcode", "returncode",
    ];
    // In `toxicity.score`, the last key says nothing.
    let mut keys = path.rsplit(['.', '/']).filter(|key| !["score", "value", "rate"].contains(key)).map(loose);
    let name = keys.next().unwrap_or_default();
    // A `Pass/Fail` column holds both.
    if path.contains('/')
        && keys.next().is_some_and(|it| {
            ["pass", "passed", "correct", "right", "success", "ok"].iter().any(|end| it.ends_with(end))
        })
    {
        return false;
    }
    if path.contains('↓') {
        return true;
    }
    let bare = ["rate", "score", "count", "s"].iter().filter_map(|end| name.strip_suffix(end));
    bare.chain([&*name, name.trim_start_matches("is").trim_start_matches("has")]).any(|it| HARMS.contains(&it))
}
