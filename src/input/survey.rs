//! A first look at a config's sources: which reader each file goes to, and which tasks they hold.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::harness::{self, Habits, Harness, Log, Logs, NewReader, Opened, Strays, Task};
use super::mapping::Mapper;
use super::plain::PlainFiles;
use super::reread;
use super::skipped::{Skipped, Unread};
use super::{Found, Reader, files};
use crate::config::{Config, Format, Source};
use crate::container::read_text;
use crate::error::{Fatal, ReadError, Result};
use crate::json::Json;
use crate::text::{list, paths};

/// What Inspect writes beside its logs.
const INDEXES: [&str; 3] = ["logs.json", "eval-set.json", "listing.json"];

#[derive(Default)]
pub struct Survey {
    sources: Vec<Holdings>,
    tasks: Vec<Task>,
    strays: Strays,
    skipped: Vec<Skipped>,
}

/// What one source holds, apart from harness logs.
#[derive(Default)]
struct Holdings {
    benchmarks: Vec<(Found, NewReader)>,
    plain: Option<Vec<Found>>,
    /// The files of each name in the source's `beside`.
    beside: Vec<Vec<Found>>,
}

/// The harness that wrote `path`, if it is one we know and no other wrote there too.
pub fn recognise(path: &Path) -> Option<&'static Habits> {
    if harness::wrote_folder(path) {
        return harness::author_of(path).map(Harness::habits);
    }
    let config = Config::for_results(path, Format::Auto);
    let files = files::find(&config, &config.sources[0]).ok()?;
    let mut authors = files.iter().filter_map(|file| harness::author_of(&file.path)).map(Harness::habits);
    let first = authors.next()?;
    authors.all(|other| other == first).then_some(first)
}

impl Survey {
    pub fn of(config: &Config) -> Result<Self> {
        let mut survey = Self::default();
        let (mut logs, mut taken) = (Vec::new(), Vec::new());
        for (index, source) in config.sources.iter().enumerate() {
            let mut holdings = Holdings::default();
            let named = harness::named(source.format);
            let folders_only = named.filter(|harness| harness.habits().writes_folders);
            let mut listing = files::Listing::default();
            // A harness's reader puts its own records together.
            let gathers = source.shape.long.is_some() || !source.shape.beside.is_empty();
            if gathers && named.is_some() {
                let fault =
                    Fatal::new("`metric_from` and `beside` are not for a harness's logs", "Remove them, or `format`.");
                return Err(at_source(fault, config, source));
            }
            if (source.format == Format::Auto && !gathers) || folders_only.is_some() {
                let wanted = |path: &Path| harness::wrote_folder(path) && !harness::is_mapped_by(source, path);
                listing = files::find_folders(config, source, &wanted)?;
            }
            let mut folders = listing.read.clone();
            if folders.is_empty() && folders_only.is_some() {
                // Opening it says what it lacks.
                folders.push(files::literal(config, source));
            } else if folders.is_empty() {
                listing = files::search(config, source)?;
                holdings.beside = files::beside(config, source)?;
                let partners: BTreeSet<_> =
                    holdings.beside.iter().flatten().map(|file| paths::resolve(&file.path)).collect();
                listing.read.retain(|file| partners.is_empty() || !partners.contains(&paths::resolve(&file.path)));
                taken.extend(holdings.beside.iter().flatten().cloned());
                holdings.plain = match (source.format, named) {
                    _ if gathers => Some(listing.read.clone()),
                    (Format::Auto, _) | (_, Some(_)) => survey.sort(config, index, listing.read.clone(), &mut logs)?,
                    (_, None) => Some(listing.read.clone()),
                };
            }
            taken.append(&mut listing.read);
            survey.skipped.append(&mut listing.skipped);
            let mut in_folders = Vec::new();
            for folder in folders {
                let Some(harness) = named.or_else(|| harness::author_of(&folder.path)) else { continue };
                let remedy = "Name the folder that the harness wrote.";
                match harness.open(&folder).map_err(|error| error.fatal(folder.path.display(), remedy))? {
                    Opened::Logs(found) => in_folders.extend(found.into_iter().map(|log| Log { source: index, ..log })),
                    Opened::Benchmark(new_reader) => holdings.benchmarks.push((folder, new_reader)),
                }
            }
            let chosen = harness::choose(in_folders, source.task.as_deref());
            logs.extend(chosen.map_err(|fault| at_source(fault, config, source))?);
            survey.sources.push(holdings);
        }
        if !survey.skipped.is_empty() {
            // What one source passes over, another may read or have reported.
            let mut known: BTreeSet<_> = taken.iter().map(|file| paths::resolve(&file.path)).collect();
            survey.skipped.retain(|skipped| known.insert(paths::resolve(&skipped.file.path)));
        }
        survey.tasks = harness::tasks(logs);
        Ok(survey)
    }

    /// The names of the harness tasks that the sources hold. Each is a benchmark of its own.
    pub fn task_names(&self) -> Vec<&str> {
        self.tasks.iter().map(|task| task.name.as_str()).collect()
    }

    /// The readers of every source. Where there are several tasks, `task` must choose one.
    /// Unless the files are to be `hashed`, a reader may spare itself that.
    pub fn readers<'c>(
        &'c self,
        config: &'c Config,
        task: Option<usize>,
        hashed: bool,
    ) -> Result<Vec<Box<dyn Reader + 'c>>> {
        let mut readers: Vec<Box<dyn Reader + 'c>> = Vec::new();
        if !self.skipped.is_empty() {
            readers.push(Box::new(Unread::new(config, &self.skipped)));
        }
        if let Some(logs) = Logs::open(config, self.task(config, task)?, &self.strays)? {
            readers.push(Box::new(logs));
        }
        for (index, holdings) in self.sources.iter().enumerate() {
            if let Some(files) = &holdings.plain {
                let kinds = std::iter::once(files).chain(&holdings.beside).cloned().collect();
                let doubt = self
                    .sharing_a_file(index)
                    .find_map(|at| reread::doubt(&config.sources[at], &config.sources[index]));
                readers.push(Box::new(PlainFiles::new(Mapper::new(config, index)?, kinds, hashed, doubt)));
            }
            for (folder, new_reader) in &holdings.benchmarks {
                readers.push(new_reader(folder.clone(), Mapper::new(config, index)?)?);
            }
        }
        Ok(readers)
    }

    /// The earlier sources that have a file in common with this one.
    fn sharing_a_file(&self, index: usize) -> impl Iterator<Item = usize> {
        let files = |at: usize| BTreeSet::from_iter(self.sources[at].plain.iter().flatten().map(|file| &file.shown));
        let own = files(index);
        (0..index).filter(move |&at| !files(at).is_disjoint(&own))
    }

    fn task(&self, config: &Config, chosen: Option<usize>) -> Result<Option<&Task>> {
        let (None, [first, _, ..]) = (chosen, &self.tasks[..]) else {
            return Ok(self.tasks.get(chosen.unwrap_or(0)));
        };
        let names = list(self.tasks.iter().map(|task| format!("`{}`", task.name)), 10);
        let line = toml::Value::from(first.name.as_str());
        let fault = Fatal::new(
            format!("the logs hold tasks with different prompts, which cannot be one benchmark: {names}"),
            format!("Choose one in the source, as in: task = {line}"),
        );
        Err(at_source(fault, config, &config.sources[first.logs[0].source]))
    }

    /// Adds a source's logs to `all`, and returns the files that are left for the plain reader.
    fn sort(
        &mut self,
        config: &Config,
        index: usize,
        files: Vec<Found>,
        all: &mut Vec<Log>,
    ) -> Result<Option<Vec<Found>>> {
        let source = &config.sources[index];
        let alone = files.len() == 1;
        let look = |file: &Found| {
            let harness = match (harness::author_of(&file.path), harness::named(source.format)) {
                (author, None) => author.filter(|_| !harness::is_mapped_by(source, &file.path))?,
                (author, Some(named)) if alone || author.map(Harness::habits) == Some(named.habits()) => named,
                // A log that is cut off early no longer looks like one.
                _ => return broken_json(file).map(Err),
            };
            match harness.open(file) {
                Ok(Opened::Logs(logs)) => Some(Ok(logs)),
                Ok(Opened::Benchmark(_)) => None,
                Err(error) => Some(Err(error)),
            }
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
