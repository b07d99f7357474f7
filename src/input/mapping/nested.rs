//! Finds what a filter [leaves out](super::unnamed) of the runs in a record's lists, as in `.results[] | {score}`.
//!
//! An item's result is what the record gives with that item alone in its list, and not with none. It is a run, and
//! not a part of one, if a second copy adds another result, or it has the result's prompt.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::provenance::Provenance;
use super::record::{Slots, is_error};
use super::unnamed::{Unnamed, failures, marks};
use crate::domain::{Field, Status};
use crate::finding::{Code, Notice, Severity};
use crate::json::{Json, scalar};

/// Of one record's lists and their items. Each takes the filter a few more runs.
const TRIED: usize = 20;

/// The lists of one record that hold something to lose, and how much of it the filter's results have.
pub struct Nested<'r> {
    raw: &'r Json<'r>,
    /// Each with the keys that lead to it.
    lists: Vec<(Vec<&'r str>, &'r [Json<'r>])>,
    /// The keys of what a whole file holds apart about runs that failed.
    apart: Vec<Vec<&'r str>>,
    results: usize,
    has_failure: bool,
    has_unavailable: bool,
    kept: Vec<Field>,
}

const CAUSES: [&str; 4] = ["reason", "message", "error", "exception"];

impl<'r> Nested<'r> {
    pub fn of(raw: &'r Json<'r>) -> Self {
        let mut lists = Vec::new();
        let holds =
            |list: &Json<'_>| list.items().iter().any(|it| failures(it).next().is_some() || marks(it).next().is_some());
        for (key, value) in raw.entries() {
            lists.extend(holds(value).then(|| (vec![&**key], value.items())));
            let inner = value.entries().iter().filter(|(_, list)| holds(list));
            lists.extend(inner.map(|(inner, list)| (vec![&**key, &**inner], list.items())));
        }
        let is_apart = |(key, it): &&(Cow<'_, str>, Json<'_>)| {
            let is_named = match &**key {
                "errors" | "exceptions" => matches!(it, Json::List(_) | Json::Object(_)),
                // An object of them holds settings.
                "timeouts" => matches!(it, Json::List(_)),
                // With no cause, they may be the wrong answers.
                "failures" | "failed" => it.items().iter().any(|run| CAUSES.iter().any(|key| !run.at(key).is_null())),
                _ => false,
            };
            is_named && is_error(it)
        };
        let mut apart = Vec::from_iter(raw.entries().iter().filter(is_apart).map(|(key, _)| vec![&**key]));
        apart.extend(raw.entries().iter().filter(counts_failures).map(|(key, _)| vec![&**key]));
        for header in ["summary", "stats"] {
            apart.extend(raw.at(header).entries().iter().filter(counts_failures).map(|(key, _)| vec![header, &**key]));
        }
        Self { raw, lists, apart, results: 0, has_failure: false, has_unavailable: false, kept: Vec::new() }
    }

    pub fn note(&mut self, result: &Json<'_>) {
        self.results += 1;
        if !self.lists.is_empty() || !self.apart.is_empty() {
            self.has_failure |= failures(result).next().is_some();
            self.has_unavailable |= result.at("status").as_str().and_then(Status::parse) == Some(Status::Unavailable);
            self.kept.extend(Vec::from_iter(marks(result).filter(|field| !self.kept.contains(field))));
        }
    }

    /// Once every result is noted.
    pub fn lost(&self, unnamed: &Unnamed<'_>, at: &Provenance<'_>) -> Vec<Notice<'static>> {
        let mut seen = BTreeSet::new();
        let mut is_new = |item: &'r Json<'r>, field: Field| {
            !self.kept.contains(&field)
                && seen.insert([field.name(), "tool", "model"].map(|it| scalar::id(item.at(it))))
        };
        let (mut notices, mut tries) = (Vec::new(), 0..TRIED);
        let is_unnamed = |keys: &&Vec<&str>| keys.last().is_some_and(|key| !unnamed.jq.has_name(key));
        if let Some(keys) = self
            .apart
            .iter()
            .filter(|_| self.results > 1 && !self.has_failure && !self.has_unavailable)
            .find(is_unnamed)
            && !unnamed.reads_failures()
        {
            let key = keys.join(".");
            let cause = format!("the record has `{key}`, but none of the runs that `jq` makes of it failed");
            let remedy = format!(
                "Have the filter give a run with a failed `status` for each. If they are no runs, open it with: del(.{key}) |"
            );
            notices.push(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning));
        }
        notices.extend(self.unfinished(unnamed));
        let real = LazyCell::new(|| unnamed.results(self.raw, at).unwrap_or_default());
        for (keys, items) in &self.lists {
            let suspects = items.iter().filter(|item| {
                (!self.has_failure && failures(item).next().is_some()) || marks(item).any(|field| is_new(item, field))
            });
            let mut suspects = suspects.peekable();
            let with = |items: Vec<Json<'_>>| unnamed.results(&replaced(self.raw, keys, &Json::List(items)), at);
            let without = suspects.peek().and_then(|_| tries.next()).and_then(|_| with(Vec::new()));
            let Some(without) = without.filter(|it| it.len() < self.results.max(1)) else { continue };
            let of_item = |item: Json<'_>| {
                let once = with(vec![item.clone()])?;
                let result = once.iter().find(|result| !without.contains(result))?.clone();
                let is_its_own = || unnamed.names_the_prompt(&item, &result, at) && real.contains(&result);
                (with(vec![item.clone(), item.clone()])?.len() > once.len() || is_its_own()).then_some(result)
            };
            for (item, _) in suspects.zip(&mut tries) {
                notices.extend(match of_item(item.clone()) {
                    Some(result) => left_out(unnamed, item, &result, at),
                    None => Vec::from_iter(unnamed.dropped_for_failing(item, at, &of_item)),
                });
            }
        }
        notices
    }

    /// A file that says of itself that it lacks runs. A plan that was taken from it would not know.
    fn unfinished(&self, unnamed: &Unnamed<'_>) -> Option<Notice<'static>> {
        let longest = self.raw.entries().iter().map(|(_, it)| it.items().len()).max().filter(|_| self.results > 1)?;
        // A plan that lists them all finds what is missing by itself.
        let planned = unnamed.plan.prompts.as_ref().map_or(0, Vec::len);
        let says_so = |(key, value): &&(Cow<'_, str>, Json<'_>)| match &**key {
            "completed" | "complete" | "finished" => value.as_bool() == Some(false),
            "interrupted" | "aborted" | "partial" => value.as_bool() == Some(true),
            _ => {
                let noun = ["n_", "num_", "total_"].iter().find_map(|it| key.strip_prefix(it));
                noun.is_some_and(|noun| ["questions", "prompts", "tasks", "samples"].contains(&noun))
                    && value.as_f64().is_some_and(|count| count > longest.max(self.results).max(planned) as f64)
            }
        };
        let (key, _) = self.raw.entries().iter().filter(says_so).find(|(key, _)| !unnamed.jq.has_name(key))?;
        let remedy = format!("Finish the run. If only this part is meant, open the filter with: del(.{key}) |");
        let notice = Notice::new(Code::AmbiguousRecord, format!("by its `{key}`, a file holds only some of its runs"));
        (longest > 1).then(|| notice.remedy(remedy).severity(Severity::Warning))
    }
}

/// As `errors: 3` and `n_timeouts: 1` do. What `failed` counts may be the wrong answers.
fn counts_failures((key, count): &&(Cow<'_, str>, Json<'_>)) -> bool {
    let name = ["n_", "num_", "total_"].iter().find_map(|it| key.strip_prefix(it)).unwrap_or(key);
    let names = ["errors", "errored", "error_count", "exceptions", "timeouts", "timed_out", "timeout_count", "crashed"];
    count.as_f64().is_some_and(|count| count > 0.0) && names.contains(&name)
}

fn left_out(unnamed: &Unnamed<'_>, item: &Json<'_>, result: &Json<'_>, at: &Provenance<'_>) -> Vec<Notice<'static>> {
    let mut notices = unnamed.left_out(item, result, at);
    // The whole file's `status` may have taken the place of the item's.
    let is_replaced = failures(result).next().is_none() && !failures(item).any(|name| unnamed.names(name));
    notices.extend(
        failures(item)
            .find(|name| is_replaced && result.get(name).is_some())
            .map(|name| unnamed.lost_failure(name, item, result, at)),
    );
    let scope = Slots::gather(result, unnamed.source, at.captures, &mut |_| {}).scope().into_owned();
    notices.into_iter().map(|notice| notice.about(scope.clone())).collect()
}

/// `whole`, with `part` where the keys lead.
fn replaced<'j>(whole: &Json<'j>, keys: &[&str], part: &Json<'j>) -> Json<'j> {
    let Some((first, rest)) = keys.split_first() else { return part.clone() };
    let entries = whole.entries().iter();
    Json::Object(
        entries
            .map(|(key, it)| (key.clone(), if key == first { replaced(it, rest, part) } else { it.clone() }))
            .collect(),
    )
}
