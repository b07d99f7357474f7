//! Checks one of `[[measures]]`.

use serde::Deserialize;

use super::forms::{Id, text};
use crate::domain::{Amount, Benchmark, Better, Field, Over, Unit};
use crate::error::{Fatal, Result};
use crate::limits::MEASURES;

/// The columns of `results` and the names of figures, which a measure's or a tag's own would hide.
#[rustfmt::skip]
const RESERVED: [&str; 14] = [
    "tool", "model", "prompt_id", "repeat", "outcome", "metric", "score", "record_id", "category", "difference",
    "rank", "passed", "win_rate", "reference",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenMeasure {
    name: Id,
    field: Option<Id>,
    label: Option<Id>,
    unit: Option<Id>,
    better: Option<Better>,
    over: Option<Over>,
}

/// Whether a measure or a tag cannot have this name. SQL ignores case.
pub fn is_reserved(name: &str) -> bool {
    let built_in = Amount::BUILT_IN.iter().map(|amount| &*amount.name);
    RESERVED.into_iter().chain(built_in).any(|known| known.eq_ignore_ascii_case(name))
}

/// Adds it to the benchmark's measures.
pub fn declare(written: WrittenMeasure, benchmark: &mut Benchmark) -> Result<()> {
    let (name, field) = (written.name.0, text(written.field));
    let refuse = |cause: &str, remedy: &str| Err(Fatal::new(format!("the measure `{name}` {cause}"), remedy));
    let metrics = benchmark.metrics.iter().flatten().map(|metric| metric.name.as_str());
    let mut others = benchmark.measures.iter().map(|it| &*it.name).chain(metrics).chain(benchmark.plan.used_tags());
    if Amount::BUILT_IN.iter().any(|amount| amount.name == name) {
        let ours = if name == "calls" { "tool_calls" } else { &name };
        let remedy = format!(
            "Remove it. To read it from another field, add to the source: fields = {{ {ours} = \"...\" }}. For other settings, give it another `name`, with `field = \"{name}\"`."
        );
        return refuse("is built in", &remedy);
    } else if is_reserved(&name) || others.any(|other| other.eq_ignore_ascii_case(&name)) {
        return refuse(
            "has the name of a column, a metric, a tag or another measure",
            "Give it another `name`, and keep its `field`.",
        );
    } else if !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return refuse(
            "has a name that a table's `columns` cannot hold",
            "Use letters, digits, `_` and `-`, and put the path in `field`.",
        );
    } else if benchmark.measures.len() == MEASURES {
        return refuse(&format!("is past the limit of {MEASURES}"), "Declare fewer.");
    }
    drop(others);
    let label = text(written.label).unwrap_or_else(|| name.replace('_', " "));
    let unit = Unit::parse(text(written.unit));
    benchmark.measures.push(Amount {
        path: Some(field.unwrap_or_else(|| name.clone())),
        noun: format!("value of {label}").into(),
        label: label.into(),
        name: name.into(),
        approximate_if: (unit == Unit::Tokens).then_some(Field::TokensApproximate),
        unit,
        better: written.better.unwrap_or(Better::Lower),
        over: written.over.unwrap_or(Over::Runs),
    });
    Ok(())
}
