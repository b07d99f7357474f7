//! A `status` that grades the answers. Its `failed` then counts as an error, though it means a wrong answer.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::record::{Slots, is_error, names_failure};
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::json::Json;
use crate::text::loose;

#[derive(Default)]
pub struct Grades {
    some_passed: AtomicBool,
    failed: Mutex<Failed>,
}

/// What the remedy names.
#[derive(Default)]
struct Failed {
    /// The path and spelling of a `failed` with no error. The greatest, so that the order of reading changes nothing.
    bare: Option<(String, String)>,
    /// The paths of the errors that others have.
    errors: BTreeSet<String>,
}

impl Grades {
    /// `is_doubted` says that the run has a doubt of its own, which may be this one.
    pub fn note(&self, run: &Record<'_>, slots: &Slots<'_>, is_doubted: bool) {
        let Some((status, word)) = slots.get(Field::Status).and_then(|it| Some((it, it.as_str()?))) else { return };
        let path =
            |value: &Json<'_>| Some(String::from_iter(slots.keys_to(value)?.iter().map(|it| format!("[{it:?}]"))));
        match &*loose(word) {
            "pass" | "passed" => self.some_passed.store(true, Ordering::Relaxed),
            "fail" | "failed" => {
                let own = slots.get(Field::Error).filter(|_| run.given.contains(Field::Error));
                let other = || slots.extra.iter().find(|(key, it)| names_failure(key) && is_error(it)).map(|it| it.1);
                let mut failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
                match own.or_else(other) {
                    Some(error) => failed.errors.extend(path(error)),
                    None if is_doubted => {}
                    None => failed.bare = failed.bare.take().max(path(status).map(|path| (path, word.to_owned()))),
                }
            }
            _ => {}
        }
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        let (path, word) = failed.bare.as_ref().filter(|_| self.some_passed.load(Ordering::Relaxed))?;
        let lacks = |error: &String| format!(" and (.{error} | not or . == \"\" or . == [])");
        let has_no_error = String::from_iter(failed.errors.iter().take(8).map(lacks));
        let cause = "runs that `failed` count as errors, though beside `passed` that may mean a wrong answer";
        let remedy = format!(
            "If it does, add to the source: jq = 'if .{path} == {word:?}{has_no_error} then .{path} = \"ok\" end' \
             If those runs broke down: errors = \"fail\""
        );
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    }
}
