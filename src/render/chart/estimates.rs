//! Means and differences, with their intervals.

use super::axis::Axis;
use super::frame::{self, Frame};
use super::rows::{Figure, Row, RowChart, Weight};
use super::scene::Scene;
use crate::domain::Slice;
use crate::figures::{CellFigures, Comparison, Side, Tally};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, Digits};
use crate::render::sheets;
use crate::render::view::View;

/// Only an established difference shows its size here.
fn verdict(comparison: &Comparison, size: Option<Digits>) -> (String, Weight) {
    let Some(estimate) = comparison.inference.estimate() else { return (String::new(), Weight::Quiet) };
    let size = size.map(|digits| format!(", {}", digits.difference(estimate.mean))).unwrap_or_default();
    match comparison.inference.favours() {
        Some(side) => (format!("{}{size}", if side == Side::A { "better" } else { "worse" }), Weight::Strong),
        None => ("not established".to_owned(), Weight::Quiet),
    }
}

fn failed(cell: &CellFigures) -> (String, Weight) {
    let Tally { error_rate, timeout_rate, .. } = cell.whole().tally;
    let known = error_rate.unwrap_or(0.0) + timeout_rate.unwrap_or(0.0);
    let text = match error_rate.and(timeout_rate).is_some() || known == 1.0 {
        true => number::percent(known),
        false if known > 0.0 => format!("at least {}", number::percent(known)),
        false => String::new(),
    };
    (text, if known > 0.0 { Weight::Plain } else { Weight::Quiet })
}

pub fn scores(report: &Report) -> Option<Scene> {
    let metric = report.grid().metrics.first()?;
    let (digits, level) = (Digits::new(metric, report.plan()), number::level(report.benchmark.confidence));
    let differences = sheets::against_baseline(report, metric, &Slice::All);
    let is_ranked = report.is_ranking() || (report.plan().tools.len() > 2 && differences.is_empty());
    let row = |subject: frame::Subject<'_>| {
        let (cell, score) = (subject.cell, subject.cell.whole().scores.get(&metric.name)?);
        let Some(estimate) = score.estimate else {
            let entries = vec![(String::new(), Weight::Quiet), ("incomplete".to_owned(), Weight::Alert)];
            return Some((Figure::Possible(score.possible?), entries, None));
        };
        let own = if cell.baseline && !differences.is_empty() { "baseline" } else { "" };
        let entries = vec![
            (digits.score(estimate.mean), Weight::Strong),
            (digits.range(estimate.low, estimate.high), Weight::Quiet),
            differences.get(&cell.id).map_or((own.to_owned(), Weight::Quiet), |found| verdict(found, Some(digits))),
            failed(cell),
            (sheets::rank_text(cell.rank).filter(|_| is_ranked).unwrap_or_default(), Weight::Plain),
        ];
        Some((Figure::Estimate { estimate, hollow: false }, entries, (!own.is_empty()).then_some(estimate.mean)))
    };
    let rows: Vec<Row<'_>> = frame::subjects(report)
        .filter_map(|subject| {
            let id = &subject.cell.id;
            let mut links = vec![(3, View::cell(id).outcome("failed"))];
            links.extend(differences.get(id).map(|found| (2, View::pair(&found.a, &found.b))));
            row(subject).map(|(figure, entries, guide)| Row { guide, links, ..Row::new(subject, figure, entries) })
        })
        .collect();
    let mut notes =
        format!("A dot is the mean, and its bar the {level} interval. {}", caveats::worst_score(report.plan(), metric));
    if is_ranked && report.figures.cells.iter().any(|cell| cell.rank.is_some()) {
        notes += " A rank's range holds every place that the tests of all pairs leave open.";
    }
    if rows.iter().any(|row| row.guide.is_some()) {
        notes += " The dashed upright is the baseline; differences from it are paired by prompt.";
    }
    if rows.iter().any(|row| matches!(row.figure, Figure::Possible(_))) {
        notes += " An incomplete cell has no mean: its bracket is the range that it can still end in.";
    }
    let subtitle = format!("Mean {}.", frame::scale(metric));
    RowChart {
        frame: Frame { title: report.benchmark.name.clone(), subtitle, key: Vec::new(), notes },
        axis: Axis::linear(metric.min, metric.max),
        headers: ["Mean", &format!("{level} interval"), "Against the baseline", "Failed", "Rank (range)"]
            .map(String::from)
            .into(),
        rows,
    }
    .scene(report)
}

pub fn differences(report: &Report) -> Option<Scene> {
    let (plan, metrics, subjects) = (report.plan(), frame::alike_metrics(report), frame::by_id(report));
    let headline = *metrics.first()?;
    let (digits, level) = (Digits::new(headline, plan), number::level(report.benchmark.confidence));
    let baseline = plan.compared_baseline().map(|id| plan.rival_label(id));
    let wanted = |c: &&Comparison| c.slice.is_all() && metrics.iter().any(|metric| metric.name == *c.metric);
    let mut comparisons: Vec<&Comparison> = report.figures.comparisons.iter().filter(wanted).collect();
    // In the report's order, with each pair's metrics together.
    let order: foldhash::HashMap<_, _> = frame::subjects(report).map(|subject| &subject.cell.id).zip(0..).collect();
    comparisons.sort_by_key(|c| [&*c.a, &*c.b].map(|id| order.get(id)));
    let row = |comparison: &&Comparison| {
        let (a, b) = (*subjects.get(&*comparison.a)?, *subjects.get(&*comparison.b)?);
        let row = match comparison.inference.estimate() {
            None => Row::new(a, Figure::Absent("incomplete"), Vec::new()),
            Some(estimate) => {
                let entries = vec![
                    (
                        digits.difference(estimate.mean),
                        if comparison.inference.favours().is_some() { Weight::Strong } else { Weight::Quiet },
                    ),
                    (digits.difference_range(&estimate), Weight::Quiet),
                    verdict(comparison, None),
                ];
                Row::new(a, Figure::Estimate { estimate, hollow: comparison.inference.favours().is_none() }, entries)
            }
        };

        let details = [
            baseline.is_none().then(|| format!("vs {}", b.name)),
            (metrics.len() > 1).then(|| comparison.metric.to_string()),
        ];
        let detail = details.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let view = View::pair(&comparison.a, &comparison.b).with("metric", &comparison.metric.to_string());
        Some(Row { detail, view, guide: Some(0.0), ..row })
    };
    let ends =
        comparisons.iter().filter_map(|c| c.inference.estimate()).map(|estimate| estimate.high.max(-estimate.low));
    let frame = Frame {
        title: baseline.map_or("Differences between pairs".to_owned(), |name| format!("Difference from {name}")),
        subtitle: format!(
            "Paired by prompt, in points of {}.{}",
            frame::scales(&metrics),
            caveats::of_charted_scores(report, headline, &[&Slice::All])
        ),
        key: Vec::new(),
        notes: format!(
            "A dot is the mean difference, and its bar the {level} interval. A hollow dot is not established, even if \
             its bar clears the dashed zero line: the test is stricter, and allows for the number of comparisons."
        ),
    };
    RowChart {
        frame,
        axis: Axis::around_zero(ends.fold(0.0, f64::max)),
        headers: ["Difference", &format!("{level} interval"), "Verdict"].map(String::from).into(),
        rows: comparisons.iter().filter_map(row).collect(),
    }
    .scene(report)
}
