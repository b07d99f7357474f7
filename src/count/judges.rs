//! Which judge counts.

use std::collections::BTreeSet;

use super::grid::CellRuns;
use crate::domain::Outcome;
use crate::finding::{Code, Collector, Notice};
use crate::store::Keys;
use crate::text::{list, natural_cmp};

/// What a judge with no name is called.
pub const UNNAMED: &str = "unnamed";

pub fn judge_of(keys: &Keys, row: usize) -> &str {
    keys.judge.text(row).unwrap_or(UNNAMED)
}

/// The distinct judges of these rows.
pub fn judges(keys: &Keys, rows: impl Iterator<Item = usize>) -> BTreeSet<&str> {
    rows.filter(|&row| keys.is_valid(row) || keys.judge.code(row).is_some()).map(|row| judge_of(keys, row)).collect()
}

/// The judges that a cell's answered runs name in their own records.
pub fn own_judges<'k>(runs: &'k Keys, cell: &CellRuns) -> BTreeSet<&'k str> {
    if runs.judge.is_absent() {
        return BTreeSet::new();
    }
    cell.rows_where(Outcome::is_answer).filter_map(|(_, row)| runs.judge.text(row)).collect()
}

/// Where one judge stands with one run or pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Judged,
    /// It has a record, which cannot be used.
    Failed,
    /// Its only records are about something that has changed since.
    Stale,
    Open,
}

impl Coverage {
    pub fn unfinished(has_record: bool, has_stale_record: bool) -> Self {
        match (has_record, has_stale_record) {
            (true, _) => Self::Failed,
            (false, true) => Self::Stale,
            (false, false) => Self::Open,
        }
    }
}

/// Whoever counts: nobody, one judge, or the members of a panel.
#[derive(Debug, Clone, Default)]
pub struct Jury(pub Vec<String>);

impl Jury {
    /// With several `judges` and no choice there is none, since only a declared panel pools judges.
    pub fn choose(
        judges: &BTreeSet<&str>,
        named: Option<&str>,
        panel: &[String],
        what: &str,
        found: &mut Collector,
    ) -> Self {
        if !panel.is_empty() {
            return Self(panel.to_vec());
        }
        let mut judges = Vec::from_iter(judges.iter().copied());
        judges.sort_by(|a, b| natural_cmp(a, b));
        let cause = match (named, &judges[..]) {
            (None, []) => return Self::default(),
            (None, &[only]) | (Some(only), []) => return Self(vec![only.to_owned()]),
            (Some(named), _) if judges.contains(&named) => return Self(vec![named.to_owned()]),
            (Some(named), _) => {
                format!("the config names the judge {named}, but the {what} are by {}", list(&judges, 8))
            }
            (None, _) => format!("the {what} are by several judges: {}", list(&judges, 8)),
        };
        found.add(Notice::new(Code::JudgeNotChosen, cause));
        Self::default()
    }

    pub fn has(&self, judge: &str) -> bool {
        self.0.iter().any(|member| member == judge)
    }

    pub fn is_panel(&self) -> bool {
        self.0.len() > 1
    }

    /// It reads well after "the judge".
    pub fn name(&self) -> Option<String> {
        if self.is_panel() { Some(format!("panel of {}", list(&self.0, usize::MAX))) } else { self.0.first().cloned() }
    }
}
