//! Finds credentials and home-directory paths in text, and masks them.

mod cues;

use std::borrow::Cow;
use std::ops::Range;

use cues::Follows::{self, Assigned, Authorization, Aws, Home, Jwt, Pem, Prefixed, UrlUser};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    ApiKey,
    Token,
    PrivateKey,
    UrlCredential,
    HomePath,
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::ApiKey => "an API key",
            Self::Token => "an access token or password",
            Self::PrivateKey => "a private key",
            Self::UrlCredential => "a credential in a URL",
            Self::HomePath => "a home-directory path",
        }
    }
}

/// No secret or home path is shorter.
pub const SHORTEST: usize = 8;

/// Each secret or home path in `text`, in order.
pub fn find(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> + '_ {
    let (mut from, mut done) = (if text.len() < SHORTEST { text.len() } else { 0 }, 0);
    std::iter::from_fn(move || {
        loop {
            let (cue, follows) = cues::next(text, from)?;
            from = cue.start + 1;
            if let Some((kind, range)) = examine(text, cue, follows) {
                let start = range.start.max(done);
                (from, done) = (from.max(range.end), range.end);
                return Some((kind, start..range.end));
            }
        }
    })
}

/// `text` with secrets replaced by `[masked]` and home directories by `~`.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut out = String::new();
    let mut kept = 0;
    for (kind, range) in find(text) {
        out.push_str(&text[kept..range.start]);
        out.push_str(if kind == Kind::HomePath { "~" } else { "[masked]" });
        kept = range.end;
    }
    if kept == 0 { Cow::Borrowed(text) } else { Cow::Owned(out + &text[kept..]) }
}

/// The start of a user's text on one line. Masking comes first, since half a key is no longer recognised.
pub fn excerpt(text: &str, most: usize) -> String {
    let masked = mask(text);
    let mut chars = masked.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    let mut out: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        out.push('…');
    }
    out
}

/// Whether a field's name says that its value is a credential, and the value looks like one.
pub fn is_credential(name: &str, value: &str) -> bool {
    (16..=512).contains(&value.len()) && value.bytes().all(is_value_byte) && looks_random(value) && names_a_secret(name)
}

fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 11] = [
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "subscriptionkey",
        "accesstoken",
        "authtoken",
        "apitoken",
        "refreshtoken",
        "secret",
        "password",
    ];
    let loose = crate::text::loose(name);
    ENDINGS.iter().any(|ending| loose.ends_with(ending)) || name.ends_with("_TOKEN")
}

fn examine(text: &str, cue: Range<usize>, follows: Follows) -> Option<(Kind, Range<usize>)> {
    let bytes = text.as_bytes();
    // The cap keeps a long run of cues from being rescanned once for each.
    let run = |from: usize, allowed: fn(u8) -> bool| {
        from..from + bytes[from..].iter().take(8192).take_while(|&&b| allowed(b)).count()
    };
    match follows {
        Prefixed(least) => {
            if !starts_word(bytes, cue.start) {
                return None;
            }
            let body = run(cue.end, is_key_byte);
            (body.len() >= least && looks_random(&text[body.clone()])).then_some((Kind::ApiKey, cue.start..body.end))
        }
        Aws => {
            if !starts_word(bytes, cue.start) {
                return None;
            }
            let body = run(cue.end, |b| b.is_ascii_alphanumeric());
            let id = &text[body.clone()];
            let upper = id.len() == 16 && !id.bytes().any(|b| b.is_ascii_lowercase());
            // `ASIA` also starts ordinary words.
            let coded = &text[cue.clone()] == "AKIA" || id.bytes().any(|b| b.is_ascii_digit());
            (upper && coded && !is_placeholder(id)).then_some((Kind::ApiKey, cue.start..body.end))
        }
        Jwt => {
            if !starts_word(bytes, cue.start) {
                return None;
            }
            let token = run(cue.start, |b| is_key_byte(b) || b == b'.');
            let parts: Vec<&str> = text[token.clone()].splitn(3, '.').collect();
            matches!(parts[..], [_, claims, signature] if claims.starts_with("eyJ") && signature.len() >= 16)
                .then_some((Kind::Token, token))
        }
        Authorization => {
            let token = run(cue.end, is_value_byte);
            (token.len() >= 20 && looks_random(&text[token.clone()])).then_some((Kind::Token, token))
        }
        Pem => private_key(text, cue),
        UrlUser => {
            let authority = run(cue.end, |b| b.is_ascii_graphic() && !b"/?#\"'<>\\`".contains(&b));
            let (user, _) = text[authority].rsplit_once('@')?;
            let real = match user.split_once(':') {
                Some((_, password)) => !password.is_empty() && !is_stand_in_password(password),
                None => user.len() >= 20 && looks_random(user),
            };
            real.then_some((Kind::UrlCredential, cue.end..cue.end + user.len()))
        }
        Assigned => {
            let name_end = cue.start + 2;
            let length = bytes[..name_end].iter().rev().take(64).take_while(|&&b| is_key_byte(b)).count();
            let name = &text[name_end - length..name_end];
            let gap = run(name_end, |b| b"\"' :=".contains(&b));
            if !text[gap.clone()].contains([':', '=']) {
                return None;
            }
            let value = run(gap.end, is_value_byte);
            let in_query = name_end > length && matches!(bytes[name_end - length - 1], b'?' | b'&');
            if in_query {
                is_query_credential(name, &text[value.clone()]).then_some((Kind::UrlCredential, value))
            } else {
                is_credential(name, &text[value.clone()]).then_some((Kind::Token, value))
            }
        }
        Home => {
            let windows = bytes[cue.start] == b':';
            let start = if windows { cue.start.checked_sub(1)? } else { cue.start };
            // After a host or another folder, `/home/` is part of a URL or a project.
            let rooted = if windows { bytes[start].is_ascii_alphabetic() } else { starts_word(bytes, start) };
            let user = run(cue.end, |b| is_key_byte(b) || b == b'.');
            (rooted && !user.is_empty() && !matches!(&text[user.clone()], "user" | "username" | "Public"))
                .then_some((Kind::HomePath, start..user.end))
        }
    }
}

fn private_key(text: &str, cue: Range<usize>) -> Option<(Kind, Range<usize>)> {
    let rest = &text.as_bytes()[cue.end..];
    let label = memchr::memmem::find(&rest[..rest.len().min(48)], b"-----")?;
    memchr::memmem::find(&rest[..label], b"PRIVATE KEY")?;
    let body = &rest[label + 5..];
    let length = body
        .iter()
        .take_while(|&&b| b.is_ascii_alphanumeric() || b.is_ascii_whitespace() || b"+/=\\:,-".contains(&b))
        .count();
    let mut length = memchr::memmem::find(&body[..length], b"-----END").unwrap_or(length);
    // Inside JSON text, a final backslash belongs to the quote that follows.
    while length > 0 && body[length - 1] == b'\\' {
        length -= 1;
    }
    // The header alone, as documentation quotes it, is no key.
    let has_material = body[..length].split(|b| b.is_ascii_whitespace()).any(|word| word.len() >= 16);
    let start = cue.end + label + 5;
    has_material.then_some((Kind::PrivateKey, start..start + length))
}

fn is_query_credential(name: &str, value: &str) -> bool {
    let loose = crate::text::loose(name);
    if loose == "password" {
        return !value.is_empty() && !is_stand_in_password(value);
    }
    let generic = matches!(loose.as_str(), "key" | "token" | "sig" | "signature" | "xamzsignature");
    let least = if generic { 16 } else { 8 };
    (generic || names_a_secret(name)) && value.len() >= least && looks_random(value)
}

/// Also true after an escape such as `\n`, since JSON text is masked too.
fn starts_word(bytes: &[u8], at: usize) -> bool {
    match bytes[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., before] => !before.is_ascii_alphanumeric() && !b"_-.".contains(&before),
    }
}

fn is_key_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'-' || b == b'_'
}

fn is_value_byte(b: u8) -> bool {
    is_key_byte(b) || b"+/=.%~".contains(&b)
}

/// Generated keys mix digits or letter cases within one long word; names and slugs do not.
fn looks_random(value: &str) -> bool {
    let mixed = |word: &[u8]| {
        let has = |test: fn(&u8) -> bool| word.iter().filter(|b| test(b)).count();
        let (digits, upper, lower) =
            (has(u8::is_ascii_digit), has(u8::is_ascii_uppercase), has(u8::is_ascii_lowercase));
        digits > 0 && upper + lower > 0 || upper.min(lower) * 4 >= word.len()
    };
    let words = value.as_bytes().split(|b| !b.is_ascii_alphanumeric());
    words.filter(|word| word.len() >= 8).any(mixed) && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["example", "xxxxxx", "your", "placeholder", "redacted", "masked"].iter().any(|word| lower.contains(word))
}

fn is_stand_in_password(password: &str) -> bool {
    const WORDS: [&str; 7] = ["password", "pass", "passwd", "pwd", "pw", "secret", "token"];
    WORDS.iter().any(|word| password.eq_ignore_ascii_case(word))
        || password.starts_with(['$', '{', '[', '*', '%'])
        || is_placeholder(password)
}

#[cfg(test)]
mod tests {
    use super::*;

    // Keys are assembled here so that no scanner mistakes this file for a leak.
    const BODY: &str = "q7Lm2Zp9Rt4Vx8Bn3Kc6Hd1Jf5Gs0WaYe2Ui";

    #[test]
    fn secrets_are_masked() {
        let pem = format!("-----BEGIN RSA {0} KEY-----\n{BODY}\n-----END RSA {0} KEY-----", "PRIVATE");
        for (text, masked) in [
            (format!("key sk-ant-api03-{BODY}."), "key [masked]."),
            (format!("a\\nghp_{BODY}"), "a\\n[masked]"),
            (format!("AKIA{}", "Q7LM2ZP9RT4VX8BN"), "[masked]"),
            (format!("Authorization: Bearer {BODY}"), "Authorization: Bearer [masked]"),
            (format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{BODY}"), "[masked]"),
            ("https://ann:hunter2@db.test/x".to_owned(), "https://[masked]@db.test/x"),
            (format!("https://a.test/?q=1&apiKey={BODY}&n=2"), "https://a.test/?q=1&apiKey=[masked]&n=2"),
            (format!("{{\"api_key\": \"{BODY}\"}}"), "{\"api_key\": \"[masked]\"}"),
            (format!("SEARCH_TOKEN={BODY}"), "SEARCH_TOKEN=[masked]"),
            ("in /home/ann/run.py and C:\\Users\\ann\\x".to_owned(), "in ~/run.py and ~\\x"),
        ] {
            assert_eq!(mask(&text), masked);
        }
        assert_eq!(find(&pem).next().map(|hit| hit.0), Some(Kind::PrivateKey));
        assert!(!mask(&pem).contains(BODY));
    }

    #[test]
    fn an_excerpt_never_holds_half_a_key() {
        let text = format!("key ghp_{}", "aB3dE6gH9".repeat(4));
        assert!(!excerpt(&text, 14).contains("aB3"));
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "a task-oriented-dialogue-benchmark-2024 with sk-learn-compatible-estimators-v2",
            "export OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "postgres://user:password@localhost:5432/db and ssh://git@host.test:22/x",
            "https://site.test/home/index?key=publication_date_descending",
            "A file starts with -----BEGIN PRIVATE KEY----- and goes on.",
            "sorted(items, key=operator.itemgetter(1)); password=settings.DATABASE_PASSWORD",
            "{\"next_page_token\": \"CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA\"}",
            "日本語のkey=値、ASIAPACIFICECONOMIES、é:\\Users\\x",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
