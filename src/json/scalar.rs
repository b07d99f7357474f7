//! Ids, names, numbers and booleans, however they were typed.

use std::borrow::Cow;

use super::Json;
pub use super::names::{plain_name, same_name};

/// What a file uses as its decimal mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
pub enum Decimal {
    /// The config says so, which settles every number.
    #[serde(rename = ".")]
    StatedPoint,
    #[serde(rename = ",")]
    StatedComma,
    /// It seems so, which does not make the other mark one for thousands.
    #[default]
    #[serde(skip)]
    Point,
    #[serde(skip)]
    Comma,
    /// Comma-separated, so a point is a decimal one even in a count.
    #[serde(skip)]
    CommaSeparated,
    /// Semicolon-separated, with no number that gives it away.
    #[serde(skip)]
    Unsure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotANumber {
    Other,
    /// Such as `1,234`: either a little over one or over a thousand.
    Ambiguous,
}

/// Ids are text: `1`, `1.0` and `"1"` are one id.
#[inline]
pub fn id<'a>(value: &'a Json<'_>) -> Option<Cow<'a, str>> {
    match value {
        Json::Text(text) => (!text.trim_start().is_empty()).then_some(Cow::Borrowed(&**text)),
        Json::Int(number) => Some(number.to_string().into()),
        // Past 2^53 the digits that were written are already lost.
        Json::Float(number) if number.abs() < 9e15 => Some(number.to_string().into()),
        Json::Bool(flag) => Some(flag.to_string().into()),
        _ => None,
    }
}

/// How spreadsheets and data frames write "no value" in a column of numbers.
pub fn is_blank(text: &str) -> bool {
    const BLANKS: [&str; 9] = ["", "-", "—", "na", "n/a", "#n/a", "<na>", "null", "none"];
    BLANKS.iter().any(|blank| text.trim().eq_ignore_ascii_case(blank))
}

pub fn boolean(value: &Json<'_>) -> Option<bool> {
    match value {
        Json::Bool(flag) => Some(*flag),
        Json::Text(text) => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" | "1.0" => Some(true),
            "false" | "f" | "no" | "n" | "0" | "0.0" => Some(false),
            _ => None,
        },
        other => other.as_f64().filter(|&n| n == 0.0 || n == 1.0).map(|n| n == 1.0),
    }
}

/// `whole` says that the value is a count, so a mark before three digits may group thousands.
pub fn number(text: &str, decimal: Decimal, whole: bool) -> Result<f64, NotANumber> {
    let text = text.trim();
    let grouped_by = |mark: char| is_grouped(text, mark);
    let mark = match (text.rfind('.'), text.rfind(',')) {
        (Some(point), Some(comma)) => {
            let (mark, group) = if point > comma { ('.', ',') } else { (',', '.') };
            is_grouped(&text[..point.max(comma)], group).then_some(mark).ok_or(NotANumber::Other)?
        }
        (None, Some(_)) if grouped_by(',') => match decimal {
            _ if text.matches(',').count() > 1 => '.',
            Decimal::Comma | Decimal::StatedComma if !whole => ',',
            Decimal::StatedPoint => '.',
            _ if whole => '.',
            _ => return Err(NotANumber::Ambiguous),
        },
        (None, Some(_)) => ',',
        (Some(_), None) if grouped_by('.') => match decimal {
            _ if text.matches('.').count() > 1 => ',',
            // A data frame writes a whole number as `812.000`.
            Decimal::Point if whole && !text.ends_with(".000") => return Err(NotANumber::Ambiguous),
            Decimal::Point | Decimal::CommaSeparated | Decimal::StatedPoint => '.',
            Decimal::StatedComma => ',',
            _ if whole => ',',
            _ => return Err(NotANumber::Ambiguous),
        },
        _ => match text.parse() {
            Ok(number) => return Ok(number),
            Err(_) => '.',
        },
    };
    let head = text.split(mark).next().unwrap_or_default();
    let spaced = [' ', '\u{a0}', '\u{202f}', '\''].into_iter().find(|&gap| is_grouped(head, gap));
    let plain: String = text
        .chars()
        .filter(|&c| Some(c) != spaced && (c == mark || !matches!(c, '.' | ',')))
        .map(|c| match c {
            ',' => '.',
            '−' => '-',
            c => c,
        })
        .collect();
    plain.parse().map_err(|_| NotANumber::Other)
}

/// Whether `text` is a whole number with `mark` between groups of three digits.
fn is_grouped(text: &str, mark: char) -> bool {
    let digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && digits(group))
    })
}

/// Whether a cell can only be a number with a decimal comma.
pub fn shows_decimal_comma(cell: &str) -> bool {
    let cell = cell.trim();
    cell.rfind(',') > cell.rfind('.') && !is_grouped(cell, ',') && number(cell, Decimal::Comma, false).is_ok()
}

/// A CSV cell as `jq` and `schema` should see it. Numbers whose spelling would change stay text.
pub fn typed(cell: Json<'_>) -> Json<'_> {
    let Some(text) = cell.as_str() else { return cell };
    if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
        return Json::Bool(text.len() == 4);
    }
    match serde_json::from_str::<serde_json::Number>(text) {
        Ok(number) if number.is_i64() => number.as_i64().map_or(Json::Null, Json::Int),
        Ok(number) if text.contains('.') => number.as_f64().map_or(Json::Null, Json::Float),
        _ => cell,
    }
}

/// A CSV row as a schema should see it.
pub fn typed_row(row: &Json<'_>) -> serde_json::Value {
    row.entries().iter().map(|(key, cell)| (key.to_string(), typed(cell.clone()).to_value())).collect()
}

/// A tag's value: an id, a flag, or anything else as JSON. `None` for null or blank text.
pub fn label<'a>(value: &'a Json<'_>) -> Option<Cow<'a, str>> {
    match value {
        Json::Null | Json::Text(_) => id(value),
        Json::Float(number) if number.is_nan() => None,
        _ => id(value).or_else(|| Some(value.to_text().into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_may_differ_in_case_and_spacing_but_not_in_symbols() {
        for (one, other) in [("Exact Match", "exact_match"), ("ROUGE-1", "rouge1"), ("Latency (ms)", "latency_ms")] {
            assert!(same_name(one, other), "{one}");
        }
        for (one, other) in [("pass@3", "pass^3"), ("c++", "c"), ("f0.5", "f05"), ("top_1_5", "top_15")] {
            assert!(!same_name(one, other), "{one}");
        }
    }

    #[test]
    fn numbers_are_read_unless_they_are_ambiguous() {
        use Decimal::{Comma, Point, StatedComma, StatedPoint, Unsure};
        for (text, decimal, whole, expected) in [
            (" 0.5 ", Point, false, Ok(0.5)),
            ("0,5", Point, false, Ok(0.5)),
            ("0,125", Point, false, Ok(0.125)),
            ("1,234.5", Point, false, Ok(1234.5)),
            ("1.234,5", Point, false, Ok(1234.5)),
            ("1 234,5", Comma, false, Ok(1234.5)),
            ("1,234", Point, true, Ok(1234.0)),
            ("1,234", Comma, false, Ok(1.234)),
            ("1.234", Comma, true, Ok(1234.0)),
            ("1.234", Point, false, Ok(1.234)),
            ("1,234", Point, false, Err(NotANumber::Ambiguous)),
            ("1.234", Unsure, false, Err(NotANumber::Ambiguous)),
            ("1.234", Comma, false, Err(NotANumber::Ambiguous)),
            ("1,234", StatedPoint, false, Ok(1234.0)),
            ("1.234", StatedPoint, false, Ok(1.234)),
            ("1,234", StatedComma, false, Ok(1.234)),
            ("1.234", StatedComma, false, Ok(1234.0)),
            ("1,2,3", Point, false, Err(NotANumber::Other)),
            ("1 2", Point, false, Err(NotANumber::Other)),
            ("I", Point, false, Err(NotANumber::Other)),
        ] {
            assert_eq!(number(text, decimal, whole), expected, "{text}");
        }
    }
}
