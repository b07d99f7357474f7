//! Joins the four or five files of each answer into one record, holding them against each other.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::agentic;
use super::competitor::Competitor;
use super::folder::Folder;
use super::run_files::{RunFiles, shown};
use crate::container::decode_text;
use crate::finding::{Code, Notice, Scope};
use crate::input::harness::values::fields;
use crate::input::mapping::{Mapper, Provenance, screen};
use crate::input::{FileInfo, Found, Sink};
use crate::json::{Json, time};
use crate::text::line_at;

pub const TOKEN_LABEL: &str = "Claude Tokens (Normalized Payload)";
pub const KINDS: [&str; 5] = ["transcripts", "tokens", "latency", "scoring", "failures"];
const TRANSCRIPT: usize = 0;
const TOKENS: usize = 1;
const LATENCY: usize = 2;
const SCORING: usize = 3;
const FAILURE: usize = 4;
/// A minute, in microseconds.
const CLOCK_SLACK: i64 = 60_000_000;

/// What the cells of one run directory share.
pub struct Directory<'c> {
    pub found: Found,
    pub mapper: Mapper<'c>,
    pub files: RunFiles,
    /// How many transcripts have been read of each kind.
    pub succeeded: AtomicU64,
    pub failed: AtomicU64,
    /// Those of the scoring files, by competitor.
    pub scores: Mutex<BTreeMap<String, Vec<f64>>>,
    /// Likewise.
    pub adjudicators: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

pub fn read(run: &Directory<'_>, competitor: &Competitor, sink: &mut dyn Sink) {
    let within = KINDS.map(|kind| format!("{kind}/{}", competitor.id));
    let prefixes = within.each_ref().map(|within| shown(&run.found, within));
    let mut present: BTreeMap<String, [bool; 5]> = BTreeMap::new();
    let folders = within.each_ref().map(|within| Folder::new(run.found.path.join(within)));
    for (kind, folder) in folders.iter().enumerate() {
        let names = folder.names().unwrap_or_else(|error| {
            sink.notice(
                Notice::new(Code::UnreadableFile, format!("cannot be read: {error}")).at(&prefixes[kind], None),
            );
            Vec::new()
        });
        for name in names.into_iter().filter(|name| name.ends_with(".json")) {
            present.entry(name).or_default()[kind] = true;
        }
    }
    let (mut scores, mut adjudicators) = (Vec::new(), BTreeSet::new());
    let mut paths = prefixes.each_ref().map(|prefix| format!("{prefix}/"));
    let mut buffers: [Vec<u8>; 5] = Default::default();
    let (listed, score_key) = (competitor.fields(), memchr::memmem::Finder::new("\"score\""));
    let ended = run.files.summary.as_ref().and_then(|summary| moment(summary, "completed_at"));
    for (name, kinds) in &present {
        let question = &name[..name.len() - ".json".len()];
        for (path, prefix) in paths.iter_mut().zip(&prefixes) {
            path.truncate(prefix.len() + 1);
            path.push_str(name);
        }
        let scope = Scope::new(
            competitor.cell.0.as_deref(),
            competitor.cell.1.as_deref(),
            Some(question),
            Some(competitor.repeat),
        );
        let mut answer = RunCheck { competitor, question, paths: &paths, scope, sound: true, sink };
        let mut buffers = buffers.iter_mut();
        let texts: [Option<Cow<'_, str>>; 5] = std::array::from_fn(|kind| {
            answer.bytes(kind, kinds[kind].then_some(&folders[kind]), name, buffers.next()?).map(decode_text)
        });
        let files: [Json<'_>; 5] = std::array::from_fn(|kind| answer.parse(kind, texts[kind].as_deref()));
        let status = answer.status(&files);
        answer.times(&files, ended);
        if !files[TRANSCRIPT].is_null() {
            (if status == "ok" { &run.succeeded } else { &run.failed }).fetch_add(1, Ordering::Relaxed);
        }
        scores.extend(files[SCORING].get("score").and_then(Json::as_f64));
        adjudicators.extend(files[SCORING].at("adjudicator").as_str().map(String::from));
        let line = texts[SCORING].as_deref().and_then(|text| Some(line_at(text, score_key.find(text.as_bytes())?)));
        let path =
            &paths[[SCORING, TRANSCRIPT, LATENCY, TOKENS].into_iter().find(|&kind| kinds[kind]).unwrap_or(FAILURE)];
        let raw = answer.record(&listed, files, status);
        let provenance =
            Provenance { path, line: line.unwrap_or(1), sound: answer.sound, ..Provenance::of(&run.found) };
        run.mapper.feed_screened(&raw, &provenance, sink);
    }
    if let Ok(mut all) = run.scores.lock() {
        all.insert(competitor.id.clone(), scores);
    }
    if let Ok(mut all) = run.adjudicators.lock() {
        all.insert(competitor.id.clone(), adjudicators);
    }
}

fn moment(file: &Json<'_>, key: &str) -> Option<i64> {
    time::parse(file.get(key)?).map(|time| time.micros)
}

struct RunCheck<'a, 's> {
    competitor: &'a Competitor,
    question: &'a str,
    paths: &'a [String; 5],
    scope: Scope<'a>,
    sound: bool,
    sink: &'s mut dyn Sink,
}

impl<'a> RunCheck<'a, '_> {
    fn report(&mut self, code: Code, kind: usize, cause: impl Into<Cow<'a, str>>, line: Option<u64>) {
        self.sound &= code == Code::InconsistentSource;
        let notice =
            Notice::new(code, cause).remedy("Restore the file as the harness wrote it, or run the benchmark again.");
        self.sink.notice(notice.about(self.scope.clone()).at(&self.paths[kind], line));
    }

    fn bytes<'b>(
        &mut self,
        kind: usize,
        folder: Option<&Folder>,
        name: &str,
        buffer: &'b mut Vec<u8>,
    ) -> Option<&'b [u8]> {
        match folder.map(|folder| folder.read(name, buffer)) {
            Some(Ok(bytes)) => {
                let (path, hash) = (self.paths[kind].as_str().into(), Some(blake3::hash(bytes)));
                self.sink.file(FileInfo { path, format: "docs-mcp", hash, bytes: bytes.len() as u64 });
                return Some(bytes);
            }
            Some(Err(error)) => self.report(Code::UnreadableFile, kind, format!("cannot be read: {error}"), None),
            None if kind == FAILURE => {}
            None => {
                self.report(Code::InvalidRecord, kind, format!("the run's file in `{}` is missing", KINDS[kind]), None)
            }
        }
        None
    }

    /// Null for a file that is absent or unreadable.
    fn parse<'t>(&mut self, kind: usize, text: Option<&'t str>) -> Json<'t> {
        let Some(text) = text else { return Json::Null };
        let file = Json::parse(text.trim_start_matches('\u{feff}')).unwrap_or_else(|error| {
            self.report(Code::InvalidRecord, kind, error.cause, error.line);
            text.into()
        });
        for hit in screen::screen(&file) {
            let line = text.find(&format!("\"{}\"", hit.1)).map_or(1, |at| line_at(text, at));
            self.sink.notice(screen::notice(hit, self.scope.clone(), &self.paths[kind], line));
        }
        if file.as_str().is_some() && !self.sound {
            return Json::Null;
        }
        let says = |key: &str| file.get(key).and_then(Json::as_str);
        if let Some(key) = file.repeated_key() {
            self.report(Code::InvalidRecord, kind, format!("`{key}` is given twice, with different values"), Some(1));
        } else if says("competitor_id") != Some(&self.competitor.id) || says("corpus_id") != Some(self.question) {
            self.report(
                Code::InvalidRecord,
                kind,
                "the ids inside the file are not those of its name and folder",
                Some(1),
            );
        } else if self
            .competitor
            .key
            .as_deref()
            .zip(says("tool_model_key"))
            .is_some_and(|(ours, theirs)| ours != theirs)
        {
            self.report(
                Code::InconsistentSource,
                kind,
                "`tool_model_key` names another model than the manifest does",
                Some(1),
            );
        }
        if file.get("included_in_correctness_denominator") == Some(&Json::Bool(false)) {
            self.report(
                Code::InconsistentSource,
                kind,
                "the run is marked as left out of the denominator, which the harness never does",
                Some(1),
            );
        }
        file
    }

    fn status(&mut self, files: &[Json<'_>; 5]) -> &'static str {
        let status = |kind: usize| files[kind].get("status").and_then(Json::as_str);
        let category = |kind: usize| {
            files[kind]
                .get("error")
                .and_then(|error| error.get("category"))
                .or(files[kind].get("error_category"))?
                .as_str()
        };
        let failed = status(TRANSCRIPT) == Some("failed");
        if !files[TRANSCRIPT].is_null() {
            if !failed && status(TRANSCRIPT) != Some("succeeded") {
                self.report(Code::InvalidRecord, TRANSCRIPT, "`status` is neither succeeded nor failed", Some(1));
            }
            if !failed && !files[TRANSCRIPT].at("error").is_null() {
                self.report(Code::InconsistentSource, TRANSCRIPT, "the run succeeded, but has an `error`", Some(1));
            }
            for kind in [LATENCY, SCORING, FAILURE].into_iter().filter(|&kind| !files[kind].is_null()) {
                // A failure that was given a score afterwards is still a failure.
                let agrees = (status(kind) == Some("failed")) == failed || (failed && kind == SCORING);
                if !agrees || category(kind).is_some_and(|theirs| Some(theirs) != category(TRANSCRIPT)) {
                    self.report(
                        Code::InvalidRecord,
                        kind,
                        "the file and the transcript disagree on whether or how the run failed",
                        Some(1),
                    );
                }
            }
        }
        if failed && files[FAILURE].is_null() && self.sound {
            self.report(Code::InconsistentSource, FAILURE, "the failed run's file in `failures` is missing", None);
        }
        if !files[LATENCY].is_null()
            && !files[LATENCY].get("latency_ms").and_then(Json::as_f64).is_some_and(|ms| ms >= 0.0)
        {
            self.report(Code::InvalidRecord, LATENCY, "`latency_ms` is not a duration", Some(1));
        }
        if files[TOKENS].get("token_label").is_some_and(|label| label.as_str() != Some(TOKEN_LABEL)) {
            self.report(Code::InconsistentSource, TOKENS, format!("`token_label` is not \"{TOKEN_LABEL}\""), Some(1));
        }
        match category(TRANSCRIPT) {
            _ if !failed => "ok",
            Some(category) if category == "timeout" || category.starts_with("cap_") => "timeout",
            Some("mcp_protocol_crash") => "crash",
            _ => "error",
        }
    }

    /// Files of one run share its time, and come before the summary, which `ended` dates.
    fn times(&mut self, files: &[Json<'_>; 5], ended: Option<i64>) {
        let Some(started) = moment(&files[TRANSCRIPT], "started_at") else { return };
        let is_before = |time: Option<i64>| time.is_some_and(|time| time.saturating_add(CLOCK_SLACK) < started);
        let timed = moment(&files[LATENCY], "started_at");
        for (kind, is_wrong, cause) in [
            (TRANSCRIPT, is_before(ended), "the answer was made after the run's summary was written"),
            (SCORING, is_before(moment(&files[SCORING], "scored_at")), "it was scored before the answer was made"),
            (
                LATENCY,
                timed.is_some_and(|it| it.abs_diff(started) > CLOCK_SLACK as u64),
                "it is the latency of a run at another time",
            ),
        ] {
            if is_wrong {
                let notice = Notice::new(Code::InconsistentSource, cause).remedy(
                    "Restore the run's own files. If only a clock was wrong, allow it in print: `[[waivers]]` with \
                     `code = \"inconsistent-source\"` and a `reason`.",
                );
                self.sink.notice(notice.about(self.scope.clone()).at(&self.paths[kind], Some(1)));
            }
        }
    }

    fn record<'t>(&self, listed: &Json<'t>, mut files: [Json<'t>; 5], status: &'static str) -> Json<'t>
    where
        'a: 't,
    {
        let mut take = |kind: usize, key: &str| match &mut files[kind] {
            Json::Object(entries) => entries
                .iter_mut()
                .find(|(name, _)| name == key)
                .map(|(_, value)| std::mem::take(value))
                .unwrap_or_default(),
            _ => Json::Null,
        };
        let pending = take(SCORING, "requires_manual_scoring") == Json::Bool(true)
            || take(SCORING, "status").as_str() == Some("placeholder");
        let score = if pending { Json::Null } else { take(SCORING, "score") };
        // A reviewer may overrule the harness on whether an answer was grounded.
        let grounded = match (take(SCORING, "correct_but_ungrounded"), score.as_f64()) {
            (Json::Bool(ungrounded), Some(score)) if score > 0.0 => Json::Bool(!ungrounded),
            _ => take(SCORING, "grounding_evidence_present"),
        };
        let counted = take(TOKENS, "status").as_str() == Some("counted");
        let asked = match take(TRANSCRIPT, "messages") {
            Json::Null => take(TRANSCRIPT, "canonical_messages"),
            messages => messages,
        };
        // Only the agentic layout has these.
        let served = take(TRANSCRIPT, "model_calls")
            .items()
            .iter()
            .map(|call| call.at("reported_model"))
            .rfind(|it| !it.is_null())
            .cloned();
        let instruction =
            take(TRANSCRIPT, "system_prompt_sha256").as_str().map(|sum| sum.chars().take(8).collect::<String>());
        let versions = fields([("model_version", served.into()), ("system_instruction_version", instruction.into())]);
        let mut calls = take(TRANSCRIPT, "tool_calls");
        if status != "ok" && self.competitor.system != self.competitor.id {
            agentic::mark_unfinished(&mut calls);
        }
        let derived = [
            ("prompt_id", self.question.into()),
            ("status", status.into()),
            ("score", score),
            ("grounded", grounded),
            ("tool_calls", calls),
            ("prompt_text", asked.path("0.content").cloned().unwrap_or_default()),
            ("tokens", if counted { take(TOKENS, "client_wrapped_tokens") } else { Json::Null }),
        ];
        let copied = [
            ("output", TRANSCRIPT, "answer"),
            (if status == "ok" { "reason" } else { "error" }, TRANSCRIPT, "error"),
            ("started_at", TRANSCRIPT, "started_at"),
            ("completed_at", TRANSCRIPT, "completed_at"),
            ("latency_ms", LATENCY, "latency_ms"),
            ("tokens_approximate", TOKENS, "approximation"),
            ("raw_tokens", TOKENS, "raw_payload_tokens"),
            ("serialization_ms", TOKENS, "serialization_latency_ms"),
            ("rationale", SCORING, "adjudication_notes"),
            ("adjudicator", SCORING, "adjudicator"),
            ("scoring_method", SCORING, "scoring_method"),
        ];
        let mut entries = Vec::with_capacity(listed.entries().len() + derived.len() + copied.len());
        entries.extend_from_slice(listed.entries());
        entries.extend(derived.map(|(key, value)| (key.into(), value)));
        entries.extend(copied.into_iter().map(|(ours, kind, theirs)| (ours.into(), take(kind, theirs))));
        entries.extend(versions);
        Json::Object(entries)
    }
}
