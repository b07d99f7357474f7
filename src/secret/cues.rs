//! Finds the places in a text where a secret may be.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, Match, MatchKind};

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

/// The short cues, then the others. A search compares only as many bytes at once as its shortest cue has, and one
/// for them all takes twice as long.
static SEARCHERS: LazyLock<[(AhoCorasick, Vec<Follows>); 2]> = LazyLock::new(|| {
    [true, false].map(|short| {
        let (cues, follows): (Vec<&str>, _) = CUES.iter().copied().filter(|(cue, _)| (cue.len() < 4) == short).unzip();
        (AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(cues).expect("a few short texts"), follows)
    })
});

pub struct Cues<'t> {
    text: &'t str,
    /// What each search found last.
    ahead: [Option<Match>; 2],
}

impl<'t> Cues<'t> {
    pub fn new(text: &'t str) -> Self {
        let [(short, _), (long, _)] = &*SEARCHERS;
        Self { text, ahead: [short.find(text), long.find(text)] }
    }

    /// The first cue that starts at `from` or later. `from` must not fall.
    pub fn next(&mut self, from: usize) -> Option<(Range<usize>, Follows)> {
        let each = self.ahead.iter_mut().zip(&*SEARCHERS).filter_map(|(ahead, (searcher, follows))| {
            if ahead.as_ref()?.start() < from {
                *ahead = searcher.find(Input::new(self.text).range(from..));
            }
            ahead.map(|found| (found.range(), follows[found.pattern()]))
        });
        each.min_by_key(|(range, _)| range.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cue_hides_another_that_starts_alike() {
        assert!(CUES.len() <= 64);
        for (cue, _) in CUES {
            assert_eq!(
                Cues::new(&format!("  {cue} ")).next(1).map(|(range, _)| range),
                Some(2..2 + cue.len()),
                "{cue}"
            );
        }
    }
}
