//! What a trial's config says of its tool, and of the conditions that it ran under.

use std::collections::BTreeSet;

use crate::input::harness::conditions::{Condition, words};
use crate::input::harness::log::Origin;
use crate::input::harness::names;
use crate::input::harness::values::{hash, is_private, plain};
use crate::json::Json;
use crate::secret::mask;

/// Ids, paths, concurrency, housekeeping, and how the model is reached. Every other setting is compared.
const HARMLESS: [&str; 22] = [
    "schema_version",
    "task",
    "trial_name",
    "trials_dir",
    "job_id",
    "source_trial",
    "artifacts",
    "environment_build_timeout_multiplier",
    "agent.n_concurrent",
    "agent.concurrency_group",
    "agent.include_logs",
    "agent.exclude_logs",
    "agent.base_url",
    "agent.model_api_key_name",
    "agent.model_api_format",
    "agent.skip_model_parsing",
    "environment.force_build",
    "environment.delete",
    "environment.stream",
    "environment.suppress_override_warnings",
    "verifier.include_logs",
    "verifier.exclude_logs",
];
/// These name the tool or the model, and are compared as traits.
const NAMING: [&str; 7] = [
    "agent.name",
    "agent.model_name",
    "agent.import_path",
    "agent.skills",
    "agent.mcp_servers",
    "extra_instructions",
    "extra_instruction_paths",
];
const SECTIONS: [&str; 5] = ["agent", "environment", "verifier", "kwargs", "env"];
const GRADING: [&str; 2] = ["verifier_timeout_multiplier", "override_error_policy"];
/// The arguments that mean the same to every agent. The others are compared only between jobs of one agent.
const SHARED: [&str; 3] = ["max_turns", "reasoning_effort", "temperature"];
const INSTRUCTIONS: &str = "instructions";

/// What the agent was given to work with makes it another tool.
pub fn traits(agent: &str, config: &Json<'_>) -> Vec<(String, String)> {
    let given = |key: &str| {
        let each = config.at("agent").at(key).items().iter().map(|item| plain(item.at("name").or(item)));
        let names: BTreeSet<String> = each.map(|name| names::without_paths(&name)).collect();
        (!names.is_empty()).then(|| (key.to_owned(), Vec::from_iter(names).join("+")))
    };
    let agent = (names::AGENT.to_owned(), agent.to_owned());
    [Some(agent), given("skills"), given("mcp_servers")].into_iter().flatten().collect()
}

/// These may follow the model, and so name a tool only where one agent and model had two values.
pub fn minor_traits(config: &Json<'_>) -> Vec<(String, String)> {
    let arguments = config.at("agent.kwargs").entries().iter().chain(config.at("agent.env").entries());
    let public = arguments.filter(|(key, value)| !value.is_null() && !is_private(key));
    let mut all: Vec<_> = public.map(|(key, value)| (key.to_string(), plain(value))).collect();
    all.extend(config.at("agent.import_path").as_str().map(|path| ("import_path".to_owned(), path.to_owned())));
    all.extend(instructions(config).map(|digest| (INSTRUCTIONS.to_owned(), digest)));
    all
}

fn instructions(config: &Json<'_>) -> Option<String> {
    let more = ["extra_instructions", "extra_instruction_paths"].into_iter().flat_map(|key| config.at(key).items());
    let text: String = more.map(|item| names::without_paths(&plain(item))).collect();
    (!text.is_empty()).then(|| format!("{:06x}", hash(&text) >> 40))
}

/// Whether the trial's lock adds anything to its config.
pub fn needs_lock(config: &Json<'_>) -> bool {
    !config.at("source_trial").is_null()
        || ["agent.skills", "extra_instruction_paths"].iter().any(|key| !config.at(key).items().is_empty())
}

/// Masking keeps another user's home folder, or a new key in a URL, from making another tool.
pub fn origins(config: &Json<'_>, lock: &Json<'_>) -> Vec<Origin> {
    let each = |list: &Json<'_>, text: &dyn Fn(&Json<'_>) -> String| {
        Vec::from_iter(BTreeSet::from_iter(list.items().iter().map(|item| mask(&text(item)).into_owned())))
    };
    let places = |key: &str| each(config.at(key), &|item| plain(item.at("name").or(item)));
    let digest = |texts: Vec<String>| (!texts.is_empty()).then(|| hash(&texts.join("\n")));
    let locked = |key: &str| digest(each(lock.at(key), &|item| plain(item.at("digest"))));
    let server = |server: &Json<'_>| {
        let given = server.entries().iter().filter(|(_, value)| !is_unset(value));
        words(&Json::Object(given.cloned().collect()))
    };
    let servers = digest(each(config.at("agent.mcp_servers"), &server));
    let files = Vec::from_iter(instructions(config).into_iter().chain(places("extra_instruction_paths")));
    let mut all = vec![
        Origin { key: "skills", places: places("agent.skills"), digest: locked("skills") },
        Origin { key: "mcp_servers", places: places("agent.mcp_servers"), digest: servers },
        Origin { key: INSTRUCTIONS, places: files, digest: locked("extra_instructions") },
    ];
    all.retain(|origin| !origin.places.is_empty());
    all
}

/// What Harbor writes for one of its own settings that was left alone. A version before that setting writes nothing.
fn is_unset(value: &Json<'_>) -> bool {
    matches!(&*words(value), "false" | "auto" | "[]" | "{}")
}

pub fn conditions(result: &Json<'_>, task: &str) -> Vec<Condition> {
    let config = result.at("config");
    let mut all = if config.is_null() { Vec::new() } else { of_config(config, &plain(result.at("agent_info.name"))) };
    // With a skill or a server for the tool, the agent's version is a condition of the comparison.
    if let Some(version) = result.at("agent_info.version").as_str().filter(|it| !matches!(*it, "" | "unknown")) {
        let condition = Condition::of_run("agent_info.version", &version.into()).unless_named_by("version");
        all.push(condition.in_part(&plain(result.at("agent_info.name"))));
    }
    let checksum = result.at("task_checksum").as_str().map(|sum| sum.chars().take(8).collect::<String>());
    all.extend(checksum.map(|sum| Condition::of_grading("task_checksum", &sum.into()).for_prompt(task)));
    all
}

fn of_config(config: &Json<'_>, agent: &str) -> Vec<Condition> {
    let harbors = |prefix: &str, section: &Json<'_>| {
        Condition::of_section(prefix, section, |key, value| {
            let name = format!("{prefix}{key}");
            let is_listed = [&HARMLESS[..], &NAMING, &GRADING].iter().any(|names| names.contains(&&*name));
            is_listed || SECTIONS.contains(&key) || is_unset(value)
        })
    };
    let users = |name: &str| Condition::of_section(&format!("{name}."), config.at(name), |_, _| false);
    let agents = |name: &str| {
        let is_apart = |key: &str, _: &Json<'_>| {
            let is_endpoint = ["base_url", "api_base"].iter().any(|end| key.to_ascii_lowercase().ends_with(end));
            // The version is a field of the record.
            is_endpoint || SHARED.contains(&key) || matches!(key, "version" | "model_info")
        };
        Condition::of_section(&format!("{name}."), config.at(name), is_apart).unless_named().in_part(agent)
    };
    let class = Condition::of_run("agent.import_path", config.at("agent.import_path"));
    let mut all = vec![
        harbors("", config),
        Condition::of_run("extra_instructions", &instructions(config).into()).unless_named_by(INSTRUCTIONS),
        harbors("agent.", config.at("agent")),
        class.unless_named_by("import_path").in_part(agent),
        agents("agent.kwargs"),
        agents("agent.env"),
        harbors("environment.", config.at("environment")),
        users("environment.kwargs"),
        users("environment.env"),
        Condition::of_section("", config, |key, _| !GRADING.contains(&key)).for_all_models(),
        harbors("verifier.", config.at("verifier")).for_all_models(),
        users("verifier.kwargs").for_all_models(),
        users("verifier.env").for_all_models(),
    ];
    let arguments = config.at("agent.kwargs");
    all.extend(SHARED.map(|key| Condition::of_run(&format!("agent.kwargs.{key}"), arguments.at(key))));
    all
}
