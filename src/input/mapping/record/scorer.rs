//! Whether the judge or grader behind a record's marks failed. What it then leaves is a default, not its opinion.
//!
//! Only our own fields decide that. Any other field that [looks like a failure](super::failure) is a question for
//! the config.

use super::builder::Builder;
use super::failure::{self, DEPTH, Likeness, Owner, Search, Step, Within, after, is_cut_off};
use super::flat;
use super::mark::RATIONALE_KEYS;
use super::slots::Slots;
use super::values::{self, Entry, ambiguous, is_error, is_error_key, says_failed, spells};
use crate::domain::{Field, Mark, Preference, RecordKind};
use crate::finding::{Notice, Severity};
use crate::json::{Json, scalar};
use crate::limits;
use crate::secret::excerpt;
use crate::text::loose;

pub enum Sign<'a> {
    /// The field that says so.
    Failed(Entry<'a>),
    /// The record reads two ways.
    Doubt(Box<Notice<'static>>),
}

/// Whether the source maps `judge_error` and the record has it, so that no lookalike is asked about.
pub fn is_settled(builder: &Builder<'_, '_>) -> bool {
    builder.slots.mapped.contains(Field::JudgeError) && builder.slots.entry(Field::JudgeError).is_some()
}

/// Whether an `error` within a reply is known to be about something else.
pub fn trusts_replies(builder: &Builder<'_, '_>) -> bool {
    is_settled(builder) || builder.slots.is_set(Field::JudgeError)
}

/// For a run, a judgment or a verdict whose marks have been read.
pub fn sign<'a>(builder: &Builder<'a, '_>) -> Option<Sign<'a>> {
    let (record, slots) = (&*builder.record, builder.slots);
    if record.kind == RecordKind::Run
        && slots.has_only_a_number_for_marks()
        && failed_rationale(builder).is_none()
        && remark_on_its_judge(builder).is_none()
    {
        return None;
    }
    if let Some(entry) = own_failure(builder) {
        return Some(Sign::Failed(entry));
    }
    if trusts_replies(builder) {
        return None;
    }
    let (entry, path) = lookalike(builder)?;
    let has_mark =
        record.scores.iter().any(|it| it.value.is_some()) || record.preferences.iter().any(|it| it.value.is_some());
    // `valid` is as often the judge's verdict itself.
    let severity = if spells(entry.0, "valid") { Severity::Warning } else { Severity::Error };
    // With no mark that could count, both readings leave it unjudged.
    Some(if has_mark {
        Sign::Doubt(question(entry, &path, slots).severity(severity).into())
    } else {
        Sign::Failed(entry)
    })
}

/// The [`paths`] to what says, or may say, that the scorer failed.
pub fn any_sign(builder: &Builder<'_, '_>) -> Option<(String, String)> {
    let own = own_failure(builder).map(|entry| (entry, Vec::new()));
    let (entry, below) = own.or_else(|| lookalike(builder).filter(|_| !trusts_replies(builder)))?;
    Some(paths(entry, &below, builder.slots))
}

/// By the fields that `docs/records.md` gives a record of its kind.
fn own_failure<'a>(builder: &Builder<'a, '_>) -> Option<Entry<'a>> {
    let (slots, extra) = (builder.slots, builder.slots.extra.iter().copied());
    let stated = slots.entry(Field::JudgeError).filter(|(_, value)| values::readings(value).iter().any(says_failed));
    let stated =
        stated.or_else(|| extra.clone().find(|(key, value)| *key == Field::JudgeError.name() && says_failed(value)));
    if builder.record.kind == RecordKind::Run {
        // A number among a run's scores is a metric, whatever its name. A message cannot be one.
        let among = builder.entry(Field::Scores).map_or(&[][..], |(_, scores)| scores.entries());
        let mut among = among.iter().map(|(key, value)| (&**key, value)).chain(slots.marks.iter().map(|it| it.1));
        return stated.or_else(|| {
            among.find(|(key, it)| {
                is_error_key(key) && is_message(it) && it.entries().is_empty() && !builder.conventions.declares(key)
            })
        });
    }
    stated
        .or_else(|| slots.stated(Field::Error).filter(|(_, error)| is_error(error)))
        .or_else(|| slots.stated(Field::Status).filter(|(_, status)| values::judge_failed(status) == Some(true)))
        .or_else(|| extra.clone().find(|&entry| builder.record.given.contains(Field::Reply) && is_cut_off(entry)))
}

/// A field that may say that the scorer failed, and the keys that lead to it from the record's field.
fn lookalike<'a>(builder: &Builder<'a, '_>) -> Option<(Entry<'a>, Vec<Step>)> {
    let (slots, is_judges) = (builder.slots, builder.record.kind != RecordKind::Run);
    let worked = || slots.stated(Field::Status).is_some_and(|(_, status)| values::judge_failed(status) == Some(false));
    let (likeness, has_reply) = (likeness(builder), slots.get(Field::Reply).is_some_and(|it| !values::is_empty(it)));
    let likeness = if has_reply { likeness.min(Likeness::Lowest) } else { likeness };
    let may_be_default = is_judges && !has_reply && !has_opinion(builder);
    let may_be_partial = is_judges && !has_reply && has_an_unexplained_worst(builder);
    let search = Search {
        likeness,
        within: searched(builder),
        cut_off: builder.record.given.contains(Field::Reply) || ((may_be_default || may_be_partial) && !worked()),
    };
    let within = |entry: Entry<'a>, owner: Owner| Some((entry, search.entry(entry, owner, DEPTH)?));
    let in_marks = |entry @ (_, marks): Entry<'a>| {
        let marks = values::structured(marks);
        let in_mark = |key: &dyn ToString, mark: &Json<'_>| {
            let has_reason = RATIONALE_KEYS.iter().filter_map(|key| mark.get(key)).any(|why| !values::is_empty(why));
            // With a reason, a judge's "failed" says that the answer did.
            let owner =
                if is_judges && !has_reason && !failure::has_prose(mark) { Owner::Judge } else { Owner::Scorer };
            search.below(mark, owner, 0).map(|rest| after(Step::Key(key.to_string()), rest))
        };
        let keyed = marks.entries().iter().find_map(|(metric, mark)| in_mark(metric, mark));
        // With no metrics declared, every key here is one.
        let is_other = |key: &str| {
            (!builder.conventions.metrics.is_empty() || key == Field::JudgeError.name())
                && !builder.conventions.declares(key)
        };
        let among = marks.entries().iter().find(|(key, it)| search.is_failure_named((key, it)) && is_other(key));
        let keyed = keyed.or(among.map(|(key, _)| vec![Step::Key(key.to_string())]));
        Some((entry, keyed.or_else(|| marks.items().iter().zip(0..).find_map(|(mark, index)| in_mark(&index, mark)))?))
            .map(|(entry, path)| (entry, if entry.1.as_str().is_some() { after(Step::Open, path) } else { path }))
    };
    let of_one_metric = |entry @ (_, mark): Entry<'a>| Some((entry, search.below(mark, Owner::Scorer, 0)?));
    let sets = [Field::Scores, Field::Preferences].into_iter().filter_map(|field| builder.entry(field));
    let singles = builder.entry(Field::Score).into_iter().chain(slots.marks.iter().map(|it| it.1));
    let mut extra = slots.extra.iter().copied();
    (extra.clone().find_map(|entry| within(entry, if is_judges { Owner::Scorer } else { Owner::Other })))
        .or_else(|| slots.beside_marks().find_map(|entry| within(entry, Owner::Scorer)))
        .or_else(|| parts_of_marks(builder).find_map(|entry| within(entry, Owner::Scorer)))
        .or_else(|| singles.into_iter().find_map(of_one_metric))
        .or_else(|| sets.into_iter().find_map(in_marks))
        .or_else(|| extra.find(|&entry| may_be_default && is_complaint(entry)).map(|entry| (entry, Vec::new())))
        .or_else(|| {
            let is_unexplained =
                is_judges && !has_reply && !has_reasons(slots) && !builder.record.scores.iter().all(is_explained);
            slots.extra.iter().find(|&&it| is_unexplained && failure::is_own_refusal(it)).map(|&it| (it, Vec::new()))
        })
        .or_else(|| failed_rationale(builder))
        .or_else(|| remark_on_its_judge(builder).map(|entry| (entry, Vec::new())))
}

/// A run's `reasoning` or the like may be the tool's, unless it opens with the failure of a judge.
fn remark_on_its_judge<'a>(builder: &Builder<'a, '_>) -> Option<Entry<'a>> {
    let is_a_remark = |key: &str| RATIONALE_KEYS.contains(&key) || ["feedback", "comment", "notes"].contains(&key);
    let names_the_judge = |why: &str| failure::scorers_label(why).is_some() && failure::tells_of_a_failed_call(why);
    let mut remarks = builder.slots.extra.iter().copied().chain(builder.slots.entry(Field::Reason));
    let remark = remarks.find(|(key, why)| is_a_remark(key) && why.as_str().is_some_and(names_the_judge));
    remark.filter(|_| searched(builder) == Within::Run)
}

/// The columns that hold the other parts of its marks. In a run, a `compile_error` beside `compile` may be the answer's.
fn parts_of_marks<'a>(builder: &Builder<'a, '_>) -> impl Iterator<Item = Entry<'a>> {
    let (record, headline, is_run) =
        (&*builder.record, builder.conventions.headline(), builder.record.kind == RecordKind::Run);
    let names = record.scores.iter().map(|it| &*it.metric).chain(record.preferences.iter().map(|it| &*it.metric));
    let names = headline.into_iter().chain(names).take(limits::METRICS);
    let is_read = move |key: &str| {
        failure::names_rationale(key)
            || flat::below_marks(key).is_some()
            || (!is_run && (key.ends_with("status") || key.ends_with("error")))
    };
    let columns = builder.slots.extra.iter().filter(move |(key, _)| is_read(key));
    columns.filter_map(move |&entry| names.clone().find_map(|metric| flat::part(metric, entry)))
}

fn searched(builder: &Builder<'_, '_>) -> Within {
    match builder.record.kind {
        RecordKind::Run if builder.conventions.from_harness => Within::Log,
        RecordKind::Run => Within::Run,
        RecordKind::Judgment | RecordKind::Pairwise => Within::Judgment,
    }
}

/// The record's own rationale, or its part for one metric, if it is a program's error. A run's `reason` is about the tool.
fn failed_rationale<'a>(builder: &Builder<'a, '_>) -> Option<(Entry<'a>, Vec<Step>)> {
    let within = searched(builder);
    let reason = builder.slots.entry(Field::Reason).filter(|_| within == Within::Judgment);
    let search = Search { within, likeness: Likeness::Opinion, cut_off: false };
    // "Cannot judge" is what an indeterminate verdict means.
    let is_undecided = builder.record.preferences.iter().any(|it| it.value == Some(Preference::Indeterminate));
    let declines = |why: &Json<'_>| {
        let label = why.as_str().and_then(failure::error_label).map(loose);
        is_undecided && label.is_some_and(|it| ["cannotjudge", "unabletojudge", "couldnotjudge"].contains(&&*it))
    };
    builder.slots.entry(Field::Rationale).into_iter().chain(reason).filter(|(_, why)| !declines(why)).find_map(
        |entry @ (_, why)| {
            let by_metric = why.entries().iter().map(|(key, it)| (key.to_string(), it));
            let mut parts = by_metric.chain(why.items().iter().enumerate().map(|(at, it)| (at.to_string(), it)));
            // Beside a good mark, a part may be a list of the answer's faults.
            let below = || {
                parts
                    .find(|(_, it)| search.is_failed_rationale(it) && likeness(builder) != Likeness::Opinion)
                    .map(|(key, _)| vec![Step::Key(key)])
            };
            Some((entry, search.is_failed_rationale(why).then(Vec::new).or_else(below)?))
        },
    )
}

/// To a value below a record's field: with dots, and as `jq` writes it after its first dot.
pub fn paths((key, value): Entry<'_>, below: &[Step], slots: &Slots<'_>) -> (String, String) {
    let mut keys = slots.keys_to(value).unwrap_or_else(|| vec![key.to_owned()]);
    let index = |key: &String| if key.parse::<usize>().is_ok() { format!("[{key}]") } else { format!("[{key:?}]") };
    let mut in_jq = String::from_iter(keys.iter().map(index));
    for step in below {
        match step {
            Step::Key(key) => {
                in_jq += &index(key);
                keys.push(key.clone());
            }
            Step::Open => in_jq += r#" | sub("^[^{\\[]*"; "") | sub("[^}\\]]*$"; "") | fromjson | ."#,
        }
    }
    (excerpt(&keys.join("."), 100), excerpt(&in_jq, 300))
}

pub fn question(entry @ (key, value): Entry<'_>, below: &[Step], slots: &Slots<'_>) -> Notice<'static> {
    let (dotted, in_jq) = paths(entry, below, slots);
    let is_ours = |field| slots.get(field).is_some_and(|it| std::ptr::eq(it, value));
    let last = if let Some(Step::Key(last)) = below.last() { last } else { key };
    let is_rationale = failure::names_rationale(last) || is_ours(Field::Rationale) || is_ours(Field::Reason);
    if is_rationale && let Some(label) = failure::reach(value, below).as_str().and_then(failure::error_label) {
        // The filter runs before rows are joined or columns parted.
        let texts = if slots.is_reshaped() { "..".to_owned() } else { format!("try (.{in_jq})") };
        return about_rationale(&dotted, &texts, label);
    }
    let is_in_text = below.iter().any(|step| matches!(step, Step::Open));
    let if_so = match below.is_empty() && scalar::boolean(value) == Some(false) {
        true if value.as_bool().is_some() => format!("jq = '.judge_error = (.{in_jq} == false)'"),
        true => format!(r#"jq = '.judge_error = (.{in_jq} | tostring | test("^(false|no|0|0[.]0)$"; "i"))'"#),
        false if is_in_text => format!("jq = '.judge_error = (try (.{in_jq}) catch null)'"),
        false if slots.has_mappings() => format!("judge_error = {dotted:?} among its `fields`."),
        false => format!("fields = {{ judge_error = {dotted:?} }}"),
    };
    let if_not = match is_in_text {
        true => String::new(),
        false => format!("jq = 'del(.{in_jq})' If every such field is about the answer, as a failed test's is: "),
    };
    ambiguous(format!("`{dotted}` may say that the judge failed, and the score beside it is then only a default"))
        .remedy(format!(
            "Add one line to the source. If it says so: {if_so} If it does not: {if_not}set = {{ judge_error = false }}"
        ))
}

/// Other records have sound reasons in the same field, so the line tells a failure by its `label`.
fn about_rationale(dotted: &str, texts: &str, label: &str) -> Notice<'static> {
    let start = Json::from(label).to_text().replace('\'', r"\u0027");
    let label = excerpt(label, 60);
    ambiguous(format!("`{dotted}` opens with `{label}`, so the judge may have failed and its score be only a default"))
        .remedy(format!(
            "Add one line to the source. If it says so: \
             jq = '.judge_error = any({texts} | strings; trim | startswith({start}))' \
             If it does not: set = {{ judge_error = false }}"
        ))
}

/// An error in words, as opposed to a count or a flag.
fn is_message(value: &Json<'_>) -> bool {
    let is_number = value.as_f64().is_some() || value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
    !is_number && scalar::boolean(value).is_none() && is_error(value)
}

/// It says that something went wrong: in the judge, or else in the answer.
fn is_complaint((key, value): Entry<'_>) -> bool {
    match scalar::boolean(value) {
        Some(false) => ["success", "ok", "valid"].into_iter().any(|name| spells(key, name)),
        Some(true) => spells(key, "skipped"),
        None if values::is_empty(value) => false,
        // An API gives its model's refusal in words. A flag or a class would be the judge's finding.
        None => spells(key, "skipped") || ((spells(key, "refusal") || spells(key, "refused")) && is_in_words(value)),
    }
}

fn is_in_words(refusal: &Json<'_>) -> bool {
    let is_told = |text: &str| {
        let is_a_cause =
            ["content_policy", "policy_violation"].contains(&text) || values::judge_failed(refusal) == Some(true);
        text.trim().contains(' ') || !text.is_ascii() || is_a_cause
    };
    let mut within = refusal.items().iter().chain(refusal.entries().iter().map(|(_, it)| it));
    refusal.as_str().is_some_and(is_told) || within.any(is_in_words)
}

/// By the marks and their reasons. The reply is left to the caller.
pub fn likeness(builder: &Builder<'_, '_>) -> Likeness {
    let record = &*builder.record;
    let is_undecided = |it: &Preference| !matches!(it, Preference::A | Preference::B);
    let has_lowest = record
        .scores
        .iter()
        .any(|it| it.value.is_some_and(|score| is_floor(builder, score)) && is_metric(builder, &it.metric))
        || record.preferences.iter().any(|it| it.value.as_ref().is_some_and(is_undecided));
    match has_lowest {
        false => Likeness::Opinion,
        true if has_opinion(builder) => Likeness::Lowest,
        true => Likeness::Bare,
    }
}

fn is_floor(builder: &Builder<'_, '_>, score: f64) -> bool {
    score <= 0.0 || builder.conventions.metrics.iter().any(|it| it.worst() == score)
}

/// A reply's `parse_error: true` is read as a mark of 1, and is no opinion.
fn is_metric(builder: &Builder<'_, '_>, name: &str) -> bool {
    !failure::names_failure(name) || builder.conventions.declares(name)
}

/// A judge may be cut off after its first metrics, and the rest then be filled in.
fn has_an_unexplained_worst(builder: &Builder<'_, '_>) -> bool {
    let is_bare = |it: &Mark<f64>| it.value == Some(builder.worst(it)) && !is_explained(it);
    !has_reasons(builder.slots) && builder.record.scores.iter().any(is_bare)
}

/// Whether the record holds anything that a default would not: reasons, a winner, or a score off the floor.
fn has_opinion(builder: &Builder<'_, '_>) -> bool {
    let record = &*builder.record;
    let mut scores = record.scores.iter().filter(|it| is_metric(builder, &it.metric));
    has_reasons(builder.slots)
        || scores.any(|it| is_explained(it) || it.value.is_some_and(|score| !is_floor(builder, score)))
        || record.preferences.iter().any(|it| matches!(it.value, Some(Preference::A | Preference::B)))
}

fn has_reasons(slots: &Slots<'_>) -> bool {
    let own = [Field::Rationale, Field::Reason].into_iter().filter_map(|field| slots.get(field));
    let others = slots.extra.iter().filter(|(key, _)| RATIONALE_KEYS.iter().any(|name| spells(key, name)));
    own.chain(others.map(|entry| entry.1)).any(|why| !values::is_empty(why))
}

fn is_explained(mark: &Mark<f64>) -> bool {
    mark.rationale.as_deref().is_some_and(|why| !values::is_blank(why))
}
