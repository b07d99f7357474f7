//! Small readings of a log's values that every harness needs.

use std::borrow::Cow;
use std::path::Path;

use crate::container::read_text;
use crate::error::ReadError;
use crate::finding::{Code, Notice, Scope};
use crate::input::Found;
use crate::input::mapping::screen;
use crate::json::Json;
use crate::limits::PLANNED_RESULTS;
use crate::text::grouped;

pub type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

const MOST_PROMPTS: usize = PLANNED_RESULTS as usize / 10;

/// The entries that have a value.
pub fn fields<'a, const N: usize>(entries: [(&'static str, Json<'a>); N]) -> Fields<'a> {
    entries.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)).collect()
}

/// The sampling settings that are fields of a record, with null for the default.
pub fn sampling(temperature: &Json<'_>, most_tokens: &Json<'_>) -> Fields<'static> {
    let known = |value: &Json<'_>| value.is_null() || value.as_f64().is_some_and(|number| number >= 0.0);
    let settings = [("temperature", temperature), ("max_output_tokens", most_tokens)];
    settings.into_iter().filter(|(_, value)| known(value)).map(|(key, value)| (key.into(), owned(value))).collect()
}

pub fn owned(value: &Json<'_>) -> Json<'static> {
    value.clone().into_owned()
}

/// Python writes a function with its address in memory, which differs from run to run.
pub fn without_addresses(value: &Json<'_>) -> Json<'static> {
    match value {
        Json::Text(text) => {
            let mut parts = text.split(" at 0x");
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |text, part| text + part.trim_start_matches(|c: char| c.is_ascii_hexdigit())).into()
        }
        Json::List(items) => Json::List(items.iter().map(without_addresses).collect()),
        Json::Object(entries) => {
            Json::Object(entries.iter().map(|(key, it)| (key.to_string().into(), without_addresses(it))).collect())
        }
        _ => owned(value),
    }
}

/// Text as it is, and anything else as JSON.
pub fn plain(value: &Json<'_>) -> String {
    value.as_str().map_or_else(|| value.to_text(), String::from)
}

pub fn whole(value: &Json<'_>) -> Option<usize> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.parse().ok())
        .filter(|number| *number >= 0.0)
        .map(|number| number as usize)
}

/// Whether a setting's name suggests that its value must go into no name.
pub fn is_private(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.ends_with("token") || ["key", "secret", "password", "auth", "credential"].iter().any(|word| key.contains(word))
}

/// Whether it surely only lets a run in, so that another value changes no result.
pub fn is_login(key: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["apikey", "accesskey", "secret", "password", "authtoken", "accesstoken", "apitoken", "hftoken"];
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    key == "token" || ENDINGS.iter().any(|ending| key.ends_with(ending))
}

/// A whole JSON file.
pub fn document(path: &Path) -> Result<Json<'static>, ReadError> {
    Ok(Json::parse(&read_text(path)?)?.into_owned())
}

pub fn unreadable(file: &Found, error: &ReadError) -> Notice<'static> {
    Notice::new(Code::UnreadableFile, error.cause.clone()).at(file.shown.clone(), error.line)
}

pub fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// Keeps a log from making us plan more than could ever be counted.
pub fn bounded(prompts: usize) -> Result<usize, ReadError> {
    let cause = || format!("it plans more than the limit of {} prompts", grouped(MOST_PROMPTS as u64));
    (prompts <= MOST_PROMPTS).then_some(prompts).ok_or_else(|| ReadError::new(cause(), None))
}

/// Secrets in a log's settings, which are every top-level key but `runs`.
pub fn screen_settings(log: &Json<'_>, runs: &[&str]) -> Vec<Notice<'static>> {
    let settings = Json::Object(log.entries().iter().filter(|(key, _)| !runs.contains(&&**key)).cloned().collect());
    screen::screen(&settings).into_iter().map(|hit| screen::notice(hit, Scope::default(), "", 1)).collect()
}

/// Finds the lines of objects that were parsed from one text.
pub struct LineFinder<'t> {
    text: &'t str,
    offset: usize,
    line: u64,
}

impl<'t> LineFinder<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    /// The line of the first key, which borrows from the text unless that had to be repaired.
    pub fn of(&mut self, object: &Json<'_>) -> u64 {
        let first_key = object.entries().first().and_then(|(key, _)| key.as_bytes().first());
        let start = first_key.and_then(|byte| self.text.as_bytes().element_offset(byte));
        if let Some(passed) = start.and_then(|start| self.text.as_bytes().get(self.offset..start)) {
            self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
            self.offset += passed.len();
        }
        self.line
    }
}
