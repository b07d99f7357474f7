//! Feeds the runs of one task's logs through the config's mapping.

use std::collections::{BTreeMap, BTreeSet};

use super::declare::{Declaration, declare, head, is_given};
use super::log::{Fields, Log, LogRun, Strays};
use super::pooling::CellPlace;
use super::tasks::Task;
use super::values::unreadable;
use crate::config::Config;
use crate::container::Checksum;
use crate::domain::Field;
use crate::error::Result;
use crate::finding::{Notice, Scope};
use crate::input::mapping::{Mapper, Provenance, screen};
use crate::input::{Declared, FileInfo, Found, Reader, Sink, Work};
use crate::json::Json;
use crate::secret::Kind;
use crate::text::list;

pub struct Logs<'c> {
    logs: &'c [Log],
    strays: &'c Strays,
    /// By source.
    mappers: Vec<Mapper<'c>>,
    declared: Declared,
    notices: Vec<Notice<'c>>,
    /// By log: the repeat of each trial.
    turns: Vec<Option<u32>>,
    versions: BTreeMap<CellPlace, String>,
    /// Where no tool works through calls, their absence says nothing of what an answer rests on.
    calls_tools: bool,
}

impl<'c> Logs<'c> {
    pub fn open(config: &'c Config, task: Option<&'c Task>, strays: &'c Strays) -> Result<Option<Self>> {
        if task.is_none() && strays.broken.is_empty() {
            return Ok(None);
        }
        let mappers: Vec<_> =
            (0..config.sources.len()).map(|index| Mapper::new(config, index)).collect::<Result<_>>()?;
        let Declaration { mut declared, notices, turns, versions } =
            task.map(|task| declare(task, config, &mappers)).unwrap_or_default();
        if !strays.unread.is_empty() {
            let names = list(strays.unread.iter().map(|file| &file.shown), 5);
            declared.notes.push(format!("Files that are not logs of this harness were not read: {names}."));
        }
        let logs: &[Log] = task.map_or(&[], |task| &task.logs);
        let calls_tools = logs.iter().any(|log| log.calls_tools);
        Ok(Some(Self { logs, strays, mappers, declared, notices, turns, versions, calls_tools }))
    }

    fn read(&self, number: usize, part: usize, sink: &mut dyn Sink) {
        let log = &self.logs[number];
        let mapper = &self.mappers[log.source];
        let file = log.body.file(part).unwrap_or(&log.file);
        let outcome = log.body.read(part, &mut |written, line, run| {
            // A log holds each text several times over, and one finding of a kind is enough.
            let mut hits = screen::screen(written);
            hits.sort_by_key(|(kind, _)| *kind == Kind::HomePath);
            hits.dedup_by_key(|(kind, _)| *kind == Kind::HomePath);
            hits.into_iter().for_each(|hit| sink.notice(screen::notice(hit, Scope::default(), &file.shown, line)));
            let Some(LogRun { cell, index, repeat, fields }) = run.filter(|_| !mapper.ran_away()) else { return };
            let mut raw: Fields<'_> = head(log, &log.cells[cell], mapper);
            let repeat = match mapper.source.number_repeats && !log.harness.logs_each_run {
                true => format!("{}-{repeat}", number + 1).into(),
                false => Json::Int(self.turns[number].unwrap_or(repeat).into()),
            };
            raw.push(("repeat".into(), repeat));
            let version = self.versions.get(&(number, cell)).filter(|_| !is_given(Field::ModelVersion, log, mapper));
            raw.extend(version.map(|version| ("model_version".into(), version.as_str().into())));
            raw.extend(fields.into_iter().filter(|(key, _)| self.calls_tools || key != "tool_calls"));
            let provenance = Provenance { path: &file.shown, line, index, ..Provenance::of(&log.file) };
            mapper.feed_screened(&Json::Object(raw), &provenance, sink);
        });
        if let Err(error) = outcome {
            sink.notice(unreadable(file, &error));
        }
    }
}

fn record_file(file: &Found, format: &'static str, sink: &mut dyn Sink) {
    match Checksum::of(&file.path).map(|checksum| checksum.finish()) {
        Ok((hash, bytes)) => sink.file(FileInfo { path: file.shown.as_str().into(), format, hash, bytes }),
        Err(error) => sink.notice(unreadable(file, &error)),
    }
}

impl Reader for Logs<'_> {
    fn declared(&self) -> Declared {
        self.declared.clone()
    }

    fn size(&self) -> u64 {
        self.logs.iter().flat_map(|log| log.body.parts()).sum::<usize>() as u64
    }

    fn work(&self) -> Box<dyn Iterator<Item = Work<'_>> + Send + '_> {
        Box::new(self.logs.iter().enumerate().flat_map(move |(number, log)| {
            let files = std::iter::once(&log.file).chain(&log.companions).filter(|file| !file.path.is_dir());
            let hashes = files.map(|file| Work::new(0, |sink| record_file(file, log.harness.format.as_str(), sink)));
            let parts = log.body.parts().into_iter().enumerate();
            parts.map(move |(part, bytes)| Work::new(bytes, move |sink| self.read(number, part, sink))).chain(hashes)
        }))
    }

    fn finish(&self, sink: &mut dyn Sink) {
        self.strays.broken.iter().for_each(|(file, error)| sink.notice(unreadable(file, error)));
        for log in self.logs {
            for notice in log.notices.iter().cloned() {
                let is_placed = notice.path.as_ref().is_some_and(|path| !path.is_empty());
                sink.notice(if is_placed { notice } else { notice.at(&log.file.shown, None) });
            }
        }
        self.notices.iter().for_each(|notice| sink.notice(notice.clone()));
        let sources: BTreeSet<usize> = self.logs.iter().map(|log| log.source).collect();
        sources.into_iter().for_each(|source| self.mappers[source].finish(sink));
    }
}
