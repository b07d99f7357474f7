//! Marks beside a reply that does not give them, from a judge whose other replies do. A parser may have fallen back on them.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use super::record::{Said, Slots, has_any_mark, has_the_mark, is_blank, said_in_json};
use crate::domain::{Field, Preference, Record};
use crate::finding::{Code, Notice, Severity};

/// By judge.
#[derive(Default)]
pub struct Replies(Mutex<BTreeMap<Option<String>, OfJudge>>);

#[derive(Default)]
struct OfJudge {
    has_text: bool,
    /// They hold if it has, whatever its habit.
    sure: Vec<Notice<'static>>,
    /// By a record's first metric, since each may be asked for in its own way.
    habits: BTreeMap<String, Habit>,
}

#[derive(Default)]
struct Habit {
    /// How many replies have their mark in them.
    stating: usize,
    silent: Vec<Notice<'static>>,
}

/// With this many replies that state their mark for each that does not, the marks were parsed from the replies.
const USUAL: usize = 3;

impl Replies {
    /// For a judgment or verdict. It `is_sound` if nothing else about it is in doubt.
    pub fn note(&self, record: &Record<'_>, slots: &Slots<'_>, is_sound: bool, at: &Provenance<'_>) {
        let Some(reply) = slots.get(Field::Reply).filter(|_| slots.get(Field::JudgeError).is_none()) else { return };
        let scores = record.scores.iter().filter(|it| it.value.is_some()).map(|it| &it.metric);
        let metric =
            scores.chain(record.preferences.iter().filter(|it| it.value.is_some()).map(|it| &it.metric)).next();
        let doubt = |how: &str| {
            let remedy = "Judge those again. If the marks stand, add to the source: set = { judge_error = false }";
            let cause = format!("a judge's reply {how}, so the mark beside it may be only a default");
            let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
            Notice {
                path: Some(at.path.to_owned().into()),
                line: Some(at.line),
                ..notice.about(record.scope().into_owned())
            }
        };
        let is_empty = reply.is_null() || reply.as_str().is_some_and(is_blank);
        let prose = reply.as_str().filter(|text| !text.contains('{'));
        let has_own =
            !slots.marks.is_empty() || [Field::Score, Field::Scores].iter().any(|it| slots.get(*it).is_some());
        let said = record.get(Field::Reply).text().filter(|_| has_own).and_then(|text| said_in_json(record, text));
        let said = said.unwrap_or(Said::Same);
        let is_stating = prose.map_or(said == Said::Same, |text| has_the_mark(record, text));
        // A 0 or a tie may be told in words, and has a check of its own.
        let is_decided = record.scores.iter().any(|it| it.value > Some(0.0))
            || record.preferences.iter().any(|it| matches!(it.value, Some(Preference::A | Preference::B)));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let of_judge = all.entry(record.get(Field::Judge).text().map(String::from)).or_default();
        of_judge.has_text |= !is_empty;
        let Some(metric) = metric.filter(|_| is_sound) else { return };
        if is_empty {
            of_judge.sure.push(doubt("is empty"));
        } else if said == Said::Another {
            of_judge.sure.push(doubt("gives another score"));
        } else if is_decided {
            let habit = of_judge.habits.entry(metric.to_string()).or_default();
            habit.stating += usize::from(is_stating);
            let is_silent = !is_stating && !prose.is_some_and(has_any_mark);
            habit.silent.extend(is_silent.then(|| doubt("does not give its mark, as its others do")));
        }
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut doubts = Vec::new();
        for OfJudge { sure, habits, .. } in all.into_values().filter(|it| it.has_text) {
            let usual = habits.into_values().filter(|it| it.stating >= USUAL * it.silent.len());
            doubts.extend(sure.into_iter().chain(usual.flat_map(|it| it.silent)));
        }
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}
