//! Guesses how a run ended, what it answered, and its category.

use super::amounts;
use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::recorded::Recorded;
use super::sample::{Sample, SampledField, jq_text};
use crate::domain::{Field, Status};
use crate::input::mapping::guess::SCORERS;
use crate::json::scalar;
use crate::secret::excerpt;
use crate::text::{count, list, loose};

/// `judged` says that judgments or verdicts lie among the records.
pub fn guess(
    sample: &Sample,
    judged: bool,
    prompt: &[&SampledField],
    recorded: &Recorded<'_>,
    score: Option<&SampledField>,
    mapping: &mut Mapping,
) {
    status(sample, score, mapping);
    scored_timeouts(sample, score, mapping);
    amounts::guess(sample, recorded, mapping);
    let output = candidates(sample, Field::Output).into_iter().find(|column| !column.mentions(&["token", "usage"]));
    // An answer that all of a prompt's runs share is its key.
    let is_given = |it: &&SampledField| it.of_record && !it.is_scorers() && !it.follows(prompt, &sample.rows());
    let answers = ["modelanswer", "generatedanswer", "responsetext", "finalanswer", "answer"];
    let output = output.or_else(|| named(sample, &answers).into_iter().find(is_given).filter(|_| !prompt.is_empty()));
    output.iter().for_each(|column| mapping.take(Field::Output, column));
    // The model that answered shows a fallback.
    let is_free = |column: &&SampledField| !mapping.considered.contains(&column.keys);
    let served = candidates(sample, Field::ModelVersion).into_iter().next().filter(is_free);
    served.filter(|it| !is_own(Field::ModelVersion, it)).iter().for_each(|it| mapping.take(Field::ModelVersion, it));
    // MT-Bench's `judge` is its model and then its prompt.
    let judge = candidates(sample, Field::Judge).into_iter().find(|column| is_own(Field::Judge, column));
    let listed = judge.filter(|judge| judge.values.iter().all(|value| value.starts_with("[\"")));
    mapping.jq.extend(listed.map(|judge| format!("{} |= .[0]", judge.jq())));
    // The object that holds the score, or one called `judge`, may say who gave it.
    let is_beside_score = |column: &&SampledField| {
        let holder = &column.keys[..column.keys.len() - 1];
        !holder.is_empty()
            && (holder == ["judge"] || score.is_some_and(|it| it.keys.starts_with(holder)))
            && (column.is_scorers() || column.name() == "judge")
    };
    let name = named(sample, &["judge", "model", "name", "judgeid"])
        .into_iter()
        .find(is_beside_score)
        .filter(|_| judge.is_none());
    let name = name.or_else(|| named(sample, &["judgename"]).first().copied().filter(|_| judge.is_none()));
    name.iter().for_each(|column| mapping.take(Field::Judge, column));
    let kind = candidates(sample, Field::Type).into_iter().find(|column| is_own(Field::Type, column));
    let foreign = kind.filter(|column| !judged && column.values.iter().any(|value| loose(value) != "run"));
    let fits = |column: &&SampledField| is_own(Field::Category, column) || column.follows(prompt, &sample.rows());
    let categories = candidates(sample, Field::Category).into_iter().filter(fits).collect();
    let differ =
        |a: &SampledField, b: &SampledField| !(a.follows(&[b], &sample.rows()) && b.follows(&[a], &sample.rows()));
    let category = recorded.choose("category", categories, differ, mapping);
    category.or(foreign.filter(fits)).iter().for_each(|column| mapping.take(Field::Category, column));
    if let Some(column) = foreign.filter(|column| category.is_some() || !fits(column)) {
        mapping.jq.push(format!("del({})", column.jq()));
    }
}

pub fn timeout_flag(sample: &Sample) -> Option<&SampledField> {
    // A bare `timeout` of 1 may be a setting.
    let says = |column: &&SampledField| column.is_flag() || (column.name() != "timeout" && is_yes_or_no(column));
    named(sample, &["timeout", "timedout", "istimeout"]).into_iter().filter(|column| column.of_record).find(says)
}

pub fn error_flag(sample: &Sample) -> Option<&SampledField> {
    named(sample, &["iserror", "haserror", "haderror", "errored", "crashed"])
        .into_iter()
        .find(|column| column.of_record && !column.is_scorers() && is_yes_or_no(column))
}

fn is_yes_or_no(column: &SampledField) -> bool {
    column.values.iter().all(|value| scalar::boolean(&value.as_str().into()).is_some())
}

/// A flag that is false only where there is no credit, and is true for some wrong answers too.
fn worked_flag<'t>(sample: &'t Sample, score: Option<&SampledField>) -> Option<&'t SampledField> {
    let score = score?;
    let worst = score.numbers()?.into_iter().fold(0.0, f64::min);
    let says_so = |flag: &&SampledField| {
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
fn is_scorers(sample: &Sample, error: &SampledField, score: Option<&SampledField>) -> bool {
    let parent = |column: &SampledField| column.path().rsplit_once('.').map(|(parent, _)| parent.to_owned());
    let Some(holder) = parent(error) else { return false };
    let is_beside = |column: &SampledField| parent(column).as_ref() == Some(&holder);
    let of_run = [Field::Output, Field::Status, Field::LatencyMs, Field::LatencyS, Field::Tokens];
    SCORERS.contains(&&*loose(&holder))
        || (score.is_some_and(is_beside) && !of_run.into_iter().flat_map(|it| candidates(sample, it)).any(is_beside))
}

/// The field that says how each run ended, unless that is the score's.
pub fn status_column<'t>(sample: &'t Sample, score: Option<&SampledField>) -> Option<&'t SampledField> {
    let usable = |column: &&SampledField| {
        let is_known = column.values.iter().all(|value| Status::parse(value).is_some());
        let fits = column.of_record && !column.is_scorers() && is_known;
        score.is_none_or(|score| !std::ptr::eq(score, *column)) && (is_own(Field::Status, column) || fits)
    };
    named(sample, &["status", "outcome", "state"]).into_iter().find(usable)
}

pub fn status(sample: &Sample, score: Option<&SampledField>, mapping: &mut Mapping) {
    let is_flag = |column: &SampledField| error_flag(sample).is_some_and(|flag| flag.is(column));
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
    let known = |value: &String| Status::parse(value).is_some();
    if let Some(column) = status_column(sample, score) {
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
        // A run that passed with no credit only ran to its end.
        let passed = saying("pass");
        let has_passed = |row: &usize| passed.iter().any(|word| column.value(*row) == Some(word.as_str()));
        let earned_nothing = |row: usize| score.is_some_and(|score| score.number(row) == Some(0.0));
        let is_grade = !passed.is_empty() && !(0..sample.files.len()).filter(has_passed).any(earned_nothing);
        if failed.is_empty() && score.is_some() && is_grade {
            // The first wrong answer must not count as an error.
            let is_fail = "(tostring | ascii_downcase | startswith(\"fail\"))";
            mapping.jq.push(format!("{} |= (if {is_fail} then \"ok\" else . end)", column.jq()));
        } else if !(0..sample.files.len()).filter(has_failed).any(is_scored) {
            return;
        } else if !is_grade {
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
        cases.extend(
            worked.map(|flag| format!("{} != null and ({} | not) then \"error\"", flag.jq(), flag.jq_is_true())),
        );
        cases.extend(
            error.zip(score).map(|(error, score)| format!("{} and {} == null then \"error\"", error.jq(), score.jq())),
        );
        mapping.tell_failures(format!(".status = (if {} else .status // \"ok\" end)", cases.join(" elif ")));
        let columns: Vec<&SampledField> = flags.iter().map(|(flag, _)| *flag).chain(worked).collect();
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
pub fn scored_timeouts(sample: &Sample, score: Option<&SampledField>, mapping: &mut Mapping) {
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
