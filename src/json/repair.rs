//! Mends what Python and JavaScript write but JSON forbids. Used only after a parse has failed.

/// Stands in for a number that JSON cannot spell. No real text starts with NUL.
pub const MARK: char = '\0';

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
