//! A task's samples file, as runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::container::{self, Syntax};
use crate::error::ReadError;
use crate::input::Found;
use crate::input::harness::log::{Body, LogRun, Visit};
use crate::input::harness::values::fields;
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
                        has_no_choice(sample).then_some("The model's log-likelihoods are NaN or infinite.").into(),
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

/// With a NaN, or no choice that is possible, the harness takes the first such for the model's answer.
fn has_no_choice(sample: &Json<'_>) -> bool {
    let likelihood = |reply: &Json<'_>| match reply.items() {
        [number, _] => number.as_f64().or_else(|| number.as_str()?.parse().ok()),
        _ => None,
    };
    let all = Vec::from_iter(sample.at("filtered_resps").items().iter().filter_map(likelihood));
    all.iter().any(|it| it.is_nan()) || (all.len() > 1 && all.iter().all(|it| it.is_infinite()))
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
