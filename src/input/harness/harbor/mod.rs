//! Harbor's jobs: a folder for each trial, whose `result.json` is a log of one run.

mod audit;
mod ending;
mod habits;
mod job;
mod settings;
mod trajectory;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use super::interface::{Harness, Opened};
use super::log::{Habits, Log};
use super::tree::{self, Level};
use super::values::unreadable;
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use habits::{HABITS, RESULT};
use job::Job;
use trial::TrialResult;

pub struct Harbor;

impl Harness for Harbor {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        tree::holds(head.path, is_trial)
    }

    fn open(&self, found: &Found) -> Result<Opened, ReadError> {
        let levels = tree::levels(found, is_trial);
        let (mut logs, mut homeless) = (Vec::new(), Vec::new());
        levels.iter().for_each(|level| logs.extend(open_job(level, &mut homeless)));
        if logs.is_empty() {
            let why = homeless.first().map_or("it holds no trial's result.json", |notice| &notice.cause);
            return Err(ReadError::new(format!("no Harbor trial could be read: {why}"), None));
        }
        // A job with no trial to show could be of any data set.
        let between = tree::between(&levels);
        for log in first_of_each_task(&mut logs) {
            log.notices.extend(homeless.iter().cloned());
            log.passed_over.clone_from(&between);
        }
        Ok(Opened::Logs(logs))
    }
}

/// A trial that is still running, or was killed, has only its config.
fn is_trial(folder: &Path) -> bool {
    let is_result = |head: Head<'_>| {
        head.has_key("task_name")
            && head.has_key("trial_name")
            && (head.has_key("agent_info") || head.has_key("config"))
    };
    let is_config = |head: Head<'_>| head.has_key("trial_name") && head.has_object("task");
    RESULT.iter().any(|name| is_result(Head::of(&folder.join(name))))
        || is_config(Head::of(&folder.join("config.json")))
}

/// What is wrong with a job that gives no log goes to `homeless`.
fn open_job(level: &Level, homeless: &mut Vec<Notice<'static>>) -> Vec<Log> {
    let read = |folder: &Found| {
        let file = tree::file(folder, &RESULT).ok_or_else(|| {
            Notice::new(Code::UnfinishedRun, "this trial has no result")
                .remedy(job::RESUME)
                .at(folder.shown.clone(), None)
        });
        let file = file.map_err(Box::new)?;
        TrialResult::read(folder, &file).map_err(|error| Box::new(unreadable(&file, &error)))
    };
    let (mut trials, mut notices) = (Vec::new(), Vec::new());
    for outcome in level.runs.par_iter().map(read).collect::<Vec<_>>() {
        match outcome {
            Ok(trial) => trials.push(trial),
            Err(notice) => notices.push(*notice),
        }
    }
    let job = Job::read(level, &mut notices);
    notices.extend(audit::check(&job, &trials));
    let unstarted = audit::unstarted(&job, &trials);
    let mut logs: Vec<Log> = trials.into_iter().map(|trial| trial.into_log(&job)).collect();
    if logs.is_empty() {
        homeless.append(&mut notices);
    }
    for log in first_of_each_task(&mut logs) {
        log.prompts.extend(unstarted.iter().filter(|(set, _)| *set == log.task).map(|(_, task)| (task.clone(), None)));
        log.notices.extend(notices.iter().cloned());
        log.companions.extend(job.files.iter().cloned());
    }
    logs
}

fn first_of_each_task(logs: &mut [Log]) -> impl Iterator<Item = &mut Log> {
    let firsts: BTreeMap<String, &mut Log> = logs.iter_mut().rev().map(|log| (log.task.clone(), log)).collect();
    firsts.into_values()
}
