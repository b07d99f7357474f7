//! What a reader must be told along with the figures.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::case::Case;
use super::{cautions, judges};
use crate::domain::{Averaging, Field, Plan, Timeouts, ToolNote};
use crate::figures::CellFigures;
use crate::finding::{Code, Finding, WaiverUse};
use crate::text::{count, list};

/// Tools or models that are listed by name.
const LISTED: usize = 40;

#[derive(Debug, Clone, Serialize)]
pub struct Disclosure {
    pub topic: Topic,
    pub text: String,
    /// The tools whose figures it is a condition of.
    #[serde(skip)]
    qualified: Vec<String>,
}

impl Disclosure {
    pub fn new(topic: Topic, text: String) -> Self {
        Self { topic, text, qualified: Vec::new() }
    }

    pub(super) fn caution(text: &str) -> Self {
        Self::new(Topic::Caution, sentence(text))
    }

    /// Whether it must stand beside figures that are quoted alone, of the tools that are `shown`.
    pub fn goes_with(&self, shown: impl Fn(&str) -> bool) -> bool {
        self.topic.is_exception() || self.qualified.iter().any(|tool| shown(tool))
    }

    /// Whether it must stand beside figures of the whole benchmark that are shown away from its table.
    pub fn goes_with_all(&self) -> bool {
        self.topic == Topic::Caution || self.goes_with(|_| true)
    }

    /// Goes with every figure for one value of `tag`, since a prompt with no value may belong to it.
    pub fn untagged(plan: &Plan, tag: Option<&str>) -> Option<Self> {
        let tag = tag?;
        let lacking = plan.prompts.iter().filter(|prompt| prompt.tags.get(tag).is_none()).count();
        let (have, them) = if lacking == 1 { ("has", "it") } else { ("have", "them") };
        let text = format!("{} {have} no {tag}, so the figures by {tag} leave {them} out", count(lacking, "prompt"));
        (lacking > 0).then(|| Self::caution(&text))
    }
}

/// Each is printed by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Topic {
    Versions,
    Judge,
    Environment,
    Conditions,
    Excluded,
    Waived,
    Retries,
    Counting,
    Note,
    /// A note that is an exception.
    #[serde(rename = "Note")]
    NoteOnCounting,
    Caution,
    Data,
}

impl Topic {
    /// Whether it changes which runs count, or how, or says where they are, and so must stand beside a figure that is quoted alone.
    pub fn is_exception(self) -> bool {
        matches!(
            self,
            Self::Excluded | Self::Waived | Self::Retries | Self::Counting | Self::NoteOnCounting | Self::Data
        )
    }
}

impl std::fmt::Display for Topic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", if *self == Self::NoteOnCounting { &Self::Note } else { self })
    }
}

pub fn all(case: &Case<'_>, findings: &[Finding], waivers: &[WaiverUse]) -> Vec<Disclosure> {
    let benchmark = case.benchmark;
    let mut all = Vec::new();
    let told = |topic: Topic, text: &str| (!text.is_empty()).then(|| Disclosure::new(topic, sentence(text)));
    let mut tell = |topic: Topic, text: String| all.extend(told(topic, &text));
    let harness = harness(case);
    tell(Topic::Versions, versions(case, harness.as_deref()).join("; "));
    judges::describe(case).into_iter().for_each(|line| tell(Topic::Judge, line));
    let facts = benchmark.environment.iter().filter(|fact| harness.as_ref() != Some(&fact.value));
    tell(Topic::Environment, facts.map(|fact| format!("{} {}", fact.name, fact.value)).collect::<Vec<_>>().join("; "));
    all.extend(conditions(case));
    let mut tell = |topic: Topic, text: String| all.extend(told(topic, &text));
    // The rows show which tools and models count, but nothing shows that a prompt still does.
    let applied = benchmark.exclusions.iter().zip(&case.counted.exclusion_used);
    let applied = applied.filter(|(exclusion, used)| **used || exclusion.tool.is_some() || exclusion.model.is_some());
    for (reason, subjects) in grouped(applied.map(|(exclusion, _)| (&*exclusion.reason, exclusion.subject()))) {
        tell(Topic::Excluded, format!("{}: {reason}", list(subjects, usize::MAX)));
    }
    for used in waivers.iter().filter(|used| used.count > 0) {
        let waived = format!("{}, {}: {}", used.waiver.describe(), count(used.count, "time"), used.waiver.reason);
        // Its reason may have been written for another setting, and this one alone would block a claim.
        let version =
            if case.grid.plan.is_leaderboard() { "`tool_version` differs" } else { "`model_version` differs" };
        let covered = findings.iter().filter(|it| {
            [Code::SettingsDiffer, Code::UnfairComparison].contains(&it.code)
                && it.waived.as_ref() == Some(&used.waiver.reason)
                && it.message.starts_with(version)
        });
        let covered = covered.map(|it| format!(" It covers that {}", sentence(&it.message)));
        tell(Topic::Waived, sentence(&waived) + &String::from_iter(covered));
    }
    let retried = case.figures.cells.iter().filter(|cell| cell.retries_replaced > 0);
    let retried = list(
        retried.map(|cell| {
            format!("{} for {} with {}", count(cell.retries_replaced, "failed attempt"), cell.id.tool, cell.id.model)
        }),
        LISTED,
    );
    tell(Topic::Retries, if retried.is_empty() { retried } else { format!("A retry replaced {retried}") });
    counting(case).into_iter().for_each(|text| tell(Topic::Counting, text));
    for note in &benchmark.notes {
        tell(if benchmark.exceptions.contains(note) { Topic::NoteOnCounting } else { Topic::Note }, note.clone());
    }
    all.extend(cautions::of_table(case, findings).iter().map(|text| Disclosure::caution(text)));
    if let Some((link, hash)) = benchmark.data_link.as_ref().zip(benchmark.data_hash.as_ref()) {
        all.push(Disclosure::new(Topic::Data, format!("{link} (hash {hash:.16}).")));
    }
    all
}

/// Tools with the same note share a line.
fn conditions(case: &Case<'_>) -> Vec<Disclosure> {
    let plan = &case.grid.plan;
    let notes = case.benchmark.tool_notes.iter().filter(|note| plan.tools.iter().any(|tool| tool.id == note.tool));
    let line = |(text, notes): (&str, Vec<&ToolNote>)| Disclosure {
        topic: Topic::Conditions,
        text: sentence(&format!("{}: {text}", list(notes.iter().map(|it| plan.tool_label(&it.tool)), LISTED))),
        qualified: notes.iter().filter(|it| it.qualifies).map(|it| it.tool.clone()).collect(),
    };
    grouped(notes.map(|note| (&*note.note, note))).into_iter().map(line).collect()
}

pub const KEPT_SCORE: &str = "A run that timed out keeps its score, if it has one";

/// The settings by which a mean is not the plain one.
fn counting(case: &Case<'_>) -> Vec<String> {
    let (plan, whole) = (&case.grid.plan, &case.grid.subsets[0]);
    let averaging = plan.averaging.as_ref().zip(whole.design.groups()).map(|(averaging, groups)| match averaging {
        Averaging::Cluster(tag) => format!("Prompts with the same {tag} are not independent, so intervals and tests count {} over all the prompts, and only its own for a part", count(groups, "cluster")),
        Averaging::WeighBy(tag) => format!("Each {tag}, of {groups}, weighs the same in the scores and win rates over all the prompts. No figure for one value of a tag is weighted, nor any median, distribution, failure rate or amount"),
    });
    let timeouts = (plan.timeouts == Timeouts::KeepScore).then(|| KEPT_SCORE.to_owned());
    averaging.into_iter().chain(timeouts).collect()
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

fn recorded<'c>(
    case: &'c Case<'_>,
    field: Field,
    by: fn(&CellFigures) -> &str,
) -> BTreeMap<&'c str, BTreeSet<&'c str>> {
    let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (cell, recorded) in case.figures.cells.iter().filter_map(|cell| Some((cell, cell.setting(field)?))) {
        values.entry(by(cell)).or_default().extend(recorded.iter().map(String::as_str));
    }
    values
}

/// The name and version of the harness, as the runs record them.
fn harness(case: &Case<'_>) -> Option<String> {
    let recorded = [Field::Harness, Field::HarnessVersion].map(|field| recorded(case, field, |_| ""));
    let parts: Vec<String> = recorded.iter().flat_map(BTreeMap::values).map(|values| list(values, 4)).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn versions(case: &Case<'_>, harness: Option<&str>) -> Vec<String> {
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
    let mut all: Vec<String> = tools.chain(models).chain(harness.map(|harness| format!("harness {harness}"))).collect();
    if all.len() > 2 * LISTED {
        let rest = all.split_off(2 * LISTED).len();
        all.push(format!("and {rest} more in summary.json"));
    }
    all
}

/// Groups values by key, in order of first appearance.
fn grouped<'k, V>(pairs: impl Iterator<Item = (&'k str, V)>) -> Vec<(&'k str, Vec<V>)> {
    let mut groups: Vec<(&str, Vec<V>)> = Vec::new();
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
