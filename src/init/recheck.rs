//! Tests a config against the records that are there now, as `init` tests its first guesses.
//!
//! The records are seen through the config's mapping, so what it settles is not asked about. Each guess says what the
//! config does as it stands.

use super::layout::Arrangement;
use super::mapping::{Mapping, all_quoted, is_own};
use super::recorded::Recorded;
use super::sample::{Sample, SampledField, distinct, jq_key};
use super::{amounts, copies, identity, mapped, measures, score, unmapped, wide};
use crate::config::{Config, Format, Source};
use crate::domain::{Field, Metric};
use crate::input::{self, Found};
use crate::text::list;

/// Adds its guesses to `asked`. `jq` is the text of the source's filter.
pub fn recheck(config: &Config, source: &Source, jq: &str, asked: &mut Mapping) {
    let files = input::find(config, source).unwrap_or_default();
    let is_plain = [Format::Auto, Format::Json, Format::Jsonl, Format::Csv, Format::Parquet, Format::Workbook];
    let mut paths = [config.dir.join(&source.path)].into_iter().chain(files.first().map(|file| file.path.clone()));
    if files.is_empty() || !is_plain.contains(&source.format) || paths.any(|path| input::recognise(&path).is_some()) {
        return;
    }
    let mut sample = mapped::sample(source, &files);
    if source.per_prompt || jq.contains("$path") || files.iter().any(|file| !file.captures.is_empty()) {
        copies::question(&files, &sample.files, asked);
    }
    let runs = sample.runs();
    if runs.is_empty() || source.key.is_some() {
        return;
    }
    cache_tokens(&sample, asked);
    sample.columns.retain(|column| Field::named(&column.keys[0]).is_some() || !is_read(column, source, jq));
    if !jq.is_empty() {
        further_columns(&files, jq, asked);
    }
    repeats(config, source, &files, (&sample, &runs), asked);
    failures(config, &sample, asked);
    scales(config, &sample, asked);
}

fn own(sample: &Sample, field: Field) -> Option<&SampledField> {
    sample.columns.iter().find(|column| is_own(field, column))
}

fn is_read(column: &SampledField, source: &Source, jq: &str) -> bool {
    let (path, key) = (column.path(), jq_key(&column.keys[column.keys.len() - 1]));
    let ends_there =
        |(at, _): (usize, &str)| !jq[at + key.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let parts = source.shape.combined.iter().flat_map(|combined| &combined.parts);
    source.fields.iter().map(|(_, theirs)| theirs).chain(parts).any(|theirs| *theirs == path)
        || jq.match_indices(&key).any(ends_there)
}

fn cache_tokens(sample: &Sample, asked: &mut Mapping) {
    let parts = amounts::token_parts(sample, &Recorded::default(), &mut Mapping::default());
    let is_used = |part: &&SampledField| part.numbers().is_some_and(|counts| counts.iter().any(|count| *count > 0.0));
    if own(sample, Field::Tokens).is_some_and(|total| amounts::leaves_out_the_cache(sample, total, &parts))
        && parts[2..].iter().any(is_used)
    {
        let guess = format!("`tokens` should leave out {}", all_quoted(&parts[2..]));
        asked.unsure(&[], guess, "To count them, list every part under `tokens` in `fields`.");
    }
}

/// A filter that makes a run of each of some columns knows nothing of one that came since, such as `run4`.
fn further_columns(files: &[Found], jq: &str, asked: &mut Mapping) {
    let (known, further): (Vec<_>, Vec<_>) =
        wide::labels(&Sample::read(files)).into_iter().partition(|(_, label)| jq.contains(label));
    if known.len() > 1 && !further.is_empty() {
        let guess = format!(
            "{} is no further tool, model or repeat",
            list(further.iter().map(|(name, _)| format!("`{name}`")), 6)
        );
        asked.unsure(&[], guess, "If it is, give it a line in `jq` like the others'.");
    }
}

/// Whether what counts as repeats of one run is that.
fn repeats(
    config: &Config,
    source: &Source,
    files: &[Found],
    (sample, runs): (&Sample, &[usize]),
    asked: &mut Mapping,
) {
    let key = [Field::Tool, Field::Model, Field::PromptId].map(|field| own(sample, field));
    let Some(mut key) = key.into_iter().collect::<Option<Vec<_>>>() else { return };
    key.extend(own(sample, Field::Repeat));
    let is_captured = files[0].captures.iter().any(|(target, _)| target.field == Field::Repeat);
    if let Some(names) = own(sample, Field::Repeat).filter(|_| is_captured) {
        identity::question_repeats(
            names,
            source.path.rsplit('/').next().is_some_and(|it| it.contains("{repeat}")),
            asked,
        );
    }
    // Records that nothing tells apart block the build by themselves.
    if !source.per_prompt && distinct(&key, runs) * 100 < runs.len() * 95 {
        return;
    }
    let mut fresh = Mapping::default();
    let layout = Arrangement::new(&config.dir.join(&source.path), files, &[], &config.dir);
    let found = identity::guess(sample, runs, &layout, &mut fresh);
    if fresh.jq.is_empty() && found.prompt.len() == 1 && found.captures.iter().all(Option::is_none) {
        asked.doubts.append(&mut fresh.doubts);
        asked.unconfirmed.append(&mut fresh.unconfirmed);
        return;
    }
    let splits =
        |column: &&SampledField| fresh.considered.contains(&column.keys) && !key.iter().any(|it| it.is(column));
    let splits = Vec::from_iter(sample.columns.iter().filter(splits));
    if !splits.is_empty() {
        let guess = format!("runs that differ in {} are repeats, and count together", all_quoted(&splits));
        asked.unsure(&[], guess, "If they are not, make it part of `tool` or `prompt_id` in `fields`.");
    }
}

fn failures(config: &Config, sample: &Sample, asked: &mut Mapping) {
    let plan = &config.benchmark.plan;
    let score = own(sample, Field::Score).or_else(|| sample.columns.iter().find(|column| column.keys[0] == "scores"));
    let mut fresh = Mapping::default();
    measures::status(sample, score, &mut fresh);
    if plan.timeouts.is_none() {
        measures::scored_timeouts(sample, score, &mut fresh);
    }
    unmapped::name(sample, &mut fresh);
    let fields = fresh.fields.iter().map(|(ours, theirs)| format!("to `fields`: {ours} = {:?}", theirs[0]));
    for line in fields.chain(fresh.failure_rules.iter().map(|rule| format!("to `jq`: {rule}"))) {
        let guess = format!("the source tells which runs failed without adding {line}");
        asked.unsure(&[], guess, "A first `init` would add that.");
    }
    let latency = [Field::LatencyMs, Field::LatencyS].into_iter().find_map(|it| Some((it, own(sample, it)?)));
    let latency = latency.filter(|_| !fresh.has_status && plan.timeout_ms.is_none());
    if let Some((limit, runs)) = latency.and_then(|(field, column)| amounts::time_limit(field, column)) {
        let advice = format!("If that was a time limit, `[plan]` needs `timeout_ms = {}`.", limit * 1000.0);
        asked.unsure(&[], format!("the {runs} that ended just after {limit} s did not time out"), &advice);
    }
    asked.doubts.append(&mut fresh.doubts);
    asked.unconfirmed.append(&mut fresh.unconfirmed);
}

/// `init` starts no scale above 0 and describes none, so any other is the user's own.
fn scales(config: &Config, sample: &Sample, asked: &mut Mapping) {
    let may_be_guessed =
        |it: &&Metric| it.min <= 0.0 && it.allowed.is_none() && it.description.is_none() && it.levels.is_empty();
    let metrics = config.benchmark.metrics.iter().flatten().filter(may_be_guessed);
    let wide = score::wide_scales(&Vec::from_iter(metrics.map(|it| (it.name.clone(), it.min, it.max))));
    if !wide.is_empty() && score::can_fail(sample) {
        asked.unsure(
            &[],
            wide,
            "A failed run counts as the worst score. If the scale is another, correct `[[metrics]]`.",
        );
    }
}
