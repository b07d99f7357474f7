//! The conditions under which each column ran and each test was graded.

use std::collections::{BTreeMap, BTreeSet};

use super::grading::ran_out_of_time;
use super::providers::{model_in, served_by};
use super::row::{Ending, ending};
use crate::input::harness::conditions::Condition;
use crate::input::harness::log::LogCell;
use crate::input::harness::values::{plain, sampling, whole};
use crate::json::Json;

const SAMPLING: [&str; 10] = [
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "reasoning_effort",
    "reasoning",
    "thinking",
    "verbosity",
    "generationConfig",
];

/// Fields of a record, what makes a tool, and how the model is reached and priced.
const APART: [&str; 24] = [
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "model",
    "tools",
    "tool_choice",
    "functions",
    "mcp",
    "apiBaseUrl",
    "apiHost",
    "apiKeyEnvar",
    "apiKeyRequired",
    "organization",
    "region",
    "basePath",
    "pythonExecutable",
    "workers",
    "seed",
    "cost",
    "inputCost",
    "outputCost",
    "linkedTargetId",
];

const GRADING: [&str; 6] =
    ["assert", "threshold", "assertScoringFunction", "options.provider", "options.rubricPrompt", "options.transform"];
/// A test's options that say only when and how often it runs.
const ORDER: [&str; 3] = ["runSerially", "repeat", "bustCache"];

/// Adds its provider's settings to each cell, where the config shows them. JSON Lines hold no template or transform.
/// Gives, by column, the model that the provider's `passthrough` asks for in place of the one in its name.
pub fn add(
    cells: &mut [LogCell],
    columns: &[Json<'_>],
    rows: &[Json<'_>],
    file: &Json<'_>,
    is_lines: bool,
) -> BTreeMap<usize, String> {
    let mut replaced = BTreeMap::new();
    let providers: Vec<_> = file.at("config.providers").items().iter().map(provider).collect();
    let mut models: Vec<String> = cells.iter().map(|cell| cell.model.clone()).collect();
    models.dedup();
    let timeout = file.at("runtimeOptions.timeoutMs").or(file.at("config.evaluateOptions.timeoutMs"));
    for (at, (cell, column)) in cells.iter_mut().zip(columns).enumerate() {
        cell.conditions.push(Condition::of_run("timeoutMs", timeout));
        // Through the Node API, a row keeps only its grader's id.
        let grader =
            Condition::of_section("the grader's ", file.at("config.defaultTest.options.provider.config"), |key, _| {
                key == "basePath"
            });
        cell.conditions.extend((!is_lines).then(|| grader.for_all_models()));
        let template = Condition::of_text("the prompt's text", &plain(column.at("raw"))).within_its_tool();
        cell.conditions.extend((!is_lines).then_some(template));
        // A provider with no label may name itself otherwise than the config does, but keeps its place.
        let named: Vec<_> = providers.iter().filter(|(name, ..)| *name == plain(column.at("provider"))).collect();
        let place = models.iter().position(|model| *model == cell.model).filter(|_| models.len() == providers.len());
        let found = if let [only] = named[..] { Some(only) } else { place.map(|place| &providers[place]) };
        let Some((_, id, options)) = found else { continue };
        let config = options.at("config");
        // What a prompt's function returns is only in its rows, mixed with each test's own options.
        let own = rows.iter().filter(|row| {
            whole(row.at("promptIdx")) == Some(at) && ending(row) == Ending::Answered && !ran_out_of_time(row)
        });
        let first = own.min_by_key(|row| whole(row.at("testIdx"))).unwrap_or(&Json::Null);
        let merged = |key: &str| {
            let returned =
                Some(first.at("prompt.config").at(key)).filter(|_| first.at("testCase.options").at(key).is_null());
            returned.unwrap_or(&Json::Null).or(column.at("config").at(key)).or(config.at(key))
        };
        // `passthrough` is laid over the request.
        let setting = |key: &str| merged("passthrough").at(key).or(merged(key));
        let asked = config.at("passthrough.model").as_str();
        let other = asked.filter(|&asked| model_in(&cell.model).is_some_and(|own| own != asked));
        replaced.extend(other.map(|model| (at, model.to_owned())));
        // A label, or a name from our config, hides which model it stands for.
        cell.weights.served = setting("model").as_str().or(served_by(id)).map(String::from);
        let most = setting("max_tokens").or(setting("max_completion_tokens")).or(setting("max_output_tokens"));
        cell.fields.extend(sampling(setting("temperature"), most.or(setting("maxOutputTokens"))));
        cell.conditions.extend(SAMPLING.map(|key| Condition::of_run(key, setting(key))));
        cell.conditions.extend((!is_lines).then(|| Condition::of_run("transform", options.at("transform"))));
        // Each kind of provider has settings of its own, so the rest is compared only with its namesakes.
        let is_apart = |key: &str, _: &Json<'_>| SAMPLING.contains(&key) || APART.contains(&key);
        cell.conditions.push(Condition::of_section("config.", config, is_apart).in_part(&cell.model));
    }
    replaced
}

/// The name, id and options of a provider, written as an id, as an object, or as an object under its id.
fn provider<'j, 'a>(written: &'j Json<'a>) -> (String, String, &'j Json<'a>) {
    let (id, options) = match written.entries() {
        [(id, options @ Json::Object(_))] => (id.to_string(), options),
        _ => (plain(written.at("id").or(written)), written),
    };
    (options.at("label").as_str().unwrap_or(&id).to_owned(), id, options)
}

/// What its assertions came to, with their files read and variables filled in. A script's value may depend on the answer.
pub fn rendered<'r>(row: &'r Json<'_>) -> impl Iterator<Item = &'r str> {
    const SCRIPTS: [&str; 8] = [".js", ".cjs", ".mjs", ".ts", ".py", ".rb", "package:", "_conversation"];
    let is_fixed = |part: &&Json<'_>| {
        let value = part.at("assertion.value").as_str().unwrap_or_default();
        let is_code = |mark: &&str| value.contains(mark) && (value.starts_with("file://") || !mark.starts_with('.'));
        !SCRIPTS.iter().any(is_code)
    };
    let parts = row.at("gradingResult.componentResults").items().iter().filter(is_fixed);
    parts.filter_map(|part| part.at("metadata.renderedAssertionValue").as_str())
}

pub fn of_assertions(row: &Json<'_>, prompt: &str) -> Condition {
    let texts = BTreeSet::from_iter(rendered(row).map(|text| text.trim().replace("\r\n", "\n")));
    Condition::of_text("the text of an assertion", &format!("{texts:?}")).for_all_models().for_prompt(prompt)
}

/// All that decides the grade of an answer to this test, and its other options.
pub fn of_test(test: &Json<'_>, prompt: &str) -> Vec<Condition> {
    let is_apart = |key: &str, _: &Json<'_>| GRADING.contains(&&*format!("options.{key}")) || ORDER.contains(&key);
    let options = Condition::of_section("options.", test.at("options"), is_apart);
    let grading = GRADING.map(|key| Condition::of_grading(key, test.at(key)));
    // A script may take its answer key from there.
    let may_read = |text: String| text.contains("metadata") || text.contains("file://");
    let keys = may_read(test.at("assert").to_text())
        .then(|| Condition::of_section("metadata.", test.at("metadata"), |_, _| false));
    grading
        .into_iter()
        .chain([options])
        .chain(keys.map(Condition::for_all_models))
        .map(|it| it.for_prompt(prompt))
        .collect()
}
