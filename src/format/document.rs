//! Small files that are read whole: plans, prompt lists, rubrics and schemas.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::{Input, Json, ReadError, Stream, Syntax, read_text};

/// JSON, YAML or TOML as it stands; JSON Lines and CSV as a list of their records.
pub fn read_document(path: &Path) -> Result<Json<'static>, ReadError> {
    let text = read_text(path)?;
    let extension = path.extension().and_then(|e| e.to_str()).unwrap_or_default().to_ascii_lowercase();
    let syntax = Syntax::of(text.as_bytes());
    let value: serde_json::Value = match (extension.as_str(), syntax) {
        ("yml" | "yaml", _) => from_yaml(&text)?,
        ("toml", _) => toml::from_str(&text).map_err(|error| {
            ReadError::new(error.message(), error.span().map(|span| crate::text::line_at(&text, span.start)))
        })?,
        (_, Syntax::Json) => return Json::parse(&text).map(Json::into_owned).or_else(|_| records(path, syntax)),
        (_, Syntax::Csv) => return records(path, syntax),
    };
    Ok(Json::from(&value).into_owned())
}

fn records(path: &Path, syntax: Syntax) -> Result<Json<'static>, ReadError> {
    let mut stream = Stream::new(Input::open(path)?, syntax);
    let mut all = Vec::new();
    while let Some(chunk) = stream.next(1 << 20)? {
        for item in chunk.items() {
            all.push(item.value.map_err(|(error, _)| error)?.into_owned());
        }
    }
    Ok(Json::List(all))
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, ReadError> {
    // The default budget stops at a few thousand questions. Alias expansion stays bounded by the size.
    let room = 1_000_000 + text.len();
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_events: room,
            max_nodes: room,
            max_total_scalar_bytes: 64 * room,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        ReadError::new(format!("not valid YAML of the expected shape: {error}"), error.location().map(|at| at.line()))
    })
}
