//! What a first pass over the samples shows: their questions, scores and endings.

use std::collections::{BTreeMap, BTreeSet};

use super::encoding::Encoding;
use super::sample::{self, Ending};
use super::transcript::{Cast, Transcript};
use super::wording::Wording;
use super::{given, tool_calls};
use crate::input::harness::conditions::Condition;
use crate::input::harness::sent::Sent;
use crate::input::harness::values::{hash, plain};
use crate::json::{Json, scalar};

const KEYS: [&str; 16] = [
    "id",
    "epoch",
    "input",
    "choices",
    "target",
    "scores",
    "error",
    "limit",
    "error_retries",
    "events",
    "metadata",
    "files",
    "setup",
    "attachments",
    "events_data",
    "output",
];

#[derive(Default)]
pub struct Census {
    pub questions: BTreeMap<String, u64>,
    /// By prompt: a hash of all that the task gave it.
    pub contents: BTreeMap<String, u64>,
    /// By prompt.
    pub conditions: BTreeMap<String, Vec<Condition>>,
    /// By prompt, if the task declares them.
    pub clusters: BTreeMap<String, String>,
    /// In the order in which they first appear.
    pub metrics: Vec<Scored>,
    pub finished: usize,
    pub errors: usize,
    /// Those of the errors that were scored all the same.
    pub scored_errors: usize,
    pub timeouts: usize,
    pub limited: usize,
    pub retried: usize,
    pub ungraded: usize,
    pub edited: usize,
    pub excluded: usize,
    pub cached: usize,
    /// Runs whose solver called another model too.
    pub helped: usize,
    /// Those whose solver called another model alone.
    pub replaced: usize,
    /// Runs whose model was stopped before it gave an answer.
    pub cut_off: usize,
    /// Runs with no answer, whose solver called no model.
    pub unasked: usize,
    /// Other runs whose model said nothing, and called no tool.
    pub blank: usize,
    /// Runs that passed a scorer which finds its empty target in any answer.
    pub untargeted: usize,
    /// Runs in which a scorer could not find the answer.
    pub unparsed: usize,
    /// Runs that earned nothing with a reply which reached the token limit partway.
    pub unfinished: usize,
    /// Runs that earned nothing, and whose last reply only called a tool.
    pub calling: usize,
    /// Runs in which Inspect cut the result of every call.
    pub truncated: usize,
    pub sent: Sent,
    pub calls_tools: bool,
    pub served_by: BTreeSet<String>,
    pub graders: BTreeSet<String>,
    /// Of the solver's calls, and of the graders'.
    pub sampling: [Sampling; 2],
    /// Likewise.
    pub wording: [Wording; 2],
    pub digest: u64,
}

/// The first few values that calls gave to each setting. `None` with no calls.
pub type Sampling = Option<BTreeMap<&'static str, BTreeSet<String>>>;

/// What a solver or scorer may set for one call.
const OF_A_CALL: [&str; 6] = ["temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens"];
const VALUES: usize = 4;

pub struct Scored {
    pub name: String,
    pub in_unit_range: bool,
    pub sum: f64,
    pub count: usize,
}

impl Census {
    pub fn of(encoding: &Encoding, cast: &Cast, cluster: Option<&str>) -> Self {
        let mut tally = Self::default();
        for part in 0..encoding.parts().len() {
            // A damaged sample is reported when the runs are read.
            _ = encoding.samples(part, Some(&KEYS), &mut |sample, _, _| tally.add(sample, cast, cluster));
        }
        tally
    }

    fn add(&mut self, sample: &Json<'_>, cast: &Cast, cluster: Option<&str>) {
        let Some(id) = scalar::id(sample.at("id")) else { return };
        self.questions.entry(id.to_string()).or_insert_with(|| given::question(sample));
        self.contents.entry(id.to_string()).or_insert_with(|| given::content(sample));
        self.conditions.entry(id.to_string()).or_insert_with(|| given::conditions(sample));
        if let Some(value) = cluster.and_then(|key| sample.at("metadata").get(key)).filter(|value| !value.is_null()) {
            self.clusters.insert(id.to_string(), plain(value));
        }
        let (transcript, scores) = (Transcript::of(sample, cast), sample.at("scores").entries());
        let ending = sample::ending(sample, &transcript);
        match ending {
            Ending::Cancelled => return,
            Ending::Error => self.errors += 1,
            Ending::Timeout => self.timeouts += 1,
            Ending::Limited => self.limited += 1,
            Ending::Answered => {}
        }
        self.finished += 1;
        self.scored_errors += usize::from(ending == Ending::Error && !scores.is_empty());
        let answered = matches!(ending, Ending::Answered | Ending::Limited);
        self.ungraded += usize::from(answered && sample::scorer_failure(sample, &transcript).is_some());
        let excluded = scores.iter().any(|(_, score)| score.at("reason").as_str() == Some("excluded"));
        self.excluded += usize::from(excluded);
        self.edited += usize::from(!excluded && scores.iter().any(|(_, score)| sample::is_edited(score)));
        self.cached += usize::from(transcript.is_cached());
        let others = if transcript.used_its_own_model() { &mut self.helped } else { &mut self.replaced };
        *others += usize::from(transcript.used_another_model());
        self.cut_off += usize::from(answered && transcript.answer_cut_off());
        self.calls_tools = self.calls_tools || !tool_calls::all(sample, &transcript).is_empty();
        self.served_by.extend(transcript.served_by().into_iter().map(String::from));
        self.graders.extend(transcript.graders().into_iter().map(String::from));
        for (sampling, configs) in self.sampling.iter_mut().zip(transcript.configs()) {
            for (config, key) in configs.into_iter().flat_map(|config| OF_A_CALL.map(|key| (config, key))) {
                let values = sampling.get_or_insert_default().entry(key).or_default();
                values.extend(Some(config.at(key)).filter(|it| !it.is_null() && values.len() < VALUES).map(plain));
            }
        }
        let ([solving, grading], answer) =
            (transcript.prompting(), given::text(sample, sample.at("output.completion")));
        self.unasked += usize::from(answered && answer.trim().is_empty() && transcript.did_nothing());
        let is_blank =
            answered && sample.at("output.completion").as_str() == Some("") && transcript.last_call().is_some();
        self.blank +=
            usize::from(is_blank && !transcript.answer_cut_off() && tool_calls::all(sample, &transcript).is_empty());
        self.untargeted += usize::from(answered && sample::matches_anything(sample));
        let is_unparsed = |score: &Json<'_>| score.at("reason").as_str() == Some("invalid_response_format");
        self.unparsed += usize::from(answered && !is_blank && scores.iter().any(|(_, score)| is_unparsed(score)));
        let earned_nothing = || sample::scores(sample, &transcript).iter().all(|it| it.1.as_f64() == Some(0.0));
        self.unfinished += usize::from(answered && transcript.answer_cut_short() && earned_nothing());
        let stopped = transcript.last_call().and_then(|call| call.path("output.choices.0.stop_reason")?.as_str());
        self.calling +=
            usize::from(ending == Ending::Answered && is_blank && stopped == Some("tool_calls") && earned_nothing());
        let results =
            Vec::from_iter(transcript.actions().into_iter().filter(|it| it.at("event").as_str() == Some("tool")));
        self.truncated += usize::from(!results.is_empty() && results.iter().all(|it| !it.at("truncated").is_null()));
        let sent = String::from_iter(transcript.last_call().map(|call| given::prompt(sample, call)));
        if !sent.trim().is_empty() {
            self.sent.add(hash(&given::text(sample, sample.at("input"))), hash(&sent));
        }
        self.wording[0].add(sample, &solving, "");
        self.wording[1].add(sample, &grading, &answer);
        self.retried += usize::from(!sample.at("error_retries").items().is_empty());
        for (name, value, _) in sample::scores(sample, &transcript) {
            self.digest ^= hash(&format!("{id}\0{}\0{name}\0{}", sample.at("epoch").to_text(), value.to_text()));
            let index = self.metrics.iter().position(|metric| metric.name == name).unwrap_or(self.metrics.len());
            if index == self.metrics.len() && index <= crate::limits::METRICS {
                self.metrics.push(Scored { name, in_unit_range: true, sum: 0.0, count: 0 });
            }
            if !value.is_null()
                && let Some(metric) = self.metrics.get_mut(index)
            {
                let number = value.as_f64().unwrap_or(f64::NAN);
                metric.in_unit_range &= (0.0..=1.0).contains(&number);
                (metric.sum, metric.count) = (metric.sum + number, metric.count + 1);
            }
        }
    }
}
