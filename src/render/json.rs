//! `summary.json`: every figure, for programs.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};

use super::SIGNATURE;
use crate::domain::{Exclusion, Fact, Metric, Model, Tool};
use crate::figures::Figures;
use crate::finding::{Finding, WaiverUse};
use crate::gate::{Disclosure, Hashes, Report, Ruling};
use crate::secret::mask;
use crate::stats::Confidence;

/// Goes up only if a key ever changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Summary<'r> {
    generator: &'static str,
    format_version: u32,
    name: &'r str,
    publishable: bool,
    simulated: bool,
    confidence: Confidence,
    methodology: Option<&'r str>,
    plan: Plan<'r>,
    hashes: &'r Hashes,
    metrics: &'r [Metric],
    #[serde(flatten)]
    figures: &'r Figures,
    claims: Vec<Claim<'r>>,
    exclusions: &'r [Exclusion],
    waivers: &'r [WaiverUse],
    environment: &'r [Fact],
    disclosures: &'r [Disclosure],
    limitations: &'r [String],
    findings: &'r [Finding],
}

#[derive(Serialize)]
struct Plan<'r> {
    tools: &'r [Tool],
    models: &'r [Model],
    prompts: usize,
    repeats: u32,
    baseline: Option<&'r str>,
    timeout_ms: Option<f64>,
    inferred: &'r [&'static str],
}

#[derive(Serialize)]
pub struct Claim<'r> {
    #[serde(flatten)]
    ruling: &'r Ruling,
    /// Null unless it is supported.
    sentence: Option<String>,
    explanation: String,
}

pub fn claims(report: &Report) -> Vec<Claim<'_>> {
    let one = |ruling| Claim {
        ruling,
        sentence: super::claims::sentence(report, ruling),
        explanation: super::claims::explanation(report, ruling),
    };
    report.claims.iter().map(one).collect()
}

pub fn summary(report: &Report) -> String {
    let (benchmark, plan) = (&report.benchmark, report.plan());
    // Growing a buffer of many megabytes would copy it; room that is never written costs nothing.
    let groups = report.figures.cells.len() * (1 + report.grid().categories.len());
    let room = (groups * (1 + report.grid().metrics.len()) * 2048).min(256 << 20);
    let summary = Summary {
        generator: SIGNATURE,
        format_version: FORMAT_VERSION,
        name: &benchmark.name,
        publishable: report.publishable().is_some(),
        simulated: benchmark.simulated,
        confidence: benchmark.confidence,
        methodology: super::summary::methodology_link(report),
        plan: Plan {
            tools: &plan.tools,
            models: &plan.models,
            prompts: plan.prompts.len(),
            repeats: plan.repeats,
            baseline: plan.baseline.map(|index| plan.tools[index].id.as_str()),
            timeout_ms: plan.timeout_ms,
            inferred: &plan.inferred,
        },
        hashes: &report.hashes,
        metrics: &report.grid().metrics,
        figures: &report.figures,
        claims: claims(report),
        exclusions: &benchmark.exclusions,
        waivers: &report.waivers,
        environment: &benchmark.environment,
        disclosures: &report.disclosures,
        limitations: &report.limitations,
        findings: &report.findings,
    };
    write(&summary, Vec::with_capacity(room))
}

/// Indented JSON with secrets masked, ending in a line break.
pub fn pretty(value: &impl Serialize) -> String {
    write(value, Vec::new())
}

fn write(value: &impl Serialize, mut bytes: Vec<u8>) -> String {
    // Writing our own types to memory cannot fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Portable(PrettyFormatter::new())));
    let text = String::from_utf8(bytes).unwrap_or_default() + "\n";
    match mask(&text) {
        Cow::Owned(masked) => masked,
        Cow::Borrowed(_) => text,
    }
}

/// Rounds to 12 digits: beyond them, maths libraries differ, and a committed file would not match on another machine.
struct Portable(PrettyFormatter<'static>);

macro_rules! forward {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl Formatter for Portable {
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        self.0.write_f64(out, rounded(value) + 0.0)
    }

    forward!(
        begin_array(),
        end_array(),
        begin_array_value(first),
        end_array_value(),
        begin_object(),
        end_object(),
        begin_object_key(first),
        begin_object_value(),
        end_object_value()
    );
}

fn rounded(value: f64) -> f64 {
    if value.fract() == 0.0 {
        return value;
    }
    // Powers of ten are exact up to 1e22, so away from a tie this gives what going through text gives.
    let mut scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(23);
    let scaled = scales.find(|scale| value.abs() * scale >= 1e11).map(|scale| (value * scale, scale));
    match scaled {
        Some((digits, scale)) if digits.abs() < 1e12 && (digits - digits.round()).abs() < 0.49 => {
            digits.round() / scale
        }
        _ => format!("{value:.11e}").parse().unwrap_or(value),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_are_rounded_to_twelve_digits() {
        let mut rng = fastrand::Rng::with_seed(1);
        let random = std::iter::repeat_with(|| (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-16..14))).take(50_000);
        for value in random.chain([0.1, 0.9999999999996, 0.09999999999999999, 1.0000000000005, 123456789012.5]) {
            let spelt: f64 = format!("{value:.11e}").parse().unwrap();
            assert!(value.fract() == 0.0 || super::rounded(value) == spelt, "{value}");
        }
    }
}
