//! Finds the places in a text where a secret may be.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

#[derive(Clone, Copy)]
pub enum Follows {
    /// A vendor's prefix, then at least this many random characters.
    Prefixed(usize),
    Aws,
    Jwt,
    Bearer,
    Basic,
    Pem,
    UrlUser,
    /// The end of a name such as `api_key`, then its value.
    Assigned,
    Home,
}

use Follows::{Assigned, Aws, Basic, Bearer, Home, Jwt, Pem, Prefixed, UrlUser};

/// With more than 64, or one of under three bytes, the search loses its vector instructions or its selectivity.
#[rustfmt::skip]
const CUES: &[(&str, Follows)] = &[
    ("sk-", Prefixed(20)), ("sk_live_", Prefixed(16)), ("rk_live_", Prefixed(16)),
    ("ghp_", Prefixed(30)), ("gho_", Prefixed(30)), ("ghu_", Prefixed(30)), ("ghs_", Prefixed(30)),
    ("ghr_", Prefixed(30)), ("github_pat_", Prefixed(30)), ("glpat-", Prefixed(20)),
    ("AIza", Prefixed(30)), ("ya29.", Prefixed(30)), ("xoxb-", Prefixed(20)), ("xoxp-", Prefixed(20)),
    ("xoxa-", Prefixed(20)), ("hf_", Prefixed(30)), ("gsk_", Prefixed(30)), ("xai-", Prefixed(40)),
    ("pplx-", Prefixed(30)), ("tvly-", Prefixed(20)), ("ctx7sk-", Prefixed(20)), ("npm_", Prefixed(34)),
    ("pypi-", Prefixed(50)),
    ("AKIA", Aws), ("ASIA", Aws), ("eyJ", Jwt),
    ("Bearer ", Bearer), ("bearer ", Bearer), ("Basic ", Basic),
    ("-----BEGIN ", Pem), ("://", UrlUser),
    ("key", Assigned), ("Key", Assigned), ("KEY", Assigned), ("oken", Assigned), ("OKEN", Assigned),
    ("ecret", Assigned), ("ECRET", Assigned), ("sword", Assigned), ("SWORD", Assigned), ("sswd", Assigned),
    ("SSWD", Assigned), ("orization", Assigned), ("ORIZATION", Assigned), ("ig=", Assigned), ("ture=", Assigned),
    ("/home/", Home), ("/Users/", Home), (":\\Users\\", Home), (":\\\\Users\\\\", Home),
];

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(CUES.iter().map(|(cue, _)| cue)).expect("a few short texts")
});

/// The first cue that starts at `from` or later.
pub fn next(text: &str, from: usize) -> Option<(Range<usize>, Follows)> {
    let found = SEARCHER.find(Input::new(text).range(from..))?;
    Some((found.range(), CUES[found.pattern()].1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cue_hides_another_that_starts_alike() {
        assert!(CUES.len() <= 64);
        for (cue, _) in CUES {
            assert_eq!(next(&format!("  {cue} "), 1).map(|(range, _)| range), Some(2..2 + cue.len()), "{cue}");
        }
    }
}
