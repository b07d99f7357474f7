//! A run's evidence, held against the run's own times, snapshot and answer.

use std::collections::BTreeSet;

use super::report::Report;
use crate::domain::{Evidence, Field, Record, Rule};
use crate::finding::{Code, Notice};
use crate::json::time;
use crate::secret::{excerpt, links};
use crate::text::list;

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3600 * SECOND;

pub fn check(rule: &Rule, record: &Record<'_>, report: Report<'_>) {
    // The gate reports a run that has no list at all.
    if !record.given.contains(Field::Evidence) {
        return;
    }
    if rule.evidence_times && !record.evidence.is_empty() {
        times(record, report);
    }
    if rule.same_snapshot {
        snapshot(record, report);
    }
    if rule.backed_urls {
        urls(record, report);
    }
}

fn lacks(what: &str) -> Notice<'static> {
    Notice::new(Code::MissingMetadata, format!("a rule needs the run's {what}, which it lacks"))
}

fn times(record: &Record<'_>, report: Report<'_>) {
    let start = record.get(Field::StartedAt).int();
    let took = record.get(Field::LatencyMs).float().map(|ms| (ms * 1e3) as i64);
    let end = record.get(Field::CompletedAt).int().or_else(|| Some(start?.saturating_add(took?)));
    let Some((start, end)) = start.zip(end) else {
        return report(lacks("`started_at`, with `completed_at` or latency"));
    };
    for (item, position) in record.evidence.iter().zip(1..) {
        let Some(retrieved) = item.retrieved_at else {
            let notice = Notice::new(Code::IncompleteEvidence, "an evidence item lacks `retrieved_at`");
            return report(notice.detail(format!("item {position}")));
        };
        // A bare date has no zone, and begins up to 14 hours before it does in UTC.
        let published = item.published_at.map(|at| at - if at % (24 * HOUR) == 0 { 14 * HOUR } else { SECOND });
        // One of the times may be cut to the second.
        let when = match retrieved {
            _ if retrieved + SECOND <= start => "before its run started",
            _ if retrieved - SECOND >= end => "after its run ended",
            _ if published.is_some_and(|published| retrieved < published) => "before it was published",
            _ => continue,
        };
        let notice = Notice::new(Code::EvidenceTime, format!("an item was retrieved {when}"));
        return report(notice.detail(format!("item {position}, at {}", time::format(retrieved))));
    }
}

fn snapshot(record: &Record<'_>, report: Report<'_>) {
    let run = record.get(Field::SnapshotVersion).text().map(str::trim);
    let mut given =
        record.evidence.iter().zip(1..).filter_map(|(item, at)| Some((item.snapshot_version.as_ref()?, at)));
    let Some((other, position)) = given.find(|(version, _)| Some(version.trim()) != run) else { return };
    report(match run {
        Some(run) => Notice::new(Code::SnapshotMismatch, "an item comes from another snapshot than its run")
            .detail(format!("item {position} has {} for {}", excerpt(other, 40), excerpt(run, 40))),
        None => lacks("`snapshot_version`"),
    });
}

fn urls(record: &Record<'_>, report: Report<'_>) {
    let Some(output) = record.get(Field::Output).text() else { return report(lacks("`output`")) };
    let pages = |item: &Evidence| {
        Vec::from_iter([&item.url, &item.source_url, &item.id].into_iter().flatten().map(|url| links::page(url)))
    };
    let mut known: BTreeSet<String> = record.evidence.iter().flat_map(pages).collect();
    let unbacked: Vec<&str> = links::find(output).filter(|url| known.insert(links::page(url))).collect();
    if !unbacked.is_empty() {
        let notice = Notice::new(Code::UnbackedUrl, "the answer gives a URL that is not among its evidence");
        report(notice.detail(list(unbacked.iter().map(|url| excerpt(url, 80)), 3)));
    }
}
