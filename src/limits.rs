//! Bounds far above real use, so that runaway input is refused quickly. `docs/findings.md` lists them.

const MIB: usize = 1 << 20;

/// One record, as text.
pub const RECORD_BYTES: usize = 64 * MIB;
/// A file that is parsed whole: a config, plan, schema, key or harness log, or one sample of an Inspect log.
pub const DOCUMENT_BYTES: usize = 1024 * MIB;
/// Standard input, which is copied to a temporary file.
pub const STDIN_BYTES: u64 = 2048 * MIB as u64;
/// A compressed file may always expand to this size...
pub const EXPANSION_FLOOR: u64 = 256 * MIB as u64;
/// ...and past it, to this many times its own.
pub const EXPANSION_RATIO: u64 = 200;
/// Planned runs times metrics: the rows of the `results` table.
pub const PLANNED_RESULTS: u64 = 50_000_000;
pub const CELLS: usize = 100_000;
pub const METRICS: usize = 100;
/// Those that a config declares.
pub const MEASURES: usize = 50;
pub const TAGS: usize = 20;
/// The members of a panel.
pub const JUDGES: usize = 50;
/// Past this many, categories get no figures.
pub const CATEGORIES: usize = 200;
/// With no baseline, every pair is compared up to this many tools.
pub const ALL_PAIRS: usize = 20;
/// Figures, and again comparisons, over the values of tags, that `summary.json` holds. The tables hold any number.
pub const SUMMARY_ROWS: usize = 20_000;
/// Pairs of cells times prompts, with at least 100 for the prompts, past which places get no rank range.
pub const RANKED_VALUES: usize = 200_000_000;
/// Records that a `jq` filter may emit for one record.
pub const JQ_RECORDS: usize = 1_000_000;
/// Text that a `jq` filter may emit for one record.
pub const JQ_BYTES: usize = 256 * MIB;
/// Evaluation steps for one record, plus `JQ_STEPS_PER_BYTE` for its size.
pub const JQ_STEPS: u64 = 1_000_000;
pub const JQ_STEPS_PER_BYTE: u64 = 20;
/// Lines that cannot be records, in one file, before the rest of it is given up.
pub const BAD_RECORDS: u64 = 100_000;
