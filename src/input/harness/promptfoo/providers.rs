//! Which model stands behind a provider, and what answered a test in its place.

use crate::input::harness::log::StandIn;
use crate::input::harness::values::plain;
use crate::json::Json;

/// How the ids start of the providers that only steer a conversation with the column's own.
const STEERING: [&str; 4] = ["promptfoo:simulated-", "promptfoo:redteam:", "agent-provider", "sequence"];
/// The ids of these name a program or an address.
const PROGRAMS: [&str; 6] = ["exec", "python", "golang", "ruby", "package", "webhook"];
const ENDPOINTS: [&str; 4] = ["chat", "completion", "responses", "messages"];

/// The model in an id such as `vendor:MODEL` or `vendor:chat:MODEL`.
pub fn model_in(id: &str) -> Option<&str> {
    let rest = after_vendor(id)?;
    rest.split_once(':').map_or(Some(rest), |(endpoint, model)| ENDPOINTS.contains(&endpoint).then_some(model))
}

/// What an id says of its model, even where that cannot be cut out, as of `vendor:MODEL:SIZE`.
pub fn served_by(id: &str) -> Option<&str> {
    model_in(id).or_else(|| after_vendor(id))
}

fn after_vendor(id: &str) -> Option<&str> {
    id.split_once(':').filter(|(vendor, _)| !PROGRAMS.contains(vendor) && !id.contains("://")).map(|(_, rest)| rest)
}

/// Whether a model was sent the prompt as it is. A program or an address is also given the test's variables.
pub fn sees_only_the_prompt(row: &Json<'_>) -> bool {
    let is_a_model = row.at("provider.id").as_str().is_some_and(|id| id == "echo" || after_vendor(id).is_some());
    is_a_model && !is_canned(row) && row.at("testCase.provider").is_null()
}

/// Whether the test gives its own answer, so that no provider was called.
pub fn is_canned(row: &Json<'_>) -> bool {
    let output = row.at("testCase.providerOutput");
    !output.is_null() && output.as_str() != Some("")
}

/// Whether another model played the user or the attacker. promptfoo records its errors, time and tokens as the provider's.
pub fn has_a_counterpart(row: &Json<'_>) -> bool {
    let own = row.at("testCase.provider");
    own.at("id")
        .or(own)
        .as_str()
        .is_some_and(|id| id != "sequence" && STEERING.iter().any(|start| id.starts_with(start)))
}

/// What answered, if the provider that the row is filed under did not.
pub fn stand_in(row: &Json<'_>, column: &str) -> Option<StandIn> {
    if is_canned(row) {
        return Some(StandIn::Stored);
    }
    let filed = plain(row.at("provider.id").or(&column.into()));
    // A test's options are merged into its provider's config.
    let passed = row.at("testCase.options.passthrough.model").or(row.at("prompt.config.passthrough.model"));
    if let Some(model) =
        passed.or(row.at("testCase.options.model")).as_str().filter(|model| served_by(&filed) != Some(model))
    {
        return Some(StandIn::Provider(model.to_owned()));
    }
    let own = Some(row.at("testCase.provider")).filter(|own| !own.is_null())?;
    let id = own.at("id").or(own.at("modelName")).or(own).as_str().unwrap_or("one with no id");
    let label = own.at("label").as_str().filter(|label| !label.is_empty());
    // One program may serve several models, which only their labels tell apart.
    let is_same = match model_in(&filed) {
        Some(model) => model == model_in(id).unwrap_or(id),
        None => filed == id && label.is_none_or(|label| label == column),
    };
    let steers = STEERING.iter().any(|start| id.starts_with(start));
    (!is_same && !steers).then(|| StandIn::Provider(label.filter(|label| *label != column).unwrap_or(id).to_owned()))
}
