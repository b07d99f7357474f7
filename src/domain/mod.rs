//! What a benchmark is made of: its plan, measures, slices, rules, claims and records.

mod benchmark;
mod claim;
mod draft;
mod exclusion;
mod field;
mod figure;
mod judge;
mod measure;
mod metric;
mod outcome;
mod packet;
mod plan;
mod record;
mod rule;
mod slice;
mod written_claim;

pub use benchmark::{
    Benchmark, Errors, Fact, HarnessSetting, Methodology, ReportSettings, Retries, SettingValue, ToolNote,
};
pub use claim::{Against, Assertion, Claim, Quantity, Reach, Style, Subject};
pub use draft::{DraftPlan, Pairs};
pub use exclusion::Exclusion;
pub use field::{Field, FieldSet, RecordKind, ValueKind};
pub use figure::{Figure, PrintedFigure, Sort, TableLayout};
pub use judge::JudgeSettings;
pub use measure::{Amount, Measure, Over, Unit};
pub use metric::{Better, Metric, may_be_a_harm};
pub use outcome::{Outcome, OutcomeCounts, Status};
pub use packet::{PacketKey, PacketTarget};
pub use plan::{Averaging, CellPlan, Model, Plan, Prompt, Timeouts, Tool};
pub use record::{Call, Evidence, JUDGE_MODEL, JUDGING_DATES, Mark, OwnField, Preference, Record, Value};
pub use rule::{ItemField, Rule};
pub use slice::{CATEGORY, Slice, Tags, as_where};
pub use written_claim::WrittenClaim;
