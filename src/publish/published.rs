//! The published files as they are and as the data would have them, and bringing them up to date.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::badges::{self, Badge};
use super::blocks::{Filling, Writer};
use super::file::{self, Document};
use super::markers::Marked;
use super::opening::Content;
use super::owners::{self, Owners};
use super::search;
use crate::build::Job;
use crate::config::Config;
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Finding, Notice, PlanSize, Severity};
use crate::gate::Report;
use crate::render::table;
use crate::text::paths;

pub struct Published {
    pub files: Vec<PublishedFile>,
    pub findings: Vec<Finding>,
}

pub struct PublishedFile {
    pub document: Document,
    /// Each of this benchmark's blocks, with the text that belongs in it.
    pub due: Vec<(Marked, String)>,
    /// The files of the output folder that the blocks link to, each with its block's line.
    pub links: Vec<(u64, String)>,
    pub badges: Vec<Badge>,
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
    let Published { files, mut findings } = read_published(job, report, peers)?;
    let is_broken = |findings: &[Finding]| findings.iter().any(|it| it.code == Code::BrokenMarker && it.blocks());
    if !is_broken(&findings) {
        findings.extend(claimed_by_others(config, &files));
    }
    let mut changed = Vec::new();
    if !is_broken(&findings) {
        if !job.redirected && report.is_some_and(|report| report.publishable().is_some()) {
            badges::write(&config.output, &Vec::from_iter(files.iter().flat_map(|file| &file.badges)))?;
        }
        for file in files.iter().filter(|file| file.stale().next().is_some()) {
            file.edited()?.save()?;
            changed.push(file.document.path.clone());
        }
    }
    Ok(Refreshed { changed, findings })
}

/// The blocks about to be rewritten that a benchmark outside this command may have written.
fn claimed_by_others(config: &Config, files: &[PublishedFile]) -> Vec<Finding> {
    let (mut found, name) = (Collector::new(&[]), &config.benchmark.name);
    for file in files.iter().filter(|file| file.stale().next().is_some()) {
        for other in owners::neighbours(config, &file.document) {
            let is_its = |block: &Marked| block.name.as_ref().is_none_or(|named| *named == other.benchmark.name);
            let Some(((block, _), path)) = file.stale().find(|(block, _)| is_its(block)).zip(other.file.as_ref())
            else {
                continue;
            };
            let path = paths::relative(path, Path::new("."));
            let remedy = format!(
                "Give each its own `name`, and say whose block it is, as in `name=\"{name}\"`. Or take this file out of the other's `[publish]`."
            );
            let notice =
                Notice::new(Code::BrokenMarker, format!("several benchmarks would write this block: {path} would too"));
            found.add(notice.remedy(remedy).at(paths::relative(&file.document.path, &config.dir), Some(block.line)));
        }
    }
    found.findings(PlanSize::default())
}

impl PublishedFile {
    /// Git may change line ends, so they are not compared.
    pub fn stale(&self) -> impl Iterator<Item = &(Marked, String)> {
        self.due.iter().filter(|(block, body)| !self.document.text[block.body.clone()].lines().eq(body.lines()))
    }

    fn edited(&self) -> Result<Document> {
        let edits: Vec<(Range<usize>, String)> =
            self.stale().map(|(block, body)| (block.body.clone(), body.clone())).collect();
        self.document.edited(&edits)
    }
}

pub fn read_published(job: &Job, report: Option<&Report>, peers: &[&Config]) -> Result<Published> {
    let config = &job.config;
    let mut found = Collector::new(&config.benchmark.waivers);
    let writer = Writer::new(job, report.and_then(Report::publishable));
    let name = &report.map_or(&config.benchmark, |report| &report.benchmark).name;
    let mut files: Vec<PublishedFile> = Vec::new();
    for path in &config.publish.files {
        if files.iter().any(|file| paths::same_file(&file.document.path, path)) {
            continue;
        }
        let document = Document::read(path)?;
        let mut broken = |line: Option<u64>, Fatal { cause, remedy }, severity| {
            let notice = Notice::new(Code::BrokenMarker, cause).remedy(remedy).severity(severity);
            found.add(notice.at(paths::relative(path, &config.dir), line));
        };
        for (line, why) in &document.parsed.broken {
            broken(Some(*line), why.clone(), Severity::Error);
        }
        if let Some((line, other)) = owners::rival_for_pictures(config, &document) {
            let other = paths::relative(&other, Path::new("."));
            let cause = format!("{other} has the same output folder, so each would show the other's pictures");
            broken(Some(line), Fatal::new(cause, "Give each its own `output`."), Severity::Error);
        }
        let (mut due, mut links, mut badges) = (Vec::new(), Vec::new(), Vec::new());
        for block in Owners::new(config, name, peers, &document).ours(&mut broken) {
            match writer.fill(block, path) {
                Ok(None) => {}
                Ok(Some(Filling { markdown, linked, badge })) => {
                    due.push((block.clone(), document.body(block, &markdown)));
                    links.extend(linked.into_iter().map(|name| (block.line, name)));
                    badges.extend(badge);
                }
                Err(fault) => broken(Some(block.line), fault, Severity::Error),
            }
        }
        let file = PublishedFile { document, due, links, badges };
        // Inside indented HTML, say, the new text would turn the closing marker into code.
        if file.document.parsed.broken.is_empty()
            && let Some((block, _)) = file.stale().next()
        {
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
    // A table that a block shows has been drawn above.
    let shown = Vec::from_iter(files.iter().flat_map(|file| &file.document.parsed.blocks).map(|block| &block.content));
    for layout in config.tables.iter().filter(|layout| !shown.contains(&&Content::Table(layout.id.clone()))) {
        let drawn = report.and_then(Report::publishable).map(|report| table::table(report, layout, None));
        if let Some(Err(Fatal { cause, remedy })) = drawn {
            let notice = Notice::new(Code::BrokenMarker, format!("the table `{}` {cause}", layout.id)).remedy(remedy);
            found.add(notice.at(config.benchmark.config.as_deref().unwrap_or_default(), Some(layout.line)));
        }
    }
    search::all(config, report, peers, &Vec::from_iter(files.iter().map(|file| &file.document)), &mut found)?;
    Ok(Published { files, findings: found.findings(PlanSize { cells: 0, prompts: 0, repeats: 0 }) })
}
