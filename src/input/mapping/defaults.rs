//! Marks that an unread field contradicts, once the source's other records have shown what that field means.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use super::record::{IS_TRUE, Said, Slots, deleting, spells};
use crate::domain::{Field, Outcome, Preference, Record, RecordKind};
use crate::finding::{Code, Notice, Scope, Severity};
use crate::json::scalar;
use crate::secret::excerpt;

/// With this many replies that give their mark for each that gives another, the marks were parsed from the replies.
const USUAL: usize = 3;

const GRADES: [&str; 7] = ["verdict", "grade", "judgment", "judgement", "result", "correctness", "evaluation"];

/// Each by the field's name.
#[derive(Default)]
pub struct Defaults {
    replies: Mutex<BTreeMap<String, Reply>>,
    /// With whether they are runs'.
    flags: Mutex<BTreeMap<(String, bool), Flag>>,
    grades: Mutex<BTreeMap<String, Flag>>,
}

#[derive(Default)]
struct Reply {
    /// The records whose marks it gives.
    stating: usize,
    stated: Levels,
    silent: Vec<Doubted>,
    differing: Vec<Doubted>,
}

/// A field that says yes or no, of the answer or of the call.
#[derive(Default)]
struct Flag {
    raised: Levels,
    lowered: Levels,
    doubted: Vec<Doubted>,
}

impl Flag {
    fn add(&mut self, is_raised: bool, level: f64, doubted: impl FnOnce() -> Option<Doubted>) {
        if is_raised {
            return self.raised.add(level);
        }
        self.lowered.add(level);
        self.doubted.extend(doubted());
    }
}

/// The least and the greatest of some records' [`level`].
#[derive(Default)]
struct Levels(Option<[f64; 2]>);

impl Levels {
    fn add(&mut self, level: f64) {
        self.0 = Some(self.0.map_or([level; 2], |[least, most]| [least.min(level), most.max(level)]));
    }

    fn only(&self) -> Option<f64> {
        self.0.filter(|[least, most]| least == most).map(|[least, _]| least)
    }
}

struct Doubted {
    path: String,
    line: u64,
    scope: Scope<'static>,
}

fn is_right(grade: &str) -> Option<bool> {
    let says = |words: [&str; 3]| words.iter().any(|word| spells(grade, word));
    says(["correct", "pass", "passed"]).then_some(true).or(says(["incorrect", "wrong", "fail"]).then_some(false))
}

/// One number for a record's marks.
fn level(record: &Record<'_>) -> f64 {
    let side = |it: Preference| f64::from(u8::from(it == Preference::A)) - f64::from(u8::from(it == Preference::B));
    let sides = record.preferences.iter().filter_map(|mark| mark.value.map(side));
    record.scores.iter().filter_map(|mark| mark.value).chain(sides).sum()
}

impl Defaults {
    /// For a record about which nothing else is in doubt. `replies` is what its unread fields say of its marks.
    pub fn note(&self, record: &Record<'_>, slots: &Slots<'_>, replies: &[(&str, Said)], at: &Provenance<'_>) {
        let doubted = || Doubted { path: at.path.to_owned(), line: at.line, scope: record.scope().into_owned() };
        for &(key, said) in replies {
            let mut all = self.replies.lock().unwrap_or_else(PoisonError::into_inner);
            let reply = all.entry(key.to_owned()).or_default();
            match said {
                Said::Same => {
                    reply.stating += 1;
                    reply.stated.add(level(record));
                }
                Said::Nothing => reply.silent.push(doubted()),
                Said::Another => reply.differing.push(doubted()),
            }
        }
        let is_run = record.kind == RecordKind::Run;
        let has_marks =
            record.scores.iter().any(|it| it.value.is_some()) || record.preferences.iter().any(|it| it.value.is_some());
        let is_due = has_marks
            && slots.entry(Field::JudgeError).is_none()
            && record.get(Field::Status).text().is_none_or(|status| !is_run || status == Outcome::Ok.as_str());
        for (key, value) in
            slots.extra.iter().filter(|(key, _)| is_due && record.scores.len() == 1 && GRADES.contains(key))
        {
            let Some(is_right) = value.as_str().and_then(is_right) else { continue };
            let mut all = self.grades.lock().unwrap_or_else(PoisonError::into_inner);
            all.entry((*key).to_owned()).or_default().add(is_right, level(record), || Some(doubted()));
        }
        let names_an_outcome =
            |key: &str| spells(key, "success") || spells(key, "ok") || (!is_run && spells(key, "valid"));
        for (key, value) in slots.extra.iter().filter(|(key, _)| is_due && names_an_outcome(key)) {
            let Some(is_raised) = scalar::boolean(value) else { continue };
            let mut all = self.flags.lock().unwrap_or_else(PoisonError::into_inner);
            // A judge that gives its reasons has worked.
            let is_bare =
                [Field::Rationale, Field::Reason, Field::Reply].iter().all(|it| record.get(*it).text().is_none())
                    && record.scores.iter().all(|it| it.rationale.is_none());
            let flag = all.entry(((*key).to_owned(), is_run)).or_default();
            flag.add(is_raised, level(record), || (is_run || is_bare).then(doubted));
        }
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let mut doubts = Vec::new();
        let mut doubt = |records: Vec<Doubted>, cause: String, remedy: &str| {
            let notice = Notice::new(Code::AmbiguousRecord, cause);
            let notice = notice.remedy(remedy.to_owned()).severity(Severity::Warning);
            doubts.extend(records.into_iter().map(|Doubted { path, line, scope }| Notice {
                path: Some(path.into()),
                line: Some(line),
                ..notice.clone().about(scope)
            }));
        };
        let replies = std::mem::take(&mut *self.replies.lock().unwrap_or_else(PoisonError::into_inner));
        // A text that only ever has one mark in it may have that by chance.
        for (key, reply) in
            replies.into_iter().filter(|(_, it)| it.stated.only().is_none() && it.stating >= it.silent.len())
        {
            let remedy = format!("Judge those again. If the marks stand, add to the source: {}", deleting(&key));
            let key = excerpt(&key, 50);
            doubt(
                reply.silent,
                format!("`{key}` does not give the mark beside it, as it does elsewhere, so that may be a default"),
                &remedy,
            );
            if reply.stating >= USUAL * reply.differing.len() {
                doubt(reply.differing, format!("`{key}` gives another mark than the one beside it"), &remedy);
            }
        }
        for ((key, is_run), flag) in std::mem::take(&mut *self.flags.lock().unwrap_or_else(PoisonError::into_inner)) {
            // A verdict would lie beyond the marks that pass.
            if flag.lowered.only().zip(flag.raised.0).is_some_and(|(it, [least, most])| (least..=most).contains(&it)) {
                let (key, if_not) = (excerpt(&key, 50), deleting(&key));
                let (what, if_so) = match is_run {
                    true => (
                        "runs that count as answers",
                        format!("If they failed: jq = 'if .[{key:?}] | {IS_TRUE} | not then .status = \"error\" end'"),
                    ),
                    false => ("marks that may be defaults", "Judge those again.".to_owned()),
                };
                let cause = format!("a false `{key}`, which is not the grade, stands beside {what}");
                doubt(flag.doubted, cause, &format!("{if_so} If it means nothing, add to the source: {if_not}"));
            }
        }
        for (key, grade) in std::mem::take(&mut *self.grades.lock().unwrap_or_else(PoisonError::into_inner)) {
            if grade.lowered.only().is_some() && grade.lowered.only() == grade.raised.only() && grade.doubted.len() > 1
            {
                let remedy = format!(
                    "Work the score out anew. If that field is not its grade, add to the source: {}",
                    deleting(&key)
                );
                doubt(grade.doubted, format!("the score is the same whether `{key}` says right or wrong"), &remedy);
            }
        }
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}
