//! `summary.md`, and the same text for a README.

use super::caveats;
use super::doc::Block;
use super::number;
use super::sheet::Sheet;
use super::sheets::{self, Layout};
use super::text::Text;
use crate::domain::{Amount, Averaging, Outcome, Slice, Timeouts};
use crate::finding::{Code, Finding};
use crate::gate::{Disclosure, Publishable, Report, Topic};
use crate::limits::ALL_PAIRS;
use crate::text::{count, list};

/// Findings that a document lists; `summary.json` has the rest.
const FINDINGS: usize = 60;

/// The table when the data allows it, and otherwise the reasons and no figure. A leaderboard is in order of merit.
pub fn page(report: &Report) -> Vec<Block> {
    page_in(report, if report.is_ranking() { Layout::Full } else { Layout::Block })
}

pub fn page_in(report: &Report, layout: Layout) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(1, report.benchmark.name.clone())];
    match report.publishable() {
        Some(publishable) => blocks.extend(table(publishable, &Slice::All, layout, methodology_link(report))),
        None => {
            blocks.extend(simulated(report));
            blocks.push(Block::Banner(
                Text::strong("Not publishable.").then(" No figure is shown until these are mended:"),
            ));
            blocks.push(findings(report.findings.iter().filter(|finding| finding.blocks())));
            blocks.push(Block::List(Vec::from_iter(methodology(report, methodology_link(report)))));
        }
    }
    blocks
}

/// The way to the methodology from the output folder.
pub fn methodology_link(report: &Report) -> Option<&str> {
    report.benchmark.methodology.as_ref().map(|methodology| methodology.link.as_str())
}

/// What goes into a README: the whole benchmark or one slice, with every disclosure.
/// `link` leads from that file to the methodology.
pub fn table(report: Publishable<'_>, slice: &Slice, layout: Layout, link: Option<&str>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(simulated(&report));
    if let Some((tag, value)) = slice.tagged() {
        blocks.push(Block::Paragraph(Text::from(format!("For the {tag} ")).then(Text::strong(value)).then(" only:")));
    }
    blocks.extend(tables(&report, slice, layout));
    let (mut told, plan) = (disclosures(&report, link), report.plan());
    if layout == Layout::Block
        && plan.is_leaderboard()
        && plan.models.len() > ALL_PAIRS
        && plan.baseline_model.is_none()
    {
        let text = format!(
            "With more than {ALL_PAIRS} models and no baseline, pairs are not compared ({}).",
            Code::TooManyGroups
        );
        told.push(labelled("Caution", text));
    }
    told.extend(Disclosure::untagged(plan, slice.tag()).map(|it| labelled("Caution", it.text)));
    told.extend(caveats::of_part(&report, slice).into_iter().map(|it| labelled("Caution", it.text)));
    blocks.push(Block::List(told));
    blocks.extend(limitations(&report));
    blocks
}

pub(super) fn limitations(report: &Report) -> Vec<Block> {
    let items = Vec::from_iter(report.limitations.iter().map(|text| with_code(text)));
    if items.is_empty() { Vec::new() } else { vec![Block::Paragraph(Text::strong("Limitations")), Block::List(items)] }
}

/// The `judges` block. `None` if nothing is known of any judge.
pub fn judges(report: Publishable<'_>) -> Option<Vec<Block>> {
    let sheets = sheets::judging(&report).into_iter().filter(|sheet| !sheet.rows.is_empty());
    let (sheets, described) = (Vec::from_iter(sheets.map(Block::Table)), told(&report, |topic| topic == Topic::Judge));
    if sheets.is_empty() && described.is_empty() {
        return None;
    }
    let items = [described, told(&report, |topic| topic.is_exception() || topic == Topic::Caution)].concat();
    Some(simulated(&report).into_iter().chain(sheets).chain([Block::List(items)]).collect())
}

pub fn tables(report: &Report, slice: &Slice, layout: Layout) -> Vec<Block> {
    let sheets = [
        Some(sheets::headline(report, slice, layout)),
        sheets::headline_comparisons(report, slice, layout),
        sheets::other_metrics(report, slice, layout),
        sheets::preferences(report, |of| of == slice, layout),
    ];
    sheets.into_iter().flatten().flat_map(sheet_or_notes).collect()
}

/// A table with no rows is just its notes.
pub(super) fn sheet_or_notes(sheet: Sheet) -> Vec<Block> {
    if sheet.rows.is_empty() {
        sheet.notes.into_iter().map(Block::Paragraph).collect()
    } else {
        vec![Block::Table(sheet)]
    }
}

pub fn simulated(report: &Report) -> Option<Block> {
    let banner = Text::strong("Simulated data.")
        .then(" These results were generated, and say nothing about any real tool or model.");
    report.benchmark.simulated.then_some(Block::Banner(banner))
}

pub(super) fn labelled(topic: &str, text: impl Into<Text>) -> Text {
    Text::strong(format!("{topic}:")).then(" ").then(text)
}

fn methodology(report: &Report, link: Option<&str>) -> Option<Text> {
    let named = report.benchmark.methodology.as_ref()?;
    Some(labelled(
        "Methodology",
        match link.filter(|_| named.exists) {
            Some(link) => Text::link(&named.label, link),
            None => format!("{}, which was not found.", named.label).into(),
        },
    ))
}

/// The methodology, the method, the plan and its hash, and all that the gate wants said.
pub fn disclosures(report: &Report, link: Option<&str>) -> Vec<Text> {
    [provenance(report, link), told(report, |_| true)].concat()
}

/// What the gate wants said on some topics.
pub(super) fn told(report: &Report, wanted: impl Fn(Topic) -> bool) -> Vec<Text> {
    let disclosures = report.disclosures.iter().filter(|disclosure| wanted(disclosure.topic));
    disclosures.map(|disclosure| labelled(&disclosure.topic.to_string(), disclosure.text.as_str())).collect()
}

/// The methodology, the method, and the plan with its hash.
pub(super) fn provenance(report: &Report, link: Option<&str>) -> Vec<Text> {
    let plan = report.plan();
    let sizes = [(plan.tools.len(), "tool"), (plan.models.len(), "model"), (plan.prompts.len(), "prompt")];
    let repeats = match plan.repeat_range() {
        (fewest, most) if fewest == most => count(most, "repeat"),
        (fewest, most) => format!("{fewest} to {most} repeats"),
    };
    let limit =
        plan.timeout_ms.map(|ms| format!(", with a limit of {} a run", number::duration(ms))).unwrap_or_default();
    let shape =
        format!("{}{limit}; hash ", list(sizes.map(|(size, noun)| count(size, noun)).into_iter().chain([repeats]), 4));
    vec![
        methodology(report, link).unwrap_or_else(|| labelled("Methodology", "none is given.")),
        labelled("Method", method(report)),
        labelled("Plan", Text::from(shape).then(Text::code(&report.hashes.plan[..16])).then(".")),
    ]
}

pub(super) fn method(report: &Report) -> String {
    let (plan, cells) = (report.plan(), &report.figures.cells);
    let level = number::level(report.benchmark.confidence);
    let mut parts = Vec::new();
    if let Some(metric) = report.grid().metrics.first() {
        let scale = format!("{} runs from {} to {}", metric.name, metric.min, metric.max);
        let timeouts = if plan.timeouts == Timeouts::KeepScore { "timeouts with no score" } else { "timeouts" };
        parts.push(format!(
            "{scale}, and errors, crashes and {timeouts} count as {} among all planned runs.",
            metric.worst()
        ));
    }
    parts.push(match (&plan.averaging, plan.repeat_range().1) {
        (Some(Averaging::Cluster(_)), _) => format!("n counts clusters, with their prompts in brackets, and intervals are {level} intervals over clusters."),
        (Some(Averaging::WeighBy(_)), _) => format!("n is prompts, times any repeats, and the overall scores have {level} stratified intervals."),
        (None, 1) => format!("n counts prompts, and intervals are {level} bounded intervals over them."),
        (None, _) => format!("n is prompts × repeats; repeats are averaged first, and intervals are {level} bounded intervals over prompts."),
    });
    if !report.figures.comparisons.is_empty() || !report.figures.pairwise.is_empty() {
        let alpha = (report.benchmark.confidence.alpha() * 1e10).round() / 1e10;
        parts.push(format!(
            "Differences are paired by prompt, and established only at a Holm-adjusted p below {alpha}."
        ));
    }
    let failures = cells.iter().any(|cell| cell.whole().tally.runs.those(Outcome::is_failure) > 0);
    let is_shown = |amount: &Amount| cells.iter().any(|cell| cell.whole().usage(amount).all.is_some());
    match (is_shown(Amount::LATENCY), is_shown(Amount::TOKENS)) {
        (latency, true) if failures && report.plan().timeouts == Timeouts::KeepScore => {
            parts.extend(latency.then(|| "Latency includes failed runs.".to_owned()));
            parts.push("Tokens leave out failed runs with no score.".to_owned());
        }
        (true, true) if failures => parts.push("Latency includes failed runs; tokens do not.".to_owned()),
        (true, false) if failures => parts.push("Latency includes failed runs.".to_owned()),
        (false, true) if failures => parts.push("Tokens leave out failed runs.".to_owned()),
        _ => {}
    }
    parts.join(" ")
}

pub fn findings<'f>(findings: impl Iterator<Item = &'f Finding>) -> Block {
    let one = |finding: &Finding| {
        let place = finding.place().map(|place| format!(" ({place})")).unwrap_or_default();
        let after = finding.waived.as_ref().map_or(finding.remedy.clone(), |reason| format!("Waived: {reason}"));
        Text::code(finding.code.as_str()).then(" ").then(with_code(&format!("{}{place}. {after}", finding.message)))
    };
    let mut findings = findings;
    let mut items: Vec<Text> = findings.by_ref().take(FINDINGS).map(one).collect();
    let rest = findings.count();
    if rest > 0 {
        items.push(format!("{} in summary.json.", count(rest, "more finding")).into());
    }
    Block::List(items)
}

/// Our messages put names in backticks.
pub fn with_code(message: &str) -> Text {
    let message = crate::secret::mask(message);
    if message.matches('`').count() % 2 == 1 {
        return message.as_ref().into();
    }
    message.split('`').enumerate().fold(Text::default(), |text, (index, part)| {
        text.then(if index % 2 == 1 { Text::code(part) } else { part.into() })
    })
}
