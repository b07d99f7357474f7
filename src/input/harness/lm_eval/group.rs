//! A group of tasks, such as MMLU, as one benchmark with its subtasks as categories.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::habits::HABITS;
use super::samples::Samples;
use super::stated::figures;
use crate::domain::{Averaging, CATEGORY, Metric};
use crate::error::ReadError;
use crate::input::Found;
use crate::input::harness::log::{Body, Log, LogCell, LogRun, Visit};
use crate::input::harness::values::plain;
use crate::json::Json;
use crate::text::grouped;

type Subtask = (Log, Arc<Samples>);

/// A log for each group that the harness gives a figure.
pub fn all(results: &Json<'_>, tasks: &[Subtask]) -> Vec<Log> {
    let groups = results.at("group_subtasks");
    let of_group = |name: &str| {
        let (mut within, mut pending) = (BTreeSet::new(), vec![name]);
        while let Some(group) = pending.pop() {
            let members = groups.get(group).map_or(&[][..], Json::items).iter().filter_map(Json::as_str);
            pending.extend(members.filter(|member| within.insert(*member)));
        }
        let members: Vec<&Subtask> = tasks.iter().filter(|(log, _)| within.contains(&*log.task)).collect();
        log(results, name, &members)
    };
    groups.entries().iter().filter_map(|(name, _)| of_group(name)).collect()
}

/// One of the group's figures, and what each way to weigh its subtasks' figures gives.
struct Weighing {
    metric: Metric,
    stated: f64,
    by_document: f64,
    by_subtask: f64,
}

fn weighings(results: &Json<'_>, group: &str, members: &[&Subtask]) -> Vec<Weighing> {
    let stated = |task: &str| figures(results.at("results").get(task).unwrap_or(&Json::Null), &Json::Null);
    let weigh = |name: &str, own: f64| {
        let (mut metric, mut sums, mut documents) = (None, [0.0; 2], 0.0);
        for (log, _) in members {
            metric = Some(&log.metrics.iter().find(|(metric, usable)| metric.name == name && *usable)?.0);
            let mean = stated(&log.task).into_iter().find(|figure| figure.name == name)?.stated?;
            let size = log.prompts.len() as f64;
            (sums, documents) = ([sums[0] + mean * size, sums[1] + mean], documents + size);
        }
        let (by_document, by_subtask) = (sums[0] / documents, sums[1] / members.len() as f64);
        Some(Weighing { metric: metric?.clone(), stated: own, by_document, by_subtask })
    };
    stated(group).iter().filter_map(|figure| weigh(&figure.name, figure.stated?)).collect()
}

fn log(results: &Json<'_>, group: &str, members: &[&Subtask]) -> Option<Log> {
    let weighings = weighings(results, group, members);
    let ([(first, _), _, ..], [_, ..]) = (members, &weighings[..]) else { return None };
    let near = |a: f64, b: f64| (a - b).abs() <= 1e-6;
    // The results file does not record `weight_by_size`, so the figures must show it.
    let telling = weighings.iter().find(|it| near(it.stated, it.by_document) != near(it.stated, it.by_subtask));
    let equal = telling.is_some_and(|it| near(it.stated, it.by_subtask));
    let fits_any_averaging = telling.is_none();
    let logs = || members.iter().map(|(log, _)| log);
    let mut cell = cell(group, &logs().collect::<Vec<_>>())?;
    for it in weighings.iter().filter(|it| !near(it.stated, if equal { it.by_subtask } else { it.by_document })) {
        let (name, each) = (&it.metric.name, if equal { "subtask" } else { "document" });
        cell.notes.push(format!("the harness's own {name} is {:.3}. Here each {each} weighs the same.", it.stated));
    }
    let mut traits = first.traits.clone();
    traits.iter_mut().filter(|(key, _)| key == "shots").for_each(|(_, shots)| shots.clone_from(&cell.tool));
    let prompts: Vec<_> =
        logs().flat_map(|log| log.prompts.iter().map(|(id, asked)| (format!("{}/{id}", log.task), *asked))).collect();
    let size = logs().fold(0, |sum, log| log.size.saturating_add(sum));
    let (asked, whole) = (grouped(prompts.len() as u64), grouped(size as u64));
    let part =
        (prompts.len() < size).then(|| format!("The harness was run on {asked} of the group's {whole} documents."));
    let body = Members(members.iter().map(|(log, samples)| (log.task.clone(), Arc::clone(samples))).collect());
    Some(Log {
        companions: logs().flat_map(|log| log.companions.clone()).collect(),
        version: first.version.clone(),
        cache: first.cache.clone(),
        cells: vec![cell],
        conditions: logs().flat_map(|log| log.conditions.iter().map(|it| it.clone().in_part(&log.task))).collect(),
        traits,
        minor_traits: first.minor_traits.clone(),
        model_traits: first.model_traits.clone(),
        prompts,
        averaging: equal.then(|| Averaging::WeighBy(CATEGORY.to_owned())),
        fits_any_averaging,
        size,
        metrics: weighings.into_iter().map(|it| (it.metric, true)).collect(),
        notes: Vec::from_iter(part.map(|note| (note, None))),
        exceptions: super::samples::exceptions(members.iter().flat_map(|(_, samples)| samples.documents.values())),
        notices: logs().flat_map(|log| log.notices.clone()).collect(),
        ..Log::new(&HABITS, first.file.clone(), group, body)
    })
}

/// With the fields that all the subtasks share.
fn cell(group: &str, logs: &[&Log]) -> Option<LogCell> {
    let cells: Vec<&LogCell> = logs.iter().filter_map(|log| log.cells.first()).collect();
    let mut cell = (*cells.first()?).clone();
    cell.fields.retain(|field| cells.iter().all(|other| other.fields.contains(field)));
    cell.conditions = cells.iter().flat_map(|cell| cell.conditions.clone()).collect();
    cell.fields.push(("group".into(), group.to_owned().into()));
    let shots: BTreeSet<&str> = cells.iter().map(|cell| cell.tool.as_str()).collect();
    cell.tool = Vec::from_iter(shots).join(" and ");
    Some(cell)
}

/// A part for each subtask.
struct Members(Vec<(String, Arc<Samples>)>);

impl Body for Members {
    fn file(&self, part: usize) -> Option<&Found> {
        self.0[part].1.file.as_ref()
    }

    fn parts(&self) -> Vec<usize> {
        self.0.iter().map(|(_, samples)| samples.parts().into_iter().sum()).collect()
    }

    fn read(&self, part: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        let (task, samples) = &self.0[part];
        samples.read(0, &mut |sample, line, run| {
            let run = run.map(|LogRun { mut fields, cell, index, repeat }| {
                fields.retain(|(key, _)| key != "prompt_id" && key != CATEGORY);
                fields.push(("prompt_id".into(), format!("{task}/{}", plain(sample.at("doc_id"))).into()));
                fields.extend([CATEGORY, "task"].map(|key| (key.into(), task.clone().into())));
                LogRun { fields, cell, index, repeat }
            });
            visit(sample, line, run);
        })
    }
}
