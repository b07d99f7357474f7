//! A task's samples file, as runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::container::{self, Syntax};
use crate::error::ReadError;
use crate::input::Found;
use crate::input::harness::log::{Body, LogRun, Visit};
use crate::input::harness::sent::{self, Sent};
use crate::input::harness::values::{fields, hash};
use crate::json::{Json, scalar};

/// A document has one line for each filter. They make one run, placed at the first of them.
#[derive(Default)]
pub struct Document {
    pub question: Option<u64>,
    /// The start of the hash of its right answer.
    pub target: Option<String>,
    /// The filter of that line.
    pub filter: String,
    pub scores: Vec<(String, Json<'static>)>,
    pub has_no_key: bool,
    pub has_no_reply: bool,
    /// Whether the first filter found no answer in the reply.
    pub is_unparsed: bool,
    /// See [`request`].
    pub request: Option<u64>,
}

/// What these documents' scores do not show.
pub fn exceptions<'d>(documents: impl Iterator<Item = &'d Document> + Clone) -> Vec<(String, Option<usize>)> {
    let runs = |holds: fn(&&Document) -> bool| Some(documents.clone().filter(holds).count());
    let notes = [
        (
            "had a target that is none of the choices, or only `doc_to_target` itself. Such runs score 0, as in the harness.",
            runs(|it| it.has_no_key),
        ),
        ("had an empty reply, which the harness also writes when an API gives none.", runs(|it| it.has_no_reply)),
        (
            "had a reply in which the filter found no answer, as most did. Such runs score 0, as in the harness.",
            runs(|it| it.is_unparsed).map(|runs| if 2 * runs > documents.clone().count() { runs } else { 0 }),
        ),
    ];
    let mut sent = Sent::default();
    documents
        .clone()
        .filter_map(|it| it.question.zip(it.request))
        .for_each(|(question, text)| sent.add(question, text));
    notes.into_iter().map(|(note, runs)| (note.to_owned(), runs)).chain([sent::note(sent.unasked())]).collect()
}

/// Whether nothing could have been right. The target is neither the place nor the text of a choice, or is the task's
/// `doc_to_target` itself, which the harness takes as it stands if no column has that name.
pub fn has_no_key(sample: &Json<'_>, config: &Json<'_>) -> bool {
    let choices = Vec::from_iter(sample.at("arguments").entries().iter().filter_map(|(_, it)| it.at("arg_1").as_str()));
    let Some(target) = scalar::id(sample.at("target")).filter(|it| !it.starts_with('[')) else { return false };
    let is_a_name = config.at("doc_to_target").as_str() == Some(&target) && target.starts_with(char::is_lowercase);
    (is_a_name && sample.at("exact_match").as_f64() == Some(0.0))
        || choices.len() > 1
            && sample.at("acc").as_f64() == Some(0.0)
            && !target.parse().is_ok_and(|place: usize| place < choices.len())
            && !choices.iter().any(|choice| choice.trim().ends_with(target.trim()))
}

/// The hash of all that was sent, since the choices may be the question. But a lone word that names no column is a slip.
pub fn request(sample: &Json<'_>, config: &Json<'_>) -> Option<u64> {
    let is_a_slip = |text: &&str| {
        text.starts_with(char::is_lowercase)
            && text.chars().all(|c| c.is_alphanumeric() || c == '_')
            && sample.at("doc").get(text).is_none()
    };
    let slip = config.at("doc_to_text").as_str().filter(is_a_slip);
    slip.map(hash).or_else(|| Some(hash(&sample.get("arguments")?.to_text())))
}

pub fn has_no_reply(sample: &Json<'_>) -> bool {
    sample.path("resps.0.0").and_then(Json::as_str).is_some_and(str::is_empty)
}

pub struct Samples {
    pub file: Option<Found>,
    pub documents: BTreeMap<String, Document>,
}

impl Body for Arc<Samples> {
    fn file(&self, _: usize) -> Option<&Found> {
        self.file.as_ref()
    }

    fn parts(&self) -> Vec<usize> {
        self.file.iter().map(|file| file.path.metadata().map_or(0, |meta| meta.len() as usize)).collect()
    }

    fn read(&self, _: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        let mut index = 0;
        each_line(self.file.as_ref(), &mut |sample, line| {
            index += 1;
            let document = scalar::id(sample.at("doc_id")).and_then(|id| self.documents.get(&*id));
            let run = document.filter(|document| document.filter == filter(sample)).map(|document| {
                let scores = document.scores.iter().map(|(name, value)| (name.as_str().into(), value.clone()));
                let request = sample.at("arguments.gen_args_0.arg_0");
                let fields = fields([
                    ("prompt_id", sample.at("doc_id").clone()),
                    ("scores", Json::Object(scores.collect())),
                    ("category", scalar::id(sample.at("doc.category")).map_or(Json::Null, Json::Text)),
                    ("prompt_text", request.clone()),
                    ("output", sample.path("resps.0.0").and_then(Json::as_str).into()),
                    (
                        "error",
                        has_no_choice(sample)
                            .then_some("The model's log-likelihoods are NaN, all infinite or all 0.")
                            .into(),
                    ),
                    ("target", sample.at("target").clone()),
                    ("doc", sample.at("doc").clone()),
                ]);
                LogRun { cell: 0, index, repeat: 1, fields }
            });
            visit(sample, line, run);
        })
    }
}

/// With a NaN, or choices that are all impossible or all certain, the harness takes the first such for the model's answer.
fn has_no_choice(sample: &Json<'_>) -> bool {
    let likelihood = |reply: &Json<'_>| match reply.items() {
        [number, _] => number.as_f64().or_else(|| number.as_str()?.parse().ok()),
        _ => None,
    };
    let all = Vec::from_iter(sample.at("filtered_resps").items().iter().filter_map(likelihood));
    all.iter().any(|it| it.is_nan())
        || (all.len() > 1 && (all.iter().all(|it| it.is_infinite()) || all.iter().all(|it| *it == 0.0)))
}

pub fn filter<'s>(sample: &'s Json<'_>) -> &'s str {
    sample.at("filter").as_str().unwrap_or("none")
}

/// A broken line costs no other.
pub fn each_line(file: Option<&Found>, visit: &mut dyn FnMut(&Json<'_>, u64)) -> Result<(), ReadError> {
    let Some(file) = file else { return Ok(()) };
    let mut outcome = Ok(());
    for chunk in container::open(&file.path, Some(Syntax::Json))? {
        for item in chunk?.parse() {
            outcome = outcome.and(item.value.map(|sample| visit(&sample, item.line)).map_err(|(error, _)| error));
        }
    }
    outcome
}
