//! What a results file says of its model, and of the conditions that a task ran under.

use crate::input::harness::arguments::{is_compared, is_of_serving};
use crate::input::harness::conditions::Condition;
use crate::input::harness::values::{is_private, plain, without_addresses};
use crate::json::Json;

/// A task's labels, and where its documents lie, which their hashes stand for. Every other setting is compared.
const HARMLESS: [&str; 12] = [
    "task",
    "task_alias",
    "tag",
    "group",
    "group_alias",
    "dataset_path",
    "dataset_name",
    "dataset_kwargs",
    "custom_dataset",
    "unsafe_code",
    "should_decontaminate",
    "doc_to_decontamination_query",
];
/// Each is compared in a way of its own.
const APART: [&str; 8] = [
    "num_fewshot",
    "fewshot_split",
    "fewshot_config",
    "generation_kwargs",
    "repeats",
    "metadata",
    "filter_list",
    "metric_list",
];
const MOST_TOKENS: &str = "max_gen_toks";

/// They are written as an object, or as `key=value,key=value`.
fn arguments(results: &Json<'_>) -> Vec<(String, String)> {
    let written = results.at("config.model_args");
    let pairs = written.as_str().unwrap_or_default().split(',').filter_map(|pair| pair.split_once('='));
    let listed = pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()));
    let all = listed.chain(written.entries().iter().map(|(key, value)| (key.to_string(), plain(value))));
    // Python's `True` in the one form is `true` in the other.
    let alike = |value: String| if matches!(&*value, "True" | "False") { value.to_lowercase() } else { value };
    all.filter(|(key, _)| !is_of_serving(key)).map(|(key, value)| (key, alike(value))).collect()
}

pub fn model_traits(results: &Json<'_>) -> Vec<(String, String)> {
    arguments(results).into_iter().filter(|(key, _)| !is_private(key)).collect()
}

/// Those that come from the model's arguments, and so are the same for each task of a group.
pub fn of_model(results: &Json<'_>, config: &Json<'_>) -> Vec<Condition> {
    let set = arguments(results).into_iter().filter(|(_, value)| !matches!(&**value, "None" | "null" | "auto"));
    let set = Json::Object(set.map(|(key, value)| (key.into(), value.into())).collect());
    let is_apart =
        |key: &str, value: &Json<'_>| key == MOST_TOKENS || !is_compared(key) || value.as_str() == Some("{}");
    let mut all = vec![Condition::of_section("model_args.", &set, is_apart).unless_named()];
    // A commit may change only the model's card, so another one is told, and does not block.
    let commit = Some(results.at("config.model_sha")).filter(|it| it.as_str().is_some_and(|sha| !sha.is_empty()));
    all.extend(commit.map(|commit| Condition::of_run("model_sha", commit).within_its_model()));
    // The task's own limit comes before the model's.
    let generates = config.at("output_type").as_str().is_none_or(|kind| kind == "generate_until");
    if generates && config.at("generation_kwargs").at(MOST_TOKENS).is_null() {
        all.push(Condition::of_run("model_args.max_gen_toks", set.at(MOST_TOKENS)).unless_named_by(MOST_TOKENS));
    }
    all
}

pub fn of_task(results: &Json<'_>, config: &Json<'_>, shots: usize) -> Vec<Condition> {
    let config = without_addresses(config);
    let generation = config.at("generation_kwargs").entries().iter();
    let rest = generation.filter(|(key, _)| key != "temperature" && key != MOST_TOKENS).cloned().collect();
    // Each model has a template of its own, so only its use is compared.
    let templated = !results.at("chat_template_sha").is_null();
    let mut all = vec![
        Condition::of_run("generation_kwargs", &Json::Object(rest)),
        Condition::of_run("apply_chat_template", &Json::Bool(templated)),
        // These two name the tool, unless the config does.
        Condition::of_text("system_instruction", &plain(results.at("system_instruction_sha"))).within_its_tool(),
        Condition::of_run("num_fewshot", &Json::Int(shots as i64)).within_its_tool(),
        Condition::of_run("repeats", config.at("repeats")),
        Condition::of_grading("task version", config.at("metadata.version")),
        Condition::of_grading("filter_list", config.at("filter_list")),
        Condition::of_grading("metric_list", config.at("metric_list")),
        Condition::of_section("", &config, |key, _| HARMLESS.contains(&key) || APART.contains(&key)).for_all_models(),
    ];
    if shots > 0 {
        // Newer versions fill this section with the task's own settings, and name a function whose source the task gives.
        let is_filled = |key: &str, value: &Json<'_>| {
            let own = config.at(key);
            let is_function = value.as_str().is_some_and(|text| text.starts_with("<function"));
            key == "split" || value == own || (is_function && !own.is_null()) || value.as_str() == Some("default")
        };
        let examples = config.at("fewshot_config");
        all.push(Condition::of_section("fewshot_config.", examples, is_filled));
        all.push(Condition::of_run("fewshot_split", examples.at("split").or(config.at("fewshot_split"))));
        let seed = Some(results.at("config.fewshot_seed")).filter(|seed| !seed.is_null());
        all.extend(seed.map(|seed| Condition::of_run("fewshot_seed", seed)));
        all.extend(templated.then(|| Condition::of_run("fewshot_as_multiturn", results.at("fewshot_as_multiturn"))));
    }
    all
}
