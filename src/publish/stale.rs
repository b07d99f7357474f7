//! Finds the marked blocks and the report files that are not what the data gives.

use std::cell::LazyCell;
use std::fs;
use std::path::Path;

use super::badges;
use super::earlier::{Current, as_released, may_be_earlier};
use super::opening::Content;
use super::published::PublishedFile;
use super::quote::differences;
use crate::build::{self, OutputFile, Stability, is_signed};
use crate::config::{Config, FILE_NAME};
use crate::error::{IoContext, Result};
use crate::finding::{Code, Finding, Severity};
use crate::gate::Report;
use crate::render::ci::{Cited, QuotedLine};
use crate::secret::excerpt;
use crate::store::Records;
use crate::text::{line_at, paths};

pub fn all(config: &Config, report: &Report, records: &Records, files: &[PublishedFile]) -> Result<Vec<Cited>> {
    let mut outputs = if config.output.is_dir() { build::outputs(report, records)? } else { Vec::new() };
    if !outputs.is_empty() {
        outputs.extend(build::trend_files(config, report)?);
    }
    let current = LazyCell::new(|| may_be_earlier(&config.output).then(|| Current::new(report, &outputs)));
    let mut check = Check { config, current: &|| current.as_ref(), found: Vec::new() };
    files.iter().for_each(|file| check.blocks(file));
    check.badges(files);
    if !outputs.is_empty() {
        check.reports(&outputs)?;
    }
    Ok(check.found)
}

struct Check<'a> {
    config: &'a Config,
    /// `None` when the outputs are known to be this edition's, and must have the same bytes.
    current: &'a dyn Fn() -> Option<&'a Current<'a>>,
    found: Vec<Cited>,
}

impl Check<'_> {
    fn is_backed(&self, text: &str) -> bool {
        (self.current)().is_some_and(|current| current.backs(text))
    }

    fn blocks(&mut self, file: &PublishedFile) {
        let (path, text) = (&file.document.path, &file.document.text);
        for (block, due) in file.stale() {
            let found = &text[block.body.clone()];
            // Of a chart's block, only the image's description is another release's to word.
            let after_description =
                |body: &str| body.rsplit_once("](").map(|(_, rest)| Vec::from_iter(rest.lines().map(String::from)));
            let is_chart = matches!(block.content, Content::Chart(_));
            let is_redrawn = is_chart && after_description(found) == after_description(due) && self.is_backed(found);
            let is_reworded = found.lines().eq(as_released(due).lines());
            if is_redrawn || (is_reworded && (self.current)().is_some()) {
                self.outdated(Code::StaleBlock, "block", path, Some(block.line));
            } else {
                let lines = differences(found, due, line_at(text, block.body.start));
                self.stale(Code::StaleBlock, "this block differs from what the data gives", path, lines);
            }
        }
        for (line, name) in file.links.iter().filter(|(_, name)| !self.config.output.join(name).is_file()) {
            let message = format!("this block links {name}, which does not exist");
            let finding = self.finding(Code::StaleReport, &message, path, Some(*line));
            self.found.push(Cited { finding, lines: Vec::new() });
        }
    }

    fn badges(&mut self, files: &[PublishedFile]) {
        let (output, mut due) = (&self.config.output, Vec::from_iter(files.iter().flat_map(|file| &file.badges)));
        due.sort_by(|a, b| a.name.cmp(&b.name));
        due.dedup_by(|a, b| a.name == b.name);
        for badge in due.iter().filter(|badge| output.join(&badge.name).is_file() && !badges::is_current(output, badge))
        {
            let path = output.join(&badge.name);
            self.stale(Code::StaleReport, "this file differs from what the data gives", &path, Vec::new());
        }
        for path in badges::unused(output, &due) {
            self.stale(Code::StaleReport, "no block shows this badge, so nothing keeps it current", &path, Vec::new());
        }
    }

    /// Only the files that are there: people may commit just some.
    fn reports(&mut self, outputs: &[OutputFile]) -> Result<()> {
        for output in outputs.iter().filter(|output| output.stability != Stability::Pixels) {
            let path = self.config.output.join(&output.name);
            if !path.is_file() {
                continue;
            }
            let bytes = fs::read(&path).doing("read", &path)?;
            let (found, due) = (String::from_utf8_lossy(&bytes), String::from_utf8_lossy(&output.bytes));
            if found.lines().eq(due.lines()) {
                continue;
            }
            let is_data = output.stability == Stability::Data;
            let correction = is_data.then(self.current).flatten().map(|current| current.correction(&found, &due));
            let figures_hold = match output.stability {
                Stability::Fixed => (self.current)().is_some_and(|current| {
                    [&current.summary, &*due]
                        .iter()
                        .any(|it| found.lines().eq(it.lines()) || found.lines().eq(as_released(it).lines()))
                }),
                Stability::Pixels => false,
                Stability::Data => correction == Some(None),
                Stability::Drawing => self.is_backed(&found),
            };
            if figures_hold && is_signed(&path) {
                self.outdated(Code::StaleReport, "file", &path, None);
            } else if let Some(Some(change)) = correction {
                // Its lines would show all that this release adds, and bury the one that matters.
                let message = format!("this file differs from what the data gives: {}", excerpt(&change, 300));
                self.stale(Code::StaleReport, &message, &path, Vec::new());
            } else {
                // The markup of a chart or a page tells a reader nothing that these do not.
                let readable = output.name.ends_with(".md") || output.name.ends_with(".json");
                let lines = if readable { differences(&found, &due, 1) } else { Vec::new() };
                self.stale(Code::StaleReport, "this file differs from what the data gives", &path, lines);
            }
        }
        for name in build::possible_names(&self.config.output)
            .iter()
            .filter(|name| !outputs.iter().any(|output| output.name == **name))
        {
            let path = self.config.output.join(name);
            if !is_signed(&path) {
                continue;
            }
            if name.ends_with(".svg") && fs::read_to_string(&path).is_ok_and(|chart| self.is_backed(&chart)) {
                self.outdated(Code::StaleReport, "file", &path, None);
            } else {
                self.stale(Code::StaleReport, "the data no longer gives this file", &path, Vec::new());
            }
        }
        Ok(())
    }

    fn stale(&mut self, code: Code, message: &str, path: &Path, lines: Vec<QuotedLine>) {
        let mut finding = self.finding(code, message, path, lines.first().map(|line| line.number));
        if self.config.output.is_dir() && (self.current)().is_some() {
            finding.remedy += " If you only upgraded, this release corrects a figure or adds a caveat here.";
        }
        self.found.push(Cited { finding, lines });
    }

    fn outdated(&mut self, code: Code, what: &str, path: &Path, line: Option<u64>) {
        let message = format!("this release writes this {what} differently, but the data still gives its figures");
        let finding = Finding { severity: Severity::Warning, ..self.finding(code, &message, path, line) };
        self.found.push(Cited { finding, lines: Vec::new() });
    }

    fn finding(&self, code: Code, message: &str, path: &Path, line: Option<u64>) -> Finding {
        let config = self.config;
        let target = match &config.file {
            Some(file) if paths::name_of(file) == FILE_NAME => config.dir.clone(),
            Some(file) => file.clone(),
            None => config.sources.first().map(|source| config.dir.join(&source.path)).unwrap_or_default(),
        };
        let argument = match paths::relative(&target, Path::new(".")) {
            way if way.is_empty() => way,
            way if way.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) => format!(" {way}"),
            way => format!(" '{}'", way.replace('\'', "'\\''")),
        };
        Finding {
            code,
            severity: Severity::Error,
            message: message.to_owned(),
            remedy: format!("Run `bench-report build{argument}` and commit the result."),
            path: Some(paths::relative(path, &config.dir)),
            line,
            count: 1,
            places: Vec::new(),
            waived: None,
            cells: Vec::new(),
            part: None,
        }
    }
}
