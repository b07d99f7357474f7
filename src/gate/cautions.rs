//! The warnings that are printed with the figures, and which claims each bears on.

use super::case::Case;
use crate::count::is_mismatch_of;
use crate::domain::{Assertion, Averaging, Claim, Field, Subject};
use crate::figures::CellId;
use crate::finding::{Code, Finding, Part};
use crate::text::count;

/// Like findings that are spelt out.
const SHOWN: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum BearsOn {
    /// The table as a whole, and no claim.
    Table,
    Verdicts,
    /// Scores and verdicts, but not amounts.
    Judging,
    /// The amounts that rest on the field of this name.
    Usage(&'static str),
    /// Only the figures for one value of a tag.
    Tagged,
    All,
}

/// `None` for the maintainer's chores, which say nothing about how far a reader can trust the figures.
fn bears(case: &Case<'_>, findings: &[Finding], finding: &Finding) -> Option<BearsOn> {
    use Code::*;
    if let Some(Part::Usage(field)) = finding.part {
        return case.grid.amounts.iter().any(|amount| amount.rests_on(field)).then_some(BearsOn::Usage(field));
    }
    Some(match finding.code {
        UnreadableTime if finding.part.is_some() && could_be_stale(case, findings) => BearsOn::Judging,
        InconsistentSource if finding.part == Some(Part::Marks) => BearsOn::Judging,
        _ if let Some(Part::WinRate(_)) = finding.part => BearsOn::Verdicts,
        _ if let Some(Part::LatencyRatio(_)) = finding.part => BearsOn::Usage("latency_ms"),
        CategoryMismatch | TagMismatch if deciding_tags(case).any(|tag| is_mismatch_of(finding, tag)) => BearsOn::All,
        CategoryMismatch | TagMismatch => BearsOn::Tagged,
        UnusedExclusion if finding.part == Some(Part::Counted) => BearsOn::All,
        IneligibleModel | TooManyGroups => BearsOn::Table,
        UnevenOrders | PositionBias | OrderInconsistent | UnbalancedOrder => BearsOn::Verdicts,
        LengthBias | DerivedOverall | SelfJudging | JudgeChanged | JudgesDisagree | JudgeFavoursTool
        | JudgeUnverified | LaneRevealed => BearsOn::Judging,
        PlanInferred | FailureScored | TermsUnclear | InconsistentSource | SimilarIds | AmbiguousRecord
        | SkippedFile | TimeoutUnapplied | SettingsDiffer | PromptsDiffer | CallsFailed | CopiedRepeat
        | DuplicateRecord => BearsOn::All,
        _ => return None,
    })
}

/// Those that weigh, cluster or exclude prompts.
fn deciding_tags<'c>(case: &Case<'c>) -> impl Iterator<Item = &'c str> {
    let excluding = case.benchmark.exclusions.iter().filter_map(|exclusion| exclusion.slice.as_ref()?.tag());
    case.grid.plan.averaging.iter().map(Averaging::tag).chain(excluding)
}

/// Whether both runs and judges give times, readable or not, so that one could show the other to be stale.
fn could_be_stale(case: &Case<'_>, findings: &[Finding]) -> bool {
    let unread = |part| findings.iter().any(|it| it.part == Some(part));
    let records = case.records;
    let made = [Field::StartedAt, Field::CompletedAt].into_iter().any(|it| !records.runs.field(it).is_absent());
    let judged = [&records.judgments.keys, &records.verdicts.keys].iter().any(|keys| !keys.judged_at.is_absent());
    (made || unread(Part::RunTime)) && (judged || unread(Part::JudgeTime))
}

/// A table lists the settings that differ among its limitations instead, and shows no ratio.
pub fn of_table(case: &Case<'_>, findings: &[Finding]) -> Vec<String> {
    spell(findings, |finding| {
        bears(case, findings, finding).is_some_and(|it| it != BearsOn::Tagged)
            && !matches!(finding.part, Some(Part::Subset(_) | Part::LatencyRatio(_)))
            && finding.code != Code::SettingsDiffer
    })
}

pub fn of_claim(case: &Case<'_>, findings: &[Finding], claim: &Claim) -> Vec<String> {
    let is_of_its_kind = |bears: BearsOn, finding: &Finding| match claim.assertion {
        _ if bears == BearsOn::Tagged => claim.slice.tag().is_some_and(|tag| is_mismatch_of(finding, tag)),
        Assertion::Preferred { .. } => !matches!(bears, BearsOn::Table | BearsOn::Usage(_)),
        Assertion::Better { .. } | Assertion::NotWorse { .. } | Assertion::AtLeast { .. } => {
            matches!(bears, BearsOn::Judging | BearsOn::All)
        }
        Assertion::Less { ref of, .. } => match bears {
            BearsOn::Usage(field) => case.grid.amounts.iter().any(|it| it.name == of.name() && it.rests_on(field)),
            _ => bears == BearsOn::All,
        },
    };
    let (of_model, names) = (matches!(claim.subject, Subject::Model(_)), |id: &String| claim.ids().any(|it| it == id));
    let has_tool = |tool: &String| claim.is_about(tool);
    let has_model = |model: &String| {
        if of_model { names(model) } else { claim.models.as_ref().is_none_or(|ids| ids.contains(model)) }
    };
    let has_cell = |&cell: &usize| {
        let CellId { tool, model } = &case.figures.cells[cell].id;
        has_tool(tool) && has_model(model)
    };
    let is_within = |part: Option<Part>| match part {
        Some(Part::Subset(at)) => case.grid.subsets[at].slice == claim.slice,
        Some(Part::WinRate(cells) | Part::LatencyRatio(cells)) => cells.iter().all(has_cell),
        _ => true,
    };
    spell(findings, |finding| {
        bears(case, findings, finding).is_some_and(|bears| is_of_its_kind(bears, finding))
            && is_within(finding.part)
            && finding
                .cells
                .iter()
                .any(|it| it.tool.as_ref().is_none_or(has_tool) && it.model.as_ref().is_none_or(has_model))
    })
}

/// One text for each code. What is waived is printed as such.
fn spell(findings: &[Finding], wanted: impl Fn(&Finding) -> bool) -> Vec<String> {
    let cautions: Vec<&Finding> = findings.iter().filter(|it| it.waived.is_none() && wanted(it)).collect();
    let text = |alike: &[&Finding]| {
        if alike[0].code == Code::DuplicateRecord {
            return format!(
                "{} counted once",
                count(alike.iter().map(|it| it.count).sum::<u64>(), "duplicated record")
            );
        }
        let rest = (alike.len() > SHOWN).then(|| format!("and {} more like these", alike.len() - SHOWN));
        let shown: Vec<String> = alike.iter().take(SHOWN).map(|finding| finding.message.clone()).chain(rest).collect();
        format!("{} ({})", capital(&shown.join("; ")), alike[0].code)
    };
    cautions.chunk_by(|a, b| a.code == b.code).map(text).collect()
}

/// Only our own opening words: an id keeps its case.
fn capital(text: &str) -> String {
    match ["all ", "answers ", "the ", "a ", "its ", "with ", "against "].iter().find(|word| text.starts_with(**word)) {
        Some(_) => text[..1].to_uppercase() + &text[1..],
        None => text.to_owned(),
    }
}
