//! Skill evaluations as the skill-creator lays them out: `EVAL/with_skill/`, with or without `run-N/` inside.

mod habits;
mod listed;
mod run;

use std::path::Path;

use super::interface::{Harness, Opened};
use super::log::{Habits, Log, LogCell};
use super::tree::{self, Level};
use super::values::{fields, hash, owned};
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use crate::json::Json;
use crate::text::paths;
use habits::HABITS;
use listed::Present;
use run::optional;

const METADATA: &str = "eval_metadata.json";
/// The usual configurations. The first that was run, of the first two, is the baseline.
const ARMS: [&str; 4] = ["without_skill", "old_skill", "with_skill", "new_skill"];

pub struct SkillEval;

impl Harness for SkillEval {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        tree::holds(head.path, |eval| {
            let arms = if is_eval(eval) { tree::names(eval, true) } else { Vec::new() };
            arms.iter().any(|arm| has_results(&eval.join(arm)))
        })
    }

    fn open(&self, found: &Found) -> Result<Opened, ReadError> {
        let levels = tree::levels(found, is_eval);
        let between = tree::between(&levels);
        let mut all = Vec::new();
        for level in &levels {
            let mut logs = iteration(level, found);
            logs.iter_mut().take(1).for_each(|log| log.passed_over.clone_from(&between));
            all.append(&mut logs);
        }
        match all.is_empty() {
            true => Err(ReadError::new("no skill evaluation is here: no folder holds a `with_skill` run", None)),
            false => Ok(Opened::Logs(all)),
        }
    }
}

fn is_eval(folder: &Path) -> bool {
    let is_named = || folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"eval-"));
    folder.join(METADATA).is_file()
        || ARMS.iter().any(|arm| folder.join(arm).is_dir())
        || (is_named() && tree::names(folder, true).iter().any(|arm| has_results(&folder.join(arm))))
}

fn has_results(arm: &Path) -> bool {
    let holds = |run: &Path| run::GRADING.iter().chain(&run::TIMING).any(|name| run.join(name).is_file());
    holds(arm) || numbered(arm).iter().any(|(name, _)| holds(&arm.join(name)))
}

/// The folders `run-N`, `run_N` and `runN`, each with its N.
fn numbered(arm: &Path) -> Vec<(String, u32)> {
    let number = |name: String| Some((name.strip_prefix("run")?.trim_start_matches(['-', '_']).parse().ok()?, name));
    tree::names(arm, true).into_iter().filter_map(number).map(|(number, name)| (name, number)).collect()
}

/// Each folder of evals is a benchmark, since the skill changes from one to the next.
fn iteration(level: &Level, root: &Found) -> Vec<Log> {
    let evals = &level.runs;
    let arms_of = |eval: &Found| {
        let is_arm = |name: &String| {
            let arm = eval.path.join(name);
            ARMS.contains(&&**name) || has_results(&arm) || arm.join("outputs").is_dir() || !numbered(&arm).is_empty()
        };
        tree::names(&eval.path, true).into_iter().filter(is_arm).collect::<Vec<_>>()
    };
    let arms: Vec<Vec<String>> = evals.iter().map(arms_of).collect();
    let baseline = ARMS[..2].iter().find(|known| arms.iter().flatten().any(|arm| arm == *known));
    // The older layout keeps its evals in `runs`.
    let is_nested = level.folder.path.ends_with("runs") && level.folder.path != root.path;
    let mut home = level.folder.clone();
    if is_nested {
        home.path.pop();
        home.shown = home.shown.trim_end_matches("runs").trim_end_matches('/').to_owned();
    }
    let summary_file = tree::file(&home, &["benchmark.json"]).filter(|_| !evals.is_empty());
    let mut notices = Vec::new();
    let summary = optional(summary_file.as_ref(), &mut notices);
    // The script that writes this file leaves `<model-name>` to be filled in.
    let model =
        summary.at("metadata.executor_model").as_str().filter(|name| !name.is_empty() && !name.starts_with('<'));
    let task = match paths::slashed(home.path.strip_prefix(&root.path).unwrap_or(&home.path)) {
        below if !matches!(&*below, "" | ".") => below,
        // A name that the path gives to the tool or model must not keep their runs apart.
        _ if !root.captures.is_empty() || matches!(&*root.shown, "" | ".") => "Skill evaluation".to_owned(),
        _ => paths::name_of(&root.path),
    };
    let (mut logs, mut files) = (Vec::new(), Vec::from_iter(summary_file));
    let (mut present, listed_repeats) = (Vec::new(), listed::repeats(&summary));
    let mut contents = Vec::new();
    for (eval, arms) in evals.iter().zip(&arms) {
        let (id, file) = (paths::name_of(&eval.path), tree::file(eval, &[METADATA]));
        let metadata = optional(file.as_ref(), &mut notices);
        files.extend(file);
        let asked = Json::List(["prompt", "files", "assertions"].map(|key| metadata.at(key).clone()).into());
        contents.extend(metadata.at("prompt").as_str().map(|_| (id.clone(), hash(&asked.to_text()))));
        present.push(Present::new(id.clone(), &metadata));
        for arm in arms {
            let cell = LogCell {
                tool: arm.clone(),
                model: model.unwrap_or("unknown").to_owned(),
                is_baseline: baseline == Some(&&**arm),
                fields: fields([("configuration", arm.clone().into()), ("eval_name", owned(metadata.at("eval_name")))]),
                ..LogCell::default()
            };
            notices.extend(strays(&tree::within(eval, arm)));
            for (folder, repeat) in runs(tree::within(eval, arm)) {
                let repeats = listed_repeats.get(arm).map_or(repeat, |listed| repeat.max(*listed));
                logs.push(Log {
                    cells: vec![cell.clone()],
                    repeats,
                    ..run::log(&folder, &task, &id, repeat, &metadata)
                });
            }
        }
    }
    if let Some(first) = logs.first_mut() {
        // An eval that was set up and never run is still planned, and so is one whose folder is gone.
        let absent = listed::absent(&summary, &present);
        first.prompts = present.into_iter().map(|eval| eval.folder).chain(absent).map(|id| (id, None)).collect();
        first.contents.extend(contents);
        first.companions.append(&mut files);
        first.notices.append(&mut notices);
    }
    logs
}

/// A configuration's runs, each with its repeat.
fn runs(arm: Found) -> Vec<(Found, u32)> {
    let numbered = numbered(&arm.path);
    let shift = u32::from(numbered.iter().any(|(_, number)| *number == 0));
    let within = numbered.iter().map(|(name, number)| (tree::within(&arm, name), number.saturating_add(shift)));
    // A grading beside numbered runs is a first run too, and conflicts with another.
    let is_a_run = numbered.is_empty() || tree::file(&arm, &run::GRADING).is_some();
    is_a_run.then(|| (arm.clone(), 1)).into_iter().chain(within).collect()
}

/// Graded runs in folders that give no repeat, such as `run-2-retry`.
fn strays(arm: &Found) -> Vec<Notice<'static>> {
    let known = numbered(&arm.path);
    let others = tree::names(&arm.path, true)
        .into_iter()
        .filter(|name| name != "outputs" && known.iter().all(|(it, _)| it != name));
    let notice = |file: Found| {
        Notice::new(Code::SkippedFile, "a graded run is not read, since its folder is not named `run-N`")
            .remedy("Name it so, or move it out of the evaluation.")
            .at(file.shown, None)
    };
    others.filter_map(|name| tree::file(&tree::within(arm, &name), &run::GRADING)).map(notice).collect()
}
