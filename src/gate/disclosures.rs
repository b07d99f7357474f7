//! What a reader must be told along with the figures.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::Case;
use crate::domain::{Benchmark, Field};
use crate::figures::{Cell, Grid};
use crate::finding::{Code, Finding, WaiverUse};
use crate::text::{count, list, sha256};

/// Tools or models that are listed by name.
const LISTED: usize = 40;

#[derive(Debug, Clone, Serialize)]
pub struct Disclosure {
    pub topic: &'static str,
    pub text: String,
}

/// SHA-256 of parsed content, so that line ends and formatting change none of them.
#[derive(Debug, Clone, Serialize)]
pub struct Hashes {
    /// The cells, prompts, repeats, baseline, time limit and rubric.
    pub plan: String,
    pub prompts: String,
    pub rubric: String,
}

impl Hashes {
    pub fn new(benchmark: &Benchmark, grid: &Grid) -> Self {
        let plan = &grid.plan;
        let hash = |text: serde_json::Result<String>| sha256(text.unwrap_or_default().as_bytes());
        let text = |text: &Option<String>| text.as_ref().map(|text| text.replace("\r\n", "\n"));
        let mut prompts: Vec<_> =
            plan.prompts.iter().map(|prompt| (&prompt.id, text(&prompt.text), &prompt.category)).collect();
        prompts.sort();
        let metrics: Vec<_> = grid
            .metrics
            .iter()
            .map(|m| (&m.name, m.min, m.max, &m.allowed, m.better, &m.description, &m.levels))
            .collect();
        let (prompts, rubric) = (
            hash(serde_json::to_string(&prompts)),
            hash(serde_json::to_string(&(metrics, &benchmark.judge.instructions))),
        );
        let cells: BTreeSet<_> = grid.cells.iter().map(|cell| (grid.tool(cell), grid.model(cell))).collect();
        let baseline = plan.baseline.map(|index| &plan.tools[index].id);
        Self {
            plan: hash(serde_json::to_string(&json!([
                cells,
                prompts,
                plan.repeats,
                baseline,
                plan.timeout_ms,
                rubric
            ]))),
            prompts,
            rubric,
        }
    }
}

pub fn all(case: &Case<'_>, findings: &[Finding], waivers: &[WaiverUse]) -> Vec<Disclosure> {
    let (benchmark, plan) = (case.benchmark, &case.grid.plan);
    let mut all = Vec::new();
    let mut tell = |topic: &'static str, text: String| {
        all.extend((!text.is_empty()).then(|| Disclosure { topic, text: sentence(&text) }))
    };
    let versions = versions(case).join("; ");
    tell("Versions", versions.clone());
    tell("Judge", judges(case));
    let facts = benchmark.environment.iter().filter(|fact| !versions.ends_with(&format!("harness {}", fact.value)));
    tell("Environment", facts.map(|fact| format!("{} {}", fact.name, fact.value)).collect::<Vec<_>>().join("; "));
    // Tools with the same note, and exclusions with the same reason, share a line.
    for (note, tools) in grouped(
        benchmark
            .tool_notes
            .iter()
            .filter(|note| plan.tools.iter().any(|tool| tool.id == note.tool))
            .map(|note| (&*note.note, plan.tool_label(&note.tool).to_owned())),
    ) {
        tell("Conditions", format!("{}: {note}", list(tools, LISTED)));
    }
    for (reason, subjects) in
        grouped(benchmark.exclusions.iter().map(|exclusion| (&*exclusion.reason, exclusion.subject())))
    {
        tell("Excluded", format!("{}: {reason}", list(subjects, usize::MAX)));
    }
    for used in waivers.iter().filter(|used| used.count > 0) {
        tell("Waived", format!("{}, {}: {}", used.waiver.describe(), count(used.count, "time"), used.waiver.reason));
    }
    let retried = case.figures.cells.iter().filter(|cell| cell.retries_replaced > 0);
    let retried = list(
        retried.map(|cell| {
            format!("{} for {} with {}", count(cell.retries_replaced, "failed attempt"), cell.id.tool, cell.id.model)
        }),
        LISTED,
    );
    tell("Retries", if retried.is_empty() { retried } else { format!("A retry replaced {retried}") });
    benchmark.notes.iter().for_each(|note| tell("Note", note.clone()));
    let cautions: Vec<&Finding> =
        findings.iter().filter(|finding| finding.waived.is_none() && is_caution(finding.code)).collect();
    for alike in cautions.chunk_by(|a, b| a.code == b.code) {
        match alike {
            [first, ..] if first.code == Code::DuplicateRecord => tell(
                "Caution",
                format!("{} counted once", count(alike.iter().map(|f| f.count).sum::<u64>(), "duplicated record")),
            ),
            _ => {
                let rest = (alike.len() > 4).then(|| format!("and {} more like these", alike.len() - 4));
                let shown: Vec<String> =
                    alike.iter().take(4).map(|finding| finding.message.clone()).chain(rest).collect();
                tell("Caution", format!("{} ({})", capital(&shown.join("; ")), alike[0].code));
            }
        }
    }
    all
}

/// Warnings that bear on how far a reader can trust the table, as opposed to the maintainer's chores.
fn is_caution(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        PlanInferred
            | DuplicateRecord
            | FailureScored
            | IneligibleModel
            | TermsUnclear
            | InconsistentSource
            | UnevenOrders
            | PositionBias
            | OrderInconsistent
            | LengthBias
            | DerivedOverall
            | SelfJudging
            | JudgeChanged
            | UnbalancedOrder
            | TooManyGroups
            | SimilarIds
    )
}

/// The differences that no rule forbids, then the benchmark's own statement.
pub fn limitations(case: &Case<'_>, findings: &[Finding]) -> Vec<String> {
    let differing = findings.iter().filter(|finding| finding.code == Code::SettingsDiffer).take(LISTED);
    let mut all: Vec<String> = differing.map(|finding| sentence(&finding.message)).collect();
    let snapshots = recorded(case, Field::SnapshotVersion, |cell| &cell.id.tool);
    if !snapshots.is_empty() {
        let each =
            snapshots.iter().map(|(tool, values)| format!("{} ({})", case.grid.plan.tool_label(tool), list(values, 4)));
        all.push(format!("Answers from a snapshot know nothing newer than it: {}.", list(each, LISTED)));
    }
    all.extend(case.benchmark.limitations.iter().map(|text| text.trim().to_owned()));
    all
}

fn recorded<'c>(case: &'c Case<'_>, field: Field, by: fn(&Cell) -> &str) -> BTreeMap<&'c str, BTreeSet<&'c str>> {
    let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (cell, recorded) in case.figures.cells.iter().filter_map(|cell| Some((cell, cell.settings.get(field.name())?)))
    {
        values.entry(by(cell)).or_default().extend(recorded.iter().map(String::as_str));
    }
    values
}

fn versions(case: &Case<'_>) -> Vec<String> {
    let plan = &case.grid.plan;
    let describe = |label: &str, planned: Option<&str>, recorded: Option<&BTreeSet<&str>>| {
        recorded.map(|values| list(values, 4)).or(planned.map(String::from)).map(|version| format!("{label} {version}"))
    };
    let (of_tools, of_models) = (
        recorded(case, Field::ToolVersion, |cell| &cell.id.tool),
        recorded(case, Field::ModelVersion, |cell| &cell.id.model),
    );
    let tools =
        plan.tools.iter().filter_map(|tool| describe(tool.label(), tool.version.as_deref(), of_tools.get(&*tool.id)));
    let models = plan.models.iter().filter_map(|model| {
        let label = model.provider.as_ref().map(|provider| format!("{} from {provider}", model.label()));
        describe(label.as_deref().unwrap_or(model.label()), model.version.as_deref(), of_models.get(&*model.id))
            .or(label)
    });
    let (names, numbers) = (recorded(case, Field::Harness, |_| ""), recorded(case, Field::HarnessVersion, |_| ""));
    let harness =
        [names.get(""), numbers.get("")].into_iter().flatten().map(|values| list(values, 4)).collect::<Vec<_>>();
    let mut all: Vec<String> =
        tools.chain(models).chain((!harness.is_empty()).then(|| format!("harness {}", harness.join(" ")))).collect();
    if all.len() > 2 * LISTED {
        let rest = all.split_off(2 * LISTED).len();
        all.push(format!("and {rest} more in summary.json"));
    }
    all
}

fn judges(case: &Case<'_>) -> String {
    let mut versions: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for judge in case.figures.judges.iter().filter(|judge| judge.counts) {
        versions.entry(&judge.judge).or_default().extend(&judge.versions);
    }
    let named = |(judge, versions): (&str, BTreeSet<&String>)| {
        if versions.is_empty() { judge.to_owned() } else { format!("{judge} ({})", list(versions, 4)) }
    };
    list(versions.into_iter().map(named), 2)
}

/// Groups values by key, in order of first appearance.
fn grouped<'k>(pairs: impl Iterator<Item = (&'k str, String)>) -> Vec<(&'k str, Vec<String>)> {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn sentence(text: &str) -> String {
    let text = text.trim();
    if text.ends_with(['.', '!', '?', '。']) { text.to_owned() } else { format!("{text}.") }
}

/// Only our own opening words: an id keeps its case.
fn capital(text: &str) -> String {
    match ["the ", "a ", "its ", "with ", "against "].iter().find(|word| text.starts_with(**word)) {
        Some(_) => text[..1].to_uppercase() + &text[1..],
        None => text.to_owned(),
    }
}
