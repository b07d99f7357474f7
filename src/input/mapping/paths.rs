//! Which of the paths in a source's `fields` its records have had.

use std::sync::atomic::{AtomicBool, Ordering};

use super::moved::Moved;
use super::record::Slots;
use super::unread::Unread;
use crate::config::Source;
use crate::domain::Field;
use crate::finding::{Code, Notice, Part};
use crate::json::Json;

pub struct Paths<'c> {
    source: &'c Source,
    saw_a_record: AtomicBool,
    /// For each of `fields`.
    used: Vec<AtomicBool>,
    /// For each part of those that are made of several.
    used_parts: Vec<AtomicBool>,
    /// For those that give `error` or `status`, each with its place among them.
    unread: Vec<(usize, Unread)>,
    moved: Vec<Moved<'c>>,
}

impl<'c> Paths<'c> {
    pub fn new(source: &'c Source) -> Self {
        Self {
            source,
            saw_a_record: AtomicBool::new(false),
            used: source.fields.iter().map(|_| AtomicBool::new(false)).collect(),
            used_parts: source.shape.combined.iter().flat_map(|it| &it.parts).map(|_| AtomicBool::new(false)).collect(),
            unread: (source.fields.iter().enumerate())
                .filter(|(_, (target, _))| matches!(target.field, Field::Error | Field::Status))
                .map(|(at, _)| (at, Unread::default()))
                .collect(),
            moved: Moved::all(source),
        }
    }

    pub fn saw_a_record(&self) {
        mark(&self.saw_a_record);
    }

    pub fn used(&self, mapping: usize) {
        mark(&self.used[mapping]);
    }

    pub fn used_part(&self, part: usize) {
        mark(&self.used_parts[part]);
    }

    pub fn note_run(&self, raw: &Json<'_>, slots: &Slots<'_>) {
        self.unread().for_each(|(_, path, unread)| unread.note(path, raw, slots));
        self.moved().for_each(|moved| moved.note(raw));
    }

    /// `None` with no records, which say nothing of any path.
    pub fn unused(&self) -> Option<Vec<Notice<'static>>> {
        let fields = self.source.fields.iter().map(|(target, path)| (target.to_string(), path));
        let combined = self.source.shape.combined.iter();
        let parts = combined.flat_map(|it| it.parts.iter().map(|part| (it.field.name().to_owned(), part)));
        let all = fields.zip(&self.used).chain(parts.zip(&self.used_parts));
        let unused =
            all.filter(|(_, used)| !used.load(Ordering::Relaxed)).map(|((target, path), _)| unused(&target, path));
        let doubts = self.unread().filter_map(|(field, path, unread)| unread.notice(field, path));
        let doubts = doubts.chain(self.moved().filter_map(Moved::notice));
        self.saw_a_record.load(Ordering::Relaxed).then(|| unused.chain(doubts).collect())
    }

    fn moved(&self) -> impl Iterator<Item = &Moved<'c>> {
        self.moved.iter().filter(|moved| !self.used[moved.at].load(Ordering::Relaxed))
    }

    /// The paths for `error` and `status` that no record has had so far.
    fn unread(&self) -> impl Iterator<Item = (Field, &str, &Unread)> {
        let unused = self.unread.iter().filter(|(at, _)| !self.used[*at].load(Ordering::Relaxed));
        unused.map(|(at, unread)| (self.source.fields[*at].0.field, self.source.fields[*at].1.as_str(), unread))
    }
}

fn unused(target: &str, path: &str) -> Notice<'static> {
    let cause = format!("no record has `{path}`, which `fields` gives for `{target}`");
    // An amount that is not read is seen to be missing, but a flag on it is not.
    let is_flag = matches!(Field::exact(target), Some(Field::Cached | Field::Cold | Field::TokensApproximate));
    match Part::parse(target).filter(|_| is_flag) {
        Some(part) => Notice::new(Code::UnusedField, format!("{cause}, so no run is marked as such"))
            .remedy(format!("Correct the path. If it is right, add to the source: jq = '.[{path:?}] //= null'"))
            .part(part),
        None => Notice::new(Code::UnusedField, cause),
    }
}

/// Writing only the first time keeps the threads from slowing each other down.
fn mark(flag: &AtomicBool) {
    if !flag.load(Ordering::Relaxed) {
        flag.store(true, Ordering::Relaxed);
    }
}
