//! Tells the fields that the harness recorded from those that are part of an answer, and chooses among them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::mapping::{Mapping, all_quoted, quoted};
use super::sample::{Sample, SampledField};
use crate::domain::Field;

/// By default, every field is the harness's.
#[derive(Default)]
pub struct Recorded<'t> {
    others: BTreeSet<&'t [String]>,
}

impl<'t> Recorded<'t> {
    /// It counts prompts and not records, since a harness may have a cost for one model alone.
    pub fn of(sample: &'t Sample, rows: &[usize], prompt: &[&SampledField]) -> Self {
        let mut first_rows = HashMap::<Vec<u32>, usize>::default();
        let mut first_row = |row: usize| match prompt {
            [] => row,
            _ => *first_rows.entry(prompt.iter().map(|part| part.code(row)).collect()).or_insert(row),
        };
        let runs = Vec::from_iter(rows.iter().map(|&row| (row, first_row(row))));
        let all = runs.iter().filter(|(row, first)| row == first).count();
        // The prompts that have something at each path.
        let mut prompts = BTreeMap::<&[String], HashSet<usize>>::new();
        for column in &sample.columns {
            let own = HashSet::from_iter(runs.iter().filter(|(row, _)| column.code(*row) > 0).map(|(_, first)| *first));
            (1..=column.keys.len()).for_each(|depth| prompts.entry(&column.keys[..depth]).or_default().extend(&own));
        }
        // Some rare keys are usual, as for an error's details.
        let keys_vary = |object: &[String]| {
            let keys = prompts.iter().filter(|(path, _)| path.len() == object.len() + 1 && path.starts_with(object));
            let (rare, usual): (Vec<_>, Vec<_>) = keys.partition(|(_, own)| own.len() * 2 < prompts[object].len());
            rare.len() > 2 * usual.len()
        };
        let is_other =
            |keys: &&[String]| prompts[*keys].len() * 2 < all || (1..keys.len()).any(|depth| keys_vary(&keys[..depth]));
        Self { others: sample.columns.iter().map(|column| &column.keys[..]).filter(is_other).collect() }
    }

    pub fn has(&self, column: &SampledField) -> bool {
        is_ours(column) || !self.others.contains(&column.keys[..])
    }

    /// The shallowest and fullest of the harness's columns. It asks about any that `differ` from that one, unless
    /// they lie deeper and are no fuller.
    pub fn choose<'c>(
        &self,
        what: &str,
        all: Vec<&'c SampledField>,
        differ: impl Fn(&SampledField, &SampledField) -> bool,
        mapping: &mut Mapping,
    ) -> Option<&'c SampledField> {
        let (mut all, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|column| self.has(column));
        if all.is_empty() && !others.is_empty() {
            mapping.doubts.push(format!("Not read as the {what}, since few prompts have it or it may be part of an answer: {}. If it is the {what}, map it in `fields`.", all_quoted(&others)));
        }
        all.sort_by_cached_key(|column| (!is_ours(column), column.keys.len(), Reverse(column.filled())));
        let chosen = *all.first()?;
        all.retain(|it| (it.keys.len() == chosen.keys.len() || it.filled() > chosen.filled()) && differ(chosen, it));
        if !all.is_empty() && !is_ours(chosen) {
            let guess = format!("{} is the {what}, and not {}", quoted(chosen), all_quoted(&all));
            mapping.unsure(&[], guess, "If it is not, change `fields`.");
        }
        Some(chosen)
    }
}

/// A field with one of our names is read whatever `init` makes of it.
fn is_ours(column: &SampledField) -> bool {
    matches!(&column.keys[..], [key] if Field::named(key).is_some())
}
