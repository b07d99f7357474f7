//! Signs that a run failed, where neither its `status` nor its `error` says so.

use std::borrow::Cow;

use super::ambiguity::IS_TRUE;
use super::builder::Builder;
use super::outage::{cause_in_reply, error_opening, names_an_outage};
use super::values::{self, Entry, deleting};
use super::{failure, scorer};
use crate::domain::{Errors, Field, Status};
use crate::finding::{Notice, Severity};
use crate::input::mapping::guess;
use crate::json::scalar;
use crate::secret::excerpt;

/// A key with one of these holds what a grader found.
const OF_MARKS: [&str; 8] = ["test", "check", "assert", "eval", "verif", "grad", "judg", "scor"];

impl<'a> Builder<'a, '_> {
    /// Takes another name for an error, or a flag for a timeout, as the `error` of a run that counts as an answer, so
    /// that the source's `errors` must say what it means. Gives the status where that makes it a timeout.
    pub(super) fn other_error(&mut self, late: bool) -> Option<Status> {
        let extra = &self.slots.extra;
        let mut all = extra.iter().flat_map(|&(key, value)| values::readings(value).iter().map(move |it| (key, it)));
        let flag = all.find(|&(key, value)| {
            // A bare `timeout` of 1 may be a setting.
            let is_flag = values::spells(key, "timedout")
                || values::spells(key, "istimeout")
                || (values::spells(key, "timeout") && values::spells(&values::text(value), "true"));
            is_flag && scalar::boolean(value) == Some(true)
        });
        let timed_out = flag.is_some();
        if let Some((key, _)) = flag.filter(|_| !late && self.conventions.errors == Some(Errors::Note)) {
            self.notices.extend((!self.slots.is_in_filter(key)).then(|| noted_timeout(key)));
        }
        if !self.record.given.contains(Field::Error) {
            let is_synonym = |key: &str| guess::synonyms(Field::Error).iter().any(|name| values::spells(key, name));
            let mut others = extra.iter().filter(|(key, value)| is_synonym(key) && !values::is_fraction(value));
            let error = others.find_map(|&(_, value)| values::error_text(value));
            let crashed = extra.iter().any(|&(key, value)| {
                let is_flag = ["crashed", "errored"].iter().any(|word| values::spells(key, word));
                (is_flag && scalar::boolean(value) == Some(true))
                    || (key == "finish_reason" && value.as_str() == Some("error"))
            });
            let flagged = timed_out.then_some("timed out").or(crashed.then_some("crashed"));
            if let Some(error) =
                error.or(flagged.map(Cow::from)).or_else(|| self.refusal()).or_else(|| self.why_empty())
            {
                self.record.set_text(Field::Error, error);
            }
        }
        (timed_out && self.conventions.errors == Some(Errors::Fail)).then_some(Status::Timeout)
    }

    /// An HTTP error code, or an API's error, in a run that has nothing to show. Beside an answer it may be one that the
    /// tool got past.
    fn refusal(&self) -> Option<Cow<'a, str>> {
        let response = self.slots.extra.iter().find(|(key, _)| *key == "response");
        if let Some(error) = response.and_then(|(_, it)| values::error_text(it.get("error")?)) {
            return (!self.earned() && !self.has_output() && !self.record.scores.is_empty()).then_some(error);
        }
        let is_code = |key: &str| {
            ["statuscode", "httpstatus", "httpcode", "httpstatuscode"].iter().any(|name| values::spells(key, name))
        };
        let (_, code) = self.slots.extra.iter().find(|(key, _)| is_code(key))?;
        let code = values::text(code).parse().ok().filter(|code: &u16| (400..600).contains(code))?;
        (!self.earned() && !self.has_output()).then(|| format!("HTTP {code}").into())
    }

    /// For a run that counts as an answer. Its text may be right, so it raises a doubt and changes no figure.
    pub(super) fn error_as_answer(&self) -> Option<Notice<'static>> {
        // A table needs no answers, so they are often left unmapped.
        let is_an_answer = |key: &str| key == "answer" || guess::synonyms(Field::Output).contains(&key);
        let unmapped = || self.slots.extra.iter().copied().find(|(key, _)| is_an_answer(key));
        let (key, output) = self.slots.entry(Field::Output).or_else(unmapped)?;
        let is_told = self.record.given.contains(Field::Error)
            || self.slots.is_set(Field::Error)
            || self.conventions.errors == Some(Errors::Note);
        let output = Some(output).filter(|_| !is_told && !self.earned())?;
        let (which, test) = match output.as_str().and_then(error_opening) {
            // The config's quotes would end at one.
            Some(start) => (
                format!("opens with `{start}`"),
                format!("| tostring | ltrim | startswith({start:?})").replace('\'', "\\u0027"),
            ),
            None => {
                let cause = cause_in_reply(output)?;
                let test = format!("| (fromjson? // .) | .error? // \"\" | tostring | contains({cause:?})");
                (format!("is an API's reply of `{cause}`"), test)
            }
        };
        let remedy = format!(
            "Add one line to the source. If they are answers: set = {{ error = false }} If those runs failed: \
             jq = 'if (.{} {test}) then .status = \"error\" end'",
            excerpt(key, 50)
        );
        let cause = format!("an output that {which} counts as an answer, and not in the error rate");
        Some(values::ambiguous(cause).severity(Severity::Warning).remedy(remedy))
    }

    /// A worst score whose remark is a parser's or a caller's error, be that the tool's or its judge's.
    pub(super) fn error_as_remark(&self) -> Option<Notice<'static>> {
        let is_due = !self.earned() && !self.record.scores.is_empty() && !self.conventions.from_harness;
        // An answer in JSON may itself be what could not be parsed.
        let may_be_malformed = self.record.get(Field::Output).text().is_some_and(|it| it.contains('{'));
        let is_a_mishap = |why: &str| {
            let label = failure::error_label(why).map(str::to_lowercase);
            let is_a_parsers =
                why.starts_with("Expecting value: line ") || label.as_ref().is_some_and(|it| it.contains("pars"));
            let is_a_tests = |label: &str| label.contains("assert") || label.starts_with("time");
            (is_a_parsers && !may_be_malformed) || label.is_some_and(|it| !is_a_tests(&it) && names_an_outage(why))
        };
        let mut remarks = self.slots.extra.iter().filter(|(key, _)| is_due && failure::names_rationale(key));
        let &(key, _) = remarks.find(|(_, why)| why.as_str().is_some_and(is_a_mishap))?;
        let remedy = "Give those records a `judge_error` if their judge failed, or a `status` if the run did. If the \
            scores stand, add to the source: set = { judge_error = false }";
        let notice =
            values::ambiguous(format!("a run counts as a wrong answer, though its `{key}` is an error message"));
        (!scorer::trusts_replies(self) && scorer::any_sign(self).is_none())
            .then(|| notice.remedy(remedy).severity(Severity::Warning))
    }

    /// A score that its answer key contradicts, as after a scorer that strips nothing, or searches it for the answer.
    pub(super) fn against_its_key(&self) -> Option<Notice<'static>> {
        const KEYS: [&str; 6] =
            ["expected", "expected_answer", "expected_output", "target", "ground_truth", "answer_key"];
        let output = self.record.get(Field::Output).text().filter(|it| it.is_empty() || it.trim() != *it)?;
        let keys =
            self.slots.extra.iter().filter_map(|(key, it)| Some((key, it.as_str().filter(|_| KEYS.contains(key))?)));
        let (key, due) = keys.min_by_key(|(_, due)| *due != output.trim())?;
        let is_scored = self.record.scores.iter().any(|it| it.value.is_some()) && !values::is_blank(due);
        // An agent may pass by what it did, and a harness has its own note.
        let is_silent =
            output.is_empty() && self.slots.get(Field::ToolCalls).is_none() && !self.conventions.from_harness;
        let cause = match self.earned() {
            false if is_scored && due == output.trim() => {
                format!("an answer that is its `{key}` but for spaces has the worst score")
            }
            true if is_scored
                && is_silent
                && matches!(&self.record.scores[..], [only] if self.worst(only) < only.value.unwrap_or_default()) =>
            {
                format!("an empty answer earned a score, though its `{key}` is not empty")
            }
            _ => return None,
        };
        let remedy = format!("Score them again. If the scores stand, add to the source: {}", deleting(key));
        Some(values::ambiguous(cause).remedy(remedy).severity(Severity::Warning))
    }

    /// An error that is a timeout in all but its status. With no statuses, no timeout rate is given.
    pub(super) fn timeout_as_error(&self) -> Option<Notice<'static>> {
        let error = self.record.get(Field::Error).text().filter(|_| !self.conventions.from_harness)?;
        let name = error.split([':', '(']).next().unwrap_or(error).rsplit('.').next().unwrap_or(error);
        let is_one = ["timeout", "timedout", "timeouterror"].iter().any(|it| values::spells(name, it));
        let (key, _) = self.slots.entry(Field::Error).filter(|_| is_one && !self.slots.is_in_filter("timeout"))?;
        let path = |field| self.slots.entry(field).map(|entry| scorer::paths(entry, &[], self.slots).1);
        let (error, status) = (path(Field::Error)?, path(Field::Status)?);
        let remedy = format!(
            "Add one line to the source. If they are timeouts: \
             jq = 'if .{error} | tostring | test(\"^([a-z0-9_]+[.])*timed?.?out(error)? *([:(]|$)\"; \"i\") then .{status} = \"timeout\" end' \
             If they are errors: jq = '. # timeout'"
        );
        let cause =
            format!("a run whose `{}` tells of a timeout is in the error rate, not the timeout rate", excerpt(key, 50));
        Some(values::ambiguous(cause).remedy(remedy).severity(Severity::Warning))
    }

    /// Beside an answer that is empty and earned nothing, a field that tells of a failure, here or one level down.
    fn why_empty(&self) -> Option<Cow<'a, str>> {
        if self.has_output() || self.slots.get(Field::Output).is_none() || self.earned() {
            return None;
        }
        let own = self.slots.extra.iter().filter(|(key, _)| !OF_MARKS.iter().any(|word| key.contains(word)));
        let mut all = own.flat_map(|&(key, value)| {
            std::iter::once((key, value)).chain(value.entries().iter().map(|(key, value)| (&**key, value)))
        });
        let (key, value) = all.find(|&entry| tells_of_failure(entry))?;
        Some(excerpt(&format!("{key}: {}", values::text(value)), 200).into())
    }

    /// Whether a score of its own is better than the worst. A judge's are held against its `error` later.
    pub(super) fn earned(&self) -> bool {
        self.record.scores.iter().any(|mark| mark.value.is_some_and(|score| score != self.worst(mark)))
    }
}

/// To take errors as notes says nothing of timeouts.
fn noted_timeout(key: &str) -> Notice<'static> {
    let key = excerpt(key, 50);
    let remedy = format!(
        "Add one line to the source. If those runs failed: jq = 'if .[{key:?}] | {IS_TRUE} then .status = \"timeout\" end' \
         If not: {}",
        deleting(&key)
    );
    values::ambiguous(format!("a run with a true `{key}` counts as an answer"))
        .severity(Severity::Warning)
        .remedy(remedy)
}

fn tells_of_failure((key, value): Entry<'_>) -> bool {
    match key {
        "error" | "errors" | "error_type" | "error_kind" | "tool_error" | "api_error" | "exception" | "traceback"
        | "stack_trace" => {
            // A number is a count.
            values::is_error(value) && values::text(value).parse::<f64>().is_err()
        }
        "failed" => scalar::boolean(value) == Some(true),
        "exit_code" | "returncode" => value.as_f64().is_some_and(|code| code != 0.0),
        "stop_reason" | "finish_reason" => {
            value.as_str().and_then(Status::parse).is_some_and(|it| it.outcome().is_failure())
        }
        _ => false,
    }
}
