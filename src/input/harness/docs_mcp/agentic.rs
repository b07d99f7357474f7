//! The agentic layout, whose manifest lists systems. Each runs with each model, in folders named `SYSTEM--FAMILY--rN`.

use foldhash::HashMap;

use super::competitor::{Competitor, is_plain, text};
use super::folder::Folder;
use super::run_files::{Lane, MATRIX, RunFiles};
use crate::container::from_yaml;
use crate::input::Found;
use crate::input::harness::values::document;
use crate::json::Json;

/// A competitor for each lane, with the entry of its system.
pub fn competitors(systems: &[Competitor], files: &mut RunFiles, directory: &Found) -> Vec<Competitor> {
    let matrix = files.text(MATRIX).and_then(|text| from_yaml::<serde_json::Value>(&text)).unwrap_or_default();
    let matrix = Json::from(&matrix);
    // Each family's provider and model: what was asked for, as its transcripts say, or else the matrix.
    let mut models: HashMap<&str, (String, String)> = HashMap::default();
    let model_of = |entry: &Json<'_>| text(entry, "provider").zip(text(entry, "model_id"));
    for lane in &files.lanes {
        if !models.contains_key(&*lane.family) && is_plain(&lane.id) {
            let folder = directory.path.join("transcripts").join(&lane.id);
            let mut names = Folder::new(folder.clone()).names().unwrap_or_default();
            names.sort();
            let recorded = names.iter().find_map(|name| model_of(&document(&folder.join(name)).ok()?));
            let families = matrix.at("model_families").items();
            let listed = || model_of(families.iter().find(|it| it.at("id").as_str() == Some(&lane.family))?);
            models.extend(recorded.or_else(listed).map(|model| (&*lane.family, model)));
        }
    }
    let competitor = |lane: &Lane| {
        let system = systems.iter().find(|system| system.id == lane.system);
        let model = models.get(&*lane.family);
        let mut entry = system.map_or_else(Vec::new, |system| system.entry.entries().to_vec());
        if let Some((provider, id)) = model {
            entry.extend([("provider".into(), provider.clone().into()), ("model".into(), id.clone().into())]);
        }
        // Two families may be one model with other settings.
        let is_distinct = |model: &&(String, String)| models.values().filter(|other| other == model).count() == 1;
        Competitor {
            id: lane.id.clone(),
            system: lane.system.clone(),
            repeat: lane.repeat,
            in_manifest: system.is_some(),
            entry: Json::Object(entry),
            tool: lane.system.clone(),
            model: Some(model.filter(is_distinct).map_or(&lane.family, |(_, id)| id).clone()),
            version: system.and_then(|system| system.version.clone()),
            key: model.map(|(provider, id)| format!("{}:{provider}/{id}", lane.system)),
            cell: (None, None),
        }
    };
    files.lanes.iter().filter(|lane| is_plain(&lane.id)).map(competitor).collect()
}

/// The harness notes how a call ended only when it returns, so one with no `is_error` hung or crashed its server.
pub fn mark_unfinished(calls: &mut Json<'_>) {
    let Json::List(calls) = calls else { return };
    if let Some(Json::Object(last)) = calls.last_mut().filter(|last| last.get("is_error").is_none()) {
        last.push(("is_error".into(), Json::Bool(true)));
    }
}
