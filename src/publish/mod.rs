//! Keeps users' files in step with the data: their marked blocks, and the text around them.

mod blocks;
mod check;
mod file;
mod guard;
mod markers;
mod owners;
mod prose;
mod search;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use check::check;

use crate::build::Job;
use crate::config::Config;
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Finding, Notice, PlanSize, Severity};
use crate::gate::Report;
use crate::text::paths;
use blocks::Writer;
use file::Document;
use markers::Marked;
use owners::Owners;

/// The published files as they are, and as the data would have them.
struct Published {
    files: Vec<PublishedFile>,
    findings: Vec<Finding>,
}

struct PublishedFile {
    document: Document,
    /// Each of this benchmark's blocks, with the text that belongs in it.
    due: Vec<(Marked, String)>,
}

pub struct Refreshed {
    pub changed: Vec<PathBuf>,
    pub findings: Vec<Finding>,
}

/// Rewrites the marked blocks, unless the data is blocked or absent or any marker is broken.
/// `peers` are the benchmarks of the same command.
pub fn refresh(job: &Job, report: Option<&Report>, peers: &[&Config]) -> Result<Refreshed> {
    let config = &job.config;
    let _locks = file::lock(&config.publish.files);
    config.publish.files.iter().for_each(|path| file::sweep(path));
    let Published { files, findings } = read_published(job, report, peers)?;
    let mut changed = Vec::new();
    if !findings.iter().any(|finding| finding.code == Code::BrokenMarker && finding.blocks()) {
        for file in files.iter().filter(|file| file.stale().next().is_some()) {
            file.edited()?.save()?;
            changed.push(file.document.path.clone());
        }
    }
    Ok(Refreshed { changed, findings })
}

impl PublishedFile {
    /// Line ends are Git's business, and make no block stale.
    fn stale(&self) -> impl Iterator<Item = &(Marked, String)> {
        self.due.iter().filter(|(block, body)| !self.document.text[block.body.clone()].lines().eq(body.lines()))
    }

    fn edited(&self) -> Result<Document> {
        let edits: Vec<(Range<usize>, String)> =
            self.stale().map(|(block, body)| (block.body.clone(), body.clone())).collect();
        self.document.edited(&edits)
    }
}

fn read_published(job: &Job, report: Option<&Report>, peers: &[&Config]) -> Result<Published> {
    let config = &job.config;
    let mut found = Collector::new(&config.benchmark.waivers);
    let writer = Writer::new(job, report.and_then(Report::publishable));
    let name = &report.map_or(&config.benchmark, |report| &report.benchmark).name;
    let mut files: Vec<PublishedFile> = Vec::new();
    for path in &config.publish.files {
        if files.iter().any(|file| same_file(&file.document.path, path)) {
            continue;
        }
        let document = Document::read(path)?;
        let mut broken = |line: Option<u64>, Fatal { cause, remedy }, severity| {
            let notice = Notice::new(Code::BrokenMarker, cause).remedy(remedy).severity(severity);
            found.add(notice.at(shown(config, path), line));
        };
        for (line, why) in &document.parsed.broken {
            broken(Some(*line), why.clone(), Severity::Error);
        }
        let mut due = Vec::new();
        for block in Owners::new(config, name, peers, &document).ours(&mut broken) {
            match writer.markdown(block, path) {
                Ok(markdown) => due.extend(markdown.map(|markdown| (block.clone(), document.body(block, &markdown)))),
                Err(fault) => broken(Some(block.line), fault, Severity::Error),
            }
        }
        let file = PublishedFile { document, due };
        // Inside indented HTML, say, the new text would turn the closing marker into code.
        if let Some((block, _)) = file.stale().next().filter(|_| file.document.parsed.broken.is_empty()) {
            let (before, after) = (&file.document.parsed.blocks, file.edited()?.parsed);
            if !after.broken.is_empty() || after.blocks.len() != before.len() {
                let kept = before.iter().zip(&after.blocks).take_while(|(a, b)| a.content == b.content).count();
                let fault =
                    Fatal::new("Markdown would misread this block once filled", "Remove the markers' indentation.");
                broken(Some(before.get(kept).unwrap_or(block).line), fault, Severity::Error);
            }
        }
        files.push(file);
    }
    search::all(config, report, peers, &files, &mut found)?;
    Ok(Published { files, findings: found.findings(PlanSize { cells: 0, prompts: 0, repeats: 0 }) })
}

/// A path as findings give it.
fn shown(config: &Config, path: &Path) -> String {
    paths::relative(path, &config.dir)
}

fn same_file(a: &Path, b: &Path) -> bool {
    paths::resolve(a) == paths::resolve(b)
}
