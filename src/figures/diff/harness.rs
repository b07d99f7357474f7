//! What a harness did otherwise in one build than in another, though no record shows it.

use std::collections::{BTreeMap, BTreeSet};

use super::builds::{Both, Build};
use crate::domain::{HarnessSetting, SettingValue};
use crate::text::list;

/// Each name and its values, over these cells and the prompts that both builds have.
/// With `only_grading`, how the runs were made is left out.
pub fn changed(
    builds: Both<Build<'_>>,
    cells: &[Both<usize>],
    only_grading: bool,
) -> Vec<(String, Both<Option<String>>)> {
    // An earlier release kept none.
    let Both { old: Some(old), new: Some(new) } = builds.map(|build| build.benchmark.harness_settings.as_ref()) else {
        return Vec::new();
    };
    let ids = cells.iter().map(|cell| &builds.new.figures.cells[cell.new].id);
    let cells = Vec::from_iter(ids.map(|id| format!("{} with {}", id.tool, id.model)));
    // Of a prompt that a build never ran, nothing is known.
    let is_known =
        |id: &&String| [old, new].iter().all(|all| all.iter().any(|it| it.by_prompt && it.values.contains_key(*id)));
    let prompts = builds.new.counted.grid.plan.prompts.iter().map(|it| &it.id).filter(is_known);
    let (cells, prompts) = (Vec::from_iter(&cells), Vec::from_iter(prompts));
    let by_name = Both { old, new }.map(|all| {
        let wanted = all.iter().filter(|it| it.of_grading || !only_grading);
        BTreeMap::from_iter(wanted.map(|it: &HarnessSetting| ((&it.name, it.by_prompt, it.of_all), &it.values)))
    });
    let setting = |&key @ (name, by_prompt, of_all): &(&String, bool, bool)| {
        let values =
            |holder: &String| Both { old: &by_name.old, new: &by_name.new }.map(|all| all.get(&key)?.get(holder));
        let holders = if by_prompt { &prompts } else { &cells };
        let differs = |Both { old, new }: Both<Option<_>>| old != new && !(of_all && old.and(new).is_none());
        let differing = Vec::from_iter(holders.iter().filter(|it| differs(values(it))));
        let first = values(differing.first()?);
        let whose = if !of_all && (by_prompt || differing.len() < holders.len()) {
            format!(" of {}", list(differing, 3))
        } else {
            String::new()
        };
        let value = Both { old: in_words(first.old, "one value"), new: in_words(first.new, "another") };
        Some((format!("{name}{whose}"), value))
    };
    BTreeSet::from_iter(by_name.old.keys().chain(by_name.new.keys())).into_iter().filter_map(setting).collect()
}

fn in_words(values: Option<&BTreeSet<SettingValue>>, withheld: &str) -> Option<String> {
    let words = values?.iter().map(|value| match value {
        SettingValue::Shown(text) => text,
        SettingValue::Withheld(_) => withheld,
    });
    Some(list(words, 4))
}
