//! A first look at a config's sources: which reader each file goes to, and which tasks they hold.

use rayon::prelude::*;

use super::harness::{self, Log, Strays, Task};
use super::{Found, detect, docs_mcp, files};
use crate::config::{Config, Format, Source};
use crate::error::{Fatal, Result};
use crate::format::{Json, ReadError, read_text};
use crate::text::{list, paths};

/// What Inspect writes beside its logs.
const INDEXES: [&str; 3] = ["logs.json", "eval-set.json", "listing.json"];

#[derive(Default)]
pub struct Survey {
    pub sources: Vec<Holdings>,
    pub tasks: Vec<Task>,
    pub strays: Strays,
}

/// What one source holds, apart from harness logs.
#[derive(Default)]
pub struct Holdings {
    pub run_directories: Vec<Found>,
    pub plain: Option<Vec<Found>>,
}

impl Survey {
    pub fn of(config: &Config) -> Result<&Self> {
        let kept = config.survey.get_or_init(|| Box::new(Self::take(config)));
        let survey: &Result<Self> = kept.downcast_ref().expect("only this function fills it");
        survey.as_ref().map_err(Fatal::clone)
    }

    /// The one task that `config` stands for, if it has logs.
    pub fn task(&self, config: &Config) -> Result<Option<&Task>> {
        let (None, [first, _, ..]) = (config.task, &self.tasks[..]) else {
            return Ok(self.tasks.get(config.task.unwrap_or(0)));
        };
        let names = list(self.tasks.iter().map(|task| format!("`{}`", task.name)), 10);
        let line = toml::Value::from(first.name.as_str());
        let fault = Fatal::new(
            format!("the logs hold tasks with different prompts, which cannot be one benchmark: {names}"),
            format!("Choose one in the source, as in: task = {line}"),
        );
        Err(at_source(fault, config, &config.sources[first.logs[0].source]))
    }

    fn take(config: &Config) -> Result<Self> {
        let mut survey = Self::default();
        let mut logs = Vec::new();
        for (index, source) in config.sources.iter().enumerate() {
            let run_directories = match source.format {
                Format::Auto | Format::DocsMcp => files::find_folders(config, source, docs_mcp::is_run_directory)?,
                _ => Vec::new(),
            };
            let plain = match source.format {
                _ if !run_directories.is_empty() => None,
                Format::DocsMcp => return Err(docs_mcp::not_a_run_directory(&config.dir.join(&source.path))),
                Format::Json | Format::Jsonl | Format::Csv => Some(files::find(config, source)?),
                _ => survey.sort(config, index, &mut logs)?,
            };
            survey.sources.push(Holdings { run_directories, plain });
        }
        survey.tasks = harness::tasks(logs);
        Ok(survey)
    }

    /// Adds a source's logs to `all`, and returns the files that are left for the plain reader.
    fn sort(&mut self, config: &Config, index: usize, all: &mut Vec<Log>) -> Result<Option<Vec<Found>>> {
        let source = &config.sources[index];
        let files = files::find(config, source)?;
        let alone = files.len() == 1;
        let look = |file: &Found| {
            let format = match (detect::harness_of(&file.path), source.format) {
                (found, Format::Auto) => found?,
                (found, wanted) if alone || found == Some(wanted) => wanted,
                // A log that is cut off early no longer looks like one.
                _ => return broken_json(file).map(Err),
            };
            Some(harness::open(format, file))
        };
        let opened: Vec<_> =
            if alone { files.iter().map(look).collect() } else { files.par_iter().map(look).collect() };
        if opened.iter().all(Option::is_none) && (files.is_empty() || source.format == Format::Auto) {
            return Ok(Some(files));
        }
        let (mut logs, mut others, mut samples) = (Vec::new(), Vec::new(), Vec::new());
        let known_broken = self.strays.broken.len();
        for (file, opened) in files.into_iter().zip(opened) {
            match opened {
                Some(Ok(found)) if found.is_empty() => samples.push(file),
                Some(Ok(found)) => logs.extend(found.into_iter().map(|log| Log { source: index, ..log })),
                Some(Err(error)) => self.strays.broken.push((file, error)),
                None if INDEXES.contains(&&*paths::name_of(&file.path)) => {}
                None => others.push(file),
            }
        }
        samples.retain(|file| !logs.iter().flat_map(|log| &log.companions).any(|known| known.path == file.path));
        let orphan = "these samples have no results file, which says what was planned; name the folder that holds both";
        self.strays.broken.extend(samples.into_iter().map(|file| (file, ReadError::new(orphan, None))));
        if logs.is_empty() && self.strays.broken.len() == known_broken {
            let fault = Fatal::new("no file of this source is a log of that harness", "Correct `path` or `format`.");
            return Err(at_source(fault, config, source));
        }
        all.extend(harness::choose(logs, source.task.as_deref()).map_err(|fault| at_source(fault, config, source))?);
        if source.format != Format::Auto {
            self.strays.unread.append(&mut others);
        }
        Ok(Some(others).filter(|others| !others.is_empty()))
    }
}

fn broken_json(file: &Found) -> Option<ReadError> {
    file.path.extension().filter(|extension| extension.eq_ignore_ascii_case("json"))?;
    let error = read_text(&file.path).and_then(|text| Json::parse_keys(&text, &[]).map(drop)).err()?;
    Some(error)
}

fn at_source(fault: Fatal, config: &Config, source: &Source) -> Fatal {
    fault.at(config.file.clone().unwrap_or_else(|| config.dir.join(&source.path)).display(), source.line)
}
