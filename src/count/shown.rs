//! A hash of all that a judge is shown of one run, by which a reply is known to be stale.

use foldhash::HashMap;

use super::grid::CellRuns;
use super::locate::Context;
use crate::domain::{Benchmark, Metric, Outcome, Prompt};
use crate::error::Result;
use crate::finding::{Code, Notice, Severity};
use crate::store::Answer;
use crate::text::sha256;

pub struct Shown {
    rubric: String,
}

impl Shown {
    /// Only declared metrics are part of the rubric: the names of the others come from the replies.
    pub fn new(benchmark: &Benchmark) -> Self {
        let mut metrics: Vec<&Metric> = benchmark.metrics.iter().flatten().collect();
        metrics.sort_by_key(|metric| &metric.name);
        Self { rubric: digest(&(metrics, &benchmark.judge.instructions)) }
    }

    /// Packet keys store this hash, so how it is made must never change.
    pub fn hash(&self, prompt: &Prompt, answer: &Answer) -> String {
        digest(&(answer.hash(), prompt.text.as_ref().or(answer.prompt_text.as_ref()), &self.rubric))
    }
}

/// Line ends make no difference.
fn digest(content: &impl serde::Serialize) -> String {
    sha256(serde_json::to_string(content).unwrap_or_default().replace("\\r\\n", "\\n").as_bytes())[..16].to_owned()
}

/// By the run's row: the hash of what a judge would be shown now.
pub struct Current(HashMap<usize, String>);

impl Current {
    pub fn new(context: &Context<'_>, cells: &[CellRuns]) -> Result<Self> {
        let (records, mut hashes) = (context.records, HashMap::default());
        if !records.judgments.answer_hash.is_absent() || !records.verdicts.a_hash.is_absent() {
            let answered = cells.iter().flat_map(|cell| cell.rows_where(Outcome::is_answer));
            let slots: HashMap<usize, usize> = answered.map(|(slot, row)| (row, slot)).collect();
            let shown = Shown::new(context.benchmark);
            records.tables.each_answer(&records.runs, slots.keys().copied().collect(), &mut |row, answer| {
                hashes.insert(row, shown.hash(context.plan.run_at(slots[&row]).0, answer));
            })?;
        }
        Ok(Self(hashes))
    }

    /// Whether a judge was shown another answer, prompt or rubric than the one that now stands.
    pub fn is_stale(&self, shown: Option<&str>, cell: &CellRuns, slot: usize) -> bool {
        shown.zip(cell.row(slot).and_then(|row| self.0.get(&row))).is_some_and(|(shown, current)| shown != current)
    }
}

pub fn stale_notice(judged_again: bool) -> Notice<'static> {
    match judged_again {
        false => Notice::new(Code::StaleJudgment, "the answer, prompt or rubric has changed since the judge saw it"),
        true => Notice::new(Code::StaleJudgment, "a reply to an earlier packet is ignored, and a newer one counts")
            .severity(Severity::Warning)
            .remedy("Remove the earlier reply."),
    }
}
