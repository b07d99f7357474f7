//! Which attempt a judgment or a verdict is about, where a retry replaced a failure.

use foldhash::{HashMap, HashSet};

use super::grid::CellRuns;
use super::locate::{Context, Locator, Spot};
use super::quoted::{gist, quote_of_side};
use crate::error::Result;
use crate::finding::{Code, Notice, Severity};
use crate::json::Json;
use crate::store::{Answer, Keys, Records, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
enum About {
    Replaced,
    /// Nothing shows which. The failed attempt may have left an output to judge.
    Either {
        had_output: bool,
    },
}

/// By the id of a judge's record and the row of a run. One that is not here is about the run as it stands.
#[derive(Default)]
pub struct Retried(HashMap<(i64, usize), About>);

/// A judge's record, and one run of it that was retried.
struct Judged<'a> {
    keys: &'a Keys,
    row: usize,
    /// 1 for a verdict's B.
    side: usize,
    has_hash: bool,
    /// Whether its label is that of the retry alone.
    names_retry: bool,
    run: usize,
    replaced: &'a [usize],
}

impl Retried {
    pub fn new(context: &Context<'_>, cells: &[CellRuns]) -> Result<Self> {
        if cells.iter().all(|cell| cell.replaced.is_empty()) {
            return Ok(Self::default());
        }
        let records @ Records { runs, judgments, verdicts, tables, .. } = context.records;
        let (mut subjects, mut ids) = (Vec::new(), [Vec::new(), Vec::new(), Vec::new()]);
        let (label, spent) = (|run: usize| runs.keys.repeat_label.text(run), spent_labels(context, cells));
        let mut by_label = Vec::new();
        let sides = [
            (&judgments.keys, &judgments.keys.tool, &judgments.answer_hash, 0),
            (&verdicts.keys, &verdicts.keys.tool, &verdicts.a_hash, 0),
            (&verdicts.keys, &verdicts.b, &verdicts.b_hash, 1),
        ];
        for ((keys, tools, hashes, side), ids) in sides.into_iter().zip(&mut ids) {
            let locator = Locator::new(context, keys, tools);
            for row in keys.records().map(|rows| rows.start) {
                let Spot::Planned { cell, slot } = locator.spot(row) else { continue };
                let (Some(run), named) = (cells[cell].row(slot), keys.repeat_label.text(row)) else { continue };
                if named.is_some_and(|named| spent.contains(&(cell, context.plan.prompt_at(slot), named))) {
                    by_label.push(((keys.id(row), run), About::Replaced));
                }
                if let Some(replaced) = cells[cell].replaced.get(&slot).filter(|_| cells[cell].has_answer(slot)) {
                    let has_hash = hashes.code(row).is_some();
                    let names_retry =
                        named.is_some() && label(run) == named && replaced.iter().all(|&it| label(it) != named);
                    ids.push(keys.id(row));
                    subjects.push(Judged { keys, row, side, has_hash, names_retry, run, replaced });
                }
            }
        }
        let [judged, as_a, as_b] = ids;
        let of_judgments = tables.quote_digests(&judged, &gist)?.into_iter().map(|(id, quote)| ((id, 0), quote));
        let of_verdicts = [quotes(records, &as_a, 0)?, quotes(records, &as_b, 1)?];
        let quotes = HashMap::from_iter(of_judgments.chain(of_verdicts.into_iter().flatten()));
        let quote = |it: &Judged<'_>| quotes.get(&(it.keys.id(it.row), it.side));
        let quoted = subjects.iter().filter(|it| quote(it).is_some());
        let mut rows = Vec::from_iter(quoted.flat_map(|it| it.replaced.iter().copied().chain([it.run])));
        rows.sort_unstable();
        rows.dedup();
        let of_output = |_, answer: &Answer| gist(answer.output.as_deref().unwrap_or_default());
        let outputs = HashMap::from_iter(tables.answer_digests("outputs", runs, rows, &of_output)?);
        let about = |it: &Judged<'_>| {
            // Any other quotation may be an excerpt, or the judge's own words.
            let is_quoted = |row: &usize| quote(it).is_some_and(|quote| outputs.get(row) == Some(quote));
            if is_quoted(&it.run) {
                None
            } else if it.replaced.iter().any(is_quoted) {
                Some(About::Replaced)
            } else if it.names_retry || it.has_hash || it.keys.judged_at.int(it.row).is_some() {
                None
            } else {
                Some(About::Either { had_output: it.replaced.iter().any(|&row| runs.output_bytes.int(row) > Some(0)) })
            }
        };
        let by_content = subjects.iter().filter_map(|it| Some(((it.keys.id(it.row), it.run), about(it)?)));
        Ok(Self(by_content.chain(by_label).collect()))
    }

    pub fn is_of_replaced(&self, record: i64, run: usize) -> bool {
        self.0.get(&(record, run)) == Some(&About::Replaced)
    }

    /// The caution for a record that may be about the failed attempt. One that left no output would have `lost`.
    pub fn doubt(&self, record: i64, run: usize, lost: bool) -> Option<Notice<'static>> {
        let About::Either { had_output } = *self.0.get(&(record, run))? else { return None };
        (had_output || lost).then(|| {
            let cause = "a run was retried, and its judge, who gives no date, may have seen the failed attempt";
            Notice::new(Code::AmbiguousRecord, cause).severity(Severity::Warning).remedy(
                "Judge it again. If it saw the retry, give its record a `completed_at`, or add to a source that \
                 holds no runs: set = { completed_at = \"YYYY-MM-DD\" }",
            )
        })
    }
}

/// The cell, prompt and label of each replaced attempt whose retry has another label.
fn spent_labels<'r>(context: &Context<'r>, cells: &[CellRuns]) -> HashSet<(usize, usize, &'r str)> {
    let (mut all, labels) = (HashSet::default(), &context.records.runs.keys.repeat_label);
    for (index, cell) in cells.iter().enumerate() {
        for (&slot, replaced) in &cell.replaced {
            let retry = cell.row(slot).and_then(|run| labels.text(run));
            let spent = replaced.iter().filter_map(|&row| labels.text(row)).filter(|&label| Some(label) != retry);
            all.extend(spent.map(|label| (index, context.plan.prompt_at(slot), label)));
        }
    }
    all
}

/// The gist of what the verdicts with these sorted `ids` quote of one side, by id and side.
fn quotes(records: &Records, ids: &[i64], side: usize) -> Result<Vec<((i64, usize), String)>> {
    records.tables.recall("verdict quotes", &(ids, side), || {
        let mut all = Vec::new();
        records.tables.scan_records(Table::Rationales, ["extra"], ids, |id, [extra]| {
            let extra = extra.text().and_then(|text| Json::parse(text).ok()).unwrap_or_default();
            all.extend(quote_of_side(&extra, side).map(|quote| ((id, side), gist(quote))));
        })?;
        Ok(all)
    })
}
