//! Rules and claims. Only this folder can make a [`Publishable`].

mod claims;
mod disclosures;
mod doubts;
mod fairness;
mod lanes;
mod metadata;
mod prompts;
mod release;

use std::collections::BTreeMap;
use std::ops::Deref;

pub use claims::{Ruling, Verdict};
pub use disclosures::{Disclosure, Hashes};

use crate::domain::{Benchmark, Plan};
use crate::error::{Fatal, Result};
use crate::figures::{Counted, Figures, Grid};
use crate::finding::{Code, Collector, Finding, Notice, Place, Scope, WaiverUse};
use crate::store::{Records, Tables};

/// All that is known about a benchmark. Its figures may be shown only as a draft, unless
/// [`Report::publishable`] gives its leave.
pub struct Report {
    pub benchmark: Benchmark,
    pub counted: Counted,
    pub figures: Figures,
    pub claims: Vec<Ruling>,
    pub findings: Vec<Finding>,
    pub waivers: Vec<WaiverUse>,
    pub hashes: Hashes,
    /// What must be printed with the figures.
    pub disclosures: Vec<Disclosure>,
    pub limitations: Vec<String>,
    blocked: bool,
}

/// Proof that the data is complete and that no rule is broken.
#[derive(Clone, Copy)]
pub struct Publishable<'r>(&'r Report);

impl Deref for Publishable<'_> {
    type Target = Report;

    fn deref(&self) -> &Report {
        self.0
    }
}

impl Report {
    pub fn publishable(&self) -> Option<Publishable<'_>> {
        (!self.blocked).then_some(Publishable(self))
    }

    /// Whether the answer is yes: the data is publishable, and nothing else is an error either.
    pub fn passes(&self) -> bool {
        !self.blocked && !self.findings.iter().any(Finding::blocks)
    }

    pub fn grid(&self) -> &Grid {
        &self.counted.grid
    }

    pub fn plan(&self) -> &Plan {
        &self.counted.grid.plan
    }
}

/// What every rule may look at.
struct Case<'a> {
    benchmark: &'a Benchmark,
    tables: &'a Tables,
    counted: &'a Counted,
    grid: &'a Grid,
    figures: &'a Figures,
}

impl Case<'_> {
    /// Locates a notice at the config, when there is one.
    fn at_config<'n>(&'n self, notice: Notice<'n>) -> Notice<'n> {
        match &self.benchmark.config {
            Some(name) => notice.at(name, None),
            None => notice,
        }
    }

    /// Locates a notice at a planned run's record.
    fn at_run<'n>(&'n self, notice: Notice<'n>, cell: usize, slot: usize) -> Notice<'n> {
        let cell = &self.grid.cells[cell];
        let notice = match cell.row(slot) {
            Some(row) => self.counted.records.runs.keys.locate(notice, row, None),
            None => notice,
        };
        notice.about(self.grid.scope(cell, slot))
    }
}

/// A record's place, tool, model and prompt.
type Whereabouts = (Option<Place>, [Option<String>; 3]);

fn whereabouts(notice: &Notice<'_>) -> Whereabouts {
    let Scope { tool, model, prompt, .. } = &notice.scope;
    let place = notice.path.as_deref().map(|path| Place { path: path.to_owned(), line: notice.line });
    (place, [tool, model, prompt].map(|id| id.as_deref().map(String::from)))
}

/// Whether all that is invalid there is a verdict with an excluded tool as B, which a problem's scope leaves out.
fn against_excluded(benchmark: &Benchmark, counted: &Counted) -> BTreeMap<Whereabouts, bool> {
    let Records { runs, judgments, verdicts, .. } = &counted.records;
    let mut all = BTreeMap::new();
    if benchmark.exclusions.is_empty() || verdicts.keys.len == 0 {
        return all;
    }
    for (keys, b) in [(&verdicts.keys, Some(&verdicts.b)), (&runs.keys, None), (&judgments.keys, None)] {
        for row in (0..keys.len).filter(|&row| !keys.is_valid(row)) {
            let excluded = b.is_some_and(|b| {
                benchmark.exclusions.iter().any(|e| e.covers(b.get(row), keys.model.get(row), keys.prompt.get(row)))
            });
            let notice = keys.locate(Notice::new(Code::InvalidRecord, ""), row, None);
            *all.entry(whereabouts(&notice)).or_insert(true) &= excluded;
        }
    }
    all
}

/// Applies every rule. `found` holds what counting has already noticed.
pub fn assess(benchmark: Benchmark, tables: &Tables, counted: Counted, mut found: Collector) -> Result<Report> {
    let against_excluded = against_excluded(&benchmark, &counted);
    // What is wrong with an excluded run no longer matters, but its secrets are in the tables all the same.
    tables.problems(&mut |notice| {
        let Scope { tool, model, prompt, .. } = &notice.scope;
        let excluded =
            benchmark.exclusions.iter().any(|e| e.covers(tool.as_deref(), model.as_deref(), prompt.as_deref()))
                || (!against_excluded.is_empty() && against_excluded.get(&whereabouts(&notice)) == Some(&true));
        if !excluded || notice.code == Code::Secret {
            found.add(notice);
        }
    })?;
    if counted.grid.cells.is_empty() && !found.blocks(|_| true) {
        return Err(Fatal::new(
            "the plan holds no run",
            "Check that the exclusions leave something, and that the plan's ids are those of the records.",
        ));
    }
    let figures = counted.figures(&benchmark, tables, &mut found)?;
    let case = Case { benchmark: &benchmark, tables, counted: &counted, grid: &counted.grid, figures: &figures };
    metadata::check(&case, &mut found)?;
    prompts::check(&case, &mut found)?;
    fairness::check(&case, &mut found);
    lanes::check(&case, &mut found)?;
    doubts::check(&case, &mut found);
    release::check(&case, &mut found);
    let blocked = found.blocks(|code| benchmark.publishes || !release::concerns(code));
    let claims = claims::rule(&case, !found.blocks(|_| true), &mut found)?;
    release::report_unused(&case, &mut found);

    let findings = found.findings(counted.grid.size());
    let waivers = found.waivers().to_vec();
    let hashes = Hashes::new(&benchmark, &counted.grid);
    let disclosures = disclosures::all(&case, &findings, &waivers);
    let limitations = disclosures::limitations(&case, &findings);
    Ok(Report { benchmark, counted, figures, claims, findings, waivers, hashes, disclosures, limitations, blocked })
}
