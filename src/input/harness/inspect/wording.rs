//! The fixed wording of the prompts in a log's calls. Its header names a prompt's file, but not what that held.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::given::{prompt, text};
use crate::input::harness::conditions::Condition;
use crate::input::harness::values::plain;
use crate::json::Json;

/// Fewer samples may share a line by chance.
const ENOUGH: usize = 4;

/// The lines that every sample's calls have had so far.
#[derive(Default)]
pub struct Wording {
    lines: Option<BTreeSet<String>>,
    /// The first few of their ids.
    samples: BTreeSet<String>,
}

impl Wording {
    /// `answer` is what the calls quote of the sample's own answer.
    pub fn add(&mut self, sample: &Json<'_>, calls: &[&Json<'_>], answer: &str) {
        let mut all = String::from_iter(calls.iter().map(|call| prompt(sample, call)));
        if all.is_empty() {
            return;
        }
        let (question, target) = (text(sample, sample.at("input")), plain(sample.at("target")));
        // Only at a line's edge, since a short one may be a word of the wording too.
        let mut given = [question.trim(), target.trim(), answer.trim()];
        given.sort_by_key(|it| Reverse(it.len()));
        for own in given {
            all = all.replace(&format!("{own}\n"), "\n");
        }
        let all = all.replace(&format!("\n{}", question.trim()), "\n");
        let quoted = BTreeSet::from_iter(answer.lines().map(str::trim));
        let is_wording = |line: &&str| line.contains(char::is_alphabetic) && !quoted.contains(line);
        let own = BTreeSet::from_iter(all.lines().map(str::trim).filter(is_wording));
        let lines = self.lines.get_or_insert_with(|| own.iter().map(|&line| line.to_owned()).collect());
        lines.retain(|line| own.contains(line.as_str()));
        self.samples.insert(plain(sample.at("id")));
        if self.samples.len() > ENOUGH {
            self.samples.pop_last();
        }
    }

    pub fn condition(&self, name: &str) -> Option<Condition> {
        let lines = self.lines.as_ref().filter(|_| self.samples.len() == ENOUGH)?;
        Some(Condition::of_text(name, &format!("{lines:?}")).starting_at(self.samples.first()?))
    }
}
