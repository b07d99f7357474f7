//! Whether an address lies under one of a rule's endpoints.

use percent_encoding::percent_decode_str;
use url::Url;

use super::names::matches;
use crate::json::Json;
use crate::secret::links;

/// An endpoint covers the paths below it, but not a longer host or path that merely starts alike.
pub fn is_under(endpoint: &str, called: &str) -> bool {
    let (endpoint, called) = (endpoint.trim(), called.trim());
    let ((wanted, endpoint), (given, called)) = (split_scheme(endpoint), split_scheme(called));
    // A scheme that only one of them gives is not compared.
    if wanted.zip(given).is_some_and(|(wanted, given)| !matches(&wanted.to_lowercase(), &given.to_lowercase())) {
        return false;
    }
    let scheme = given.or(wanted.filter(|scheme| !scheme.contains('*'))).unwrap_or("https");
    let [pattern, place] = [endpoint, called].map(|rest| {
        let url = links::parse(&format!("{scheme}://{rest}"), scheme).filter(|_| !rest.starts_with('/'));
        url.map_or_else(|| rest.to_owned(), |url| plain(&url)).to_lowercase()
    });
    let [wanted_host, host] = [&pattern, &place].map(|text| text.split(['/', '?']).next().unwrap_or_default());
    let pattern = pattern.trim_end_matches('/');
    // The `*` of `*.a.test` stays within the host.
    (wanted_host.ends_with('*') || matches(wanted_host, host))
        && ["", "/*", "?*"].iter().any(|below| matches(&format!("{pattern}{below}"), &place))
}

fn split_scheme(url: &str) -> (Option<&str>, &str) {
    let split = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?']));
    split.map_or((None, url), |(scheme, rest)| (Some(scheme), rest))
}

/// As a server would take it: with no login, default port, `..`, needless escape, empty segment or fragment.
fn plain(url: &Url) -> String {
    let mut text = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
    text.extend(url.port().map(|port| format!(":{port}")));
    for segment in url.path().split('/').filter(|segment| !segment.is_empty()) {
        let decoded = percent_decode_str(segment).decode_utf8_lossy();
        text.extend(["/", if decoded.contains(['/', '?']) { segment } else { &decoded }]);
    }
    match url.query() {
        Some(query) => format!("{text}?{query}"),
        None => text + "/",
    }
}

/// The addresses among a call's arguments: each value that is one, and each URL within a longer text.
pub fn among(arguments: &str) -> Vec<String> {
    fn in_text(text: &str, found: &mut Vec<String>) {
        found.extend(links::find(text).map(String::from));
        found.extend((!text.contains(char::is_whitespace) && links::is_address(text)).then(|| text.to_owned()));
    }
    fn search(value: &Json<'_>, found: &mut Vec<String>) {
        value.as_str().into_iter().for_each(|text| in_text(text, found));
        value.items().iter().chain(value.entries().iter().map(|(_, value)| value)).for_each(|it| search(it, found));
    }
    let mut found = Vec::new();
    match Json::parse(arguments) {
        Ok(value) => search(&value, &mut found),
        Err(_) => in_text(arguments, &mut found),
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_covers_every_spelling_of_what_is_below_it() {
        for (endpoint, called) in [
            ("https://mcp.test/v1/", "https://MCP.test/v1/search?q=1"),
            ("https://mcp.test/v1", "https://me@mcp.test.:443//%761#top"),
            ("https://mcp.test/v1", "mcp.test/other/../v1"),
            ("mcp.test:80", "http://mcp.test/v1"),
            ("https://*.mcp.test", "https://eu.mcp.test/v1"),
            ("https://mcp.test/*", "https://mcp.test/"),
            ("http://mcp.test:*", "http://mcp.test:8080/v1"),
            ("*", "https://mcp.test/v1"),
            ("/v1", "/v1/search"),
            ("Docs server", "docs server"),
            ("docs", "docs"),
        ] {
            assert!(is_under(endpoint, called), "{endpoint} {called}");
        }
    }

    #[test]
    fn an_endpoint_does_not_cover_a_lookalike() {
        for (endpoint, called) in [
            ("https://mcp.test", "https://mcp.test.elsewhere.test/"),
            ("https://mcp.test", "https://mcp.test@elsewhere.test/"),
            ("https://mcp.test", "http://mcp.test/"),
            ("https://*.mcp.test", "https://elsewhere.test/a.mcp.test"),
            ("https://mcp.test/v1", "https://mcp.test/v10"),
            ("https://mcp.test/v1", "https://mcp.test/v1/../other"),
            ("https://mcp.test/v1", "https://mcp.test/v1/%2e%2E/other"),
            ("https://mcp.test/v1", "mcp.test/v1/../other"),
        ] {
            assert!(!is_under(endpoint, called), "{endpoint} {called}");
        }
    }
}
