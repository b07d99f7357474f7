//! A judge who works from packets sees only `output` and `evidence`. What a lane wrote under other names is lost.

use std::borrow::Cow;

use super::noted::Noted;
use crate::count::CellRuns;
use crate::domain::Field;
use crate::error::Result;
use crate::finding::{Code, Notice, Scope, Severity};
use crate::gate::case::Case;
use crate::json::Json;
use crate::store::Table;

#[rustfmt::skip]
const OTHER_NAMES: [(Field, &[&str]); 2] = [
    (Field::Output, &["output", "answer", "response", "completion", "text", "content", "result", "final_answer", "prediction"]),
    (Field::Evidence, &["citations", "sources", "urls", "results", "search_results", "contexts", "documents", "hits"]),
];

/// What lies under these is no part of an answer.
const ASKED: [&str; 6] = ["request", "prompt", "question", "input", "expected", "reference"];

pub fn check(case: &Case<'_>, found: &mut Noted<'_>) -> Result<()> {
    let (grid, records, runs) = (case.grid, case.records, &case.records.runs);
    if records.judgments.answer_hash.is_absent() && records.verdicts.a_hash.is_absent() {
        return Ok(());
    }
    // An empty list or text may only be the default of a record's class.
    let size = |field| if field == Field::Evidence { &runs.evidence_items } else { &runs.output_bytes };
    let gives = |row, field| runs.has(row, field) && size(field).int(row) != Some(0);
    let has = |cell: &CellRuns, field: Field| cell.answers().any(|(_, row)| gives(row, field));
    for (field, names) in OTHER_NAMES {
        // Where no lane's evidence is shown, they are judged alike.
        if field == Field::Evidence && !grid.cells.iter().any(|cell| has(cell, field)) {
            continue;
        }
        for cell in &grid.cells {
            // Where a lane has some, one answer may well be empty beside a `result`, or cite none of what it found.
            let has_some = has(cell, field);
            let is_name = |key: &str| match field {
                Field::Evidence if has_some => key == "citations",
                _ => names.contains(&key) && !(has_some && key == "result"),
            };
            let lacking = cell.answers().filter(|&(_, row)| !gives(row, field));
            let (mut ids, mut unread) = (Vec::from_iter(lacking.map(|(_, row)| runs.keys.id(row))), None);
            ids.sort_unstable();
            records.tables.scan_records(Table::Outputs, ["extra"], &ids, |_, [extra]| {
                let extra = extra.text().and_then(|text| Json::parse(text).ok()).unwrap_or_default();
                let is_filled = |(key, value): &&(Cow<'_, str>, Json<'_>)| {
                    is_name(key)
                        && match field {
                            Field::Output => value.as_str().is_some_and(|text| !text.is_empty()),
                            _ => !value.items().is_empty(),
                        }
                };
                let own = extra.entries().iter().find(is_filled).map(|(key, _)| vec![key.to_string()]);
                let mut objects = extra.entries().iter().filter(|(outer, _)| !ASKED.contains(&&**outer));
                let nested = || {
                    objects.find_map(|(outer, it)| {
                        Some(vec![outer.to_string(), it.entries().iter().find(is_filled)?.0.to_string()])
                    })
                };
                unread = unread.take().or(own).or_else(nested);
            })?;
            let (name, scope) = (field.name(), Scope::cell(grid.tool(cell), grid.model(cell)));
            let Some(keys) = unread else {
                if field == Field::Output && !ids.is_empty() && !has(cell, field) && !has(cell, Field::Evidence) {
                    let notice = Notice::new(Code::AmbiguousRecord, "the judge was shown nothing of these answers");
                    let remedy = "Map their `output` with `fields`, and judge them again.";
                    found.add(notice.severity(Severity::Warning).remedy(remedy).about(scope));
                }
                continue;
            };
            let (key, path) = (keys.join("."), String::from_iter(keys.iter().map(|key| format!("[{key:?}]"))));
            let line = match has_some {
                true => format!("jq = 'if (.{name} | length) == 0 then .{name} = .{path} end'"),
                false => format!("fields = {{ {name} = {key:?} }}"),
            };
            let remedy = format!(
                "Add {line} to the source of those runs, and judge them again. If the judge was not meant to see it, \
                 add: jq = 'del(.{path})'"
            );
            let notice = Notice::new(
                Code::AmbiguousRecord,
                format!("the judge was shown no `{name}`, though the runs have `{key}`"),
            );
            found.add(notice.severity(Severity::Warning).remedy(remedy).about(scope));
        }
    }
    Ok(())
}
