//! What the guard finds with no known name to go by: claims about "it", "us" and "any competitor", and badges.

use super::vocabulary::{ACHIEVES, COMPARATIVES, NOT_RESULTS, Number, RANKS, Vocabulary, among, number, numbers};

/// With a figure, these are a result whoever it is of.
const SCORES: &str = "accuracy accurate correct correctly correctness precision recall f1 score scores scored \
    success win pass";
const CHANGES: &str = "cuts cut cutting reduces reduce reduced reducing reduction saves save saved saving savings \
    lowers improves improve improved improving improvement boosts boost boosted increases increase raises raised \
    drop drops dropped fall falls fell rise rises rose up down speedup speedups gain gains more less higher lower";
const MULTIPLES: &str = "halves halved doubles doubled triples half twice";
const FRACTIONS: &str = "third thirds quarter quarters tenth fraction magnitude";
const SUPERLATIVES: &str = "strongest weakest smartest quickest best worst";
const DEGREES: &str = "more less higher lower";
const UTMOST: &str = "most least highest lowest best top unmatched unrivaled unrivalled superior";
const OURSELVES: &str = "we our ours us";
const COMPETITORS: &str = "competitor competitors competition competing alternative alternatives rival rivals";
const OTHERS: &str = "baseline baselines others other any every existing";
const CONTESTS: &str = "benchmark benchmarks benchmarked leaderboard eval evals evaluation evaluations against versus \
    vs comparison comparisons tests";
const VICTORIES: &str = "won wins ahead tops topped leads winner sota";
const BOASTS: [&str; 9] = [
    "state of the art",
    "best in class",
    "ranks first",
    "ranked first",
    "first place",
    "ranks 1",
    "ranked 1",
    "number one",
    "out on top",
];
/// What follows one of these is advice or a wish.
const UNASSERTED: &str = "if may might should could would aim aims goal hope want plan whether try";

pub fn judge(vocabulary: &Vocabulary, sentence: &str) -> Option<&'static str> {
    let (names, mut words) = vocabulary.split(sentence);
    if sentence.trim_end().ends_with('?') {
        return None;
    }
    words.truncate(words.iter().position(|word| among(UNASSERTED, word)).unwrap_or(words.len()));
    let has = |list: &str| words.iter().any(|word| among(list, word));
    let around = |at: usize, reach: usize| &words[at.saturating_sub(reach)..words.len().min(at + reach + 1)];
    // Whether a word of the list has a measure among the next two.
    let grades = |list: &str| {
        let is_graded = |at: usize| words[at + 1..].iter().take(2).any(|word| vocabulary.is_measure(word));
        (0..words.len()).any(|at| among(list, &words[at]) && is_graded(at))
    };
    let amount_at = |at: usize| number(&words[at]).and_then(|_| numbers(&words[at..words.len().min(at + 2)]).next());
    let amounts = || (0..words.len()).filter_map(|at| Some((at, amount_at(at)?)));
    let measured = words.iter().any(|word| vocabulary.is_measure(word));

    // "3x faster", "cuts cost by 40%", "half the cost"
    let is_change = |&(at, amount): &(usize, Number)| {
        matches!(amount, Number::Share | Number::Factor) || words.get(at + 1).is_some_and(|unit| unit == "points")
    };
    let joined = format!(" {} ", words.join(" "));
    let changed = amounts().filter(is_change).any(|(at, amount)| {
        around(at, 2).iter().any(|word| among(COMPARATIVES, word) || word.starts_with("speedup"))
            || (amount == Number::Factor && joined.contains(" up to "))
            || (amount == Number::Measured && around(at, 2).iter().any(|word| among("over above ahead", word)))
            || (measured && around(at, 5).iter().any(|word| among(CHANGES, word)))
    });
    let by_a_fraction = has(FRACTIONS) && (measured || has("price")) && (has(CHANGES) || names > 0);
    let by_a_multiple = grades(MULTIPLES) && !joined.contains(" half precision ");
    if changed || by_a_fraction || by_a_multiple || (has("twice times") && has("as") && (measured || has("fast"))) {
        return Some("gives a gain");
    }
    let (ours, rivals, contest) = (names > 0 || has(OURSELVES), has(COMPETITORS) || has(OTHERS), has(CONTESTS));
    let is_the = |list: &str| words.windows(2).any(|pair| pair[0] == "the" && among(list, &pair[1]));
    let opens_with = |list: &str| words.first().is_some_and(|word| among(list, word));
    let compares = has("than") && (has(COMPARATIVES) || grades(DEGREES) || (has(DEGREES) && has(COMPETITORS)));
    let is_advice = has("way possible") && !contest;
    if (has(RANKS) && !is_advice)
        || (compares && (ours || rivals || contest || opens_with(COMPARATIVES) || has("answers results")))
        || (is_the(SUPERLATIVES) && names > 0 && !is_advice)
        || (is_the(UTMOST) && measured && joined.contains(" of any "))
        || (ours && has("top") && has("leaderboard"))
        || (grades(UTMOST) && (rivals || contest || opens_with("the")) && !is_advice)
        || (has(VICTORIES) && contest && !joined.contains(" leads to ") && !joined.contains(" won t "))
        || ((contest || measured || ours || has("ranked ranks"))
            && BOASTS.iter().any(|it| joined.contains(&format!(" {it} "))))
    {
        return Some("claims a lead");
    }
    let is_result = |(at, amount): (usize, Number)| match amount {
        Number::Share => {
            around(at, 3).iter().any(|word| among(SCORES, word))
                || ((has(ACHIEVES) || has("preferred")) && (ours || contest || opens_with("it")))
        }
        Number::Decimal => around(at, 2).iter().any(|word| among(SCORES, word)),
        _ => false,
    };
    amounts().any(is_result).then_some("gives a score")
}

/// Whether a column with this heading holds results, whoever they are of.
pub fn heads_results(heading: &[String]) -> bool {
    heading.iter().any(|word| among(SCORES, word))
}

/// The words of a badge whose address spells them out, if they give a result.
pub fn badge(vocabulary: &Vocabulary, address: &str) -> Option<String> {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let mut parts: Vec<String> = match path.split_once("/badge/") {
        Some((_, spelt)) => {
            let spelt = spelt.trim_end_matches(".svg").replace("--", " ").replace('_', " ");
            // The third is the colour.
            spelt.split(['-', '/']).take(2).map(String::from).collect()
        }
        None => Vec::new(),
    };
    let given = query.split('&').filter_map(|pair| pair.trim_start_matches("amp;").split_once('='));
    parts.extend(given.filter(|(key, _)| ["label", "message"].contains(key)).map(|(_, value)| value.replace('+', " ")));
    let text = percent_encoding::percent_decode_str(&parts.join(": ")).decode_utf8_lossy().into_owned();
    let (names, words) = vocabulary.split(&text);
    let is_topical = words.iter().any(|word| vocabulary.is_measure(word) || word.contains("bench") || word == "rank");
    let is_figure = |number: Number| is_topical || (names > 0 && matches!(number, Number::Share | Number::Factor));
    let has_figure = numbers(&words).any(is_figure) && !words.iter().any(|word| among(NOT_RESULTS, word));
    (has_figure || judge(vocabulary, &text).is_some()).then_some(text)
}
