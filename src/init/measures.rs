//! Guesses how a run ended, and what it took: its status, latency and tokens.

use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::sample::{Column, Sample, is_blank, jq_text};
use crate::domain::{Field, Status};
use crate::input::mapping::guess::SCORERS;
use crate::json::scalar;
use crate::secret::excerpt;
use crate::text::{count, list, loose};

const TIME_LIMITS_S: [f64; 14] = [10., 15., 20., 30., 60., 90., 120., 180., 240., 300., 600., 900., 1800., 3600.];

/// `judged` says that judgments or verdicts lie among the records.
pub fn guess(sample: &Sample, judged: bool, prompt: &[&Column], score: Option<&Column>, mapping: &mut Mapping) {
    status(sample, score, mapping);
    scored_timeouts(sample, score, mapping);
    latency(sample, mapping);
    tokens(sample, mapping);
    numeric(sample, Field::CostUsd).iter().for_each(|column| mapping.take(Field::CostUsd, column));
    let output = candidates(sample, Field::Output).into_iter().find(|column| !column.mentions(&["token", "usage"]));
    output.iter().for_each(|column| mapping.take(Field::Output, column));
    // MT-Bench's `judge` is its model and then its prompt.
    let judge = candidates(sample, Field::Judge).into_iter().find(|column| is_own(Field::Judge, column));
    let listed = judge.filter(|judge| judge.values.iter().all(|value| value.starts_with("[\"")));
    mapping.jq.extend(listed.map(|judge| format!("{} |= .[0]", judge.jq())));
    let kind = candidates(sample, Field::Type).into_iter().find(|column| is_own(Field::Type, column));
    let foreign = kind.filter(|column| !judged && column.values.iter().any(|value| loose(value) != "run"));
    let fits = |column: &&Column| is_own(Field::Category, column) || column.follows(prompt, &sample.rows());
    let category = candidates(sample, Field::Category).into_iter().find(fits);
    category.or(foreign.filter(fits)).iter().for_each(|column| mapping.take(Field::Category, column));
    if let Some(column) = foreign.filter(|column| category.is_some() || !fits(column)) {
        mapping.jq.push(format!("del({})", column.jq()));
    }
}

fn numeric(sample: &Sample, field: Field) -> Option<&Column> {
    candidates(sample, field).into_iter().find(|column| is_own(field, column) || column.numbers().is_some())
}

pub fn timeout_flag(sample: &Sample) -> Option<&Column> {
    // A bare `timeout` of 1 may be a setting.
    let says = |column: &&Column| column.is_flag() || (column.name() != "timeout" && is_yes_or_no(column));
    named(sample, &["timeout", "timedout", "istimeout"]).into_iter().filter(|column| column.of_record).find(says)
}

pub fn error_flag(sample: &Sample) -> Option<&Column> {
    named(sample, &["iserror", "haserror", "haderror", "errored", "crashed"])
        .into_iter()
        .find(|column| column.of_record && !column.is_scorers() && is_yes_or_no(column))
}

fn is_yes_or_no(column: &Column) -> bool {
    column.values.iter().all(|value| scalar::boolean(&value.as_str().into()).is_some())
}

/// A flag that is false only where there is no credit, and is true for some wrong answers too.
fn worked_flag<'t>(sample: &'t Sample, score: Option<&Column>) -> Option<&'t Column> {
    let score = score?;
    let worst = score.numbers()?.into_iter().fold(0.0, f64::min);
    let says_so = |flag: &&Column| {
        let scores = |said: f64| (0..sample.files.len()).filter(move |row| flag.number(*row) == Some(said));
        let mut failed = scores(0.0).map(|row| score.number(row)).peekable();
        is_yes_or_no(flag)
            && flag.filled() == sample.files.len()
            && failed.peek().is_some()
            && failed.all(|score| score.is_none_or(|score| score == worst))
            && scores(1.0).any(|row| score.number(row) == Some(worst))
    };
    named(sample, &["success", "ok", "completed", "succeeded"]).into_iter().find(says_so)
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

pub fn status(sample: &Sample, score: Option<&Column>, mapping: &mut Mapping) {
    let is_flag = |column: &Column| error_flag(sample).is_some_and(|flag| flag.is(column));
    let errors = candidates(sample, Field::Error).into_iter().filter(|column| !is_flag(column));
    let (of_scorer, of_tool): (Vec<_>, Vec<_>) = errors.partition(|error| is_scorers(sample, error, score));
    for column in of_scorer {
        let doubt = format!(
            "{} is taken as the grader's error, which leaves a run unjudged. If it is the tool's, change `judge_error` to `error` in `fields`.",
            quoted(column)
        );
        mapping.take(Field::JudgeError, column);
        mapping.doubt(&[column], doubt);
    }
    let error = of_tool.first().copied();
    error.iter().for_each(|column| mapping.take(Field::Error, column));
    let is_score = |column: &Column| score.is_some_and(|score| std::ptr::eq(score, column));
    let known = |value: &String| Status::parse(value).is_some();
    let usable = |column: &&Column| {
        let fits = column.of_record && !column.is_scorers() && column.values.iter().all(known);
        !is_score(column) && (is_own(Field::Status, column) || fits)
    };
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
        }
        let saying = |start: &str| Vec::from_iter(column.values.iter().filter(|value| loose(value).starts_with(start)));
        let failed = saying("fail");
        let has_failed = |row: &usize| failed.iter().any(|word| column.value(*row) == Some(word.as_str()));
        let is_scored = |row: usize| score.is_some_and(|score| score.value(row).is_some());
        if failed.is_empty() && score.is_some() && !saying("pass").is_empty() {
            // The first wrong answer must not count as an error.
            let is_fail = "(tostring | ascii_downcase | startswith(\"fail\"))";
            mapping.jq.push(format!("{} |= (if {is_fail} then \"ok\" else . end)", column.jq()));
        } else if !(0..sample.files.len()).filter(has_failed).any(is_scored) {
            return;
        } else if saying("pass").is_empty() {
            let guess = format!("a scored run whose {} says it failed is an error", quoted(column));
            mapping.unsure(&[column], guess, "If that means a wrong answer, translate it to ok with `jq`.");
        } else {
            let words = Vec::from_iter(failed.iter().map(|word| format!(". == {}", jq_text(word)))).join(" or ");
            mapping.tell_failures(format!("{} |= (if {words} then \"ok\" else . end)", column.jq()));
            mapping.doubt(
                &[column],
                format!("{} says pass or fail, so a fail is a wrong answer and keeps its score.", quoted(column)),
            );
        }
        return;
    }
    let flags = [(timeout_flag(sample), "timeout"), (error_flag(sample), "error")];
    let flags: Vec<_> = flags.into_iter().filter_map(|(flag, status)| Some((flag?, status))).collect();
    let worked = worked_flag(sample, score);
    if !flags.is_empty() || worked.is_some() {
        let mut cases: Vec<String> =
            flags.iter().map(|(flag, status)| format!("{} then \"{status}\"", flag.jq_is_true())).collect();
        cases.extend(worked.map(|flag| format!("({} | not) then \"error\"", flag.jq_is_true())));
        cases.extend(
            error.zip(score).map(|(error, score)| format!("{} and {} == null then \"error\"", error.jq(), score.jq())),
        );
        mapping.tell_failures(format!(".status = (if {} else \"ok\" end)", cases.join(" elif ")));
        let columns: Vec<&Column> = flags.iter().map(|(flag, _)| *flag).chain(worked).collect();
        mapping.guess(Field::Status, &columns, all_quoted(&columns));
    } else if error.is_none() {
        mapping.guesses.push(("status", "not found, so errors and timeouts are not recorded".to_owned()));
    }
    if let Some((error, score)) = error.zip(score) {
        let has_error =
            |row: usize| error.value(row).is_some_and(|value| !["false", "0", "none"].contains(&&*loose(value)));
        let both = (0..sample.files.len()).filter(|&row| has_error(row) && score.value(row).is_some()).count();
        if both > 0 {
            mapping.doubt(
                &[error],
                format!(
                    "There is a score beside {} in {}. If the tool failed in them, add `errors = \"fail\"`.",
                    quoted(error),
                    count(both, "run")
                ),
            );
        }
    }
}

/// Some benchmarks grade what a run had done by its limit.
pub fn scored_timeouts(sample: &Sample, score: Option<&Column>, mapping: &mut Mapping) {
    let (statuses, flag) = (named(sample, &["status", "outcome", "state"]), timeout_flag(sample));
    let timed_out = |row: &usize| {
        flag.is_some_and(|flag| flag.number(*row) == Some(1.0))
            || statuses.iter().any(|status| status.value(*row).and_then(Status::parse) == Some(Status::Timeout))
    };
    let has_credit = |row: &usize| score.and_then(|score| score.number(*row)).is_some_and(|score| score > 0.0);
    let runs = (0..sample.files.len()).filter(timed_out).filter(has_credit).count();
    if runs > 0 {
        mapping.scores_timeouts = true;
        let guess = format!("the score of {} that timed out does not count", count(runs, "run"));
        mapping.unsure(
            &[],
            guess,
            "If the benchmark grades what was done by the limit, `[plan]` needs `timeouts = \"keep-score\"`.",
        );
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
        let bare = named(sample, &bare).into_iter().filter(|column| column.of_record && !column.is_scorers());
        let (column, mut numbers) = bare.into_iter().find_map(|column| Some((column, column.numbers()?)))?;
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
pub fn time_limit(field: Field, latency: &Column) -> Option<(f64, String)> {
    let per_second = if field == Field::LatencyS { 1.0 } else { 1000.0 };
    let seconds: Vec<f64> = latency.numbers()?.iter().map(|number| number / per_second).collect();
    let within = |from: f64, to: f64| seconds.iter().filter(|taken| (from..to).contains(taken)).count();
    let heaped = |limit: &f64| {
        within(*limit, limit * 1.02) > 1 + within(limit * 0.94, *limit) + within(limit * 1.02, f64::INFINITY)
    };
    TIME_LIMITS_S.into_iter().find(heaped).map(|limit| (limit, count(within(limit, f64::INFINITY), "run")))
}

/// The columns that add up to a run's tokens: input, output, and then the cache tokens that the input leaves out.
pub fn token_parts(sample: &Sample) -> Vec<&Column> {
    let is_count = |column: &&Column| column.of_record && !column.is_scorers() && column.is_count();
    let (cached, plain): (Vec<&Column>, Vec<_>) =
        sample.columns.iter().filter(is_count).partition(|column| column.mentions(&["cache"]));
    let ending = |ends: &[&str]| {
        let found = plain.iter().filter(|column| ends.iter().any(|end| loose(&column.path()).ends_with(end)));
        found.min_by_key(|column| (column.keys.len(), column.name().len())).copied()
    };
    let input = ending(&["inputtokens", "prompttokens", "tokensin", "tokensinput", "tokensprompt"]);
    let output = ending(&["outputtokens", "completiontokens", "tokensout", "tokensoutput", "tokenscompletion"]);
    let rows = || 0..sample.files.len();
    let mut parts: Vec<&Column> = input.zip(output).map(|(input, output)| vec![input, output]).unwrap_or_default();
    if let [input, _] = parts[..] {
        let beside = |column: &&Column| {
            column.keys[..column.keys.len() - 1] == input.keys[..input.keys.len() - 1]
                && column.mentions(&["token", "read", "write", "creation"])
        };
        let cached: Vec<&Column> = cached.into_iter().filter(beside).collect();
        // Some providers count cached tokens among the input, and then they can never exceed it.
        let sum = |row: usize| cached.iter().filter_map(|column| column.number(row)).sum::<f64>();
        let exceeds = rows().any(|row| input.number(row).is_some_and(|input| sum(row) > input));
        if exceeds || cached.iter().any(|column| column.name() == "cachereadinputtokens") {
            parts.extend(cached);
        }
    }
    parts
}

pub fn leaves_out_the_cache(sample: &Sample, total: &Column, parts: &[&Column]) -> bool {
    let plain = |row: usize| Some(parts[0].number(row)? + parts[1].number(row)?);
    parts.len() > 2 && (0..sample.files.len()).all(|row| total.number(row) == plain(row))
}

fn tokens(sample: &Sample, mapping: &mut Mapping) {
    let parts = token_parts(sample);
    let total = numeric(sample, Field::Tokens)
        .or_else(|| candidates(sample, Field::Tokens).into_iter().find(|it| it.is_count()));
    if let Some(total) = total.filter(|total| !leaves_out_the_cache(sample, total, &parts)) {
        return mapping.take(Field::Tokens, total);
    } else if parts.is_empty() {
        return mapping.guesses.push(("tokens", "not found".to_owned()));
    }
    // Only `fields` reads `1,200`, and only `jq` takes an absent count of cache tokens for 0.
    let is_spelled = |value: &String| value.parse::<f64>().is_err() && !is_blank(value);
    if parts.len() == 2 || parts.iter().flat_map(|part| &part.values).any(is_spelled) {
        mapping.fields.push((Field::Tokens.name().to_owned(), parts.iter().map(|part| part.path()).collect()));
    } else {
        let term = |(place, part): (usize, &&Column)| part.jq() + if place < 2 { "" } else { " // 0" };
        let terms = Vec::from_iter(parts.iter().enumerate().map(term).map(|term| format!("({term})"))).join(", ");
        mapping.jq.push(format!(".tokens = ([{terms}] | map(tonumber? // null) | if all then add else null end)"));
    }
    mapping.considered.extend(total.map(|total| total.keys.clone()));
    mapping.guess(Field::Tokens, &parts, Vec::from_iter(parts.iter().map(|part| quoted(part))).join(" + "));
}
