//! Regressions, trends and the pull-request workflow.

#[cfg(unix)]
mod action;
mod base;
mod formats;
mod gate;
mod trend;
mod unlike;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Ran, merged, run};

/// One release of a made-up server, `wren`, with the model `m`.
#[derive(Clone, Copy)]
struct Release {
    /// Also the seed of its runs.
    version: u64,
    prompts: usize,
    repeats: u32,
    /// Prompts 1 to 10 always pass, but for this many, which never do. The others pass 7 times in 10.
    broken: usize,
    cost: f64,
    latency: f64,
}

const FIRST: Release = Release { version: 1, prompts: 30, repeats: 10, broken: 0, cost: 0.01, latency: 1000.0 };
const SECOND: Release = Release { version: 2, ..FIRST };

impl Release {
    fn records(self) -> Vec<Value> {
        let mut random = fastrand::Rng::with_seed(self.version);
        let runs = (1..=self.prompts).flat_map(|prompt| (1..=self.repeats).map(move |repeat| (prompt, repeat)));
        let record = |(prompt, repeat): (usize, u32)| {
            let passed = if prompt <= 10 { prompt > self.broken } else { random.f64() < 0.7 };
            let latency = self.latency * (0.9 + 0.2 * random.f64());
            let fields = json!({"repeat": repeat, "status": "ok", "score": passed, "cost_usd": self.cost, "latency_ms": latency});
            run("wren", "m", prompt, fields)
        };
        runs.map(record).collect()
    }

    /// Writes its config, with `more` at the end, and its runs.
    fn write(self, project: &Project, more: &str) {
        let Self { version, prompts, repeats, .. } = self;
        let prompts = Vec::from_iter((1..=prompts).map(|number| format!("q{number}")));
        let config = format!(
            "name = \"Birds\"\nsimulated = true\nmethodology = \"METHOD.md\"\n[plan]\n\
             tools = [{{ id = \"wren\", version = \"{version}\" }}]\nmodels = [{{ id = \"m\", version = \"a\" }}]\n\
             prompts = {prompts:?}\nrepeats = {repeats}\n[[sources]]\npath = \"runs.jsonl\"\n{more}"
        );
        project.write("bench-report.toml", config);
        project.write("METHOD.md", "Made up.\n");
        project.write_lines("runs.jsonl", &self.records());
    }

    /// The same, with the fields that `more` gives for a run's index added to it.
    fn write_with(self, project: &Project, config: &str, more: impl Fn(usize) -> Value) {
        self.write(project, config);
        let records = self.records().into_iter().enumerate().map(|(index, record)| merged(record, more(index)));
        project.write_lines("runs.jsonl", &Vec::from_iter(records));
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Stores the results as they are now in `folder`.
fn store(project: &Project, folder: &str) {
    project.run(&["ingest", "--slim", "--out", folder]).exits(0);
}

fn json_of(project: &Project, line: &str, code: i32) -> Value {
    serde_json::from_str(&project.run(&words(&format!("{line} --format json"))).exits(code).stdout).unwrap()
}

/// Runs Git in the project, apart from the machine's settings.
#[track_caller]
fn git(project: &Project, line: &str) -> String {
    let mut command = Command::new("git");
    command.current_dir(project.path("")).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]).args(words(line));
    Ran::of(&mut command).exits(0).stdout.trim().to_owned()
}

fn repository() -> Project {
    let project = Project::new();
    git(&project, "init --initial-branch main");
    project
}

fn commit(project: &Project, tag: &str) {
    for line in ["add --all", &format!("commit --message {tag}"), &format!("tag {tag}")] {
        git(project, line);
    }
}
