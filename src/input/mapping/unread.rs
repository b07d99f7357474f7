//! A path for `error` or `status` that no record has. Either nothing failed, or the failures are not being read.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::record::{Slots, says_failed};
use crate::domain::Field;
use crate::finding::{Code, Notice, Severity};
use crate::json::Json;
use crate::secret::excerpt;

/// What the runs that lack one such path hold instead.
#[derive(Default)]
pub struct Unread {
    /// Whether a run counts as an answer with no status to say so.
    matters: AtomicBool,
    /// The least of them, so that the order of reading changes nothing.
    lookalike: Mutex<Option<String>>,
}

impl Unread {
    pub fn note(&self, path: &str, raw: &Json<'_>, slots: &Slots<'_>) {
        if slots.stated(Field::Status).is_none() && !self.matters.load(Ordering::Relaxed) {
            self.matters.store(true, Ordering::Relaxed);
        }
        let (parent, leaf) = path.rsplit_once('.').unwrap_or(("", path));
        let is_like = |key: &str, value: &Json<'_>| (is_near(key, leaf) || is_near(key, path)) && says_failed(value);
        let own = slots.extra.iter().find(|(key, value)| Field::exact(key).is_none() && is_like(key, value));
        let nested = || {
            let (outer, object) = raw.entries().iter().find(|(key, _)| !parent.is_empty() && is_near(key, parent))?;
            object.entries().iter().find(|(key, value)| is_like(key, value)).map(|(key, _)| format!("{outer}.{key}"))
        };
        if let Some(found) = own.map(|(key, _)| (*key).to_owned()).or_else(nested) {
            let mut least = self.lookalike.lock().unwrap_or_else(PoisonError::into_inner);
            *least = least.take().into_iter().chain([found]).min();
        }
    }

    pub fn notice(&self, field: Field, path: &str) -> Option<Notice<'static>> {
        let name = field.name();
        let cause = format!("no record has `{path}`, which `fields` gives for `{name}`");
        let if_right = format!("If the path is right, add to the source: jq = '.[{path:?}] //= null'");
        match self.lookalike.lock().unwrap_or_else(PoisonError::into_inner).as_deref().map(|key| excerpt(key, 100)) {
            Some(key) => Some(
                Notice::new(Code::AmbiguousRecord, format!("{cause}, but some have `{key}`"))
                    .remedy(format!("Write {name} = {key:?} among its `fields`. {if_right}")),
            ),
            None => self.matters.load(Ordering::Relaxed).then(|| {
                Notice::new(Code::AmbiguousRecord, format!("{cause}, so the error rate may be too low"))
                    .severity(Severity::Warning)
                    .remedy(format!("Correct the path. {if_right}"))
            }),
        }
    }
}

/// Whether at most one slip of the hand lies between them: a letter added, dropped or changed, or two swapped.
fn is_near(one: &str, other: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = one.bytes().zip(other.bytes()).take_while(same).count();
    let (one, other) = (&one.as_bytes()[start..], &other.as_bytes()[start..]);
    let end = one.iter().rev().copied().zip(other.iter().rev().copied()).take_while(same).count();
    match (&one[..one.len() - end], &other[..other.len() - end]) {
        ([a, b], [c, d]) => (a, b) == (d, c),
        (one, other) => one.len() <= 1 && other.len() <= 1,
    }
}
