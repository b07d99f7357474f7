//! Asks about the models, prompts and repeats that the data leaves open.

use super::key::Key;
use super::kinds::{holds_models, is_counter, is_numbered, names_models, names_repeats};
use super::prompt::prompt_ids;
use crate::init::mapping::{Mapping, all_quoted, quoted};
use crate::init::sample::{Sample, SampledField};
use crate::secret::excerpt;
use crate::text::list;

pub const CHANGE_PATH: &str = "If it is something else, change `path`.";

/// With no model found, asks about every field or unused part of the path that may tell one tool's models apart.
pub fn question_one_model<'t>(
    sample: &Sample,
    arm: &Key<'_>,
    [prompt, repeat]: [Option<&SampledField>; 2],
    levels: impl Iterator<Item = &'t SampledField>,
    mapping: &mut Mapping,
) {
    let rows = arm.rows;
    let may_be_models = |level: &&SampledField| {
        let goes_with = |it: &SampledField| level.follows(&[&arm.columns[..], &[it]].concat(), rows);
        let is_explained = level.values.len() == rows.len()
            || names_repeats(level.values.iter())
            || (is_numbered(level) && repeat.is_some_and(|repeat| is_counter(repeat) && goes_with(repeat)))
            || prompt.is_some_and(|prompt| prompt.values.len() < rows.len() && goes_with(prompt));
        arm.is_split_by(level) && (!is_explained || names_models(level.values.iter()))
    };
    if let Some(level) = levels.filter(may_be_models).last() {
        let guess = format!("every file holds runs of the same model, though paths differ in {}", examples(level));
        mapping.unsure(
            &[],
            guess,
            "If not, put `{model}` in `path`, take `model` out of `set`, and run `bench-report init --freeze`.",
        );
    }
    let fields = sample.columns.iter().filter(|it| it.values.len() > 1 && holds_models(it) && arm.is_split_by(it));
    let fields = Vec::from_iter(fields);
    if !fields.is_empty() {
        let guess = format!("runs that differ in {} are of the same model", all_quoted(&fields));
        mapping.unsure(
            &fields,
            guess,
            "If not, map `model` in `fields`, take it out of `set`, and run `bench-report init --freeze`.",
        );
    }
}

/// Two ids give two values of n, unless the other is only each record's own, or a set of prompts that recur.
pub fn question_the_prompt(sample: &Sample, id: &SampledField, key: &Key<'_>, mapping: &mut Mapping) {
    let is_unique = |column: &SampledField| column.values.len() == key.rows.len();
    let mut others = prompt_ids(sample);
    others.retain(|other| {
        let is_used = key.columns.iter().any(|used| used.is(other));
        let gives_another_n = match is_unique(id) {
            true => (2..key.rows.len()).contains(&other.values.len()),
            false => !key.is_enough() && !other.follows(&[id], key.rows),
        };
        // As when each sample of a question has a number of its own.
        let is_asked_again = ["question", "prompt", "query"].contains(&&*other.name())
            && (3..=id.values.len() / 2).contains(&other.values.len());
        !is_used && (gives_another_n || is_asked_again)
    });
    if !others.is_empty() {
        let guess = format!("{} is the prompt, and not {}", quoted(id), all_quoted(&others));
        mapping.unsure(&others, guess, "If it is not, change `prompt_id` in `fields`.");
    }
}

/// Asks about the repeats that a path names, unless the names say what they are or differ in digits alone.
pub fn question_repeats(names: &SampledField, in_file_name: bool, mapping: &mut Mapping) {
    if !names_repeats(names.values.iter()) && !is_numbered(names) {
        let place = place(usize::from(!in_file_name));
        mapping.unsure(&[], format!("{place} ({}) is the repeat", examples(names)), CHANGE_PATH);
    }
}

/// Asks about a label such as `warmup` or `best` among repeats that are otherwise numbered.
pub fn question_odd_repeats(column: &SampledField, mapping: &mut Mapping) {
    let (numbered, odd): (Vec<_>, Vec<_>) =
        column.values.iter().partition(|label| label.contains(|c: char| c.is_ascii_digit()));
    if !numbered.is_empty() && !odd.is_empty() {
        let odd = list(odd.iter().map(|label| excerpt(label, 30)), 3);
        let guess = format!("the runs whose {} is {odd} are repeats like the others", quoted(column));
        let advice = "If they are not, leave them out with `select` in `jq`, and run `bench-report init --freeze`.";
        mapping.unsure(&[], guess, advice);
    }
}

pub fn place(depth: usize) -> &'static str {
    if depth == 0 { "the file's name" } else { "the folder's name" }
}

pub fn examples(level: &SampledField) -> String {
    list(level.values.iter().map(|value| excerpt(value, 30)), 2)
}
