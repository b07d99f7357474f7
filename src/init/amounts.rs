//! Guesses what a run took: its latency, tokens and cost.

use std::collections::BTreeMap;

use super::listed::INPUT_TOKENS;
use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::recorded::Recorded;
use super::sample::{Sample, SampledField, is_blank};
use crate::domain::{Field, Unit};
use crate::secret::excerpt;
use crate::text::{count, list, loose, words_of_name};

const TIME_LIMITS_S: [f64; 14] = [10., 15., 20., 30., 60., 90., 120., 180., 240., 300., 600., 900., 1800., 3600.];

/// With one of these, a count of tokens is a setting, or is counted elsewhere too.
const NO_PARTS: [&str; 6] = ["budget", "max", "limit", "uncached", "noncached", "miss"];

/// With one of these, a time or a sum of money is a limit, a rate, or not that of one run.
const NOT_SPENT: [&str; 8] = ["timeout", "per", "tok", "cumulative", "balance", "since", "audio", "video"];

/// So many runs may be all those of one tool among many.
const MANY: usize = 10;

pub fn guess(sample: &Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) {
    latency(sample, recorded, mapping);
    tokens(sample, recorded, mapping);
    let cost = recorded.choose("cost", numeric(sample, Field::CostUsd), |a, b| differ(sample, a, b, 1.0), mapping);
    let currencies = sample
        .columns
        .iter()
        .filter(|it| it.mentions(&["currency", "costunit"]) && !it.mentions(&["concurrency"]))
        .flat_map(|column| &column.values);
    let is_foreign = currencies.into_iter().any(|it| Unit::parse(Some(it.clone())) != Unit::Dollars && !is_blank(it));
    match cost {
        Some(cost)
            if !cost.mentions(&["usd"])
                && (is_foreign || Unit::of_name(&cost.path()).is_some_and(|it| it.is_at_odds_with(&Unit::Dollars))) =>
        {
            let doubt =
                "is not in dollars, so it is not read. To report it, give it a `[[measures]]` entry with its `unit`.";
            mapping.doubt(&[cost], format!("{} {doubt}", quoted(cost)));
        }
        Some(cost) => {
            mapping.take(Field::CostUsd, cost);
            ask_if_of_a_part("cost", cost, mapping);
            let dollars = |column: &SampledField| {
                let unit = Unit::of_name(&column.path());
                (unit == Some(Unit::Dollars) || (unit.is_none() && column.name().ends_with("cost"))).then_some(1.0)
            };
            ask_if_exceeded("cost", sample, cost, dollars, mapping);
            // A cell's format may show another currency, and is not read.
            if sample.has_workbook && !cost.mentions(&["usd", "dollar"]) && !cost.path().contains('$') {
                let advice = "If it is not, move it to a `[[measures]]` entry with its `unit`.";
                mapping.unsure(&[], format!("{} is in dollars", quoted(cost)), advice);
            }
        }
        None => {}
    }
}

fn has_word(name: &str, wanted: &[&str]) -> bool {
    words_of_name(name).any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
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
    ask_if_a_stage(sample, field, column, mapping);
    ask_if_of_a_part("latency", column, mapping);
    let ours = if field == Field::LatencyS { 1000.0 } else { 1.0 };
    let alike = |other: &SampledField| match Unit::of_name(&other.path())? {
        Unit::Milliseconds => Some(1.0 / ours),
        Unit::Seconds => Some(1000.0 / ours),
        _ => None,
    };
    ask_if_exceeded("latency", sample, column, alike, mapping);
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

/// No part exceeds the whole. `factor` turns a column of the same kind into the unit of the `chosen` one.
fn ask_if_exceeded(
    what: &str,
    sample: &Sample,
    chosen: &SampledField,
    factor: impl Fn(&SampledField) -> Option<f64>,
    mapping: &mut Mapping,
) {
    let exceeds = |other: &&SampledField| {
        // A setting never varies, and a larger number is a date.
        let is_measured = other.values.len() > 1 && other.numbers().is_some_and(|all| all.iter().all(|it| *it < 1e8));
        // Only one tool may pay a cost. A wait that few runs have is no stage of them all.
        let is_paid = |&row: &usize| other.number(row) > Some(0.0);
        let paying = if what == "cost" { sample.rows().into_iter().filter(is_paid).count() } else { chosen.filled() };
        let is_over =
            |factor: f64, row| other.number(row).zip(chosen.number(row)).is_some_and(|(a, b)| a * factor > b * 1.1);
        let is_a_rate = other.mentions(&["1m", "1k"])
            || (other.mentions(&["pric"]) && other.mentions(&["input", "output", "prompt", "completion", "token"]));
        (other.of_record
            && !is_a_rate
            && !other.is_scorers()
            && !other.mentions(&NO_PARTS)
            && !has_word(&other.path(), &NOT_SPENT)
            && !other.mentions(&["runningtotal", "runningcost"]))
            && factor(other).is_some_and(|factor| {
                let over = sample.rows().into_iter().filter(|&row| is_over(factor, row)).count();
                is_measured && (10 * over > paying || over >= MANY)
            })
    };
    let (greater, asked) = (Vec::from_iter(sample.columns.iter().filter(exceeds)), format!("is the {what}"));
    if !greater.is_empty() && !mapping.unconfirmed.iter().any(|it| it.contains(&asked)) {
        let guess =
            format!("{} {asked} of the whole run, though {} is often more", quoted(chosen), all_quoted(&greater));
        mapping.unsure(
            &[],
            guess,
            "If it is only a part, map the whole in `fields`, or list the parts there, which adds them up.",
        );
    }
}

/// An object such as `search` or `verifier` may hold what only that took.
fn ask_if_of_a_part(what: &str, chosen: &SampledField, mapping: &mut Mapping) {
    #[rustfmt::skip]
    const WHOLES: [&str; 28] = [
        "usage", "metric", "stat", "timing", "time", "latenc", "token", "cost", "result", "response", "meta", "summary",
        "total", "run", "perf", "telemetry", "agent", "output", "data", "info", "trace", "bill",
        "measure", "execution", "resource", "attribute", "llm", "completion",
    ];
    let is_whole = |key: &&String| {
        let is_one_call = has_word(key, &["first", "last", "latest"])
            || (has_word(key, &["final"])
                && has_word(key, &["response", "completion", "output", "call", "turn", "step"]));
        !is_one_call
            && words_of_name(key)
                .any(|word| WHOLES.iter().any(|it| word.to_ascii_lowercase().starts_with(it.as_bytes())))
    };
    let asked = format!("is the {what}");
    if let Some(part) = chosen.keys[..chosen.keys.len() - 1].iter().find(|key| !is_whole(key))
        && !mapping.unconfirmed.iter().any(|it| it.contains(&asked))
    {
        let guess = format!("{} {asked} of the whole run, and not only of `{part}`", quoted(chosen));
        mapping.unsure(&[], guess, "If it is not, change `fields`.");
    }
}

/// Another time that lies higher in the record, or is called a total, may be the whole run's.
fn ask_if_a_stage(sample: &Sample, field: Field, chosen: &SampledField, mapping: &mut Mapping) {
    let is_time = |column: &SampledField| {
        (column.mentions(&["latency", "duration", "elapsed", "time", "seconds"])
            || ["_ms", "Ms", "(ms)"].iter().any(|unit| column.path().ends_with(unit)))
            && !column.mentions(&["timeout", "limit", "items", "times"])
            && column.numbers().is_some_and(|all| column.values.len() > 1 && all.iter().all(|number| *number < 1e8))
    };
    let is_wider = |column: &&SampledField| {
        let says_total = |it: &SampledField| it.mentions(&["total", "e2e", "endtoend"]);
        (column.of_record && !column.is_scorers() && is_time(column) && !says_total(chosen))
            && (column.keys.len() < chosen.keys.len() || says_total(column))
            && [1.0, 1e3, 1e-3].into_iter().all(|factor| differ(sample, chosen, column, factor))
    };
    let wider = Vec::from_iter(sample.columns.iter().filter(is_wider));
    if !wider.is_empty()
        && !is_own(field, chosen)
        && !mapping.unconfirmed.iter().any(|it| it.contains("is the latency"))
    {
        let guess = format!("{} is the latency, and not {}", quoted(chosen), all_quoted(&wider));
        mapping.unsure(&[], guess, "If it is only that of one stage, change `fields`.");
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

/// The columns that add up to a run's tokens: input, output, and then the cache and thinking that those leave out.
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
    let input = ending("count of input tokens", &INPUT_TOKENS);
    let output = ending(
        "count of output tokens",
        &["outputtokens", "completiontokens", "tokensout", "tokensoutput", "tokenscompletion"],
    );
    let Some((input, output)) = input.zip(output) else { return Vec::new() };
    let thinking = plain.iter().copied().filter(|column| column.mentions(&["thinking", "thought", "reasoning"]));
    let mut parts = vec![input, output];
    parts.extend(apart_from(sample, input, cached.into_iter(), mapping));
    parts.extend(apart_from(sample, output, thinking, mapping));
    parts
}

/// Those of `counts` that `whole` leaves out. Some providers count them within it, and then they never exceed it.
fn apart_from<'t>(
    sample: &Sample,
    whole: &SampledField,
    counts: impl Iterator<Item = &'t SampledField>,
    mapping: &mut Mapping,
) -> Vec<&'t SampledField> {
    let mut apart: Vec<&SampledField> = Vec::new();
    // A larger number is a date.
    let is_of_tokens = |column: &&SampledField| {
        column.mentions(&["token", "read", "write", "creat"])
            && !Unit::of_name(&column.path()).is_some_and(|unit| unit.is_time())
            && sample.rows().into_iter().all(|row| column.count(row).is_none_or(|count| count < 1e9))
    };
    for column in counts.filter(is_of_tokens) {
        // As `cache.read` is, it may be in an object of its own there. One such as `cache_creation` only splits a count.
        let is_beside = match column.keys.strip_prefix(&whole.keys[..whole.keys.len() - 1]) {
            Some([_]) => true,
            Some([object, _]) => {
                let name = column.name();
                let kind = name.trim_end_matches("tokens").trim_end_matches("input");
                ["cache", "cached", "cachetokens"].contains(&&*loose(object))
                    && ["read", "write", "creation", "created"].contains(&kind)
            }
            _ => false,
        };
        let is_used = column.values.iter().any(|value| value != "0");
        let is_repeated =
            is_used && apart.iter().any(|other| sample.rows().iter().all(|&row| other.value(row) == column.value(row)));
        apart.extend((is_beside && !is_repeated && !column.mentions(&NO_PARTS)).then_some(column));
    }
    let sum = |row: usize| apart.iter().filter_map(|column| column.count(row)).sum::<f64>();
    let used = sample.rows().into_iter().filter(|&row| sum(row) > 0.0);
    let (over, within): (Vec<_>, Vec<_>) = used.partition(|&row| whole.count(row).is_some_and(|it| sum(row) > it));
    // The API that has this name counts it apart. Those that speak of the prompt's tokens do not.
    let is_named_apart = !whole.mentions(&["prompt"]) && apart.iter().any(|it| it.name() == "cachereadinputtokens");
    if over.is_empty() && !is_named_apart {
        return Vec::new();
    } else if !within.is_empty() {
        let guess = format!("{} leaves out {} in every run", quoted(whole), all_quoted(&apart));
        mapping.unsure(&[], guess, "If some providers count them within it, add them only for the others, in `jq`.");
    }
    apart
}

pub fn leaves_out_the_cache(sample: &Sample, total: &SampledField, parts: &[&SampledField]) -> bool {
    let plain = |row: usize| Some(parts[0].number(row)? + parts[1].number(row)?);
    parts.len() > 2 && (0..sample.files.len()).all(|row| total.number(row) == plain(row))
}

/// A total cannot hold a greater count, whatever the other runs call their parts.
fn ask_of_the_cache(sample: &Sample, total: &SampledField, mapping: &mut Mapping) {
    let is_greater = |column: &&SampledField| {
        let is_a_part = column.mentions(&["cache"])
            && column.mentions(&["token"])
            && !column.mentions(&NO_PARTS)
            && !column.name().starts_with("min");
        let exceeds = |row: usize| column.count(row).zip(total.count(row)).is_some_and(|(part, whole)| part > whole);
        column.of_record && !column.is_scorers() && is_a_part && sample.rows().into_iter().any(exceeds)
    };
    let greater = Vec::from_iter(sample.columns.iter().filter(is_greater));
    if !greater.is_empty() {
        let guess = format!("{} should leave out {}", quoted(total), all_quoted(&greater));
        mapping.unsure(&[], guess, "To count them, add them in `jq`, for the runs whose total leaves them out.");
    }
}

fn tokens(sample: &Sample, recorded: &Recorded<'_>, mapping: &mut Mapping) {
    // What is in doubt about the parts matters only if they are used.
    let parts = token_parts(sample, recorded, &mut Mapping::default());
    let mut totals = numeric(sample, Field::Tokens);
    // What is less than the input alone counts only one stage.
    let is_stage = |total: &SampledField| {
        let mean = |column: &SampledField| column.numbers().map(|all| all.iter().sum::<f64>() / all.len() as f64);
        parts.first().and_then(|input| mean(total).zip(mean(input))).is_some_and(|(total, input)| total < input)
    };
    totals.retain(|total| is_own(Field::Tokens, total) || !is_stage(total));
    if let Some(input) = parts.first() {
        ask_of_further_calls(sample, input, mapping);
    }
    let total = recorded.choose("count of tokens", totals, |a, b| differ(sample, a, b, 1.0), mapping);
    if let Some(total) = total.filter(|total| !leaves_out_the_cache(sample, total, &parts)) {
        mapping.take(Field::Tokens, total);
        ask_of_the_cache(sample, total, mapping);
        let is_a_total =
            |other: &SampledField| (other.name() == "totaltokens" && !other.mentions(&["evaluat"])).then_some(1.0);
        ask_if_exceeded("count of tokens", sample, total, is_a_total, mapping);
        return ask_if_of_a_part("count of tokens", total, mapping);
    }
    let parts = token_parts(sample, recorded, mapping);
    if parts.is_empty() {
        return mapping.guesses.push(("tokens", "not found".to_owned()));
    }
    ask_if_of_a_part("count of tokens", parts[0], mapping);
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

/// Input tokens that only some runs have are those of a further call, which only some tools may make.
fn ask_of_further_calls(sample: &Sample, input: &SampledField, mapping: &mut Mapping) {
    let is_further = |column: &&SampledField| {
        let beside = |row: usize| column.count(row).zip(input.count(row));
        // One that is the same but for some runs, in which it is more, takes that call in.
        let is_somewhere =
            |holds: fn(&f64, &f64) -> bool| (0..sample.files.len()).filter_map(beside).any(|(a, b)| holds(&a, &b));
        INPUT_TOKENS.iter().any(|end| loose(&column.path()).ends_with(end))
            && (column.of_record && !column.is_scorers() && !column.mentions(&["cache", "max"]))
            && (column.filled() < input.filled() || (is_somewhere(f64::eq) && is_somewhere(f64::gt)))
            && (0..sample.files.len()).filter_map(beside).any(|(further, first)| further > 0.0 && further != first)
    };
    // The lists may share the run's calls between them, and one may end in their total.
    let mut together = BTreeMap::<usize, f64>::new();
    sample.listed_tokens.values().flatten().for_each(|&(row, sum)| *together.entry(row).or_default() += sum);
    let is_uncounted = |&(row, sum): &(usize, f64)| {
        input.count(row).is_some_and(|whole| ![sum, sum / 2.0, together[&row]].contains(&whole))
    };
    let lists = sample.listed_tokens.iter().filter(|(_, sums)| sums.iter().any(is_uncounted));
    let lists = lists.map(|(key, _)| format!("`{}`", excerpt(key, 60)));
    let further = list(sample.columns.iter().filter(is_further).map(quoted).chain(lists), 8);
    if !further.is_empty() {
        let guess = format!("no call's tokens are missing from the count, though some runs also have {further}");
        mapping.unsure(
            &[],
            guess,
            "If that is another call that the tool makes, set `.tokens` to the whole sum in `jq`, and map none in `fields`.",
        );
    }
}
