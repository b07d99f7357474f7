//! Guesses which field is the prompt's id.

use super::kinds::SETTING_VALUES;
use crate::domain::Field;
use crate::init::mapping::{candidates, is_own};
use crate::init::sample::{Sample, SampledField};

/// The columns that could be the prompt's id: those with a known name, or else any other id.
pub fn prompt_ids(sample: &Sample) -> Vec<&SampledField> {
    let mut all = candidates(sample, Field::PromptId);
    let others = [Field::Tool, Field::Model, Field::Repeat].map(|field| candidates(sample, field)).concat();
    let is_id = |column: &&SampledField| {
        let key = &column.keys[column.keys.len() - 1];
        let is_named = ["_id", "Id", " ID", " id"].iter().any(|end| key.ends_with(end))
            || (column.keys.len() == 1 && ["name", "input", "idx", "index", "fixture"].contains(&&*column.name()));
        is_named && column.of_record && !others.iter().any(|other| other.is(column))
    };
    if all.iter().all(|column| column.values.len() == 1) {
        all.extend(sample.columns.iter().filter(is_id));
    }
    all.sort_by_key(|column| {
        let is_weak = column.values.len() == 1 || column.filled() * 2 < sample.files.len();
        is_weak && !is_own(Field::PromptId, column)
    });
    all
}

/// The likeliest column of prompt ids. One that differs in every row is more likely the record's own id.
pub fn prompt(sample: &Sample) -> Option<&SampledField> {
    let (all, rows) = (prompt_ids(sample), sample.rows());
    // Each prompt is asked about as often as the others, which does not hold for categories.
    let recurs = |column: &&&SampledField| {
        let mut times = vec![0_usize; column.values.len() + 1];
        rows.iter().for_each(|row| times[column.code(*row) as usize] += 1);
        let is_even = times[1..].iter().all(|seen| *seen == times[1]);
        (2..column.filled()).contains(&column.values.len())
            && (is_even || column.name().ends_with("id") || column.values.len() > SETTING_VALUES)
    };
    let own = all.iter().find(|column| is_own(Field::PromptId, column));
    own.or(all.iter().find(recurs)).or(all.first()).copied()
}
