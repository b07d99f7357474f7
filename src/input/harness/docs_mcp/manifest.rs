//! The competitor manifest and the model matrix: who ran, and on what terms.

use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use super::agentic;
use super::competitor::{Competitor, is_plain, text};
use super::run_files::{MANIFEST, MATRIX, RunFiles};
use crate::container::{from_yaml, read_text};
use crate::domain::{DraftPlan, Exclusion, Model, Tool, ToolNote};
use crate::error::{Fatal, ReadError, Result};
use crate::finding::{Code, Notice};
use crate::input::mapping::{Mapper, Provenance};
use crate::input::{Declared, Found};
use crate::json::Json;
use crate::text::{paths, suggest};

pub fn read(files: &mut RunFiles, directory: &Found, mapper: &Mapper<'_>) -> Result<(Vec<Competitor>, Declared)> {
    let content = files.text(MANIFEST).map_err(|error| files.fatal(MANIFEST, error))?;
    files.screen(MANIFEST, &content);
    let manifest: serde_json::Value = from_yaml(&content).map_err(|error| files.fatal(MANIFEST, error))?;
    let manifest = Json::from(&manifest);
    let entries = manifest.get("competitors").map(Json::items).unwrap_or_default();
    let mut competitors = entries.iter().map(competitor).collect::<Option<Vec<_>>>().unwrap_or_default();
    if competitors.is_empty() {
        return Err(files.fatal(
            MANIFEST,
            ReadError::new("`competitors` is not a list of entries that each have a plain `id`", None),
        ));
    }
    if files.is_agentic() {
        competitors = agentic::competitors(&competitors, files, directory);
    }
    let listed: foldhash::HashSet<String> = competitors.iter().map(|competitor| competitor.id.clone()).collect();
    let unlisted = files.planned_competitors.iter().filter(|id| !listed.contains(*id) && is_plain(id));
    competitors.extend(unlisted.map(|id| Competitor {
        id: id.clone(),
        system: id.clone(),
        repeat: 1,
        tool: id.clone(),
        ..Competitor::default()
    }));
    name_cells(&mut competitors, directory, mapper)?;

    let mut declared = Declared { plan: plan(&competitors), ..Declared::default() };
    for competitor in competitors.iter().filter(|competitor| competitor.repeat == 1) {
        terms(competitor, files, &mut declared.tool_notes);
    }
    for entry in manifest.get("exclusions").map(Json::items).unwrap_or_default() {
        let tool = text(entry, "name").or(text(entry, "id")).or(entry.as_str().map(String::from));
        let reason = text(entry, "reason").unwrap_or_else(|| "The manifest gives no reason.".to_owned());
        declared.exclusions.extend(tool.map(|tool| Exclusion {
            tool: Some(tool),
            reason,
            from_source: true,
            ..Exclusion::default()
        }));
    }
    let snapshot = Some(directory.path.join(MATRIX)).filter(|path| files.is_agentic() && path.is_file());
    match mapper.source.model_matrix.as_ref().or(snapshot.as_ref()) {
        Some(path) => eligibility(
            path,
            Some(path) == snapshot.as_ref(),
            &competitors,
            files,
            declared.plan.models.iter_mut().flatten(),
        )?,
        None => declared.notes.push("Model eligibility was not checked: no model matrix was given.".to_owned()),
    }
    Ok((competitors, declared))
}

fn competitor(entry: &Json<'_>) -> Option<Competitor> {
    let id = text(entry, "id").filter(|id| is_plain(id))?;
    let (provider, model) = (text(entry, "provider"), text(entry, "model"));
    let key = entry.get("model").and_then(Json::as_str).map(|model| match &provider {
        Some(provider) => format!("{id}:{provider}/{model}"),
        None => format!("{id}:{model}"),
    });
    let version =
        text(entry, "pin.value").map(|value| match (text(entry, "pin.kind"), text(entry, "pin.access_date")) {
            (Some(kind), Some(date)) if kind == "endpoint-date" => format!("{value} as of {date}"),
            _ => value,
        });
    let tool = text(entry, "name").unwrap_or_else(|| without_model(&id, model.as_deref(), provider.as_deref()));
    Some(Competitor {
        system: id.clone(),
        repeat: 1,
        id,
        in_manifest: true,
        entry: entry.clone().into_owned(),
        tool,
        model,
        version,
        key,
        cell: (None, None),
    })
}

/// `docs-vendor-gpt-4.1` is `docs`, whichever punctuation the id uses.
fn without_model(id: &str, model: Option<&str>, provider: Option<&str>) -> String {
    let plain = |text: &str| text.to_ascii_lowercase().replace(['_', '.', '/', ':', ' '], "-");
    let Some(model) = model else { return id.to_owned() };
    let short = model.rsplit('/').next().unwrap_or(model);
    let padded = format!("-{}-", plain(id));
    for part in [format!("{}-{model}", provider.unwrap_or_default()), model.to_owned(), short.to_owned()] {
        if let Some(at) = padded.rfind(&format!("-{}-", plain(&part))) {
            let rest = [&id[..at], id.get(at + part.len() + 1..).unwrap_or_default()].concat();
            let rest = rest.trim_matches(['-', '_', '.']);
            return if rest.is_empty() { id } else { rest }.to_owned();
        }
    }
    id.to_owned()
}

fn name_cells(competitors: &mut [Competitor], directory: &Found, mapper: &Mapper<'_>) -> Result<()> {
    let manifest = directory.path.join(MANIFEST);
    let ids = || competitors.iter().map(|competitor| competitor.system.as_str());
    if let Some(unknown) = mapper.source.competitors.keys().find(|id| !ids().any(|known| known == *id)) {
        return Err(Fatal::new(
            format!("the config names the competitor `{unknown}`, which is not here"),
            suggest(unknown, ids()),
        )
        .at(manifest.display(), None));
    }
    let mut providers: HashMap<String, Vec<String>> = HashMap::default();
    for competitor in competitors.iter() {
        if let (Some(model), Some(provider)) = (&competitor.model, competitor.text("provider")) {
            let known = providers.entry(model.clone()).or_default();
            if !known.contains(&provider) {
                known.push(provider);
            }
        }
    }
    let mut cells = HashMap::default();
    for competitor in competitors {
        let shared = |model: &&String| providers.get(*model).is_some_and(|known| known.len() > 1);
        if let (Some(model), Some(provider)) = (competitor.model.as_ref().filter(shared), competitor.text("provider")) {
            competitor.model = Some(format!("{provider}/{model}"));
        }
        if let Some(named) = mapper.source.competitors.get(&competitor.system) {
            competitor.tool = named.tool.clone().unwrap_or(competitor.tool.clone());
            competitor.model = named.model.clone().or(competitor.model.take());
        }
        let mut cell = mapper.identify(&competitor.fields(), &Provenance::of(directory));
        if competitor.text("model").or(competitor.text("name")).is_none() && cell.0.as_ref() == Some(&competitor.id) {
            competitor.tool = without_model(&competitor.id, cell.1.as_deref(), competitor.text("provider").as_deref());
            cell = mapper.identify(&competitor.fields(), &Provenance::of(directory));
        }
        if let (Some(tool), Some(model)) = &cell
            && let Some(other) = cells.insert((cell.clone(), competitor.repeat), competitor.system.clone())
        {
            let id = &competitor.system;
            let cause = format!("the competitors `{other}` and `{id}` would both be {tool} with {model}");
            let remedy = format!(
                "Give them different names, or add to the source: competitors = {{ \"{id}\" = {{ tool = \"...\" }} }}"
            );
            return Err(Fatal::new(cause, remedy).at(manifest.display(), None));
        }
        competitor.cell = cell;
    }
    Ok(())
}

fn plan(competitors: &[Competitor]) -> DraftPlan {
    let (mut tools, mut models): (Vec<Tool>, Vec<Model>) = (Vec::new(), Vec::new());
    let mut baseline = None;
    for competitor in competitors {
        let (Some(tool), model) = &competitor.cell else { continue };
        match tools.iter_mut().find(|known| known.id == *tool) {
            // Pins that differ between models are reported from the records.
            Some(known) => {
                known.version = known.version.take().filter(|version| Some(version) == competitor.version.as_ref())
            }
            None => tools.push(Tool { version: competitor.version.clone(), ..Tool::new(tool) }),
        }
        if let Some(model) = model.as_ref().filter(|model| !models.iter().any(|known| known.id == **model)) {
            models.push(Model { provider: competitor.text("provider"), ..Model::new(model) });
        }
        if competitor.has_no_tool() {
            baseline.get_or_insert(tool.clone());
        }
    }
    DraftPlan {
        tools: Some(tools).filter(|all| !all.is_empty()),
        models: Some(models).filter(|all| !all.is_empty()),
        baseline,
        repeats: competitors.iter().map(|competitor| competitor.repeat).max(),
        ..DraftPlan::default()
    }
}

fn terms(competitor: &Competitor, files: &mut RunFiles, notes: &mut Vec<ToolNote>) {
    let Some(tool) = &competitor.cell.0 else { return };
    let mut report = |notice: Notice<'static>| files.report(notice.about(competitor.scope()), MANIFEST);
    let mut note = |note: String, qualifies: bool| {
        let note = ToolNote { tool: tool.clone(), note, qualifies };
        if !notes.contains(&note) {
            notes.push(note);
        }
    };
    if competitor.cell.1.is_none() {
        let id = &competitor.id;
        let remedy = format!(
            "Name it in the source: set = {{ model = \"...\" }}, or competitors = {{ \"{id}\" = {{ model = \"...\" }} }}"
        );
        report(Notice::new(Code::InvalidRecord, format!("the competitor `{id}` has no model")).remedy(remedy));
    }
    if let Some(verdict) = competitor.text("terms_check.verdict") {
        let permission = competitor.text("terms_check.permission");
        let permitted = permission.as_deref().is_some_and(|given| {
            ["obtained", "granted", "yes", "true"].iter().any(|word| given.to_ascii_lowercase().starts_with(word))
        });
        match verdict.as_str() {
            _ if permitted => {}
            "permitted" => {}
            forbidden if forbidden.starts_with("forbidden") => {
                report(Notice::new(Code::TermsForbid, "its terms forbid benchmarking, and permission was not obtained"))
            }
            _ => report(Notice::new(Code::TermsUnclear, "its terms may not allow benchmarking")),
        }
        let checked =
            competitor.text("terms_check.checked_on").map(|date| format!(", checked {date}")).unwrap_or_default();
        let permission = permission.map(|given| format!("; permission {given}")).unwrap_or_default();
        note(format!("Terms: {verdict}{checked}{permission}."), false);
    }
    if competitor.text("eligibility.status").as_deref() == Some("excluded") {
        report(Notice::new(Code::IneligibleTool, "the manifest marks it as excluded, yet it was run"));
    }
    if let Some(conditions) = competitor.entry.path("eligibility.conditions") {
        let each = conditions.items().iter().chain([conditions]).filter_map(Json::as_str);
        each.for_each(|condition| note(condition.trim().to_owned(), true));
    }
    if competitor.text("answer_generation").as_deref() == Some("llm") {
        note("It generates its answers with a model of its own, rather than retrieving them.".to_owned(), true);
    }
}

#[derive(Deserialize)]
struct Matrix {
    model_families: Vec<Family>,
}

#[derive(Deserialize)]
struct Family {
    provider: Option<String>,
    model_id: String,
    headline_eligible: bool,
    headline_ineligibility_reason: Option<String>,
}

fn eligibility<'m>(
    path: &Path,
    is_snapshot: bool,
    competitors: &[Competitor],
    files: &mut RunFiles,
    models: impl Iterator<Item = &'m mut Model>,
) -> Result<()> {
    // The snapshot is among the files that were read already.
    let text = if is_snapshot { read_text(path) } else { files.text_at(path, paths::name_of(path)) };
    let matrix = text.and_then(|text| from_yaml::<Matrix>(&text));
    let families =
        matrix.map_err(|error| error.fatal(path.display(), "Name the harness's model matrix."))?.model_families;
    for model in models {
        let listed = competitors.iter().filter(|c| c.cell.1.as_ref() == Some(&model.id)).find_map(|c| c.text("model"));
        let id = listed.unwrap_or_else(|| model.id.clone());
        let same_provider = |family: &Family| model.provider.is_none() || family.provider == model.provider;
        model.ineligible = match families.iter().find(|family| family.model_id == id && same_provider(family)) {
            Some(family) if family.headline_eligible => None,
            Some(family) => Some(
                family.headline_ineligibility_reason.clone().unwrap_or_else(|| "The model matrix says so.".to_owned()),
            ),
            None => Some("It is not in the model matrix.".to_owned()),
        };
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::without_model;

    #[test]
    fn an_id_loses_its_models_part() {
        assert_eq!(without_model("tool-a-model-x", Some("model-x"), Some("vendor")), "tool-a");
        assert_eq!(without_model("docs_acme_big-4.1", Some("big-4.1"), Some("acme")), "docs");
        assert_eq!(without_model("big-4-1.docs", Some("lab/Big-4.1"), None), "docs");
        assert_eq!(without_model("docs-model-xl", Some("model-x"), None), "docs-model-xl");
        assert_eq!(without_model("model-x", Some("model-x"), None), "model-x");
    }
}
