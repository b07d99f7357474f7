//! Folders such as `status=timeout`, in which pandas, Polars and DuckDB keep a column that they leave out of the files.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;

use super::found::Found;
use crate::config::{Source, Target};
use crate::domain::{Field, Status, ValueKind};

/// How those programs write a missing value.
const NULLS: [&str; 3] = ["__HIVE_DEFAULT_PARTITION__", "NULL", ""];

/// Adds to each file's captures the folders that bear on a figure: those that tell runs apart, or say that they failed.
pub fn capture(files: &mut [Found], source: &Source) {
    let folders: Vec<_> = files.iter().map(|file| unread(file, source)).collect();
    let mut values: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (file, folders) in files.iter().zip(&folders) {
        for (&field, value) in folders {
            values.entry((field, owner(field, file))).or_default().insert(value);
        }
    }
    let varying: BTreeSet<Field> =
        values.iter().filter(|(_, all)| all.len() > 1).map(|((field, _), _)| *field).collect();
    for (file, folders) in files.iter_mut().zip(folders) {
        let given = folders.into_iter().filter_map(|(field, value)| Some((field, value?)));
        let bearing = given.filter(|(field, value)| varying.contains(field) || is_failure(*field, value));
        file.captures.extend(bearing.map(|(field, value)| (Target { field, metric: None }, value.into())));
    }
}

/// The fields that a file's folders give, and that the source does not read in a way of its own.
fn unread(file: &Found, source: &Source) -> BTreeMap<Field, Option<String>> {
    let partition = |folder: &str| {
        let (key, value) = folder.split_once('=')?;
        let field = Field::named(key).filter(|field| counts(*field))?;
        let targets = file.captures.iter().chain(&source.set).map(|(target, _)| target);
        let is_read = targets.chain(source.fields.iter().map(|(target, _)| target)).any(|target| target.field == field)
            || is_captured(key, &source.path)
            || (field == Field::Repeat && (source.number_repeats || source.per_prompt));
        let value = (!NULLS.contains(&value)).then(|| percent_decode_str(value).decode_utf8_lossy().into_owned());
        (!is_read).then_some((field, value))
    };
    file.shown.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/')).filter_map(partition).collect()
}

/// As in `temperature={tool}`, but not in the choice `status={ok,timeout}`.
fn is_captured(key: &str, pattern: &str) -> bool {
    let braced = |folder: &'_ str| Some(folder.strip_prefix(key)?.strip_prefix("={")?.strip_suffix('}')?.to_owned());
    pattern.split(['/', '\\']).filter_map(braced).any(|name| Target::parse(&name).is_ok())
}

/// Whether it decides where or how a run counts. A category or a text only describes it.
fn counts(field: Field) -> bool {
    use Field::{Cached, Error, Judge, JudgeError, Model, PromptId, Repeat, Score, Tool};
    matches!(field, Tool | Model | PromptId | Repeat | Field::Status | Error | Score | Judge | JudgeError | Cached)
        || matches!(field.kind(), ValueKind::Amount | ValueKind::Count | ValueKind::Flag)
        || Field::SETTINGS.contains(&field)
}

/// The model or tool that a version belongs to, if the path names it. Two of them may well differ in it.
fn owner(field: Field, file: &Found) -> Option<String> {
    let owner = match field {
        Field::ModelVersion => Field::Model,
        Field::ToolVersion => Field::Tool,
        _ => return None,
    };
    file.captures.iter().find(|(target, _)| target.field == owner)?.1.as_str().map(String::from)
}

fn is_failure(field: Field, value: &str) -> bool {
    match field {
        Field::Status => Status::parse(value).is_some_and(|status| status != Status::Ok),
        _ => matches!(field, Field::Error | Field::JudgeError),
    }
}
