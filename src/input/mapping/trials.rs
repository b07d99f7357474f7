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
use crate::text::loose;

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
        let Some((key, _)) = trial else { return self.is_ruled_out.store(true, Ordering::Relaxed) };
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.ids.insert((stem.to_owned(), number.to_owned()));
        seen.keys.insert(excerpt(key, 50));
    }

    pub fn notice(&self) -> Option<Notice<'static>> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let key = seen.keys.first().filter(|_| !self.is_ruled_out.load(Ordering::Relaxed))?;
        let stems = BTreeSet::from_iter(seen.ids.iter().map(|(stem, _)| stem)).len();
        // With one stem, the number is what tells the prompts apart.
        (2..seen.ids.len()).contains(&stems).then(|| {
            let cause = format!("every prompt id ends in its run's `{key}`, so repeats may count as prompts");
            let remedy = format!(
                "Take the `prompt_id` without that number, and map repeat = {key:?} in `fields`. If they are \
                 different prompts, add to the source: jq = 'del(.[{key:?}])'"
            );
            Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
        })
    }
}
