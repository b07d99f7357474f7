//! The plan, metrics and disclosures that a task's logs add up to.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::conditions::{self, Held};
use super::log::{Fields, Log, LogCell, LogsByCell};
use super::pooling::{self, CellPlace, Member};
use super::tasks::Task;
use super::values::fields;
use super::{author_of, doubts, regrades, repeats};
use crate::config::Config;
use crate::domain::{
    Benchmark, DraftPlan, Exclusion, Fact, Field, HarnessSetting, Metric, Model, Prompt, Retries, SettingValue, Tags,
    Tool,
};
use crate::finding::{Code, Notice, Scope};
use crate::input::head::Head;
use crate::input::mapping::{Mapper, Provenance};
use crate::input::{Declared, Found};
use crate::json::Json;
use crate::json::scalar::plain_name;
use crate::limits::{CELLS, METRICS};
use crate::secret::mask;
use crate::text::{count, grouped, list, natural_cmp};

#[derive(Default)]
pub struct Declaration<'t> {
    pub declared: Declared,
    pub notices: Vec<Notice<'t>>,
    /// By log: the repeat of each trial.
    pub turns: Vec<Option<u32>>,
    /// The `model_version` of the cells that need one.
    pub versions: BTreeMap<CellPlace, String>,
}

pub fn declare<'t>(task: &'t Task, config: &Config, mappers: &[Mapper<'_>]) -> Declaration<'t> {
    let logs = &task.logs[..];
    let (mut cells, mut baseline) = (LogsByCell::new(), None);
    let (mut held, mut members, mut of_cells) = (Vec::new(), Vec::new(), Vec::new());
    // By log: how many of its cells are excluded.
    let mut left_out = vec![0; logs.len()];
    for (number, log) in logs.iter().enumerate() {
        let mapper = &mappers[log.source];
        for (column, cell) in log.cells.iter().enumerate() {
            let ids = mapper.identify(&Json::Object(head(log, cell, mapper)), &Provenance::of(&log.file));
            let (tool, model) = (ids.0.as_deref().unwrap_or(&cell.tool), ids.1.as_deref().unwrap_or(&cell.model));
            if !config.benchmark.exclusions.iter().any(|exclusion| exclusion.covers(Some(tool), Some(model), None)) {
                of_cells.extend(cell.notes.iter().map(|note| format!("For {tool} with {model}, {note}")));
                let conditions = log.conditions.iter().chain(&cell.conditions).collect();
                held.push(Held { tool: tool.to_owned(), model: model.to_owned(), conditions, named: &log.named });
                if let (Some(tool), Some(model)) = ids.clone() {
                    members.push(Member { place: (number, column), log, cell, tool, model });
                }
                baseline = baseline.or(ids.0.clone().filter(|_| cell.is_baseline));
            } else {
                left_out[number] += 1;
            }
            cells.entry(ids).or_default().push(number);
        }
    }
    let excluded =
        Vec::from_iter(logs.iter().zip(&left_out).map(|(log, &cells)| cells > 0 && cells == log.cells.len()));
    // A log that is excluded has no say in what is measured or told, unless they all are.
    let counts = |number: &usize| !excluded[*number] || !excluded.contains(&false);
    let kept = Vec::from_iter((0..logs.len()).filter(counts).map(|number| &logs[number]));
    let told = Vec::from_iter(
        (0..logs.len())
            .filter(counts)
            .map(|number| (&logs[number], left_out[number] > 0 || has_an_excluded_prompt(&logs[number], config))),
    );
    let parts = cells.values().filter(|numbers| numbers.iter().any(counts)).filter_map(|numbers| part(logs, numbers));
    let parts = BTreeSet::from_iter(parts);
    let mut notes = [notes(logs, &told, &parts), of_cells].concat();
    let maps = |field: Field| {
        logs.iter().any(|log| config.sources[log.source].fields.iter().any(|(target, _)| target.field == field))
    };
    let turns = repeats::turns(logs, &cells, config);
    let mut plan = DraftPlan {
        tools: distinct(cells.keys().map(|(tool, _)| tool), Tool::new),
        models: distinct(cells.keys().map(|(_, model)| model), Model::new),
        baseline,
        timeouts: kept.iter().find_map(|log| log.timeouts),
        ..DraftPlan::default()
    };
    if !maps(Field::PromptId) {
        plan.prompts = Some(prompts(&kept));
        plan.averaging = kept.iter().find_map(|log| log.averaging.clone());
    }
    if !maps(Field::Repeat) {
        repeats::plan(&mut plan, logs, &cells, &turns, config);
    }
    let metrics = match maps(Field::Score) {
        true => Some(vec![Metric::unit("score")]),
        false if maps(Field::Scores) || config.benchmark.metrics.is_some() => None,
        false => metrics(&kept, &mut notes),
    };
    let reversed = doubts::reversed_metric(logs, config, config.benchmark.metrics.as_deref().or(metrics.as_deref()));
    let rival = metrics.as_deref().and_then(|metrics| doubts::rival_headline(&kept, metrics));
    let is_reshaped = maps(Field::Score) || maps(Field::Scores) || config.sources.iter().any(|it| it.jq.is_some());
    notes.extend(doubts::stand_in(logs, &config.benchmark).filter(|_| !is_reshaped));
    let versions: BTreeSet<&str> = kept.iter().filter_map(|log| log.version.as_deref()).collect();
    let harness = format!("{} {}", logs[0].harness.name, list(versions, 5));
    let environment = vec![Fact { name: "Harness".to_owned(), value: harness.trim_end().to_owned() }];
    let (name, exclusions) = (Some(task.name.clone()), unplanned(logs, &cells, config));
    let mut exceptions =
        totalled(told.iter().flat_map(|&(log, mixed)| log.exceptions.iter().map(move |it| (it, mixed))));
    exceptions.extend(parts);
    let settings = Some([conditions::to_keep(&held), vec![questions(logs), models(&members)]].concat());
    let declared =
        Declared { name, plan, metrics, exclusions, environment, notes, exceptions, settings, ..Declared::default() };
    let may_rerun = !maps(Field::Repeat) && !logs[0].harness.logs_each_run;
    let mut notices = if may_rerun { reruns(logs, cells, config) } else { Vec::new() };
    if !maps(Field::Repeat) {
        notices.extend(regrades::doubles(&members));
    }
    notices.extend(doubts::repeated_questions(logs, &config.benchmark).filter(|_| !maps(Field::PromptId)));
    notices.extend(reversed.into_iter().chain(rival).chain(doubts::shadowed_metric(logs, &config.benchmark)));
    notices.extend(doubts::averaged_unalike(&kept).filter(|_| !maps(Field::PromptId)));
    notices.extend(doubts::perhaps_reversed(logs, config));
    notices.extend(doubts::moved_weights(logs, config).filter(|_| !maps(Field::PromptId)));
    notices.extend(absent(logs).chain(conditions::differences(&held)));
    notices.extend(members.iter().flat_map(pooling::stand_ins).chain(pooling::graders(&members)));
    notices.extend(pooling::renamed(&members).into_iter().chain(pooling::shared_caches(&members)));
    Declaration { declared, notices, turns, versions: pooling::versions(&members) }
}

fn has_an_excluded_prompt(log: &Log, config: &Config) -> bool {
    let is_here = |id: &String| log.prompts.iter().any(|(own, _)| own == id);
    config.benchmark.exclusions.iter().any(|it| it.slice.is_some() || it.prompt.as_ref().is_some_and(is_here))
}

fn prompts(logs: &[&Log]) -> Vec<Prompt> {
    let tags: HashMap<&String, &Tags> = logs.iter().rev().flat_map(|log| &log.tags).collect();
    let mut seen = HashSet::default();
    let ids = logs.iter().flat_map(|log| &log.prompts).map(|(id, _)| id).filter(|id| seen.insert(*id));
    ids.map(|id| Prompt { tags: tags.get(id).copied().cloned().unwrap_or_default(), ..Prompt::new(id) }).collect()
}

fn models(members: &[Member<'_>]) -> HarnessSetting {
    let mut values: BTreeMap<String, BTreeSet<SettingValue>> = BTreeMap::new();
    for (member, model) in members.iter().filter_map(|member| Some((member, member.answered_by()?))) {
        let shown = SettingValue::Shown(mask(&model).into_owned());
        values.entry(format!("{} with {}", member.tool, member.model)).or_default().insert(shown);
    }
    HarnessSetting {
        name: HarnessSetting::MODEL.to_owned(),
        of_grading: false,
        by_prompt: false,
        of_all: false,
        values,
    }
}

fn questions(logs: &[Log]) -> HarnessSetting {
    let mut values: BTreeMap<String, BTreeSet<SettingValue>> = BTreeMap::new();
    for (id, asked) in logs.iter().flat_map(|log| &log.prompts).filter_map(|(id, asked)| Some((id, (*asked)?))) {
        values.entry(id.clone()).or_default().insert(SettingValue::withheld(asked));
    }
    HarnessSetting {
        name: "question or answer key".to_owned(),
        of_grading: true,
        by_prompt: true,
        of_all: false,
        values,
    }
}

/// The tools and models that the harness never meant to run together: those that one log has, but not as a pair.
/// Trials are taken as one log, unless there is a config, which says it better: a job may have been lost.
fn unplanned(logs: &[Log], cells: &LogsByCell, config: &Config) -> Vec<Exclusion> {
    let as_one = logs[0].trial.is_some() && config.file.is_none();
    let mut by_log: BTreeMap<usize, (BTreeSet<&String>, BTreeSet<&String>)> = BTreeMap::new();
    for (ids, numbers) in cells {
        let (Some(tool), Some(model)) = ids else { return Vec::new() };
        for number in numbers {
            let (tools, models) = by_log.entry(if as_one { 0 } else { *number }).or_default();
            tools.insert(tool);
            models.insert(model);
        }
    }
    let pairs = by_log.values().filter(|(tools, models)| tools.len().saturating_mul(models.len()) <= CELLS).flat_map(
        |(tools, models)| {
            tools.iter().flat_map(|&tool| models.iter().map(|&model| (Some(tool.clone()), Some(model.clone()))))
        },
    );
    let reason = format!("{} was not set to run them together.", logs[0].harness.name);
    let exclusion =
        |(tool, model)| Exclusion { tool, model, reason: reason.clone(), from_source: true, ..Exclusion::default() };
    pairs.filter(|pair| !cells.contains_key(pair)).map(exclusion).collect()
}

fn absent(logs: &[Log]) -> impl Iterator<Item = Notice<'_>> {
    let causes: BTreeSet<&String> = logs.iter().flat_map(|log| &log.absent).map(|run| &run.cause).collect();
    causes.into_iter().map(|cause| {
        Notice::new(Code::UnfinishedRun, format!("{cause}, but its log is absent")).remedy(
            "Restore the log, or run the set again. If it was left out on purpose, waive `unfinished-run` with the reason.",
        )
    })
}

fn distinct<'a, T>(ids: impl Iterator<Item = &'a Option<String>>, make: fn(&str) -> T) -> Option<Vec<T>> {
    let mut ids: Vec<&str> = ids.map(Option::as_deref).collect::<Option<BTreeSet<_>>>()?.into_iter().collect();
    ids.sort_by(|a, b| natural_cmp(a, b));
    Some(ids.into_iter().map(make).collect())
}

/// `told` are the logs that count, each with whether it also holds runs that are excluded.
fn notes(logs: &[Log], told: &[(&Log, bool)], parts: &BTreeSet<String>) -> Vec<String> {
    let general = Vec::from_iter(logs.iter().filter_map(strays).chain(parts.iter().cloned()).map(|note| (note, None)));
    let own = told.iter().flat_map(|&(log, mixed)| log.notes.iter().chain(&log.exceptions).map(move |it| (it, mixed)));
    totalled(general.iter().map(|note| (note, false)).chain(own))
}

/// Each note once, with its runs in all the logs. A log counts its runs before any is excluded.
fn totalled<'n>(notes: impl Iterator<Item = (&'n (String, Option<usize>), bool)>) -> Vec<String> {
    let mut totals = BTreeMap::<&str, (Option<usize>, bool)>::new();
    for ((note, runs), mixed) in notes.filter(|((_, runs), _)| *runs != Some(0)) {
        let (total, has_excluded) = totals.entry(note).or_default();
        (*total, *has_excluded) = (runs.map(|runs| runs + total.unwrap_or(0)), *has_excluded || mixed);
    }
    let worded = |(note, total): (&str, (Option<usize>, bool))| match total {
        (Some(runs), true) => format!("{}{} {note}", Benchmark::BEFORE_EXCLUSIONS, count(runs, "run")),
        (Some(runs), false) => format!("{} {note}", count(runs, "run")),
        (None, _) => note.to_owned(),
    };
    totals.into_iter().map(worded).collect()
}

/// Says so if a cell's logs, taken together, ran only a part of the task.
fn part(logs: &[Log], numbers: &[usize]) -> Option<String> {
    let first = &logs[*numbers.first()?];
    let note = first.part_note?;
    let asked: HashSet<&String> = numbers.iter().flat_map(|&at| &logs[at].prompts).map(|(id, _)| id).collect();
    (asked.len() < first.size).then(|| note(&grouped(asked.len() as u64), &grouped(first.size as u64)))
}

/// Names the records and logs of other kinds among the files that it passed over.
fn strays(log: &Log) -> Option<String> {
    let is_result = |file: &&Found| {
        let fields = Head::of(&file.path).fields();
        (fields.contains("model") && fields.contains("promptid")) || author_of(&file.path).is_some()
    };
    let names = list(log.passed_over.iter().filter(is_result).map(|file| &file.shown), 5);
    (!names.is_empty()).then(|| format!("Files that are not logs of this harness were not read: {names}."))
}

/// The headline, and each further metric that every scored log has on a scale from 0 to 1.
fn metrics(logs: &[&Log], notes: &mut Vec<String>) -> Option<Vec<Metric>> {
    let scored: Vec<&Log> = logs.iter().copied().filter(|log| !log.metrics.is_empty()).collect();
    let (mut kept, mut left, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (metric, _) in
        scored.iter().flat_map(|log| &log.metrics).filter(|(metric, _)| seen.insert(plain_name(&metric.name)))
    {
        let usable = |log: &&Log| log.metrics.iter().any(|(other, usable)| other.name == metric.name && *usable);
        match kept.is_empty() || (kept.len() < METRICS && scored.iter().all(usable)) {
            true => kept.push(metric.clone()),
            false => left.push(&metric.name),
        }
    }
    if !left.is_empty() {
        notes.push(format!(
            "Scores that only some runs have, or that are not numbers from 0 to 1, get no figure unless they are \
             declared as metrics: {}.",
            list(left, 10)
        ));
    }
    Some(kept).filter(|kept| !kept.is_empty())
}

/// Which of two independent runs counts is the user's choice, even where their scores agree.
fn reruns<'t>(all: &'t [Log], cells: LogsByCell, config: &Config) -> Vec<Notice<'t>> {
    let mut notices = Vec::new();
    for ((tool, model), logs) in
        cells.into_iter().filter(|(ids, logs)| ids.0.is_some() && ids.1.is_some() && logs.len() > 1)
    {
        let mut asked: BTreeMap<&str, &Log> = BTreeMap::new();
        for log in logs.into_iter().map(|number| &all[number]) {
            let source = &config.sources[log.source];
            let earlier = log.prompts.iter().filter_map(|(id, _)| asked.insert(id, log)).last();
            let excluded =
                config.benchmark.exclusions.iter().any(|e| e.covers(tool.as_deref(), model.as_deref(), None));
            let settled = source.number_repeats || source.retries == Retries::ReplaceFailed || excluded;
            let (Some(earlier), false) = (earlier, settled) else { continue };
            let notice = Notice::new(Code::ConflictingRecords, "two logs ran the same prompts with one tool and model")
                .remedy(
                    "Remove the log that should not count, count both as repeats with `number_repeats = true` in the \
                     source, or tell their tools apart with `fields` or a `{tool}` in the source's path.",
                )
                .detail(format!("the other is {}", earlier.file.shown));
            let scope =
                Scope { tool: tool.clone().map(Into::into), model: model.clone().map(Into::into), ..Scope::default() };
            notices.push(notice.about(scope).at(&log.file.shown, None));
        }
    }
    notices
}

/// What every record of a cell has. A tool or model that the path or `set` gives comes before the log's.
pub fn head<'l>(log: &'l Log, cell: &'l LogCell, mapper: &Mapper<'_>) -> Fields<'l> {
    let unless_given = |field: Field, own: &'l str| Json::from((!is_given(field, log, mapper)).then_some(own));
    let mut head = fields([
        ("tool", unless_given(Field::Tool, &cell.tool)),
        ("model", unless_given(Field::Model, &cell.model)),
        ("harness", log.harness.name.into()),
        ("harness_version", log.version.as_deref().into()),
    ]);
    head.extend(cell.fields.iter().cloned());
    head
}

/// Whether the log's path or the source's `set` gives this field.
pub fn is_given(field: Field, log: &Log, mapper: &Mapper<'_>) -> bool {
    log.file.captures.iter().chain(&mapper.source.set).any(|(target, _)| target.field == field)
}
