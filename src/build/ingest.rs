//! Raw records to tables, and on to the report that they give.

use std::path::Path;

use super::job::Job;
use super::{figure_tables, origin, pool, slim};
use crate::config::{Config, Source};
use crate::container::read_text;
use crate::count::{Counted, export};
use crate::domain::{Benchmark, DraftPlan, Retries};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector};
use crate::gate::{self, Report};
use crate::input::{Declared, Reader, Work};
use crate::json::jq;
use crate::store::{Batch, Counts, Destination, Records, Table, Tables, Unkept, Writers};
use crate::text::paths;

/// The input that becomes one row group of each table.
const BATCH_BYTES: u64 = 8 << 20;

const STACK_BYTES: usize = 8 << 20;

pub trait Progress: Sync {
    fn start(&self, total_bytes: u64);
    fn advance(&self, bytes: u64);
}

pub struct Ingested {
    pub records: Records,
    pub report: Report,
    pub counts: Counts,
}

pub fn ingest(job: &Job, destination: &Destination, progress: &dyn Progress) -> Result<Ingested> {
    match destination {
        Destination::Slim(_) => without_answers(job, destination, progress),
        _ => attempt(job, destination, None, progress),
    }
}

/// For a caller that will read no answer. Storing them would be a sixth of the work, so the files are first read
/// without, and again only if counting needs one after all, as it does to tell two records of one run apart.
pub fn without_answers(job: &Job, destination: &Destination, progress: &dyn Progress) -> Result<Ingested> {
    let Config { benchmark, sources, publish, .. } = &job.config;
    let will_need = !benchmark.rules.is_empty()
        || publish.data.is_some()
        || sources.iter().any(|source| source.key.is_some() || source.retries != Retries::default());
    if !will_need {
        let unkept = Unkept::default();
        let ingested = attempt(job, destination, Some(unkept.clone()), progress);
        if !unkept.was_missed() {
            return ingested;
        }
        drop(ingested);
        destination.clear()?;
    }
    attempt(job, destination, None, progress)
}

fn attempt(job: &Job, destination: &Destination, unkept: Option<Unkept>, progress: &dyn Progress) -> Result<Ingested> {
    let config = &job.config;
    let Read { mut benchmark, tables, counts, harness_planned } = read_all(job, destination, unkept, progress)?;
    // A harness's plan says what is missing even when nothing was run.
    if counts.records == 0 && !harness_planned {
        return Err(no_records(config, &tables));
    }
    let is_kept = !matches!(destination, Destination::Scratch);
    benchmark.config_digest = is_kept.then(|| origin::config_digest(config));
    benchmark.data_link = config.publish.data.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(String::from);
    benchmark.data_hash = benchmark.data_link.is_some().then(|| tables.data_hash()).transpose()?;
    benchmark.report.answers &= !destination.is_slim();
    let mut found = Collector::new(&benchmark.waivers);
    let mut records = Records::load(tables)?;
    let counted = Counted::new(&benchmark, &records, &mut found)?;
    // Only `query` reads the tables of what counts.
    if is_kept {
        export(&benchmark, &counted, &mut records, destination)?;
    }
    let mut report = gate::assess(benchmark, &records, counted, found)?;
    if is_kept {
        figure_tables::write(&report, &mut records.tables, destination)?;
    }
    match destination {
        Destination::Folder(_) => records.tables.seal(destination, &report.benchmark)?,
        Destination::Slim(folder) => (records, report) = slim::finish(records, report, folder)?,
        Destination::Scratch => {}
    }
    Ok(Ingested { records, report, counts })
}

/// The records as they were read, if there are any.
pub(super) struct Read {
    pub benchmark: Benchmark,
    pub tables: Tables,
    pub counts: Counts,
    harness_planned: bool,
}

pub(super) fn read_all(
    job: &Job,
    destination: &Destination,
    unkept: Option<Unkept>,
    progress: &dyn Progress,
) -> Result<Read> {
    // A file's hash only tells a later command that stored tables are stale.
    let readers = job.readers(!matches!(destination, Destination::Scratch))?;
    let (benchmark, harness_planned) = settle(job, readers.iter().map(|reader| reader.declared()));
    let mut tables = Tables::bound_for(destination, unkept);
    let runs_jq = job.config.sources.iter().any(|source| source.jq.is_some())
        || benchmark.rules.iter().any(|rule| !rule.assert.is_empty());
    let stack_bytes = if runs_jq { jq::THREAD_STACK_BYTES } else { STACK_BYTES };
    let counts = read(&readers, stack_bytes, destination, progress, &mut tables)?;
    Ok(Read { benchmark, tables, counts, harness_planned })
}

fn read(
    readers: &[Box<dyn Reader + '_>],
    stack_bytes: usize,
    destination: &Destination,
    progress: &dyn Progress,
    tables: &mut Tables,
) -> Result<Counts> {
    let mut writers = Writers::create(destination, Table::ALL.iter().copied().filter(|table| table.holds_records()))?;
    let size: u64 = readers.iter().map(|reader| reader.size()).sum();
    progress.start(size);
    // A small benchmark is halved, so that it has work for a second core.
    let batch_bytes = (size / 2).clamp(BATCH_BYTES / 32, BATCH_BYTES) as usize;
    let mut work = readers.iter().flat_map(|reader| reader.work());
    let batches = std::iter::from_fn(|| {
        let (mut batch, mut bytes): (Vec<Work<'_>>, usize) = (Vec::new(), 0);
        while let Some(piece) = (bytes < batch_bytes).then(|| work.next()).flatten() {
            bytes += piece.bytes;
            batch.push(piece);
        }
        (!batch.is_empty()).then_some(batch)
    });
    let fill = |number: u32, pieces: Vec<Work<'_>>| {
        let mut batch = Batch::new(number, tables, destination);
        for piece in pieces {
            (piece.action)(&mut batch);
            progress.advance(piece.bytes as u64);
        }
        batch.finish()
    };
    let mut total = Counts::default();
    let mut keep = |(groups, counts): (Vec<_>, Counts)| {
        total = Counts { records: total.records + counts.records, files: total.files + counts.files };
        groups.into_iter().try_for_each(|group| writers.append(group))
    };
    pool::in_order(stack_bytes, batches, fill, &mut keep)?;
    // What the readers say last holds no records, so this batch needs no number of its own.
    let mut last = Batch::new(0, tables, destination);
    readers.iter().for_each(|reader| reader.finish(&mut last));
    keep(last.finish()?)?;
    writers.finish(tables)?;
    Ok(total)
}

/// What the config says, completed by what the harnesses say; and whether one of them had a plan.
fn settle(job: &Job, declared: impl Iterator<Item = Declared>) -> (Benchmark, bool) {
    let config = &job.config;
    let mut benchmark = config.benchmark.clone();
    let mut theirs = DraftPlan::default();
    fn add<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
        for item in more {
            if !all.contains(&item) {
                all.push(item);
            }
        }
    }
    let mut exclusions = Vec::new();
    for source in declared {
        theirs.unite(source.plan);
        if benchmark.name.is_empty() {
            benchmark.name = source.name.unwrap_or_default();
        }
        benchmark.metrics = benchmark.metrics.or(source.metrics);
        benchmark.token_label = benchmark.token_label.or(source.token_label);
        benchmark.harness_settings = benchmark.harness_settings.or(source.settings);
        add(&mut exclusions, source.exclusions);
        add(&mut benchmark.environment, source.environment);
        add(&mut benchmark.tool_notes, source.tool_notes);
        add(&mut benchmark.notes, source.notes);
        add(&mut benchmark.exceptions, source.exceptions);
    }
    add(&mut benchmark.exclusions, exclusions);
    let harness_planned = theirs.prompts.is_some();
    benchmark.plan.fill_from(theirs);
    if benchmark.name.is_empty() {
        // Not the folder's name: a clone under another name must give the same report.
        "Benchmark results".clone_into(&mut benchmark.name);
    }
    benchmark.retries = config.sources.iter().map(|source| source.retries).collect();
    benchmark.origin = origin::way(config);
    benchmark.config_hash = config.file.as_deref().and_then(origin::hash);
    benchmark.errors = config.sources.iter().map(|source| source.errors).collect();
    let mapping = benchmark.mapping.insert(Default::default());
    for (key, value) in config.sources.iter().flat_map(Source::mapping) {
        mapping.entry(key).or_default().insert(value);
    }
    link_methodology(job, &mut benchmark);
    (benchmark, harness_planned)
}

/// A link out of the project would depend on where the two happen to lie, so such a folder gets a copy.
pub(super) fn link_methodology(job: &Job, benchmark: &mut Benchmark) {
    let config = &job.config;
    let (Some(methodology), Some(file)) = (&mut benchmark.methodology, &config.methodology) else { return };
    let (dir, output) = (paths::resolve(&config.dir), paths::resolve(&config.output));
    let repository = dir.ancestors().find(|folder| folder.join(".git").exists());
    let within = !job.redirected || output.starts_with(&dir) || repository.is_some_and(|root| output.starts_with(root));
    let is_markdown =
        Path::new(file).extension().is_none_or(|e| e.eq_ignore_ascii_case("md") || e.eq_ignore_ascii_case("txt"));
    methodology.copy = (!within && is_markdown && file.parent().is_none_or(|parent| paths::resolve(parent) != output))
        .then(|| read_text(file).ok())
        .flatten();
    methodology.link = if methodology.copy.is_some() {
        super::outputs::METHODOLOGY.to_owned()
    } else {
        paths::relative(file, &output)
    };
}

fn no_records(config: &Config, tables: &Tables) -> Fatal {
    let mut why = None;
    let _ = tables.notices(&mut |notice| {
        if why.is_none()
            && matches!(
                notice.code,
                Code::UnreadableFile | Code::InvalidRecord | Code::AmbiguousRecord | Code::SkippedFile
            )
        {
            let fault = Fatal::new(format!("no records at all: {}", notice.cause), notice.remedy);
            why = Some(match notice.path {
                Some(path) => fault.at(config.dir.join(&*path).display(), notice.line),
                None => fault,
            });
        }
    });
    why.unwrap_or_else(|| {
        let named = config.file.clone().unwrap_or_else(|| config.dir.join(&config.sources[0].path));
        Fatal::new("no records at all", "Check that the files hold results, and that no `jq` filter drops them.")
            .at(named.display(), None)
    })
}
