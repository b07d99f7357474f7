//! Takes a prompt's tags from its runs, where the plan gives none.

use super::locate::positions;
use super::repeats::Repeats;
use crate::container::is_formula_error;
use crate::domain::{Averaging, CATEGORY, Plan};
use crate::finding::{Code, Collector, Finding, Notice, Scope, Severity};
use crate::store::{Column, Keys};
use crate::text::{count, list, plural};

fn mismatch(tag: &str) -> String {
    format!("the record's {tag} is not the plan's, which is used")
}

pub fn is_mismatch_of(finding: &Finding, tag: &str) -> bool {
    finding.message.starts_with(&mismatch(tag))
}

/// The plan's value of `tag` holds. A prompt that has none takes the one that its runs agree on in `labels`.
pub fn fill(plan: &mut Plan, tag: &str, labels: &Column, keys: &Keys, repeats: &Repeats, found: &mut Collector) {
    if labels.is_absent() {
        return;
    }
    let index = positions(&keys.prompt, plan.prompts.iter().map(|prompt| &prompt.id));
    let tools = positions(&keys.tool, plan.tools.iter().map(|tool| &tool.id));
    let models = positions(&keys.model, plan.models.iter().map(|model| &model.id));
    let cells = plan.cell_index();
    let code = if tag == CATEGORY { Code::CategoryMismatch } else { Code::TagMismatch };
    let planned = |row: usize| {
        let cell = (tools[keys.tool.code(row)?]?, models[keys.model.code(row)?]?);
        Some(repeats.of(keys, row)? <= plan.cells[*cells.get(&cell)?].repeats)
    };
    let codes: foldhash::HashMap<&str, usize> = labels.names().into_iter().zip(0..).collect();
    // For each prompt that the plan gives a value: its code, if any run has it.
    let written = Vec::from_iter(plan.prompts.iter().map(|it| it.tags.get(tag).map(|value| codes.get(value).copied())));
    // For each prompt: the rows that contradict the plan, or where it is silent, the first row of each of a few values.
    let mut given: Vec<Vec<usize>> = vec![Vec::new(); plan.prompts.len()];
    for row in 0..keys.len {
        let (Some(prompt), Some(code)) = (keys.prompt.code(row).and_then(|code| index[code]), labels.code(row)) else {
            continue;
        };
        let is_new = || given[prompt].len() < 8 && given[prompt].iter().all(|&first| labels.code(first) != Some(code));
        let is_wanted = written[prompt].map_or_else(is_new, |planned| planned != Some(code));
        if is_wanted && planned(row) == Some(true) {
            given[prompt].push(row);
        }
    }
    for (prompt, rows) in plan.prompts.iter_mut().zip(given) {
        match (prompt.tags.get(tag), &rows[..]) {
            (Some(planned), _) => {
                for &row in &rows {
                    let notice = Notice::new(code, mismatch(tag))
                        .severity(Severity::Warning)
                        .detail(format!("it has {} for {planned}", labels.text(row).unwrap_or_default()));
                    found.add(keys.locate(notice, row, repeats.of(keys, row)));
                }
            }
            (None, []) => {}
            (None, [row]) => prompt.tags.fill(tag, labels.text(*row).unwrap_or_default()),
            (None, [_, second, ..]) => {
                let names = list(rows.iter().filter_map(|&row| labels.text(row)), 8);
                let notice =
                    Notice::new(code, format!("the runs of one prompt give different {}", plural(tag))).detail(names);
                found.add(keys.locate(notice, *second, None).about(Scope::new(None, None, Some(&prompt.id), None)));
            }
        }
    }
}

/// A prompt with no value, or a failed lookup's `#N/A`, has no cluster and no weight, so that blocks.
/// Otherwise it is only missing from a breakdown.
pub fn report_absent(plan: &Plan, runs: &Keys, config: Option<&str>, found: &mut Collector) {
    let averaged = plan.averaging.as_ref().map(Averaging::tag);
    // Every plan has the tag `category`, whether it uses it or not.
    let is_used = |tag: &str| tag != CATEGORY || plan.prompts.iter().any(|prompt| prompt.tags.get(tag).is_some());
    let declared = plan.tags.iter().map(String::as_str).filter(|&tag| is_used(tag) && Some(tag) != averaged);
    for tag in averaged.into_iter().chain(declared) {
        let mut lacking = Vec::from_iter(
            plan.prompts.iter().filter(|prompt| prompt.tags.get(tag).is_none_or(is_formula_error)).map(|it| &it.id),
        );
        if tag == CATEGORY && Some(tag) != averaged && !lacking.is_empty() {
            // Runs that are still to come may bring it.
            let recorded = foldhash::HashSet::from_iter(runs.prompt.names());
            lacking.retain(|id| recorded.contains(id.as_str()));
        }
        if lacking.is_empty() {
            continue;
        }
        let lack = format!("there is no `{tag}` for {} ({})", count(lacking.len(), "prompt"), list(lacking, 6));
        let notice = match Some(tag) == averaged {
            true => Notice::new(Code::MissingTag, format!("{lack}, and every mean depends on it")),
            false => Notice::new(Code::MissingTag, format!("{lack}, which its figures leave out"))
                .severity(Severity::Warning),
        };
        found.add(match config {
            Some(config) => notice.at(config, None),
            None => notice,
        });
    }
}
