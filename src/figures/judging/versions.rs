//! The versions that judgments and verdicts give for their judge.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::count::{Counted, counted_rows, judge_of};
use crate::domain::Benchmark;
use crate::store::{Column, Keys, Records};

/// The model that was judged, and the judge.
type Whose<'r> = (&'r str, &'r str);

#[derive(Default)]
pub struct Versions<'r> {
    pub named: BTreeMap<Whose<'r>, BTreeSet<&'r str>>,
    /// Where a version is pinned or stated: how many records give a score or preference, and no version.
    pub unversioned: BTreeMap<Whose<'r>, u64>,
}

impl<'r> Versions<'r> {
    /// From the records that count. Where those name none, from all of that judge's that are not excluded.
    pub fn of_records(benchmark: &Benchmark, counted: &Counted, records: &'r Records) -> Self {
        let (Counted { grid, scoring, pairings, .. }, Records { judgments, verdicts, .. }) = (counted, records);
        let prompts = HashSet::from_iter(grid.plan.prompts.iter().map(|prompt| &*prompt.id));
        let is_kept = |keys: &Keys, row: usize, other: Option<&str>| {
            let is_excluded =
                |tool| benchmark.exclusions.iter().any(|it| it.covers(Some(tool), keys.model.text(row), None));
            keys.is_valid(row)
                && (benchmark.exclusions.is_empty()
                    || (keys.prompt.text(row).is_some_and(|id| prompts.contains(id))
                        && !keys.tool.text(row).into_iter().chain(other).any(is_excluded)))
        };
        let (of_judgments, of_verdicts) =
            ((&judgments.keys, &judgments.judge_version), (&verdicts.keys, &verdicts.judge_version));
        let is_score = |&row: &usize| judgments.score.float(row).is_some();
        let is_preference = |&row: &usize| verdicts.preference.code(row).is_some();
        let (mut all, mut counting, is_pinned) = (Self::default(), Self::default(), benchmark.judge.version.is_some());

        let kept = (0..judgments.keys.len).filter(|&row| is_kept(&judgments.keys, row, None));
        all.add(of_judgments, kept.map(|row| (row, is_score(&row))), is_pinned);
        let kept = (0..verdicts.keys.len).filter(|&row| is_kept(&verdicts.keys, row, verdicts.b.text(row)));
        all.add(of_verdicts, kept.map(|row| (row, is_preference(&row))), is_pinned);
        if is_pinned || !judgments.judge_version.is_absent() || !verdicts.judge_version.is_absent() {
            let (scored, decided) = counted_rows(grid, scoring, pairings);
            counting.add(of_judgments, scored.filter(is_score).map(|row| (row, true)), is_pinned);
            counting.add(of_verdicts, decided.filter(is_preference).map(|row| (row, true)), is_pinned);
        }
        for (whose, versions) in counting.named {
            all.unversioned.insert(whose, counting.unversioned.get(&whose).copied().unwrap_or(0));
            all.named.extend((!versions.is_empty()).then_some((whose, versions)));
        }
        all
    }

    /// Each row comes with whether it has a mark.
    fn add(
        &mut self,
        (keys, versions): (&'r Keys, &'r Column),
        rows: impl Iterator<Item = (usize, bool)>,
        is_pinned: bool,
    ) {
        let (is_due, mut seen) = (is_pinned || !versions.is_absent(), HashSet::default());
        for (row, has_mark) in rows {
            let whose = (keys.model.text(row).unwrap_or_default(), judge_of(keys, row));
            self.named.entry(whose).or_default().extend(versions.text(row));
            if is_due && has_mark && versions.code(row).is_none() && seen.insert(keys.id(row)) {
                *self.unversioned.entry(whose).or_default() += 1;
            }
        }
    }
}
