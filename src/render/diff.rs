//! What changed between two builds.

use serde::Serialize;

use super::caveats;
use super::doc::Block;
use super::number::{self, Digits, NONE};
use super::sheet::{Heading, Sheet, SheetBuilder};
use super::summary::with_code;
use super::text::Text;
use crate::count::Grid;
use crate::domain::{Amount, Over};
use crate::error::Fatal;
use crate::figures::CellId;
use crate::figures::diff::{
    Both, CellChange, Change, Diff, Direction, Doubt, Moved, Prompts, Setting, Shift, Taken, WinRate,
};
use crate::gate::Report;
use crate::text::{capitalised, count, list};

/// Rows of one table: a comment on a pull request has a limit.
const ROWS: usize = 100;
const IDS: usize = 12;
/// The share by which a total must move to be among the changes. No total is ever quite the same twice.
const NOTABLE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    All,
    Changed,
}

pub fn json(diff: &Diff, reports: Both<&Report>) -> String {
    #[derive(Serialize)]
    struct Versioned<'d> {
        format_version: u32,
        #[serde(flatten)]
        diff: &'d Diff,
        caveats: Vec<String>,
    }
    super::json::pretty(&Versioned { format_version: super::json::FORMAT_VERSION, diff, caveats: told(reports) })
}

fn told(reports: Both<&Report>) -> Vec<String> {
    caveats::of_builds(&[("old", reports.old), ("new", reports.new)])
}

pub fn blocks(diff: &Diff, reports: Both<&Report>, rows: Rows) -> Vec<Block> {
    let grid = reports.new.grid();
    let outcome = match (diff.verdict.passed, &diff.verdict.undecided) {
        (Some(true), _) => " passes",
        (Some(false), _) => " fails",
        (None, Some(_)) => " is undecided",
        (None, None) => "",
    };
    let mut blocks = vec![Block::Heading(2, format!("{}{outcome}: {}", diff.name, answer(diff)))];
    if diff.simulated {
        blocks.push(Block::Banner(Text::strong("Simulated data.")));
    }
    for (side, _) in [("old", diff.publishable.old), ("new", diff.publishable.new)].into_iter().filter(|(_, ok)| !ok) {
        blocks.push(Block::Banner(format!("The {side} build is not publishable, so its figures are a draft.").into()));
    }
    if !diff.changed.is_empty() {
        let what = capitalised(&list(&diff.changed, usize::MAX));
        blocks.push(Block::Banner(format!("{what} changed too, so a change in a score may not be the tool's.").into()));
    }
    blocks.extend(prompts(&diff.prompts));
    blocks.extend(averaging(diff));
    blocks.extend(
        undecided(diff)
            .map(|Fatal { cause, remedy }| Block::Banner(with_code(&format!("{}. {remedy}", capitalised(&cause))))),
    );
    blocks.extend(missed(diff, grid));
    let gaps = diff.cells.iter().filter(|cell| !(cell.complete.old && cell.complete.new));
    let notes = [
        ("New cells", list(diff.cells_added.iter().map(named), IDS)),
        ("Cells that are gone", list(diff.cells_removed.iter().map(named), IDS)),
        ("Not compared, for gaps in their runs", list(gaps.map(|cell| named(&cell.id)), IDS)),
        ("Metrics not compared, as they came, went or changed scale", list(&diff.metrics_not_compared, IDS)),
        ("No run-to-run interval, so held to the usual one", list(withheld(diff), IDS)),
    ];
    let notes = notes.into_iter().filter(|(_, items)| !items.is_empty());
    let notes = notes.map(|(what, items)| format!("{what}: {items}.")).chain(told(reports));
    blocks.push(Block::List(notes.map(Text::from).collect()));
    let mut said = Vec::new();
    for metric in &grid.metrics {
        let mut sheet = scores(diff, &metric.name, Digits::new(metric, &grid.plan), rows);
        sheet.notes.retain(|note| !said.contains(note));
        said.extend(sheet.notes.clone());
        blocks.extend(section(&metric.name, sheet));
    }
    blocks.extend(section("Win rates", win_rates(diff, rows)));
    blocks.extend(section("Failures", failures(diff, rows)));
    blocks.extend(section("Measures", measures(diff, rows)));
    blocks.extend(section("Prompts that flipped", flips(diff)));
    blocks.extend(section("Settings that changed", settings(&diff.settings)));
    blocks
}

/// Nothing for a sheet with no rows.
fn section(title: &str, mut sheet: Sheet) -> Vec<Block> {
    if sheet.rows.len() > ROWS {
        let rest = count(sheet.rows.split_off(ROWS).len(), "more row");
        sheet.note(with_code(&format!("`--format json` has {rest}.")));
    }
    if sheet.rows.is_empty() { Vec::new() } else { vec![Block::Heading(3, title.to_owned()), Block::Table(sheet)] }
}

/// Where n, or an old figure, is not what a reader would take it for.
fn averaging(diff: &Diff) -> Option<Block> {
    let is_changed = diff.settings.iter().any(Setting::is_of_averaging);
    let changed = is_changed.then(|| {
        "Both builds are averaged as the new one is, so the old figures may differ from its report.".to_owned()
    });
    let clusters =
        diff.clusters.map(|it| format!("n is in prompts; intervals and tests count {}.", count(it, "cluster")));
    let said = Vec::from_iter(changed.into_iter().chain(clusters));
    (diff.prompts.compared > 0 && !said.is_empty()).then(|| Block::Paragraph(said.join(" ").into()))
}

fn settings(settings: &[Setting]) -> Sheet {
    let mut sheet = Sheet::of(settings);
    sheet.column(Heading::name("Setting"), |setting| setting.name.as_str());
    sheet.column(Heading::words("Old"), |setting| setting.value.old.as_deref().unwrap_or(NONE));
    sheet.column(Heading::words("New"), |setting| setting.value.new.as_deref().unwrap_or(NONE));
    sheet.finish()
}

fn named(id: &CellId) -> String {
    format!("{} with {}", id.tool, id.model)
}

fn answer(diff: &Diff) -> String {
    let changes = || diff.cells.iter().flat_map(|cell| &cell.metrics);
    let tally = |shift: fn(&Change) -> Option<Shift>| {
        let established =
            |direction| changes().filter_map(shift).filter(|it| it.established == Some(direction)).count();
        let (drops, gains) = (established(Direction::Worse), established(Direction::Better));
        (drops + gains > 0).then(|| format!("{} and {} established", count(drops, "drop"), count(gains, "gain")))
    };
    let scores = match (tally(|change| Some(change.shift)), tally(|change| change.these_prompts)) {
        _ if changes().next().is_none() => "no score was compared".to_owned(),
        (None, None) => "no change in score is established".to_owned(),
        (Some(usual), None) if diff.verdict.gate.these_prompts && !diff.regression => {
            format!("{usual} by the usual interval, and none from run to run")
        }
        (Some(usual), None) => usual,
        (None, Some(these)) => format!("{these} on these prompts only"),
        (Some(usual), Some(these)) if usual == these => usual,
        (Some(usual), Some(these)) => format!("{usual}; {these} on these prompts"),
    };
    let is_over = |amount: &&Amount| diff.cells.iter().any(|cell| exceeded(diff, cell, amount).is_some());
    let over = Vec::from_iter(diff.amounts.iter().filter(is_over).map(|amount| &amount.label));
    let moved = diff.win_rates.iter().filter(|rate| is_established(rate)).count();
    let unseen =
        diff.cells_removed.len() + diff.cells.iter().filter(|it| !(it.complete.old && it.complete.new)).count();
    let parts = [
        (!over.is_empty()).then(|| format!("{} rose past the limit", list(over, IDS))),
        Some(scores),
        (moved > 0).then(|| format!("{} changed", count(moved, "win rate"))),
        Some(diff.metrics_not_compared.len())
            .filter(|&it| it > 0)
            .map(|it| format!("{} not compared", count(it, "metric"))),
        (unseen > 0).then(|| format!("{} gone or incomplete", count(unseen, "cell"))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

/// Why the gate neither passes nor fails.
pub fn undecided(diff: &Diff) -> Option<Fatal> {
    let (cause, remedy) = match diff.verdict.undecided.as_ref()? {
        Doubt::NothingCompared if diff.verdict.cannot_fail => (
            "not even the worst scores would be an established drop".to_owned(),
            "Add prompts in further groups, or gate with `--these-prompts` on two or more repeats.".to_owned(),
        ),
        Doubt::NothingCompared if diff.prompts.compared < diff.prompts.common => (
            "no score was compared".to_owned(),
            "Pass `--common-prompts` to compare the prompts that are in both builds.".to_owned(),
        ),
        Doubt::NothingCompared => (
            "no score was compared".to_owned(),
            "Compare builds that share prompts, a metric and a complete cell.".to_owned(),
        ),
        Doubt::NoRunToRunInterval => (
            "no cell has a run-to-run interval".to_owned(),
            "Run each prompt at least twice with no cache, or gate with `--fail-on-regression` instead.".to_owned(),
        ),
        Doubt::GapInOld { cell } => {
            (format!("{} has a gap in the old build", named(cell)), "Compare with a complete build.".to_owned())
        }
        Doubt::HeadlineNotCompared { metric } => (
            format!("`{metric}` is gone or has another scale"),
            "Rebuild the old results with the new metric.".to_owned(),
        ),
        Doubt::NotRecorded { measure } => (
            format!("no compared cell records `{measure}`"),
            match list(diff.amounts.iter().map(|amount| format!("`{}`", amount.name)), IDS) {
                names if names.is_empty() => "These builds record no measure. Remove `--max-increase`.".to_owned(),
                names => format!("Remove that `--max-increase`, or name another measure. These builds record {names}."),
            },
        ),
        Doubt::MoreUnpaid { measure, cell } => (
            format!(
                "in the new build, more answers of {} came from a cache or have a `{measure}` of 0, or fewer from a cold start",
                named(cell)
            ),
            "Run both builds alike, with no cache, and record every value, or remove that `--max-increase`.".to_owned(),
        ),
        Doubt::FewerAnswers { measure, cell } => (
            format!(
                "the mean `{measure}` of {}, or that of its answers, rose past the limit, and its total did not, since runs failed",
                named(cell)
            ),
            "Run those that failed again.".to_owned(),
        ),
        Doubt::NoTotal { measure, cell } => (
            format!("{} lacks a total of `{measure}` in one build or both", named(cell)),
            "Record it exactly for every run, in one unit, or remove that `--max-increase`.".to_owned(),
        ),
    };
    Some(Fatal::new(format!("{cause}, so a regression cannot be ruled out"), remedy))
}

/// Finding no drop is not showing that there is none.
fn missed(diff: &Diff, grid: &Grid) -> Option<Block> {
    let open = diff.verdict.could_have_missed.iter().filter(|missed| missed.drop > 0.0);
    let drops = Vec::from_iter(open.filter_map(|missed| {
        let digits = Digits::new(grid.metrics.iter().find(|metric| metric.name == missed.metric)?, &grid.plan);
        let scope = if missed.these_prompts { ", on these prompts" } else { "" };
        let size = digits.difference(missed.drop);
        Some(format!("{} in {} ({}{scope})", size.trim_start_matches('+'), missed.metric, named(&missed.id)))
    }));
    let is_unused = |change: &Change| change.these_prompts.is_some() && !diff.verdict.gate.these_prompts;
    let hint = match diff.cells.iter().flat_map(|cell| &cell.metrics).any(is_unused) {
        true => " `--these-prompts` gates on the run-to-run interval, which repeats narrow.",
        false => "",
    };
    let level = number::level(diff.confidence);
    let text =
        format!("This could have missed a drop of up to {}: the {level} interval reaches that far.", list(&drops, IDS));
    (!drops.is_empty() && diff.verdict.passed != Some(false))
        .then(|| Block::Paragraph(Text::from(text).then(with_code(hint))))
}

/// The cells that the gate cannot test as it was asked to.
fn withheld(diff: &Diff) -> impl Iterator<Item = String> {
    let cells = diff.cells.iter().filter(|_| diff.verdict.gate.these_prompts);
    cells.filter_map(|cell| Some(format!("{} ({})", named(&cell.id), cell.these_prompts_withheld.as_ref()?)))
}

/// The limit that a cell's total is over.
fn exceeded(diff: &Diff, cell: &CellChange, amount: &Amount) -> Option<f64> {
    let mut limits = diff.verdict.limits.iter().filter(|held| held.exceeded == Some(true));
    limits.find(|held| held.id == cell.id && held.measure == amount.name).map(|held| held.limit)
}

fn is_established(rate: &WinRate) -> bool {
    rate.change.as_ref().is_some_and(|change| change.established.is_some())
}

/// "2 added (q4 and q5) and 1 removed (q1)".
pub(super) fn how_prompts_differ(prompts: &Prompts) -> String {
    let kinds = [("added", &prompts.added), ("removed", &prompts.removed), ("reworded", &prompts.reworded)];
    let kinds = kinds.into_iter().filter(|(_, ids)| !ids.is_empty());
    list(kinds.map(|(kind, ids)| format!("{} {kind} ({})", ids.len(), list(ids, 5))), 3)
}

fn prompts(prompts: &Prompts) -> Option<Block> {
    let how = how_prompts_differ(prompts);
    let outcome = match (prompts.common, prompts.compared) {
        (0, _) => "They have none in common.".to_owned(),
        (common, 0) => format!("Pass `--common-prompts` to compare the {} in both.", count(common, "prompt")),
        (common, _) => format!("Every figure here is for the {} in both.", count(common, "prompt")),
    };
    let text = Text::strong("The prompt sets differ:").then(format!(" {how}. ")).then(with_code(&outcome));
    (!prompts.same).then_some(Block::Banner(text))
}

/// Starts a sheet whose rows are each about a cell.
pub(super) fn per_cell<'d, T>(rows: impl IntoIterator<Item = (&'d CellId, T)>) -> SheetBuilder<(&'d CellId, T)> {
    let mut sheet = Sheet::of(rows);
    sheet.column(Heading::model(), |(id, _)| id.model.as_str());
    sheet.column(Heading::name("Tool"), |(id, _)| id.tool.as_str());
    sheet
}

fn scores(diff: &Diff, metric: &str, digits: Digits, shown: Rows) -> Sheet {
    let directions = |change: &Change| [Some(change.shift), change.these_prompts].map(|shift| shift?.established);
    let changes = diff.cells.iter().flat_map(|cell| cell.metrics.iter().map(move |change| (&cell.id, (cell, change))));
    let mut rows = Vec::from_iter(changes.filter(|(_, (_, change))| {
        change.metric == metric && (shown == Rows::All || directions(change) != [None, None])
    }));
    // A drop is never among the rows that are cut.
    rows.sort_by_key(|(_, (_, change))| !directions(change).contains(&Some(Direction::Worse)));
    let doubts = Vec::from_iter(rows.iter().filter_map(|(id, (cell, _))| {
        let why = cell.these_prompts_withheld.as_ref().filter(|_| cell.repeats.old.max(cell.repeats.new) > 1)?;
        (!diff.verdict.gate.these_prompts).then(|| format!("{} ({why})", named(id)))
    }));
    let (mut sheet, level) = (per_cell(rows), number::level(diff.confidence));
    let text = |shift: &Shift| shift_text(shift, |value| digits.difference(value));
    sheet.column(Heading::words("Old"), |(_, (_, change))| digits.score(change.mean.old));
    sheet.column(Heading::words("New"), |(_, (_, change))| digits.score(change.mean.new));
    sheet.column(Heading::words(format!("Change ({level} interval)")), |(_, (_, change))| text(&change.shift));
    sheet.sparse(Heading::words("On these prompts"), |(_, (_, change))| change.these_prompts.as_ref().map(text));
    sheet.column(Heading::number("n"), |(_, (cell, _))| match (diff.prompts.compared, cell.repeats) {
        (prompts, Both { old: 1, new: 1 }) => prompts.to_string(),
        (prompts, Both { old, new }) if old == new => format!("{prompts} × {new}"),
        (prompts, Both { old, new }) => format!("{prompts} × {old} → {new}"),
    });
    if sheet.items.iter().any(|(_, (_, change))| change.these_prompts.is_some()) {
        sheet.note(format!(
            "\"On these prompts\" has the {level} run-to-run interval. It shows nothing about other prompts, and cannot \
             tell a change from a provider's drift."
        ));
    }
    if !doubts.is_empty() {
        sheet.note(format!("No run-to-run interval: {}.", list(doubts, IDS)));
    }
    sheet.finish()
}

fn win_rates(diff: &Diff, shown: Rows) -> Sheet {
    let points =
        |share: f64| format!("{}{}", if share > 1e-12 { "+" } else { "" }, number::fixed(100.0 * share, 1, &[0.0]));
    let mut rows = Vec::from_iter(diff.win_rates.iter().map(|rate| (&rate.a, rate)));
    rows.retain(|(_, rate)| shown == Rows::All || rate.change.is_none() || is_established(rate));
    rows.sort_by_key(|(_, rate)| !is_established(rate));
    let mut sheet = per_cell(rows);
    sheet.column(Heading::name("Against"), |(_, row)| row.b.tool.as_str());
    sheet.column(Heading::name("Judged on"), |(_, row)| row.metric.as_str());
    sheet.column(Heading::words("Old"), |(_, row)| row.rate.old.map_or(NONE.to_owned(), number::percent));
    sheet.column(Heading::words("New"), |(_, row)| row.rate.new.map_or(NONE.to_owned(), number::percent));
    let title = format!("Change in points ({} interval)", number::level(diff.confidence));
    sheet.column(Heading::words(title), |(_, row)| match (&row.change, row.judged.old, row.judged.new) {
        (Some(shift), ..) => shift_text(shift, points),
        (None, false, _) => "only in the new build".into(),
        (None, _, false) => "only in the old build".into(),
        (None, true, true) => "not compared, for gaps".into(),
    });
    sheet.column(Heading::number("n"), |(_, row)| {
        row.change.map_or(NONE.to_owned(), |_| diff.prompts.compared.to_string())
    });
    sheet.note(
        "One tool's loss is the other's gain, so no change here is a regression. Each build's report has the counts.",
    );
    sheet.finish()
}

fn shift_text(shift: &Shift, show: impl Fn(f64) -> String) -> Text {
    let [difference, low, high] = [shift.difference, shift.interval.low, shift.interval.high].map(show);
    match shift.established {
        Some(direction) => {
            let word = if direction == Direction::Better { "better" } else { "worse" };
            Text::strong(format!("{word}, {difference}")).then(format!(" ({low} to {high})"))
        }
        None => format!("not established ({difference}; {low} to {high})").into(),
    }
}

/// "3% → 5%". `None` when neither is known.
fn arrow(values: Both<Option<f64>>, show: impl Fn(f64) -> String) -> Option<String> {
    values.old.or(values.new)?;
    Some([values.old, values.new].map(|value| value.map_or(NONE.to_owned(), &show)).join(" → "))
}

fn failures(diff: &Diff, shown: Rows) -> Sheet {
    let is_shown = |rate: &Both<Option<f64>>| match shown {
        Rows::All => rate.old.or(rate.new).is_some(),
        Rows::Changed => rate.old != rate.new,
    };
    let cells = diff.cells.iter().filter(|cell| is_shown(&cell.error_rate) || is_shown(&cell.timeout_rate));
    let mut sheet = per_cell(cells.map(|cell| (&cell.id, cell)));
    let text = |rate| arrow(rate, number::percent).unwrap_or("not recorded".to_owned());
    sheet.column(Heading::number("Errors"), |(_, cell)| text(cell.error_rate));
    sheet.column(Heading::number("Timeouts"), |(_, cell)| text(cell.timeout_rate));
    sheet.note("These are as measured, and are not tested.");
    sheet.finish()
}

fn measures(diff: &Diff, shown: Rows) -> Sheet {
    struct Row<'d> {
        amount: &'d Amount,
        moved: &'d Moved,
        limit: Option<f64>,
    }
    let mut rows = Vec::new();
    for (amount, cell) in diff.cells.iter().flat_map(|cell| diff.amounts.iter().map(move |amount| (amount, cell))) {
        let Some(moved) = cell.measures.get(&amount.name) else { continue };
        let (limit, is_known) = (exceeded(diff, cell, amount), moved.taken.old.or(moved.taken.new).is_some());
        // A few long runs can hold a total still while all the others change.
        let medians = moved.taken.old.zip(moved.taken.new).map(|(old, new)| [old.median, new.median]);
        let is_notable = moved.increase.map_or(is_known, |share| share.abs() >= NOTABLE)
            || medians.is_some_and(|[old, new]| new != old && (new - old).abs() >= NOTABLE * old);
        if shown == Rows::All || limit.is_some() || is_notable {
            rows.push((&cell.id, Row { amount, moved, limit }));
        }
    }
    rows.sort_by_key(|(_, row)| row.limit.is_none());
    let mut sheet = per_cell(rows);
    sheet.column(Heading::name("Measure"), |(_, row)| &*row.amount.label);
    for (title, is_total) in [("Median", false), ("Total", true)] {
        sheet.column(Heading::number(title), |(_, Row { amount, moved, .. })| {
            let [old, new] = [moved.taken.old, moved.taken.new]
                .map(|taken| taken.map(|taken| if is_total { taken.total } else { taken.median }));
            arrow(Both { old, new }, |value| number::amount(&amount.unit, value)).unwrap_or(NONE.to_owned())
        });
    }
    sheet.column(Heading::words("Change in total"), |(_, Row { moved, limit, .. })| {
        let change = match moved.increase {
            Some(share) => {
                let marks = [0.0, 100.0 * limit.unwrap_or_default()];
                format!("{}{}%", if share > 1e-12 { "+" } else { "" }, number::fixed(100.0 * share, 0, &marks))
            }
            None if moved.taken.old.and(moved.taken.new).is_some() => "up from nothing".to_owned(),
            None => "not compared".to_owned(),
        };
        match limit {
            Some(limit) => Text::strong(change).then(format!(", over the limit of {}", number::percent(*limit))),
            None => change.into(),
        }
    });
    sheet.sparse(Heading::words("Caveat"), |(_, Row { moved, .. })| {
        let told = |(build, taken): (&str, Option<Taken>)| {
            let all = caveats::of_amount(taken?.marked, true);
            (!all.is_empty()).then(|| format!("{build} {}", all.join(", ")))
        };
        let both = Vec::from_iter([("old", moved.taken.old), ("new", moved.taken.new)].into_iter().filter_map(told));
        (!both.is_empty()).then(|| both.join("; "))
    });
    sheet.note("These are as measured, and are not tested. A total is for one repeat of the prompts.");
    if sheet.items.iter().any(|(_, row)| row.amount.over == Over::Answers) {
        let partial = diff.amounts.iter().filter(|amount| amount.over == Over::Answers);
        sheet.note(format!("Failed runs are left out of {}.", list(partial.map(|amount| &amount.label), IDS)));
    }
    if sheet.items.iter().any(|(_, row)| row.moved.taken.old.and(row.moved.taken.new).is_none()) {
        sheet.note("A figure is left out when some runs lack the value, or the measure was redefined.");
    }
    sheet.finish()
}

fn flips(diff: &Diff) -> Sheet {
    let mut sheet =
        per_cell(diff.cells.iter().filter(|cell| !cell.flipped.is_empty()).map(|cell| (&cell.id, &cell.flipped)));
    for (title, direction) in [("Got worse", Direction::Worse), ("Got better", Direction::Better)] {
        sheet.column(Heading::words(title), |(_, flips)| {
            let ids = list(flips.iter().filter(|flip| flip.direction == direction).map(|flip| &flip.prompt_id), IDS);
            if ids.is_empty() { NONE.to_owned() } else { ids }
        });
    }
    sheet.finish()
}
