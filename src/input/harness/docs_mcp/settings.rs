//! What the competitors should have in common: a time limit, the answer keys, and someone who graded them.

use std::collections::{BTreeMap, BTreeSet};

use super::competitor::Competitor;
use super::run_files::{MANIFEST, RunFiles};
use crate::domain::HarnessSetting;
use crate::finding::{Code, Notice};
use crate::input::harness::conditions::{self, Condition, Held};
use crate::secret::excerpt;
use crate::text::list;

/// Reports the differences, and gives what a later build is held against.
pub fn compare(competitors: &[Competitor], files: &mut RunFiles) -> Vec<HarnessSetting> {
    let limit = |it: &Competitor| Some(Condition::of_run("timeout_seconds", it.entry.get("timeout_seconds")?));
    let (limits, named) = (Vec::from_iter(competitors.iter().map(limit)), BTreeSet::new());
    let held = competitors.iter().zip(&limits).filter_map(|(it, limit)| {
        let (tool, model) = it.cell.0.clone().zip(it.cell.1.clone())?;
        Some(Held { tool, model, conditions: Vec::from_iter(limit), named: &named })
    });
    let mut held = Vec::from_iter(held);
    let differences = conditions::differences(&held);
    // One corpus holds for them all.
    held.iter_mut().take(1).for_each(|first| first.conditions.extend(&files.keys));
    let kept = conditions::to_keep(&held);
    differences.into_iter().chain(half_baselines(competitors)).for_each(|notice| files.report(notice, MANIFEST));
    kept
}

/// An entry with no tool under the name of one that has, as after the baseline's was copied.
fn half_baselines(competitors: &[Competitor]) -> Vec<Notice<'static>> {
    let has_tool = |it: &&Competitor| it.text("adapter").is_some() && !it.has_no_tool();
    let tools = BTreeSet::from_iter(competitors.iter().filter(has_tool).filter_map(|it| it.cell.0.as_ref()));
    let halves =
        competitors.iter().filter(|it| it.has_no_tool() && it.cell.0.as_ref().is_some_and(|tool| tools.contains(tool)));
    let notice = |it: &Competitor| {
        let remedy = format!(
            "Run it with its tool. Or name the `baseline` in `[plan]`, and add to the source: competitors = {{ {:?} = {{ tool = \"...\" }} }}",
            it.system
        );
        Notice::new(Code::InconsistentSource, "it ran with the no-MCP adapter, unlike the same tool with another model")
            .remedy(remedy)
            .about(it.scope())
    };
    halves.map(notice).collect()
}

/// Several may share the grading, but not so that two compared tools have none in common. `names` are by competitor.
pub fn adjudicators(competitors: &[Competitor], names: &BTreeMap<String, BTreeSet<String>>) -> Option<Notice<'static>> {
    let mut by_model = BTreeMap::<_, BTreeMap<_, BTreeSet<&String>>>::new();
    for (it, names) in competitors.iter().filter_map(|it| Some((it, names.get(&it.id).filter(|it| !it.is_empty())?))) {
        by_model.entry(&it.cell.1).or_default().entry(&it.cell.0).or_default().extend(names);
    }
    let (one, other) = by_model.values().find_map(|tools| {
        let distinct = BTreeSet::from_iter(tools.values());
        distinct.iter().find_map(|one| Some((*one, *distinct.iter().find(|other| one.is_disjoint(other))?)))
    })?;
    let [one, other] = [one, other].map(|names| list(names.iter().map(|name| excerpt(name, 60)), 3));
    let cause = format!("the tools had different adjudicators ({one} for one; {other} for another)");
    Some(Notice::new(Code::JudgeChanged, cause).remedy("Have the same adjudicators grade every tool."))
}
