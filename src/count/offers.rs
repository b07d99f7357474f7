//! What the run records and the judgments say about each run's scores.

use std::collections::BTreeMap;
use std::ops::Range;

use super::grid::CellRuns;
use super::judges::judge_of;
use super::locate::{Context, Locator, Spot};
use super::metrics::{lookalike_index, metric_index};
use super::observation::{Delivery, Offer, Origin, Said, Scorer, keep_later};
use super::shown::{Current, Stale};
use crate::domain::{Field, Metric};
use crate::finding::{Code, Collector, Notice};
use crate::json::scalar::same_name;
use crate::store::Column;

/// A score as a record gives it, on its metric's scale or not.
#[derive(Clone, Copy)]
pub struct Given {
    pub metric: usize,
    pub score: f64,
    pub by: Origin,
}

/// A judgment of a planned run as it now stands.
pub struct Judgment<'r> {
    pub judge: &'r str,
    /// Its first row.
    pub row: usize,
    pub valid: bool,
    is_reply: bool,
    /// Its scores on the benchmark's metrics.
    pub scores: Vec<Given>,
    /// Its scores under names that only look like a metric's.
    pub lookalikes: Vec<Given>,
    /// Whether it has a usable number at all, if only for something that is no metric.
    has_numbers: bool,
    /// Why a reply is off a metric's scale. It then has no scores, and the judge can be asked again.
    pub objection: Option<String>,
}

/// Every record's scores, ready to be looked up by run.
pub struct Offers<'r> {
    context: &'r Context<'r>,
    metrics: &'r [Metric],
    /// By cell and slot.
    judgments: BTreeMap<(usize, usize), Vec<Judgment<'r>>>,
    /// By cell, slot and judge: the row of its last judgment of an answer that has since changed.
    pub stale: BTreeMap<(usize, usize, &'r str), (usize, Stale)>,
    /// The metric that a bare `score` means, and that each name of a run's `scores` means.
    bare: Option<usize>,
    named: Vec<Option<usize>>,
    /// The code of the name `score`, if runs have the headline under its own name too. A harness means two things by them.
    own_score: Option<usize>,
    /// The metric that each name of a judgment's scores looks like, if it is none's.
    alike: Vec<Option<usize>>,
    /// By the run's row: its rows among the named scores.
    named_rows: Vec<Range<u32>>,
    /// By judge and metric: whether it gives that metric to any run.
    gives: BTreeMap<&'r str, Vec<bool>>,
}

impl<'r> Offers<'r> {
    pub fn gather(
        context: &'r Context<'r>,
        metrics: &'r [Metric],
        cells: &[CellRuns],
        current: &Current,
        found: &mut Collector,
    ) -> Self {
        let (records, keys) = (context.records, &context.records.judgments.keys);
        let indices = |names: &Column| Vec::from_iter(names.names().iter().map(|name| metric_index(metrics, name)));
        let names = records.scores.metric.names();
        let has_headline = names.iter().any(|name| *name != "score" && metric_index(metrics, name) == Some(0));
        let stands_in = |name: &&str| *name == "score" && metrics.iter().all(|it| !same_name(&it.name, name));
        let mut offers = Self {
            own_score: names.iter().position(stands_in).filter(|_| has_headline),
            context,
            metrics,
            judgments: BTreeMap::new(),
            stale: BTreeMap::new(),
            bare: metric_index(metrics, "score"),
            named: indices(&records.scores.metric),
            alike: records.judgments.metric.names().iter().map(|name| lookalike_index(metrics, name)).collect(),
            named_rows: records.scores.rows_by_run(&records.runs.keys),
            gives: BTreeMap::new(),
        };
        let (locator, indices) = (Locator::new(context, keys, &keys.tool), indices(&records.judgments.metric));
        for rows in keys.records() {
            let row = rows.start;
            match locator.spot(row) {
                Spot::Planned { cell, slot } if current.is_moot(keys.id(row), &cells[cell], slot) => {}
                Spot::Planned { cell, slot } => {
                    let hash = records.judgments.answer_hash.text(row);
                    let stale = current.staleness(hash, (keys, row), &records.runs, &cells[cell], slot);
                    if let Some(stale) = stale.filter(|_| keys.is_valid(row)) {
                        offers.stale.insert((cell, slot, judge_of(keys, row)), (rows.end - 1, stale));
                    } else {
                        let judgment = offers.read(rows, &indices);
                        let gives = offers.gives.entry(judgment.judge).or_insert_with(|| vec![false; metrics.len()]);
                        judgment.scores.iter().for_each(|given| gives[given.metric] = true);
                        offers.judgments.entry((cell, slot)).or_default().push(judgment);
                    }
                }
                Spot::Unplanned(cause) => {
                    let notice = Notice::new(Code::UnplannedRun, format!("a judgment counts nowhere, since {cause}"));
                    found.add(keys.locate(notice, row, context.repeats.of(keys, row)));
                }
                Spot::Aside => {}
            }
        }
        offers
    }

    fn read(&self, rows: Range<usize>, indices: &[Option<usize>]) -> Judgment<'r> {
        let (table, row) = (&self.context.records.judgments, rows.start);
        let (valid, is_reply) = (table.keys.is_valid(row), self.context.records.replies.contains(&table.keys.id(row)));
        let given = |indices: &[Option<usize>], row: usize| {
            let metric = indices[table.metric.code(row)?]?;
            Some(self.given(metric, table.score.float(row)?, Origin::new(Scorer::Judge, row)))
        };
        let mut scores: Vec<Given> = rows.clone().filter_map(|row| given(indices, row)).collect();
        let objection = scores.iter().rev().find_map(|given| self.objection(given)).filter(|_| is_reply);
        let usable = valid && objection.is_none();
        if !usable {
            scores.clear();
        }
        let lookalikes = rows.clone().filter(|_| usable).filter_map(|row| given(&self.alike, row)).collect();
        let has_numbers = usable && rows.into_iter().any(|row| table.score.float(row).is_some());
        Judgment { judge: judge_of(&table.keys, row), row, valid, is_reply, scores, lookalikes, has_numbers, objection }
    }

    fn given(&self, metric: usize, score: f64, by: Origin) -> Given {
        Given { metric, score: self.metrics[metric].on_scale(score), by }
    }

    /// Why the score is off its metric's scale.
    pub fn objection(&self, given: &Given) -> Option<String> {
        self.metrics[given.metric].objection(given.score)
    }

    pub fn judgments(&self, cell: usize, slot: usize) -> &[Judgment<'r>] {
        self.judgments.get(&(cell, slot)).map_or(&[], Vec::as_slice)
    }

    /// Whether the judge gives that metric to any run.
    pub fn gives(&self, judge: &str, metric: usize) -> bool {
        self.gives.get(judge).is_some_and(|gives| gives[metric])
    }

    /// The scores in a run's own record.
    pub fn own(&self, row: usize) -> impl Iterator<Item = Given> + '_ {
        let (runs, scores) = (&self.context.records.runs, &self.context.records.scores);
        let scorer = if runs.keys.judge.code(row).is_some() { Scorer::NamedInRun } else { Scorer::Unnamed };
        let named = self.named_rows.get(row).cloned().unwrap_or_default().map(|at| at as usize);
        let is_apart = runs.field(Field::Harness).code(row).and(self.own_score);
        let named = named.filter(move |&at| is_apart.is_none() || scores.metric.code(at) != is_apart);
        let named = named.filter_map(|at| self.named[scores.metric.code(at)?].zip(scores.score.float(at)));
        let bare = self.bare.zip(runs.field(Field::Score).float(row));
        bare.into_iter().chain(named).map(move |(metric, score)| self.given(metric, score, Origin::new(scorer, row)))
    }

    /// Fills `offers` with all that a run's `own` scores and its `judgments` say about one metric.
    pub fn about<'j>(
        &self,
        metric: usize,
        own: &[Given],
        judgments: impl Iterator<Item = &'j Judgment<'j>>,
        offers: &mut Vec<Offer<f64>>,
    ) {
        let offer = |given: &Given, delivery: Delivery| Offer {
            said: if self.objection(given).is_some() { Said::Unsound } else { Said::Value(given.score, delivery) },
            by: given.by,
        };
        offers.clear();
        offers.extend(own.iter().filter(|given| given.metric == metric).map(|given| offer(given, Delivery::Field)));
        for judgment in judgments {
            let (gives, by) = (&self.gives[judgment.judge], Origin::new(Scorer::Judge, judgment.row));
            if !judgment.valid {
                offers.push(Offer { said: Said::Unsound, by });
            } else if judgment.scores.is_empty() {
                // A judge that gives no metric anywhere has either failed throughout, or is about other things.
                let failed_throughout =
                    !gives.contains(&true) && !judgment.has_numbers && own.len() >= self.metrics.len();
                offers.push(Offer {
                    said: if gives[metric] || failed_throughout { Said::Failed } else { Said::Nothing },
                    by,
                });
            }
            for given in judgment.scores.iter().filter(|given| given.metric == metric) {
                let has = |metric: usize| judgment.scores.iter().any(|given| given.metric == metric);
                let delivery = match judgment.is_reply {
                    false => Delivery::Field,
                    true if (0..gives.len()).all(|metric| has(metric) || !gives[metric]) => Delivery::WholeReply,
                    true => Delivery::PartialReply,
                };
                offers.push(offer(given, delivery));
            }
        }
        keep_later(offers, |row| self.context.records.judgments.keys.judged_at.int(row));
    }
}
