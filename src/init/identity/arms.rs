//! Finds the fields that say they are the tool or the model.

use super::kinds::SETTING_VALUES;
use crate::domain::Field;
use crate::init::frozen::is_baseline;
use crate::init::mapping::{Mapping, all_quoted, candidates, is_own, quoted};
use crate::init::sample::{Sample, SampledField};
use crate::input::mapping::guess::synonyms;
use crate::text::loose;

/// How the key of an object starts that is about another arm than the runs beside it.
const OTHER_ARMS: [&str; 7] = ["baseline", "compar", "control", "reference", "previous", "other", "versus"];

/// The column whose name says that it is `field`.
pub fn named<'t>(
    sample: &'t Sample,
    rows: &[usize],
    prompt: Option<&SampledField>,
    field: Field,
    mapping: &mut Mapping,
) -> Option<&'t SampledField> {
    // What goes with the prompt, as its answer's `format` may, is not what is compared.
    let of_prompt = |column: &SampledField| {
        column.values.len() > 1 && prompt.is_some_and(|it| it.values.len() < rows.len() && column.follows(&[it], rows))
    };
    let mut all = candidates(sample, field);
    let labels = labels(sample, field, &all);
    all.extend(&labels);
    all.retain(|column| is_own(field, column) || !of_prompt(column));
    all.sort_by_key(|column| is_of_another_arm(column));
    let varies = |column: &SampledField| column.values.len() > 1 && !is_of_another_arm(column);
    let chosen = *all.iter().find(|column| is_own(field, column) || varies(column)).or(all.first())?;
    // Around the records, two names that never vary are still two answers.
    let is_rival = |other: &SampledField| {
        let is_as_likely = !chosen.of_record && (other.values.len() > 1 || chosen.values.len() == 1);
        !other.follows(&[chosen], rows)
            || (is_as_likely && rows.iter().any(|row| other.value(*row) != chosen.value(*row)))
    };
    all.retain(|other| is_rival(other));
    let guess = format!("{} is the {}", quoted(chosen), field.name());
    if !all.is_empty() && !is_own(field, chosen) {
        mapping.unsure(&all, format!("{guess}, and not {}", all_quoted(&all)), "If it is not, change `fields`.");
    } else if is_of_another_arm(chosen) || (varies(chosen) && labels.iter().any(|label| label.is(chosen))) {
        mapping.unsure(&[], guess, "If it is not, change `fields`.");
    }
    Some(chosen)
}

/// A field with `baseline` among its values, and as many runs of each. Where each arm words the prompts in its own way,
/// it goes with the prompt as a tag would.
pub fn with_a_baseline<'t>(sample: &'t Sample, rows: &[usize], prompt: &SampledField) -> Option<&'t SampledField> {
    let categories = candidates(sample, Field::Category);
    sample.columns.iter().find(|column| {
        let runs = |code: u32| rows.iter().filter(|row| column.code(**row) == code).count();
        (2..=SETTING_VALUES).contains(&column.values.len())
            && column.values.iter().any(|value| loose(value) == "baseline")
            && (1..=column.values.len() as u32).all(|code| runs(code) * column.values.len() == rows.len())
            && column.follows(&[prompt], rows)
            && !column.is(prompt)
            && !categories.iter().any(|category| category.is(column))
    })
}

/// Fields such as `config_id` and `server.name`, which name what `config` or `server` would, and are not `known`.
fn labels<'t>(sample: &'t Sample, field: Field, known: &[&SampledField]) -> Vec<&'t SampledField> {
    let is_label = |column: &&SampledField| {
        let path = loose(&column.path());
        let stem = path.strip_suffix("name").or(path.strip_suffix("id"));
        stem.is_some_and(|stem| synonyms(field).contains(&stem))
            && column.values.len() <= SETTING_VALUES.min(column.filled() / 2)
            && !known.iter().any(|other| other.is(column))
    };
    sample.columns.iter().filter(is_label).collect()
}

/// Whether it lies around the records, under a key such as `baseline`.
fn is_of_another_arm(column: &SampledField) -> bool {
    let is_arm = |key: &String| is_baseline(key) || OTHER_ARMS.iter().any(|start| loose(key).starts_with(start));
    !column.of_record && column.keys[..column.keys.len() - 1].iter().any(is_arm)
}
