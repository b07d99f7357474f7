//! Sorts logs into benchmarks, by the prompts that they ask.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::log::Log;
use super::{names, naming, regrades};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Notice, Severity};
use crate::text::{list, natural_cmp, paths, suggest};

/// Logs that ask the same prompts.
pub struct Task {
    pub name: String,
    pub logs: Vec<Log>,
}

/// The logs of one source that count: the last of each chain of retries, of the `wanted` task.
pub fn choose(logs: Vec<Log>, wanted: Option<&str>) -> Result<Vec<Log>> {
    let mut logs = latest(logs);
    keep_absent(&mut logs);
    drop_covered(&mut logs);
    let (Some(wanted), [_, ..]) = (wanted, &logs[..]) else { return Ok(with_figures(logs)) };
    let mut tasks = group(logs);
    let named = |name: &str| tasks.iter().position(|task| task.name == name);
    if let Some(index) = named(wanted).or_else(|| named(wanted.strip_suffix(" #1")?)) {
        let namesake = named(&format!("{wanted} #2")).map(|at| namesake(wanted, &tasks[at].logs[0]));
        let moved = renumbered(wanted, &tasks);
        let mut logs = tasks.swap_remove(index).logs;
        logs[0].notices.extend(namesake.or(moved));
        return Ok(logs);
    }
    let remedy = suggest(wanted, tasks.iter().map(|task| task.name.as_str()));
    let logs: Vec<Log> = tasks.into_iter().flat_map(|task| task.logs).filter(|log| log.task == wanted).collect();
    if logs.is_empty() { Err(Fatal::new(format!("no log is of the task `{wanted}`"), remedy)) } else { Ok(logs) }
}

/// Nothing but their order gave the task's plain name to other logs than this one, which may be the corrected run.
fn namesake(name: &str, other: &Log) -> Notice<'static> {
    let cause = "other logs of this task have other questions or answer keys, and are not counted";
    let remedy = format!(
        "Remove the logs that are out of date, or say in the source which count: task = {:?} or task = {:?}",
        format!("{name} #1"),
        format!("{name} #2")
    );
    let notice = Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy);
    notice.detail(format!("the second has {}", other.file.shown))
}

/// Numbers follow the logs' paths, so a move into a subfolder may have given this one to other logs. Names that
/// start with the time are then out of order.
fn renumbered(wanted: &str, tasks: &[Task]) -> Option<Notice<'static>> {
    let (name, _) = wanted.rsplit_once(" #")?;
    let namesakes = tasks.iter().filter(|task| task.name == name || task.name.starts_with(&format!("{name} #")));
    let firsts = Vec::from_iter(namesakes.map(|task| &task.logs[0].file.path));
    let is_moved = |pair: &[&PathBuf]| {
        pair[0].components().count() != pair[1].components().count()
            && pair.iter().all(|path| paths::name_of(path).starts_with(|c: char| c.is_ascii_digit()))
            && natural_cmp(&paths::name_of(pair[0]), &paths::name_of(pair[1])).is_gt()
    };
    firsts.windows(2).any(is_moved).then(|| {
        let cause =
            format!("`{wanted}` is numbered by where the logs lie, which is not the order in which they were made");
        let remedy = "Let the source's `path` name only the logs that count, and take the number out of `task`.";
        Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(remedy)
    })
}

/// The benchmarks, with their tools named.
pub fn tasks(mut logs: Vec<Log>) -> Vec<Task> {
    // A first trial may be in another source.
    regrades::trace(&mut logs);
    regrades::note_untraced(&mut logs);
    let mut tasks = group(logs);
    explain_shuffles(&mut tasks);
    for task in &mut tasks {
        naming::name_models(&mut task.logs);
        naming::tell_namesakes(&mut task.logs);
        naming::name_tools(&mut task.logs);
        naming::drop_paths(&mut task.logs);
        drop_shared_defaults(&mut task.logs);
    }
    tasks
}

fn drop_covered(logs: &mut Vec<Log>) {
    let covered: HashSet<_> = logs.iter().flat_map(|log| log.covers.clone()).collect();
    let copies: Vec<Log> =
        logs.extract_if(.., |log| log.covers.is_empty() && covered.contains(&log.file.path)).collect();
    for copy in copies {
        if let Some(whole) = logs.iter_mut().find(|log| log.covers.contains(&copy.file.path)) {
            whole.companions.extend(copy.companions.into_iter().chain([copy.file]));
        }
    }
}

/// A task that can have no figure does not hold up those that can.
fn with_figures(mut logs: Vec<Log>) -> Vec<Log> {
    let kept: HashSet<String> = logs.iter().filter(|log| !log.has_no_figure).map(|log| log.task.clone()).collect();
    let left: BTreeSet<String> =
        logs.extract_if(.., |log| !kept.is_empty() && !kept.contains(&log.task)).map(|log| log.task).collect();
    for log in logs.iter_mut().filter(|_| kept.is_empty()).take(1) {
        let cause =
            format!("the task `{}` has no metric that is a mean over documents, so no run has a score", log.task);
        let remedy = "Run it with a metric whose `aggregation` is `mean`, or give each run a `score` with `jq`.";
        log.notices.push(Notice::new(Code::UnusedField, cause).remedy(remedy));
    }
    if !left.is_empty() {
        let note = format!("Tasks with no metric that is a mean over documents get no figure: {}.", list(left, 10));
        logs.iter_mut().for_each(|log| log.notes.push((note.clone(), None)));
    }
    logs
}

/// A log that was only renamed is not absent. One that is belongs to its task, or to any if no log is of that.
fn keep_absent(logs: &mut [Log]) {
    let found: HashSet<String> = logs.iter().filter_map(|log| Some(log.attempt.as_ref()?.id.clone())).collect();
    let tasks: HashSet<String> = logs.iter().map(|log| log.task.clone()).collect();
    for log in logs {
        log.absent.retain(|run| !found.contains(&run.id) && (run.task == log.task || !tasks.contains(&run.task)));
    }
}

/// Says why logs of one task are apart, where they ask the same questions under other ids.
fn explain_shuffles(tasks: &mut [Task]) {
    let renumbered = |log: &Log, other: &Log| {
        let ids: HashMap<u64, &String> = log.prompts.iter().filter_map(|(id, asked)| Some(((*asked)?, id))).collect();
        other.prompts.iter().any(|(id, asked)| asked.and_then(|asked| ids.get(&asked)).is_some_and(|own| *own != id))
    };
    for index in 0..tasks.len() {
        let log = &tasks[index].logs[0];
        let mut others = tasks.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, task)| &task.logs[0]);
        if others.any(|other| other.task == log.task && renumbered(log, other)) {
            let note = "Another log of this task asks these questions under other ids, as when a data set with no ids \
                        is shuffled. It is a separate benchmark until each question has one id.";
            tasks[index].logs[0].notes.push((note.to_owned(), None));
        }
    }
}

fn latest(mut logs: Vec<Log>) -> Vec<Log> {
    regrades::trace(&mut logs);
    logs.sort_by_key(|log| std::cmp::Reverse(log.attempt.as_ref().map(|attempt| attempt.rank)));
    let mut kept: Vec<Log> = Vec::new();
    let mut chains: HashMap<(String, String), Vec<usize>> = HashMap::default();
    for log in logs {
        let Some(earlier) = &log.attempt else {
            kept.push(log);
            continue;
        };
        let replaces = |later: &Log| {
            later.attempt.as_ref().is_some_and(|later| later.rank > earlier.rank || later.digest == earlier.digest)
                && later.file.captures == log.file.captures
        };
        let chain = chains.entry((earlier.id.clone(), earlier.settings.clone())).or_default();
        match chain.iter().copied().find(|&at| replaces(&kept[at])) {
            Some(at) => {
                let later = &mut kept[at];
                let note = "A log that was retried or copied is replaced by its latest version.";
                later.notes.push((note.to_owned(), None));
                later.companions.push(log.file);
                // A trial may carry what is known of its whole job.
                if log.trial.is_some() {
                    later.notices.extend(log.notices);
                    later.notes.extend(log.notes.into_iter().filter(|(_, runs)| runs.is_none()));
                    later.exceptions.extend(log.exceptions);
                    later.prompts.extend(log.prompts);
                }
            }
            None => {
                chain.push(kept.len());
                kept.push(log);
            }
        }
    }
    kept.sort_by(|a, b| natural_cmp(&a.file.shown, &b.file.shown));
    kept
}

#[derive(Default)]
struct Group {
    logs: Vec<Log>,
    questions: HashMap<String, Option<u64>>,
}

impl Group {
    fn admits(&self, log: &Log) -> bool {
        let first = &self.logs[0];
        let namesakes = || self.logs.iter().filter(|other| other.task == log.task);
        if first.harness != log.harness || (!log.harness.tasks_can_be_tools && first.task != log.task) {
            return false;
        }
        if log.harness.logs_each_run {
            return true;
        }
        let (mut shared, mut confirmed) = (0, 0);
        for (id, question) in &log.prompts {
            match (self.questions.get(id), question) {
                (Some(Some(known)), Some(question)) if known != question => return false,
                (Some(Some(_)), Some(_)) => (shared, confirmed) = (shared + 1, confirmed + 1),
                (Some(_), _) => shared += 1,
                (None, _) => {}
            }
        }
        let headline = |log: &Log| log.metrics.first().map(|(metric, _)| metric.name.clone());
        // A log in which every run failed has no scores, and must not leave the comparison for that.
        let same_scorer = self.logs.iter().find_map(headline).zip(headline(log)).is_none_or(|(a, b)| a == b);
        let is_another_part = |other: &Log| log.harness.runs_in_parts && other.traits == log.traits;
        namesakes().any(|other| other.size == log.size && (shared > 0 || is_another_part(other)))
            || (confirmed > 0 && first.size == log.size && same_scorer)
    }

    fn add(&mut self, log: Log) {
        for (id, question) in &log.prompts {
            let known = self.questions.entry(id.clone()).or_default();
            *known = known.or(*question);
        }
        self.logs.push(log);
    }

    fn name(&self) -> String {
        let mut names: Vec<&str> = self.logs.iter().map(|log| log.task.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names::short(&names::without_paths(&names.join(" + ")))
    }

    /// The settings that all its logs share and some log of `others` does not.
    fn distinction(&self, others: &[&Group]) -> String {
        let own = self.logs[0].traits.iter().filter(|setting| {
            self.logs.iter().all(|log| log.traits.contains(setting))
                && others.iter().flat_map(|group| &group.logs).any(|log| !log.traits.contains(setting))
        });
        let settings: Vec<String> = own.map(|(key, value)| format!("{key}={value}")).collect();
        names::short(&names::without_paths(&settings.join(", ")))
    }
}

fn group(logs: Vec<Log>) -> Vec<Task> {
    let mut groups: Vec<Group> = Vec::new();
    for log in logs {
        let index = groups.iter().position(|group| group.admits(&log)).unwrap_or(groups.len());
        groups.resize_with(groups.len().max(index + 1), Group::default);
        groups[index].add(log);
    }
    let plain: Vec<String> = groups.iter().map(Group::name).collect();
    let mut taken: HashMap<String, usize> = HashMap::default();
    let name = |(group, name): (&Group, &String)| {
        let alike: Vec<&Group> =
            groups.iter().zip(&plain).filter(|other| other.1 == name).map(|other| other.0).collect();
        let name = match group.distinction(&alike) {
            settings if settings.is_empty() => name.clone(),
            settings => format!("{name} ({settings})"),
        };
        match *taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            number => format!("{name} #{number}"),
        }
    };
    let names: Vec<String> = groups.iter().zip(&plain).map(name).collect();
    let mut tasks: Vec<Task> =
        groups.into_iter().zip(names).map(|(group, name)| Task { name, logs: group.logs }).collect();
    tasks.sort_by(|a, b| natural_cmp(&a.name, &b.name));
    tasks
}

/// A null field of a cell says that the default was used. That is worth recording only beside a cell that set it.
fn drop_shared_defaults(logs: &mut [Log]) {
    let fields = logs.iter().flat_map(|log| &log.cells).flat_map(|cell| &cell.fields);
    let set: BTreeSet<_> = fields.filter(|(_, value)| !value.is_null()).map(|(key, _)| key.clone()).collect();
    logs.iter_mut().flat_map(|log| &mut log.cells).for_each(|cell| cell.fields.retain(|(key, _)| set.contains(key)));
}
