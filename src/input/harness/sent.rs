//! Questions that never reached the model, as when a template misnames its variable. Then many are sent as one text.

use foldhash::{HashMap, HashSet};

const NOTE: &str = "had one and the same prompt for different questions, as when a template's variable is misspelt.";
/// A data set may hold a question a few times.
const MANY: usize = 4;

/// By the hash of what was sent: its runs, and the hashes of their questions.
#[derive(Default)]
pub struct Sent(HashMap<u64, (usize, HashSet<u64>)>);

impl Sent {
    /// Both are hashes.
    pub fn add(&mut self, question: u64, text: u64) {
        let (runs, questions) = self.0.entry(text).or_default();
        *runs += 1;
        questions.insert(question);
    }

    /// The runs of each text that stands for all the questions, or for many and a quarter of them.
    pub fn unasked(&self) -> usize {
        let all: usize = self.0.values().map(|(_, questions)| questions.len()).sum();
        let least = all.div_ceil(4).max(MANY).min(all).max(2);
        self.0.values().filter(|(_, questions)| questions.len() >= least).map(|(runs, _)| runs).sum()
    }
}

pub fn note(unasked: usize) -> (String, Option<usize>) {
    (NOTE.to_owned(), Some(unasked))
}
