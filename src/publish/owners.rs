//! Which benchmark a block belongs to, in a file that several may share.

use std::path::{Path, PathBuf};

use super::file::Document;
use super::markers::Marked;
use super::opening::Content;
use crate::config::Config;
use crate::container::read_text;
use crate::error::Fatal;
use crate::finding::Severity;
use crate::text::{loose, paths, suggest};

/// How far below the project's root a config is looked for.
const DEPTH: usize = 6;

pub struct Owners<'a> {
    name: &'a str,
    /// The other benchmarks that are known to publish into the file.
    others: Vec<String>,
    /// Whether a config that may publish here is broken or unnamed, so that `others` may lack it.
    unsure: bool,
    /// Whether this benchmark publishes into the file, and does not only guard it.
    publishes: bool,
    document: &'a Document,
}

impl<'a> Owners<'a> {
    pub fn new(config: &Config, name: &'a str, peers: &[&Config], document: &'a Document) -> Self {
        let sharing = |other: &Config| shares(other, config, document).then(|| other.benchmark.name.clone());
        let others = peers.iter().filter_map(|peer| sharing(peer)).collect();
        let publishes = config.publish.files.iter().any(|file| paths::same_file(file, &document.path));
        let mut owners = Self { name, others, unsure: false, publishes, document };
        if !document.parsed.blocks.iter().all(|block| owners.keep(block)) {
            for other in nearby(&document.path, config) {
                owners.unsure |= other.is_none();
                owners.others.extend(other.as_ref().and_then(sharing));
            }
        }
        owners.unsure |= owners.others.iter().any(String::is_empty);
        owners
    }

    /// Whether some benchmark is known to refresh this block.
    pub fn keep(&self, block: &Marked) -> bool {
        match &block.name {
            Some(named) => (self.publishes && named == self.name) || self.others.contains(named),
            None => self.publishes || !self.others.is_empty(),
        }
    }

    /// This benchmark's blocks. One that may be nobody's is reported, since nothing would keep it current.
    pub fn ours(&self, broken: &mut dyn FnMut(Option<u64>, Fatal, Severity)) -> Vec<&'a Marked> {
        let (name, parsed) = (self.name, &self.document.parsed);
        let (ours, theirs): (Vec<&Marked>, Vec<&Marked>) =
            parsed.blocks.iter().partition(|block| block.name.as_deref().is_none_or(|named| named == name));
        for block in &ours {
            let remedy = match &block.name {
                _ if self.others.is_empty() => break,
                None => format!("Say whose block it is, as in `name=\"{name}\"`."),
                Some(named) if self.others.contains(named) => "Give each benchmark its own `name`.".to_owned(),
                Some(_) => continue,
            };
            broken(Some(block.line), Fatal::new("several benchmarks would write this block", remedy), Severity::Error);
        }
        for (block, named) in theirs.iter().filter_map(|block| Some((block, block.name.as_ref()?))) {
            if !self.others.contains(named) {
                let surely = !self.unsure || ours.is_empty() || loose(named) == loose(name);
                let known = self.others.iter().map(String::as_str).chain([name]);
                let cause = format!("no benchmark named `{named}` is known to publish here");
                let severity = if surely { Severity::Error } else { Severity::Warning };
                broken(Some(block.line), Fatal::new(cause, suggest(named, known)), severity);
            }
        }
        if ours.is_empty() && parsed.broken.is_empty() {
            let remedy =
                "Add `<!-- bench-report:summary -->` and `<!-- /bench-report:summary -->`, or list it under `guard`.";
            broken(None, Fatal::new("this file has no block for the benchmark", remedy), Severity::Warning);
        }
        ours
    }
}

fn is_itself(other: &Config, config: &Config) -> bool {
    other.file.as_ref().zip(config.file.as_ref()).is_some_and(|(a, b)| paths::same_file(a, b))
}

fn shares(other: &Config, config: &Config, document: &Document) -> bool {
    !is_itself(other, config) && other.publish.files.iter().any(|file| paths::same_file(file, &document.path))
}

/// The project's other benchmarks that publish into the file. A config with the same output is a variant of this one.
pub fn neighbours(config: &Config, document: &Document) -> Vec<Config> {
    let mut all = Vec::from_iter(nearby(&document.path, config).into_iter().flatten());
    // As it is written, whatever `--out` says.
    let own = all.iter().find(|it| is_itself(it, config)).map_or(&config.output, |it| &it.output).clone();
    all.retain(|other| shares(other, config, document) && !paths::same_file(&other.output, &own));
    all
}

/// The line of this benchmark's first picture in the file, and another config that shows pictures of its own from the
/// same output folder. Both would show those of whichever was built last.
pub fn rival_for_pictures(config: &Config, document: &Document) -> Option<(u64, PathBuf)> {
    let shows = |owner: &Config, document: &Document, block: &Marked| {
        matches!(block.content, Content::Chart(_) | Content::Badge(..))
            && block.name.as_ref().is_none_or(|named| *named == owner.benchmark.name)
            && owner.publish.files.iter().any(|file| paths::same_file(file, &document.path))
    };
    let line = document.parsed.blocks.iter().find(|block| shows(config, document, block))?.line;
    let has_its_own = |other: &Config| {
        let data = |it: &Config| Vec::from_iter(it.sources.iter().map(|own| paths::resolve(&it.dir.join(&own.path))));
        if other.benchmark.name == config.benchmark.name && data(other) == data(config) {
            return false;
        }
        let mut pages = other.publish.files.iter().filter_map(|file| Document::read(file).ok());
        pages.any(|page| page.parsed.blocks.iter().any(|it| shows(other, &page, it) && !shows(config, &page, it)))
    };
    let mut others = nearby(&document.path, config).into_iter().flatten();
    Some((line, others.find(|other| paths::same_file(&other.output, &config.output) && has_its_own(other))?.file?))
}

/// The project's configs that may publish into `file`, so that checking one gives the same answer as checking all.
/// `None` stands for one that cannot be loaded.
fn nearby(file: &Path, config: &Config) -> Vec<Option<Config>> {
    let (file, own) = (paths::resolve(file), paths::resolve(&config.dir));
    let above = || file.ancestors().skip(1);
    let repository = above().find(|folder| folder.join(".git").exists());
    let Some(root) = repository.or_else(|| above().find(|folder| own.starts_with(folder))) else { return Vec::new() };
    let may_publish = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && path.is_file()
            && read_text(path).is_ok_and(|text| text.contains("publish") && text.contains("sources"))
    };
    let load = |path: PathBuf| match Config::load(&path) {
        Ok(config) => Some(Some(config)),
        Err(_) => read_text(&path).is_ok_and(|text| text.contains(&paths::name_of(&file))).then_some(None),
    };
    let found =
        walk(root).hidden(false).filter_entry(|entry| entry.file_name() != ".git").max_depth(Some(DEPTH)).build();
    found.flatten().map(ignore::DirEntry::into_path).filter(may_publish).filter_map(load).collect()
}

/// In order, and heeding only the project's own ignore files, so that every clone finds the same.
pub fn walk(folder: &Path) -> ignore::WalkBuilder {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).parents(false).git_global(false).git_exclude(false).sort_by_file_name(Ord::cmp);
    walk
}
