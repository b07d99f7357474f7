//! Gives each run its scores, from its own record or from the judge that counts.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::grid::{CellRuns, Context, is_planned, scope};
use super::locate::{Locator, Spot};
use super::plan::metric_index;
use super::shown::Shown;
use crate::domain::{Metric, Outcome};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Severity};
use crate::store::{Keys, Labels, Table};
use crate::text::{list, natural_cmp};

/// What a judge with no name is called.
pub const UNNAMED: &str = "unnamed";

/// What the judges said about the runs.
#[derive(Default)]
pub struct Panel {
    /// The judge whose scores count.
    pub judge: Option<String>,
    /// All who scored a planned run, in its own record or in a judgment.
    pub judges: Vec<String>,
    /// The counting judge's replies that gave no score.
    pub unread: Unread,
    /// The counting judge's rows, by cell and slot: the first of each record.
    pub rows: BTreeMap<(usize, usize), Vec<usize>>,
    /// Every judge's score, by cell, metric and slot. Kept only when there are several judges.
    pub all: BTreeMap<(usize, usize, usize), BTreeMap<String, f64>>,
}

/// By cell and slot: the judgment's row, and what is off the scale in it, if that is the reason.
pub type Unread = BTreeMap<(usize, usize), (usize, Option<String>)>;

impl Panel {
    /// Keeps a score for the judges' agreement. A judge that gave two scores has given none.
    fn note(&mut self, at: (usize, usize, usize), judge: &str, score: f64) {
        let held = self.all.entry(at).or_default().entry(judge.to_owned()).or_insert(score);
        *held = if *held == score { score } else { f64::NAN };
    }
}

/// The hash of what a judge would be shown now, by row.
pub type Hashes = HashMap<usize, String>;

pub fn current_hashes(context: &Context<'_>, cells: &[CellRuns]) -> Result<Hashes> {
    let records = context.records;
    let mut hashes = Hashes::default();
    if !records.judgments.answer_hash.names().is_empty() || !records.verdicts.a_hash.names().is_empty() {
        let slots: HashMap<usize, usize> =
            cells.iter().flat_map(|cell| cell.rows_where(Outcome::is_answer)).map(|(slot, row)| (row, slot)).collect();
        let shown = Shown::new(context.benchmark);
        context.tables.each_answer(&records.runs, slots.keys().copied().collect(), &mut |row, answer| {
            hashes.insert(row, shown.hash(context.plan.run_at(slots[&row]).0, answer));
        })?;
    }
    Ok(hashes)
}

/// Whether a judge was shown another answer, prompt or rubric than the one that now stands.
pub fn is_stale(shown: Option<&str>, cell: &CellRuns, slot: usize, hashes: &Hashes) -> bool {
    shown.zip(cell.row(slot).and_then(|row| hashes.get(&row))).is_some_and(|(shown, current)| shown != current)
}

pub fn judge_of(keys: &Keys, row: usize) -> &str {
    keys.judge.get(row).unwrap_or(UNNAMED)
}

/// The distinct judges of these rows.
pub fn judges(keys: &Keys, rows: impl Iterator<Item = usize>) -> BTreeSet<&str> {
    rows.filter(|&row| keys.is_valid(row) || keys.judge.code(row).is_some()).map(|row| judge_of(keys, row)).collect()
}

/// The judges that a cell's answered runs name in their own records.
pub fn own_judges<'k>(runs: &'k Keys, cell: &CellRuns) -> BTreeSet<&'k str> {
    let mut named = BTreeSet::new();
    if !runs.judge.names().is_empty() {
        named.extend(cell.rows_where(Outcome::is_answer).filter_map(|(_, row)| runs.judge.get(row)));
    }
    named
}

/// The judge that counts. With several and no choice there is none, since no figure pools judges.
pub fn choose_judge(judges: &BTreeSet<&str>, named: Option<&str>, what: &str, found: &mut Collector) -> Option<String> {
    let mut judges = Vec::from_iter(judges.iter().copied());
    judges.sort_by(|a, b| natural_cmp(a, b));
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
) -> Result<Panel> {
    for cell in cells.iter_mut() {
        cell.scores = vec![vec![f64::NAN; cell.outcomes.len()]; metrics.len()];
    }
    let keys = &context.records.judgments.keys;
    let locator = Locator::new(context, keys, &keys.tool);
    let mut all = judges(keys, (0..keys.len).filter(|&row| is_planned(&locator, row)));
    all.extend(cells.iter().flat_map(|cell| own_judges(&context.records.runs.keys, cell)));
    let named = context.benchmark.judge.name.as_deref().filter(|_| !all.is_empty());
    let mut panel = Panel {
        judge: choose_judge(&all, named, "scores", found),
        judges: all.into_iter().map(String::from).collect(),
        ..Panel::default()
    };
    let mut scorer = Scorer { context, metrics, found, flattered: HashSet::default() };
    scorer.own_scores(cells, &mut panel);
    scorer.judgments(&locator, hashes, cells, &mut panel)?;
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
    Ok(panel)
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

    fn own_scores(&mut self, cells: &mut [CellRuns], panel: &mut Panel) {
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
        for (index, cell) in cells.iter_mut().enumerate() {
            for slot in 0..cell.outcomes.len() {
                let Some(row) = cell.row(slot) else { continue };
                let own = (starts.get(row).map_or(0, |&start| start as usize)..named.len)
                    .take_while(|&at| named.record_id.int(at) == Some(runs.keys.id(row)))
                    .filter_map(|at| indices[named.metric.code(at)?].zip(named.score.get(at)));
                let judge = runs.keys.judge.get(row).filter(|_| cell.outcomes[slot] == Outcome::Ok);
                let counts = judge.is_none() || judge == panel.judge.as_deref();
                for (metric, score) in bare.zip(runs.score.get(row)).into_iter().chain(own) {
                    if let Some(judge) =
                        judge.filter(|_| panel.judges.len() > 1 && self.metrics[metric].objection(score).is_none())
                    {
                        panel.note((index, metric, slot), judge, score);
                    }
                    if counts {
                        self.give(cell, slot, metric, score, &runs.keys, row);
                    }
                }
                if cell.outcomes[slot] == Outcome::Timeout && runs.status.get(row) == Some("ok") {
                    self.flatter(cell, slot, &runs.keys, row);
                }
            }
        }
    }

    /// By record id: what is wrong with each raw reply that leaves a scale. Such a reply can be asked for again.
    fn off_scale_replies(&self, indices: &[Option<usize>]) -> Result<BTreeMap<i64, String>> {
        let judgments = &self.context.records.judgments;
        let objection = |row: usize| {
            let metric = &self.metrics[indices[judgments.metric.code(row)?]?];
            Some((judgments.keys.id(row), metric.objection(judgments.score.get(row)?)?))
        };
        let mut objections: BTreeMap<i64, String> = (0..judgments.keys.len).filter_map(objection).collect();
        let (ids, mut replies) = (Vec::from_iter(objections.keys().copied()), BTreeMap::new());
        if !ids.is_empty() {
            self.context.tables.scan_records(Table::Rationales, &["reply"], &ids, &mut |id, row| {
                replies.extend(row[0].text().and_then(|_| objections.remove_entry(&id)));
            })?;
        }
        Ok(replies)
    }

    fn judgments(
        &mut self,
        locator: &Locator<'_>,
        hashes: &Hashes,
        cells: &mut [CellRuns],
        panel: &mut Panel,
    ) -> Result<()> {
        let context = self.context;
        let (judgments, keys) = (&context.records.judgments, &context.records.judgments.keys);
        let (several, indices) = (panel.judges.len() > 1, self.indices(&judgments.metric));
        let off_scale = self.off_scale_replies(&indices)?;
        let (mut stale, mut given, mut repeated) = (BTreeMap::new(), HashMap::default(), BTreeMap::new());
        let mut replied = HashSet::default();
        for row in 0..keys.len {
            let starts_record = row == 0 || keys.id(row) != keys.id(row - 1);
            let (index, slot) = match locator.spot(row) {
                Spot::Planned { cell, slot } => (cell, slot),
                Spot::Unplanned(cause) if starts_record => {
                    let notice = Notice::new(Code::UnplannedRun, format!("a judgment counts nowhere, since {cause}"));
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
            let objection = off_scale.get(&keys.id(row));
            if counts && starts_record {
                panel.unread.entry((index, slot)).or_insert_with(|| (row, objection.cloned()));
                if objection.is_none() {
                    panel.rows.entry((index, slot)).or_default().push(row);
                }
            }
            if counts && objection.is_none() && judgments.score.get(row).is_some() {
                replied.insert((index, slot));
            }
            let Some((metric, score)) = judgments
                .metric
                .code(row)
                .and_then(|code| indices[code])
                .zip(judgments.score.get(row))
                .filter(|_| objection.is_none())
            else {
                continue;
            };
            if several && cell.outcomes[slot] == Outcome::Ok && self.metrics[metric].objection(score).is_none() {
                panel.note((index, metric, slot), judge_of(keys, row), score);
            }
            if counts {
                if panel.unread.get(&(index, slot)).is_some_and(|(first, _)| keys.id(*first) == keys.id(row)) {
                    panel.unread.remove(&(index, slot));
                }
                self.give(cell, slot, metric, score, keys, row);
                let first = *given.entry((index, slot, metric)).or_insert(row);
                if keys.id(first) != keys.id(row) {
                    repeated.entry(keys.id(row)).or_insert((index, slot, row, first));
                }
            }
        }
        // A run's unnamed score must not stand in for a judge that failed, and pass for that judge's.
        let judged: BTreeSet<usize> = given.keys().map(|&(.., metric)| metric).collect();
        for &(index, slot) in panel.unread.keys() {
            let cell = &mut cells[index];
            // A judge that gave no metric anywhere either failed throughout, or scores other things.
            let failed = match judged.is_empty() {
                true => !replied.contains(&(index, slot)) && cell.scores.iter().all(|all| !all[slot].is_nan()),
                false => !judged.iter().any(|&metric| given.contains_key(&(index, slot, metric))),
            };
            if failed && cell.row(slot).is_some_and(|row| context.records.runs.keys.judge.code(row).is_none()) {
                let due = (0..self.metrics.len()).filter(|metric| judged.is_empty() || judged.contains(metric));
                due.for_each(|metric| cell.scores[metric][slot] = f64::NAN);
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
        Ok(())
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
        false => Notice::new(Code::StaleJudgment, "the answer, prompt or rubric has changed since the judge saw it"),
        true => Notice::new(Code::StaleJudgment, "a reply to an earlier packet is ignored, and a newer one counts")
            .severity(Severity::Warning)
            .remedy("Remove the earlier reply."),
    }
}
