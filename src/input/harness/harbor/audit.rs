//! Holds a job's trials against what its own files say that they should be.

use std::collections::{BTreeMap, BTreeSet};

use super::job::{Job, RESUME};
use super::trial::{TrialResult, data_set};
use crate::finding::{Code, Notice};
use crate::input::harness::values::whole;
use crate::json::Json;
use crate::text::{count, grouped, list};

pub fn check(job: &Job, trials: &[TrialResult]) -> Vec<Notice<'static>> {
    let (Some(planned), Some(file)) = (whole(job.result.at("n_total_trials")), job.files.first()) else {
        return Vec::new();
    };
    let mut notices = Vec::new();
    let finished = trials.iter().filter(|trial| trial.finished()).count();
    if finished < planned {
        let cause = format!("the job has a result for {} of its {}", grouped(finished as u64), count(planned, "trial"));
        notices.push(Notice::new(Code::UnfinishedRun, cause).remedy(RESUME));
    }
    let by_name: BTreeMap<&str, &TrialResult> = trials.iter().map(|trial| (trial.name(), trial)).collect();
    let mut differing = BTreeSet::new();
    let groups = job.result.at("stats.evals").entries().iter();
    for (key, values) in groups.flat_map(|(_, group)| group.at("reward_stats").entries()) {
        for (stated, names) in values.entries() {
            let differs = |name: &&str| {
                let own = by_name.get(name).and_then(|trial| trial.reward(key));
                own.zip(stated.parse::<f64>().ok()).is_some_and(|(own, stated)| (own - stated).abs() > 1e-9)
            };
            differing.extend(names.items().iter().filter_map(Json::as_str).filter(differs));
        }
    }
    if !differing.is_empty() {
        let cause = format!("the job lists another reward than the trial's own for {}", list(differing, 5));
        notices.push(Notice::new(Code::InconsistentSource, cause));
    }
    notices.into_iter().map(|notice| notice.at(file.shown.clone(), None)).collect()
}

/// The data set and name of each task that the lock plans and no trial is of.
pub fn unstarted(job: &Job, trials: &[TrialResult]) -> BTreeSet<(String, String)> {
    let last = |name: &str| name.rsplit('/').next().unwrap_or(name).to_owned();
    // The lock and a trial may differ in whether they give a task's organisation.
    let started: BTreeSet<String> = trials.iter().map(|trial| last(trial.task())).collect();
    let planned = job.lock.at("trials").items().iter().map(|trial| trial.at("task"));
    let named = planned.filter_map(|task| Some((data_set(task), task.at("name").as_str()?.to_owned())));
    let is_short = whole(job.result.at("n_total_trials")).is_none_or(|planned| trials.len() < planned);
    named.filter(|(_, name)| is_short && !started.contains(&last(name))).collect()
}
