//! Marks beside an empty reply, from a judge whose other replies were stored. A parser may have fallen back on them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use super::record::{Slots, is_blank};
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};

/// By judge.
#[derive(Default)]
pub struct Replies(Mutex<BTreeMap<Option<String>, OfJudge>>);

#[derive(Default)]
struct OfJudge {
    has_text: bool,
    /// They hold if it has.
    doubts: Vec<Notice<'static>>,
}

impl Replies {
    /// For a judgment or verdict. It `is_sound` if nothing else about it is in doubt.
    pub fn note(&self, record: &Record<'_>, slots: &Slots<'_>, is_sound: bool, at: &Provenance<'_>) {
        let Some(reply) = slots.get(Field::Reply).filter(|_| slots.get(Field::JudgeError).is_none()) else { return };
        let has_mark =
            record.scores.iter().any(|it| it.value.is_some()) || record.preferences.iter().any(|it| it.value.is_some());
        let is_empty = reply.is_null() || reply.as_str().is_some_and(is_blank);
        let doubt = (is_empty && is_sound && has_mark).then(|| {
            let remedy = "Judge those again. If the marks stand, add to the source: set = { judge_error = false }";
            let notice = Notice::new(
                Code::AmbiguousRecord,
                "a judge's reply is empty, so the mark beside it may be only a default",
            );
            let notice = notice.remedy(remedy).severity(Severity::Warning).about(record.scope().into_owned());
            Notice { path: Some(at.path.to_owned().into()), line: Some(at.line), ..notice }
        });
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let OfJudge { has_text, doubts } = all.entry(record.get(Field::Judge).text().map(String::from)).or_default();
        *has_text |= !is_empty;
        doubts.extend(doubt);
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut doubts = Vec::from_iter(all.into_values().filter(|it| it.has_text).flat_map(|it| it.doubts));
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}
