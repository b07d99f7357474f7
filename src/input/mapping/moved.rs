//! A path in `fields` that no record has, while its last key lies elsewhere in them.

use std::sync::{Mutex, PoisonError};

use super::record::deleting_path;
use crate::config::Source;
use crate::domain::Field;
use crate::finding::{Code, Notice, Severity};
use crate::json::{Json, scalar};
use crate::secret::excerpt;

/// Nothing shows that one of these is missing: a failure or a change is then just not seen.
const GUARDS: [Field; 5] = [Field::Error, Field::JudgeError, Field::ToolVersion, Field::ModelVersion, Field::ToolCalls];

pub struct Moved<'c> {
    /// Its place among the source's `fields`.
    pub at: usize,
    source: &'c Source,
    /// The first in order of the alphabet, so that the order of reading changes nothing.
    found: Mutex<Option<String>>,
}

impl<'c> Moved<'c> {
    pub fn all(source: &'c Source) -> Vec<Self> {
        let guards = source.fields.iter().enumerate().filter(|(_, (target, _))| GUARDS.contains(&target.field));
        // Such a key, as in `error.message`, says nothing without its object.
        let is_plain = |path: &str| {
            ["message", "msg", "text", "type", "name", "id", "code", "value"]
                .iter()
                .any(|it| path.rsplit('.').next() == Some(it))
        };
        guards
            .filter(|(_, (_, path))| !is_plain(path))
            .map(|(at, _)| Self { at, source, found: Mutex::default() })
            .collect()
    }

    pub fn note(&self, raw: &Json<'_>) {
        let last = self.source.fields[self.at].1.rsplit('.').next().unwrap_or_default();
        let tells = |value: &&Json<'_>| {
            let is_empty =
                matches!(value, Json::List(_) | Json::Object(_)) && value.items().len() + value.entries().len() == 0;
            !value.is_null()
                && !is_empty
                && scalar::boolean(value) != Some(false)
                && !value.as_str().is_some_and(scalar::is_blank)
        };
        for (outer, value) in raw.entries() {
            // One of our own names at the top is read, or is found to be hidden.
            let is_it = Field::named(outer).is_none() && outer.rsplit('.').next() == Some(last) && tells(&value);
            let within = value.get(last).filter(tells).map(|_| format!("{outer}.{last}"));
            let Some(path) = within.or_else(|| is_it.then(|| outer.to_string())) else { continue };
            let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
            if self.source.fields.iter().all(|(_, read)| !format!("{read}.").starts_with(&format!("{path}.")))
                && found.as_ref().is_none_or(|it| path < *it)
            {
                *found = Some(path);
            }
        }
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let found = excerpt(self.found.lock().unwrap_or_else(PoisonError::into_inner).as_ref()?, 80);
        let (target, path) = &self.source.fields[self.at];
        let cause = format!("`{target}` is read from `{path}`, which no record has, and not from their `{found}`");
        let remedy =
            format!("Correct it in `fields`. If that is something else, add to the source: {}", deleting_path(&found));
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    }
}
