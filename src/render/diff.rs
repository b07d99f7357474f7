//! What changed between two builds.

use serde::Serialize;

use super::doc::{Block, Sheet, Text};
use super::number::{self, Digits, NONE};
use super::summary::with_code;
use crate::figures::diff::{Both, CellChange, Change, Diff, Direction, Prompts, WinRate};
use crate::figures::{CellId, Grid};
use crate::text::{count, list};

/// Rows of one table: a comment on a pull request has a limit.
const ROWS: usize = 100;
const IDS: usize = 12;

pub fn json(diff: &Diff) -> String {
    #[derive(Serialize)]
    struct Versioned<'d> {
        format_version: u32,
        #[serde(flatten)]
        diff: &'d Diff,
    }
    super::json::pretty(&Versioned { format_version: super::json::FORMAT_VERSION, diff })
}

/// `grid` is the new build's.
pub fn blocks(diff: &Diff, grid: &Grid) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(2, format!("{}: {}", diff.name, answer(diff)))];
    blocks.extend(diff.simulated.then(|| Block::Banner(Text::strong("Simulated data."))));
    for (side, _) in [("old", diff.publishable.old), ("new", diff.publishable.new)].into_iter().filter(|(_, ok)| !ok) {
        blocks.push(Block::Banner(format!("The {side} build is not publishable, so its figures are a draft.").into()));
    }
    blocks.extend(prompts(&diff.prompts));
    let named = |id: &CellId| format!("{} with {}", id.tool, id.model);
    let gaps = diff.cells.iter().filter(|cell| !(cell.complete.old && cell.complete.new));
    let notes = [
        ("New cells", list(diff.cells_added.iter().map(named), IDS)),
        ("Cells that are gone", list(diff.cells_removed.iter().map(named), IDS)),
        ("Not compared, for gaps in their runs", list(gaps.map(|cell| named(&cell.id)), IDS)),
        ("Metrics not compared, as they came, went or changed scale", list(&diff.metrics_not_compared, IDS)),
    ];
    let notes = notes.into_iter().filter(|(_, items)| !items.is_empty());
    blocks.push(Block::List(notes.map(|(what, items)| format!("{what}: {items}.").into()).collect()));
    let mut section = |title: &str, mut sheet: Sheet| {
        if sheet.rows.len() > ROWS {
            let rest = count(sheet.rows.split_off(ROWS).len(), "more row");
            sheet.note(with_code(&format!("`--format json` has {rest}.")));
        }
        if !sheet.rows.is_empty() {
            blocks.extend([Block::Heading(3, title.to_owned()), Block::Table(sheet)]);
        }
    };
    for metric in &grid.metrics {
        section(&metric.name, scores(diff, &metric.name, Digits::new(metric, &grid.plan)));
    }
    section("Win rates", win_rates(diff));
    section("Failures, latency and tokens", usage(diff));
    section("Prompts that flipped", flips(diff));
    let mut settings = Sheet::new(3, ["Setting", "Old", "New"]);
    for setting in &diff.settings {
        let [old, new] = [&setting.value.old, &setting.value.new].map(|value| value.as_deref().unwrap_or(NONE));
        settings.row([&*setting.name, old, new]);
    }
    section("Settings that changed", settings);
    blocks
}

fn answer(diff: &Diff) -> String {
    let changes = || diff.cells.iter().flat_map(|cell| &cell.metrics);
    let established = |direction| changes().filter(|change| change.established == Some(direction)).count();
    let scores = match (established(Direction::Worse), established(Direction::Better)) {
        _ if changes().next().is_none() => "no score was compared".to_owned(),
        (0, 0) => "no change in score is established".to_owned(),
        (drops, gains) => format!("{} and {} established", count(drops, "drop"), count(gains, "gain")),
    };
    match diff.win_rates.iter().filter(|rate| is_established(rate)).count() {
        0 => scores,
        moved => format!("{scores}; {} changed", count(moved, "win rate")),
    }
}

fn is_established(rate: &WinRate) -> bool {
    rate.change.as_ref().is_some_and(|change| change.established.is_some())
}

fn prompts(prompts: &Prompts) -> Option<Block> {
    let kinds = [("added", &prompts.added), ("removed", &prompts.removed), ("reworded", &prompts.reworded)];
    let kinds = kinds.into_iter().filter(|(_, ids)| !ids.is_empty());
    let how = list(kinds.map(|(kind, ids)| format!("{} {kind} ({})", ids.len(), list(ids, 5))), 3);
    let outcome = match (prompts.common, prompts.compared) {
        (0, _) => "They have none in common.".to_owned(),
        (common, 0) => format!("Pass `--common-prompts` to compare the {} in both.", count(common, "prompt")),
        (common, _) => format!("Every figure here is for the {} in both.", count(common, "prompt")),
    };
    let text = Text::strong("The prompt sets differ:").then(format!(" {how}. ")).then(with_code(&outcome));
    (!prompts.same).then_some(Block::Banner(text))
}

fn scores(diff: &Diff, metric: &str, digits: Digits) -> Sheet {
    let header = format!("Change ({} interval)", number::level(diff.confidence));
    let mut sheet = Sheet::new(5, ["Model", "Tool", "Old", "New", &header, "n"]);
    let of_metric = |cell: &'_ CellChange| cell.metrics.iter().position(|change| change.metric == metric);
    let mut rows: Vec<(&CellId, &Change)> =
        diff.cells.iter().filter_map(|cell| Some((&cell.id, &cell.metrics[of_metric(cell)?]))).collect();
    // A drop is never among the rows that are cut.
    rows.sort_by_key(|(_, change)| change.established != Some(Direction::Worse));
    for (id, change) in rows {
        let figures = [change.difference, change.interval.low, change.interval.high];
        let verdict = verdict(change.established, figures.map(|value| digits.difference(value)));
        let before = [id.model.clone(), id.tool.clone(), digits.score(change.mean.old), digits.score(change.mean.new)];
        sheet.row(before.map(Text::from).into_iter().chain([verdict, diff.prompts.compared.to_string().into()]));
    }
    sheet
}

fn win_rates(diff: &Diff) -> Sheet {
    let header = format!("Change in points ({} interval)", number::level(diff.confidence));
    let mut sheet = Sheet::new(7, ["Model", "Tool", "Against", "Judged on", "Old", "New", &header, "n"]);
    let points =
        |share: f64| format!("{}{}", if share > 1e-12 { "+" } else { "" }, number::fixed(100.0 * share, 1, &[0.0]));
    let mut rates = Vec::from_iter(&diff.win_rates);
    rates.sort_by_key(|rate| !is_established(rate));
    for WinRate { a, b, metric, judged, rate, change } in rates {
        let why_not = match (judged.old, judged.new) {
            (false, _) => "only in the new build",
            (_, false) => "only in the old build",
            _ => "not compared, for gaps",
        };
        let prompts = change.as_ref().map_or(NONE.to_owned(), |_| diff.prompts.compared.to_string());
        let verdict = change.as_ref().map_or(why_not.into(), |change| {
            verdict(change.established, [change.difference, change.interval.low, change.interval.high].map(points))
        });
        let [old, new] = [rate.old, rate.new].map(|rate| rate.map_or(NONE.to_owned(), number::percent));
        let before = [&a.model, &a.tool, &b.tool, metric, &old, &new].map(|text| Text::from(text.as_str()));
        sheet.row(before.into_iter().chain([verdict, prompts.into()]));
    }
    sheet.note(
        "One tool's loss is the other's gain, so no change here is a regression. Each build's report has the counts.",
    );
    sheet
}

fn verdict(established: Option<Direction>, [difference, low, high]: [String; 3]) -> Text {
    match established {
        Some(direction) => {
            let word = if direction == Direction::Better { "better" } else { "worse" };
            Text::strong(format!("{word}, {difference}")).then(format!(" ({low} to {high})"))
        }
        None => format!("not established ({difference}; {low} to {high})").into(),
    }
}

fn usage(diff: &Diff) -> Sheet {
    let mut sheet = Sheet::new(2, ["Model", "Tool", "Failed runs", "Median latency", "Median tokens"]);
    let moved = |values: Both<Option<f64>>, show: fn(f64) -> String| match [values.old, values.new] {
        [None, None] => NONE.to_owned(),
        both => both.map(|value| value.map_or(NONE.to_owned(), show)).join(" → "),
    };
    for cell in &diff.cells {
        let figures = [
            moved(cell.failure_rate, number::percent),
            moved(cell.latency_ms, number::duration),
            moved(cell.tokens, number::whole),
        ];
        if figures.iter().any(|figure| figure != NONE) {
            sheet.row([cell.id.model.clone(), cell.id.tool.clone()].into_iter().chain(figures));
        }
    }
    sheet.note("These are as measured, and are not tested.");
    sheet.without_empty(NONE)
}

fn flips(diff: &Diff) -> Sheet {
    let mut sheet = Sheet::new(4, ["Model", "Tool", "Got worse", "Got better"]);
    for cell in diff.cells.iter().filter(|cell| !cell.flipped.is_empty()) {
        let [worse, better] = [Direction::Worse, Direction::Better].map(|direction| {
            let ids =
                list(cell.flipped.iter().filter(|flip| flip.direction == direction).map(|flip| &flip.prompt_id), IDS);
            if ids.is_empty() { NONE.to_owned() } else { ids }
        });
        sheet.row([cell.id.model.clone(), cell.id.tool.clone(), worse, better]);
    }
    sheet
}
