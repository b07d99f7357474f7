//! lm-evaluation-harness: a results file, and a samples file beside it for each task.

mod group;
mod habits;
mod samples;
mod settings;
mod stated;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::arguments::weight_arguments;
use super::conditions::Condition;
use super::interface::{Harness, Opened};
use super::log::{Habits, Log, LogCell, Weights};
use super::values::{bounded, fields, hash, owned, plain, sampling, screen_settings, whole};
use crate::container::read_text;
use crate::domain::{Better, Metric};
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use crate::json::{Json, scalar};
use crate::text::{grouped, list, natural_cmp, paths};
use habits::HABITS;
use samples::{Document, Samples, each_line, filter};
use stated::{StatedMetric, figures};

pub struct LmEval;

impl Harness for LmEval {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        (head.has_object("results") && (head.has_key("n-samples") || head.holds("_stderr,") || head.holds("\"alias\"")))
            || (head.has_object("configs") && head.holds("\"doc_to_text\""))
            || is_samples(head)
    }

    fn open(&self, found: &Found) -> Result<Opened, ReadError> {
        open(found).map(Opened::Logs)
    }
}

/// Its name, `samples_TASK_TIME.jsonl`, is all that ties such a file to its results.
fn is_samples(head: &Head<'_>) -> bool {
    head.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"samples_"))
        && head.has_key("doc_id")
        && head.has_key("doc")
}

fn open(file: &Found) -> Result<Vec<Log>, ReadError> {
    if is_samples(&Head::of(&file.path)) {
        return Ok(Vec::new());
    }
    let text = read_text(&file.path)?;
    let results = Json::parse(&text)?;
    // `results` also lists groups of tasks, which have no samples of their own.
    let tasks = results.at("n-samples").entries();
    if tasks.is_empty() {
        return Err(ReadError::new(
            "not a results file of lm-evaluation-harness, or one too old to say what was planned: it has no `n-samples`",
            None,
        ));
    }
    let secrets = screen_settings(&results, &[]);
    let read = tasks.iter().map(|(task, _)| log(file, &results, task, secrets.clone()));
    let tasks: Vec<_> = read.collect::<Result<_, _>>()?;
    let groups = group::all(&results, &tasks);
    Ok(tasks.into_iter().map(|(log, _)| log).chain(groups).collect())
}

/// `samples_TASK_TIME.jsonl`, for `results_TIME.json`.
fn samples_file(results: &Found, task: &str) -> Option<Found> {
    let own = paths::name_of(&results.path);
    let time = own.trim_end_matches(".gz").trim_end_matches(".json").rsplit('_').next()?;
    let names = ["", ".gz"].map(|ending| format!("samples_{task}_{time}.jsonl{ending}"));
    let name = names.iter().find(|name| !name.contains(['/', '\\']) && results.path.with_file_name(name).is_file())?;
    let shown = format!("{}{name}", results.shown.strip_suffix(&own).unwrap_or_default());
    Some(Found { path: results.path.with_file_name(name), shown, captures: Vec::new() })
}

fn log(
    file: &Found,
    results: &Json<'_>,
    task: &str,
    mut notices: Vec<Notice<'static>>,
) -> Result<(Log, Arc<Samples>), ReadError> {
    let of_task = |key: &str| results.at(key).get(task).unwrap_or(&Json::Null);
    let planned = bounded(whole(of_task("n-samples").at("effective")).unwrap_or(0))?;
    let size = whole(of_task("n-samples").at("original")).unwrap_or(planned);
    let samples = samples_file(file, task);
    let mut figures = figures(of_task("results"), of_task("configs"));
    let mut documents: BTreeMap<String, Document> = BTreeMap::new();
    // A broken line is reported when the runs are read.
    _ = each_line(samples.as_ref(), &mut |sample, _| {
        let Some(id) = scalar::id(sample.at("doc_id")) else { return };
        let document = documents.entry(id.into_owned()).or_insert_with(|| Document {
            question: sample.at("doc_hash").as_str().map(hash),
            target: sample.at("target_hash").as_str().map(|sha| sha.chars().take(8).collect()),
            filter: filter(sample).to_owned(),
            scores: Vec::new(),
            has_no_key: samples::has_no_key(sample, of_task("configs")),
            request: samples::request(sample, of_task("configs")),
            has_no_reply: samples::has_no_reply(sample),
            is_unparsed: sample.path("filtered_resps.0").and_then(Json::as_str) == Some("[invalid]"),
        });
        let applies =
            |figure: &&mut StatedMetric<'_>| sample.get("filter").is_none() || figure.filter == filter(sample);
        for figure in figures.iter_mut().filter(applies) {
            let Some(value) = sample.get(figure.metric) else {
                figure.is_partial = true;
                continue;
            };
            let number = value.as_f64().or(value.as_bool().map(|flag| f64::from(u8::from(flag))));
            figure.is_mean &= value.items().is_empty() && value.entries().is_empty();
            figure.is_mean &= !figure.skips_nan || number.is_some_and(f64::is_finite);
            figure.values.push(number.unwrap_or(f64::NAN));
            let score = (figure.name.clone(), owned(value));
            if figure.is_mean && !document.scores.contains(&score) {
                document.scores.push(score);
            }
        }
    });
    let (means, others): (Vec<_>, Vec<_>) = figures.into_iter().partition(|figure| figure.is_mean);

    if samples.is_none() {
        let notice = Notice::new(Code::UnfinishedRun, format!("the samples file of `{task}` is absent"));
        notices.push(notice.remedy("Put it beside the results file, or run the harness with `--log_samples`."));
    } else if documents.len() < planned {
        let (held, planned) = (grouped(documents.len() as u64), grouped(planned as u64));
        let cause = format!("the samples file of `{task}` holds {held} of its {planned} documents");
        notices.push(Notice::new(Code::UnfinishedRun, cause).remedy("Restore the file, or run the harness again."));
    } else {
        let differs = |figure: &&StatedMetric<'_>| {
            let mean = figure.values.iter().sum::<f64>() / figure.values.len() as f64;
            documents.len() > planned || figure.stated.is_some_and(|stated| (stated - mean).abs() > 1e-6)
        };
        let differing = list(means.iter().filter(differs).map(|figure| format!("`{}`", figure.name)), 5);
        if !differing.is_empty() {
            notices.push(Notice::new(
                Code::InconsistentSource,
                format!("the samples of `{task}` do not give its {differing}"),
            ));
        }
    }
    let mut notes = Vec::new();
    if !others.is_empty() {
        let names = list(others.iter().map(|figure| &figure.name), 10);
        notes.push((format!("Metrics that are not means over documents get no figure: {names}."), None));
    }
    if planned < size {
        let (planned, size) = (grouped(planned as u64), grouped(size as u64));
        notes.push((format!("The harness was run on {planned} of the task's {size} documents."), None));
    }

    // Ids count from 0, unless `--samples` chose them, which is recorded nowhere.
    let mut prompts: Vec<_> = documents.iter().map(|(id, document)| (id.clone(), document.question)).collect();
    let absent = (0..planned).map(|id| id.to_string()).filter(|id| !documents.contains_key(id));
    prompts.extend(absent.take(planned.saturating_sub(documents.len())).map(|id| (id, None)));
    prompts.sort_by(|a, b| natural_cmp(&a.0, &b.0));
    let metric = |figure: &StatedMetric<'_>| {
        let lower = of_task("higher_is_better").get(figure.metric).and_then(Json::as_bool) == Some(false);
        let metric =
            Metric { better: if lower { Better::Lower } else { Better::Higher }, ..Metric::unit(&figure.name) };
        (metric, !figure.is_partial && figure.values.iter().all(|value| (0.0..=1.0).contains(value)))
    };
    let examples = whole(of_task("n-shot")).unwrap_or(0);
    let shots = format!("{examples}-shot");
    let mut conditions = settings::of_task(results, of_task("configs"), examples);
    for (id, document) in &mut documents {
        let target = document.target.take();
        conditions.extend(target.map(|target| Condition::of_grading("target_hash", &target.into()).for_prompt(id)));
    }
    let setting = |name: &str, value: &Json<'_>| (!value.is_null()).then(|| (name.to_owned(), plain(value)));
    let digest = |key: &str| Json::from(results.at(key).as_str().map(|sha| sha.chars().take(8).collect::<String>()));
    let generation = of_task("configs").at("generation_kwargs");
    let mut metrics: Vec<_> = means.iter().map(metric).collect();
    // The headline is the first that can have a figure.
    metrics.sort_by_key(|(_, usable)| !usable);
    let model_traits = settings::model_traits(results);
    let samples = Arc::new(Samples { file: samples, documents });
    let log = Log {
        companions: samples.file.iter().cloned().collect(),
        version: results.at("lm_eval_version").as_str().map(String::from),
        cells: vec![LogCell {
            tool: shots.clone(),
            model: model(results),
            fields: fields([
                ("task", task.to_owned().into()),
                ("num_fewshot", owned(of_task("n-shot"))),
                ("model_source", owned(results.at("model_source"))),
                ("system_instruction_version", digest("system_instruction_sha")),
            ])
            .into_iter()
            .chain(sampling(generation.at("temperature"), generation.at("max_gen_toks")))
            .collect(),
            conditions: settings::of_model(results, of_task("configs")),
            weights: Weights { served: None, arguments: weight_arguments(model_traits.clone()) },
            ..LogCell::default()
        }],
        conditions,
        traits: [Some(("shots".to_owned(), shots)), setting("system", &digest("system_instruction_sha"))]
            .into_iter()
            .flatten()
            .collect(),
        minor_traits: [
            setting("chat_template", &digest("chat_template_sha")),
            setting("gen_kwargs", results.at("config.gen_kwargs")),
        ]
        .into_iter()
        .flatten()
        .collect(),
        prompts,
        size,
        model_traits,
        cache: results.at("config.use_cache").as_str().map(String::from),
        has_no_figure: metrics.is_empty() && !others.is_empty() && notices.is_empty(),
        metrics,
        notes,
        exceptions: samples::exceptions(samples.documents.values()),
        notices,
        ..Log::new(&HABITS, file.clone(), task, Arc::clone(&samples))
    };
    Ok((log, samples))
}

/// Checkpoints of one model are different models.
fn model(results: &Json<'_>) -> String {
    // A dry run keeps the name of the model that it stands in for.
    if results.at("model_source").or(results.at("config.model")).as_str() == Some("dummy") {
        return "dummy".to_owned();
    }
    let named = ["model_name", "model_source", "config.model"].iter().find_map(|key| scalar::id(results.at(key)));
    let name = named.unwrap_or("unknown".into());
    match results.at("config.model_revision").as_str().filter(|revision| *revision != "main") {
        Some(revision) => format!("{name}@{revision}"),
        None => name.into_owned(),
    }
}
