//! A hash of all that a judge is shown of one run, by which a reply is known to be stale.

use foldhash::HashMap;

use super::grid::CellRuns;
use super::judged_run::{Copied, JudgedRun, Mismatch};
use super::locate::Context;
use super::mismatch;
use super::retried::Retried;
use super::stated::{predates, when_judged, when_made};
use crate::domain::{Benchmark, JUDGING_DATES, Metric, Prompt};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Severity};
use crate::store::{Answer, Keys, Runs};
use crate::text::sha256;

const IF_NO_QUOTE: &str = "Correct its ids, or judge it again. If the judge did see this answer, drop the quotation \
    in the judge's source, as in: jq = 'del(.output, .output_a, .output_b, .answer, .response, .candidate, .model_output, .model_answer, .answer_A, .answer_B)'";

pub struct Shown {
    rubric: String,
    evidence_fields: Vec<String>,
    template: String,
}

impl Shown {
    /// Only declared metrics are part of the rubric: the names of the others come from the replies.
    pub fn new(benchmark: &Benchmark) -> Self {
        let mut metrics: Vec<&Metric> = benchmark.metrics.iter().flatten().collect();
        metrics.sort_by_key(|metric| &metric.name);
        Self {
            rubric: digest(&(metrics, &benchmark.judge.instructions)),
            evidence_fields: benchmark.judge.evidence_fields.clone(),
            template: benchmark.judge.template.as_ref().map_or("default".to_owned(), digest),
        }
    }

    /// Packet keys store this hash, so how it is made must never change.
    pub fn hash(&self, prompt: &Prompt, answer: &Answer) -> String {
        let usual = digest(&(answer.hash(), prompt.text.as_ref().or(answer.prompt_text.as_ref()), &self.rubric));
        let kept = answer.evidence.iter().flat_map(|item| self.evidence_fields.iter().map(|name| item.field(name)));
        if self.evidence_fields.is_empty() { usual } else { digest(&(usual, Vec::from_iter(kept))) }
    }

    /// For what is shown through the template. It is a part of its own, so that a new template leaves a person's
    /// labels standing.
    pub fn in_template(&self, hash: &str) -> String {
        format!("{hash}-{}", self.template)
    }
}

/// Line ends make no difference.
fn digest(content: &impl serde::Serialize) -> String {
    sha256(serde_json::to_string(content).unwrap_or_default().replace("\\r\\n", "\\n").as_bytes())[..16].to_owned()
}

/// The answers as they now stand.
pub struct Current {
    shown: Shown,
    /// By the run's row: the hash of what a judge would be shown now.
    hashes: HashMap<usize, String>,
    pub retried: Retried,
    /// By the id of a judge's record and the row of a run.
    mismatched: HashMap<(i64, usize), Stale>,
}

impl Current {
    pub fn new(context: &Context<'_>, cells: &[CellRuns], found: &mut Collector) -> Result<Self> {
        let (records, shown, mut hashes) = (context.records, Shown::new(context.benchmark), HashMap::default());
        if !records.judgments.answer_hash.is_absent() || !records.verdicts.a_hash.is_absent() {
            let answered = cells.iter().flat_map(|cell| cell.answers());
            let slots: HashMap<usize, usize> = answered.map(|(slot, row)| (row, slot)).collect();
            let hash = |row, answer: &Answer| shown.hash(context.plan.run_at(slots[&row]).0, answer);
            let rows = slots.keys().copied().collect();
            hashes.extend(records.tables.answer_digests("shown", &records.runs, rows, &hash)?);
        }
        let (retried, mut mismatched) = (Retried::new(context, cells)?, HashMap::default());
        for (JudgedRun { keys, row, run, .. }, mismatch) in mismatch::all(context, cells)? {
            let mut doubt = |notice: Notice<'_>| {
                found.add(keys.locate(notice.severity(Severity::Warning), row, context.repeats.of(keys, row)))
            };
            let is_among_runs = keys.source(row) == records.runs.keys.source(run);
            match mismatch {
                _ if retried.is_of_replaced(keys.id(row), run) => {}
                Mismatch::Date => doubt(maybe_earlier()),
                Mismatch::Unlike(field) => doubt(maybe_outdated(field, is_among_runs)),
                Mismatch::Text => doubt(misquoted()),
                Mismatch::Prompt => doubt(misprompted()),
                Mismatch::Reused => doubt(by_its_words("the judge's words are the very same for different answers")),
                Mismatch::Unseen => {
                    doubt(by_its_words("the judge says that there was no answer, though the run has one"))
                }
                Mismatch::Outdated(field) => {
                    _ = mismatched.insert((keys.id(row), run), Stale::Other { field, is_among_runs })
                }
                Mismatch::Run => _ = mismatched.insert((keys.id(row), run), Stale::OtherRun),
            }
        }
        Ok(Self { shown, hashes, retried, mismatched })
    }

    /// Whether a record is of an attempt that another failure replaced, which leaves nothing to judge again.
    pub fn is_moot(&self, record: i64, cell: &CellRuns, slot: usize) -> bool {
        !cell.has_answer(slot) && cell.row(slot).is_some_and(|run| self.retried.is_of_replaced(record, run))
    }

    /// Why the record in this `row` of `keys` is not about the run that now stands. A packet's hash, if it has one,
    /// says more than its date.
    pub fn staleness(
        &self,
        hash: Option<&str>,
        (keys, row): (&Keys, usize),
        runs: &Runs,
        cell: &CellRuns,
        slot: usize,
    ) -> Option<Stale> {
        let run = cell.row(slot).filter(|_| cell.has_answer(slot))?;
        if self.retried.is_of_replaced(keys.id(row), run) {
            return Some(Stale::Replaced);
        }
        let mismatch = self.mismatched.get(&(keys.id(row), run)).copied();
        let Some(hash) = hash else {
            let dates = when_judged(keys, row).zip(when_made(runs, run));
            return dates.is_some_and(|(judged, made)| predates(judged, made)).then_some(Stale::Predates).or(mismatch);
        };
        let (content, template) = hash.split_once('-').unwrap_or((hash, &self.shown.template));
        if self.hashes.get(&run)? != content {
            return Some(Stale::Changed);
        }
        (template != self.shown.template).then_some(Stale::Template).or(mismatch)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Stale {
    Changed,
    Template,
    Predates,
    Replaced,
    Other { field: Copied, is_among_runs: bool },
    OtherRun,
}

impl Stale {
    /// For a judge that counts.
    pub fn notice(self, judged_again: bool) -> Notice<'static> {
        let notice = |cause: &'static str| Notice::new(Code::StaleJudgment, cause);
        let ignored = |cause| notice(cause).severity(Severity::Warning);
        match (self, judged_again) {
            (Self::Changed, false) => notice("the answer, prompt or rubric has changed since the judge saw it"),
            (Self::Template, false) => notice("the template has changed since the judge saw it"),
            (Self::Predates, false) => notice("it was judged before the run was made").remedy(format!(
                "Judge it again. If its time is not that of the judging, add to the source: \
                 jq = 'del(.started_at, .completed_at, .{})'",
                JUDGING_DATES.join(", .")
            )),
            (Self::Replaced, false) => notice("the judge saw an attempt that a retry replaced").remedy(
                "Judge it again. If the judge saw the retry, give its record the retry's `repeat`, and let it quote no \
                 other attempt's output.",
            ),
            (Self::Other { field, is_among_runs }, false) => {
                let name = field.name();
                Notice::new(Code::StaleJudgment, format!("the judge saw another `{name}` than the run's")).remedy(
                    format!(
                        "Judge it again. If that field is not about the run, add to the source: {}",
                        field.dropping(is_among_runs)
                    ),
                )
            }
            (Self::OtherRun, false) => notice("the judge's record quotes another run's answer").remedy(IF_NO_QUOTE),
            (Self::Other { .. } | Self::OtherRun, true) => {
                ignored("a judgment of another answer is ignored, and the one of this answer counts")
                    .remedy("Remove it.")
            }
            (Self::Replaced, true) => ignored("a judgment of a replaced attempt is ignored, and a newer one counts")
                .remedy("Remove the earlier one."),
            (Self::Predates, true) => ignored("a judgment from before the run is ignored, and a newer one counts")
                .remedy("Remove the earlier one."),
            (_, true) => ignored("a reply to an earlier packet is ignored, and a newer one counts")
                .remedy("Remove the earlier reply."),
        }
    }
}

/// It may have been reworded for the judge, so it still counts.
fn misquoted() -> Notice<'static> {
    Notice::new(Code::AmbiguousRecord, "a judge's record quotes a text that is not in its run's answer")
        .remedy(IF_NO_QUOTE)
}

fn misprompted() -> Notice<'static> {
    Notice::new(Code::AmbiguousRecord, "the prompt in a judge's record lacks its answer, or has B's before A's").remedy(
        "Correct its ids, or judge it again. If the record is right, add to the source: \
         jq = 'del(.judge_prompt, .grader_prompt)'",
    )
}

fn by_its_words(cause: &'static str) -> Notice<'static> {
    Notice::new(Code::AmbiguousRecord, cause).remedy(
        "See that the judge is sent each answer, and that no reply is kept for another, and judge those again. \
         If it did see them, drop its `rationale` or `reply` with `jq`.",
    )
}

fn maybe_outdated(field: Copied, is_among_runs: bool) -> Notice<'static> {
    let name = field.name();
    Notice::new(
        Code::AmbiguousRecord,
        format!("a judge's record gives another `{name}` than its run, so it may be of an earlier run"),
    )
    .remedy(format!(
        "Judge it again. If that field is the judge's own, add to the judge's source: {}",
        field.dropping(is_among_runs)
    ))
}

fn maybe_earlier() -> Notice<'static> {
    Notice::new(Code::AmbiguousRecord, "a judge's record is dated before its run, so it may be of an earlier run")
        .remedy(
            "Judge it again. If the dates are of something else, add to the source that has them: \
         jq = 'del(.timestamp, .created_at)'",
        )
}

/// For the reference, whose labels block nothing.
pub fn stale_label() -> Notice<'static> {
    Notice::new(Code::StaleJudgment, "a reference label is ignored, since its answer, prompt or rubric has changed")
        .severity(Severity::Warning)
        .remedy("Label it again, or remove it.")
}
