//! Notices answers that tell the judge which tool wrote them. Their words are never changed.

use std::collections::BTreeMap;

use super::ids::Ids;
use super::packet::PacketShape;
use crate::finding::{Code, Collector, Notice};
use crate::gate::Report;
use crate::secret::excerpt;
use crate::store::{Answer, Records};

/// Gives their slots and rows, for the cells in which they are common. A stray "direct" tells a judge nothing.
pub fn check(
    report: &Report,
    records: &Records,
    shape: &PacketShape<'_>,
    answers: &BTreeMap<usize, Answer>,
    found: &mut Collector,
) -> Vec<(usize, usize)> {
    let mut revealed = Vec::new();
    let grid = report.grid();
    let ids = Ids::new(grid, records, answers);
    let mut said_by_all = foldhash::HashMap::default();
    for cell in &grid.cells {
        let (tool, mut rows) = (&grid.plan.tools[cell.tool], Vec::new());
        for (slot, row) in cell.answers() {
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
            // An id that the prompt gives, or that every rival comes to as well, is common knowledge.
            let mut is_common = |id: &str| {
                let (rivals, wanted) = (shape.rivals(cell.model, slot), words(id));
                let asked = [&grid.plan.run_at(slot).0.text, &answer.prompt_text];
                let holds = |text: &Option<String>| text.as_deref().is_some_and(|text| words(text).contains(&wanted));
                let all_say = || rivals.len() > 1 && rivals.iter().all(|rival| holds(&rival.output));
                asked.into_iter().any(holds)
                    || *said_by_all.entry((cell.model, slot, wanted.clone())).or_insert_with(all_say)
            };
            let notice = if let Some(name) =
                named.or_else(|| hosts.into_iter().find(|host| is_in(&cited, host))).or_else(quoted)
            {
                let part = if named.is_some() { "answer" } else { "evidence" };
                Notice::new(
                    Code::LaneRevealed,
                    format!("the {part} gives its lane away by naming {}", excerpt(name, 60)),
                )
            } else if let Some(id) = ids.telling(row, answer).find(|id| is_in(&said, id) && !is_common(id)) {
                Notice::new(
                    Code::LaneRevealed,
                    "the answer gives its lane away by quoting an id that another lane lacks",
                )
                .remedy("Tell the model not to quote its tool's ids or snapshot version, and run it again.")
                .detail(format!("it quotes {}", excerpt(id, 60)))
            } else if let Some(field) = shape.telling_field(answer) {
                let cause = format!(
                    "the evidence gives its lane away by its `{}`, which another lane lacks",
                    excerpt(field, 60)
                );
                Notice::new(Code::LaneRevealed, cause)
                    .remedy("Record it in every lane, or take it out of `[judge]` `evidence_fields`.")
            } else {
                continue;
            };
            found.add(records.runs.keys.locate(notice, row, None).about(cell.scope(&grid.plan, slot)));
            rows.push((slot, row));
        }
        if 4 * rows.len() >= cell.answers().count() {
            revealed.extend(rows);
        }
    }
    revealed
}

/// Lower-case words between single spaces, so that `docs-mcp` is found in "the Docs MCP server".
fn words(text: &str) -> String {
    let words = text.split(|c: char| c.is_ascii_punctuation() || c.is_whitespace()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}
