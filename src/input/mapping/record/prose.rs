//! The marks that a reply with no JSON states in words. They never count, and are only held against those that do.

use std::sync::LazyLock;

use regex::Regex;

use super::builder::Builder;
use super::{failure, values};
use crate::domain::{Mark, Preference, Record};
use crate::text::{has_one_of, loose, stem};

/// As in "on a 0-4 scale", whose ends are no marks. `Score: 0 - 3 facts are wrong` has one.
static SCALE: LazyLock<Regex> = LazyLock::new(|| {
    let range = "[0-9] ?(-|–|to) ?[0-9]+";
    Regex::new(&format!("(?i)(scale|scale of|from)[: (]*{range}|{range}[) ]*scale|[0-9][-–][0-9]+"))
        .expect("a fixed pattern")
});

/// As `2`, `2/4`, `2 out of 10` and `2 - thin` open with one, and `2 errors` and `2-3` do not.
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-?[0-9]+(?:\.[0-9]+)?)[ *]*(?:(?:/|out of) *([0-9]+))?(?:$|[,;]\s|\.\s|\s+\(|\s+[-–—] *\D\D)")
        .expect("a fixed pattern")
});

/// `<score>4</score>` and `[RESULT] 4`, which are labels too.
static TAGGED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(\w+)>\s*([\w./]+)\s*</\w+>|\[([A-Z]{5,})\] *([\w./]+)").expect("a fixed pattern"));

const WINNING: [&str; 7] = ["c", "correct", "right", "yes", "true", "pass", "passed"];
// Most hold their opposite, which a search for that word then finds.
const LOSING: [&str; 8] =
    ["i", "incorrect", "not correct", "wrong", "inaccurate", "irrelevant", "unsupported", "unfaithful"];

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'))
}

pub fn has_the_mark(record: &Record<'_>, text: &str) -> bool {
    let is_score = |number: f64| record.scores.iter().any(|mark| mark.value == Some(number));
    let is_choice = |word: &str| matches!(word, "A" | "B") && !record.preferences.is_empty();
    words(text).any(|word| word.parse().is_ok_and(is_score) || is_choice(word))
}

/// Whether a parser could have found any mark in it: a number after a label, or a lone word at its end.
pub fn has_any_mark(text: &str) -> bool {
    let is_a_number = |rest: &str| rest.trim_start_matches([' ', '*']).starts_with(|c: char| c.is_ascii_digit());
    let last = ending(text);
    text.split([':', '[', '>']).skip(1).any(is_a_number)
        || (!last.is_empty()
            && (last.chars().all(|c| c.is_ascii_graphic()) || (text.contains(':') && last.chars().count() <= 4)))
}

/// In words that the harness read for itself: `Score: 0`, `GRADE: I` or `It is incorrect.`
pub fn states_a_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let is_score = |number: f64| builder.record.scores.iter().any(|mark| mark.value == Some(number));
    let is_verdict = |word: &str| ["incorrect", "wrong", "tie"].iter().any(|it| word.eq_ignore_ascii_case(it));
    let last = ending(text);
    let ends_in_a_word = !values::is_blank(last) && last.chars().all(char::is_alphabetic);
    !failure::opens_with_error(text)
        && !ends_in_another_mark(builder, text)
        && (ends_in_a_word
            || matches!(last, "A=B" | "B=A")
            || last.parse().is_ok_and(is_score)
            || words(&SCALE.replace_all(text, "")).any(|word| is_verdict(word) || word.parse().is_ok_and(is_score)))
}

/// What follows its last label, line break or bracket, as in `Verdict: B` and `[[3]]`.
fn ending(text: &str) -> &str {
    let last = text.trim().rsplit([':', '\n', '[']).next().unwrap_or_default();
    let last = last.trim_end_matches(|c: char| !c.is_alphanumeric());
    let (before, word) = last.split_at(last.find(char::is_alphanumeric).unwrap_or(last.len()));
    let is_negative = before.ends_with('-') && word.starts_with(|c: char| c.is_ascii_digit());
    if is_negative { &last[before.len() - 1..] } else { word }
}

/// The parts of a rationale that can only be marks. Its `Final answer: 3` or `Clarity score: 2` is something else.
pub fn marked_lines(builder: &Builder<'_, '_>, text: &str) -> String {
    let record = &*builder.record;
    let is_label = |label: &str| {
        let scores = record.scores.iter().map(|mark| builder.metric_of(mark).map_or(&*mark.metric, |it| &it.name));
        let own = scores.chain(record.preferences.iter().map(|mark| &*mark.metric));
        let label = stem(bare_label(label).trim_start_matches("final"));
        own.chain(["score", "rating", "grade", "winner", "verdict", "preference", "overall"])
            .any(|name| stem(name) == label)
    };
    let sentences = text.lines().flat_map(|line| line.split(". "));
    let is_marked = |line: (&str, &str)| is_label(line.0) || sums_up(record, line);
    let marked = sentences.filter(|it| it.contains("[[") || it.split_once(':').is_some_and(is_marked));
    Vec::from_iter(marked).join("\n")
}

/// Whether it has one of the record's marks where only a mark can stand: after its label, or as its closing word.
pub fn gives_the_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let (record, text) = (&*builder.record, &*TAGGED.replace_all(text, "\n$1$3: $2$4\n"));
    let last = Some(ending(text)).filter(|last| !last.contains(' ')).unwrap_or_default();
    let marked = format!("{}\n{last}", marked_lines(builder, text));
    let is_undecided =
        |mark: &Mark<Preference>| matches!(mark.value, Some(Preference::Tie | Preference::Indeterminate));
    let is_graded = |mark: &Mark<f64>| {
        failure::is_among(last.as_bytes(), if mark.value == Some(builder.worst(mark)) { &LOSING } else { &WINNING })
    };
    has_the_mark(record, &marked)
        || (record.preferences.iter().any(is_undecided) && states_a_mark(builder, &marked))
        || record.scores.iter().any(is_graded)
}

/// Whether it ends in another mark than the record has, or has a line for a metric that gives another.
pub fn gives_another_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let text = &*TAGGED.replace_all(text.rsplit("</think>").next().unwrap_or(text), "\n$1$3: $2$4\n");
    let label = |label: &str| {
        stem(&String::from_iter(label.split('(').next().unwrap_or(label).chars().filter(|c| c.is_alphabetic())))
    };
    let named = || text.lines().filter_map(|line| line.split_once(':'));
    let lines = Vec::from_iter(named().map(|(name, mark)| (label(name), trimmed(mark))));
    let record = &*builder.record;
    let is_lone = record.scores.len() + record.preferences.len() == 1;
    // A lone mark needs no name: it may be all of the reply, or follow a plain `Score:` or `Winner:`.
    let is_plain = |name: &str| ["score", "rating", "winner", "verdict"].contains(&&*bare_label(name));
    let plain = named().filter(|&line| is_plain(line.0) || sums_up(record, line)).map(|(_, mark)| trimmed(mark));
    let closing = text.trim().lines().last().filter(|line| line.contains("[[")).map(ending);
    let bare = Some(text.trim()).filter(|text| !text.contains(char::is_whitespace));
    let unnamed = Vec::from_iter(plain.chain(closing).chain(bare).filter(|_| is_lone));
    let said = |metric: &str| {
        let own = label(metric);
        lines.iter().filter(move |(label, _)| *label == own).map(|(_, mark)| *mark).chain(unnamed.iter().copied())
    };
    let prefers = |mark: &Mark<Preference>, text: &str| {
        Some(Preference::parse(text.trim_start_matches("Assistant "))? == mark.value?)
    };
    let lines_of = |mark: &Mark<f64>| said(builder.metric_of(mark).map_or(&*mark.metric, |it| &it.name));
    // A draft may come before the lone score that closes it.
    if matches!(&record.scores[..], [only] if agrees(builder, only, ending(text)) == Some(true) && text.to_lowercase().contains("final"))
    {
        return false;
    }
    record.scores.iter().any(|it| never(lines_of(it).filter_map(|text| agrees(builder, it, text))))
        || record.preferences.iter().any(|it| never(said(&it.metric).filter_map(|text| prefers(it, text))))
        || ends_in_another_mark(builder, text)
}

/// Without the scale that it names, as in `Score (out of 4)`.
fn bare_label(label: &str) -> String {
    let (name, bracket) = label.split_once('(').unwrap_or((label, ""));
    let is_a_scale = bracket.starts_with(|c: char| c.is_ascii_digit() || c == '/')
        || ["out of", "max", "scale"].iter().any(|it| bracket.to_lowercase().starts_with(it));
    loose(&SCALE.replace(if is_a_scale { name } else { label }, ""))
}

/// Whether a line gives the record's mark as the sum of its parts. One that gives another number may sum anything.
fn sums_up(record: &Record<'_>, (label, rest): (&str, &str)) -> bool {
    has_one_of(label, &["overall", "final", "total", "average"])
        && !has_one_of(label, &["errors", "issues", "mistakes", "confidence"])
        && has_the_mark(record, rest)
}

fn trimmed(mark: &str) -> &str {
    mark.trim_matches(|c: char| !c.is_alphanumeric() && c != '-')
}

/// Whether there are answers, and none is yes.
fn never(answers: impl Iterator<Item = bool>) -> bool {
    answers.reduce(|any, one| any || one) == Some(false)
}

/// Whether the score that `text` opens with is the mark. `None` if it opens with none on a known scale.
fn agrees(builder: &Builder<'_, '_>, mark: &Mark<f64>, text: &str) -> Option<bool> {
    let (scale, own) = (builder.metric_of(mark).filter(|it| it.is_in_points())?, mark.value?);
    // That may open a list.
    let found = SCORE.captures(text).filter(|_| !(text.starts_with("1. ") && text.contains(" 2. ")))?;
    let number = |group: usize| found.get(group)?.as_str().parse::<f64>().ok();
    let (score, most) = (number(1)?, number(2).unwrap_or(scale.max));
    // One on another scale may have been converted, and rounded.
    let is_converted = most != scale.max && (score / most * scale.max - own).abs() <= 1.0;
    (scale.min..=most).contains(&score).then_some(is_converted || (most == scale.max && score == own))
}

/// Another verdict or score than the record's only one, or a grade that is the opposite of its scores.
fn ends_in_another_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    #[rustfmt::skip]
    const LABELS: [&str; 14] = [
        "verdict", "winner", "grade", "rating", "result", "decision", "preference", "choice", "better", "judgment", "score",
        "final", "correct", "overall",
    ];
    const OF_OTHERS: [&str; 6] =
        ["correct answer", "correct option", "correct choice", "expected", "gold", "hallucinat"];
    let (last, record, line) = (ending(text), &*builder.record, text.trim().lines().last().unwrap_or_default());
    // `Correct answer: C` gives no grade.
    let label = line.rsplit_once(':').filter(|(_, rest)| !rest.contains("[[")).map(|(label, _)| label.to_lowercase());
    let names_a_mark = |label: &str| {
        !OF_OTHERS.iter().any(|it| label.contains(it))
            && !label
                .rsplit(". ")
                .next()
                .is_some_and(|last| last.ends_with("confidence") || last.contains("confidence score"))
            && words(label).any(|word| LABELS.contains(&word))
    };
    let is_a_mark = label.as_deref().is_none_or(names_a_mark);
    let is_zero = |mark: &Mark<f64>| mark.value == Some(0.0) && builder.worst(mark) == 0.0;
    match (&record.preferences[..], &record.scores[..]) {
        _ if !is_a_mark => false,
        ([], [only])
            if last.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && words(line.rsplit(". ").next().unwrap_or(line)).all(|word| !word.ends_with("correct")) =>
        {
            let marked = text.lines().filter(|line| line.contains(':') || line.contains("[["));
            marked.clone().any(|it| it.trim() == line.trim())
                && agrees(builder, only, last).is_some()
                && never(marked.filter_map(|it| agrees(builder, only, ending(it))))
        }
        ([], [only]) if failure::is_among(last.as_bytes(), &LOSING) => {
            let best = builder.metric_of(only).map_or(1.0, |it| it.max);
            only.value == Some(best) && builder.worst(only) != best
        }
        ([], scores @ [_, ..]) => failure::is_among(last.as_bytes(), &WINNING) && scores.iter().all(is_zero),
        ([only], _) => {
            // As in `[[B>>A]]`, `[[A=B]]` and `[[C]]`.
            let said = if matches!(last, "A=B" | "B=A") || line.contains("[[C]]") {
                "tie"
            } else {
                last.split('>').next().unwrap_or(last)
            };
            Preference::parse(said).zip(only.value).is_some_and(|(said, own)| said != own)
        }
        _ => false,
    }
}
