//! Each cell over several builds, on the prompts that all of them have.

use foldhash::HashMap;
use serde::Serialize;

use super::between::{self, Prompts};
use super::builds::{Both, Build, Setting};
use super::settings;
use super::usage::{CellOver, Taken};
use crate::count::Subset;
use crate::domain::{Amount, Metric, Slice};
use crate::figures::cells::CellId;
use crate::figures::named::Named;
use crate::stats::{Confidence, Design, Estimate};

/// What becomes of the figures of a build that is not publishable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drafts {
    Shown,
    Withheld,
}

/// The metrics, the level and the way of averaging are the last build's.
#[derive(Serialize)]
pub struct Trend {
    pub name: String,
    pub simulated: bool,
    pub confidence: Confidence,
    /// How many every build has, with one text. Every figure is for those alone.
    pub prompts: usize,
    pub clusters: Option<usize>,
    pub builds: Vec<Stage>,
    pub cells: Vec<Course>,
    #[serde(skip)]
    pub metrics: Vec<Metric>,
    #[serde(skip)]
    pub amounts: Vec<Amount>,
}

#[derive(Serialize)]
pub struct Stage {
    pub label: String,
    pub publishable: bool,
    /// Against the build before, as are the settings.
    pub prompts: Option<Prompts>,
    pub settings: Vec<Setting>,
}

#[derive(Serialize)]
pub struct Course {
    #[serde(flatten)]
    pub id: CellId,
    /// One for each build.
    pub points: Vec<Point>,
}

#[derive(Default, Serialize)]
pub struct Point {
    pub build: String,
    /// Why it has no score: "not run", "excluded", "incomplete" or "not publishable".
    pub gap: Option<&'static str>,
    /// Which of the prompts' text, the rubric, the judge, the model's version and the rule for timeouts differ from the cell's last build.
    pub changed: Vec<&'static str>,
    pub repeats: Option<u32>,
    pub metrics: Named<Mean>,
    pub error_rate: Option<f64>,
    pub timeout_rate: Option<f64>,
    pub measures: Named<Taken>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Mean {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Trend {
    /// `None` when no prompt is in every build.
    pub fn new(builds: &[(&str, Build<'_>)], drafts: Drafts) -> Option<Self> {
        let (_, last) = *builds.last()?;
        let shared = shared_prompts(builds)?;
        let design = Subset::new(&last.counted.grid.plan, Slice::All, shared.last()?.clone()).design;
        let places = Vec::from_iter(builds.iter().map(|(_, build)| -> HashMap<&CellId, usize> {
            build.figures.cells.iter().map(|cell| &cell.id).zip(0..).collect()
        }));
        let stage = |(index, &(label, new)): (usize, &(&str, Build<'_>))| {
            let mut stage =
                Stage { label: label.to_owned(), publishable: new.publishable, prompts: None, settings: Vec::new() };
            if let Some(before) = index.checked_sub(1) {
                let both = Both { old: builds[before].1, new };
                let cells =
                    places[index].iter().filter_map(|(id, &new)| Some(Both { old: *places[before].get(id)?, new }));
                stage.prompts = Some(between::prompts(both.map(|build| &build.counted.grid), true).0);
                stage.settings = settings::changed(both, &Vec::from_iter(cells));
            }
            stage
        };
        let mut trend = Self {
            name: last.benchmark.name.clone(),
            simulated: builds.iter().any(|(_, build)| build.benchmark.simulated),
            confidence: last.benchmark.confidence,
            prompts: shared[0].len(),
            clusters: design.clusters(),
            builds: builds.iter().enumerate().map(stage).collect(),
            cells: Vec::new(),
            metrics: last.counted.grid.metrics.clone(),
            amounts: between::amounts(builds.iter().rev().map(|(_, build)| &build.counted.grid)),
        };
        for id in cell_ids(builds) {
            let (mut points, mut before) = (Vec::new(), None);
            for ((&(label, build), places), prompts) in builds.iter().zip(&places).zip(&shared) {
                let part = places.get(id).map(|&cell| CellOver { build, cell, prompts });
                let point = match part {
                    None if build
                        .benchmark
                        .exclusions
                        .iter()
                        .any(|it| it.covers(Some(&id.tool), Some(&id.model), None)) =>
                    {
                        Point { gap: Some("excluded"), ..Point::default() }
                    }
                    None => Point { gap: Some("not run"), ..Point::default() },
                    Some(_) if !build.publishable && drafts == Drafts::Withheld => {
                        Point { gap: Some("not publishable"), ..Point::default() }
                    }
                    Some(part) => trend.point(part, &design),
                };
                let parts = before.zip(part).map(|(old, new)| Both { old, new });
                let changed = parts
                    .map(|it| settings::unlike(it.map(|part| part.build), it.map(|part| part.cell)))
                    .unwrap_or_default();
                points.push(Point { build: label.to_owned(), changed, ..point });
                before = part.or(before);
            }
            trend.cells.push(Course { id: id.clone(), points });
        }
        Some(trend)
    }

    fn point(&self, part: CellOver<'_>, design: &Design) -> Point {
        let mean = |metric: &Metric| {
            let Estimate { mean, low, high, .. } =
                design.estimate(&part.scores(metric)?.even, metric.scale(), self.confidence)?;
            Some((metric.name.clone(), Mean { mean, low, high }))
        };
        let taken = |amount: &Amount| Some((amount.name.to_string(), part.taken(amount, design, self.confidence)?));
        Point {
            gap: (!part.figures().complete).then_some("incomplete"),
            repeats: Some(part.figures().repeats),
            metrics: Named(self.metrics.iter().filter_map(mean).collect()),
            error_rate: part.error_rate(),
            timeout_rate: part.timeout_rate(),
            measures: Named(self.amounts.iter().filter_map(taken).collect()),
            ..Point::default()
        }
    }
}

/// For each build, its indices of the prompts that all have, in one order.
fn shared_prompts(builds: &[(&str, Build<'_>)]) -> Option<Vec<Vec<usize>>> {
    let plans = Vec::from_iter(builds.iter().map(|(_, build)| &build.counted.grid.plan.prompts));
    let places = Vec::from_iter(
        plans.iter().map(|prompts| -> HashMap<&String, usize> { prompts.iter().map(|it| &it.id).zip(0..).collect() }),
    );
    let mut shared = vec![Vec::new(); builds.len()];
    for prompt in *plans.last()? {
        let found: Option<Vec<usize>> = places.iter().map(|places| places.get(&prompt.id).copied()).collect();
        let Some(found) = found else { continue };
        let texts = Vec::from_iter(plans.iter().zip(&found).filter_map(|(prompts, &at)| prompts[at].text.as_ref()));
        if texts.windows(2).all(|pair| pair[0].lines().eq(pair[1].lines())) {
            shared.iter_mut().zip(found).for_each(|(indices, at)| indices.push(at));
        }
    }
    (!shared[0].is_empty()).then_some(shared)
}

/// The last build's cells and then those that are gone, with each model's together.
fn cell_ids<'b>(builds: &[(&str, Build<'b>)]) -> Vec<&'b CellId> {
    let (mut seen, mut models) = (foldhash::HashSet::default(), HashMap::default());
    let all = builds.iter().rev().flat_map(|(_, build)| &build.figures.cells).map(|cell| &cell.id);
    let mut ids = Vec::from_iter(all.filter(|id| seen.insert(*id)));
    for (place, &id) in ids.iter().enumerate() {
        models.entry(&id.model).or_insert(place);
    }
    ids.sort_by_key(|id| models[&id.model]);
    ids
}
