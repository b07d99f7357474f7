//! Guesses what tells one run from another: its tool, model, prompt and repeat.

use super::layout::Arrangement;
use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::sample::{Column, LIST_NAME, Sample, distinct};
use super::score;
use crate::domain::Field;
use crate::input::mapping::guess::synonyms;
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::{count, list, loose};

/// A column with more values than this is no setting of an experiment.
const SETTING_VALUES: usize = 12;
/// What may divide the prompts into sets that each number their own.
const PROMPT_SETS: [&str; 11] =
    ["task", "taskname", "dataset", "benchmark", "suite", "subset", "split", "subject", "category", "domain", "turn"];
/// How the key of an object starts that is about another arm than the runs beside it.
const OTHER_ARMS: [&str; 7] = ["baseline", "compar", "control", "reference", "previous", "other", "versus"];
const CHANGE_PATH: &str = "If it is something else, change `path`.";
const REPEAT_WORDS: [&str; 5] = ["run", "trial", "rep", "seed", "epoch"];
const MODEL_WORDS: [&str; 15] = [
    "gpt", "claude", "gemini", "llama", "mistral", "qwen", "deepseek", "sonnet", "haiku", "opus", "gemma", "model",
    "grok", "kimi", "glm",
];

/// What tells the runs apart.
pub struct Identity<'t> {
    /// The field that each level of the path gives, from the file's name upwards.
    pub captures: Vec<Option<Field>>,
    /// What the prompt's id is made of. It is empty if the path gives it, or nothing does.
    pub prompt: Vec<&'t Column>,
    /// With a row for each metric: what names it.
    pub metric: Option<&'t Column>,
}

/// The columns that could be the prompt's id: those with a known name, or else any other id.
pub fn prompt_ids(sample: &Sample) -> Vec<&Column> {
    let mut all = candidates(sample, Field::PromptId);
    let others = [Field::Tool, Field::Model, Field::Repeat].map(|field| candidates(sample, field)).concat();
    let is_id = |column: &&Column| {
        let key = &column.keys[column.keys.len() - 1];
        let is_named = ["_id", "Id", " ID", " id"].iter().any(|end| key.ends_with(end))
            || (column.keys.len() == 1 && ["name", "input", "idx", "index", "fixture"].contains(&&*column.name()));
        is_named && column.of_record && !others.iter().any(|other| other.is(column))
    };
    if all.iter().all(|column| column.values.len() == 1) {
        all.extend(sample.columns.iter().filter(is_id));
    }
    all.sort_by_key(|column| {
        let is_weak = column.values.len() == 1 || column.filled() * 2 < sample.files.len();
        is_weak && !is_own(Field::PromptId, column)
    });
    all
}

/// The likeliest column of prompt ids. One that differs in every row is more likely the record's own id.
pub fn prompt(sample: &Sample) -> Option<&Column> {
    let (all, rows) = (prompt_ids(sample), sample.rows());
    // Each prompt is asked about as often as the others, which does not hold for categories.
    let recurs = |column: &&&Column| {
        let mut times = vec![0_usize; column.values.len() + 1];
        rows.iter().for_each(|row| times[column.code(*row) as usize] += 1);
        let is_even = times[1..].iter().all(|seen| *seen == times[1]);
        (2..column.filled()).contains(&column.values.len())
            && (is_even || column.name().ends_with("id") || column.values.len() > SETTING_VALUES)
    };
    let own = all.iter().find(|column| is_own(Field::PromptId, column));
    own.or(all.iter().find(recurs)).or(all.first()).copied()
}

pub fn names_models<'n>(mut names: impl Iterator<Item = &'n String>) -> bool {
    names.all(|name| MODEL_WORDS.iter().any(|word| name.to_lowercase().contains(word)))
}

/// Whether the names are those of repeats, as `run-1` and `run-2` are.
pub fn names_repeats<'n>(mut names: impl Iterator<Item = &'n String>) -> bool {
    names.all(|name| {
        let word = loose(name.trim_end_matches(|c: char| c.is_ascii_digit()));
        REPEAT_WORDS.contains(&&*word) || word == "repeat"
    })
}

struct Key<'t> {
    rows: &'t [usize],
    columns: Vec<&'t Column>,
}

impl Key<'_> {
    fn runs(&self) -> usize {
        distinct(&self.columns, self.rows)
    }

    fn runs_with(&self, column: &Column) -> usize {
        distinct(&[&self.columns[..], &[column]].concat(), self.rows)
    }

    fn is_split_by(&self, column: &Column) -> bool {
        self.runs_with(column) > self.runs()
    }

    /// Whether every run has the same number of records, and more than one.
    fn is_even(&self) -> bool {
        let mut times = foldhash::HashMap::<Vec<u32>, usize>::default();
        for row in self.rows {
            *times.entry(self.columns.iter().map(|column| column.code(*row)).collect()).or_default() += 1;
        }
        times.len() < self.rows.len() && times.values().all(|seen| seen * times.len() == self.rows.len())
    }

    /// A stray duplicate is a fault to report, and no sign of a further field.
    fn is_enough(&self) -> bool {
        self.runs() * 100 >= self.rows.len() * 95
    }
}

pub fn guess<'t>(sample: &'t Sample, rows: &[usize], layout: &Arrangement, mapping: &mut Mapping) -> Identity<'t> {
    let levels = layout.levels(sample);
    let mut key = Key { rows, columns: Vec::new() };
    let prompt = prompt(sample);
    // What goes with the prompt, as its answer's `format` may, is not what is compared.
    let of_prompt = |column: &Column| {
        column.values.len() > 1 && prompt.is_some_and(|it| it.values.len() < rows.len() && column.follows(&[it], rows))
    };
    let [tool, mut model] = [Field::Tool, Field::Model].map(|field| {
        let mut all = candidates(sample, field);
        let labels = labels(sample, field, &all);
        all.extend(&labels);
        all.retain(|column| is_own(field, column) || !of_prompt(column));
        all.sort_by_key(|column| is_of_another_arm(column));
        let varies = |column: &Column| column.values.len() > 1 && !is_of_another_arm(column);
        let chosen = *all.iter().find(|column| is_own(field, column) || varies(column)).or(all.first())?;
        // Around the records, two names that never vary are still two answers.
        let is_rival = |other: &Column| {
            let is_as_likely = !chosen.of_record && (other.values.len() > 1 || chosen.values.len() == 1);
            !other.follows(&[chosen], rows)
                || (is_as_likely && rows.iter().any(|row| other.value(*row) != chosen.value(*row)))
        };
        all.retain(|other| is_rival(other));
        let guess = format!("{} is the {}", quoted(chosen), field.name());
        if !all.is_empty() && !is_own(field, chosen) {
            mapping.unsure(&all, format!("{guess}, and not {}", all_quoted(&all)), "If it is not, change `fields`.");
        } else if is_of_another_arm(chosen) || (varies(chosen) && labels.iter().any(|label| label.is(chosen))) {
            mapping.unsure(&[], guess, "If it is not, change `fields`.");
        }
        Some(chosen)
    });
    key.columns.extend([tool, model, prompt].into_iter().flatten());
    for column in [model, prompt].into_iter().flatten() {
        if let lacking @ 1.. = rows.iter().filter(|row| column.code(**row) == 0).count() {
            mapping.doubts.push(format!(
                "{} is absent from {}. If they are runs, supply it with `set` or `jq`. If not, end `jq` with `select({} != null)`.",
                quoted(column),
                count(lacking, "record"),
                column.jq()
            ));
        }
    }

    let mut captures = vec![None; levels.len()];
    for (depth, level) in levels.iter().enumerate() {
        let found = [(Field::Tool, tool), (Field::Model, model), (Field::PromptId, prompt)];
        let is_free = |field: &Field| {
            !captures.contains(&Some(*field)) && !found.iter().any(|(it, column)| it == field && column.is_some())
        };
        if let Some(field) = layout.stated(depth).filter(is_free) {
            captures[depth] = Some(field);
            mapping.guesses.push((field.name(), "the folder's name".to_owned()));
            key.columns.push(level);
        }
    }
    let files = Column::of(Vec::new(), sample.files.iter().map(usize::to_string));
    // With a file for each run, the path may name its prompt.
    let widest = levels.iter().enumerate().filter(|(depth, _)| captures[*depth].is_none());
    let widest = widest.max_by_key(|(_, level)| level.values.len()).filter(|(_, level)| level.values.len() > 1);
    let lacks_prompt = prompt.is_none() && !captures.contains(&Some(Field::PromptId));
    if let Some((depth, level)) = widest.filter(|_| lacks_prompt && files.values.len() == rows.len()) {
        captures[depth] = Some(Field::PromptId);
        mapping.guesses.push(("prompt_id", place(depth).to_owned()));
        mapping.unsure(&[], format!("{} ({}) is the prompt", place(depth), examples(level)), CHANGE_PATH);
        key.columns.push(level);
    }
    let has_prompt = prompt.is_some() || captures.contains(&Some(Field::PromptId));

    let metrics = named(sample, &["metric", "metricname", "metricidentifier", "criterion", "evaluator", "dimension"]);
    let metric = metrics.into_iter().find(|column| has_prompt && key.is_split_by(column));
    key.columns.extend(metric);
    let mut prompt_parts = Vec::from_iter(prompt);
    if let Some(id) = prompt {
        for set in named(sample, &PROMPT_SETS) {
            if set.filled() >= rows.len() && !key.is_enough() && key.is_split_by(set) {
                let guess = format!("the same {} is another prompt in each {}", quoted(id), quoted(set));
                mapping.unsure(&[set], guess, "If it is what you compare, map it to `tool` in `fields`.");
                prompt_parts.insert(if set.name() == "turn" { prompt_parts.len() } else { 0 }, set);
                key.columns.push(set);
            }
        }
    }
    let usable = |column: &&Column| {
        is_own(Field::Repeat, column) || (column.values.len() * 2 <= rows.len() && key.is_split_by(column))
    };
    let mut repeat = candidates(sample, Field::Repeat).into_iter().find(usable);
    let lists = named(sample, &[&loose(LIST_NAME)]);
    repeat = repeat.or(lists.into_iter().find(|column| names_repeats(column.values.iter())));
    let mut unrepeated = Key { rows, columns: key.columns.clone() };
    // A label that is new in every file would hide what else differs between the files.
    key.columns.extend(repeat.filter(|column| is_counter(column)));

    let mut parts: Vec<(String, String)> = tool.iter().map(|column| (quoted(column), column.jq())).collect();
    let mut sole = tool;
    // What one launch of the harness wrote, as far as that can be told.
    let launch: Vec<&Column> = [Some(&files), repeat].into_iter().flatten().collect();
    let launches = distinct(&launch, rows);
    // With a file for each run every field looks like a setting, so a folder that names models goes first.
    let of_models = |depth: &usize| {
        let level = &levels[*depth];
        let splits = key.is_split_by(level) || (!is_numbered(level) && unrepeated.is_split_by(level));
        captures[*depth].is_none() && names_models(level.values.iter()) && splits
    };
    let lacks_model = model.is_none() && !captures.contains(&Some(Field::Model));
    if let Some(depth) = (1..levels.len()).rev().find(of_models).filter(|_| lacks_model && launches == rows.len()) {
        captures[depth] = Some(Field::Model);
        mapping.guesses.push(("model", place(depth).to_owned()));
        key.columns.push(&levels[depth]);
        unrepeated.columns.push(&levels[depth]);
    }
    // What the tool is made of.
    let mut arm = Vec::from_iter(tool);
    for column in &sample.columns {
        let values = distinct(&[column], rows);
        let is_repeat = repeat.is_some_and(|repeat| std::ptr::eq(repeat, column));
        if !has_prompt || is_repeat || !(2..=SETTING_VALUES).contains(&values) || is_outcome(sample, column) {
            continue;
        }
        let is_setting = values < launches && distinct(&[&launch[..], &[column]].concat(), rows) == launches;
        if key.is_enough() {
            if is_setting && unrepeated.is_split_by(column) {
                let guess = format!("{} differs between repeats, which still count together", quoted(column));
                mapping.unsure(&[column], guess, "If it is what you compare, make it part of the tool.");
            }
            continue;
        }
        let labelled = Key { rows, columns: key.columns.iter().copied().chain(repeat).collect() };
        // One that some records lack may have been added later, so it must tell every run apart.
        let needed = if column.filled() >= rows.len() { 95 } else { 100 };
        let completes = !labelled.is_enough()
            && labelled.runs_with(column) * 100 >= rows.len() * needed
            && rows.len() >= 2 * values;
        // Every prompt is asked under each of its values.
        let crosses = values * labelled.runs() == labelled.runs_with(column) && !labelled.is_enough();
        if !(completes || crosses || (is_setting && key.is_split_by(column))) {
            continue;
        }
        unrepeated.columns.push(column);
        key.columns.push(column);
        if repeat.is_none() && is_counter(column) {
            repeat = Some(column);
            continue;
        }
        let lacks_model = model.is_none() && !captures.contains(&Some(Field::Model));
        if lacks_model && column.filled() >= rows.len() && holds_models(column) {
            mapping.unsure(&[], format!("{} is the model", quoted(column)), "If it is not, change `fields`.");
            model = Some(column);
            continue;
        }
        arm.push(column);
        if !column.values.iter().any(|name| super::frozen::is_baseline(name)) {
            let guess = format!("runs that differ in {} are of different tools", quoted(column));
            mapping.unsure(
                &[],
                guess,
                "If they are repeats of one tool, or other prompts, map it to `repeat` or add it to `prompt_id`.",
            );
        }
        mapping.considered.insert(column.keys.clone());
        let label = Json::from(format!("{}=", column.keys.last().map_or("", String::as_str))).to_text();
        sole = parts.is_empty().then_some(column).filter(|column| {
            column.numbers().is_none()
                && rows.iter().all(|&row| column.value(row).is_some_and(|value| !value.starts_with('[')))
        });
        parts.push((
            quoted(column),
            match column.numbers() {
                Some(_) => format!("({} | select(. != null) | {label} + tostring)", column.jq()),
                None => column.jq(),
            },
        ));
    }

    for (depth, level) in levels.iter().enumerate().rev() {
        if !has_prompt || captures[depth].is_some() {
            continue;
        }
        let free = |field: Field| !captures.contains(&Some(field));
        let numbered = is_numbered(level);
        let (lacks_tool, lacks_model) = (parts.is_empty() && free(Field::Tool), model.is_none() && free(Field::Model));
        if key.is_enough() || !key.is_split_by(level) || (numbered && repeat.is_some_and(|repeat| !is_counter(repeat)))
        {
            continue;
        }
        let names_models = names_models(level.values.iter());
        let repeats = repeat.is_none() && free(Field::Repeat);
        captures[depth] = match () {
            _ if lacks_model && names_models => Some(Field::Model),
            _ if repeats && numbered => Some(Field::Repeat),
            _ if lacks_tool => Some(Field::Tool),
            _ if lacks_model => Some(Field::Model),
            _ if repeats && depth == 0 => Some(Field::Repeat),
            _ => None,
        };
        let (place, examples) = (place(depth), examples(level));
        match captures[depth] {
            Some(field) => {
                mapping.guesses.push((field.name(), place.to_owned()));
                let says_so = match field {
                    Field::Model => names_models,
                    Field::Repeat => names_repeats(level.values.iter()),
                    _ => level.values.iter().any(|name| super::frozen::is_baseline(name)),
                };
                if !says_so {
                    mapping.unsure(&[], format!("{place} ({examples}) is the {}", field.name()), CHANGE_PATH);
                }
            }
            None if parts.is_empty() => continue,
            None => {
                let guess = format!("runs that differ in {place} ({examples}) are of different tools");
                mapping.unsure(&[], guess, "If they are repeats, take it out of `jq`.");
                parts.push((place.to_owned(), format!("($path | split(\"/\") | .[-{}])", depth + 1)));
                sole = None;
            }
        }
        arm.extend(captures[depth].is_none().then_some(level));
        key.columns.push(level);
    }
    if has_prompt && model.is_none() && !captures.contains(&Some(Field::Model)) {
        let captured = |field| levels.iter().zip(&captures).filter(move |(_, it)| **it == field).map(|(it, _)| it);
        arm.extend(captured(Some(Field::Tool)));
        let repeat = repeat.or(captured(Some(Field::Repeat)).next());
        question_one_model(sample, &Key { rows, columns: arm }, [prompt, repeat], captured(None), mapping);
    }

    if let Some(column) = sole {
        mapping.take(Field::Tool, column);
    } else if !parts.is_empty() {
        let (names, filters): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let joined = format!("[{}] | flatten | map(select(. != null) | tostring) | join(\" + \")", filters.join(", "));
        mapping.jq.push(format!(".tool = ({joined} | if . == \"\" then \"default\" else . end)"));
        mapping.guess(Field::Tool, &Vec::from_iter(tool), list(names, 5));
    } else if !captures.contains(&Some(Field::Tool)) {
        mapping.set.push((Field::Tool, "default"));
        mapping.doubts.push(
            "No field names the tool, so all runs count as one tool. Name it in `set`, or map it in `fields`.".into(),
        );
    }
    match model {
        Some(column) => mapping.take(Field::Model, column),
        None if captures.contains(&Some(Field::Model)) => {}
        None => {
            mapping.set.push((Field::Model, "unknown"));
            mapping.doubts.push(
                "No field names the model, so all runs count as one model. Name it in `set`, or map it in `fields`."
                    .into(),
            );
        }
    }
    match prompt_parts[..] {
        [] => {}
        [column] => mapping.take(Field::PromptId, column),
        _ => {
            mapping.fields.push(("prompt_id".to_owned(), prompt_parts.iter().map(|part| part.path()).collect()));
            mapping.guess(Field::PromptId, &prompt_parts, all_quoted(&prompt_parts));
        }
    }
    if let Some(id) = prompt.filter(|id| !is_own(Field::PromptId, id)) {
        question_the_prompt(sample, id, &key, mapping);
    }
    if let Some(column) = repeat.filter(|column| !is_own(Field::Repeat, column)) {
        let name = column.name();
        let says_so = REPEAT_WORDS.iter().any(|word| name.starts_with(word)) && (is_counter(column) || name == "seed");
        if !says_so && !names_repeats(column.values.iter()) {
            let guess = format!("runs that differ in {} are repeats, and count together", quoted(column));
            let advice = "If it is a setting or a version, make it part of the tool. If they are retries, take `repeat` out of `fields` and add `retries = \"replace-failed\"`.";
            mapping.unsure(&[column], guess, advice);
        }
    }
    repeat.iter().for_each(|column| mapping.take(Field::Repeat, column));
    let from_one = |column: &Column| is_counter(column) && !column.values.iter().any(|value| value == "0");
    let named = levels.iter().zip(&captures).filter(|(_, it)| matches!(it, Some(Field::Tool | Field::Model)));
    let cell = Vec::from_iter(named.map(|(level, _)| level).chain(tool).chain(model));
    // As when one model has runs 1 to 10, and the next 11 to 20.
    let counts_on = |column: &Column| {
        !is_own(Field::Repeat, column) && cell.iter().any(|it| it.values.len() > 1 && it.follows(&[column], rows))
    };
    if captures.contains(&Some(Field::Repeat)) || repeat.is_some_and(|column| !from_one(column) || counts_on(column)) {
        mapping.keys.push(("number_repeats", true.into()));
    }
    key.columns.extend(repeat);
    let is_numbered = repeat.is_some() || captures.contains(&Some(Field::Repeat));
    if has_prompt && !is_numbered && metric.is_none() && key.is_even() {
        mapping.keys.push(("number_repeats", "per-prompt".into()));
        let guess = format!("the {} records of each tool, model and prompt are repeats", rows.len() / key.runs());
        mapping.unsure(
            &[],
            guess,
            "If something else tells them apart, map it in `fields` and remove `number_repeats`.",
        );
    } else if has_prompt && !key.is_enough() {
        mapping.doubts.push(format!(
            "Nothing was found that tells {} from others of the same tool, model and prompt. In `fields`, map `repeat`, or list in `prompt_id` all that makes a prompt. If they are retries, add `retries = \"replace-failed\"`.",
            count(rows.len() - key.runs(), "record")
        ));
    }
    if !has_prompt {
        let seen = list(sample.columns.iter().map(|column| format!("`{}`", excerpt(&column.path(), 50))), 30);
        let doubt = format!(
            "No field looks like the prompt's id. Add `prompt_id = \"...\"` to `fields`; the fields seen are {seen}."
        );
        mapping.doubt(&Vec::from_iter(sample.columns.iter().take(30)), doubt);
    }
    Identity { captures, prompt: prompt_parts, metric }
}

/// Fields such as `config_id` and `server.name`, which name what `config` or `server` would, and are not `known`.
fn labels<'t>(sample: &'t Sample, field: Field, known: &[&Column]) -> Vec<&'t Column> {
    let is_label = |column: &&Column| {
        let path = loose(&column.path());
        let stem = path.strip_suffix("name").or(path.strip_suffix("id"));
        stem.is_some_and(|stem| synonyms(field).contains(&stem))
            && column.values.len() <= SETTING_VALUES.min(column.filled() / 2)
            && !known.iter().any(|other| other.is(column))
    };
    sample.columns.iter().filter(is_label).collect()
}

/// Whether it lies around the records, under a key such as `baseline`.
fn is_of_another_arm(column: &Column) -> bool {
    let is_arm =
        |key: &String| super::frozen::is_baseline(key) || OTHER_ARMS.iter().any(|start| loose(key).starts_with(start));
    !column.of_record && column.keys[..column.keys.len() - 1].iter().any(is_arm)
}

fn holds_models(column: &Column) -> bool {
    let is_name = |value: &String| value.len() <= 60 && !value.starts_with('[');
    names_models(column.values.iter()) && column.values.iter().all(is_name) && !column.is_scorers()
}

/// With no model found, asks about every field or unused part of the path that may tell one tool's models apart.
fn question_one_model<'t>(
    sample: &Sample,
    arm: &Key<'_>,
    [prompt, repeat]: [Option<&Column>; 2],
    levels: impl Iterator<Item = &'t Column>,
    mapping: &mut Mapping,
) {
    let rows = arm.rows;
    let may_be_models = |level: &&Column| {
        let goes_with = |it: &Column| level.follows(&[&arm.columns[..], &[it]].concat(), rows);
        let is_explained = level.values.len() == rows.len()
            || names_repeats(level.values.iter())
            || repeat.is_some_and(|repeat| is_counter(repeat) && goes_with(repeat))
            || prompt.is_some_and(|prompt| prompt.values.len() < rows.len() && goes_with(prompt));
        arm.is_split_by(level) && (!is_explained || names_models(level.values.iter()))
    };
    if let Some(level) = levels.filter(may_be_models).last() {
        let guess = format!("every file holds runs of the same model, though paths differ in {}", examples(level));
        mapping.unsure(
            &[],
            guess,
            "If not, put `{model}` in `path`, take `model` out of `set`, and run `bench-report init --freeze`.",
        );
    }
    let fields = sample.columns.iter().filter(|it| it.values.len() > 1 && holds_models(it) && arm.is_split_by(it));
    let fields = Vec::from_iter(fields);
    if !fields.is_empty() {
        let guess = format!("runs that differ in {} are of the same model", all_quoted(&fields));
        mapping.unsure(
            &fields,
            guess,
            "If not, map `model` in `fields`, take it out of `set`, and run `bench-report init --freeze`.",
        );
    }
}

/// Two ids give two values of n, unless the other is only each record's own, or a set of prompts that recur.
fn question_the_prompt(sample: &Sample, id: &Column, key: &Key<'_>, mapping: &mut Mapping) {
    let is_unique = |column: &Column| column.values.len() == key.rows.len();
    let mut others = prompt_ids(sample);
    others.retain(|other| {
        let is_used = key.columns.iter().any(|used| used.is(other));
        let gives_another_n = match is_unique(id) {
            true => (2..key.rows.len()).contains(&other.values.len()),
            false => !key.is_enough() && !other.follows(&[id], key.rows),
        };
        !is_used && gives_another_n
    });
    if !others.is_empty() {
        let guess = format!("{} is the prompt, and not {}", quoted(id), all_quoted(&others));
        mapping.unsure(&others, guess, "If it is not, change `prompt_id` in `fields`.");
    }
}

/// Asks about the repeats that a path names, unless the names say what they are or differ in digits alone.
pub fn question_repeats(names: &Column, in_file_name: bool, mapping: &mut Mapping) {
    if !names_repeats(names.values.iter()) && !is_numbered(names) {
        let place = place(usize::from(!in_file_name));
        mapping.unsure(&[], format!("{place} ({}) is the repeat", examples(names)), CHANGE_PATH);
    }
}

fn place(depth: usize) -> &'static str {
    if depth == 0 { "the file's name" } else { "the folder's name" }
}

fn examples(level: &Column) -> String {
    list(level.values.iter().map(|value| excerpt(value, 30)), 2)
}

/// Whether the values count up from 0 or 1.
fn is_counter(column: &Column) -> bool {
    let numbers: Option<Vec<usize>> = column.values.iter().map(|value| value.trim().parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.iter().all(|number| *number <= numbers.len()))
}

/// Whether the names differ in their digits alone, as `run-1` and `run-2` do.
fn is_numbered(column: &Column) -> bool {
    let letters = |name: &String| name.replace(|c: char| c.is_ascii_digit(), "");
    column.values.iter().all(|name| letters(name) == letters(&column.values[0]))
}

/// What a run measured can never say which run it is.
fn is_outcome(sample: &Sample, column: &Column) -> bool {
    let name = column.name();
    let fields = [Field::Score, Field::Status, Field::Error, Field::Output, Field::Type, Field::Cold];
    ["time", "latency", "duration", "tokens", "cost", "date", "score", "answer"].iter().any(|word| name.contains(word))
        || column.keys[0] == "scores"
        || score::is_named_so(column)
        || fields.into_iter().flat_map(|field| candidates(sample, field)).any(|other| std::ptr::eq(other, column))
}
