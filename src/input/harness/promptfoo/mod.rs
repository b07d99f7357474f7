//! promptfoo's JSON output, versions 2 and 3, and its JSON Lines.

mod cases;
mod exceptions;
mod grading;
mod lines;
mod notes;
mod providers;
mod row;
mod settings;
mod tool_calls;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::interface::{Harness, Opened};
use super::log::{Body, Habits, Log, LogCell, LogRun, RetryChain, StandIn, Visit};
use super::values::{LineFinder, fields, hash, owned, plain, screen_settings, whole};
use crate::config::Format;
use crate::container::read_text;
use crate::domain::Metric;
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::input::Found;
use crate::input::head::Head;
use crate::json::Json;
use crate::text::{count, grouped};
use cases::Cases;
use grading::Grade;
use row::Ending;

struct Results {
    path: PathBuf,
    bytes: usize,
    is_lines: bool,
    columns: usize,
    /// The columns in which some row has a call, so that a row with none made none.
    calling: BTreeSet<usize>,
    places: BTreeMap<usize, (usize, u32)>,
    ids: Vec<String>,
}

impl Body for Results {
    fn parts(&self) -> Vec<usize> {
        vec![self.bytes]
    }

    fn read(&self, _: usize, visit: Visit<'_>) -> Result<(), ReadError> {
        let text = read_text(&self.path)?;
        let (file, mut lines, mut outcome) = (parse(&text, self.is_lines)?, LineFinder::new(&text), Ok(()));
        for (row, index) in row::all(results(&file)).iter().zip(1..) {
            let line = lines.of(row);
            let cell = whole(row.at("promptIdx")).filter(|column| *column < self.columns);
            let place = cell.zip(whole(row.at("testIdx")).and_then(|test| self.places.get(&test)));
            if place.is_none() {
                outcome =
                    outcome.and(Err(ReadError::new("a row's `testIdx` or `promptIdx` is absent or wrong", Some(line))));
            }
            let run = place.filter(|_| row::ending(row) != Ending::Stopped).map(|(cell, &(case, repeat))| LogRun {
                cell,
                index,
                repeat,
                fields: row::record(row, &self.ids[case], self.calling.contains(&cell)),
            });
            visit(row, line, run);
        }
        outcome
    }
}

fn parse(text: &str, is_lines: bool) -> Result<Json<'_>, ReadError> {
    if is_lines { lines::parse(text) } else { Json::parse(text) }
}

/// The JSON Lines that the same evaluation wrote beside this file.
fn copies(path: &Path, config: &Json<'_>) -> Vec<PathBuf> {
    let written = config.at("outputPath").items().iter().filter_map(Json::as_str);
    let names = written.filter_map(|path| path.rsplit(['/', '\\']).next());
    names.filter(|name| name.ends_with(".jsonl")).map(|name| path.with_file_name(name)).collect()
}

/// The summary, which is the whole file in the oldest shape.
fn results<'j, 'a>(file: &'j Json<'a>) -> &'j Json<'a> {
    if file.at("results").entries().is_empty() { file } else { file.at("results") }
}

const HABITS: Habits = Habits {
    format: Format::Promptfoo,
    name: "promptfoo",
    writes_folders: false,
    tool_is: "the prompt's label",
    model_is: "the provider",
    tasks_can_be_tools: false,
    runs_in_parts: false,
    prompts_are_fixed: true,
    logs_each_run: false,
};

pub struct Promptfoo;

impl Harness for Promptfoo {
    fn habits(&self) -> &'static Habits {
        &HABITS
    }

    fn wrote(&self, head: &Head<'_>) -> bool {
        let has_rows = head.holds("\"namedScores\"") && head.holds("\"provider\"");
        let is_output = (head.has_key("results") || head.has_key("config"))
            && (head.has_key("evalId") || head.holds("\"testPassCount\"") || has_rows);
        is_output || lines::starts_with_a_row(head)
    }

    fn may_be_mapped(&self, head: &Head<'_>) -> bool {
        lines::starts_with_a_row(head)
    }

    fn open(&self, found: &Found) -> Result<Opened, ReadError> {
        Ok(Opened::Logs(vec![open(found)?]))
    }
}

fn open(found: &Found) -> Result<Log, ReadError> {
    let text = read_text(&found.path)?;
    let is_lines = lines::starts_with_a_row(&Head::of(&found.path));
    let file = parse(&text, is_lines)?;
    let (results, config) = (results(&file), file.at("config"));
    let columns = results.at("prompts").or(results.at("table.head.prompts")).items();
    let mut cells = cells(columns);
    let rows = row::all(results);
    let replaced = settings::add(&mut cells, columns, &rows, &file, is_lines);
    if cells.is_empty() {
        return Err(ReadError::new("not promptfoo's JSON output: it lists no prompts", None));
    }
    // Only current versions record `--repeat`, or how long a finished run took.
    let current = !file.at("runtimeOptions").is_null();
    let stated = whole(file.at("runtimeOptions.repeat").or(config.at("evaluateOptions.repeat")));
    let planned = cases::planned(config);
    let mut cases = Cases::of(&rows, stated.or(current.then_some(1)).map(|repeats| repeats.max(1)));
    // What looks like repeats may be tests that the config lists more than once.
    if stated.is_none() && cases.places.len() == planned.len() && cases::has_copies(&planned) {
        cases = Cases::of(&rows, Some(1));
    }
    let size = planned.len().max(cases.all.len());
    let endings = |wanted: Ending| rows.iter().filter(|row| row::ending(row) == wanted).count();

    let mut notices = screen_settings(&file, &["results", "table"]);
    let short = rows.len() < size.saturating_mul(cells.len()).saturating_mul(cases.repeats as usize);
    if endings(Ending::Stopped) > 0 || (short && current && results.at("stats.durationMs").is_null()) {
        notices.push(Notice::new(Code::UnfinishedRun, "the evaluation was stopped before every test had run"));
        cases.complete(planned);
    } else if cases.all.len() < size {
        let cause = format!("only {} of the config's {} ran", grouped(cases.all.len() as u64), count(size, "test"));
        let remedy = "Run them all. If they were filtered on purpose, waive `unfinished-run` with the reason.";
        notices.push(Notice::new(Code::UnfinishedRun, cause).remedy(remedy));
    }
    notices.extend(check_totals(results.at("stats"), &rows));
    let mut notes = notes::of_runs(&rows, config);
    if is_lines {
        notices.extend(lines::gap(&rows));
        let note = "promptfoo's JSON Lines do not list the tests, so they cannot show that the last ones ran.";
        notes.push((note.to_owned(), None));
    }

    let prompts = cases.prompts();
    let ids: Vec<String> = prompts.iter().map(|(id, _)| id.clone()).collect();
    let case = |row: &Json<'_>| Some(cases.places.get(&whole(row.at("testIdx"))?)?.0);
    let tests: BTreeMap<_, _> = rows.iter().filter_map(|row| Some((case(row)?, row.get("testCase")?))).collect();
    let mut conditions = Vec::from_iter(tests.into_iter().flat_map(|(case, test)| settings::of_test(test, &ids[case])));
    // A stored answer may be among the variables of any later test.
    let stores = rows.iter().any(|row| !row.at("testCase.options.storeOutputAs").is_null());
    let graded = rows.iter().filter(|row| !stores && settings::rendered(row).next().is_some());
    let graded = BTreeMap::from_iter(graded.filter_map(|row| Some((case(row)?, row))));
    conditions.extend(graded.into_iter().map(|(case, row)| settings::of_assertions(row, &ids[case])));
    for row in rows.iter() {
        let cell = whole(row.at("promptIdx")).and_then(|at| cells.get_mut(at).zip(columns.get(at)));
        let (Some((cell, column)), Some(case)) = (cell, case(row)) else { continue };
        let asked = whole(row.at("promptIdx")).and_then(|at| replaced.get(&at)).cloned();
        let stand_in = providers::stand_in(row, &plain(column.at("provider"))).or(asked.map(StandIn::Provider));
        cell.stand_ins.extend(stand_in.map(|by| (ids[case].clone(), by)));
    }
    // Grading one model's stored answers is an ordinary use, for which the provider is only a name.
    if rows.iter().all(providers::is_canned) && cells.iter().all(|cell| cell.model == cells[0].model) {
        cells.iter_mut().for_each(|cell| cell.stand_ins.clear());
        let note = "had the answer given in the test, as `providerOutput`. No model was called.";
        notes.push((note.to_owned(), Some(rows.len())));
    }
    // A list among a test's variables makes a test of each item, though the model may be asked the same in them all.
    let mut sent = BTreeMap::<_, BTreeSet<&str>>::new();
    if rows.iter().all(providers::sees_only_the_prompt) {
        for (row, _) in row::answers(&rows) {
            let Some((case, text)) = case(row).zip(row.at("prompt.raw").as_str()) else { continue };
            sent.entry(&ids[case]).or_default().insert(text);
        }
    }
    let contents = BTreeMap::from_iter(sent.into_iter().map(|(id, texts)| (id.clone(), hash(&format!("{texts:?}")))));
    let digest = rows.iter().fold(0_u64, |sum, row| sum.wrapping_add(hash(&row.to_text())));
    let called = rows.iter().filter(|row| tool_calls::of(row).is_some_and(|calls| !calls.is_empty()));
    let calling: BTreeSet<usize> = called.filter_map(|row| whole(row.at("promptIdx"))).collect();
    let task = config.at("description").as_str().filter(|name| !name.trim().is_empty()).unwrap_or("promptfoo");
    let exceptions = exceptions::all(&rows, columns);
    let (calls_tools, path, columns) = (!calling.is_empty(), found.path.clone(), cells.len());
    let body = Results { path, bytes: text.len(), is_lines, columns, calling, places: cases.places, ids };
    Ok(Log {
        covers: copies(&found.path, config),
        version: file.at("metadata.promptfooVersion").as_str().map(String::from),
        attempt: file.at("evalId").as_str().map(|id| RetryChain {
            id: id.to_owned(),
            settings: String::new(),
            rank: [0; 4],
            digest,
        }),
        conditions,
        contents,
        prompts,
        size,
        repeats: cases.repeats,
        calls_tools,
        metrics: metrics(&rows),
        notes,
        exceptions,
        notices,
        cells,
        ..Log::new(&HABITS, found.clone(), task, body)
    })
}

/// A column is one prompt with one provider. Columns that are named alike are numbered, never pooled.
fn cells(columns: &[Json<'_>]) -> Vec<LogCell> {
    let label = |column: &Json<'_>| {
        let names = ["label", "display", "raw"].map(|key| column.at(key));
        names.into_iter().find(|it| !it.is_null() && it.as_str() != Some("")).map_or("prompt".to_owned(), plain)
    };
    let numbered = |name: String, before: usize| if before == 0 { name } else { format!("{name} #{}", before + 1) };
    let mut templates: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut met: BTreeMap<(String, String), usize> = BTreeMap::new();
    let cell = |column: &Json<'_>| {
        let (known, raw) = (templates.entry(label(column)).or_default(), plain(column.at("raw")));
        let place = known.iter().position(|other| *other == raw).unwrap_or(known.len());
        if place == known.len() {
            known.push(raw);
        }
        let (tool, provider) = (numbered(label(column), place), plain(column.at("provider")));
        let before = *met.entry((tool.clone(), provider.clone())).and_modify(|count| *count += 1).or_insert(0);
        let fields = fields([("provider", owned(column.at("provider"))), ("prompt_label", label(column).into())]);
        LogCell { tool, model: numbered(provider, before), fields, ..LogCell::default() }
    };
    columns.iter().map(cell).collect()
}

fn metrics(rows: &[Json<'_>]) -> Vec<(Metric, bool)> {
    let graded = row::answers(rows).filter(|(_, grade)| matches!(grade, Grade::Given { .. }));
    let answered: Vec<_> = graded.map(|(row, grade)| row::scores(row, &grade)).collect();
    let mut usable: BTreeMap<String, usize> = BTreeMap::new();
    for (name, value) in answered.iter().flat_map(|scores| scores.iter().skip(1)) {
        *usable.entry(name.to_string()).or_default() +=
            usize::from(value.as_f64().is_some_and(|n| (0.0..=1.0).contains(&n)));
    }
    let score = usable.remove("score").unwrap_or(0);
    let all = [("pass".to_owned(), answered.len()), ("score".to_owned(), score)].into_iter().chain(usable);
    all.map(|(name, runs)| (Metric::unit(&name), runs == answered.len())).collect()
}

fn check_totals(stats: &Json<'_>, rows: &[Json<'_>]) -> Option<Notice<'static>> {
    let passed = whole(stats.at("successes"))?;
    let total =
        ["failures", "errors"].iter().filter_map(|key| whole(stats.at(key))).fold(passed, usize::saturating_add);
    let counted = rows.iter().filter(|row| row.at("success").as_bool() == Some(true)).count();
    ((passed, total) != (counted, rows.len())).then(|| {
        let cause = format!("`stats` has {passed} of {total} passing, where the rows give {counted} of {}", rows.len());
        Notice::new(Code::InconsistentSource, cause)
    })
}
