//! The files that describe the whole run, held against each other.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use crate::container::{Decoded, from_yaml};
use crate::domain::{Fact, Prompt, Tags};
use crate::error::{Fatal, ReadError, Result};
use crate::finding::{Code, Notice, Scope};
use crate::input::harness::conditions::{Condition, words};
use crate::input::mapping::screen;
use crate::input::{FileInfo, Found};
use crate::json::Json;
use crate::text::{count, list, natural_cmp};

pub const PLAN: &str = "planned-cells.json";
pub const MANIFEST: &str = "snapshots/competitor-manifest.yml";
pub const MATRIX: &str = "snapshots/model-matrix.yml";
pub const SUMMARY: &str = "run-summary.json";
const CORPUS: &str = "snapshots/corpus.yml";
const ENVIRONMENT: &str = "environment.json";
pub const ROLLUPS: &str = "scoring-rollups.json";

const RESTORE: &str = "Restore the file as the harness wrote it.";

#[derive(Deserialize)]
struct Planned<'a> {
    #[serde(borrow)]
    cells: Vec<PlannedCell<'a>>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct PlannedCell<'a> {
    competitor_id: &'a str,
    corpus_id: &'a str,
    system_id: Option<&'a str>,
    model_family_id: Option<&'a str>,
    repeat: Option<u32>,
}

#[derive(Deserialize)]
struct Corpus {
    questions: Vec<CorpusEntry>,
}

#[derive(Deserialize)]
struct CorpusEntry {
    id: String,
    prompt: String,
    category: Option<String>,
    answer_key: Option<serde_json::Value>,
}

/// One repeat of one system with one model, as the plan lists it.
pub struct Lane {
    pub id: String,
    pub system: String,
    pub family: String,
    pub repeat: u32,
}

pub struct RunFiles {
    directory: Found,
    /// The planned questions, with their text from the corpus snapshot.
    pub prompts: Vec<Prompt>,
    /// Each question's answer key.
    pub keys: Vec<Condition>,
    pub planned_competitors: Vec<String>,
    /// Only the agentic layout has any.
    pub lanes: Vec<Lane>,
    pub planned: usize,
    pub notes: Vec<String>,
    pub summary: Option<Json<'static>>,
    environment: Option<Json<'static>>,
    /// The harness's own mean, by `tool_model_key`.
    pub rollups: HashMap<String, f64>,
    pub read: Vec<FileInfo<'static>>,
    pub notices: Vec<Notice<'static>>,
}

impl RunFiles {
    pub fn read(directory: &Found) -> Result<Self> {
        let mut files = Self {
            directory: directory.clone(),
            prompts: Vec::new(),
            keys: Vec::new(),
            planned_competitors: Vec::new(),
            lanes: Vec::new(),
            planned: 0,
            notes: Vec::new(),
            summary: None,
            environment: None,
            rollups: HashMap::default(),
            read: Vec::new(),
            notices: Vec::new(),
        };
        files.read_plan()?;
        files.read_corpus();
        files.environment = files.json(ENVIRONMENT);
        if directory.path.join(SUMMARY).exists() {
            files.summary = files.json(SUMMARY);
        } else {
            files.report(
                Notice::new(
                    Code::UnfinishedRun,
                    "the run was interrupted: the harness writes this file last, and it is absent",
                ),
                SUMMARY,
            );
        }
        if [&files.summary, &files.environment]
            .into_iter()
            .flatten()
            .any(|file| file.get("dry_run") == Some(&Json::Bool(true)))
        {
            files.report(
                Notice::new(Code::UnfinishedRun, "this is a dry run").remedy("Run the harness without `--dry-run`."),
                ENVIRONMENT,
            );
        }
        let summary = files.summary.clone().unwrap_or_default();
        if summary.at("status").as_str() == Some("aborted") {
            files.report(Notice::new(Code::UnfinishedRun, "the run was aborted"), SUMMARY);
        }
        if let discarded @ 1.. = summary.at("discarded").items().len() {
            files.notes.push(format!(
                "The harness discarded {} after a spend cap or a provider's repeated errors. They are in no figure.",
                count(discarded, "attempt")
            ));
        }
        for key in ["run_id", "repo_commit"] {
            let [ours, theirs] = [&files.summary, &files.environment].map(|file| file.as_ref()?.get(key));
            if ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs) {
                files.inconsistent(format!("`{key}` differs from the one in {ENVIRONMENT}"), SUMMARY);
            }
        }
        // Derived, so nothing is lost if it cannot be read.
        if let Ok(text) = files.text(ROLLUPS) {
            let rollups = Json::parse(&text).unwrap_or_default();
            let groups = rollups.get("by_tool_model_key").map(Json::entries).unwrap_or_default();
            files.rollups = groups
                .iter()
                .filter_map(|(key, group)| Some((key.to_string(), group.get("mean_score")?.as_f64()?)))
                .collect();
        }
        Ok(files)
    }

    pub fn is_agentic(&self) -> bool {
        !self.lanes.is_empty()
    }

    /// Reads a file of the directory, and records its hash.
    pub fn text(&mut self, name: &str) -> std::result::Result<String, ReadError> {
        self.text_at(&self.directory.path.join(name), shown(&self.directory, name))
    }

    pub fn text_at(&mut self, path: &Path, shown: String) -> std::result::Result<String, ReadError> {
        let input = Decoded::open(path)?;
        let checksum = input.checksum.clone();
        let text = input.into_text()?;
        let (hash, bytes) = checksum.finish();
        self.read.push(FileInfo { path: shown.into(), format: "docs-mcp", hash, bytes });
        Ok(text)
    }

    /// For a file without which no run can be named.
    pub fn fatal(&self, name: &str, error: ReadError) -> Fatal {
        error.fatal(self.directory.path.join(name).display(), RESTORE)
    }

    pub fn report(&mut self, notice: Notice<'static>, name: &str) {
        let line = notice.line;
        self.notices.push(notice.at(shown(&self.directory, name), line));
    }

    /// Snapshots are published with the results, so they must hold no secret either.
    pub fn screen(&mut self, name: &str, text: &str) {
        for (line, number) in text.lines().zip(1..) {
            for (kind, _) in screen::screen(&line.into()) {
                self.report(screen::notice((kind, ""), Scope::default(), "", number), name);
            }
        }
    }

    fn inconsistent(&mut self, cause: String, name: &str) {
        self.report(Notice::new(Code::InconsistentSource, cause), name);
    }

    fn unreadable(&mut self, error: ReadError, name: &str) {
        self.report(Notice::new(Code::UnreadableFile, error.cause).remedy(RESTORE).at("", error.line), name);
    }

    fn json(&mut self, name: &str) -> Option<Json<'static>> {
        let parsed = self.text(name).and_then(|text| Json::parse(&text).map(Json::into_owned));
        parsed.map_err(|error| self.unreadable(error, name)).ok()
    }

    fn read_plan(&mut self) -> Result<()> {
        let text = self.text(PLAN).map_err(|error| self.fatal(PLAN, error))?;
        let Planned { cells } = serde_json::from_str(&text)
            .map_err(|error| self.fatal(PLAN, ReadError::new(format!("not a list of planned cells: {error}"), None)))?;
        let distinct = |id: for<'c> fn(&PlannedCell<'c>) -> &'c str| {
            let mut seen = HashSet::default();
            cells.iter().map(id).filter(|id| seen.insert(*id)).collect::<Vec<_>>()
        };
        self.planned_competitors = distinct(|cell| cell.competitor_id).into_iter().map(String::from).collect();
        self.prompts = distinct(|cell| cell.corpus_id).into_iter().map(Prompt::new).collect();
        self.planned = cells.len();
        let mut seen = HashSet::default();
        let lane = |cell: &PlannedCell<'_>| {
            let (system, family) = (cell.system_id?.to_owned(), cell.model_family_id?.to_owned());
            Some(Lane { id: cell.competitor_id.to_owned(), system, family, repeat: cell.repeat? })
        };
        self.lanes = cells.iter().filter(|cell| seen.insert(cell.competitor_id)).filter_map(lane).collect();
        if self.is_agentic() {
            // The plan is in the shuffled order of the run.
            self.prompts.sort_by(|a, b| natural_cmp(&a.id, &b.id));
        }
        let grid = self.planned_competitors.len() * self.prompts.len();
        if cells.len() != grid || cells.iter().collect::<HashSet<_>>().len() != grid {
            self.inconsistent(
                "the plan does not list every competitor with every question exactly once".to_owned(),
                PLAN,
            );
        }
        Ok(())
    }

    fn read_corpus(&mut self) {
        let corpus = self.text(CORPUS).and_then(|text| {
            self.screen(CORPUS, &text);
            from_yaml::<Corpus>(&text)
        });
        let questions = match corpus {
            Ok(corpus) => corpus.questions,
            Err(error) => return self.unreadable(error, CORPUS),
        };
        let planned: Vec<String> = self.prompts.iter().map(|prompt| prompt.id.clone()).collect();
        let mut listed: Vec<&str> = questions.iter().map(|question| question.id.as_str()).collect();
        if self.is_agentic() && planned.len() < listed.len() {
            self.notes.push(format!("The run asked {} of the corpus's {} questions.", planned.len(), listed.len()));
            let asked: HashSet<&str> = planned.iter().map(String::as_str).collect();
            listed.retain(|id| asked.contains(id));
        }
        self.compare("questions", &planned, listed, CORPUS);
        let mut by_id: HashMap<String, CorpusEntry> =
            questions.into_iter().map(|question| (question.id.clone(), question)).collect();
        for prompt in &mut self.prompts {
            if let Some(question) = by_id.remove(&prompt.id) {
                let key = question.answer_key.map(|key| Condition::of_text("answer_key", &words(&Json::from(&key))));
                self.keys.extend(key.map(|key| key.for_all_models().for_prompt(&prompt.id)));
                (prompt.text, prompt.tags) = (Some(question.prompt), Tags::of_category(question.category));
            }
        }
    }

    /// `listed` are the competitors of the manifest.
    pub fn check_ids(&mut self, listed: Vec<&str>) {
        let planned = self.planned_competitors.clone();

        self.compare("competitors", &planned, listed, MANIFEST);
        let Some(summary) = self.summary.clone() else { return };
        let questions: Vec<String> = self.prompts.iter().map(|prompt| prompt.id.clone()).collect();
        for (key, what, planned) in [("competitors", "competitors", &planned), ("corpus_ids", "questions", &questions)]
        {
            // An agentic run lists only the competitors that it got to.
            if let Some(Json::List(ids)) = summary.get(key).filter(|_| key != "competitors" || !self.is_agentic()) {
                self.compare(what, planned, ids.iter().filter_map(Json::as_str).collect(), SUMMARY);
            }
        }
    }

    fn compare(&mut self, what: &str, planned: &[String], found: Vec<&str>, name: &str) {
        let (here, there): (HashSet<&str>, HashSet<&str>) =
            (found.iter().copied().collect(), planned.iter().map(String::as_str).collect());
        let lacks = list(planned.iter().filter(|id| !here.contains(id.as_str())), 5);
        let adds = list(found.iter().filter(|id| !there.contains(*id)), 5);
        let twice = if here.len() < found.len() { "an id" } else { "" };
        let differences: Vec<String> = [("lacks", &*lacks), ("adds", &*adds), ("repeats", twice)]
            .iter()
            .filter(|(_, ids)| !ids.is_empty())
            .map(|(verb, ids)| format!("it {verb} {ids}"))
            .collect();
        if !differences.is_empty() {
            self.inconsistent(format!("its {what} are not those of {PLAN}: {}", differences.join("; ")), name);
        }
    }

    /// The run's id, and the facts that a result must state. Paths are left out.
    pub fn environment(&self) -> (Option<String>, Vec<Fact>) {
        let text = |key: &str| {
            [&self.environment, &self.summary].into_iter().flatten().find_map(|file| file.get(key)?.as_str())
        };
        let facts = [
            ("Run", "run_id"),
            ("Commit", "repo_commit"),
            ("Started", "started_at"),
            ("Completed", "completed_at"),
            ("Python", "python_version"),
            ("Platform", "platform"),
        ];
        let fact = |(name, key): (&str, &str)| Some(Fact { name: name.to_owned(), value: text(key)?.to_owned() });
        (text("run_id").map(String::from), facts.into_iter().filter_map(fact).collect())
    }
}

/// A file of the directory, as findings name it.
pub fn shown(directory: &Found, within: &str) -> String {
    if directory.shown.is_empty() { within.to_owned() } else { format!("{}/{within}", directory.shown) }
}
