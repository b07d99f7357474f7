//! Gives each run its scores, from its own record or from the judge that counts.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::grid::CellRuns;
use super::judges::{Coverage, Jury, judge_of, judges, own_judges};
use super::locate::{Context, Locator};
use super::metrics::{lookalike, metric_index};
use super::observation::{Conflict, Gap, Observation, Offer, Origin, Scorer, copies, resolve};
use super::offers::{Given, Judgment, Offers};
use super::retried::Retried;
use super::shown::{Current, stale_label};
use super::{attempts, panel};
use crate::domain::{Field, Metric, Outcome, Timeouts};
use crate::finding::{Code, Collector, Notice, Severity};
use crate::secret::excerpt;
use crate::text::list;

/// What the judges said about the runs.
#[derive(Default)]
pub struct Scoring {
    /// The name of the judge or panel whose scores count, if any score has a judge.
    pub judge: Option<String>,
    pub jury: Jury,
    /// By cell and slot: the first row of each judgment that counts.
    rows: BTreeMap<(usize, usize), Vec<usize>>,
    /// By the row of a judgment: why its reply is off a metric's scale.
    pub(super) objections: BTreeMap<usize, String>,
    /// By cell, metric and slot: each judge's score. Kept only where there is another to hold it against.
    pub by_judge: BTreeMap<(usize, usize, usize), Vec<(String, f64)>>,
    /// By cell, metric and slot: the reference's score.
    pub labels: BTreeMap<(usize, usize, usize), f64>,
    /// By judge, cell and slot. It means something only for an answered run.
    pub work: BTreeMap<String, Vec<Vec<Coverage>>>,
}

impl Scoring {
    pub fn work_of(&self, judge: &str, cell: usize, slot: usize) -> Coverage {
        self.work.get(judge).map_or(Coverage::Open, |cells| cells[cell][slot])
    }

    /// What one judge gave, where [`Self::by_judge`] holds it.
    pub fn score_by(&self, judge: &str, cell: usize, metric: usize, slot: usize) -> Option<f64> {
        self.by_judge.get(&(cell, metric, slot))?.iter().find(|(name, _)| name == judge).map(|(_, score)| *score)
    }

    /// The judgment records, by row, that score a run.
    pub fn judgments_of(&self, cell: usize, slot: usize) -> &[usize] {
        self.rows.get(&(cell, slot)).map_or(&[], Vec::as_slice)
    }
}

pub fn apply(
    context: &Context<'_>,
    metrics: &[Metric],
    current: &Current,
    cells: &mut [CellRuns],
    found: &mut Collector,
) -> Scoring {
    let (runs, keys) = (&context.records.runs, &context.records.judgments.keys);
    let locator = Locator::new(context, keys, &keys.tool);
    let mut all = judges(keys, (0..keys.len).filter(|&row| locator.is_planned(row)));
    all.extend(cells.iter().flat_map(|cell| own_judges(&runs.keys, cell)));
    let settings = &context.benchmark.judge;
    let reference = settings.reference.as_deref().filter(|reference| all.remove(reference));
    let jury = match all.is_empty() {
        true => Jury::default(),
        false => Jury::choose(&all, settings.name.as_deref(), &settings.panel, "scores", found),
    };
    let counts = |name: &str| jury.has(name) || (all.is_empty() && !settings.is_reference(name));
    let (judge, offers) = (jury.name(), Offers::gather(context, metrics, cells, current, found));
    let everyone = all.iter().copied().chain(reference).chain(jury.0.iter().map(String::as_str));
    let everyone = BTreeSet::from_iter(everyone);
    let resolve_cell = |(index, cell): (usize, &mut CellRuns)| {
        let slots = cell.outcomes.len();
        let mut resolver = Resolver {
            context,
            metrics,
            offers: &offers,
            retried: &current.retried,
            counts: &counts,
            jury: &jury,
            judges: &all,
            reference,
            is_judged: !context.records.judgments.score.is_absent(),
            scoring: Scoring::default(),
            work: everyone.iter().map(|&judge| (judge, vec![Coverage::Open; slots])).collect(),
            remarks: Vec::new(),
            own: Vec::new(),
            said: Vec::new(),
            seats: Vec::new(),
            lacking: Vec::new(),
        };
        cell.scores = vec![vec![Observation::Failure; slots]; metrics.len()];
        (0..slots).for_each(|slot| resolver.run(index, cell, slot));
        (resolver.scoring, resolver.work, resolver.remarks)
    };
    let (mut scoring, mut remarks) =
        (Scoring { judge: judge.clone(), jury: jury.clone(), ..Scoring::default() }, Vec::new());
    scoring.work.extend(everyone.iter().map(|&judge| (judge.to_owned(), Vec::new())));
    for (of_cell, work, more) in cells.par_iter_mut().enumerate().map(resolve_cell).collect::<Vec<_>>() {
        scoring.rows.extend(of_cell.rows);
        scoring.objections.extend(of_cell.objections);
        scoring.by_judge.extend(of_cell.by_judge);
        scoring.labels.extend(of_cell.labels);
        scoring.work.values_mut().zip(work.into_values()).for_each(|(cells, work)| cells.push(work));
        remarks.extend(more);
    }
    // Judgments are reported in the order of their records, after the runs.
    remarks.sort_by_key(|it| {
        ((it.by.scorer == Scorer::Judge).then(|| it.by.row()), it.cell, context.plan.prompt_at(it.slot), it.slot)
    });
    for (&(cell, slot, judge), &(row, stale)) in &offers.stale {
        let notice = if counts(judge) {
            let judged = offers.judgments(cell, slot).iter().filter(|judgment| judgment.judge == judge);
            let again = BTreeSet::from_iter(judged.flat_map(|judgment| &judgment.scores).map(|given| given.metric));
            let is_due =
                |metric: &usize| offers.gives(judge, *metric) || cells[cell].scores[*metric][slot].gap().is_some();
            stale.notice(!again.is_empty() && (0..metrics.len()).filter(is_due).all(|metric| again.contains(&metric)))
        } else if settings.is_reference(judge) && scoring.work_of(judge, cell, slot) == Coverage::Stale {
            stale_label()
        } else {
            continue;
        };
        remarks.push(Remark { notice, by: Origin::new(Scorer::Judge, row), cell, slot });
    }
    remarks.extend(stand_ins(metrics, cells, judge.as_deref()));
    for Remark { notice, by, cell, slot } in remarks {
        let keys = if by.scorer == Scorer::Judge { keys } else { &runs.keys };
        found.add(keys.locate(notice, by.row(), None).about(cells[cell].scope(context.plan, slot)));
    }
    for (index, metric) in metrics.iter().enumerate() {
        if let Some(notice) = lookalike(context.records, metrics, metric)
            && cells.iter().flat_map(|cell| &cell.scores[index]).any(|seen| seen.gap() == Some(Gap::Unrecorded))
        {
            found.add(notice);
        }
    }
    let judged = (0..keys.len).filter(|&row| locator.is_planned(row) && counts(judge_of(keys, row)));
    if let Some(notice) = passed_over(context, metrics, cells, judged) {
        found.add(notice);
    }
    scoring
}

/// The scores in the `judged` rows that are no metric's, where the runs' own count. One may be meant in their place.
fn passed_over(
    context: &Context<'_>,
    metrics: &[Metric],
    cells: &[CellRuns],
    judged: impl Iterator<Item = usize>,
) -> Option<Notice<'static>> {
    let table = &context.records.judgments;
    let mut names = BTreeSet::from_iter(judged.filter_map(|row| table.score.float(row).and(table.metric.text(row))));
    names.retain(|name| metric_index(metrics, name).is_none());
    let own = (0..metrics.len()).find(|&metric| !names.is_empty() && is_runs_own(cells, metric))?;
    let names = list(names.iter().map(|name| format!("`{}`", excerpt(name, 40))), 4);
    let cause =
        format!("no metric takes the judge's {names}, and the runs' own scores count for {}", metrics[own].name);
    Some(Notice::new(Code::UnusedField, cause).remedy("If one is meant to count, declare it in `[[metrics]]`."))
}

/// Whether a metric has scores, and all of them are the runs' own, in no judge's name.
pub fn is_runs_own(cells: &[CellRuns], metric: usize) -> bool {
    let mut scored =
        cells.iter().flat_map(|cell| &cell.scores[metric]).filter(|seen| seen.value().is_some()).peekable();
    scored.peek().is_some() && scored.all(|seen| seen.is_runs_own())
}

/// A notice about one record of one run.
struct Remark {
    notice: Notice<'static>,
    by: Origin,
    cell: usize,
    slot: usize,
}

/// Resolves the runs of one cell.
struct Resolver<'a> {
    context: &'a Context<'a>,
    metrics: &'a [Metric],
    offers: &'a Offers<'a>,
    retried: &'a Retried,
    counts: &'a dyn Fn(&str) -> bool,
    jury: &'a Jury,
    /// All that have a record, but for the reference.
    judges: &'a BTreeSet<&'a str>,
    reference: Option<&'a str>,
    /// Whether judges give scores in records of their own.
    is_judged: bool,
    scoring: Scoring,
    /// By judge and slot.
    work: BTreeMap<&'a str, Vec<Coverage>>,
    remarks: Vec<Remark>,
    /// Kept from run to run, to save allocating them a million times.
    own: Vec<Given>,
    said: Vec<Offer<f64>>,
    /// For each member of the jury: what it gives one metric, and whether it leaves a gap in any.
    seats: Vec<Observation<f64>>,
    lacking: Vec<bool>,
}

impl Resolver<'_> {
    /// Adds one run's observations to its cell, and settles its outcome.
    fn run(&mut self, index: usize, cell: &mut CellRuns, slot: usize) {
        let (outcome, offers, runs) = (cell.outcomes[slot], self.offers, &self.context.records.runs);
        let judgments: Vec<&Judgment<'_>> =
            offers.judgments(index, slot).iter().filter(|judgment| (self.counts)(judgment.judge)).collect();
        self.own.clear();
        let named = cell.row(slot).and_then(|row| runs.keys.judge.text(row));
        if let Some(row) = cell.row(slot)
            && named.is_none_or(|judge| self.jury.has(judge) || (outcome != Outcome::Ok && self.reference != named))
        {
            self.own.extend(offers.own(row));
        }
        // Such a timeout is scored as an answer is, if any record scores it, or a judge has still to.
        let is_due = outcome == Outcome::Timeout && cell.has_answer(slot) && self.is_judged;
        let keeps_score = outcome == Outcome::Timeout
            && self.context.plan.timeouts == Timeouts::KeepScore
            && (is_due || !self.own.is_empty() || !judgments.is_empty());
        if keeps_score {
            cell.late.insert(slot);
        }
        let outcome = if keeps_score { Outcome::Ok } else { outcome };
        let (mut conflicts, mut repeated) = (Vec::new(), Vec::new());
        self.lacking.clear();
        self.lacking.resize(self.jury.0.len().max(1), false);
        for (metric, scores) in cell.scores.iter_mut().enumerate() {
            let mut is_unscored = true;
            self.seats.clear();
            for seat in 0..self.lacking.len() {
                let is_theirs = |judge: &str| !self.jury.is_panel() || self.jury.0[seat] == judge;
                let own = if named.is_none_or(is_theirs) { &self.own[..] } else { &[] };
                offers.about(metric, own, judgments.iter().copied().filter(|it| is_theirs(it.judge)), &mut self.said);
                is_unscored &= self.said.is_empty();
                self.seats.push(resolve(outcome, &self.said).unwrap_or_else(|conflict| {
                    conflicts.push((metric, conflict));
                    Observation::Gap(Gap::Invalid, Some(conflict.first.1))
                }));
                for (copy, first) in copies(&self.said) {
                    let ids = [copy, first].map(|by| self.context.records.judgments.keys.id(by.row()));
                    if ids[0] != ids[1] {
                        repeated.push((ids[0], copy, first));
                    }
                }
            }
            if keeps_score && is_unscored && !is_due {
                self.seats.fill(Observation::Failure);
            }
            panel::drop_stand_ins(&mut self.seats);
            self.lacking.iter_mut().zip(&self.seats).for_each(|(lacks, seen)| *lacks |= seen.gap().is_some());
            scores[slot] = panel::median(&mut self.seats, self.metrics[metric].better);
        }
        let has = |gap: Gap| cell.scores.iter().any(|scores| scores[slot].gap() == Some(gap));
        let mut remarks = Vec::new();
        if outcome.is_failure() {
            remarks.extend(self.flattery(cell, slot, &judgments));
        } else if outcome == Outcome::Ok && has(Gap::Invalid) {
            remarks.extend(self.first_fault(&judgments, &conflicts));
            cell.outcomes[slot] = Outcome::Invalid;
            cell.scores.iter_mut().for_each(|scores| scores[slot] = Observation::Gap(Gap::Invalid, None));
        } else if outcome == Outcome::Ok {
            if has(Gap::Unrecorded) {
                cell.outcomes[slot] = Outcome::Unjudged;
            }
            repeated.sort_by_key(|&(id, ..)| id);
            repeated.dedup_by_key(|&mut (id, ..)| id);
            for (_, copy, first) in repeated {
                let other = self.context.records.judgments.keys.place(first.row());
                let notice = Notice::new(Code::DuplicateRecord, "judged twice alike, and counted once");
                remarks.push((notice.detail(format!("the other is {other}")), copy));
            }
            remarks.extend(judgments.iter().find_map(|judgment| self.of_which_attempt(judgment, cell.row(slot)?)));
            remarks.extend(self.outranked(cell, slot, &judgments));
            for (member, &lacks) in self.jury.0.iter().zip(&self.lacking) {
                let has_record = named == Some(member) || judgments.iter().any(|judgment| judgment.judge == member);
                let is_stale = offers.stale.contains_key(&(index, slot, member));
                if let Some(work) = self.work.get_mut(member.as_str()) {
                    work[slot] = if lacks { Coverage::unfinished(has_record, is_stale) } else { Coverage::Judged };
                }
            }
            self.compare_judges(index, cell, slot);
        }
        self.remarks.extend(remarks.into_iter().map(|(notice, by)| Remark { notice, by, cell: index, slot }));
        for judgment in judgments.iter().filter(|judgment| judgment.valid) {
            match &judgment.objection {
                Some(objection) => drop(self.scoring.objections.insert(judgment.row, objection.clone())),
                None => self.scoring.rows.entry((index, slot)).or_default().push(judgment.row),
            }
        }
    }

    fn given<'s>(&'s self, judgments: &'s [&Judgment<'_>]) -> impl Iterator<Item = &'s Given> {
        self.own.iter().chain(judgments.iter().flat_map(|judgment| &judgment.scores))
    }

    /// The caution for a judgment that may be about an attempt which the `run` replaced.
    fn of_which_attempt(&self, judgment: &Judgment<'_>, run: usize) -> Option<(Notice<'static>, Origin)> {
        let headline = judgment.scores.iter().min_by_key(|given| given.metric)?;
        let lost = headline.score == self.metrics[headline.metric].worst();
        let notice = self.retried.doubt(self.context.records.judgments.keys.id(judgment.row), run, lost)?;
        Some((notice, headline.by))
    }

    /// The first of a judge's scores that may be for a metric, where another score of the run's own counts.
    fn outranked(
        &self,
        cell: &CellRuns,
        slot: usize,
        judgments: &[&Judgment<'_>],
    ) -> Option<(Notice<'static>, Origin)> {
        let given = judgments.iter().flat_map(|judgment| &judgment.lookalikes).find(|given| {
            let seen = cell.scores[given.metric][slot];
            seen.is_runs_own() && seen.value() != Some(given.score)
        })?;
        let name = excerpt(self.context.records.judgments.metric.text(given.by.row())?, 100);
        let metric = &self.metrics[given.metric].name;
        let cause =
            format!("the judge's `{name}` and the run's own score differ, and either could be the metric {metric}");
        let remedy = format!(
            "Write name = {name:?} in `[[metrics]]`: as that metric's name if the judge's score is the one that counts, \
             or as a further metric if both do."
        );
        Some((Notice::new(Code::AmbiguousRecord, cause).remedy(remedy), given.by))
    }

    /// The first score that is off its scale or contradicts another. An invalid record has been reported already.
    fn first_fault(
        &self,
        judgments: &[&Judgment<'_>],
        conflicts: &[(usize, Conflict<f64>)],
    ) -> Option<(Notice<'static>, Origin)> {
        self.given(judgments).find_map(|given| {
            if let Some(cause) = self.offers.objection(given) {
                let remedy = "Correct the score, or declare the metric's scale in `[[metrics]]`.";
                return Some((Notice::new(Code::InvalidRecord, cause).remedy(remedy), given.by));
            }
            let (_, Conflict { first, .. }) = conflicts
                .iter()
                .find(|(metric, conflict)| (*metric, conflict.second) == (given.metric, (given.score, given.by)))?;
            let cause = format!("two different scores for {}", self.metrics[given.metric].name);
            let notice = Notice::new(Code::ConflictingRecords, cause).remedy(
                "Remove the score that should not count. If they are of different repeats, give each its `repeat`.",
            );
            Some((notice.detail(format!("{} and {}", first.0, given.score)), given.by))
        })
    }

    /// The first record which says that a failed run did better than it counts.
    fn flattery(&self, cell: &CellRuns, slot: usize, judgments: &[&Judgment<'_>]) -> Option<(Notice<'static>, Origin)> {
        let (row, timed_out) = (cell.row(slot)?, cell.outcomes[slot] == Outcome::Timeout);
        let beats_worst = |given: &&Given| {
            let metric = &self.metrics[given.metric];
            (given.score - metric.worst()) * (metric.best() - metric.worst()) > 0.0
        };
        let by = match self.context.records.runs.field(Field::Status).text(row) {
            Some("ok") if timed_out => Origin::new(Scorer::Unnamed, row),
            _ => self.given(judgments).find(beats_worst)?.by,
        };
        if let Some((notice, row)) = attempts::doubt(self.context, cell, slot) {
            return Some((notice, Origin::new(Scorer::Unnamed, row)));
        }
        let what = if timed_out { "timeout" } else { "failed run" };
        let cause = format!("a {what} counts as the worst score, though it was recorded as doing better");
        Some((Notice::new(Code::FailureScored, cause), by))
    }

    /// Keeps what the reference, and each judge alone, would give the run.
    fn compare_judges(&mut self, index: usize, cell: &CellRuns, slot: usize) {
        let labels = self.reference.map(|reference| self.alone(reference, index, cell, slot)).unwrap_or_default();
        if self.judges.len() > 1 || self.jury.is_panel() || !labels.is_empty() {
            for &judge in self.judges {
                for (metric, score) in self.alone(judge, index, cell, slot) {
                    self.scoring.by_judge.entry((index, metric, slot)).or_default().push((judge.to_owned(), score));
                }
            }
        }
        self.scoring.labels.extend(labels.into_iter().map(|(metric, score)| ((index, metric, slot), score)));
    }

    /// One judge's scores for the run, each with its metric. For one that does not count, it also notes its work.
    fn alone(&mut self, judge: &str, index: usize, cell: &CellRuns, slot: usize) -> Vec<(usize, f64)> {
        let (offers, is_reference) = (self.offers, self.reference == Some(judge));
        let in_run = cell.row(slot).filter(|&row| self.context.records.runs.keys.judge.text(row) == Some(judge));
        let own: Vec<Given> = in_run.into_iter().flat_map(|row| offers.own(row)).collect();
        let judgments = offers.judgments(index, slot).iter().filter(|judgment| judgment.judge == judge);
        let (mut scores, mut is_whole, mut unusable) = (Vec::new(), true, None);
        for metric in 0..self.metrics.len() {
            offers.about(metric, &own, judgments.clone().filter(|judgment| judgment.valid), &mut self.said);
            match resolve(Outcome::Ok, &self.said) {
                Ok(Observation::Value(score, _)) => scores.push((metric, score)),
                Ok(Observation::Gap(Gap::Invalid, Some(by))) => unusable = Some((by, "is off its metric's scale")),
                Err(conflict) => unusable = Some((conflict.second.1, "contradicts another")),
                Ok(_) => is_whole &= !offers.gives(judge, metric),
            }
        }
        if is_reference && let Some((by, why)) = unusable {
            let notice = Notice::new(Code::InvalidRecord, format!("a reference label {why}, and is ignored"));
            let notice = notice.severity(Severity::Warning).remedy("Correct it, or remove it.");
            self.remarks.push(Remark { notice, by, cell: index, slot });
        }
        // A row of a sheet that is left empty is no failure.
        let has_record = match is_reference {
            true => unusable.is_some() || judgments.clone().any(|judgment| !judgment.valid),
            false => in_run.is_some() || judgments.count() > 0,
        };
        if let Some(work) = self.work.get_mut(judge).filter(|_| !self.jury.has(judge)) {
            work[slot] = match !scores.is_empty() && is_whole && unusable.is_none() {
                true => Coverage::Judged,
                false => Coverage::unfinished(has_record, offers.stale.contains_key(&(index, slot, judge))),
            };
        }
        scores
    }
}

/// All of a metric's scores must come from one scorer. These are a run's own, where the judge gave the others.
fn stand_ins(metrics: &[Metric], cells: &[CellRuns], judge: Option<&str>) -> Vec<Remark> {
    let Some(judge) = judge else { return Vec::new() };
    let mut remarks = Vec::new();
    for (index, metric) in metrics.iter().enumerate() {
        let scored = cells.iter().enumerate().flat_map(|(cell, runs)| {
            let values = runs.scores[index].iter().enumerate().filter(|(_, seen)| seen.value().is_some());
            values.filter_map(move |(slot, seen)| Some((seen.origin()?, cell, slot)))
        });
        if scored.clone().any(|(by, ..)| by.scorer != Scorer::Unnamed) {
            let cause = format!("the run's own score for {} stands among those of the judge {judge}", metric.name);
            let notice = Notice::new(Code::MixedScorers, cause);
            let own = scored.filter(|(by, ..)| by.scorer == Scorer::Unnamed);
            remarks.extend(own.map(|(by, cell, slot)| Remark { notice: notice.clone(), by, cell, slot }));
        }
    }
    remarks
}
