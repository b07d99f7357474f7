//! Holds the versions, ids, question and date that a judge's record states against its run's.

use foldhash::{HashMap, HashSet};

use super::judged_run::{Copied, IDS, JudgedRun, Mismatch, each_unread};
use super::locate::Context;
use crate::domain::Field;
use crate::error::Result;
use crate::json::time::{self, Time};
use crate::json::{Json, scalar};
use crate::store::{Keys, Runs, Table};
use crate::text::unwrapped;

/// Names for when a record was written, or when anything else was.
const VAGUE_DATES: [&str; 2] = ["timestamp", "created_at"];

/// What lies among a record's long text.
#[derive(Default)]
struct Stated {
    question: Option<String>,
    date: Option<Time>,
    ids: Vec<(Copied, String)>,
}

impl Stated {
    /// `side` is that of a verdict.
    fn new(question: Option<&str>, extra: &Json<'_>, side: Option<usize>) -> Self {
        let id = |(at, key)| Some((Copied::Id(at), scalar::id(of_side(extra, key, side))?.into_owned()));
        Self {
            question: question.map(unwrapped),
            date: VAGUE_DATES.iter().find_map(|key| time::parse(extra.get(key)?)),
            ids: IDS.into_iter().enumerate().filter_map(id).collect(),
        }
    }
}

/// A verdict has such a field for each side, as `run_id_a`.
fn of_side<'j>(extra: &'j Json<'j>, key: &str, side: Option<usize>) -> &'j Json<'j> {
    extra.at(&format!("{key}{}", side.map_or("", |side| ["_a", "_b"][side])))
}

/// One field of a judge's record, and its run's.
struct Pair<'a> {
    subject: usize,
    field: Copied,
    stated: String,
    own: &'a str,
}

/// By the subject's place.
pub fn compare(context: &Context<'_>, subjects: &[JudgedRun<'_>]) -> Result<Vec<(usize, Mismatch)>> {
    let (runs, mut found, mut pairs) = (&context.records.runs, Vec::new(), Vec::new());
    let mut of_judges = Vec::from_iter(subjects.iter().map(|_| Stated::default()));
    each_unread(context, subjects, &mut |subject, extra| {
        let it = &subjects[subject];
        let text = |field: Copied| extra.at(field.name()).as_str().filter(|text| !text.trim().is_empty());
        if it.is_packet {
            return;
        }
        let sides = |field: Copied| of_side(extra, field.name(), it.side).as_str().filter(|it| !it.trim().is_empty());
        let tool_versions = sides(Copied::ToolVersion).zip(it.tool_version);
        if tool_versions.is_some_and(|(stated, own)| bare(stated) != bare(own)) {
            found.push((subject, Mismatch::Outdated(Copied::ToolVersion)));
        }
        let snapshots = scalar::id(of_side(extra, Copied::SnapshotVersion.name(), it.side))
            .zip(runs.field(Field::SnapshotVersion).text(it.run));
        if snapshots.is_some_and(|(stated, own)| bare(&stated) != bare(own)) {
            found.push((subject, Mismatch::Unlike(Copied::SnapshotVersion)));
        }
        // `model_a` may as well be a name for the tool.
        let is_another = |model: &str| {
            Some(model) != it.keys.model.text(it.row)
                && context.plan.models.iter().any(|planned| planned.id == model)
                && context.plan.tools.iter().all(|tool| tool.id != model)
        };
        if it.side.and(sides(Copied::Model)).is_some_and(is_another) {
            found.push((subject, Mismatch::Outdated(Copied::Model)));
        }
        let stated = sides(Copied::ModelVersion)
            .or(text(Copied::ModelVersion))
            .filter(|stated| Some(*stated) != it.judge_version);
        if let Some((stated, own)) = stated.zip(it.model_version) {
            pairs.push(Pair { subject, field: Copied::ModelVersion, stated: bare(stated).to_owned(), own: bare(own) });
        }
        of_judges[subject] = Stated::new(text(Copied::PromptText), extra, it.side);
    })?;
    let judged = |at: usize| when_judged(subjects[at].keys, subjects[at].row).or(of_judges[at].date);
    let needs_run = |&at: &usize| {
        of_judges[at].question.is_some()
            || !of_judges[at].ids.is_empty()
            || (judged(at).is_some() && when_made(runs, subjects[at].run).is_none())
    };
    let mut of_runs = unread_of_runs(context, (0..subjects.len()).filter(needs_run).map(|at| subjects[at].run))?;
    for it in subjects {
        if let Some((run, planned)) = of_runs.get_mut(&runs.keys.id(it.run)).zip(it.prompt_text) {
            run.question = Some(unwrapped(planned));
        }
    }
    let mut runs_with = HashMap::<_, usize>::default();
    of_runs.values().flat_map(|run| &run.ids).for_each(|id| *runs_with.entry(id).or_default() += 1);
    for (subject, it) in subjects.iter().enumerate().filter(|(_, it)| !it.is_packet) {
        let of_run = of_runs.get(&runs.keys.id(it.run));
        let made = when_made(runs, it.run).or(of_run.and_then(|run| run.date));
        // Two dates that are read as such are compared where the judgment is counted.
        let is_vague = when_judged(it.keys, it.row).and(when_made(runs, it.run)).is_none();
        if is_vague && judged(subject).zip(made).is_some_and(|(judged, made)| predates(judged, made)) {
            found.push((subject, Mismatch::Date));
        }
        if let Some((stated, own)) =
            of_judges[subject].question.clone().zip(of_run.and_then(|run| run.question.as_deref()))
        {
            pairs.push(Pair { subject, field: Copied::PromptText, stated, own });
        }
        // A judge may have batches and a counter of its own, so a shared id or a number says nothing.
        for (field, own) in
            of_run.iter().flat_map(|run| &run.ids).filter(|id| runs_with[id] == 1 && id.1.parse::<u32>().is_err())
        {
            let stated = of_judges[subject].ids.iter().find(|(stated, _)| stated == field);
            pairs.extend(stated.map(|(_, stated)| Pair { subject, field: *field, stated: stated.clone(), own }));
        }
    }
    found.extend(unlike(subjects, &pairs));
    Ok(found)
}

/// A source that gives some runs' very values copies that field from the runs. Another may mean the judge's own.
fn unlike(subjects: &[JudgedRun<'_>], pairs: &[Pair<'_>]) -> Vec<(usize, Mismatch)> {
    let group = |pair: &Pair<'_>| {
        let JudgedRun { keys, row, .. } = subjects[pair.subject];
        (keys.source(row), keys.judge.text(row), keys.model.text(row), pair.field)
    };
    let mut longest_copy = HashMap::default();
    for pair in pairs.iter().filter(|pair| pair.stated == pair.own) {
        let (chars, bytes) = longest_copy.entry(group(pair)).or_insert((0, 0));
        (*chars, *bytes) = (pair.own.chars().count().max(*chars), pair.own.len().max(*bytes));
    }
    let (mut runs, mut shared) = (HashMap::default(), HashSet::default());
    for pair in pairs.iter().filter(|pair| pair.field.name() == "run_id") {
        if *runs.entry(&pair.stated).or_insert(pair.own) != pair.own {
            shared.insert(&pair.stated);
        }
    }
    let mismatch = |pair @ Pair { field, stated, own, .. }: &Pair<'_>| {
        let (copied, letters) =
            (longest_copy.get(&group(pair)), |text: &str| text.replace(|c: char| !c.is_alphabetic(), ""));
        let is_wrong = match (field, copied) {
            _ if stated == own => return None,
            (Copied::PromptText, _) => is_another_question(stated, own, copied.copied())?,
            (_, Some(_)) => true,
            // It names the model under test, and not the judge's.
            (Copied::ModelVersion, None) if !letters(own).is_empty() && letters(stated) == letters(own) => false,
            // A judge may have a trace and a response of its own, but the answer is the run's.
            (Copied::Id(_), None) if field.name().starts_with("answer") || field.name().starts_with("output") => false,
            // A run of the judge's own would be a batch, or be named in another way.
            (Copied::Id(_), None)
                if runs.contains_key(stated) && !shared.contains(stated) && stated.len() == own.len() =>
            {
                false
            }
            (_, None) => return None,
        };
        Some(if is_wrong { Mismatch::Outdated(*field) } else { Mismatch::Unlike(*field) })
    };
    pairs.iter().filter_map(|pair| Some((pair.subject, mismatch(pair)?))).collect()
}

/// `None` if it is the same question, and false if that is in doubt. `whole` is the longest that its source gives
/// exactly, in characters and in bytes.
fn is_another_question(stated: &str, own: &str, whole: Option<(usize, usize)>) -> Option<bool> {
    let opening = stated.trim_end_matches(" [truncated]").trim_end_matches("[...]").trim_end_matches("...");
    let opening = opening.trim_end_matches(['…', char::REPLACEMENT_CHARACTER]);
    if own.starts_with(opening.trim_end()) {
        // A text that is cut short says so, or is no shorter than one that is whole. A cut by bytes may lose three.
        let is_shorter = |(chars, bytes)| stated.chars().count() < chars && stated.len() + 3 < bytes;
        (opening == stated && whole.is_some_and(is_shorter)).then_some(false)
    } else if stated.contains(own) {
        // The judge's own prompt holds the question.
        whole.map(|_| false)
    } else {
        Some(whole.is_some())
    }
}

/// By their ids.
fn unread_of_runs(context: &Context<'_>, rows: impl Iterator<Item = usize>) -> Result<HashMap<i64, Stated>> {
    let (mut ids, mut all) = (Vec::from_iter(rows.map(|row| context.records.runs.keys.id(row))), HashMap::default());
    ids.sort_unstable();
    ids.dedup();
    context.records.tables.scan_records(Table::Outputs, ["prompt_text", "extra"], &ids, |id, [question, extra]| {
        let extra = extra.text().and_then(|text| Json::parse(text).ok()).unwrap_or_default();
        all.insert(id, Stated::new(question.text(), &extra, None));
    })?;
    Ok(all)
}

fn bare(version: &str) -> &str {
    version.trim_start_matches('v')
}

pub fn when_judged(keys: &Keys, row: usize) -> Option<Time> {
    Some(Time { micros: keys.judged_at.int(row)?, zoned: keys.zoneless.flag(row) != Some(true) })
}

pub fn when_made(runs: &Runs, row: usize) -> Option<Time> {
    let micros = runs.field(Field::StartedAt).int(row).or(runs.field(Field::CompletedAt).int(row))?;
    Some(Time { micros, zoned: runs.zoneless.flag(row) != Some(true) })
}

/// By more than two clocks, zones or roundings could explain.
pub fn predates(time: Time, other: Time) -> bool {
    const MINUTE: i64 = 60_000_000;
    const DAY: i64 = 24 * 60 * MINUTE;
    let bare_date = if time.micros % DAY == 0 { DAY } else { 0 };
    let unknown_zone = if time.zoned == other.zoned { 0 } else { 14 * 60 * MINUTE };
    time.micros + MINUTE + bare_date + unknown_zone < other.micros
}
