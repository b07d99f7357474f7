//! The models and rubrics behind the scores and verdicts that count, as their records name them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::lanewise::{IN_A_JUDGMENT, Lanewise, OF_JUDGING};
use super::observation::Scorer;
use super::pairs::Pairings;
use super::scores::Scoring;
use crate::domain::JUDGE_MODEL;
use crate::error::Result;
use crate::json::{Json, scalar};
use crate::secret::excerpt;
use crate::store::{Column, Keys, Records, Table};

const RUBRIC_KEYS: [&str; 3] = ["rubric_version", "rubric_hash", "judge_prompt_version"];
const MODEL_KEYS: [&str; 4] = [JUDGE_MODEL, "grader_model", "scorer_model", "evaluator_model"];
const NESTED_MODELS: [&str; 4] = ["judge.model", "grader.model", "metadata.judge_model", "metadata.grader_model"];
/// Where a judge's record may name it, other than in `judge`.
const GRADER_KEYS: [&str; 6] = ["judge_name", "grader", "grader_name", "evaluator", "judged_by", "graded_by"];

/// By judge, which may have no name.
#[derive(Default, Serialize, Deserialize)]
pub struct JudgeModels {
    /// Then by its model: the models whose answers it judged.
    pub models: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
    /// Then by the first metric of a record, since each may have a rubric of its own.
    pub rubric_versions: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
    /// By the key that names them: those that shared a prompt. Each kind of prompt may have a grader of its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub graders: BTreeMap<String, BTreeSet<String>>,
    /// By any other key about the judging: its values, if each tool has one and they differ.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lanewise: BTreeMap<String, BTreeSet<String>>,
}

/// The rows of the judgments that count, and of the verdicts.
pub fn counted_rows<'c>(
    grid: &'c Grid,
    scoring: &'c Scoring,
    pairings: &'c Pairings,
) -> (impl Iterator<Item = usize> + 'c, impl Iterator<Item = usize> + 'c) {
    let answers = grid.cells.iter().enumerate().flat_map(|(at, cell)| cell.answers().map(move |(slot, _)| (at, slot)));
    let pairs =
        pairings.sets.iter().enumerate().flat_map(|(at, set)| set.contested(&grid.cells).map(move |it| (at, it)));
    let decided =
        pairs.flat_map(move |(set, slot)| (0..pairings.metrics.len()).flat_map(move |it| pairings.rows(set, it, slot)));
    (answers.flat_map(|(cell, slot)| scoring.judgments_of(cell, slot)).copied(), decided)
}

pub fn gather(grid: &Grid, scoring: &Scoring, pairings: &Pairings, records: &Records) -> Result<JudgeModels> {
    let Records { tables, runs, judgments, verdicts, .. } = records;
    let answers = || grid.cells.iter().enumerate().flat_map(|(at, cell)| cell.answers().map(move |run| (at, run)));
    let is_own = |&(cell, (slot, _)): &(usize, (usize, usize))| {
        grid.cells[cell].scores.iter().any(|it| it[slot].origin().is_some_and(|by| by.scorer != Scorer::Judge))
    };
    let (scored, decided) = counted_rows(grid, scoring, pairings);
    let all = tables.recall("judges' models", &records.all_keys().map(|keys| keys.len), || {
        let mut all = JudgeModels::default();
        add(
            &mut all,
            records,
            Table::Outputs,
            (&runs.keys, &Column::Absent),
            answers().filter(is_own).map(|(_, (_, row))| row),
        )?;
        let scored = scored.filter(|&row| judgments.score.float(row).is_some());
        add(&mut all, records, Table::Rationales, (&judgments.keys, &judgments.metric), scored)?;
        let decided = decided.filter(|&row| verdicts.preference.code(row).is_some());
        add(&mut all, records, Table::Rationales, (&verdicts.keys, &verdicts.metric), decided)?;
        Ok(all)
    });
    // An earlier release's slim tables have no note of this, and must still be read.
    if tables.is_slim() { Ok(all.unwrap_or_default()) } else { all }
}

fn add(
    all: &mut JudgeModels,
    records: &Records,
    table: Table,
    (keys, metrics): (&Keys, &Column),
    rows: impl Iterator<Item = usize>,
) -> Result<()> {
    if !records.tables.has_values(table, "extra")? {
        return Ok(());
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_unstable();
    rows.dedup_by_key(|row| keys.id(*row));
    let ids = Vec::from_iter(rows.iter().map(|&row| keys.id(row)));
    let (mut first_graders, mut lanewise) = (BTreeMap::new(), Lanewise::default());
    let is_a_judgment = std::ptr::eq(keys, &records.judgments.keys);
    records.tables.scan_records(table, ["extra"], &ids, |id, [extra]| {
        let may_name = |extra: &&str| {
            MODEL_KEYS
                .iter()
                .chain(&RUBRIC_KEYS)
                .chain(&GRADER_KEYS)
                .chain(&OF_JUDGING)
                .chain(IN_A_JUDGMENT.iter().filter(|_| is_a_judgment))
                .any(|key| extra.contains(key))
        };
        let Some(extra) = extra.text().filter(may_name).and_then(|extra| Json::parse(extra).ok()) else { return };
        let row = rows[ids.partition_point(|&other| other < id)];
        let [judge, judged] = [&keys.judge, &keys.model].map(|it| it.text(row).unwrap_or_default().to_owned());
        if is_a_judgment || table == Table::Outputs {
            lanewise.note(&extra, is_a_judgment, [keys.tool.text(row).unwrap_or_default(), &judged]);
        }
        if let Some(version) = RUBRIC_KEYS.iter().find_map(|key| scalar::id(extra.at(key))) {
            let metric = metrics.text(row).unwrap_or_default().to_owned();
            all.rubric_versions
                .entry(judge.clone())
                .or_default()
                .entry(metric)
                .or_default()
                .insert(excerpt(&version, 60));
        }
        // A run's is compared as a setting.
        let graders = GRADER_KEYS.iter().filter(|_| table != Table::Outputs);
        for (key, name) in graders.filter_map(|key| Some((*key, scalar::id(extra.at(key))?))) {
            let task = (key, keys.judge.code(row), metrics.code(row), keys.prompt.code(row));
            let first = first_graders.entry(task).or_insert_with(|| name.to_string());
            if *first != name {
                all.graders.entry(key.to_owned()).or_default().extend([excerpt(first, 60), excerpt(&name, 60)]);
            }
        }
        if let Some(own) = MODEL_KEYS
            .iter()
            .chain(&NESTED_MODELS)
            .find_map(|key| extra.at(key).as_str().filter(|name| !name.is_empty()))
        {
            all.models.entry(judge).or_default().entry(excerpt(own, 60)).or_default().insert(judged);
        }
    })?;
    let is_known = |key: &str| [&RUBRIC_KEYS[..], &MODEL_KEYS, &NESTED_MODELS, &GRADER_KEYS].concat().contains(&key);
    all.lanewise.extend(lanewise.differing().into_iter().filter(|(key, _)| !is_known(key)));
    Ok(())
}
