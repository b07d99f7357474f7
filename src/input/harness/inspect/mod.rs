//! Inspect AI's `.eval` and `.json` logs.

mod encoding;
mod sample;
mod tally;

use super::interface::{Harness, Opened};
use super::log::{Body, Habits, Log, LogCell, LogRun, RetryChain, Visit};
use super::names;
use super::values::{bounded, fields, owned, plain, screen_settings, whole};
use crate::config::Format;
use crate::domain::Metric;
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use crate::json::{Json, scalar, time};
use crate::secret::excerpt;
use crate::text::{grouped, natural_cmp};
use encoding::Encoding;
use sample::Ending;
use tally::Census;

const SAMPLING: [&str; 7] =
    ["temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens", "system_message"];

struct Samples {
    encoding: Encoding,
    model: String,
    graders: Vec<String>,
}

impl Body for Samples {
    fn parts(&self) -> Vec<usize> {
        self.encoding.parts()
    }

    fn read(&self, part: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        self.encoding.samples(part, None, &mut |sample, index, line| {
            let run = (sample::ending(sample) != Ending::Cancelled).then(|| LogRun {
                cell: 0,
                index,
                repeat: whole(sample.at("epoch")).map_or(1, |epoch| epoch.try_into().unwrap_or(0)),
                fields: sample::record(sample, &self.model, &self.graders),
            });
            visit(sample, line, run);
        })
    }
}

const HABITS: Habits = Habits {
    format: Format::Inspect,
    name: "Inspect AI",
    writes_folders: false,
    tool_is: "the task, solver or arguments that differ between logs",
    model_is: "`eval.model`",
    tasks_can_be_tools: true,
    runs_in_parts: true,
    prompts_are_fixed: true,
};

pub struct Inspect;

impl Harness for Inspect {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        head.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("eval"))
            || (head.is_zip() && (head.holds("_journal/") || head.holds("_epoch_")))
            || (head.has_object("eval")
                && head.holds("\"dataset\"")
                && (head.has_key("version") || head.holds("\"created\"")))
    }

    fn open(&self, found: &Found) -> Result<Opened, ReadError> {
        Ok(Opened::Logs(vec![open(found)?]))
    }
}

fn open(file: &Found) -> Result<Log, ReadError> {
    let (encoding, header) = Encoding::open(&file.path)?;
    let eval = header.at("eval");
    let (Some(task), Some(model)) = (eval.at("task").as_str(), eval.at("model").as_str()) else {
        return Err(ReadError::new("not an Inspect log: it has no `eval.task` and `eval.model`", None));
    };
    let tally = Census::of(&encoding);
    let repeats = whole(eval.at("config.epochs")).unwrap_or(1).clamp(1, u32::MAX as usize);
    let ids = planned_ids(&header, &tally, repeats)?;
    let size = whole(eval.at("dataset.samples")).unwrap_or(ids.len());
    let setting = |key: &str| header.at("plan.config").at(key).or(eval.at("model_generate_config").at(key));
    let steps: Vec<String> = header.at("plan.steps").items().iter().map(|step| plain(step.at("solver"))).collect();

    let mut traits = vec![("task".to_owned(), task.to_owned())];
    traits.extend(eval.at("solver").as_str().map(|solver| ("solver".to_owned(), solver.to_owned())));
    for (key, value) in eval.at("task_args").entries().iter().chain(eval.at("solver_args").entries()) {
        let taken = traits.iter().any(|(known, _)| known == key);
        traits.push((if taken { format!("args.{key}") } else { key.to_string() }, plain(value)));
    }
    let sampling =
        SAMPLING.iter().filter(|key| !setting(key).is_null()).map(|key| (key.to_string(), plain(setting(key))));
    let roles = eval.at("model_roles").entries().iter().filter(|(_, role)| role.at("model").as_str() == Some(model));
    let cell = LogCell {
        tool: eval.at("solver").as_str().or(eval.at("task_args.tool").as_str()).unwrap_or(task).to_owned(),
        model: model.to_owned(),
        fields: fields([
            ("temperature", owned(setting("temperature"))),
            ("max_output_tokens", owned(setting("max_tokens"))),
            ("task", owned(eval.at("task"))),
            ("task_args", owned(eval.at("task_args"))),
            ("solver", owned(eval.at("solver"))),
            ("solver_args", owned(eval.at("solver_args"))),
            ("eval_metadata", owned(eval.at("metadata"))),
            ("tags", owned(eval.at("tags"))),
        ]),
    };
    let succeeded = header.at("status").as_str() == Some("success");
    let created = time::parse(eval.at("created")).map_or(0, |time| time.micros);
    let attempt = eval.at("task_id").as_str().filter(|id| !id.is_empty()).map(|id| RetryChain {
        id: format!("{id} {task} {model} {traits:?}"),
        rank: [created, succeeded.into(), tally.finished as i64, (!tally.metrics.is_empty()).into()],
        digest: tally.digest,
    });
    Ok(Log {
        source: 0,
        file: file.clone(),
        companions: Vec::new(),
        harness: &HABITS,
        version: eval.at("packages.inspect_ai").as_str().map(String::from),
        task: task.to_owned(),
        attempt,
        cells: vec![cell],
        traits,
        minor_traits: sampling.chain([("steps".to_owned(), steps.join("+"))]).collect(),
        size,
        repeats: repeats as u32,
        metrics: metrics(&header, &tally),
        notes: notes(&header, &tally, (ids.len(), size), repeats),
        notices: unfinished(&header, &tally).into_iter().chain(screen_settings(&header, &["results"])).collect(),
        prompts: ids
            .into_iter()
            .map(|id| (tally.questions.get(&id).copied(), id))
            .map(|(asked, id)| (id, asked))
            .collect(),
        body: Box::new(Samples {
            encoding,
            model: model.to_owned(),
            graders: roles.map(|(role, _)| role.to_string()).collect(),
        }),
    })
}

/// The oldest logs give only a count, and a task may add samples as it runs.
fn planned_ids(header: &Json<'_>, tally: &Census, repeats: usize) -> Result<Vec<String>, ReadError> {
    let listed = header.at("eval.dataset.sample_ids").items();
    let mut ids: Vec<String> = listed.iter().filter_map(scalar::id).map(String::from).collect();
    let size = whole(header.at("eval.dataset.samples")).unwrap_or(0);
    let (skipped, end) = match header.at("eval.config.limit") {
        Json::List(range) if range.len() == 2 => (whole(&range[0]).unwrap_or(0), whole(&range[1])),
        limit => (0, whole(limit)),
    };
    let by_limit = if ids.is_empty() { end.unwrap_or(size).min(size).saturating_sub(skipped) } else { 0 };
    let planned = bounded(whole(header.at("results.total_samples")).map_or(by_limit, |runs| runs / repeats))?;
    let mut known: foldhash::HashSet<String> = ids.iter().cloned().collect();
    if ids.is_empty() || ids.len() < planned {
        let mut seen: Vec<&String> = tally.questions.keys().filter(|id| known.insert((*id).clone())).collect();
        seen.sort_by(|a, b| natural_cmp(a, b));
        ids.extend(seen.into_iter().cloned());
    }
    let numbered = ids.iter().all(|id| id.parse::<u64>().is_ok());
    let name = |n: usize| if numbered { (skipped.saturating_add(n)).to_string() } else { format!("unlogged-{n}") };
    ids.extend((1..=planned).map(name).filter(|id| !known.contains(id)).take(planned.saturating_sub(ids.len())));
    Ok(ids)
}

/// In the order of the task's scorers, with Inspect's headline first.
fn metrics(header: &Json<'_>, tally: &Census) -> Vec<(Metric, bool)> {
    let headline = header.at("results.headline");
    let (scorer, key) = (plain(headline.at("scorer")), plain(headline.at("score")));
    let order: Vec<String> = header.at("eval.scorers").items().iter().map(|scorer| plain(scorer.at("name"))).collect();
    let mut metrics: Vec<_> = tally.metrics.iter().collect();
    metrics.sort_by_cached_key(|metric| {
        let place = order.iter().position(|name| metric.name.split('/').next() == Some(name));
        (metric.name != scorer && metric.name != format!("{scorer}/{key}"), place.unwrap_or(usize::MAX))
    });
    metrics.into_iter().map(|metric| (Metric::unit(&metric.name), metric.in_unit_range)).collect()
}

fn unfinished(header: &Json<'_>, tally: &Census) -> Option<Notice<'static>> {
    let retry = |cause: String| {
        Notice::new(Code::UnfinishedRun, cause).remedy("Finish it with `inspect eval-retry`, or run it again.")
    };
    Some(match header.at("status").as_str().unwrap_or("started") {
        "success" if header.at("invalidated").as_bool() == Some(true) => {
            retry("samples of this log were invalidated".into())
        }
        "success" if tally.finished == 0 => Notice::new(Code::UnfinishedRun, "the log holds no samples")
            .remedy("Run it again without `--no-log-samples`."),
        "success" => return None,
        "started" => retry("the run is still going, or was killed".into()),
        "cancelled" => retry("the run was cancelled".into()),
        _ => {
            let why = names::without_paths(header.at("error.message").as_str().unwrap_or("no reason is given"));
            retry(format!("the run stopped with an error: {}", excerpt(&why, 120)))
        }
    })
}

/// Among them, each reason why our figure is not Inspect's.
fn notes(
    header: &Json<'_>,
    tally: &Census,
    (asked, size): (usize, usize),
    repeats: usize,
) -> Vec<(String, Option<usize>)> {
    let mut notes: Vec<_> = [
        ("ended in an error. Inspect leaves such runs out of its figures; here they count as failures.", tally.errors),
        ("hit the time limit. Inspect counts such runs at their score; here they count as failures.", tally.timeouts),
        (
            "hit a limit other than time, such as on tokens or messages. Such runs keep their score, as in Inspect.",
            tally.limited,
        ),
        ("failed at first. Inspect retried, and the last attempt counts.", tally.retried),
    ]
    .map(|(note, runs)| (note.to_owned(), Some(runs)))
    .into();
    let mut say = |note: String| notes.push((note, None));
    if asked < size {
        say(format!("Inspect was run on {} of the task's {} samples.", grouped(asked as u64), grouped(size as u64)));
    }
    let reducer = header.at("eval.config.epochs_reducer").items().iter().map(plain).find(|name| name != "mean");
    if repeats > 1
        && let Some(reducer) = reducer
    {
        say(format!("Inspect reduced epochs with {reducer}; here they are averaged, so the figures can differ."));
    } else if tally.errors == 0 && tally.finished == asked.saturating_mul(repeats) {
        for theirs in header.at("results.scores").items() {
            let (scorer, key) = (plain(theirs.at("scorer").or(theirs.at("name"))), plain(theirs.at("name")));
            let name = if scorer == key { key } else { format!("{scorer}/{key}") };
            let ours = tally.metrics.iter().find(|ours| ours.name == name && ours.count == tally.finished);
            let stated = theirs.at("metrics.accuracy.value").or(theirs.at("metrics.mean.value")).as_f64();
            if ours.zip(stated).is_some_and(|(ours, stated)| (ours.sum / ours.count as f64 - stated).abs() > 1e-6) {
                say(format!(
                    "Inspect's own figure for {name} is not the mean of the log's samples, which is given here."
                ));
            }
            if !theirs.at("metrics.stderr.params.cluster").is_null() {
                say(format!("Inspect clusters the standard error of {name}; here it is taken over prompts."));
            }
        }
    }
    notes
}
