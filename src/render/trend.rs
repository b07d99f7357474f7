//! Each cell over several builds, as tables and JSON.

use std::collections::BTreeSet;

use serde::Serialize;

use super::caveats;
use super::diff::{how_prompts_differ, per_cell};
use super::doc::Block;
use super::number::{self, Digits, NONE};
use super::sheet::{Heading, Sheet, SheetBuilder};
use super::summary::with_code;
use super::text::Text;
use crate::domain::Over;
use crate::figures::CellId;
use crate::figures::diff::{Point, Setting, Trend};
use crate::gate::Report;
use crate::text::{count, list};

pub fn json(trend: &Trend, reports: &[(&str, &Report)]) -> String {
    #[derive(Serialize)]
    struct Versioned<'t> {
        format_version: u32,
        #[serde(flatten)]
        trend: &'t Trend,
        caveats: Vec<String>,
    }
    super::json::pretty(&Versioned {
        format_version: super::json::FORMAT_VERSION,
        trend,
        caveats: caveats::of_builds(reports),
    })
}

/// `reports` are the trend's builds.
pub fn blocks(trend: &Trend, reports: &[(&str, &Report)]) -> Vec<Block> {
    let mut blocks = vec![Block::Heading(2, format!("{} over {}", trend.name, count(trend.builds.len(), "build")))];
    if trend.simulated {
        blocks.push(Block::Banner(Text::strong("Simulated data.")));
    }
    let drafts = list(trend.builds.iter().filter(|stage| !stage.publishable).map(|stage| &stage.label), 12);
    if !drafts.is_empty() {
        blocks.push(Block::Banner(format!("Not publishable, so their figures are a draft: {drafts}.").into()));
    }
    blocks.push(Block::Paragraph(scope(trend).into()));
    blocks.push(Block::List(changes(trend).into_iter().chain(caveats::of_builds(reports)).map(Text::from).collect()));
    let sheets =
        [("Scores", scores(trend, reports)), ("Measures", measures(trend)), ("Settings that changed", settings(trend))];
    for (title, sheet) in sheets.into_iter().filter(|(_, sheet)| !sheet.rows.is_empty()) {
        blocks.extend([Block::Heading(3, title.to_owned()), Block::Table(sheet)]);
    }
    blocks
}

pub(super) fn scope(trend: &Trend) -> String {
    let clusters = trend.clusters.map(|clusters| format!(", in {}", count(clusters, "cluster"))).unwrap_or_default();
    format!("Every figure is for the {} that all the builds share{clusters}.", count(trend.prompts, "prompt"))
}

/// A sentence for each build at which the prompts changed, or what a score rests on.
pub(super) fn changes(trend: &Trend) -> Vec<String> {
    let mut all = Vec::new();
    for (index, stage) in trend.builds.iter().enumerate() {
        if let Some(prompts) = stage.prompts.as_ref().filter(|prompts| !prompts.same) {
            all.push(format!("At {}, the prompts changed: {}.", stage.label, how_prompts_differ(prompts)));
        }
        if stage.settings.iter().any(Setting::is_of_averaging) {
            all.push(format!(
                "At {}, the averaging changed. Every build is averaged as the last is, so earlier figures may differ \
                 from their reports.",
                stage.label
            ));
        }
        let read_otherwise = list(stage.settings.iter().filter(|it| it.is_of_reading()).map(|it| &it.name), 4);
        if !read_otherwise.is_empty() {
            all.push(format!("At {}, the config reads the records otherwise: {read_otherwise}.", stage.label));
        }
        let changed =
            || trend.cells.iter().flat_map(|cell| cell.points[index].changed.iter().map(move |what| (*what, cell)));
        for what in BTreeSet::from_iter(changed().map(|(what, _)| what)) {
            let models = BTreeSet::from_iter(changed().filter(|it| it.0 == what).map(|(_, cell)| &cell.id.model));
            all.push(format!("At {}, {what} changed for {}.", stage.label, list(models, 5)));
        }
    }
    all
}

/// A row for each cell and build.
fn per_point(trend: &Trend) -> SheetBuilder<(&CellId, &Point)> {
    let mut sheet = per_cell(trend.cells.iter().flat_map(|cell| cell.points.iter().map(|point| (&cell.id, point))));
    sheet.column(Heading::name("Build"), |(_, point)| point.build.as_str());
    sheet
}

fn scores(trend: &Trend, reports: &[(&str, &Report)]) -> Sheet {
    let Some((_, last)) = reports.last() else { return Sheet::default() };
    let mut sheet = per_point(trend);
    for metric in &trend.metrics {
        let digits = Digits::new(metric, last.plan());
        let title = format!("{} ({} interval)", metric.name, number::level(trend.confidence));
        sheet.column(Heading::words(title), |(_, point)| match point.metrics.get(&metric.name) {
            Some(it) => format!("{} ({})", digits.score(it.mean), digits.range(it.low, it.high)),
            None => point.gap.unwrap_or("not on this scale").to_owned(),
        });
    }
    sheet.column(Heading::number("n"), |(_, point)| match point.repeats {
        None => NONE.to_owned(),
        Some(repeats) => number::size(trend.prompts, trend.clusters, [repeats].into_iter()),
    });
    let rate = |rate: Option<f64>| rate.map_or(NONE.to_owned(), number::percent);
    sheet.column(Heading::number("Errors"), |(_, point)| rate(point.error_rate));
    sheet.column(Heading::number("Timeouts"), |(_, point)| rate(point.timeout_rate));
    sheet.sparse(Heading::words("Changed"), |(_, point)| (!point.changed.is_empty()).then(|| list(&point.changed, 3)));
    sheet.note(with_code(
        "No change is tested here: `diff` pairs two builds by prompt, and says which are established.",
    ));
    sheet.finish()
}

fn measures(trend: &Trend) -> Sheet {
    if trend.cells.iter().flat_map(|cell| &cell.points).all(|point| point.measures.0.is_empty()) {
        return Sheet::default();
    }
    let mut sheet = per_point(trend);
    for amount in &trend.amounts {
        sheet.sparse(Heading::number(&*amount.label), |(_, point)| {
            let taken = point.measures.get(&amount.name)?;
            let [median, mean] = [taken.median, taken.mean].map(|value| number::amount(&amount.unit, value));
            Some([vec![format!("{median} ({mean})")], caveats::of_amount(taken.marked, true)].concat().join(", "))
        });
    }
    sheet.note("Each is a run's median, with the mean in brackets. It is left out when some runs lack the value.");
    let partial = list(trend.amounts.iter().filter(|it| it.over == Over::Answers).map(|it| &it.label), 12);
    if !partial.is_empty() {
        sheet.note(format!("Failed runs are left out of {partial}."));
    }
    sheet.finish()
}

fn settings(trend: &Trend) -> Sheet {
    let mut sheet = Sheet::of(trend.builds.iter().flat_map(|stage| stage.settings.iter().map(move |it| (stage, it))));
    sheet.column(Heading::name("Build"), |(stage, _)| stage.label.as_str());
    sheet.column(Heading::name("Setting"), |(_, setting)| setting.name.as_str());
    sheet.column(Heading::words("Before"), |(_, setting)| setting.value.old.as_deref().unwrap_or(NONE));
    sheet.column(Heading::words("After"), |(_, setting)| setting.value.new.as_deref().unwrap_or(NONE));
    sheet.finish()
}
