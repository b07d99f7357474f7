//! Notices answers that tell the judge which tool wrote them. Their words are never changed.

use std::collections::BTreeMap;

use super::packet::PacketShape;
use crate::domain::Outcome;
use crate::finding::{Code, Collector, Notice};
use crate::gate::Report;
use crate::secret::excerpt;
use crate::store::{Answer, Records};

pub fn check(
    report: &Report,
    records: &Records,
    shape: &PacketShape<'_>,
    answers: &BTreeMap<usize, Answer>,
    found: &mut Collector,
) {
    let grid = report.grid();
    for cell in &grid.cells {
        let tool = &grid.plan.tools[cell.tool];
        for (slot, row) in cell.rows_where(Outcome::is_answer) {
            let Some(answer) = answers.get(&row) else { continue };
            // A call named `search` is also an ordinary word; one named `find_works` is not.
            let calls = answer
                .calls
                .iter()
                .filter_map(|call| call.name.as_deref())
                .filter(|name| name.contains(['_', '.', '-']));
            let hosts =
                answer.calls.iter().filter_map(|call| call.endpoint.as_deref()?.split("://").last()?.split('/').next());
            let said = words(answer.output.as_deref().unwrap_or_default());
            let cited = words(
                &answer
                    .evidence
                    .iter()
                    .flat_map(|item| [&item.url, &item.source_url])
                    .flatten()
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" "),
            );
            let is_in = |text: &str, name: &str| name.chars().count() > 1 && text.contains(&words(name));
            let named =
                [tool.label(), &tool.id].into_iter().chain(calls).chain(hosts.clone()).find(|name| is_in(&said, name));
            let quoted = || {
                let prose: Vec<String> = answer.evidence.iter().flat_map(|item| shape.prose(item)).collect();
                let prose = words(&prose.join(" "));
                [tool.label(), &tool.id].into_iter().find(|name| is_in(&prose, name))
            };
            if let Some(name) = named.or_else(|| hosts.into_iter().find(|host| is_in(&cited, host))).or_else(quoted) {
                let part = if named.is_some() { "answer" } else { "evidence" };
                let notice = Notice::new(
                    Code::LaneRevealed,
                    format!("the {part} gives its lane away by naming {}", excerpt(name, 60)),
                );
                found.add(records.runs.keys.locate(notice, row, None).about(cell.scope(&grid.plan, slot)));
            }
        }
    }
}

/// Lower-case words between single spaces, so that `docs-mcp` is found in "the Docs MCP server".
fn words(text: &str) -> String {
    let words = text.split(|c: char| c.is_ascii_punctuation() || c.is_whitespace()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}
