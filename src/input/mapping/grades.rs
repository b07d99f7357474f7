//! A `status` that grades the answers. Its `failed` then counts as an error, though it means a wrong answer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::record::{Slots, is_error, names_failure};
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::text::loose;

#[derive(Default)]
pub struct Grades {
    some_passed: AtomicBool,
    /// The path and spelling of a `failed` with no error. The least, so that the order of reading changes nothing.
    failed: Mutex<Option<(String, String)>>,
}

impl Grades {
    /// `is_doubted` says that the run has a doubt of its own, which may be this one.
    pub fn note(&self, run: &Record<'_>, slots: &Slots<'_>, is_doubted: bool) {
        let Some((status, word)) = slots.get(Field::Status).and_then(|it| Some((it, it.as_str()?))) else { return };
        let has_error = || {
            run.given.contains(Field::Error) || slots.extra.iter().any(|(key, it)| names_failure(key) && is_error(it))
        };
        match &*loose(word) {
            "pass" | "passed" => self.some_passed.store(true, Ordering::Relaxed),
            "fail" | "failed" if !is_doubted && !has_error() => {
                let path =
                    slots.keys_to(status).map(|keys| String::from_iter(keys.iter().map(|it| format!("[{it:?}]"))));
                let mut least = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
                *least = least.take().into_iter().chain(path.map(|path| (path, word.to_owned()))).min();
            }
            _ => {}
        }
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        let (path, word) = failed.as_ref().filter(|_| self.some_passed.load(Ordering::Relaxed))?;
        let cause = "runs that `failed` count as errors, though beside `passed` that may mean a wrong answer";
        let remedy = format!(
            "If it does, add to the source: jq = 'if .{path} == {word:?} then .{path} = \"ok\" end' \
             If those runs broke down: errors = \"fail\""
        );
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    }
}
