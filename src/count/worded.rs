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
struct Words {
    hash: u64,
    count: usize,
    saw_nothing: bool,
}

/// One record that has text, with the size of its answer. For a verdict, that is A's.
struct Worded {
    subject: usize,
    prompt: Option<usize>,
    size: i64,
}

/// By the subject's place.
pub fn compare(context: &Context<'_>, subjects: &[JudgedRun<'_>]) -> Result<Vec<(usize, Mismatch)>> {
    let (runs, mut texts) = (&context.records.runs, HashMap::<i64, Words>::default());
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
        if words.count >= WORDS && it.side != Some(1) {
            let alike: &mut BTreeMap<u64, Vec<Worded>> = by_source.entry(source).or_default();
            alike.entry(words.hash).or_default().push(Worded { subject, prompt: it.keys.prompt.code(it.row), size });
        }
    }
    // A judge may say so of a refusal, but hardly of all that a lane wrote.
    let unseen = by_lane.into_values().filter(|(all, unseen)| *all >= MANY && 10 * unseen.len() >= 9 * all);
    let unseen = unseen.flat_map(|(_, subjects)| subjects).map(|subject| (subject, Mismatch::Unseen));
    Ok(by_source.values().flat_map(reused).map(|subject| (subject, Mismatch::Reused)).chain(unseen).collect())
}

/// The records that share their text though their answers differ. A program that has a text for each mark shares
/// several, each between prompts.
fn reused(by_text: &BTreeMap<u64, Vec<Worded>>) -> Vec<usize> {
    let all: usize = by_text.values().map(Vec::len).sum();
    let shared = by_text.values().filter(|alike| alike.iter().any(|it| it.size != alike[0].size));
    let (within, between): (Vec<_>, Vec<_>) =
        shared.partition(|alike| alike.iter().all(|it| it.prompt == alike[0].prompt));
    let subjects = |groups: &[&Vec<Worded>]| Vec::from_iter(groups.iter().copied().flatten().map(|it| it.subject));
    let (of_one_prompt, of_several) = (subjects(&within), subjects(&between));
    // As after a cache whose key leaves out the tool or the repeat.
    let is_cached = of_one_prompt.len() >= MANY.max(all / 10).max(3 * of_several.len());
    // As after a failed call that left the last reply in place.
    let is_left_over = between.len() == 1 && of_several.len() >= MANY.max(all / 5);
    [(is_cached, of_one_prompt), (is_left_over, of_several)].into_iter().filter(|it| it.0).flat_map(|it| it.1).collect()
}
