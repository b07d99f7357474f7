//! Errors that were handed on as text, in place of an answer or a call's result.

use std::sync::LazyLock;

use regex::Regex;

use super::failure::is_among;
use super::values;
use crate::domain::Call;
use crate::json::Json;
use crate::text::words_of_name;

/// In bytes. A longer result is a page, or a log that was asked for.
const LONGEST: usize = 500;

/// How a wrapper's `return str(error)` starts. A named exception, such as `TypeError:`, may be a right answer.
const ERROR_OPENINGS: [&str; 14] = [
    "error:",
    "error code:",
    "[error]",
    "exception:",
    "api error",
    "mcp error",
    "mcp tool error",
    "request timed out",
    "request failed with status code",
    "connection error.",
    "agent stopped due to",
    "credit balance is too low",
    "invalid api key",
    "claude requested permissions",
];

pub fn error_opening(text: &str) -> Option<&str> {
    let text = text.trim();
    let start = |opening: &&str| text.get(..opening.len()).filter(|start| start.eq_ignore_ascii_case(opening));
    // As `litellm.RateLimitError:` is.
    let of_a_client = || {
        let (name, _) = text.split_at(text.bytes().take(60).position(|byte| byte == b':')?);
        let kinds = ["RateLimitError", "APIError", "APIConnectionError", "APITimeoutError", "AuthenticationError"];
        (!name.contains(' ') && kinds.iter().any(|kind| name.ends_with(kind))).then_some(name)
    };
    // What a coding agent says once its subscription is used up.
    static SPENT: LazyLock<Regex> = LazyLock::new(|| {
        let reached = "(Claude (AI )?usage|[0-9]+-hour|(Opus w|W)eekly|Session) limit reached";
        Regex::new(&format!("^({reached}|You've hit your ([A-Za-z0-9-]+ )?limit)")).expect("a fixed pattern")
    });
    // As in `Search failed: 429 Too Many Requests`. In an answer about a failure, no such cause follows at once.
    let labelled = || {
        let (label, rest) = text.split_at(text.bytes().take(30).position(|byte| byte == b':')? + 1);
        let is_caused = CAUSES.find(rest).is_some_and(|it| it.start() == 1) && rest.contains(char::is_alphabetic);
        (text.len() <= LONGEST && is_caused && is_a_failure(label)).then_some(label)
    };
    ERROR_OPENINGS
        .iter()
        .find_map(start)
        .or_else(|| SPENT.find(text).map(|found| found.as_str()))
        .or_else(labelled)
        .or(["TIMEOUT", "ERROR"].contains(&text).then_some(text))
        .or_else(of_a_client)
}

/// The words for the cause, in an API's whole reply about an outage.
pub fn cause_in_reply(reply: &Json<'_>) -> Option<String> {
    let error = values::text(values::structured(reply).get("error")?).into_owned();
    Some(CAUSES.find(&error).filter(|_| is_an_outage(&values::text(reply)))?.as_str().to_owned())
}

static CAUSES: LazyLock<Regex> = LazyLock::new(|| {
    let statuses = "40[123]|429|5(0[0234]|29)|too[ _]many[ _]requests|unauthori[sz]ed";
    let words =
        "(insufficient_)?quota|rate[ _-]?limit[a-z_]*|(invalid_)?api[ _-]key|connection[a-z]*|timed out|timeout";
    Regex::new(&format!(r"(?i-u)\b({statuses}|{words})\b")).expect("a fixed pattern")
});

pub fn names_an_outage(text: &str) -> bool {
    CAUSES.is_match(&String::from_iter(text.chars().take(120)))
}

/// Whether a call's result is the error of a service that was down or refused it, and not one that was asked for. It
/// is short, and says so in plain text or in JSON.
pub fn is_an_outage(result: &str) -> bool {
    result.len() <= LONGEST && holds_an_outage(&values::structured(&result.into()))
}

fn holds_an_outage(value: &Json<'_>) -> bool {
    let says_error = |key: &str| value.at(key).as_str().is_some_and(|it| it == "error" || it.ends_with("result_error"));
    match value {
        Json::Text(text) => opens_with_an_outage(text),
        Json::List(items) => !items.is_empty() && items.iter().all(holds_an_outage),
        Json::Object(_) if values::has_error(value) || says_error("type") || says_error("status") => {
            names_an_outage(&value.to_text())
        }
        // A page that was found may be about one.
        Json::Object(_) if ["url", "title"].iter().any(|key| value.get(key).is_some()) => false,
        Json::Object(_) => {
            ["content", "text", "message", "body", "detail"].iter().any(|it| holds_an_outage(value.at(it)))
        }
        _ => false,
    }
}

/// With a failure that names such a cause, or with the service's own words for one.
fn opens_with_an_outage(text: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        let spent = "([a-z]+ ){0,2}(rate[ -]limit|usage limit|quota) (exceeded|reached|exhausted)";
        let status = "([45][0-9]{2} )?(too many requests|service unavailable|bad gateway|gateway time-?out)";
        Regex::new(&format!(r"(?i-u)^({spent}|{status}|connection refused)\s*([.:!,(]|$)")).expect("a fixed pattern")
    });
    let line = text.trim_start().lines().next().unwrap_or_default();
    REFUSAL.is_match(line) || (names_an_outage(line) && opens_with_a_failure(text))
}

/// By its first words. A test that failed is the run's own business.
fn is_a_failure(clause: &str) -> bool {
    let has = |within: usize, words: &[&str]| words_of_name(clause).take(within).any(|word| is_among(word, words));
    has(4, &["error", "exception", "failed", "unauthorized", "limited"]) && !has(2, &["test", "tests"])
}

fn opens_with_a_failure(text: &str) -> bool {
    is_a_failure(text.trim_start().split([':', '.', '\n']).next().unwrap_or_default()) || error_opening(text).is_some()
}

/// A call's short result that opens with a failure of any cause, though nothing marks the call as failed.
pub fn unmarked_error(call: &Call) -> Option<&str> {
    let result = call.result.as_deref().filter(|it| it.len() <= LONGEST && call.is_error != Some(true))?;
    // A check that passed tells of no errors, or of 0.
    let denies = |word: &str| is_among(word.as_bytes(), &["no", "0", "without"]);
    let is_denied = || result.split(':').take(1).flat_map(str::split_whitespace).any(denies) || result.ends_with(" 0");
    let is_error = match &*values::structured(&result.into()) {
        Json::Text(_) => opens_with_a_failure(result) && !is_denied(),
        other => values::has_error(other) && ["ok", "success"].iter().all(|it| other.at(it).as_bool() != Some(true)),
    };
    is_error.then_some(result)
}

pub fn hides_an_outage(call: &Call) -> bool {
    call.is_error != Some(true) && call.result.as_deref().is_some_and(is_an_outage)
}
