//! The fields that each run must record, and the soundness of its times.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{CATEGORY, Field, Outcome, RecordKind, Rule, Slice, Tags};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Notice, Severity};
use crate::gate::case::Case;
use crate::text::{list, suggest};

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    check_scopes(case)?;
    let (grid, runs) = (case.grid, &case.records.runs);
    let rules: Vec<_> = case
        .benchmark
        .rules
        .iter()
        .filter(|rule| !rule.require.is_empty() || rule.frozen_prompts || rule.window_minutes.is_some())
        .collect();
    if rules.is_empty() && runs.field(Field::CompletedAt).is_absent() {
        return Ok(());
    }
    let paths = rules.iter().flat_map(|rule| Rule::own(&rule.require));
    let remedies: BTreeMap<&str, String> = paths.map(|path| (path, how_to_record(case, path))).collect();
    for (index, cell) in grid.cells.iter().enumerate() {
        // By the prompt's tags, since only they decide which rules apply within a cell.
        let mut demands: BTreeMap<&Tags, (Vec<Field>, BTreeSet<&str>)> = BTreeMap::new();
        for (slot, row) in cell.rows_where(|outcome| outcome != Outcome::Invalid) {
            let prompt = grid.plan.run_at(slot).0;
            let (required, own) = demands.entry(&prompt.tags).or_insert_with(|| {
                let applying = rules.iter().filter(|rule| rule.applies(grid.tool(cell), prompt));
                let implied = |rule: &Rule| {
                    [rule.frozen_prompts.then_some(Field::PromptText), rule.window_minutes.map(|_| Field::StartedAt)]
                };
                let mut fields: Vec<Field> = applying
                    .clone()
                    .flat_map(|rule| Rule::ours(&rule.require).chain(implied(rule).into_iter().flatten()))
                    .collect();
                fields.sort();
                fields.dedup();
                (fields, applying.flat_map(|rule| Rule::own(&rule.require)).collect())
            });
            let has = |field: Field| match field {
                Field::Reason => runs.has(row, Field::Reason) || runs.has(row, Field::Error),
                Field::LatencyS => runs.has(row, Field::LatencyMs),
                Field::Repeat => !runs.is_null(row, field),
                // The gate demands scores of every answer anyway.
                Field::Score | Field::Scores | Field::Type => true,
                _ => runs.has(row, field),
            };
            let recorded_failure = runs.field(Field::Status).text(row).is_some_and(|status| status != "ok");
            let lacking: Vec<&Field> = required
                .iter()
                .filter(|&&field| is_due(field, cell.outcomes[slot], recorded_failure) && !has(field))
                .collect();
            if !lacking.is_empty() {
                let cause =
                    format!("the run lacks {}", list(lacking.iter().map(|field| format!("`{}`", field.name())), 12));
                let remedy = match lacking[..] {
                    [Field::Repeat] => {
                        "Record it, or if each run was made once, add to the source: set = { repeat = 1 }"
                    }
                    _ => Code::MissingMetadata.remedy(),
                };
                found.add(case.at_run(Notice::new(Code::MissingMetadata, cause).remedy(remedy), index, slot));
            }
            // A field of the user's own may be a result, which a failure need not have.
            for path in own.iter().filter(|_| cell.outcomes[slot].is_answer()) {
                if runs.own.labels(path).text(row).is_none() {
                    let notice = Notice::new(Code::MissingMetadata, format!("the run lacks `{path}`"));
                    found.add(case.at_run(notice.remedy(&remedies[path]), index, slot));
                }
            }
            let timed = required.iter().any(|field| matches!(field, Field::StartedAt | Field::CompletedAt));
            if timed && runs.zoneless.flag(row) == Some(true) {
                found.add(case.at_run(Notice::new(Code::InvalidTimes, "a time has no zone"), index, slot));
            }
            if runs
                .field(Field::StartedAt)
                .int(row)
                .zip(runs.field(Field::CompletedAt).int(row))
                .is_some_and(|(start, end)| end < start)
            {
                let notice = Notice::new(Code::InvalidTimes, "the run ends before it starts")
                    .remedy("Check the clock and the zones that the harness used.");
                found.add(case.at_run(
                    notice.severity(if timed { Severity::Error } else { Severity::Warning }),
                    index,
                    slot,
                ));
            }
        }
    }
    Ok(())
}

/// The remedy for runs that lack a field of the user's own.
pub fn how_to_record(case: &Case<'_>, path: &str) -> String {
    let ours = Field::ALL.iter().filter(|field| field.belongs_to(RecordKind::Run)).map(|field| field.name());
    let hint = super::names::misspelt(path, ours).filter(|_| case.records.runs.own.labels(path).is_absent());
    hint.unwrap_or_else(|| "Record it, not as null. A nested field is named by its dotted path.".to_owned())
}

/// A run that gave no answer cannot be asked for one, and one that never started only for its reason.
fn is_due(field: Field, outcome: Outcome, recorded_failure: bool) -> bool {
    match field {
        Field::Reason => outcome == Outcome::Unavailable,
        Field::Error => outcome.is_failure() && recorded_failure,
        Field::Output
        | Field::Evidence
        | Field::ToolCalls
        | Field::Grounded
        | Field::Tokens
        | Field::RawTokens
        | Field::Rationale => outcome.is_answer(),
        _ => outcome.was_run(),
    }
}

/// A rule for a misspelt tool would apply to nothing, and pass.
fn check_scopes(case: &Case<'_>) -> Result<()> {
    let plan = &case.grid.plan;
    if plan.cells.is_empty() {
        return Ok(());
    }
    let tools = plan
        .tools
        .iter()
        .map(|tool| tool.id.as_str())
        .chain(case.benchmark.exclusions.iter().filter_map(|e| e.tool.as_deref()));
    let tools: Vec<&str> = tools.collect();
    let refuse = |what: &str, name: &str, known: &[&str]| {
        let cause = format!("a rule names the {what} `{name}`, which is not in the plan");
        let fault = Fatal::new(cause, suggest(name, known.iter().copied()));
        Err(fault.at(case.benchmark.config.as_deref().unwrap_or_default(), None))
    };
    let (runs, gaps) = (&case.records.runs, case.grid.cells.iter().any(|cell| !cell.is_complete()));
    for rule in &case.benchmark.rules {
        if let Some(tool) = rule.tool.as_deref().filter(|tool| !tools.contains(tool)) {
            return refuse("tool", tool, &tools);
        }
        let Slice::Tagged { tag, value } = rule.slice() else { continue };
        let prompts = plan.prompts.iter().chain(case.benchmark.plan.prompts.iter().flatten());
        let mut known: BTreeSet<&str> = prompts.filter_map(|prompt| prompt.tags.get(tag)).collect();
        let recorded = if tag == CATEGORY { runs.field(Field::Category) } else { runs.own.labels(tag) };
        if !plan.exclusions.is_empty() {
            let excluded = |&row: &usize| plan.excludes(None, None, runs.keys.prompt.text(row));
            known.extend((0..runs.keys.len).filter(excluded).filter_map(|row| recorded.text(row)));
        }
        // A value that only the records give may be absent because those records are.
        let may_be_missing = gaps && plan.prompts.iter().any(|prompt| prompt.tags.get(tag).is_none());
        if !known.contains(value.as_str()) && !may_be_missing {
            return refuse(tag, value, &Vec::from_iter(known));
        }
    }
    Ok(())
}
