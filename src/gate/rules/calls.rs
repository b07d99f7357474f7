//! The rules on which tools and endpoints a run calls.

use std::collections::{BTreeMap, BTreeSet};

use super::endpoints::{self, is_under};
use super::evidence::label;
use super::mentions::mentioned;
use super::names::{is_spelt, matches};
use crate::domain::{Call, Evidence, Rule};
use crate::finding::{Code, Notice};
use crate::json::Json;
use crate::secret::excerpt;
use crate::store::Answer;
use crate::text::list;

pub fn boundaries(rule: &Rule, calls: &[Call], report: &mut dyn FnMut(Notice<'_>)) {
    let (mut breaches, mut unnamed) = (BTreeSet::new(), false);
    // These come with the line that settles them, since either may be innocent.
    let mut doubts = BTreeMap::new();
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
        } else if let Some(forbidden) = rule.forbidden_tools.iter().find(|pattern| is_spelt(pattern, name))
            && !rule.allowed_tools.iter().flatten().any(|allowed| allowed == name)
        {
            let name = excerpt(name, 60);
            let mut allowed = rule.allowed_tools.clone().unwrap_or_else(|| vec!["*".to_owned()]);
            allowed.push(name.clone());
            doubts.insert(
                format!("the lane called {name}, a spelling of {forbidden}, which it may not use"),
                format!("If it is another tool, write in the rule: allowed_tools = {}", serde_json::json!(allowed)),
            );
        } else if let Some(url) = in_arguments(rule, call) {
            doubts.insert(
                format!("the lane gave {} the address {}, which it may not use", excerpt(name, 60), excerpt(&url, 80)),
                "If arguments only mention it, add to the rule: endpoints_in_arguments = false".to_owned(),
            );
        }
    }
    for (cause, otherwise) in doubts {
        report(Notice::new(Code::ForbiddenCall, cause).remedy(format!("{} {otherwise}", Code::ForbiddenCall.remedy())));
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

fn in_arguments(rule: &Rule, call: &Call) -> Option<String> {
    let is_searched = !rule.forbidden_endpoints.is_empty() && rule.endpoints_in_arguments != Some(false);
    let addresses = endpoints::among(call.arguments.as_deref().filter(|_| is_searched)?);
    addresses.into_iter().find(|url| rule.forbidden_endpoints.iter().any(|endpoint| is_under(endpoint, url)))
}

pub fn required(rule: &Rule, answer: &Answer, report: &mut dyn FnMut(Notice<'_>)) {
    let names = || answer.calls.iter().filter_map(|call| call.name.as_deref());
    for tool in rule.required_tools.iter().filter(|tool| !names().any(|name| is_spelt(tool, name))) {
        let called = list(BTreeSet::from_iter(names()).into_iter().map(|name| excerpt(name, 60)), 4);
        let detail = if called.is_empty() { "it names no call".to_owned() } else { format!("it called {called}") };
        report(Notice::new(Code::MissingCall, format!("the lane did not call {tool}")).detail(detail));
    }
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
    let fetches = answer.calls.iter().filter(|call| is(call, fetch) && call.is_error != Some(true));
    let fetched =
        mentioned(answer.evidence.iter().flat_map(keys), fetches.filter_map(|call| call.arguments.as_deref()));
    let unfetched: Vec<String> = answer
        .evidence
        .iter()
        .zip(1..)
        .filter(|(item, _)| !keys(item).any(|key| fetched.contains(key)))
        .map(|(item, position)| label(item, position))
        .collect();
    if !unfetched.is_empty() {
        report(
            Notice::new(Code::UnfetchedCitation, format!("an item is cited without a successful {fetch} call for it"))
                .detail(list(unfetched, 3)),
        );
    }
}

/// What a call may know an item by.
fn keys(item: &Evidence) -> impl Iterator<Item = &str> {
    [&item.id, &item.url, &item.source_url].into_iter().filter_map(Option::as_deref)
}
