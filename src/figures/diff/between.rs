//! Lines two builds up: their prompts, cells and metrics.

use std::collections::BTreeSet;

use serde::Serialize;

use super::builds::{Both, Build, Setting};
use super::cells::{self, CellChange};
use super::settings;
use super::verdict::{Gate, Verdict};
use super::win_rates::{self, WinRate};
use crate::count::{Grid, Subset};
use crate::domain::{Amount, Slice};
use crate::figures::cells::{CellFigures, CellId};
use crate::stats::Confidence;

#[derive(Serialize)]
pub struct Diff {
    pub name: String,
    pub simulated: bool,
    pub publishable: Both<bool>,
    pub confidence: Confidence,
    /// Whether any drop in a score is established: for prompts like these, unless the gate asks about these very ones.
    pub regression: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub prompts: Prompts,
    /// Of the compared prompts. Both builds are averaged as the new one is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    pub cells: Vec<CellChange>,
    pub win_rates: Vec<WinRate>,
    pub cells_added: Vec<CellId>,
    pub cells_removed: Vec<CellId>,
    /// Those that only one build has, or whose scale changed.
    pub metrics_not_compared: Vec<String>,
    pub settings: Vec<Setting>,
    /// Those changes that may move a score though the tool stayed the same.
    pub changed: BTreeSet<&'static str>,
    /// Those that either build records.
    #[serde(skip)]
    pub amounts: Vec<Amount>,
}

#[derive(Serialize)]
pub struct Prompts {
    pub same: bool,
    pub common: usize,
    /// Zero when the sets differ and the common ones were not asked for.
    pub compared: usize,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The same id with another text, which is another question.
    pub reworded: Vec<String>,
}

/// `common` allows builds with different prompts to be compared on those that they share.
pub fn between(builds: Both<Build<'_>>, common: bool, gate: Gate) -> Diff {
    let grids = builds.map(|build| &build.counted.grid);
    let (prompts, shared) = prompts(grids, common);
    let index = builds.map(|build| -> foldhash::HashMap<&CellId, usize> {
        build.figures.cells.iter().map(|cell| &cell.id).zip(0..).collect()
    });
    let only = |cells: &[CellFigures], other: &foldhash::HashMap<&CellId, usize>| {
        cells.iter().map(|cell| cell.id.clone()).filter(|id| !other.contains_key(id)).collect()
    };
    let mut metrics = Vec::from_iter(&grids.new.metrics);
    metrics.retain(|ours| builds.old.metric(ours).is_some());
    let mut left_out: BTreeSet<&String> = grids.old.metrics.iter().chain(&grids.new.metrics).map(|m| &m.name).collect();
    left_out.retain(|name| !metrics.iter().any(|metric| metric.name == **name));

    let pairs: Vec<Both<usize>> = (builds.new.figures.cells.iter().enumerate())
        .filter_map(|(new, cell)| Some(Both { old: *index.old.get(&cell.id)?, new }))
        .collect();
    let amounts = amounts([grids.new, grids.old]);
    let cells = cells::changes(builds, if prompts.compared > 0 { &pairs } else { &[] }, &shared, &metrics, &amounts);
    // A harness may declare the groups itself, under a config that names none.
    let is_of_harness = builds.new.benchmark.environment.iter().any(|fact| fact.name == "Harness");
    let is_grouped = grids.new.plan.averaging.is_some() && !is_of_harness;
    let headline = grids.old.metrics.first().map(|metric| &*metric.name);
    Diff {
        name: builds.new.benchmark.name.clone(),
        simulated: builds.old.benchmark.simulated || builds.new.benchmark.simulated,
        publishable: builds.map(|build| build.publishable),
        confidence: builds.new.benchmark.confidence,
        regression: cells.iter().flat_map(|cell| &cell.metrics).any(|change| gate.finds_a_drop(change)),
        verdict: gate.decide(&cells, headline, is_grouped),
        win_rates: if prompts.compared > 0 { win_rates::all(builds, &shared) } else { Vec::new() },
        prompts,
        clusters: Subset::new(&grids.new.plan, Slice::All, shared.new).design.clusters(),
        cells,
        cells_added: only(&builds.new.figures.cells, &index.old),
        cells_removed: only(&builds.old.figures.cells, &index.new),
        metrics_not_compared: left_out.into_iter().cloned().collect(),
        settings: settings::changed(builds, &pairs),
        changed: pairs.iter().flat_map(|&cell| settings::unlike(builds, cell)).collect(),
        amounts,
    }
}

/// Each amount that some grid records, as the first to have it defines it.
pub(super) fn amounts<'g>(grids: impl IntoIterator<Item = &'g Grid>) -> Vec<Amount> {
    let mut seen = BTreeSet::new();
    grids.into_iter().flat_map(|grid| &grid.amounts).filter(|amount| seen.insert(&amount.name)).cloned().collect()
}

/// How the sets differ, and the indices of the prompts that both have.
pub(super) fn prompts(grids: Both<&Grid>, common: bool) -> (Prompts, Both<Vec<usize>>) {
    let (before, after) = (&grids.old.plan.prompts, &grids.new.plan.prompts);
    let mut unmatched: foldhash::HashMap<&String, usize> = before.iter().map(|prompt| &prompt.id).zip(0..).collect();
    let (mut added, mut reworded, mut shared) = (Vec::new(), Vec::new(), Both { old: Vec::new(), new: Vec::new() });
    for (new, prompt) in after.iter().enumerate() {
        let differs = |old: usize| {
            before[old].text.as_ref().zip(prompt.text.as_ref()).is_some_and(|(a, b)| !a.lines().eq(b.lines()))
        };
        match unmatched.remove(&prompt.id) {
            None => added.push(prompt.id.clone()),
            Some(old) if differs(old) => reworded.push(prompt.id.clone()),
            Some(old) => {
                shared.old.push(old);
                shared.new.push(new);
            }
        }
    }
    let removed: Vec<String> = before.iter().map(|p| &p.id).filter(|id| unmatched.contains_key(id)).cloned().collect();
    let same = added.is_empty() && removed.is_empty() && reworded.is_empty();
    let compared = if same || common { shared.new.len() } else { 0 };
    (Prompts { same, common: shared.new.len(), compared, added, removed, reworded }, shared)
}
