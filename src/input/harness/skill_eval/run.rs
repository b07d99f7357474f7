//! One run's grading and timing, as a log.

use super::habits::HABITS;
use crate::domain::Metric;
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::harness::conditions::Condition;
use crate::input::harness::log::{Body, Fields, Log, LogRun, Visit};
use crate::input::harness::tree;
use crate::input::harness::values::{document, fields, owned, plain, unreadable};
use crate::input::mapping::{Likeness, Owner, is_error, sign_of_failure, tells_of_a_failed_call};
use crate::json::Json;

pub const GRADING: [&str; 2] = ["grading.json", "outputs/grading.json"];
pub const TIMING: [&str; 2] = ["timing.json", "outputs/timing.json"];
const METRIC: &str = "pass_rate";
const IDLE: &str = "met no expectation, with no tokens or after an API's error, so the model may never have answered.";
/// Graders write the rate with two decimals.
const ROUNDING: f64 = 0.01;

pub fn log(folder: &Found, task: &str, prompt: &str, repeat: u32, metadata: &Json<'_>) -> Log {
    let mut notices = Vec::new();
    let files = [&GRADING[..], &TIMING, &["outputs/metrics.json"]].map(|names| tree::file(folder, names));
    let [grading, timing] = [&files[0], &files[1]].map(|file| optional(file.as_ref(), &mut notices));
    // The outputs are the agent's own, and a file of this name there may be anything.
    let counts = optional(files[2].as_ref(), &mut Vec::new());
    let checks = grading.at("expectations").or(grading.at("assertion_results")).or(grading.at("assertions")).items();
    let stated = grading.at("summary.pass_rate").or(grading.at("pass_rate")).as_f64();
    let rate = rate(&grading, checks, stated);
    if let (Ok(rate), Some(stated)) = (rate, stated)
        && (rate - stated).abs() > ROUNDING
        && (rate * 100.0 - stated).abs() > ROUNDING * 100.0
    {
        let cause = format!("its `pass_rate` is {stated}, where its expectations give {rate:.2}");
        notices.push(
            Notice::new(Code::InconsistentSource, cause).remedy("Correct the one that is wrong, or grade it again."),
        );
    }
    let due = [grading.at("summary.total").as_f64(), Some(metadata.at("assertions").items().len() as f64)];
    if let Some(due) = due.into_iter().flatten().find(|&due| !checks.is_empty() && due > checks.len() as f64) {
        let cause = format!("only {} of its {due} expectations were graded", checks.len());
        notices.push(Notice::new(Code::InconsistentSource, cause).remedy("Grade it again."));
    }
    let failed = checks.iter().filter(|check| check.at("passed").as_bool() == Some(false));
    let why: Vec<String> = failed
        .map(|check| {
            format!("Failed: {} {}", plain(check.at("text")), check.at("evidence").as_str().unwrap_or_default())
        })
        .collect();
    let calls = grading.at("execution_metrics.total_tool_calls").or(counts.at("total_tool_calls"));
    let mut record = fields([
        ("prompt_id", prompt.to_owned().into()),
        ("prompt_text", owned(metadata.at("prompt"))),
        ("scores", Json::object([(METRIC, rate.map_or(Json::Null, Json::Float))])),
        ("rationale", (!why.is_empty()).then(|| why.join("\n")).into()),
        ("reason", rate.err().into()),
        ("latency_ms", milliseconds([&timing, grading.at("timing")]).map(Json::Float).into()),
        ("latency_s", rival_seconds(&timing).map(Json::Float).into()),
        ("tokens", owned(timing.at("total_tokens"))),
        ("tool_calls", owned(calls)),
    ]);
    // Under this name, it is a question for the config, as in any record.
    record.extend(rate.ok().and_then(|rate| doubt(&grading, checks, rate)).map(|sign| ("grader_error".into(), sign)));
    let conditions = expectations(checks).map(|it| Condition::of_grading("expectations", &it).for_prompt(prompt));
    let calls_tools = calls.as_f64().is_some();
    let is_idle = rate == Ok(0.0)
        && (timing.at("total_tokens").as_f64() == Some(0.0) || why.iter().any(|it| it.contains("API Error: ")));
    let mut files = files.into_iter().flatten();
    let file = files.next().unwrap_or_else(|| folder.clone());
    Log {
        companions: files.collect(),
        conditions: Vec::from_iter(conditions),
        prompts: vec![(prompt.to_owned(), None)],
        calls_tools,
        exceptions: vec![(IDLE.to_owned(), Some(usize::from(is_idle)))],
        metrics: vec![(Metric::unit(METRIC), true)],
        notices,
        ..Log::new(&HABITS, file, task, Run { record, repeat, written: [grading, timing] })
    }
}

/// A file that is absent is null. One that is broken is too, and is reported.
pub fn optional(file: Option<&Found>, notices: &mut Vec<Notice<'static>>) -> Json<'static> {
    let read = |file: &Found| document(&file.path).map_err(|error| notices.push(unreadable(file, &error))).ok();
    file.and_then(read).unwrap_or_default()
}

/// How many there are and what they ask, whatever their order, spacing and letter case.
fn expectations(checks: &[Json<'_>]) -> Option<Json<'static>> {
    let words = |check: &Json<'_>| {
        let text = ["text", "assertion", "expectation", "name"].iter().find_map(|key| check.at(key).as_str())?;
        Some(Vec::from_iter(text.split_whitespace()).join(" ").trim_end_matches('.').to_lowercase())
    };
    let mut texts = Vec::from_iter(checks.iter().filter_map(words));
    texts.sort();
    (!checks.is_empty()).then(|| format!("{} [{}]", checks.len(), texts.join(", ")).into())
}

/// The share of expectations that were met, or why there is none.
fn rate(grading: &Json<'_>, checks: &[Json<'_>], stated: Option<f64>) -> Result<f64, &'static str> {
    if grading.is_null() {
        return Err("It has no grading.json that can be read.");
    }
    if is_error(grading.at("error")) {
        return Err("Its grading.json has an `error`.");
    }
    if !checks.is_empty() {
        let passed: Option<usize> = checks.iter().map(|check| check.at("passed").as_bool().map(usize::from)).sum();
        return Ok(passed.ok_or("An expectation has no `passed` of true or false.")? as f64 / checks.len() as f64);
    }
    let none = "Its grading.json has no expectations.";
    match (grading.at("summary.passed").as_f64(), grading.at("summary.total").as_f64()) {
        (_, Some(total)) if total <= 0.0 => Err(none),
        (Some(passed), Some(total)) => Ok(passed / total),
        _ => stated.ok_or(none),
    }
}

/// What may say that the grader failed, on the whole or on an expectation that did not pass.
fn doubt(grading: &Json<'_>, checks: &[Json<'_>], rate: f64) -> Option<Json<'static>> {
    let sign = |object: &Json<'_>, owner: Owner, is_bare: bool| {
        let likeness = if is_bare { Likeness::Bare } else { Likeness::Lowest };
        object.entries().iter().find_map(|(key, value)| sign_of_failure((key, value), owner, likeness))
    };
    let lacks_evidence = |check: &Json<'_>| check.at("evidence").as_str().is_none_or(|text| text.trim().is_empty());
    let mut failed = checks.iter().filter(|check| check.at("passed").as_bool() == Some(false));
    let is_bare = rate == 0.0 && checks.iter().all(lacks_evidence);
    // Beside evidence, a status of "failed" is a verdict.
    let owner = if is_bare { Owner::Judge } else { Owner::Scorer };
    let whole = [grading, grading.at("summary")].into_iter().find_map(|object| sign(object, owner, is_bare));
    let in_evidence =
        |check: &Json<'_>| check.at("evidence").as_str().filter(|why| tells_of_a_failed_call(why)).map(String::from);
    let of_one =
        || failed.find_map(|check| sign(check, Owner::Scorer, lacks_evidence(check)).or_else(|| in_evidence(check)));
    whole.filter(|_| rate < 1.0).or_else(of_one).map(Json::from)
}

/// A total may include the grader's time, so the executor's own comes first, whichever of the two has it.
fn milliseconds(timings: [&Json<'_>; 2]) -> Option<f64> {
    let own =
        |it: &Json<'_>| it.at("duration_ms").as_f64().or(it.at("executor_duration_seconds").as_f64().map(|s| s * 1e3));
    let ungraded = |it: &Json<'_>| {
        Some(
            (it.at("total_duration_seconds").as_f64()? - it.at("grader_duration_seconds").as_f64().unwrap_or(0.0))
                * 1e3,
        )
    };
    timings.into_iter().find_map(own).or_else(|| timings.into_iter().find_map(ungraded))
}

/// The total, where `duration_ms` is about the same number, so that one is in the wrong unit. The record then reads two ways.
fn rival_seconds(timing: &Json<'_>) -> Option<f64> {
    let (ms, seconds) = (timing.at("duration_ms").as_f64()?, timing.at("total_duration_seconds").as_f64()?);
    (ms < 2.0 * seconds && 2.0 * ms > seconds).then_some(seconds)
}

struct Run {
    record: Fields<'static>,
    repeat: u32,
    written: [Json<'static>; 2],
}

impl Body for Run {
    fn parts(&self) -> Vec<usize> {
        vec![0]
    }

    fn read(&self, _: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        let written = Json::Object([self.written[0].entries(), self.written[1].entries(), &self.record].concat());
        visit(&written, 1, Some(LogRun { cell: 0, index: 1, repeat: self.repeat, fields: self.record.clone() }));
        Ok(())
    }
}
