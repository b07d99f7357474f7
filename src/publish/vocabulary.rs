//! A sentence as the guard reads it: the names of tools, numbers, and words from its lists.

use foldhash::HashMap;

/// These rank a tool by themselves.
pub const RANKS: &str = "beats beat beating outperforms outperform outperformed outperforming outscores outscored \
    surpasses surpassed outpaces outclasses fastest slowest cheapest underperforms";
/// These rank a tool before "than", after a factor, or between two tools.
pub const COMPARATIVES: &str = "better worse faster slower quicker cheaper stronger weaker smarter fewer";
/// What a benchmark measures.
const MEASURES: &str = "score scores scored scoring accuracy accurate accurately correct correctly correctness reliable \
    precision recall latency tokens success win rate errors failures timeouts quality relevance mean median p95";
/// What a benchmark measures, besides scores, latency and tokens.
const WIDER_MEASURES: &str = "cost costs spend bill token turns calls hallucinations mistakes speed throughput \
    efficient effective expensive f1 pass performance performant";
/// These make a percentage or a fraction a result.
pub const ACHIEVES: &str = "gets got achieves achieved reaches reached solves solved resolves resolved passes passed \
    answers answered hits fails failed averages averaged";
const UNITS: &str = "ms s sec seconds tokens points";
/// A number under or after one of these is no result.
pub const NOT_RESULTS: &str =
    "version versions release since msrv license licence port v rust python node default price";

/// The names to look for.
#[derive(Default, Clone)]
pub struct Vocabulary {
    /// By first word: the words of a name, and its tool.
    names: HashMap<String, Vec<(Vec<String>, usize)>>,
    metrics: Vec<String>,
    /// Whether the wider rules apply too.
    pub is_wide: bool,
}

struct Word {
    text: String,
    /// Joined to the word before it, as in `serde_json`.
    joined: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Whole,
    Decimal,
    /// A percentage or a fraction.
    Share,
    Factor,
    /// With its unit.
    Measured,
}

impl Vocabulary {
    pub fn add_tool(&mut self, tool: usize, name: &str) {
        let words: Vec<String> = words(name).into_iter().map(|word| word.text).collect();
        // A single letter would be found everywhere.
        if let Some(first) = words.first().filter(|first| words.len() > 1 || first.chars().count() > 1) {
            self.names.entry(first.clone()).or_default().push((words, tool));
        }
    }

    pub fn widened(&self) -> Self {
        Self { is_wide: true, ..self.clone() }
    }

    pub fn add_metric(&mut self, name: &str) {
        self.metrics.extend(words(name).pop().map(|word| word.text).filter(|word| number(word).is_none()));
    }

    /// How many tools the text names, and its other words.
    pub fn split(&self, text: &str) -> (usize, Vec<String>) {
        let words = words(text);
        let (mut tools, mut rest, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(word) = words.get(at) {
            let fits = |(name, _): &&(Vec<String>, usize)| {
                words[at..].iter().take(name.len()).map(|word| &word.text).eq(name)
                    && !word.joined
                    && words.get(at + name.len()).is_none_or(|next| !next.joined)
            };
            match self.names.get(&word.text).into_iter().flatten().filter(fits).max_by_key(|(name, _)| name.len()) {
                Some((name, tool)) => {
                    tools.push(*tool);
                    // A number right after a name is its version, unless a colon may have set it off.
                    rest.push(if text.contains(':') { "" } else { "@" }.to_owned());
                    at += name.len();
                }
                None => {
                    rest.push(word.text.clone());
                    at += 1;
                }
            }
        }
        tools.sort_unstable();
        tools.dedup();
        (tools.len(), rest)
    }

    pub fn is_measure(&self, word: &str) -> bool {
        among(MEASURES, word)
            || (self.is_wide && among(WIDER_MEASURES, word))
            || self.metrics.iter().any(|metric| metric == word)
    }
}

pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// In lower case. A number keeps its point, its slash and its percent sign.
fn words(text: &str) -> Vec<Word> {
    let chars: Vec<char> = text.chars().collect();
    let digit = |at: usize| chars.get(at).is_some_and(char::is_ascii_digit);
    let mut words: Vec<Word> = Vec::new();
    let mut last = None;
    for (at, &c) in chars.iter().enumerate() {
        let in_number = matches!(c, '.' | ',' | '/') && at > 0 && digit(at - 1) && digit(at + 1);
        if !(c.is_alphanumeric() || in_number || matches!(c, '%' | '×')) {
            continue;
        }
        match (words.last_mut(), last.map(|last: usize| &chars[last + 1..at])) {
            (Some(word), Some([])) => word.text.extend(c.to_lowercase()),
            (Some(word), Some([' '])) if c == '%' => word.text.push(c),
            (_, gap) => {
                let joined = matches!(gap, Some(['-' | '_' | '/' | '.'] | [':', ':']));
                words.push(Word { text: c.to_lowercase().collect(), joined });
            }
        }
        last = Some(at);
    }
    words
}

/// Those that are not versions.
pub fn numbers(words: &[String]) -> impl Iterator<Item = Number> + '_ {
    words.iter().enumerate().filter_map(|(at, word)| {
        let next = words.get(at + 1).map_or("", String::as_str);
        let labelled = at > 0 && (words[at - 1] == "@" || among(NOT_RESULTS, &words[at - 1]));
        match number(word)? {
            Number::Whole | Number::Decimal if among(UNITS, next) => Some(Number::Measured),
            Number::Whole | Number::Decimal if next == "times" => Some(Number::Factor),
            Number::Whole | Number::Decimal if among("percent out of", next) => Some(Number::Share),
            Number::Whole | Number::Decimal if labelled => None,
            number => Some(number),
        }
    })
}

pub fn number(word: &str) -> Option<Number> {
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '/'));
    let digits = &word[..word.len() - unit.len()];
    match (unit, digits.matches(['.', '/']).count()) {
        _ if digits.is_empty() => None,
        (_, 2..) => None,
        ("%", _) => Some(Number::Share),
        ("x" | "×", _) => Some(Number::Factor),
        ("", 0) => Some(Number::Whole),
        ("", _) => Some(if digits.contains('/') { Number::Share } else { Number::Decimal }),
        _ => among(UNITS, unit).then_some(Number::Measured),
    }
}
