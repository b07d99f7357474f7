//! Counts as parts of a whole: outcomes, scores and preferences.

use super::axis::Axis;
use super::frame::{self, Frame, Subject};
use super::ink::{self, Ink};
use super::rows::{Figure, Row, RowChart, Segment, Weight};
use super::scene::Scene;
use crate::domain::Outcome;
use crate::figures::{Pairwise, Score};
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, Digits, percent};
use crate::render::view::View;

/// Scores that take more values than this are counted by fifths of their scale.
const VALUES: usize = 11;

fn outcome_ink(outcome: Outcome) -> Ink {
    match outcome {
        Outcome::Ok => ink::PALE,
        Outcome::Error => ink::RED,
        Outcome::Crash => ink::PLUM,
        Outcome::Timeout => ink::ORANGE,
        Outcome::Unjudged => ink::SKY,
        Outcome::Unavailable => ink::GREY,
        Outcome::Missing => ink::PINK,
        Outcome::Invalid => ink::BLUE,
    }
}

pub fn outcomes(report: &Report) -> Option<Scene> {
    let occurs = |outcome: &Outcome| report.figures.cells.iter().any(|cell| cell.whole().tally.runs.of(*outcome) > 0);
    let seen: Vec<Outcome> = Outcome::ALL.into_iter().filter(occurs).collect();
    let row = |subject| {
        let Subject { cell, .. } = subject;
        let segment = |&outcome: &Outcome| Segment {
            name: outcome.as_str().to_owned(),
            count: cell.whole().tally.runs.of(outcome),
            ink: outcome_ink(outcome),
            view: View::cell(&cell.id).outcome(outcome.as_str()),
        };
        let unknown = if cell.whole().tally.runs.all_run() { "not recorded" } else { "" };
        let rate =
            |rate: Option<f64>| rate.map_or((unknown.to_owned(), Weight::Quiet), |rate| (percent(rate), Weight::Plain));
        let gaps = cell.whole().tally.runs.those(Outcome::is_gap);
        let gaps = if gaps > 0 { number::whole(gaps as f64) } else { String::new() };
        let entries =
            vec![rate(cell.whole().tally.error_rate), rate(cell.whole().tally.timeout_rate), (gaps, Weight::Alert)];
        let links =
            (0..).zip(["errors", "timeout", "gap"].map(|outcome| View::cell(&cell.id).outcome(outcome))).collect();
        let figure = Figure::Stack(seen.iter().map(segment).filter(|part| part.count > 0).collect());
        Row { links, ..Row::new(subject, figure, entries) }
    };
    let frame = Frame {
        title: "Outcomes".to_owned(),
        subtitle: "What became of every planned run.".to_owned(),
        key: seen.iter().map(|&outcome| (outcome_ink(outcome), outcome.as_str().to_owned())).collect(),
        notes: "A bar is all the planned runs, and its numbers count them. Errors include crashes. A cell with a gap is incomplete."
            .to_owned(),
    };
    let headers = ["Errors", "Timeouts", "Gaps"].map(String::from).into();
    RowChart { frame, axis: Axis::percent(), headers, rows: frame::subjects(report).map(row).collect() }.scene(report)
}

pub fn distribution(report: &Report) -> Option<Scene> {
    let metrics = frame::alike_metrics(report);
    let headline = *metrics.first()?;
    let scores = || {
        let of_cell = |subject| metrics.iter().map(move |metric| (subject, *metric));
        frame::subjects(report).flat_map(of_cell).filter_map(|(subject, metric)| {
            let Subject { cell, .. } = subject;
            Some((subject, metric, cell.whole().scores.get(&metric.name)?))
        })
    };
    let mut values: Vec<f64> =
        scores().flat_map(|(.., score)| &score.distribution).map(|bin| bin.score + 0.0).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let by_fifths = values.len() > VALUES || scores().any(|(.., s)| s.estimate.is_some() && s.distribution.is_empty());
    // The mean says all there is to say about passes and failures.
    if !by_fifths && values.iter().all(|&value| value == headline.min || value == headline.max) {
        return None;
    }
    let (digits, width) = (Digits::new(headline, report.plan()), headline.max - headline.min);
    let merit = |value: f64| ink::merit((value - headline.worst()).abs() / width);
    let fifth = |index: u8| {
        let [low, high] = [index, index + 1].map(|edge| digits.score(headline.min + width * f64::from(edge) / 5.0));
        let under = if index < 4 { "under " } else { "" };
        (merit(headline.min + width * f64::from(index) / 4.0), format!("{low} to {under}{high}"))
    };
    let key: Vec<(Ink, String)> = match by_fifths {
        true => (0..5).map(fifth).collect(),
        false => values.iter().map(|&value| (merit(value), ((value * 1e4).round() / 1e4).to_string())).collect(),
    };
    let runs = |score: &Score, index: usize| match by_fifths {
        true => score.fifths[index],
        false => score.distribution.iter().find(|bin| bin.score == values[index]).map_or(0, |bin| bin.runs),
    };
    let edge = |index: usize| ((headline.min + width * index as f64 / 5.0) * 1e12).round() / 1e12;
    let only = |view: View, index: usize| match by_fifths {
        true => view.score(edge(index), Some(if index < 4 { edge(index + 1) } else { f64::INFINITY })),
        false => view.score(values[index], None),
    };
    let rows = scores().map(|(subject, metric, score)| {
        let view = View::cell(&subject.cell.id).with("metric", &metric.name);
        let segment = |(index, (ink, label)): (usize, &(Ink, String))| Segment {
            name: format!("runs at {label}"),
            count: runs(score, index),
            ink: *ink,
            view: only(view.clone(), index),
        };
        let figure = match score.estimate {
            Some(_) => Figure::Stack(key.iter().enumerate().map(segment).collect()),
            None => Figure::Absent("incomplete"),
        };
        let entries = Vec::from_iter(score.median.map(|median| (digits.score(median), Weight::Plain)));
        let detail = if metrics.len() > 1 { metric.name.clone() } else { String::new() };
        Row { detail, view, ..Row::new(subject, figure, entries) }
    });
    let rows = rows.collect();
    let frame = Frame {
        title: "Distribution of scores".to_owned(),
        subtitle: format!("Runs at each value of {}.", frame::scales(&metrics)),
        key,
        notes: format!(
            "A bar is all the planned runs, and its numbers count them. {}",
            caveats::worst_score(report.plan(), headline)
        ),
    };
    RowChart { frame, axis: Axis::percent(), headers: vec!["Median".to_owned()], rows }.scene(report)
}

pub fn preferences(report: &Report) -> Option<Scene> {
    const PARTS: [(&str, Ink); 5] = [
        ("wins", ink::BLUE),
        ("ties", ink::PALE),
        ("indeterminate", ink::GREY),
        ("losses", ink::ORANGE),
        ("open", ink::PINK),
    ];
    let (subjects, level) = (frame::by_id(report), number::level(report.benchmark.confidence));
    let all: Vec<&Pairwise> = report.figures.pairwise.iter().filter(|pairwise| pairwise.slice.is_all()).collect();
    let first = *all.first()?;
    let rival =
        all.iter().all(|pairwise| pairwise.b.tool == first.b.tool).then(|| report.plan().tool_label(&first.b.tool));
    let parts = &PARTS[..if all.iter().any(|pairwise| pairwise.gaps > 0) { 5 } else { 4 }];
    let forfeits = |it: &Pairwise| [it.forfeits.wins, it.forfeits.ties, it.forfeits.losses];
    let has_forfeits = all.iter().any(|pairwise| forfeits(pairwise) != [0; 3]);
    let row = |pairwise: &&Pairwise| {
        let (a, b) = (*subjects.get(&pairwise.a)?, subjects.get(&pairwise.b)?);
        let view = View::pair(&pairwise.a, &pairwise.b).with("metric", &pairwise.metric);
        let counts = [pairwise.wins, pairwise.ties, pairwise.indeterminate, pairwise.losses, pairwise.gaps];
        let segment = |((&(name, ink), count), outcome): ((&(&str, Ink), u64), &str)| Segment {
            name: name.to_owned(),
            count,
            ink,
            view: view.clone().verdict(outcome),
        };
        let figure = Figure::Stack(
            parts.iter().zip(counts).zip(["win", "tie", "indeterminate", "loss", "open"]).map(segment).collect(),
        );
        let mut entries = match pairwise.inference.estimate() {
            Some(rate) => vec![
                (
                    percent(rate.mean),
                    if pairwise.inference.favours().is_some() { Weight::Strong } else { Weight::Quiet },
                ),
                (format!("{} to {}", percent(rate.low), percent(rate.high)), Weight::Quiet),
            ],
            None => vec![(String::new(), Weight::Quiet), ("incomplete".to_owned(), Weight::Alert)],
        };
        if has_forfeits {
            entries.insert(0, (format!("{}/{}", pairwise.forfeits.wins, pairwise.forfeits.losses), Weight::Plain));
        }
        entries.insert(0, (counts[..4].iter().map(u64::to_string).collect::<Vec<_>>().join("/"), Weight::Plain));
        let detail =
            if rival.is_some() { pairwise.metric.clone() } else { format!("vs {}, {}", b.name, pairwise.metric) };
        Some(Row { detail, view: view.verdict("any"), ..Row::new(a, figure, entries) })
    };
    let judge = first.judge.as_deref().map_or("the judge".to_owned(), frame::brief);
    let frame = Frame {
        title: rival.map_or("Preferences".to_owned(), |name| format!("Preferences against {name}")),
        subtitle: match has_forfeits {
            true => format!("Pairs of runs of one prompt, decided by {judge}, or by forfeit where a run failed. Forfeit gives the wins and losses of that kind."),
            false => format!("Pairs of answers to one prompt, as {judge} saw them."),
        },
        key: parts.iter().map(|&(name, ink)| (ink, name.to_owned())).collect(),
        notes: "A bar is all the planned pairs, and its numbers count them. A failed run loses to an answer. A win rate counts \
                a tie or an indeterminate as half a win, and is bold where the preference is established."
            .to_owned(),
    };
    let mut headers = Vec::from(["W/T/I/L", "Win rate", &format!("{level} interval")].map(String::from));
    if has_forfeits {
        headers.insert(1, "Forfeit".to_owned());
    }
    RowChart { frame, axis: Axis::percent(), headers, rows: all.iter().filter_map(row).collect() }.scene(report)
}
