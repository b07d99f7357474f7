//! Turns any number of notices into a bounded list of findings.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::runs::{PlanSize, RunSet};
use super::{Cells, Code, Finding, Notice, Part, Place, Scope, Severity, Waiver, WaiverUse};
use crate::text::{count, list};

/// Located notices of one cause are findings of their own up to this many.
const SEPARATE: usize = 10;
/// Lines for one cause, when cells are affected in different ways.
const LINES: usize = 24;
const PLACES: usize = 20;
/// Causes kept apart under one code.
const CAUSES: usize = 100;

pub struct Collector {
    waivers: Vec<WaiverUse>,
    groups: BTreeMap<(Severity, Code), Vec<Group>>,
}

struct Group {
    cause: String,
    remedy: String,
    part: Option<Part>,
    waiver: Option<usize>,
    count: u64,
    /// The first notices, for when there are few.
    first: Vec<(String, Gathered)>,
    /// By cell, in order of appearance.
    cells: Vec<(String, Gathered)>,
    index: foldhash::HashMap<String, usize>,
    /// The runs so far, of a cause that counts each once.
    seen: foldhash::HashSet<u64>,
}

#[derive(Default)]
struct Gathered {
    count: u64,
    runs: RunSet,
    places: Vec<Place>,
    detail: Option<String>,
    about: Option<Cells>,
}

impl Gathered {
    fn add(&mut self, notice: &Notice<'_>) {
        self.count += 1;
        self.runs.add(&notice.scope);
        if self.count == 1 {
            self.detail.clone_from(&notice.detail);
            let [tool, model] = [&notice.scope.tool, &notice.scope.model].map(|id| id.as_deref().map(String::from));
            self.about = (!notice.by_design).then_some(Cells { tool, model });
        }
        if self.places.len() < PLACES
            && let Some(path) = notice.path.as_deref()
        {
            self.places.push(Place { path: path.to_owned(), line: notice.line });
        }
    }
}

impl Collector {
    pub fn new(waivers: &[Waiver]) -> Self {
        let waivers = waivers.iter().map(|waiver| WaiverUse { waiver: waiver.clone(), count: 0 }).collect();
        Self { waivers, groups: BTreeMap::new() }
    }

    pub fn add(&mut self, notice: Notice<'_>) {
        let waiver = self.waivers.iter().position(|used| used.waiver.covers(&notice));
        let mut severity = notice.severity;
        if let Some(waiver) = waiver {
            self.waivers[waiver].count += 1;
            severity = Severity::Warning;
        }
        let groups = self.groups.entry((severity, notice.code)).or_default();
        // A group has one part, and each pair's must reach that pair's claims.
        let is_of_pair = matches!(notice.part, Some(Part::WinRate(_) | Part::LatencyRatio(_))) && groups.len() < CAUSES;
        let find = |groups: &[Group], cause: &str| {
            groups.iter().position(|g| g.waiver == waiver && g.cause == cause && (!is_of_pair || g.part == notice.part))
        };
        let (cause, remedy) = if groups.len() >= CAUSES && find(groups, &notice.cause).is_none() {
            ("further findings of this kind", notice.code.remedy())
        } else {
            (&*notice.cause, &*notice.remedy)
        };
        let at = find(groups, cause).unwrap_or_else(|| {
            groups.push(Group::new(cause, remedy, notice.part, waiver));
            groups.len() - 1
        });
        groups[at].add(&notice);
    }

    pub fn waivers(&self) -> &[WaiverUse] {
        &self.waivers
    }

    /// Whether any error has a code that `counts`.
    pub fn blocks(&self, counts: impl Fn(Code) -> bool) -> bool {
        self.groups.keys().any(|&(severity, code)| severity == Severity::Error && counts(code))
    }

    /// Errors first, then in the order of the codes.
    pub fn findings(&self, plan: PlanSize) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (&(severity, code), groups) in &self.groups {
            for group in groups {
                findings.extend(group.lines(code, plan).into_iter().map(|line| Finding {
                    code,
                    severity,
                    message: line.message(&group.cause),
                    remedy: group.remedy.clone(),
                    path: line.places.first().map(|place| place.path.clone()),
                    line: line.places.first().and_then(|place| place.line),
                    count: line.count,
                    places: if line.places.len() > 1 { line.places } else { Vec::new() },
                    waived: group.waiver.map(|at| self.waivers[at].waiver.reason.clone()),
                    cells: line.about,
                    part: group.part,
                }));
            }
        }
        findings
    }
}

impl Group {
    fn new(cause: &str, remedy: &str, part: Option<Part>, waiver: Option<usize>) -> Self {
        Self {
            cause: cause.to_owned(),
            remedy: remedy.to_owned(),
            part,
            waiver,
            count: 0,
            first: Vec::new(),
            cells: Vec::new(),
            index: foldhash::HashMap::default(),
            seen: foldhash::HashSet::default(),
        }
    }

    fn add(&mut self, notice: &Notice<'_>) {
        // Each of a run's judgments and pairs may raise the same question about it.
        if is_one_question(notice.code) && run_of(notice).is_some_and(|run| !self.seen.insert(run)) {
            return;
        }
        let cell = match (&notice.scope.tool, &notice.scope.model) {
            (Some(tool), Some(model)) => [tool, " with ", model].concat(),
            (Some(one), None) | (None, Some(one)) => one.to_string(),
            (None, None) => String::new(),
        };
        self.count += 1;
        if self.first.len() < SEPARATE {
            let mut part = Gathered::default();
            part.add(notice);
            self.first.push((cell.clone(), part));
        }
        let at = self.index.get(&cell).copied().unwrap_or_else(|| {
            self.index.insert(cell.clone(), self.cells.len());
            self.cells.push((cell, Gathered::default()));
            self.cells.len() - 1
        });
        self.cells[at].1.add(notice);
    }

    fn lines(&self, code: Code, plan: PlanSize) -> Vec<Line> {
        let planned = code != Code::UnplannedRun;
        let line = |(cell, part): &(String, Gathered)| Line {
            cells: if cell.is_empty() { Vec::new() } else { vec![cell.clone()] },
            about: Vec::from_iter(part.about.clone()),
            all_cells: false,
            runs: part.runs.describe(plan, planned),
            count: part.count,
            places: part.places.clone(),
            detail: part.detail.clone(),
        };
        let located = |(_, part): &(String, Gathered)| !part.places.is_empty() || part.detail.is_some();
        let most = if is_one_question(code) { 1 } else { LINES };
        if self.count <= SEPARATE.min(most) as u64 && self.first.iter().all(located) {
            return self.first.iter().map(line).collect();
        }
        let mut lines: Vec<Line> = Vec::new();
        for next in self.cells.iter().map(line) {
            let full = lines.len() == most;
            match lines.iter().position(|line| line.runs == next.runs) {
                Some(at) => lines[at].merge(next),
                None if full => {
                    "various runs".clone_into(&mut lines[most - 1].runs);
                    lines[most - 1].merge(next);
                }
                None => lines.push(next),
            }
        }
        for line in &mut lines {
            line.all_cells = planned && !line.runs.is_empty() && line.cells.len() == plan.cells && plan.cells > 2;
        }
        lines
    }
}

/// One line of the config answers it for every record, so a cause is one finding.
fn is_one_question(code: Code) -> bool {
    code == Code::AmbiguousRecord
}

/// A hash that tells one run from another. Verdicts may share a run, and are told apart by their places.
fn run_of(notice: &Notice<'_>) -> Option<u64> {
    let Scope { tool, model, prompt, repeat } = &notice.scope;
    let place = (&notice.path, notice.line);
    Some(FixedState::default().hash_one((tool, model, prompt.as_ref()?, repeat, place)))
}

struct Line {
    cells: Vec<String>,
    about: Vec<Cells>,
    all_cells: bool,
    runs: String,
    count: u64,
    places: Vec<Place>,
    detail: Option<String>,
}

impl Line {
    fn merge(&mut self, other: Line) {
        self.cells.extend(other.cells);
        self.about.extend(other.about);
        self.count += other.count;
        let room = PLACES - self.places.len();
        self.places.extend(other.places.into_iter().take(room));
    }

    fn message(&self, cause: &str) -> String {
        let mut message = cause.to_owned();
        if self.count > 1 && !self.runs.is_empty() {
            message += &format!(" ({})", count(self.count, if self.cells.is_empty() { "time" } else { "run" }));
        } else if self.count > self.cells.len().max(1) as u64 {
            message += &format!(" ({})", count(self.count, "time"));
        }
        let cells = if self.all_cells { format!("all {} cells", self.cells.len()) } else { list(&self.cells, 12) };
        let parts: Vec<&str> = [&*cells, &*self.runs].into_iter().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            message += &format!(": {}", parts.join(", "));
        }
        match &self.detail {
            Some(detail) if self.count == 1 => format!("{message}; {detail}"),
            Some(detail) => format!("{message}; for the first, {detail}"),
            None => message,
        }
    }
}
