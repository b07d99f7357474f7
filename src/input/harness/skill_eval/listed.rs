//! What benchmark.json says was run, whether or not its folders are still there.

use std::collections::{BTreeMap, BTreeSet};

use crate::json::{Json, scalar};

/// An eval's folder, and what else benchmark.json may call it.
pub struct Present {
    pub folder: String,
    id: Option<String>,
    name: Option<String>,
}

impl Present {
    pub fn new(folder: String, metadata: &Json<'_>) -> Self {
        Self { folder, id: text(metadata.at("eval_id")), name: text(metadata.at("eval_name")) }
    }

    fn is(&self, listed: &[String]) -> bool {
        let number = self.folder.strip_prefix("eval-").and_then(|rest| rest.split('-').next()?.parse::<u64>().ok());
        let id = self.id.clone().or(number.map(|number| number.to_string()));
        [Some(&self.folder), id.as_ref(), self.name.as_ref()].into_iter().flatten().any(|own| listed.contains(own))
    }
}

fn text(value: &Json<'_>) -> Option<String> {
    scalar::id(value).map(String::from)
}

/// A prompt's id for each eval that is listed and has no folder.
pub fn absent(summary: &Json<'_>, present: &[Present]) -> Vec<String> {
    let mut run: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for entry in summary.at("runs").items() {
        let names = Vec::from_iter(["eval_id", "eval_name"].iter().filter_map(|key| text(entry.at(key))));
        run.extend(names.first().cloned().map(|id| (id, names)));
    }
    let stated = BTreeSet::from_iter(summary.at("metadata.evals_run").items().iter().filter_map(text));
    // The two lists may call one eval differently, so they are not joined.
    let lists: [Vec<_>; 2] = [run.into_values().collect(), stated.into_iter().map(|name| vec![name]).collect()];
    lists.iter().map(|listed| unmatched(listed, present)).max_by_key(Vec::len).unwrap_or_default()
}

/// The file is often written by hand, so a folder that it does not seem to list may be any eval that it does.
/// Only numbers that both sides state rule that out.
fn unmatched(listed: &[Vec<String>], present: &[Present]) -> Vec<String> {
    let is_number = |name: &str| name.parse::<u64>().is_ok();
    let by_number = listed.iter().all(|names| is_number(&names[0]));
    let is_spare = |eval: &&Present| {
        !(listed.iter().any(|names| eval.is(names)) || (by_number && eval.id.as_deref().is_some_and(is_number)))
    };
    let spare = present.iter().filter(is_spare).count();
    let left = listed.iter().filter(|names| !present.iter().any(|eval| eval.is(names))).skip(spare);
    let id = |(at, names): (usize, &Vec<String>)| {
        let own = if is_number(&names[0]) { format!("eval-{}", names[0]) } else { names[0].clone() };
        let is_known = spare == 0 && present.iter().all(|eval| eval.folder != own);
        if is_known { own } else { format!("absent-eval-{}", at + 1) }
    };
    left.enumerate().map(id).collect()
}

/// By configuration: the most runs that one eval had. `runs_per_configuration` is no guide, as the script always writes 3.
pub fn repeats(summary: &Json<'_>) -> BTreeMap<String, u32> {
    let run = |entry: &Json<'_>| {
        let eval = text(entry.at("eval_id").or(entry.at("eval_name")))?;
        Some((text(entry.at("configuration"))?, eval, text(entry.at("run_number"))?))
    };
    let runs = Vec::from_iter(BTreeSet::from_iter(summary.at("runs").items().iter().filter_map(run)));
    let mut most = BTreeMap::new();
    for of_eval in runs.chunk_by(|a, b| (&a.0, &a.1) == (&b.0, &b.1)) {
        let known = most.entry(of_eval[0].0.clone()).or_insert(0);
        *known = (of_eval.len() as u32).max(*known);
    }
    most
}
