//! Finds a judge's files among the runs', where no `type` tells them apart.

use std::collections::BTreeSet;

use super::mapping::{Mapping, all_quoted, candidates};
use super::sample::{Sample, SampledField, jq_text};
use super::{identity, score};
use crate::domain::Field;
use crate::input::Found;
use crate::text::list;

/// Where some files have answers and no scores, and the others only score those answers, gives their records a `type`.
pub fn mark(sample: &mut Sample, files: &[Found], mapping: &mut Mapping) {
    let Some(judged) = of_judge(sample).filter(|_| candidates(sample, Field::Type).is_empty()) else { return };
    let parts = |file: usize| files[file].shown.rsplit('/');
    let of_runs = BTreeSet::from_iter((0..files.len()).filter(|file| !judged.contains(file)).flat_map(parts));
    // The outermost name that no file of runs has, so that a folder stands for all its files.
    let own = judged.iter().map(|&file| parts(file).rfind(|part| !of_runs.contains(part)));
    let Some(names) = own.collect::<Option<BTreeSet<_>>>() else { return };
    let texts = Vec::from_iter(names.iter().map(|name| jq_text(name))).join(", ");
    mapping.jq.push(format!("if $path | split(\"/\") | . - [{texts}] != . then .type = \"judgment\" else . end"));
    let is_there = |column: &&SampledField| {
        sample.rows().into_iter().any(|row| judged.contains(&sample.files[row]) && column.value(row).is_some())
    };
    let of_run = [Field::Status, Field::Error, Field::LatencyMs, Field::LatencyS, Field::Tokens, Field::CostUsd];
    let lost = Vec::from_iter(of_run.into_iter().flat_map(|field| candidates(sample, field)).filter(is_there));
    let own = if lost.is_empty() { String::new() } else { format!(", with the judge's own {}", all_quoted(&lost)) };
    let guess = format!("the records in {} are a judge's scores for the other runs{own}", list(&names, 5));
    let advice = "If not, take that out of `jq`. If they are the rest of each run's record, name them in `beside`, and \
        only the others in `path`.";
    mapping.unsure(&[], guess, advice);
    let kinds = sample.files.iter().map(|file| if judged.contains(file) { "judgment" } else { "run" }.to_owned());
    let kinds = SampledField::of(vec![Field::Type.name().to_owned()], kinds);
    mapping.considered.insert(kinds.keys.clone());
    sample.columns.push(kinds);
}

fn of_judge(sample: &Sample) -> Option<BTreeSet<usize>> {
    let files_with = |columns: &[&SampledField]| {
        let rows = sample.rows().into_iter().filter(|&row| columns.iter().any(|column| column.value(row).is_some()));
        BTreeSet::from_iter(rows.map(|row| sample.files[row]))
    };
    let scored = files_with(&Vec::from_iter(sample.columns.iter().filter(|column| score::is_named_so(column))));
    let answered = files_with(&candidates(sample, Field::Output));
    let (prompt, tool) = (identity::prompt(sample)?, candidates(sample, Field::Tool).first().copied());
    let ids = |files: &BTreeSet<usize>| {
        let rows = sample.rows().into_iter().filter(|&row| files.contains(&sample.files[row]));
        BTreeSet::from_iter(rows.map(|row| (prompt.code(row), tool.map(|tool| tool.code(row)))))
    };
    (!scored.is_empty() && scored.is_disjoint(&answered) && ids(&scored).is_subset(&ids(&answered))).then_some(scored)
}
