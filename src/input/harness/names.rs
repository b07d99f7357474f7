//! Names for tools and models that are short, distinct and free of this machine's paths.

use std::collections::BTreeSet;
use std::ops::Range;

use super::values::hash;
use crate::secret::excerpt;

const LONGEST: usize = 60;
/// The trait that every name starts with. No task argument can be called this.
pub const AGENT: &str = "the agent";

/// One line of bounded length. A hash keeps apart texts that start alike.
pub fn short(text: &str) -> String {
    let text = text.trim();
    match excerpt(text, LONGEST) {
        start if start == text => start,
        start => format!("{start} {:06x}", hash(text) >> 40),
    }
}

/// `text` with each absolute path cut to its last part.
pub fn without_paths(text: &str) -> String {
    replace_paths(text, |path| parts(path).next().unwrap_or_default().to_owned())
}

/// The shortest ending of `path` that no other of `all` shares.
pub fn ending(path: &str, all: &BTreeSet<String>) -> String {
    let shared = |other: &String| parts(other).zip(parts(path)).take_while(|(a, b)| a == b).count();
    let keep = all.iter().filter(|other| *other != path).map(shared).max().unwrap_or(0) + 1;
    let mut kept: Vec<&str> = parts(path).take(keep).collect();
    kept.reverse();
    kept.join("/")
}

/// From the last to the first.
pub fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|part| !part.is_empty())
}

pub fn replace_paths(text: &str, by: impl Fn(&str) -> String) -> String {
    let (mut out, mut kept) = (String::new(), 0);
    for range in paths(text) {
        out += &text[kept..range.start];
        kept = range.end;
        out += &by(&text[range]);
    }
    out + &text[kept..]
}

pub fn paths(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let (start, before) = (at, &bytes[..at]);
            at += 1;
            let apart = before.last().is_none_or(|byte| b" \t\n\"'`([=,:".contains(byte));
            let skip = match bytes[start..] {
                [drive, b':', b'\\', ..] if apart && drive.is_ascii_alphabetic() => 2,
                [b'/', b'/', ..] => continue,
                // As in `hf//models/x` and `file:///x/y`, but not `https://host/x`.
                [b'/', ..] if apart || (before.ends_with(b"/") && !before.ends_with(b":/")) => 0,
                _ => continue,
            };
            let length = bytes[start + skip..].iter().take_while(|byte| !b" \t\n\"'`)],:".contains(byte)).count();
            let range = start..start + skip + length;
            if parts(&text[range.clone()]).count() > 1 {
                at = range.end;
                return Some(range);
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_absolute_paths_are_cut() {
        for (text, expected) in [
            ("OSError('/srv/data/q.txt')", "OSError('q.txt')"),
            ("hf//models/otter/final", "hf/final"),
            ("file:///srv/provider.js:run", "file://provider.js:run"),
            (r"in C:\evals\task.py", "in task.py"),
            ("https://example.org/v1/chat, 1 / 2, a/b/c, /é", "https://example.org/v1/chat, 1 / 2, a/b/c, /é"),
        ] {
            assert_eq!(without_paths(text), expected);
        }
    }
}
