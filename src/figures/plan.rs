//! Completes the plan from the records where it is not written, and applies the exclusions.

use std::collections::BTreeSet;

use super::grid::{Context, is_planned};
use super::locate::{Locator, Repeats, positions};
use crate::domain::{Benchmark, DraftPlan, Exclusion, Field, Metric, Model, Pairs, Plan, Prompt, Tool};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::limits;
use crate::store::{Keys, Labels, Records};
use crate::text::{count, grouped, list, loose, natural_cmp};

/// The plan, and for each exclusion whether it matched anything.
pub fn resolve(
    benchmark: &Benchmark,
    records: &Records,
    repeats: &Repeats,
    found: &mut Collector,
) -> Result<(Plan, Vec<bool>)> {
    let draft = &benchmark.plan;
    let exclusions = &benchmark.exclusions;
    let seen = Seen::new(benchmark, records, repeats);
    let written = [draft.tools.is_some(), draft.models.is_some(), draft.prompts.is_some(), draft.repeats.is_some()];
    let inferred = ["tools", "models", "prompts", "repeats"].into_iter().zip(written).filter(|(_, written)| !written);
    let mut tools = draft.tools.clone().unwrap_or_else(|| in_order(&seen.tools, Tool::new));
    let mut models = draft.models.clone().unwrap_or_else(|| in_order(&seen.models, Model::new));
    let mut prompts = draft.prompts.clone().unwrap_or_else(|| in_order(&seen.prompts, Prompt::new));
    if let Some(baseline) = draft.baseline.as_deref().filter(|id| !tools.iter().any(|tool| tool.id == *id)) {
        tools.push(Tool::new(baseline));
    }
    if tools.len().saturating_mul(models.len()) > limits::CELLS {
        let cause = format!(
            "{} with {} make more than the limit of {} cells",
            count(tools.len(), "tool"),
            count(models.len(), "model"),
            grouped(limits::CELLS as u64)
        );
        return Err(Fatal::new(cause, "Check which fields are read as `tool` and `model`."));
    }

    let matches = |exclusion: &Exclusion| {
        let known = |wanted: &Option<String>, planned: Vec<&String>, labels: fn(&Keys) -> &Labels| {
            let recorded = all_keys(records).into_iter().flat_map(|keys| labels(keys).names());
            wanted.as_ref().is_none_or(|id| planned.contains(&id) || recorded.into_iter().any(|known| known == id))
        };
        exclusion.from_source
            || (known(&exclusion.tool, tools.iter().map(|tool| &tool.id).collect(), |keys| &keys.tool)
                && known(&exclusion.model, models.iter().map(|model| &model.id).collect(), |keys| &keys.model)
                && known(&exclusion.prompt, prompts.iter().map(|prompt| &prompt.id).collect(), |keys| &keys.prompt))
    };
    let used = exclusions.iter().map(matches).collect();

    let planned =
        |tool: &Tool, model: &Model| !exclusions.iter().any(|e| e.covers(Some(&tool.id), Some(&model.id), None));
    prompts.retain(|prompt| !exclusions.iter().any(|e| e.covers(None, None, Some(&prompt.id))));
    tools.retain(|tool| !prompts.is_empty() && models.iter().any(|model| planned(tool, model)));
    models.retain(|model| tools.iter().any(|tool| planned(tool, model)));
    tools.sort_by_key(|tool| Some(&tool.id) != draft.baseline.as_ref());
    let cells = (0..models.len()).flat_map(|model| (0..tools.len()).map(move |tool| (tool, model)));
    let mut plan = Plan {
        cells: cells.filter(|&(tool, model)| planned(&tools[tool], &models[model])).collect(),
        baseline: tools.iter().position(|tool| Some(&tool.id) == draft.baseline.as_ref()),
        repeats: draft.repeats.unwrap_or(seen.repeats),
        timeout_ms: draft.timeout_ms,
        inferred: inferred.map(|(part, _)| part).collect(),
        tools,
        models,
        prompts,
    };
    categorise(&mut plan, records, repeats, found);
    Ok((plan, used))
}

fn all_keys(records: &Records) -> [&Keys; 3] {
    [&records.runs.keys, &records.judgments.keys, &records.verdicts.keys]
}

/// Sorted, so that the order of the records changes nothing.
fn in_order<T>(ids: &BTreeSet<&str>, make: fn(&str) -> T) -> Vec<T> {
    let mut ids: Vec<&str> = ids.iter().copied().collect();
    ids.sort_by(|a, b| natural_cmp(a, b));
    ids.into_iter().map(make).collect()
}

/// The ids of the records that the written parts of the plan allow.
#[derive(Default)]
struct Seen<'r> {
    tools: BTreeSet<&'r str>,
    models: BTreeSet<&'r str>,
    prompts: BTreeSet<&'r str>,
    repeats: u32,
}

impl<'r> Seen<'r> {
    fn new(benchmark: &Benchmark, records: &'r Records, repeats: &Repeats) -> Self {
        let mut seen = Self { repeats: 1, ..Self::default() };
        let DraftPlan { tools, models, prompts, .. } = &benchmark.plan;
        if tools.is_some() && models.is_some() && prompts.is_some() && benchmark.plan.repeats.is_some() {
            return seen;
        }
        let sides = all_keys(records).map(|keys| (keys, &keys.tool));
        for (keys, tool_labels) in sides.into_iter().chain([(&records.verdicts.keys, &records.verdicts.b)]) {
            let columns = [tool_labels, &keys.model, &keys.prompt];
            let written = [
                tools.as_ref().map(|all| positions(columns[0], all.iter().map(|tool| &tool.id))),
                models.as_ref().map(|all| positions(columns[1], all.iter().map(|model| &model.id))),
                prompts.as_ref().map(|all| positions(columns[2], all.iter().map(|prompt| &prompt.id))),
            ];
            let mut used = columns.map(|labels| vec![false; labels.names().len()]);
            for row in 0..keys.len {
                let [Some(tool), Some(model), Some(prompt)] = columns.map(|labels| labels.code(row)) else { continue };
                if written
                    .iter()
                    .zip([tool, model, prompt])
                    .any(|(part, code)| part.as_ref().is_some_and(|at| at[code].is_none()))
                {
                    continue;
                }
                (used[0][tool], used[1][model]) = (true, true);
                if !benchmark
                    .exclusions
                    .iter()
                    .any(|e| e.covers(tool_labels.get(row), keys.model.get(row), keys.prompt.get(row)))
                {
                    used[2][prompt] = true;
                    seen.repeats = seen.repeats.max(repeats.of(keys, row).unwrap_or(1));
                }
            }
            for ((set, labels), used) in
                [&mut seen.tools, &mut seen.models, &mut seen.prompts].into_iter().zip(columns).zip(used)
            {
                set.extend(labels.names().iter().zip(used).filter(|(_, used)| *used).map(|(name, _)| name.as_str()));
            }
        }
        seen
    }
}

/// The plan's category holds. A prompt that has none takes the one that its runs agree on.
fn categorise(plan: &mut Plan, records: &Records, repeats: &Repeats, found: &mut Collector) {
    let (keys, labels) = (&records.runs.keys, &records.runs.category);
    if labels.names().is_empty() {
        return;
    }
    let index = positions(&keys.prompt, plan.prompts.iter().map(|prompt| &prompt.id));
    let tools = positions(&keys.tool, plan.tools.iter().map(|tool| &tool.id));
    let models = positions(&keys.model, plan.models.iter().map(|model| &model.id));
    let cells: foldhash::HashSet<(usize, usize)> = plan.cells.iter().copied().collect();
    let planned = |row: usize| {
        let cell = (tools[keys.tool.code(row)?]?, models[keys.model.code(row)?]?);
        Some(cells.contains(&cell) && repeats.of(keys, row)? <= plan.repeats)
    };
    // For each prompt: the first row of each category that its runs give, up to a few.
    let mut given: Vec<Vec<usize>> = vec![Vec::new(); plan.prompts.len()];
    for row in 0..keys.len {
        let (Some(prompt), Some(code)) = (keys.prompt.code(row).and_then(|code| index[code]), labels.code(row)) else {
            continue;
        };
        let is_new = given[prompt].len() < 8 && given[prompt].iter().all(|&first| labels.code(first) != Some(code));
        if is_new && planned(row) == Some(true) {
            given[prompt].push(row);
        }
    }
    for (prompt, rows) in plan.prompts.iter_mut().zip(given) {
        match (&prompt.category, &rows[..]) {
            (Some(planned), _) => {
                for &row in rows.iter().filter(|&&row| labels.get(row) != Some(planned)) {
                    let notice =
                        Notice::new(Code::CategoryMismatch, "the record's category is not the plan's, which is used")
                            .severity(Severity::Warning)
                            .detail(format!("it has {} for {planned}", labels.get(row).unwrap_or_default()));
                    found.add(keys.locate(notice, row, repeats.of(keys, row)));
                }
            }
            (None, []) => {}
            (None, [row]) => prompt.category = labels.get(*row).map(String::from),
            (None, [_, second, ..]) => {
                let names = list(rows.iter().filter_map(|&row| labels.get(row)), 8);
                let notice = Notice::new(Code::CategoryMismatch, "the runs of one prompt give different categories")
                    .detail(names);
                found.add(keys.locate(notice, *second, None).about(Scope::new(None, None, Some(&prompt.id), None)));
            }
        }
    }
}

/// One metric from 0 to 1 for each score name in the records that the plan holds.
fn inferred_metrics(context: &Context<'_>) -> Vec<Metric> {
    let Records { runs, scores, judgments, verdicts } = context.records;
    let [of_runs, of_judgments] = [&runs.keys, &judgments.keys].map(|keys| Locator::new(context, keys, &keys.tool));
    let any_run = |has: &dyn Fn(usize) -> bool| (0..runs.keys.len).any(|row| has(row) && is_planned(&of_runs, row));
    let run_of = |at: usize| runs.keys.row_of(scores.record_id.int(at)?);
    let mut names = used(&scores.metric, scores.len, |at| run_of(at).is_some_and(|row| is_planned(&of_runs, row)));
    names.extend(used(&judgments.metric, judgments.keys.len, |row| is_planned(&of_judgments, row)));
    if !runs.score.is_absent() && any_run(&|row| runs.score.get(row).is_some()) {
        names.push("score");
    }
    names.sort_by(|a, b| (*a != "score").cmp(&(*b != "score")).then_with(|| natural_cmp(a, b)));
    let mut spellings = BTreeSet::new();
    names.retain(|name| spellings.insert(loose(name)));
    // Verdicts alone make a benchmark, but not when scoring was tried and gave nothing.
    let judged_in_pairs = verdicts.keys.len > 0 || context.benchmark.plan.pairs != Pairs::AsJudged;
    let tried = || {
        (0..judgments.keys.len).any(|row| is_planned(&of_judgments, row))
            || any_run(&|row| runs.is_null(row, Field::Score) || runs.is_null(row, Field::Scores))
    };
    if names.is_empty() && (!judged_in_pairs || tried()) {
        names.push("score");
    }
    names.into_iter().map(Metric::unit).collect()
}

/// The labels that stand in a row that `counts`.
fn used(labels: &Labels, rows: usize, counts: impl Fn(usize) -> bool) -> Vec<&str> {
    let mut seen = vec![false; labels.names().len()];
    for (row, code) in (0..rows).filter_map(|row| Some((row, labels.code(row)?))) {
        seen[code] = seen[code] || counts(row);
    }
    labels.names().iter().zip(seen).filter(|(_, seen)| *seen).map(|(name, _)| name.as_str()).collect()
}

/// The declared metrics, or else those that the records give.
pub fn metrics(context: &Context<'_>) -> Result<Vec<Metric>> {
    let plan = context.plan;
    let metrics = context.benchmark.metrics.clone().unwrap_or_else(|| inferred_metrics(context));
    if metrics.len() > limits::METRICS {
        let cause = format!("the records name more than the limit of {} metrics", limits::METRICS);
        return Err(Fatal::new(cause, "Declare those that count in `[[metrics]]`."));
    }
    let sizes = [plan.cells.len(), plan.prompts.len(), plan.repeats as usize, metrics.len().max(1)];
    if sizes.iter().fold(1_u64, |product, &size| product.saturating_mul(size as u64)) > limits::PLANNED_RESULTS {
        let parts = sizes.iter().zip(["cell", "prompt", "repeat", "metric"]).map(|(&size, noun)| count(size, noun));
        let cause = format!(
            "the plan has {}, which is past the limit of {} results",
            list(parts, 4),
            grouped(limits::PLANNED_RESULTS)
        );
        return Err(Fatal::new(
            cause,
            "Check the plan. If repeats are labels such as run ids, set `number_repeats = true` in the source.",
        ));
    }
    Ok(metrics)
}

/// Which metric a score's name means. A bare `score` is the headline, unless a metric has that name.
pub fn metric_index(metrics: &[Metric], name: &str) -> Option<usize> {
    let wanted = loose(name);
    metrics
        .iter()
        .position(|metric| loose(&metric.name) == wanted)
        .or((name == "score" && !metrics.is_empty()).then_some(0))
}
