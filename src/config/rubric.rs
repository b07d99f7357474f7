//! `[[metrics]]`, or the file that holds them.

use super::forms::Form;
use super::plan::WrittenIn;
use super::written::Reshaped;
use crate::domain::Metric;
use crate::error::Result;
use crate::json::{Json, scalar};
use crate::limits;
use crate::stats::Scale;

pub struct Rubric {
    pub metrics: Vec<Metric>,
    /// To a judge.
    pub instructions: Option<String>,
    /// The metrics that are said to be better when higher, and are not only so by default.
    pub upward: Vec<String>,
}

/// `config` is the text that `form` was read from.
pub fn rubric(form: Form<Metric, Reshaped>, config: &str, origin: &WrittenIn) -> Result<Rubric> {
    let upward = |written: &Json<'_>| {
        let said = written.items().iter().filter(|it| it.at("better").as_str() == Some("higher"));
        Vec::from_iter(said.filter_map(|it| it.at("name").as_str().map(String::from)))
    };
    let from_file = |file: Reshaped| -> Result<(Rubric, WrittenIn)> {
        let (json, origin) = origin.open(&file, false)?;
        let instructions = json.get("instructions").and_then(Json::as_str).map(String::from);
        let written = json.get("metrics").unwrap_or(&json);
        Ok((Rubric { metrics: origin.typed(written)?, instructions, upward: upward(written) }, origin))
    };
    let (rubric, origin) = match form {
        Form::List(metrics) => {
            let written: serde_json::Value = toml::from_str(config).unwrap_or_default();
            (Rubric { metrics, instructions: None, upward: upward(&Json::from(&written["metrics"])) }, origin.clone())
        }
        Form::Text(path) => from_file(Reshaped { path, jq: None })?,
        Form::Table(file) => from_file(file)?,
        Form::Flag(_) => {
            return origin.refuse("metrics", "`metrics` must be a list or a file name", "Write `[[metrics]]`.");
        }
    };
    let metrics = &rubric.metrics;
    if metrics.len() > limits::METRICS {
        return origin.refuse(
            "metrics",
            format!("more than the limit of {} metrics", limits::METRICS),
            "Declare fewer.",
        );
    }
    for (i, metric) in metrics.iter().enumerate() {
        let Metric { name, min, max, .. } = metric;
        let off_scale =
            |values: &Vec<f64>| values.is_empty() || values.iter().any(|value| !(min..=max).contains(&value));
        if name.trim().is_empty() || metrics[..i].iter().any(|other| scalar::same_name(&other.name, name)) {
            return origin.refuse(
                name,
                format!("the metric name `{name}` is blank or used twice"),
                "Give each its own name.",
            );
        } else if Scale::new(*min, *max).is_none() {
            return origin.refuse(
                name,
                format!("`{name}` runs from {min} to {max}"),
                "Give a finite `min` below `max`.",
            );
        } else if metric.allowed.as_ref().is_some_and(off_scale) {
            return origin.refuse(
                name,
                format!("`allowed` of `{name}` is empty or leaves its scale"),
                "List values from `min` to `max`.",
            );
        }
    }
    Ok(rubric)
}
