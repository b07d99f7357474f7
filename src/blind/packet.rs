//! The one shape that every packet has, whichever tool answered.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use crate::domain::{Evidence, Field, Metric};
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

#[derive(Clone, Copy, PartialEq)]
enum Givers {
    All,
    Some,
    None,
}

/// What all the tools gave for one slot under one model. Each of their packets gets the same wording and time, since
/// its own might tell it apart.
#[derive(Default)]
struct Rivals<'r> {
    answers: Vec<&'r Answer>,
    prompt: Option<&'r str>,
    retrieved_at: Option<i64>,
}

pub struct PacketShape<'r> {
    report: &'r Report,
    /// By model and slot.
    rivals: HashMap<(usize, usize), Rivals<'r>>,
    answers: &'r BTreeMap<usize, Answer>,
    fields: Vec<ShownField>,
    /// Those that only some tools give, which would betray them.
    withheld: Vec<&'static str>,
    /// For each of the config's `evidence_fields`: whether all the tools that cite anything give it, some, or none.
    kept: Vec<(&'r str, Givers)>,
    preferences: Vec<String>,
}

#[derive(Serialize)]
pub struct Packet<'p> {
    pub packet_id: &'p str,
    pub kind: &'static str,
    pub prompt: Option<&'p str>,
    pub retrieved_at: Option<String>,
    #[serde(flatten)]
    pub answers: BTreeMap<&'static str, Seen<'p>>,
    pub rubric: Rubric<'p>,
    /// The names of the scores or preferences that it asks for, in the rubric's order.
    #[serde(skip)]
    pub asked: Vec<&'p str>,
    pub reply_format: BTreeMap<&'static str, BTreeMap<&'p str, BTreeMap<&'static str, String>>>,
}

#[derive(Serialize)]
pub struct Seen<'p> {
    pub output: &'p str,
    pub evidence: Vec<BTreeMap<&'p str, Option<String>>>,
}

#[derive(Serialize)]
pub struct Rubric<'p> {
    pub instructions: Option<&'p str>,
    pub metrics: &'p [Metric],
}

impl Packet<'_> {
    pub fn is_pair(&self) -> bool {
        self.answers.len() > 1
    }

    /// One line of JSON. Secrets are masked, since it is sent to someone else.
    pub fn line(&self) -> String {
        secret::mask(&serde_json::to_string(self).unwrap_or_default()).into_owned() + "\n"
    }
}

impl<'r> PacketShape<'r> {
    pub fn new(report: &'r Report, records: &Records, answers: &'r BTreeMap<usize, Answer>) -> Self {
        let grid = report.grid();
        let mut items: Vec<Vec<&Evidence>> = vec![Vec::new(); grid.plan.tools.len()];
        let mut rivals: HashMap<_, Rivals<'r>> = HashMap::default();
        for cell in &grid.cells {
            for (slot, row) in cell.answers() {
                let Some(answer) = answers.get(&row) else { continue };
                items[cell.tool].extend(&answer.evidence);
                let retrieved_at = answer.evidence.iter().filter_map(|item| item.retrieved_at).max();
                let all = rivals.entry((cell.model, slot)).or_default();
                all.answers.push(answer);
                all.prompt = all.prompt.or(answer.prompt_text.as_deref());
                all.retrieved_at = all.retrieved_at.max(retrieved_at.or(records.runs.field(Field::StartedAt).int(row)));
            }
        }
        items.retain(|of_tool| !of_tool.is_empty());
        let givers = |field: &ShownField| {
            items.iter().filter(|of_tool| of_tool.iter().any(|item| field.1(item).is_some())).count()
        };
        let (fields, withheld): (Vec<ShownField>, Vec<ShownField>) =
            ITEM_FIELDS.into_iter().filter(|field| givers(field) > 0).partition(|field| givers(field) == items.len());
        let kept = |name: &'r String| {
            let givers =
                match items.iter().filter(|of_tool| of_tool.iter().any(|item| item.field(name).is_some())).count() {
                    0 => Givers::None,
                    givers if givers == items.len() => Givers::All,
                    _ => Givers::Some,
                };
            (name.as_str(), givers)
        };
        let kept: Vec<_> = report.benchmark.judge.evidence_fields.iter().map(kept).collect();
        let preferences = if report.benchmark.judge.preferences.is_some() || !records.verdicts.metric.is_absent() {
            report.counted.pairings.metrics.clone()
        } else {
            let names = report.benchmark.metrics.iter().flatten().map(|metric| metric.name.clone());
            let has_overall = names.clone().any(|name| loose(&name).contains("overall"));
            (!has_overall).then(|| "overall".to_owned()).into_iter().chain(names).collect()
        };
        Self {
            report,
            rivals,
            answers,
            fields,
            withheld: withheld
                .into_iter()
                .map(|field| field.0)
                .filter(|name| kept.iter().all(|kept| kept.0 != *name))
                .collect(),
            kept,
            preferences,
        }
    }

    pub fn field_names(&self) -> Vec<String> {
        self.fields.iter().map(|(name, _)| (*name).to_owned()).collect()
    }

    /// Every tool's answer for one slot under one model.
    pub fn rivals(&self, model: usize, slot: usize) -> &[&'r Answer] {
        self.rivals.get(&(model, slot)).map_or(&[], |rivals| &rivals.answers)
    }

    /// The text of an evidence item that a judge gets to see, apart from its source.
    pub fn prose(&self, item: &Evidence) -> Vec<String> {
        self.fields
            .iter()
            .filter(|(name, _)| matches!(*name, "title" | "text"))
            .filter_map(|(_, read)| read(item))
            .collect()
    }

    /// The first field that the config keeps, that this answer's evidence has, and that some lane never has.
    pub fn telling_field(&self, answer: &Answer) -> Option<&'r str> {
        let uneven = self.kept.iter().filter(|(_, givers)| *givers == Givers::Some).map(|(name, _)| *name);
        uneven.into_iter().find(|name| answer.evidence.iter().any(|item| item.field(name).is_some()))
    }

    pub fn omissions(&self) -> Vec<String> {
        let silent = self.answers.values().filter(|answer| answer.output.is_none()).count();
        let unknown = |answer: &Answer| answer.prompt_text.is_none();
        let no_text =
            self.report.plan().prompts.iter().any(|prompt| prompt.text.is_none()) && self.answers.values().any(unknown);
        let absent = list(self.kept.iter().filter(|(_, givers)| *givers == Givers::None).map(|(name, _)| name), 4);
        let is_blank = |item: &&Evidence| {
            ITEM_FIELDS.iter().all(|(_, read)| read(item).is_none())
                && self.kept.iter().all(|(name, _)| item.field(name).is_none())
        };
        let blank = self.answers.values().flat_map(|answer| &answer.evidence).filter(is_blank).count();
        [
            (blank > 0).then(|| {
                format!(
                    "nothing is shown of {}; give each a `url`, `title` or `text` with `jq`",
                    count(blank, "evidence item")
                )
            }),
            (!absent.is_empty()).then(|| format!("no evidence item has {absent}, which `evidence_fields` names")),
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

    pub fn packet<'p>(&'p self, id: &'p str, model: usize, slot: usize, shown: &[&'p Answer]) -> Packet<'p> {
        let (grid, rivals) = (self.report.grid(), self.rivals.get(&(model, slot)));
        let item = |item: &Evidence| {
            let kept = self.kept.iter().map(|(name, _)| (*name, item.field(name)));
            self.fields.iter().map(|(name, read)| (*name, read(item))).chain(kept).collect()
        };
        let seen = shown.iter().map(|answer| Seen {
            output: answer.output.as_deref().unwrap_or_default(),
            evidence: answer.evidence.iter().map(item).collect(),
        });
        let asked = |key: &'static str, value: String| {
            BTreeMap::from([(key, value), ("rationale", "one or two sentences".to_owned())])
        };
        let (kind, sides, reply): (_, &[&str], _) = match shown.len() {
            1 => {
                let score = |metric: &'p Metric| {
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
        Packet {
            packet_id: id,
            kind,
            prompt: grid.plan.run_at(slot).0.text.as_deref().or_else(|| rivals?.prompt),
            retrieved_at: rivals.and_then(|it| it.retrieved_at).map(time::format),
            answers: sides.iter().copied().zip(seen).collect(),
            rubric: Rubric {
                instructions: self.report.benchmark.judge.instructions.as_deref(),
                metrics: &grid.metrics,
            },
            asked: match shown.len() {
                1 => grid.metrics.iter().map(|metric| metric.name.as_str()).collect(),
                _ => self.preferences.iter().map(String::as_str).collect(),
            },
            reply_format: BTreeMap::from([reply]),
        }
    }
}
