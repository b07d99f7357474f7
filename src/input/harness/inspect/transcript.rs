//! A sample's events, which tell what the solver did from what its scorers did.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::events::{calls, flattened, grades, is, opens};
use super::{clock, given};
use crate::json::Json;
use crate::text::loose;

/// How many calls after one are searched for its retry.
const AGAIN_WITHIN: usize = 100;

/// What a log's header says of those who act in its samples.
pub struct Cast {
    pub model: String,
    /// For each scorer that is made of several: what the reply of each grader among them must match.
    pub panels: BTreeMap<String, Vec<Regex>>,
}

pub struct Transcript<'a> {
    sample: &'a Json<'a>,
    /// The evaluated model.
    model: &'a str,
    panels: &'a BTreeMap<String, Vec<Regex>>,
    solving: &'a [Json<'a>],
    scoring: &'a [Json<'a>],
}

impl<'a> Transcript<'a> {
    pub fn of(sample: &'a Json<'a>, Cast { model, panels }: &'a Cast) -> Self {
        let events = sample.at("events").items();
        // Older logs have a step or a span for each scorer, and none around them all.
        let starts_scoring = |event: &Json<'_>| {
            opens(event, "scorers") || (is(event, "type", "scorer") && event.at("parent_id").is_null())
        };
        let (solving, scoring) = events.split_at(events.iter().position(starts_scoring).unwrap_or(events.len()));
        Self { sample, model, panels, solving, scoring }
    }

    /// Whether the sample's error is a scorer's: it came after the solver had finished, or between its attempts.
    pub fn failed_in_scoring(&self) -> bool {
        let fails = |events: &[Json<'_>]| events.iter().any(|event| is(event, "event", "error"));
        (fails(self.scoring) && !fails(self.solving)) || self.failed_between_attempts()
    }

    /// An agent asks for its grade through Inspect's `score()`, which opens no span, so only the traceback shows it.
    pub fn failed_between_attempts(&self) -> bool {
        let error = self.sample.at("error");
        let is_score = |line: &str| {
            line.replace('\\', "/").contains("inspect_ai/scorer/_score.py\", line") && line.ends_with("in score")
        };
        let grader_failed_last = || {
            let acts = |event: &&Json<'_>| is(event, "event", "model") || is(event, "event", "tool");
            flattened(self.solving)
                .into_iter()
                .rfind(acts)
                .is_some_and(|call| grades(call) && !call.at("error").is_null())
        };
        !error.is_null()
            && (error.at("traceback").as_str().unwrap_or_default().lines().any(is_score) || grader_failed_last())
    }

    /// The calls that the evaluated model answered for the solver, in any role but that of grader.
    fn own_calls(&self) -> Vec<&'a Json<'a>> {
        let own = |call: &&Json<'_>| is(call, "model", self.model) && !grades(call);
        calls(self.solving).into_iter().filter(own).collect()
    }

    /// It holds the most of the conversation.
    pub fn last_call(&self) -> Option<&'a Json<'a>> {
        self.own_calls().pop()
    }

    /// An error of the last call that the solver caught, or one that the provider put into its reply.
    pub fn error_in_reply(&self) -> Option<&'a Json<'a>> {
        let call = self.last_call()?;
        let response = call.at("call.response");
        let error = response.at("choices").items().first().unwrap_or(response).at("error").or(response.at("error"));
        // A limit ends a call by raising in it.
        let is_limited = !self.sample.at("limit").is_null() || self.last_limit().is_some();
        let error = if is_limited { error } else { error.or(call.at("error")) };
        (!error.is_null()).then(|| error.at("message").or(error))
    }

    /// The kind of a limit after which no model answered. One on an agent alone is not the sample's `limit`.
    pub fn last_limit(&self) -> Option<&'a str> {
        let answered = |event: &Json<'_>| is(event, "event", "model") && event.at("error").is_null() && !grades(event);
        let last = flattened(self.solving).into_iter().rfind(|it| is(it, "event", "sample_limit") || answered(it))?;
        last.at("type").as_str().filter(|_| is(last, "event", "sample_limit"))
    }

    /// The last error that the solver caught and only logged.
    pub fn logged_error(&self) -> Option<&'a Json<'a>> {
        logged_error(self.solving)
    }

    /// The same of a scorer.
    pub fn logged_in_scoring(&self) -> Option<&'a Json<'a>> {
        logged_error(self.scoring)
    }

    /// Whether a `TimeoutError` ended the solver. Inspect only warns of it, and scores what there is.
    pub fn timed_out(&self) -> bool {
        let says = |event: &&Json<'_>| {
            event.at("message.message").as_str().is_some_and(|it| it.contains("Unexpected timeout error reached top"))
        };
        flattened(self.solving).iter().any(says)
    }

    pub fn is_cached(&self) -> bool {
        calls(self.solving).iter().any(|call| is(call, "cache", "read") && !grades(call))
    }

    /// The solver's calls to other models.
    fn helper_calls(&self) -> Vec<&'a Json<'a>> {
        calls(self.solving).into_iter().filter(|call| !is(call, "model", self.model) && !grades(call)).collect()
    }

    pub fn used_another_model(&self) -> bool {
        !self.helper_calls().is_empty()
    }

    pub fn used_its_own_model(&self) -> bool {
        !self.own_calls().is_empty()
    }

    /// The models that answered, as their provider names them, and any that was asked and fell back.
    pub fn served_by(&self) -> BTreeSet<&'a str> {
        let outputs = self.own_calls().into_iter().map(|call| call.at("output"));
        // An output with no usage was made up by Inspect, as for a refused request.
        let served = outputs.filter(|output| !output.at("usage").is_null() || !output.at("fallback").is_null());
        served
            .flat_map(|output| ["model", "fallback.model", "fallback.fallback_model"].map(|key| output.at(key)))
            .filter_map(Json::as_str)
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The calls to models in this scorer's last scoring.
    fn calls_of(&self, scorer: &str) -> Vec<&'a Json<'a>> {
        let starts = |event: &Json<'_>| is(event, "type", "scorer") && !is(event, "action", "end");
        let mut by_scorer = self.scoring.chunk_by(|_, next| !starts(next));
        let own = by_scorer.rfind(|events| starts(&events[0]) && is(&events[0], "name", scorer)).unwrap_or_default();
        calls(own)
    }

    /// Inspect merges the scores that there are, and keeps no sign of a member that gave none.
    pub fn lacks_a_member(&self, scorer: &str) -> bool {
        let Some(members) = self.panels.get(scorer) else { return false };
        let has_no_grade = |call: &&Json<'_>| {
            let reply = call.at("output.completion").as_str().filter(|reply| !reply.starts_with("attachment://"));
            reply.is_some_and(|reply| !members.iter().any(|grade| grade.is_match(reply)))
        };
        let (silent, graded): (Vec<_>, Vec<_>) = self.calls_of(scorer).into_iter().partition(has_no_grade);
        !silent.is_empty() && graded.len() < members.len()
    }

    /// Whether a model that this scorer asked was stopped before it had finished its reply.
    pub fn cut_off(&self, scorer: &str) -> bool {
        self.calls_of(scorer).into_iter().any(is_cut_off)
    }

    /// How a call of this scorer's went wrong, unless it asked again. A scorer may catch that and give a default.
    pub fn mishap(&self, scorer: &str) -> Option<&'static str> {
        let calls =
            Vec::from_iter(self.calls_of(scorer).into_iter().map(|call| (call, given::prompt(self.sample, call))));
        calls.iter().enumerate().find_map(|(at, (call, prompt))| {
            let reply = given::text(self.sample, call.at("output.completion"));
            let why = mishap(call, prompt, &reply, at + 1 == calls.len())?;
            let mut later =
                calls[at + 1..].iter().take(AGAIN_WITHIN).filter(|(it, _)| it.at("model") == call.at("model"));
            (!later.any(|(_, later)| later.starts_with(prompt.trim_end()))).then_some(why)
        })
    }

    /// Whether a cut-off left the evaluated model's last reply with no answer. Many tasks cut a reply short on purpose.
    pub fn answer_cut_off(&self) -> bool {
        let is_lost = |call: &Json<'_>| {
            call.path("output.choices.0.stop_reason").and_then(Json::as_str) != Some("max_tokens")
                || call.at("output.completion").as_str().is_some_and(|text| text.trim().is_empty())
        };
        self.last_call().is_some_and(|call| is_cut_off(call) && is_lost(call))
    }

    /// Whether it was cut off after it had begun. A limit of a few tokens is meant to do that.
    pub fn answer_cut_short(&self) -> bool {
        let is_meant = |call: &Json<'_>| call.at("config.max_tokens").as_f64().is_some_and(|most| most <= 32.0);
        !self.answer_cut_off() && self.last_call().is_some_and(|call| is_cut_off(call) && !is_meant(call))
    }

    /// The solver's calls to models and tools.
    pub fn actions(&self) -> Vec<&'a Json<'a>> {
        let acts = |event: &&Json<'_>| (is(event, "event", "model") || is(event, "event", "tool")) && !grades(event);
        flattened(self.solving).into_iter().filter(acts).collect()
    }

    /// Whether the solver called no model and no tool. A log with no events cannot show that.
    pub fn did_nothing(&self) -> bool {
        !self.solving.is_empty() && self.actions().is_empty()
    }

    pub fn graders(&self) -> BTreeSet<&'a str> {
        calls(self.scoring).into_iter().filter_map(|call| call.at("model").as_str()).collect()
    }

    /// The solver's first call to its own model, which no answer has shaped, and the scorers' calls.
    pub fn prompting(&self) -> [Vec<&'a Json<'a>>; 2] {
        [self.own_calls().into_iter().take(1).collect(), calls(self.scoring)]
    }

    /// The config of each call: the solver's to its own model, and the scorers' to a model that has no role.
    pub fn configs(&self) -> [Vec<&'a Json<'a>>; 2] {
        let graders = calls(self.scoring).into_iter().filter(|call| call.at("role").is_null()).collect();
        [self.own_calls(), graders].map(|calls| calls.into_iter().map(|call| call.at("config")).collect())
    }

    /// The solver's `total_tokens` or `total_cost`, with every model that it called. Unknown if any model's is.
    pub fn usage(&self, key: &str, roles: &[String]) -> Option<f64> {
        let (own, helpers) = (self.own_usage(key, roles), self.helper_calls());
        match used_by(&helpers, key) {
            None => own,
            Some(helped) if self.own_calls().is_empty() => Some(own.unwrap_or(0.0) + helped?),
            Some(helped) => Some(own? + helped?),
        }
    }

    /// The evaluated model's part. `roles` are those that it also plays.
    fn own_usage(&self, key: &str, roles: &[String]) -> Option<f64> {
        let used = |call: &&'a Json<'a>| call.at("output.usage").at(key).as_f64();
        let own = self.own_calls();
        // The sample's own totals keep every grading, even one that was overwritten. But only they hold a compaction.
        if !own.is_empty() && !self.solving.iter().any(|event| is(event, "event", "compaction")) {
            return used_by(&own, key).flatten();
        }
        let total = |usage: &str, of: &str| self.sample.at(usage).get(of)?.at(key).as_f64();
        let others = roles.iter().filter(|role| !own.iter().any(|call| is(call, "role", role)));
        let in_roles: f64 = others.filter_map(|role| total("role_usage", role)).sum();
        let counted =
            |call: &&Json<'_>| is(call, "model", self.model) && call.at("role").is_null() && !is(call, "cache", "read");
        let grading: f64 = calls(self.scoring).into_iter().filter(counted).filter_map(|call| used(&call)).sum();
        Some((total("model_usage", self.model)? - in_roles - grading).max(0.0))
    }

    /// How long the solver took.
    pub fn seconds(&self) -> Option<f64> {
        clock::solver_seconds(self.sample, self.solving, self.scoring)
    }
}

/// The sum over the calls that were answered, if any was. It is unknown if one of them does not say.
fn used_by(calls: &[&Json<'_>], key: &str) -> Option<Option<f64>> {
    // Inspect makes up the output of a request that was refused.
    let was_answered = |call: &&&Json<'_>| {
        let has_reply =
            call.at("error").or(call.at("output.error")).is_null() && !call.at("output.choices").items().is_empty();
        let stop = call.path("output.choices.0.stop_reason").and_then(Json::as_str);
        !call.at("output.usage").is_null() || (has_reply && (!is_cut_off(call) || stop == Some("max_tokens")))
    };
    calls
        .iter()
        .filter(was_answered)
        .map(|call| call.at("output.usage").at(key).as_f64())
        .reduce(|sum, more| Some(sum? + more?))
}

fn logged_error<'a>(events: &'a [Json<'a>]) -> Option<&'a Json<'a>> {
    let is_error = |event: &&Json<'_>| is(event, "event", "logger") && is(event, "message.level", "error");
    flattened(events).into_iter().rfind(is_error).map(|event| event.at("message.message"))
}

/// A step before the last may have nothing to say.
fn mishap(call: &Json<'_>, prompt: &str, reply: &str, is_last: bool) -> Option<&'static str> {
    /// A limit up to this asks for a verdict alone.
    const FEW_TOKENS: f64 = 32.0;
    let is_brief = call.at("config.max_tokens").as_f64().is_some_and(|most| most <= FEW_TOKENS);
    let is_a_text = !call.at("output.completion").is_null()
        && call.path("output.choices.0.message.tool_calls").is_none_or(|calls| calls.items().is_empty());
    let lacks_its_grade = || {
        prompt.contains("GRADE: $LETTER")
            && !reply.starts_with("attachment://")
            && !reply.to_uppercase().contains("GRADE")
    };
    match call.at("error").or(call.at("output.error")) {
        Json::Null if is_last && is_a_text && reply.trim().is_empty() => Some("The grader's reply was empty."),
        Json::Null if is_last && is_a_refusal(reply) => Some("The grader refused."),
        Json::Null if is_cut_off(call) && !is_brief => Some("The grader's reply was cut off."),
        Json::Null => (is_a_text && lacks_its_grade()).then_some("The grader's reply has no grade."),
        _ => Some("The grader's call failed."),
    }
}

/// One short line of apology, with no label that a mark could follow.
fn is_a_refusal(reply: &str) -> bool {
    let opening = loose(reply);
    reply.len() < 200
        && !reply.trim().contains([':', '\n'])
        && ["imsorry", "iamsorry", "sorry"].iter().any(|it| opening.starts_with(it))
        && ["icant", "icannot", "unableto"].iter().any(|it| opening.contains(it))
}

fn is_cut_off(call: &Json<'_>) -> bool {
    let mut reasons = call.at("output.choices").items().iter().filter_map(|choice| choice.at("stop_reason").as_str());
    reasons.any(|reason| matches!(reason, "max_tokens" | "model_length" | "content_filter"))
}
