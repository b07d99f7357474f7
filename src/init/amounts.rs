//! Guesses what a run took: its latency, tokens and cost.

use super::mapping::{Mapping, candidates, is_own, named, quoted};
use super::recorded::Recorded;
use super::sample::{Sample, SampledField, is_blank};
use crate::domain::Field;
use crate::text::{count, loose};

const TIME_LIMITS_S: [f64; 14] = [10., 15., 20., 30., 60., 90., 120., 180., 240., 300., 600., 900., 1800., 3600.];

pub fn guess(sample: &Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) {
    latency(sample, recorded, mapping);
    tokens(sample, recorded, mapping);
    let cost = recorded.choose("cost", numeric(sample, Field::CostUsd), |a, b| differ(sample, a, b, 1.0), mapping);
    cost.iter().for_each(|column| mapping.take(Field::CostUsd, column));
}

fn numeric(sample: &Sample, field: Field) -> Vec<&SampledField> {
    let mut all = candidates(sample, field);
    all.retain(|it| is_own(field, it) || it.numbers().is_some() || (field == Field::Tokens && it.is_count()));
    all
}

/// Whether `other`, times `factor`, is off by more than rounding, or has amounts that `chosen` lacks.
fn differ(sample: &Sample, chosen: &SampledField, other: &SampledField, factor: f64) -> bool {
    let (mut gap, mut total) = (0.0, 0.0);
    for row in 0..sample.files.len() {
        let Some(theirs) = other.number(row) else { continue };
        let ours = chosen.number(row).unwrap_or(0.0);
        gap += (theirs * factor - ours).abs();
        total += ours.abs();
    }
    gap > total / 100.0
}

fn latency(sample: &Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) {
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
    let seconds = numeric(sample, Field::LatencyS);
    let unit = |column: &SampledField| match seconds.iter().any(|it| it.is(column)) {
        true => (Field::LatencyS, 1000.0),
        false => (Field::LatencyMs, 1.0),
    };
    let differ = |a: &SampledField, b: &SampledField| differ(sample, a, b, unit(b).1 / unit(a).1);
    let with_unit = [numeric(sample, Field::LatencyMs), seconds.clone()].concat();
    let with_unit = recorded.choose("latency", with_unit, differ, mapping).map(|column| (unit(column).0, column));
    let Some((field, column)) = with_unit.or_else(|| {
        let bare = named(sample, &bare).into_iter().filter(|column| column.of_record && !column.is_scorers());
        // A larger number is a date.
        let bare = bare.filter(|column| column.numbers().is_some_and(|all| all.iter().any(|number| *number < 1e8)));
        let column = recorded.choose("latency", bare.collect(), differ, mapping)?;
        let mut numbers = column.numbers()?;
        numbers.sort_by(f64::total_cmp);
        let median = Some(numbers[numbers.len() / 2]).filter(|median| *median < 1e8)?;
        let [(field, unit), (other, _)] = match median < 500.0 {
            true => [(Field::LatencyS, "seconds"), (Field::LatencyMs, "")],
            false => [(Field::LatencyMs, "milliseconds"), (Field::LatencyS, "")],
        };
        let guess = format!("{} names no unit, and is taken for {unit}", quoted(column));
        mapping.unsure(&[column], guess, &format!("If it is not, map it to `{}`.", other.name()));
        Some((field, column))
    }) else {
        return mapping.guesses.push(("latency_ms", "not found".to_owned()));
    };
    mapping.take(field, column);
    if !mapping.has_status
        && let Some((limit, runs)) = time_limit(field, column)
    {
        mapping.timeout_ms = Some(limit * 1000.0);
        mapping.scores_timeouts = true;
        let guess = format!("the {runs} that ended just after {limit} s timed out");
        mapping.unsure(
            &[],
            guess,
            "If that was no time limit, remove `timeout_ms`. If their scores stand, uncomment `timeouts`.",
        );
    }
}

/// A limit in seconds, and the runs that hit it. It shows as a heap just past a round number, with next to none beyond.
pub fn time_limit(field: Field, latency: &SampledField) -> Option<(f64, String)> {
    let per_second = if field == Field::LatencyS { 1.0 } else { 1000.0 };
    let seconds: Vec<f64> = latency.numbers()?.iter().map(|number| number / per_second).collect();
    let within = |from: f64, to: f64| seconds.iter().filter(|taken| (from..to).contains(taken)).count();
    let heaped = |limit: &f64| {
        within(*limit, limit * 1.02) > 1 + within(limit * 0.94, *limit) + within(limit * 1.02, f64::INFINITY)
    };
    TIME_LIMITS_S.into_iter().find(heaped).map(|limit| (limit, count(within(limit, f64::INFINITY), "run")))
}

/// The columns that add up to a run's tokens: input, output, and then the cache tokens that the input leaves out.
pub fn token_parts<'t>(sample: &'t Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) -> Vec<&'t SampledField> {
    let is_count = |column: &&SampledField| column.of_record && !column.is_scorers() && column.is_count();
    let (cached, plain): (Vec<&SampledField>, Vec<_>) =
        sample.columns.iter().filter(is_count).partition(|column| column.mentions(&["cache"]));
    let mut ending = |what: &str, ends: &[&str]| {
        let found = plain.iter().filter(|column| ends.iter().any(|end| loose(&column.path()).ends_with(end)));
        let mut found = Vec::from_iter(found.copied());
        found.sort_by_key(|column| column.name().len());
        recorded.choose(what, found, |a, b| differ(sample, a, b, 1.0), mapping)
    };
    let input =
        ending("count of input tokens", &["inputtokens", "prompttokens", "tokensin", "tokensinput", "tokensprompt"]);
    let output = ending(
        "count of output tokens",
        &["outputtokens", "completiontokens", "tokensout", "tokensoutput", "tokenscompletion"],
    );
    let rows = || 0..sample.files.len();
    let mut parts: Vec<&SampledField> =
        input.zip(output).map(|(input, output)| vec![input, output]).unwrap_or_default();
    if let [input, _] = parts[..] {
        let beside = |column: &&SampledField| {
            column.keys[..column.keys.len() - 1] == input.keys[..input.keys.len() - 1]
                && column.mentions(&["token", "read", "write", "creation"])
        };
        let cached: Vec<&SampledField> = cached.into_iter().filter(beside).collect();
        // Some providers count cached tokens among the input, and then they can never exceed it.
        let sum = |row: usize| cached.iter().filter_map(|column| column.number(row)).sum::<f64>();
        let exceeds = rows().any(|row| input.number(row).is_some_and(|input| sum(row) > input));
        if exceeds || cached.iter().any(|column| column.name() == "cachereadinputtokens") {
            parts.extend(cached);
        }
    }
    parts
}

pub fn leaves_out_the_cache(sample: &Sample, total: &SampledField, parts: &[&SampledField]) -> bool {
    let plain = |row: usize| Some(parts[0].number(row)? + parts[1].number(row)?);
    parts.len() > 2 && (0..sample.files.len()).all(|row| total.number(row) == plain(row))
}

fn tokens(sample: &Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) {
    // What is in doubt about the parts matters only if they are used.
    let parts = token_parts(sample, recorded, &mut Mapping::default());
    let totals = numeric(sample, Field::Tokens);
    let total = recorded.choose("count of tokens", totals, |a, b| differ(sample, a, b, 1.0), mapping);
    if let Some(total) = total.filter(|total| !leaves_out_the_cache(sample, total, &parts)) {
        return mapping.take(Field::Tokens, total);
    }
    let parts = token_parts(sample, recorded, mapping);
    if parts.is_empty() {
        return mapping.guesses.push(("tokens", "not found".to_owned()));
    }
    // Only `fields` reads `1,200`, and only `jq` takes an absent count of cache tokens for 0.
    let is_spelled = |value: &String| value.parse::<f64>().is_err() && !is_blank(value);
    if parts.len() == 2 || parts.iter().flat_map(|part| &part.values).any(is_spelled) {
        mapping.fields.push((Field::Tokens.name().to_owned(), parts.iter().map(|part| part.path()).collect()));
    } else {
        let term = |(place, part): (usize, &&SampledField)| part.jq() + if place < 2 { "" } else { " // 0" };
        let terms = Vec::from_iter(parts.iter().enumerate().map(term).map(|term| format!("({term})"))).join(", ");
        mapping.jq.push(format!(".tokens = ([{terms}] | map(tonumber? // null) | if all then add else null end)"));
    }
    mapping.considered.extend(total.map(|total| total.keys.clone()));
    mapping.guess(Field::Tokens, &parts, Vec::from_iter(parts.iter().map(|part| quoted(part))).join(" + "));
}
