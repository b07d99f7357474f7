//! Gives each run its scores, from its own record or from the judge that counts.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::grid::{CellRuns, Context, scope};
use super::locate::{Locator, Spot};
use super::plan::metric_index;
use crate::domain::{Metric, Outcome};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Severity};
use crate::store::{Keys, Labels};
use crate::text::{list, natural_cmp};

/// What a judge with no name is called.
const UNNAMED: &str = "unnamed";

/// What the judges said about the runs.
#[derive(Default)]
pub struct Panel {
    /// The judge whose scores count.
    pub judge: Option<String>,
    /// That judge's rows, by cell and slot: the first of each record.
    pub rows: BTreeMap<(usize, usize), Vec<usize>>,
    /// Every judge's score, by cell, metric and slot. Kept only when there are several judges.
    pub all: BTreeMap<(usize, usize, usize), BTreeMap<String, f64>>,
}

/// The hash of each answer as it is now, by row.
pub type Hashes = HashMap<usize, String>;

pub fn current_hashes(context: &Context<'_>, cells: &[CellRuns]) -> Result<Hashes> {
    let records = context.records;
    let mut hashes = Hashes::default();
    if !records.judgments.answer_hash.names().is_empty() || !records.verdicts.a_hash.names().is_empty() {
        let rows = cells.iter().flat_map(|cell| cell.rows_where(Outcome::is_answer)).map(|(_, row)| row).collect();
        context.tables.each_answer(&records.runs, rows, &mut |row, answer| _ = hashes.insert(row, answer.hash()))?;
    }
    Ok(hashes)
}

/// Whether a judge was shown another answer than the one that now stands.
pub fn is_stale(shown: Option<&str>, cell: &CellRuns, slot: usize, hashes: &Hashes) -> bool {
    shown.zip(cell.row(slot).and_then(|row| hashes.get(&row))).is_some_and(|(shown, current)| shown != current)
}

pub fn judge_of(keys: &Keys, row: usize) -> &str {
    keys.judge.get(row).unwrap_or(UNNAMED)
}

pub fn judges(keys: &Keys) -> Vec<&str> {
    let distinct: BTreeSet<&str> = (0..keys.len)
        .filter(|&row| keys.is_valid(row) || keys.judge.code(row).is_some())
        .map(|row| judge_of(keys, row))
        .collect();
    let mut judges = Vec::from_iter(distinct);
    judges.sort_by(|a, b| natural_cmp(a, b));
    judges
}

/// The judge that counts. With several and no choice there is none, since no figure pools judges.
pub fn choose_judge(keys: &Keys, named: Option<&str>, what: &str, found: &mut Collector) -> Option<String> {
    let judges = judges(keys);
    let cause = match (named, &judges[..]) {
        (_, []) => return named.map(String::from),
        (None, [only]) => return Some((*only).to_owned()),
        (Some(named), _) if judges.contains(&named) => return Some(named.to_owned()),
        (Some(named), _) => format!("the config names the judge {named}, but the {what} are by {}", list(&judges, 8)),
        (None, _) => format!("the {what} are by several judges: {}", list(&judges, 8)),
    };
    found.add(Notice::new(Code::JudgeNotChosen, cause));
    None
}

pub fn apply(
    context: &Context<'_>,
    metrics: &[Metric],
    hashes: &Hashes,
    cells: &mut [CellRuns],
    found: &mut Collector,
) -> Panel {
    for cell in cells.iter_mut() {
        cell.scores = vec![vec![f64::NAN; cell.outcomes.len()]; metrics.len()];
    }
    let mut scorer = Scorer { context, metrics, found, flattered: HashSet::default() };
    scorer.own_scores(cells);
    let panel = scorer.judgments(hashes, cells);
    for cell in cells {
        for (slot, outcome) in cell.outcomes.iter_mut().enumerate() {
            for (scores, metric) in cell.scores.iter_mut().zip(metrics) {
                match *outcome {
                    Outcome::Ok if scores[slot].is_nan() => *outcome = Outcome::Unjudged,
                    Outcome::Ok | Outcome::Unjudged => {}
                    failure if failure.is_failure() => scores[slot] = metric.worst(),
                    _ => scores[slot] = f64::NAN,
                }
            }
        }
    }
    panel
}

struct Scorer<'a> {
    context: &'a Context<'a>,
    metrics: &'a [Metric],
    found: &'a mut Collector,
    /// The rows of failed runs that have been warned about.
    flattered: HashSet<Option<usize>>,
}

impl Scorer<'_> {
    fn indices(&self, names: &Labels) -> Vec<Option<usize>> {
        names.names().iter().map(|name| metric_index(self.metrics, name)).collect()
    }

    fn own_scores(&mut self, cells: &mut [CellRuns]) {
        let (runs, named) = (&self.context.records.runs, &self.context.records.scores);
        let (bare, indices) = (metric_index(self.metrics, "score"), self.indices(&named.metric));
        // Both tables are in the order of the records, so one walk finds where each run's scores start.
        let mut next = 0;
        let starts: Vec<u32> = (0..if named.len == 0 { 0 } else { runs.keys.len })
            .map(|row| {
                while next < named.len && named.record_id.int(next) < Some(runs.keys.id(row)) {
                    next += 1;
                }
                next as u32
            })
            .collect();
        for cell in cells {
            for slot in 0..cell.outcomes.len() {
                let Some(row) = cell.row(slot) else { continue };
                let own = (starts.get(row).map_or(0, |&start| start as usize)..named.len)
                    .take_while(|&at| named.record_id.int(at) == Some(runs.keys.id(row)))
                    .filter_map(|at| indices[named.metric.code(at)?].zip(named.score.get(at)));
                for (metric, score) in bare.zip(runs.score.get(row)).into_iter().chain(own) {
                    self.give(cell, slot, metric, score, &runs.keys, row);
                }
                if cell.outcomes[slot] == Outcome::Timeout && runs.status.get(row) == Some("ok") {
                    self.flatter(cell, slot, &runs.keys, row);
                }
            }
        }
    }

    fn judgments(&mut self, hashes: &Hashes, cells: &mut [CellRuns]) -> Panel {
        let context = self.context;
        let (judgments, keys) = (&context.records.judgments, &context.records.judgments.keys);
        if keys.len == 0 {
            return Panel::default();
        }
        let judge = choose_judge(keys, context.benchmark.judge.name.as_deref(), "judgments", self.found);
        let several = judges(keys).len() > 1;
        let (locator, indices) = (Locator::new(context, keys, &keys.tool), self.indices(&judgments.metric));
        let mut panel = Panel { judge, ..Panel::default() };
        let (mut stale, mut given, mut repeated) = (BTreeMap::new(), HashMap::default(), BTreeMap::new());
        for row in 0..keys.len {
            let starts_record = row == 0 || keys.id(row) != keys.id(row - 1);
            let (index, slot) = match locator.spot(row) {
                Spot::Planned { cell, slot } => (cell, slot),
                Spot::Unplanned(cause) if starts_record => {
                    let notice =
                        Notice::new(Code::UnplannedJudgment, format!("a judgment counts nowhere, since {cause}"));
                    self.found.add(keys.locate(notice, row, context.repeats.of(keys, row)));
                    continue;
                }
                _ => continue,
            };
            let cell = &mut cells[index];
            let counts = panel.judge.as_deref().map_or(!several, |judge| judge == judge_of(keys, row));
            if !keys.is_valid(row) {
                if counts && cell.outcomes[slot] == Outcome::Ok {
                    cell.outcomes[slot] = Outcome::Invalid;
                }
                continue;
            }
            if is_stale(judgments.answer_hash.get(row), cell, slot, hashes) {
                stale.extend(counts.then_some(((index, slot), row)));
                continue;
            }
            if counts && starts_record {
                panel.rows.entry((index, slot)).or_default().push(row);
            }
            let Some((metric, score)) =
                judgments.metric.code(row).and_then(|code| indices[code]).zip(judgments.score.get(row))
            else {
                continue;
            };
            if several && cell.outcomes[slot] == Outcome::Ok && self.metrics[metric].objection(score).is_none() {
                // A judge that gave two scores has given none.
                let held = panel
                    .all
                    .entry((index, metric, slot))
                    .or_default()
                    .entry(judge_of(keys, row).to_owned())
                    .or_insert(score);
                *held = if *held == score { score } else { f64::NAN };
            }
            if counts {
                self.give(cell, slot, metric, score, keys, row);
                let first = *given.entry((index, slot, metric)).or_insert(row);
                if keys.id(first) != keys.id(row) {
                    repeated.entry(keys.id(row)).or_insert((index, slot, row, first));
                }
            }
        }
        for (index, slot, row, first) in
            repeated.into_values().filter(|&(index, slot, ..)| cells[index].outcomes[slot] == Outcome::Ok)
        {
            let notice = Notice::new(Code::DuplicateRecord, "judged twice alike, and counted once")
                .detail(format!("the other is {}", keys.place(first)));
            self.found.add(keys.locate(notice, row, None).about(scope(context.plan, &cells[index], slot)));
        }
        for ((index, slot), row) in stale {
            let judged_again = (0..self.metrics.len()).all(|metric| given.contains_key(&(index, slot, metric)));
            self.found.add(keys.locate(stale_notice(judged_again), row, None).about(scope(
                context.plan,
                &cells[index],
                slot,
            )));
        }
        panel
    }

    #[inline]
    fn give(&mut self, cell: &mut CellRuns, slot: usize, metric: usize, score: f64, keys: &Keys, row: usize) {
        let (scale, held) = (&self.metrics[metric], cell.scores[metric][slot]);
        let notice = match cell.outcomes[slot] {
            Outcome::Ok => match scale.objection(score) {
                Some(cause) => Notice::new(Code::InvalidRecord, cause)
                    .remedy("Correct the score, or declare the metric's scale in `[[metrics]]`."),
                None if held.is_nan() || held == score => return cell.scores[metric][slot] = score,
                None => Notice::new(Code::ConflictingRecords, format!("two different scores for {}", scale.name))
                    .remedy("Remove the score that should not count.")
                    .detail(format!("{held} and {score}")),
            },
            failure if failure.is_failure() && (score - scale.worst()) * (scale.best() - scale.worst()) > 0.0 => {
                return self.flatter(cell, slot, keys, row);
            }
            _ => return,
        };
        cell.outcomes[slot] = Outcome::Invalid;
        self.found.add(keys.locate(notice, row, None).about(scope(self.context.plan, cell, slot)));
    }

    fn flatter(&mut self, cell: &CellRuns, slot: usize, keys: &Keys, row: usize) {
        if self.flattered.insert(cell.row(slot)) {
            let what = if cell.outcomes[slot] == Outcome::Timeout { "timeout" } else { "failed run" };
            let notice = Notice::new(
                Code::FailureScored,
                format!("a {what} counts as the worst score, though it was recorded as doing better"),
            );
            self.found.add(keys.locate(notice, row, None).about(scope(self.context.plan, cell, slot)));
        }
    }
}

pub fn stale_notice(judged_again: bool) -> Notice<'static> {
    match judged_again {
        false => Notice::new(Code::StaleJudgment, "the answer has changed since the judge saw it"),
        true => Notice::new(Code::StaleJudgment, "a reply to an earlier answer is ignored, and a newer one counts")
            .severity(Severity::Warning)
            .remedy("Remove the earlier reply."),
    }
}
