//! Finds credentials and home-directory paths in text, and masks them.

mod cues;
mod kind;
pub mod links;
mod looks;
mod named;
mod private;

use std::borrow::Cow;
use std::ops::Range;

use cues::Cues;
use cues::Follows::{self, Assigned, Aws, Basic, Bearer, Home, Jwt, Pem, Prefixed, UrlUser};
pub use kind::Kind;
use kind::{is_key_byte, run};
pub use named::is_credential;
pub use private::{mask_private, private_details};

/// No secret or home path is shorter.
pub const SHORTEST: usize = 8;

/// Each secret or home path in `text`, in order.
pub fn find(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> + '_ {
    let (mut cues, mut from, mut done) = ((text.len() >= SHORTEST).then(|| Cues::new(text)), 0, 0);
    std::iter::from_fn(move || {
        loop {
            let (cue, follows) = cues.as_mut()?.next(from)?;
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

/// The first thing in `text` that must be kept secret, as a home directory need not be.
pub fn held_by(text: &str) -> Option<Kind> {
    find(text).map(|(kind, _)| kind).find(|kind| *kind != Kind::HomePath)
}

fn examine(text: &str, cue: Range<usize>, follows: Follows) -> Option<(Kind, Range<usize>)> {
    let bytes = text.as_bytes();
    let run = |from: usize, allowed: fn(u8) -> bool| run(bytes, from, allowed);
    match follows {
        Prefixed(least) => {
            if !starts_word(bytes, cue.start) {
                return None;
            }
            let body = run(cue.end, is_key_byte);
            (body.len() >= least && looks::random(&text[body.clone()])).then_some((Kind::ApiKey, cue.start..body.end))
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
            (upper && coded && !looks::is_placeholder(id)).then_some((Kind::ApiKey, cue.start..body.end))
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
        Bearer => Some((Kind::Token, named::bearer(text, cue.end)?)),
        Basic => Some((Kind::Token, named::basic(text, cue.end)?)),
        Pem => private_key(text, cue),
        UrlUser => {
            let authority = run(cue.end, |b| b.is_ascii_graphic() && !b"/?#\"'<>\\`".contains(&b));
            let (login, host) = text[authority].rsplit_once('@')?;
            looks::like_a_login(login, Some(host)).then_some((Kind::UrlCredential, cue.end..cue.end + login.len()))
        }
        Assigned => named::assigned(text, cue.end - usize::from(bytes[cue.end - 1] == b'=')),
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

/// Also true after a terminal's colour code, and after an escape such as `\n`, since JSON text is masked too.
fn starts_word(bytes: &[u8], at: usize) -> bool {
    match &bytes[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [code @ .., b'm' | b'K'] => code.iter().rev().find(|b| !b.is_ascii_digit() && **b != b';') == Some(&b'['),
        [.., before] => !before.is_ascii_alphanumeric() && !b"_-.".contains(before),
    }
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
    fn a_named_value_is_masked_in_any_syntax_and_however_often_it_is_escaped() {
        use base64::Engine;
        let login = base64::engine::general_purpose::STANDARD.encode(["ann", "hunter2"].join(":"));
        let (prefixed, symbols) = (format!("ghp_{BODY}"), ["Xk9!", "mP2#", "vL8$", "qR5w"].concat());
        for (form, value) in [
            ("{'api_key': '…'}", BODY),
            ("password = \"…\"", BODY),
            ("password = \"…\"", &symbols),
            ("DB_PASSWD=…", &symbols),
            ("auth:\n  client_secret: …\n", BODY),
            ("{\"accessToken\":\"…\"}", BODY),
            ("os.environ[\"SEARCH_TOKEN\"] = \"…\"", BODY),
            ("'secret' => '…',", BODY),
            ("apiKey := `…`", BODY),
            ("curl -H 'Authorization: Token …'", BODY),
            ("{'authorization': '…'}", BODY),
            ("{\"Authorization\": \"Basic …\"}", &login),
            ("header = 'Basic …'", &login),
            ("\x1b[1;32m…\x1b[0m", &prefixed),
            ("\x1b[01;31m\x1b[K…", &prefixed),
            ("\x1b[36mapi_key\x1b[0m=\x1b[35m…\x1b[0m", BODY),
            ("postgres://…@localhost/db", &format!("app:{BODY}")),
            ("https://…@git.test/x", &format!("{BODY}:")),
            ("https://a.test/f?sv=1&sig=…", BODY),
        ] {
            let (mut text, mut masked) = (form.replace('…', value), form.replace('…', "[masked]"));
            for _ in 0..3 {
                assert_eq!(mask(&text), masked);
                [text, masked] = [text, masked].map(|text| serde_json::json!(text).to_string());
            }
        }
        assert!(is_credential("Authorization", &format!("Token {BODY}")));
    }

    #[test]
    fn masking_leaves_json_whole() {
        let text = serde_json::json!([format!("password:\n{BODY}"), "secret=", BODY]).to_string();
        assert!(serde_json::from_str::<serde_json::Value>(&mask(&text)).is_ok());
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
            "postgres://postgres:postgres@localhost amqp://guest:guest@localhost redis://app:dev123@cache:6379",
            "https://oauth2:ACCESS_TOKEN@host https://ci:CI_JOB_ID@git.test mysql://root:mypassword1@db.test",
            "mongodb://admin:admin123@127.0.0.1 ftp://ann:hunter2@ftp.example.com",
            "secret=base64.b64decode(raw); private_key = Ed25519PrivateKey.generate()",
            "def sign(private_key: Ed25519PrivateKey, secret=oauth2ClientSecret): password = self.sha256Password",
            "password = \"MySecurePassword123!\"; DB_PASSWORD=${POSTGRES_PASSWORD_2024}; secret: 'supersecretkey12345'",
            "password = \"MySecurePassword123\"; password = 'MySecureP@ssw0rd123'; DB_PASSWORD=Sup3rS3cr3tP4ss!2024",
            "Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ= is Basic authentication",
            "Authorization: Token YOUR_API_TOKEN_GOES_HERE_1; authorization = buildOAuth2AuthorizationHeader(user)",
            "def load(private_key: SSHPrivateKeyTypes, api_key: ApiGatewayApiKey): ...",
            "日本語のkey=値、ASIAPACIFICECONOMIES、é:\\Users\\x",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
