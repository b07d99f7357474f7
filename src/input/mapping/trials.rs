//! Prompt ids with their repeat's number in them. Each repeat then counts as a prompt, and every interval is too narrow.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::guess::synonyms;
use super::record::Slots;
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar;
use crate::secret::excerpt;
use crate::text::{loose, words_of_name};

const SPLITTING: &str = "If they are different prompts, rename them. If not, add to the source, with your own name for \
    the id: number_repeats = true and jq = '. + (.prompt_id | capture(\"(?<prompt_id>.*[^0-9])(?<repeat>[0-9]+)$\"))'";

#[derive(Default)]
pub struct Trials {
    /// Whether some run's id does not end in its trial.
    is_ruled_out: AtomicBool,
    seen: Mutex<Parts>,
}

/// What the ids are made of, and the fields that hold the number.
#[derive(Default)]
struct Parts {
    ids: BTreeSet<(String, String)>,
    keys: BTreeSet<String>,
}

impl Trials {
    pub fn note(&self, run: &Record<'_>, slots: &Slots<'_>) {
        if self.is_ruled_out.load(Ordering::Relaxed) {
            return;
        }
        let id = run.get(Field::PromptId).text().unwrap_or_default();
        let (stem, number) = id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        // A seed may be what makes a task.
        let is_trial = |key: &str| key != "seed" && synonyms(Field::Repeat).contains(&key);
        let is_number = |text: &str| text.parse::<u64>().is_ok_and(|it| number.parse() == Ok(it));
        let mut trials = slots.extra.iter().filter(|(key, _)| is_trial(&loose(key)));
        let trial = trials.find(|(_, value)| scalar::id(value).is_some_and(|it| is_number(&it)));
        let last = words_of_name(stem).last().filter(|_| !number.is_empty());
        if trial.is_none() && !last.is_some_and(|word| is_trial(&loose(&String::from_utf8_lossy(word)))) {
            return self.is_ruled_out.store(true, Ordering::Relaxed);
        }
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.ids.insert((stem.to_owned(), number.to_owned()));
        seen.keys.extend(trial.map(|(key, _)| excerpt(key, 50)));
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let stems = BTreeSet::from_iter(seen.ids.iter().map(|(stem, _)| stem)).len();
        // With one stem, the number is what tells the prompts apart.
        if self.is_ruled_out.load(Ordering::Relaxed) || !(2..seen.ids.len()).contains(&stems) {
            return None;
        }
        let (ending, remedy) = match seen.keys.first() {
            Some(key) => (
                format!("its run's `{key}`"),
                format!(
                    "Take the `prompt_id` without that number, and map repeat = {key:?} in `fields`. If they are \
                     different prompts, add to the source: jq = 'del(.[{key:?}])'"
                ),
            ),
            None => ("a word such as `run` and a number".to_owned(), SPLITTING.to_owned()),
        };
        let cause = format!("every prompt id ends in {ending}, so repeats may count as prompts");
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
    }
}
