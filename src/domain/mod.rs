//! What a benchmark is made of: its plan, measures, slices, rules, claims and records.

mod benchmark;
mod claim;
mod field;
mod measure;
mod metric;
mod outcome;
mod packet;
mod plan;
mod record;
mod rule;
mod slice;

pub use benchmark::{Benchmark, Errors, Fact, JudgeSettings, Methodology, ReportSettings, Retries, ToolNote};
pub use claim::{Assertion, Claim, WrittenClaim};
pub use field::{Field, FieldSet, RecordKind, ValueKind};
pub use measure::{Amount, Measure, Over, Unit};
pub use metric::{Better, Metric};
pub use outcome::{Outcome, OutcomeCounts, Status};
pub use packet::{PacketKey, PacketTarget};
pub use plan::{DraftPlan, Exclusion, Model, Pairs, Plan, Prompt, Tool};
pub use record::{Call, Evidence, Mark, Preference, Record, Value};
pub use rule::{ItemField, Rule};
pub use slice::{CATEGORY, Slice, Tags};
