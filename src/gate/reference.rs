//! When the reference's labels speak against a judge. `docs/judges.md` states each threshold.

use std::collections::BTreeMap;

use super::case::Case;
use crate::count::{Coverage, is_runs_own};
use crate::figures::judging::Validation;
use crate::finding::{Code, Collector, Notice, Place, Scope, Severity};
use crate::json::scalar::same_name;
use crate::store::{Column, Keys, Records};
use crate::text::{count, list, stem};

/// For one test of a judge's favour, and for all of them together.
const ALPHA: f64 = 0.01;
const FAMILY_ALPHA: f64 = 0.05;
/// With no `min_agreement`, a kappa below this over enough labels is a caution.
const POOR: f64 = 0.4;
const ENOUGH: usize = 10;
/// On a scale of points, two who judge for themselves differ somewhere among so many.
const TOO_MANY_ALIKE: usize = 30;
const TO_LABEL: &str =
    "Label a sample: `bench-report blind --sample 40 --format csv --out judging --seed 1` writes a sheet.";

pub fn check(case: &Case<'_>, found: &mut Collector) {
    misnamed_labels(case, found);
    unlabelled_files(case, found);
    low_agreement(case, found);
    poor_agreement(case, found);
    copied_labels(case, found);
    favouritism(case, found);
}

/// The labelled runs whose labels could be used, and those whose labels are off the scale, stale or contradicted.
pub fn labelled_runs(case: &Case<'_>) -> [usize; 2] {
    let work = case.benchmark.judge.reference.as_ref().and_then(|reference| case.counted.scoring.work.get(reference));
    let those = |wanted: &[Coverage]| work.into_iter().flatten().flatten().filter(|work| wanted.contains(work)).count();
    [those(&[Coverage::Judged]), those(&[Coverage::Failed, Coverage::Stale])]
}

/// Each judge or panel whose marks count, with what those are: "scores" or "verdicts".
pub fn counting<'c>(case: &Case<'c>) -> Vec<(&'c str, &'static str)> {
    let (grid, counted) = (case.grid, case.counted);
    let scores = (0..grid.metrics.len()).any(|it| !is_runs_own(&grid.cells, it));
    let of_scores = counted.scoring.judge.as_deref().filter(|_| scores).map(|judge| (judge, "scores"));
    let of_verdicts = counted.pairings.judge.as_deref().filter(|_| !counted.pairings.sets.is_empty());
    of_scores.into_iter().chain(of_verdicts.map(|judge| (judge, "verdicts"))).collect()
}

/// Those of [`counting`] that have no label at all, in words.
pub fn unchecked(case: &Case<'_>) -> Option<String> {
    let rows = &case.figures.judging.validation;
    let mut all = counting(case);
    all.retain(|&(judge, of)| !rows.iter().any(|row| row.counts && row.judge == judge && row.of == of));
    (!all.is_empty()).then(|| list(all.iter().map(|(judge, of)| format!("the {of} by {judge}")), 2))
}

/// Labels under a name that nothing is judged by are held against nothing.
fn misnamed_labels(case: &Case<'_>, found: &mut Collector) {
    let (settings, Records { judgments, verdicts, .. }) = (&case.benchmark.judge, case.records);
    let Some(reference) = &settings.reference else { return };
    let metrics = Vec::from_iter(case.grid.metrics.iter().map(|it| it.name.as_str()).chain(["score"]));
    let preferences = Vec::from_iter(case.counted.pairings.metrics.iter().map(String::as_str));
    for (keys, names, known) in
        [(&judgments.keys, &judgments.metric, metrics), (&verdicts.keys, &verdicts.metric, preferences)]
    {
        let mut firsts = BTreeMap::new();
        for row in (0..keys.len).filter(|&row| keys.judge.text(row) == Some(reference)) {
            names.text(row).into_iter().for_each(|name| _ = firsts.entry(name).or_insert(row));
        }
        let is_labelled = |own: &str| firsts.keys().any(|name| same_name(name, own));
        for (name, &row) in firsts.iter().filter(|(name, _)| !known.iter().any(|own| same_name(own, name))) {
            let is_overall = |name: &str| name.contains("overall") || ["winner", "preference"].contains(&name);
            let is_meant = |own: &&&str| {
                strsim::osa_distance(&stem(own), &stem(name)) <= usize::from(own.len() > 4)
                    || (is_overall(own) && is_overall(name))
            };
            let meant = known.iter().find(is_meant).filter(|own| !is_labelled(own));
            let (against, call) = match meant {
                Some(own) => (format!("not held against `{own}`"), format!("Call it `{own}`")),
                None => {
                    ("held against nothing".to_owned(), "Declare such a metric, or give it the name of one".to_owned())
                }
            };
            let cause = format!("the reference {reference} labels `{name}`, which is {against}");
            let remedy = format!("{call}, with `fields` or `jq`. If it is something else, drop it with `jq`.");
            let blocks = settings.min_agreement.is_some() && meant.is_some();
            let (severity, Place { path, line }) =
                (if blocks { Severity::Error } else { Severity::Warning }, keys.place(row));
            found.add(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(severity).at(path, line));
        }
    }
}

/// A file of the reference's that gives no label has them under another name, or is a sheet that is still to be filled.
fn unlabelled_files(case: &Case<'_>, found: &mut Collector) {
    let (settings, Records { judgments, verdicts, .. }) = (&case.benchmark.judge, case.records);
    let Some(reference) = &settings.reference else { return };
    let mut check = |keys: &Keys, field: &str, names: &Column, has_label: &dyn Fn(usize) -> bool| {
        let mut files = BTreeMap::<_, Vec<usize>>::new();
        for row in (0..keys.len).filter(|&row| keys.judge.text(row) == Some(reference)) {
            files.entry(keys.place(row).path).or_default().push(row);
        }
        for rows in files.into_values().filter(|rows| !rows.iter().any(|&row| has_label(row))) {
            let cause = format!("a file of the reference {reference} has no label among its `{field}`");
            let remedy = format!(
                "Fill them in, or remove the file. If they have another name: fields = {{ \"{field}.overall\" = \"...\" }}"
            );
            let blocks = settings.min_agreement.is_some() && rows.iter().all(|&row| names.code(row).is_none());
            let (severity, Place { path, line }) =
                (if blocks { Severity::Error } else { Severity::Warning }, keys.place(rows[0]));
            found.add(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(severity).at(path, line));
        }
    };
    check(&judgments.keys, "scores", &judgments.metric, &|row| judgments.score.float(row).is_some());
    check(&verdicts.keys, "preferences", &verdicts.metric, &|row| verdicts.preference.code(row).is_some());
}

fn copied_labels(case: &Case<'_>, found: &mut Collector) {
    let Some(reference) = &case.benchmark.judge.reference else { return };
    let is_in_points = |row: &Validation| case.grid.metrics.iter().any(|it| it.name == row.metric && it.is_in_points());
    let rows =
        case.figures.judging.validation.iter().filter(|row| row.counts && row.tool.is_none() && row.of == "scores");
    let alike = rows.filter(|row| row.agreed == row.labels && row.labels >= TOO_MANY_ALIKE && row.kappa.is_some());
    for Validation { judge, model, metric, labels, .. } in alike.filter(|row| is_in_points(row)) {
        let cause = format!(
            "all {labels} labels of {reference} for {metric} equal the scores by {judge}, so they may be a copy"
        );
        let remedy = "Label without seeing the judge's scores. If they were, waive `judge-unverified`.";
        found.add(Notice::new(Code::JudgeUnverified, cause).remedy(remedy).about(Scope::new(
            None,
            Some(model),
            None,
            None,
        )));
    }
}

fn poor_agreement(case: &Case<'_>, found: &mut Collector) {
    let settings = &case.benchmark.judge;
    let (Some(reference), None) = (&settings.reference, settings.min_agreement) else { return };
    let rows =
        case.figures.judging.validation.iter().filter(|row| row.counts && row.tool.is_none() && row.labels >= ENOUGH);
    for Validation { judge, model, metric, of, labels, kappa, .. } in rows {
        let Some(kappa) = kappa.filter(|&kappa| kappa < POOR) else { continue };
        let cause = format!(
            "the judge {judge} agrees poorly with {reference} in its {of} for {metric} (kappa {kappa:.2} over {labels} labels)"
        );
        found.add(Notice::new(Code::JudgesDisagree, cause).about(Scope::new(None, Some(model), None, None)));
    }
}

fn low_agreement(case: &Case<'_>, found: &mut Collector) {
    let settings = &case.benchmark.judge;
    let (Some(reference), Some(least)) = (&settings.reference, settings.min_agreement) else { return };
    let mut rows = case.figures.judging.validation.iter().filter(|row| row.counts && row.tool.is_none()).peekable();
    if rows.peek().is_none() {
        let cause = format!("`min_agreement` is set, but the reference {reference} labels nothing that is judged");
        found.add(case.at_config(Notice::new(Code::LowAgreement, cause).remedy(TO_LABEL)));
    } else if let Some(unchecked) = unchecked(case) {
        let cause = format!("`min_agreement` is not held against {unchecked}, of which {reference} labels none");
        found.add(case.at_config(Notice::new(Code::JudgeUnverified, cause).remedy(TO_LABEL)));
    }
    // The labels that are lost may be the very ones that disagree.
    let of_pairs =
        case.figures.judging.judging_progress.iter().filter(|it| it.judge == *reference && it.of == "verdicts");
    let pairs = of_pairs.fold([0, 0], |[used, lost], it| [used + it.judged, lost + it.failed + it.stale]);
    for ([used, lost], unit) in [(labelled_runs(case), "run"), (pairs, "pair")] {
        if 4 * lost <= used || rows.peek().is_none() {
            continue;
        }
        let cause =
            format!("`min_agreement` rests on {}, since the labels of {lost} more cannot be used", count(used, unit));
        found.add(
            case.at_config(Notice::new(Code::LowAgreement, cause).remedy("Correct those labels, or label them again.")),
        );
    }
    for Validation { judge, model, metric, of, labels, kappa, .. } in rows {
        let (about, labels) = (format!("the judge {judge}, in its {of} for {metric},"), count(*labels, "label"));
        let notice = match kappa {
            Some(kappa) if *kappa >= least - 1e-12 => continue,
            Some(kappa) => {
                // Rounded down, so that it never reads as the bar itself.
                let kappa = (kappa * 100.0 + 1e-10).floor() / 100.0;
                let cause =
                    format!("{about} has a kappa of {kappa:.2} with {reference} over {labels}, which is below {least}");
                Notice::new(Code::LowAgreement, cause)
            }
            None => Notice::new(
                Code::LowAgreement,
                format!("{about} has no kappa with {reference}: both give one value to all of {labels}"),
            )
            .remedy("Label more runs, good and bad ones."),
        };
        found.add(case.at_config(notice).about(Scope::new(None, Some(model), None, None)));
    }
}

fn favouritism(case: &Case<'_>, found: &mut Collector) {
    let Some(reference) = &case.benchmark.judge.reference else { return };
    let mut groups: BTreeMap<_, Vec<&Validation>> = BTreeMap::new();
    for row in case.figures.judging.validation.iter().filter(|row| row.counts && row.p.is_some()) {
        groups.entry((&row.model, row.of, &row.metric, &row.judge)).or_default().push(row);
    }
    // Of two tools, one's test is the other's.
    let tests: usize = groups.values().map(|tools| if tools.len() == 2 { 1 } else { tools.len() }).sum();
    let bar = ALPHA.min(FAMILY_ALPHA / tests as f64);
    for ((model, of, metric, judge), tools) in groups {
        for row in tools.iter().filter(|row| row.p.is_some_and(|p| p < bar) && (row.is_kinder || tools.len() > 2)) {
            let (Some(tool), Some(offset)) = (&row.tool, row.offset) else { continue };
            let others = tools.iter().filter(|other| other.tool != row.tool);
            let sum: f64 = others.clone().filter_map(|other| Some(other.offset? * other.labels as f64)).sum();
            let size = match of {
                "scores" => {
                    format!("{offset:+.2} against {:+.2}", sum / others.map(|other| other.labels as f64).sum::<f64>())
                }
                _ => format!("{offset:+.2} in its win rate"),
            };
            let cause = format!(
                "the judge {judge} is {} to {tool} than to the other tools, by the labels of {reference} \
                 ({of} for {metric}: an offset of {size}, over {})",
                if row.is_kinder { "kinder" } else { "harsher" },
                count(row.labels, "label"),
            );
            found.add(Notice::new(Code::JudgeFavoursTool, cause).about(Scope::new(None, Some(model), None, None)));
        }
    }
}
