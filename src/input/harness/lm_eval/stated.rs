//! The figures that the harness itself gives.

use crate::json::Json;

/// Metrics whose figure is not the mean of the samples' values, when the task names no aggregation.
const NOT_MEANS: [&str; 9] =
    ["perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "f1", "mcc", "bleu", "chrf", "ter"];

/// One of the harness's figures for a task.
pub struct StatedMetric<'r> {
    pub metric: &'r str,
    pub filter: &'r str,
    pub name: String,
    pub stated: Option<f64>,
    pub is_mean: bool,
    /// Then it is a mean over all the documents only if none is NaN.
    pub skips_nan: bool,
    pub values: Vec<f64>,
    /// Whether the task gives it for only some documents.
    pub is_partial: bool,
}

pub fn figures<'r>(stated: &'r Json<'_>, config: &Json<'_>) -> Vec<StatedMetric<'r>> {
    let figure = |(key, value): &'r (std::borrow::Cow<'_, str>, Json<'_>)| {
        let (metric, filter) = key.split_once(',').filter(|(metric, _)| !metric.ends_with("_stderr"))?;
        let declared =
            config.at("metric_list").items().iter().find(|entry| entry.at("metric").as_str() == Some(metric));
        let aggregation = declared.and_then(|entry| entry.at("aggregation").as_str());
        let is_mean = match aggregation {
            Some(aggregation) => matches!(aggregation, "mean" | "nanmean"),
            None => !NOT_MEANS.contains(&metric),
        };
        let name = if filter == "none" { metric.to_owned() } else { key.to_string() };
        Some(StatedMetric {
            metric,
            filter,
            name,
            stated: value.as_f64(),
            is_mean,
            skips_nan: aggregation == Some("nanmean"),
            values: Vec::new(),
            is_partial: false,
        })
    };
    stated.entries().iter().filter_map(figure).collect()
}
