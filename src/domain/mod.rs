//! What a benchmark is made of: its plan, metrics, rules, claims and records.

mod benchmark;
mod claim;
mod field;
mod metric;
mod packet;
mod plan;
mod record;
mod rule;

pub use benchmark::{Benchmark, Fact, JudgeSettings, Methodology, ReportSettings, Retries, ToolNote};
pub use claim::{Claim, ClaimKind};
pub use field::{Field, FieldSet, RecordKind, ValueKind};
pub use metric::{Better, Metric};
pub use packet::{PacketKey, PacketTarget};
pub use plan::{DraftPlan, Exclusion, Model, Pairs, Plan, Prompt, Tool};
pub use record::{Call, Evidence, Mark, Outcome, Preference, Record, Status, Value};
pub use rule::{ItemField, Rule};
