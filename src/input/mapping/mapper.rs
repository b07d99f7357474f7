//! A source's steps, in order: `schema`, `jq`, its shape, `fields`, then path captures and `set`.

use std::borrow::Cow;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::asserts::Asserts;
use super::cells::Cells;
use super::comparisons::{self, run_source_filter};
use super::filled;
use super::halves;
use super::nested::Nested;
use super::paths::Paths;
use super::provenance::{Kept, Provenance};
use super::record::{self, Conventions, Slots, invalid};
use super::screen;
use super::shape::{self, Columns, Rows};
use super::showings::Showings;
use super::unnamed::Unnamed;
use super::watch::Watch;
use crate::config::{Config, Source};
use crate::container::read_text;
use crate::domain::{Field, PacketKey, Record, RecordKind};
use crate::error::{Fatal, ReadError, Result};
use crate::finding::{Code, Notice, Scope, Severity};
use crate::input::{Location, Sink};
use crate::json::Json;
use crate::json::jq::Failure;
use crate::json::scalar::{self, Decimal};

pub struct Mapper<'c> {
    pub source: &'c Source,
    config: &'c Config,
    index: usize,
    key: Option<PacketKey>,
    own_labels: Vec<&'c str>,
    asserts: Asserts,
    paths: Paths<'c>,
    watch: Watch<'c>,
    showings: Showings,
    /// With a filter.
    unnamed: Option<Unnamed<'c>>,
    columns: Option<Columns<'c>>,
    /// With `metric_from`: the rows that wait for [`Self::flush`].
    rows: Mutex<Rows>,
    /// Why the `jq` filter was stopped.
    runaway: OnceLock<String>,
}

impl<'c> Mapper<'c> {
    pub fn new(config: &'c Config, index: usize) -> Result<Self> {
        let source = &config.sources[index];
        // Until `blind` has run there is no key, and no reply that needs one.
        let key = source.key.as_ref().filter(|path| path.exists()).map(|path| {
            let remedy = "Name the key that `bench-report blind` wrote.";
            let text = read_text(path).map_err(|error| error.fatal(path.display(), remedy))?;
            serde_json::from_str(&text)
                .map_err(|error| Fatal::new(format!("not a packet key: {error}"), remedy).at(path.display(), None))
        });
        Ok(Self {
            source,
            config,
            index,
            key: key.transpose()?,
            own_labels: Vec::from_iter(config.benchmark.own_labels()),
            asserts: Asserts::new(&config.benchmark.rules)?,
            paths: Paths::new(source),
            watch: Watch::new(source, config),
            showings: Showings::default(),
            unnamed: Unnamed::new(source, config),
            columns: Columns::new(config, source),
            rows: Mutex::default(),
            runaway: OnceLock::new(),
        })
    }

    /// Screens a raw record for secrets, and passes on the records that it gives.
    pub fn feed(&self, raw: &Json<'_>, provenance: &Provenance<'_>, sink: &mut dyn Sink) {
        let mut hits = screen::screen(raw);
        self.each(raw, provenance, sink, &mut |record, sink| {
            hits.drain(..)
                .for_each(|hit| sink.notice(screen::notice(hit, record.scope(), provenance.path, provenance.line)));
        });
        hits.into_iter()
            .for_each(|hit| sink.notice(screen::notice(hit, Scope::default(), provenance.path, provenance.line)));
    }

    /// Like [`Self::feed`], for a reader that has screened the files it built `raw` from.
    pub fn feed_screened(&self, raw: &Json<'_>, provenance: &Provenance<'_>, sink: &mut dyn Sink) {
        self.each(raw, provenance, sink, &mut |_, _| {});
    }

    /// The tool and model that `raw` would be given, so that a harness's plan follows the config's mapping.
    pub fn identify(&self, raw: &Json<'_>, provenance: &Provenance<'_>) -> (Option<String>, Option<String>) {
        let look = |raw: &Json<'_>| {
            let slots = Slots::gather(raw, self.source, provenance.captures, &mut |_| {});
            let id = |field| slots.get(field).and_then(scalar::id).map(String::from);
            (id(Field::Tool), id(Field::Model))
        };
        let Some(jq) = &self.source.jq else { return look(raw) };
        let results = jq.results(raw, provenance.all_text, (provenance.path, provenance.index)).unwrap_or_default();
        results.first().map(look).unwrap_or_default()
    }

    /// The tool, model, prompt and repeat that `raw` states before any `jq`.
    pub fn ids(&self, raw: &Json<'_>, provenance: &Provenance<'_>) -> [Option<String>; 4] {
        let mut raw = Cow::Borrowed(raw);
        if !self.source.shape.combined.is_empty() {
            shape::combine(raw.to_mut(), self.source, provenance, &mut |_| {});
        }
        let slots = Slots::gather(&raw, self.source, provenance.captures, &mut |_| {});
        [Field::Tool, Field::Model, Field::PromptId, Field::Repeat]
            .map(|field| slots.get(field).and_then(scalar::id).map(String::from))
    }

    /// What is in doubt about two halves of a run, which are about to be put together at `place`.
    pub fn doubt_of_halves(&self, halves: [&Json<'_>; 2], place: &mut Kept) -> Option<Notice<'static>> {
        let [one, other] = halves.map(|half| Slots::gather(half, self.source, &[], &mut |_| {}));
        let amounts = halves::graders_amounts(&one, &other).chain(halves::graders_amounts(&other, &one));
        amounts.for_each(|field| place.graders_amounts.insert(field));
        halves::doubt(&one, &other).or_else(|| halves::doubt(&other, &one))
    }

    /// Whether half of a run says that it failed, and so had nothing to be graded.
    pub fn failed(&self, half: &Json<'_>) -> bool {
        halves::is_of_a_failed_run(&Slots::gather(half, self.source, &[], &mut |_| {}))
    }

    /// Passes on the runs whose rows were held back. They must have been fed in order, and from one thread.
    pub fn flush(&self, sink: &mut dyn Sink) {
        let rows = std::mem::take(&mut *self.rows.lock().unwrap_or_else(PoisonError::into_inner));
        for run in rows.runs {
            let provenance = Provenance { only_metric: run.only_metric.as_deref(), ..run.first_row.provenance() };
            self.build(&run.record, run.notices, &provenance, sink, &mut |_, _| {});
        }
    }

    /// Keeps and reports text that could not be parsed.
    pub fn reject(&self, text: &str, error: &ReadError, provenance: &Provenance<'_>, sink: &mut dyn Sink) {
        let remedy = "Correct or remove it. If the harness is still writing this file, wait for it.";
        self.set_aside(text, error, remedy, provenance, sink);
    }

    fn set_aside(&self, text: &str, error: &ReadError, remedy: &str, provenance: &Provenance<'_>, sink: &mut dyn Sink) {
        let nothing = Json::Null;
        let slots = Slots::gather(&nothing, self.source, provenance.captures, &mut |_| {});
        let scope = slots.scope();
        let notice = Notice::new(Code::InvalidRecord, &error.cause).remedy(remedy);
        sink.notice(notice.about(scope.clone()).at(provenance.path, error.line.or(Some(provenance.line))));
        for hit in screen::screen(&text.into()) {
            sink.notice(screen::notice(hit, scope.clone(), provenance.path, provenance.line));
        }
        sink.rejected(self.location(provenance), text);
    }

    /// Once the filter has hit a limit, the rest of the source is not read.
    pub fn ran_away(&self) -> bool {
        self.runaway.get().is_some()
    }

    pub fn finish(&self, sink: &mut dyn Sink) {
        if !self.source.unconfirmed.is_empty() {
            sink.notice(self.unconfirmed());
        }
        self.unnamed.iter().flat_map(Unnamed::hidden_versions).for_each(|notice| sink.notice(self.at_source(notice)));
        self.watch.of_source().chain(self.showings.notice()).for_each(|notice| sink.notice(self.at_source(notice)));
        self.watch.of_records().into_iter().for_each(|notice| sink.notice(notice));
        if let Some(cause) = self.runaway.get() {
            sink.notice(self.at_source(Notice::new(Code::UnreadableFile, cause).remedy("Correct the filter.")));
        }
        let Some(unused) = self.paths.unused() else { return };
        unused.into_iter().for_each(|notice| sink.notice(self.at_source(notice)));
        // A whole tool would be missing, and an inferred plan would not know.
        for name in self.columns.iter().flat_map(Columns::unused) {
            let notice = Notice::new(Code::UnusedField, format!("no record has `{name}`, which `columns` names"));
            sink.notice(self.at_source(notice.severity(Severity::Error).remedy("Correct the name, or remove it.")));
        }
    }

    /// At the line that is to be deleted.
    fn unconfirmed(&self) -> Notice<'_> {
        let cause = format!("`init` could not settle this from the data: {}", self.source.unconfirmed.join("; "));
        let remedy = "See the `# CHECK:` comments in the config, correct what is wrong, and delete the line `unconfirmed`. If that changes the tools, models, prompts or repeats, run `bench-report init --freeze`.";
        let text = self.config.file.as_ref().and_then(|file| read_text(file).ok()).unwrap_or_default();
        let mut lines = (1..).zip(text.lines()).skip_while(|(number, _)| Some(*number) < self.source.line);
        let line = lines.find(|(_, line)| line.trim_start().starts_with("unconfirmed")).map(|(number, _)| number);
        let notice = Notice::new(Code::UnconfirmedGuess, crate::secret::mask(&cause).to_string()).remedy(remedy);
        match &self.config.benchmark.config {
            Some(name) => notice.at(name, line.or(self.source.line)),
            None => notice,
        }
    }

    /// Locates a notice at this source's entry in the config.
    pub fn at_source<'n>(&'n self, notice: Notice<'n>) -> Notice<'n> {
        match &self.config.benchmark.config {
            Some(name) => notice.at(name, self.source.line),
            None => notice,
        }
    }

    fn location<'o>(&self, provenance: &Provenance<'o>) -> Location<'o> {
        Location { source: self.index, path: provenance.path, line: provenance.line }
    }

    fn each(
        &self,
        raw: &Json<'_>,
        provenance: &Provenance<'_>,
        sink: &mut dyn Sink,
        after: &mut dyn FnMut(&Record<'_>, &mut dyn Sink),
    ) {
        let mut notices = Vec::new();
        if let Some(key) = raw.repeated_key() {
            notices
                .push(invalid(format!("`{}` is given twice, with different values", crate::secret::excerpt(key, 40))));
        }
        let cells = Cells { source: self.source, provenance };
        if let Some(schema) = &self.source.schema {
            notices.extend(
                cells.violations(schema, raw).into_iter().map(|why| invalid(format!("the schema is not met: {why}"))),
            );
        }
        let Some(unnamed @ Unnamed { jq, .. }) = &self.unnamed else {
            return self.emit(raw, notices, provenance, sink, after);
        };
        if !self.source.shape.beside.is_empty() {
            notices.extend(halves::read_by_filter(jq, raw, provenance.all_text, (provenance.path, provenance.index)));
        }
        self.watch.literals.note(raw);
        let (mut emitted, mut nested, mut copied) = (0_usize, Nested::of(raw), Vec::new());
        let (readings, doubt) = cells.for_filter(jq, raw);
        notices.extend(doubt);
        let (benchmark, flags) = (&self.config.benchmark, &self.watch.flags);
        let result = run_source_filter(benchmark, cells, jq, raw, &readings, flags, &mut |result, doubts| {
            emitted += 1;
            nested.note(&result);
            if emitted == 2 {
                copied = filled::copied([raw, &result], self.source, unnamed, provenance);
            }
            let doubts = doubts.into_iter().chain(unnamed.left_out(raw, &result, provenance));
            self.emit(&result, notices.iter().cloned().chain(doubts).collect(), provenance, sink, after);
        });
        let mut tell = |notice: Notice<'_>| sink.notice(notice.at(provenance.path, Some(provenance.line)));
        if result.is_ok() {
            nested.lost(unnamed, provenance).into_iter().chain(copied).for_each(&mut tell);
        }
        let (cause, remedy) = match result {
            Err(Failure::Raised(cause)) => (cause, "Correct the record, or the source's `jq` filter."),
            Err(Failure::Limit(cause)) => return drop(self.runaway.set(cause)),
            // A record that the filter drops must still meet the schema.
            Ok(()) if emitted == 0 && !notices.is_empty() => {
                let notice = notices.swap_remove(0);
                let is_doubt = notice.code == Code::AmbiguousRecord;
                (
                    notice.cause.into_owned(),
                    if is_doubt { "Give the source its `decimal`." } else { "Correct or remove it." },
                )
            }
            Ok(()) if emitted == 0 => {
                let filter = |other: Json<'_>| unnamed.results(&other, provenance)?.into_iter().next();
                return unnamed.dropped_for_failing(raw, provenance, &filter).into_iter().for_each(tell);
            }
            Ok(()) => return,
        };
        self.set_aside(&raw.to_text(), &ReadError::new(cause, None), remedy, provenance, sink);
    }

    fn emit(
        &self,
        raw: &Json<'_>,
        notices: Vec<Notice<'static>>,
        provenance: &Provenance<'_>,
        sink: &mut dyn Sink,
        after: &mut dyn FnMut(&Record<'_>, &mut dyn Sink),
    ) {
        if !matches!(raw, Json::Object(_)) {
            let error = ReadError::new(format!("a record must be an object, not {}", raw.describe()), None);
            let remedy = match self.source.jq {
                Some(_) => "Have the source's `jq` filter give objects. For the items of a list, end it with `[]`.",
                None => "Correct or remove it, or reshape it with `jq`.",
            };
            return self.set_aside(&raw.to_text(), &error, remedy, provenance, sink);
        }
        self.paths.saw_a_record();
        if self.source.shape.is_plain() {
            return self.build(raw, notices, provenance, sink, after);
        }
        let records = match self.columns.as_ref().map_or_else(|| Ok(vec![raw.clone()]), |columns| columns.split(raw)) {
            Ok(records) => records,
            Err(notice) => {
                sink.notice(notice.at(provenance.path, Some(provenance.line)));
                return sink.rejected(self.location(provenance), &raw.to_text());
            }
        };
        for mut record in records {
            let mut notices = notices.clone();
            notices
                .extend(shape::combine(&mut record, self.source, provenance, &mut |part| self.paths.used_part(part)));
            if self.source.shape.long.is_some() {
                let mut rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
                rows.add(&record, self.source, provenance, notices);
            } else {
                self.build(&record, notices, provenance, sink, after);
            }
        }
    }

    fn build(
        &self,
        raw: &Json<'_>,
        mut notices: Vec<Notice<'static>>,
        provenance: &Provenance<'_>,
        sink: &mut dyn Sink,
        after: &mut dyn FnMut(&Record<'_>, &mut dyn Sink),
    ) {
        let slots = Slots::gather(raw, self.source, provenance.captures, &mut |mapping| self.paths.used(mapping));
        // An answer of "2,3" says nothing about how the file writes its numbers.
        let comma = provenance.comma_columns.iter().filter_map(|name| raw.get(name)).any(|cell| slots.is_number(cell));
        let conventions = Conventions {
            decimal: self.source.decimal.unwrap_or(if comma { Decimal::Comma } else { provenance.decimal }),
            number_repeats: self.source.number_repeats,
            per_prompt: self.source.per_prompt,
            latency_from_times: self.source.latency_from_times,
            from_sheet: provenance.from_sheet,
            from_harness: provenance.from_harness,
            timeout_ms: self.config.benchmark.plan.timeout_ms,
            timeouts: self.config.benchmark.plan.timeouts.unwrap_or_default(),
            measures: &self.config.benchmark.measures,
            own_labels: &self.own_labels,
            key: self.key.as_ref(),
            errors: self.source.errors,
            metrics: self.config.benchmark.metrics.as_deref().unwrap_or_default(),
            only_metric: provenance.only_metric,
            strict_json: self.config.benchmark.judge.strict_json,
            has_token_label: self.config.benchmark.token_label.is_some(),
            is_simulated: self.config.benchmark.simulated,
        };
        let mut record = Record::new(RecordKind::Run);
        let disagreements = if self.source.shape.is_plain() { Vec::new() } else { shape::disagreements(&slots) };
        let replies = record::build(&mut record, raw, &slots, &conventions, &mut notices);
        notices.extend(halves::doubts_of_amounts(provenance.graders_amounts, &slots));
        comparisons::excuse(&mut notices, &record, &self.config.benchmark, self.source.errors);
        if record.kind == RecordKind::Run {
            self.paths.note_run(raw, &slots);
        }
        self.key.iter().for_each(|key| self.showings.note(key, &slots));
        if notices.is_empty() {
            self.watch.defaults.note(&record, &slots, &replies, provenance);
        }
        self.watch.note(raw, &record, &slots, provenance, &mut notices);
        if !disagreements.is_empty() {
            // What else is wrong with such a value follows from that.
            notices = disagreements;
        }
        record.valid = provenance.sound && notices.iter().all(|notice| notice.severity != Severity::Error);
        for notice in notices {
            let notice = notice.about(record.scope());
            sink.notice(if notice.path.is_some() { notice } else { notice.at(provenance.path, Some(provenance.line)) });
        }
        self.asserts.check(raw, Cells { source: self.source, provenance }, &record, self.location(provenance), sink);
        after(&record, sink);
        // Counting numbers these, once it has them all.
        if self.source.per_prompt && record.kind == RecordKind::Run {
            record.set(Field::Repeat, 0);
        }
        sink.record(self.location(provenance), &record);
    }
}
