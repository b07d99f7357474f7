//! Compared runs were asked one text, and different prompts different texts.

use std::num::NonZeroU64;

use foldhash::HashSet;

use super::noted::Noted;
use crate::count::hash_of_question;
use crate::count::unmapped::own_sources;
use crate::domain::{Averaging, Outcome};
use crate::error::Result;
use crate::finding::{Code, Notice};
use crate::gate::case::Case;
use crate::store::Table;
use crate::text::count;

/// A caution is due once one prompt in so many repeats another's text. Real sets have a few such pairs.
const REPEATED_ONE_IN: usize = 10;

/// The hash of a text, if there is one.
pub type Text = Option<NonZeroU64>;

fn hash(text: Option<&str>) -> Text {
    NonZeroU64::new(hash_of_question(text?))
}

pub fn check(case: &Case<'_>, found: &mut Noted<'_>) -> Result<()> {
    let (grid, tables) = (case.grid, &case.records.tables);
    let planned: Vec<Text> = grid.plan.prompts.iter().map(|prompt| hash(prompt.text.as_deref())).collect();
    // `outputs` has one row for each row of `runs`.
    let mut asked: Vec<Text> = Vec::new();
    if tables.has_values(Table::Outputs, "prompt_text")? {
        tables.scan(Table::Outputs, ["prompt_text"], |[text]| asked.push(hash(text.text())))?;
    } else if planned.iter().all(Option::is_none) {
        return Ok(());
    }
    let asked = |row: usize| *asked.get(row)?;
    for (index, cell) in grid.cells.iter().enumerate() {
        let differs = |&(slot, row): &(usize, usize)| {
            asked(row).zip(planned[grid.plan.prompt_at(slot)]).is_some_and(|(asked, frozen)| asked != frozen)
        };
        let mut changed: Vec<_> = cell.rows_where(Outcome::was_run).filter(differs).collect();
        changed.sort_unstable();
        for (slot, _) in changed {
            let notice = Notice::new(Code::PromptChanged, "the run was asked another text than the plan's");
            found.add(case.at_run(notice, index, slot));
        }
    }
    let is_own = own_sources(case.records)?;
    let mut texts: Vec<Text> = vec![None; planned.len()];
    for rivals in grid.plan.rivals() {
        // By slot: the first text, and its cell.
        let mut firsts: Vec<Option<(NonZeroU64, usize)>> = Vec::new();
        for (index, cell) in rivals.map(|index| (index, &grid.cells[index])) {
            firsts.resize(firsts.len().max(cell.outcomes.len()), None);
            for (slot, row) in cell.rows_where(Outcome::was_run) {
                let prompt = grid.plan.prompt_at(slot);
                if !is_own[case.records.runs.keys.source(row)] {
                    continue;
                }
                texts[prompt] = texts[prompt].or(planned[prompt]).or(asked(row));
                let Some(text) = asked(row).filter(|_| planned[prompt].is_none()) else { continue };
                let (first, other) = *firsts[slot].get_or_insert((text, index));
                if first != text {
                    let other = super::fairness::name(case, &grid.cells[other]);
                    let notice = Notice::new(
                        Code::PromptsDiffer,
                        format!("the run was asked another text than {other}"),
                    )
                    .remedy(
                        "Ask every tool the same text. If only a tool's own wording around the question differs, \
                            record just the question, or add to the source: jq = 'del(.prompt_text)'",
                    );
                    found.add(case.at_run(notice, index, slot));
                }
            }
        }
    }
    shared_texts(case, &texts, found);
    Ok(())
}

/// Intervals take prompts to be independent, so copies of one narrow them. Copies within a cluster do not.
pub fn shared_texts(case: &Case<'_>, texts: &[Text], found: &mut Noted<'_>) {
    let plan = &case.grid.plan;
    let cluster = match &plan.averaging {
        Some(Averaging::Cluster(tag)) => Some(tag),
        _ => None,
    };
    let known = || plan.prompts.iter().zip(texts).filter_map(|(prompt, text)| Some((prompt, (*text)?)));
    let distinct = HashSet::from_iter(known().map(|(_, text)| text)).len();
    let units = match cluster {
        Some(tag) => HashSet::from_iter(known().map(|(prompt, text)| (prompt.tags.get(tag), text))).len(),
        None => known().count(),
    };
    if units > distinct && (units - distinct) * REPEATED_ONE_IN >= plan.prompts.len() {
        let cause = format!(
            "{} have only {} among them, so the intervals may be too narrow",
            count(known().count(), "prompt"),
            count(distinct, "text")
        );
        let remedy = "Record the runs of one question as repeats of one prompt, or name a tag that groups them, under \
            `[statistics]`: cluster = \"...\". If they differ in more than their text, waive `prompts-differ`.";
        found.add(case.at_config(Notice::new(Code::PromptsDiffer, cause).remedy(remedy)));
    }
}
