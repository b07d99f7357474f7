//! JSON Schema validation, offline.

use serde_json::Value;

use crate::secret::excerpt;

/// The schemas of our own files, by the name that `bench-report schema` takes.
pub const BUILT_IN: [(&str, &str); 6] = [
    ("run", include_str!("../../benchmark/schemas/run.schema.json")),
    ("judgment", include_str!("../../benchmark/schemas/judgment.schema.json")),
    ("pairwise", include_str!("../../benchmark/schemas/pairwise.schema.json")),
    ("plan", include_str!("../../benchmark/schemas/plan.schema.json")),
    ("rubric", include_str!("../../benchmark/schemas/rubric.schema.json")),
    ("summary", include_str!("../../benchmark/schemas/summary.schema.json")),
];

pub struct Schema(jsonschema::Validator);

impl Schema {
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Self::compile(&serde_json::from_str(text).ok()?).ok()
    }

    pub fn compile(schema: &Value) -> Result<Self, String> {
        let options = jsonschema::options().offline().should_validate_formats(true);
        options.build(schema).map(Self).map_err(|error| excerpt(&error.to_string(), 300))
    }

    /// What is wrong with `value`, without quoting it: it may hold a model's whole answer.
    pub fn violations(&self, value: &Value) -> Vec<String> {
        if self.0.is_valid(value) {
            return Vec::new();
        }
        let explain = |error: jsonschema::ValidationError<'_>| {
            let field = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
            let subject = if field.is_empty() { "the record".to_owned() } else { format!("`{field}`") };
            let message = error.masked_with(subject.as_str()).to_string();
            let located = field.is_empty() || message.contains(&subject);
            excerpt(&if located { message } else { format!("{message} in {subject}") }, 300)
        };
        self.0.iter_errors(value).take(5).map(explain).collect()
    }
}
