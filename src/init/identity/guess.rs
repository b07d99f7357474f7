//! Adds fields and parts of the path to a run's key until they tell the runs apart.

use super::arms;
use super::key::Key;
use super::kinds::{
    REPEAT_WORDS, SETTING_VALUES, holds_models, is_counter, is_numbered, is_outcome, may_be_swept, names_models,
    names_repeats,
};
use super::prompt::prompt;
use super::questions::{CHANGE_PATH, examples, place, question_odd_repeats, question_one_model, question_the_prompt};
use crate::domain::Field;
use crate::init::frozen::is_baseline;
use crate::init::layout::Arrangement;
use crate::init::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use crate::init::sample::{LIST_NAME, Sample, SampledField, distinct};
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::{count, list, loose};

/// What may divide the prompts into sets that each number their own.
const PROMPT_SETS: [&str; 11] =
    ["task", "taskname", "dataset", "benchmark", "suite", "subset", "split", "subject", "category", "domain", "turn"];

/// What tells the runs apart.
pub struct Identity<'t> {
    /// The field that each level of the path gives, from the file's name upwards.
    pub captures: Vec<Option<Field>>,
    /// What the prompt's id is made of. It is empty if the path gives it, or nothing does.
    pub prompt: Vec<&'t SampledField>,
    /// With a row for each metric: what names it.
    pub metric: Option<&'t SampledField>,
}

pub fn guess<'t>(sample: &'t Sample, rows: &[usize], layout: &Arrangement, mapping: &mut Mapping) -> Identity<'t> {
    let levels = layout.levels(sample);
    let mut key = Key { rows, columns: Vec::new() };
    let prompt = prompt(sample);
    let [tool, mut model] = [Field::Tool, Field::Model].map(|field| arms::named(sample, rows, prompt, field, mapping));
    key.columns.extend([tool, model, prompt].into_iter().flatten());
    for column in [model, prompt].into_iter().flatten() {
        if let lacking @ 1.. = rows.iter().filter(|row| column.code(**row) == 0).count() {
            mapping.doubts.push(format!(
                "{} is absent from {}. If they are runs, supply it with `set` or `jq`. If not, end `jq` with `select({} != null)`.",
                quoted(column),
                count(lacking, "record"),
                column.jq()
            ));
        }
    }

    let mut captures = vec![None; levels.len()];
    for (depth, level) in levels.iter().enumerate() {
        let found = [(Field::Tool, tool), (Field::Model, model), (Field::PromptId, prompt)];
        let is_free = |field: &Field| {
            !captures.contains(&Some(*field)) && !found.iter().any(|(it, column)| it == field && column.is_some())
        };
        if let Some(field) = layout.stated(depth).filter(is_free) {
            captures[depth] = Some(field);
            mapping.guesses.push((field.name(), "the folder's name".to_owned()));
            key.columns.push(level);
        }
    }
    let files = SampledField::of(Vec::new(), sample.files.iter().map(usize::to_string));
    // With a file for each run, the path may name its prompt.
    let widest = levels.iter().enumerate().filter(|(depth, _)| captures[*depth].is_none());
    let widest = widest.max_by_key(|(_, level)| level.values.len()).filter(|(_, level)| level.values.len() > 1);
    let lacks_prompt = prompt.is_none() && !captures.contains(&Some(Field::PromptId));
    if let Some((depth, level)) = widest.filter(|_| lacks_prompt && files.values.len() == rows.len()) {
        captures[depth] = Some(Field::PromptId);
        mapping.guesses.push(("prompt_id", place(depth).to_owned()));
        mapping.unsure(&[], format!("{} ({}) is the prompt", place(depth), examples(level)), CHANGE_PATH);
        key.columns.push(level);
    }
    let has_prompt = prompt.is_some() || captures.contains(&Some(Field::PromptId));

    let metrics = named(sample, &["metric", "metricname", "metricidentifier", "criterion", "evaluator", "dimension"]);
    let metric = metrics.into_iter().find(|column| has_prompt && key.is_split_by(column));
    key.columns.extend(metric);
    let mut prompt_parts = Vec::from_iter(prompt);
    if let Some(id) = prompt {
        for set in named(sample, &PROMPT_SETS) {
            if set.filled() >= rows.len() && !key.is_enough() && key.is_split_by(set) {
                let guess = format!("the same {} is another prompt in each {}", quoted(id), quoted(set));
                mapping.unsure(&[set], guess, "If it is what you compare, map it to `tool` in `fields`.");
                prompt_parts.insert(if set.name() == "turn" { prompt_parts.len() } else { 0 }, set);
                key.columns.push(set);
            }
        }
    }
    let usable = |column: &&SampledField| {
        is_own(Field::Repeat, column) || (column.values.len() * 2 <= rows.len() && key.is_split_by(column))
    };
    let mut repeat = candidates(sample, Field::Repeat).into_iter().find(usable);
    let lists = named(sample, &[&loose(LIST_NAME)]);
    repeat = repeat.or(lists.into_iter().find(|column| names_repeats(column.values.iter())));
    let mut unrepeated = Key { rows, columns: key.columns.clone() };
    // A label that is new in every file would hide what else differs between the files.
    key.columns.extend(repeat.filter(|column| is_counter(column)));

    let mut parts: Vec<(String, String)> = tool.iter().map(|column| (quoted(column), column.jq())).collect();
    let mut sole = tool;
    // What one launch of the harness wrote, as far as that can be told.
    let launch: Vec<&SampledField> = [Some(&files), repeat].into_iter().flatten().collect();
    let launches = distinct(&launch, rows);
    // With a file for each run every field looks like a setting, so a folder that names models goes first.
    let of_models = |depth: &usize| {
        let level = &levels[*depth];
        let splits = key.is_split_by(level) || (!is_numbered(level) && unrepeated.is_split_by(level));
        captures[*depth].is_none() && names_models(level.values.iter()) && splits
    };
    let lacks_model = model.is_none() && !captures.contains(&Some(Field::Model));
    if let Some(depth) = (1..levels.len()).rev().find(of_models).filter(|_| lacks_model && launches == rows.len()) {
        captures[depth] = Some(Field::Model);
        mapping.guesses.push(("model", place(depth).to_owned()));
        key.columns.push(&levels[depth]);
        unrepeated.columns.push(&levels[depth]);
    }
    // What the tool is made of.
    let mut arm = Vec::from_iter(tool);
    let captured_prompt = levels.iter().zip(&captures).filter(|(_, it)| **it == Some(Field::PromptId));
    let asked = Vec::from_iter(captured_prompt.map(|(level, _)| level).chain(prompt_parts.iter().copied()));
    let goes_with_launch = |column: &SampledField| distinct(&[&launch[..], &[column]].concat(), rows) == launches;
    let is_setting = |column: &SampledField| distinct(&[column], rows) < launches && goes_with_launch(column);
    // Where only some models were run twice, their properties differ by chance. A label that tells all apart goes first.
    let has_variants = model.is_some() && launches < rows.len() && key.runs() * 2 > rows.len();
    let mut columns = Vec::from_iter(&sample.columns);
    columns.sort_by_cached_key(|it| {
        !(has_variants && it.numbers().is_none() && is_setting(it) && key.runs_with(it) == rows.len())
    });
    let mut outcomes = Vec::new();
    for column in columns {
        let values = distinct(&[column], rows);
        let is_repeat = repeat.is_some_and(|repeat| std::ptr::eq(repeat, column));
        if !has_prompt || is_repeat || !(2..=SETTING_VALUES).contains(&values) || is_outcome(sample, column) {
            continue;
        }
        let is_setting = is_setting(column);
        if key.is_enough() {
            // A sweep gives each launch a value of its own, as a seed does.
            let is_swept = || launches < rows.len() && goes_with_launch(column) && may_be_swept(column);
            if (is_setting || is_swept()) && unrepeated.is_split_by(column) {
                let guess = format!("{} differs between repeats, which still count together", quoted(column));
                mapping.unsure(&[column], guess, "If it is what you compare, make it part of the tool.");
            }
            continue;
        }
        let labelled = Key { rows, columns: key.columns.iter().copied().chain(repeat).collect() };
        // One that some records lack may have been added later, so it must tell every run apart.
        let needed = if column.filled() >= rows.len() { 95 } else { 100 };
        let completes = !labelled.is_enough()
            && labelled.runs_with(column) * 100 >= rows.len() * needed
            && rows.len() >= 2 * values;
        // Every prompt is asked under each of its values.
        let crosses = values * labelled.runs() == labelled.runs_with(column) && !labelled.is_enough();
        if !(completes || crosses || (is_setting && key.is_split_by(column))) {
            continue;
        }
        // Every prompt is asked under a setting. A count or flag that leaves the grid ragged says how a run went.
        let is_of_a_run = column.numbers().is_some() && (!is_setting || launches == rows.len());
        if is_of_a_run && key.coverage_with(column, &asked) < if completes { 0.5 } else { 0.9 } {
            outcomes.push(column);
            continue;
        }
        unrepeated.columns.push(column);
        key.columns.push(column);
        if repeat.is_none() && is_counter(column) {
            repeat = Some(column);
            continue;
        }
        let lacks_model = model.is_none() && !captures.contains(&Some(Field::Model));
        if lacks_model && column.filled() >= rows.len() && holds_models(column) {
            mapping.unsure(&[], format!("{} is the model", quoted(column)), "If it is not, change `fields`.");
            model = Some(column);
            continue;
        }
        arm.push(column);
        if !column.values.iter().any(|name| is_baseline(name)) {
            let guess = format!("runs that differ in {} are of different tools", quoted(column));
            mapping.unsure(
                &[],
                guess,
                "If they are repeats of one tool, or other prompts, map it to `repeat` or add it to `prompt_id`.",
            );
        }
        mapping.considered.insert(column.keys.clone());
        let label = Json::from(format!("{}=", column.keys.last().map_or("", String::as_str))).to_text();
        sole = parts.is_empty().then_some(column).filter(|column| {
            column.numbers().is_none()
                && rows.iter().all(|&row| column.value(row).is_some_and(|value| !value.starts_with('[')))
        });
        parts.push((
            quoted(column),
            match column.numbers() {
                Some(_) => format!("({} | select(. != null) | {label} + tostring)", column.jq()),
                None => column.jq(),
            },
        ));
    }

    outcomes.retain(|column| key.is_split_by(column));
    if !outcomes.is_empty() {
        let guess = format!("runs that differ in {} are repeats, and count together", all_quoted(&outcomes));
        mapping.unsure(&[], guess, "If it is what you compare, make it part of the tool.");
    }

    for (depth, level) in levels.iter().enumerate().rev() {
        if !has_prompt || captures[depth].is_some() {
            continue;
        }
        let free = |field: Field| !captures.contains(&Some(field));
        let numbered = is_numbered(level);
        let (lacks_tool, lacks_model) = (parts.is_empty() && free(Field::Tool), model.is_none() && free(Field::Model));
        if key.is_enough() || !key.is_split_by(level) || (numbered && repeat.is_some_and(|repeat| !is_counter(repeat)))
        {
            continue;
        }
        let names_models = names_models(level.values.iter());
        let repeats = repeat.is_none() && free(Field::Repeat);
        captures[depth] = match () {
            _ if lacks_model && names_models => Some(Field::Model),
            _ if repeats && numbered => Some(Field::Repeat),
            _ if lacks_tool => Some(Field::Tool),
            _ if lacks_model => Some(Field::Model),
            _ if repeats && depth == 0 => Some(Field::Repeat),
            _ => None,
        };
        let (place, examples) = (place(depth), examples(level));
        match captures[depth] {
            Some(field) => {
                mapping.guesses.push((field.name(), place.to_owned()));
                let says_so = match field {
                    Field::Model => names_models,
                    Field::Repeat => names_repeats(level.values.iter()),
                    _ => level.values.iter().any(|name| is_baseline(name)),
                };
                if !says_so {
                    mapping.unsure(&[], format!("{place} ({examples}) is the {}", field.name()), CHANGE_PATH);
                }
            }
            None if parts.is_empty() => continue,
            None => {
                let guess = format!("runs that differ in {place} ({examples}) are of different tools");
                mapping.unsure(&[], guess, "If they are repeats, take it out of `jq`.");
                parts.push((place.to_owned(), format!("($path | split(\"/\") | .[-{}])", depth + 1)));
                sole = None;
            }
        }
        arm.extend(captures[depth].is_none().then_some(level));
        key.columns.push(level);
    }
    if has_prompt && model.is_none() && !captures.contains(&Some(Field::Model)) {
        let captured = |field| levels.iter().zip(&captures).filter(move |(_, it)| **it == field).map(|(it, _)| it);
        arm.extend(captured(Some(Field::Tool)));
        let repeat = repeat.or(captured(Some(Field::Repeat)).next());
        question_one_model(sample, &Key { rows, columns: arm }, [prompt, repeat], captured(None), mapping);
    }

    let lacks_tool = parts.is_empty() && !captures.contains(&Some(Field::Tool));
    if let Some(column) = prompt.filter(|_| lacks_tool).and_then(|id| arms::with_a_baseline(sample, rows, id)) {
        let guess = format!("{} is the tool, though no two of its values share a prompt", quoted(column));
        let advice = "If it is, map `prompt_id` to a field that the tools share. If not, take `tool` out of `fields` and put it in `set`. Then run `bench-report init --freeze`.";
        mapping.unsure(&[], guess, advice);
        sole = Some(column);
    }
    if let Some(column) = sole {
        mapping.take(Field::Tool, column);
    } else if !parts.is_empty() {
        let (names, filters): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let joined = format!("[{}] | flatten | map(select(. != null) | tostring) | join(\" + \")", filters.join(", "));
        mapping.jq.push(format!(".tool = ({joined} | if . == \"\" then \"default\" else . end)"));
        mapping.guess(Field::Tool, &Vec::from_iter(tool), list(names, 5));
    } else if !captures.contains(&Some(Field::Tool)) {
        mapping.set.push((Field::Tool, "default"));
        mapping.doubts.push(
            "No field names the tool, so all runs count as one tool. Name it in `set`, or map it in `fields`.".into(),
        );
    }
    match model {
        Some(column) => mapping.take(Field::Model, column),
        None if captures.contains(&Some(Field::Model)) => {}
        None => {
            mapping.set.push((Field::Model, "unknown"));
            mapping.doubts.push(
                "No field names the model, so all runs count as one model. Name it in `set`, or map it in `fields`."
                    .into(),
            );
        }
    }
    match prompt_parts[..] {
        [] => {}
        [column] => mapping.take(Field::PromptId, column),
        _ => {
            mapping.fields.push(("prompt_id".to_owned(), prompt_parts.iter().map(|part| part.path()).collect()));
            mapping.guess(Field::PromptId, &prompt_parts, all_quoted(&prompt_parts));
        }
    }
    if let Some(id) = prompt.filter(|id| !is_own(Field::PromptId, id)) {
        question_the_prompt(sample, id, &key, mapping);
    }
    if let Some(column) = repeat.filter(|column| !is_own(Field::Repeat, column)) {
        let name = column.name();
        let says_so = REPEAT_WORDS.iter().any(|word| name.starts_with(word)) && (is_counter(column) || name == "seed");
        if !says_so && !names_repeats(column.values.iter()) {
            let guess = format!("runs that differ in {} are repeats, and count together", quoted(column));
            let advice = "If it is a setting or a version, make it part of the tool. If they are retries, take `repeat` out of `fields` and add `retries = \"replace-failed\"`.";
            mapping.unsure(&[column], guess, advice);
        }
    }
    repeat.iter().for_each(|column| question_odd_repeats(column, mapping));
    repeat.iter().for_each(|column| mapping.take(Field::Repeat, column));
    let from_one = |column: &SampledField| is_counter(column) && !column.values.iter().any(|value| value == "0");
    let named = levels.iter().zip(&captures).filter(|(_, it)| matches!(it, Some(Field::Tool | Field::Model)));
    let cell = Vec::from_iter(named.map(|(level, _)| level).chain(tool).chain(model));
    // As when one model has runs 1 to 10, and the next 11 to 20.
    let counts_on = |column: &SampledField| {
        !is_own(Field::Repeat, column) && cell.iter().any(|it| it.values.len() > 1 && it.follows(&[column], rows))
    };
    if captures.contains(&Some(Field::Repeat)) || repeat.is_some_and(|column| !from_one(column) || counts_on(column)) {
        let captured = levels.iter().zip(&captures).find(|(_, it)| **it == Some(Field::Repeat));
        let label = captured.map(|(level, _)| level).or(repeat);
        // As run ids are. Numbered through a cell, each would be a repeat that the other prompts lack.
        let is_of_one_prompt = |label| distinct(&asked, rows) > 1 && asked.iter().all(|it| it.follows(&[label], rows));
        let numbering = if label.is_some_and(is_of_one_prompt) { "per-prompt".into() } else { true.into() };
        mapping.keys.push(("number_repeats", numbering));
    }
    key.columns.extend(repeat);
    let is_numbered = repeat.is_some() || captures.contains(&Some(Field::Repeat));
    if has_prompt && !is_numbered && metric.is_none() && key.is_even() {
        mapping.keys.push(("number_repeats", "per-prompt".into()));
        let guess = format!("the {} records of each tool, model and prompt are repeats", rows.len() / key.runs());
        mapping.unsure(
            &[],
            guess,
            "If something else tells them apart, map it in `fields` and remove `number_repeats`.",
        );
    } else if has_prompt && !key.is_enough() {
        mapping.doubts.push(format!(
            "Nothing was found that tells {} from others of the same tool, model and prompt. In `fields`, map `repeat`, or list in `prompt_id` all that makes a prompt. If they are retries, add `retries = \"replace-failed\"`.",
            count(rows.len() - key.runs(), "record")
        ));
    }
    if !has_prompt {
        let seen = list(sample.columns.iter().map(|column| format!("`{}`", excerpt(&column.path(), 50))), 30);
        let doubt = format!(
            "No field looks like the prompt's id. Add `prompt_id = \"...\"` to `fields`; the fields seen are {seen}."
        );
        mapping.doubt(&Vec::from_iter(sample.columns.iter().take(30)), doubt);
    }
    Identity { captures, prompt: prompt_parts, metric }
}
