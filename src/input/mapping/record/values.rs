//! Single values of a record, from whatever type they were written as.

use std::borrow::Cow;

use crate::domain::{Field, Status};
use crate::finding::{Code, Notice, Severity};
use crate::input::mapping::guess::synonyms;
use crate::json::Json;
use crate::json::scalar::{self, Decimal, NotANumber};
use crate::secret::excerpt;
use crate::text::loose;

pub type Entry<'a> = (&'a str, &'a Json<'a>);

/// Past this, sums would lose whole numbers.
pub const AMOUNTS: std::ops::Range<f64> = 0.0..1e15;

/// The only key of the object that stands for a field on which the parts of one record differ.
pub const DIFFERING: &str = "differing values";

/// The value, or each of them where the parts of its record differ.
pub fn readings<'v, 'a>(value: &'v Json<'a>) -> &'v [Json<'a>] {
    match value.entries() {
        [(key, Json::List(parts))] if key == DIFFERING => parts,
        _ => std::slice::from_ref(value),
    }
}

/// Null, or the NaN that data frames write in its place.
pub fn is_nothing(value: &Json<'_>) -> bool {
    matches!(value, Json::Null) || matches!(value, Json::Float(number) if number.is_nan())
}

pub fn is_blank(text: &str) -> bool {
    scalar::is_blank(text) || ["nan", "nat"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

/// Anything that is not text is kept as JSON.
pub fn text<'a>(value: &'a Json<'_>) -> Cow<'a, str> {
    match value {
        Json::Text(text) => Cow::Borrowed(text),
        Json::Float(number) => number.to_string().into(),
        other => other.to_text().into(),
    }
}

pub fn number(key: &str, value: &Json<'_>, decimal: Decimal, whole: bool) -> Result<f64, Box<Notice<'static>>> {
    let read = match value.as_str() {
        Some(text) => scalar::number(text, decimal, whole),
        None => value.as_f64().ok_or(NotANumber::Other),
    };
    read.map_err(|why| match why {
        NotANumber::Ambiguous => two_numbers(key, value),
        NotANumber::Other => invalid(format!("`{key}` is {}, not a number", value.describe()))
            .remedy("Write a number or null, or convert the value with `fields` or `jq`."),
    })
    .map_err(Box::new)
}

/// The config line that drops a field.
pub fn deleting(key: &str) -> String {
    format!("jq = 'del(.[{:?}])'", excerpt(key, 50))
}

/// Likewise, for a path. A table has a dotted path as one key.
pub fn deleting_path(path: &str) -> String {
    let nested = String::from_iter(path.split('.').map(|key| format!("[{key:?}]")));
    let flat = if path.contains('.') { format!(", .[{path:?}]") } else { String::new() };
    format!("jq = 'del(.{nested}{flat})'")
}

pub fn two_numbers(key: &str, value: &Json<'_>) -> Notice<'static> {
    ambiguous(format!("`{key}` reads as two different numbers"))
        .detail(format!("it is {}", value.describe()))
        .remedy("Say which mark is the decimal one: `decimal = \",\"` or `decimal = \".\"` in the source.")
}

/// The caution for a count such as `1.500` between commas, which is read as a fraction.
pub fn may_be_thousands((key, value): Entry<'_>, decimal: Decimal) -> Option<Notice<'static>> {
    let text = value.as_str().filter(|_| decimal == Decimal::CommaSeparated)?;
    matches!(scalar::number(text, Decimal::Point, true), Err(NotANumber::Ambiguous))
        .then(|| two_numbers(key, value).severity(Severity::Warning))
}

/// Whether an answer came from a cache. `None` for a count or an object: some harnesses give cached tokens this name.
pub fn cached((key, value): Entry<'_>) -> Result<Option<bool>, Box<Notice<'static>>> {
    let is_word = |text: &&str| text.trim_start().starts_with(char::is_alphabetic) && !is_blank(text);
    let (None, Some(text)) = (scalar::boolean(value), value.as_str().filter(is_word)) else {
        return Ok(scalar::boolean(value));
    };
    let word = loose(text);
    match word.strip_prefix("cache").unwrap_or(&word) {
        _ if word == "cached" => Ok(Some(true)),
        "hit" | "fromcache" => Ok(Some(true)),
        "miss" | "missed" | "bypass" | "uncached" | "notcached" | "nocache" | "off" | "disabled" => Ok(Some(false)),
        _ => {
            let cause = format!("`{key}` is neither a hit nor a miss, so answers from a cache may count as real");
            let remedy = format!("Say which values are hits, as in: jq = '.[{key:?}] |= IN(true, \"disk\")'");
            let notice = ambiguous(cause).severity(Severity::Warning).remedy(remedy);
            Err(notice.detail(format!("it is {}", value.describe())).into())
        }
    }
}

/// A latency that has its own unit, as `PT1.5S` has, in the unit of `field`.
pub fn duration(field: Field, value: &Json<'_>) -> Option<Json<'static>> {
    let nanos_each = match field {
        Field::LatencyMs => 1e6,
        Field::LatencyS => 1e9,
        _ => return None,
    };
    let took: jiff::SignedDuration = value.as_str().filter(|text| text.starts_with("PT"))?.parse().ok()?;
    Some(Json::Float(took.as_nanos() as f64 / nanos_each))
}

/// The amount in text such as `$0.02`.
pub fn dollars(text: &str) -> Option<Json<'_>> {
    let text = text.trim_start();
    text.strip_prefix('$').or_else(|| text.strip_prefix("US$")).map(|amount| amount.trim_start().into())
}

/// `None` for the many ways of writing "no error".
pub fn error_text<'a>(value: &'a Json<'_>) -> Option<Cow<'a, str>> {
    is_error(value).then(|| text(value.get("message").filter(|message| !is_empty(message)).unwrap_or(value)))
}

pub fn is_error(value: &Json<'_>) -> bool {
    !is_empty(value) && !value.as_str().is_some_and(denies_failure)
}

/// As `no error` and `NO_ERRORS_FOUND` do. `no response` and `no error code given` report one.
fn denies_failure(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_among = |word: &str, all: &[&str]| {
        all.iter().any(|it| [word, word.trim_end_matches(['s', 'S'])].iter().any(|word| word.eq_ignore_ascii_case(it)))
    };
    match words.next() {
        Some(first) if is_among(first, &["no", "without"]) => {
            words.next().is_some_and(|word| is_among(word, &["error", "exception", "failure", "issue", "problem"]))
                && words.all(|word| is_among(word, &["found", "occurred", "detected", "reported"]))
        }
        first => first.is_some_and(|word| is_among(word, &["noerror"])) && words.next().is_none(),
    }
}

/// For a value that may be a message, a flag, a status or a finish reason.
pub fn says_failed(value: &Json<'_>) -> bool {
    let text = text(value);
    match (scalar::boolean(value), judge_failed(value)) {
        (Some(flag), _) => flag,
        (None, Some(failed)) if !text.trim().contains(' ') => failed,
        _ => is_error(value),
    }
}

/// Blank, false or 0, or a list or object that holds nothing else.
pub fn is_empty(value: &Json<'_>) -> bool {
    match &*structured(value) {
        Json::List(items) => items.iter().all(is_empty),
        Json::Object(entries) => entries.iter().all(|(_, value)| is_empty(value)),
        value => is_nothing(value) || value.as_str().is_some_and(is_blank) || scalar::boolean(value) == Some(false),
    }
}

/// An `error` of 0.03 is a measurement.
pub fn is_fraction(value: &Json<'_>) -> bool {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).is_some_and(|number: f64| number.fract() != 0.0)
}

/// Whether `key` is `word` but for case and separators. Every unknown key is asked, so it allocates nothing.
pub fn spells(key: &str, word: &str) -> bool {
    key.bytes().filter(|byte| !b" _-.".contains(byte)).map(|byte| byte.to_ascii_lowercase()).eq(word.bytes())
}

pub fn is_error_key(key: &str) -> bool {
    spells(key, "error") || synonyms(Field::Error).iter().any(|name| spells(key, name))
}

/// Whether it is an object that reports an `error`.
pub fn has_error(object: &Json<'_>) -> bool {
    object.entries().iter().any(|(key, value)| key.eq_ignore_ascii_case("error") && is_error(value))
}

/// A judge's status is often that of the API call behind it. `None` for one that could mean either.
pub fn judge_failed(status: &Json<'_>) -> Option<bool> {
    #[rustfmt::skip]
    const WORKED: [&str; 15] = [
        "true", "judged", "scored", "graded", "rated", "evaluated", "valid", "parsed", "final", "stop", "stopsequence",
        "endturn", "tooluse", "toolcalls", "eos",
    ];
    #[rustfmt::skip]
    const FAILED: [&str; 27] = [
        "false", "error", "fail", "timeout", "timedout", "expired", "refus", "incomplete", "invalid", "abort",
        "pending", "truncat", "blocked", "unpars", "maxtokens", "length", "contentfilter", "ratelimit",
        "maxoutputtokens", "contextwindow", "safety", "recitation", "notgraded", "notjudged", "notscored", "ungraded",
        "noresponse",
    ];
    let text = text(status);
    let (word, code) = (loose(&text), text.trim_start().split(|c: char| !c.is_ascii_digit()).next());
    match (Status::parse(&word), code.and_then(|digits| digits.parse::<u16>().ok())) {
        _ if matches!(status, Json::List(_) | Json::Object(_)) => None,
        _ if denies_failure(&text) => Some(false),
        (Some(known), _) => Some(known != Status::Ok),
        (_, Some(400..600)) => Some(true),
        _ if word == "missing" || FAILED.iter().any(|part| word.contains(part)) => Some(true),
        (_, Some(200 | 201)) => Some(false),
        _ => (WORKED.contains(&word.as_str()) || word.ends_with("statesucceeded") || is_blank(&text)).then_some(false),
    }
}

pub const NO_TIME: &str = "is not a time, or reads as two different dates";

pub fn unreadable_time(key: &str) -> Notice<'static> {
    Notice::new(Code::UnreadableTime, format!("`{key}` {NO_TIME}"))
}

/// Says that a record cannot count. The mapper adds its place.
pub fn invalid(cause: String) -> Notice<'static> {
    Notice::new(Code::InvalidRecord, cause)
}

/// Says that a record reads two ways. Its remedy must name the config line that chooses.
pub fn ambiguous(cause: String) -> Notice<'static> {
    Notice::new(Code::AmbiguousRecord, cause)
}

/// A list or object that a CSV cell holds as JSON text; anything else as it is.
pub fn structured<'a>(value: &'a Json<'a>) -> Cow<'a, Json<'a>> {
    let embedded =
        value.as_str().filter(|text| text.trim_start().starts_with(['[', '{'])).and_then(|text| Json::parse(text).ok());
    embedded.map_or(Cow::Borrowed(value), Cow::Owned)
}

/// The entries as a JSON object with sorted keys; `None` if there are none.
pub fn object_text(mut entries: Vec<Entry<'_>>) -> Option<String> {
    if entries.is_empty() {
        return None;
    }
    entries.sort_by_key(|(key, _)| *key);
    let mut out = Vec::with_capacity(128);
    serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut out), entries).ok()?;
    String::from_utf8(out).ok()
}
