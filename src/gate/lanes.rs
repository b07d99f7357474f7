//! Each lane kept to its own tools, cited what it fetched, and ran every repeat anew.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::domain::{Call, Evidence, Field, ItemField, Outcome, Rule};
use crate::error::Result;
use crate::finding::{Code, Collector, Notice};
use crate::json::Json;
use crate::secret::excerpt;
use crate::store::Answer;
use crate::text::{count, list, loose};

pub fn check(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    copied_repeats(case, found)?;
    let (grid, runs) = (case.grid, &case.counted.records.runs);
    let rules: Vec<&Rule> =
        case.benchmark.rules.iter().filter(|rule| about_calls(rule) || about_evidence(rule)).collect();
    if rules.is_empty() {
        return Ok(());
    }
    let planned = grid
        .cells
        .iter()
        .enumerate()
        .flat_map(|(index, cell)| cell.rows_where(Outcome::was_run).map(move |(slot, row)| (row, (index, slot))));
    let planned: BTreeMap<usize, (usize, usize)> = planned.collect();
    case.tables.each_answer(runs, planned.keys().copied().collect(), &mut |row, answer| {
        let (index, slot) = planned[&row];
        let cell = &grid.cells[index];
        let applying: Vec<&Rule> = rules
            .iter()
            .copied()
            .filter(|rule| rule.applies(grid.tool(cell), grid.plan.run_at(slot).0.category.as_deref()))
            .collect();
        let mut report = |notice: Notice<'_>| found.add(case.at_run(notice, index, slot));
        applying.iter().for_each(|rule| boundaries(rule, &answer.calls, &mut report));
        // A failed run may have stopped before it recorded anything more.
        if !cell.outcomes[slot].is_answer() {
            return;
        }
        for (field, needed) in [(Field::ToolCalls, about_calls as fn(&Rule) -> bool), (Field::Evidence, about_evidence)]
        {
            if !runs.has(row, field) && applying.iter().any(|rule| needed(rule)) {
                let notice = Notice::new(
                    Code::MissingMetadata,
                    format!("a rule needs the run's `{}`, which it lacks", field.name()),
                );
                return report(notice.remedy("Record it, as an empty list when there is none."));
            }
        }
        applying.iter().for_each(|rule| required_calls(rule, answer, &mut report));
        evidence(&applying, &answer.evidence, &mut report);
    })
}

fn about_calls(rule: &Rule) -> bool {
    let limited = rule.allowed_tools.is_some() || rule.allowed_endpoints.is_some();
    limited
        || !rule.forbidden_tools.is_empty()
        || !rule.forbidden_endpoints.is_empty()
        || rule.first_call.is_some()
        || rule.call_per_item.is_some()
}

fn about_evidence(rule: &Rule) -> bool {
    !rule.evidence_fields.is_empty() || rule.max_items.is_some() || rule.unique_items || rule.call_per_item.is_some()
}

/// `*` stands for any run of characters.
fn matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}

/// An endpoint covers the paths below it, but not a longer host or path that merely starts alike.
fn is_under(endpoint: &str, called: &str) -> bool {
    let (endpoint, called) = (endpoint.trim_end_matches('/').to_lowercase(), called.to_lowercase());
    let covers = |endpoint: &str, called: &str| {
        matches(endpoint, called) || ["/*", "?*"].iter().any(|below| matches(&format!("{endpoint}{below}"), called))
    };
    // A scheme that only one of them gives is not compared.
    match (after_scheme(&endpoint), after_scheme(&called)) {
        (None, Some(rest)) => covers(&endpoint, rest) || covers(&endpoint, &called),
        (Some(rest), None) => covers(rest, &called),
        _ => covers(&endpoint, &called),
    }
}

fn after_scheme(url: &str) -> Option<&str> {
    url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).map(|(_, rest)| rest)
}

fn boundaries(rule: &Rule, calls: &[Call], report: &mut dyn FnMut(Notice<'_>)) {
    let (mut breaches, mut unnamed) = (BTreeSet::new(), false);
    for call in calls {
        if call.name.is_none() && (rule.allowed_tools.is_some() || !rule.forbidden_tools.is_empty()) {
            unnamed = true;
            continue;
        }
        let name = call.name.as_deref().unwrap_or("(unnamed)");
        // A provider records its built-in `web_search` as `web_search_call`.
        let spellings = [name, name.strip_suffix("_call").unwrap_or(name)];
        let named =
            |patterns: &[String]| patterns.iter().any(|pattern| spellings.iter().any(|name| matches(pattern, name)));
        let reached = |endpoints: &[String]| {
            call.endpoint.as_deref().is_some_and(|called| endpoints.iter().any(|endpoint| is_under(endpoint, called)))
        };
        // Names with only spaces between them cannot be told from one name.
        let among_words =
            name.split_whitespace().any(|word| rule.forbidden_tools.iter().any(|pattern| matches(pattern, word)));
        if among_words
            || named(&rule.forbidden_tools)
            || rule.allowed_tools.as_deref().is_some_and(|allowed| !named(allowed))
        {
            breaches.insert(format!("the lane called {}, which it may not use", excerpt(name, 60)));
        } else if let Some(url) = other_url(call, &rule.forbidden_endpoints) {
            breaches.insert(format!("the lane reached {}, which it may not use", excerpt(&url, 80)));
        } else if reached(&rule.forbidden_endpoints)
            || rule.allowed_endpoints.as_deref().is_some_and(|allowed| !reached(allowed))
        {
            breaches.insert(match &call.endpoint {
                Some(endpoint) => format!("the lane reached {}, which it may not use", excerpt(endpoint, 80)),
                None => format!(
                    "the call to {} records no `endpoint`, so it cannot be shown to be allowed",
                    excerpt(name, 60)
                ),
            });
        }
    }
    breaches.into_iter().for_each(|cause| report(Notice::new(Code::ForbiddenCall, cause)));
    if unnamed {
        report(
            Notice::new(Code::ForbiddenCall, "a call records no `name`, so it cannot be shown to be allowed")
                .remedy("Record `tool_calls` as a list of names, or of calls with a `name`, or reshape it with `jq`."),
        );
    }
}

/// The call's `url`, if it is under one of `endpoints`. Its `endpoint` may be a mere label.
fn other_url(call: &Call, endpoints: &[String]) -> Option<String> {
    let extra = Json::parse(call.extra.as_deref().filter(|_| !endpoints.is_empty())?).ok()?;
    let url = extra.get_loosely("url")?.as_str()?;
    endpoints.iter().any(|endpoint| is_under(endpoint, url)).then(|| url.to_owned())
}

fn required_calls(rule: &Rule, answer: &Answer, report: &mut dyn FnMut(Notice<'_>)) {
    let is = |call: &Call, pattern: &str| call.name.as_deref().is_some_and(|name| matches(pattern, name));
    if let Some(first) =
        rule.first_call.as_deref().filter(|first| !answer.calls.first().is_some_and(|call| is(call, first)))
    {
        let actual = answer.calls.first().and_then(|call| call.name.as_deref()).unwrap_or("no call");
        report(
            Notice::new(Code::WrongFirstCall, format!("the first call must be {first}"))
                .detail(format!("it made {}", excerpt(actual, 60))),
        );
    }
    let Some(fetch) = &rule.call_per_item else { return };
    let fetches = || {
        answer
            .calls
            .iter()
            .filter(|call| is(call, fetch) && call.is_error != Some(true))
            .filter_map(|call| call.arguments.as_deref())
    };
    let fetched = |item: &Evidence| {
        [&item.id, &item.url, &item.source_url]
            .into_iter()
            .flatten()
            .any(|key| fetches().any(|arguments| mentions(arguments, key)))
    };
    let unfetched: Vec<String> = answer
        .evidence
        .iter()
        .zip(1..)
        .filter(|(item, _)| !fetched(item))
        .map(|(item, position)| label(item, position))
        .collect();
    if !unfetched.is_empty() {
        report(
            Notice::new(Code::UnfetchedCitation, format!("an item is cited without a successful {fetch} call for it"))
                .detail(list(unfetched, 3)),
        );
    }
}

/// Whether an argument's value is about the item with this id or URL.
fn mentions(arguments: &str, key: &str) -> bool {
    fn within(value: &Json<'_>, may_be_id: bool, key: &str) -> bool {
        match value {
            Json::Object(entries) => {
                entries.iter().any(|(name, value)| within(value, names_an_item(name, entries.len() == 1), key))
            }
            Json::List(items) => items.iter().any(|item| within(item, may_be_id, key)),
            Json::Text(text) => has_word(text, may_be_id, key),
            other => may_be_id && other.to_text() == key,
        }
    }
    Json::parse(arguments).map_or_else(|_| has_word(arguments, true, key), |value| within(&value, true, key))
}

/// A number is an item's id only in an argument that is meant for one: `limit = 5` has not fetched item 5.
fn names_an_item(argument: &str, alone: bool) -> bool {
    let name = loose(argument);
    let ends = |words: &[&str]| words.iter().any(|word| name.trim_end_matches('s').ends_with(word));
    let is_amount = ends(&["limit", "count", "size", "offset", "page", "result", "token", "depth", "timeout", "topk"])
        || name.starts_with("max")
        || name.len() == 1;
    ends(&["id", "identifier", "key"]) || (!is_amount && (alone || ends(&["item", "doc", "document", "number", "ref"])))
}

/// As a whole word: a call for `doc-12` has not fetched `doc-1`.
fn has_word(arguments: &str, may_be_id: bool, key: &str) -> bool {
    let is_number = key.bytes().all(|byte| byte.is_ascii_digit());
    // In text, a number goes by the name before it, as in `id=9 limit=5`, or is part of a path.
    let is_meant = |before: &str| match before.rsplit_once(['=', ':']) {
        _ if before.ends_with('/') => true,
        Some((head, _)) => {
            let name =
                head.trim_end_matches(['"', '\'', ' ']).rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
            names_an_item(name.unwrap_or_default(), may_be_id && arguments.matches(['=', ':']).count() == 1)
        }
        None => may_be_id,
    };
    let continues = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    arguments.match_indices(key).any(|(at, _)| {
        !arguments[..at].ends_with(continues)
            && !arguments[at + key.len()..].starts_with(|c| continues(c) || c == '/')
            && (!is_number || is_meant(&arguments[..at]))
    })
}

fn label(item: &Evidence, position: usize) -> String {
    let key = [&item.id, &item.url, &item.source_url].into_iter().flatten().next();
    key.map_or_else(|| format!("item {position}"), |key| excerpt(key, 80))
}

fn evidence(rules: &[&Rule], items: &[Evidence], report: &mut dyn FnMut(Notice<'_>)) {
    let mut reported = Vec::new();
    for &field in rules.iter().flat_map(|rule| &rule.evidence_fields) {
        if let Some(position) = items.iter().position(|item| !has(item, field)).filter(|_| !reported.contains(&field)) {
            reported.push(field);
            report(
                Notice::new(Code::IncompleteEvidence, format!("an evidence item lacks `{}`", field.name()))
                    .detail(format!("item {}", position + 1)),
            );
        }
    }
    let limit = rules.iter().filter_map(|rule| Some((std::cmp::Reverse(rule.specificity()), rule.max_items?))).min();
    if let Some((_, limit)) = limit.filter(|(_, limit)| items.len() > *limit) {
        report(
            Notice::new(Code::TooManyItems, format!("more than {} cited", count(limit, "item")))
                .detail(format!("it cites {}", items.len())),
        );
    }
    if rules.iter().any(|rule| rule.unique_items) {
        let mut seen = BTreeSet::new();
        if let Some((item, position)) =
            items.iter().zip(1..).find(|(item, _)| identity(item).is_some_and(|key| !seen.insert(key)))
        {
            report(Notice::new(Code::DuplicateItem, "an item is cited twice").detail(label(item, position)));
        }
    }
}

/// An item's id, or else its URL without what does not change the page.
fn identity(item: &Evidence) -> Option<String> {
    item.id.clone().or_else(|| {
        let url = item.url.as_ref().or(item.source_url.as_ref())?.trim();
        let url = url.split_once("://").map_or(url, |(_, rest)| rest).split('#').next()?.trim_end_matches('/');
        let (host, path) = url.split_once('/').unwrap_or((url, ""));
        Some(format!("{}/{path}", host.to_lowercase().trim_start_matches("www.")))
    })
}

fn has(item: &Evidence, field: ItemField) -> bool {
    match field {
        ItemField::Id => item.id.is_some(),
        ItemField::Url => item.url.is_some(),
        ItemField::SourceUrl => item.source_url.is_some(),
        ItemField::Title => item.title.is_some(),
        ItemField::Text => item.text.is_some(),
        ItemField::SnapshotVersion => item.snapshot_version.is_some(),
        ItemField::RetrievedAt => item.retrieved_at.is_some(),
        ItemField::PublishedAt => item.published_at.is_some(),
        ItemField::ObservedAt => item.observed_at.is_some(),
        ItemField::SnapshotAt => item.snapshot_at.is_some(),
    }
}

/// A deterministic model may well answer alike, so only a copy that shares its times is one.
fn copied_repeats(case: &Case<'_>, found: &mut Collector) -> Result<()> {
    let (grid, runs) = (case.grid, &case.counted.records.runs);
    let rules: Vec<&Rule> = case.benchmark.rules.iter().filter(|rule| rule.independent_repeats).collect();
    let mut suspects: Vec<(usize, usize, i64)> = Vec::new();
    for (index, cell) in grid.cells.iter().enumerate().filter(|_| !rules.is_empty() && grid.plan.repeats > 1) {
        for (slot, row) in cell.rows_where(Outcome::was_run) {
            if rules.iter().any(|rule| rule.applies(grid.tool(cell), grid.plan.run_at(slot).0.category.as_deref())) {
                match runs.started_at.get(row).or(runs.latency_ms.get(row)) {
                    Some(_) => suspects.push((index, slot, runs.keys.id(row))),
                    None => found.add(case.at_run(
                        Notice::new(
                            Code::MissingMetadata,
                            "a rule needs the run's `started_at` or latency, which it lacks",
                        ),
                        index,
                        slot,
                    )),
                }
            }
        }
    }
    let mut ids: Vec<i64> = suspects.iter().map(|suspect| suspect.2).collect();
    ids.sort_unstable();
    // A copy may have been given its own run id, and been scored on its own.
    let prints = case
        .tables
        .fingerprints(&ids, &["repeat", "repeat_label", "extra", "score", "metric", "rationale", "reply"])?;
    let mut firsts: BTreeMap<(usize, usize, u64), usize> = BTreeMap::new();
    for (index, slot, id) in suspects {
        let print = prints[ids.partition_point(|&other| other < id)];
        let first = *firsts.entry((index, slot / grid.plan.repeats as usize, print)).or_insert(slot);
        if first != slot {
            let notice = Notice::new(Code::CopiedRepeat, "a repeat is a copy of another, times included")
                .detail(format!("of repeat {}", grid.plan.run_at(first).1));
            found.add(case.at_run(notice, index, slot));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_does_not_cover_a_lookalike() {
        assert!(is_under("https://mcp.test/v1/", "https://MCP.test/v1/search?q=1"));
        assert!(!is_under("https://mcp.test", "https://mcp.test.elsewhere.test/"));
        assert!(!is_under("https://mcp.test/v1", "https://mcp.test/v10"));
        assert!(
            matches("mcp__*__get*", "mcp__docs__get_page")
                && !matches("web_*_x", "web_x")
                && !matches("get", "get_page")
        );
    }

    #[test]
    fn a_longer_id_is_another_item() {
        assert!(mentions(r#"{"ids":["doc-12","doc-1"]}"#, "doc-1"));
        assert!(!mentions(r#"{"id":"doc-12"}"#, "doc-1"));
    }

    #[test]
    fn a_number_is_an_id_only_where_one_is_meant() {
        for arguments in [r#"{"id":9,"limit":5}"#, r#"{"id":"9","limit":"5"}"#, r#"{"limit":5}"#, "id=9 limit=5"] {
            assert!(!mentions(arguments, "5"), "{arguments}");
        }
        for arguments in
            [r#"{"work_ids":[4,5],"limit":9}"#, r#"{"paper":5}"#, r#"{"url":"https://a.test/5","n":1}"#, "5"]
        {
            assert!(mentions(arguments, "5"), "{arguments}");
        }
    }
}
