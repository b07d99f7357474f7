//! Email addresses and private hosts: no credentials, but not for publication either.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use regex::Regex;
use url::Host;

use super::links;

const PRIVATE_DOMAINS: [&str; 8] =
    ["localhost", "local", "localdomain", "internal", "intranet", "lan", "corp", "home.arpa"];
/// Reserved, so that no address there is anyone's.
const EXAMPLE_DOMAINS: [&str; 6] = ["example", "test", "invalid", "example.com", "example.org", "example.net"];

/// What `text` gives away, in words.
pub fn private_details(text: &str) -> impl Iterator<Item = &'static str> {
    [emails(text).next().map(|_| "an email address"), private_hosts(text).next().map(|_| "a private host")]
        .into_iter()
        .flatten()
}

/// `text` with each of them replaced by `[masked]`.
pub fn mask_private(text: &str) -> String {
    let mut details = Vec::from_iter(emails(text).chain(private_hosts(text)));
    // One may be a part of another.
    details.sort_by_key(|detail| std::cmp::Reverse(detail.len()));
    details.into_iter().fold(text.to_owned(), |text, detail| text.replace(detail, "[masked]"))
}

fn emails(text: &str) -> impl Iterator<Item = &str> {
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(://[^\s/@]*?)?([\w.+-]+)@((?:[a-zA-Z0-9-]+\.)+([a-zA-Z]{2,}))(?-u:\b)").expect("a valid pattern")
    });
    let all = text.contains('@').then(|| EMAIL.captures_iter(text)).into_iter().flatten();
    all.filter_map(|found| {
        // A URL's login, `git@host` and `logo@2x.png` only look like one.
        let is_file = ["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "tgz"].contains(&&found[4]);
        let is_real =
            found.get(1).is_none() && &found[2] != "git" && !is_file && !is_within(&found[3], &EXAMPLE_DOMAINS);
        Some(found.get(0)?.as_str()).filter(|_| is_real)
    })
}

fn private_hosts(text: &str) -> impl Iterator<Item = &str> {
    // With no scheme and no port, `threading.local` is code and `10.2.0.4` a version.
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:([\w.-]+):\d{2,5}|((?:192\.168|172\.\d+|169\.254)\.\d+\.\d+))\b")
            .expect("a valid pattern")
    });
    let in_url = |written: &&str| {
        let Some(url) = links::parse(written, "https") else { return false };
        match url.host() {
            Some(Host::Ipv4(address)) => is_private_address(address),
            Some(Host::Ipv6(address)) => {
                address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local()
            }
            // In `s3://bucket` and the like, one word is no machine's name.
            Some(Host::Domain(name)) => is_private_name(name) || (url.is_special() && !name.contains('.')),
            None => false,
        }
    };
    let bare = BARE.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let bare = bare.filter(|&host| (host.contains('.') || host == "localhost") && is_private_name(host));
    links::find(text).filter(in_url).chain(bare)
}

fn is_private_name(name: &str) -> bool {
    name.parse().is_ok_and(is_private_address) || is_within(name, &PRIVATE_DOMAINS)
}

fn is_private_address(address: Ipv4Addr) -> bool {
    let is_carrier_range = matches!(address.octets(), [100, 64..128, ..]);
    address.is_private() || address.is_loopback() || address.is_link_local() || is_carrier_range
}

fn is_within(host: &str, domains: &[&str]) -> bool {
    let host = host.trim_end_matches('.').to_ascii_lowercase();
    domains.iter().any(|domain| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_details_are_masked() {
        assert_eq!(
            mask_private("ab@made-up-lab.org, me@example.com, db.internal:5432, http://10.1.2.3/x and https://a.org/"),
            "[masked], me@example.com, [masked]:5432, [masked] and https://a.org/"
        );
    }

    #[test]
    fn details_are_told_from_their_lookalikes() {
        let found = |text| Vec::from_iter(private_details(text));
        for text in ["Write to a.b+c@made-up-lab.org.", "mailto:ab@made-up-lab.co.uk"] {
            assert_eq!(found(text), ["an email address"], "{text}");
        }
        for text in [
            "http://10.1.2.3/x",
            "at 192.168.0.7.",
            "db.internal:5432",
            "https://wiki/page",
            "http://[fd00::1]:80/",
            "postgres://10.0.0.5/db",
            "localhost:8080",
        ] {
            assert_eq!(found(text), ["a private host"], "{text}");
        }
        for text in [
            "me@example.com, react@18.2.0, logo@2x.png, pass@3, git@made-up-lab.org:a/b",
            "https://user:pw@made-up-lab.org/ and https://made-up-lab.org/@name.surname",
            "version 10.2.0.4, threading.local(), s3://bucket/key, 2026-03-02T09:03:04Z, main.rs:120, 172.5.1.1",
        ] {
            assert!(found(text).is_empty(), "{text}");
        }
    }
}
