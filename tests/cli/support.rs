//! A scratch project, and the binary run inside it as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bench-report");

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the reference data, which is not part of the repository.
pub fn shared(path: &str) -> PathBuf {
    let path = repository("../shared").join(path);
    path.canonicalize().unwrap_or_else(|_| panic!("this test needs {}", path.display()))
}

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let ran = Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
        ran
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream, wherever its lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(all.contains(text), "no {text:?} in:\n{}\n{}", self.stdout, self.stderr);
        self
    }
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A config that reads `runs.jsonl`. `config` goes before its `[[sources]]` entry, and `source` inside it.
    pub fn with(config: &str, source: &str, records: &[Value]) -> Self {
        let project = Self::new();
        project.write("bench-report.toml", format!("{config}\n[[sources]]\npath = \"runs.jsonl\"\n{source}\n"));
        project.write_lines("runs.jsonl", records);
        project
    }

    /// A copy of a folder.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::new();
        project.copy(folder, "");
        project
    }

    pub fn copy(&self, folder: &Path, to: &str) {
        for entry in
            walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file())
        {
            let within = Path::new(to).join(entry.path().strip_prefix(folder).unwrap());
            self.write(within.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_lines(&self, name: &str, records: &[Value]) {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>());
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces text that must be there.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "no {from:?} in {name}");
        self.write(name, text.replace(from, to));
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(self.0.path()).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Builds into `reports`, expecting this exit status.
    #[track_caller]
    pub fn build(&self, code: i32) -> Summary {
        self.run(&["build", "--out", "reports"]).exits(code);
        self.summary("reports")
    }

    #[track_caller]
    pub fn summary(&self, folder: &str) -> Summary {
        Summary(serde_json::from_str(&self.read(&format!("{folder}/summary.json"))).unwrap())
    }

    #[track_caller]
    pub fn query(&self, sql: &str) -> Vec<Value> {
        serde_json::from_str(&self.run(&["query", sql, "--from", "reports", "--format", "json"]).exits(0).stdout)
            .unwrap()
    }
}

/// `summary.json`.
#[derive(Debug, PartialEq)]
pub struct Summary(pub Value);

impl Summary {
    pub fn list(&self, key: &str) -> &[Value] {
        self.0[key].as_array().unwrap()
    }

    #[track_caller]
    pub fn cell(&self, tool: &str, model: &str) -> &Value {
        self.list("cells").iter().find(|cell| cell["tool"] == tool && cell["model"] == model).expect("no such cell")
    }

    /// The distinct codes of the findings, in order.
    pub fn codes(&self) -> Vec<&str> {
        let mut codes: Vec<&str> =
            self.list("findings").iter().map(|finding| finding["code"].as_str().unwrap()).collect();
        codes.dedup();
        codes
    }

    #[track_caller]
    pub fn finding(&self, code: &str) -> &Value {
        let found = self.list("findings").iter().find(|finding| finding["code"] == code);
        found.unwrap_or_else(|| panic!("no {code} among {:?}", self.codes()))
    }
}

/// A `[plan]` whose prompts are `q1`, `q2` and so on.
pub fn plan(tools: &[&str], models: &[&str], prompts: usize, repeats: u32) -> String {
    let prompts: Vec<String> = (1..=prompts).map(|number| format!("q{number}")).collect();
    format!("[plan]\ntools = {tools:?}\nmodels = {models:?}\nprompts = {prompts:?}\nrepeats = {repeats}\n")
}

/// A run of prompt `q{prompt}`, with the fields of `more` added.
pub fn run(tool: &str, model: &str, prompt: usize, more: Value) -> Value {
    merged(json!({"tool": tool, "model": model, "prompt_id": format!("q{prompt}")}), more)
}

pub fn merged(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, within: f64) {
    assert!(
        actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= within),
        "{actual} is not {expected} ± {within}"
    );
}
