//! How a run ended: as its record says, and as it counts.

use serde::{Serialize, Serializer};

use crate::text::loose;

/// What a record says happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ok,
    Error,
    Timeout,
    Crash,
    Unavailable,
}

impl Status {
    pub fn parse(text: &str) -> Option<Self> {
        // A sign may say the opposite of the word, as in `❌ Completed`.
        let is_denied = |status: &Self| {
            *status == Self::Ok
                && (text.starts_with('!') || text.contains(['❌', '✗', '✘', '✖', '✕', '×', '❎', '🚫', '⛔', '🔴']))
        };
        Self::word(text).or_else(|| Self::word(&loose(text)).filter(|status| !is_denied(status)))
    }

    fn word(word: &str) -> Option<Self> {
        Some(match word {
            "ok" | "okay" | "success" | "successful" | "succeeded" | "complete" | "completed" | "done" | "finished"
            | "answered" | "pass" | "passed" => Self::Ok,
            "error" | "errored" | "err" | "fail" | "failed" | "failure" | "exception" | "toolfailure" | "toolerror"
            | "apierror" | "ratelimited" => Self::Error,
            "timeout" | "timedout" | "timelimit" | "deadlineexceeded" => Self::Timeout,
            "crash" | "crashed" | "protocolcrash" | "mcpprotocolcrash" | "panic" | "killed" | "oom" => Self::Crash,
            "unavailable" | "notavailable" | "skip" | "skipped" | "notrun" | "cancelled" | "canceled" => {
                Self::Unavailable
            }
            _ => return None,
        })
    }

    pub fn outcome(self) -> Outcome {
        match self {
            Self::Ok => Outcome::Ok,
            Self::Error => Outcome::Error,
            Self::Timeout => Outcome::Timeout,
            Self::Crash => Outcome::Crash,
            Self::Unavailable => Outcome::Unavailable,
        }
    }
}

/// What a planned run counts as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Error,
    Crash,
    Timeout,
    Unjudged,
    Unavailable,
    Missing,
    Invalid,
}

impl Outcome {
    pub const ALL: [Self; 8] = [
        Self::Ok,
        Self::Error,
        Self::Crash,
        Self::Timeout,
        Self::Unjudged,
        Self::Unavailable,
        Self::Missing,
        Self::Invalid,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Unjudged => "unjudged",
            Self::Unavailable => "unavailable",
            Self::Missing => "missing",
            Self::Invalid => "invalid",
        }
    }

    /// Counts as the scale's worst value.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Crash | Self::Timeout)
    }

    pub fn is_answer(self) -> bool {
        matches!(self, Self::Ok | Self::Unjudged)
    }

    /// Answered or failed: the run took place and its record is sound.
    pub fn was_run(self) -> bool {
        self.is_answer() || self.is_failure()
    }

    /// Counts as nothing, and blocks.
    pub fn is_gap(self) -> bool {
        self != Self::Ok && !self.is_failure()
    }
}

/// How many runs have each outcome.
#[derive(Debug, Clone, Copy, Default)]
pub struct OutcomeCounts([u64; Outcome::ALL.len()]);

impl OutcomeCounts {
    pub fn of(&self, outcome: Outcome) -> u64 {
        self.0[outcome as usize]
    }

    pub fn those(&self, wanted: fn(Outcome) -> bool) -> u64 {
        Outcome::ALL.into_iter().filter(|&outcome| wanted(outcome)).map(|outcome| self.of(outcome)).sum()
    }

    pub fn planned(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Whether every run took place and has a sound record, scored or not.
    pub fn all_run(&self) -> bool {
        self.those(Outcome::was_run) == self.planned()
    }
}

impl Serialize for OutcomeCounts {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let each = Outcome::ALL.map(|outcome| (outcome.as_str(), self.of(outcome)));
        out.collect_map([("planned", self.planned())].into_iter().chain(each))
    }
}

impl FromIterator<Outcome> for OutcomeCounts {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let mut counts = Self::default();
        outcomes.into_iter().for_each(|outcome| counts.0[outcome as usize] += 1);
        counts
    }
}
