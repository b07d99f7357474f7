//! A word that a filter compares a field with, which the records spell otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::Regex;

use crate::config::Source;
use crate::finding::{Code, Notice, Severity};
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::loose;

/// A field with more values holds no classes.
const VALUES: usize = 12;
/// A shorter word opens many that mean something else.
const SHORTEST: usize = 4;
/// As far as the runs in a file's list.
const DEPTH: usize = 4;

static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)\.(\w+) *[!=]= *"([\w -]+)""#).expect("a fixed pattern"));

/// By a field's last key.
pub struct Literals<'c> {
    filter: &'c str,
    compared: BTreeMap<&'c str, (BTreeSet<&'c str>, Mutex<BTreeSet<String>>)>,
}

impl<'c> Literals<'c> {
    pub fn new(source: &'c Source) -> Self {
        let mut all = Self { filter: source.jq.as_ref().map_or("", |jq| jq.text()), compared: BTreeMap::new() };
        for (_, [key, word]) in COMPARISON.captures_iter(all.filter).map(|found| found.extract()) {
            all.compared.entry(key).or_default().0.insert(word);
        }
        all
    }

    /// For a record as the filter gets it.
    pub fn note(&self, raw: &Json<'_>) {
        self.note_within(raw, if self.compared.is_empty() { 0 } else { DEPTH });
    }

    fn note_within(&self, value: &Json<'_>, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        value.items().iter().for_each(|item| self.note_within(item, depth));
        for (key, inner) in value.entries() {
            self.note_within(inner, depth);
            if let Some((text, (_, seen))) = inner.as_str().and_then(|text| Some((text, self.compared.get(&**key)?))) {
                let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
                if seen.len() <= VALUES && !seen.contains(text) {
                    seen.insert(text.to_owned());
                }
            }
        }
    }

    /// Once every record is noted.
    pub fn doubts(&self) -> impl Iterator<Item = Notice<'static>> {
        self.compared.iter().filter_map(|(key, (words, seen))| {
            let seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            let unnamed =
                seen.iter().filter(|value| seen.len() <= VALUES && !self.filter.contains(&format!("\"{value}\"")));
            let is_respelt = |word: &str, value: &str| {
                let (word, value) = (loose(word), loose(value));
                word.len().min(value.len()) >= SHORTEST
                    && (value.starts_with(&word) || word.starts_with(&value))
                    && !format!("{word}{value}").contains(|c: char| c.is_ascii_digit())
            };
            let mut unmet = words.iter().filter(|word| !seen.contains(**word));
            let (word, value) =
                unmet.find_map(|word| Some((word, unnamed.clone().find(|it| is_respelt(word, it))?)))?;
            let value = excerpt(value, 50);
            let cause =
                format!("`jq` compares `{key}` with \"{word}\", which no record has, though some have \"{value}\"");
            let remedy = format!("Correct the filter. If it is right, end it with: # \"{value}\"");
            Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
        })
    }
}
