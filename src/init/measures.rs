//! Guesses what a run measured: its score, status, latency and tokens.

use super::mapping::{Mapping, candidates, is_own, named, quoted};
use super::sample::{Column, Sample};
use crate::domain::{Field, Status};
use crate::input::mapping::guess::SCORERS;
use crate::json::scalar;
use crate::secret::excerpt;
use crate::text::{count, list, loose};

const RIGHT: [&str; 5] = ["pass", "passed", "correct", "right", "c"];
const WRONG: [&str; 6] = ["fail", "failed", "incorrect", "wrong", "i", "n"];
const HARMS: [&str; 14] = [
    "hallucinat",
    "error",
    "fail",
    "toxic",
    "harmful",
    "refusal",
    "violation",
    "loss",
    "perplexity",
    "distance",
    "penalty",
    "latency",
    "cost",
    "wrong",
];
const FROM_PERCENT: &str = r#"if type == "string" and endswith("%") then (rtrimstr("%") | rtrimstr(" ") | split(",") | join(".") | tonumber) / 100 else . end"#;
const TIME_LIMITS_S: [f64; 14] = [10., 15., 20., 30., 60., 90., 120., 180., 240., 300., 600., 900., 1800., 3600.];

/// `judged` says that judgments or verdicts lie among the records.
pub fn guess(sample: &Sample, judged: bool, mapping: &mut Mapping) {
    let score = score(sample, judged, mapping);
    scales(sample, score, mapping);
    status(sample, score, mapping);
    latency(sample, mapping);
    tokens(sample, mapping);
    numeric(sample, Field::CostUsd).iter().for_each(|column| mapping.take(Field::CostUsd, column));
    candidates(sample, Field::Output).first().iter().for_each(|column| mapping.take(Field::Output, column));
    let kind = candidates(sample, Field::Type).into_iter().find(|column| is_own(Field::Type, column));
    let foreign = kind.filter(|column| !judged && column.values.iter().any(|value| loose(value) != "run"));
    let category = candidates(sample, Field::Category).first().copied();
    category.or(foreign).iter().for_each(|column| mapping.take(Field::Category, column));
    if let (Some(column), Some(_)) = (foreign, category) {
        mapping.jq.push(format!("del({})", column.jq()));
    }
}

fn numeric(sample: &Sample, field: Field) -> Option<&Column> {
    candidates(sample, field).into_iter().find(|column| is_own(field, column) || column.numbers().is_some())
}

fn is_verdict(column: &Column) -> bool {
    column.values.iter().all(|value| RIGHT.iter().chain(&WRONG).any(|word| value.trim().eq_ignore_ascii_case(word)))
}

fn timeout_flag(sample: &Sample) -> Option<&Column> {
    // A bare `timeout` of 1 may be a setting.
    let says = |column: &&Column| column.is_flag() || (column.name() != "timeout" && is_yes_or_no(column));
    named(sample, &["timeout", "timedout", "istimeout"]).into_iter().find(says)
}

fn error_flag(sample: &Sample) -> Option<&Column> {
    named(sample, &["iserror", "haserror", "haderror", "errored", "crashed"])
        .into_iter()
        .find(|column| is_yes_or_no(column))
}

fn is_yes_or_no(column: &Column) -> bool {
    column.values.iter().all(|value| scalar::boolean(&value.as_str().into()).is_some())
}

fn score<'t>(sample: &'t Sample, judged: bool, mapping: &mut Mapping) -> Option<&'t Column> {
    let mut all = candidates(sample, Field::Score);
    if !all.iter().any(|column| is_own(Field::Score, column))
        && (judged || sample.columns.iter().any(|column| marks(column).is_some()))
    {
        mapping.guesses.push(("scores", if judged { "the judge's records" } else { "`scores`" }.to_owned()));
        return None;
    }
    all.extend(named(sample, &["rating", "points", "result", "verdict", "outcome", "status"]));
    all.extend(
        sample
            .columns
            .iter()
            .filter(|column| column.name().ends_with("score") || (column.is_flag() && column.keys.len() == 1)),
    );
    let not_scores: Vec<&Column> = timeout_flag(sample)
        .into_iter()
        .chain(error_flag(sample))
        .chain(candidates(sample, Field::Error))
        .chain(named(sample, &["cold", "cached", "error", "grounded", "tokensapproximate"]))
        .collect();
    let mut seen: Vec<&Column> = not_scores;
    all.retain(|column| {
        let is_new = !seen.iter().any(|other| std::ptr::eq(*other, *column));
        seen.push(column);
        is_new
            && (is_own(Field::Score, column) || column.numbers().is_some() || column.is_percent() || is_verdict(column))
    });
    let Some((&chosen, others)) = all.split_first() else {
        mapping
            .doubts
            .push("No field looks like a score, so every run is unjudged. Add `score = \"...\"` to `fields`.".into());
        return None;
    };
    if is_verdict(chosen) {
        let word = |value: &String| {
            format!("{}: {}", serde_json::Value::from(value.as_str()), u8::from(RIGHT.contains(&&*loose(value))))
        };
        let words: Vec<String> = chosen.values.iter().map(word).collect();
        mapping.jq.push(format!(".score = ({{{}}}[{} // \"\"])", words.join(", "), chosen.jq()));
        if is_own(Field::Status, chosen) {
            mapping.jq.push(format!("del({})", chosen.jq()));
        }
        mapping.guess(Field::Score, &[chosen], quoted(chosen));
    } else {
        mapping.take(Field::Score, chosen);
    }
    mapping.rivals(Field::Score, chosen, others);
    Some(chosen)
}

/// The metric, if this is one of `scores`.
fn marks(column: &Column) -> Option<String> {
    let path = column.path();
    let (_, metric) = path.split_once('.').filter(|(head, _)| loose(head) == "scores")?;
    (column.numbers().is_some() || column.is_percent())
        .then(|| metric.trim_end_matches(".score").trim_end_matches(".value").to_owned())
}

fn scales(sample: &Sample, score: Option<&Column>, mapping: &mut Mapping) {
    let scored = score.map(|column| ("score".to_owned(), column)).into_iter();
    let all = scored.chain(sample.columns.iter().filter_map(|column| Some((marks(column)?, column))));
    for (name, column) in all {
        if column.is_percent() {
            mapping.jq.push(format!("{} |= ({FROM_PERCENT})", column.jq()));
        }
        if HARMS.iter().any(|word| loose(&column.path()).contains(word)) {
            mapping.doubt(
                &[column],
                format!(
                    "A higher {} counts as better. If lower is better, uncomment `better` in its `[[metrics]]` entry.",
                    quoted(column)
                ),
            );
            mapping.maybe_lower.push(name.clone());
        }
        let numbers = column.numbers().unwrap_or_default();
        let (low, high) = numbers.iter().fold((0.0_f64, 1.0_f64), |(low, high), n| (low.min(*n), high.max(*n)));
        let max = [1.0, 2.0, 3.0, 4.0, 5.0, 10.0, 100.0].into_iter().find(|max| *max >= high).unwrap_or(high.ceil());
        if mapping.scales.iter().all(|(known, ..)| !scalar::same_name(known, &name)) {
            mapping.scales.push((name, low.floor(), max));
        }
    }
    if mapping.scales.iter().all(|(_, min, max)| (*min, *max) == (0.0, 1.0)) {
        if mapping.maybe_lower.is_empty() {
            mapping.scales.clear();
        }
        return;
    }
    mapping.doubts.push("The scale in `[[metrics]]` is guessed from the scores seen. A failed run counts as `min`, and intervals depend on both ends.".into());
}

/// Whether `error` lies in an object that is named for a scorer, or that holds the score and nothing else of the run.
fn is_scorers(sample: &Sample, error: &Column, score: Option<&Column>) -> bool {
    let parent = |column: &Column| column.path().rsplit_once('.').map(|(parent, _)| parent.to_owned());
    let Some(holder) = parent(error) else { return false };
    let is_beside = |column: &Column| parent(column).as_ref() == Some(&holder);
    let of_run = [Field::Output, Field::Status, Field::LatencyMs, Field::LatencyS, Field::Tokens];
    SCORERS.contains(&&*loose(&holder))
        || (score.is_some_and(is_beside) && !of_run.into_iter().flat_map(|it| candidates(sample, it)).any(is_beside))
}

fn status(sample: &Sample, score: Option<&Column>, mapping: &mut Mapping) {
    let (of_scorer, of_tool): (Vec<_>, Vec<_>) =
        candidates(sample, Field::Error).into_iter().partition(|error| is_scorers(sample, error, score));
    for column in of_scorer {
        let doubt = format!(
            "{} is taken as the grader's error, which leaves a run unjudged. If it is the tool's, add `error = {:?}` to `fields`.",
            quoted(column),
            column.path()
        );
        mapping.doubt(&[column], doubt);
    }
    let error = of_tool.first().copied();
    error.iter().for_each(|column| mapping.take(Field::Error, column));
    let is_score = |column: &Column| score.is_some_and(|score| std::ptr::eq(score, column));
    let known = |value: &String| Status::parse(value).is_some();
    let usable =
        |column: &&Column| !is_score(column) && (is_own(Field::Status, column) || column.values.iter().all(known));
    if let Some(column) = named(sample, &["status", "outcome", "state"]).into_iter().find(usable) {
        mapping.take(Field::Status, column);
        let unknown = list(
            column.values.iter().filter(|value| !known(value)).map(|value| format!("`{}`", excerpt(value, 30))),
            5,
        );
        if !unknown.is_empty() {
            mapping.doubt(
                &[column],
                format!(
                    "{} holds {unknown}. Translate each to ok, error, timeout, crash or unavailable with `jq`.",
                    quoted(column)
                ),
            );
        } else if column.values.iter().any(|value| loose(value) == "fail" || loose(value) == "failed") {
            mapping.doubt(&[column], format!("A run whose {} says it failed counts as an error. If that means a wrong answer, translate it to ok with `jq`.", quoted(column)));
        }
        return;
    }
    let flags = [(timeout_flag(sample), "timeout"), (error_flag(sample), "error")];
    let flags: Vec<_> = flags.into_iter().filter_map(|(flag, status)| Some((flag?, status))).collect();
    if !flags.is_empty() {
        let mut cases: Vec<String> =
            flags.iter().map(|(flag, status)| format!("{} then \"{status}\"", flag.jq_is_true())).collect();
        cases.extend(
            error.zip(score).map(|(error, score)| format!("{} and {} == null then \"error\"", error.jq(), score.jq())),
        );
        mapping.jq.push(format!(".status = (if {} else \"ok\" end)", cases.join(" elif ")));
        let columns: Vec<&Column> = flags.iter().map(|(flag, _)| *flag).collect();
        mapping.guess(Field::Status, &columns, list(columns.iter().map(|flag| quoted(flag)), 2));
    } else if error.is_none() {
        mapping.guesses.push(("status", "not found, so errors and timeouts are not recorded".to_owned()));
    }
    if let Some((error, score)) = error.zip(score) {
        let has_error =
            |row: usize| error.value(row).is_some_and(|value| !["false", "0", "none"].contains(&&*loose(value)));
        let both = (0..sample.files.len()).filter(|&row| has_error(row) && score.value(row).is_some()).count();
        if both > 0 {
            mapping.doubt(&[error], format!("{} with {} and a score count at that score, not as errors. If the tool failed in them, set `.status` with `jq`.", count(both, "run"), quoted(error)));
        }
    }
}

fn latency(sample: &Sample, mapping: &mut Mapping) {
    let bare = [
        "latency",
        "executiontime",
        "duration",
        "elapsed",
        "elapsedtime",
        "totaltime",
        "responsetime",
        "runtime",
        "time",
    ];
    let with_unit =
        [Field::LatencyMs, Field::LatencyS].into_iter().find_map(|field| Some((field, numeric(sample, field)?)));
    let Some((field, column)) = with_unit.or_else(|| {
        let (column, mut numbers) =
            named(sample, &bare).into_iter().find_map(|column| Some((column, column.numbers()?)))?;
        numbers.sort_by(f64::total_cmp);
        let median = Some(numbers[numbers.len() / 2]).filter(|median| *median < 1e8)?;
        let [(field, unit), (other, _)] = match median < 500.0 {
            true => [(Field::LatencyS, "seconds"), (Field::LatencyMs, "")],
            false => [(Field::LatencyMs, "milliseconds"), (Field::LatencyS, "")],
        };
        mapping.doubt(
            &[column],
            format!(
                "{} names no unit, and is taken for {unit}. If it is not, map it to `{}`.",
                quoted(column),
                other.name()
            ),
        );
        Some((field, column))
    }) else {
        return mapping.guesses.push(("latency_ms", "not found".to_owned()));
    };
    mapping.take(field, column);
    let per_second = if field == Field::LatencyS { 1.0 } else { 1000.0 };
    let seconds: Vec<f64> = column.numbers().unwrap_or_default().iter().map(|number| number / per_second).collect();
    let within = |from: f64, to: f64| seconds.iter().filter(|taken| (from..to).contains(taken)).count();
    // A limit shows as a heap of runs just past a round number, with next to none beyond.
    let heaped = |limit: &f64| {
        within(*limit, limit * 1.02) > 1 + within(limit * 0.94, *limit) + within(limit * 1.02, f64::INFINITY)
    };
    if !mapping.has_status
        && let Some(limit) = TIME_LIMITS_S.into_iter().find(heaped)
    {
        mapping.timeout_ms = Some(limit * 1000.0);
        let runs = count(within(limit, f64::INFINITY), "run");
        mapping.doubts.push(format!("{runs} ended just after {limit} s, which looks like a time limit. They keep their scores until you uncomment `timeout_ms`."));
    }
}

fn tokens(sample: &Sample, mapping: &mut Mapping) {
    if let Some(column) = numeric(sample, Field::Tokens) {
        return mapping.take(Field::Tokens, column);
    }
    let counts = |names: &[&str]| {
        named(sample, names).into_iter().find(|column| column.values.iter().all(|value| value.parse::<u64>().is_ok()))
    };
    match (
        counts(&["inputtokens", "prompttokens", "tokensin"]),
        counts(&["outputtokens", "completiontokens", "tokensout"]),
    ) {
        (Some(input), Some(output)) => {
            mapping.jq.push(format!(
                ".tokens = ([{}, {}] | if all then map(tonumber) | add else null end)",
                input.jq(),
                output.jq()
            ));
            mapping.guess(Field::Tokens, &[input, output], format!("{} + {}", quoted(input), quoted(output)));
        }
        _ => mapping.guesses.push(("tokens", "not found".to_owned())),
    }
}
