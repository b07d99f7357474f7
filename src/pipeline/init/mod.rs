//! Looks at results and writes the config that reads them, with the plan frozen.

mod frozen;
mod identity;
mod layout;
mod mapping;
mod measures;
mod prompts;
mod table;
mod text;
mod unmapped;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::discover::slugs;
use super::{Ingested, Progress, ingest};
use crate::config::{Config, FILE_NAME, Format};
use crate::domain::Field;
use crate::error::{Fatal, IoContext, Result};
use crate::finding::Finding;
use crate::source::{self, Found};
use crate::store::Destination;
use crate::text::{count, excerpt, list, loose, paths};
use frozen::Frozen;
use layout::Layout;
use mapping::Mapping;
use table::{Table, jq_key};

const PROMPTS_FILE: &str = "bench-report.prompts.json";

/// A config that was written.
pub struct Written {
    pub files: Vec<PathBuf>,
    /// Each of our fields or settings, and what it was taken from.
    pub guesses: Vec<(&'static str, String)>,
    /// What the user must check. The config says the same.
    pub doubts: Vec<String>,
    /// What would block a build.
    pub blocking: Vec<Finding>,
}

/// Writes a config for `results` into `dir`, or one in a subfolder for each of several harness tasks.
pub fn init(results: &Path, dir: &Path, task: Option<&str>, progress: &dyn Progress) -> Result<Vec<Written>> {
    results.metadata().doing("read", results)?;
    refuse_to_overwrite(&dir.join(FILE_NAME))?;
    let format = source::recognise(results).unwrap_or_default();
    let mut bare = Config::for_results(results, format);
    bare.sources[0].task = task.map(String::from);
    let tasks = source::tasks(&bare)?;
    let name = paths::name_of(results);
    let name =
        if results.is_dir() { &name } else { name.split('.').find(|part| !part.is_empty()).unwrap_or("results") };
    let mut drafts = Vec::new();
    match (&tasks[..], task) {
        ([], Some(_)) => {
            return Err(Fatal::new(
                "these results are not a harness's logs, so they have no tasks",
                "Leave out `--task`.",
            ));
        }
        ([], _) if format == Format::Auto => drafts.push((name, dir.to_owned(), guess(&bare, results, dir, progress)?)),
        ([] | [_], _) => {
            drafts.push((tasks.first().copied().unwrap_or(name), dir.to_owned(), harness(results, dir, format, task)))
        }
        _ => {
            for (task, slug) in tasks.iter().zip(slugs(&tasks)) {
                drafts.push((task, dir.join(&slug), harness(results, &dir.join(&slug), format, Some(task))));
            }
        }
    }
    // Nothing is written until everything can be.
    let mut planned = Vec::new();
    for (name, dir, mapping) in drafts {
        let file = dir.join(FILE_NAME);
        refuse_to_overwrite(&file)?;
        let Ingested { tables, report, .. } = ingest(&trial(name, &mapping, &dir)?, &Destination::Scratch, progress)?;
        let mut plan = Frozen::of(&report.counted.grid);
        // lm-eval records the whole request, which changes with the number of shots.
        if let Some(plan) = plan.as_mut().filter(|_| format != Format::LmEval) {
            plan.doubts.extend(prompts::add_texts(&mut plan.prompts, &tables)?);
        }
        if plan.as_ref().is_some_and(Frozen::has_many_prompts) {
            refuse_to_overwrite(&dir.join(PROMPTS_FILE))?;
        }
        planned.push((name, dir, mapping, plan));
    }
    planned.into_iter().map(|(name, dir, mapping, plan)| write(name, &dir, mapping, plan, progress)).collect()
}

/// The config with no plan, as it would read from `dir`, which need not exist yet.
fn trial(name: &str, mapping: &Mapping, dir: &Path) -> Result<Config> {
    let dir = paths::resolve(dir);
    let existing = dir.ancestors().find(|folder| folder.is_dir()).unwrap_or(&dir);
    let up = "../".repeat(dir.components().count() - existing.components().count());
    let paths = mapping
        .paths
        .iter()
        .map(|path| path.strip_prefix(&up).unwrap_or(if up.is_empty() { path } else { "." }).to_owned());
    Config::parse(
        &existing.join(FILE_NAME),
        &text::config(name, &Mapping { paths: paths.collect(), ..mapping.clone() }, None),
    )
}

fn write(
    name: &str,
    dir: &Path,
    mut mapping: Mapping,
    plan: Option<Frozen>,
    progress: &dyn Progress,
) -> Result<Written> {
    if plan.is_none() {
        mapping.doubts.push("No record could be placed, so there is no `[plan]`. Mend `fields`, then add the tools, models, prompts and repeats.".into());
    }
    let mut contents = vec![(dir.join(FILE_NAME), text::config(name, &mapping, plan.as_ref()))];
    if let Some(plan) = plan {
        if plan.has_many_prompts() {
            contents.push((dir.join(PROMPTS_FILE), prompts::file(&plan.prompts)));
        }
        let sizes = [
            (plan.tools.len(), "tool"),
            (plan.models.len(), "model"),
            (plan.prompts.len(), "prompt"),
            (plan.repeats as usize, "repeat"),
        ];
        mapping.guesses.push(("plan", list(sizes.map(|(size, noun)| count(size, noun)), 4)));
        mapping.guesses.extend(plan.baseline.map(|baseline| ("baseline", baseline)));
        mapping.doubts.extend(plan.doubts);
    }
    fs::create_dir_all(dir).doing("create", dir)?;
    for (path, content) in &contents {
        File::create_new(path).and_then(|mut file| file.write_all(content.as_bytes())).doing("write", path)?;
    }
    let report = ingest(&Config::load(&contents[0].0)?, &Destination::Scratch, progress)?.report;
    Ok(Written {
        files: contents.into_iter().map(|(path, _)| path).collect(),
        guesses: mapping.guesses,
        doubts: mapping.doubts,
        blocking: report.findings.iter().filter(|finding| finding.blocks()).cloned().collect(),
    })
}

fn refuse_to_overwrite(file: &Path) -> Result<()> {
    match file.symlink_metadata() {
        Ok(_) => Err(Fatal::new(
            format!("{} already exists", file.display()),
            "Edit or remove it, or choose another folder with `--out`.",
        )),
        Err(_) => Ok(()),
    }
}

/// A harness's reader needs no mapping.
fn harness(results: &Path, dir: &Path, format: Format, task: Option<&str>) -> Mapping {
    let path = Some(paths::relative(results, dir)).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".to_owned());
    let given =
        [("format", Some(format.as_str())), ("task", task)].into_iter().filter_map(|(key, value)| Some((key, value?)));
    let (tool, model) = match format {
        Format::Inspect => ("the task, solver or arguments that differ between logs", "`eval.model`"),
        Format::Promptfoo => ("the prompt's label", "the provider"),
        Format::LmEval => ("the number of shots, and the system instruction", "`model_name`"),
        _ => ("the harness's own files", "the harness's own files"),
    };
    Mapping {
        paths: vec![path],
        keys: given.clone().map(|(key, value)| (key, value.into())).collect(),
        guesses: given.chain([("tool", tool), ("model", model)]).map(|(key, value)| (key, value.to_owned())).collect(),
        ..Mapping::default()
    }
}

fn guess(bare: &Config, results: &Path, dir: &Path, progress: &dyn Progress) -> Result<Mapping> {
    let all = source::find(bare, &bare.sources[0])?;
    let mut table = Table::read(&all);
    if table.columns.is_empty() {
        // Reading them in earnest says why.
        ingest(bare, &Destination::Scratch, progress)?;
        return Err(Fatal::new("no records at all", "Name a file or folder of JSON, JSON Lines or CSV.")
            .at(results.display(), None));
    }
    let mut mapping = Mapping::default();
    let (files, others) = partition(all, &table);
    if !others.is_empty() {
        table = Table::read(&files);
        let names = list(others.iter().map(|file| &file.shown), 5);
        mapping.doubts.push(format!("These do not look like the other results, and were not used for the guesses: {names}. See that `path` names all your results and nothing else."));
    }
    mapping.guesses.push(("records", count(files.len(), "file")));
    if let Some(key) = table.wrapper.as_deref().map(jq_key) {
        mapping.jq.push(format!("del({key}) + {key}[]"));
    }
    let kind = mapping::candidates(&table, Field::Type).into_iter().find(|column| mapping::is_own(Field::Type, column));
    let is_judged = |row: &usize| {
        kind.and_then(|kind| kind.value(*row))
            .is_some_and(|kind| ["judgment", "judgement", "pairwise", "verdict"].contains(&&*loose(kind)))
    };
    let runs: Vec<usize> = (0..table.files.len()).filter(|row| !is_judged(row)).collect();
    let layout = Layout::new(results, &files, &others, dir);
    mapping.paths = layout.paths(&identity::guess(&table, &runs, &layout, &mut mapping));
    if identity::prompt(&table).is_none() {
        let seen = list(table.columns.iter().map(|column| format!("`{}`", excerpt(&column.path(), 50))), 30);
        mapping.doubts.push(format!(
            "No field looks like the prompt's id. Add `prompt_id = \"...\"` to `fields`; the fields seen are {seen}."
        ));
    }
    measures::guess(&table, runs.len() < table.files.len(), &mut mapping);
    unmapped::name(&table, &mut mapping);
    Ok(mapping)
}

/// The files of results, and the others: those with no prompt id, or with nothing but prompts.
fn partition(files: Vec<Found>, table: &Table) -> (Vec<Found>, Vec<Found>) {
    let telling = [Field::Tool, Field::Model, Field::Score, Field::Status, Field::Error];
    let telling: Vec<_> = telling.into_iter().flat_map(|field| mapping::candidates(table, field)).collect();
    let prompt = identity::prompt(table);
    let mut holds_results = vec![None; files.len()];
    for (row, &file) in table.files.iter().enumerate() {
        let is_result = prompt.is_some_and(|prompt| prompt.value(row).is_some())
            && telling.iter().any(|column| column.value(row).is_some());
        holds_results[file] = holds_results[file].max(Some(is_result));
    }
    // A file that could not be read at all stays, so that `build` reports it.
    let any = holds_results.contains(&Some(true));
    let (kept, others): (Vec<_>, Vec<_>) =
        files.into_iter().zip(holds_results).partition(|(_, holds)| !any || *holds != Some(false));
    (kept.into_iter().map(|(file, _)| file).collect(), others.into_iter().map(|(file, _)| file).collect())
}
