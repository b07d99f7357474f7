//! The benchmark's metrics: those that are declared, or else those that the records give.

use std::collections::BTreeSet;

use super::locate::{Context, Locator};
use crate::domain::{Field, Metric, Pairs};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Notice};
use crate::json::scalar::{plain_name, same_name};
use crate::limits;
use crate::store::{Column, Records};
use crate::text::{count, grouped, list, natural_cmp, stem};

/// One metric from 0 to 1 for each score name in the records that the plan holds.
fn inferred_metrics(context: &Context<'_>) -> Vec<Metric> {
    let Records { runs, scores, judgments, verdicts, .. } = context.records;
    let [of_runs, of_judgments] = [&runs.keys, &judgments.keys].map(|keys| Locator::new(context, keys, &keys.tool));
    let any_run = |has: &dyn Fn(usize) -> bool| (0..runs.keys.len).any(|row| has(row) && of_runs.is_planned(row));
    let run_of = |at: usize| runs.keys.row_of(scores.record_id.int(at)?);
    let is_label =
        |row: usize| judgments.keys.judge.text(row).is_some_and(|judge| context.benchmark.judge.is_reference(judge));
    let mut names = used(&scores.metric, scores.len, |at| run_of(at).is_some_and(|row| of_runs.is_planned(row)));
    names.extend(used(&judgments.metric, judgments.keys.len, |row| of_judgments.is_planned(row) && !is_label(row)));
    if any_run(&|row| runs.field(Field::Score).float(row).is_some()) {
        names.push("score");
    }
    names.sort_by(|a, b| (*a != "score").cmp(&(*b != "score")).then_with(|| natural_cmp(a, b)));
    let mut spellings = BTreeSet::new();
    names.retain(|name| spellings.insert(plain_name(name)));
    // Verdicts alone make a benchmark, but not when scoring was tried and gave nothing.
    let judged_in_pairs = verdicts.keys.len > 0 || context.benchmark.plan.pairs != Pairs::AsJudged;
    let tried = || {
        (0..judgments.keys.len).any(|row| of_judgments.is_planned(row))
            || any_run(&|row| runs.is_null(row, Field::Score) || runs.is_null(row, Field::Scores))
    };
    if names.is_empty() && (!judged_in_pairs || tried()) {
        names.push("score");
    }
    names.into_iter().map(Metric::unit).collect()
}

/// The labels that stand in a row that `counts`.
fn used(labels: &Column, rows: usize, counts: impl Fn(usize) -> bool) -> Vec<&str> {
    let mut seen = vec![false; labels.names().len()];
    for (row, code) in (0..rows).filter_map(|row| Some((row, labels.code(row)?))) {
        seen[code] = seen[code] || counts(row);
    }
    labels.names().into_iter().zip(seen).filter(|(_, seen)| *seen).map(|(name, _)| name).collect()
}

/// The declared metrics, or else those that the records give.
pub fn metrics(context: &Context<'_>) -> Result<Vec<Metric>> {
    let plan = context.plan;
    let metrics = context.benchmark.metrics.clone().unwrap_or_else(|| inferred_metrics(context));
    if metrics.len() > limits::METRICS {
        let cause = format!("the records name more than the limit of {} metrics", limits::METRICS);
        return Err(Fatal::new(cause, "Declare those that count in `[[metrics]]`."));
    }
    let sizes = [plan.cells.len(), plan.prompts.len(), plan.repeat_range().1 as usize, metrics.len().max(1)];
    if plan.runs().saturating_mul(sizes[3] as u64) > limits::PLANNED_RESULTS {
        let parts = sizes.iter().zip(["cell", "prompt", "repeat", "metric"]).map(|(&size, noun)| count(size, noun));
        let cause = format!(
            "the plan has {}, which is past the limit of {} results",
            list(parts, 4),
            grouped(limits::PLANNED_RESULTS)
        );
        return Err(Fatal::new(
            cause,
            "Check the plan. If repeats are labels such as run ids, set `number_repeats = true` in the source.",
        ));
    }
    Ok(metrics)
}

/// A score that is no metric's, and has the name of `metric` but for its punctuation or a word such as "score".
pub fn lookalike(records: &Records, metrics: &[Metric], metric: &Metric) -> Option<Notice<'static>> {
    let mut names = [&records.scores.metric, &records.judgments.metric].into_iter().flat_map(Column::names);
    let name = names.find(|name| stem(name) == stem(&metric.name) && metric_index(metrics, name).is_none())?;
    let cause = format!("the records score `{name}`, which is not the metric `{}`", metric.name);
    let remedy = format!("If they are one, give the metric that name in `[[metrics]]`: name = {name:?}");
    Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy))
}

/// Which metric a score's name may mean, though it is no metric's.
pub fn lookalike_index(metrics: &[Metric], name: &str) -> Option<usize> {
    metrics.iter().position(|metric| stem(&metric.name) == stem(name)).filter(|_| metric_index(metrics, name).is_none())
}

/// Which metric a score's name means. A bare `score` is the headline, unless a metric has that name.
pub fn metric_index(metrics: &[Metric], name: &str) -> Option<usize> {
    metrics
        .iter()
        .position(|metric| same_name(&metric.name, name))
        .or((name == "score" && !metrics.is_empty()).then_some(0))
}
