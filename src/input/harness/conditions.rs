//! Differences in how cells were run or graded, where no field of a record holds them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::names;
use super::values::{hash, is_login, is_private};
use crate::domain::{HarnessSetting, SettingValue};
use crate::finding::{Code, Notice, Scope};
use crate::json::Json;
use crate::secret::mask;
use crate::text::list;

#[derive(Clone)]
pub struct Condition {
    /// For a section of settings, what their names start with.
    name: String,
    /// The prompt, if it holds for one alone.
    prompt: Option<String>,
    /// Whether that prompt only stands for its log's.
    is_of_all: bool,
    /// By key within the section. A single setting has the empty key.
    values: Vec<(String, Value)>,
    concern: Concern,
    /// With a key after it, the trait by which the name of a tool or model may show the value.
    shown_by: Option<String>,
}

/// Says among which cells a condition should be the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    /// The tools of each model, since models may need settings of their own.
    Run,
    /// All of them.
    Grading,
    /// All of them too, but it is a part of the tool.
    Part,
    /// The logs of each model, since it says which model that was.
    Model,
    /// The models of each tool, since it is what tools differ in.
    Tool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Shown(Cow<'static, str>),
    /// The digest of a value that is withheld. Not even that is printed.
    Hidden(u64),
}

static DEFAULT: Value = Value::Shown(Cow::Borrowed("the default"));

impl Condition {
    /// A limit or a sampling setting. Null is the default; one that is unknown has no `Condition`.
    pub fn of_run(name: &str, value: &Json<'_>) -> Self {
        let value = if value.is_null() { DEFAULT.clone() } else { shown(&words(value)) };
        Self::single(name, value)
    }

    /// For a text that is too long to print, such as a prompt.
    pub fn of_text(name: &str, text: &str) -> Self {
        Self::single(name, Value::Hidden(hash(&mask(text))))
    }

    fn single(name: &str, value: Value) -> Self {
        Self { values: vec![(String::new(), value)], ..Self::of_section(name, &Json::Null, |_, _| true) }
    }

    pub fn of_grading(name: &str, value: &Json<'_>) -> Self {
        Self::of_run(name, value).for_all_models()
    }

    /// Every setting of a section but the harmless, so that none has to be known. One that is absent is the default.
    pub fn of_section(prefix: &str, section: &Json<'_>, is_harmless: impl Fn(&str, &Json<'_>) -> bool) -> Self {
        let compared = |(key, value): &(Cow<'_, str>, Json<'_>)| {
            let text = words(value);
            if value.is_null() || matches!(&*text, "[]" | "{}") || is_login(key) || is_harmless(key, value) {
                return None;
            }
            let value = match value {
                _ if is_withheld(&format!("{prefix}{key}"), value) => Value::Hidden(hash(&mask(&text))),
                _ if text.is_empty() || text.trim() != text => shown(&format!("\"{text}\"")),
                _ => shown(&text),
            };
            Some((key.to_string(), value))
        };
        let values = section.entries().iter().filter_map(compared).collect();
        Self { name: prefix.to_owned(), prompt: None, is_of_all: false, values, concern: Concern::Run, shown_by: None }
    }

    pub fn for_all_models(self) -> Self {
        Self { concern: Concern::Grading, ..self }
    }

    /// For a part of a tool, such as a skill, whose name should mean one thing everywhere.
    pub fn wherever_used(self) -> Self {
        Self { concern: Concern::Part, ..self }
    }

    /// For what makes the tool, and so must not change under its name.
    pub fn within_its_tool(self) -> Self {
        Self { concern: Concern::Tool, ..self }
    }

    /// For what makes the model, and so must not change under its name.
    pub fn within_its_model(self) -> Self {
        Self { concern: Concern::Model, ..self }
    }

    /// Whether it says how a run was graded, rather than how it was made.
    pub fn is_of_grading(&self) -> bool {
        self.concern == Concern::Grading
    }

    /// For a condition that holds for one part of the benchmark.
    pub fn in_part(self, part: &str) -> Self {
        Self { name: format!("{part}: {}", self.name), ..self }
    }

    pub fn for_prompt(self, prompt: &str) -> Self {
        Self { prompt: Some(prompt.to_owned()), ..self }
    }

    /// For what all of a log's prompts share, and others might not. It is compared between logs with this first one.
    pub fn starting_at(self, first: &str) -> Self {
        Self { is_of_all: true, ..self.for_prompt(first) }
    }

    /// For a setting that is also this trait. A difference that the names show needs no disclosure.
    pub fn unless_named_by(self, key: &str) -> Self {
        Self { shown_by: Some(key.to_owned()), ..self }
    }

    /// The same for a section whose keys are traits.
    pub fn unless_named(self) -> Self {
        self.unless_named_by("")
    }
}

fn shown(text: &str) -> Value {
    Value::Shown(names::short(&names::without_paths(text)).into())
}

/// What may be a secret, and a path, whose last part alone would hide a difference.
fn is_withheld(name: &str, value: &Json<'_>) -> bool {
    is_private(name)
        || name.split('.').any(|part| part == "env" || part.contains("header"))
        || matches!(value, Json::List(_) | Json::Object(_))
        || value
            .as_str()
            .is_some_and(|text| text.contains("://") || is_private(text) || names::paths(text).next().is_some())
}

/// The same for values that differ only in the order of their keys, or in keys with no value.
pub fn words(value: &Json<'_>) -> String {
    match value {
        Json::Object(entries) => {
            let given = entries.iter().filter(|(_, value)| !value.is_null());
            let sorted: BTreeSet<String> = given.map(|(key, value)| format!("{key}={}", words(value))).collect();
            format!("{{{}}}", Vec::from_iter(sorted).join(", "))
        }
        Json::List(items) => format!("[{}]", items.iter().map(words).collect::<Vec<_>>().join(", ")),
        Json::Text(text) => text.replace('\n', "\\n"),
        _ => value.as_f64().map_or_else(|| value.to_text(), |number| number.to_string()),
    }
}

/// One log's conditions for a cell, under the names that the config gives it.
pub struct Held<'t> {
    pub tool: String,
    pub model: String,
    pub conditions: Vec<&'t Condition>,
    /// The traits that its log's names show.
    pub named: &'t BTreeSet<String>,
}

/// A setting's name in two parts, then the tool and model, and the prompt, within which it should not vary.
type Compared<'c> = ([&'c str; 2], [Option<&'c str>; 2], Option<&'c str>);

#[derive(Default)]
struct Spread<'c> {
    /// Who has each value.
    holders: BTreeMap<&'c Value, BTreeSet<&'c str>>,
    /// Whether a value was set that no name shows.
    is_unnamed: bool,
    is_of_all: bool,
}

impl Spread<'_> {
    fn needs_telling(&self) -> bool {
        let mut seen = BTreeSet::new();
        self.holders.len() > 1 && (self.is_unnamed || self.holders.values().flatten().any(|who| !seen.insert(who)))
    }

    fn in_words(&self) -> String {
        let (mut shown, mut hidden) = (Vec::new(), Vec::new());
        for (value, who) in &self.holders {
            match value {
                Value::Shown(value) => shown.push(format!("{value} for {}", list(who, 4))),
                Value::Hidden(_) => hidden.push(list(who, 4)),
            }
        }
        hidden.sort();
        let labels = std::iter::once("one value").chain(std::iter::repeat("another"));
        let hidden = labels.zip(hidden).map(|(label, who)| format!("{label} for {who}"));
        Vec::from_iter(shown.into_iter().chain(hidden).take(6)).join("; ")
    }
}

/// What a later build is to be held against.
pub fn to_keep(cells: &[Held<'_>]) -> Vec<HarnessSetting> {
    let mut all: BTreeMap<_, BTreeMap<String, BTreeSet<SettingValue>>> = BTreeMap::new();
    for (cell, it) in cells.iter().flat_map(|cell| cell.conditions.iter().map(move |it| (cell, it))) {
        for (key, value) in it.values.iter().filter(|(_, value)| *value != DEFAULT) {
            let holder = it.prompt.clone().unwrap_or_else(|| format!("{} with {}", cell.tool, cell.model));
            let values = all
                .entry((format!("{}{key}", it.name), it.is_of_grading(), it.prompt.is_some(), it.is_of_all))
                .or_default();
            values.entry(holder).or_default().insert(match value {
                Value::Shown(text) => SettingValue::Shown(mask(text).into_owned()),
                Value::Hidden(digest) => SettingValue::withheld(*digest),
            });
        }
    }
    let setting = |((name, of_grading, by_prompt, of_all), values)| HarnessSetting {
        name,
        of_grading,
        by_prompt,
        of_all,
        values,
    };
    all.into_iter().map(setting).collect()
}

/// Compares tools under each model, or the models if there is one tool, as the gate does with fields.
pub fn differences<'t>(cells: &[Held<'_>]) -> Vec<Notice<'t>> {
    let one_tool = cells.iter().all(|cell| cell.tool == cells[0].tool);
    let one_model = cells.iter().all(|cell| cell.model == cells[0].model);
    let pairs = Vec::from_iter(cells.iter().map(|cell| format!("{} with {}", cell.tool, cell.model)));
    let mut keys: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for it in cells.iter().flat_map(|cell| &cell.conditions) {
        keys.entry((&it.name, it.concern)).or_default().extend(it.values.iter().map(|(key, _)| key.as_str()));
    }
    let mut all: BTreeMap<Compared<'_>, Spread<'_>> = BTreeMap::new();
    for (cell, pair) in cells.iter().zip(&pairs) {
        for it in &cell.conditions {
            let (within, holder) = match it.concern {
                Concern::Model => ([None, Some(&*cell.model)], &cell.tool),
                _ if one_tool => ([None, None], &cell.model),
                Concern::Tool => ([Some(&*cell.tool), None], &cell.model),
                Concern::Run => ([None, Some(&*cell.model)], &cell.tool),
                Concern::Grading | Concern::Part => ([None, None], if one_model { &cell.tool } else { pair }),
            };
            for &key in &keys[&(&it.name, it.concern)] {
                let value = it.values.iter().find(|(own, _)| own == key).map_or(&DEFAULT, |(_, value)| value);
                let is_named = it.shown_by.as_ref().is_some_and(|by| cell.named.contains(&format!("{by}{key}")))
                    || matches!(value, Value::Shown(text) if it.concern == Concern::Tool && **text == cell.model);
                let spread = all.entry(([&it.name, key], within, it.prompt.as_deref())).or_default();
                spread.holders.entry(value).or_default().insert(holder);
                spread.is_of_all = it.is_of_all;
                spread.is_unnamed |= !is_named && *value != DEFAULT;
            }
        }
    }
    let mut differing: Vec<_> = all.into_iter().filter(|(_, spread)| spread.needs_telling()).collect();
    differing.sort_by_cached_key(|((name, ..), _)| name.concat());
    let notice = |alike: &[(Compared<'_>, Spread<'_>)]| {
        let ((name, within, prompt), spread) = &alike[0];
        let [tool, model] = within.map(|id| id.map(|id| id.to_owned().into()));
        let place = match (prompt.filter(|_| !spread.is_of_all), alike.len()) {
            (None, _) => String::new(),
            (Some(prompt), 1) => format!(" on the prompt {prompt}"),
            (Some(prompt), prompts) => format!(" on {prompts} prompts, such as {prompt}"),
        };
        Notice::new(Code::SettingsDiffer, format!("`{}` differs{place} ({})", name.concat(), spread.in_words()))
            .about(Scope { tool, model, ..Scope::default() })
    };
    differing.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)).map(notice).collect()
}
