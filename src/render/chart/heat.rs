//! Scores by the values of a tag, as a heat map.

use super::font::{BODY, SMALL, STRONG};
use super::frame::{self, Frame, MOST, Subject};
use super::ink;
use super::scene::{Anchor, LEFT, RIGHT, Scene};
use crate::count::Subset;
use crate::gate::{Disclosure, Report};
use crate::render::caveats;
use crate::render::left_out::{LeftOut, Part};
use crate::render::number::{self, Digits};
use crate::render::sheets::score_text;
use crate::render::view::View;
use crate::text::count;

/// Categories side by side. More go on further bands of the panel.
const ACROSS: usize = 7;
const BANDS: usize = 4;
const PITCH: f64 = 42.0;

pub fn by_tag(report: &Report, tag: &str) -> Option<Scene> {
    let metric = report.grid().metrics.first()?;
    let all = Some(report.grid().subsets_of(Some(tag))).filter(|all| all.len() > 1)?;
    let subjects: Vec<Subject<'_>> = frame::subjects(report).take(MOST).collect();
    subjects.iter().find(|subject| subject.cell.complete)?;
    let shown = &all[..all.len().min(ACROSS * (MOST / subjects.len()).min(BANDS))];
    let across = shown.len().div_ceil(shown.len().div_ceil(ACROSS));
    let digits = Digits::new(metric, report.plan());
    let shade = |value: f64| ink::HEAT.faded(0.04 + 0.66 * (value - metric.worst()).abs() / (metric.max - metric.min));
    let mut notes = format!(
        "Each {tag} has its own n, in {}. A square gives the mean and its {} interval, and has more colour for a better mean.",
        if all[0].design.clusters().is_some() { "clusters" } else { "prompts" },
        number::level(report.benchmark.confidence)
    );
    if shown.len() < all.len() {
        let place = LeftOut::of(report).place(Part::Figures, tag);
        notes += &format!(" Left out: {} of {}, in {place}.", all.len() - shown.len(), count(all.len(), tag));
    }
    // These are in the subtitle, which the image's description repeats.
    let mut told = caveats::of_charted_scores(report, metric, &Vec::from_iter(shown.iter().map(|it| &it.slice)));
    told.extend(Disclosure::untagged(report.plan(), Some(tag)).map(|it| format!(" {}", it.text)));
    let cautions = shown.iter().flat_map(|it| caveats::of_part(report, &it.slice)).map(|it| format!(" {}", it.text));
    told.extend(std::collections::BTreeSet::from_iter(cautions).into_iter().take(3));
    let steps = (0..5).map(|step| metric.min + (metric.max - metric.min) * f64::from(step) / 4.0);
    let frame = Frame {
        title: format!("Scores by {tag}"),
        subtitle: format!("Mean {}.{told}", frame::scale(metric)),
        key: steps.map(|value| (shade(value), digits.score(value))).collect(),
        notes,
    };
    let names = BODY.widest(subjects.iter().map(|subject| subject.name), if across > 5 { 140.0 } else { 230.0 });
    let start = LEFT + 17.0 + names + 14.0;
    let width = ((RIGHT - start) / across as f64).floor();
    let middle = |column: usize| start + width * (column as f64 + 0.5);
    let (mut scene, mut tips) = (frame.open(report), Vec::new());
    let names = BODY.shorten_all(subjects.iter().map(|subject| subject.name), names);
    let values = SMALL.shorten_all(shown.iter().map(|subset| subset.slice.name()), width - 6.0);
    for panel in subjects.chunk_by(|a, b| std::ptr::eq(a.panel, b.panel)) {
        frame::panel(&mut scene, panel[0].panel, RIGHT - LEFT);
        for (band, categories) in shown.chunks(across).enumerate() {
            for (column, Subset { slice, prompts, design }) in categories.iter().enumerate() {
                let (x, y) = (middle(column), scene.height + 8.0);
                scene.shortened((x, y), slice.name(), &values[slice.name()], SMALL, Anchor::Middle, ink::TEXT);
                scene.text(
                    (x, y + 15.0),
                    &format!("n = {}", design.clusters().unwrap_or(prompts.len())),
                    SMALL,
                    Anchor::Middle,
                    ink::MUTED,
                );
            }
            scene.height += 34.0;
            for subject in panel {
                let y = scene.height + PITCH / 2.0;
                scene.dot((LEFT + 5.0, y), 5.0, subject.ink);
                scene.shortened((LEFT + 17.0, y), subject.name, &names[subject.name], BODY, Anchor::Start, ink::TEXT);
                let (who, mut said) = (format!("{} with {}", subject.name, subject.panel), Vec::new());
                for (column, Subset { slice, prompts, .. }) in categories.iter().enumerate() {
                    let Some(score) = subject.cell.over(slice).and_then(|summary| summary.scores.get(&metric.name))
                    else {
                        continue;
                    };
                    let name = slice.name();
                    said.push(format!("{name}: {}", score_text(score, digits)));
                    let tip =
                        format!("{who}, {name}: {} over {}", score_text(score, digits), count(prompts.len(), "prompt"));
                    let (x, room) = (middle(column), width - 4.0);
                    scene.group(&tip, Some(&View::cell(&subject.cell.id).slice(slice)), |scene| {
                        let fill = score.estimate.map_or(ink::ALERT.faded(0.08), |estimate| shade(estimate.mean));
                        scene.bar((x - width / 2.0 + 1.0, x + width / 2.0 - 1.0), y, PITCH - 2.0, 4.0, fill);
                        let Some(estimate) = score.estimate else {
                            return scene.text((x, y), "incomplete", SMALL, Anchor::Middle, ink::ALERT);
                        };
                        scene.name((x, y - 8.0), &digits.score(estimate.mean), room, STRONG, Anchor::Middle, ink::TEXT);
                        scene.name(
                            (x, y + 9.0),
                            &digits.range(estimate.low, estimate.high),
                            room,
                            SMALL,
                            Anchor::Middle,
                            ink::TEXT,
                        );
                    });
                }
                if band == 0 {
                    tips.push(format!("{who}, {}", said.join("; ")));
                }
                scene.height += PITCH;
            }
            scene.height += 8.0;
        }
    }
    Some(frame.close(report, scene, &Vec::from_iter(tips.iter().map(String::as_str)), report.figures.cells.len()))
}
