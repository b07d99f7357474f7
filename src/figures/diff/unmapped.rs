//! What changed between two builds in the fields that no mapping reads. One that a build lacks is unknown there.

use std::collections::BTreeMap;

use super::builds::{Both, Build, Setting};
use crate::count::unmapped::{KEYS, Key, Meaning};
use crate::text::list;

/// Each value with its prompt's text in the plan.
type ByPrompt<'p, T> = BTreeMap<&'p String, (T, &'p Option<String>)>;

pub fn changed(builds: Both<Build<'_>>, cells: &[Both<usize>]) -> Vec<(Meaning, Setting)> {
    let mut all = Vec::new();
    for key in KEYS.iter() {
        let of_cells = cells.iter().filter_map(|&cell| of_cell(builds, key, cell));
        all.extend(
            of_prompts(builds, key)
                .or_else(|| in_the_list(builds, key))
                .into_iter()
                .chain(of_cells)
                .map(|setting| (key.meaning, setting)),
        );
    }
    all
}

fn of_prompts(builds: Both<Build<'_>>, key: &Key) -> Option<Setting> {
    let Both { old, new } = builds.map(|Build { counted, .. }| {
        let hashes = counted.grid.plan.prompts.iter().zip(counted.unmapped.of_prompts.get(&key.name)?);
        Some(BTreeMap::from_iter(hashes.filter_map(|(prompt, hash)| Some((&prompt.id, ((*hash)?, &prompt.text))))))
    });
    for_prompts(key, &old?, &new?)
}

/// An answer key that the list of prompts holds.
fn in_the_list(builds: Both<Build<'_>>, key: &Key) -> Option<Setting> {
    let Both { old, new } = builds.map(|build| {
        let prompts = build.counted.grid.plan.prompts.iter().filter(|_| key.meaning == Meaning::AnswerKey);
        BTreeMap::from_iter(prompts.filter_map(|it| Some((&it.id, (it.tags.get(&key.name)?, &it.text)))))
    });
    for_prompts(key, &old, &new)
}

fn for_prompts<T: PartialEq>(key: &Key, old: &ByPrompt<'_, T>, new: &ByPrompt<'_, T>) -> Option<Setting> {
    // With another text in the plan, it is another prompt.
    let differs = |id: &&String| old.get(id).is_some_and(|old| old.0 != new[id].0 && old.1 == new[id].1);
    let ids = Vec::from_iter(new.keys().copied().filter(differs));
    let value = Both { old: "one text", new: "another" }.map(|text| Some(text.to_owned()));
    (!ids.is_empty()).then(|| Setting { name: format!("{} of {}", key.name, list(ids, 3)), value })
}

fn of_cell(builds: Both<Build<'_>>, key: &Key, cell: Both<usize>) -> Option<Setting> {
    let parts = Both { old: (builds.old, cell.old), new: (builds.new, cell.new) };
    let Both { old, new } = parts
        .map(|(build, cell)| Some(&build.counted.unmapped.of_cells.get(&key.name)?[cell]).filter(|it| !it.is_empty()));
    let (old, new) = old.zip(new).filter(|(old, new)| !old.keys().eq(new.keys()))?;
    let id = &builds.new.figures.cells[cell.new].id;
    let value = Both { old, new }.map(|values| Some(list(values.values(), 4)));
    Some(Setting { name: format!("{} of {} with {}", key.name, id.tool, id.model), value })
}
