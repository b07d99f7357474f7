//! A row for each metric. A run's rows may lie anywhere in the source, so they are all held until its end.

use foldhash::HashMap;

use super::{at, merge};
use crate::config::Source;
use crate::domain::{Field, JUDGING_DATES, Preference, RecordKind};
use crate::finding::Notice;
use crate::input::mapping::provenance::{Kept, Provenance};
use crate::input::mapping::record::{Slots, invalid};
use crate::json::Json;
use crate::json::scalar::{self, Decimal};

#[derive(Default)]
pub struct Rows {
    /// In the order of their first rows.
    pub runs: Vec<Run>,
    by_ids: HashMap<Vec<Option<String>>, Alike>,
}

pub struct Run {
    pub record: Json<'static>,
    pub first_row: Kept,
    /// For a judge's row that stands alone.
    pub only_metric: Option<String>,
    pub notices: Vec<Notice<'static>>,
}

/// The runs with the same ids. A metric that comes again starts another, for counting to number or to refuse.
#[derive(Default)]
struct Alike {
    runs: Vec<usize>,
    rows_by_metric: Vec<(Option<String>, usize)>,
}

impl Alike {
    /// Counts a row, and gives the number of earlier ones with its metric.
    fn count(&mut self, metric: Option<String>) -> usize {
        let known = self.rows_by_metric.iter().position(|(known, _)| *known == metric).unwrap_or_else(|| {
            self.rows_by_metric.push((metric, 0));
            self.rows_by_metric.len() - 1
        });
        self.rows_by_metric[known].1 += 1;
        self.rows_by_metric[known].1 - 1
    }
}

impl Rows {
    pub fn add(
        &mut self,
        row: &Json<'_>,
        source: &Source,
        provenance: &Provenance<'_>,
        mut notices: Vec<Notice<'static>>,
    ) {
        let Some(long) = &source.shape.long else { return };
        let slots = Slots::gather(row, source, provenance.captures, &mut |_| {});
        let id = |field| slots.get(field).and_then(scalar::id).map(String::from);
        let judge = id(Field::Judge).filter(|_| id(Field::Type).is_some_and(|kind| kind != "run"));
        let ids = [Field::Type, Field::Tool, Field::Model, Field::PromptId, Field::Repeat, Field::PacketId].map(id);
        let name = at(row, &long.metric);
        let metric = name.and_then(scalar::id).map(|name| name.trim().to_owned());
        let score = long.score.as_ref().map_or(slots.get(Field::Score), |path| at(row, path));
        let own_rationale = slots.get(Field::Rationale).or(slots.get(Field::Reason));
        let rationale = long.rationale.as_ref().map_or(own_rationale, |path| at(row, path));

        let of_the_row = [name, score, rationale, slots.get(Field::Score)];
        let of_the_run = |value: &Json<'_>| !of_the_row.iter().flatten().any(|own| std::ptr::eq(*own, value));
        let mut entries = Vec::from_iter(row.entries().iter().filter(|(_, value)| of_the_run(value)).cloned());
        let given = score.cloned().unwrap_or_default();
        let kind = id(Field::Type).and_then(|kind| RecordKind::parse(&kind));
        // Only the key knows whether a packet holds one answer or two.
        let is_packet = id(Field::PacketId).is_some();
        let has_preference =
            slots.get(Field::Preferences).is_some() || given.as_str().and_then(Preference::parse).is_some();
        let is_verdict = kind == Some(RecordKind::Pairwise) || (is_packet && has_preference);
        let has_reply = slots.get(Field::Reply).is_some() && (is_packet || kind == Some(RecordKind::Judgment));
        let marks = if is_verdict { Field::Preferences } else { Field::Scores }.name();
        match (&metric, rationale.filter(|_| given.entries().is_empty())) {
            (Some(_), why) if is_verdict && given.is_null() => {
                entries.extend(why.map(|why| ("rationale".into(), why.clone())))
            }
            (Some(metric), None) => entries.push((format!("{marks}.{metric}").into(), given)),
            (Some(metric), Some(why)) => {
                let mark = Json::object([("score", given), ("rationale", why.clone())]);
                entries.push((format!("{marks}.{metric}").into(), mark));
            }
            (None, _) if given.is_null() => {}
            (None, _) => notices.push(
                invalid(format!("the row has a score, but no `{}` to name its metric", long.metric))
                    .remedy("Correct the row, or the source's `metric_from`."),
            ),
        }

        let start = |only_metric: Option<String>| {
            let mut first_row = Kept::from(provenance);
            // Under its new key, the score no longer shows how its file writes numbers.
            let mut with_commas = provenance.comma_columns.iter().filter_map(|column| row.get(column));
            if with_commas.any(|cell| score.is_some_and(|score| std::ptr::eq(score, cell))) {
                first_row.decimal = Decimal::Comma;
            }
            Run { record: Json::Null, first_row, only_metric, notices: Vec::new() }
        };
        // A reply that names the row's metric may be one about them all, which their rows then share.
        let reply = slots.get(Field::Reply).filter(|_| has_reply || is_verdict).map(Json::to_text);
        let is_shared = |reply: &String| metric.as_ref().is_some_and(|it| has_label(reply, it));
        let shared = reply.filter(|reply| is_shared(reply) && slots.get(Field::Preferences).is_none());
        let shared = shared.map(|reply| reply + &times(&slots));
        // Any other such row is a call of its own to the judge, and counting puts their marks together.
        let index = if (is_verdict || has_reply) && shared.is_none() {
            self.runs.push(start(metric));
            self.runs.len() - 1
        } else {
            let only_metric = metric.clone().filter(|_| shared.is_some());
            let sides = [Field::A, Field::B].map(|side| id(side).filter(|_| is_verdict));
            let alike = self.by_ids.entry(ids.into_iter().chain(sides).chain([judge, shared]).collect()).or_default();
            let earlier = alike.count(metric);
            if let Some(&index) = alike.runs.get(earlier) {
                self.runs[index].only_metric = None;
            } else {
                alike.runs.push(self.runs.len());
                self.runs.push(start(only_metric));
            }
            alike.runs[earlier]
        };
        let run = &mut self.runs[index];
        merge(&mut run.record, Json::Object(entries).into_owned());
        run.notices.extend(notices.into_iter().map(|it| it.at(provenance.path.to_owned(), Some(provenance.line))));
    }
}

/// Whether the name stands as a key or before a mark, and not just in a sentence.
fn has_label(reply: &str, name: &str) -> bool {
    let labels = reply.replace("\\n", "\n").replace(" - ", ":");
    let mut labels = labels.split_inclusive([':', '"', '\n', ',']).filter(|part| part.ends_with([':', '"']));
    labels.any(|label| scalar::same_name(label.trim_matches(|c: char| !c.is_alphanumeric()), name))
}

/// Rows of different times are of different calls.
fn times(slots: &Slots<'_>) -> String {
    let named = slots.extra.iter().filter(|(key, _)| JUDGING_DATES.contains(key)).map(|(_, time)| *time);
    [Field::StartedAt, Field::CompletedAt]
        .into_iter()
        .filter_map(|it| slots.get(it))
        .chain(named)
        .map(Json::to_text)
        .collect()
}
