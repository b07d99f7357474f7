//! What a judge should see: answers with nothing to tell their tools apart, and the key to them.

mod files;
mod ids;
mod packet;
mod prompt;
mod reveal;
mod sample;
mod sheet;

use std::collections::{BTreeMap, BTreeSet};

pub use files::{folder, write};

use crate::count::{Coverage, Shown};
use crate::domain::{Outcome, PacketTarget};
use crate::error::Result;
use crate::finding::{Collector, Finding};
use crate::gate::Report;
use crate::store::{Answer, Records};
use packet::PacketShape;
use sample::{Showing, draw};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// JSON, for a script of your own
    Packets,
    /// A ready prompt for each, with a JSON Schema for the reply
    Prompts,
    /// A sheet for a person to fill in
    Csv,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub seed: u64,
    pub both_orders: bool,
    pub only_unjudged: bool,
    pub sample: Option<usize>,
    pub format: Format,
}

/// What one judge is handed.
pub struct Handout<'j> {
    /// `None` for whoever counts.
    pub judge: Option<&'j str>,
    pub runs: Lines,
    pub pairs: Lines,
}

#[derive(Default)]
pub struct Lines {
    header: String,
    /// By the packet's id. The ids are hashes, so this order is a shuffle.
    pub by_id: BTreeMap<String, String>,
}

pub struct Packets<'j> {
    pub handouts: Vec<Handout<'j>>,
    pub key: BTreeMap<String, PacketTarget>,
    /// The hashes of the answers that give their lane away, where many do.
    pub revealing: BTreeSet<String>,
    pub findings: Vec<Finding>,
    /// What the judge will not see, and why.
    pub omissions: Vec<String>,
}

pub fn packets<'j>(
    report: &Report,
    records: &Records,
    judges: &[Option<&'j str>],
    options: Options,
) -> Result<Packets<'j>> {
    let (grid, settings) = (report.grid(), &report.benchmark.judge);
    let mut answers: BTreeMap<usize, Answer> = BTreeMap::new();
    let rows = grid.cells.iter().flat_map(|cell| cell.answers()).map(|(_, row)| row).collect();
    records.tables.each_answer(&records.runs, rows, &mut |row, answer| _ = answers.insert(row, answer.clone()))?;
    let shape = PacketShape::new(report, records, &answers);
    let mut found = Collector::new(&report.benchmark.waivers);
    let revealed = reveal::check(report, records, &shape, &answers, &mut found);
    let hasher = Shown::new(&report.benchmark);
    let hash = |(slot, row): (usize, usize)| Some(hasher.hash(grid.plan.run_at(slot).0, answers.get(&row)?));
    let mut packets = Packets {
        revealing: revealed.into_iter().filter_map(hash).collect(),
        handouts: Vec::new(),
        key: BTreeMap::new(),
        findings: found.findings(grid.size()),
        omissions: shape.omissions(),
    };
    for &judge in judges {
        let in_template = match options.format {
            Format::Prompts => true,
            // A script may fill in the template itself.
            Format::Packets => settings.template.is_some() && !judge.is_some_and(|judge| settings.is_reference(judge)),
            Format::Csv => false,
        };
        let mut handout = Handout { judge, runs: Lines::default(), pairs: Lines::default() };
        let drawn =
            [single_runs(report, judge, options), pairs(report, judge, options)].map(|all| match options.sample {
                Some(size) => sample::take(grid, all, size, options.seed),
                None => all,
            });
        for (cells, slot) in drawn.into_iter().flatten() {
            let shown: Vec<&Answer> =
                cells.iter().filter_map(|&cell| answers.get(&grid.cells[cell].row(slot)?)).collect();
            let (prompt, repeat) = grid.plan.run_at(slot);
            let hashes = shown.iter().map(|answer| hasher.hash(prompt, answer));
            let mut target = PacketTarget {
                model: grid.model(&grid.cells[cells[0]]).to_owned(),
                prompt_id: prompt.id.clone(),
                repeat,
                tools: cells.iter().map(|&cell| grid.tool(&grid.cells[cell]).to_owned()).collect(),
                answers: hashes.map(|hash| if in_template { hasher.in_template(&hash) } else { hash }).collect(),
                evidence: Vec::new(),
                revealed: false,
            };
            // The letter keeps a spreadsheet from taking an id for a number.
            let id = format!("p{}", &draw(options.seed, &target)[..15]);
            // It is no part of the id, which a seed must give again in every release.
            target.evidence = shape.field_names();
            let packet = shape.packet(&id, grid.cells[cells[0]].model, slot, &shown);
            let lines = if packet.is_pair() { &mut handout.pairs } else { &mut handout.runs };
            let line;
            (lines.header, line) = match options.format {
                Format::Packets => (String::new(), packet.line()),
                Format::Prompts => (String::new(), prompt::line(&packet, settings.template.as_deref())),
                Format::Csv => sheet::header_and_row(&packet),
            };
            lines.by_id.insert(id.clone(), line);
            packets.key.insert(id, target);
        }
        packets.handouts.push(handout);
    }
    Ok(packets)
}

fn single_runs(report: &Report, judge: Option<&str>, options: Options) -> Vec<Showing> {
    let (grid, scoring) = (report.grid(), &report.counted.scoring);
    let is_due = |cell: usize, slot: usize| match judge {
        _ if !options.only_unjudged => true,
        Some(judge) if scoring.work.contains_key(judge) || !is_declared(report, judge) => {
            scoring.work_of(judge, cell, slot) != Coverage::Judged
        }
        Some(judge) if report.benchmark.judge.verdicts_by.as_deref() == Some(judge) => false,
        _ => grid.cells[cell].outcomes[slot] == Outcome::Unjudged,
    };
    let cells = if grid.metrics.is_empty() { &[][..] } else { &grid.cells };
    let answered =
        cells.iter().enumerate().flat_map(|(index, cell)| cell.answers().map(move |(slot, _)| (index, slot)));
    answered.filter(|&(cell, slot)| is_due(cell, slot)).map(|(cell, slot)| (vec![cell], slot)).collect()
}

/// Whether the config says that the judge counts, for scores or for verdicts.
fn is_declared(report: &Report, judge: &str) -> bool {
    let settings = &report.benchmark.judge;
    settings.panel.iter().chain(&settings.name).chain(&settings.verdicts_by).any(|name| name == judge)
}

fn pairs(report: &Report, judge: Option<&str>, options: Options) -> Vec<Showing> {
    let (grid, pairings, settings) = (report.grid(), &report.counted.pairings, &report.benchmark.judge);
    let is_reference = judge.is_some_and(|judge| settings.is_reference(judge));
    let both_orders = options.both_orders || (settings.both_orders && !is_reference);
    // One verdict makes every pair due. So where none is, only a plain call for all the packets offers them.
    let is_narrowed =
        options.format != Format::Packets || options.sample.is_some() || (judge.is_some() && options.only_unjudged);
    let scores_only = judge
        .is_some_and(|judge| is_declared(report, judge) && !pairings.jury.has(judge) && settings.verdicts_by.is_some());
    let sets: Vec<(usize, usize)> = match pairings.sets.is_empty() {
        _ if scores_only => Vec::new(),
        true if grid.plan.tools.len() < 2 || (is_narrowed && !grid.metrics.is_empty()) => Vec::new(),
        true => grid.plan.compared_cells().concat(),
        false => pairings.sets.iter().map(|set| (set.a, set.b)).collect(),
    };
    let judge = judge.or(pairings.judge.as_deref());
    let mut subjects = Vec::new();
    for (set, &(a, b)) in sets.iter().enumerate() {
        let cells = [a, b].map(|cell| &grid.cells[cell]);
        let name = (grid.tool(cells[0]), grid.tool(cells[1]), grid.model(cells[0]));
        let mut slots: Vec<usize> = cells[0]
            .all_slots()
            .filter(|&slot| cells.iter().all(|cell| cell.outcomes.get(slot).is_some_and(|it| it.is_answer())))
            .collect();
        // Alternating along this order balances A and B overall, in each category and in each prompt.
        slots.sort_by_cached_key(|&slot| {
            let (prompt, repeat) = grid.plan.run_at(slot);
            (
                prompt.category(),
                draw(options.seed, &(name, &prompt.id)),
                draw(options.seed, &(name, &prompt.id, repeat)),
            )
        });
        let start = usize::from(draw(options.seed, &name).as_str() < "8");
        for (slot, turn) in slots.into_iter().zip(start..) {
            let judged = match judge {
                Some(judge) if options.only_unjudged && !pairings.sets.is_empty() => {
                    pairings.judged_orders(judge, set, slot)
                }
                _ => [None; 2],
            };
            // A reply that could not be read is asked for again in the order that it had.
            let due = |order: usize| match (judged[order], judged[1 - order]) {
                (Some(complete), _) => !complete,
                (None, other) => both_orders || (other.is_none() && order == turn % 2),
            };
            subjects.extend(
                [vec![a, b], vec![b, a]]
                    .into_iter()
                    .enumerate()
                    .filter(|(order, _)| due(*order))
                    .map(|(_, cells)| (cells, slot)),
            );
        }
    }
    subjects
}
