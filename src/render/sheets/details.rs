//! The full report's tables about each cell's outcomes, scores and evidence.

use super::parts::{MARKED, against_baseline, marked, per_cell, score_text};
use crate::count::Subset;
use crate::domain::{CATEGORY, Metric, Outcome};
use crate::figures::{CellFigures, Score};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, Digits, NONE};
use crate::render::sheet::{Align, Heading, Sheet, SheetBuilder};
use crate::render::view::{Mark, View};
use crate::text::capitalised;

/// A tag's values stand side by side up to this many, and one to a row beyond.
const SIDE_BY_SIDE: usize = 6;

pub fn completeness(report: &Report) -> Sheet {
    let mut sheet = per_cell(report, report.figures.cells.iter().map(|cell| (cell, ())));
    let mut counts = |heading: Heading, count: &dyn Fn(&CellFigures) -> u64| {
        if report.figures.cells.iter().any(|cell| count(cell) > 0) {
            sheet.column(heading, |(cell, _)| number::whole(count(cell) as f64));
        }
    };
    counts(Heading::number("planned"), &|cell| cell.whole().tally.runs.planned());
    for outcome in Outcome::ALL {
        let heading = Heading::number(outcome.as_str()).leading_to(View::default().outcome(outcome.as_str()));
        counts(heading, &|cell| cell.whole().tally.runs.of(outcome));
    }
    counts(Heading::number("retried").leading_to(View::unlisted()), &|cell| cell.retries_replaced);
    sheet.finish()
}

/// A row for each cell whose score on `metric` is `wanted`.
fn per_score<'r>(
    report: &'r Report,
    metric: &Metric,
    wanted: fn(&Score) -> bool,
) -> SheetBuilder<(&'r CellFigures, &'r Score)> {
    let scores = report.figures.cells.iter().filter_map(|cell| Some((cell, cell.whole().scores.get(&metric.name)?)));
    let mut sheet = per_cell(report, scores.filter(|(_, score)| wanted(score)));
    sheet.views(|(cell, _)| View::cell(&cell.id).with("metric", &metric.name));
    sheet
}

pub fn scores(report: &Report, metric: &Metric) -> Sheet {
    let (digits, k) = (Digits::new(metric, report.plan()), report.plan().repeat_range());
    let spread = |value: Option<f64>| value.map(|value| digits.spread(value));
    let mut sheet = per_score(report, metric, |_| true);
    let mean = format!("Mean ({} interval)", number::level(report.benchmark.confidence));
    sheet.column(Heading::number(mean), |(_, score)| score_text(score, digits));
    sheet.sparse(Heading::number("Standard error"), |(_, score)| spread(score.estimate?.stderr));
    sheet.sparse(Heading::number("Median"), |(_, score)| score.median.map(|median| digits.score(median)));
    sheet.sparse(Heading::number("Repeat SD"), |(_, score)| spread(score.repeat_sd));
    sheet.sparse(Heading::number("Range within a prompt"), |(_, score)| spread(score.repeat_range));
    if let (k @ 2.., true) = (k.0, k.0 == k.1) {
        sheet.sparse(Heading::number(format!("pass@{k}")), |(_, score)| score.pass_at_k.map(number::percent));
        sheet.sparse(Heading::number(format!("pass^{k}")), |(_, score)| score.pass_all_k.map(number::percent));
    }
    if report.grid().metrics.first() == Some(metric) {
        let heading = Heading::number("Credited without evidence").leading_to(View::default().only(Mark::Ungrounded));
        sheet.sparse(heading, |(cell, _)| cell.credited_without_evidence.map(|count| count.to_string()));
    }
    caveats::of_repeats(report).into_iter().for_each(|note| sheet.note(note));
    sheet.finish()
}

/// How many runs count as each score, when there are a few scores.
pub fn distribution(report: &Report, metric: &Metric) -> Option<Sheet> {
    let mut sheet = per_score(report, metric, |score| !score.distribution.is_empty());
    let mut values: Vec<f64> =
        sheet.items.iter().flat_map(|(_, score)| &score.distribution).map(|bin| bin.score).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    if !(3..=11).contains(&values.len()) {
        return None;
    }
    for value in values {
        let heading = Heading::number(format!("Runs at {value}")).leading_to(View::default().score(value, None));
        sheet.column(heading, |(_, score)| {
            score.distribution.iter().find(|bin| bin.score == value).map_or(0, |bin| bin.runs).to_string()
        });
    }
    Some(sheet.finish())
}

/// pass@k and pass^k, where the table of scores does not have them all.
pub fn pass_curve(report: &Report, metric: &Metric) -> Option<Sheet> {
    let (fewest, most) = report.plan().repeat_range();
    let scores = per_score(report, metric, |_| true).items;
    let points = scores.into_iter().flat_map(|(cell, score)| score.pass_curve.iter().map(move |point| (cell, point)));
    let mut sheet = per_cell(report, points);
    sheet.views(|(cell, _)| View::cell(&cell.id).with("metric", &metric.name));
    sheet.column(Heading::name("k").aligned(Align::Right), |(_, point)| point.k.to_string());
    sheet.column(Heading::number("pass@k"), |(_, point)| number::percent(point.pass_at_k));
    sheet.column(Heading::number("pass^k"), |(_, point)| number::percent(point.pass_all_k));
    sheet.note("pass@k is the chance that at least one of k runs of a prompt passes, and pass^k that all do.");
    caveats::of_repeats(report).into_iter().for_each(|note| sheet.note(note));
    (most > 2 || fewest < most).then(|| sheet.finish())
}

pub fn by_tag(report: &Report, metric: &Metric, tag: &str) -> Option<Sheet> {
    let subsets = Some(report.grid().subsets_of(Some(tag))).filter(|all| all.len() > 1)?;
    let digits = Digits::new(metric, report.plan());
    let title = |subset: &Subset| {
        let prefix = if tag == CATEGORY || subsets.len() > SIDE_BY_SIDE { String::new() } else { format!("{tag}: ") };
        format!("{prefix}{} (n = {})", subset.slice.name(), subset.design.clusters().unwrap_or(subset.prompts.len()))
    };
    let differences: Vec<_> = subsets.iter().map(|subset| against_baseline(report, metric, &subset.slice)).collect();
    let entry = |cell: &CellFigures, index: usize| {
        let score = cell.over(&subsets[index].slice).and_then(|summary| summary.scores.get(&metric.name));
        marked(score.map_or(NONE.into(), |score| score_text(score, digits).into()), differences[index].get(&cell.id))
    };
    let mut sheet = if subsets.len() <= SIDE_BY_SIDE {
        let mut sheet = per_score(report, metric, |_| true);
        for (index, subset) in subsets.iter().enumerate() {
            let heading = Heading::words(title(subset)).leading_to(View::default().slice(&subset.slice));
            sheet.column(heading, |(cell, _)| entry(cell, index));
        }
        sheet.finish()
    } else {
        let mut sheet = per_cell(
            report,
            report.figures.cells.iter().flat_map(|cell| (0..subsets.len()).map(move |index| (cell, index))),
        );
        sheet.views(|&(cell, index)| View::cell(&cell.id).slice(&subsets[index].slice).with("metric", &metric.name));
        sheet.column(Heading::name(&capitalised(tag)), |&(_, index)| title(&subsets[index]));
        sheet.column(Heading::words(&metric.name), |&(cell, index)| entry(cell, index));
        sheet.finish()
    };
    if differences.iter().any(|differences| !differences.is_empty()) {
        sheet.note(MARKED);
    }
    Some(sheet)
}

pub fn evidence(report: &Report) -> Sheet {
    let mut sheet = per_cell(report, report.figures.cells.iter().filter_map(|cell| Some((cell, cell.evidence?))));
    sheet.views(|(cell, _)| View::cell(&cell.id).only(Mark::Evidence));
    sheet.column(Heading::number("Answers"), |(_, cited)| cited.answers.to_string());
    sheet.column(Heading::number("Items per answer"), |(_, cited)| number::fixed(cited.items_per_answer, 1, &[0.0]));
    sheet.sparse(Heading::number("Traceable"), |(_, cited)| cited.traceable.map(number::percent));
    sheet.sparse(Heading::number("Median age").leading_to(View::unlisted()), |(_, cited)| {
        Some(format!("{} days", number::fixed(cited.median_age_days?, 0, &[])))
    });
    sheet.sparse(Heading::number("Dated items").leading_to(View::unlisted()), |(_, cited)| {
        (cited.dated > 0).then(|| format!("{} of {}", cited.dated, cited.items))
    });
    sheet.note(
        "An item is traceable if it has a URL, a source URL or an id. Its age runs from publication to retrieval.",
    );
    sheet.finish()
}
