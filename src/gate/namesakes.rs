//! Runs under another's name: two tools' names that are swapped, or a model's version that is another model's.

use super::case::Case;
use crate::count::unmapped::{KEYS, Meaning};
use crate::domain::{Field, Tool};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::{has_words, is_same_model, loose};

/// `otter-high` may well be `otter`. Any word that is not known for a setting, as in `otter-mini`, makes another model.
fn is_with_a_setting(own: &str, other: &str) -> bool {
    const SETTINGS: [&str; 13] =
        ["minimal", "low", "medium", "high", "think", "reason", "effort", "temp", "cot", "shot", "rag", "tool", "mcp"];
    const SIZES: [&str; 9] = ["nano", "mini", "lite", "small", "flash", "large", "pro", "plus", "turbo"];
    let has_size =
        |name: &str| name.split(|c: char| !c.is_alphanumeric()).any(|it| SIZES.contains(&&*it.to_lowercase()));
    has_size(own) == has_size(other)
        && (loose(own).split_once(&loose(other)))
            .is_some_and(|(_, rest)| rest.is_empty() || SETTINGS.iter().any(|it| rest.contains(it)))
}

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let plan = &case.grid.plan;
    for tool in &plan.tools {
        let is_named_for = |tool: &Tool, other: &Tool| {
            let names = |id: &str| tool.name.as_ref().is_some_and(|it| loose(it) == loose(id) || has_words(it, id));
            names(&other.id) && !names(&tool.id)
        };
        if let Some(other) = plan.tools.iter().find(|it| is_named_for(tool, it) && is_named_for(it, tool)) {
            let notice =
                Notice::new(Code::AmbiguousRecord, format!("the plan gives {} the name of {}", tool.id, other.id));
            found.add(case.at_config(notice.remedy("Change the two names round.").severity(Severity::Warning)));
        }
    }
    let versions = case.figures.cells.iter().map(|cell| cell.setting(Field::ModelVersion).into_iter().flatten());
    of_another_model(case, "model_version", &Vec::from_iter(versions.map(Vec::from_iter)), found);
    for key in KEYS.iter().filter(|key| key.meaning == Meaning::Served && key.name != "model") {
        if let Some(by_cell) = case.counted.unmapped.of_cells.get(&key.name) {
            of_another_model(case, &key.name, &Vec::from_iter(by_cell.iter().map(|it| it.values().collect())), found);
        }
    }
}

/// `by_cell` holds what the runs give for their model under this `key`.
fn of_another_model(case: &Case<'_>, key: &str, by_cell: &[Vec<&String>], found: &mut Collector) {
    let cells = || case.figures.cells.iter().zip(by_cell);
    let mut named = foldhash::HashMap::default();
    for (cell, versions) in cells() {
        let (tool, own) = (&cell.id.tool, &cell.id.model);
        for &version in versions {
            let mut models = case.grid.plan.models.iter().map(|model| &model.id);
            // A short id such as `heron` is in its kin's names too, so that model must have this version, or this one's.
            let is_short_for = |id: &&String| {
                has_words(version, id)
                    && !loose(own).contains(&loose(id))
                    && !loose(version).contains(&loose(own))
                    && cells()
                        .filter(|it| it.0.id.model == **id)
                        .flat_map(|it| it.1)
                        .any(|&it| it == version || has_words(it, own))
            };
            let other = *named.entry(version).or_insert_with(|| models.clone().find(|id| is_same_model(version, id)));
            let other = other.or_else(|| models.find(is_short_for));
            let is_akin = |other: &String| is_with_a_setting(own, other) || is_same_model(version, own);
            if let Some(other) = other.filter(|other| !is_akin(other)) {
                let notice = Notice::new(Code::AmbiguousRecord, format!("the runs' `{key}` is that of {other}"))
                    .remedy(format!("Run them with the planned model. If both names are meant, add to the source: jq = 'del(.{key})'"));
                found.add(notice.severity(Severity::Warning).about(Scope::cell(tool, own)));
            }
        }
    }
}
