//! What every chart has around its panels: a title, its status, a key, n and notes.

use super::font::{BADGE, BODY, SMALL, STRONG, TITLE};
use super::ink::{self, Ink};
use super::scene::{Anchor, LEFT, RIGHT, Scene};
use crate::domain::{Better, CellPlan, Metric};
use crate::figures::{CellFigures, CellId};
use crate::gate::Report;
use crate::render::{caveats, escape, number};
use crate::secret::excerpt;
use crate::text::count;

/// Rows or points in one chart.
pub const MOST: usize = 400;
/// Those that the alternative text spells out.
const SPELT_OUT: usize = 12;
const CAVEATS: usize = 5;
const CAVEAT_CHARS: usize = 600;

pub struct Frame {
    pub title: String,
    /// What is measured, and in what unit.
    pub subtitle: String,
    pub key: Vec<(Ink, String)>,
    /// What the marks mean.
    pub notes: String,
}

/// A cell, as a chart shows it.
#[derive(Clone, Copy)]
pub struct Subject<'r> {
    pub cell: &'r CellFigures,
    /// The cell's place in the plan.
    pub index: usize,
    /// Its tool, in the panel of its model. On a leaderboard it is the other way round.
    pub name: &'r str,
    pub panel: &'r str,
    pub ink: Ink,
}

/// In the order of the report, so grouped by panel.
pub fn subjects(report: &Report) -> impl Iterator<Item = Subject<'_>> + Clone {
    let plan = report.plan();
    report.standings().into_iter().map(|index| {
        let (cell, CellPlan { tool, model, .. }) = (&report.figures.cells[index], plan.cells[index]);
        let [tool_name, model_name] = [plan.tools[tool].label(), plan.models[model].label()];
        let (name, panel) = if plan.is_leaderboard() { (model_name, tool_name) } else { (tool_name, model_name) };
        let ink = if plan.baseline_model == Some(model) { ink::GREY } else { ink::tool(plan, tool) };
        Subject { cell, index, name, panel, ink }
    })
}

pub fn by_id(report: &Report) -> foldhash::HashMap<&CellId, Subject<'_>> {
    subjects(report).map(|subject| (&subject.cell.id, subject)).collect()
}

/// Short enough for a sentence.
pub fn brief(name: &str) -> String {
    excerpt(&escape::line(name), 48)
}

/// "correctness, from 0 to 1; higher is better".
pub fn scale(metric: &Metric) -> String {
    let better = if metric.better == Better::Higher { "higher" } else { "lower" };
    format!("{}, from {} to {}; {better} is better", brief(&metric.name), metric.min, metric.max)
}

/// The same for [`alike_metrics`].
pub fn scales(metrics: &[&Metric]) -> String {
    match metrics {
        [only] => scale(only),
        [first, ..] => scale(&Metric { name: "each metric".to_owned(), ..(*first).clone() }),
        [] => String::new(),
    }
}

/// The headline metric, and those on its scale if the chart stays short with them.
pub fn alike_metrics(report: &Report) -> Vec<&Metric> {
    const SHORT: usize = 60;
    let (metrics, cells) = (&report.grid().metrics, report.figures.cells.len());
    let scale = |metric: &Metric| (metric.min, metric.max, metric.better);
    let mut alike: Vec<&Metric> = metrics.iter().filter(|metric| scale(metric) == scale(&metrics[0])).collect();
    if alike.len() * cells > SHORT {
        alike.truncate(1);
    }
    alike
}

impl Frame {
    pub fn open(&self, report: &Report) -> Scene {
        let mut scene = Scene { height: 62.0, ..Scene::default() };
        let mut right = RIGHT;
        let flags = [
            (report.publishable().is_none(), "Draft: not publishable", ink::ALERT),
            (report.benchmark.simulated, "Simulated data", ink::MUTED),
        ];
        for (_, flag, ink) in flags.into_iter().filter(|(applies, ..)| *applies) {
            let left = (right - BADGE.width(flag) - 18.0).round();
            scene.bar((left, right), 35.0, 22.0, 11.0, ink.faded(0.14));
            scene.text(((left + right) / 2.0, 35.0), flag, BADGE, Anchor::Middle, ink);
            scene.alt += &format!("{flag}. ");
            right = left - 8.0;
        }
        scene.name((LEFT, 35.0), &self.title, right - LEFT - 8.0, TITLE, Anchor::Start, ink::TEXT);
        scene.alt += &format!("{}. {}", brief(&self.title), self.subtitle);
        for line in BODY.wrap(&self.subtitle, RIGHT - LEFT) {
            scene.text((LEFT, scene.height), &line, BODY, Anchor::Start, ink::MUTED);
            scene.height += 19.0;
        }
        let mut x = LEFT;
        for (ink, label) in &self.key {
            let label = SMALL.shorten(label, 200.0);
            let width = 17.0 + SMALL.width(&label);
            if x + width > RIGHT {
                (x, scene.height) = (LEFT, scene.height + 20.0);
            }
            scene.bar((x, x + 12.0), scene.height + 6.0, 12.0, 3.0, *ink);
            scene.text((x + 17.0, scene.height + 6.0), &label, SMALL, Anchor::Start, ink::TEXT);
            x = (x + width + 16.0).round();
        }
        scene.height += if self.key.is_empty() { 0.0 } else { 24.0 };
        scene
    }

    /// `tips` describe the rows that were drawn, out of `total`.
    pub fn close(&self, report: &Report, mut scene: Scene, tips: &[&str], total: usize) -> Scene {
        let plan = report.plan();
        let (clusters, repeats) =
            (report.grid().subsets[0].design.clusters(), plan.cells.iter().map(|cell| cell.repeats));
        let mut notes = format!(
            "n = {} for each tool and model. {}",
            number::size(plan.prompts.len(), clusters, repeats),
            self.notes
        );
        if total > tips.len() {
            notes += &format!(" Left out: {}, in summary.json.", count(total - tips.len(), "more row"));
        }
        // A chart is shown far from its table.
        let told = caveats::of_all(report);
        let shown = told.iter().take(CAVEATS).map(|it| {
            let line = escape::line(&it.text);
            let more =
                if line.chars().count() > CAVEAT_CHARS { " (This is only its start: see summary.md.)" } else { "" };
            format!(" {}: {}{more}", it.topic, excerpt(&line, CAVEAT_CHARS))
        });
        let rest =
            (told.len() > CAVEATS).then(|| format!(" summary.md has {}.", count(told.len() - CAVEATS, "more caveat")));
        let told = String::from_iter(shown.chain(rest));
        notes += &told;
        scene.height += 12.0;
        for line in SMALL.wrap(&notes, RIGHT - LEFT) {
            scene.text((LEFT, scene.height), &line, SMALL, Anchor::Start, ink::MUTED);
            scene.height += 16.0;
        }
        scene.height += 10.0;
        tips.iter().take(SPELT_OUT).for_each(|tip| scene.alt += &format!(" {}.", excerpt(&escape::line(tip), 300)));
        if total > SPELT_OUT {
            scene.alt += &format!(" And {} more.", total - SPELT_OUT);
        }
        scene.alt = escape::line(&(scene.alt + &told)).into_owned();
        scene
    }
}

/// Starts a panel with its name on a band, and gives the band's middle.
pub fn panel(scene: &mut Scene, name: &str, room: f64) -> f64 {
    panel_as(scene, name, &STRONG.shorten(name, room))
}

/// The same, for a name that is already shortened.
pub fn panel_as(scene: &mut Scene, name: &str, short: &str) -> f64 {
    let y = scene.height + 18.0;
    scene.bar((LEFT - 10.0, RIGHT + 10.0), y, 28.0, 6.0, ink::WASH);
    scene.shortened((LEFT, y), name, short, STRONG, Anchor::Start, ink::TEXT);
    scene.height += 38.0;
    y
}
