//! What a benchmark needs, beyond complete data, before it goes into a README or backs a claim.

use std::collections::BTreeSet;

use super::case::Case;
use crate::domain::{Exclusion, Field, Slice, Status};
use crate::finding::{Code, Collector, Notice, Part, Scope, Severity, how_to_waive};
use crate::json::scalar::same_name;
use crate::secret;
use crate::text::{list, loose};

/// Whether a finding is only about publishing. Without `[publish]`, such a finding does not withhold the table.
pub fn concerns(code: Code) -> bool {
    matches!(code, Code::PlanInferred | Code::MissingMethodology | Code::MissingVersion)
}

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let (benchmark, plan) = (case.benchmark, &case.grid.plan);
    let released = benchmark.publishes || !benchmark.claims.is_empty();
    let severity = if released { Severity::Error } else { Severity::Warning };
    if !plan.inferred.is_empty() {
        let cause = format!(
            "the plan's {} were inferred from the records, so one that is wholly absent cannot be noticed",
            list(&plan.inferred, 4)
        );
        found.add(Notice::new(Code::PlanInferred, cause).severity(severity));
    }
    let lack = match &benchmark.methodology {
        Some(named) => (!named.exists).then(|| format!("the methodology {} is absent or empty", named.label)),
        None => released.then(|| "there is no methodology".to_owned()),
    };
    lack.into_iter()
        .for_each(|cause| found.add(case.at_config(Notice::new(Code::MissingMethodology, cause).severity(severity))));
    for (index, tool) in plan.tools.iter().enumerate().filter(|&(index, _)| released && plan.baseline != Some(index)) {
        let mut cells = case.grid.cells.iter().zip(&case.figures.cells).filter(|(cell, _)| cell.tool == index);
        if tool.version.is_none() && cells.any(|(_, figures)| figures.setting(Field::ToolVersion).is_none()) {
            found.add(case.at_config(Notice::new(Code::MissingVersion, "no version is given").about(Scope::new(
                Some(&tool.id),
                None,
                None,
                None,
            ))));
        }
    }
    if released {
        loose_versions(case, found);
    }
    for model in &plan.models {
        if let Some(reason) = &model.ineligible {
            let cause = format!("{} supports no claim: {}", model.id, reason.trim().trim_end_matches('.'));
            found.add(Notice::new(Code::IneligibleModel, cause));
        }
    }
    // The config, the plan and the rubric are printed and stored too.
    let settings = serde_json::to_string(benchmark).unwrap_or_default();
    if let Some(kind) = secret::held_by(&settings) {
        let config = benchmark.config.as_deref().unwrap_or_default();
        let remedy = format!("Revoke and remove it. If it is no secret, {}", how_to_waive(Code::Secret, config));
        let notice = Notice::new(Code::Secret, format!("the config, plan or rubric holds {}", kind.describe()));
        found.add(case.at_config(notice.remedy(remedy)));
    }
}

/// A reader cannot run "latest" again.
fn loose_versions(case: &Case<'_>, found: &mut Collector) {
    let (plan, mut loose) = (&case.grid.plan, BTreeSet::new());
    for (cell, figures) in case.grid.cells.iter().zip(&case.figures.cells) {
        let (tool, model) = (&plan.tools[cell.tool], &plan.models[cell.model]);
        for (ids, planned, field) in [
            ((Some(&*tool.id), None), &tool.version, Field::ToolVersion),
            ((None, Some(&*model.id)), &model.version, Field::ModelVersion),
        ] {
            // What the runs record is what is printed.
            let printed = figures.setting(field).map_or_else(|| Vec::from_iter(planned), Vec::from_iter);
            loose.extend(printed.into_iter().filter(|version| is_loose(version)).map(|version| (ids, version)));
        }
    }
    for ((tool, model), version) in loose {
        let cause = format!("the version `{}` is not pinned", secret::excerpt(version, 60));
        found.add(case.at_config(Notice::new(Code::LooseVersion, cause).about(Scope::new(tool, model, None, None))));
    }
}

/// Whether it is a range, or ends in the name of a branch or channel with no number or commit beside it.
fn is_loose(version: &str) -> bool {
    const MOVING: [&str; 12] =
        ["main", "master", "head", "trunk", "dev", "develop", "nightly", "stable", "next", "beta", "canary", "current"];
    let version = version.trim().to_lowercase();
    let last = version.rsplit(['@', ':', '/', '-', ' ']).next().unwrap_or_default();
    let is_range = version.split(['@', ' ']).any(|part| part.starts_with(['^', '~']))
        || ["<", ">", "*", "||", "~=", "!="].iter().any(|sign| version.contains(sign))
        || version.ends_with(".x")
        || version
            .split_once(" - ")
            .is_some_and(|(_, to)| to.contains('.') && to.starts_with(|c: char| c.is_numeric()));
    is_range || last == "latest" || (MOVING.contains(&last) && !version.contains(|c: char| c.is_ascii_digit()))
}

/// What in the plan an exclusion that matches nothing was likely meant for: one with its name, in another spelling.
fn meant<'c>(case: &Case<'c>, exclusion: &Exclusion) -> Option<&'c str> {
    let plan = &case.grid.plan;
    let is = |wanted: &Option<String>, id: &str, label: &str| {
        wanted.as_ref().is_some_and(|it| it != id && [id, label].iter().any(|name| same_name(name, it)))
    };
    let tool = plan.tools.iter().find(|it| is(&exclusion.tool, &it.id, it.label())).map(|it| &*it.id);
    let model = plan.models.iter().find(|it| is(&exclusion.model, &it.id, it.label())).map(|it| &*it.id);
    let mut ids = plan.prompts.iter().map(|prompt| &*prompt.id);
    let prompt = ids.find(|id| is(&exclusion.prompt, id, id.trim_start_matches(|c: char| !c.is_ascii_digit())));
    let tagged = exclusion.slice.as_ref().and_then(Slice::tagged).and_then(|(tag, value)| {
        plan.prompts.iter().filter_map(|prompt| prompt.tags.get(tag)).find(|own| same_name(own, value))
    });
    tool.or(model).or(prompt).or(tagged)
}

/// An exception that matches nothing is most likely a slip.
pub fn report_unused(case: &Case<'_>, found: &mut Collector) {
    for (exclusion, _) in case.benchmark.exclusions.iter().zip(&case.counted.exclusion_used).filter(|(_, used)| !**used)
    {
        let cause = format!("the exclusion of {} matches nothing in the plan or the records", exclusion.subject());
        found.add(
            case.at_config(match meant(case, exclusion) {
                Some(id) => Notice::new(Code::UnusedExclusion, format!("{cause}, so `{id}` still counts"))
                    .remedy(format!("Write {id:?} in it, or remove it."))
                    .part(Part::Counted),
                None => Notice::new(Code::UnusedExclusion, cause),
            }),
        );
    }
    let (keys, statuses) = (&case.records.runs.keys, case.records.runs.field(Field::Status));
    let says_unrun =
        |it: &&Exclusion| it.reason == Exclusion::NOT_RUN || ["notrun", "itwasnotrun"].contains(&&*loose(&it.reason));
    for exclusion in case.benchmark.exclusions.iter().filter(says_unrun) {
        let was_run = |&row: &usize| statuses.text(row).and_then(Status::parse) != Some(Status::Unavailable);
        let covers = |row| exclusion.covers(keys.tool.text(row), keys.model.text(row), keys.prompt.text(row));
        if (0..keys.len).filter(was_run).any(covers) {
            let cause = format!("the exclusion of {} says that it was not run, but it has runs", exclusion.subject());
            let notice = Notice::new(Code::UnusedExclusion, cause).remedy("Remove it, or correct its `reason`.");
            found.add(case.at_config(notice.part(Part::Counted)));
        }
    }
    // Published files are searched later, and not by `report`.
    let unused = found.waivers().iter().filter(|used| {
        used.count == 0 && ![Code::UnbackedComparison, Code::UnrefreshedMarker].contains(&used.waiver.code)
    });
    let causes: Vec<String> =
        unused.map(|used| format!("the waiver of {} matches no finding", used.waiver.describe())).collect();
    causes.into_iter().for_each(|cause| found.add(case.at_config(Notice::new(Code::UnusedWaiver, cause))));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_branch_a_channel_and_a_range_are_not_pinned() {
        for loose in ["latest", "Main", "origin/main", "m-3-latest", "wren@next", "^1.2", ">=1,<2", "1.x", "1.0 - 2.0"]
        {
            assert!(super::is_loose(loose), "{loose}");
        }
        for pinned in ["1.4.0", "2.0.0-beta", "main@3f2a9c1", "3f2a9c1 on main", "nightly-2026-03-01", "1.0~rc1"] {
            assert!(!super::is_loose(pinned), "{pinned}");
        }
    }
}
