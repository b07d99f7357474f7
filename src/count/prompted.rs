//! Holds the prompt that a judge's record keeps against the answers that should be in it.

use foldhash::{HashMap, HashSet};

use super::judged_run::{JudgedRun, Mismatch, each_unread};
use super::locate::Context;
use super::quoted::{OPENING, SHORTEST};
use crate::error::Result;

const KEYS: [&str; 2] = ["judge_prompt", "grader_prompt"];

/// By the subject's place. A source none of whose prompts has its answer keeps only their template.
pub fn compare(context: &Context<'_>, subjects: &[JudgedRun<'_>]) -> Result<Vec<(usize, Mismatch)>> {
    let (records, mut rows, mut openings) = (context.records, HashSet::default(), HashMap::default());
    each_unread(context, subjects, &mut |subject, extra| {
        rows.extend(KEYS.iter().any(|key| extra.get(key).is_some()).then_some(subjects[subject].run));
    })?;
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    records.tables.each_answer(&records.runs, rows.into_iter().collect(), &mut |row, answer| {
        openings.extend(answer.output.as_deref().and_then(probe).map(|it| (row, it.to_owned())));
    })?;
    // Each subject with where its answer first and last stands in the prompt.
    let mut places = Vec::new();
    each_unread(context, subjects, &mut |subject, extra| {
        let prompt = KEYS.iter().find_map(|key| extra.get(key)?.as_str());
        if let Some((prompt, opening)) = prompt.zip(openings.get(&subjects[subject].run)) {
            places.push((subject, prompt.find(opening.as_str()).zip(prompt.rfind(opening.as_str()))));
        }
    })?;
    let source = |subject: usize| subjects[subject].keys.source(subjects[subject].row);
    let quoting = HashSet::from_iter(places.iter().filter(|(_, at)| at.is_some()).map(|&(subject, _)| source(subject)));
    let absent = places.iter().filter(|&&(subject, at)| at.is_none() && quoting.contains(&source(subject)));
    // A verdict's A comes just before its B.
    let turned = places.windows(2).filter_map(|pair| match *pair {
        [(a, Some((first, _))), (b, Some((_, second)))] if subjects[a].id() == subjects[b].id() && second < first => {
            Some(a)
        }
        _ => None,
    });
    Ok(absent.map(|&(subject, _)| subject).chain(turned).map(|subject| (subject, Mismatch::Prompt)).collect())
}

/// The first stretch of an answer, past its thinking, that no escaping or indenting would change.
fn probe(answer: &str) -> Option<&str> {
    let plain = answer.rsplit("</think>").next()?.split(|c: char| !c.is_ascii_alphanumeric() && !" ,.".contains(c));
    plain.map(str::trim).find(|it| it.len() >= SHORTEST).map(|it| &it[..it.len().min(OPENING)])
}
