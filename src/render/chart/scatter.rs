//! What a score costs. Each mark has a letter, and a key gives its name, so that nothing covers anything else.

use super::axis::{Axis, round_count, round_duration};
use super::font::{BODY, Font, SMALL, STRONG};
use super::frame::{self, Frame, MOST, Subject};
use super::ink;
use super::rings::{self, Ring};
use super::scene::{Anchor, LEFT, RIGHT, Scene};
use crate::domain::{Amount, Over, Unit};
use crate::figures::Spread;
use crate::gate::Report;
use crate::render::number::{self, Digits};
use crate::render::view::View;
use crate::render::{caveats, sheets};
use crate::stats::Estimate;
use crate::text::capitalised;

const PITCH: f64 = 24.0;
const RADIUS: f64 = 9.0;
const LETTERS: Font = Font { size: 9.0, bold: true };
/// A longer key goes under the plot, in columns.
const BESIDE: usize = 12;

struct Point<'r> {
    subject: Subject<'r>,
    at: Option<(Estimate, Spread)>,
    score: String,
    /// Or else why it is not drawn.
    cost: String,
}

pub fn against(report: &Report, amount: &Amount) -> Option<Scene> {
    let kind = report.benchmark.token_label.as_deref().filter(|_| amount == Amount::TOKENS);
    let (typical, figure) = (
        |spread: &Spread| sheets::typical(amount, spread),
        if Amount::HEADLINE.contains(&amount) { "median" } else { "mean" },
    );
    let metric = report.grid().metrics.first()?;
    let digits = Digits::new(metric, report.plan());
    let point = |subject| {
        let Subject { cell, .. } = subject;
        let at =
            cell.whole().scores.get(&metric.name).and_then(|score| score.estimate).zip(cell.whole().usage(amount).all);
        let (score, cost) = match at {
            Some((estimate, spread)) => (
                digits.score(estimate.mean),
                number::amount(&amount.unit, typical(&spread)) + if spread.is_partial() { " †" } else { "" },
            ),
            None => (String::new(), if cell.complete { "no figure" } else { "incomplete" }.to_owned()),
        };
        Point { subject, at, score, cost }
    };
    let mut points: Vec<Point<'_>> = frame::subjects(report).take(MOST).map(point).collect();
    let spreads = || points.iter().filter_map(|point| point.at).map(|(_, spread)| spread);
    spreads().find(|spread| typical(spread) > 0.0)?;
    let mut notes =
        format!("A dot is the mean score, and its bar the {} interval.", number::level(report.benchmark.confidence));
    let is_final = report.publishable().is_some();
    let panels = points.chunk_by(|a, b| std::ptr::eq(a.subject.panel, b.subject.panel));
    let rings = foldhash::HashMap::from_iter(panels.clone().flat_map(|panel| {
        let cells = Vec::from_iter(panel.iter().map(|point| point.subject.index));
        cells.clone().into_iter().zip(rings::all(report, metric, amount, &cells))
    }));
    let longest = panels.map(<[_]>::len).max()?;
    notes += " A letter that would cover another stands aside, on a line from its point.";
    if is_final {
        notes += " A ring marks each that no other beats on both, by these figures and without a test.";
    }
    if rings.values().any(|&ring| ring == Ring::Withheld) {
        notes += " It is withheld from one that owes that to its failed runs.";
    }
    if is_final && points.iter().any(|point| point.subject.cell.whole().usage(amount).marked.cached > 0) {
        notes += " None is marked beside answers from a cache.";
    }
    if is_final && points.iter().any(|point| point.at.is_none_or(|(_, spread)| spread.is_partial())) {
        notes += " None is marked beside a figure that is partial or absent.";
    }
    if spreads().any(|spread| spread.is_partial()) {
        notes += &format!(" † marks a {figure} from fewer runs than it should have.");
    }
    if spreads().any(|spread| typical(&spread) <= 0.0) {
        notes += " Zero is drawn at the left edge.";
    }
    let (name, runs) =
        (frame::brief(kind.unwrap_or(&amount.label)), if amount.over == Over::Answers { "answered" } else { "all" });
    let subtitle = format!(
        "Up: mean {}. Across: {figure} {name} of {runs} runs, on a log scale.{}",
        frame::scale(metric),
        caveats::of_charted_amount(report, amount)
    );
    let tick = match amount.unit {
        Unit::Milliseconds => round_duration,
        Unit::Seconds => |seconds| round_duration(seconds * 1e3),
        Unit::Tokens | Unit::Other(_) => round_count,
        Unit::Dollars => number::dollars,
    };
    let frame = Frame { title: format!("Score against {}", amount.label), subtitle, key: Vec::new(), notes };
    let (across, up) =
        (Axis::log(spreads().map(|spread| typical(&spread)), tick), Axis::linear(metric.min, metric.max));
    let costs = BODY.widest(points.iter().map(|point| &*point.cost), 110.0).max(44.0);
    let scores = STRONG.widest(points.iter().map(|point| &*point.score), 90.0);
    let names = BODY.widest(points.iter().map(|point| point.subject.name), 220.0);
    let (figures, ticks) = (costs + scores + 52.0, SMALL.widest(up.ticks.iter().map(|(_, label)| &**label), 80.0));
    let is_beside = longest <= BESIDE;
    // The key's columns, and the width of each with the gap that follows it.
    let columns = if is_beside { 1.0 } else { ((RIGHT - LEFT + 24.0) / (names + figures + 24.0)).floor().max(2.0) };
    let width = if is_beside { names + figures + 24.0 } else { ((RIGHT - LEFT + 24.0) / columns).floor() };
    let key_left = if is_beside { RIGHT + 24.0 - width } else { LEFT };
    let span = (LEFT + ticks + 16.0, if is_beside { key_left - 30.0 } else { RIGHT - 12.0 });
    let names = BODY.shorten_all(points.iter().map(|point| point.subject.name), width - figures - 24.0);
    let panels = STRONG.shorten_all(points.iter().map(|point| point.subject.panel), span.1 - LEFT);
    let (mut scene, mut tips) = (frame.open(report), Vec::new());
    for panel in points.chunk_by_mut(|a, b| std::ptr::eq(a.subject.panel, b.subject.panel)) {
        let band = frame::panel_as(&mut scene, panel[0].subject.panel, &panels[panel[0].subject.panel]);
        let (top, count) = (scene.height + 12.0, panel.len() as f64);
        let drawn = panel.iter().any(|point| point.at.is_some());
        let tall = if is_beside { (PITCH * (count - 1.0)).max(260.0) } else { 380.0 + 2.0 * count };
        let bottom = top + if drawn { tall } else { 0.0 };
        let height = |value: f64| up.place(value, (bottom, top));
        if drawn {
            across.draw(&mut scene, span, top, bottom + RADIUS);
        }
        for (value, label) in if drawn { &up.ticks[..] } else { &[] } {
            scene.rect((span.0, height(*value)), (span.1, height(*value) + 1.0), 0.0, ink::RULE);
            scene.name((span.0 - 16.0, height(*value)), label, ticks, SMALL, Anchor::End, ink::MUTED);
        }
        let merit =
            |point: &Point<'_>| point.at.map_or(f64::MAX, |(estimate, _)| (estimate.mean - metric.best()).abs());
        panel.sort_by(|a, b| merit(a).total_cmp(&merit(b)));

        // Bars and lines go under every mark, and lead nowhere: they cross each other.
        let mut marks: Vec<Option<(f64, f64)>> = Vec::new();
        for point in &*panel {
            let mark = point.at.map(|(estimate, spread)| {
                let (at, ink) = ((across.place(typical(&spread), span), height(estimate.mean)), point.subject.ink);
                let (half, alpha) = if is_beside { (3.0, 0.4) } else { (1.0, (8.0 / count).clamp(0.08, 0.3)) };
                scene.rect(
                    (at.0 - half, height(estimate.high)),
                    (at.0 + half, height(estimate.low)),
                    half,
                    ink.faded(alpha),
                );
                let mark = free_place(at, &marks, span, (top, bottom));
                if mark != at {
                    scene.dashes(at, mark, ink::MUTED);
                    scene.dot(at, 2.0, ink::TEXT);
                }
                mark
            });
            marks.push(mark);
        }
        let (key_top, rows) = (if is_beside { top } else { bottom + 70.0 }, (count / columns).ceil() as usize);
        for (index, (point, mark)) in panel.iter().zip(marks).enumerate() {
            let (Subject { cell, name, panel: under, ink, .. }, is_unbeaten) =
                (point.subject, rings[&point.subject.index] == Ring::Earned);
            let tip = match point.at {
                Some((estimate, _)) => format!(
                    "{name} with {under}: {} at {}{}",
                    digits.estimate(&estimate),
                    point.cost,
                    if is_unbeaten { ". Nothing beats it on both" } else { "" }
                ),
                None => format!("{name} with {under}: {}", point.cost),
            };
            let (left, y) = (key_left + width * (index / rows) as f64, key_top + PITCH * (index % rows) as f64);
            let (right, runs) = (left + width - 24.0, View::cell(&cell.id));
            if index % rows == 0 {
                let y = if is_beside { band } else { y - 20.0 };
                scene.text((right - costs - 14.0, y), "Score", SMALL, Anchor::End, ink::MUTED);
                scene.text((right, y), &capitalised(figure), SMALL, Anchor::End, ink::MUTED);
            }
            let lettered = |scene: &mut Scene, at: (f64, f64)| {
                if is_unbeaten {
                    scene.dot(at, RADIUS + 3.0, ink::TEXT);
                    scene.dot(at, RADIUS + 1.0, ink::PAPER);
                }
                scene.dot(at, RADIUS, ink);
                scene.text(at, &letters(index), LETTERS, Anchor::Middle, ink.contrasting());
            };
            if let Some(at) = mark {
                scene.group(&tip, Some(&runs), |scene| lettered(scene, at));
            }
            scene.group(&tip, Some(&runs), |scene| {
                scene.target((left, right), y, PITCH);
                lettered(scene, (left + RADIUS, y));
                scene.shortened((left + 26.0, y), name, &names[name], BODY, Anchor::Start, ink::TEXT);
                scene.name((right - costs - 14.0, y), &point.score, scores, STRONG, Anchor::End, ink::TEXT);
                match point.at {
                    Some(_) => scene.group(&point.cost, Some(&runs.clone().measure(amount)), |scene| {
                        scene.target((right - costs, right), y, PITCH);
                        scene.name((right, y), &point.cost, costs, BODY, Anchor::End, ink::TEXT);
                    }),
                    None => scene.name((right, y), &point.cost, costs, BODY, Anchor::End, ink::ALERT),
                }
            });
            tips.push(tip);
        }
        scene.height = (bottom + 32.0).max(key_top + PITCH * rows as f64);
    }
    Some(frame.close(report, scene, &Vec::from_iter(tips.iter().map(String::as_str)), report.figures.cells.len()))
}

/// A to Z, and then AA. A number would read as a rank.
fn letters(index: usize) -> String {
    let before = (index / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (index % 26) as u8))
}

/// The place in the plot nearest to `at` where a mark covers no other.
fn free_place(at: (f64, f64), taken: &[Option<(f64, f64)>], across: (f64, f64), down: (f64, f64)) -> (f64, f64) {
    let ring = |ring: u32| {
        // The first ring is far enough out for the point itself to show.
        let (reach, steps) = (if ring == 0 { 0.0 } else { f64::from(ring + 1) * 7.0 }, 1 + 7 * ring.min(4));
        (0..steps).map(move |step| {
            let (sin, cos) = (std::f64::consts::TAU * f64::from(step) / f64::from(steps)).sin_cos();
            ((at.0 + reach * cos).round(), (at.1 + reach * sin).round())
        })
    };
    let is_free = |&(x, y): &(f64, f64)| {
        let is_clear =
            |other: &(f64, f64)| (other.0 - x).powi(2) + (other.1 - y).powi(2) >= (2.0 * RADIUS + 3.0).powi(2);
        (across.0..=across.1).contains(&x)
            && (down.0..=down.1).contains(&y)
            && taken.iter().rev().flatten().all(is_clear)
    };
    (0..120).flat_map(ring).find(is_free).unwrap_or(at)
}
