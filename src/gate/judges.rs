//! What a reader is told about the judges.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::reference;
use crate::count::is_runs_own;
use crate::domain::Field;
use crate::figures::CellFigures;
use crate::figures::judging::{Split, Validation};
use crate::text::{count, list};

/// The figures that one line spells out.
const SHOWN: usize = 6;

/// Each is a line of its own.
pub fn describe(case: &Case<'_>) -> Vec<String> {
    vec![credit(case, judges(case)), validation(case).unwrap_or_default()]
}

/// The `line` that names the judges, less the credit for scores that they did not give.
fn credit(case: &Case<'_>, line: String) -> String {
    let (grid, counted) = (case.grid, case.counted);
    // With no judgments, a `judge_version` on the runs says that their own scores are the judge's.
    let is_credited = counted.scoring.judge.is_none()
        && case.benchmark.judge.panel.is_empty()
        && !case.records.runs.field(Field::JudgeVersion).is_absent();
    if line.is_empty() || is_credited {
        return line;
    }
    let own = (0..grid.metrics.len()).filter(|&metric| is_runs_own(&grid.cells, metric));
    let own = Vec::from_iter(own.map(|metric| &grid.metrics[metric].name));
    match counted.scoring.judge.as_ref().filter(|_| own.len() == grid.metrics.len() && counted.pairings.sets.is_empty())
    {
        _ if own.is_empty() => line,
        Some(judge) => format!("None. The scores are the runs' own, and the judge {judge} gave none of them"),
        None => format!("{line}. The scores for {} are the runs' own, not the judge's", list(own, usize::MAX)),
    }
}

fn judges(case: &Case<'_>) -> String {
    let mut versions: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for judge in case.figures.judging.judges.iter().filter(|judge| judge.counts) {
        versions.entry(&judge.judge).or_default().extend(&judge.versions);
    }
    let named = |(judge, versions): (&str, BTreeSet<&String>)| {
        if versions.is_empty() { judge.to_owned() } else { format!("{judge} ({})", list(versions, 4)) }
    };
    let Some(panel) = [&case.counted.scoring.jury, &case.counted.pairings.jury].into_iter().find(|it| it.is_panel())
    else {
        return list(versions.into_iter().map(named), 2);
    };
    let with_versions = |judge: &String| named((judge, versions.get(judge.as_str()).cloned().unwrap_or_default()));
    let mut line = format!("A panel of {}", list(panel.0.iter().map(with_versions), usize::MAX));
    if let Some(judge) = &case.benchmark.judge.verdicts_by {
        line += &format!(", with the verdicts by {} alone", with_versions(judge));
    }
    let split = |Split { model, of, judged, split }: &Split| {
        format!("{split} of {}{}", count(*judged, if *of == "scores" { "run" } else { "pair" }), with(case, model))
    };
    match &case.figures.judging.panel_splits[..] {
        [] => line,
        splits => format!("{line}. Its members differed on {}", list(splits.iter().map(split), SHOWN)),
    }
}

/// How what counts stands to the reference, on the first metric and the first preference that it labels.
fn validation(case: &Case<'_>) -> Option<String> {
    let reference = case.benchmark.judge.reference.as_ref()?;
    let mut rows =
        Vec::from_iter(case.figures.judging.validation.iter().filter(|row| row.counts && row.tool.is_none()));
    rows.dedup_by_key(|row| (&row.model, row.of));
    if rows.is_empty() {
        return Some(format!("Not yet checked against the reference {reference}, which labels nothing that is judged"));
    }
    let agreed = |Validation { model, metric, of, labels, units, agreed, kappa, .. }: &Validation| {
        let kappa = kappa.map_or("no kappa".to_owned(), |kappa| format!("kappa {kappa:.2}"));
        let pairs = if units == labels { String::new() } else { format!(", {}", count(*units, "pair")) };
        format!("{agreed} of {labels} {of} for {metric}{} ({kappa}{pairs})", with(case, model))
    };
    let mut line =
        format!("Agrees with the reference {reference} on {}", list(rows.iter().copied().map(agreed), SHOWN));
    let unlabelled = case.grid.plan.models.iter().filter(|model| rows.iter().all(|row| row.model != model.id));
    let unlabelled = list(unlabelled.map(|model| &model.id), SHOWN);
    if !unlabelled.is_empty() {
        line += &format!(". Nothing is labelled for {unlabelled}");
    }
    let by_tool = || case.figures.judging.validation.iter().filter(|row| row.counts);
    let is_unlabelled = |cell: &&CellFigures| {
        let mut of_model = by_tool().filter(|row| row.model == cell.id.model).peekable();
        of_model.peek().is_some() && of_model.all(|row| row.tool.as_ref() != Some(&cell.id.tool))
    };
    let cells = case.figures.cells.iter().filter(is_unlabelled);
    let unlabelled = list(cells.map(|cell| cell.id.tool.clone() + &with(case, &cell.id.model)), SHOWN);
    if !unlabelled.is_empty() {
        line += &format!(". Nothing is labelled for {unlabelled}");
    }
    if let [_, lost @ (1..)] = reference::labelled_runs(case) {
        line += &format!(". The labels of {} could not be used", count(lost, "more run"));
    }
    Some(line)
}

/// Names the model, where there are several.
fn with(case: &Case<'_>, model: &str) -> String {
    if case.grid.plan.models.len() > 1 { format!(" with {model}") } else { String::new() }
}
