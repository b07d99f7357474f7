//! Which items the arguments of some calls are about.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashSet;

use crate::json::Json;
use crate::text::loose;

/// Those of the ids and URLs in `keys` that an argument's value is about. Each call's arguments are read once.
pub fn mentioned<'k, 'a>(
    keys: impl IntoIterator<Item = &'k str>,
    calls: impl IntoIterator<Item = &'a str>,
) -> HashSet<&'k str> {
    let mut keys = Vec::from_iter(keys.into_iter().filter(|key| !key.is_empty()));
    keys.sort_unstable();
    keys.dedup();
    // This kind is the quickest to build, and each answer needs its own.
    let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(&keys);
    let Ok(finder) = built else { return HashSet::default() };
    let mut search = Search { keys, finder, found: HashSet::default() };
    for arguments in calls {
        match Json::parse(arguments) {
            Ok(value) => search.value(&value, true),
            Err(_) => search.text(arguments, true),
        }
    }
    search.found
}

struct Search<'k> {
    /// In order.
    keys: Vec<&'k str>,
    finder: AhoCorasick,
    found: HashSet<&'k str>,
}

impl Search<'_> {
    fn value(&mut self, value: &Json<'_>, may_be_id: bool) {
        match value {
            Json::Object(entries) => {
                entries.iter().for_each(|(name, value)| self.value(value, names_an_item(name, entries.len() == 1)))
            }
            Json::List(items) => items.iter().for_each(|item| self.value(item, may_be_id)),
            Json::Text(text) => self.text(text, may_be_id),
            other if may_be_id => {
                self.found.extend(self.keys.binary_search(&other.to_text().as_str()).ok().map(|at| self.keys[at]))
            }
            _ => {}
        }
    }

    /// As a whole word: a call for `doc-12` has not fetched `doc-1`.
    fn text(&mut self, text: &str, may_be_id: bool) {
        let signs = Vec::from_iter(text.match_indices(['=', ':']).map(|(at, _)| at));
        // In text, a number goes by the name before it, as in `id=9 limit=5`, or is part of a path.
        let is_meant = |at: usize| match signs[..signs.partition_point(|&sign| sign < at)].last() {
            _ if text[..at].ends_with('/') => true,
            Some(&sign) => {
                let head = text[..sign].trim_end_matches(['"', '\'', ' ']);
                let name = head.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
                names_an_item(name.unwrap_or_default(), may_be_id && signs.len() == 1)
            }
            None => may_be_id,
        };
        let continues = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        for hit in self.finder.find_overlapping_iter(text) {
            let key = self.keys[hit.pattern()];
            if !text[..hit.start()].ends_with(continues)
                && !text[hit.end()..].starts_with(|c| continues(c) || c == '/')
                && (!key.bytes().all(|byte| byte.is_ascii_digit()) || is_meant(hit.start()))
            {
                self.found.insert(key);
            }
        }
    }
}

/// A number is an item's id only in an argument that is meant for one: `limit = 5` has not fetched item 5.
fn names_an_item(argument: &str, alone: bool) -> bool {
    let name = loose(argument);
    let ends = |words: &[&str]| words.iter().any(|word| name.trim_end_matches('s').ends_with(word));
    let is_amount = ends(&["limit", "count", "size", "offset", "page", "result", "token", "depth", "timeout", "topk"])
        || name.starts_with("max")
        || name.len() == 1;
    ends(&["id", "identifier", "key"]) || (!is_amount && (alone || ends(&["item", "doc", "document", "number", "ref"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(arguments: &str, key: &str) -> bool {
        mentioned([key], [arguments]).contains(key)
    }

    #[test]
    fn each_key_is_found_though_it_lies_within_another() {
        let keys = ["https://a.test/7", "7", "a.test", "doc-7", "8", ""];
        let found = mentioned(keys, ["get https://a.test/7", r#"{"id":8}"#, "é"]);
        assert_eq!(found, HashSet::from_iter(["https://a.test/7", "7", "8"]));
    }

    #[test]
    fn a_longer_id_is_another_item() {
        assert!(mentions(r#"{"ids":["doc-12","doc-1"]}"#, "doc-1"));
        assert!(!mentions(r#"{"id":"doc-12"}"#, "doc-1"));
    }

    #[test]
    fn a_number_is_an_id_only_where_one_is_meant() {
        for arguments in [r#"{"id":9,"limit":5}"#, r#"{"id":"9","limit":"5"}"#, r#"{"limit":5}"#, "id=9 limit=5"] {
            assert!(!mentions(arguments, "5"), "{arguments}");
        }
        for arguments in
            [r#"{"work_ids":[4,5],"limit":9}"#, r#"{"paper":5}"#, r#"{"url":"https://a.test/5","n":1}"#, "5"]
        {
            assert!(mentions(arguments, "5"), "{arguments}");
        }
    }
}
