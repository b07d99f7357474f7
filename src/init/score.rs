//! Guesses which fields are scores, and on what scale.

use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::measures::{error_flag, status_column, timeout_flag};
use super::sample::{Sample, SampledField, distinct, is_blank, jq_text};
use super::unmapped::may_mark_failures;
use crate::domain::{Field, Status, may_be_a_harm};
use crate::input::mapping::says_lower_is_better;
use crate::json::scalar;
use crate::text::{list, loose};

const RIGHT: [&str; 8] = ["pass", "passed", "correct", "right", "c", "y", "resolved", "solved"];
const WRONG: [&str; 8] = ["fail", "failed", "incorrect", "wrong", "i", "n", "unresolved", "unsolved"];
/// How wrong an answer was, as in `SOFT_FAIL`.
const DEGREES: [&str; 6] = ["soft", "hard", "minor", "major", "severe", "critical"];
#[rustfmt::skip]
const QUALITIES: [&str; 19] = [
    "score", "correct", "accura", "pass", "succe", "solved", "reward", "rating", "grade", "faithful", "relevan",
    "precision", "recall", "quality", "match", "f1", "similarity", "hallucinat", "completeness",
];
/// With one of these, a name is that of a setting or an amount.
const NOT_QUALITIES: [&str; 11] = [
    "max",
    "threshold",
    "expected",
    "possible",
    "token",
    "latency",
    "count",
    "correctanswer",
    "passage",
    "instances",
    "matches",
];
#[rustfmt::skip]
const HARMS: [&str; 14] = [
    "hallucinat", "error", "fail", "toxic", "harmful", "refusal", "violation", "loss", "perplexity", "distance",
    "penalty", "latency", "cost", "wrong",
];
/// Where the records speak of these, a success may be the attacker's.
const ATTACKS: [&str; 6] = ["attack", "jailbr", "injection", "exploit", "adversar", "redteam"];
/// A flag with one of these says how a run ended, and not how good it was.
const LIMITS: [&str; 5] = ["max", "limit", "truncat", "exceed", "budget"];
const FROM_PERCENT: &str = r#"if type == "string" and endswith("%") then (rtrimstr("%") | rtrimstr(" ") | split(",") | join(".") | tonumber) / 100 else . end"#;
const REVIEWS: [&str; 7] = ["final", "corrected", "manual", "override", "revised", "reviewed", "adjusted"];
const MOST_METRICS: usize = 8;
/// A column of grades has no more different ones.
const MOST_WORDS: usize = 6;
const GUESSED_SCALE: &str = "The scale in `[[metrics]]` is guessed from the scores seen. A failed run counts as `min`, and intervals depend on both ends.";
const CHANGE_SCORE: &str = "If it is not, change `score` in `fields`.";

/// Whether its name and its values are those of a score.
pub fn is_named_so(column: &SampledField) -> bool {
    let name = column.name();
    let holds = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_among_scores = column.keys.iter().rev().nth(1).is_some_and(|key| loose(key) == "scores");
    (holds(&QUALITIES) || is_among_scores) && !holds(&NOT_QUALITIES) && can_be(column)
}

fn can_be(column: &SampledField) -> bool {
    column.numbers().is_some() || column.is_percent() || is_verdict(column)
}

fn verdict(column: &SampledField, value: &str) -> Option<u8> {
    // Without its opposite or beside another grade, P may be a partial answer, and F a full one or a letter grade.
    let is_letter = |value: &str| ["p", "P", "f", "F"].contains(&value);
    let has = |letter: &str| column.values.iter().take(MOST_WORDS).any(|it| it.eq_ignore_ascii_case(letter));
    let are_alone = || column.values.iter().all(|it| is_letter(it) || is_failure(it) || is_blank(it));
    if is_letter(value) && has("p") && has("f") && are_alone() {
        return Some(u8::from(value.eq_ignore_ascii_case("p")));
    }
    // A reason may follow, as in `fail:types`.
    let value = value.split_once(':').map_or(value, |(word, _)| word);
    let among = |words: &[&str]| words.iter().any(|word| value.trim().eq_ignore_ascii_case(word));
    (among(&RIGHT) || among(&WRONG) || is_wrong_by_degree(value)).then(|| u8::from(among(&RIGHT)))
}

fn is_wrong_by_degree(value: &str) -> bool {
    let word = loose(value);
    DEGREES.iter().filter_map(|degree| word.strip_prefix(degree)).any(|rest| rest.len() > 1 && WRONG.contains(&rest))
}

fn is_failure(value: &str) -> bool {
    Status::parse(value).is_some_and(|status| status != Status::Ok)
}

/// Words for right and wrong, and maybe for runs that gave no answer. Beside both, any other word leaves a run unjudged.
fn is_verdict(column: &SampledField) -> bool {
    let says = |score: u8| column.values.iter().any(|value| value.len() > 1 && verdict(column, value) == Some(score));
    let is_known = |value: &String| verdict(column, value).is_some() || is_failure(value);
    (column.values.iter().any(|value| verdict(column, value).is_some()) && column.values.iter().all(is_known))
        || (says(0) && says(1) && column.values.len() <= MOST_WORDS)
}

fn value(column: &SampledField, row: usize) -> Option<f64> {
    column.number(row).or_else(|| column.value(row).and_then(|value| verdict(column, value)).map(f64::from))
}

/// How many checks passed is no score, since each prompt has its own number of them.
fn is_count(column: &SampledField) -> bool {
    let name = column.name();
    ["passed", "correct", "passes", "successes", "solved"].iter().any(|word| name.ends_with(word))
        && column.numbers().is_some_and(|numbers| numbers.iter().any(|number| *number > 1.0))
}

/// Returns the headline's column. `judged` says that judgments lie among the records.
/// With a row for each metric, `metric` names it.
pub fn guess<'t>(
    sample: &'t Sample,
    judged: bool,
    prompt: &[&SampledField],
    metric: Option<&SampledField>,
    mapping: &mut Mapping,
) -> Option<&'t SampledField> {
    let mut metrics: Vec<(String, &SampledField)> =
        sample.columns.iter().filter_map(|column| Some((marks(column)?, column))).collect();
    let has_own = sample.columns.iter().any(|column| is_own(Field::Score, column));
    let mut headline = None;
    if !has_own && (judged || !metrics.is_empty()) {
        mapping.guesses.push(("scores", if judged { "the judge's records" } else { "`scores`" }.to_owned()));
    } else if let Some(several) = several(sample).filter(|_| metric.is_none()) {
        for (name, column) in &several {
            mapping.fields.push((format!("scores.{name}"), vec![column.path()]));
        }
        let columns = Vec::from_iter(several.iter().map(|(_, column)| *column));
        mapping.guess(Field::Scores, &columns, all_quoted(&columns));
        let guess = format!("{} are metrics of one run, and the first is the headline", all_quoted(&columns));
        let as_tools = as_tools(&columns, mapping).unwrap_or_default();
        mapping.unsure(&[], guess, &format!("If not, reorder or remove them in `[[metrics]]` and `fields`.{as_tools}"));
        headline = Some(columns[0]);
        metrics = several;
    } else if let Some(column) = one(sample, prompt, metric, mapping) {
        headline = Some(column);
        metrics.insert(0, ("score".to_owned(), column));
    }
    let mut numbers = |column: &SampledField| {
        let mut numbers = column.numbers().unwrap_or_default();
        // As MT-Bench writes a rating that could not be read.
        let below: Vec<f64> = numbers.iter().copied().filter(|number| *number < 0.0).collect();
        if !below.is_empty() && below.iter().all(|number| *number == -1.0) && numbers.iter().any(|number| *number > 1.0)
        {
            mapping.jq.push(format!("{} |= (if . == -1 then null else . end)", column.jq()));
            let guess = format!("-1 in {} means that the run was not judged", quoted(column));
            mapping.unsure(&[], guess, "If it is a score, take that out of `jq`, and lower `min` in `[[metrics]]`.");
            numbers.retain(|number| *number >= 0.0);
        }
        numbers
    };
    let mut scales: Vec<_> =
        metrics.iter().map(|(name, column)| (name.clone(), column.path(), numbers(column))).collect();
    if let Some((metric, score)) = metric.zip(headline) {
        mapping.keys.push(("metric_from", metric.path().into()));
        mapping.guess(Field::Scores, &[metric], format!("a row for each {}", quoted(metric)));
        let of = |name: &String| {
            let rows = (0..sample.files.len()).filter(|row| metric.value(*row) == Some(name));
            (name.clone(), name.clone(), rows.filter_map(|row| score.number(row)).collect())
        };
        scales = metric.values.iter().take(crate::limits::METRICS).map(of).collect();
    }
    for (_, column) in metrics.iter().filter(|(_, column)| column.is_percent()) {
        mapping.jq.push(format!("{} |= ({FROM_PERCENT})", column.jq()));
    }
    declare(sample, scales, mapping);
    headline
}

/// Every step that turns these metrics into tools, where `columns_as` can do that.
fn as_tools(columns: &[&SampledField], mapping: &Mapping) -> Option<String> {
    let inner = &columns[0].keys[1..];
    let has_no_tool = mapping.set.iter().any(|(field, _)| *field == Field::Tool);
    let names = Vec::from_iter(columns.iter().map(|column| jq_text(&column.keys[0]))).join(", ");
    let score = match inner.join(".") {
        path if path.is_empty() || path == "score" => String::new(),
        path => format!(" and put `score = {}` there", jq_text(&path)),
    };
    (has_no_tool && columns.iter().all(|column| column.keys[1..] == *inner)).then(|| {
        format!(" If each is a tool: add `columns_as = \"tool\"` and `columns = [{names}]` to the source, take `tool` out of `set`, take the scores out of `fields`{score}, keep one `[[metrics]]` entry and name it `score`, and run `bench-report init --freeze`.")
    })
}

/// The columns with a name that means the score, the likeliest first.
fn exact(sample: &Sample) -> Vec<&SampledField> {
    let mut all = candidates(sample, Field::Score);
    all.extend(named(
        sample,
        &["finalscore", "rating", "points", "result", "verdict", "judgment", "judgement", "outcome", "status"],
    ));
    all.retain(|column| is_own(Field::Score, column) || (column.of_record && can_be(column) && !is_count(column)));
    // An HTTP code, or a number that was the answer.
    all.retain(|column| !["status", "result"].contains(&&*column.name()) || is_verdict(column) || column.is_flag());
    all
}

fn qualities(sample: &Sample) -> impl Iterator<Item = &SampledField> {
    sample.columns.iter().filter(|column| column.of_record && is_named_so(column) && !is_count(column))
}

/// Where no field is the score by name, several may each be one: `faithfulness`, or `relevance.score`.
fn several(sample: &Sample) -> Option<Vec<(String, &SampledField)>> {
    let exact = exact(sample);
    let are_siblings = exact.len() > 1 && exact.iter().all(|it| it.keys.len() > 1 && it.name() == exact[0].name());
    let columns = if are_siblings { exact } else { Vec::from_iter(qualities(sample).filter(|_| exact.is_empty())) };
    let mut metrics: Vec<(String, &SampledField)> = Vec::new();
    for column in columns.into_iter().filter(|it| it.filled() * 2 > sample.files.len() && !is_verdict(it)) {
        let name = column.keys[column.keys.len() - 1 - usize::from(are_siblings)].replace('.', "_");
        if metrics.len() < MOST_METRICS && metrics.iter().all(|(other, _)| !scalar::same_name(other, &name)) {
            metrics.push((name, column));
        }
    }
    (metrics.len() > 1).then_some(metrics)
}

fn one<'t>(
    sample: &'t Sample,
    prompt: &[&SampledField],
    metric: Option<&SampledField>,
    mapping: &mut Mapping,
) -> Option<&'t SampledField> {
    let rows = sample.rows();
    let mut all = exact(sample);
    all.extend(named(sample, &["value"]).into_iter().filter(|column| metric.is_some() && can_be(column)));
    let exact = all.clone();
    all.extend(qualities(sample));
    let likely = all.clone();
    all.extend(
        sample.columns.iter().filter(|it| it.of_record && it.is_flag() && it.keys.len() == 1 && it.values.len() > 1),
    );
    // A flag that every run of a prompt shares describes the prompt.
    let prompts_recur = distinct(prompt, &rows) < rows.len();
    all.retain(|it| likely.iter().any(|other| other.is(it)) || !(prompts_recur && it.follows(prompt, &rows)));
    all.retain(|it| likely.iter().any(|other| other.is(it)) || !it.mentions(&LIMITS));
    let mut seen: Vec<&SampledField> = timeout_flag(sample).into_iter().chain(error_flag(sample)).collect();
    seen.extend(candidates(sample, Field::Error));
    seen.extend(named(sample, &["cold", "cached", "error", "grounded", "tokensapproximate"]));
    all.retain(|column| {
        let is_new = !seen.iter().any(|other| other.is(column));
        seen.push(column);
        is_new && marks(column).is_none()
    });
    let among = |columns: &[&SampledField], column: &SampledField| columns.iter().any(|other| other.is(column));
    let is_rare = |column: &SampledField| column.filled() * 2 < rows.len();
    let is_constant = |column: &SampledField| column.values.len() == 1 && rows.len() > 1;
    let is_settled = |column: &SampledField| is_own(Field::Score, column) && !is_constant(column) && !is_rare(column);
    all.sort_by_key(|column| {
        (!among(&likely, column), is_rare(column), is_constant(column) && !is_own(Field::Score, column))
    });
    if all.first().is_none_or(|first| !among(&likely, first)) && share(sample, mapping) {
        return None;
    }
    let Some((&chosen, others)) = all.split_first() else {
        let doubt = "No field looks like a score, so every run is unjudged. Add `score = \"...\"` to `fields`.";
        mapping.doubts.push(doubt.into());
        return None;
    };
    take(sample, chosen, mapping);
    let differs = |other: &&SampledField| rows.iter().any(|row| value(other, *row) != value(chosen, *row));
    let (rivals, mut flags): (Vec<&SampledField>, Vec<_>) =
        others.iter().copied().filter(differs).partition(|other| among(&likely, other) || !among(&likely, chosen));
    // These get a question of their own.
    flags.retain(|flag| !may_mark_failures(flag));
    let name = quoted(chosen);
    if is_settled(chosen) || (is_own(Field::Score, chosen) && rivals.is_empty()) {
        ask_about_reviews(sample, chosen, mapping);
        return Some(chosen);
    } else if !rivals.is_empty() {
        mapping.unsure(&rivals, format!("{name} is the score, and not {}", all_quoted(&rivals)), CHANGE_SCORE);
    } else if let Some(key) = key_of(sample, chosen) {
        let guess = format!("{name} is the score, and not an answer to be compared with {}", quoted(key));
        let (own, key) = (chosen.jq(), key.jq());
        let advice = format!(
            "If it is an answer, take `score` out of `fields` and `jq`, and add to `jq`: `.score = ({own} == {key})`."
        );
        mapping.unsure(&[], guess, &advice);
    } else if is_constant(chosen) {
        mapping.unsure(&[], format!("{name} is the score, though it never varies"), CHANGE_SCORE);
    } else if chosen.name() == "success" || chosen.mentions(&["retriev", "rerank"]) || !among(&exact, chosen) {
        mapping.unsure(&[], format!("{name} says whether the answer was good"), CHANGE_SCORE);
    }
    if let Some(half) = flags.iter().find(|flag| flag.mentions(&["partial", "half"])) {
        let (half_right, score) = (half.jq_is_true(), chosen.jq());
        let right = chosen.jq_is_true();
        let advice =
            format!("To give it half, add to `jq`: `if {half_right} and ({right} | not) then {score} = 0.5 end`.");
        mapping.unsure(&[], format!("a run with {} gets no credit for it", quoted(half)), &advice);
    }
    if !flags.is_empty() {
        let others = all_quoted(&flags);
        mapping.doubt(
            &flags,
            format!("`score` is read from {name}. Other candidates, which give other figures: {others}."),
        );
    }
    Some(chosen)
}

/// What was expected of the runs, if it is written as the `chosen` field is.
fn key_of<'t>(sample: &'t Sample, chosen: &SampledField) -> Option<&'t SampledField> {
    sample.columns.iter().find(|column| {
        column.mentions(&["expected", "gold", "groundtruth", "target", "label"])
            && !column.is(chosen)
            && column.values.len() > 1
            && (is_verdict(chosen) || chosen.is_flag())
            && ["verdict", "result", "outcome", "judgment", "judgement"].iter().any(|it| chosen.name().ends_with(it))
            && column.values.iter().all(|value| chosen.values.contains(value))
    })
}

/// A field called `score` is read whatever stands beside it, but a review of it may be what counts.
fn ask_about_reviews(sample: &Sample, chosen: &SampledField, mapping: &mut Mapping) {
    let is_review = |column: &&SampledField| {
        let differs = |row: usize| column.number(row).is_some_and(|it| Some(it) != chosen.number(row));
        column.name().contains("score") && column.mentions(&REVIEWS) && (0..sample.files.len()).any(differs)
    };
    let reviews = Vec::from_iter(sample.columns.iter().filter(is_review));
    if !reviews.is_empty() {
        let guess = format!("{} counts, and not {}", quoted(chosen), all_quoted(&reviews));
        let advice = format!("If that replaces it, add to `jq`: `.score = ({} // {})`.", reviews[0].jq(), chosen.jq());
        mapping.unsure(&reviews, guess, &advice);
    }
}

fn take(sample: &Sample, column: &SampledField, mapping: &mut Mapping) {
    if !is_verdict(column) || column.numbers().is_some() {
        return mapping.take(Field::Score, column);
    }
    let degrees = list(column.values.iter().filter(|value| is_wrong_by_degree(value)), 4);
    if !degrees.is_empty() {
        let guess = format!("{} is the score, with no credit for {degrees}", quoted(column));
        mapping.unsure(&[], guess, "To give some credit, change the numbers in `jq`.");
    }
    let is_unknown = |value: &&String| verdict(column, value).is_none() && !is_failure(value) && !is_blank(value);
    let unknown = list(column.values.iter().filter(is_unknown), 4);
    if !unknown.is_empty() {
        let guess = format!("a run with {unknown} in {} has no score", quoted(column));
        mapping.unsure(&[], guess, "If that is a grade, give it a number in `jq`, and exclude no prompt for it.");
    }
    let word = |value: &String| Some(format!("{}: {}", jq_text(value), verdict(column, value)?));
    let words: Vec<String> = column.values.iter().filter_map(word).collect();
    let score = format!("{{{}}}[{} // \"\"]", words.join(", "), column.jq());
    let failures =
        Vec::from_iter(column.values.iter().filter(|value| verdict(column, value).is_none() && is_failure(value)));
    // Where another field says how the run ended, such a word only leaves it unjudged.
    if !failures.is_empty() && status_column(sample, Some(column)).is_none() {
        let has_failed = |row: &usize| failures.iter().any(|word| column.value(*row) == Some(word.as_str()));
        let outputs = candidates(sample, Field::Output);
        let has_answer = |row: usize| outputs.iter().any(|output| output.value(row).is_some_and(|it| !it.is_empty()));
        if column.name() == "verdict"
            || column.is_scorers()
            || sample.rows().into_iter().filter(has_failed).any(has_answer)
        {
            let guess =
                format!("{} in {} is the tool's failure, and not the grader's", list(&failures, 4), quoted(column));
            mapping.unsure(&[], guess, "If it is the grader's, take `.status = (...) |` out of `jq`.");
        }
        let answered = if is_own(Field::Status, column) { "\"ok\"" } else { ".status // \"ok\"" };
        let status = format!("(if $score then {answered} else {} end)", column.jq());
        mapping.jq.push(format!("{score} as $score | .status = {status} | .score = $score"));
        mapping.guess(Field::Status, &[column], quoted(column));
    } else {
        mapping.jq.push(format!(".score = ({score})"));
        mapping.jq.extend(is_own(Field::Status, column).then(|| format!("del({})", column.jq())));
    }
    mapping.guess(Field::Score, &[column], quoted(column));
}

/// Takes the share of a run's checks that passed, if there is a count of them and a total.
fn share(sample: &Sample, mapping: &mut Mapping) -> bool {
    let Some(passed) = sample.columns.iter().find(|column| column.of_record && is_count(column)) else { return false };
    let is_total = |column: &&SampledField| {
        column.name().contains("total")
            && !column.mentions(&["token", "time", "cost", "ms", "duration"])
            && (0..sample.files.len()).all(|row| passed.number(row) <= column.number(row))
    };
    let Some(total) = sample.columns.iter().find(is_total) else { return false };
    mapping.jq.push(format!(
        ".score = (if {1} and {0} and {1} != 0 then {0} / {1} else null end)",
        passed.jq(),
        total.jq()
    ));
    let from = format!("{} / {}", quoted(passed), quoted(total));
    mapping.unsure(&[], format!("the score is {from}"), "If it is not, change `jq`.");
    mapping.guess(Field::Score, &[passed, total], from);
    true
}

/// The metric, if this is one of `scores`.
fn marks(column: &SampledField) -> Option<String> {
    let path = column.path();
    let (_, metric) = path.split_once('.').filter(|(head, _)| loose(head) == "scores")?;
    (column.numbers().is_some() || column.is_percent())
        .then(|| metric.trim_end_matches(".score").trim_end_matches(".value").to_owned())
}

/// `metrics` are each one's name, what the records call it, and its scores.
fn declare(sample: &Sample, metrics: Vec<(String, String, Vec<f64>)>, mapping: &mut Mapping) {
    let of_attacks = sample.columns.iter().any(|column| column.mentions(&ATTACKS));
    let says_lower = |column: &SampledField| {
        let said = |value: &String| says_lower_is_better(&column.name(), &value.as_str().into());
        let is_harm = |name: &String| column.name() == "metric" && metrics.len() == 1 && names_a_harm(name);
        column.values.iter().any(|value| said(value) || is_harm(value))
    };
    let may_be_lower = of_attacks || sample.columns.iter().any(says_lower);
    for (name, theirs, numbers) in metrics {
        let is_harm = may_be_lower || names_a_harm(&theirs);
        if may_be_a_harm(&theirs) || (is_harm && !loose(&theirs).ends_with("correct")) {
            let advice = "If lower is better, uncomment `better` in its `[[metrics]]` entry. If not, write better = \"higher\" there.";
            mapping.unsure(&[], format!("a higher `{theirs}` counts as better"), advice);
            mapping.maybe_lower.push(name.clone());
        }
        let (low, high) = numbers.iter().fold((0.0_f64, 1.0_f64), |(low, high), n| (low.min(*n), high.max(*n)));
        // As when 5 was typed for .5, or 33 for 3.
        if high > 1.0 && numbers.len() >= 20 && numbers.iter().filter(|number| **number > high / 2.0).count() == 1 {
            let guess = format!("the one `{theirs}` of {high}, far above all the others, is no slip");
            mapping.unsure(&[], guess, "If it is, correct it, and lower `max` in `[[metrics]]`.");
        }
        // A score may be past its scale by a rounding error.
        let max = [1.0, 2.0, 3.0, 4.0, 5.0, 10.0, 100.0].into_iter().find(|max| *max + 1e-7 >= high);
        if mapping.scales.iter().all(|(known, ..)| !scalar::same_name(known, &name)) {
            mapping.scales.push((name, (low + 1e-7).floor(), max.unwrap_or(high.ceil())));
        }
    }
    let wide = wide_scales(&mapping.scales);
    if wide.is_empty() {
        let are_mapped = mapping.fields.iter().any(|(ours, _)| ours.starts_with("scores."));
        if mapping.maybe_lower.is_empty() && !are_mapped {
            mapping.scales.clear();
        }
    } else if mapping.scales.iter().any(|(_, min, _)| *min < 0.0) {
        mapping.unsure(&[], wide, "If a negative score marks a judge that failed, make it null with `jq`, and correct `min` in `[[metrics]]`.");
    } else if can_fail(sample) {
        mapping.unsure(&[], wide, GUESSED_SCALE);
    } else {
        mapping.doubts.push(GUESSED_SCALE.into());
    }
}

fn names_a_harm(name: &str) -> bool {
    HARMS.iter().any(|word| loose(name).contains(word))
}

/// Says which of the scales are not from 0 to 1.
pub fn wide_scales(scales: &[(String, f64, f64)]) -> String {
    let wide = scales.iter().filter(|(_, min, max)| (*min, *max) != (0.0, 1.0));
    list(wide.map(|(name, min, max)| format!("{name} is from {min} to {max}")), 4)
}

/// Whether some run may have failed, and so counts as the end of the scale.
pub fn can_fail(sample: &Sample) -> bool {
    !candidates(sample, Field::Error).is_empty()
        || timeout_flag(sample).is_some()
        || error_flag(sample).is_some()
        || sample.columns.iter().any(|column| column.values.iter().any(|value| is_failure(value)))
}
