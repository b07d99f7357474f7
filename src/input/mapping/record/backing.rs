//! Whether a judge's reply backs a lowest score or a tie, which may otherwise be a default.

use super::builder::Builder;
use super::failure::{self, Likeness};
use super::reply;
use super::scorer::{self, Step};
use super::values::{self, Entry, ambiguous};
use crate::finding::Notice;
use crate::json::Json;
use crate::secret::excerpt;

/// For a record whose marks have been read.
pub fn doubt(builder: &Builder<'_, '_>, entry @ (key, reply): Entry<'_>) -> Option<Notice<'static>> {
    let likeness = scorer::likeness(builder);
    if likeness == Likeness::Opinion || scorer::trusts_replies(builder) {
        return None;
    }
    let text = values::text(reply);
    let whole = reply::whole(&text);
    let placed = if whole.is_none() { reply::find(&text)? } else { Vec::new() };
    let answers = placed.iter().filter(|it| it.may_answer);
    let objects = answers.clone().filter_map(|it| it.value.as_ref()).chain(&whole);
    let objects = Vec::from_iter(objects.filter(|it| !it.entries().is_empty() || !it.items().is_empty()));
    if objects.is_empty() {
        return (likeness == Likeness::Bare && !states_a_mark(builder, &text)).then(|| unanswered(builder, entry));
    }
    let around = answers.fold(text.to_string(), |rest, it| rest.replace(it.text, ""));
    let is_explained = objects.iter().any(|it| failure::has_prose(it))
        || (whole.is_none() && around.split_whitespace().count() > FRAMING);
    let likeness = if is_explained { Likeness::Lowest } else { likeness };
    let path = objects.iter().find_map(|object| sign_in(builder, object, likeness))?;
    let opened = reply.as_str().map(|_| Step::Open);
    Some(scorer::question((key, reply), &Vec::from_iter(opened.into_iter().chain(path)), builder.slots))
}

/// This many words around an answer, as in a fence or "Here it is:", explain nothing.
const FRAMING: usize = 5;

fn sign_in(builder: &Builder<'_, '_>, object: &Json<'_>, likeness: Likeness) -> Option<Vec<Step>> {
    // An `error` has already failed the reply, or its one metric.
    let mut entries = object.entries().iter().filter(|(key, _)| !key.eq_ignore_ascii_case("error"));
    entries.find_map(|(key, value)| {
        let is_sign = !builder.conventions.declares(key) && likeness.is_doubted_by((key, value));
        let below = if is_sign { Vec::new() } else { sign_in(builder, value, likeness)? };
        Some([vec![Step::Key(key.to_string())], below].concat())
    })
}

/// In words that the harness read for itself: `Score: 0`, `GRADE: I` or `It is incorrect.`
fn states_a_mark(builder: &Builder<'_, '_>, text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'));
    let is_score = |number: f64| builder.record.scores.iter().any(|mark| mark.value == Some(number));
    let is_verdict = |word: &str| ["incorrect", "wrong", "tie"].iter().any(|it| word.eq_ignore_ascii_case(it));
    let last = text.trim().rsplit([':', '\n']).next().unwrap_or_default().trim_matches(|c: char| !c.is_alphanumeric());
    let ends_in_a_word = !values::is_blank(last) && last.chars().all(char::is_alphabetic);
    !failure::opens_with_error(text)
        && (ends_in_a_word || words().any(|word| is_verdict(word) || word.parse().is_ok_and(is_score)))
}

fn unanswered(builder: &Builder<'_, '_>, (key, reply): Entry<'_>) -> Notice<'static> {
    let keys = builder.slots.keys_to(reply).unwrap_or_else(|| vec![key.to_owned()]);
    let (key, path) = (excerpt(key, 100), excerpt(&String::from_iter(keys.iter().map(|it| format!("[{it:?}]"))), 150));
    let lacks_json = r#". != null and (tostring | test("[{]\\s*\"") | not)"#;
    ambiguous(format!("`{key}` holds no answer, so the mark beside it may be only a default")).remedy(format!(
        "Add one line to the source. If a reply with no JSON is a failure: \
         jq = '.judge_error = (.{path} | {lacks_json})' If the marks stand: set = {{ judge_error = false }}"
    ))
}
