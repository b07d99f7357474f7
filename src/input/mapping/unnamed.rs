//! What a source's filter leaves out of a record, though it would have changed a figure or raised a finding.
//!
//! A filter that names a field is taken at its word.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use super::record::{Slots, is_error, is_same_id, is_same_version, says_failed};
use crate::config::{Config, Source};
use crate::domain::{DraftPlan, Errors, Field, JUDGE_MODEL, Metric, Status};
use crate::finding::{Code, Notice, Part, Scope, Severity};
use crate::json::jq::Jq;
use crate::json::{Json, scalar};

const FAILURES: [&str; 4] = ["status", "error", "judge_error", "timed_out"];
const FLAGS: [Field; 3] = [Field::Cached, Field::Cold, Field::TokensApproximate];
const VERSIONS: [Field; 2] = [Field::ToolVersion, Field::ModelVersion];
const IDS: [Field; 6] =
    [Field::Tool, Field::Model, Field::Judge, Field::ToolVersion, Field::ModelVersion, Field::JudgeVersion];

pub struct Unnamed<'c> {
    pub source: &'c Source,
    pub jq: &'c Jq,
    pub plan: &'c DraftPlan,
    metrics: &'c [Metric],
    /// Whether another source reads the same files, and may take what this one drops.
    is_shared: bool,
    /// By the field's name and its tool or model: up to two of the versions that were left out.
    versions: Mutex<BTreeMap<(&'static str, String), BTreeSet<String>>>,
}

impl<'c> Unnamed<'c> {
    pub fn new(source: &'c Source, config: &'c Config) -> Option<Self> {
        let (plan, metrics) = (&config.benchmark.plan, config.benchmark.metrics.as_deref().unwrap_or_default());
        let is_shared = config.sources.iter().filter(|other| other.path == source.path).count() > 1;
        Some(Self { source, jq: source.jq.as_ref()?, plan, metrics, is_shared, versions: Mutex::default() })
    }

    /// What is gone from a `result` that the filter made of `origin`, as after `{tool, model, score}`.
    pub fn left_out(&self, origin: &Json<'_>, result: &Json<'_>, at: &Provenance<'_>) -> Vec<Notice<'static>> {
        let is_gone = |name: &str| result.get(name).is_none() && !self.names(name);
        let failure = failures(origin).next().filter(|_| failures(origin).all(is_gone));
        let mut notices = Vec::from_iter(
            failure
                .map(|name| self.lost_failure(name, origin, result, at))
                .into_iter()
                .chain(self.overwritten(origin, result)),
        );
        let judge = [JUDGE_MODEL, "config.judge_model"]
            .iter()
            .find(|path| result.at(path).is_null() && !origin.at(path).is_null());
        if let Some(judge) = judge.filter(|_| !self.names(JUDGE_MODEL)).and_then(|path| scalar::id(origin.at(path))) {
            self.note_version(JUDGE_MODEL, String::new(), &judge);
        }
        let mut marks = marks(origin).filter(|field| is_gone(field.name())).peekable();
        if marks.peek().is_none() {
            return notices;
        }
        let slots = Slots::gather(result, self.source, at.captures, &mut |_| {});
        for field in marks.filter(|field| is_a_run(&slots) && slots.get(*field).is_none()) {
            let (name, Scope { tool, model, .. }) = (field.name(), slots.scope());
            if FLAGS.contains(&field) {
                notices.push(Notice { part: Part::parse(name), ..lost(name, &format!("a true `{name}`")) });
            } else if let Some(owner) = if field == Field::ToolVersion { tool } else { model } {
                self.note_version(name, owner.into_owned(), &scalar::id(origin.at(name)).unwrap_or_default());
            }
        }
        notices
    }

    fn note_version(&self, name: &'static str, owner: String, version: &str) {
        let mut all = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = all.entry((name, owner)).or_default();
        seen.extend((seen.len() < 2).then(|| version.to_owned()));
    }

    /// It blocks where a mean depends on it, unless `origin` may be a whole file's record and not this run's.
    pub fn lost_failure(
        &self,
        name: &str,
        origin: &Json<'_>,
        result: &Json<'_>,
        at: &Provenance<'_>,
    ) -> Notice<'static> {
        let slots = Slots::gather(result, self.source, at.captures, &mut |_| {});
        let mut marks = [Field::Score, Field::Scores, Field::Preferences].into_iter().filter_map(|it| slots.get(it));
        let is_the_judges = name == Field::JudgeError.name() || !is_a_run(&slots);
        let decides = marks.any(|marks| {
            if is_the_judges { !marks.is_null() } else { has_merit(marks, self.metrics.first(), self.metrics) }
        });
        let is_its_own = self.names_the_prompt(origin, result, at);
        let blocks =
            decides && is_its_own && (is_the_judges || self.source.errors != Some(Errors::Note) || name == "status");
        let severity = if blocks { Severity::Error } else { Severity::Warning };
        lost(name, &format!("the `{name}` of a record that failed")).severity(severity)
    }

    /// Whether `origin` itself holds the id of the result's prompt, under any key.
    pub fn names_the_prompt(&self, origin: &Json<'_>, result: &Json<'_>, at: &Provenance<'_>) -> bool {
        let prompt = Slots::gather(result, self.source, at.captures, &mut |_| {}).scope().prompt;
        prompt.is_some() && origin.entries().iter().any(|(_, value)| scalar::id(value) == prompt)
    }

    /// Once every record is read: the versions that were left out, if they vary or are not the plan's.
    pub fn hidden_versions(&self) -> Vec<Notice<'static>> {
        let pinned = |name: &str, id: &str| match name == Field::ToolVersion.name() {
            true => self.plan.tools.iter().flatten().find(|it| it.id == id)?.version.as_deref(),
            false => self.plan.models.iter().flatten().find(|it| it.id == id)?.version.as_deref(),
        };
        let all = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        let odd = all.iter().filter(|((name, id), seen)| {
            seen.len() > 1 || pinned(name, id).zip(seen.first()).is_some_and(|(pin, own)| !is_same_version(pin, own))
        });
        let names = BTreeSet::from_iter(odd.map(|((name, _), _)| *name));
        names.into_iter().map(|name| lost(name, &format!("a `{name}` that varies, or is not the plan's"))).collect()
    }

    /// For a record that gave no result: whether it would have given a planned run, had that not failed.
    /// `filter` gives the first result of another in its place.
    pub fn dropped_for_failing(
        &self,
        raw: &Json<'_>,
        at: &Provenance<'_>,
        filter: &dyn Fn(Json<'_>) -> Option<Json<'static>>,
    ) -> Option<Notice<'static>> {
        let slots = Slots::gather(raw, self.source, at.captures, &mut |_| {});
        let error = slots.get(Field::Error).filter(|error| is_error(error));
        let status = slots.get(Field::Status).filter(|_| slots.says_failed());
        error.or(status).filter(|_| !self.is_shared)?;
        let is = |value: &Json<'_>, field: Option<&Json<'_>>| field.is_some_and(|field| std::ptr::eq(field, value));
        let kept = ["ok", "success", "completed"].into_iter().find_map(|good| {
            let entries = raw.entries().iter().filter(|(_, value)| !is(value, error));
            let mended =
                entries.map(|(key, value)| (key.clone(), if is(value, status) { good.into() } else { value.clone() }));
            filter(Json::Object(mended.collect()))
        })?;
        let kept = Slots::gather(&kept, self.source, at.captures, &mut |_| {});
        let (Scope { tool, model, .. }, plan) = (kept.scope(), self.plan);
        let is_planned = plan.tools.as_ref().is_none_or(|all| all.iter().any(|it| Some(&*it.id) == tool.as_deref()))
            && plan.models.as_ref().is_none_or(|all| all.iter().any(|it| Some(&*it.id) == model.as_deref()));
        (is_a_run(&kept) && is_planned).then(|| {
            let remedy = "Take that step out of `jq`. If they were run again, `retries = \"replace-failed\"` in the \
                source then counts the retry, and says so.";
            let notice =
                Notice::new(Code::AmbiguousRecord, "the source's `jq` filter drops the record of a failed run");
            notice.severity(Severity::Warning).remedy(remedy).about(kept.scope().into_owned())
        })
    }

    /// All the filter's results for `raw`. `None` if it fails.
    pub fn results(&self, raw: &Json<'_>, at: &Provenance<'_>) -> Option<Vec<Json<'static>>> {
        let mut all = Vec::new();
        self.jq.run(raw, at.all_text, (at.path, at.index), &mut |it| all.push(it.into_owned())).ok().map(|()| all)
    }

    /// Whether the filter or `fields` does.
    pub fn names(&self, name: &str) -> bool {
        self.jq.text().contains(name) || self.source.fields.iter().any(|(target, _)| target.field.name() == name)
    }

    /// Whether failures may come from elsewhere than the filter's own `status` and `error`.
    pub fn reads_failures(&self) -> bool {
        self.is_shared || self.source.fields.iter().any(|(to, _)| matches!(to.field, Field::Status | Field::Error))
    }

    /// Where a record's own tool, model, judge or version is gone, and `set` gives another.
    fn overwritten(&self, origin: &Json<'_>, result: &Json<'_>) -> Option<Notice<'static>> {
        let (target, _) = self.source.set.iter().filter(|(to, _)| IDS.contains(&to.field)).find(|(to, default)| {
            let name = to.field.name();
            let own = origin.get(name).filter(|_| result.get(name).is_none()).and_then(scalar::id);
            own.zip(scalar::id(default)).is_some_and(|(own, default)| !is_same_id(&own, &default))
                && !self.jq.has_name(name)
                && self.source.fields.iter().all(|(mapped, path)| mapped.field != to.field && path != name)
        })?;
        let name = target.field.name();
        Some(lost(name, &format!("a record's own `{name}`, and `set` gives it another")))
    }
}

/// The keys by which a record tells of a failure.
pub fn failures<'j>(record: &'j Json<'j>) -> impl Iterator<Item = &'static str> {
    FAILURES.into_iter().filter(|&name| match (name, record.get(name)) {
        (_, None) => false,
        ("status", Some(it)) => it.as_str().and_then(Status::parse).is_some_and(|it| it.outcome().is_failure()),
        ("timed_out", Some(it)) => scalar::boolean(it) == Some(true),
        (_, Some(it)) => says_failed(it),
    })
}

/// The flags and versions that a record has.
pub fn marks<'j>(record: &'j Json<'j>) -> impl Iterator<Item = Field> {
    let flags = FLAGS.into_iter().filter(|it| record.get(it.name()).and_then(scalar::boolean) == Some(true));
    flags.chain(VERSIONS.into_iter().filter(|it| record.get(it.name()).and_then(scalar::id).is_some()))
}

/// Whether a score, or one of several, is not the worst. A bare one is of the first metric.
fn has_merit(marks: &Json<'_>, metric: Option<&Metric>, all: &[Metric]) -> bool {
    let score = scalar::typed(marks.clone());
    let score = score.as_f64().or(score.as_bool().map(f64::from));
    let named = |key: &str| all.iter().find(|it| scalar::same_name(&it.name, key)).or(metric);
    score.is_some_and(|score| score != metric.map_or(0.0, Metric::worst))
        || marks.entries().iter().any(|(key, mark)| has_merit(mark, named(key), all))
}

fn lost(name: &str, what: &str) -> Notice<'static> {
    let remedy = format!("Keep `{name}` in its result. If it means nothing, start the filter with `del(.{name}) |`.");
    let notice = Notice::new(Code::AmbiguousRecord, format!("the source's `jq` filter leaves out {what}"));
    notice.severity(Severity::Warning).remedy(remedy)
}

fn is_a_run(slots: &Slots<'_>) -> bool {
    slots.get(Field::Type).is_none_or(|kind| kind.as_str() == Some("run")) && slots.get(Field::PacketId).is_none()
}
