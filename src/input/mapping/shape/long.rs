//! A row for each metric. A run's rows may lie anywhere in the source, so they are all held until its end.

use foldhash::HashMap;

use super::{at, merge};
use crate::config::Source;
use crate::domain::Field;
use crate::finding::Notice;
use crate::input::mapping::provenance::{Kept, Provenance};
use crate::input::mapping::record::{Slots, VALUE_KEYS, invalid};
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
    pub notices: Vec<Notice<'static>>,
}

/// The runs with the same ids. A metric that comes again starts another, for counting to number or to refuse.
#[derive(Default)]
struct Alike {
    runs: Vec<usize>,
    rows_by_metric: Vec<(Option<String>, usize)>,
}

impl Rows {
    pub fn add(
        &mut self,
        row: &Json<'_>,
        source: &Source,
        headline: Option<&str>,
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
        // A reply is read for the whole run, where a bare mark is the headline's.
        let is_judges = id(Field::Type).is_some_and(|kind| kind != "run") || id(Field::PacketId).is_some();
        let reply = slots.get(Field::Reply).filter(|_| is_judges && given.is_null());
        let other =
            metric.as_ref().filter(|metric| headline.is_none_or(|headline| !scalar::same_name(headline, metric)));
        if reply.zip(other).is_some_and(|(reply, metric)| gives_a_bare_mark(&reply.to_text(), metric)) {
            let cause = format!("the row's `reply` is not read as a mark for its `{}`", long.metric);
            let remedy = "Take the mark out of it. If it is JSON text and nothing else, add to the source: \
                jq = 'if .reply then .score = (.reply | fromjson).score | del(.reply) end'";
            notices.push(invalid(cause).remedy(remedy));
        }
        match (&metric, rationale.filter(|_| given.entries().is_empty())) {
            (Some(metric), None) => entries.push((format!("scores.{metric}").into(), given)),
            (Some(metric), Some(why)) => {
                let mark = Json::object([("score", given), ("rationale", why.clone())]);
                entries.push((format!("scores.{metric}").into(), mark));
            }
            (None, _) if given.is_null() => {}
            (None, _) => notices.push(
                invalid(format!("the row has a score, but no `{}` to name its metric", long.metric))
                    .remedy("Correct the row, or the source's `metric_from`."),
            ),
        }

        let alike = self.by_ids.entry(ids.into_iter().chain([judge]).collect()).or_default();
        let known = alike.rows_by_metric.iter().position(|(known, _)| *known == metric).unwrap_or_else(|| {
            alike.rows_by_metric.push((metric, 0));
            alike.rows_by_metric.len() - 1
        });
        let earlier = alike.rows_by_metric[known].1;
        alike.rows_by_metric[known].1 += 1;
        if earlier == alike.runs.len() {
            alike.runs.push(self.runs.len());
            let mut first_row = Kept::from(provenance);
            // Under its new key, the score no longer shows how its file writes numbers.
            let mut with_commas = provenance.comma_columns.iter().filter_map(|column| row.get(column));
            if with_commas.any(|cell| score.is_some_and(|score| std::ptr::eq(score, cell))) {
                first_row.decimal = Decimal::Comma;
            }
            self.runs.push(Run { record: Json::Null, first_row, notices: Vec::new() });
        }
        let run = &mut self.runs[alike.runs[earlier]];
        merge(&mut run.record, Json::Object(entries).into_owned());
        run.notices.extend(notices.into_iter().map(|it| it.at(provenance.path.to_owned(), Some(provenance.line))));
    }
}

/// Whether its JSON has a mark under a key such as `score`, and none under the metric's name.
fn gives_a_bare_mark(reply: &str, metric: &str) -> bool {
    let has = |name: &str| reply.split(['"', '\\']).any(|part| scalar::same_name(part, name));
    reply.contains('{') && VALUE_KEYS.into_iter().any(has) && !has(metric)
}
