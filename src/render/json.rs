//! `summary.json`: every figure, for programs.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};

use super::SIGNATURE;
use crate::analysis::Figures;
use crate::domain::{Exclusion, Fact, Metric, Model, Tool};
use crate::finding::{Finding, WaiverUse};
use crate::gate::{Disclosure, Hashes, Report, Ruling};
use crate::stats::Confidence;
use crate::text::secret::mask;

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
    pretty(&Summary {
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
    })
}

/// Indented JSON with secrets masked, ending in a line break.
pub fn pretty(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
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
        let rounded = if value.fract() == 0.0 { value } else { format!("{value:.11e}").parse().unwrap_or(value) };
        self.0.write_f64(out, rounded + 0.0)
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
