//! Recomputes a benchmark and holds what is published against it. Writes nothing in the project.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Replace, myers};

use super::blocks::chart_file;
use super::markers::Content;
use super::{Published, PublishedFile, read_published, shown};
use crate::build::{self, Ingested, Job, OutputFile, Progress, is_signed};
use crate::config::Config;
use crate::error::{Fatal, IoContext, Result};
use crate::finding::{Code, Finding, Severity};
use crate::gate::Report;
use crate::render::ci::{Checked, Cited, QuotedLine, Sign};
use crate::secret::{self, excerpt};
use crate::store::Destination;
use crate::text::paths;

/// Differing lines that are shown for one block or file.
const LINES: usize = 12;
/// Findings that are shown with their source line.
const SNIPPETS: usize = 25;
const WIDTH: usize = 200;

/// Paths in the result are relative to `root`.
pub fn check(job: &Job, peers: &[&Config], root: &Path, progress: &dyn Progress) -> Checked {
    let config = &job.config;
    let mut checked = Checked { name: config.benchmark.name.clone(), ..Checked::default() };
    let ingested =
        build::refuse_if_interrupted(&config.output).and_then(|()| build::ingest(job, &Destination::Scratch, progress));
    let compared = compare(job, ingested.as_ref().ok(), peers, &mut checked.findings);
    match ingested {
        Ok(Ingested { report, .. }) => {
            checked.name.clone_from(&report.benchmark.name);
            (checked.report, checked.failure) = (Some(report), compared.err());
        }
        Err(failure) => checked.failure = Some(failure),
    }
    checked.findings.sort_by_key(|cited| (cited.finding.severity, cited.finding.code));
    for (index, Cited { finding, lines }) in checked.findings.iter_mut().enumerate() {
        if index < SNIPPETS && lines.is_empty() && !matches!(finding.code, Code::Secret | Code::HomePath) {
            lines.extend(
                finding.path.as_ref().zip(finding.line).and_then(|(path, at)| source(&config.dir.join(path), at)),
            );
        }
        for path in finding.path.iter_mut().chain(finding.places.iter_mut().map(|place| &mut place.path)) {
            *path = paths::relative(&config.dir.join(&*path), root);
        }
    }
    checked
}

fn compare(job: &Job, ingested: Option<&Ingested>, peers: &[&Config], findings: &mut Vec<Cited>) -> Result<()> {
    let config = &job.config;
    let report = ingested.map(|ingested| &ingested.report);
    let plain = |finding: Finding| Cited { finding, lines: Vec::new() };
    findings.extend(report.into_iter().flat_map(data_findings).map(plain));
    let Published { files, findings: of_files } = read_published(job, report, peers)?;
    findings.extend(of_files.into_iter().map(plain));
    files.iter().for_each(|file| stale_blocks(config, file, findings));
    match ingested {
        Some(Ingested { records, report, .. }) if config.output.is_dir() => {
            stale_reports(config, &build::outputs(report, records)?, findings)
        }
        _ => Ok(()),
    }
}

/// An inferred plan only warns in a report, but it cannot show that the data is complete.
fn data_findings(report: &Report) -> impl Iterator<Item = Finding> {
    report.findings.iter().cloned().map(|finding| match finding.code {
        Code::PlanInferred => Finding { severity: Severity::Error, ..finding },
        _ => finding,
    })
}

fn stale_blocks(config: &Config, file: &PublishedFile, findings: &mut Vec<Cited>) {
    let (path, text) = (&file.document.path, &file.document.text);
    for (block, body) in file.stale() {
        let first = crate::text::line_at(text, block.body.start);
        let lines = differences(&text[block.body.clone()], body, first);
        findings.push(stale(config, Code::StaleBlock, "this block differs from what the data gives", path, lines));
    }
    for (block, _) in &file.due {
        if let Content::Chart(name) = &block.content
            && !config.output.join(chart_file(name)).is_file()
        {
            let message = format!("this block links {}, which does not exist", chart_file(name));
            let mut cited = stale(config, Code::StaleReport, &message, path, Vec::new());
            cited.finding.line = Some(block.line);
            findings.push(cited);
        }
    }
}

/// Only the files that are there: people may commit just some.
fn stale_reports(config: &Config, outputs: &[OutputFile], findings: &mut Vec<Cited>) -> Result<()> {
    for output in outputs.iter().filter(|output| !output.name.ends_with(".png")) {
        let path = config.output.join(&output.name);
        if path.is_file() {
            let bytes = fs::read(&path).doing("read", &path)?;
            if bytes == output.bytes {
                continue;
            }
            let (found, due) = (String::from_utf8_lossy(&bytes), String::from_utf8_lossy(&output.bytes));
            if !found.lines().eq(due.lines()) {
                let message = "this file differs from what the data gives";
                // The markup of a chart or a page tells a reader nothing that these do not.
                let readable = output.name.ends_with(".md") || output.name.ends_with(".json");
                let lines = if readable { differences(&found, &due, 1) } else { Vec::new() };
                findings.push(stale(config, Code::StaleReport, message, &path, lines));
            }
        }
    }
    for name in build::possible_names().iter().filter(|name| !outputs.iter().any(|output| output.name == **name)) {
        let path = config.output.join(name);
        if is_signed(&path) {
            findings.push(stale(config, Code::StaleReport, "the data no longer gives this file", &path, Vec::new()));
        }
    }
    Ok(())
}

fn stale(config: &Config, code: Code, message: &str, path: &Path, lines: Vec<QuotedLine>) -> Cited {
    let target = match &config.file {
        Some(file) if paths::name_of(file) == crate::config::FILE_NAME => config.dir.clone(),
        Some(file) => file.clone(),
        None => config.sources.first().map(|source| config.dir.join(&source.path)).unwrap_or_default(),
    };
    let argument = match paths::relative(&target, Path::new(".")) {
        way if way.is_empty() => way,
        way if way.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) => format!(" {way}"),
        way => format!(" '{}'", way.replace('\'', "'\\''")),
    };
    let finding = Finding {
        code,
        severity: Severity::Error,
        message: message.to_owned(),
        remedy: format!("Run `bench-report build{argument}` and commit the result."),
        path: Some(shown(config, path)),
        line: lines.first().map(|line| line.number),
        count: 1,
        places: Vec::new(),
        waived: None,
    };
    Cited { finding, lines }
}

/// The lines of `found`, which starts on line `first`, that differ from `due`, and what they should be.
fn differences(found: &str, due: &str, first: u64) -> Vec<QuotedLine> {
    let (found, due): (Vec<&str>, Vec<&str>) = (found.lines().collect(), due.lines().collect());
    // Two long files with little in common would take minutes to align exactly.
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let mut diff = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline(&mut diff, &found, 0..found.len(), &due, 0..due.len(), deadline);
    let mut lines = Vec::new();
    for change in diff.into_inner().ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal) {
        let (old, new) = (&found[change.old_range()], &due[change.new_range()]);
        let number = first + change.old_range().start as u64;
        for (sign, these, those) in [(Sign::Found, old, new), (Sign::Due, new, old)] {
            lines.extend(these.iter().enumerate().take(LINES / 2).map(|(index, text)| QuotedLine {
                sign,
                number: number + index as u64,
                text: window(text, those.get(index).unwrap_or(&"")),
            }));
        }
        if lines.len() >= LINES {
            break;
        }
    }
    lines
}

/// Of a long line, the part where it starts to differ from `other`.
fn window(line: &str, other: &str) -> String {
    let (line, other) = (secret::mask(line), secret::mask(other));
    match line.chars().zip(other.chars()).take_while(|(a, b)| a == b).count() {
        same if same < WIDTH - 20 => excerpt(&line, WIDTH),
        same => format!("…{}", excerpt(&line.chars().skip(same - 40).take(2 * WIDTH).collect::<String>(), WIDTH)),
    }
}

/// `None` for a file that is not plain text.
fn source(path: &Path, number: u64) -> Option<QuotedLine> {
    let mut file = BufReader::new(File::open(path).ok()?);
    for _ in 1..number {
        file.skip_until(b'\n').ok().filter(|&read| read > 0)?;
    }
    let mut bytes = Vec::new();
    file.take(1 << 16).read_until(b'\n', &mut bytes).ok()?;
    let text = bytes.utf8_chunks().next()?.valid();
    (text.len() + 3 >= bytes.len() && !text.contains('\0') && !text.trim().is_empty()).then(|| QuotedLine {
        sign: Sign::Source,
        number,
        text: excerpt(text, WIDTH),
    })
}

impl From<Fatal> for Checked {
    fn from(failure: Fatal) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}
