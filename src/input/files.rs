//! Finds the files and folders that a source's `path` names.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::head::Head;
use super::pattern::{Captures, Pattern};
use crate::config::{Config, Source};
use crate::error::{Fatal, Result};
use crate::text::{natural_cmp, paths};

/// What a folder named as a source is searched for.
const DATA_EXTENSIONS: [&str; 7] = ["json", "jsonl", "ndjson", "csv", "tsv", "gz", "eval"];
/// These can start as records do.
const NOT_DATA_EXTENSIONS: [&str; 12] =
    ["bak", "orig", "old", "tmp", "log", "lock", "ipynb", "map", "md", "toml", "yaml", "yml"];
const NOT_DATA_NAMES: [&str; 7] = ["LICENSE", "LICENCE", "COPYING", "NOTICE", "README", "Makefile", "Dockerfile"];
/// What a build writes, at the top of its output folder.
const OUTPUTS: [&str; 7] =
    ["summary.md", "summary.json", "report.md", "report.html", "methodology.md", "charts", "tables"];

#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    /// As findings and tables name it: never absolute.
    pub shown: String,
    pub captures: Captures,
}

/// Files, in natural order. One that cannot be reached is listed too, so that reading it fails aloud.
pub fn find(config: &Config, source: &Source) -> Result<Vec<Found>> {
    let named = config.dir.join(&source.path);
    if named.is_file() {
        return Ok(vec![literal(config, source)]);
    }
    let mut found = match named.is_dir() {
        true => walk(config, Path::new(&source.path), &compile(config, source, "**")?, &|path| {
            !path.is_dir() && is_data(path)
        }),
        false if Pattern::has_wildcard(&source.path) => {
            let pattern = compile(config, source, &source.path)?;
            walk(config, &pattern.base, &pattern, &|path| !path.is_dir())
        }
        false => Vec::new(),
    };
    let keys = config.sources.iter().filter_map(|source| source.key.as_ref());
    for own in config.own_files.iter().chain(keys).map(|own| paths::resolve(own)) {
        found.retain(|file| file.path.file_name() != own.file_name() || paths::resolve(&file.path) != own);
    }
    Ok(found)
}

/// Under another extension, such as the `.4-nano` of a model's name, it goes by content.
fn is_data(path: &Path) -> bool {
    let named = |names: &[&str], part: Option<&std::ffi::OsStr>| {
        part.is_some_and(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    };
    match path.extension() {
        None => !named(&NOT_DATA_NAMES, path.file_name()),
        extension if named(&DATA_EXTENSIONS, extension) => true,
        extension => !named(&NOT_DATA_EXTENSIONS, extension) && Head::of(path).starts_with_a_record(),
    }
}

/// Folders that pass `wanted`, in natural order.
pub fn find_folders(config: &Config, source: &Source, wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<Found>> {
    let named = config.dir.join(&source.path);
    if named.exists() || !Pattern::has_wildcard(&source.path) {
        return Ok(Vec::from_iter(wanted(&named).then(|| literal(config, source))));
    }
    let pattern = compile(config, source, &source.path)?;
    let mut found = walk(config, &pattern.base, &pattern, &|path| path.is_dir() && wanted(path));
    found.retain(|folder| wanted(&folder.path));
    Ok(found)
}

fn compile(config: &Config, source: &Source, pattern: &str) -> Result<Pattern> {
    Pattern::new(pattern).map_err(|cause| {
        Fatal::new(
            format!("the pattern `{pattern}` is not valid: {cause}"),
            "Use `*`, `?`, `**`, `[a-z]`, `{a,b}` and `{field}`.",
        )
        .at(config.file.as_deref().unwrap_or(&config.dir).display(), source.line)
    })
}

/// The source's `path`, taken as it is written.
pub fn literal(config: &Config, source: &Source) -> Found {
    let given = Path::new(&source.path);
    Found { path: config.dir.join(given), shown: show(given), captures: Vec::new() }
}

/// An absolute path is shown by its last part alone, so that no output depends on this machine.
fn show(given: &Path) -> String {
    if given.is_absolute() { paths::name_of(given) } else { paths::slashed(given) }
}

fn walk(config: &Config, base: &Path, pattern: &Pattern, wanted: &dyn Fn(&Path) -> bool) -> Vec<Found> {
    let root = Path::new(".").join(&config.dir).join(base);
    if !root.is_dir() {
        return Vec::new();
    }
    let output = paths::resolve(&config.output);
    let wants_hidden = pattern.wants_hidden;
    let is_ours = move |entry: &DirEntry| {
        OUTPUTS.iter().any(|name| entry.file_name() == *name)
            && entry.path().parent().is_some_and(|dir| paths::resolve(dir) == output || holds_a_build(dir))
    };
    // Editors and archivers leave these beside the files that people mean.
    let is_hidden = move |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        name.starts_with(b"~$") || name == b"__MACOSX" || (name.starts_with(b".") && !wants_hidden)
    };
    let mut entries = WalkBuilder::new(&root);
    entries.standard_filters(false).max_depth(pattern.depth).follow_links(true);
    let prefix = show(base);
    let mut found = Vec::new();
    for entry in entries.filter_entry(move |entry| !is_hidden(entry) && !is_ours(entry)).build() {
        let (path, unreadable) = match &entry {
            Ok(entry) if entry.depth() == 0 => continue,
            Ok(entry) => (entry.path(), false),
            Err(ignore::Error::WithPath { path, .. }) => (&**path, path.is_dir()),
            // A link back to a folder above holds nothing new.
            Err(error) if !error.is_io() => continue,
            Err(_) => (&*root, true),
        };
        let within = paths::slashed(path.strip_prefix(&root).unwrap_or(path));
        let captures = pattern.captures(&within).filter(|_| wanted(path)).or(unreadable.then(Vec::new));
        if let Some(captures) = captures {
            let shown = if prefix.is_empty() { within } else { format!("{prefix}/{within}") };
            found.push(Found { path: path.to_owned(), shown, captures });
        }
    }
    found.sort_by(|a, b| natural_cmp(&a.shown, &b.shown));
    found
}

/// An earlier build may have gone to another `--out`.
fn holds_a_build(dir: &Path) -> bool {
    dir.join("tables/benchmark.parquet").is_file()
}
