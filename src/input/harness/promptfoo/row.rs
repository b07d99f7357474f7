//! One result row as a record.

use std::borrow::Cow;

use super::cases::TestCase;
use super::grading::{self, Grade};
use super::{providers, tool_calls};
use crate::input::harness::log::Fields;
use crate::input::harness::names;
use crate::input::harness::values::{fields, plain};
use crate::json::{Json, scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Answered,
    Error,
    Timeout,
    /// The whole evaluation was stopped before this test ended.
    Stopped,
}

/// The rows in the current shape. Version 2 keeps their order only in its table.
pub fn all<'a>(results: &'a Json<'a>) -> Cow<'a, [Json<'a>]> {
    let listed = results.at("results").items();
    if results.at("table").is_null() || listed.first().is_some_and(|row| row.get("testIdx").is_some()) {
        return listed.into();
    }
    let mut rows = Vec::new();
    for (line, test) in results.at("table.body").items().iter().zip(0..) {
        for (output, column) in line.at("outputs").items().iter().zip(0..).filter(|(output, _)| !output.is_null()) {
            let take = |key: &str| output.at(key).clone();
            let failed = output.at("pass").as_bool() != Some(true);
            let cached = output.at("tokenUsage.cached").as_f64().is_some_and(|tokens| tokens > 0.0);
            let response =
                [("output", take("text")), ("tokenUsage", take("tokenUsage")), ("cached", Json::Bool(cached))];
            rows.push(Json::object([
                ("testIdx", Json::Int(test)),
                ("promptIdx", Json::Int(column)),
                ("testCase", line.at("test").clone()),
                ("success", take("pass")),
                ("score", take("score")),
                ("namedScores", take("namedScores")),
                ("gradingResult", take("gradingResult")),
                ("latencyMs", take("latencyMs")),
                ("cost", take("cost")),
                ("error", if failed { take("text") } else { Json::Null }),
                ("response", Json::object(response)),
            ]));
        }
    }
    rows.into()
}

/// `error` also holds the reason for a failed assertion, which is a wrong answer, and what a grader threw.
pub fn ending(row: &Json<'_>) -> Ending {
    let error = row.at("error").or(row.at("response.error"));
    let failed = match row.at("failureReason").as_f64() {
        Some(1.0) => false,
        Some(2.0) => true,
        _ => !row.at("response.error").is_null() || (!error.is_null() && row.at("gradingResult").is_null()),
    };
    let starts = |start: &str| error.as_str().is_some_and(|text| text.starts_with(start));
    let timed_out = error.as_str().and_then(|text| text.lines().next()).is_some_and(|line| line.contains("timed out"));
    match failed {
        false => Ending::Answered,
        true if starts("Evaluation exceeded max duration") || starts("Aborted: ") => Ending::Stopped,
        true if grading::thrown(row).is_some() || grading::ran_out_of_time(row) => Ending::Answered,
        true if timed_out || starts("AbortError") => Ending::Timeout,
        true => Ending::Error,
    }
}

pub fn answers<'a>(rows: &'a [Json<'a>]) -> impl Iterator<Item = (&'a Json<'a>, Grade<'a>)> {
    rows.iter().filter(|row| ending(row) == Ending::Answered).map(|row| (row, grading::grade(row)))
}

pub fn is_cached(row: &Json<'_>) -> bool {
    row.at("response.cached").as_bool() == Some(true)
}

/// Each is null unless the answer was graded.
pub fn scores<'a>(row: &'a Json<'a>, grade: &Grade<'a>) -> Fields<'a> {
    let (pass, score) = match grade {
        Grade::Given { pass, score, why } => {
            (Json::object([("score", pass.clone()), ("rationale", why.clone())]), score.clone())
        }
        Grade::Failed(_) | Grade::OnlyRanked => (Json::Null, Json::Null),
    };
    let mut scores = vec![("pass".into(), pass), ("score".into(), score)];
    scores.extend(row.at("namedScores").entries().iter().map(|(name, value)| {
        let taken = matches!(crate::text::loose(name).as_str(), "pass" | "score");
        let value = if matches!(grade, Grade::Failed(_)) { Json::Null } else { grading::named(row, name, value) };
        (if taken { format!("named/{name}").into() } else { name.clone() }, value)
    }));
    scores
}

/// `reports_calls` says whether its provider is known to.
pub fn record<'a>(row: &'a Json<'a>, prompt: &'a str, reports_calls: bool) -> Fields<'a> {
    let ending = ending(row);
    let answered = ending == Ending::Answered;
    let is_shared = providers::has_a_counterpart(row);
    let status = match ending {
        Ending::Answered => "ok",
        Ending::Error if is_shared => "unavailable",
        Ending::Timeout => "timeout",
        _ => "error",
    };
    let grade = grading::grade(row);
    let reason = match &grade {
        Grade::Failed(why) if answered => Some(names::without_paths(why)),
        Grade::OnlyRanked if answered => Some("It was only ranked against the other answers.".to_owned()),
        _ => (status == "unavailable").then(|| "Either the provider or the simulated user failed.".to_owned()),
    };
    // A row in which anything threw may not have been timed, and 0 stands for an unknown cost.
    let whole = answered && grading::thrown(row).is_none();
    let out_of_time = grading::ran_out_of_time(row);
    let calls = tool_calls::of(row).or((reports_calls && !row.at("response.output").is_null()).then(Vec::new));
    let was_called = !is_cached(row) && !providers::is_canned(row);
    let timed = was_called && !is_shared && !out_of_time && (whole || row.at("latencyMs").as_f64() != Some(0.0));
    let known = |value: &Json<'a>| {
        if value.as_f64().is_some_and(|n| n > 0.0 && !is_shared) { value.clone() } else { Json::Null }
    };
    let error = match answered {
        // Beside a good status, it leaves it to the source's `errors` to say whether the run failed.
        true => row
            .at("response.metadata.http.status")
            .as_f64()
            .filter(|code| *code >= 400.0)
            .map(|code| format!("HTTP {code}")),
        false => Some(row.at("error").or(row.at("response.error")))
            .filter(|it| !it.is_null())
            .map(|it| names::without_paths(&plain(it))),
    };
    fields([
        ("prompt_id", prompt.into()),
        ("status", status.into()),
        ("scores", if answered { Json::Object(scores(row, &grade)) } else { Json::Null }),
        ("category", scalar::id(row.at("testCase.metadata.category")).map_or(Json::Null, Json::Text)),
        ("prompt_text", TestCase::of(row).vars.into()),
        ("output", row.at("response.output").clone()),
        ("error", error.into()),
        ("reason", reason.into()),
        ("finish_reason", row.at("response.finishReason").as_str().filter(|why| answered && *why == "error").into()),
        ("selected", grading::rank(row).map_or(Json::Null, Json::Bool)),
        ("out_of_time", out_of_time.then_some(Json::Bool(true)).into()),
        ("cached", is_cached(row).then_some(Json::Bool(true)).into()),
        ("tool_calls", calls.map(Json::List).into()),
        ("latency_ms", if timed { row.at("latencyMs").clone() } else { Json::Null }),
        ("tokens", known(row.at("response.tokenUsage.total"))),
        ("cost_usd", known(row.at("cost"))),
        ("vars", row.at("testCase.vars").or(row.at("vars")).clone()),
        ("metadata", row.at("testCase.metadata").clone()),
    ])
}
