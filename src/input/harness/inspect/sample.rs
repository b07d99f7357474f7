//! One sample as a record.

use super::given::text;
use super::tool_calls;
use super::transcript::Transcript;
use crate::input::harness::log::Fields;
use crate::input::harness::names;
use crate::input::harness::values::{fields, plain};
use crate::input::mapping::{Likeness, Owner, says_failed, sign_of_failure, tells_of_a_failed_call};
use crate::json::Json;
use crate::text::loose;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Answered,
    Error,
    Timeout,
    /// It reached a limit on tokens, messages or the like, and was scored as it stood.
    Limited,
    /// It was in flight when the run or an operator stopped it, which is no failure of the tool.
    Cancelled,
}

pub fn ending(sample: &Json<'_>, transcript: &Transcript<'_>) -> Ending {
    let message = sample.at("error.message").as_str().unwrap_or_default();
    // An approver that ends a sample is an operator too, but it reacts to what the agent did.
    let is_interrupted = |why: &str| why.contains("interrupted by operator");
    match sample.at("limit.type").as_str() {
        _ if is_interrupted(message) || sample.at("limit.reason").as_str().is_some_and(is_interrupted) => {
            Ending::Cancelled
        }
        _ if message.starts_with("CancelledError(") || message.starts_with("Cancelled(") => Ending::Cancelled,
        Some(kind) if is_on_time(kind) => Ending::Timeout,
        _ if !sample.at("error").is_null() && !transcript.failed_in_scoring() => Ending::Error,
        Some(_) => Ending::Limited,
        None if transcript.last_limit().is_some_and(|kind| !is_on_time(kind)) => Ending::Limited,
        None => Ending::Answered,
    }
}

fn is_on_time(limit: &str) -> bool {
    matches!(limit, "time" | "working")
}

/// Each score with its explanation. A dictionary gives `scorer/key` for each of its keys.
pub fn scores<'a>(sample: &'a Json<'a>, transcript: &Transcript<'_>) -> Vec<(String, Json<'a>, &'a Json<'a>)> {
    let mut all = Vec::new();
    for (scorer, score) in sample.at("scores").entries() {
        let why = score.at("explanation");
        let graded = no_grade(scorer, score, transcript).is_none();
        let number = |value: &Json<'a>| if graded { number(value) } else { Json::Null };
        match score.at("value") {
            Json::Object(values) => {
                all.extend(values.iter().map(|(key, value)| (format!("{scorer}/{key}"), number(value), why)))
            }
            value => all.push((scorer.to_string(), number(value), why)),
        }
    }
    all
}

/// Whether a scorer that needs a target passed the answer for a target that is empty.
pub fn matches_anything(sample: &Json<'_>) -> bool {
    let target = sample.at("target");
    let is_empty = target.items().iter().chain([target]).any(|it| it.as_str().is_some_and(|it| it.trim().is_empty()));
    let passed = |scorer: &str| sample.at("scores").at(scorer).at("value").as_str() == Some("C");
    // A template of the user's own may need none.
    let is_graded = |scorer: &&str| {
        let sent =
            text(sample, sample.at("scores").at(scorer).path("metadata.grading.0.content").unwrap_or(&Json::Null));
        let openings = ["You are assessing a submitted answer", "You are comparing a submitted answer"];
        passed(scorer) && openings.iter().any(|it| sent.trim_start().starts_with(it))
    };
    is_empty
        && (passed("includes") || passed("match") || ["model_graded_qa", "model_graded_fact"].iter().any(is_graded))
}

pub fn is_edited(score: &Json<'_>) -> bool {
    !score.at("history").items().is_empty()
}

/// Why a score's value is no grade, if it only stands in for one. An edit keeps these marks, but is a grade.
fn no_grade<'s>(scorer: &str, score: &'s Json<'_>, transcript: &Transcript<'_>) -> Option<&'s str> {
    let why = score.at("explanation").or(score.at("reason")).as_str().unwrap_or_default();
    let marked = matches!(score.at("reason").as_str(), Some("grader_failed" | "scoring_failed"))
        || score.at("metadata.math_scorer_status").as_str() == Some("answer_timeout")
        // Older versions score a reply with no grade as incorrect, and say so only here.
        || why.starts_with("Grade not found in model output");
    // Inspect's own graders reason first, so a grade in half a reply is a draft. Others may ask for one token.
    let is_draft = || !score.at("metadata.grading").is_null() && transcript.cut_off(scorer);
    let stated = score.at("metadata.judge_error").or(score.at("value.judge_error"));
    match marked {
        _ if is_edited(score) => None,
        _ if says_failed(stated) => Some(stated.as_str().unwrap_or(why)),
        // `score_on_error` grades what is left of a run that its scorer cut short.
        _ if transcript.failed_between_attempts() => Some(why),
        true => Some(why),
        false if transcript.lacks_a_member(scorer) => Some("One of the scorer's graders gave no grade."),
        false => is_draft().then_some("The grader's reply was cut off."),
    }
}

/// Why a scorer gave no grade, if one failed.
pub fn scorer_failure(sample: &Json<'_>, transcript: &Transcript<'_>) -> Option<String> {
    if transcript.failed_in_scoring() && !sample.at("error").is_null() {
        return Some(plain(sample.at("error.message").or(sample.at("error"))));
    }
    sample.at("scores").entries().iter().find_map(|(name, score)| no_grade(name, score, transcript)).map(String::from)
}

/// What a scorer's calls or metadata hold that may be its failure. The config must say whether it is.
fn doubt(sample: &Json<'_>, transcript: &Transcript<'_>) -> Option<String> {
    let scores = sample.at("scores").entries().iter();
    let counted = scores.filter(|(name, score)| !is_edited(score) && no_grade(name, score, transcript).is_none());
    if let Some(why) = counted.clone().find_map(|(name, _)| transcript.mishap(name)) {
        return Some(why.to_owned());
    }
    let mut explanations = counted.clone().filter_map(|(_, score)| score.at("explanation").as_str());
    // Inspect's own scorers give the answer as their explanation.
    if let Some(why) =
        explanations.find(|why| tells_of_a_failed_call(why) && *why != text(sample, sample.at("output.completion")))
    {
        return Some(names::without_paths(why));
    }
    // A scorer may as well log the answer's failed tests.
    let is_of_a_call =
        |logged: &String| ["judge", "grader", "ratelimit"].iter().any(|word| loose(logged).contains(word));
    let logged = transcript.logged_in_scoring().map(plain).filter(is_of_a_call);
    if let Some(logged) = logged.filter(|_| counted.clone().any(|(_, it)| number(it.at("value")).as_f64() == Some(0.0)))
    {
        return Some(names::without_paths(&logged));
    }
    let entries = counted.flat_map(|(_, score)| score.at("metadata").entries());
    // `no_grade` has read this one, whose other errors are the answer's.
    let mut unread = entries.filter(|(key, _)| key != "math_scorer_status");
    let sign = unread.find_map(|(key, value)| sign_of_failure((key, value), Owner::Scorer, Likeness::Opinion))?;
    Some(names::without_paths(&sign))
}

/// Inspect's own conversion, except that a value which it would take for 0 with a warning is kept, to be reported.
fn number<'a>(value: &Json<'a>) -> Json<'a> {
    let number = match value {
        Json::Float(number) if number.is_nan() => return Json::Null,
        Json::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Json::Text(text) => match (&**text, text.to_lowercase().as_str()) {
            ("C", _) | (_, "yes" | "true") => Some(1.0),
            ("P", _) => Some(0.5),
            ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
            _ => text.trim().parse().ok(),
        },
        _ => None,
    };
    number.map_or_else(|| value.clone(), Json::Float)
}

/// `roles` are those that the evaluated model also plays, whose tokens are not the answer's.
pub fn record<'a>(sample: &'a Json<'a>, transcript: &Transcript<'a>, roles: &[String]) -> Fields<'a> {
    let status = match ending(sample, transcript) {
        Ending::Timeout => "timeout",
        Ending::Error => "error",
        _ => "ok",
    };
    let mark = |(name, score, why): (String, Json<'a>, &Json<'a>)| {
        (name.into(), Json::object([("score", score), ("rationale", why.clone())]))
    };
    let amount = |number: Option<f64>| number.map_or(Json::Null, Json::Float);
    let choice = sample.at("output.choices").items().first().map_or(&Json::Null, |choice| choice.at("message.content"));
    let output = sample.at("output.completion").or(choice);
    let raised = if transcript.failed_in_scoring() { &Json::Null } else { sample.at("error") };
    let scores = scores(sample, transcript);
    // Beside a good status, an error leaves it to the source's `errors` to say whether the run failed.
    let earned_nothing = scores.iter().all(|(_, score, _)| score.as_f64() == Some(0.0));
    let error = match status {
        "ok" => transcript.error_in_reply().or(transcript.logged_error().filter(|_| earned_nothing)),
        _ => Some(raised.at("message").or(raised).or(sample.at("limit.reason"))),
    };
    let category = sample.at("metadata.category");
    fields([
        ("prompt_id", sample.at("id").clone()),
        ("status", status.into()),
        ("scores", Json::Object(scores.into_iter().map(mark).collect())),
        ("category", crate::json::scalar::id(category).map_or(Json::Null, Json::Text)),
        ("prompt_text", text(sample, sample.at("input")).into()),
        ("output", (!output.is_null()).then(|| text(sample, output)).into()),
        ("error", error.filter(|error| !error.is_null()).map(|error| names::without_paths(&plain(error))).into()),
        ("reason", scorer_failure(sample, transcript).map(|why| names::without_paths(&why)).into()),
        (
            "timed_out",
            (status == "ok" && (transcript.last_limit().is_some_and(is_on_time) || transcript.timed_out()))
                .then_some(Json::Bool(true))
                .into(),
        ),
        ("scorer_error", doubt(sample, transcript).into()),
        (
            "tool_calls",
            (!sample.at("events").items().is_empty()).then(|| Json::List(tool_calls::all(sample, transcript))).into(),
        ),
        ("latency_s", amount(transcript.seconds().filter(|_| !transcript.is_cached()))),
        ("cached", transcript.is_cached().then_some(Json::Bool(true)).into()),
        ("tokens", amount(transcript.usage("total_tokens", roles))),
        ("cost_usd", amount(transcript.usage("total_cost", roles))),
        ("started_at", sample.at("started_at").clone()),
        ("completed_at", sample.at("completed_at").clone()),
        ("target", sample.at("target").clone()),
        ("metadata", sample.at("metadata").clone()),
        ("limit", sample.at("limit.type").clone()),
    ])
}
