//! The one rule for what looks like a scorer's failure, and all the words that it goes by.
//!
//! An entry looks like one if it is the scorer's, by its name or its place, and reports a failure. Where it could as
//! well be about the answer, the marks must also look like a default.

use std::sync::LazyLock;

use regex::Regex;

use super::mark::RATIONALE_KEYS;
use super::values::{self, Entry, is_error, is_error_key, spells};
use crate::domain::Field;
use crate::input::mapping::guess::{SCORERS, synonyms};
use crate::json::{Json, scalar};
use crate::text::{loose, words_of_name as words};

const ERRORS: [&str; 4] = ["error", "errors", "exception", "exceptions"];
/// An answer can fail too.
const FAILURES: [&str; 4] = ["fail", "failed", "failure", "failures"];
const TIMEOUTS: [&str; 3] = ["timeout", "timeouts", "timedout"];
/// They say that a mark was put in for want of one.
const FALLBACKS: [&str; 2] = ["fallback", "defaulted"];
/// Only the scorer's own call has these steps.
const CALL: [&str; 4] = ["parse", "parser", "parsing", "api"];
/// Like [`SCORERS`], but their "failed" says that the answer did not pass.
const CHECKERS: [&str; 5] = ["eval", "verif", "rater", "assess", "checker"];
/// In a judge's own record, a key that starts with one of these is about the judge. In a run it is about the tool.
const STEPS: [&str; 6] = ["pars", "api", "response", "raw_response", "body", "result"];
/// In a judge's own record, these hold more about that record.
const METADATA: [&str; 2] = ["meta", "metadata"];
/// In a judge's own record, a key with one of these is about what was judged.
const JUDGED: [&str; 7] = ["run", "tool", "agent", "answer", "output", "candidate", "trace"];
/// What model APIs call the reason why a reply ended.
const FINISH_KEYS: [&str; 3] = ["finishreason", "stopreason", "donereason"];
/// The words of a key that holds the status of a call.
const HTTP_CODE: [&str; 6] = ["http", "status", "code", "statuscode", "api", "response"];
/// How far below a record's own keys the search goes. An API's whole response needs this much.
pub const DEPTH: usize = 4;

/// What a wrapper says when it stops calling its judge, as a whole clause.
static GAVE_UP: LazyLock<Regex> = LazyLock::new(|| {
    // One that names no scorer may go on to tell of the answer.
    let whole = "max(imum)? retries (exceeded|reached)|all (retries|attempts) failed|failed after [0-9]+ (retries|attempts)|rate limit (exceeded|reached)";
    let named = "no (response|reply) from (the )?(judge|grader)|(judge|grader) (is unavailable|unavailable|returned (invalid|no) [a-z]+)";
    Regex::new(&format!(r"(?i-u)^(({whole}|{named})\.?\s*$|({named}):)")).expect("a fixed pattern")
});

/// How much a scorer's marks look like what a failure leaves behind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// No mark is a lowest score or a tie.
    Opinion,
    /// One is, beside reasons or better marks.
    Lowest,
    /// All are, and nothing explains them.
    Bare,
}

/// Whose an object or a key is. What holds for `grading_status` holds for `status` in `grading`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Other,
    /// It holds marks, or is a checker's or a step of the judge's call.
    Scorer,
    /// It is named for one of the [`SCORERS`], or is about the judge's own call.
    Judge,
}

/// What is being searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Run,
    /// A run from a harness's reader, whose rationales may be the very answers.
    Log,
    /// A judgment or a verdict.
    Judgment,
    /// The answer in a judge's reply.
    Reply,
}

/// One step from a record's field down to a value within it.
#[derive(Clone)]
pub enum Step {
    Key(String),
    /// Into the JSON that a text holds.
    Open,
}

pub struct Search {
    pub within: Within,
    pub likeness: Likeness,
    /// Whether a reply that was cut off could be behind the marks.
    pub cut_off: bool,
}

impl Search {
    /// The steps from the entry to a sign of failure. `owner` is that of the object which holds the entry.
    pub fn entry(&self, (key, value): Entry<'_>, owner: Owner, depth: usize) -> Option<Vec<Step>> {
        if let parts @ [_, _, ..] = values::readings(value) {
            return parts.iter().find_map(|part| self.entry((key, part), owner, depth));
        }
        let named = self.named(key, owner);
        if self.is_sign((key, value), owner, named) {
            return Some(Vec::new());
        }
        let (depth, inner) = (depth.checked_sub(1)?, values::structured(value));
        let is_object = matches!(*inner, Json::Object(_));
        let owner = match named {
            // A grade is what a judge gives, so its "failed" is a verdict.
            Owner::Judge if ends_with(key, "grade") || ends_with(key, "grades") => Owner::Scorer,
            _ if owner != Owner::Other && matches!(key, "choices" | "message") => Owner::Scorer,
            _ if is_object && self.is_of_call(key, owner) => Owner::Judge,
            named => named,
        };
        let path = self.below(&inner, owner, depth)?;
        Some(if value.as_str().is_some() { after(Step::Open, path) } else { path })
    }

    /// Like [`Self::entry`], for what an object or a list of this `owner` holds.
    pub fn below(&self, value: &Json<'_>, owner: Owner, depth: usize) -> Option<Vec<Step>> {
        let keyed = value.entries().iter().find_map(|(key, inner)| {
            let rest = self.entry((key, inner), owner, depth)?;
            Some(after(Step::Key(key.to_string()), rest))
        });
        // Each of several judges counts. Of the choices in an API's response, the first is the one that is read.
        let read = match owner {
            Owner::Judge => usize::MAX,
            _ => usize::from(owner == Owner::Scorer && self.within == Within::Judgment),
        };
        let mut items = value.items().iter().take(read).enumerate();
        keyed.or_else(|| {
            items.find_map(|(at, item)| {
                self.below(item, owner, depth).map(|rest| after(Step::Key(at.to_string()), rest))
            })
        })
    }

    /// Whose a key is by its own name.
    fn named(&self, key: &str, owner: Owner) -> Owner {
        let in_judgment = self.within == Within::Judgment && owner != Owner::Other;
        let is_metadata = || words(key).next().is_some_and(|it| is_among(it, &METADATA)) && !has_stem(key, &JUDGED);
        // A table writes an object's keys after a dot.
        let is_flattened = || key.contains('.') && self.is_of_call(key, owner);
        if has_stem(key, &SCORERS) {
            Owner::Judge
        } else if has_stem(key, &CHECKERS) || has_any(key, &["scored", "unscored", "ungraded", "unjudged"]) {
            Owner::Scorer
        } else if in_judgment && (is_metadata() || is_flattened()) {
            Owner::Judge
        } else if in_judgment && STEPS.iter().any(|step| starts_with(key.as_bytes(), step)) {
            Owner::Scorer
        } else {
            Owner::Other
        }
    }

    /// Beside likely defaults, any object in a judge's own record is about its call, but for the run or a check of it.
    fn is_of_call(&self, key: &str, owner: Owner) -> bool {
        self.within == Within::Judgment
            && self.likeness == Likeness::Bare
            && owner != Owner::Other
            && !has_stem(key, &JUDGED)
            && !has_stem(key, &CHECKERS)
    }

    fn is_sign(&self, entry @ (key, value): Entry<'_>, owner: Owner, named: Owner) -> bool {
        let whose = if named == Owner::Other { owner } else { named };
        if whose == Owner::Other {
            return false;
        }
        if self.likeness == Likeness::Bare && is_still_due(entry) {
            return true;
        }
        let ends = |word: &str| if named == Owner::Other { spells(key, word) } else { ends_with(key, word) };
        let is_error_named = ends("error") || synonyms(Field::Error).iter().any(|name| ends(name));
        let has_flag = |names: [&str; 2], flag: bool| {
            names.into_iter().any(ends)
                && (has_stem(key, &SCORERS) || has_any(key, &CALL))
                && scalar::boolean(value) == Some(flag)
        };
        // Only in a judge's own record is an HTTP status that of the judge's call.
        let is_refused = self.within == Within::Judgment && self.likeness == Likeness::Bare && is_refusal(entry);
        (is_error_named && is_error(value) && !values::is_fraction(value))
            || (ends("status") && self.is_failed_status(value, whose))
            || has_flag(["failed", "timedout"], true)
            || has_flag(["ok", "success"], false)
            || (spells(key, "parsed") && value.as_bool() == Some(false))
            || is_refused
            || self.is_failure_named(entry)
            || (self.cut_off && is_cut_off(entry))
            || (RATIONALE_KEYS.into_iter().any(ends) && self.is_failed_rationale(value))
    }

    /// Whether an entry in an object of the scorer's is itself a sign.
    pub fn is_scorers_sign(&self, entry: Entry<'_>) -> bool {
        self.is_sign(entry, Owner::Scorer, self.named(entry.0, Owner::Scorer))
    }

    pub fn is_failed_rationale(&self, why: &Json<'_>) -> bool {
        self.within != Within::Log && why.as_str().and_then(error_label).is_some()
    }

    /// Unless it is the judge's own, "failed" says that the answer did not pass.
    fn is_failed_status(&self, status: &Json<'_>, whose: Owner) -> bool {
        let (text, is_error) = (values::text(status), status.as_str().is_some_and(opens_with_error));
        // A judge that gives its reasons may well call an answer "incomplete".
        if self.within == Within::Reply && self.likeness != Likeness::Bare && !is_error {
            return false;
        }
        let verdicts: &[&str] = if whose == Owner::Judge { &["fail"] } else { &["fail", "failed", "false", "invalid"] };
        values::judge_failed(status).unwrap_or(is_error) && !verdicts.iter().any(|it| spells(&text, it))
    }

    /// For a key of the scorer's with a failure word. A failure of its own call casts doubt on any mark, since a
    /// default can be any. A key that may be about the answer, as `errors` may, needs bare marks.
    pub fn is_failure_named(&self, entry @ (key, value): Entry<'_>) -> bool {
        if !names_failure(key) || !is_error(value) || values::is_fraction(value) {
            return false;
        }
        if has_any(key, &FALLBACKS) && !has_any(key, &ERRORS) {
            return is_fallback(entry);
        }
        let is_of_call = is_error_key(key) || has_any(key, &SCORERS) || has_any(key, &CALL);
        let text = values::text(value);
        // `judge_timeout: 60` is a setting, and `factual_errors: 2` a measurement.
        let is_amount = match has_any(key, &TIMEOUTS) {
            true => text.starts_with(|c: char| c.is_ascii_digit()),
            false => text.parse::<f64>().is_ok_and(|number| {
                let is_count = !is_of_call || (self.likeness == Likeness::Opinion && number > 1.0);
                is_count && !(400.0..600.0).contains(&number)
            }),
        };
        !is_amount && (is_of_call || self.likeness == Likeness::Bare)
    }
}

/// For a harness, which knows whose the entry is: what in it may say that the scorer failed, as `key: value`.
pub fn sign_of_failure(entry @ (key, value): Entry<'_>, owner: Owner, likeness: Likeness) -> Option<String> {
    let search = Search { within: Within::Log, likeness, cut_off: false };
    // A scorer may measure an `error` of 3.
    let is_number = value.as_f64().is_some();
    if is_error_key(key) && (!values::says_failed(value) || (is_number && !search.is_failure_named(entry))) {
        return None;
    }
    let below = search.entry(entry, owner, DEPTH)?;
    let keys = below.iter().filter_map(|step| if let Step::Key(key) = step { Some(&**key) } else { None });
    let name = Vec::from_iter(std::iter::once(key).chain(keys)).join(".");
    Some(format!("{name}: {}", values::text(&reach(value, &below))))
}

/// The value to which the steps lead.
pub fn reach(value: &Json<'_>, steps: &[Step]) -> Json<'static> {
    steps.iter().fold(value.clone().into_owned(), |found, step| match step {
        Step::Open => values::structured(&found).into_owned().into_owned(),
        Step::Key(key) => {
            let item = || found.items().get(key.parse::<usize>().ok()?);
            found.get(key).or_else(item).cloned().unwrap_or_default()
        }
    })
}

pub fn after(step: Step, mut rest: Vec<Step>) -> Vec<Step> {
    rest.insert(0, step);
    rest
}

/// That one was used. `allow_fallback` and `fallback_model` are settings.
fn is_fallback((key, value): Entry<'_>) -> bool {
    const USED: [&str; 6] = ["is", "was", "used", "applied", "triggered", "reason"];
    let lists: [&[&str]; 5] = [&FALLBACKS, &USED, &SCORERS, &CALL, &METADATA];
    words(key.rsplit('.').next().unwrap_or(key)).all(|word| lists.iter().any(|list| is_among(word, list)))
        && (scalar::boolean(value) == Some(true) || ends_with(key, "reason"))
}

/// A flag which says that the scorer has not been yet. `human_graded` says only who was, and `requires_citation` how.
fn is_still_due((key, value): Entry<'_>) -> bool {
    const DONE: [&str; 4] = ["graded", "judged", "scored", "evaluated"];
    let says_due = || {
        has_any(key, &["pending", "awaiting", "unscored", "ungraded", "unjudged"])
            || (has_any(key, &["needs", "requires"]) && has_any(key, &["grading", "judging", "scoring"]))
    };
    let says_done = || has_any(key, &DONE) && words(key).all(|it| is_among(it, &DONE) || is_among(it, &["is", "was"]));
    scalar::boolean(value).is_some_and(|flag| if flag { says_due() } else { says_done() })
}

/// An HTTP error code.
pub fn is_refusal((key, value): Entry<'_>) -> bool {
    has_stem(key, &["status", "http"])
        && words(key).last().is_some_and(|it| is_among(it, &HTTP_CODE))
        && values::text(value).parse().is_ok_and(|code: u16| (400..600).contains(&code))
}

/// One whose key names nothing else, as `link_status` does.
pub fn is_own_refusal(entry: Entry<'_>) -> bool {
    is_refusal(entry) && words(entry.0).all(|it| is_among(it, &HTTP_CODE) || is_among(it, &SCORERS))
}

pub fn is_cut_off((key, value): Entry<'_>) -> bool {
    FINISH_KEYS.iter().any(|name| ends_with(key, name)) && values::judge_failed(value) == Some(true)
}

pub fn names_rationale(key: &str) -> bool {
    RATIONALE_KEYS.iter().any(|name| ends_with(key, name)) && !names_failure(key)
}

pub fn names_failure(key: &str) -> bool {
    let timed_out = has_any(key, &["timed"]) && has_any(key, &["out"]);
    timed_out || words(key).any(|word| is_failure_word(word) || is_among(word, &FALLBACKS))
}

/// Whether it starts as `Error: 429` or `RateLimitError` does.
pub fn opens_with_error(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    has_any(first, &ERRORS) || has_any(first, &TIMEOUTS)
}

/// The opening of a program's error, with the colon or line end that closes it: `Error:`, `Judge call timed out`.
///
/// It says that something failed, and names nothing but the scorer or its call. Any other word makes it prose about
/// the answer, as in `Factual error:`.
pub fn error_label(text: &str) -> Option<&str> {
    const CALLERS: [&str; 4] = ["request", "connection", "http", "llm"];
    #[rustfmt::skip]
    const JUDGING: [&str; 10] =
        ["evaluation", "evaluator", "eval", "verifier", "evaluate", "evaluating", "grade", "grading", "judging", "scoring"];
    #[rustfmt::skip]
    const JOINING: [&str; 24] = [
        "the", "to", "in", "during", "while", "with", "call", "calling", "response", "reply", "output", "json", "code",
        "occurred", "out", "not", "after", "retries", "attempts", "extract", "score", "from", "verdict", "rating",
    ];
    let text = text.trim_start();
    if let Some(found) = GAVE_UP.find(text) {
        return Some(found.as_str().trim_end());
    }
    let (mut end, mut fails, mut is_error, mut names_scorer, mut has_more) = (0, false, false, false, false);
    let (mut is_unable, mut is_of_grading) = (false, false);
    for part in text.split_inclusive([' ', ':', '\n']) {
        let token = part.trim_matches(|c: char| !c.is_alphanumeric());
        let is = |list: &[&str]| is_among(token.as_bytes(), list);
        // As in `openai.RateLimitError`.
        let is_type = token.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'.')
            && (token.ends_with("Error") || token.ends_with("Exception"));
        if is_type || is(&["error", "exception", "timeout", "timed"]) {
            (fails, is_error) = (true, true);
        } else if is(&["defaulting"]) && fails && names_scorer {
            break;
        } else if is_failure_word(token.as_bytes()) {
            fails = true;
        } else if is(&["could", "couldn't", "cannot", "unable"]) {
            is_unable = true;
        } else if is(&SCORERS) || is(&CALL) || is(&CALLERS) || is(&JUDGING) {
            names_scorer = true;
        } else if is(&["score", "verdict", "rating"]) && text[..end].contains("extract") {
            (names_scorer, is_of_grading) = (true, true);
        } else if is(&JOINING)
            || (is(&["an", "unexpected"]) && text.contains("error occurred"))
            || (is(&["answer"]) && names_scorer)
        {
            has_more |= !is(&["code", "occurred", "out", "an", "unexpected"]);
        } else if !token.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        // An answer too may be unable to call an API.
        is_of_grading |= is(&SCORERS) || is(&["parse"]);
        fails |= is_unable && is_of_grading;
        end += part.len();
        if part.ends_with([':', '\n']) || part.ends_with(". ") {
            break;
        }
    }
    (fails && (names_scorer || (is_error && !has_more))).then(|| text[..end].trim_end())
}

/// How a run's error starts if it names a scorer, as a pattern for `jq` too.
pub const OF_A_SCORER: &str = "^[^:]{0,16}(verifier|judge|judging|grader|grading|scorer|scoring)";

/// The opening of a run's error, if it names a scorer and its failure, as `VerifierTimeoutError` does.
pub fn scorers_label(error: &str) -> Option<&str> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?i){OF_A_SCORER}")).expect("a fixed pattern"));
    error.split([':', '\n']).next().filter(|label| names_failure(label) && START.is_match(label))
}

/// Whether a harness's explanation of a score, which may be the answer or a test's output, is surely a failed call's.
pub fn tells_of_a_failed_call(why: &str) -> bool {
    let Some(label) = error_label(why) else { return why.starts_with("Cannot connect to the Docker daemon") };
    // "Grading failed" may be said of the answer.
    let is_the_scorers = has_any(label, &["judge", "grader"])
        || (scorers_label(why).is_some() && has_any(label, &["call", "request", "api", "error", "timed", "timeout"]));
    let told = loose(&String::from_iter(why.trim_start()[label.len()..].chars().take(30)));
    // As the SDKs of OpenAI and Anthropic word them.
    let is_an_sdks = ["Connection error.", "Request timed out."].iter().any(|it| why.trim_end().ends_with(it))
        || why
            .split_once("Error code: ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok())
            .is_some_and(|code: u16| code >= 400);
    is_the_scorers
        || is_an_sdks
        || loose(label).contains("ratelimit")
        || told.strip_prefix("429").is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        || told.starts_with("ratelimitexceeded")
}

/// Whether it has words of its own, other than under a key for a failure.
pub fn has_prose(value: &Json<'_>) -> bool {
    value.as_str().is_some_and(|text| text.trim().contains(' '))
        || value.items().iter().any(has_prose)
        || value.entries().iter().any(|(key, inner)| !names_failure(key) && has_prose(inner))
}

fn is_failure_word(word: &[u8]) -> bool {
    is_among(word, &ERRORS) || is_among(word, &FAILURES) || is_among(word, &TIMEOUTS)
}

pub fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}

fn has_any(key: &str, wanted: &[&str]) -> bool {
    words(key).any(|word| is_among(word, wanted))
}

fn has_stem(key: &str, stems: &[&str]) -> bool {
    words(key).any(|word| stems.iter().any(|stem| starts_with(word, stem)))
}

fn starts_with(key: &[u8], stem: &str) -> bool {
    key.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem.as_bytes()))
}

fn ends_with(key: &str, word: &str) -> bool {
    let letters = key.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    letters.take(word.len()).eq(word.bytes().rev())
}
