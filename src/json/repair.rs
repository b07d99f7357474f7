//! Mends what Python and JavaScript write but JSON forbids. Used only after a parse has failed.

use super::Json;

/// Stands in for a number that JSON cannot spell. No real text starts with NUL.
const MARK: char = '\0';

/// Replaces bare `NaN` and `Infinity` and half surrogate pairs. `None` if there are none.
pub fn repair(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut out = String::new();
    let (mut at, mut kept, mut in_string) = (0, 0, false);
    while at < bytes.len() {
        let (length, replacement) = match bytes[at] {
            b'"' => {
                in_string = !in_string;
                (1, None)
            }
            b'\\' if in_string => match (code_unit(bytes, at), code_unit(bytes, at + 6)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
                (Some(0xD800..=0xDFFF), _) => (6, Some("\\ufffd".to_owned())),
                _ => (2, None),
            },
            b'N' | b'I' | b'-' if !in_string => ["NaN", "Infinity", "-Infinity"]
                .into_iter()
                .find(|word| bytes[at..].starts_with(word.as_bytes()))
                .map_or((1, None), |word| (word.len(), Some(format!("\"\\u0000{word}\"")))),
            _ => (1, None),
        };
        if let Some(replacement) = replacement {
            out.push_str(&text[kept..at]);
            out.push_str(&replacement);
            kept = at + length;
        }
        at += length;
    }
    (kept > 0).then(|| out + &text[kept..])
}

fn code_unit(bytes: &[u8], at: usize) -> Option<u32> {
    let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}

/// Turns the stand-ins of [`repair`] back into numbers.
pub fn restore(value: Json<'_>) -> Json<'_> {
    match value {
        Json::Text(text) => match text.strip_prefix(MARK) {
            Some("NaN") => Json::Float(f64::NAN),
            Some("Infinity") => Json::Float(f64::INFINITY),
            Some("-Infinity") => Json::Float(f64::NEG_INFINITY),
            _ => Json::Text(text),
        },
        Json::List(items) => Json::List(items.into_iter().map(restore).collect()),
        Json::Object(entries) => Json::Object(entries.into_iter().map(|(key, value)| (key, restore(value))).collect()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pythons_numbers_and_half_pairs_are_read() {
        let json = Json::parse(r#"[NaN, -Infinity, "NaN \ud83d \ud83d\ude00 \\ud83d", -1]"#).unwrap();
        assert!(json.items()[0].as_f64().unwrap().is_nan());
        assert_eq!(json.items()[1], Json::Float(f64::NEG_INFINITY));
        assert_eq!(json.items()[2].as_str(), Some("NaN \u{fffd} 😀 \\ud83d"));
        assert_eq!(json.items()[3], Json::Int(-1));
    }
}
