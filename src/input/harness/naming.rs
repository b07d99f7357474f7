//! Names the tools and models of a task after what differs between its logs.

use std::collections::{BTreeMap, BTreeSet};

use super::conditions::Condition;
use super::log::{Log, Origin};
use super::names::{AGENT, ending, paths, replace_paths, short};
use super::values::hash;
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
        log.named.extend(telling[&cell.model].iter().cloned());
        if !settings.is_empty() {
            cell.model = format!("{} ({})", cell.model, Vec::from_iter(settings).join(", "));
        }
    }
}

fn value<'l>(log: &'l Log, key: &str) -> Option<&'l str> {
    log.traits.iter().chain(&log.minor_traits).find(|(name, _)| name == key).map(|(_, value)| value.as_str())
}

/// Where a trait's value stands for several things, gives each its own if a cell would pool them, and discloses it if not.
pub fn tell_namesakes(logs: &mut [Log]) {
    let mut namesakes: BTreeMap<_, Vec<(usize, Origin)>> = BTreeMap::new();
    for (at, log) in logs.iter().enumerate() {
        for origin in &log.origins {
            let Some(name) = value(log, origin.key) else { continue };
            namesakes.entry((origin.key, name.to_owned())).or_default().push((at, origin.clone()));
        }
    }
    for ((key, name), group) in namesakes {
        let labels = labels(&Vec::from_iter(group.iter().map(|(_, origin)| origin)));
        let mut cells = BTreeMap::new();
        let is_pooled = group.iter().zip(&labels).any(|((at, _), label)| {
            let log = &logs[*at];
            let cell = (&log.traits, BTreeSet::from_iter(&log.minor_traits), log.cells.first().map(|cell| &cell.model));
            *cells.entry(cell).or_insert(label) != label
        });
        for ((at, _), label) in group.iter().zip(labels) {
            let log = &mut logs[*at];
            let condition = Condition::of_run(&name, &label.as_str().into()).wherever_used().in_part(key);
            log.conditions.push(if is_pooled { condition.unless_named_by(key) } else { condition });
            let own = log.traits.iter_mut().chain(&mut log.minor_traits).filter(|(own, _)| is_pooled && own == key);
            own.for_each(|(_, value)| value.clone_from(&label));
        }
    }
}

/// For each origin, the shortest endings of its places, with a hash where those do not tell it from another.
fn labels(origins: &[&Origin]) -> Vec<String> {
    let recorded = BTreeMap::from_iter(origins.iter().filter_map(|it| Some((&it.places, it.digest?))));
    let identity = |it: &Origin| {
        it.digest.or_else(|| recorded.get(&it.places).copied()).unwrap_or_else(|| hash(&it.places.join("\n")))
    };
    let distinct = BTreeMap::from_iter(origins.iter().map(|it| (identity(it), &it.places)));
    let all = distinct.values().copied().flatten().cloned().collect();
    let label = |places: &[String]| Vec::from_iter(places.iter().map(|place| ending(place, &all))).join("+");
    let plain = BTreeMap::from_iter(distinct.iter().map(|(id, places)| (*id, label(places))));
    let told = |id: u64| match plain.values().filter(|other| **other == plain[&id]).count() {
        1 => plain[&id].clone(),
        _ => format!("{} {:06x}", plain[&id], id >> 40),
    };
    origins.iter().map(|it| told(identity(it))).collect()
}

/// Names each log's tool after the settings that differ between `logs`.
pub fn name_tools(logs: &mut [Log]) {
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
    let named = Vec::from_iter(telling.into_iter().map(String::from));
    for (log, name) in logs.iter_mut().zip(names) {
        log.named.extend(named.iter().cloned());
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
