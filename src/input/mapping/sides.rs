//! Verdicts that say they were shown the other way round than their `a` and `b` do.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::record::{IS_TRUE, Slots, deleting};
use crate::domain::{Field, Record, RecordKind};
use crate::finding::{Code, Notice, Severity};
use crate::json::{Json, scalar};
use crate::secret::excerpt;
use crate::text::{has_words, loose, words_of_name};

const TURNED: [&str; 4] = ["swap", "swapped", "flipped", "reversed"];
/// With one of these, the flag says what came of turning them.
const OUTCOMES: [&str; 6] = ["consisten", "agree", "same", "stable", "after", "when"];

/// For each `a` and `b`: a flag which says that they were turned, and the filter that turns them back.
#[derive(Default)]
pub struct Sides(Mutex<BTreeMap<[String; 2], Option<[String; 2]>>>);

impl Sides {
    /// A packet's key fixes the order, so its reply gets its notice at once.
    pub fn note(&self, verdict: &Record<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
        let sides = [Field::A, Field::B].map(|side| verdict.get(side).text());
        let ([Some(a), Some(b)], RecordKind::Pairwise) = (sides, verdict.kind) else { return None };
        if let Some(key) = named_otherwise([a, b], slots).or_else(|| listed_otherwise([a, b], slots)) {
            return Some(other_order(key));
        }
        let flag = slots.extra.iter().find(|(key, value)| scalar::boolean(value) == Some(true) && says_turned(key));
        let flag = flag.map(|(key, _)| excerpt(key, 50)).filter(|key| !slots.is_in_filter(key));
        if !verdict.shown.is_empty() {
            return flag.map(|key| notice(&key, "the key fixes the order", "Judge each packet as it was written."));
        }
        let turning = || {
            let path =
                |side| Some(String::from_iter(slots.keys_to(slots.get(side)?)?.iter().map(|it| format!("[{it:?}]"))));
            match path(Field::A).zip(path(Field::B)) {
                Some((a, b)) => format!(".{a} as $a | .{a} = .{b} | .{b} = $a"),
                None => format!(".a = {b:?} | .b = {a:?}"),
            }
        };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let held = all.entry([a, b].map(String::from)).or_default();
        // The greatest, so that the order of reading changes nothing.
        *held = held.take().max(flag.map(|key| [key, turning()]));
        None
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut fixed = all.iter().filter(|([a, b], _)| !all.contains_key(&[b.clone(), a.clone()]));
        let [key, turning] = fixed.find_map(|(_, flag)| flag.as_ref())?;
        let line = format!("jq = 'if .[{key:?}] | {IS_TRUE} then {turning} end'");
        let if_so = format!("If A is the answer that was shown first, add to the source: {line}");
        Some(notice(key, "`a` and `b` never change places", &if_so))
    }
}

/// Two unread fields, alike but for their side, that have B's tool on A's side and A's on B's.
fn named_otherwise<'a>([a, b]: [&str; 2], slots: &Slots<'a>) -> Option<&'a str> {
    // A plain `a` is left over where `fields` reads the sides from elsewhere.
    let holding = |tool: &'_ str, side: &'static str| {
        let own = slots.extra.iter().filter(|(key, it)| it.as_str() == Some(tool) && has_words(key, side));
        Vec::from_iter(own.map(|(key, _)| *key).filter(|key| *key != side && !slots.is_in_filter(key)))
    };
    let (firsts, seconds) = (holding(b, "a"), holding(a, "b"));
    firsts.into_iter().find(|first| seconds.iter().any(|it| it.len() == first.len()))
}

/// One unread field that says as much: an object by side, a list in their order, or the tool that was shown first.
fn listed_otherwise<'a>([a, b]: [&str; 2], slots: &Slots<'a>) -> Option<&'a str> {
    let is_reversed = |key: &str, value: &Json<'_>| {
        let under = |side: &str| value.entries().iter().find(|(key, _)| has_words(key, side))?.1.as_str();
        let is_of_order = || ["order", "shown", "positions"].iter().any(|word| has_words(key, word));
        (under("a"), under("b")) == (Some(b), Some(a))
            || (value.items().iter().map(Json::as_str).eq([Some(b), Some(a)]) && is_of_order())
            || (value.as_str() == Some(b) && has_words(key, "first") && is_of_order())
    };
    slots.extra.iter().find(|(key, value)| is_reversed(key, value) && !slots.is_in_filter(key)).map(|(key, _)| *key)
}

fn other_order(key: &str) -> Notice<'static> {
    let remedy = format!(
        "Read `a` and `b` from the fields that say how the answers were shown. If that is not it: {}",
        deleting(key)
    );
    let key = excerpt(key, 50);
    let cause = format!("a verdict's `{key}` puts first the tool that its `b` names, so A may mean the other answer");
    Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy)
}

fn says_turned(key: &str) -> bool {
    let is_turned = |word: &[u8]| TURNED.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    words_of_name(key).any(is_turned) && !OUTCOMES.iter().any(|it| loose(key).contains(it))
}

fn notice(key: &str, why: &str, if_so: &str) -> Notice<'static> {
    let cause = format!("some verdicts have a true `{key}`, but {why}, so A may mean the other answer");
    let remedy = format!("{if_so} If the verdicts were turned back: jq = 'del(.[{key:?}])'");
    Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy)
}
