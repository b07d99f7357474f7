//! Holds the answers that a judge's record quotes against its runs'.

use foldhash::{HashMap, HashSet};

use super::grid::CellRuns;
use super::judged_run::{JudgedRun, Mismatch, each_unread};
use super::locate::Context;
use crate::error::Result;
use crate::json::Json;
use crate::text::{loose, sha256};

/// With an `a` or a `b` before or after it, a verdict's key for the answer on that side.
const QUOTE_KEYS: [&str; 3] = ["output", "answer", "response"];
/// Under these, a judgment may quote its answer.
const OTHER_KEYS: [&str; 5] = ["answer", "response", "candidate", "model_output", "model_answer"];
/// In characters. A shorter quotation, such as "42", may be the judge's own words and match by chance.
pub const SHORTEST: usize = 20;
/// A quotation may be cut short, so only this many of its first characters are looked for.
pub const OPENING: usize = 60;

struct Quote {
    subject: usize,
    gist: String,
    opening: String,
    /// Whether its key may as well hold the right answer, or the judge's own.
    is_unsure: bool,
}

/// By the subject's place.
pub fn compare(
    context: &Context<'_>,
    cells: &[CellRuns],
    subjects: &[JudgedRun<'_>],
) -> Result<Vec<(usize, Mismatch)>> {
    let (records, mut found, mut quotes) = (context.records, Vec::new(), HashMap::<usize, Vec<Quote>>::default());
    each_unread(context, subjects, &mut |subject, extra| {
        let it = &subjects[subject];
        let in_packet = |key: &str| extra.get(key).filter(|_| it.is_packet).map(|it| it.get("output").unwrap_or(it));
        let quote = match it.side {
            Some(side) => quoted_side(extra, side).or_else(|| in_packet(["A", "B"][side])),
            None => in_packet("answer").or(extra.get("output")),
        };
        let is_unsure = quote.is_none();
        let quote = quote.or_else(|| OTHER_KEYS.iter().filter(|_| it.side.is_none()).find_map(|key| extra.get(key)));
        let quote = quote.and_then(|quote| if quote.is_null() { Some("") } else { quote.as_str() }).map(str::trim);
        if let Some(quote) = quote.filter(|quote| quote.is_empty() || quote.chars().count() >= SHORTEST) {
            let opening = letters(quote).take(OPENING).collect();
            quotes.entry(it.run).or_default().push(Quote { subject, gist: gist(quote), opening, is_unsure });
        }
    })?;
    if quotes.is_empty() {
        return Ok(found);
    }
    let source = |quote: &Quote| subjects[quote.subject].keys.source(subjects[quote.subject].row);
    let (mut answers, mut quoting, mut strangers) = (HashSet::default(), HashSet::default(), Vec::new());
    let (nothing, mut openings) = (gist(""), HashSet::default());
    let rows = cells.iter().flat_map(|cell| cell.answers()).map(|(_, row)| row).collect();
    records.tables.each_answer(&records.runs, rows, &mut |row, answer| {
        let Some(output) = &answer.output else { return };
        let (own, text) = (gist(output), String::from_iter(letters(output)));
        for quote in quotes.get(&row).into_iter().flatten() {
            if quote.gist != own {
                strangers.push((quote, quote.gist != nothing && text.contains(&quote.opening)));
            } else if own != nothing {
                quoting.insert(source(quote));
            }
        }
        openings.insert(String::from_iter(text.chars().take(OPENING)));
        answers.extend((own != nothing).then_some(own));
    })?;
    // The right answer is the same for all the runs of a prompt.
    let (mut firsts, mut varying) = (HashMap::default(), HashSet::default());
    for quote in quotes.values().flatten() {
        let JudgedRun { keys, row, .. } = subjects[quote.subject];
        if *firsts.entry((source(quote), keys.prompt.text(row))).or_insert(&quote.gist) != &quote.gist {
            varying.insert(source(quote));
        }
    }
    for (quote, may_be_excerpt) in strangers {
        if quote.is_unsure {
            let is_due = !may_be_excerpt && [&quoting, &varying].iter().all(|it| it.contains(&source(quote)));
            found.extend(is_due.then_some((quote.subject, Mismatch::Text)));
            continue;
        }
        let opens_another = quote.opening.chars().count() == OPENING && openings.contains(&quote.opening);
        let is_due = opens_another || (!subjects[quote.subject].is_packet && quoting.contains(&source(quote)));
        let other = (!may_be_excerpt && is_due).then_some(Mismatch::Text);
        let mismatch = answers.contains(&quote.gist).then_some(Mismatch::Run).or(other);
        found.extend(mismatch.map(|mismatch| (quote.subject, mismatch)));
    }
    Ok(found)
}

/// Its letters and digits, so that wrapping, markup and a closing ellipsis make no difference.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

/// Line ends and the space around it make no difference.
pub fn gist(output: &str) -> String {
    sha256(output.trim().replace("\r\n", "\n").as_bytes())[..16].to_owned()
}

/// What a verdict's unread fields quote of side 0, which is A, or side 1.
pub fn quote_of_side<'j>(extra: &'j Json<'j>, side: usize) -> Option<&'j str> {
    quoted_side(extra, side)?.as_str()
}

fn quoted_side<'j>(extra: &'j Json<'j>, side: usize) -> Option<&'j Json<'j>> {
    let letter = ["a", "b"][side];
    let is_quote = |key: &str| {
        let key = loose(key);
        [key.strip_prefix(letter), key.strip_suffix(letter)].iter().flatten().any(|rest| QUOTE_KEYS.contains(rest))
    };
    extra.entries().iter().find(|(key, _)| is_quote(key)).map(|(_, quote)| quote)
}
