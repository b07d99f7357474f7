//! Passes on what was noticed while the files were read, unless no figure can depend on it.
//!
//! Breaches of rules are left to `rules::held`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::count::{Grid, judge_of};
use crate::domain::{Benchmark, Field, Outcome, RecordKind, Rule};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Place, Scope, Severity};
use crate::store::{Keys, Records};

pub fn check_reading(benchmark: &Benchmark, grid: &Grid, records: &Records, found: &mut Collector) -> Result<()> {
    let plan = &grid.plan;
    let against_excluded = invalid_only(records, !plan.exclusions.is_empty() && records.verdicts.keys.len > 0, |it| {
        // A notice names only a verdict's A.
        let Stored { kind, keys, row } = it;
        kind == RecordKind::Pairwise
            && plan.excludes(records.verdicts.b.text(row), keys.model.text(row), keys.prompt.text(row))
    });
    let labels = invalid_only(records, benchmark.judge.reference.is_some(), |Stored { kind, keys, row }| {
        kind != RecordKind::Run && benchmark.judge.is_reference(judge_of(keys, row))
    });
    let moot = LazyCell::new(|| of_failed_runs(grid, records));
    let is_among =
        |all: &BTreeSet<Whereabouts>, notice: &Notice<'_>| !all.is_empty() && all.contains(&whereabouts(notice));
    // What is wrong with an excluded run no longer matters, but its secrets are in the tables all the same.
    records.tables.notices(&mut |notice| {
        let Scope { tool, model, prompt, .. } = &notice.scope;
        let excluded =
            plan.excludes(tool.as_deref(), model.as_deref(), prompt.as_deref()) || is_among(&against_excluded, &notice);
        if notice.code == Code::AmbiguousRecord && is_among(moot.of(notice.severity), &notice) {
            return;
        }
        if (!excluded || notice.code == Code::Secret) && Rule::held(&notice).is_none() {
            let is_unusable = notice.severity == Severity::Error
                && matches!(notice.code, Code::InvalidRecord | Code::AmbiguousRecord | Code::ConflictingRecords);
            found.add(if is_unusable && is_among(&labels, &notice) { ignored_label(notice) } else { notice });
        }
    })
}

/// The judgments and verdicts of runs that say they failed. Such a run gets the worst score and forfeits its pair, however
/// those are read.
fn of_failed_runs(grid: &Grid, records: &Records) -> Moot {
    let mut failed = BTreeSet::new();
    for cell in grid.cells.iter().filter(|_| records.judgments.keys.len + records.verdicts.keys.len > 0) {
        for (slot, row) in cell.rows_where(Outcome::is_failure) {
            if !cell.has_answer(slot) && !records.runs.is_null(row, Field::Status) {
                let (prompt, repeat) = grid.plan.run_at(slot);
                failed.insert(([grid.tool(cell), grid.model(cell), &prompt.id].map(Some), Some(i64::from(repeat))));
            }
        }
    }
    let is_moot = |Stored { kind, keys, row }: Stored<'_>| {
        let has_failed =
            |tool| failed.contains(&([tool, keys.model.text(row), keys.prompt.text(row)], keys.repeat.int(row)));
        (kind != RecordKind::Run && has_failed(keys.tool.text(row)))
            || (kind == RecordKind::Pairwise && has_failed(records.verdicts.b.text(row)))
    };
    let prompts = BTreeSet::from_iter(failed.iter().map(|([_, _, prompt], _)| *prompt));
    Moot {
        invalid: invalid_only(records, !failed.is_empty(), is_moot),
        all: only(records, !failed.is_empty(), |keys, row| prompts.contains(&keys.prompt.text(row)), is_moot),
    }
}

/// Where no figure depends on any invalid record, and where none depends on any record at all.
struct Moot {
    invalid: BTreeSet<Whereabouts>,
    all: BTreeSet<Whereabouts>,
}

impl Moot {
    /// A caution leaves its record valid.
    fn of(&self, severity: Severity) -> &BTreeSet<Whereabouts> {
        if severity == Severity::Error { &self.invalid } else { &self.all }
    }
}

/// The reference never counts, so a label that cannot be read is only lost.
fn ignored_label(notice: Notice<'_>) -> Notice<'_> {
    let cause = format!("a reference label is ignored, since {}", notice.cause);
    Notice { code: Code::InvalidRecord, severity: Severity::Warning, cause: cause.into(), ..notice }
}

/// A record's place, tool, model and prompt.
type Whereabouts = (Option<Place>, [Option<String>; 3]);

fn whereabouts(notice: &Notice<'_>) -> Whereabouts {
    let Scope { tool, model, prompt, .. } = &notice.scope;
    let place = notice.path.as_deref().map(|path| Place { path: path.to_owned(), line: notice.line });
    (place, [tool, model, prompt].map(|id| id.as_deref().map(String::from)))
}

struct Stored<'r> {
    kind: RecordKind,
    keys: &'r Keys,
    row: usize,
}

/// The whereabouts at which every invalid record is `such`. None are looked for unless they are `possible`.
fn invalid_only(records: &Records, possible: bool, such: impl Fn(Stored<'_>) -> bool) -> BTreeSet<Whereabouts> {
    only(records, possible, |keys, row| !keys.is_valid(row), such)
}

/// Likewise, for the records that are `wanted`.
fn only(
    records: &Records,
    possible: bool,
    wanted: impl Fn(&Keys, usize) -> bool,
    such: impl Fn(Stored<'_>) -> bool,
) -> BTreeSet<Whereabouts> {
    let mut all = BTreeMap::new();
    let kinds = [RecordKind::Run, RecordKind::Judgment, RecordKind::Pairwise];
    for (kind, keys) in kinds.into_iter().zip(records.all_keys()).filter(|_| possible) {
        for row in (0..keys.len).filter(|&row| wanted(keys, row)) {
            let notice = keys.locate(Notice::new(Code::InvalidRecord, ""), row, None);
            *all.entry(whereabouts(&notice)).or_insert(true) &= such(Stored { kind, keys, row });
        }
    }
    all.into_iter().filter_map(|(at, is_such)| is_such.then_some(at)).collect()
}
