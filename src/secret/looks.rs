//! Tells a credential from the names, code and stand-ins that are written in its place.

/// Generated keys mix digits or letter cases within one long word; names and slugs do not.
pub fn random(value: &str) -> bool {
    words(value).any(is_mixed) && !is_placeholder(value)
}

/// Random, and not spelt from words as `Ed25519PrivateKey` is. For places where code may stand.
pub fn generated(value: &str) -> bool {
    let is_name = |word: &[u8]| is_spelt(word) || holds_any(word, &["private", "secret", "password", "token"]);
    words(value).any(|word| is_mixed(word) && !is_name(word)) && !is_placeholder(value)
}

/// As `random`, but a password's symbols do not end a word.
pub fn like_a_password(value: &str) -> bool {
    value.as_bytes().split(|b| b"-_./".contains(b)).any(is_mixed) && !is_stand_in(value)
}

/// Whether the `user:password` of a URL or a `Basic` header would let someone in.
pub fn like_a_login(login: &str, host: Option<&str>) -> bool {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let is_variable = password.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    let chosen = password != user && !is_variable && !host.is_some_and(is_local);
    (user.len() >= 20 && random(user)) || (!is_stand_in(password) && (chosen || generated(password)))
}

/// The reader's own machine, a container beside it, or a host that is reserved for examples.
fn is_local(host: &str) -> bool {
    let name = host.split(':').next().unwrap_or(host);
    let is_example = name.split('.').any(|part| part == "example");
    !name.contains('.') || is_example || matches!(name, "127.0.0.1" | "0.0.0.0" | "host.docker.internal")
}

pub fn is_placeholder(value: &str) -> bool {
    holds_any(value.as_bytes(), &["example", "xxxxxx", "your", "placeholder", "redacted", "masked"])
}

/// A placeholder, a variable, or a value that only says what it is, as `mypassword123` does.
pub fn is_stand_in(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let is_words = stem.bytes().all(|b| b.is_ascii_alphabetic() || b"-_".contains(&b));
    value.is_empty()
        || value.starts_with(['$', '{', '[', '*', '%'])
        || stem.eq_ignore_ascii_case("pw")
        || (is_words && holds_any(stem.as_bytes(), &["pass", "pwd", "secret", "token", "changeme"]))
        || spells_its_name(stem)
        || is_placeholder(value)
}

/// As `MyS3cureP@ssw0rd` does, with digits and signs for letters. A long value is more likely a key with a prefix.
fn spells_its_name(stem: &str) -> bool {
    let mut buffer = [0; 28];
    let Some(letters) = buffer.get_mut(..stem.len()) else { return false };
    for (letter, byte) in letters.iter_mut().zip(stem.bytes()) {
        *letter = b"@4310$5!".iter().position(|&sign| sign == byte).map_or(byte, |at| b"aaeiossi"[at]);
    }
    letters.iter().all(|b| b.is_ascii_alphabetic() || b"-_".contains(b))
        && holds_any(letters, &["passw", "secret", "changeme"])
}

fn holds_any(value: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| value.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes())))
}

fn words(value: &str) -> impl Iterator<Item = &[u8]> {
    value.as_bytes().split(|b| !b.is_ascii_alphanumeric())
}

fn is_mixed(word: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| word.iter().filter(|b| test(b)).count();
    let (digits, upper, lower) = (has(u8::is_ascii_digit), has(u8::is_ascii_uppercase), has(u8::is_ascii_lowercase));
    word.len() >= 8 && (digits > 0 && upper + lower > 0 || upper.min(lower) * 4 >= word.len())
}

/// Whether four fifths of its letters are in parts that can be pronounced, with at most two numbers among them.
fn is_spelt(word: &[u8]) -> bool {
    let is_vowel = |b: &u8| b"aeiouy".contains(&b.to_ascii_lowercase());
    let can_be_said = |part: &&[u8]| {
        part.len() >= 3 && part.iter().any(is_vowel) && part.split(is_vowel).all(|consonants| consonants.len() <= 3)
    };
    let parts = word.chunk_by(|a, b| match b {
        b'a'..=b'z' => a.is_ascii_alphabetic(),
        b'A'..=b'Z' => a.is_ascii_uppercase(),
        _ => a.is_ascii_digit(),
    });
    let numbers = parts.clone().filter(|part| part[0].is_ascii_digit()).count();
    let said: usize = parts.filter(can_be_said).map(<[u8]>::len).sum();
    let letters = word.iter().filter(|b| b.is_ascii_alphabetic()).count();
    numbers <= 2 && said * 5 >= letters * 4 && !word.iter().all(u8::is_ascii_hexdigit)
}
