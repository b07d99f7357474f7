//! How often each cell ran each prompt.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::log::{CellIds, Log, LogsByCell};
use crate::config::Config;
use crate::domain::{DraftPlan, Retries};

/// By log: the repeat of each trial, in the order in which they started.
pub fn turns(logs: &[Log], cells: &LogsByCell, config: &Config) -> Vec<Option<u32>> {
    let mut turns = vec![None; logs.len()];
    for numbers in cells.values() {
        let mut trials: Vec<_> = numbers.iter().filter_map(|&at| Some((at, logs[at].trial.as_ref()?))).collect();
        trials.sort_by_key(|(_, trial)| trial.started);
        // For each prompt and turn: the job in which it failed, if it did.
        let mut taken: HashMap<_, Vec<Option<_>>> = HashMap::default();
        for (at, trial) in trials {
            let log = &logs[at];
            let job = log.file.path.ancestors().nth(2);
            let earlier = taken.entry(log.prompts.first().map(|(id, _)| id)).or_default();
            // The trials of one job are independent, so only a later job retries.
            let retried = earlier
                .iter()
                .position(|failed_in| failed_in.is_some_and(|other| other != job))
                .filter(|_| config.sources[log.source].retries == Retries::ReplaceFailed);
            let turn = retried.unwrap_or(earlier.len());
            earlier.resize(earlier.len().max(turn + 1), None);
            earlier[turn] = trial.failed.then_some(job);
            turns[at] = Some(turn as u32 + 1);
        }
    }
    turns
}

/// Gives the plan its repeats. Where each run is a log, a tool or model may have fewer of its own.
pub fn plan(plan: &mut DraftPlan, logs: &[Log], cells: &LogsByCell, turns: &[Option<u32>], config: &Config) {
    let each_run = logs[0].harness.logs_each_run;
    let of_cell = |numbers: &Vec<usize>| {
        let each = numbers.iter().map(|&at| logs[at].repeats.max(turns[at].unwrap_or(1)));
        match !each_run && numbers.iter().any(|&at| config.sources[logs[at].source].number_repeats) {
            true => each.fold(0, u32::saturating_add),
            false => each.max().unwrap_or(1),
        }
    };
    let counts: Vec<(&CellIds, u32)> = cells.iter().map(|(ids, numbers)| (ids, of_cell(numbers))).collect();
    let most = counts.iter().map(|(_, repeats)| *repeats).max();
    plan.repeats = most;
    let written = &config.benchmark.plan;
    let is_written = written.repeats.is_some()
        || written.tools.iter().flatten().any(|tool| tool.repeats.is_some())
        || written.models.iter().flatten().any(|model| model.repeats.is_some());
    if !each_run || is_written {
        return;
    }
    let agreed = |side: fn(&CellIds) -> &Option<String>| {
        let mut own = BTreeMap::new();
        for &(ids, repeats) in &counts {
            if *own.entry(side(ids).clone()?).or_insert(repeats) != repeats {
                return None;
            }
        }
        own.retain(|_, repeats| Some(*repeats) != most);
        Some(own)
    };
    if let Some(own) = agreed(|ids| &ids.0) {
        plan.tools.iter_mut().flatten().for_each(|tool| tool.repeats = own.get(&tool.id).copied());
    } else if let Some(own) = agreed(|ids| &ids.1) {
        plan.models.iter_mut().flatten().for_each(|model| model.repeats = own.get(&model.id).copied());
    }
}
