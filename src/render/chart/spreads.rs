//! How much runs vary: between repeats, and in time.

use super::axis::{Axis, round_duration};
use super::frame::{self, Frame, Subject};
use super::rows::{Figure, Row, RowChart, Weight};
use super::scene::Scene;
use crate::domain::{Amount, Outcome};
use crate::figures::CellFigures;
use crate::gate::Report;
use crate::render::caveats;
use crate::render::number::{self, Digits};
use crate::render::view::View;

pub fn repeats(report: &Report) -> Option<Scene> {
    if report.plan().repeat_range().1 == 1 {
        return None;
    }
    let metric = report.grid().metrics.first()?;
    let digits = Digits::new(metric, report.plan());
    let row = |subject| {
        let Subject { cell, .. } = subject;
        let score = cell.whole().scores.get(&metric.name)?;
        let Some(estimate) = score.estimate else {
            return Some(Row::new(subject, Figure::Absent("incomplete"), Vec::new()));
        };
        let spread = |value: Option<f64>| (value.map(|value| digits.spread(value)).unwrap_or_default(), Weight::Plain);
        let entries =
            vec![(digits.score(estimate.mean), Weight::Strong), spread(score.repeat_sd), spread(score.repeat_range)];
        Some(Row::new(subject, Figure::Dots(score.repeat_means.clone()), entries))
    };
    let frame = Frame {
        title: "Spread between repeats".to_owned(),
        subtitle: format!("Each repeat's mean {}.{}", frame::scale(metric), caveats::of_repeats(report).map(|it| format!(" {it}")).unwrap_or_default()),
        key: Vec::new(),
        notes: "A dot is one repeat's mean over all prompts, and equal means share a dot. The line joins the lowest to the \
                highest; it is not an interval."
            .to_owned(),
    };
    RowChart {
        frame,
        axis: Axis::linear(metric.min, metric.max),
        headers: ["Mean", "Repeat SD", "Range in a prompt"].map(String::from).into(),
        rows: frame::subjects(report).filter_map(row).collect(),
    }
    .scene(report)
}

pub fn latency(report: &Report) -> Option<Scene> {
    let (limit, cells) = (report.plan().timeout_ms, &report.figures.cells);
    let mark = |cell: &CellFigures| {
        let limit = cell
            .whole()
            .usage(Amount::LATENCY)
            .all
            .and(limit)
            .filter(|_| cell.whole().tally.runs.of(Outcome::Timeout) > 0);
        cell.whole().usage(Amount::LATENCY).timeouts.map(|spread| spread.median).or(limit)
    };
    let spreads = || cells.iter().filter_map(|cell| cell.whole().usage(Amount::LATENCY).all);
    let row = |subject| {
        let Subject { cell, .. } = subject;
        let Some(spread) = cell.whole().usage(Amount::LATENCY).all else {
            let why = if cell.whole().tally.runs.all_run() { "not recorded" } else { "incomplete" };
            return Row::new(subject, Figure::Absent(why), Vec::new());
        };
        let timeouts = cell.whole().tally.runs.of(Outcome::Timeout);
        let entries = vec![
            (number::duration(spread.median), Weight::Strong),
            (number::duration(spread.p95), Weight::Plain),
            match cell.whole().tally.timeout_rate {
                Some(_) => (timeouts.to_string(), if timeouts > 0 { Weight::Alert } else { Weight::Quiet }),
                None => (String::new(), Weight::Quiet),
            },
            (
                if spread.is_partial() { format!("{} of {}", spread.runs, spread.of) } else { String::new() },
                Weight::Alert,
            ),
        ];
        let timed_out = View::cell(&cell.id).outcome("timeout");
        Row {
            guide: limit,
            links: vec![(2, timed_out.clone())],
            view: View::cell(&cell.id).slowest_first(),
            ..Row::new(subject, Figure::Box { spread, timeouts: mark(cell).map(|ms| (ms, timed_out)) }, entries)
        }
    };
    let mut notes =
        "A box is the middle half, with the median across it. The line runs from the fastest run to the slowest, \
                     with a tick at p95."
            .to_owned();
    if cells.iter().any(|cell| mark(cell).is_some()) {
        notes += " × marks the timeouts, at their median time or else at the limit.";
    }
    notes.extend(limit.map(|ms| format!(" The dashed line is the limit of {}.", number::duration(ms))));
    if spreads().any(|spread| spread.min <= 0.0) {
        notes += " A time of zero is drawn at the left edge.";
    }
    let subtitle = format!(
        "Time for one run, on a log scale. Failed runs are included.{}",
        caveats::of_charted_amount(report, Amount::LATENCY)
    );
    let ends = spreads().flat_map(|spread| [spread.min, spread.p25, spread.median, spread.max]).chain(limit);
    RowChart {
        frame: Frame { title: "Latency".to_owned(), subtitle, key: Vec::new(), notes },
        axis: Axis::log(ends, round_duration),
        headers: ["Median", "p95", "Timeouts", "Runs timed"].map(String::from).into(),
        rows: frame::subjects(report).map(row).collect(),
    }
    .scene(report)
}
