//! What a task's logs show to be amiss with its prompts, or with the config's metrics.

use foldhash::{HashMap, HashSet};

use super::log::Log;
use crate::domain::{Averaging, Benchmark, Better};
use crate::finding::{Code, Notice};
use crate::json::scalar::same_name;
use crate::text::{count, grouped};

/// Intervals take prompts to be independent, so copies of one narrow them. Real sets have a few such pairs.
pub fn repeated_questions(logs: &[Log], benchmark: &Benchmark) -> Option<Notice<'static>> {
    let mut averagings = logs.iter().map(|log| &log.averaging).chain([&benchmark.plan.averaging]);
    let of_log = |log: &'_ Log| {
        Vec::from_iter(
            log.prompts.iter().filter_map(|(id, asked)| Some((id.clone(), log.contents.get(id).copied().or(*asked)?))),
        )
    };
    let by_id = HashMap::from_iter(logs.iter().flat_map(of_log));
    let (prompts, distinct) = (by_id.len(), HashSet::from_iter(by_id.values()).len());
    // Logs that were stripped of their questions show only one.
    let is_due = distinct > 1 && 10 * (prompts - distinct) >= prompts;
    (is_due && !averagings.any(|it| matches!(it, Some(Averaging::Cluster(_))))).then(|| {
        let cause = format!(
            "{} prompts have only {} among them, so the intervals may be too narrow",
            grouped(prompts as u64),
            count(distinct, "question")
        );
        let remedy = "Run each question once, or name a tag that groups them, under `[statistics]`: cluster = \"...\". \
            If they differ in a way that the logs do not show, waive `prompts-differ`.";
        Notice::new(Code::PromptsDiffer, cause).remedy(remedy)
    })
}

/// A declared metric is better when higher unless it says otherwise, which is easily forgotten.
pub fn reversed_metric(logs: &[Log], benchmark: &Benchmark) -> Option<Notice<'static>> {
    let mut theirs =
        logs.iter().flat_map(|log| &log.metrics).map(|(metric, _)| metric).filter(|it| it.better == Better::Lower);
    let declared = benchmark.metrics.as_ref()?;
    let metric =
        theirs.find(|it| declared.iter().any(|own| same_name(&own.name, &it.name) && own.better == Better::Higher))?;
    let notice = Notice::new(
        Code::InconsistentSource,
        format!("the harness has a lower {} as better, and the config a higher", metric.name),
    );
    Some(notice.remedy("Add to its `[[metrics]]` entry: better = \"lower\". If the harness is wrong, waive this."))
}
