//! An agent's calls and last message, from its trajectory in Harbor's interchange format, ATIF.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::error::ReadError;
use crate::input::Found;
use crate::input::harness::log::Fields;
use crate::input::harness::tree;
use crate::input::harness::values::{document, fields, owned};
use crate::input::mapping::is_an_outage;
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::paths;

/// The trajectory, and those that continue it after its context was summarised.
pub fn files(trial: &Found) -> Vec<Found> {
    let folder = tree::within(trial, "agent");
    let Some(first) = tree::file(&folder, &["trajectory.json"]) else { return Vec::new() };
    let further = (1..).map_while(|number| tree::file(&folder, &[&format!("trajectory.cont-{number}.json")]));
    std::iter::once(first).chain(further).collect()
}

/// What the calls returned is left out, but for an outage: it is the bulk of a job, and holds the secrets that tasks plant.
pub fn read(files: &[PathBuf]) -> Result<Fields<'static>, ReadError> {
    let (mut calls, mut output) = (Vec::new(), Json::Null);
    for path in files {
        let within =
            |error: ReadError| ReadError::new(format!("in agent/{}: {}", paths::name_of(path), error.cause), None);
        let trajectory = document(path).map_err(within)?;
        // Some agents keep a file of that name in a format of their own.
        let Json::List(steps) = trajectory.at("steps") else { return Ok(Vec::new()) };
        if !trajectory.at("schema_version").as_str().is_some_and(|version| version.starts_with("ATIF")) {
            return Ok(Vec::new());
        }
        for step in steps.iter().filter(is_own) {
            let call = |call: &Json<'_>| {
                Json::Object(fields([
                    ("name", owned(call.at("function_name"))),
                    ("arguments", owned(call.at("arguments"))),
                    (
                        "result",
                        result(call, step)
                            .and_then(|it| it.at("content").as_str())
                            .filter(|it| is_an_outage(it))
                            .map(|it| excerpt(it, 120))
                            .into(),
                    ),
                    ("is_error", has_failed(call, step).map_or(Json::Null, Json::Bool)),
                ]))
            };
            calls.extend(step.at("tool_calls").items().iter().map(call));
            if let Some(message) = step.at("message").as_str().filter(|message| !message.is_empty()) {
                output = message.to_owned().into();
            }
        }
    }
    Ok(fields([("tool_calls", (!files.is_empty()).then_some(Json::List(calls)).into()), ("output", output)]))
}

fn is_own(step: &&Json<'_>) -> bool {
    step.at("source").as_str() == Some("agent") && step.at("is_copied_context").as_bool() != Some(true)
}

/// Earlier versions say so on the step, which then has one call.
fn has_failed(call: &Json<'_>, step: &Json<'_>) -> Option<bool> {
    let flag = |of: &Json<'_>| of.at("extra.tool_result_is_error").or(of.at("extra.is_error")).as_bool();
    result(call, step).and_then(flag).or(flag(step).filter(|_| step.at("tool_calls").items().len() == 1))
}

fn result<'s>(call: &Json<'_>, step: &'s Json<'s>) -> Option<&'s Json<'s>> {
    step.at("observation.results").items().iter().find(|result| result.at("source_call_id") == call.at("tool_call_id"))
}

/// How many steps each model took, of those that the agent names. [`read`] reports a file that is broken.
pub fn steps_by_model(files: &[Found]) -> BTreeMap<Option<String>, usize> {
    let mut models = BTreeMap::new();
    for trajectory in files.iter().filter_map(|file| document(&file.path).ok()) {
        let is_delegated = |step: &&Json<'_>| step.at("extra.is_sidechain").as_bool() == Some(true);
        let steps = trajectory.at("steps").items().iter().filter(|step| is_own(step) && !is_delegated(step));
        // An agent may write a step itself, with no model behind it.
        for name in steps.map(|step| step.at("model_name").as_str()).filter(|name| *name != Some("<synthetic>")) {
            *models.entry(name.filter(|name| !matches!(*name, "" | "unknown")).map(String::from)).or_default() += 1;
        }
    }
    models
}

/// A step has the maker's name for a model. A job has that of its host, which ends in the same words, in any order.
pub fn is_short_for(model: &str, named: &str) -> bool {
    let parts = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
        // Any other tag, such as `:70b`, is part of the model's name.
        let name =
            ["-v1:0", "-v2:0", ":free", ":latest"].iter().find_map(|tag| name.strip_suffix(tag)).unwrap_or(&name);
        let words = name.trim_end_matches("-0").split(|c: char| !c.is_alphanumeric()).map(String::from);
        words.partition::<Vec<_>, _>(|word| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let ((date, mut own), (named_date, words)) = (parts(model), parts(named));
    let mut last = words[words.len().saturating_sub(own.len())..].to_vec();
    own.sort();
    last.sort();
    own == last && (date == named_date || date.is_empty() || named_date.is_empty())
}
