//! A job's own files.

use super::habits::RESULT;
use crate::finding::Notice;
use crate::input::Found;
use crate::input::harness::conditions::Condition;
use crate::input::harness::tree::{self, Level};
use crate::input::harness::values::{document, unreadable, whole};
use crate::input::head::Head;
use crate::json::Json;
use crate::text::{count, paths};

pub const RESUME: &str = "Finish the job with `harbor jobs resume`, or restore the folders of its trials.";
const SELECTIONS: [&str; 2] = ["task_names", "exclude_task_names"];

/// A file that is absent is null: trials may be run, or published, without a job.
pub struct Job {
    pub name: String,
    /// The result comes first.
    pub files: Vec<Found>,
    pub result: Json<'static>,
    config: Json<'static>,
    pub lock: Json<'static>,
}

impl Job {
    pub fn read(level: &Level, notices: &mut Vec<Notice<'static>>) -> Self {
        let mut files = Vec::new();
        let mut read = |names: &[&str], key: &str| {
            let Some(file) = tree::file(&level.folder, names) else { return Json::Null };
            // Beside trials, a result that is empty or cut short is still the job's.
            let head = Head::of(&file.path);
            if !head.has_key(key) && (level.runs.is_empty() || head.starts_with_a_record()) {
                return Json::Null;
            }
            let content = document(&file.path).map_err(|error| notices.push(unreadable(&file, &error)));
            files.push(file);
            content.unwrap_or_default()
        };
        let result = read(&RESULT, "n_total_trials");
        let (config, lock) = (read(&["config.json"], "n_attempts"), read(&["lock.json"], "n_concurrent_trials"));
        Self { name: paths::name_of(&level.folder.path), files, result, config, lock }
    }

    pub fn version(&self) -> Option<String> {
        self.lock.at("harbor.version").as_str().map(String::from)
    }

    /// How often a failed trial may be run again.
    fn most_retries(&self) -> Option<usize> {
        whole(self.config.at("retry.max_retries").or(self.lock.at("retry.max_retries")))
    }

    pub fn conditions(&self) -> Option<Condition> {
        self.most_retries().map(|most| Condition::of_run("retry.max_retries", &Json::Float(most as f64)))
    }

    pub fn note_on_retries(&self) -> Option<String> {
        let what = match whole(self.result.at("stats.n_retries")) {
            Some(0) => return None,
            Some(retries) => format!("ran {} again", count(retries, "failed attempt")),
            None => self.most_retries().filter(|most| *most > 0).map(|_| "may have run failed attempts again")?.into(),
        };
        Some(format!(
            "The job {} {what}. Harbor keeps only the last attempt, so the others are in no figure.",
            self.name
        ))
    }

    pub fn note_on_tasks(&self) -> Option<String> {
        let selects = |set: &Json<'_>| {
            !set.at("n_tasks").is_null() || SELECTIONS.iter().any(|key| !set.at(key).items().is_empty())
        };
        let note = "A job was set to run only some of its data set's tasks.";
        self.config.at("datasets").items().iter().any(selects).then(|| note.to_owned())
    }

    pub fn attempts(&self) -> u32 {
        whole(self.config.at("n_attempts")).map_or(1, |attempts| attempts.try_into().unwrap_or(u32::MAX)).max(1)
    }
}
