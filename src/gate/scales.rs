//! A scale that points the wrong way, starts too low or ends too high, and a measure that is another's copy.

use super::case::Case;
use crate::count::CellRuns;
use crate::domain::{Better, Measure, Metric, may_be_a_harm};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::list;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    copied_measures(case, found);
    let grid = case.grid;
    let by_default = |it: &Metric| it.better == Better::Higher && !case.benchmark.upward.contains(&it.name);
    for (at, Metric { name, .. }) in grid.metrics.iter().enumerate().filter(|(_, it)| by_default(it)) {
        let keys = [format!("fields.scores.{name}")].into_iter().chain((at == 0).then(|| "fields.score".to_owned()));
        let paths = keys.filter_map(|key| case.benchmark.mapping.as_ref()?.get(&key)).flatten();
        let Some(harm) = [name].into_iter().chain(paths).find(|it| may_be_a_harm(it)) else { continue };
        // A config that lists one metric has no others.
        let all = list(grid.metrics.iter().map(|it| &it.name), 12);
        let remedy = format!(
            "Give {name} better = \"lower\" or better = \"higher\" in `[[metrics]]`, which must list every metric, the headline first: {all}."
        );
        let notice = Notice::new(
            Code::AmbiguousRecord,
            format!("a higher {harm} counts as better, and a failed run as its least"),
        );
        found.add(case.at_config(notice.remedy(remedy).severity(Severity::Warning)));
    }
    for (metric, top) in
        grid.metrics.iter().filter_map(|it| Some((it, listed(it).reduce(f64::max).filter(|top| *top < it.max)?)))
    {
        let passes_it = |cell: &CellRuns| {
            cell.all_slots().map(grid.observer(cell, Measure::Score(metric))).any(|seen| seen.value() > Some(top))
        };
        // One or two levels may only be examples.
        let are_points = metric.levels.keys().all(|level| level.parse::<f64>().is_ok());
        if listed(metric).count() > 2 && are_points && !grid.cells.iter().any(passes_it) {
            let cause = format!("{} runs to {}, though its scores end at {top}", metric.name, metric.max);
            let remedy =
                format!("Give the metric `max = {top}`. If there can be more, list that in `allowed` or `levels`.");
            found.add(
                case.at_config(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy)),
            );
        }
    }
    for metric in grid.metrics.iter().filter(|metric| metric.better == Better::Higher && starts_at_one(metric)) {
        let gets_zero = |cell: &CellRuns| {
            cell.all_slots().map(grid.observer(cell, Measure::Score(metric))).any(|seen| seen.value() == Some(0.0))
        };
        if grid.cells.iter().any(gets_zero) {
            continue;
        }
        for cell in grid.cells.iter().filter(|cell| cell.outcomes.iter().any(|it| it.is_failure())) {
            let cause = format!("a failed run counts as 0 for {}, though its scores start at 1", metric.name);
            let remedy =
                "Give the metric `min = 1`. If a failure is to count as 0, list that in `allowed` or `levels`.";
            let notice = Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy);
            found.add(notice.about(Scope::cell(grid.tool(cell), grid.model(cell))));
        }
    }
}

/// Two measures of one field over the same runs, as after a block was copied.
fn copied_measures(case: &Case<'_>, found: &mut Collector) {
    let all = &case.benchmark.measures;
    for (at, own) in all.iter().enumerate() {
        let first = all[..at].iter().find(|it| (&it.path, it.over) == (&own.path, own.over));
        let Some((first, path)) = first.zip(own.path.as_ref()) else { continue };
        let cause = format!("the measures {} and {} are both read from `{path}`", first.name, own.name);
        let notice = Notice::new(Code::AmbiguousRecord, cause).remedy("Correct the `field` of one, or remove it.");
        found.add(case.at_config(notice.severity(Severity::Warning)));
    }
}

/// The scores that it allows or describes.
fn listed(metric: &Metric) -> impl Iterator<Item = f64> {
    metric.allowed.iter().flatten().copied().chain(metric.levels.keys().filter_map(|level| level.parse().ok()))
}

/// By the scores that it lists, while its `min` is still the default.
fn starts_at_one(metric: &Metric) -> bool {
    metric.min == 0.0 && metric.max > 1.0 && listed(metric).reduce(f64::min) == Some(1.0)
}
