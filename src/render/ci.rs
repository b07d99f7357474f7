//! What `check` found, for a terminal, a program, a test viewer and GitHub.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::doc::Block;
use super::sheets::Layout;
use super::terminal::{self, Style, Tone};
use super::{claims, escape, json, markdown, summary};
use crate::domain::Slice;
use crate::error::Fatal;
use crate::finding::{Code, Finding};
use crate::gate::{Report, Standing, Topic};
use crate::text::count;

/// Findings of one benchmark that are printed or annotated. JSON has them all.
const SHOWN: usize = 100;
/// GitHub shows this many annotations of each level for a step.
const ANNOTATIONS: usize = 10;
/// GitHub drops a step's whole job summary if it is larger than this.
const SUMMARY_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Checked {
    pub name: String,
    pub report: Option<Report>,
    /// Errors first.
    pub findings: Vec<Cited>,
    /// How many marked blocks, and files of the output folder, were held against the data.
    pub blocks: usize,
    pub reports: usize,
    /// The stored tables that stood in for the raw files.
    pub from: Option<String>,
    /// How many files were searched, when only the guard was run.
    pub only_guarded: Option<usize>,
    /// Why the check could not be finished.
    pub failure: Option<Fatal>,
    pub took: Duration,
}

/// A finding, with the lines that show it.
#[derive(Serialize)]
pub struct Cited {
    #[serde(flatten)]
    pub finding: Finding,
    pub lines: Vec<QuotedLine>,
}

#[derive(Serialize)]
pub struct QuotedLine {
    pub sign: Sign,
    pub number: u64,
    pub text: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    /// The line that a finding is about.
    Source,
    /// In the file, and not what the data gives.
    Found,
    Due,
}

impl Checked {
    pub fn passes(&self) -> bool {
        self.failure.is_none() && self.errors().next().is_none()
    }

    fn errors(&self) -> impl Iterator<Item = &Cited> {
        self.findings.iter().filter(|cited| cited.finding.blocks())
    }

    fn label(&self) -> &str {
        if self.name.is_empty() { "Benchmark" } else { &self.name }
    }

    fn headline(&self) -> String {
        let simulated = self.report.as_ref().is_some_and(|report| report.benchmark.simulated);
        let verdict = match (&self.failure, self.errors().count()) {
            (Some(_), _) => "could not be checked".to_owned(),
            (None, 0) if self.only_guarded.is_some() => {
                format!("passes the guard, in {}", count(self.only_guarded.unwrap_or(0), "file"))
            }
            (None, 0) => match (count(self.blocks, "marked block"), count(self.reports, "report file")) {
                _ if self.blocks + self.reports == 0 => {
                    "passes: the data is complete. No marked block or report file was checked".to_owned()
                }
                (_, reports) if self.blocks == 0 => {
                    format!("passes: the data is complete, and backs {reports}. No marked block was checked")
                }
                (blocks, reports) => format!("passes: the data is complete, and backs {blocks} and {reports}"),
            },
            (None, errors) => format!("fails, with {}", count(errors, "error")),
        };
        let unread = match (&self.from, self.only_guarded) {
            (Some(from), _) => format!(". The raw files were not read, only the tables in {from}"),
            (None, Some(_)) => ". No results were read".to_owned(),
            (None, None) => String::new(),
        };
        format!("{}{} {verdict}{unread}", self.label(), if simulated { " (simulated data)" } else { "" })
    }
}

impl From<Fatal> for Checked {
    fn from(failure: Fatal) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

impl Cited {
    fn snippet(&self) -> String {
        let line = |line: &QuotedLine| match line.sign {
            Sign::Source => format!("{:>6} | {}\n", line.number, escape::line(&line.text)),
            Sign::Found => format!("{:>6} - {}\n", line.number, escape::line(&line.text)),
            Sign::Due => format!("{:>6} + {}\n", "", escape::line(&line.text)),
        };
        self.lines.iter().map(line).collect()
    }

    fn text(&self, style: Style) -> String {
        terminal::statement(&self.finding, style) + &self.snippet() + &terminal::advice(&self.finding)
    }
}

/// The answer and the claims.
pub fn text(checked: &Checked, style: Style) -> String {
    let headline = terminal::wrap(&escape::line(&checked.headline()), "", "");
    let mut out = style.paint(if checked.passes() { Tone::Green } else { Tone::Red }, headline.trim_end()) + "\n";
    let blocks = checked.report.as_ref().map(claims::blocks).unwrap_or_default();
    if !blocks.is_empty() {
        out += &format!("\n{}", terminal::document(&blocks, style));
    }
    out
}

/// Each with its source lines.
pub fn findings(checked: &Checked, style: Style) -> String {
    let shown = checked.findings.iter().take(SHOWN).map(|cited| format!("\n{}", cited.text(style)));
    let rest = checked.findings.len().saturating_sub(SHOWN);
    shown.chain((rest > 0).then(|| format!("\nand {}, in `--format json`\n", count(rest, "more finding")))).collect()
}

pub fn json(all: &[Checked]) -> String {
    #[derive(Serialize)]
    struct Whole<'c> {
        format_version: u32,
        passed: bool,
        benchmarks: Vec<One<'c>>,
    }
    #[derive(Serialize)]
    struct One<'c> {
        name: &'c str,
        passed: bool,
        publishable: bool,
        simulated: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<&'c str>,
        error: Option<Failure<'c>>,
        claims: Vec<json::ClaimEntry<'c>>,
        findings: &'c [Cited],
    }
    #[derive(Serialize)]
    struct Failure<'c> {
        message: &'c str,
        remedy: &'c str,
    }
    let benchmarks = all.iter().map(|checked| One {
        name: &checked.name,
        passed: checked.passes(),
        publishable: checked.report.as_ref().and_then(Report::publishable).is_some(),
        simulated: checked.report.as_ref().map(|report| report.benchmark.simulated),
        from: checked.from.as_deref(),
        error: checked.failure.as_ref().map(|failure| Failure { message: &failure.cause, remedy: &failure.remedy }),
        claims: checked.report.as_ref().map(json::claims).unwrap_or_default(),
        findings: &checked.findings,
    });
    let passed = all.iter().all(Checked::passes);
    json::pretty(&Whole { format_version: json::FORMAT_VERSION, passed, benchmarks: benchmarks.collect() })
}

/// A suite for each benchmark. Its cases keep their names from run to run, so that a viewer can follow them.
pub fn junit(all: &[Checked]) -> Result<String, Fatal> {
    let mut whole = quick_junit::Report::new("bench-report");
    whole.set_time(all.iter().map(|checked| checked.took).sum());
    for checked in all {
        let name = escape::line(checked.label()).into_owned();
        let mut suite = TestSuite::new(name.clone());
        suite.set_time(checked.took);
        // One pass over the data answers every case, so the first has all the time.
        let mut time = checked.took;
        let mut add = |case: &str, failure: Option<(NonSuccessKind, &str, String)>| {
            let status = failure.map_or_else(TestCaseStatus::success, |(kind, message, description)| {
                let mut status = TestCaseStatus::non_success(kind);
                status.set_message(escape::line(message).into_owned()).set_description(description);
                status
            });
            let mut case = TestCase::new(escape::line(case).into_owned(), status);
            case.set_classname(name.clone()).set_time(std::mem::take(&mut time));
            suite.add_test_case(case);
        };
        if let Some(Fatal { cause, remedy }) = &checked.failure {
            add("the check runs", Some((NonSuccessKind::Error, cause, escape::line(remedy).into_owned())));
        }
        let case_of = |code: Code| match code {
            Code::ClaimNotSupported => None,
            Code::BrokenMarker | Code::StaleBlock => Some(1),
            Code::StaleReport => Some(2),
            Code::UnbackedComparison => Some(3),
            _ => Some(0),
        };
        let cases = ["the data is complete", "published blocks are current", "reports are current", "the guard passes"];
        for (index, case) in cases.into_iter().enumerate() {
            let errors: Vec<&Cited> = checked.errors().filter(|p| case_of(p.finding.code) == Some(index)).collect();
            let text = errors.iter().take(SHOWN).map(|cited| cited.text(Style::default())).collect();
            // What was never checked must not show as a pass.
            let compared = index != 1 || checked.report.as_ref().and_then(Report::publishable).is_some();
            let compared = compared && (index == 3 || checked.only_guarded.is_none());
            if (checked.failure.is_none() && compared) || !errors.is_empty() {
                add(case, errors.first().map(|first| (NonSuccessKind::Failure, &*first.finding.message, text)));
            }
        }
        for (report, ruling) in checked.report.iter().flat_map(|r| r.claims.iter().map(move |ruling| (r, ruling))) {
            let why = escape::line(&claims::explanation(report, ruling)).into_owned();
            let failure = (NonSuccessKind::Failure, ruling.standing.as_str(), why);
            add(&format!("claim {}", ruling.claim.id), (ruling.standing != Standing::Supported).then_some(failure));
        }
        whole.add_test_suite(suite);
    }
    let xml = whole
        .to_string()
        .map_err(|error| Fatal::new(format!("cannot write JUnit: {error}"), "Use `--format json`."))?;
    // The Jenkins schema allows `skipped` on a suite, but not on the root, which comes first.
    Ok(xml.replacen(" skipped=\"0\"", "", 1))
}

/// Workflow commands, and nothing else: a line that began with users' text could be taken for one.
///
/// Only the first few become annotations. So the verdict leads, and each kind of finding comes before a second of any.
pub fn github(all: &[Checked]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&escape::line(text)).replace(':', "%3A").replace(',', "%2C");
    let failures = Vec::from_iter(all.iter().filter_map(|checked| checked.failure.as_ref()));
    let errors = failures.len() + all.iter().flat_map(Checked::errors).count();
    let (failed, passed): (Vec<&Checked>, Vec<&Checked>) = all.iter().partition(|checked| !checked.passes());
    let mut verdict = Vec::from_iter(failed.iter().chain(&passed).map(|it| escape::line(&it.headline()).into_owned()));
    if errors >= ANNOTATIONS {
        verdict.push(format!("Only {} of the {errors} errors are annotated. See the step's log.", ANNOTATIONS - 1));
    }
    let level = if failed.is_empty() { "notice" } else { "error" };
    let mut out = format!("::{level} title=bench-report::{}\n", data(&verdict.join("\n")));
    for Fatal { cause, remedy } in failures {
        let message = format!("{}\n{}", escape::line(cause), escape::line(remedy));
        out += &format!("::error title=bench-report::{}\n", data(&message));
    }
    let mut findings = Vec::new();
    for checked in all {
        let kinds = checked.findings.chunk_by(|a, b| a.finding.code == b.finding.code);
        let mut own = Vec::from_iter(kinds.flat_map(|kind| kind.iter().enumerate()).map(|(place, cited)| {
            ((cited.finding.severity, cited.finding.waived.is_some(), place, cited.finding.code), checked, cited)
        }));
        own.sort_by_key(|(order, ..)| *order);
        findings.extend(own.into_iter().take(SHOWN));
    }
    findings.sort_by_key(|(order, ..)| *order);
    for (_, checked, cited) in findings {
        let finding = &cited.finding;
        let mut properties = Vec::from_iter(finding.path.as_ref().map(|path| format!("file={}", property(path))));
        properties.extend(finding.line.map(|line| format!("line={line}")));
        properties.push(format!("title={}", property(&format!("{} ({})", finding.code, checked.label()))));
        let advice = finding.waived.as_ref().map_or(finding.remedy.clone(), |reason| format!("Waived: {reason}"));
        let message = format!("{}\n{}{}", escape::line(&finding.message), cited.snippet(), escape::line(&advice));
        out += &format!("::{} {}::{}\n", finding.severity.as_str(), properties.join(","), data(&message));
    }
    out
}

/// Markdown for the run's page, of which the step has already `written` some bytes.
///
/// Where room is short, every verdict comes before any finding, and those before any table.
pub fn job_summary(all: &[Checked], written: u64) -> String {
    const CUT: &str = "Some of this summary is left out, to keep within GitHub's limit.\n";
    let Some(mut room) = SUMMARY_BYTES.checked_sub(CUT.len().saturating_add(written as usize)) else {
        return String::new();
    };
    let (mut parts, mut is_cut) = (Vec::from_iter(all.iter().map(summary_parts)), false);
    for tier in 0..3 {
        for part in parts.iter_mut().map(|parts| &mut parts[tier]) {
            match room.checked_sub(part.len()) {
                Some(left) => room = left,
                None => (*part, is_cut) = (String::new(), true),
            }
        }
    }
    let titled = parts.into_iter().filter(|[verdict, ..]| !verdict.is_empty());
    titled.flatten().chain(is_cut.then(|| CUT.to_owned())).collect()
}

/// The verdict, the findings and claims, and the table. Like a README, it has figures only if the data is publishable.
fn summary_parts(checked: &Checked) -> [String; 3] {
    let failure = |Fatal { cause, remedy }: &Fatal| Block::Banner(summary::with_code(&format!("{cause}. {remedy}")));
    let mut details = Vec::from_iter(checked.failure.iter().map(failure));
    details.push(summary::findings(checked.findings.iter().map(|cited| &cited.finding)));
    details.extend(checked.report.iter().flat_map(claims::blocks));
    let report = checked.report.as_ref().and_then(Report::publishable);
    // The findings have the cautions.
    let qualifies = |topic: Topic| topic.is_exception() || matches!(topic, Topic::Conditions | Topic::Note);
    details.extend(report.map(|report| Block::List(summary::told(&report, qualifies))));
    let table = report.map(|report| summary::tables(&report, &Slice::All, Layout::Full)).unwrap_or_default();
    [vec![Block::Heading(2, checked.headline())], details, table].map(|blocks| match markdown::fragment(&blocks) {
        text if text.is_empty() => text,
        text => text + "\n",
    })
}
