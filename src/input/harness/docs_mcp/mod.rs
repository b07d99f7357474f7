//! The run directory of the python-docs-mcp-server benchmark harness.

mod agentic;
mod cell;
mod competitor;
mod folder;
mod manifest;
mod run_files;
mod settings;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::interface::{Harness, Opened};
use super::log::Habits;
use crate::config::Format;
use crate::domain::{DraftPlan, Metric};
use crate::error::{ReadError, Result};
use crate::finding::{Code, Notice, Severity};
use crate::input::head::Head;
use crate::input::mapping::Mapper;
use crate::input::{Declared, Found, Reader, Sink, Work};
use crate::text::grouped;
use cell::{Directory, TOKEN_LABEL};
use competitor::Competitor;
use run_files::{RunFiles, shown};

/// About what the files of one answer hold.
const RUN_BYTES: usize = 2500;

const HABITS: Habits = Habits {
    format: Format::DocsMcp,
    name: "docs-mcp",
    writes_folders: true,
    tool_is: "the harness's own files",
    model_is: "the harness's own files",
    tasks_can_be_tools: false,
    runs_in_parts: false,
    prompts_are_fixed: true,
    logs_each_run: false,
};

pub struct DocsMcp;

impl Harness for DocsMcp {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        [run_files::PLAN, run_files::MANIFEST].iter().any(|name| head.path.join(name).is_file())
    }

    fn open(&self, found: &Found) -> std::result::Result<Opened, ReadError> {
        if !self.wrote(&Head::of(&found.path)) {
            return Err(ReadError::new(format!("not a docs-mcp run directory: it has no {}", run_files::PLAN), None));
        }
        Ok(Opened::Benchmark(|found, mapper| Ok(Box::new(RunDirectory::open(found, mapper)?))))
    }
}

pub struct RunDirectory<'c> {
    directory: Directory<'c>,
    competitors: Vec<Competitor>,
    declared: Declared,
}

impl<'c> RunDirectory<'c> {
    pub fn open(found: Found, mapper: Mapper<'c>) -> Result<Self> {
        let mut files = RunFiles::read(&found)?;
        let (competitors, mut declared) = manifest::read(&mut files, &found, &mapper)?;
        files.check_ids(competitors.iter().filter(|it| it.in_manifest).map(|it| it.id.as_str()).collect());
        declared.plan = DraftPlan { prompts: Some(files.prompts.clone()), ..declared.plan };
        declared.settings = Some(settings::compare(&competitors, &mut files));
        declared.notes.append(&mut files.notes);
        declared.metrics = Some(vec![Metric { allowed: Some(vec![0.0, 0.5, 1.0]), ..Metric::unit("correctness") }]);
        declared.token_label = Some(TOKEN_LABEL.to_owned());
        (declared.name, declared.environment) = files.environment();
        let directory = Directory {
            found,
            mapper,
            files,
            succeeded: AtomicU64::new(0),
            failed: AtomicU64::new(0),
            scores: Mutex::default(),
            adjudicators: Mutex::default(),
        };
        Ok(Self { directory, competitors, declared })
    }

    fn check_strays(&self, sink: &mut dyn Sink) {
        let known: foldhash::HashSet<&str> = self.competitors.iter().map(|competitor| competitor.id.as_str()).collect();
        let mut strays = BTreeMap::new();
        for kind in cell::KINDS {
            let folders = folder::Folder::new(self.directory.found.path.join(kind)).names().unwrap_or_default();
            for name in folders.into_iter().filter(|name| !known.contains(name.as_str())) {
                if self.directory.found.path.join(kind).join(&name).is_dir() {
                    strays.entry(name).or_insert(kind);
                }
            }
        }
        for (name, kind) in strays {
            let notice = Notice::new(Code::UnplannedRun, format!("`{name}` has results, but is not in the manifest"))
                .remedy("Restore the manifest, or remove that competitor's folders.");
            sink.notice(notice.at(shown(&self.directory.found, &format!("{kind}/{name}")), None));
        }
    }

    fn check_means(&self, sink: &mut dyn Sink) {
        let Ok(scores) = self.directory.scores.lock() else { return };
        for competitor in self.competitors.iter().filter(|competitor| competitor.repeat == 1) {
            // Two families of one model share a key, and so do the repeats of each.
            let sharing = self.competitors.iter().filter(|other| other.key == competitor.key);
            let all: Vec<f64> = sharing.filter_map(|other| scores.get(&other.id)).flatten().copied().collect();
            let stated = competitor.key.as_ref().and_then(|key| self.directory.files.rollups.get(key));
            if stated.zip(crate::stats::mean(&all)).is_some_and(|(stated, mean)| (stated - mean).abs() > 1e-9) {
                let cause = "the harness's own mean is not that of the scoring files, which are what counts";
                let notice = Notice::new(Code::InconsistentSource, cause)
                    .severity(Severity::Warning)
                    .remedy("Check that no score was edited, then run the harness's `score` again.");
                sink.notice(
                    notice.about(competitor.scope()).at(shown(&self.directory.found, run_files::ROLLUPS), None),
                );
            }
        }
    }

    fn check_totals(&self, sink: &mut dyn Sink) {
        let Some(summary) = &self.directory.files.summary else { return };
        let (succeeded, failed) =
            (self.directory.succeeded.load(Ordering::Relaxed), self.directory.failed.load(Ordering::Relaxed));
        let planned = self.directory.files.planned as u64;
        let totals = [
            ("planned_cells", planned),
            (
                "correctness_denominator_cells",
                if self.directory.files.is_agentic() { succeeded + failed } else { planned },
            ),
            ("scored_cells", succeeded + failed),
            ("succeeded_cells", succeeded),
            ("failed_cells", failed),
        ];
        let differing: Vec<String> = totals
            .into_iter()
            .filter_map(|(key, counted)| {
                let stated = summary.get(key).filter(|stated| stated.as_f64() != Some(counted as f64))?;
                Some(format!("`{key}` is {} where the files give {}", stated.describe(), grouped(counted)))
            })
            .collect();
        if !differing.is_empty() {
            let notice = Notice::new(Code::InconsistentSource, differing.join("; "));
            sink.notice(notice.at(shown(&self.directory.found, run_files::SUMMARY), None));
        }
    }
}

impl Reader for RunDirectory<'_> {
    fn declared(&self) -> Declared {
        self.declared.clone()
    }

    fn size(&self) -> u64 {
        (self.competitors.len() * self.directory.files.prompts.len() * RUN_BYTES) as u64
    }

    fn work(&self) -> Box<dyn Iterator<Item = Work<'_>> + Send + '_> {
        let bytes = self.directory.files.prompts.len() * RUN_BYTES;
        Box::new(
            self.competitors
                .iter()
                .map(move |competitor| Work::new(bytes, move |sink| cell::read(&self.directory, competitor, sink))),
        )
    }

    fn finish(&self, sink: &mut dyn Sink) {
        self.directory.files.read.iter().for_each(|file| sink.file(file.clone()));
        self.directory.files.notices.iter().for_each(|notice| sink.notice(notice.clone()));
        if let Ok(names) = self.directory.adjudicators.lock() {
            settings::adjudicators(&self.competitors, &names).into_iter().for_each(|notice| sink.notice(notice));
        }
        self.check_means(sink);
        self.check_strays(sink);
        self.check_totals(sink);
        self.directory.mapper.finish(sink);
    }
}
