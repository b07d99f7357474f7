//! Runs that count as answers, though something stood in their way. One or two say little about a tool.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::HashSet;
use regex::Regex;

use super::guess::synonyms;
use super::provenance::Provenance;
use super::record::{Slots, deleting, hides_an_outage, is_an_outage, names_failure, unmarked_error};
use crate::domain::{Call, Field, Metric, Outcome, Record, Status};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar::same_name;
use crate::secret::excerpt;
use crate::text::{has_words, loose};

const SEVERAL: usize = 3;
/// A shorter answer, such as a choice's letter, was meant to end there.
const BRIEF: usize = 10;

/// A few questions may well get a tool's "Error: not found".
const MANY: usize = 10;

/// How many make a doubt, then the cause, tool and model.
type Kind = (usize, [String; 3]);

#[derive(Default)]
pub struct Mishaps(Mutex<BTreeMap<Kind, Vec<Notice<'static>>>>);

impl Mishaps {
    pub fn note(&self, run: &Record<'_>, slots: &Slots<'_>, watched: &[&Metric], at: &Provenance<'_>) {
        let is_an_answer = || run.get(Field::Status).text().is_none_or(|it| it == Outcome::Ok.as_str());
        let has_the_worst = || !at.from_harness && has_the_worst_score(run, watched);
        // Where a judge gives the scores later, nothing here says that they came to no harm.
        let may_have_it = || has_the_worst() || (!at.from_harness && run.scores.is_empty());
        let hindered = || {
            let cut = cut_off(run, slots).filter(|_| may_have_it());
            let error = || unread_error(run, slots).or_else(|| noted_outage(run, slots));
            cut.or_else(|| error().filter(|_| has_the_worst())).or_else(|| unread_status(run, slots))
        };
        let found = unserved(&run.calls).or_else(hindered).map(|notice| (SEVERAL, notice));
        let found = found.or_else(|| Some((MANY, one_error(&run.calls).or_else(|| fallen_back(&run.calls))?)));
        let Some((enough, notice)) = found.filter(|_| is_an_answer()) else { return };
        let id = |field| run.get(field).text().unwrap_or_default().to_owned();
        let key = [notice.cause.to_string(), id(Field::Tool), id(Field::Model)];
        let notice = notice.about(run.scope().into_owned());
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry((enough, key)).or_default().push(Notice {
            path: Some(at.path.to_owned().into()),
            line: Some(at.line),
            ..notice
        });
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let is_enough = |((enough, _), alike): &(Kind, Vec<Notice<'_>>)| match *enough {
            MANY => BTreeSet::from_iter(alike.iter().map(|it| &it.scope.prompt)).len() >= MANY,
            enough => alike.len() >= enough,
        };
        let mut doubts = Vec::from_iter(all.into_iter().filter(is_enough).flat_map(|it| it.1));
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}

fn unserved(calls: &[Call]) -> Option<Notice<'static>> {
    (calls.iter().any(hides_an_outage) && calls.iter().all(has_failed))
        .then(|| Notice::new(Code::CallsFailed, "every call of a run got an error as its result"))
}

/// An agent whose server is down turns to another tool, which then hides that.
fn fallen_back(calls: &[Call]) -> Option<Notice<'static>> {
    calls.iter().find(|call| hides_an_outage(call))?;
    let served = HashSet::from_iter(calls.iter().filter(|call| !has_failed(call)).map(|call| &call.name));
    let down = calls.iter().filter(|call| !served.contains(&call.name) && hides_an_outage(call));
    let name = excerpt(down.filter_map(|call| call.name.as_ref()).min()?, 60);
    Some(Notice::new(Code::CallsFailed, format!("every call of a run to {name} got an error as its result")))
}

fn has_failed(call: &Call) -> bool {
    call.is_error == Some(true) || hides_an_outage(call)
}

/// The very same error for different questions is the tool's own, whatever it says.
fn one_error(calls: &[Call]) -> Option<Notice<'static>> {
    let error =
        unmarked_error(calls.first()?).filter(|&first| calls.iter().all(|it| unmarked_error(it) == Some(first)))?;
    Some(Notice::new(Code::CallsFailed, format!("every call of a run got the result `{}`", excerpt(error, 100))))
}

/// On the headline, which is the first of the `watched` metrics, or on another of them.
fn has_the_worst_score(run: &Record<'_>, watched: &[&Metric]) -> bool {
    let headline = watched.first().copied();
    let is_at_worst = |metric: &&Metric| {
        run.scores.iter().any(|it| same_name(&metric.name, &it.metric) && it.value == Some(metric.worst()))
    };
    let is_the_headline = |name: &str| name == "score" || headline.is_some_and(|it| same_name(&it.name, name));
    let first = run.scores.first().filter(|_| headline.is_none() || run.scores.len() == 1);
    let score = run.scores.iter().find(|it| is_the_headline(&it.metric)).or(first);
    score.is_some_and(|it| it.value == Some(headline.map_or(0.0, Metric::worst))) || watched.iter().any(is_at_worst)
}

/// A field for a failure that no mapping reads, and that tells of an outage. One such as `wrong_answer` is a grade.
fn unread_error(run: &Record<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
    let &(key, _) = slots.extra.iter().find(|(key, value)| {
        value.as_str().is_some_and(|text| names_failure(key) && is_of_an_outage(text)) && !slots.is_in_filter(key)
    })?;
    (!run.given.contains(Field::Error)).then(|| {
        let remedy =
            format!("Add error = {key:?} to the source's `fields`. If such runs did answer: {}", deleting(key));
        let cause = format!("by its `{key}`, a run that counts as a wrong answer failed");
        Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
    })
}

/// `errors = "note"` is meant for a failed test, and the same field may tell of a quota.
fn noted_outage(run: &Record<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
    let error = run.get(Field::Error).text().filter(|error| is_an_outage(error) && names_a_refusal(error))?;
    let mut entries = slots.entry(Field::Error).into_iter().chain(slots.extra.iter().copied());
    let (key, _) = entries.find(|(key, value)| value.as_str() == Some(error) && !slots.is_in_filter(key))?;
    let key = excerpt(key, 50);
    let remedy =
        format!("Give those runs a `status` with `jq`. If they did answer, add to the source: jq = '. # {key}'");
    let cause = format!("by its `{key}`, a run that counts as a wrong answer was refused by a service");
    Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
}

/// A failed test may well tell of a timeout or a connection.
fn names_a_refusal(error: &str) -> bool {
    ["429", "rate limit", "quota", "too many requests"].iter().any(|words| has_words(error, words))
}

/// In a row with columns for each tool: this tool's status, which nothing reads.
fn unread_status(run: &Record<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
    let is_its = |key: &str| loose(key).strip_suffix("status") == run.get(Field::Tool).text().map(loose).as_deref();
    // "failed" may only say that the answer was wrong.
    let fails = |word: &str| {
        Status::parse(word).is_some_and(|it| it.outcome().is_failure()) && !loose(word).starts_with("fail")
    };
    let &(key, _) = slots.extra.iter().find(|(key, value)| {
        key.ends_with("tatus") && is_its(key) && value.as_str().is_some_and(fails) && !slots.is_in_filter(key)
    })?;
    let remedy =
        format!("Give that tool's runs their `status` from it, with `jq`. If they did answer: {}", deleting(key));
    let cause = format!("by its `{}`, a run that counts as an answer failed", excerpt(key, 50));
    Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning))
}

/// An error's name, an HTTP status or an error's message. A grader's prose may well mention a timeout.
fn is_of_an_outage(text: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let name = "([a-z.]*|(request|agent|tool|read|api|insufficient)_)(timeout|timed_?out|connection|rate_?limit|quota)_?(error|exception|exceeded)?(:|$)|econn[a-z]+";
        let status =
            r"http [45][0-9]{2}\b|(40[123]|429|5[02][0-9])(:|$| -| too many| service| bad gateway| (?-i:[A-Z]))";
        let message = "connection[ _](reset|refused|error|closed)|rate[ _-]limit|timed[ _]out|timeout after|(you exceeded your current )?quota\\b";
        Regex::new(&format!("(?i-u)^({name}|{status}|{message})")).expect("a fixed pattern")
    });
    OPENING.is_match(text) || is_an_outage(text)
}

/// Beside a `reply`, the reason is the judge's.
fn cut_off(run: &Record<'_>, slots: &Slots<'_>) -> Option<Notice<'static>> {
    let &(key, _) = slots.extra.iter().find(|(key, why)| {
        ["finish_reason", "stop_reason", "done_reason"].contains(key)
            && matches!(why.as_str(), Some("length" | "max_tokens" | "MAX_TOKENS" | "max_output_tokens"))
    })?;
    let unmapped = || slots.extra.iter().find(|(key, _)| *key == "answer" || synonyms(Field::Output).contains(key));
    let output = run.get(Field::Output).text().or_else(|| unmapped()?.1.as_str());
    let is_brief = output.is_some_and(|it| (1..=BRIEF).contains(&it.len()));
    let is_told = slots.get(Field::Reply).is_some() || run.given.contains(Field::Error) || slots.is_in_filter(key);
    (!is_brief && !is_told).then(|| {
        let remedy = format!("Run them again with a higher limit. If the limit is part of the test: {}", deleting(key));
        let which = if run.scores.is_empty() { "" } else { " with the worst score" };
        let cause = format!("by its `{key}`, an answer{which} was cut off");
        Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning)
    })
}
