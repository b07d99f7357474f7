//! Writes what counts as tables, for `query` and other engines.

use std::ops::Range;

use super::counted::Counted;
use super::grid::{CellRuns, Grid};
use super::observation::Observation;
use crate::domain::{Amount, Benchmark, Better, CATEGORY, Measure, Plan, Value};
use crate::error::Result;
use crate::store::{Destination, Fill, Kind, Records, Table, TableLayout};

const GROUP_ROWS: usize = 1 << 15;

pub fn export(benchmark: &Benchmark, counted: &Counted, records: &mut Records, to: &Destination) -> Result<()> {
    let Counted { grid, pairings, scoring, .. } = counted;
    let (plan, Records { runs, tables, .. }) = (&grid.plan, records);
    let has_a_column = |amount: &&Amount| {
        Table::Results.position(&amount.name).is_none() && (amount.path.is_some() || grid.amounts.contains(amount))
    };
    let amounts: Vec<&Amount> = benchmark.amounts().filter(has_a_column).collect();
    let by_prompt = |tag: &str| Vec::from_iter(plan.prompts.iter().map(|prompt| prompt.tags.get(tag)));
    let (categories, tags) = (by_prompt(CATEGORY), Vec::from_iter(benchmark.plan.used_tags().map(by_prompt)));
    let tagged = |layout: TableLayout| layout.with(benchmark.plan.used_tags(), Kind::Label);
    let mut write =
        |layout: TableLayout, count: usize, fill: Fill<'_>| tables.write(to, layout, count, GROUP_ROWS, fill);

    // A benchmark with no metric still has one row for each run.
    let results = Blocks::new(grid.cells.iter().map(|cell| cell.repeats), plan, grid.metrics.len().max(1));
    let layout =
        tagged(TableLayout::from(Table::Results).with(amounts.iter().map(|amount| &*amount.name), Kind::Float));
    write(layout, results.rows(), &|range, rows| {
        for (index, of_metric, places) in results.stretches(range) {
            let (cell, metric) = (&grid.cells[index], grid.metrics.get(of_metric));
            let (places, mut columns) = (places.iter(), rows.stretch(places.len()));
            let slots = places.clone().map(|place| place.slot);
            columns.same(Some(grid.tool(cell)));
            columns.same(Some(grid.model(cell)));
            columns.each(places.clone().map(|place| plan.prompts[place.prompt].id.as_str()));
            columns.each(places.clone().map(|place| categories[place.prompt]));
            columns.each(places.clone().map(|place| i64::from(place.repeat)));
            columns.each(slots.clone().map(|slot| cell.outcomes[slot].as_str()));
            columns.same(metric.map(|metric| metric.name.as_str()));
            let score = metric.map(|metric| values(grid, cell, Measure::Score(metric)));
            columns.each(slots.clone().map(|slot| score.as_ref().filter(|_| !cell.outcomes[slot].is_gap())?(slot)));
            for amount in [Amount::LATENCY, Amount::TOKENS] {
                columns.each(slots.clone().map(values(grid, cell, Measure::Amount(amount))));
            }
            columns.each(slots.clone().map(|slot| cell.row(slot).map(|row| runs.keys.id(row))));
            columns.each(slots.clone().map(|slot| scoring.labels.get(&(index, of_metric, slot)).copied()));
            for amount in &amounts {
                columns.each(slots.clone().map(values(grid, cell, Measure::Amount(amount))));
            }
            tags.iter().for_each(|tag| columns.each(places.clone().map(|place| tag[place.prompt])));
        }
    })?;
    let repeats = pairings.sets.iter().map(|set| set.shorter(&grid.cells).repeats);
    let pairs = Blocks::new(repeats, plan, pairings.metrics.len());
    write(tagged(Table::Pairs.into()), pairs.rows(), &|range, rows| {
        for (index, metric, places) in pairs.stretches(range) {
            let set = &pairings.sets[index];
            let (places, mut columns) = (places.iter(), rows.stretch(places.len()));
            columns.same(Some(grid.tool(&grid.cells[set.a])));
            columns.same(Some(grid.tool(&grid.cells[set.b])));
            columns.same(Some(grid.model(&grid.cells[set.a])));
            columns.each(places.clone().map(|place| plan.prompts[place.prompt].id.as_str()));
            columns.each(places.clone().map(|place| categories[place.prompt]));
            columns.each(places.clone().map(|place| i64::from(place.repeat)));
            columns.same(Some(&pairings.metrics[metric]));
            columns.each(places.clone().map(|place| set.outcomes[metric][place.slot].as_str()));
            columns.each(places.clone().map(|place| set.forfeits[place.slot]));
            columns.each(places.clone().map(|place| pairings.label(index, metric, place.slot).map(|it| it.as_str())));
            tags.iter().for_each(|tag| columns.each(places.clone().map(|place| tag[place.prompt])));
        }
    })?;
    write(Table::Cells.into(), grid.cells.len(), &|range, rows| {
        for cell in &grid.cells[range] {
            let baseline = plan.is_baseline(cell.tool, cell.model);
            rows.push(&[grid.tool(cell).into(), grid.model(cell).into(), baseline.into(), cell.is_complete().into()]);
        }
    })?;
    write(Table::Metrics.into(), grid.metrics.len(), &|range, rows| {
        for (metric, index) in grid.metrics[range.clone()].iter().zip(range) {
            let better = if metric.better == Better::Higher { "higher" } else { "lower" };
            rows.push(&[
                Value::Text(&metric.name),
                (index == 0).into(),
                metric.min.into(),
                metric.max.into(),
                better.into(),
            ]);
        }
    })?;
    write(tagged(Table::Prompts.into()), plan.prompts.len(), &|range, rows| {
        let (prompts, mut columns) = (plan.prompts[range.clone()].iter(), rows.stretch(range.len()));
        columns.each(prompts.clone().map(|prompt| prompt.id.as_str()));
        columns.each(categories[range.clone()].iter().copied());
        columns.each(prompts.map(|prompt| prompt.text.as_deref()));
        tags.iter().for_each(|tag| columns.each(tag[range.clone()].iter().copied()));
    })
}

/// [`Grid::value`] for each slot, with the measure looked up once.
fn values<'g>(grid: &'g Grid, cell: &'g CellRuns, measure: Measure<'g>) -> impl Fn(usize) -> Option<f64> + 'g {
    let (observe, of_failure) = (grid.observer(cell, measure), measure.of_failure());
    move |slot| match observe(slot) {
        Observation::Failure => of_failure,
        other => other.value(),
    }
}

/// A run's place in its cell.
struct Place {
    prompt: usize,
    repeat: u32,
    slot: usize,
}

/// The rows of several cells or pair sets in turn: by metric, then prompt, then repeat.
struct Blocks<'p> {
    plan: &'p Plan,
    repeats: Vec<u32>,
    /// The first row of each, and then the number of rows.
    starts: Vec<usize>,
}

impl<'p> Blocks<'p> {
    fn new(repeats: impl Iterator<Item = u32>, plan: &'p Plan, metrics: usize) -> Self {
        let (repeats, mut starts) = (Vec::from_iter(repeats), vec![0]);
        for (index, &repeats) in repeats.iter().enumerate() {
            starts.push(starts[index] + repeats as usize * plan.prompts.len() * metrics);
        }
        Self { plan, repeats, starts }
    }

    fn rows(&self) -> usize {
        self.starts[self.repeats.len()]
    }

    /// Splits rows where the block or the metric changes. Gives those two, and the place of each row.
    fn stretches(&self, mut rows: Range<usize>) -> impl Iterator<Item = (usize, usize, Vec<Place>)> {
        std::iter::from_fn(move || {
            let row = rows.clone().next()?;
            let block = self.starts.partition_point(|&start| start <= row) - 1;
            let (within, repeats) = (row - self.starts[block], self.repeats[block] as usize);
            let runs = repeats * self.plan.prompts.len();
            let (first, count) = (within % runs, rows.len().min(runs - within % runs));
            rows.start += count;
            let place = |run: usize| {
                let (prompt, repeat) = (run / repeats, (run % repeats) as u32 + 1);
                Place { prompt, repeat, slot: self.plan.slot(prompt, repeat) }
            };
            Some((block, within / runs, (first..first + count).map(place).collect()))
        })
    }
}
