//! Which benchmark a block belongs to, in a file that several may share.

use std::path::Path;

use super::file::Document;
use super::markers::Marked;
use super::same_file;
use crate::config::{Config, FILE_NAME};
use crate::error::Fatal;
use crate::finding::Severity;
use crate::text::{loose, paths, suggest};

pub struct Owners<'a> {
    name: &'a str,
    /// The other benchmarks that are known to publish into the file.
    others: Vec<String>,
    document: &'a Document,
}

impl<'a> Owners<'a> {
    pub fn new(config: &Config, name: &'a str, peers: &[&Config], document: &'a Document) -> Self {
        let sharing = |other: &Config| {
            let itself = other.file.as_ref().zip(config.file.as_ref()).is_some_and(|(a, b)| same_file(a, b));
            let shares = other.publish.files.iter().any(|file| same_file(file, &document.path));
            (shares && !itself).then(|| other.benchmark.name.clone())
        };
        let mut others: Vec<String> = peers.iter().filter_map(|peer| sharing(peer)).collect();
        let mut names = document.parsed.blocks.iter().filter_map(|block| block.name.as_ref());
        if names.any(|named| named != name && !others.contains(named)) {
            others.extend(nearby(&document.path).iter().filter_map(sharing));
        }
        Self { name, others, document }
    }

    /// This benchmark's blocks. One that may be nobody's is reported, since nothing would keep it current.
    pub fn ours(&self, broken: &mut dyn FnMut(Option<u64>, Fatal, Severity)) -> Vec<&'a Marked> {
        let (name, parsed) = (self.name, &self.document.parsed);
        let (ours, theirs): (Vec<&Marked>, Vec<&Marked>) =
            parsed.blocks.iter().partition(|block| block.name.as_deref().is_none_or(|named| named == name));
        for block in ours.iter().filter(|_| !self.others.is_empty()) {
            let remedy = match &block.name {
                None => format!("Say whose block it is, as in `name=\"{name}\"`."),
                Some(named) if self.others.contains(named) => "Give each benchmark its own `name`.".to_owned(),
                Some(_) => continue,
            };
            broken(Some(block.line), Fatal::new("several benchmarks would write this block", remedy), Severity::Error);
        }
        for (block, named) in theirs.iter().filter_map(|block| Some((block, block.name.as_ref()?))) {
            if !self.others.contains(named) {
                // With no other benchmark in sight, its owner may just lie elsewhere.
                let surely = ours.is_empty() || !self.others.is_empty() || loose(named) == loose(name);
                let known = self.others.iter().map(String::as_str).chain([name]);
                let cause = format!("no benchmark named `{named}` is known to publish here");
                let severity = if surely { Severity::Error } else { Severity::Warning };
                broken(Some(block.line), Fatal::new(cause, suggest(named, known)), severity);
            }
        }
        if ours.is_empty() && parsed.faults.is_empty() {
            let remedy =
                "Add `<!-- bench-report:summary -->` and `<!-- /bench-report:summary -->`, or list it under `guard`.";
            broken(None, Fatal::new("this file has no block for the benchmark", remedy), Severity::Warning);
        }
        ours
    }
}

/// Whether some benchmark refreshes this file's blocks.
pub fn is_kept(file: &Path, peers: &[&Config]) -> bool {
    let publishes = |config: &Config| config.publish.files.iter().any(|listed| same_file(listed, file));
    peers.iter().any(|peer| publishes(peer)) || nearby(file).iter().any(publishes)
}

/// The benchmarks of the file's project, so that checking one of them gives the same answer as checking all.
fn nearby(file: &Path) -> Vec<Config> {
    let folder = paths::resolve(file).with_file_name("");
    let root = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&folder);
    let found = walk(root).max_depth(Some(4)).build().flatten().filter(|entry| entry.file_name() == FILE_NAME);
    found.filter_map(|entry| Config::load(entry.path()).ok()).collect()
}

/// In order, and heeding only the project's own ignore files, so that every clone finds the same.
pub fn walk(folder: &Path) -> ignore::WalkBuilder {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).parents(false).git_global(false).git_exclude(false).sort_by_file_name(Ord::cmp);
    walk
}
