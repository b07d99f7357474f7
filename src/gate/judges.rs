//! What a reader is told about the judges.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::reference;
use crate::count::{UNNAMED, is_runs_own};
use crate::figures::CellFigures;
use crate::figures::judging::{Split, Validation};
use crate::text::{count, list};

/// The figures that one line spells out.
const SHOWN: usize = 6;

/// Each is a line of its own.
pub fn describe(case: &Case<'_>) -> Vec<String> {
    vec![idle(case).unwrap_or_else(|| judges(case)), validation(case).unwrap_or_default()]
}

/// For a judge that gave no score and no verdict that counts.
fn idle(case: &Case<'_>) -> Option<String> {
    let (grid, counted) = (case.grid, case.counted);
    let is_idle = counted.pairings.sets.is_empty() && (0..grid.metrics.len()).all(|it| is_runs_own(&grid.cells, it));
    let judge = counted.scoring.judge.as_ref().filter(|_| is_idle && !grid.metrics.is_empty())?;
    Some(format!("None. The scores are the runs' own, and the judge {judge} gave none of them"))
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
    let models = |judge: &String| {
        Vec::from_iter(case.counted.judge_models.models.get(judge).into_iter().flat_map(BTreeMap::keys))
    };
    if let [model] = panel.0.first().map(models).unwrap_or_default()[..]
        && panel.0.iter().all(|judge| models(judge) == [model])
    {
        line += &format!(", whose records all name the one model {model}");
    }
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

/// How what counts stands to the reference, on the first metric and preference that it labels. A judge's go first.
fn validation(case: &Case<'_>) -> Option<String> {
    let reference = case.benchmark.judge.reference.as_ref()?;
    let mut rows =
        Vec::from_iter(case.figures.judging.validation.iter().filter(|row| row.counts && row.tool.is_none()));
    rows.sort_by_key(|row| row.judge == UNNAMED);
    let mut shown = BTreeSet::new();
    rows.retain(|row| shown.insert((&row.model, row.of)));
    if rows.is_empty() {
        return Some(format!("Not yet checked against the reference {reference}, which labels nothing that is judged"));
    }
    let judges = BTreeSet::from_iter(reference::counting(case).into_iter().map(|(judge, _)| judge));
    let agreed = |Validation { judge, model, metric, of, labels, units, agreed, kappa, .. }: &Validation| {
        let by = match judge.as_str() {
            judge if judges.iter().all(|it| *it == judge) => String::new(),
            UNNAMED => " that are the runs' own".to_owned(),
            judge => format!(" by {judge}"),
        };
        let kappa = kappa.map_or("no kappa".to_owned(), |kappa| format!("kappa {kappa:.2}"));
        let pairs = if units == labels { String::new() } else { format!(", {}", count(*units, "pair")) };
        format!("{agreed} of {labels} {of} for {metric}{by}{} ({kappa}{pairs})", with(case, model))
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
    if let Some(unchecked) = reference::unchecked(case) {
        line += &format!(". Nothing is labelled of {unchecked}");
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
