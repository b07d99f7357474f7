//! One figure of each cell over several builds: a panel for each model, with its numbers below.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::font::{BODY, SMALL, STRONG};
use super::frame::{self, Frame};
use super::ink::{self, Ink};
use super::scene::{Anchor, LEFT, RIGHT, Scene};
use super::{Chart, paint};
use crate::domain::{Amount, Metric, Over, Plan};
use crate::error::{Fatal, Result};
use crate::figures::Interval;
use crate::figures::diff::{Course, Point, Trend};
use crate::gate::Report;
use crate::render::number::{self, Digits};
use crate::render::{caveats, escape, trend as words};
use crate::secret::excerpt;
use crate::text::{count, list, suggest};

pub const NAME: &str = "trend";

/// The latest builds, and the first cells, that a chart has room for.
const BUILDS: usize = 10;
const CELLS: usize = 60;
/// The cells that the alternative text spells out.
const SPELT_OUT: usize = 8;
const CAVEATS: usize = 8;
const PLOT_LEFT: f64 = 170.0;
const PLOT_HEIGHT: f64 = 170.0;

#[derive(Clone, Copy)]
enum Plotted<'t> {
    Mean(&'t Metric, Digits),
    Median(&'t Amount),
}

impl Plotted<'_> {
    fn at(self, point: &Point) -> Option<(f64, Option<Interval>)> {
        match self {
            Self::Mean(metric, _) => {
                point.metrics.get(&metric.name).map(|it| (it.mean, Some(Interval { low: it.low, high: it.high })))
            }
            Self::Median(amount) => point.measures.get(&amount.name).map(|it| (it.median, it.median_interval)),
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Mean(_, digits) => digits.score(value),
            Self::Median(amount) => number::amount(&amount.unit, value),
        }
    }

    /// "1.0: 0.80 (0.65 to 0.91), 2% failed".
    fn describe(self, point: &Point) -> String {
        let value = self.at(point).map_or(lack(point).to_owned(), |(value, interval)| {
            let range = interval.map(|it| format!(" ({} to {})", self.show(it.low), self.show(it.high)));
            self.show(value) + &range.unwrap_or_default()
        });
        format!("{}: {value}{}", point.build, failed(point).map(|text| format!(", {text}")).unwrap_or_default())
    }
}

fn lack(point: &Point) -> &'static str {
    point.gap.unwrap_or("no value")
}

fn failed(point: &Point) -> Option<String> {
    let rate = point.error_rate.unwrap_or_default() + point.timeout_rate.unwrap_or_default();
    (rate > 0.0).then(|| format!("{} failed", number::percent(rate)))
}

/// Of the metric or measure `name`, or else of the headline metric. `None` when no build has a value.
pub fn draw(trend: &Trend, reports: &[(&str, &Report)], name: Option<&str>, png: bool) -> Result<Option<Chart>> {
    let Some((_, last)) = reports.last() else { return Ok(None) };
    let means = trend.metrics.iter().map(|it| (&*it.name, Plotted::Mean(it, Digits::new(it, last.plan()))));
    let figures = Vec::from_iter(means.chain(trend.amounts.iter().map(|it| (&*it.name, Plotted::Median(it)))));
    let figure = match (name, figures.iter().find(|(known, _)| name.is_none_or(|name| name == *known))) {
        (_, Some(&(_, figure))) => figure,
        (None, None) => return Ok(None),
        (Some(name), None) => {
            let remedy = suggest(name, figures.iter().map(|(known, _)| *known));
            return Err(Fatal::new(format!("these builds have no metric or measure `{name}`"), remedy));
        }
    };
    let Some(scene) = scene(trend, reports, last, figure) else { return Ok(None) };
    let (svg, png) = (paint::svg(&scene)?, png.then(|| paint::png(&scene)).transpose()?);
    Ok(Some(Chart { name: NAME.to_owned(), alt: scene.alt, svg, png }))
}

fn scene(trend: &Trend, reports: &[(&str, &Report)], last: &Report, figure: Plotted<'_>) -> Option<Scene> {
    let (cells, first) = (&trend.cells[..trend.cells.len().min(CELLS)], trend.builds.len().saturating_sub(BUILDS));
    let values = cells.iter().flat_map(|cell| &cell.points[first..]).filter_map(|point| figure.at(point));
    let highest = values.map(|(value, interval)| interval.map_or(value, |it| it.high.max(value))).reduce(f64::max)?;
    let (axis, mut subtitle, counting) = match figure {
        Plotted::Mean(metric, _) => (
            Axis::linear(metric.min, metric.max),
            format!("Mean {}.", frame::scale(metric)),
            caveats::worst_score(last.plan(), metric),
        ),
        Plotted::Median(amount) => {
            let mut axis = Axis::linear(0.0, highest * 1.05);
            axis.ticks.iter_mut().for_each(|(value, label)| *label = figure.show(*value));
            let failures = if amount.over == Over::Answers { "are left out" } else { "are included" };
            (axis, format!("Median {}.", frame::brief(&amount.label)), format!("Failed runs {failures}."))
        }
    };
    // The frame's flags speak only for the last build.
    if trend.simulated && !last.benchmark.simulated {
        subtitle += " Simulated data in earlier builds.";
    }
    subtitle += &format!(" {}", words::scope(trend));
    let title = format!("{} over {}", trend.name, count(trend.builds.len(), "build"));
    let mut scene = Frame { title, subtitle, key: Vec::new(), notes: String::new() }.open(last);
    let plot = Plot { trend, plan: last.plan(), figure, axis, first };
    for panel in cells.chunk_by(|a, b| a.id.model == b.id.model) {
        plot.panel(&mut scene, panel);
    }

    let mut notes = vec![format!(
        "A bar is the {} interval. {counting} No line crosses a gap, or a change in the rubric, the judge, the \
         model's version or the rule for timeouts.",
        number::level(trend.confidence)
    )];
    let drawn = cells.iter().flat_map(|cell| &cell.points[first..]).filter(|point| figure.at(point).is_some());
    if matches!(figure, Plotted::Median(_)) && drawn.clone().any(|point| point.repeats > Some(1)) {
        notes.push(
            "A dot is the median run. Its bar is for the median of the prompts' medians, and may miss it.".into(),
        );
    }
    let size = number::size(trend.prompts, trend.clusters, drawn.clone().filter_map(|point| point.repeats));
    notes.insert(0, format!("n = {size} for each dot."));
    if drawn.clone().any(|point| point.error_rate.and(point.timeout_rate).is_none()) {
        notes.push("Errors or timeouts were not recorded for some of these.".to_owned());
    }
    if first > 0 || cells.len() < trend.cells.len() {
        notes.push(format!("This shows at most {BUILDS} builds and {CELLS} cells; `bench-report trend` has them all."));
    }
    let drafts = trend.builds[first..].iter().filter(|stage| !stage.publishable);
    let mut told = Vec::from_iter(drafts.map(|stage| format!("{} is a draft: not publishable.", stage.label)));
    told.extend(words::changes(trend));
    for stage in &trend.builds[first..] {
        let others =
            stage.settings.iter().filter(|it| !it.is_of_reading() && !it.is_of_averaging() && !it.is_told_apart());
        let names = BTreeSet::from_iter(others.map(|it| it.name.split(" of ").next().unwrap_or(&it.name)));
        told.extend((!names.is_empty()).then(|| format!("At {}, settings changed: {}.", stage.label, list(names, 8))));
    }
    if let Plotted::Median(amount) = figure {
        let marked = cells.iter().flat_map(|cell| cell.points[first..].iter().map(move |point| (cell, point)));
        let marked = marked.filter_map(|(cell, point)| {
            let included = caveats::included(point.measures.get(&amount.name)?.marked)?;
            Some(format!("For {} at {}, {included}.", plot.subject(cell), point.build))
        });
        let marked = Vec::from_iter(marked);
        told.extend(marked.iter().take(CAVEATS).cloned());
        told.extend(
            (marked.len() > CAVEATS)
                .then(|| format!("There are such runs in {}.", count(marked.len() - CAVEATS, "more dot"))),
        );
    }
    let caveats = caveats::of_builds(&reports[first..]);
    // The start of a caveat may give the count of one cell among many.
    told.extend(caveats.iter().take(CAVEATS).map(|caveat| match escape::line(caveat) {
        line if line.chars().count() <= 240 => line.to_string(),
        line => format!(
            "{} (This is only its start, and more runs may be affected: see `bench-report trend`.)",
            excerpt(&line, 240)
        ),
    }));
    if caveats.len() > CAVEATS {
        told.push(format!("`bench-report trend` has {}.", count(caveats.len() - CAVEATS, "more caveat")));
    }
    scene.height += 12.0;
    for line in SMALL.wrap(&escape::line(&[notes, told.clone()].concat().join(" ")), RIGHT - LEFT) {
        scene.text((LEFT, scene.height), &line, SMALL, Anchor::Start, ink::MUTED);
        scene.height += 16.0;
    }
    scene.height += 10.0;
    for cell in cells.iter().take(SPELT_OUT) {
        let points = Vec::from_iter(cell.points[first..].iter().map(|point| figure.describe(point)));
        scene.alt += &format!(" {}, {}.", plot.subject(cell), points.join("; "));
    }
    if trend.cells.len() > SPELT_OUT {
        scene.alt += &format!(" And {} more.", trend.cells.len() - SPELT_OUT);
    }
    scene.alt = escape::line(&[vec![scene.alt], told].concat().join(" ")).into_owned();
    Some(scene)
}

struct Plot<'t> {
    trend: &'t Trend,
    /// The last build's, which has the labels and colours.
    plan: &'t Plan,
    figure: Plotted<'t>,
    axis: Axis,
    /// The earliest build that is shown.
    first: usize,
}

impl<'t> Plot<'t> {
    fn tool(&self, cell: &'t Course) -> (&'t str, Ink) {
        match self.plan.tools.iter().position(|tool| tool.id == cell.id.tool) {
            Some(index) => (self.plan.tools[index].label(), ink::tool(self.plan, index)),
            None => (&cell.id.tool, ink::PLUM),
        }
    }

    fn model(&self, cell: &'t Course) -> &'t str {
        self.plan.models.iter().find(|model| model.id == cell.id.model).map_or(&cell.id.model, |model| model.label())
    }

    fn subject(&self, cell: &'t Course) -> String {
        format!("{} with {}", frame::brief(self.tool(cell).0), frame::brief(self.model(cell)))
    }

    fn pitch(&self) -> f64 {
        (RIGHT - PLOT_LEFT) / (self.trend.builds.len() - self.first) as f64
    }

    /// The middle of a build's column.
    fn x(&self, column: usize) -> f64 {
        (PLOT_LEFT + self.pitch() * (column as f64 + 0.5)).round()
    }

    fn panel(&self, scene: &mut Scene, cells: &'t [Course]) {
        frame::panel(scene, self.model(&cells[0]), RIGHT - LEFT);
        let span = (scene.height + 10.0 + PLOT_HEIGHT, scene.height + 10.0);
        for (value, label) in &self.axis.ticks {
            let y = self.axis.place(*value, span);
            scene.rect((PLOT_LEFT, y), (RIGHT, y + 1.0), 0.0, ink::RULE);
            scene.text((PLOT_LEFT - 8.0, y), label, SMALL, Anchor::End, ink::MUTED);
        }
        for (column, stage) in self.trend.builds[self.first..].iter().enumerate() {
            let ink = if stage.publishable { ink::TEXT } else { ink::ALERT };
            scene.name((self.x(column), span.0 + 18.0), &stage.label, self.pitch() - 6.0, STRONG, Anchor::Middle, ink);
            if column > 0 && cells.iter().any(|cell| !cell.points[self.first + column].changed.is_empty()) {
                scene.upright((self.x(column) - self.pitch() / 2.0).round(), span.1, span.0, ink::ALERT);
            }
        }
        scene.height = span.0 + 40.0;
        // Side by side, so that no interval hides another.
        let step = (0.6 * self.pitch() / cells.len() as f64).min(14.0);
        for (index, cell) in cells.iter().enumerate() {
            self.course(scene, cell, span, (step * (index as f64 - (cells.len() - 1) as f64 / 2.0)).round());
        }
    }

    /// One cell's marks, and its row of numbers.
    fn course(&self, scene: &mut Scene, cell: &'t Course, span: (f64, f64), shift: f64) {
        let ((name, ink), row, points) = (self.tool(cell), scene.height, &cell.points[self.first..]);
        let (y, room) = (|value: f64| self.axis.place(value, span), self.pitch() - 4.0);
        scene.dot((LEFT + 5.0, row), 5.0, ink);
        scene.name((LEFT + 17.0, row), name, PLOT_LEFT - LEFT - 20.0, BODY, Anchor::Start, ink::TEXT);
        let mut before = None;
        for (column, point) in points.iter().enumerate() {
            let (middle, x, found) = (self.x(column), self.x(column) + shift, self.figure.at(point));
            let at = found.map(|(value, _)| (x, y(value)));
            if let Some((from, to)) = before.zip(at).filter(|_| point.changed.is_empty()) {
                scene.dashes(from, to, ink);
            }
            before = at;
            scene.group(&format!("{}, {}", self.subject(cell), self.figure.describe(point)), None, |scene| {
                let Some((value, interval)) = found else {
                    return scene.name((middle, row), lack(point), room, SMALL, Anchor::Middle, ink::ALERT);
                };
                if let Some(Interval { low, high }) = interval {
                    scene.rect((x - 3.0, y(high)), (x + 3.0, y(low).max(y(high) + 1.0)), 3.0, ink.faded(0.35));
                }
                scene.dot((x, y(value)), 4.5, ink);
                scene.name((middle, row), &self.figure.show(value), room, BODY, Anchor::Middle, ink::TEXT);
                scene.name(
                    (middle, row + 14.0),
                    &failed(point).unwrap_or_default(),
                    room,
                    SMALL,
                    Anchor::Middle,
                    ink::MUTED,
                );
            });
        }
        scene.height += if points.iter().any(|point| failed(point).is_some()) { 34.0 } else { 22.0 };
    }
}
