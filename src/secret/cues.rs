//! Finds the places in a text where a secret may be.
//!
//! Every byte of every record passes through here. Each cue has a pair of bytes that prose
//! rarely has, so a table of pairs finds the candidates, and only those are looked at closely.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Shape {
    /// A vendor's prefix, then at least this many random characters.
    Prefixed(usize),
    Aws,
    Jwt,
    Authorization,
    Pem,
    UrlUser,
    /// The end of a name such as `api_key`, then its value.
    Assigned,
    Home,
}

use Shape::{Assigned, Authorization, Aws, Home, Jwt, Pem, Prefixed, UrlUser};

#[rustfmt::skip]
const CUES: &[(&str, Shape)] = &[
    ("sk-", Prefixed(20)), ("sk_live_", Prefixed(16)), ("rk_live_", Prefixed(16)),
    ("ghp_", Prefixed(30)), ("gho_", Prefixed(30)), ("ghu_", Prefixed(30)), ("ghs_", Prefixed(30)),
    ("ghr_", Prefixed(30)), ("github_pat_", Prefixed(30)), ("glpat-", Prefixed(20)),
    ("AIza", Prefixed(30)), ("ya29.", Prefixed(30)), ("xoxb-", Prefixed(20)), ("xoxp-", Prefixed(20)),
    ("xoxa-", Prefixed(20)), ("hf_", Prefixed(30)), ("gsk_", Prefixed(30)), ("xai-", Prefixed(40)),
    ("pplx-", Prefixed(30)), ("tvly-", Prefixed(20)), ("ctx7sk-", Prefixed(20)), ("npm_", Prefixed(34)),
    ("pypi-", Prefixed(50)),
    ("AKIA", Aws), ("ASIA", Aws), ("eyJ", Jwt),
    ("Bearer ", Authorization), (": bearer ", Authorization), (": Basic ", Authorization),
    ("-----BEGIN ", Pem), ("://", UrlUser),
    ("ey=", Assigned), ("EY=", Assigned), ("en=", Assigned), ("EN=", Assigned), ("et=", Assigned),
    ("ET=", Assigned), ("rd=", Assigned), ("RD=", Assigned), ("ig=", Assigned), ("re=", Assigned),
    ("ey\"", Assigned), ("EY\"", Assigned), ("en\"", Assigned), ("EN\"", Assigned),
    ("et\"", Assigned), ("ET\"", Assigned), ("rd\"", Assigned), ("RD\"", Assigned),
    ("ey:", Assigned), ("EY:", Assigned), ("ey =", Assigned), ("EY =", Assigned),
    ("/home/", Home), ("/Users/", Home), (":\\Users\\", Home), (":\\\\Users\\\\", Home),
];

/// Where a cue's telling pair starts: it ends at the last punctuation mark, or else the last capital.
const fn anchor(cue: &[u8]) -> usize {
    let (mut at, mut capital) = (cue.len() - 1, 0);
    while at > 0 && !cue[at].is_ascii_punctuation() {
        if capital == 0 && cue[at].is_ascii_uppercase() {
            capital = at;
        }
        at -= 1;
    }
    (if at > 0 { at } else { capital }).saturating_sub(1)
}

const ANCHORS: [usize; CUES.len()] = {
    let (mut anchors, mut index) = ([0; CUES.len()], 0);
    while index < CUES.len() {
        anchors[index] = anchor(CUES[index].0.as_bytes());
        index += 1;
    }
    anchors
};

const fn pair(first: u8, second: u8) -> usize {
    u16::from_le_bytes([first, second]) as usize
}

/// By pair of bytes: the number, from 1, of the first cue that it tells of. And by cue: the next with that pair.
static CHAINS: ([u8; 1 << 16], [u8; CUES.len()]) = {
    let (mut first, mut next, mut index) = ([0; 1 << 16], [0; CUES.len()], CUES.len());
    while index > 0 {
        index -= 1;
        let cue = CUES[index].0.as_bytes();
        let telling = pair(cue[ANCHORS[index]], cue[ANCHORS[index] + 1]);
        (next[index], first[telling]) = (first[telling], index as u8 + 1);
    }
    (first, next)
};

/// Where the first telling pair from `from` on starts.
pub fn next_pair(bytes: &[u8], mut from: usize) -> Option<usize> {
    const BLOCK: usize = 32;
    // No pair is all small letters and spaces. Without a branch, this looks at a block at once.
    let is_plain =
        |block: &[u8; BLOCK]| block.iter().fold(true, |all, b| all & (b.is_ascii_lowercase() | (*b == b' ')));
    #[inline(always)]
    fn search(block: &[u8]) -> Option<usize> {
        block.array_windows().position(|two| CHAINS.0[usize::from(u16::from_le_bytes(*two))] != 0)
    }
    while let Some(block) = bytes.get(from..)?.first_chunk() {
        if let Some(at) = (!is_plain(block)).then(|| search(block)).flatten() {
            return Some(from + at);
        }
        from += BLOCK - 1;
    }
    if bytes.last_chunk().is_some_and(is_plain) { None } else { search(&bytes[from..]).map(|at| from + at) }
}

/// The cues whose telling pair starts at `at`, where [`next_pair`] found one.
pub fn around(bytes: &[u8], at: usize) -> impl Iterator<Item = (Range<usize>, Shape)> {
    let index = |number: u8| usize::from(number).checked_sub(1);
    let first = index(CHAINS.0[pair(bytes[at], bytes[at + 1])]);
    std::iter::successors(first, move |&last| index(CHAINS.1[last])).filter_map(move |index| {
        let ((cue, shape), start) = (CUES[index], at.checked_sub(ANCHORS[index])?);
        let spelled = bytes.get(start..start + cue.len())?.iter().eq(cue.as_bytes());
        spelled.then_some((start..start + cue.len(), shape))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cue_is_found_wherever_it_stands() {
        for (cue, _) in CUES {
            for (before, after) in (0..70).flat_map(|before| [0, 1, 17, 70].map(|after| (before, after))) {
                let text = format!("{}{cue}{}", " ".repeat(before), "x".repeat(after));
                let bytes = text.as_bytes();
                let pairs = std::iter::successors(next_pair(bytes, 0), |at| next_pair(bytes, at + 1));
                let mut found = pairs.flat_map(|at| around(bytes, at));
                assert!(found.any(|(range, _)| range == (before..before + cue.len())), "{cue} after {before}");
            }
        }
    }
}
