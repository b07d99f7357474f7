//! Writes the plan into a config that is already there, and leaves the rest of its text as it is.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item, TableLike, Value};

use super::frozen::{Entry, Frozen};
use super::mapping::{Mapping, asking};
use super::prompts::{self, PROMPTS_FILE};
use super::recheck::recheck;
use super::{Written, text};
use crate::build::{Ingested, Job, Progress, ingest};
use crate::config::{Config, FILE_NAME};
use crate::container::read_text;
use crate::domain::{DraftPlan, Timeouts};
use crate::error::{Fatal, IoContext, Result};
use crate::finding::{Code, Finding};
use crate::store::Destination;
use crate::text::{count, list, paths};
use crate::{input, secret};

const CONFLICTS: &str = "Some runs have two records, and the source must say what the second is. For a further repeat, add `number_repeats = \"per-prompt\"` to it. For a retry of a failed run, add `retries = \"replace-failed\"`. For another tool, give its file a source of its own, with `set = { tool = \"NAME\" }`. Then run `bench-report init --freeze` again.";

/// `path` is the config or its folder. What the config takes from a file of the user's is kept.
pub fn freeze(path: &Path, progress: &dyn Progress) -> Result<Written> {
    let file = if path.is_dir() { paths::tidy(&path.join(FILE_NAME)) } else { path.to_owned() };
    let remedy = "Name a config or its folder. To write a first one, run `bench-report init PATH` without `--freeze`.";
    if !file.is_file() || file.extension().is_none_or(|extension| extension != "toml") {
        return Err(Fatal::new(format!("there is no config at {}", file.display()), remedy));
    }
    let before = read_text(&file).map_err(|error| error.fatal(file.display(), remedy))?;
    let config = Config::parse(&file, &before)?;
    let mut document: DocumentMut = before.parse().map_err(|error| Fatal::new(format!("{error}"), remedy))?;
    let (old, prompts_file) = (&config.benchmark.plan, config.dir.join(PROMPTS_FILE));

    let written = |key: &str| document.get("plan").and_then(|plan| plan.get(key));
    let has_prompts_file = written("prompts").and_then(Item::as_str) == Some(PROMPTS_FILE);
    let is_open = |key: &str, is_known: bool| written(key).map_or(!is_known, |it| it.is_array() || it.is_integer());
    let open = Afresh {
        tools: is_open("tools", old.tools.is_some()),
        models: is_open("models", old.models.is_some()),
        prompts: has_prompts_file || is_open("prompts", old.prompts.is_some()),
        repeats: is_open("repeats", old.repeats.is_some()),
    };
    let (mut new, findings) = observe(&config, &open, progress)?;
    let mut asked = Mapping { unconfirmed: new.unconfirmed.clone(), doubts: new.doubts.clone(), ..Mapping::default() };
    new.doubts.retain(|doubt| !new.unconfirmed.iter().any(|guess| doubt.starts_with(&asking(guess))));
    for (place, source) in config.sources.iter().enumerate() {
        let jq = document.get("sources").and_then(|sources| sources.get(place)?.get("jq")?.as_str());
        recheck(&config, source, jq.unwrap_or_default(), &mut asked);
    }
    question_unread(&findings, &before, &mut asked);
    asked.unconfirmed.retain(|guess| !text::has_comment(&before, &asking(guess)));

    if findings.iter().any(|finding| finding.blocks() && finding.code == Code::ConflictingRecords) {
        new.doubts.push(CONFLICTS.to_owned());
    }

    let kept = lost_baseline(old, &new);
    new.doubts.extend(kept.map(|id| format!("The baseline {id} has no runs. It stays in the plan, and blocks the build until you put them back, or remove it and `baseline`.")));
    let mut edit =
        Edit { plan: plan_table(&mut document), config: &config, kept, changes: Vec::new(), dropped: Vec::new() };
    if open.tools {
        edit.entries("tools", &new.tools, new.repeats);
    }
    if open.models {
        edit.entries("models", &new.models, new.repeats);
    }
    let mut contents = Vec::new();
    if open.prompts && !new.prompts.is_empty() {
        if has_prompts_file || (old.prompts.is_none() && new.has_many_prompts()) {
            let content = edit.prompts_in_a_file(&new);
            // A freeze that was stopped may have left this very file.
            if !has_prompts_file && read_text(&prompts_file).ok() != content {
                super::refuse_to_overwrite(&prompts_file)?;
            }
            contents.extend(content.map(|content| (prompts_file, content)));
        } else {
            let items = new.prompts.iter().map(|prompt| (prompt.id.as_str(), text::prompt(prompt))).collect();
            edit.list("prompts", &text::prompts(&new.prompts), items);
        }
    }
    if open.repeats && old.repeats != Some(new.repeats) {
        let fewer = old.repeats.filter(|old| *old > new.repeats);
        edit.dropped.extend(fewer.map(|old| format!("{} of {old}", count(old - new.repeats, "repeat"))));
        edit.set("repeats", i64::from(new.repeats).into());
    }
    edit.settings(old, &new);
    let Edit { changes, dropped, .. } = edit;
    if let Some((key, tag)) = new.averaging().filter(|_| old.averaging.is_none()) {
        document.entry("statistics").or_insert(toml_edit::table())[key] = toml_edit::value(tag);
    }
    if !dropped.is_empty() {
        let guess = format!("the plan no longer needs {}", list(&dropped, 6));
        asked.unsure(&[], guess, "If their runs are only missing, put them back, and undo this change to the config.");
    }
    unconfirm(&mut document, &asked.unconfirmed);
    let mut after = document.to_string();
    for start in asked.unconfirmed.iter().map(|guess| asking(guess)) {
        let Some(doubt) = asked.doubts.iter().find(|it| it.starts_with(&start) && !new.doubts.contains(it)) else {
            continue;
        };
        if !text::has_comment(&after, &start) {
            after = format!("{}\n{}\n", after.trim_end(), text::comment(doubt));
        }
        new.doubts.push(secret::mask(doubt).to_string());
    }
    let has_crlf = fs::read(&file).doing("read", &file)?.contains(&b'\r');
    if after != before.replace("\r\n", "\n") || !contents.is_empty() {
        contents.push((file.clone(), if has_crlf { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after }));
    }
    for (path, content) in &contents {
        if *path == file {
            Config::parse(path, content)?;
        }
        crate::publish::replace(path, content.as_bytes())?;
    }
    Ok(Written {
        files: contents.into_iter().map(|(path, _)| path).collect(),
        guesses: [("plan", new.size())].into_iter().chain(changes).collect(),
        doubts: new.doubts,
        blocking: super::blocking(&file, progress)?,
    })
}

/// A file that is not read blocks an inferred plan, and freezing would lift that. Text that lies just outside a pattern
/// only warns, but a first `init` would have read it.
fn question_unread(findings: &[Finding], config: &str, asked: &mut Mapping) {
    let is_text = |path: &str| {
        !path.split('/').any(|part| part.starts_with('.') && part != "..")
            && [".json", ".jsonl", ".ndjson", ".csv", ".tsv"].iter().any(|extension| path.ends_with(extension))
    };
    let mut names = BTreeSet::new();
    for finding in findings.iter().filter(|finding| finding.code == Code::SkippedFile && finding.waived.is_none()) {
        let places = finding.path.iter().chain(finding.places.iter().map(|place| &place.path));
        names.extend(places.filter(|path| finding.blocks() || is_text(path)));
    }
    if names.iter().any(|name| !text::has_comment(config, &paths::name_of(Path::new(name)))) {
        asked.unsure(
            &[],
            format!("no run that counts is in {}", list(&names, 5)),
            "If one is, give its file a source.",
        );
    }
}

/// The baseline, if its runs are gone and those of others like it remain. If none do, the mapping has renamed them.
fn lost_baseline<'p>(old: &'p DraftPlan, new: &Frozen) -> Option<&'p str> {
    let baseline = old.baseline.as_deref()?;
    let is_found = |id: &str| new.tools.iter().chain(&new.models).any(|entry| entry.id == id);
    let tools = Vec::from_iter(old.tools.iter().flatten().map(|tool| &*tool.id));
    let peers = match tools.contains(&baseline) {
        true => tools,
        false => old.models.iter().flatten().map(|model| &*model.id).collect(),
    };
    (peers.contains(&baseline) && !is_found(baseline) && peers.into_iter().any(is_found)).then_some(baseline)
}

/// The parts of the plan that are taken afresh from the records.
struct Afresh {
    tools: bool,
    models: bool,
    prompts: bool,
    repeats: bool,
}

fn observe(config: &Config, open: &Afresh, progress: &dyn Progress) -> Result<(Frozen, Vec<Finding>)> {
    let written = &config.benchmark.plan;
    let mut config = config.clone();
    let plan = &mut config.benchmark.plan;
    plan.tools.take_if(|_| open.tools);
    plan.models.take_if(|_| open.models);
    plan.prompts.take_if(|_| open.prompts);
    plan.repeats.take_if(|_| open.repeats);
    let had_baseline = plan.baseline.take().is_some();
    plan.pairs = Default::default();
    // A prompt that is excluded must still be listed, or its runs would be unplanned.
    config.benchmark.exclusions.retain(|it| it.tool.is_some() || it.model.is_some());
    config.benchmark.claims.clear();
    let is_fixed = |source: &crate::config::Source| {
        input::recognise(&config.dir.join(&source.path)).is_none_or(|habits| habits.prompts_are_fixed)
    };
    let texts_are_fixed = config.sources.iter().all(is_fixed);
    let Ingested { records, report, .. } = ingest(&Job::new(config)?, &Destination::Scratch, progress)?;
    let mut plan = Frozen::of(&report.counted.grid, written).ok_or_else(|| {
        let remedy = "Run `bench-report build` to see why, and mend the source's `fields`.";
        Fatal::new("no record has a tool, a model and a prompt, so there is no plan to freeze", remedy)
    })?;
    if !had_baseline {
        // One that is guessed from its name would change what is compared.
        plan.baseline = report.counted.grid.plan.compared_baseline().map(String::from);
    }
    if texts_are_fixed {
        plan.doubts.extend(prompts::add_texts(&mut plan.prompts, &records.tables)?);
    }
    plan.drop_secrets();
    Ok((plan, report.findings.clone()))
}

/// `plan = "FILE"` becomes a table with that `path`.
fn plan_table(document: &mut DocumentMut) -> &mut Item {
    let plan = document.entry("plan").or_insert(toml_edit::table());
    if let Some(path) = plan.as_value().filter(|value| value.is_str()) {
        let mut table = toml_edit::InlineTable::from_iter([("path", path.as_str().unwrap_or_default())]);
        *table.decor_mut() = path.decor().clone();
        *plan = toml_edit::value(table);
    }
    plan
}

struct Edit<'e> {
    plan: &'e mut Item,
    config: &'e Config,
    /// A baseline that stays, though no record has it.
    kept: Option<&'e str>,
    changes: Vec<(&'static str, String)>,
    /// What the old plan had, and the new one lacks.
    dropped: Vec<String>,
}

impl Edit<'_> {
    /// Keeps the comments around a value that it replaces.
    fn set(&mut self, key: &str, mut value: Value) {
        if let Some(old) = self.plan.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        self.plan[key] = Item::Value(value);
    }

    fn entries(&mut self, key: &'static str, entries: &[Entry], usual: u32) {
        if entries.is_empty() {
            return;
        }
        let items = entries.iter().map(|entry| (entry.id.as_str(), text::entry(entry))).collect();
        self.list(key, &text::array(key, entries.iter().map(text::entry)), items);
        for item in self.plan[key].as_array_mut().into_iter().flat_map(Array::iter_mut) {
            let Some(entry) = entries.iter().find(|entry| id(item).as_ref() == Some(&entry.id)) else { continue };
            match (entry.repeats, item.as_inline_table_mut()) {
                (None, None) => {}
                // A number of its own is never lowered, which would hide a missing run.
                (own, Some(table)) => {
                    let (written, found) = (table.get("repeats").and_then(Value::as_integer), own.unwrap_or(usual));
                    if written.map_or(own.is_some(), |written| written < i64::from(found)) {
                        table.insert("repeats", i64::from(found).into());
                    }
                }
                (Some(_), None) => {
                    let decor = item.decor().clone();
                    text::entry(entry).parse().into_iter().for_each(|own| *item = own);
                    *item.decor_mut() = decor;
                }
            }
        }
    }

    /// `whole` is the line for a list that is not there yet. In one that is, the entries that remain are kept as written.
    fn list(&mut self, key: &'static str, whole: &str, items: Vec<(&str, String)>) {
        let Some(array) = self.plan.get(key).and_then(Item::as_array) else {
            let value = whole.split_once(" = ").and_then(|(_, value)| value.parse().ok());
            return value.into_iter().for_each(|value| self.set(key, value));
        };
        let mut array = array.clone();
        let old: BTreeSet<String> = array.iter().filter_map(id).collect();
        let gone = self.compare(key, &old, &items.iter().map(|(id, _)| (*id).to_owned()).collect());
        let indent = array.iter().last().and_then(|last| last.decor().prefix()?.as_str()?.rsplit_once('\n'));
        let indent = indent.map(|(_, indent)| format!("\n{indent}"));
        array.retain(|item| id(item).is_none_or(|id| !gone.contains(&id)));
        for item in items.iter().filter(|(id, _)| !old.contains(*id)).filter_map(|(_, it)| it.parse::<Value>().ok()) {
            let space = indent.as_deref().unwrap_or(if array.is_empty() { "" } else { " " });
            array.push_formatted(item.decorated(space, ""));
        }
        self.plan[key] = Item::Value(array.into());
    }

    /// Notes what changes, and returns the ids that go. One that an exclusion accounts for stays.
    fn compare(&mut self, key: &'static str, old: &BTreeSet<String>, new: &BTreeSet<String>) -> BTreeSet<String> {
        let stays = |id: &String| {
            let mut named = self.config.benchmark.exclusions.iter().flat_map(|it| [&it.tool, &it.model, &it.prompt]);
            named.any(|named| named.as_ref() == Some(id)) || (key != "prompts" && self.kept == Some(id))
        };
        let gone: BTreeSet<String> = old.difference(new).filter(|id| !stays(id)).cloned().collect();
        let short = |id: &String| secret::excerpt(id, 60);
        let added = list(new.difference(old).map(short), 5);
        for (verb, ids) in [("added", added), ("removed", list(gone.iter().map(short), 5))] {
            self.changes.extend((!ids.is_empty()).then(|| (key, format!("{verb} {ids}"))));
        }
        self.dropped.extend((!gone.is_empty()).then(|| format!("the {key} {}", list(gone.iter().map(short), 3))));
        gone
    }

    /// The file's content, if it changes.
    fn prompts_in_a_file(&mut self, new: &Frozen) -> Option<String> {
        self.set("prompts", PROMPTS_FILE.into());
        let Some(mut all) = self.config.benchmark.plan.prompts.clone() else {
            return Some(prompts::file(&new.prompts));
        };
        let [old, now] = [&all, &new.prompts].map(|all| BTreeSet::from_iter(all.iter().map(|it| it.id.clone())));
        let gone = self.compare("prompts", &old, &now);
        all.retain(|prompt| !gone.contains(&prompt.id));
        all.extend(new.prompts.iter().filter(|prompt| !old.contains(&prompt.id)).cloned());
        (!gone.is_empty() || !now.is_subset(&old)).then(|| prompts::file(&all))
    }

    fn settings(&mut self, old: &DraftPlan, new: &Frozen) {
        let is_known = |id: &String| new.tools.iter().chain(&new.models).any(|entry| entry.id == *id);
        if self.kept.is_none() && !old.baseline.as_ref().is_some_and(is_known) && !new.tools.is_empty() {
            match &new.baseline {
                Some(baseline) => self.set("baseline", baseline.into()),
                None => drop(self.plan.as_table_like_mut().and_then(|plan| plan.remove("baseline"))),
            }
            if old.baseline != new.baseline {
                self.dropped.extend(old.baseline.iter().map(|id| format!("`baseline = {id:?}`")));
                self.changes.push(("baseline", new.baseline.clone().unwrap_or_else(|| "none".to_owned())));
            }
        }
        if new.timeouts == Timeouts::KeepScore && old.timeouts.is_none() {
            self.set("timeouts", "keep-score".into());
        }
        if new.tags.iter().any(|tag| !old.tags.contains(tag)) {
            self.set("tags", Value::from_iter(&new.tags));
        }
    }
}

fn id(item: &Value) -> Option<String> {
    let keyed = |table: &'_ toml_edit::InlineTable| {
        ["id", "prompt_id", "question_id"].iter().find_map(|key| id(table.get(key)?))
    };
    match item {
        Value::String(id) => Some(id.value().clone()),
        Value::Integer(id) => Some(id.value().to_string()),
        Value::InlineTable(table) => keyed(table),
        _ => None,
    }
}

/// Adds the guesses to the first source's `unconfirmed`.
fn unconfirm(document: &mut DocumentMut, guesses: &[String]) {
    let source: Option<&mut dyn TableLike> = document["sources"].get_mut(0).and_then(Item::as_table_like_mut);
    let Some(source) = source.filter(|_| !guesses.is_empty()) else { return };
    let line = source.entry("unconfirmed").or_insert(toml_edit::value(Array::new()));
    if let Some(line) = line.as_array_mut() {
        for guess in guesses.iter().map(|guess| secret::mask(guess).to_string()) {
            if !line.iter().any(|known| known.as_str() == Some(&guess)) {
                line.push(guess);
            }
        }
    }
}
