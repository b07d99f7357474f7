//! Numbers the repeats of runs that have only a label, or nothing at all.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::copies::{self, Original};
use super::recorded::Recorded;
use crate::domain::{Benchmark, Field, Outcome};
use crate::error::Result;
use crate::finding::{Code, Notice, Severity};
use crate::store::{Column, Keys, Records, Runs};
use crate::text::natural_cmp;

/// What a run is stored with when its repeat is to be numbered within its prompt.
const PER_PROMPT: i64 = 0;

#[derive(Default)]
pub struct Repeats {
    /// By tool and model.
    cells: HashMap<String, HashMap<String, Labels>>,
    /// By record: the repeats of runs with no label, which follow their prompt's labels in the order of the records.
    unlabelled: HashMap<i64, u32>,
    /// By record: the repeats of the verdicts whose label is B's to number.
    by_b: HashMap<i64, u32>,
    /// By row: the runs that may be no repeats at all.
    pub doubts: BTreeMap<usize, Doubt>,
}

#[derive(Default)]
struct Labels {
    /// In natural order.
    of_cell: Vec<String>,
    /// By prompt and label.
    by_prompt: HashMap<String, HashMap<String, u32>>,
}

#[derive(Clone, Copy)]
pub enum Doubt {
    /// It may be a copy of the row `of`. It `weighs` if its prompt has runs that were not copied with it.
    Copied { of: usize, weighs: bool },
    /// It has a repeat of its own, but its whole file says what that of the row `of` does.
    Alike { of: usize },
    /// It failed, and another run of its prompt may be its retry.
    Retried,
}

impl Doubt {
    pub fn notice(self, runs: &Keys) -> Notice<'static> {
        match self {
            Self::Copied { of, weighs } => {
                Notice::new(Code::CopiedRepeat, "a run counts as a repeat, though its whole file may be a copy")
                    .severity(if weighs { Severity::Error } else { Severity::Warning })
                    .remedy(
                        "Remove the copy. If they were run separately, give each run a `repeat`, or say so in print: \
                         `[[waivers]]` with `code = \"copied-repeat\"` and a `reason`.",
                    )
                    .detail(format!("the other is {}", runs.place(of)))
            }
            Self::Alike { of } => Self::Copied { of, weighs: false }.notice(runs).remedy(
                "Remove the copy. If they were run separately, record each run's `latency_ms` or `started_at`.",
            ),
            Self::Retried => Notice::new(Code::AmbiguousRecord, "a failed run may be a repeat, or have been retried")
                .remedy("Say how many runs of each prompt were meant, under `[plan]`: repeats = N"),
        }
    }
}

impl Repeats {
    pub fn new(benchmark: &Benchmark, records: &Records) -> Result<Self> {
        let (mut repeats, keys) = (Self::default(), &records.runs.keys);
        let per_prompt = |row: &usize| keys.repeat.int(*row) == Some(PER_PROMPT);
        let labelled = |row| {
            let label = keys.repeat_label.text(row).filter(|_| !per_prompt(&row))?;
            Some((keys.tool.text(row)?, keys.model.text(row)?, label))
        };
        for (tool, model, label) in HashSet::from_iter((0..keys.len).filter_map(labelled)) {
            repeats.labels(tool, model).of_cell.push(label.to_owned());
        }
        for cell in repeats.cells.values_mut().flat_map(HashMap::values_mut) {
            cell.of_cell.sort_by(|a, b| natural_cmp(a, b));
        }
        let (mut prompts, mut bare): (HashMap<[&str; 3], Vec<usize>>, _) = (HashMap::default(), Vec::new());
        for row in (0..keys.len).filter(per_prompt) {
            let ids = [&keys.tool, &keys.model, &keys.prompt].map(|ids| ids.text(row));
            let [Some(tool), Some(model), Some(prompt)] = ids else { continue };
            prompts.entry([tool, model, prompt]).or_default().push(row);
            bare.extend(keys.repeat_label.code(row).is_none().then_some(row));
        }
        let (copies, recorded) = (copies::among(records, &bare)?, Recorded::new(benchmark, &records.runs));
        for (ids @ [tool, model, _], mut rows) in prompts {
            repeats.number(ids, &turns(keys, &mut rows, &copies), planned(benchmark, tool, model), keys, &recorded);
            repeats.doubt_copies(&records.runs, &rows, &copies);
        }
        repeats.by_b = repeats.numbered_by_b(&records.verdicts.keys, &records.verdicts.b);
        let runs = &records.runs;
        let is_numbered = |row: &usize| !per_prompt(row) || keys.repeat_label.code(*row).is_some();
        let is_untimed = |row: usize| !runs.field(Field::LatencyMs).float(row).is_some_and(|took| took > 0.0);
        // Files of nothing but scores match too easily.
        let answers = (0..keys.len).filter(|&row| is_untimed(row) && runs.output_bytes.int(row) > Some(0));
        for (row, of) in copies::across_repeats(records, &Vec::from_iter(answers.filter(is_numbered)))? {
            repeats.doubts.entry(row).or_insert(Doubt::Alike { of });
        }
        Ok(repeats)
    }

    fn labels(&mut self, tool: &str, model: &str) -> &mut Labels {
        self.cells.entry(tool.to_owned()).or_default().entry(model.to_owned()).or_default()
    }

    /// One prompt's `turns` in one cell.
    fn number(
        &mut self,
        [tool, model, prompt]: [&str; 3],
        turns: &[&[usize]],
        planned: Option<u32>,
        keys: &Keys,
        recorded: &Recorded<'_>,
    ) {
        let may_be_replaced =
            |&row: &usize| recorded.may_retry(row) && !matches!(recorded.outcome(row), Outcome::Ok | Outcome::Invalid);
        let failed = Vec::from_iter(turns.iter().map(|rows| rows.iter().all(may_be_replaced)));
        for ((rows, repeat), &has_failed) in turns.iter().zip(numbers(&failed, planned)).zip(&failed) {
            if has_failed && planned.is_none() && turns.len() > 1 {
                self.doubts.insert(rows[0], Doubt::Retried);
            }
            match keys.repeat_label.text(rows[0]) {
                Some(label) => {
                    let labels = self.labels(tool, model).by_prompt.entry(prompt.to_owned()).or_default();
                    labels.insert(label.to_owned(), repeat);
                }
                None => self.unlabelled.extend(rows.iter().map(|&row| (keys.id(row), repeat))),
            }
        }
    }

    /// A retry adds a label to its side and moves the later ones, so that side says which repeat a verdict is of.
    fn numbered_by_b(&self, keys: &Keys, b: &Column) -> HashMap<i64, u32> {
        let by_b = |row: usize| {
            let (label, model, prompt) = (keys.repeat_label.text(row)?, keys.model.text(row)?, keys.prompt.text(row)?);
            let of_retried = |tool: &str| {
                let labels = self.cells.get(tool)?.get(model)?.by_prompt.get(prompt)?;
                labels.get(label).copied().filter(|_| labels.values().all(|&repeat| (repeat as usize) < labels.len()))
            };
            let repeat = of_retried(b.text(row)?)?;
            of_retried(keys.tool.text(row)?).is_none().then_some((keys.id(row), repeat))
        };
        (0..keys.len).filter_map(by_b).collect()
    }

    /// Among one prompt's `rows` in one cell.
    fn doubt_copies(&mut self, runs: &Runs, rows: &[usize], copies: &BTreeMap<usize, Original>) {
        let pairs = || rows.iter().filter_map(|&row| Some((row, *copies.get(&row)?)));
        let paired = HashSet::from_iter(pairs().flat_map(|(row, original)| [row, original.row]));
        for (row, original) in pairs().filter(|(_, original)| !original.is_certain) {
            // Files of nothing but scores match too easily to be refused.
            let weighs = paired.len() < rows.len() && runs.output_bytes.int(row) > Some(0);
            self.doubts.entry(row).or_insert(Doubt::Copied { of: original.row, weighs });
        }
    }

    #[inline]
    pub fn of(&self, keys: &Keys, row: usize) -> Option<u32> {
        let Some(label) = keys.repeat_label.text(row) else {
            return match keys.repeat.int(row)? {
                PER_PROMPT => self.unlabelled.get(&keys.id(row)).copied(),
                repeat => Some(repeat as u32),
            };
        };
        if let Some(&repeat) = self.by_b.get(&keys.id(row)) {
            return Some(repeat);
        }
        let cell = self.cells.get(keys.tool.text(row)?)?.get(keys.model.text(row)?)?;
        let within_prompt = keys.prompt.text(row).and_then(|prompt| cell.by_prompt.get(prompt)?.get(label));
        let within_cell = || cell.of_cell.binary_search_by(|known| natural_cmp(known, label)).ok();
        within_prompt.copied().or_else(|| Some(within_cell()? as u32 + 1))
    }
}

/// The repeats that the config gives a cell, if it does.
fn planned(benchmark: &Benchmark, tool: &str, model: &str) -> Option<u32> {
    let plan = &benchmark.plan;
    let of_tool = plan.tools.iter().flatten().find(|it| it.id == tool).and_then(|it| it.repeats);
    let of_model = plan.models.iter().flatten().find(|it| it.id == model).and_then(|it| it.repeats);
    of_tool.or(of_model).or(plan.repeats)
}

/// One prompt's records in their order, with those of one label together, and a certain copy beside its original.
fn turns<'r>(keys: &Keys, rows: &'r mut [usize], copies: &BTreeMap<usize, Original>) -> Vec<&'r [usize]> {
    let original = |row: usize| {
        let earlier = |row: &usize| copies.get(row).filter(|it| it.is_certain).map(|it| it.row);
        std::iter::successors(Some(row), earlier).last()
    };
    let order = |&a: &usize, &b: &usize| match [a, b].map(|row| keys.repeat_label.text(row)) {
        [Some(a), Some(b)] => natural_cmp(a, b),
        [ours, theirs] => (ours.is_none(), original(a)).cmp(&(theirs.is_none(), original(b))),
    };
    rows.sort_by(order);
    rows.chunk_by(|a, b| order(a, b).is_eq()).collect()
}

/// Each turn past the `planned` number is a retry, so that many failures share the next turn's repeat, earliest first.
fn numbers(failed: &[bool], planned: Option<u32>) -> impl Iterator<Item = u32> {
    let spare = planned.map_or(0, |planned| failed.len().saturating_sub(planned as usize));
    let mut retried = spare.min(failed.iter().filter(|&&failed| failed).count());
    let (last, mut next) = ((failed.len() - retried) as u32, 1);
    failed.iter().map(move |&failed| {
        let repeat = last.min(next);
        match failed && retried > 0 {
            true => retried -= 1,
            false => next += 1,
        }
        repeat
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_runs_past_the_plan_replace_failures() {
        for (turns, planned, expected) in [
            (".x..", Some(3), vec![1, 2, 2, 3]),
            (".x.", Some(3), vec![1, 2, 3]),
            ("..x", Some(2), vec![1, 2, 2]),
            ("xx.", Some(2), vec![1, 1, 2]),
            ("xxx", Some(1), vec![1, 1, 1]),
            ("x...", Some(2), vec![1, 1, 2, 3]),
            ("x.", None, vec![1, 2]),
        ] {
            let failed = Vec::from_iter(turns.chars().map(|turn| turn == 'x'));
            assert_eq!(Vec::from_iter(numbers(&failed, planned)), expected, "{turns}");
        }
    }
}
