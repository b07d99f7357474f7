//! Says what is missing: the runs and pairs that are gaps.

use std::collections::{BTreeMap, BTreeSet};

use super::grid::Grid;
use super::judges::{Coverage, Jury};
use super::metrics::metric_index;
use super::observation::Gap;
use super::pairs::{PairOutcome, Pairings};
use super::scores::Scoring;
use crate::domain::{Field, Outcome};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice};
use crate::input::mapping::guess;
use crate::json::Json;
use crate::secret::excerpt;
use crate::store::{Column, Keys, Records, Table};
use crate::text::list;

const GRADE_AGAIN: &str = "Grade them again. If it is the answer that broke the grader, count it as wrong with a line in \
    the source: jq = 'if .reason then .scores |= map_values(0) else . end'";

const ASK_PANEL: &str = "Every member of the panel is due. `bench-report blind --unjudged --out judging --seed 1` \
    writes the packets that each still needs.";

pub fn report_runs(grid: &Grid, scoring: &Scoring, records: &Records, found: &mut Collector) -> Result<()> {
    let runs = &records.runs.keys;
    let (reasons, advice) = (
        reasons(grid, records, |outcome| matches!(outcome, Outcome::Unavailable | Outcome::Unjudged))?,
        records.tables.recall("score-advice", &(), || score_advice(records))?,
    );
    let advice = advice.or_else(|| name_advice(grid, records));
    for (index, cell) in grid.cells.iter().enumerate().filter(|(_, cell)| !cell.is_complete()) {
        for slot in cell.all_slots() {
            let notice = match (cell.outcomes[slot], cell.row(slot)) {
                (Outcome::Missing, _) => Notice::new(Code::MissingRun, "planned but not recorded"),
                (Outcome::Unjudged, Some(row)) => {
                    let seen =
                        grid.metrics.iter().zip(&cell.scores).map(|(metric, scores)| (&metric.name, scores[slot]));
                    let mut lacking = seen.filter(|(_, seen)| seen.gap().is_some());
                    let by = members(&scoring.jury, |judge| scoring.work_of(judge, index, slot));
                    let cause =
                        format!("answered but not scored for {}{by}", list(lacking.clone().map(|(name, _)| name), 6));
                    match lacking.find_map(|(_, seen)| seen.origin()) {
                        Some(judgment) => {
                            let detail = scoring.objections.get(&judgment.row()).cloned();
                            let mut notice = Notice { detail, ..unread(Code::UnjudgedRun, &cause) };
                            if notice.detail.is_some() {
                                notice.remedy +=
                                    " If it is the scale that is wrong, give the right one in `[[metrics]]`.";
                            }
                            records.judgments.keys.locate(notice, judgment.row(), None)
                        }
                        None => {
                            let detail = reasons.get(&runs.id(row)).map(|reason| format!("its record says: {reason}"));
                            let graded = detail
                                .as_ref()
                                .filter(|it| !it.contains("jq = "))
                                .map(|_| GRADE_AGAIN)
                                .filter(|_| records.scores.len > 0);
                            let remedy = graded
                                .or(scoring.jury.is_panel().then_some(ASK_PANEL))
                                .or(advice.as_deref())
                                .unwrap_or(Code::UnjudgedRun.remedy());
                            runs.locate(
                                Notice { detail, ..Notice::new(Code::UnjudgedRun, cause).remedy(remedy) },
                                row,
                                None,
                            )
                        }
                    }
                }
                (Outcome::Unavailable, Some(row)) => {
                    let reason = reasons.get(&runs.id(row)).map_or("no reason is recorded", String::as_str);
                    runs.locate(
                        Notice::new(Code::UnavailableRun, format!("the tool was unavailable ({reason})")),
                        row,
                        None,
                    )
                }
                _ => continue,
            };
            found.add(notice.about(cell.scope(&grid.plan, slot)));
        }
    }
    Ok(())
}

pub fn report_pairs(grid: &Grid, pairings: &Pairings, verdicts: &Keys, found: &mut Collector) {
    let metrics = &pairings.metrics;
    for (index, set) in pairings.sets.iter().enumerate() {
        let (a, b) = (&grid.cells[set.a], &grid.cells[set.b]);
        for slot in set.shorter(&grid.cells).all_slots() {
            let lacking =
                metrics.iter().zip(&set.outcomes).filter(|(_, outcomes)| outcomes[slot] == PairOutcome::Missing);
            let on = match lacking.clone().count() {
                0 => continue,
                all if all == metrics.len() => String::new(),
                _ => format!(" on {}", list(lacking.map(|(name, _)| name), 6)),
            };
            // A member that has one order and owes the other is not named.
            let by = members(&pairings.jury, |judge| pairings.work_of(judge, index, slot, false));
            let cause = format!("no usable verdict{on}{by} against {}", grid.tool(b));
            let votes = (0..metrics.len())
                .flat_map(|metric| pairings.votes(index, metric, slot))
                .flat_map(|votes| votes.0)
                .flatten();
            let notice = match votes.filter(|vote| vote.gap() == Some(Gap::Unrecorded)).find_map(|vote| vote.origin()) {
                Some(verdict) => verdicts.locate(unread(Code::MissingVerdict, &cause), verdict.row(), None),
                None => Notice::new(Code::MissingVerdict, cause),
            };
            found.add(notice.about(a.scope(&grid.plan, slot)));
        }
    }
}

/// Names those of a panel whose work is not done.
fn members(jury: &Jury, work: impl Fn(&str) -> Coverage) -> String {
    let owing = Vec::from_iter(jury.0.iter().filter(|judge| work(judge) != Coverage::Judged));
    if jury.is_panel() && !owing.is_empty() { format!(" by {}", list(owing, 6)) } else { String::new() }
}

/// A gap that a judge's reply was meant to fill.
fn unread(code: Code, gap: &str) -> Notice<'static> {
    Notice::new(code, format!("{gap}, since the judge failed or its reply could not be read")).remedy(
        "Ask the judge again; a reply that can be read replaces this one. \
         `bench-report blind --unjudged --out judging --seed 1` writes the packets. If the judge did not fail, add to \
         the source `jq = 'del(.error)'` for a field such as `error` or `finish_reason`, or \
         `set = { judge_error = false }` for an `error` within its reply.",
    )
}

/// By record id: the `reason`, or else the `error`, of each run whose outcome is `wanted`.
pub fn reasons(grid: &Grid, records: &Records, wanted: fn(Outcome) -> bool) -> Result<BTreeMap<i64, String>> {
    let has_one =
        |&(_, row): &(usize, usize)| [Field::Reason, Field::Error].iter().any(|&it| records.runs.has(row, it));
    let rows = grid.cells.iter().flat_map(|cell| cell.rows_where(wanted)).filter(has_one);
    let ids = Vec::from_iter(BTreeSet::from_iter(rows.map(|(_, row)| records.runs.keys.id(row))));
    let mut reasons = BTreeMap::new();
    records.tables.scan_records(Table::Outputs, ["reason", "error"], &ids, |id, [reason, error]| {
        reasons.extend(reason.text().or(error.text()).map(|reason| (id, excerpt(reason, 160))));
    })?;
    Ok(reasons)
}

/// When no record has a score for any metric, but some have others, a metric is most likely misnamed.
fn name_advice(grid: &Grid, records: &Records) -> Option<String> {
    let names =
        BTreeSet::from_iter([&records.scores.metric, &records.judgments.metric].into_iter().flat_map(Column::names));
    let is_unscored = records.runs.field(Field::Score).is_absent()
        && names.iter().all(|name| metric_index(&grid.metrics, name).is_none());
    (is_unscored && !names.is_empty()).then(|| {
        let names = list(names.iter().map(|name| format!("`{}`", excerpt(name, 60))), 6);
        format!("The records score {names}. Use such a name in `[[metrics]]`, or score them.")
    })
}

/// When no record has any score, the score is most likely there under another name.
fn score_advice(records: &Records) -> Result<Option<String>> {
    let (runs, mut advice) = (&records.runs, None);
    let unscored = runs.field(Field::Score).is_absent() && records.scores.len + records.judgments.keys.len == 0;
    if unscored && runs.keys.len > 0 && !runs.is_null(0, Field::Score) {
        records.tables.scan_records(Table::Outputs, ["extra"], &[runs.keys.id(0)], |_, [extra]| {
            advice = extra.text().and_then(|text| Json::parse(text).ok()).map(|extra| {
                format!("Score them, or say which field holds the score. {}", guess::advice(&[Field::Score], &extra))
            });
        })?;
    }
    Ok(advice)
}
