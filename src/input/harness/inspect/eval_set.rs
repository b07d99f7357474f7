//! `eval-set.json`, which lists the logs that a folder should hold.

use std::path::Path;

use crate::container::read_text;
use crate::error::ReadError;
use crate::input::harness::log::Sibling;
use crate::input::harness::names;
use crate::input::harness::values::plain;
use crate::json::Json;
use crate::text::paths;

/// The runs of this log's set that no file beside it is named after.
pub fn absent(log: &Path, set: &Json<'_>) -> Result<Vec<Sibling>, ReadError> {
    let path = log.with_file_name("eval-set.json");
    if set.is_null() || !path.is_file() {
        return Ok(Vec::new());
    }
    let within = |error: ReadError| ReadError::new(format!("in the eval-set.json beside it: {}", error.cause), None);
    let text = read_text(&path).map_err(within)?;
    let listing = Json::parse(&text).map_err(within)?;
    if listing.at("eval_set_id") != set {
        return Ok(Vec::new());
    }
    let entries = log.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let files: Vec<String> = entries.map(|entry| paths::name_of(&entry.path())).collect();
    let sibling = |run: &Json<'_>| {
        let id = run.at("task_id").as_str().filter(|id| !files.iter().any(|name| name.contains(id)))?;
        let task = plain(run.at("name"));
        let args = run.at("task_args").entries().iter().map(|(key, value)| format!(" {key}={}", plain(value)));
        let tool = names::short(&names::without_paths(&format!("{task}{}", args.collect::<String>())));
        let model = names::without_paths(&plain(run.at("model")));
        Some(Sibling { id: id.to_owned(), task, cause: format!("eval-set.json lists {tool} with {model}") })
    };
    Ok(listing.at("tasks").items().iter().filter_map(sibling).collect())
}
