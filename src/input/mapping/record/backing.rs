//! Whether a judge's reply backs the marks beside it, which may otherwise be defaults.

use super::builder::Builder;
use super::failure::{self, Likeness, Search, Step, Within};
use super::mark::VALUE_KEYS;
use super::prose::{gives_another_mark, has_the_mark, marked_lines, states_a_mark, words};
use super::reply;
use super::scorer;
use super::values::{self, Entry, ambiguous};
use crate::domain::{Field, Mark, Preference};
use crate::finding::{Notice, Severity};
use crate::json::Json;
use crate::json::scalar::same_name;
use crate::secret::excerpt;
use crate::text::has_words;

/// For a record whose marks have been read.
pub fn doubt(builder: &Builder<'_, '_>, entry @ (key, reply): Entry<'_>) -> Option<Notice<'static>> {
    let likeness = scorer::likeness(builder);
    let text = values::text(reply);
    let is_plain_opinion = likeness == Likeness::Opinion && !text.contains("null") && !failure::names_failure(&text);
    if is_plain_opinion || scorer::trusts_replies(builder) {
        return None;
    }
    let whole = reply::whole(&text);
    let placed = if whole.is_none() { reply::find(&text)? } else { Vec::new() };
    let answers = placed.iter().filter(|it| it.may_answer);
    let objects = answers.clone().filter_map(|it| it.value.as_ref()).chain(&whole);
    let objects = Vec::from_iter(objects.filter(|it| holds_an_object(it)));
    if objects.is_empty() {
        let is_unanswered = match likeness {
            // A score for each side, as in `[8, 8]`, gives a tie.
            _ if whole.as_ref().is_some_and(|it| matches!(it.items(), [a, b] if a == b && a.as_f64() >= Some(0.0)))
                && builder.record.preferences.iter().any(|it| it.value == Some(Preference::Tie)) =>
            {
                false
            }
            Likeness::Bare => !states_a_mark(builder, &text),
            _ => failure::error_label(&text).is_some() && !has_the_mark(builder.record, &text),
        };
        // An error may quote JSON too.
        let test = match failure::error_label(&text).filter(|_| text.contains('{')) {
            Some(label) => {
                format!(r#"tostring | ltrim | startswith({label:?}) or (. != "null" and (test("[{{]\\s*\"") | not))"#)
            }
            None => r#". != null and (tostring | test("[{]\\s*\"") | not)"#.to_owned(),
        };
        let (scores, preferences) = (&builder.record.scores, &builder.record.preferences);
        let has_mark = scores.iter().any(|it| it.value.is_some()) || preferences.iter().any(|it| it.value.is_some());
        return (is_unanswered && has_mark).then(|| {
            let mut notice = unanswered(builder, entry, &test);
            if gives_another_mark(builder, &text) {
                notice.cause = format!(
                    "`{}` gives another mark than the one beside it, which may be only a default",
                    excerpt(key, 100)
                )
                .into();
            }
            notice
        });
    }
    if let Some(name) = objects.iter().find_map(|object| withheld(builder, object)) {
        let null = format!("{:?}:null", String::from_iter(excerpt(name, 100).split_whitespace()));
        return Some(unanswered(builder, entry, &format!(r#"tostring | gsub("\\s"; "") | contains({null:?})"#)));
    }
    let around = answers.fold(text.to_string(), |rest, it| rest.replace(it.text, ""));
    let is_explained = objects.iter().any(|it| failure::has_prose(it))
        || (whole.is_none() && around.split_whitespace().count() > FRAMING);
    let likeness = if is_explained { likeness.min(Likeness::Lowest) } else { likeness };
    let search = Search { within: Within::Reply, likeness, cut_off: false };
    let path = objects.iter().find_map(|object| sign_in(builder, object, &search))?;
    let opened = reply.as_str().map(|_| Step::Open);
    Some(scorer::question((key, reply), &Vec::from_iter(opened.into_iter().chain(path)), builder.slots))
}

/// A harness may keep the judge's whole text as the rationale, beside what its parser made of it.
pub fn against_its_rationale(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let (key, why) = builder.slots.entry(Field::Rationale).filter(|_| !builder.conventions.from_harness)?;
    (gives_another_mark(builder, &marked_lines(builder, why.as_str()?)) && !scorer::trusts_replies(builder))
        .then(|| perhaps_a_default(format!("`{}` gives another mark than the one beside it", excerpt(key, 100))))
}

/// A worst score or a tie that the JSON of a reply says nothing of, as after a parser fell back, or beside a null reply.
/// The harness may as well have worked it out, so this is only a caution.
pub fn unstated(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    const LOSING: [&str; 9] = ["false", "no", "incorrect", "wrong", "fail", "failed", "i", "unsupported", "bad"];
    const TIED: [&str; 11] =
        ["tie", "tied", "is_tie", "draw", "equal", "same", "both", "neither", "c", "a=b", "no_preference"];
    let (record, (key, reply)) = (&*builder.record, builder.slots.entry(Field::Reply)?);
    let text = values::text(reply);
    // What stands before its JSON may be a draft.
    let closing = text.rsplit('}').next().filter(|closing| !closing.contains('{')).unwrap_or_default();
    // JSON that is broken still shows its keys and values.
    let is_broken = text.contains('{')
        && reply::find(&text).is_some_and(|all| !all.is_empty() && all.iter().all(|it| it.value.is_none()));
    let is_contradicted = || is_broken && gives_another_mark(builder, &text.replace(['{', '}', ','], "\n"));
    if (gives_another_mark(builder, closing) || is_contradicted()) && !scorer::trusts_replies(builder) {
        return Some(perhaps_a_default(format!("`{}` gives another mark than the one beside it", excerpt(key, 100))));
    }
    let has_object = || text.split('{').skip(1).any(|rest| rest.trim_start().starts_with(['"', '\\', '\'', '}']));
    let is_due = if reply.is_null() { scorer::likeness(builder) == Likeness::Bare } else { has_object() };
    if !is_due || scorer::trusts_replies(builder) {
        return None;
    }
    // "I cannot" is no grade of I.
    let says = |list: &[&str]| {
        text.split(['"', '\\', ':', ',', '}', '[', ']']).any(|part| failure::is_among(part.trim().as_bytes(), list))
    };
    let has_number = |number: f64| words(&text).any(|word| word.parse() == Ok(number));
    let mut scores = record.scores.iter().filter(|mark| mark.value == Some(builder.worst(mark)));
    let is_named = |mark: &Mark<f64>| text.split(['"', '\\']).any(|part| same_name(part, &mark.metric));
    // Where the reply names some metrics, their numbers say nothing of the others.
    let is_omitted = |mark: &Mark<f64>| !is_named(mark) && record.scores.iter().any(is_named);
    let is_unstated = (scores.any(|mark| !has_number(builder.worst(mark)) || is_omitted(mark)) && !says(&LOSING))
        || (record.preferences.iter().any(|mark| mark.value == Some(Preference::Tie))
            && !says(&TIED)
            && !has_number(0.0));
    let key = excerpt(key, 100);
    let cause = format!("`{key}` does not give the worst score or tie beside it, which may be only a default");
    is_unstated.then(|| perhaps_a_default(cause))
}

/// A worst score with a blank rationale among explained ones, as after a parser filled in a metric.
pub fn unexplained(builder: &Builder<'_, '_>) -> Option<Notice<'static>> {
    let scores = &builder.record.scores;
    // Python's words for a reply that is no JSON. Beside a lone score, they may be a check's finding about the answer.
    let is_unparsed =
        builder.record.get(Field::Rationale).text().is_some_and(|why| why.starts_with("Expecting value: line "));
    if is_unparsed && scores.len() > 1 && !scorer::trusts_replies(builder) {
        return Some(perhaps_a_default(
            "a judgment's rationale is a parser's error, so its scores may be defaults".to_owned(),
        ));
    }
    let is_blank = |mark: &&Mark<f64>| {
        mark.rationale.as_deref().is_some_and(|why| values::is_blank(why) || values::spells(why, "notapplicable"))
    };
    let is_explained = |mark: &Mark<f64>| mark.rationale.is_some() && !is_blank(&mark);
    let is_filled_in = |mark: &Mark<f64>| mark.value == Some(builder.worst(mark));
    let mut blanks = scores.iter().filter(is_blank).peekable();
    (blanks.peek().is_some()
        && blanks.all(is_filled_in)
        && scores.iter().any(is_explained)
        && !scorer::trusts_replies(builder))
    .then(|| perhaps_a_default("only a judgment's worst score has no reasons, so it may be a default".to_owned()))
}

fn perhaps_a_default(cause: String) -> Notice<'static> {
    let remedy = "Judge those again, or read the marks from the reply anew. If they stand, add to the \
        source: set = { judge_error = false }";
    ambiguous(cause).remedy(remedy).severity(Severity::Warning)
}

/// This many words around an answer, as in a fence or "Here it is:", explain nothing.
const FRAMING: usize = 5;

fn sign_in(builder: &Builder<'_, '_>, object: &Json<'_>, search: &Search) -> Option<Vec<Step>> {
    // An `error` has already failed the reply, or its one metric.
    let mut entries = object.entries().iter().filter(|(key, _)| !key.eq_ignore_ascii_case("error"));
    entries.find_map(|(key, value)| {
        let is_sign = !builder.conventions.declares(key) && search.is_scorers_sign((key, value));
        let below = if is_sign { Vec::new() } else { sign_in(builder, value, search)? };
        Some(failure::after(Step::Key(key.to_string()), below))
    })
}

/// The key under which the reply gives null for a mark that the record has.
fn withheld<'j>(builder: &Builder<'_, '_>, object: &'j Json<'j>) -> Option<&'j str> {
    let (record, headline) = (&*builder.record, builder.conventions.headline());
    let scores = record.scores.iter().filter(|it| it.value.is_some()).map(|it| &*it.metric);
    let scores = scores.map(|metric| headline.filter(|_| metric == "score").unwrap_or(metric));
    // No winner is how some replies give a tie.
    let says_tie = object.entries().iter().any(|(key, it)| has_words(key, "tie") && it.as_bool() == Some(true));
    let preferences =
        record.preferences.iter().filter(|it| it.value.is_some_and(|it| !says_tie || it != Preference::Tie));
    let marked = scores.chain(preferences.map(|it| &*it.metric));
    let object = ["scores", "preferences"].iter().find_map(|key| object.get_loosely(key)).unwrap_or(object);
    let under = |object: &'j Json<'j>, name: &str| {
        let found = object.entries().iter().find(|(key, _)| same_name(key, name));
        found.map(|(key, value)| (&**key, value.is_null()))
    };
    let bare = |object: &'j Json<'j>| VALUE_KEYS.iter().find_map(|key| under(object, key));
    let mut given = marked.filter_map(|metric| match object.get_loosely(metric) {
        Some(mark @ Json::Object(_)) => bare(mark),
        _ => under(object, metric).or_else(|| bare(object)),
    });
    given.find(|(_, is_null)| *is_null).map(|(key, _)| key)
}

/// `[[3]]` is JSON, but no answer.
fn holds_an_object(value: &Json<'_>) -> bool {
    !value.entries().is_empty() || value.items().iter().any(holds_an_object)
}

/// `test` is the filter that tells such a reply.
fn unanswered(builder: &Builder<'_, '_>, (key, reply): Entry<'_>, test: &str) -> Notice<'static> {
    let keys = builder.slots.keys_to(reply).unwrap_or_else(|| vec![key.to_owned()]);
    let (key, path) = (excerpt(key, 100), excerpt(&String::from_iter(keys.iter().map(|it| format!("[{it:?}]"))), 150));
    ambiguous(format!("`{key}` holds no answer, so the mark beside it may be only a default")).remedy(format!(
        "Add one line to the source. If such a reply is a failure: \
         jq = '.judge_error = (.{path} | {test})' If the marks stand: set = {{ judge_error = false }}"
    ))
}
