//! Recomputes a benchmark and holds what is published against it. Writes nothing in the project.

use std::path::Path;

use super::file::Document;
use super::published::{Published, read_published};
use super::{quote, search, stale, unrefreshed};
use crate::build::{self, Ingested, Job, Progress};
use crate::config::Config;
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Finding, Notice, PlanSize, Severity};
use crate::gate::Report;
use crate::render::ci::{Checked, Cited};
use crate::store::{Destination, Records};
use crate::text::paths;

/// Findings that are shown with their source line.
const SNIPPETS: usize = 25;

/// `asked` is the command's PATH. Paths in the result are relative to `root`.
pub fn check(job: &Job, peers: &[&Config], [asked, root]: [&Path; 2], progress: &dyn Progress) -> Checked {
    let output = &job.config.output;
    // Only a page quotes answers, and not that of a slim build.
    let quotes = output.join("report.html").exists() && !build::holds_slim_tables(output);
    let ingest = if quotes && job.config.benchmark.report.answers { build::ingest } else { build::without_answers };
    let ingested = build::refuse_if_interrupted(output).and_then(|()| ingest(job, &Destination::Scratch, progress));
    let data = ingested.map(|Ingested { records, mut report, .. }| {
        report.benchmark.report.answers &= quotes;
        (records, report)
    });
    let mut checked = hold(job, data, peers, root);
    checked.findings.extend(unrefreshed::passed_over(&job.config, peers, asked).into_iter().map(plain));
    cite(checked, &job.config, root)
}

/// The same from the tables in `folder`, which must have been built with the config as it now is.
pub fn check_stored(job: &Job, folder: &Path, peers: &[&Config], root: &Path) -> Checked {
    let config = &job.config;
    let data = build::refuse_if_interrupted(&config.output).and_then(|()| build::stored(job, folder));
    let mut checked = hold(job, data, peers, root);
    checked.from = Some(paths::slashed(&paths::tidy(folder)));
    let cause = match checked.report.as_ref().map(|report| &report.benchmark.config_digest) {
        Some(None) => Some("these tables are from a release that did not record the whole config"),
        Some(Some(then)) if *then != build::config_digest(config) => {
            Some("the config, or a file that it names, is not what these tables were built with")
        }
        _ => None,
    };
    if let Some(cause) = cause {
        let flag = if build::holds_slim_tables(folder) { " --slim" } else { "" };
        let remedy = format!("Run `bench-report build{flag}` where the raw files are, and commit the result.");
        let (name, mut found) = (config.benchmark.config.as_deref().unwrap_or_default(), Collector::new(&[]));
        found.add(Notice::new(Code::StaleReport, cause).remedy(remedy).at(name, None));
        checked.findings.splice(..0, found.findings(PlanSize::default()).into_iter().map(plain));
    }
    cite(checked, config, root)
}

/// Only the guard, to which every comparison is then an error.
pub fn check_guard(job: &Job, peers: &[&Config], root: &Path) -> Checked {
    let mut config = job.config.clone();
    config.publish.guard_strict = true;
    let mut found = Collector::new(&config.benchmark.waivers);
    let mut search = || {
        // Of several benchmarks, some may publish nothing.
        if peers.iter().all(|peer| peer.publish.files.is_empty() && peer.publish.guard.is_empty()) {
            let remedy = "Name them under `[publish]`, as in: guard = [\"README.md\", \"docs\"]";
            return Err(Fatal::new("the config names no file for the guard to search", remedy));
        }
        let published = config.publish.files.iter().map(|path| Document::read(path)).collect::<Result<Vec<_>>>()?;
        search::all(&config, None, peers, &Vec::from_iter(&published), &mut found)
    };
    let searched = search();
    let checked = Checked {
        name: config.benchmark.name.clone(),
        findings: found.findings(PlanSize::default()).into_iter().map(plain).collect(),
        only_guarded: Some(*searched.as_ref().unwrap_or(&0)),
        failure: searched.err(),
        ..Checked::default()
    };
    cite(checked, &config, root)
}

fn hold(job: &Job, data: Result<(Records, Report)>, peers: &[&Config], root: &Path) -> Checked {
    let config = &job.config;
    let mut checked = Checked { name: config.benchmark.name.clone(), ..Checked::default() };
    let compared = compare(job, data.as_ref().ok(), peers, &mut checked);
    match data {
        Ok((_, report)) => {
            checked.name.clone_from(&report.benchmark.name);
            (checked.report, checked.failure) = (Some(report), compared.err());
        }
        Err(failure) => checked.failure = Some(failure),
    }
    let elsewhere = unrefreshed::all(config, &checked.name, peers, root);
    checked.findings.extend(elsewhere.into_iter().map(plain));
    checked
}

fn plain(finding: Finding) -> Cited {
    Cited { finding, lines: Vec::new() }
}

/// Puts the findings in order, with their source lines.
fn cite(mut checked: Checked, config: &Config, root: &Path) -> Checked {
    checked.findings.sort_by_key(|cited| (cited.finding.severity, cited.finding.code));
    // Any line may hold one, whichever finding points at it.
    let has_private = checked.findings.iter().any(|cited| cited.finding.code == Code::PrivateDetail);
    let quoted = if has_private { 0 } else { SNIPPETS };
    for (index, Cited { finding, lines }) in checked.findings.iter_mut().enumerate() {
        if index < quoted && lines.is_empty() && !matches!(finding.code, Code::Secret | Code::HomePath) {
            lines.extend(
                finding
                    .path
                    .as_ref()
                    .zip(finding.line)
                    .and_then(|(path, at)| quote::source(&config.dir.join(path), at)),
            );
        }
        for path in finding.path.iter_mut().chain(finding.places.iter_mut().map(|place| &mut place.path)) {
            *path = paths::relative(&config.dir.join(&*path), root);
        }
    }
    checked
}

fn compare(job: &Job, data: Option<&(Records, Report)>, peers: &[&Config], checked: &mut Checked) -> Result<()> {
    let (config, findings) = (&job.config, &mut checked.findings);
    let report = data.map(|(_, report)| report);
    findings.extend(report.into_iter().flat_map(data_findings).map(plain));
    let Published { files, findings: of_files } = read_published(job, report, peers)?;
    findings.extend(of_files.into_iter().map(plain));
    // Blocked data gives only a draft, and committing that would mend nothing.
    let Some((records, report)) = data.filter(|(_, report)| report.publishable().is_some()) else {
        return Ok(());
    };
    let mut stale = stale::all(config, report, records, &files)?;
    if build::holds_slim_tables(&config.output) {
        for Cited { finding, .. } in &mut stale {
            finding.remedy = finding.remedy.replacen("bench-report build", "bench-report build --slim", 1);
        }
    }
    findings.extend(stale);
    checked.blocks = files.iter().map(|file| file.due.len()).sum();
    let is_compared = |name: &&String| !name.ends_with(".png") && config.output.join(name).is_file();
    checked.reports = build::possible_names(&config.output).iter().filter(is_compared).count();
    Ok(())
}

/// An inferred plan only warns in a report, but it cannot show that the data is complete.
fn data_findings(report: &Report) -> impl Iterator<Item = Finding> {
    report.findings.iter().cloned().map(|finding| match finding.code {
        Code::PlanInferred => Finding { severity: Severity::Error, ..finding },
        _ => finding,
    })
}
