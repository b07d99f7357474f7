//! Names the tools and models of a task after what differs between its logs.

use std::collections::{BTreeMap, BTreeSet};

use super::log::Log;
use super::names::{AGENT, ending, paths, replace_paths, short};
use crate::json::Json;

/// Adds to a model's name the settings in which two of its logs differ, though they are of one tool.
pub fn name_models(logs: &mut [Log]) {
    let mut firsts = BTreeMap::new();
    let mut telling: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for log in logs.iter() {
        let Some(cell) = log.cells.first() else { continue };
        let first: &Log = firsts.entry((&cell.model, &log.traits)).or_insert(log);
        let both = first.model_traits.iter().chain(&log.model_traits);
        let unshared = both.filter(|it| !first.model_traits.contains(it) || !log.model_traits.contains(it));
        telling.entry(cell.model.clone()).or_default().extend(unshared.map(|(key, _)| key.clone()));
    }
    for log in logs {
        let Some(cell) = log.cells.first_mut() else { continue };
        let own = log.model_traits.iter().filter(|(key, _)| telling[&cell.model].contains(key));
        let settings: BTreeSet<String> = own.map(|(key, value)| format!("{key}={}", short(value))).collect();
        if !settings.is_empty() {
            cell.model = format!("{} ({})", cell.model, Vec::from_iter(settings).join(", "));
        }
    }
}

/// Names each log's tool after the settings that differ between `logs`.
pub fn name_tools(logs: &mut [Log]) {
    fn value<'l>(log: &'l Log, key: &str) -> Option<&'l str> {
        log.traits.iter().chain(&log.minor_traits).find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
    let keys = |pick: fn(&Log) -> &Vec<(String, String)>| -> BTreeSet<&str> {
        logs.iter().flat_map(pick).map(|(key, _)| key.as_str()).collect()
    };
    let mut telling: Vec<&str> = keys(|log| &log.traits).into_iter().collect();
    telling.retain(|key| logs.iter().any(|log| value(log, key) != value(&logs[0], key)));
    // The arguments of a step, whose names have a dot, are the last resort.
    let mut minor = Vec::from_iter(keys(|log| &log.minor_traits));
    minor.sort_by_key(|key| key.contains('.'));
    for key in minor {
        let mut seen = BTreeMap::new();
        let needed = logs.iter().any(|log| {
            let cell: Vec<_> = telling.iter().map(|key| value(log, key)).collect();
            *seen.entry((cell, log.cells.first().map(|cell| &cell.model))).or_insert(value(log, key)) != value(log, key)
        });
        if needed {
            telling.push(key);
        }
    }
    if telling.is_empty() {
        return;
    }
    // An agent's settings say little without its name.
    if keys(|log| &log.traits).contains(AGENT) {
        telling.retain(|key| *key != AGENT);
        telling.insert(0, AGENT);
    }
    let name = |log: &Log| {
        let part = |key: &&str| {
            let value = value(log, key)?;
            let speaks = value.contains(char::is_alphabetic) && !["true", "false", "null"].contains(&value);
            let alone = telling.len() == 1 || ["task", "solver", "shots", AGENT].contains(key);
            Some(if speaks && alone { value.to_owned() } else { format!("{key}={value}") })
        };
        Some(telling.iter().filter_map(part).collect::<Vec<_>>().join(", ")).filter(|name| !name.is_empty())
    };
    let names: Vec<_> = logs.iter().map(name).collect();
    for (log, name) in logs.iter_mut().zip(names) {
        let name = name.unwrap_or_else(|| "default".to_owned());
        log.cells.iter_mut().for_each(|cell| cell.tool.clone_from(&name));
    }
}

/// Cuts each absolute path in the logs' settings to the shortest ending that no other shares.
pub fn drop_paths(logs: &mut [Log]) {
    let mut all = BTreeSet::new();
    each_text(logs, &mut |text| all.extend(paths(text).map(|range| text[range].to_owned())));
    each_text(logs, &mut |text| *text = replace_paths(text, |path| ending(path, &all)));
    logs.iter_mut().flat_map(|log| &mut log.cells).for_each(|cell| cell.tool = short(&cell.tool));
}

fn each_text(logs: &mut [Log], change: &mut dyn FnMut(&mut String)) {
    fn within(value: &mut Json<'_>, change: &mut dyn FnMut(&mut String)) {
        match value {
            Json::Text(text) => change(text.to_mut()),
            Json::List(items) => items.iter_mut().for_each(|item| within(item, change)),
            Json::Object(entries) => entries.iter_mut().for_each(|(_, value)| within(value, change)),
            _ => {}
        }
    }
    for cell in logs.iter_mut().flat_map(|log| &mut log.cells) {
        change(&mut cell.tool);
        change(&mut cell.model);
        cell.fields.iter_mut().for_each(|(_, value)| within(value, change));
    }
}
