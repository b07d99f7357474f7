//! Applies every rule, and decides whether the figures may be published.

use std::ops::Deref;

use super::case::Case;
use super::claims::{self, Ruling};
use super::disclosures::{self, Disclosure};
use super::hashes::Hashes;
use super::{
    amounts, blanks, cautions, copied_judge, doubts, failures, inverted, leftovers, namesakes, reading, release, rules,
    running, scales, scorers, shares, swings, time_limits, timers, totals, unserved,
};
use crate::count::{Counted, Grid, NoGap};
use crate::domain::{Benchmark, Plan};
use crate::error::{Fatal, Result};
use crate::figures::Figures;
use crate::finding::{Code, Collector, Finding, Notice, WaiverUse};
use crate::secret::mask_private;
use crate::store::Records;

/// All that follows from a benchmark's records, but not the records themselves. Unless it is [`Publishable`], its
/// figures may be shown only as a draft.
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
    /// `None` if the grid has a gap or a rule is broken.
    clearance: Option<NoGap>,
}

/// A report whose grid has no gap, and which breaks no rule. Only this can be written into a README.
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
        self.clearance.map(|_| Publishable(self))
    }

    /// Whether the answer is yes: the data is publishable, and nothing else is an error either.
    pub fn passes(&self) -> bool {
        self.clearance.is_some() && !self.findings.iter().any(Finding::blocks)
    }

    /// Whether it is a leaderboard: of models with one tool, or of tools that were only judged against one opponent.
    pub fn is_ranking(&self) -> bool {
        let by_win_rate = self.grid().metrics.is_empty() && self.figures.cells.iter().any(|cell| cell.rank.is_some());
        self.plan().is_leaderboard() || by_win_rate
    }

    /// The cells in the order in which they are shown: that of the plan, or on a leaderboard, the best first.
    pub fn standings(&self) -> Vec<usize> {
        if self.is_ranking() { self.by_merit() } else { Vec::from_iter(0..self.figures.cells.len()) }
    }

    /// The cells, with the best first among those that compete.
    pub fn by_merit(&self) -> Vec<usize> {
        let mut cells = Vec::from_iter(0..self.figures.cells.len());
        for rivals in self.plan().rivals() {
            cells[rivals].sort_by(|&a, &b| self.merit(b).total_cmp(&self.merit(a)));
        }
        cells
    }

    /// Higher for a better cell. A draft has no ranks, but its complete cells have means.
    pub fn merit(&self, cell: usize) -> f64 {
        let cell = &self.figures.cells[cell];
        let mean = || {
            let metric = self.grid().metrics.first()?;
            Some(cell.whole().scores.get(&metric.name)?.estimate?.mean * (metric.best() - metric.worst()).signum())
        };
        cell.rank.map(|rank| -(rank.place as f64)).or_else(mean).unwrap_or(f64::NEG_INFINITY)
    }

    pub fn grid(&self) -> &Grid {
        &self.counted.grid
    }

    pub fn plan(&self) -> &Plan {
        &self.counted.grid.plan
    }
}

/// `found` holds what counting has already noticed.
pub fn assess(benchmark: Benchmark, records: &Records, counted: Counted, mut found: Collector) -> Result<Report> {
    reading::check_reading(&benchmark, &counted.grid, records, &mut found)?;
    if counted.grid.cells.is_empty() && !found.blocks(|_| true) {
        return Err(Fatal::new(
            "the plan holds no run",
            "Check that the exclusions leave something, and that the plan's ids are those of the records.",
        ));
    }
    let figures = Figures::new(&benchmark, &counted, records, &mut found)?;
    let case = Case { benchmark: &benchmark, records, counted: &counted, grid: &counted.grid, figures: &figures };
    rules::check(&case, &mut found)?;
    failures::check(&case, &mut found);
    time_limits::check(&case, &mut found);
    timers::check(&case, &mut found)?;
    amounts::check(&case, &mut found);
    unserved::check(&case, &mut found)?;
    namesakes::check(&case, &mut found);
    blanks::check(&case, &mut found)?;
    leftovers::check(&case, &mut found);
    scales::check(&case, &mut found);
    scorers::check(&case, &mut found)?;
    shares::check(&case, &mut found);
    totals::check(&case, &mut found);
    running::check(&case, &mut found);
    swings::check(&case, &mut found);
    doubts::check(&case, &mut found);
    inverted::check(&case, &mut found);
    copied_judge::check(&case, &mut found);
    release::check(&case, &mut found);
    let no_gap = counted.no_gap();
    let breaks_a_rule = |found: &Collector| found.blocks(|code| benchmark.publishes || !release::concerns(code));
    // Every gap is reported where it is found. Should one ever not be, the user must still be told.
    if no_gap.is_none() && !breaks_a_rule(&found) {
        found.add(
            Notice::new(Code::InvalidRecord, "some planned runs or pairs have no usable record")
                .remedy("`bench-report query todo` lists them."),
        );
    }
    let clearance = if breaks_a_rule(&found) { None } else { no_gap };
    let mut claims = claims::rule(&case, !found.blocks(|_| true), &mut found)?;
    release::report_unused(&case, &mut found);

    let mut findings = found.findings(counted.grid.size());
    if benchmark.rules.iter().any(|rule| rule.no_private_details) {
        findings.iter_mut().for_each(|finding| finding.message = mask_private(&finding.message));
    }
    for ruling in &mut claims {
        ruling.cautions =
            cautions::of_claim(&case, &findings, &ruling.claim).iter().map(|text| Disclosure::caution(text)).collect();
        ruling.cautions.extend(Disclosure::untagged(&counted.grid.plan, ruling.claim.slice.tag()));
    }
    let waivers = found.waivers().to_vec();
    let hashes = Hashes::new(&benchmark, &counted.grid);
    let disclosures = disclosures::all(&case, &findings, &waivers);
    let limitations = disclosures::limitations(&case, &findings);
    Ok(Report { benchmark, counted, figures, claims, findings, waivers, hashes, disclosures, limitations, clearance })
}
