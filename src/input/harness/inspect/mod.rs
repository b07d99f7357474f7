//! Inspect AI's `.eval` and `.json` logs.

mod clock;
mod encoding;
mod eval_set;
mod events;
mod given;
mod notes;
mod outline;
mod sample;
mod settings;
mod shards;
mod tally;
mod tool_calls;
mod transcript;
mod wording;

use std::collections::BTreeMap;

use super::interface::{Harness, Opened};
use super::log::{Body, Habits, Log, LogCell, LogRun, RetryChain, Visit};
use super::names;
use super::values::{bounded, fields, owned, plain, sampling, screen_settings, whole};
use crate::config::Format;
use crate::domain::{Averaging, CATEGORY, Field, Metric, Tags};
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use crate::json::{Json, scalar, time};
use crate::secret::excerpt;
use crate::text::{list, natural_cmp};
use encoding::Encoding;
use sample::Ending;
use tally::Census;
use transcript::{Cast, Transcript};

struct Samples {
    encoding: Encoding,
    cast: Cast,
    /// Those that the model also plays.
    roles: Vec<String>,
}

impl Body for Samples {
    fn parts(&self) -> Vec<usize> {
        self.encoding.parts()
    }

    fn read(&self, part: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        self.encoding.samples(part, None, &mut |sample, index, line| {
            let transcript = Transcript::of(sample, &self.cast);
            let run = (sample::ending(sample, &transcript) != Ending::Cancelled).then(|| LogRun {
                cell: 0,
                index,
                repeat: whole(sample.at("epoch")).map_or(1, |epoch| epoch.try_into().unwrap_or(0)),
                fields: sample::record(sample, &transcript, &self.roles),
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
    logs_each_run: false,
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
    let cluster = cluster(&header);
    let cast = Cast { model: model.to_owned(), panels: settings::panels(eval) };
    let tally = Census::of(&encoding, &cast, cluster);
    let repeats = whole(eval.at("config.epochs")).unwrap_or(1).clamp(1, u32::MAX as usize);
    let ids = planned_ids(&header, &tally, repeats)?;
    let size = whole(eval.at("dataset.samples")).unwrap_or(ids.len());
    let setting = |key: &str| settings::generation(&header, key);
    let traits = settings::traits(eval, task);
    let roles = eval.at("model_roles").entries().iter().filter(|(_, role)| role.at("model").as_str() == Some(model));
    let mut cell = LogCell {
        tool: eval.at("solver").as_str().or(eval.at("task_args.tool").as_str()).unwrap_or(task).to_owned(),
        model: model.to_owned(),
        fields: fields([
            ("task", owned(eval.at("task"))),
            ("task_args", owned(eval.at("task_args"))),
            ("solver", owned(eval.at("solver"))),
            ("solver_args", owned(eval.at("solver_args"))),
            ("eval_metadata", owned(eval.at("metadata"))),
            ("tags", owned(eval.at("tags"))),
        ]),
        notes: notes::of_figures(&header, &tally, ids.len(), repeats),
        weights: settings::weights(eval, &tally),
        ..LogCell::default()
    };
    cell.fields.extend(sampling(setting("temperature"), setting("max_tokens")));
    let task_notes = notes::of_task(&header, repeats, cluster).into_iter().map(|note| (note, None));
    let notices = unfinished(&header, &tally).into_iter().chain(mixed(model, &tally));
    let succeeded = header.at("status").as_str() == Some("success");
    let created = time::parse(eval.at("created")).map_or(0, |time| time.micros);
    let attempt = eval.at("task_id").as_str().filter(|id| !id.is_empty()).map(|id| RetryChain {
        id: id.to_owned(),
        settings: format!("{task} {model} {traits:?}"),
        rank: [created, succeeded.into(), tally.finished as i64, (!tally.metrics.is_empty()).into()],
        digest: tally.digest,
    });
    let tag = cluster.map(cluster_tag);
    let tagged = |(id, value): (&String, &String)| {
        Some((id.clone(), Tags::from(BTreeMap::from([(tag.clone()?, value.clone())]))))
    };
    let roles = roles.map(|(role, _)| role.to_string()).collect();
    Ok(Log {
        covers: shards::merged_into(&file.path, eval),
        version: eval.at("packages.inspect_ai").as_str().map(String::from),
        attempt,
        absent: eval_set::absent(&file.path, eval.at("eval_set_id"))?,
        cells: vec![cell],
        conditions: settings::conditions(&header, &tally),
        graders: tally.graders.clone(),
        contents: tally.contents.clone(),
        traits,
        minor_traits: settings::minor_traits(&header),
        tags: tally.clusters.iter().filter_map(tagged).collect(),
        averaging: tag.clone().map(Averaging::Cluster),
        size,
        part_note: Some(notes::of_part),
        repeats: repeats as u32,
        calls_tools: tally.calls_tools,
        metrics: metrics(&header, &tally),
        notes: notes::of_runs(&tally).chain(task_notes).collect(),
        exceptions: notes::exceptions(&tally),
        notices: notices.chain(screen_settings(&header, &["results"])).collect(),
        prompts: ids
            .into_iter()
            .map(|id| (tally.questions.get(&id).copied(), id))
            .map(|(asked, id)| (id, asked))
            .collect(),
        ..Log::new(&HABITS, file.clone(), task, Samples { encoding, cast, roles })
    })
}

/// The key of the samples' metadata by which the task clusters a standard error. The first scorer's comes first.
fn cluster<'h>(header: &'h Json<'_>) -> Option<&'h str> {
    let declared = header.at("eval.scorers").items().iter().flat_map(|scorer| scorer.at("metrics").items());
    let stated = header.at("results.scores").items().iter().flat_map(|score| score.at("metrics").entries());
    let mut options = declared.map(|metric| metric.at("options")).chain(stated.map(|(_, metric)| metric.at("params")));
    // `grouped` holds another metric.
    options.find_map(|options| options.at("cluster").or(options.at("metric.params.cluster")).as_str())
}

/// A tag may not have the name of a prompt's or a run's own field.
fn cluster_tag(key: &str) -> String {
    let is_taken = matches!(key, "id" | "text") || (key != CATEGORY && Field::named(key).is_some());
    if is_taken { format!("metadata.{key}") } else { key.to_owned() }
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
    let of_scorer = |metric: &str, scorer: &String| metric.split('/').next() == Some(scorer);
    let mut metrics: Vec<_> = tally.metrics.iter().map(|metric| (&metric.name, metric.in_unit_range)).collect();
    // A scorer that failed on every sample leaves a gap, and must not give its place to another.
    if tally.ungraded > 0 && !metrics.is_empty() {
        let silent = order.iter().filter(|scorer| !tally.metrics.iter().any(|metric| of_scorer(&metric.name, scorer)));
        metrics.extend(silent.map(|scorer| (scorer, true)));
    }
    metrics.sort_by_cached_key(|&(name, _)| {
        let place = order.iter().position(|scorer| of_scorer(name, scorer));
        (*name != scorer && *name != format!("{scorer}/{key}"), place.unwrap_or(usize::MAX))
    });
    metrics.into_iter().map(|(name, in_unit_range)| (Metric::unit(name), in_unit_range)).collect()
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

/// A provider may fall back on another model, or change what a name stands for during a run.
fn mixed(model: &str, tally: &Census) -> Option<Notice<'static>> {
    (tally.served_by.len() > 1).then(|| {
        let served = list(tally.served_by.iter().map(|name| excerpt(name, 80)), 4);
        let cause = format!("the calls to {model} went to more than one model ({served})");
        Notice::new(Code::MixedVersions, names::without_paths(&cause))
            .remedy("Run it again with one model and no fallback, or waive `mixed-versions` with the reason.")
    })
}
