//! The plan and the rubric, written in place or in files of their own.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::DeserializeOwned;

use super::explain::{explain, line_of};
use super::forms::{Form, Id, Never, text};
use super::measures::is_reserved;
use super::source::compile;
use super::written::{self, Reshaped};
use crate::container::{read_document, read_text};
use crate::domain::{Averaging, CATEGORY, DraftPlan, Model, Pairs, Prompt, Tags, Tool};
use crate::error::{Fatal, Result};
use crate::json::jq::Failure;
use crate::json::{Json, scalar};
use crate::limits;
use crate::text::{line_at, loose, paths, suggest};

/// The file that a value was written in.
#[derive(Clone)]
pub struct WrittenIn(PathBuf, Rc<RefCell<Vec<PathBuf>>>);

impl WrittenIn {
    pub fn new(config: &Path) -> Self {
        Self(config.to_owned(), Rc::new(RefCell::new(vec![config.to_owned()])))
    }

    /// The config, and the files opened through it that cannot be results too.
    pub fn opened(&self) -> Vec<PathBuf> {
        self.1.borrow().clone()
    }

    /// Locates a fault at the first mention of `word`.
    pub fn fault(&self, word: &str, fault: Fatal) -> Fatal {
        let line = read_text(&self.0).ok().and_then(|text| line_of(&text, word));
        fault.at(self.0.display(), line)
    }

    pub fn refuse<T>(&self, word: &str, cause: impl Into<String>, remedy: impl Into<String>) -> Result<T> {
        Err(self.fault(word, Fatal::new(cause, remedy)))
    }

    /// Reads a file that this one names. Prompts, and whatever a filter picks out, may come from a file of results.
    pub fn open(&self, file: &Reshaped, for_prompts: bool) -> Result<(Json<'static>, WrittenIn)> {
        let origin = WrittenIn(self.0.with_file_name("").join(&file.path), self.1.clone());
        let name = paths::name_of(&origin.0).to_lowercase();
        let says_so = ["prompt", "question", "manifest", "rubric"].iter().any(|word| name.contains(word));
        if says_so || !(for_prompts || file.jq.is_some()) {
            self.1.borrow_mut().push(origin.0.clone());
        }
        let remedy = format!("Correct that file, or its path in {}.", self.0.display());
        let document = read_document(&origin.0).map_err(|error| error.fatal(origin.0.display(), &remedy))?;
        let Some(filter) = &file.jq else { return Ok((document, origin)) };
        let mut results = compile(filter)
            .map_err(|fault| self.fault("jq", fault))?
            .results(&document, false, (&file.path, 1))
            .or_else(|(Failure::Raised(cause) | Failure::Limit(cause))| {
                self.refuse("jq", cause, "Correct the filter.")
            })?;
        Ok((if results.len() == 1 { results.remove(0) } else { Json::List(results) }, origin))
    }

    pub fn typed<T: DeserializeOwned>(&self, json: &Json<'_>) -> Result<T> {
        serde_json::from_value(json.to_value()).map_err(|error| {
            let message = error.to_string();
            self.fault(message.split('`').nth(1).unwrap_or("\0"), explain(&message))
        })
    }

    /// Without quotes, 2.10 is the number 2.1, and so another section or version than was meant.
    fn keeps_its_digits(&self, keys: &[&str], items: &[Json<'_>]) -> Result<()> {
        let values =
            items.iter().flat_map(|item| keys.iter().map(move |key| item.get_loosely(key).unwrap_or(item.at(key))));
        let numbers = Vec::from_iter(values.chain(items).filter_map(|value| match value {
            Json::Float(number) if number.fract() != 0.0 => Some(*number),
            _ => None,
        }));
        let text = if numbers.is_empty() { String::new() } else { read_text(&self.0).unwrap_or_default() };
        // Within a prompt's text, a `#` is followed by the text's end or another key.
        let is_comment = |line: &str| {
            line.trim_start().starts_with('#')
                || line.rsplit_once(" #").is_some_and(|(_, rest)| !rest.contains(['"', '\'', '=', ':']))
        };
        let is_live = |at: usize| !text[..at].rsplit('\n').next().is_some_and(is_comment);
        let are_bare = items.iter().any(|item| matches!(item, Json::Float(_)));
        let is_key =
            |word: &str| keys.iter().any(|key| key.rsplit('.').next().is_some_and(|key| loose(key) == loose(word)));
        static WRITTEN: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(?:([\w-]+)"?\s*[:=]|[\[,-])(?:\s|#.*\n)*([0-9]+\.[0-9]+)([\w.-]?)"#).ok());
        let found = WRITTEN.iter().flat_map(|written| written.captures_iter(&text));
        let found = found.filter(|it| it[3].is_empty() && it.get(1).map_or(are_bare, |key| is_key(key.as_str())));
        let written = Vec::from_iter(found.filter_map(|it| it.get(2)));
        for found in written.iter().filter(|it| it.as_str().ends_with('0') && is_live(it.start())) {
            let (word, read) = (found.as_str(), found.as_str().trim_end_matches('0'));
            // A lone 0.50 is a share, whose last zero means nothing. Beside a 0.5, it is another section.
            let matters = |number: f64| number > 1.0 || written.iter().any(|it| it.as_str() == read);
            if word.parse().is_ok_and(|number| numbers.contains(&number) && matters(number)) {
                let fault = Fatal::new(
                    format!("{word} is a number here, and would be read as {read}"),
                    format!("Write it in quotes: \"{word}\"."),
                );
                return Err(fault.at(self.0.display(), Some(line_at(&text, found.start()))));
            }
        }
        Ok(())
    }

    /// A reader sees only the names.
    fn told_apart<'a>(&self, key: &str, mut names: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        names.find(|name| !seen.insert(*name)).map_or(Ok(()), |name| {
            self.refuse(name, format!("two of `{key}` would both be shown as `{name}`"), "Give each its own `name`.")
        })
    }

    fn unique<'a>(&self, key: &str, ids: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        for id in ids {
            if !seen.insert(id) {
                return self.refuse(id, format!("`{id}` is listed twice in `{key}`"), "List it once.");
            }
        }
        match seen.is_empty() {
            true => self.refuse(key, format!("`{key}` is empty"), "List at least one, or leave the key out."),
            false => Ok(()),
        }
    }
}

/// The plan, and whether its file says that it is simulated.
pub fn plan(written: Option<Form<Never, written::Plan>>, origin: &WrittenIn) -> Result<(DraftPlan, bool)> {
    let mut here = match written {
        None => written::Plan::default(),
        Some(Form::Table(plan)) => plan,
        Some(Form::Text(path)) => {
            let mut plan = written::Plan::default();
            plan.path = Some(path);
            plan
        }
        Some(_) => return origin.refuse("plan", "`plan` must be a table or a file name", "Write `[plan]`."),
    };
    let file = here.path.take().map(|path| origin.open(&Reshaped { path, jq: here.jq.take() }, false)).transpose()?;
    let mut simulated = here.simulated;
    let mut plan = draft(here, origin)?;
    if let Some((json, origin)) = file {
        if json.entries().is_empty() {
            let remedy = "Give it one object with `tools`, `models`, `prompts` and `repeats`, and nothing around it.";
            return Err(Fatal::new("this file holds no plan", remedy).at(origin.0.display(), None));
        }
        let there: written::Plan = origin.typed(&json)?;
        simulated |= there.simulated;
        let there = draft(there, &origin)?;
        if plan.pairs == Pairs::AsJudged {
            plan.pairs = there.pairs.clone();
        }
        plan.baseline = plan.baseline.or_else(|| there.baseline.clone());
        plan.fill_from(there);
    }
    Ok((plan, simulated))
}

fn draft(written: written::Plan, origin: &WrittenIn) -> Result<DraftPlan> {
    let tool = |form: Form<Never, written::Tool>| match form {
        Form::Text(id) if !id.trim().is_empty() => Ok(Tool::new(&id)),
        Form::Table(tool) => {
            Ok(Tool { id: tool.id.0, name: text(tool.name), version: text(tool.version), repeats: tool.repeats })
        }
        _ => origin.refuse("tools", "a tool needs an id", "Write `\"id\"` or `{ id = \"id\" }`."),
    };
    let model = |form: Form<Never, written::Model>| match form {
        Form::Text(id) if !id.trim().is_empty() => Ok(Model::new(&id)),
        Form::Table(written::Model { id, name, version, provider, ineligible, repeats }) => Ok(Model {
            id: id.0,
            name: text(name),
            version: text(version),
            provider: text(provider),
            ineligible: text(ineligible),
            repeats,
        }),
        _ => origin.refuse("models", "a model needs an id", "Write `\"id\"` or `{ id = \"id\" }`."),
    };
    let plan = DraftPlan {
        tools: written.tools.map(|tools| tools.into_iter().map(tool).collect()).transpose()?,
        models: written.models.map(|models| models.into_iter().map(model).collect()).transpose()?,
        prompts: written.prompts.map(|form| prompts(form, &written.tags, origin)).transpose()?,
        repeats: written.repeats,
        baseline: text(written.baseline),
        timeout_ms: written.timeout_ms,
        timeouts: written.timeouts,
        tags: written.tags.into_iter().map(|tag| tag.0).filter(|tag| tag != CATEGORY).collect(),
        averaging: None,
        pairs: match written.pairwise {
            None | Some(Form::Flag(false)) => Pairs::AsJudged,
            Some(Form::Flag(true)) => Pairs::Compared,
            Some(Form::List(pairs)) => Pairs::Listed(pairs.into_iter().map(|pair| pair.map(|id| id.0)).collect()),
            Some(_) => {
                return origin.refuse(
                    "pairwise",
                    "`pairwise` must be true or a list of pairs",
                    "Write `pairwise = true`.",
                );
            }
        },
    };
    if let Some(tools) = &plan.tools {
        origin.unique("tools", tools.iter().map(|tool| &tool.id))?;
        origin.told_apart("tools", tools.iter().map(Tool::label))?;
        let models = plan.models.iter().flatten().map(|model| model.id.as_str()).filter(|_| tools.len() == 1);
        let ids = tools.iter().map(|tool| tool.id.as_str()).chain(models);
        if let Some(baseline) = plan.baseline.as_deref().filter(|baseline| !ids.clone().any(|id| id == *baseline)) {
            let or_model =
                if tools.len() == 1 { " With one tool, it may be any model that `models` lists." } else { "" };
            let cause = format!("the baseline `{baseline}` is not among `tools`");
            return origin.refuse("baseline", cause, suggest(baseline, ids) + or_model);
        }
    }
    if let Some(models) = &plan.models {
        origin.unique("models", models.iter().map(|model| &model.id))?;
        origin.told_apart("models", models.iter().map(Model::label))?;
    }
    if plan.tags.len() > limits::TAGS {
        return origin.refuse("tags", format!("more than the limit of {} tags", limits::TAGS), "Declare fewer.");
    } else if let Some(tag) = plan.tags.iter().find(|tag| is_reserved(tag)) {
        let remedy = "Give the field another name, with the source's `jq`.";
        return origin.refuse(tag, format!("the tag `{tag}` has the name of one of our columns"), remedy);
    } else if !plan.tags.is_empty() {
        origin.unique("tags", plan.tags.iter())?;
    }
    let own = plan.tools.iter().flatten().map(|it| it.repeats).chain(plan.models.iter().flatten().map(|it| it.repeats));
    if own.chain([plan.repeats]).any(|repeats| repeats == Some(0)) {
        return origin.refuse("repeats", "`repeats` is 0", "Use 1 or more.");
    }
    if plan.timeout_ms.is_some_and(|limit| !(limit > 0.0 && limit.is_finite())) {
        return origin.refuse("timeout_ms", "`timeout_ms` must be above 0", "Give the limit in milliseconds.");
    }
    Ok(plan)
}

pub fn averaging(cluster: Option<Id>, weigh_by: Option<Id>, origin: &WrittenIn) -> Result<Option<Averaging>> {
    match (text(cluster), text(weigh_by)) {
        (Some(_), Some(_)) => {
            origin.refuse("weigh_by", "no interval holds for `cluster` and `weigh_by` together", "Remove one of them.")
        }
        (cluster, weigh_by) => Ok(cluster.map(Averaging::Cluster).or(weigh_by.map(Averaging::WeighBy))),
    }
}

fn prompts(form: Form<serde_json::Value, Reshaped>, tags: &[Id], origin: &WrittenIn) -> Result<Vec<Prompt>> {
    let (json, origin) = match form {
        Form::List(items) => {
            (Json::List(items.iter().map(|item| Json::from(item).into_owned()).collect()), origin.clone())
        }
        Form::Text(path) => origin.open(&Reshaped { path, jq: None }, true)?,
        Form::Table(file) => origin.open(&file, true)?,
        Form::Flag(_) => return origin.refuse("prompts", "`prompts` must be a list or a file name", "List the ids."),
    };
    let listed = json.get("prompts").or(json.get("questions")).unwrap_or(&json);
    let items = if let Json::List(items) = listed { &items[..] } else { std::slice::from_ref(listed) };
    let names = ["id", "prompt_id", "question_id", "category", "use_case"];
    origin.keeps_its_digits(&Vec::from_iter(names.into_iter().chain(tags.iter().map(|tag| &*tag.0))), items)?;
    let mut prompts = Vec::new();
    for (position, item) in items.iter().enumerate() {
        let field =
            |names: &[&str]| names.iter().find_map(|name| scalar::id(item.get_loosely(name)?)).map(String::from);
        let Some(id) = scalar::id(item).map(String::from).or_else(|| field(&["id", "prompt_id", "question_id"])) else {
            let remedy = "Give each an `id`, or reshape the file: `prompts = { path = \"...\", jq = \"...\" }`.";
            return origin.refuse("prompts", format!("prompt {} has no id", position + 1), remedy);
        };
        let mut tags = Tags::of_category(field(&["category", "use_case"]));
        let is_ours = |key: &str| ["id", "prompt_id", "text", "prompt_text", CATEGORY].contains(&key);
        let text = field(&["text", "prompt", "prompt_text", "question"]);
        for (key, value) in item.entries().iter().filter(|(key, _)| !is_ours(key)) {
            if text.is_none() || value.as_str() != text.as_deref() {
                keep(key, value, &mut tags);
            }
        }
        prompts.push(Prompt { id, text, tags });
    }
    origin.unique("prompts", prompts.iter().map(|prompt| &prompt.id))?;
    Ok(prompts)
}

/// The keys of an object are kept by their dotted paths.
fn keep(key: &str, value: &Json<'_>, tags: &mut Tags) {
    match value {
        Json::Object(entries) => entries.iter().for_each(|(inner, value)| keep(&format!("{key}.{inner}"), value, tags)),
        _ => scalar::label(value).into_iter().for_each(|label| tags.fill(key, &label)),
    }
}
