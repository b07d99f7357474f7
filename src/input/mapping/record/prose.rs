//! The marks that a reply with no JSON states in words. They never count, and are only held against those that do.

use super::builder::Builder;
use super::{failure, values};
use crate::domain::{Mark, Preference};
use crate::text::stem;

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'))
}

pub fn has_the_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let record = &*builder.record;
    let is_score = |number: f64| record.scores.iter().any(|mark| mark.value == Some(number));
    let is_choice = |word: &str| matches!(word, "A" | "B") && !record.preferences.is_empty();
    words(text).any(|word| word.parse().is_ok_and(is_score) || is_choice(word))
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
            || words(&without_scales(builder, text)).any(|word| is_verdict(word) || word.parse().is_ok_and(is_score)))
}

/// The ends in "on a 0-4 scale" are no marks.
fn without_scales(builder: &Builder<'_, '_>, text: &str) -> String {
    let ends = |mark| builder.metric_of(mark).map_or((0.0, 1.0), |it| (it.min, it.max));
    let scales = builder
        .record
        .scores
        .iter()
        .map(ends)
        .flat_map(|(min, max)| ["-", "–", " to "].map(|to| format!("{min}{to}{max}")));
    scales.fold(text.to_owned(), |rest, scale| rest.replace(&scale, ""))
}

/// What follows its last label, line break or bracket, as in `Verdict: B` and `[[3]]`.
fn ending(text: &str) -> &str {
    text.trim().rsplit([':', '\n', '[']).next().unwrap_or_default().trim_matches(|c: char| !c.is_alphanumeric())
}

/// Whether it ends in another mark than the record has, or has a line for a metric that gives another.
pub fn gives_another_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let label = |label: &str| {
        stem(&String::from_iter(label.split('(').next().unwrap_or(label).chars().filter(|c| c.is_alphabetic())))
    };
    let named = text.lines().filter_map(|line| line.split_once(':'));
    let lines = Vec::from_iter(
        named.map(|(name, mark)| (label(name), mark.trim_matches([' ', '*', '[', ']']).trim_end_matches('.'))),
    );
    let said = |metric: &str| {
        let own = label(metric);
        lines.iter().filter(move |(label, _)| *label == own).map(|(_, mark)| *mark)
    };
    let record = &*builder.record;
    record.scores.iter().any(|it| never_gives(said(&it.metric).filter_map(|mark| points(builder, it, mark)), it.value))
        || record.preferences.iter().any(|it| never_gives(said(&it.metric).filter_map(Preference::parse), it.value))
        || ends_in_another_mark(builder, text)
}

fn never_gives<T: PartialEq>(said: impl Iterator<Item = T>, own: Option<T>) -> bool {
    let mut said = said.peekable();
    said.peek().is_some() && own.is_some_and(|own| said.all(|it| it != own))
}

/// A score on the mark's own scale, as `2`, `2/4` or `2 out of 4` is.
fn points(builder: &Builder<'_, '_>, mark: &Mark<f64>, text: &str) -> Option<f64> {
    let scale = builder.metric_of(mark).filter(|it| it.is_in_points())?;
    let number = |text: &str| text.trim_matches([' ', '*']).parse::<f64>().ok();
    let score = match text.split_once('/').or(text.split_once("out of")) {
        Some((score, most)) => number(score).filter(|_| number(most) == Some(scale.max)),
        None => number(text),
    };
    score.filter(|score| (scale.min..=scale.max).contains(score))
}

/// Another verdict or score than the record's only one, or a better grade than its worst scores.
fn ends_in_another_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    #[rustfmt::skip]
    const LABELS: [&str; 14] = [
        "verdict", "winner", "grade", "rating", "result", "decision", "preference", "choice", "better", "judgment", "score",
        "final", "correct", "overall",
    ];
    const OF_OTHERS: [&str; 6] =
        ["correct answer", "correct option", "correct choice", "expected", "gold", "hallucinat"];
    const WINNING: [&str; 7] = ["c", "correct", "right", "yes", "true", "pass", "passed"];
    let (last, record, line) = (ending(text), &*builder.record, text.trim().lines().last().unwrap_or_default());
    // `Correct answer: C` gives no grade.
    let label = line.rsplit_once(':').filter(|(_, rest)| !rest.contains("[[")).map(|(label, _)| label.to_lowercase());
    let names_a_mark =
        |label: &str| !OF_OTHERS.iter().any(|it| label.contains(it)) && words(label).any(|word| LABELS.contains(&word));
    let is_a_mark = label.as_deref().is_none_or(names_a_mark);
    let is_zero = |mark: &Mark<f64>| mark.value == Some(0.0) && builder.worst(mark) == 0.0;
    match (&record.preferences[..], &record.scores[..]) {
        _ if !is_a_mark => false,
        ([], [only]) if last.starts_with(|c: char| c.is_ascii_digit()) => {
            let mut marked = text.lines().filter(|line| line.contains(':') || line.contains("[["));
            let is_marked = marked.clone().any(|it| it.trim() == line.trim());
            is_marked
                && points(builder, only, last).is_some()
                && only.value.is_some()
                && marked.all(|it| points(builder, only, ending(it)) != only.value)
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
