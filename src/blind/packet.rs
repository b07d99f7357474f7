//! The one shape that every packet has, whichever tool answered.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::domain::{Evidence, Field, Metric, Outcome};
use crate::gate::Report;
use crate::json::time;
use crate::secret;
use crate::store::{Answer, Records};
use crate::text::{count, list, loose};

/// How each field that a judge may see is read from an evidence item.
type ShownField = (&'static str, fn(&Evidence) -> Option<String>);

const ITEM_FIELDS: [ShownField; 4] = [
    ("source", |item| item.url.clone().or_else(|| item.source_url.clone()).or_else(|| item.id.clone())),
    ("title", |item| item.title.clone()),
    ("text", |item| item.text.clone()),
    // One lane may know the hour and the other only the day.
    ("published", |item| item.published_at.and_then(|at| Some(time::format(at).split('T').next()?.to_owned()))),
];

pub struct PacketShape<'r> {
    report: &'r Report,
    records: &'r Records,
    answers: &'r BTreeMap<usize, Answer>,
    fields: Vec<ShownField>,
    /// Those that only some tools give, which would betray them.
    withheld: Vec<&'static str>,
    preferences: Vec<String>,
}

#[derive(Serialize)]
struct Packet<'p> {
    packet_id: &'p str,
    kind: &'static str,
    prompt: Option<&'p str>,
    retrieved_at: Option<String>,
    #[serde(flatten)]
    answers: BTreeMap<&'static str, Seen<'p>>,
    rubric: Rubric<'p>,
    reply_format: BTreeMap<&'static str, BTreeMap<&'p str, BTreeMap<&'static str, String>>>,
}

#[derive(Serialize)]
struct Seen<'p> {
    output: &'p str,
    evidence: Vec<BTreeMap<&'static str, Option<String>>>,
}

#[derive(Serialize)]
struct Rubric<'p> {
    instructions: Option<&'p str>,
    metrics: &'p [Metric],
}

impl<'r> PacketShape<'r> {
    pub fn new(report: &'r Report, records: &'r Records, answers: &'r BTreeMap<usize, Answer>) -> Self {
        let grid = report.grid();
        let mut items: Vec<Vec<&Evidence>> = vec![Vec::new(); grid.plan.tools.len()];
        for cell in &grid.cells {
            items[cell.tool].extend(
                cell.rows_where(Outcome::is_answer)
                    .filter_map(|(_, row)| answers.get(&row))
                    .flat_map(|answer| &answer.evidence),
            );
        }
        items.retain(|of_tool| !of_tool.is_empty());
        let givers = |field: &ShownField| {
            items.iter().filter(|of_tool| of_tool.iter().any(|item| field.1(item).is_some())).count()
        };
        let (fields, withheld): (Vec<ShownField>, Vec<ShownField>) =
            ITEM_FIELDS.into_iter().filter(|field| givers(field) > 0).partition(|field| givers(field) == items.len());
        let preferences = if report.benchmark.judge.preferences.is_some() || !records.verdicts.metric.is_absent() {
            report.counted.pairings.metrics.clone()
        } else {
            let names = report.benchmark.metrics.iter().flatten().map(|metric| metric.name.clone());
            let has_overall = names.clone().any(|name| loose(&name).contains("overall"));
            (!has_overall).then(|| "overall".to_owned()).into_iter().chain(names).collect()
        };
        Self {
            report,
            records,
            answers,
            fields,
            withheld: withheld.into_iter().map(|field| field.0).collect(),
            preferences,
        }
    }

    /// The text of an evidence item that a judge gets to see, apart from its source.
    pub fn prose(&self, item: &Evidence) -> Vec<String> {
        self.fields
            .iter()
            .filter(|(name, _)| matches!(*name, "title" | "text"))
            .filter_map(|(_, read)| read(item))
            .collect()
    }

    pub fn omissions(&self) -> Vec<String> {
        let silent = self.answers.values().filter(|answer| answer.output.is_none()).count();
        let unknown = |answer: &Answer| answer.prompt_text.is_none();
        let no_text =
            self.report.plan().prompts.iter().any(|prompt| prompt.text.is_none()) && self.answers.values().any(unknown);
        [
            (!self.withheld.is_empty()).then(|| {
                format!("the evidence's {} is left out, since only some tools record it", list(&self.withheld, 4))
            }),
            (silent > 0).then(|| {
                format!("no `output` is recorded for {}, so the judge sees an empty answer", count(silent, "run"))
            }),
            no_text.then(|| {
                "some prompts have no text, in the plan or as `prompt_text`, so the judge cannot see the question"
                    .to_owned()
            }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// One line of JSON. Secrets are masked, since it is sent to someone else.
    pub fn packet(&self, id: &str, model: usize, slot: usize, shown: &[&Answer]) -> String {
        let (grid, runs) = (self.report.grid(), &self.records.runs);
        // Every tool's packet gets the same wording and time: its own might tell it apart.
        let rivals = || {
            grid.cells
                .iter()
                .filter(|cell| cell.model == model)
                .filter_map(|cell| Some((cell.row(slot)?, self.answers.get(&cell.row(slot)?)?)))
        };
        let retrieved = |(row, answer): (usize, &Answer)| {
            answer.evidence.iter().filter_map(|item| item.retrieved_at).max().or(runs.field(Field::StartedAt).int(row))
        };
        let item = |item: &Evidence| self.fields.iter().map(|(name, read)| (*name, read(item))).collect();
        let seen = shown.iter().map(|answer| Seen {
            output: answer.output.as_deref().unwrap_or_default(),
            evidence: answer.evidence.iter().map(item).collect(),
        });
        let asked = |key: &'static str, value: String| {
            BTreeMap::from([(key, value), ("rationale", "one or two sentences".to_owned())])
        };
        let (kind, sides, reply): (_, &[&str], _) = match shown.len() {
            1 => {
                let score = |metric: &'r Metric| {
                    (metric.name.as_str(), asked("score", format!("a number from {} to {}", metric.min, metric.max)))
                };
                ("run", &["answer"], ("scores", grid.metrics.iter().map(score).collect()))
            }
            _ => {
                let each = self
                    .preferences
                    .iter()
                    .map(|name| (name.as_str(), asked("preference", "A, B, tie or indeterminate".to_owned())));
                ("pair", &["A", "B"], ("preferences", each.collect()))
            }
        };
        let packet = Packet {
            packet_id: id,
            kind,
            prompt: grid
                .plan
                .run_at(slot)
                .0
                .text
                .as_deref()
                .or_else(|| rivals().find_map(|(_, answer)| answer.prompt_text.as_deref())),
            retrieved_at: rivals().filter_map(retrieved).max().map(time::format),
            answers: sides.iter().copied().zip(seen).collect(),
            rubric: Rubric {
                instructions: self.report.benchmark.judge.instructions.as_deref(),
                metrics: &grid.metrics,
            },
            reply_format: BTreeMap::from([reply]),
        };
        secret::mask(&serde_json::to_string(&packet).unwrap_or_default()).into_owned()
    }
}
