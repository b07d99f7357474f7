//! What repeats say about these very prompts, where the only chance is from run to run.

use crate::count::{CellRuns, Grid};
use crate::domain::{Averaging, Field, Measure, Metric, Outcome};
use crate::stats::{Design, Stratified};
use crate::store::Runs;

const FEW: usize = 5;

/// Why a cell's repeats give no run-to-run interval, as the end of "its repeats…". `None` if they do.
pub fn doubt(grid: &Grid, runs: &Runs, cell: &CellRuns) -> Option<&'static str> {
    let (started, latency, cached) =
        (runs.field(Field::StartedAt), runs.field(Field::LatencyMs), runs.field(Field::Cached));
    let (mut same_start, mut same_latency, mut latencies) = (false, 0, foldhash::HashSet::default());
    let mut times = Vec::new();
    for prompt in (0..grid.plan.prompts.len()).take_while(|_| cell.repeats > 1 && !latency.is_absent()) {
        let answers =
            cell.slots(prompt).filter(|&slot| cell.outcomes[slot].is_answer()).filter_map(|slot| cell.row(slot));
        times.clear();
        times.extend(answers.filter_map(|row| Some((latency.float(row)?.to_bits(), started.int(row)))));
        times.sort_unstable();
        for twins in times.windows(2).filter(|pair| pair[0] == pair[1]).take(1) {
            same_start |= twins[0].1.is_some();
            same_latency += 1;
            latencies.insert(twins[0].0);
        }
    }
    // With no start times, rounded latencies may match by chance, but not on nearly every prompt with a value of its own.
    let copied =
        same_start || (10 * same_latency >= 9 * grid.plan.prompts.len() && 2 * latencies.len() > same_latency.max(10));
    if cell.repeats < 2 {
        Some("are fewer than two")
    } else if matches!(grid.plan.averaging, Some(Averaging::WeighBy(_))) {
        Some("are not weighted, as `weigh_by` asks")
    } else if !cached.is_absent() && cell.rows_where(Outcome::was_run).any(|(_, row)| cached.flag(row) == Some(true)) {
        Some("include answers from a cache")
    } else if replayed(grid, runs, cell) > 0 {
        Some("seem to include answers from a cache")
    } else {
        copied.then_some("are copies of each other, times included")
    }
}

/// How many answers are as long as another to their prompt, with its tokens, in a twentieth of its time. Those of a few
/// prompts count as none, since one run may have stalled.
pub fn replayed(grid: &Grid, runs: &Runs, cell: &CellRuns) -> usize {
    let [latency, tokens, cached] = [Field::LatencyMs, Field::Tokens, Field::Cached].map(|field| runs.field(field));
    if cell.repeats < 2 || latency.is_absent() || (tokens.is_absent() && runs.output_bytes.is_absent()) {
        return 0;
    }
    let is_warm = |&(row, _): &(usize, f64)| runs.field(Field::Cold).flag(row) != Some(true);
    let print = |row: usize| (tokens.float(row), runs.output_bytes.int(row));
    let of_prompt = |prompt: usize| {
        let rows = || cell.slots(prompt).filter(|&slot| cell.has_answer(slot)).filter_map(|slot| cell.row(slot));
        let timed = || rows().filter_map(|row| Some((row, latency.float(row)?)));
        let Some((slowest, longest)) = timed().filter(is_warm).max_by(|a, b| a.1.total_cmp(&b.1)) else { return 0 };
        let is_replay = |&(row, took): &(usize, f64)| {
            20.0 * took < longest && print(row) == print(slowest) && cached.flag(row).is_none()
        };
        timed().filter(is_replay).count()
    };
    let replays = Vec::from_iter((0..grid.plan.prompts.len()).map(of_prompt).filter(|&replays| replays > 0));
    if replays.len() >= FEW.max(grid.plan.prompts.len() / 4) { replays.iter().sum() } else { 0 }
}

/// A cell's mean on these `prompts`, given its [`doubt`]; or else why it has none, as the end of "its repeats…".
pub fn mean(
    grid: &Grid,
    cell: &CellRuns,
    doubt: Option<&'static str>,
    metric: &Metric,
    (prompts, design): (&[usize], &Design),
) -> Result<Stratified, &'static str> {
    if let Some(why) = doubt.or((!cell.is_complete()).then_some("are incomplete")) {
        return Err(why);
    }
    let series = grid.series(cell, Measure::Score(metric), prompts);
    Stratified::of_runs(&Vec::from_iter(series.by_prompt()), design.clustered(), metric.scale())
        .ok_or("are of no prompt")
}
