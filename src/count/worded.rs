//! Holds a judge's own words against the answers that they are about.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::judged_run::{JudgedRun, Mismatch};
use super::locate::Context;
use crate::error::Result;
use crate::store::Table;

/// A judge may well write a shorter text twice.
const WORDS: usize = 10;
/// Fewer records show no habit.
const MANY: usize = 10;

static SAW_NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    let answer = "(answer|response|output|submission)";
    Regex::new(&format!("(?i-u)no {answer} was (provided|given|submitted)|{answer}( [ab])? (is|was) (empty|blank)"))
        .expect("a fixed pattern")
});

/// All the text of one record.
#[derive(Default)]
struct Written {
    hash: u64,
    count: usize,
    saw_nothing: bool,
}

/// One record that has text, with the size of its answer. For a verdict, that is A's.
struct Worded {
    subject: usize,
    prompt: Option<usize>,
    size: i64,
    /// A judgment's first.
    score: Option<f64>,
    /// Among its source's records of that kind.
    place: usize,
}

/// By the subject's place.
pub fn compare(context: &Context<'_>, subjects: &[JudgedRun<'_>]) -> Result<Vec<(usize, Mismatch)>> {
    let (runs, mut texts) = (&context.records.runs, HashMap::<i64, Written>::default());
    let mut ids = Vec::from_iter(subjects.iter().map(JudgedRun::id));
    ids.dedup();
    context.records.tables.scan_records(Table::Rationales, ["rationale", "reply"], &ids, |id, parts| {
        for text in parts.iter().filter_map(|part| part.text()) {
            let words = texts.entry(id).or_default();
            words.hash = words.hash.rotate_left(1) ^ xxh3_64(text.as_bytes());
            words.count += text.split(' ').filter(|it| it.starts_with(char::is_alphabetic)).take(WORDS).count();
            words.saw_nothing |= SAW_NOTHING.is_match(text);
        }
    })?;
    let (mut by_source, mut by_lane) = (BTreeMap::new(), BTreeMap::<_, (usize, Vec<usize>)>::new());
    for (subject, it) in subjects.iter().enumerate() {
        let (Some(words), Some(size @ 1..)) = (texts.get(&it.id()), runs.output_bytes.int(it.run)) else { continue };
        let source = (it.keys.source(it.row), it.side.is_some());
        let (all, unseen) = by_lane.entry((source, runs.keys.tool.code(it.run))).or_default();
        *all += 1;
        unseen.extend(words.saw_nothing.then_some(subject));
        if it.side != Some(1) {
            let (place, alike): &mut (usize, BTreeMap<u64, Vec<Worded>>) = by_source.entry(source).or_default();
            *place += 1;
            let score = it.side.is_none().then(|| context.records.judgments.score.float(it.row)).flatten();
            let worded = Worded { subject, prompt: it.keys.prompt.code(it.row), size, score, place: *place };
            if words.count >= WORDS {
                alike.entry(words.hash).or_default().push(worded);
            }
        }
    }
    // A judge may say so of a refusal, but hardly of all that a lane wrote.
    let unseen = by_lane.into_values().filter(|(all, unseen)| *all >= MANY && 10 * unseen.len() >= 9 * all);
    let unseen = unseen.flat_map(|(_, subjects)| subjects).map(|subject| (subject, Mismatch::Unseen));
    Ok(by_source
        .values()
        .flat_map(|(_, by_text)| reused(by_text))
        .map(|subject| (subject, Mismatch::Reused))
        .chain(unseen)
        .collect())
}

/// The records that share their text though their answers differ. A stock sentence for a mark recurs all through a source.
fn reused(by_text: &BTreeMap<u64, Vec<Worded>>) -> Vec<usize> {
    let all = Vec::from_iter(by_text.values().flatten());
    // Two right answers may well get the same words.
    let best = all.iter().filter_map(|it| it.score).reduce(f64::max);
    let is_due = |alike: &&Vec<Worded>| {
        alike.iter().any(|it| it.size != alike[0].size) && (best.is_none() || alike[0].score != best)
    };
    let (mut cached, mut left_over, mut stock) = (Vec::new(), Vec::new(), 0);
    for alike in by_text.values().filter(is_due) {
        if alike.iter().all(|it| it.prompt == alike[0].prompt) {
            // As after a cache whose key leaves out the tool or the repeat.
            cached.extend(alike);
        } else if by_text.len() >= MANY && alike.windows(2).all(|pair| pair[0].place + 1 == pair[1].place) {
            // As after a failed call that left the last reply in place.
            left_over.extend(alike);
        } else {
            stock += alike.len();
        }
    }
    // A program tells each wrong answer to a prompt the same.
    if best.is_some() && cached.iter().all(|it| it.score == cached[0].score) {
        cached.clear();
    }
    let least = MANY.max(all.len() / 10).max(3 * stock);
    [cached, left_over].into_iter().filter(|subjects| subjects.len() >= least).flatten().map(|it| it.subject).collect()
}
