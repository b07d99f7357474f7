//! Runs the guard over the files that a config names.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::file::{self, Document};
use super::guard;
use super::markup::Markup;
use super::owners;
use super::vocabulary::Vocabulary;
use crate::build::is_signed;
use crate::config::{Config, Publish};
use crate::domain::{Claim, Subject};
use crate::error::{Fatal, Result, quietly};
use crate::finding::{Code, Collector, Notice, Severity};
use crate::gate::Report;
use crate::secret::excerpt;
use crate::text::paths;

const REMEDY: &str = "Declare it as a claim and publish it in a marked block, or remove it. \
    If it is no result, put `<!-- bench-report:allow -->` on that line or above it.";

/// Gives the number of files that were searched.
pub fn all(
    config: &Config,
    report: Option<&Report>,
    peers: &[&Config],
    published: &[&Document],
    found: &mut Collector,
) -> Result<usize> {
    let severity = |blocks: bool| if blocks { Severity::Error } else { Severity::Warning };
    let Publish { guard_blocks, guard_strict, .. } = config.publish;
    // Each with whether `guard_blocks` covers it: of a folder's files, only Markdown.
    let mut guarded: Vec<(Document, bool)> = Vec::new();
    let mut seen: foldhash::HashSet<PathBuf> = config.publish.files.iter().map(|file| paths::resolve(file)).collect();
    let mut listed = Vec::from_iter(config.publish.guard.iter().flat_map(|path| expand(path, config, peers)));
    listed.sort_by_key(|(_, covered)| !covered);
    for (path, covered) in listed.into_iter().filter(|(path, _)| seen.insert(paths::resolve(path))) {
        match Document::read(&path) {
            Ok(document) => guarded.push((document, covered)),
            Err(fault) if covered || guard_strict => return Err(fault),
            Err(Fatal { remedy, .. }) => {
                let notice = Notice::new(Code::UnbackedComparison, "the guard cannot read this file").remedy(remedy);
                found.add(notice.at(paths::relative(&path, &config.dir), None));
            }
        }
    }
    if seen.is_empty() {
        return Ok(0);
    }
    let (of_tools, wide) = vocabularies(config, report);
    let name = &report.map_or(&config.benchmark, |report| &report.benchmark).name;
    let guarded = guarded.iter().map(|(document, covered)| (document, *covered));
    for (document, covered) in published.iter().map(|document| (*document, true)).chain(guarded) {
        let Document { path, text, parsed, .. } = document;
        // A block that nothing refreshes backs nothing.
        let owners = owners::Owners::new(config, name, peers, document);
        let skipped: Vec<Range<usize>> =
            parsed.blocks.iter().filter(|block| owners.keep(block)).map(|block| block.body.clone()).collect();
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line = |at: usize| breaks.partition_point(|&end| end < at) as u64 + 1;
        let markup = Markup::of(path).unwrap_or(Markup::Markdown);
        let comments = markup.allowed_lines(text);
        let is_allowed = |line: u64| parsed.allowed.contains(&line) || comments.contains(&line);
        let allowed = |at: &Range<usize>| (line(at.start)..=line(at.end)).any(is_allowed);
        // Spaces would indent the first line, and offsets must stay as they are.
        let text = text.strip_prefix('\u{FEFF}').map_or_else(|| text.clone(), |rest| format!("\n\n\n{rest}"));
        let search = |markup: Markup, vocabulary| {
            quietly(|| guard::search(&markup.read(&text, &skipped), vocabulary, &allowed))
                .ok_or_else(|| file::unreadable(path))
        };
        let named = if covered { search(Markup::Markdown, &of_tools)? } else { Vec::new() };
        let mut others =
            search(markup, &wide).or_else(|fault| if guard_strict { Err(fault) } else { Ok(Vec::new()) })?;
        others.retain(|hit| !named.iter().any(|known| known.at.start <= hit.at.end && hit.at.start <= known.at.end));
        let named = named.into_iter().map(|hit| (hit, guard_blocks || guard_strict));
        let mut hits = Vec::from_iter(named.chain(others.into_iter().map(|hit| (hit, guard_strict))));
        hits.sort_by_key(|(hit, _)| hit.at.start);
        for (hit, blocks) in hits {
            let cause = format!("\"{}\" {}, and no claim backs it", excerpt(&hit.text, 120), hit.what);
            let notice = Notice::new(Code::UnbackedComparison, cause).remedy(REMEDY).severity(severity(blocks));
            found.add(notice.at(paths::relative(path, &config.dir), Some(line(hit.at.start))));
        }
    }
    Ok(seen.len())
}

/// A folder stands for the documents in it, apart from generated reports. `true` marks Markdown, and a named file.
fn expand(path: &Path, config: &Config, peers: &[&Config]) -> Vec<(PathBuf, bool)> {
    if !path.is_dir() {
        return vec![(path.to_owned(), true)];
    }
    let in_output = |file: &Path| {
        let folder = file.with_file_name("");
        peers.iter().chain([&config]).any(|peer| paths::same_file(&peer.output, &folder))
    };
    let document = |file: PathBuf| {
        let is_markdown = Markup::of(&file)? == Markup::Markdown;
        let is_report = || (!is_markdown || in_output(&file)) && is_signed(&file);
        (file.is_file() && !is_report()).then_some((file, is_markdown))
    };
    owners::walk(path).build().flatten().map(ignore::DirEntry::into_path).filter_map(document).collect()
}

/// That of the tools, and the wide one that has models and measures too. From the config alone when there are no results yet.
fn vocabularies(config: &Config, report: Option<&Report>) -> (Vocabulary, Vocabulary) {
    let benchmark = report.map_or(&config.benchmark, |report| &report.benchmark);
    let tools = benchmark.plan.tools.iter().flatten().chain(report.into_iter().flat_map(|report| &report.plan().tools));
    let claimed = benchmark
        .claims
        .iter()
        .filter(|claim| matches!(claim.subject, Subject::Tool(_)))
        .flat_map(Claim::ids)
        .filter(|id| *id != "all");
    let excluded = benchmark.exclusions.iter().filter_map(|exclusion| exclusion.tool.as_deref());
    let baseline = benchmark.plan.baseline.as_deref().into_iter();
    let names = (tools.flat_map(|tool| [(&*tool.id, &*tool.id), (&*tool.id, tool.label())]))
        .chain(claimed.chain(excluded).chain(baseline.clone()).map(|id| (id, id)))
        .chain(baseline.map(|id| (id, "baseline")));
    let (mut vocabulary, mut numbers) = (Vocabulary::default(), BTreeMap::new());
    for (id, name) in names {
        let next = numbers.len();
        vocabulary.add_tool(*numbers.entry(id).or_insert(next), name);
    }
    let metrics = report.map(|report| &report.grid().metrics).or(benchmark.metrics.as_ref());
    metrics.into_iter().flatten().for_each(|metric| vocabulary.add_metric(&metric.name));
    let mut wide = vocabulary.widened();
    let models = benchmark.plan.models.iter().flatten().chain(report.into_iter().flat_map(|it| &it.plan().models));
    for model in models {
        let next = numbers.len();
        let number = *numbers.entry(&model.id).or_insert(next);
        [&model.id, model.label()].into_iter().for_each(|name| wide.add_tool(number, name));
    }
    benchmark.measures.iter().flat_map(|it| [&it.name, &it.label]).for_each(|name| wide.add_metric(name));
    (vocabulary, wide)
}
