//! A judge's record beside one run that it is about, and the ways in which the two may not fit.

use serde::{Deserialize, Serialize};

use super::grid::CellRuns;
use super::locate::{Context, Locator, Spot};
use crate::domain::Field;
use crate::error::Result;
use crate::json::Json;
use crate::store::{Keys, Table};

/// Those that only raise a doubt come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mismatch {
    /// By a date that may be that of something else, it was judged before the run was made.
    Date,
    /// It gives another value than its run, in a field that may mean something else in its source.
    Unlike(Copied),
    /// Its quotation is not in the answer, though it opens another, or its source quotes other answers whole.
    Text,
    /// The prompt that it keeps lacks the answer, or has B's before A's.
    Prompt,
    /// Its text is also that of a record about another answer.
    Reused,
    /// It says that there was no answer, as nearly all about that tool do.
    Unseen,
    /// It gives another value than its run, in a field that its source copies from the runs.
    Outdated(Copied),
    /// It quotes the whole answer of another run.
    Run,
}

/// Keys that a run may have for itself or its answer alone.
#[rustfmt::skip]
pub const IDS: [&str; 10] = [
    "run_id", "trace_id", "response_id", "answer_id", "output_id", "output_hash", "answer_hash", "response_hash",
    "output_sha256", "answer_sha256",
];

/// A run's field that a judge's record may repeat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Copied {
    ToolVersion,
    ModelVersion,
    PromptText,
    /// By its place among [`IDS`].
    Id(usize),
    /// Of one side of a verdict.
    Model,
    SnapshotVersion,
}

impl Copied {
    pub fn name(self) -> &'static str {
        match self {
            Self::ToolVersion => Field::ToolVersion.name(),
            Self::ModelVersion => Field::ModelVersion.name(),
            Self::PromptText => Field::PromptText.name(),
            Self::Id(at) => IDS[at],
            Self::Model => Field::Model.name(),
            Self::SnapshotVersion => Field::SnapshotVersion.name(),
        }
    }

    /// The line of a source that drops it from a judge's records. Among runs, those have a `type`.
    pub fn dropping(self, is_among_runs: bool) -> String {
        let step = match (self, self.name()) {
            (Self::PromptText, name) => format!("del(.{name})"),
            (Self::Model, name) => format!("del(.{name}_a, .{name}_b)"),
            (_, name) => format!("del(.{name}, .{name}_a, .{name}_b)"),
        };
        if is_among_runs {
            format!("jq = 'if (.type // \"run\") != \"run\" then {step} end'")
        } else {
            format!("jq = '{step}'")
        }
    }
}

pub struct JudgedRun<'a> {
    pub keys: &'a Keys,
    pub row: usize,
    pub run: usize,
    /// `None` for a judgment, 0 for a verdict's A and 1 for its B.
    pub side: Option<usize>,
    pub judge_version: Option<&'a str>,
    /// The run's, or else the plan's.
    pub tool_version: Option<&'a str>,
    pub model_version: Option<&'a str>,
    /// The plan's.
    pub prompt_text: Option<&'a str>,
    /// A packet's hash vouches for the run, but not that the row of a sheet still has its own id.
    pub is_packet: bool,
}

impl JudgedRun<'_> {
    pub fn id(&self) -> i64 {
        self.keys.id(self.row)
    }
}

/// In the order of the records' ids.
pub fn all<'a>(context: &Context<'a>, cells: &[CellRuns]) -> Vec<JudgedRun<'a>> {
    let (runs, judgments, verdicts) = (&context.records.runs, &context.records.judgments, &context.records.verdicts);
    let (plan, mut all) = (context.plan, Vec::new());
    for (keys, tools, hashes, versions, side) in [
        (&judgments.keys, &judgments.keys.tool, &judgments.answer_hash, &judgments.judge_version, None),
        (&verdicts.keys, &verdicts.keys.tool, &verdicts.a_hash, &verdicts.judge_version, Some(0)),
        (&verdicts.keys, &verdicts.b, &verdicts.b_hash, &verdicts.judge_version, Some(1)),
    ] {
        let locator = Locator::new(context, keys, tools);
        for row in keys.records().map(|rows| rows.start) {
            let Spot::Planned { cell, slot } = locator.spot(row) else { continue };
            let cell = &cells[cell];
            let Some(run) = cell.row(slot).filter(|_| cell.has_answer(slot)) else { continue };
            all.push(JudgedRun {
                keys,
                row,
                run,
                side,
                judge_version: versions.text(row),
                tool_version: runs.field(Field::ToolVersion).text(run).or(plan.tools[cell.tool].version.as_deref()),
                model_version: runs.field(Field::ModelVersion).text(run).or(plan.models[cell.model].version.as_deref()),
                prompt_text: plan.run_at(slot).0.text.as_deref(),
                is_packet: hashes.code(row).is_some(),
            });
        }
    }
    all.sort_by_key(JudgedRun::id);
    all
}

/// Visits the place of each of `subjects` whose record has unread fields, with those fields.
pub fn each_unread(
    context: &Context<'_>,
    subjects: &[JudgedRun<'_>],
    visit: &mut dyn FnMut(usize, &Json<'_>),
) -> Result<()> {
    let mut ids = Vec::from_iter(subjects.iter().map(JudgedRun::id));
    ids.dedup();
    context.records.tables.scan_records(Table::Rationales, ["extra"], &ids, |id, [extra]| {
        let Some(extra) = extra.text().and_then(|text| Json::parse(text).ok()) else { return };
        (subjects.partition_point(|it| it.id() < id)..subjects.partition_point(|it| it.id() <= id))
            .for_each(|at| visit(at, &extra));
    })
}
