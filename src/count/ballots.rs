//! Reads every judge's verdicts into votes, with the order in which the answers were shown undone.

use std::collections::BTreeMap;
use std::ops::Range;

use super::attempts;
use super::grid::CellRuns;
use super::judges::{Jury, judge_of};
use super::locate::{Context, Locator, Spot};
use super::observation::{Delivery, Gap, Observation, Offer, Origin, Said, Scorer, copies, keep_later, resolve};
use super::pairs::{Ballots, PairSet, StalePairs};
use super::shown::{Current, Stale, stale_label};
use crate::domain::{Outcome, Preference};
use crate::finding::{Code, Collector, Notice};
use crate::json::scalar::same_name;

pub struct BallotReader<'a> {
    pub context: &'a Context<'a>,
    pub current: &'a Current,
    pub cells: &'a [CellRuns],
    pub sets: &'a [PairSet],
    pub metrics: &'a [String],
    pub jury: &'a Jury,
}

/// What one vote is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Motion<'a> {
    judge: &'a str,
    set: usize,
    slot: usize,
    /// 1 when the set's `b` was shown first.
    order: usize,
    metric: usize,
}

/// A verdict that repeats or contradicts an earlier one.
struct Clash {
    row: usize,
    earlier: usize,
    differs: bool,
}

impl<'a> BallotReader<'a> {
    /// By judge: its votes, and the set and slot of its stale verdicts. `sides` find the runs that were shown as A and as B.
    pub fn read(&self, sides: &[Locator<'_>; 2], found: &mut Collector) -> (BTreeMap<String, Ballots>, StalePairs) {
        let (keys, repeats) = (&self.context.records.verdicts.keys, self.context.repeats);
        let mut stale = BTreeMap::new();
        let mut ballots: BTreeMap<String, Ballots> = BTreeMap::new();
        let mut clashes: BTreeMap<i64, Clash> = BTreeMap::new();
        for (Motion { judge, set, slot, order, metric }, offers) in self.gather(sides, &mut stale, found) {
            let resolved = resolve(Outcome::Ok, &offers);
            if self.jury.has(judge) {
                let conflict = resolved.err().map(|conflict| (conflict.second.1, conflict.first.1, true));
                for (later, earlier, differs) in
                    copies(&offers).map(|(copy, first)| (copy, first, false)).chain(conflict)
                {
                    let clash = Clash { row: later.row(), earlier: earlier.row(), differs };
                    clashes.entry(keys.id(later.row())).or_insert(clash).differs |= differs;
                }
            }
            let vote = resolved.unwrap_or_else(|conflict| Observation::Gap(Gap::Invalid, Some(conflict.first.1)));
            ballots.entry(judge.to_owned()).or_default().entry((set, metric, slot)).or_default().0[order] = Some(vote);
        }
        for Clash { row, earlier, differs } in clashes.into_values() {
            let notice = match differs {
                true => Notice::new(Code::ConflictingRecords, "two different verdicts for one pair in one order")
                    .remedy("Remove the verdict that should not count."),
                false => Notice::new(Code::DuplicateRecord, "a verdict is recorded twice, and counted once"),
            };
            found.add(keys.locate(
                notice.detail(format!("the other is {}", keys.place(earlier))),
                row,
                repeats.of(keys, row),
            ));
        }
        let mut stale_by_judge = StalePairs::new();
        for ((set, slot, judge), (row, tool, why)) in stale {
            stale_by_judge.entry(judge.to_owned()).or_default().insert((set, slot));
            let fresh = ballots.get(judge).and_then(|ballots| ballots.get(&(set, 0, slot)));
            let judged_again = fresh.is_some_and(|votes| !votes.combined().is_gap());
            if self.jury.has(judge) {
                let mut notice = keys.locate(why.notice(judged_again), row, repeats.of(keys, row));
                notice.scope.tool = Some(self.context.plan.tools[tool].id.as_str().into());
                found.add(notice);
            } else if self.context.benchmark.judge.is_reference(judge) && !judged_again {
                found.add(keys.locate(stale_label(), row, repeats.of(keys, row)));
            }
        }
        (ballots, stale_by_judge)
    }

    /// Verdicts on answers that have since changed go to `stale`, by set, slot and judge, with the tool of that answer.
    fn gather(
        &self,
        [first, second]: &[Locator<'_>; 2],
        stale: &mut BTreeMap<(usize, usize, &'a str), (usize, usize, Stale)>,
        found: &mut Collector,
    ) -> BTreeMap<Motion<'a>, Vec<Offer<Preference>>> {
        let (verdicts, keys) = (&self.context.records.verdicts, &self.context.records.verdicts.keys);
        let orders = self
            .sets
            .iter()
            .zip(0..)
            .flat_map(|(set, index)| [((set.a, set.b), (index, 0)), ((set.b, set.a), (index, 1))]);
        let orders: foldhash::HashMap<(usize, usize), (usize, usize)> = orders.collect();
        let index = |name: &&str| self.metrics.iter().position(|known| same_name(known, name));
        let indices: Vec<Option<usize>> = verdicts.metric.names().iter().map(index).collect();
        let mut all: BTreeMap<Motion<'a>, Vec<Offer<Preference>>> = BTreeMap::new();
        for rows in keys.records() {
            let (row, judge) = (rows.start, judge_of(keys, rows.start));
            let (a, b, slot) = match (first.spot(row), second.spot(row)) {
                (Spot::Planned { cell: a, slot }, Spot::Planned { cell: b, .. }) => (a, b, slot),
                (Spot::Aside, _) | (_, Spot::Aside) => continue,
                (Spot::Unplanned(cause), _) | (_, Spot::Unplanned(cause)) => {
                    let notice = Notice::new(Code::UnplannedRun, format!("a verdict counts nowhere, since {cause}"));
                    let mut notice = keys.locate(notice, row, self.context.repeats.of(keys, row));
                    // It is about the side that the plan lacks, so that a waiver for that tool covers it.
                    if first.is_planned(row) {
                        notice.scope.tool = verdicts.b.text(row).map(Into::into);
                    }
                    found.add(notice);
                    continue;
                }
            };
            let Some(&(set, order)) = orders.get(&(a, b)) else { continue };
            let shown = [(&verdicts.a_hash, &self.cells[a]), (&verdicts.b_hash, &self.cells[b])];
            let runs = &self.context.records.runs;
            let stale_side = shown.iter().find_map(|(hash, cell)| {
                Some((cell.tool, self.current.staleness(hash.text(row), (keys, row), runs, cell, slot)?))
            });
            if let Some((tool, why)) = stale_side {
                stale.insert((set, slot, judge), (row, tool, why));
                continue;
            }
            // A forfeit is not the judge's to decide.
            if shown
                .iter()
                .any(|(_, cell)| cell.outcomes[slot].is_failure() || cell.outcomes[slot] == Outcome::Unavailable)
            {
                for (cell, side) in [(a, Preference::A), (b, Preference::B)] {
                    let mut said = rows.clone().filter_map(|row| Preference::parse(verdicts.preference.text(row)?));
                    if self.jury.has(judge)
                        && said.any(|preference| preference == side)
                        && let Some((notice, run)) = attempts::doubt(self.context, &self.cells[cell], slot)
                    {
                        let repeat = self.context.repeats.of(keys, row);
                        found.add(self.context.records.runs.keys.locate(notice, run, repeat));
                    }
                }
                continue;
            }
            if self.jury.has(judge) {
                self.of_which_attempt(&rows, [a, b], slot, found);
            }
            for (metric, offer) in self.offers(rows, order, &indices) {
                all.entry(Motion { judge, set, slot, order, metric }).or_default().push(offer);
            }
        }
        all.values_mut()
            .for_each(|offers| keep_later(offers, |row| self.context.records.verdicts.keys.judged_at.int(row)));
        all
    }

    /// Cautions where a verdict may be about an attempt that a retry replaced.
    fn of_which_attempt(&self, rows: &Range<usize>, [a, b]: [usize; 2], slot: usize, found: &mut Collector) {
        let verdicts = &self.context.records.verdicts;
        let said = || rows.clone().filter_map(|row| Preference::parse(verdicts.preference.text(row)?));
        for (cell, other) in [(&self.cells[a], Preference::B), (&self.cells[b], Preference::A)] {
            if let Some(run) = cell.row(slot).filter(|_| cell.replaced.contains_key(&slot) && said().next().is_some())
                && let Some(notice) =
                    self.current.retried.doubt(verdicts.keys.id(rows.start), run, said().any(|it| it == other))
            {
                found.add(verdicts.keys.locate(notice, rows.start, None).about(cell.scope(self.context.plan, slot)));
            }
        }
    }

    /// What one verdict says about each preference.
    fn offers(&self, rows: Range<usize>, order: usize, indices: &[Option<usize>]) -> Vec<(usize, Offer<Preference>)> {
        let (records, verdicts) = (self.context.records, &self.context.records.verdicts);
        let preference = |row: usize| verdicts.preference.text(row).and_then(Preference::parse);
        let given = |metric: usize| {
            rows.clone().any(|row| {
                verdicts.metric.code(row).is_some_and(|code| indices[code] == Some(metric)) && preference(row).is_some()
            })
        };
        let delivery = match records.replies.contains(&verdicts.keys.id(rows.start)) {
            false => Delivery::Field,
            true if (0..self.metrics.len()).all(given) => Delivery::WholeReply,
            true => Delivery::PartialReply,
        };
        let mut offers = Vec::new();
        for row in rows {
            let said = match preference(row) {
                _ if !verdicts.keys.is_valid(row) => Said::Unsound,
                Some(preference) => Said::Value(if order == 0 { preference } else { preference.turned() }, delivery),
                None => Said::Failed,
            };
            let offer = Offer { said, by: Origin::new(Scorer::Judge, row) };
            match verdicts.metric.code(row) {
                Some(code) => offers.extend(indices[code].map(|metric| (metric, offer))),
                // A reply that could not be read leaves every preference unjudged.
                None => offers.extend((0..self.metrics.len()).map(|metric| (metric, offer))),
            }
        }
        offers
    }
}
