//! Whether two names mean the same: by a pattern, in another spelling, or but for a slip.

use crate::text::{loose, nearest};

/// `*` stands for any run of characters.
pub fn matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}

/// Whether a call has this name in any spelling: `WebSearch`, `web-search` and `web_search_call` are `web_search`.
pub fn is_spelt(pattern: &str, name: &str) -> bool {
    let snake = |text: &str| {
        let (mut out, mut after_lower) = (String::new(), false);
        for c in text.chars() {
            out.extend((after_lower && c.is_uppercase()).then_some('_'));
            out.extend(if c.is_alphanumeric() || c == '*' { c } else { '_' }.to_lowercase());
            after_lower = c.is_lowercase();
        }
        out
    };
    let (pattern, name) = (snake(pattern), snake(name));
    let spellings = [&name, name.strip_suffix("_call").unwrap_or(&name)];
    spellings.iter().any(|name| matches(&pattern, name) || (!pattern.contains('*') && loose(&pattern) == loose(name)))
}

/// For a field that was taken as the user's own and not found: the one of `ours` that it is a slip away from.
pub fn misspelt<'k>(name: &str, ours: impl IntoIterator<Item = &'k str>) -> Option<String> {
    let (name, meant) = (loose(name), nearest(name, ours)?);
    let is_slip = strsim::damerau_levenshtein(&name, &loose(meant)) <= name.len().div_ceil(4)
        || (name.len() > 3 && loose(meant).starts_with(&name));
    is_slip.then(|| format!("Did you mean `{meant}`? If so, correct the rule."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_many_spellings_but_keeps_its_words() {
        for name in ["WebSearch", "web-search", "websearch", "WEB_SEARCH", "web_search_call"] {
            assert!(is_spelt("web_search", name), "{name}");
        }
        assert!(is_spelt("web_*", "WebFetch") && !is_spelt("web_*", "webhook") && !is_spelt("search", "web_search"));
        assert!(
            matches("mcp__*__get*", "mcp__docs__get_page")
                && !matches("web_*_x", "web_x")
                && !matches("get", "get_page")
        );
    }
}
