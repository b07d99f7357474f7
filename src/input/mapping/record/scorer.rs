//! Whether the judge or grader behind a record's marks failed. What it then leaves is a default, not its opinion.
//!
//! Only our own fields decide that. Any other field that looks like a failure is a question for the config.

use super::builder::Builder;
use super::failure::{self, Likeness};
use super::mark::RATIONALE_KEYS;
use super::slots::Slots;
use super::values::{self, Entry, ambiguous, is_error, is_error_key, says_failed, spells};
use crate::domain::{Field, Preference, RecordKind};
use crate::finding::Notice;
use crate::input::mapping::guess::{SCORERS, synonyms};
use crate::json::{Json, scalar};
use crate::secret::excerpt;

/// Like [`SCORERS`], but their "failed" says that the answer did not pass.
const CHECKERS: [&str; 5] = ["eval", "verif", "rater", "assess", "checker"];
/// In a judge's own record, a key that starts with one of these is about the judge. In a run it is about the tool.
const STEPS: [&str; 6] = ["pars", "api", "response", "raw_response", "body", "result"];
/// In a judge's own record, a key with one of these is about what was judged.
const JUDGED: [&str; 7] = ["run", "tool", "agent", "answer", "output", "candidate", "trace"];
/// What model APIs call the reason why a reply ended.
const FINISH_KEYS: [&str; 3] = ["finishreason", "stopreason", "donereason"];
/// How far below a record's own keys the search goes. An API's whole response needs this much.
const DEPTH: usize = 4;

pub enum Sign<'a> {
    /// The field that says so.
    Failed(Entry<'a>),
    /// The record reads two ways.
    Doubt(Box<Notice<'static>>),
}

/// One step from a record's field down to a value within it.
#[derive(Clone)]
pub enum Step {
    Key(String),
    /// Into the JSON that a text holds.
    Open,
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
    if record.kind == RecordKind::Run && slots.has_only_a_number_for_marks() {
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
    // With no mark that could count, both readings leave it unjudged.
    Some(if has_mark { Sign::Doubt(question(entry, &path, slots).into()) } else { Sign::Failed(entry) })
}

/// The [`paths`] to what says, or may say, that the scorer failed.
pub fn any_sign(builder: &Builder<'_, '_>) -> Option<(String, String)> {
    let own = own_failure(builder).map(|entry| (entry, Vec::new()));
    let (entry, below) = own.or_else(|| lookalike(builder).filter(|_| !trusts_replies(builder)))?;
    Some(paths(entry, &below, builder.slots))
}

/// For a harness, which knows whose the entry is: what in it may say that the scorer failed, as `key: value`.
pub fn sign_of_failure(entry @ (key, value): Entry<'_>, owner: Owner, likeness: Likeness) -> Option<String> {
    // A scorer may measure an `error` of 3.
    let is_number = value.as_f64().is_some();
    if is_error_key(key) && (!says_failed(value) || (is_number && !likeness.is_doubted_by(entry))) {
        return None;
    }
    let below = Search { likeness, steps: &[], cut_off: false }.within(entry, owner, DEPTH)?;
    let (mut name, mut found) = (key.to_owned(), value.clone().into_owned());
    for step in below {
        found = match step {
            Step::Open => values::structured(&found).into_owned().into_owned(),
            Step::Key(key) => {
                name = format!("{name}.{key}");
                let item = || found.items().get(key.parse::<usize>().ok()?);
                found.get(&key).or_else(item).cloned().unwrap_or_default()
            }
        };
    }
    Some(format!("{name}: {}", values::text(&found)))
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
    let search = Search {
        likeness,
        steps: if is_judges { &STEPS } else { &[] },
        cut_off: builder.record.given.contains(Field::Reply) || (may_be_default && !worked()),
    };
    let within = |entry: Entry<'a>, owner: Owner| Some((entry, search.within(entry, owner, DEPTH)?));
    let in_marks = |entry @ (_, marks): Entry<'a>| {
        let marks = values::structured(marks);
        let in_mark = |key: &dyn ToString, mark| {
            search.below(mark, Owner::Scorer, 0).map(|rest| after(Step::Key(key.to_string()), rest))
        };
        let keyed = marks.entries().iter().find_map(|(metric, mark)| in_mark(metric, mark));
        // With no metrics declared, every key here is one.
        let is_other = |key: &str| !builder.conventions.metrics.is_empty() && !builder.conventions.declares(key);
        let among = marks.entries().iter().find(|(key, it)| likeness.is_doubted_by((key, it)) && is_other(key));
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
        .or_else(|| singles.into_iter().find_map(of_one_metric))
        .or_else(|| sets.into_iter().find_map(in_marks))
        .or_else(|| extra.find(|&entry| may_be_default && is_complaint(entry)).map(|entry| (entry, Vec::new())))
}

struct Search {
    likeness: Likeness,
    steps: &'static [&'static str],
    /// Whether a reply that was cut off could be behind the marks.
    cut_off: bool,
}

/// Whose an object or a key is. What holds for `grading_status` holds for `status` in `grading`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Other,
    /// It holds marks, or is a checker's or a step of the judge's call.
    Scorer,
    /// It is named for one of the [`SCORERS`].
    Judge,
}

impl Search {
    /// `owner` is that of the object which holds the entry.
    fn within(&self, entry @ (key, value): Entry<'_>, owner: Owner, depth: usize) -> Option<Vec<Step>> {
        if let parts @ [_, _, ..] = values::readings(value) {
            return parts.iter().find_map(|part| self.within((key, part), owner, depth));
        }
        let (names_judge, is_scorers) = (has_word(key, &SCORERS), owner != Owner::Other);
        let is_step = is_scorers && self.steps.iter().any(|step| starts_with(key.as_bytes(), step));
        let is_named = names_judge || is_step || has_word(key, &CHECKERS);
        let is_judges = names_judge || (owner == Owner::Judge && !is_named);
        let ends = |word: &str| if is_named { ends_with(key, word) } else { is_scorers && spells(key, word) };
        // Only in a judge's own record is an HTTP status that of the judge's call.
        let is_refused = || {
            let is_code = || values::text(value).parse().is_ok_and(|code: u16| (400..600).contains(&code));
            !self.steps.is_empty() && self.likeness == Likeness::Bare && has_word(key, &["status", "http"]) && is_code()
        };
        let says_so = (is_named || is_scorers)
            && ((ends("error") || synonyms(Field::Error).iter().any(|name| ends(name)))
                && is_error(value)
                && !values::is_fraction(value)
                || (ends("status") && is_failed_status(value, is_judges))
                || is_refused()
                || (names_judge && (ends("failed") || ends("timedout")) && scalar::boolean(value) == Some(true))
                || (names_judge && (ends("ok") || ends("success")) && scalar::boolean(value) == Some(false))
                || self.likeness.is_doubted_by(entry)
                || (self.cut_off && is_cut_off(entry)));
        if says_so {
            return Some(Vec::new());
        }
        let is_call = is_scorers && matches!(key, "choices" | "message");
        // Beside likely defaults, any object in a judge's own record is about the judge, but for a copy of the run.
        let inner = values::structured(value);
        let is_inherited = is_scorers
            && !self.steps.is_empty()
            && self.likeness == Likeness::Bare
            && matches!(*inner, Json::Object(_))
            && !has_word(key, &JUDGED);
        let owner = match is_named || is_call || is_inherited {
            // A grade is what a judge gives, so its "failed" is a verdict.
            _ if names_judge && !ends_with(key, "grade") && !ends_with(key, "grades") => Owner::Judge,
            true => Owner::Scorer,
            false => Owner::Other,
        };
        let path = self.below(&inner, owner, depth.checked_sub(1)?)?;
        Some(if value.as_str().is_some() { after(Step::Open, path) } else { path })
    }

    fn below(&self, value: &Json<'_>, owner: Owner, depth: usize) -> Option<Vec<Step>> {
        let keyed = value.entries().iter().find_map(|(key, inner)| {
            let rest = self.within((key, inner), owner, depth)?;
            Some(after(Step::Key(key.to_string()), rest))
        });
        // Each of several judges counts. Of the choices in an API's response, the first is the one that is read.
        let read = match owner {
            Owner::Judge => usize::MAX,
            _ => usize::from(owner == Owner::Scorer && !self.steps.is_empty()),
        };
        let mut items = value.items().iter().take(read).enumerate();
        keyed.or_else(|| {
            items.find_map(|(at, item)| {
                self.below(item, owner, depth).map(|rest| after(Step::Key(at.to_string()), rest))
            })
        })
    }
}

/// Unless it is the judge's own, "failed" says that the answer did not pass.
pub fn is_failed_status(status: &Json<'_>, is_judges: bool) -> bool {
    let verdicts: &[&str] = if is_judges { &["fail"] } else { &["fail", "failed", "false", "invalid"] };
    let failed = values::judge_failed(status).unwrap_or_else(|| status.as_str().is_some_and(failure::opens_with_error));
    failed && !verdicts.iter().any(|it| spells(&values::text(status), it))
}

fn after(step: Step, mut rest: Vec<Step>) -> Vec<Step> {
    rest.insert(0, step);
    rest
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

pub fn question(entry @ (_, value): Entry<'_>, below: &[Step], slots: &Slots<'_>) -> Notice<'static> {
    let (dotted, in_jq) = paths(entry, below, slots);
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

/// Whether a word of `key`, in any case style, starts with one of the `stems`. It allocates nothing.
fn has_word(key: &str, stems: &[&str]) -> bool {
    let key = key.as_bytes();
    let starts_word = |&at: &usize| {
        at == 0
            || !key[at - 1].is_ascii_alphabetic()
            || (key[at].is_ascii_uppercase() && key[at - 1].is_ascii_lowercase())
    };
    (0..key.len()).filter(starts_word).any(|at| stems.iter().any(|stem| starts_with(&key[at..], stem)))
}

fn starts_with(key: &[u8], stem: &str) -> bool {
    key.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem.as_bytes()))
}

fn ends_with(key: &str, word: &str) -> bool {
    let letters = key.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase());
    letters.take(word.len()).eq(word.bytes().rev())
}

fn is_cut_off((key, value): Entry<'_>) -> bool {
    FINISH_KEYS.iter().any(|name| ends_with(key, name)) && values::judge_failed(value) == Some(true)
}

/// An error in words, as opposed to a count or a flag.
fn is_message(value: &Json<'_>) -> bool {
    let is_number = value.as_f64().is_some() || value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
    !is_number && scalar::boolean(value).is_none() && is_error(value)
}

/// It says that something went wrong: in the judge, or else in the answer.
fn is_complaint((key, value): Entry<'_>) -> bool {
    (spells(key, "success") || spells(key, "ok")) && scalar::boolean(value) == Some(false)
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

/// Whether the record holds anything that a default would not: reasons, a winner, or a score off the floor.
fn has_opinion(builder: &Builder<'_, '_>) -> bool {
    let (record, slots) = (&*builder.record, builder.slots);
    let own = [Field::Rationale, Field::Reason].into_iter().filter_map(|field| slots.get(field));
    let others = slots.extra.iter().filter(|(key, _)| RATIONALE_KEYS.iter().any(|name| spells(key, name)));
    let mut scores = record.scores.iter().filter(|it| is_metric(builder, &it.metric));
    own.chain(others.map(|entry| entry.1)).any(|why| !values::is_empty(why))
        || scores.any(|it| it.rationale.is_some() || it.value.is_some_and(|score| !is_floor(builder, score)))
        || record.preferences.iter().any(|it| matches!(it.value, Some(Preference::A | Preference::B)))
}
