//! Guesses what tells one run from another: its tool, model, prompt and repeat.

use super::layout::Layout;
use super::mapping::{Mapping, candidates, is_own, quoted};
use super::sample::{Column, Sample, distinct};
use crate::domain::Field;
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::{count, list};

/// A column with more values than this is no setting of an experiment.
const SETTING_VALUES: usize = 12;
const MODEL_WORDS: [&str; 12] =
    ["gpt", "claude", "gemini", "llama", "mistral", "qwen", "deepseek", "sonnet", "haiku", "opus", "gemma", "model"];

/// The likeliest column of prompt ids. One that differs in every row is more likely the record's own id.
pub fn prompt(sample: &Sample) -> Option<&Column> {
    let all = candidates(sample, Field::PromptId);
    let recurs = |column: &&&Column| is_own(Field::PromptId, column) || column.values.len() < sample.files.len();
    all.iter().find(recurs).or(all.first()).copied()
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

    /// A stray duplicate is a fault to report, and no sign of a further field.
    fn is_enough(&self) -> bool {
        self.runs() * 100 >= self.rows.len() * 95
    }
}

/// Returns the field that each level of the path gives, from the file's name upwards.
pub fn guess(sample: &Sample, rows: &[usize], layout: &Layout, mapping: &mut Mapping) -> Vec<Option<Field>> {
    let levels = layout.levels(sample);
    let mut key = Key { rows, columns: Vec::new() };
    let [tool, model] = [Field::Tool, Field::Model].map(|field| {
        let all = candidates(sample, field);
        all.iter().find(|column| is_own(field, column) || column.values.len() > 1).or(all.first()).copied()
    });
    let prompt = prompt(sample);
    for (field, column) in [(Field::Tool, tool), (Field::Model, model), (Field::PromptId, prompt)] {
        let Some(chosen) = column else { continue };
        let differs = |other: &&Column| {
            let both = distinct(&[chosen, other], rows);
            other.values.len() > 1 && (both != distinct(&[chosen], rows) || both != distinct(&[other], rows))
        };
        mapping.rivals(field, chosen, &candidates(sample, field).into_iter().filter(differs).collect::<Vec<_>>());
        key.columns.push(chosen);
    }
    let usable = |column: &&Column| {
        is_own(Field::Repeat, column) || (column.values.len() * 2 <= rows.len() && key.is_split_by(column))
    };
    let mut repeat = candidates(sample, Field::Repeat).into_iter().find(usable);
    let mut unrepeated = Key { rows, columns: key.columns.clone() };
    // A label that is new in every file would hide what else differs between the files.
    key.columns.extend(repeat.filter(|column| is_counter(column)));

    let mut parts: Vec<(String, String)> = tool.iter().map(|column| (quoted(column), column.jq())).collect();
    let mut sole = tool;
    let files = Column::of(Vec::new(), sample.files.iter().map(usize::to_string));
    // What one launch of the harness wrote, as far as that can be told.
    let launch: Vec<&Column> = [Some(&files), repeat].into_iter().flatten().collect();
    let launches = distinct(&launch, rows);
    for column in &sample.columns {
        let values = distinct(&[column], rows);
        let is_repeat = repeat.is_some_and(|repeat| std::ptr::eq(repeat, column));
        if prompt.is_none() || is_repeat || !(2..=SETTING_VALUES).contains(&values) || is_outcome(sample, column) {
            continue;
        }
        let is_setting = values < launches && distinct(&[&launch[..], &[column]].concat(), rows) == launches;
        if key.is_enough() {
            if is_setting && unrepeated.is_split_by(column) {
                mapping.doubt(&[column], format!("{} differs between repeats that are counted together. If it is what you compare, make it part of the tool.", quoted(column)));
            }
            continue;
        }
        let labelled = Key { rows, columns: key.columns.iter().copied().chain(repeat).collect() };
        let completes = !labelled.is_enough() && labelled.runs_with(column) == rows.len() && rows.len() >= 2 * values;
        if !(completes || (is_setting && key.is_split_by(column))) {
            continue;
        }
        unrepeated.columns.push(column);
        key.columns.push(column);
        if repeat.is_none() && is_counter(column) {
            mapping.doubt(
                &[column],
                format!("{} is taken for the repeat. If it is a setting, make it part of the tool.", quoted(column)),
            );
            repeat = Some(column);
            continue;
        }
        mapping.doubt(&[column], format!(
            "Runs that are otherwise alike differ in {}, so it names the tool{}. If they are repeats of one tool, take it out.",
            quoted(column),
            if parts.is_empty() { "" } else { " too" }
        ));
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

    let mut captures = vec![None; levels.len()];
    for (depth, level) in levels.iter().enumerate().rev() {
        if prompt.is_none() {
            break;
        }
        let free = |field: Field| !captures.contains(&Some(field));
        let numbered = is_numbered(level);
        let (lacks_tool, lacks_model) = (parts.is_empty() && free(Field::Tool), model.is_none() && free(Field::Model));
        if key.is_enough() || !key.is_split_by(level) || (numbered && repeat.is_some_and(|repeat| !is_counter(repeat)))
        {
            continue;
        }
        let names_models =
            level.values.iter().all(|name| MODEL_WORDS.iter().any(|word| name.to_lowercase().contains(word)));
        let repeats = repeat.is_none() && free(Field::Repeat);
        captures[depth] = match () {
            _ if lacks_model && names_models => Some(Field::Model),
            _ if repeats && numbered => Some(Field::Repeat),
            _ if lacks_tool => Some(Field::Tool),
            _ if lacks_model => Some(Field::Model),
            _ if repeats && depth == 0 => Some(Field::Repeat),
            _ => None,
        };
        let place = if depth == 0 { "the file's name" } else { "the folder's name" };
        let examples = list(level.values.iter().map(|value| excerpt(value, 30)), 2);
        match captures[depth] {
            Some(field) => {
                mapping.guesses.push((field.name(), place.to_owned()));
                mapping.doubts.push(format!("Files hold the same runs, so {place} ({examples}) is taken for the {}. Change `path` if it is something else.", field.name()));
            }
            None if parts.is_empty() => continue,
            None => {
                mapping.doubts.push(format!("Runs that are otherwise alike differ in {place} ({examples}), so it names the tool too. If they are repeats, take it out."));
                parts.push((place.to_owned(), format!("($path | split(\"/\") | .[-{}])", depth + 1)));
                sole = None;
            }
        }
        key.columns.push(level);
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
    prompt.iter().for_each(|column| mapping.take(Field::PromptId, column));
    repeat.iter().for_each(|column| mapping.take(Field::Repeat, column));
    let from_one = |column: &Column| is_counter(column) && !column.values.iter().any(|value| value == "0");
    if captures.contains(&Some(Field::Repeat)) || repeat.is_some_and(|column| !from_one(column)) {
        mapping.keys.push(("number_repeats", true.into()));
    }
    key.columns.extend(repeat);
    if prompt.is_some() && !key.is_enough() {
        mapping.doubts.push(format!(
            "Nothing was found that tells {} from others of the same tool, model and prompt. Map `repeat` in `fields`; if they are retries, add `retries = \"replace-failed\"`.",
            count(rows.len() - key.runs(), "record")
        ));
    }
    captures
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
        || fields.into_iter().flat_map(|field| candidates(sample, field)).any(|other| std::ptr::eq(other, column))
}
