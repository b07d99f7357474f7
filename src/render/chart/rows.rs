//! The layout that most charts share: a panel for each model, and in it a row for each tool, with
//! its name, a figure on the common axis, and its numbers.

use super::axis::Axis;
use super::font::{BODY, Font, SMALL, STRONG};
use super::frame::{self, Frame, MOST, Subject};
use super::ink::{self, Ink};
use super::scene::{Anchor, LEFT, RIGHT, Scene};
use crate::figures::{Interval, Spread};
use crate::gate::Report;
use crate::render::view::View;
use crate::stats::Estimate;

const GAP: f64 = 20.0;
/// However long the names and numbers are, the figures keep this much.
const LEAST_PLOT: f64 = 220.0;

pub enum Figure {
    /// Hollow when it is a difference that is not established.
    Estimate {
        estimate: Estimate,
        hollow: bool,
    },
    /// Where an incomplete cell can still end.
    Possible(Interval),
    Stack(Vec<Segment>),
    Dots(Vec<f64>),
    Box {
        spread: Spread,
        timeouts: Option<(f64, View)>,
    },
    /// Why there is no figure.
    Absent(&'static str),
}

pub struct Segment {
    pub name: String,
    pub count: u64,
    pub ink: Ink,
    pub view: View,
}

#[derive(Clone, Copy)]
pub enum Weight {
    Strong,
    Plain,
    Quiet,
    Alert,
}

impl Weight {
    fn style(self) -> (Font, Ink) {
        match self {
            Self::Strong => (STRONG, ink::TEXT),
            Self::Plain => (BODY, ink::TEXT),
            Self::Quiet => (BODY, ink::MUTED),
            Self::Alert => (BODY, ink::ALERT),
        }
    }
}

pub struct Row<'r> {
    pub panel: &'r str,
    pub name: &'r str,
    /// Tells the rows of one tool apart.
    pub detail: String,
    pub ink: Ink,
    pub figure: Figure,
    /// One for each header; an empty one is skipped.
    pub entries: Vec<(String, Weight)>,
    /// A dashed line through the whole panel.
    pub guide: Option<f64>,
    pub view: View,
    /// The entries, by index, that come from other runs than the row's.
    pub links: Vec<(usize, View)>,
}

impl<'r> Row<'r> {
    pub fn new(subject: Subject<'r>, figure: Figure, entries: Vec<(String, Weight)>) -> Self {
        let Subject { cell, name, panel, ink, .. } = subject;
        Self {
            panel,
            name,
            detail: String::new(),
            ink,
            figure,
            entries,
            guide: None,
            view: View::cell(&cell.id),
            links: Vec::new(),
        }
    }

    fn tip(&self, headers: &[String]) -> String {
        let mut parts: Vec<String> = match &self.figure {
            Figure::Stack(all) => all.iter().map(|part| format!("{}: {}", part.name, part.count)).collect(),
            Figure::Absent(why) => vec![(*why).to_owned()],
            _ => Vec::new(),
        };
        let entries = headers.iter().zip(&self.entries).filter(|(_, (text, _))| !text.is_empty());
        parts.extend(entries.map(|(header, (text, _))| format!("{}: {text}", header.to_lowercase())));
        let detail = if self.detail.is_empty() { String::new() } else { format!(" ({})", self.detail) };
        format!("{} with {}{detail}, {}", self.name, self.panel, parts.join("; "))
    }
}

pub struct RowChart<'r> {
    pub frame: Frame,
    pub axis: Axis,
    pub headers: Vec<String>,
    pub rows: Vec<Row<'r>>,
}

/// Where things stand across the chart.
struct Columns {
    name: f64,
    detail: f64,
    plot: (f64, f64),
    /// Each header's right edge and width. The width is zero if no row has an entry.
    entries: Vec<(f64, f64)>,
}

impl RowChart<'_> {
    /// `None` when no row has a figure.
    pub fn scene(&self, report: &Report) -> Option<Scene> {
        let rows = &self.rows[..self.rows.len().min(MOST)];
        rows.iter().find(|row| !matches!(row.figure, Figure::Absent(_)))?;
        let tips: Vec<String> = rows.iter().map(|row| row.tip(&self.headers)).collect();
        let (columns, pitch) = (self.columns(rows), if rows.len() > 24 { 24.0 } else { 32.0 });
        let (mut scene, mut next_tip) = (self.frame.open(report), tips.iter());
        let panels = STRONG.shorten_all(rows.iter().map(|row| row.panel), columns.plot.1 - LEFT);
        let names = BODY.shorten_all(rows.iter().map(|row| row.name), columns.name);
        let details = SMALL.shorten_all(rows.iter().map(|row| &*row.detail), columns.detail);
        for panel in rows.chunk_by(|a, b| std::ptr::eq(a.panel, b.panel)) {
            let y = frame::panel_as(&mut scene, panel[0].panel, &panels[panel[0].panel]);
            for (header, &(right, width)) in self.headers.iter().zip(&columns.entries).filter(|(_, at)| at.1 > 0.0) {
                scene.name((right, y), header, width, SMALL, Anchor::End, ink::MUTED);
            }
            let (top, bottom) = (scene.height, scene.height + pitch * panel.len() as f64);
            self.axis.draw(&mut scene, columns.plot, top, bottom);
            if let Some(x) = panel.iter().find_map(|row| row.guide).map(|at| self.axis.place(at, columns.plot)) {
                scene.dashes((x, top), (x, bottom), ink::MUTED);
            }
            for (index, (row, tip)) in panel.iter().zip(&mut next_tip).enumerate() {
                let y = top + pitch * (index as f64 + 0.5);
                let named = index == 0 || row.detail.is_empty() || !std::ptr::eq(panel[index - 1].name, row.name);
                scene.group(tip, Some(&row.view), |scene| {
                    scene.target((LEFT, RIGHT), y, pitch);
                    if named {
                        scene.dot((LEFT + 5.0, y), 5.0, row.ink);
                        scene.shortened((LEFT + 17.0, y), row.name, &names[row.name], BODY, Anchor::Start, ink::TEXT);
                    }
                    let x = LEFT + 17.0 + columns.name + 12.0;
                    scene.shortened((x, y), &row.detail, &details[&*row.detail], SMALL, Anchor::Start, ink::MUTED);
                    self.figure(scene, row, columns.plot, y);
                    for (column, ((text, weight), &(right, width))) in
                        row.entries.iter().zip(&columns.entries).enumerate()
                    {
                        let (font, ink) = weight.style();
                        let write = |scene: &mut Scene| scene.name((right, y), text, width, font, Anchor::End, ink);
                        match row.links.iter().find(|(linked, _)| *linked == column && !text.is_empty()) {
                            Some((_, view)) => {
                                scene.group(&format!("{}: {text}", self.headers[column]), Some(view), |scene| {
                                    scene.target((right - width - 6.0, right + 6.0), y, pitch);
                                    write(scene);
                                })
                            }
                            None => write(scene),
                        }
                    }
                });
            }
            scene.height = bottom + 24.0;
        }
        Some(self.frame.close(report, scene, &Vec::from_iter(tips.iter().map(String::as_str)), self.rows.len()))
    }

    fn columns(&self, rows: &[Row<'_>]) -> Columns {
        let (mut right, mut entries) = (RIGHT, Vec::new());
        for (index, header) in self.headers.iter().enumerate().rev() {
            let given = rows.iter().filter_map(|row| row.entries.get(index));
            let widest = given.map(|(text, weight)| weight.style().0.widest([&**text], 150.0)).fold(0.0, f64::max);
            let width = if widest > 0.0 { widest.max(SMALL.widest([&**header], 120.0)) } else { 0.0 };
            entries.insert(0, (right, width));
            right -= if width > 0.0 { width + 14.0 } else { 0.0 };
        }
        let name = BODY.widest(rows.iter().map(|row| row.name), 230.0);
        let detail = SMALL.widest(rows.iter().map(|row| &*row.detail), 230.0);
        let (start, end) = (LEFT + 17.0 + GAP + if detail > 0.0 { 12.0 } else { 0.0 }, right - 10.0);
        let squeeze = ((end - start - LEAST_PLOT).max(60.0) / (name + detail)).min(1.0);
        let (name, detail) = ((name * squeeze).floor(), (detail * squeeze).floor());
        Columns { name, detail, plot: (start + name + detail, end), entries }
    }

    fn figure(&self, scene: &mut Scene, row: &Row<'_>, plot: (f64, f64), y: f64) {
        let x = |value: f64| self.axis.place(value, plot);
        match &row.figure {
            Figure::Estimate { estimate, hollow } => {
                scene.bar((x(estimate.low), x(estimate.high)), y, 18.0, 4.0, row.ink.faded(0.3));
                scene.bar((x(estimate.low), x(estimate.high)), y, 2.0, 0.0, row.ink);
                scene.dot((x(estimate.mean), y), 6.0, row.ink);
                if *hollow {
                    scene.dot((x(estimate.mean), y), 4.0, ink::PAPER);
                }
            }
            Figure::Possible(range) => {
                let (left, right) = (x(range.low), x(range.high));
                scene.dashes((left, y), (right, y), ink::ALERT);
                [left, right].into_iter().for_each(|x| scene.upright(x, y - 6.0, y + 6.0, ink::ALERT));
            }
            Figure::Stack(segments) => {
                let (total, mut before) = (segments.iter().map(|part| part.count).sum::<u64>() as f64, 0);
                for part in segments.iter().filter(|part| part.count > 0) {
                    let (left, right) = (x(before as f64 / total), x((before + part.count) as f64 / total));
                    let count = part.count.to_string();
                    scene.group(&format!("{}: {count} of {total}", part.name), Some(&part.view), |scene| {
                        // One failure in thousands must still show.
                        scene.bar((left.min(right - 3.0).max(plot.0), right - 1.0), y, 18.0, 2.0, part.ink);
                        if SMALL.width(&count) + 6.0 < right - left {
                            scene.text(
                                ((left + right) / 2.0, y),
                                &count,
                                SMALL,
                                Anchor::Middle,
                                part.ink.contrasting(),
                            );
                        }
                    });
                    before += part.count;
                }
            }
            Figure::Dots(values) => {
                let mut places: Vec<f64> = values.iter().map(|&value| x(value)).collect();
                places.sort_by(f64::total_cmp);
                places.dedup();
                if let Some((first, last)) = places.first().zip(places.last()) {
                    scene.bar((*first, *last), y, 2.0, 0.0, row.ink);
                }
                places.into_iter().for_each(|x| scene.dot((x, y), 5.0, row.ink.faded(0.7)));
            }
            Figure::Box { spread, timeouts } => {
                scene.bar((x(spread.min), x(spread.max)), y, 2.0, 0.0, row.ink);
                scene.bar((x(spread.p25), x(spread.p75)), y, 14.0, 3.0, row.ink);
                scene.bar((x(spread.p95) - 1.0, x(spread.p95) + 1.0), y, 10.0, 0.0, row.ink);

                scene.bar((x(spread.median) - 1.0, x(spread.median) + 1.0), y, 22.0, 0.0, ink::TEXT);
                if let Some((ms, view)) = timeouts {
                    scene.group("Timeouts", Some(view), |scene| {
                        scene.dot((x(*ms), y), 7.0, ink::ALERT);
                        scene.text((x(*ms), y), "×", STRONG, Anchor::Middle, ink::PAPER);
                    });
                }
            }
            Figure::Absent(why) => {
                scene.bar((plot.0 + 2.0, plot.0 + 14.0 + BODY.width(why)), y, 18.0, 0.0, ink::PAPER);
                scene.text((plot.0 + 8.0, y), why, BODY, Anchor::Start, ink::ALERT);
            }
        }
    }
}
