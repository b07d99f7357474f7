//! Small helpers on text that every layer needs.

mod natural;
pub mod paths;

use std::fmt::Display;

use sha2::{Digest, Sha256};

pub use natural::natural_cmp;

/// "1 run", "1,200 runs".
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    let n: u64 = n.try_into().unwrap_or(u64::MAX);
    if n == 1 { format!("1 {noun}") } else { format!("{} {}", grouped(n), plural(noun)) }
}

pub fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// In any case style. It allocates nothing.
pub fn words_of_name(key: &str) -> impl Iterator<Item = &[u8]> {
    let parts = key.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    parts.flat_map(|part| part.chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase()))
}

pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ => format!("{noun}s"),
    }
}

/// Digits in groups of three.
pub fn grouped(n: u64) -> String {
    let digits = n.to_string();
    let mut out = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// "a, b and c", or "a, b and 5 more" past `most`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    list_with_rest(&shown, items.count())
}

pub fn list_with_rest(shown: &[String], rest: usize) -> String {
    match (shown, rest) {
        ([], _) => String::new(),
        ([one], 0) => one.clone(),
        ([head @ .., last], 0) => format!("{} and {last}", head.join(", ")),
        _ => format!("{} and {} more", shown.join(", "), grouped(rest as u64)),
    }
}

/// A name without its letter case, spacing and punctuation.
pub fn loose(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a sheet's row or column is named as its totals are: `Mean`, `Easy average`.
pub fn names_a_total(name: &str) -> bool {
    has_one_of(name, &["total", "totals", "subtotal", "sum", "average", "avg", "mean", "median", "sd", "std", "stdev"])
}

/// Whether a name of a few words has one of these, in any case.
pub fn has_one_of(name: &str, wanted: &[&str]) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.clone().count() <= 3 && words.any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

/// `vendor/model` and `model-2026-01-05` are both `model`.
pub fn is_same_model(one: &str, other: &str) -> bool {
    let plain = |name: &str| loose(name.rsplit('/').next().unwrap_or(name));
    let (one, other) = (plain(one), plain(other));
    let rest = one.strip_prefix(&other).or_else(|| other.strip_prefix(&one));
    rest.is_some_and(|rest| matches!(rest.len(), 0 | 8) && rest.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether the words of `part` stand together among those of `name`.
pub fn has_words(name: &str, part: &str) -> bool {
    let words = |text: &str| Vec::from_iter(words_of_name(text).map(<[u8]>::to_ascii_lowercase));
    let (name, part) = (words(name), words(part));
    !part.is_empty() && name.windows(part.len()).any(|it| it == part)
}

/// A [`loose`] name without the words that only call it a mark: `overall` for `judge_overall_score`.
pub fn stem(name: &str) -> String {
    const WORDS: [&str; 7] = ["judge", "score", "rating", "grade", "preference", "winner", "verdict"];
    let name = loose(name);
    let shorter = WORDS.iter().fold(name.as_str(), |rest, word| {
        rest.strip_prefix(word).or(rest.strip_suffix(word)).filter(|it| !it.is_empty()).unwrap_or(rest)
    });
    shorter.to_owned()
}

/// The known name that `name` most likely misspells.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = loose(name);
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &loose(candidate)), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// "Did you mean `x`?", or else the known names.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match nearest(name, known.clone()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Use one of {}.", list(known.into_iter().map(|k| format!("`{k}`")), 30)),
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The line, from 1, that holds a byte offset.
pub fn line_at(text: &str, offset: usize) -> u64 {
    let before = &text.as_bytes()[..offset.min(text.len())];
    memchr::memchr_iter(b'\n', before).count() as u64 + 1
}

/// With one space between its words, so that wrapping makes no difference.
pub fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(count(1, "run"), "1 run");
        assert_eq!(count(1_200_000, "run"), "1,200,000 runs");
        assert_eq!(count(2, "category"), "2 categories");
        assert_eq!(list(["a", "b", "c"], 3), "a, b and c");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
