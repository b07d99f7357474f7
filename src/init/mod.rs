//! Looks at results and writes the config that reads them, with the plan frozen.

mod amounts;
mod copies;
mod files;
mod freeze;
mod frozen;
mod identity;
mod judgments;
mod layout;
mod listed;
mod lists;
mod mapped;
mod mapping;
mod measures;
mod pairwise;
mod prompts;
mod recheck;
mod recorded;
mod sample;
mod score;
mod text;
mod unmapped;
mod versions;
mod wide;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::build::{Ingested, Job, Progress, ingest, slugs};
use crate::config::{Config, FILE_NAME, Format};
use crate::container::Stdin;
use crate::domain::{DraftPlan, Field};
use crate::error::{Fatal, IoContext, Result};
use crate::finding::{Code, Finding};
use crate::input::harness::Habits;
use crate::input::{self, Found};
use crate::secret;
use crate::store::Destination;
use crate::text::{count, list, paths};
pub use freeze::freeze;
use frozen::Frozen;
use layout::Arrangement;
use mapping::Mapping;
use pairwise::Sides;
use prompts::PROMPTS_FILE;
use recorded::Recorded;
use sample::{Sample, SampledField};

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
    if results.as_os_str() == Stdin::PATH && !results.exists() {
        let cause = "a config must name results that can be read again, and standard input is read only once";
        return Err(Fatal::new(
            cause,
            "Save them to a file and name that. Afterwards, its source may be `path = \"-\"`.",
        ));
    }
    results.metadata().doing("read", results)?;
    refuse_to_overwrite(&dir.join(FILE_NAME))?;
    let habits = input::recognise(results);
    let mut bare = Config::for_results(results, habits.map_or(Format::Auto, |habits| habits.format));
    bare.sources[0].task = task.map(String::from);
    let bare = Job::new(bare)?;
    let tasks = bare.task_names();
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
        ([], _) if habits.is_none() => drafts.push((name, dir.to_owned(), guess(&bare, results, dir, progress)?)),
        ([] | [_], _) => {
            drafts.push((tasks.first().copied().unwrap_or(name), dir.to_owned(), harness(results, dir, habits, task)))
        }
        _ => {
            for (task, slug) in tasks.iter().zip(slugs(&tasks)) {
                drafts.push((task, dir.join(&slug), harness(results, &dir.join(&slug), habits, Some(task))));
            }
        }
    }
    // Nothing is written until everything can be.
    let mut planned = Vec::new();
    let skipped = input::search(&bare.config, &bare.config.sources[0])?.skipped;
    for (name, dir, mut mapping) in drafts {
        refuse_to_copy_a_secret(name, &mapping)?;
        if !skipped.is_empty() {
            let names = list(skipped.iter().map(|skipped| &skipped.file.shown), 5);
            mapping.doubts.push(format!("These may hold results, but are not read, so the plan lacks their runs: {names}. If they should count, give them a source and run `bench-report init --freeze`."));
            if skipped.iter().any(|skipped| !skipped.meant) {
                mapping.unconfirmed.push(format!("no run that counts is in {names}"));
            }
        }
        let file = dir.join(FILE_NAME);
        refuse_to_overwrite(&file)?;
        let read = |mapping: &Mapping| ingest(&Job::new(trial(name, mapping, &dir)?)?, &Destination::Scratch, progress);
        let Ingested { records, report, .. } =
            if habits.is_none() { settle(&mut mapping, read)? } else { read(&mapping)? };
        let mut plan = Frozen::of(&report.counted.grid, &DraftPlan::default());
        if let Some(plan) = &mut plan
            && habits.is_none_or(|habits| habits.prompts_are_fixed)
        {
            plan.doubts.extend(prompts::add_texts(&mut plan.prompts, &records.tables)?);
        }
        plan.iter_mut().for_each(Frozen::drop_secrets);
        if plan.as_ref().is_some_and(Frozen::has_many_prompts) {
            refuse_to_overwrite(&dir.join(PROMPTS_FILE))?;
        }
        planned.push((name, dir, mapping, plan));
    }
    planned.into_iter().map(|(name, dir, mapping, plan)| write(name, &dir, mapping, plan, progress)).collect()
}

/// Lines of a source, each with what it takes for granted and what else may be meant.
const SETTLING: [(&str, &str, &str, &str); 2] = [
    (
        "errors",
        "fail",
        "a run with an error failed, whatever its score",
        "If its score stands, make it `errors = \"note\"`.",
    ),
    (
        "retries",
        "replace-failed",
        "a further record of a failed run is a retry, and replaces it",
        "If both should count, remove `retries` and map `repeat` in `fields`.",
    ),
];

/// Reads the records. If some are ambiguous or conflict, it adds the fewest lines with which none do, to be confirmed.
fn settle(mapping: &mut Mapping, read: impl Fn(&Mapping) -> Result<Ingested>) -> Result<Ingested> {
    let is_settled = |ingested: &Ingested| {
        let is_open = |it: &Finding| it.blocks() && matches!(it.code, Code::AmbiguousRecord | Code::ConflictingRecords);
        !ingested.report.findings.iter().any(is_open)
    };
    let plain = read(mapping)?;
    if is_settled(&plain) {
        return Ok(plain);
    }
    for lines in [&SETTLING[..1], &SETTLING[1..], &SETTLING[..]] {
        let mut tried = mapping.clone();
        for &(key, value, guess, advice) in lines {
            let line = format!("`{key} = \"{value}\"`");
            tried.doubts.retain(|doubt| doubt.starts_with("Unconfirmed") || !doubt.contains(&line));
            tried.keys.push((key, value.into()));
            tried.unsure(&[], guess.to_owned(), advice);
        }
        let ingested = read(&tried)?;
        if is_settled(&ingested) {
            *mapping = tried;
            return Ok(ingested);
        }
    }
    Ok(plain)
}

/// The config with no plan, as it would read from `dir`, which need not exist yet.
fn trial(name: &str, mapping: &Mapping, dir: &Path) -> Result<Config> {
    let dir = paths::resolve(dir);
    let existing = dir.ancestors().find(|folder| folder.is_dir()).unwrap_or(&dir);
    let up = "../".repeat(dir.components().count() - existing.components().count());
    let mut mapping = mapping.clone();
    for path in mapping.paths.iter_mut().chain(mapping.verdicts.iter_mut().flat_map(|it| &mut it.paths)) {
        *path = path.strip_prefix(&up).unwrap_or(".").to_owned();
    }
    Config::parse(&existing.join(FILE_NAME), &text::config(name, &mapping, None))
}

fn write(
    name: &str,
    dir: &Path,
    mut mapping: Mapping,
    plan: Option<Frozen>,
    progress: &dyn Progress,
) -> Result<Written> {
    if plan.is_none() {
        mapping.doubts.push(
            "No record could be placed, so there is no `[plan]`. Mend `fields`, then run `bench-report init --freeze`."
                .into(),
        );
    }
    let mut contents = vec![(dir.join(FILE_NAME), text::config(name, &mapping, plan.as_ref()))];
    if let Some(plan) = plan {
        if plan.has_many_prompts() {
            contents.push((dir.join(PROMPTS_FILE), prompts::file(&plan.prompts)));
        }
        mapping.guesses.push(("plan", plan.size()));
        mapping.guesses.extend(plan.baseline.map(|baseline| ("baseline", baseline)));
        mapping.doubts.extend(plan.doubts);
    }
    fs::create_dir_all(dir).doing("create", dir)?;
    for (path, content) in &contents {
        File::create_new(path).and_then(|mut file| file.write_all(content.as_bytes())).doing("write", path)?;
    }
    let blocking = blocking(&contents[0].0, progress)?;
    Ok(Written {
        files: contents.into_iter().map(|(path, _)| path).collect(),
        guesses: mapping.guesses,
        doubts: mapping.doubts,
        blocking,
    })
}

fn blocking(config: &Path, progress: &dyn Progress) -> Result<Vec<Finding>> {
    let report = ingest(&Job::new(Config::load(config)?)?, &Destination::Scratch, progress)?.report;
    Ok(report.findings.iter().filter(|finding| finding.blocks()).cloned().collect())
}

fn refuse_to_overwrite(file: &Path) -> Result<()> {
    match file.symlink_metadata() {
        Ok(_) => Err(Fatal::new(
            format!("{} already exists", file.display()),
            "To write the plan into a config, run `bench-report init --freeze`. Or remove it, or choose another folder with `--out`.",
        )),
        Err(_) => Ok(()),
    }
}

/// A source cannot be written without its path, task and fields.
fn refuse_to_copy_a_secret(name: &str, mapping: &Mapping) -> Result<()> {
    let Some(kind) = secret::held_by(&text::config(name, mapping, None)) else { return Ok(()) };
    Err(Fatal::new(
        format!("the name of a file, folder, task or field holds {}, which the config would repeat", kind.describe()),
        "Rename it, and revoke the secret.",
    ))
}

/// A harness's reader needs no mapping.
fn harness(results: &Path, dir: &Path, habits: Option<&Habits>, task: Option<&str>) -> Mapping {
    let format = habits.map_or(Format::Auto, |habits| habits.format);
    let path = Some(paths::relative(results, dir)).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".to_owned());
    let given =
        [("format", Some(format.as_str())), ("task", task)].into_iter().filter_map(|(key, value)| Some((key, value?)));
    let own = "the harness's own files";
    let (tool, model) = habits.map_or((own, own), |habits| (habits.tool_is, habits.model_is));
    Mapping {
        paths: vec![path],
        keys: given.clone().map(|(key, value)| (key, value.into())).collect(),
        guesses: given.chain([("tool", tool), ("model", model)]).map(|(key, value)| (key, value.to_owned())).collect(),
        ..Mapping::default()
    }
}

fn guess(bare: &Job, results: &Path, dir: &Path, progress: &dyn Progress) -> Result<Mapping> {
    let all = input::find(&bare.config, &bare.config.sources[0])?;
    let mut sample = Sample::read(&all);
    if sample.columns.is_empty() {
        // Reading them in earnest says why.
        ingest(bare, &Destination::Scratch, progress)?;
        return Err(Fatal::new("no records at all", "Name a file or folder of JSON, JSON Lines or CSV.")
            .at(results.display(), None));
    }
    let mut mapping = Mapping::default();
    let (mut files, mut others) = files::partition(all, &sample);
    // Verdicts may call the prompt's id by another name than the runs do.
    let kept = files.len();
    files.extend(others.extract_if(.., |file| pairwise::holds_battles(file)));
    if files.len() > kept || !others.is_empty() {
        sample = Sample::read(&files);
    }
    let scored = |file: &&Found| {
        let own = Sample::read(std::slice::from_ref(*file));
        own.files.len() > 1 && own.columns.iter().any(|column| column.of_record && score::is_named_so(column))
    };
    let scored = list(others.iter().filter(scored).map(|file| &file.shown), 5);
    if !scored.is_empty() {
        mapping.unsure(&[], format!("no run that counts is in {scored}"), "If one is, give its file a source.");
    }
    if !others.is_empty() {
        let names = list(others.iter().map(|file| &file.shown), 5);
        mapping.doubts.push(format!("These do not look like the other results, and were not used for the guesses: {names}. See that `path` names all your results and nothing else."));
    }
    if !sample.empty.is_empty() {
        let names = list(sample.empty.iter().map(|file| &files[*file].shown), 5);
        mapping.doubts.push(format!("These have an empty list of runs, and add nothing to the plan: {names}. If their runs are due, add their tools or models to `[plan]`."));
    }
    mapping.guesses.push(("records", count(files.len(), "file")));
    let verdicts = pairwise::set_apart(&mut files, &sample);
    if !verdicts.is_empty() {
        sample = Sample::read(&files);
    }
    let of_verdicts =
        (!verdicts.is_empty()).then(|| Arrangement::new(results, &verdicts, &[&files[..], &others].concat(), dir));
    others.extend(verdicts.iter().cloned());
    mapping.jq.extend(sample.unwrapping());
    if let Some((keys, _)) = &sample.keyed {
        let place = if keys.is_empty() { "each file".to_owned() } else { format!("`{}`", keys.join(".")) };
        mapping.unsure(&[], format!("the keys of {place} are the prompts"), "If they are something else, change `jq`.");
    }
    question_lists(&sample.open, &mut mapping);
    let layout = Arrangement::new(results, &files, &others, dir);
    if battles(&sample, Sides::Within, &layout, &mut mapping) {
        return Ok(mapping);
    }
    let mut sample = wide::unfold(&sample, &mut mapping).unwrap_or(sample);
    judgments::mark(&mut sample, &files, &mut mapping);
    let runs = sample.runs();
    let identity = identity::guess(&sample, &runs, &layout, &mut mapping);
    mapping.paths = layout.paths(&identity.captures);
    leave_out(layout.strays(&identity.captures), &mut mapping);
    if identity.captures.iter().any(Option::is_some) || mapping.keys.iter().any(|(key, _)| *key == "number_repeats") {
        let shown = |file: &Found| Found { shown: paths::relative(&file.path, dir), ..file.clone() };
        copies::question(&Vec::from_iter(files.iter().map(shown)), &sample.files, &mut mapping);
    }
    if let Some(layout) = &of_verdicts {
        let theirs = Sample::read(&verdicts);
        let model = pairwise::model_of_runs(&sample, &theirs, &mut mapping);
        let mut own = Mapping { jq: Vec::from_iter(theirs.unwrapping()), ..Mapping::default() };
        battles(&theirs, Sides::Apart(model), layout, &mut own);
        mapping.add_verdicts(own);
    }
    let judged = runs.len() < sample.files.len() || mapping.verdicts.is_some();
    let score = score::guess(&sample, judged, &identity.prompt, identity.metric, &mut mapping);
    let recorded = Recorded::of(&sample, &runs, &identity.prompt);
    measures::guess(&sample, judged, &identity.prompt, &recorded, score, &mut mapping);
    versions::question(&sample, &runs, &identity, &mut mapping);
    unmapped::declare(&sample, &runs, &identity.prompt, &recorded, &mut mapping);
    unmapped::name(&sample, &mut mapping);
    Ok(mapping)
}

/// Whether each record compares two answers. If so, `mapping` reads them.
fn battles(sample: &Sample, runs: Sides<'_>, layout: &Arrangement, mapping: &mut Mapping) -> bool {
    let are_battles = pairwise::guess(sample, runs, mapping);
    if are_battles {
        let levels = layout.levels(sample);
        let may_be_models =
            |level: &&SampledField| level.values.len() > 1 && identity::names_models(level.values.iter());
        if let Some(level) = levels.iter().find(may_be_models).filter(|_| !mapping.set.is_empty()) {
            let guess = format!("the battles under {} count together", list(&level.values, 4));
            mapping.unsure(&[], guess, "If those are the models that answered, write `{model}` into `path`, remove `set`, and run `bench-report init --freeze`.");
        }
        let captures = vec![None; levels.len()];
        mapping.paths = layout.paths(&captures);
        leave_out(layout.strays(&captures), mapping);
    }
    are_battles
}

fn question_lists(open: &lists::Open, mapping: &mut Mapping) {
    let quoted = |key: &String| format!("`{key}`");
    if !open.taken.is_empty() {
        let guess = format!("each item of {} is a run", list(open.taken.iter().map(quoted), 5));
        mapping.unsure(&[], guess, "If the object around them is the run, take the list out of `jq`, mend `fields`, and run `bench-report init --freeze`.");
    }
    for keys in &open.left {
        let guess = format!("the object around `{}` is the run, and not each of its items", keys.join("."));
        let (outer, items) = (sample::jq_key(&keys[0]), sample::jq_path(keys));
        mapping.unsure(&[], guess, &format!("If they are the runs, put `del({outer}) + {items}[]` into `jq`, after any step that unwraps a file, mend `fields`, and run `bench-report init --freeze`."));
    }
    if !open.failed.is_empty() {
        let keys = list(open.failed.iter().map(quoted), 5);
        let guess = format!("the runs of a file stand, though its own {keys} tells of a failure");
        let advice = "If they failed with it, take its `del(...)` out of `jq`, and add `errors = \"fail\"`. If it stopped early, see that `[plan]` has every prompt.";
        mapping.unsure(&[], guess, advice);
    }
    let identifying = [Field::Tool, Field::Model, Field::PromptId, Field::Repeat];
    let (ids, rest): (Vec<_>, Vec<_>) =
        open.overwritten.iter().partition(|key| identifying.iter().any(|field| lists::names(*field, key)));
    let counts = |keys: Vec<&String>| {
        format!("a record's own {} counts, and not the one around it", list(keys.into_iter().map(quoted), 5))
    };
    if !ids.is_empty() {
        let advice =
            "To use the outer one, rename it at the start of `jq`, as in `.outer = .id`, and map that in `fields`.";
        mapping.unsure(&[], counts(ids), advice);
    }
    if !rest.is_empty() {
        mapping.doubts.push(format!("Where both have it, {}.", counts(rest)));
    }
}

/// Keeps files that are unlike the results out of the plan, where `path` names them too. No result has their names.
fn leave_out(names: &[String], mapping: &mut Mapping) {
    if !names.is_empty() {
        let texts = Vec::from_iter(names.iter().map(|name| sample::jq_text(name))).join(", ");
        mapping.jq.insert(0, format!("select([$path | split(\"/\") | .[-1]] - [{texts}] != [])"));
        let guess = format!("`jq` should leave out {}", list(names, 5));
        mapping.unsure(&[], guess, "If one holds runs that count, give it a source of its own.");
    }
}
