//! Tells the files of results from the others that lie among them.

use std::collections::BTreeSet;

use super::mapping::candidates;
use super::sample::{Sample, SampledField};
use super::{identity, pairwise, score};
use crate::domain::Field;
use crate::input::Found;
use crate::text::paths;

/// The files of results, and the others: those with no prompt id, nothing but prompts, or scores of another kind.
pub fn partition(files: Vec<Found>, sample: &Sample) -> (Vec<Found>, Vec<Found>) {
    let scores = Vec::from_iter(sample.columns.iter().filter(|column| score::is_named_so(column)));
    let telling = [Field::Tool, Field::Model, Field::Score, Field::Status, Field::Error];
    let mut telling: Vec<_> = telling.into_iter().flat_map(|field| candidates(sample, field)).collect();
    telling.extend(scores.iter().copied().chain(sample.columns.iter().filter(|column| pairwise::is_winner(column))));
    let is_telling = |row: usize| telling.iter().any(|column| column.value(row).is_some());
    // An id that no result has is that of some other table.
    let of_results = |id: &&SampledField| (0..sample.files.len()).any(|row| id.value(row).is_some() && is_telling(row));
    let prompt = identity::prompt(sample).into_iter().chain(identity::prompt_ids(sample)).find(of_results);
    let mut holds_results = vec![None; files.len()];
    for (row, &file) in sample.files.iter().enumerate() {
        let is_result = prompt.is_some_and(|prompt| prompt.value(row).is_some()) && is_telling(row);
        holds_results[file] = holds_results[file].max(Some(is_result));
    }
    for file in scored_otherwise(sample, &scores, &holds_results) {
        holds_results[file] = Some(false);
    }
    // A file that could not be read at all stays, so that `build` reports it.
    let any = holds_results.contains(&Some(true));
    // So does one with the name of a file of results: it may be all that a run which crashed has left.
    let results = files.iter().zip(&holds_results).filter(|(_, holds)| **holds == Some(true));
    let names: foldhash::HashSet<String> = results.map(|(file, _)| paths::name_of(&file.path)).collect();
    let (kept, others): (Vec<_>, Vec<_>) = files
        .into_iter()
        .zip(holds_results)
        .partition(|(file, holds)| !any || *holds != Some(false) || names.contains(&paths::name_of(&file.path)));
    (kept.into_iter().map(|(file, _)| file).collect(), others.into_iter().map(|(file, _)| file).collect())
}

/// The files of several records that have scores, but none in common with the files that have the commonest score.
fn scored_otherwise(sample: &Sample, scores: &[&SampledField], holds_results: &[Option<bool>]) -> Vec<usize> {
    // Judgments have other fields than the runs that they judge.
    if sample.runs().len() < sample.files.len() {
        return Vec::new();
    }
    let files_of = |score: &&SampledField| -> Vec<usize> {
        let rows = sample.files.iter().enumerate();
        rows.filter(|(row, file)| holds_results[**file] == Some(true) && score.code(*row) > 0).map(|it| *it.1).collect()
    };
    let all = Vec::from_iter(scores.iter().filter(|score| score.of_record).map(files_of));
    let commonest = BTreeSet::from_iter(all.iter().max_by_key(|files| files.len()).into_iter().flatten());
    let (usual, unusual): (Vec<_>, Vec<_>) =
        all.iter().partition(|files| files.iter().any(|it| commonest.contains(it)));
    let usual = BTreeSet::from_iter(usual.into_iter().flatten());
    let several = unusual.into_iter().flat_map(|files| files.chunk_by(|a, b| a == b)).filter(|rows| rows.len() > 1);
    several.map(|rows| rows[0]).filter(|file| !usual.contains(file)).collect()
}
