//! jq puts text above every number and null below, so `.score >= 0.5` scores what is no score. [`Odd`] has the others.
//!
//! A filter that made such a comparison is run again with each of its answers, to see what depends on it.

use super::cells::Cells;
use super::flags::Flags;
use super::formulas::run_filter;
use super::record::{RATIONALE_KEYS, Slots, error_label, is_error};
use crate::container::is_formula_error;
use crate::domain::{Benchmark, Errors, Field, Record, RecordKind, Status, Timeouts};
use crate::finding::{Code, Notice, Part, Severity};
use crate::json::jq::{Failure, Jq, Odd, Order, Placeholders, Reading};
use crate::json::{Json, scalar};
use crate::text::loose;

const MARKS: [Field; 3] = [Field::Score, Field::Scores, Field::Preferences];

const REMEDY: &str = "Compare only numbers. To leave such a run unjudged: \
    jq = '.score |= (try (tonumber >= 0.5) catch null)' To take it as 0: jq = '.score |= ((tonumber? // 0) >= 0.5)'";

const SUM: &str = "Correct the field's name. If it means 0, write `.a + (.b // 0)`; \
    if it is unknown, `if .b == null then null else .a + .b end`.";

/// Runs a source's filter, and gives each result with a notice if a figure rests on such a comparison.
pub fn run_source_filter(
    benchmark: &Benchmark,
    cells: Cells<'_>,
    jq: &Jq,
    raw: &Json<'_>,
    readings: &[Reading],
    flags: &Flags,
    emit: &mut dyn FnMut(Json<'_>, Vec<Notice<'static>>),
) -> Result<(), Failure> {
    let provenance = cells.provenance;
    let place = (provenance.path, provenance.index);
    // A formula's error has a rule of its own.
    let spares = (provenance.all_text || provenance.from_sheet).then_some(is_formula_error as fn(&str) -> bool);
    let placeholders = Placeholders { spares, is_gap: Some(is_gap) };
    let order = Order::new(None, placeholders);
    let met = || Odd::ALL.into_iter().filter(|&odd| order.has_met(odd));
    let (mut sent, mut held) = (0, Vec::new());
    run_filter(cells, jq, raw, readings, place, &order, &mut |result| {
        let unset = order.take_unset();
        if !unset.is_empty() && has_a_mark(&Slots::gather(&result, cells.source, provenance.captures, &mut |_| {})) {
            flags.note(&unset, provenance);
        }
        if met().next().is_some() {
            held.push((result.into_owned(), Vec::new()));
        } else {
            sent += 1;
            emit(result, Vec::new());
        }
    })?;
    let mut ran = None;
    for (odd, answer) in met().flat_map(|odd| [(odd, true), (odd, false)]) {
        // Another default is tried only where the filter cannot go on with null.
        if odd == Odd::Default && ran == Some(odd) {
            continue;
        }
        let (forced, mut others) = (Order::new(Some((odd, answer)), placeholders), Vec::new());
        // A branch that fails on this value was not meant for it.
        if run_filter(cells, jq, raw, readings, place, &forced, &mut |it| others.push(it.into_owned())).is_err() {
            continue;
        }
        ran = Some(odd);
        let others = others.get(sent..).unwrap_or_default();
        let pairs_up = others.len() == held.len();
        let mut moves_more = !pairs_up;
        for ((given, notices), other) in held.iter_mut().zip(others).filter(|_| pairs_up) {
            let change = Change::between(benchmark, cells, given, other);
            moves_more |= change.in_others;
            let decides = match odd {
                Odd::Flag => change.in_status,
                // A field that would have failed the run is empty when all is well.
                Odd::Gap => change.in_marks && !change.in_status,
                _ => change.in_marks,
            };
            let amounts = change.in_amounts.into_iter().filter_map(|(amount, is_zero)| match odd {
                Odd::Sum => Some(partial_sum(amount)),
                // A default for one part of an amount is the usual way to say that there was none of it.
                Odd::Default if is_zero => filled_amount(&amount),
                _ => None,
            });
            for notice in decides.then(|| doubt(odd)).into_iter().chain(amounts) {
                if notices.iter().all(|known: &Notice<'_>| known.cause != notice.cause) {
                    notices.push(notice);
                }
            }
        }
        // Outside a mark, `.retries > 0` is the usual way to ask about a field that may be absent.
        let cause = match odd {
            Odd::Value => {
                "`jq` compares a number with what is none, such as text; write `(tonumber? // 0) >= 1` or the like"
            }
            Odd::Spelling => "in `jq`, \"1\", 1 and true all differ; write `.a | IN(\"1\", 1, true)` or the like",
            _ => continue,
        };
        if moves_more {
            return Err(Failure::Raised(cause.to_owned()));
        }
    }
    held.into_iter().for_each(|(result, notices)| emit(result, notices));
    Ok(())
}

/// One that counts, as far as the record shows before it is built.
fn has_a_mark(slots: &Slots<'_>) -> bool {
    let mut marks = MARKS.into_iter().filter_map(|field| slots.get(field)).chain(slots.marks.iter().map(|it| it.1.1));
    let has_failed = [Field::Error, Field::JudgeError].into_iter().filter_map(|it| slots.get(it)).any(is_error);
    !slots.says_failed() && !has_failed && marks.any(|mark| !mark.is_null())
}

/// `none` may well be a class, as of errors.
fn is_gap(text: &str) -> bool {
    (scalar::is_blank(text) && !text.trim().eq_ignore_ascii_case("none"))
        || error_label(&text.replace('_', " ")).is_some()
}

fn doubt(odd: Odd) -> Notice<'static> {
    let (what, remedy) = match odd {
        Odd::Value => ("`jq` compares text, or another value that is no number, with a number", REMEDY),
        Odd::Nothing => ("`jq` compares a missing value with a number", REMEDY),
        Odd::Condition => (
            "a condition in `jq` takes 0 and any text, even \"no\" or \"f\", as true and null as false",
            "Map the flag itself, which reads 0 and \"no\" as 0 and leaves null unjudged, as in: \
            fields = { score = \"correct\" } Or list the values that pass in your records, as in `if .correct | IN(true, 1, \"yes\", \"t\", \"Y\")`, or write `if .rank != null`.",
        ),
        Odd::Spelling => (
            "`==` in `jq` takes two spellings of one value, such as \"3\" and 3, true and 1 or \"pass\" and \"Pass\", as unequal",
            "Convert text, as in `(.grade | ascii_downcase) == \"pass\"` or `(.answer | tonumber? // .) == .expected`, or list a value's forms, as in \
            `.correct | IN(true, 1, \"True\")`. \
            If the spelling is to count, write `[.answer] == [.expected]`.",
        ),
        Odd::False => (
            "`//` in `jq` passes over a field that is false",
            "If false is to count, write `if .a == null then .b else .a end`. If either may pass, write `.a or .b`.",
        ),
        Odd::Sum => ("`+` in `jq` takes a field that is absent or null as 0", SUM),
        Odd::Flag => {
            let cause = "`if` in `jq` takes 0 and any text, even \"no\", \"f\" or none, as true, and a run's status depends on it";
            let remedy = "List the values that are true in your records, as in `if .success | IN(true, 1, \"yes\", \"t\", \"Y\")`, or write `if .took != null` or \
                `if (.error // \"\") != \"\"`.";
            return Notice::new(Code::AmbiguousRecord, cause).remedy(remedy);
        }
        Odd::Gap | Odd::Default => {
            let cause = "the source's `jq` filter gives a score or verdict where the record has no value, or an error";
            let remedy = "Let the filter give null there, as `{pass: 1, fail: 0}[.grade // \"\"]` does, and judge those \
                again. If no value is meant to count so, spell that out: `if .score == null then 0 else .score end`.";
            return Notice::new(Code::AmbiguousRecord, cause)
                .remedy(remedy)
                .part(Part::Marks)
                .severity(Severity::Warning);
        }
        Odd::Absence => (
            "`==` in `jq` takes two fields that are both absent or null as equal",
            "Correct their names. If null is a right answer, write `[.answer] == [.expected]`.",
        ),
    };
    Notice::new(Code::AmbiguousRecord, format!("{what}, and a mark depends on it")).remedy(remedy).part(Part::Marks)
}

fn partial_sum(amount: String) -> Notice<'static> {
    let cause = format!("`+` in `jq` takes a field that is absent or null as 0, and `{amount}` depends on it");
    let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(SUM).severity(Severity::Warning);
    Notice { part: Part::parse(&amount), ..notice }
}

/// A count of the user's own may well be absent where it is 0.
fn filled_amount(amount: &str) -> Option<Notice<'static>> {
    let cause = format!("the source's `jq` filter gives 0 as `{amount}` where the record has no value");
    let remedy = "Take the default out, and it is unknown. If no value means 0, spell that out: `if .a == null then 0 else .a end`.";
    Some(
        Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).part(Part::parse(amount)?).severity(Severity::Warning),
    )
}

/// Takes that notice back where the record's marks count nowhere: its judge failed, or its run did.
pub fn excuse(notices: &mut Vec<Notice<'static>>, record: &Record<'_>, benchmark: &Benchmark, errors: Option<Errors>) {
    if notices.is_empty() {
        return;
    }
    let took = record.get(Field::LatencyMs).float();
    let is_late = took.zip(benchmark.plan.timeout_ms).is_some_and(|(took, limit)| took >= limit);
    let status = record.get(Field::Status).text().and_then(Status::parse).unwrap_or(Status::Ok);
    let counts = match status {
        _ if record.kind != RecordKind::Run => true,
        _ if is_late || status == Status::Timeout => benchmark.plan.timeouts == Some(Timeouts::KeepScore),
        _ => status == Status::Ok && !(errors == Some(Errors::Fail) && record.given.contains(Field::Error)),
    };
    let has_mark =
        record.scores.iter().any(|it| it.value.is_some()) || record.preferences.iter().any(|it| it.value.is_some());
    if !counts || !has_mark {
        notices.retain(|notice| notice.part != Some(Part::Marks));
    }
}

/// Where two results differ, among the fields that are read.
struct Change {
    in_marks: bool,
    in_others: bool,
    /// These are among the others.
    in_status: bool,
    /// Each with whether it is a 0 that counts.
    in_amounts: Vec<(String, bool)>,
}

impl Change {
    fn between(benchmark: &Benchmark, cells: Cells<'_>, given: &Json<'_>, other: &Json<'_>) -> Self {
        let shape = &cells.source.shape;
        let [ours, theirs] =
            [given, other].map(|raw| Slots::gather(raw, cells.source, cells.provenance.captures, &mut |_| {}));
        let in_field = |field: Field| is_moved(ours.get(field), theirs.get(field));
        let at = |path: &str| {
            is_moved(given.get(path).or_else(|| given.path(path)), other.get(path).or_else(|| other.path(path)))
        };
        let in_marks = MARKS.into_iter().any(in_field)
            || ours.marks.iter().any(|(_, (metric, mark))| {
                is_moved(Some(mark), theirs.marks.iter().find(|(_, it)| it.0 == *metric).map(|(_, it)| it.1))
            })
            || shape.long.as_ref().and_then(|long| long.score.as_deref()).is_some_and(at)
            || shape
                .wide
                .as_ref()
                .is_some_and(|wide| ours.extra.iter().any(|(key, _)| may_be_marks(&wide.columns, key) && at(key)));
        let measures = benchmark.measures.iter().filter_map(|it| it.path.as_deref());
        let parts = shape.combined.iter().flat_map(|it| &it.parts).map(String::as_str);
        let differs = |field: Field| in_field(field) || is_moved(theirs.get(field), ours.get(field));
        let in_others = Field::ALL.iter().any(|field| !MARKS.contains(field) && differs(*field))
            || measures.clone().chain(benchmark.own_labels()).chain(parts).any(at);
        let moved = Field::ALL.iter().copied().filter(|field| in_field(*field));
        let counts = |field: Field| field == Field::CostUsd || !ours.says_failed();
        let is_zero = |field: Field| counts(field) && ours.get(field).and_then(Json::as_f64) == Some(0.0);
        let built_in = moved.map(|it| (it.stored_as().name(), is_zero(it)));
        let own = measures.filter(|path| at(path)).map(|path| (path, false));
        let in_amounts = built_in.filter(|(name, _)| Part::parse(name).is_some()).chain(own);
        Self {
            in_marks,
            in_others,
            in_status: differs(Field::Status),
            in_amounts: in_amounts.map(|(name, is_zero)| (name.to_owned(), is_zero)).collect(),
        }
    }
}

fn may_be_marks(columns: &[String], key: &str) -> bool {
    columns.is_empty()
        || columns.iter().map(|it| loose(it)).any(|it| loose(key).starts_with(&it) || loose(key).ends_with(&it))
}

/// Whether something that is `given` could have been otherwise. A filter that gave null has claimed nothing.
fn is_moved(given: Option<&Json<'_>>, other: Option<&Json<'_>>) -> bool {
    match given {
        None | Some(Json::Null) => false,
        Some(Json::Object(entries)) => {
            let mut counted = entries.iter().filter(|(key, _)| !RATIONALE_KEYS.contains(&&**key));
            counted.any(|(key, inner)| is_moved(Some(inner), other.and_then(|it| it.get(key))))
        }
        Some(given) => other.is_none_or(|other| given.to_text() != other.to_text()),
    }
}
