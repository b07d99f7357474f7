//! Errors that were handed on as text, in place of an answer or a call's result.

use std::sync::LazyLock;

use regex::Regex;

use super::values;

/// How a wrapper's `return str(error)` starts. A named exception, such as `TypeError:`, may be a right answer.
const ERROR_OPENINGS: [&str; 8] = [
    "error:",
    "error code:",
    "[error]",
    "exception:",
    "api error",
    "mcp error",
    "request timed out",
    "connection error.",
];

pub fn error_opening(text: &str) -> Option<&str> {
    let text = text.trim();
    let start = |opening: &&str| text.get(..opening.len()).filter(|start| start.eq_ignore_ascii_case(opening));
    ERROR_OPENINGS.iter().find_map(start).or(["TIMEOUT", "ERROR"].contains(&text).then_some(text))
}

pub fn names_an_outage(text: &str) -> bool {
    static CAUSES: LazyLock<Regex> = LazyLock::new(|| {
        let causes = r"\b(40[123]|429|50[0234])\b|quota|rate[ _-]?limit|unauthori[sz]ed|api[ _-]key|connection|timed out|timeout";
        Regex::new(&format!("(?i-u){causes}")).expect("a fixed pattern")
    });
    CAUSES.is_match(&String::from_iter(text.chars().take(120)))
}

/// Whether a call's result is the error of a service that was down or refused it, and not one that was asked for.
pub fn is_an_outage(result: &str) -> bool {
    let is_an_object =
        || result.trim_start().strip_prefix('{').is_some_and(|it| it.trim_start().starts_with("\"error\""));
    (error_opening(result).is_some() || (is_an_object() && values::has_error(&values::structured(&result.into()))))
        && names_an_outage(result)
}
