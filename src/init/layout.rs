//! Where the files of results lie, and the `path` that names them.

use std::collections::BTreeSet;
use std::path::Path;

use super::sample::{Sample, SampledField};
use crate::domain::Field;
use crate::input::Found;
use crate::input::mapping::guess::synonyms;
use crate::text::{loose, paths};

/// More files than this are not given a source each.
const LISTED_FILES: usize = 12;

#[rustfmt::skip]
const EXTENSIONS: [&str; 20] = [
    ".jsonl.gz", ".json.gz", ".csv.gz", ".jsonl.zst", ".json.zst", ".csv.zst", ".jsonl.zstd", ".jsonl", ".ndjson",
    ".json", ".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods",
];

/// The field that a folder such as `tool=a` names.
fn partition(folder: &str) -> Option<Field> {
    let key = loose(folder.split_once('=')?.0);
    let names = |field: &Field| loose(field.name()) == key || synonyms(*field).contains(&key.as_str());
    [Field::Tool, Field::Model, Field::PromptId, Field::Repeat].into_iter().find(names)
}

pub struct Arrangement {
    /// The way from the config to the folder that holds every file.
    base: Vec<String>,
    /// The way on to each file.
    files: Vec<Vec<String>>,
    /// With its dot, if all have the same.
    extension: String,
    /// The names of the files that hold no results and lie among them.
    strays: Vec<String>,
    /// Whether a folder was named, so that more files may come.
    grows: bool,
    /// The way to that folder, if it holds results alone.
    folder: Option<String>,
}

impl Arrangement {
    pub fn new(results: &Path, files: &[Found], others: &[Found], config_dir: &Path) -> Self {
        let way = |file: &Found| -> Vec<String> {
            // A link keeps its own name and place.
            let folder = paths::relative(file.path.parent().unwrap_or(Path::new("")), config_dir);
            folder
                .split('/')
                .filter(|part| !part.is_empty())
                .map(String::from)
                .chain([paths::name_of(&file.path)])
                .collect()
        };
        let ways: Vec<Vec<String>> = files.iter().map(way).collect();
        let shared = |way: &Vec<String>| way[..way.len() - 1].iter().zip(&ways[0]).take_while(|(a, b)| a == b).count();
        let base = &ways[0][..ways.iter().map(shared).min().unwrap_or(0)];
        let base: Vec<String> = base.iter().take_while(|part| partition(part).is_none()).cloned().collect();
        let extension = EXTENSIONS
            .into_iter()
            .find(|extension| ways.iter().all(|way| way[way.len() - 1].ends_with(extension)))
            .unwrap_or_default();
        let depths = BTreeSet::from_iter(ways.iter().map(Vec::len));
        // Results at several depths get `**`.
        let is_deep_enough = |depth: usize| {
            depths.contains(&depth) || (depths.len() > 1 && depths.first().is_some_and(|it| *it < depth))
        };
        let is_among = |way: &Vec<String>| {
            way.starts_with(&base) && is_deep_enough(way.len()) && way[way.len() - 1].ends_with(extension)
        };
        let strays = BTreeSet::from_iter(others.iter().map(way).filter(is_among).filter_map(|mut way| way.pop()));
        Self {
            files: ways.iter().map(|way| way[base.len()..].to_vec()).collect(),
            base,
            extension: extension.to_owned(),
            strays: strays.into_iter().collect(),
            grows: results.is_dir(),
            folder: (results.is_dir()
                && others.is_empty()
                && !paths::resolve(config_dir).starts_with(paths::resolve(results)))
            .then(|| paths::relative(results, config_dir)),
        }
    }

    fn depth(&self) -> usize {
        self.files.iter().map(Vec::len).min().unwrap_or(1)
    }

    fn name(&self, file: usize, up: usize) -> &str {
        &self.files[file][self.files[file].len() - 1 - up]
    }

    /// The start, such as `tool=`, that every name has at this level.
    fn key(&self, up: usize) -> &str {
        let key = self.name(0, up).split_inclusive('=').next().filter(|key| key.ends_with('='));
        key.filter(|key| (0..self.files.len()).all(|file| self.name(file, up).starts_with(key))).unwrap_or_default()
    }

    /// The field that the names at this level say they are.
    pub fn stated(&self, up: usize) -> Option<Field> {
        partition(self.key(up))
    }

    /// Each row's file name, its folder's name, and so on upwards.
    pub fn levels(&self, sample: &Sample) -> Vec<SampledField> {
        let level = |up: usize| {
            let key = self.key(up).len();
            let name = |&file: &usize| {
                let name = &self.name(file, up)[key..];
                name.strip_suffix(&self.extension).filter(|_| up == 0).unwrap_or(name).to_owned()
            };
            SampledField::of(Vec::new(), sample.files.iter().map(name))
        };
        (0..self.depth()).map(level).collect()
    }

    fn lists_files(&self, captures: &[Option<Field>]) -> bool {
        captures.iter().all(Option::is_none)
            && (!self.grows || (!self.strays.is_empty() && self.files.len() <= LISTED_FILES))
    }

    /// The names of the files that `paths` takes in, though they hold no results.
    pub fn strays(&self, captures: &[Option<Field>]) -> &[String] {
        if self.lists_files(captures) { &[] } else { &self.strays }
    }

    /// The sources' paths. `captures` goes with `levels`.
    pub fn paths(&self, captures: &[Option<Field>]) -> Vec<String> {
        let captured = captures.iter().any(Option::is_some);
        if !captured && let Some(folder) = self.folder.as_ref() {
            return vec![folder.clone()];
        } else if self.lists_files(captures) {
            return self.files.iter().map(|way| [&self.base[..], way].concat().join("/")).collect();
        } else if !captured && self.extension.is_empty() {
            return vec![if self.base.is_empty() { ".".to_owned() } else { self.base.join("/") }];
        }
        let literal = |c: char| if "*?[{".contains(c) { format!("[{c}]") } else { c.to_string() };
        let mut parts: Vec<String> = self.base.iter().map(|part| part.chars().map(literal).collect()).collect();
        if self.files.iter().any(|way| way.len() > self.depth()) {
            parts.push("**".to_owned());
        }
        parts.extend(captures.iter().enumerate().rev().map(|(up, field)| match field {
            Some(field) => format!("{}{{{}}}", String::from_iter(self.key(up).chars().map(literal)), field.name()),
            None => "*".to_owned(),
        }));
        vec![parts.join("/") + &self.extension]
    }
}
