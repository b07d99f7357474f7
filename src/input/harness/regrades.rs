//! Trials that grade an earlier trial's run again, and so are no further run.

use foldhash::HashMap;

use super::log::Log;
use super::pooling::Member;
use crate::finding::{Code, Notice};

/// Ends a chain that leads in a circle.
const LONGEST_CHAIN: usize = 100;

/// Puts each regrade in the chain of its first trial, which alone records how the agent ran.
pub fn trace(logs: &mut [Log]) {
    let sources = sources(logs);
    for at in (0..logs.len()).filter(|&at| sources[at].is_some()) {
        let chain = Vec::from_iter(std::iter::successors(Some(at), |&at| sources[at]).take(LONGEST_CHAIN));
        // Clocks may disagree, but a grading comes after those that it follows from.
        let started = chain.iter().filter_map(|&at| Some(logs[at].trial.as_ref()?.started)).max().unwrap_or(0);
        let Ok([log, first]) = logs.get_disjoint_mut([at, chain[chain.len() - 1]]) else { continue };
        if let Some((own, first)) = log.attempt.as_mut().zip(first.attempt.as_ref()) {
            (own.id, own.rank) = (first.id.clone(), [1, started, chain.len() as i64, 0]);
        }
        if let Some((own, first)) = log.trial.as_mut().zip(first.trial.as_ref()) {
            own.regrades.clone_from(&first.regrades);
        }
        log.conditions.retain(|it| it.is_of_grading());
        log.conditions.extend(first.conditions.iter().filter(|it| !it.is_of_grading()).cloned());
        log.minor_traits.clone_from(&first.minor_traits);
        log.origins.clone_from(&first.origins);
    }
}

/// By log: the place of the trial that it grades again. If that is absent, the one trial of the same usage stands in.
fn sources(logs: &[Log]) -> Vec<Option<usize>> {
    let (mut by_id, mut by_usage) = (HashMap::default(), HashMap::default());
    for (at, trial) in logs.iter().enumerate().filter_map(|(at, log)| Some((at, log.trial.as_ref()?))) {
        let Some(id) = &trial.id else { continue };
        by_id.insert(id, at);
        if let (Some(usage), None) = (trial.usage, &trial.regrades) {
            let only = by_usage.entry(usage).or_insert(Some(id));
            *only = only.filter(|other| *other == id);
        }
    }
    let source = |log: &Log| {
        let trial = log.trial.as_ref()?;
        by_id.get(trial.regrades.as_ref()?).or_else(|| by_id.get((*by_usage.get(&trial.usage?)?)?)).copied()
    };
    logs.iter().map(source).collect()
}

/// Discloses the regrades whose first trial no source holds.
pub fn note_untraced(logs: &mut [Log]) {
    let note = "had a first trial that was not read. A second grading does not record the agent's extra instructions, \
                time multipliers or sandbox, so those may have differed.";
    let untraced = logs.iter_mut().filter(|log| log.trial.as_ref().is_some_and(|trial| trial.regrades.is_some()));
    untraced.for_each(|log| log.notes.push((note.to_owned(), Some(1))));
}

/// A grading replaces another only within a source, so a cell of several sources may hold one run twice.
pub fn doubles<'t>(members: &[Member<'t>]) -> Vec<Notice<'t>> {
    let mut seen = HashMap::default();
    let mut notices = Vec::new();
    for member in members.iter().filter(|member| member.log.trial.is_some()) {
        let (log, Some(attempt)) = (member.log, &member.log.attempt) else { continue };
        if let Some(other) = seen.insert((&member.tool, &member.model, &attempt.id, &attempt.settings), log) {
            let notice = Notice::new(Code::ConflictingRecords, "two trials are gradings or copies of one run")
                .remedy("Read both through one source, as with `path = \"jobs\"`, and the latest grading counts.")
                .detail(format!("the other is {}", other.file.shown));
            notices.push(notice.about(member.scope()).at(&log.file.shown, None));
        }
    }
    notices
}
