//! Finds the files and folders that a source's `path` names.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use super::found::{DATA_EXTENSIONS, Found, has_extension, packed_format};
use super::head::Head;
use super::pattern::{Captures, Pattern};
use super::skipped::{self, Passed, Skipped};
use crate::config::{Config, Format, Source};
use crate::container::is_own_table;
use crate::error::{Fatal, Result};
use crate::text::{natural_cmp, paths};

/// These can start as records do.
const NOT_DATA_EXTENSIONS: [&str; 12] =
    ["bak", "orig", "old", "tmp", "log", "lock", "ipynb", "map", "md", "toml", "yaml", "yml"];
const NOT_DATA_NAMES: [&str; 8] =
    ["LICENSE", "LICENCE", "COPYING", "NOTICE", "README", "Makefile", "Dockerfile", "_SUCCESS"];
/// What a build writes, at the top of its output folder.
const OUTPUTS: [&str; 7] =
    ["summary.md", "summary.json", "report.md", "report.html", "methodology.md", "charts", "tables"];
/// The starts of the names of what other programs keep for themselves, which may be vast or hold copies.
const PRIVATE: [&str; 11] =
    ["._", ".git", ".hg", ".svn", ".jj", ".cache", ".venv", ".Trash", ".ipynb_checkpoints", ".bench-report", ".~"];

/// What a source names, in natural order, and the results that it passes over.
#[derive(Default)]
pub struct Listing {
    pub read: Vec<Found>,
    pub skipped: Vec<Skipped>,
}

/// What a walk makes of a file or folder.
enum Choice {
    Take(Captures),
    Pass(Passed),
    Ignore,
}

/// The files that are read.
pub fn find(config: &Config, source: &Source) -> Result<Vec<Found>> {
    Ok(search(config, source)?.read)
}

/// For each name in the source's `beside`, the files of that name in the folders of its `path`.
pub fn beside(config: &Config, source: &Source) -> Result<Vec<Vec<Found>>> {
    let folders = match source.path.rsplit_once(['/', '\\']) {
        _ if config.dir.join(&source.path).is_dir() => format!("{}/**/", source.path),
        _ if source.path.ends_with("**") => format!("{}/", source.path),
        Some((folders, _)) => format!("{folders}/"),
        None => String::new(),
    };
    let named = |name| find(config, &Source { path: format!("{folders}{name}"), ..source.clone() });
    source.shape.beside.iter().map(named).collect()
}

/// A file that cannot be reached is listed too, so that reading it fails aloud.
pub fn search(config: &Config, source: &Source) -> Result<Listing> {
    let named_format = matches!(source.format, Format::Parquet | Format::Workbook);
    if !named_format {
        let text = search_for(config, source, &|path| packed_format(path).is_none() && is_data(path))?;
        // Beside text, the other kinds are mostly its copies or summaries, so they are read only where there is none.
        if !text.read.is_empty() || source.format != Format::Auto {
            return Ok(text);
        }
    }
    search_for(config, source, &|path| {
        packed_format(path).is_some_and(|format| !named_format || format == source.format)
    })
}

/// `wanted` picks the files of a folder. A pattern takes all that it matches.
fn search_for(config: &Config, source: &Source, wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let named = config.dir.join(&source.path);
    let in_folders = |base: &Path, pattern: &Pattern| {
        walk(config, base, pattern, &|path, within| match pattern.captures(within).filter(|_| !path.is_dir()) {
            None => Choice::Ignore,
            Some(captures) if wanted(path) => Choice::Take(captures),
            _ if matches!(source.format, Format::Parquet | Format::Workbook) => Choice::Pass(Passed::Unnamed),
            _ => Choice::Pass(Passed::Kind),
        })
    };
    let mut listing = if named.is_file() {
        return Ok(Listing { read: vec![literal(config, source)], ..Listing::default() });
    } else if named.is_dir() {
        in_folders(Path::new(&source.path), &compile(config, source, "**")?)
    } else if Pattern::has_wildcard(&source.path) {
        let (pattern, near) = (compile(config, source, &source.path)?, Pattern::with_any_extension(&source.path));
        let is_near = |within: &str| near.as_ref().is_some_and(|near| near.captures(within).is_some());
        let leads_on = |within: &str| pattern.depth.is_none_or(|depth| within.split('/').count() < depth);
        let files = walk(config, &pattern.base, &pattern, &|path, within| match pattern.captures(within) {
            _ if path.is_dir() => Choice::Ignore,
            Some(captures) => Choice::Take(captures),
            // A link that leads nowhere may have led to a folder.
            None if is_near(within) || (leads_on(within) && !path.exists()) => Choice::Pass(Passed::Unnamed),
            None => Choice::Ignore,
        });
        // As in `logs/{model}`, a field may be a folder's name.
        match files.read.is_empty() && source.path.trim_end_matches('/').ends_with('}') {
            true => in_folders(&pattern.base, &compile(config, source, &format!("{}/**", source.path))?),
            false => files,
        }
    } else {
        Listing::default()
    };
    let keys = config.sources.iter().filter_map(|source| source.key.as_ref());
    for own in config.own_files.iter().chain(keys).map(|own| paths::resolve(own)) {
        let is_other = |file: &Found| file.path.file_name() != own.file_name() || paths::resolve(&file.path) != own;
        listing.read.retain(is_other);
        listing.skipped.retain(|skipped| is_other(&skipped.file));
    }
    Ok(listing)
}

/// Under another extension, such as the `.4-nano` of a model's name, it goes by content.
fn is_data(path: &Path) -> bool {
    match path.extension() {
        None => !path.file_name().is_some_and(|own| NOT_DATA_NAMES.iter().any(|name| own.eq_ignore_ascii_case(name))),
        _ if has_extension(path, &DATA_EXTENSIONS) => true,
        _ => !has_extension(path, &NOT_DATA_EXTENSIONS) && Head::of(path).starts_with_a_record(),
    }
}

/// Folders that pass `wanted`.
pub fn find_folders(config: &Config, source: &Source, wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let named = config.dir.join(&source.path);
    if named.exists() || !Pattern::has_wildcard(&source.path) {
        let read = Vec::from_iter(wanted(&named).then(|| literal(config, source)));
        return Ok(Listing { read, ..Listing::default() });
    }
    let pattern = compile(config, source, &source.path)?;
    let (mut read, mut passed) =
        choose(config, &pattern.base, &pattern, &|path, within| match pattern.captures(within) {
            Some(captures) if path.is_dir() && wanted(path) => Choice::Take(captures),
            Some(_) => Choice::Pass(Passed::Unnamed),
            None => Choice::Ignore,
        });
    passed.extend(read.extract_if(.., |folder| !wanted(&folder.path)).map(|folder| (folder, Passed::Kind)));
    // With no such folder, the source is one of files.
    passed.retain(|(other, _)| !read.is_empty() && !read.iter().any(|folder| other.path.starts_with(&folder.path)));
    Ok(Listing { skipped: skipped::among(passed, &read), read })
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

/// Is given a path, and the part of it below the walk's start.
type Chooser<'c> = &'c dyn Fn(&Path, &str) -> Choice;

fn walk(config: &Config, base: &Path, pattern: &Pattern, chooser: Chooser<'_>) -> Listing {
    let (read, passed) = choose(config, base, pattern, chooser);
    Listing { skipped: skipped::among(passed, &read), read }
}

fn choose(config: &Config, base: &Path, pattern: &Pattern, chooser: Chooser<'_>) -> (Vec<Found>, Vec<(Found, Passed)>) {
    let root = Path::new(".").join(&config.dir).join(base);
    let (mut read, mut passed) = (Vec::new(), Vec::new());
    if !root.is_dir() {
        return (read, passed);
    }
    let output = paths::resolve(&config.output);
    let wants_hidden = pattern.wants_hidden;
    let is_ours = move |entry: &DirEntry| {
        OUTPUTS.iter().any(|name| entry.file_name() == *name)
            && entry.path().parent().is_some_and(|dir| paths::resolve(dir) == output || holds_a_build(dir))
    };
    // Editors and archivers leave these beside the files that people mean.
    let is_litter = move |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        let is_private = || {
            PRIVATE.iter().any(|start| name.starts_with(start.as_bytes()))
                || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| entry.path().join(sign).exists())
        };
        name.starts_with(b"~$") || name == b"__MACOSX" || (name.starts_with(b".") && !wants_hidden && is_private())
    };
    let mut entries = WalkBuilder::new(&root);
    entries.standard_filters(false).max_depth(pattern.depth).follow_links(true);
    let prefix = show(base);
    for entry in entries.filter_entry(move |entry| !is_litter(entry) && !is_ours(entry)).build() {
        let (path, unreadable) = match &entry {
            Ok(entry) if entry.depth() == 0 => continue,
            Ok(entry) => (entry.path(), false),
            Err(ignore::Error::WithPath { path, .. }) => (&**path, path.is_dir()),
            // A link back to a folder above holds nothing new.
            Err(error) if !error.is_io() => continue,
            Err(_) => (&*root, true),
        };
        let within = paths::slashed(path.strip_prefix(&root).unwrap_or(path));
        let hidden = !wants_hidden && within.split('/').any(|part| part.starts_with('.'));
        let choice = if unreadable { Choice::Take(Vec::new()) } else { chooser(path, &within) };
        let found = |captures| {
            let shown = if prefix.is_empty() { within } else { format!("{prefix}/{within}") };
            Found { path: path.to_owned(), shown, captures }
        };
        match choice {
            Choice::Ignore => {}
            _ if packed_format(path) == Some(Format::Parquet) && is_own_table(path) => {}
            _ if hidden => passed.push((found(Vec::new()), Passed::Hidden)),
            Choice::Take(captures) => read.push(found(captures)),
            Choice::Pass(why) => passed.push((found(Vec::new()), why)),
        }
    }
    read.sort_by(|a, b| natural_cmp(&a.shown, &b.shown));
    passed.sort_by(|a, b| natural_cmp(&a.0.shown, &b.0.shown));
    (read, passed)
}

/// An earlier build may have gone to another `--out`.
fn holds_a_build(dir: &Path) -> bool {
    dir.join("tables/benchmark.parquet").is_file()
}
