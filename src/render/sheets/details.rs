//! The full report's tables about each cell. Each is `None` when there is nothing to put in it.

use super::{against_baseline, counted, names, score_text};
use crate::domain::{Metric, Outcome};
use crate::figures::{Cell, Side, Spread};
use crate::gate::Report;
use crate::render::doc::{Align, Sheet, Text};
use crate::render::number::{self, Digits, NONE};
use crate::render::view::View;

/// Categories stand side by side up to this many, and one to a row beyond.
const SIDE_BY_SIDE: usize = 6;

/// Any number of rows for each cell, after its names. Columns that are empty throughout are dropped.
fn per_cell(report: &Report, headers: &[&str], rows: impl Fn(&Cell) -> Vec<Vec<Option<String>>>) -> Option<Sheet> {
    let mut sheet = Sheet::new(2, ["Model", "Tool"].iter().chain(headers).copied());
    for cell in &report.figures.cells {
        for row in rows(cell).into_iter().filter(|row| row.iter().any(Option::is_some)) {
            sheet.views.push(View::cell(&cell.id));
            sheet.row(
                names(report, &cell.id)
                    .into_iter()
                    .chain(row.into_iter().map(|text| text.unwrap_or_else(|| NONE.to_owned()))),
            );
        }
    }
    (!sheet.rows.is_empty()).then(|| sheet.without_empty(NONE))
}

/// Has every row lead to the runs' scores on `metric`.
fn about(mut sheet: Sheet, metric: &Metric) -> Sheet {
    sheet.views = sheet.views.into_iter().map(|view| view.with("metric", &metric.name)).collect();
    sheet
}

pub fn completeness(report: &Report) -> Option<Sheet> {
    let headers: Vec<&str> =
        ["planned"].into_iter().chain(Outcome::ALL.map(Outcome::as_str)).chain(["retried"]).collect();
    let sheet = per_cell(report, &headers, |cell| {
        let runs = cell.tally.runs;
        let counts = [runs.planned()]
            .into_iter()
            .chain(Outcome::ALL.map(|outcome| runs.of(outcome)))
            .chain([cell.retries_replaced]);
        vec![counts.map(|count| Some(number::whole(count as f64))).collect()]
    });
    let narrowing =
        Outcome::ALL.map(|outcome| (outcome.as_str().to_owned(), View::default().outcome(outcome.as_str())));
    sheet.map(|sheet| Sheet { narrowing: narrowing.into(), ..sheet.without_empty("0") })
}

pub fn scores(report: &Report, metric: &Metric) -> Option<Sheet> {
    let (digits, k) = (Digits::new(metric, report.plan()), report.plan().repeats);
    let mean = format!("Mean ({} interval)", number::level(report.benchmark.confidence));
    let headers = [
        &*mean,
        "Standard error",
        "Median",
        "Repeat SD",
        "Range within a prompt",
        &format!("pass@{k}"),
        &format!("pass^{k}"),
        "Credited without evidence",
    ];
    let is_headline = report.grid().metrics.first() == Some(metric);
    per_cell(report, &headers, |cell| {
        let Some(score) = cell.metrics.get(&metric.name) else { return Vec::new() };
        let spread = |value: Option<f64>| value.map(|value| digits.spread(value));
        let passes = |share: Option<f64>| share.filter(|_| k > 1).map(number::percent);
        vec![vec![
            Some(score_text(score, digits)),
            spread(score.estimate.and_then(|estimate| estimate.stderr)),
            score.median.map(|median| digits.score(median)),
            spread(score.repeat_sd),
            spread(score.repeat_range),
            passes(score.pass_at_k),
            passes(score.pass_all_k),
            cell.credited_without_evidence.filter(|_| is_headline).map(|count| count.to_string()),
        ]]
    })
    .map(|sheet| about(sheet, metric))
}

/// How many runs count as each score.
pub fn distribution(report: &Report, metric: &Metric) -> Option<Sheet> {
    let bins =
        |cell: &'_ Cell| cell.metrics.get(&metric.name).map(|score| score.distribution.clone()).unwrap_or_default();
    let mut values: Vec<f64> = report.figures.cells.iter().flat_map(bins).map(|bin| bin.score).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let headers: Vec<String> = values.iter().map(|value| format!("Runs at {value}")).collect();
    (3..=11).contains(&values.len()).then_some(())?;
    per_cell(report, &Vec::from_iter(headers.iter().map(String::as_str)), |cell| {
        let bins = bins(cell);
        let runs = |value: &f64| bins.iter().find(|bin| bin.score == *value).map_or(0, |bin| bin.runs).to_string();
        vec![values.iter().map(|value| (!bins.is_empty()).then(|| runs(value))).collect()]
    })
    .map(|sheet| {
        let narrowing =
            headers.iter().cloned().zip(values.iter().map(|&value| View::default().score(value, None))).collect();
        Sheet { narrowing, ..about(sheet, metric) }
    })
}

pub fn categories(report: &Report, metric: &Metric) -> Option<Sheet> {
    let categories = Some(&report.grid().categories).filter(|all| all.len() > 1)?;
    let digits = Digits::new(metric, report.plan());
    let titles: Vec<String> =
        categories.iter().map(|(name, prompts)| format!("{name} (n = {})", prompts.len())).collect();
    let differences: Vec<_> = categories.iter().map(|(name, _)| against_baseline(report, metric, Some(name))).collect();
    let entry = |cell: &Cell, index: usize| {
        let score = cell.categories.0[index].1.get(&metric.name);
        let text = Text::from(score.map_or(NONE.to_owned(), |score| score_text(score, digits)));
        match differences[index].get(&cell.id).and_then(|comparison| comparison.favours) {
            Some(side) => text.then(" ").then(Text::strong(if side == Side::A { "better" } else { "worse" })),
            None => text,
        }
    };
    let wide = categories.len() <= SIDE_BY_SIDE;
    let rest = if wide { titles.clone() } else { vec!["Category".to_owned(), metric.name.clone()] };
    let mut sheet = Sheet::new(2, ["Model".to_owned(), "Tool".to_owned()].into_iter().chain(rest));
    sheet.columns.iter_mut().for_each(|column| column.1 = Align::Left);
    let only = |(name, _): &(String, Vec<usize>)| View::default().with("category", name);
    if wide {
        sheet.narrowing = titles.iter().cloned().zip(categories.iter().map(only)).collect();
    }
    for cell in &report.figures.cells {
        match wide {
            true => sheet.views.push(View::cell(&cell.id)),
            false => sheet.views.extend(categories.iter().map(|category| View::cell(&cell.id).and(&only(category)))),
        }
        let start = || names(report, &cell.id).map(Text::from).into_iter();
        match wide {
            true => sheet.row(start().chain((0..titles.len()).map(|index| entry(cell, index)))),
            false => titles
                .iter()
                .enumerate()
                .for_each(|(index, title)| sheet.row(start().chain([title.as_str().into(), entry(cell, index)]))),
        }
    }
    if differences.iter().any(|differences| !differences.is_empty()) {
        sheet.note("A score is marked better or worse only where its difference from the baseline is established.");
    }
    Some(about(sheet, metric))
}

pub fn latency(report: &Report) -> Option<Sheet> {
    /// With fewer prompts, no interval could bound a 95th percentile.
    const FIRM_P95: usize = 72;
    let apart =
        report.figures.cells.iter().any(|cell| cell.latency_ms.cold.is_some() || cell.latency_ms.warm.is_some());
    let mut sheet = per_cell(
        report,
        &["Start", "Runs", "Median", "Interval of the median", "p95", "Minimum", "Maximum"],
        |cell| {
            let row = |start: &str, spread: Spread| {
                let interval = spread
                    .median_interval
                    .map(|i| format!("{} to {}", number::duration(i.low), number::duration(i.high)));
                let runs = if spread.is_partial() {
                    format!("{} of {}", spread.runs, spread.of)
                } else {
                    spread.runs.to_string()
                };
                let [median, p95, min, max] =
                    [spread.median, spread.p95, spread.min, spread.max].map(|ms| Some(number::duration(ms)));
                vec![apart.then(|| start.to_owned()), Some(runs), median, interval, p95, min, max]
            };
            let latency = &cell.latency_ms;
            [("all", latency.all), ("cold", latency.cold), ("warm", latency.warm)]
                .into_iter()
                .filter_map(|(start, spread)| Some(row(start, spread?)))
                .collect()
        },
    )?;
    sheet.note("Failed runs are included. The interval is that of the median of the prompts' medians.");
    if report.plan().prompts.len() < FIRM_P95 {
        sheet.note(format!("With fewer than {FIRM_P95} prompts, p95 describes these runs and predicts little."));
    }
    Some(sheet)
}

pub fn costs(report: &Report) -> Option<Sheet> {
    let label = report.benchmark.token_label.as_deref().unwrap_or("Tokens");
    let headers = [
        label,
        "Approximate counts",
        "Raw payload tokens",
        "Serialization time",
        "Billed tokens",
        "Cost per run",
        "Total cost",
    ];
    let mut sheet = per_cell(report, &headers, |cell| {
        let shown = |spread: Option<Spread>, figure: fn(&Spread) -> String| {
            spread.map(|spread| counted(figure(&spread), &spread))
        };
        vec![vec![
            shown(cell.tokens.exact, |spread| number::whole(spread.median)),
            (cell.tokens.approximate > 0).then(|| cell.tokens.approximate.to_string()),
            shown(cell.raw_tokens, |spread| number::whole(spread.median)),
            shown(cell.serialization_ms, |spread| number::duration(spread.median)),
            shown(cell.billed_tokens, |spread| number::whole(spread.median)),
            shown(cell.cost_usd, |spread| number::dollars(spread.mean)),
            shown(cell.cost_usd, |spread| number::dollars(spread.total)),
        ]]
    })?;
    sheet.note("Counts and times are medians, and cost per run is a mean. Tokens cover answered runs with exact counts; billed tokens and cost cover failures too. † marks a figure from fewer runs than it should have.");
    Some(sheet)
}

pub fn evidence(report: &Report) -> Option<Sheet> {
    let mut sheet =
        per_cell(report, &["Answers", "Items per answer", "Traceable", "Median age", "Dated items"], |cell| {
            let row = cell.evidence.map(|evidence| {
                vec![
                    Some(evidence.answers.to_string()),
                    Some(number::fixed(evidence.items_per_answer, 1, &[0.0])),
                    evidence.traceable.map(number::percent),
                    evidence.median_age_days.map(|days| format!("{} days", number::fixed(days, 0, &[]))),
                    (evidence.dated > 0).then(|| format!("{} of {}", evidence.dated, evidence.items)),
                ]
            });
            Vec::from_iter(row)
        })?;
    sheet.note(
        "An item is traceable if it has a URL, a source URL or an id. Its age runs from publication to retrieval.",
    );
    Some(sheet)
}
