//! Finds records that each hold several runs side by side, as in `{"id": 1, "mcp": {...}, "baseline": {...}}`.

use super::frozen::is_baseline;
use super::identity::{names_models, names_repeats};
use super::mapping::Mapping;
use super::sample::{Part, Sample, SampledField, jq_path, jq_text};
use super::score;
use crate::domain::Field;
use crate::text::list;

/// What a run has and a metric does not.
const OF_A_RUN: [&str; 8] = ["token", "latency", "duration", "cost", "output", "response", "answer", "elapsed"];

/// The sample with a row for each run, if the filter that gives those is added to `mapping`.
pub fn unfold(sample: &Sample, mapping: &mut Mapping) -> Option<Sample> {
    let (parts, objects, gone) = nested(sample).or_else(|| flat(sample))?;
    let names = || parts.iter().map(|part| &part.name);
    let field = field_of(&parts);
    // Where the records already differ in that, the parts are something else.
    if super::mapping::candidates(sample, field).iter().any(|it| it.keys.len() == 1 && it.values.len() > 1) {
        return None;
    }
    let run = |(name, object): (&String, String)| format!("{object} + {}", label(field, name));
    let runs: Vec<String> = names().zip(objects).map(run).collect();
    let gone: Vec<String> = gone.iter().map(|path| format!("del({path})")).collect();
    mapping.jq.push(format!("({}) + (\n  {})", gone.join(" | "), runs.join(",\n  ")));
    let shown = list(names().map(|name| format!("`{name}`")), 8);
    // Beside two columns, a third may as well be their mean, or the prompt's difficulty.
    let are_bare = parts.iter().any(|part| matches!(part.columns[..], [(column, _)] if column.keys.len() == 1));
    if field != Field::Repeat && (!names().any(|name| is_baseline(name)) || (are_bare && parts.len() > 2)) {
        mapping.unsure(&[], format!("{shown} are {}s", field.name()), "If they are something else, change `jq`.");
    }
    mapping.guesses.push(("runs", format!("one under each of {shown}")));
    Some(sample.unfold(field, &parts))
}

/// The name of each run that a record holds, with the words that [`unfold`]'s filter has for it.
pub fn labels(sample: &Sample) -> Vec<(String, String)> {
    let Some((parts, ..)) = nested(sample).or_else(|| flat(sample)) else { return Vec::new() };
    parts.iter().map(|part| (part.name.clone(), label(field_of(&parts), &part.name))).collect()
}

fn label(field: Field, name: &str) -> String {
    format!("{{{}: {}}}", field.name(), jq_text(name))
}

/// What the parts differ in.
fn field_of(parts: &[Part<'_>]) -> Field {
    let names = || parts.iter().map(|part| &part.name);
    match () {
        _ if names_repeats(names()) => Field::Repeat,
        _ if names_models(names()) => Field::Model,
        _ => Field::Tool,
    }
}

/// The parts, the filter that gives each as an object, and the paths that they are taken from.
type Parts<'t> = (Vec<Part<'t>>, Vec<String>, Vec<String>);

/// Sibling objects that have a score under the same key.
fn nested(sample: &Sample) -> Option<Parts<'_>> {
    let scores = || sample.columns.iter().filter(|column| column.of_record && score::is_named_so(column));
    let siblings = |first: &SampledField, depth: usize| {
        let is_like = |other: &&SampledField| {
            other.keys.len() == first.keys.len()
                && other.keys[..depth] == first.keys[..depth]
                && other.keys[depth + 1..] == first.keys[depth + 1..]
        };
        let paths: Vec<&[String]> = scores().filter(is_like).map(|column| &column.keys[..=depth]).collect();
        let part = |path: &&[String]| Part {
            name: path[depth].clone(),
            columns: (sample.columns.iter().filter(|it| it.keys.len() > path.len() && it.keys.starts_with(path)))
                .map(|column| (column, column.keys[depth + 1..].to_vec()))
                .collect(),
        };
        let parts: Vec<Part<'_>> = paths.iter().map(part).collect();
        let names = || parts.iter().map(|part| &part.name);
        let is_run = |part: &Part<'_>| {
            part.columns.iter().any(|(_, keys)| OF_A_RUN.iter().any(|word| keys.concat().to_lowercase().contains(word)))
        };
        let are_runs = parts.iter().all(is_run)
            || names().any(|name| is_baseline(name))
            || names_models(names())
            || names_repeats(names());
        let paths: Vec<String> = paths.iter().map(|path| jq_path(path)).collect();
        (parts.len() > 1 && are_runs && first.keys[0] != "scores").then(|| (parts, paths.clone(), paths))
    };
    scores().find_map(|first| (0..first.keys.len() - 1).find_map(|depth| siblings(first, depth)))
}

/// Columns such as `baseline_score` and `mcp_score`, `score_baseline` and `score_mcp`, or `Baseline` and `MCP`.
fn flat(sample: &Sample) -> Option<Parts<'_>> {
    let columns = || sample.columns.iter().filter(|column| column.of_record && column.keys.len() == 1);
    let parts = [false, true].into_iter().find_map(|name_is_last| {
        let splits = |key: &'_ str| -> Vec<(String, String)> {
            let halves = key.match_indices(['_', '.', ' ']).map(|(at, _)| (&key[..at], &key[at + 1..]));
            halves.map(|(a, b)| if name_is_last { (b.into(), a.into()) } else { (a.into(), b.into()) }).collect()
        };
        let scores = || columns().filter(|it| score::is_named_so(it)).flat_map(|it| splits(&it.keys[0]));
        let (_, field) = scores().find(|(name, _)| is_baseline(name))?;
        let part = |(name, _): (String, String)| {
            let own = |column: &SampledField| splits(&column.keys[0]).into_iter().find(|(it, _)| *it == name);
            let columns = columns().filter_map(|column| Some((column, vec![own(column)?.1]))).collect();
            Part { name, columns }
        };
        Some(Vec::from_iter(scores().filter(|(_, it)| *it == field).map(part)))
    });
    let parts = parts.or_else(|| {
        let bare = || columns().filter(|it| it.numbers().is_some() && Field::named(&it.keys[0]).is_none());
        let is_id = |column: &SampledField| super::identity::prompt(sample).is_some_and(|id| id.is(column));
        let is_score = |column: &&SampledField| {
            !is_id(column) && !column.mentions(&OF_A_RUN) && !column.mentions(&["run", "trial"])
        };
        let part =
            |column| Part { name: SampledField::path(column), columns: vec![(column, vec!["score".to_owned()])] };
        let are_named = bare().any(|it| is_baseline(&it.keys[0])) || bare().any(|it| names_models(it.keys.iter()));
        let fits = are_named && !sample.columns.iter().any(score::is_named_so);
        fits.then(|| bare().filter(is_score).map(part).collect())
    });
    let parts = parts.filter(|parts| parts.len() > 1)?;
    let object = |part: &Part<'_>| {
        let entries = part.columns.iter().map(|(column, keys)| format!("{}: {}", jq_text(&keys[0]), column.jq()));
        format!("{{{}}}", Vec::from_iter(entries).join(", "))
    };
    let objects = parts.iter().map(object).collect();
    let gone = parts.iter().flat_map(|part| &part.columns).map(|(column, _)| column.jq()).collect();
    Some((parts, objects, gone))
}
