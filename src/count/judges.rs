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
