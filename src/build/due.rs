//! The runs, judgments and verdicts that the plan still lacks.

use foldhash::HashMap;

use super::ingest::{Progress, read_all};
use super::job::Job;
use crate::count::{CellRuns, Counted, PairOutcome};
use crate::domain::Outcome;
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Finding, Notice, Place};
use crate::gate;
use crate::store::{Destination, Records, Table};
use crate::text::list;

pub struct Todo {
    pub name: String,
    /// What may make the list too long or too short.
    pub findings: Vec<Finding>,
    counted: Counted,
    records: Records,
    /// By prompt id: the text that its runs record, unless they differ.
    asked: HashMap<String, Option<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chore {
    Run,
    Judgment,
    Verdict,
    /// Its records are there, and cannot be used.
    Repair,
}

impl Chore {
    pub const ALL: [Self; 4] = [Self::Run, Self::Judgment, Self::Verdict, Self::Repair];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Judgment => "judgment",
            Self::Verdict => "verdict",
            Self::Repair => "repair",
        }
    }
}

pub struct Due<'t> {
    pub work: Chore,
    pub outcome: &'static str,
    pub tool: &'t str,
    pub against: Option<&'t str>,
    pub model: &'t str,
    pub prompt_id: &'t str,
    pub repeat: u32,
    pub prompt_text: Option<&'t str>,
    /// The run's record.
    pub place: Option<Place>,
}

impl Todo {
    pub fn new(job: &Job, progress: &dyn Progress) -> Result<Self> {
        let read = read_all(job, &Destination::Scratch, None, progress)?;
        let (benchmark, records) = (read.benchmark, Records::load(read.tables)?);
        let mut found = Collector::new(&benchmark.waivers);
        let counted = Counted::new(&benchmark, &records, &mut found)?;
        let plan = &counted.grid.plan;
        if counted.grid.cells.is_empty() {
            return Err(Fatal::new(
                "the plan holds no run",
                "Write `tools`, `models`, `prompts` and `repeats` under `[plan]`, or check the sources' paths.",
            ));
        }
        if !plan.inferred.is_empty() {
            let cause = format!("the plan's {} were inferred, so more may be due", list(&plan.inferred, 4));
            found.add(Notice::new(Code::PlanInferred, cause));
        }
        // Before the first run there is no file, and that is no fault.
        if read.counts.files > 0 {
            gate::check_reading(&benchmark, &counted.grid, &records, &mut found)?;
        }
        let mut findings = found.findings(counted.grid.size());
        findings.retain(|finding| {
            use Code::*;
            let blocks_work = matches!(
                finding.code,
                UnreadableFile | InvalidRecord | ConflictingRecords | SkippedFile | UnplannedRun | JudgeNotChosen
            );
            (blocks_work && finding.blocks()) || finding.code == PlanInferred
        });
        let (mut asked, mut row) = (HashMap::default(), 0);
        if plan.prompts.iter().any(|it| it.text.is_none())
            && records.tables.has_values(Table::Outputs, "prompt_text")?
        {
            // `outputs` has one row for each row of `runs`.
            records.tables.scan(Table::Outputs, ["prompt_text"], |[text]| {
                if let Some((id, text)) = records.runs.keys.prompt.text(row).zip(text.text()) {
                    let known: &mut Option<String> = asked.entry(id.to_owned()).or_insert_with(|| Some(text.into()));
                    known.take_if(|known| known != text);
                }
                row += 1;
            })?;
        }
        Ok(Self { name: benchmark.name, findings, counted, records, asked })
    }

    /// In the order of the plan, runs before pairs. A pair is due only once both its runs are there.
    pub fn all(&self) -> impl Iterator<Item = Due<'_>> {
        let Counted { grid, pairings, .. } = &self.counted;
        let runs = grid.cells.iter().flat_map(move |cell| {
            cell.all_slots().filter_map(move |slot| {
                let work = match cell.outcomes[slot] {
                    Outcome::Missing | Outcome::Unavailable => Chore::Run,
                    Outcome::Unjudged => Chore::Judgment,
                    Outcome::Invalid => Chore::Repair,
                    Outcome::Ok | Outcome::Error | Outcome::Crash | Outcome::Timeout => return None,
                };
                Some(self.due(work, cell, slot))
            })
        });
        let pairs = pairings.sets.iter().flat_map(move |set| {
            let (a, b) = (&grid.cells[set.a], &grid.cells[set.b]);
            let were_run = move |slot: &usize| a.outcomes[*slot].was_run() && b.outcomes[*slot].was_run();
            set.shorter(&grid.cells).all_slots().filter(were_run).filter_map(move |slot| {
                let gap = set.outcomes.iter().map(|outcomes| outcomes[slot]).find(|outcome| outcome.is_gap())?;
                let work = if gap == PairOutcome::Missing { Chore::Verdict } else { Chore::Repair };
                Some(Due { outcome: gap.as_str(), against: Some(grid.tool(b)), ..self.due(work, a, slot) })
            })
        });
        runs.chain(pairs)
    }

    fn due<'t>(&'t self, work: Chore, cell: &'t CellRuns, slot: usize) -> Due<'t> {
        let grid = &self.counted.grid;
        let (prompt, repeat) = grid.plan.run_at(slot);
        Due {
            work,
            outcome: cell.outcomes[slot].as_str(),
            tool: grid.tool(cell),
            against: None,
            model: grid.model(cell),
            prompt_id: &prompt.id,
            repeat,
            prompt_text: prompt.text.as_deref().or_else(|| self.asked.get(&prompt.id)?.as_deref()),
            place: cell.row(slot).map(|row| self.records.runs.keys.place(row)),
        }
    }
}
