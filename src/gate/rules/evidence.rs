//! The rules on what an answer cites.

use std::collections::BTreeSet;

use crate::domain::{Evidence, ItemField, Rule};
use crate::finding::{Code, Notice};
use crate::json::{Json, scalar};
use crate::secret::{excerpt, links};
use crate::text::count;

pub fn label(item: &Evidence, position: usize) -> String {
    let key = [&item.id, &item.url, &item.source_url].into_iter().flatten().next();
    key.map_or_else(|| format!("item {position}"), |key| excerpt(key, 80))
}

pub fn check(rules: &[&Rule], items: &[Evidence], report: &mut dyn FnMut(Notice<'_>)) {
    let mut asked = BTreeSet::new();
    for name in rules.iter().flat_map(|rule| &rule.evidence_fields) {
        let field = ItemField::named(name);
        let name = field.map_or(name.as_str(), |field| field.name());
        let has = |item: &Evidence| field.map_or_else(|| has_own(item, name), |field| has(item, field));
        if asked.insert(name)
            && let Some(position) = items.iter().position(|item| !has(item))
        {
            let notice = match field.and_then(|field| text(&items[position], field)) {
                Some(written) => {
                    Notice::new(Code::IncompleteEvidence, format!("an evidence item has no real `{name}`"))
                        .detail(format!("item {} has `{}`", position + 1, excerpt(written, 40)))
                        .remedy(format!(
                            "Record it for every item, or take \"{name}\" out of the rule's `evidence_fields`."
                        ))
                }
                None => Notice::new(Code::IncompleteEvidence, format!("an evidence item lacks `{name}`"))
                    .detail(format!("item {}", position + 1)),
            };
            let is_unknown = field.is_none() && !items.iter().any(has);
            report(
                match is_unknown.then(|| super::names::misspelt(name, ItemField::ALL.map(ItemField::name))).flatten() {
                    Some(hint) => notice.remedy(hint),
                    None => notice,
                },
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
    let mut unique = rules.iter().map(|rule| rule.unique_items).filter(|unique| unique.is_demanded).peekable();
    if unique.peek().is_none() {
        return;
    }
    let url = |item: &Evidence| item.url.clone().or_else(|| item.source_url.clone());
    if let Some(item) = repeated(items, |item| item.id.clone().or_else(|| Some(links::page(&url(item)?)))) {
        report(Notice::new(Code::DuplicateItem, "an item is cited twice").detail(item));
    } else if unique.any(|unique| !unique.by_id)
        && let Some(item) = repeated(items, |item| Some(links::page(&url(item).filter(|it| links::is_address(it))?)))
    {
        let remedy = "Make the lane cite each page once. If the items are passages of one page, write in the rule: \
            unique_items = \"id\"";
        report(
            Notice::new(Code::DuplicateItem, "one URL is cited under several ids")
                .detail(format!("one is {item}"))
                .remedy(remedy),
        );
    }
}

/// The label of the first item that has an earlier one's `key`.
fn repeated(items: &[Evidence], key: impl Fn(&Evidence) -> Option<String>) -> Option<String> {
    let mut seen = BTreeSet::new();
    let (item, position) = items.iter().zip(1..).find(|(item, _)| key(item).is_some_and(|key| !seen.insert(key)))?;
    Some(label(item, position))
}

fn text(item: &Evidence, field: ItemField) -> Option<&str> {
    match field {
        ItemField::Id => item.id.as_deref(),
        ItemField::Url => item.url.as_deref(),
        ItemField::SourceUrl => item.source_url.as_deref(),
        ItemField::Title => item.title.as_deref(),
        ItemField::Text => item.text.as_deref(),
        ItemField::SnapshotVersion => item.snapshot_version.as_deref(),
        ItemField::RetrievedAt | ItemField::PublishedAt | ItemField::ObservedAt | ItemField::SnapshotAt => None,
    }
}

fn has(item: &Evidence, field: ItemField) -> bool {
    match field {
        ItemField::Url | ItemField::SourceUrl => text(item, field).is_some_and(links::is_address),
        ItemField::Id | ItemField::SnapshotVersion => text(item, field).is_some_and(|text| !scalar::is_blank(text)),
        // A page may well be called `None`.
        ItemField::Title | ItemField::Text => text(item, field).is_some(),
        ItemField::RetrievedAt => item.retrieved_at.is_some(),
        ItemField::PublishedAt => item.published_at.is_some(),
        ItemField::ObservedAt => item.observed_at.is_some(),
        ItemField::SnapshotAt => item.snapshot_at.is_some(),
    }
}

fn has_own(item: &Evidence, path: &str) -> bool {
    let extra = item.extra.as_deref().and_then(|text| Json::parse(text).ok());
    extra.is_some_and(|extra| extra.path(path).and_then(scalar::label).is_some())
}
