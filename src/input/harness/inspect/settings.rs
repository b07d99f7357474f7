//! What a log's header says of its tool, and of the conditions that it ran under.

use std::collections::BTreeMap;

use regex::Regex;

use super::given::without_ids;
use super::tally::{Census, Sampling};
use crate::input::harness::arguments::{is_compared, weight_arguments};
use crate::input::harness::conditions::{Condition, words};
use crate::input::harness::log::Weights;
use crate::input::harness::names;
use crate::input::harness::values::{is_private, owned, plain, without_addresses};
use crate::json::Json;
use crate::text::list;

/// The settings that may name a tool.
const SAMPLING: [&str; 7] =
    ["temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens", "system_message"];

/// Concurrency, caching, what is logged, and which samples ran. Every other setting is compared.
const HARMLESS: [&str; 24] = [
    "max_connections",
    "adaptive_connections",
    "max_samples",
    "max_tasks",
    "max_subprocesses",
    "max_sandboxes",
    "max_dataset_memory",
    "cache",
    "cache_prompt",
    "seed",
    "logprobs",
    "top_logprobs",
    "prompt_logprobs",
    "reasoning_summary",
    "score_display",
    "notification",
    "acp_server",
    "sandbox_cleanup",
    "sandbox_prebuilt",
    "limit",
    "sample_id",
    "sample_shuffle",
    "epochs",
    "epochs_reducer",
];
/// Each is compared in a way of its own, or shows in the samples.
const APART: [&str; 7] = [
    "temperature",
    "max_tokens",
    "system_message",
    "fallback_models",
    "fail_on_error",
    "continue_on_fail",
    "score_on_error",
];

/// The task's setting comes before the model's.
pub fn generation<'j, 'a>(header: &'j Json<'a>, key: &str) -> &'j Json<'a> {
    header.at("plan.config").at(key).or(header.at("eval.model_generate_config").at(key))
}

pub fn traits(eval: &Json<'_>, task: &str) -> Vec<(String, String)> {
    let mut traits = vec![("task".to_owned(), task.to_owned())];
    traits.extend(eval.at("solver").as_str().map(|solver| ("solver".to_owned(), solver.to_owned())));
    for (key, value) in eval.at("task_args").entries().iter().chain(eval.at("solver_args").entries()) {
        let taken = traits.iter().any(|(known, _)| known == key);
        traits.push((if taken { format!("args.{key}") } else { key.to_string() }, plain(value)));
    }
    traits
}

pub fn minor_traits(header: &Json<'_>) -> Vec<(String, String)> {
    let set = SAMPLING.iter().map(|key| (key, generation(header, key))).filter(|(_, value)| !value.is_null());
    let steps = Vec::from_iter(header.at("plan.steps").items().iter().map(|step| plain(step.at("solver"))));
    let sampling = set.map(|(key, value)| (key.to_string(), plain(value)));
    sampling.chain([("steps".to_owned(), steps.join("+"))]).chain(step_traits(header)).collect()
}

/// The tools that the solver's steps were given, and their other arguments.
fn step_traits(header: &Json<'_>) -> Vec<(String, String)> {
    let (mut tools, mut traits) = (Vec::new(), Vec::new());
    for step in header.at("plan.steps").items() {
        tool_names(step.at("params"), &mut tools);
        let arguments = step.at("params").entries().iter().filter(|(key, value)| !value.is_null() && !is_private(key));
        let named = arguments.map(|(key, value)| (format!("{}.{key}", plain(step.at("solver"))), plain(value)));
        // A function is written with its address in memory, which differs from run to run.
        traits.extend(named.filter(|(_, value)| !value.contains(" at 0x")));
    }
    tools.sort();
    tools.dedup();
    traits.insert(0, ("tools".to_owned(), if tools.is_empty() { "no tools".to_owned() } else { tools.join("+") }));
    traits
}

fn tool_names(value: &Json<'_>, names: &mut Vec<String>) {
    if value.at("type").as_str() == Some("tool") {
        return names.push(plain(value.at("name")));
    }
    let within = value.items().iter().chain(value.entries().iter().map(|(_, value)| value));
    within.for_each(|value| tool_names(value, names));
}

pub fn weights(eval: &Json<'_>, tally: &Census) -> Weights {
    let arguments = eval.at("model_args").entries().iter().map(|(key, value)| (key.to_string(), plain(value)));
    let served = (!tally.served_by.is_empty()).then(|| list(&tally.served_by, usize::MAX));
    Weights { served, arguments: weight_arguments(arguments) }
}

/// Each with the name of its scores. Inspect numbers the further ones of a kind from 1.
fn scorers<'j>(eval: &'j Json<'_>) -> impl Iterator<Item = (String, &'j Json<'j>)> {
    let mut seen = BTreeMap::new();
    eval.at("scorers").items().iter().map(move |scorer| {
        let name = plain(scorer.at("name"));
        let earlier = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0_usize);
        (if earlier == 0 { name } else { format!("{name}{earlier}") }, scorer)
    })
}

/// By scorer that is made of several: the pattern of a grade, for each of Inspect's own graders among them.
pub fn panels(eval: &Json<'_>) -> BTreeMap<String, Vec<Regex>> {
    let panel = |(name, scorer): (String, &Json<'_>)| {
        let all = graders(eval, scorer.at("name"), scorer.at("options"));
        // A grader that stands alone says itself that it gave no grade.
        (all.len() > usize::from(is_grader(scorer.at("name")))).then_some((name, all))
    };
    scorers(eval).filter_map(panel).collect()
}

fn is_grader(name: &Json<'_>) -> bool {
    plain(name).contains("model_graded_")
}

/// Of a scorer and those among its options, as in `multi_scorer` and `cascade`.
fn graders(eval: &Json<'_>, name: &Json<'_>, options: &Json<'_>) -> Vec<Regex> {
    if !is_grader(name) {
        let parts = options.entries().iter().flat_map(|(_, value)| value.items().iter().chain([value]));
        return parts.flat_map(|part| graders(eval, part.at("name"), part.at("params"))).collect();
    }
    let in_role = eval.at("model_roles").at(options.at("model_role").as_str().unwrap_or("grader"));
    let grade = Regex::new(options.at("grade_pattern").as_str().unwrap_or("(?i)GRADE[* ]*:"));
    grade.map_or(Vec::new(), |grade| vec![grade; options.at("model").or(in_role).items().len().max(1)])
}

pub fn conditions(header: &Json<'_>, tally: &Census) -> Vec<Condition> {
    let eval = header.at("eval");
    let arguments = without_addresses(eval.at("model_args"));
    let mut all = vec![of_run(header), Condition::of_section("model_args.", &arguments, |key, _| !is_compared(key))];
    all.extend(of_tool(header).into_iter().chain([updates(header)]));
    let version = Some(eval.at("task_version")).filter(|version| !version.is_null());
    all.extend(version.map(|version| Condition::of_grading("task_version", version).in_part(&plain(eval.at("task")))));
    for (id, given) in &tally.conditions {
        all.extend(given.iter().map(|it| it.clone().for_prompt(id)));
    }
    for (name, scorer) in scorers(eval) {
        all.push(Condition::of_grading(&format!("scorer {name}"), scorer.at("options")));
    }
    // With no grader named, each model grades itself, which only the calls show.
    if !tally.graders.is_empty() {
        all.push(Condition::of_grading("grader", &list(&tally.graders, usize::MAX).into()));
    }
    // A provider fills in limits of its own, so these are compared only between the calls to one model.
    let [solving, grading] = &tally.sampling;
    let own = of_calls("the calls' ", solving, |key| generation(header, key));
    all.extend(own.map(|it| it.in_part(&plain(eval.at("model")))));
    let theirs = of_calls("the grader's ", grading, |_| &Json::Null);
    all.extend(theirs.map(|it| it.for_all_models().in_part(&list(&tally.graders, usize::MAX))));
    let [solving, grading] = &tally.wording;
    all.extend(solving.condition("the prompt's wording").map(Condition::within_its_tool));
    all.extend(grading.condition("the grader's wording").map(Condition::for_all_models));
    for (role, played) in eval.at("model_roles").entries() {
        let cast = |it: &Json<'_>| Json::object([("model", owned(it.at("model"))), ("config", owned(it.at("config")))]);
        let by = if played.items().is_empty() {
            cast(played)
        } else {
            Json::List(played.items().iter().map(cast).collect())
        };
        let named_above = played.at("model").as_str().is_some_and(|model| tally.graders.contains(model));
        all.push(match named_above {
            true => Condition::of_grading(&format!("{role} config"), played.at("config")),
            false => Condition::of_run(&format!("role {role}"), &by),
        });
    }
    all
}

/// What calls were given, other than what the header has `stated`.
fn of_calls<'j>(prefix: &str, sampling: &Sampling, stated: impl Fn(&str) -> &'j Json<'j>) -> Option<Condition> {
    let other = sampling.as_ref()?.iter().filter_map(|(&key, values)| {
        let values = Vec::from_iter(values.iter().filter(|value| **value != plain(stated(key))));
        (!values.is_empty()).then(|| (key.into(), list(values, usize::MAX).into()))
    });
    Some(Condition::of_section(prefix, &Json::Object(other.collect()), |_, _| false))
}

/// The limits and the sampling.
fn of_run(header: &Json<'_>) -> Condition {
    let of_task = header.at("plan.config");
    let of_model = header.at("eval.model_generate_config").entries().iter();
    let set = of_task.entries().iter().chain(of_model.filter(|(key, _)| of_task.at(key).is_null()));
    let all = Json::Object(set.chain(header.at("eval.config").entries()).cloned().collect());
    Condition::of_section("", &all, |key, _| is_harmless(key) || APART.contains(&key))
}

fn is_harmless(key: &str) -> bool {
    key.starts_with("log_") || HARMLESS.contains(&key)
}

/// The values that `inspect ctl` gave to each setting while the task ran.
fn updates(header: &Json<'_>) -> Condition {
    let changes = header.at("config_updates").items().iter().flat_map(|update| update.at("changes").items());
    let mut values: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for change in changes.filter(|change| change.at("config").as_str() != Some("concurrency")) {
        values.entry(plain(change.at("name"))).or_default().push(words(change.at("value")));
    }
    let all = Json::Object(values.into_iter().map(|(key, values)| (key.into(), values.join(", ").into())).collect());
    Condition::of_section("config_updates.", &all, |key, _| is_harmless(key))
}

/// A config can give one name to logs with other arguments, and a solver can be edited between two runs.
fn of_tool(header: &Json<'_>) -> [Condition; 4] {
    let eval = header.at("eval");
    let given = [eval.at("task_args"), eval.at("solver_args")];
    let is_given = |value: &Json<'_>| given.iter().flat_map(|it| it.entries()).any(|(_, own)| own == value);
    let step = |step: &Json<'_>| {
        let own = Json::Object(step.at("params").entries().iter().filter(|(_, it)| !is_given(it)).cloned().collect());
        format!("{} {}", plain(step.at("solver")), words(&without_ids(&without_addresses(&own))))
    };
    let steps = Vec::from_iter(header.at("plan.steps").items().iter().map(step)).join("\n");
    let arguments = |name: &str| Condition::of_section(&format!("{name}."), eval.at(name), |key, _| key == "seed");
    [
        arguments("task_args"),
        arguments("solver_args"),
        Condition::of_text("plan.steps", &names::without_paths(&steps)),
        Condition::of_text("system_message", &plain(generation(header, "system_message"))),
    ]
    .map(Condition::within_its_tool)
}
