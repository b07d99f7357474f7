//! Verdicts that say they were shown the other way round, while their `a` and `b` never change places.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::record::Slots;
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar;
use crate::secret::excerpt;
use crate::text::words_of_name;

const TURNED: [&str; 4] = ["swap", "swapped", "flipped", "reversed"];

/// For each `a` and `b`: the flag by which one of their verdicts says that they were turned.
#[derive(Default)]
pub struct Sides(Mutex<BTreeMap<[String; 2], Option<String>>>);

impl Sides {
    pub fn note(&self, verdict: &Record<'_>, slots: &Slots<'_>) {
        let [Some(a), Some(b)] = [Field::A, Field::B].map(|side| verdict.get(side).text()) else { return };
        let says_turned = |word: &[u8]| TURNED.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
        let flag = slots.extra.iter().find(|(key, value)| {
            scalar::boolean(value) == Some(true) && words_of_name(key).last().is_some_and(says_turned)
        });
        let flag = flag.map(|(key, _)| excerpt(key, 50)).filter(|key| !slots.is_in_filter(key));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let held = all.entry([a, b].map(String::from)).or_default();
        // The greatest, so that the order of reading changes nothing.
        *held = held.take().max(flag);
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut fixed = all.iter().filter(|([a, b], _)| !all.contains_key(&[b.clone(), a.clone()]));
        let key = fixed.find_map(|(_, flag)| flag.as_ref())?;
        let cause =
            format!("some verdicts have a true `{key}`, but `a` and `b` never change places, so A may mean `b`");
        let remedy = format!(
            "Add one line to the source. If A is the answer that was shown first: \
             jq = 'if .[{key:?}] | IN(true, 1) then . + {{a: .b, b: .a}} end' If A is always `a`: jq = 'del(.[{key:?}])'"
        );
        Some(Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy))
    }
}
