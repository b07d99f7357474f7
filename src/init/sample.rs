//! A sample of the records as columns, to guess from.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::lists::{Open, empty_lists, only_names_its_lists, repeats, wrapped};
use crate::container;
use crate::domain::Field;
use crate::input::Found;
use crate::input::mapping::guess::{SCORERS, synonyms};
use crate::input::mapping::{IS_TRUE, failures};
use crate::json::{Json, scalar};
use crate::secret;
use crate::text::loose;

const ROWS: usize = 200_000;
const ROWS_OF_A_FILE: usize = 2_000;
const COLUMNS: usize = 300;
/// With fewer entries, an object more likely has one for each tool or metric.
const KEYED_PROMPTS: usize = 8;
const DEPTH: usize = 4;
/// The field that says which of a file's several lists a record is from.
pub const LIST_NAME: &str = "list_name";
/// Longer values are only told apart, not kept.
const VALUE_BYTES: usize = 200;

#[derive(Default)]
pub struct Sample {
    pub columns: Vec<SampledField>,
    /// For each row, its file's place in the list that was read.
    pub files: Vec<usize>,
    /// The keys of the lists in which the files keep their records, if they are not at the top.
    lists: Vec<Vec<String>>,
    /// The keys of an object that has an entry for each prompt, and whether each holds a list of runs.
    pub keyed: Option<(Vec<String>, bool)>,
    /// The keys around those lists that would be read as each run's outcome.
    totals: BTreeSet<String>,
    /// Whether some records lie in no such list or object.
    has_bare: bool,
    pub has_workbook: bool,
    pub open: Open,
    /// The files whose list of runs is empty.
    pub empty: BTreeSet<usize>,
    /// The keys that give some record no value. Those that give none any are no column.
    pub blank: BTreeSet<String>,
    /// By the key of a list within the records: each row whose list has input tokens, and their sum.
    pub listed_tokens: BTreeMap<String, Vec<(usize, f64)>>,
    by_keys: HashMap<Vec<String>, usize>,
}

#[derive(Default)]
pub struct SampledField {
    pub keys: Vec<String>,
    /// The distinct values, as text.
    pub values: Vec<String>,
    /// Whether the records have it themselves, and not only the object around them.
    pub of_record: bool,
    /// For each row, the place of its value from 1; 0 for none.
    codes: Vec<u32>,
    known: HashMap<String, u32>,
}

/// One of several runs that a record holds side by side.
pub struct Part<'t> {
    pub name: String,
    pub columns: Vec<(&'t SampledField, Vec<String>)>,
}

impl SampledField {
    pub fn of(keys: Vec<String>, values: impl Iterator<Item = String>) -> Self {
        let mut column = Self { keys, ..Self::default() };
        values.enumerate().for_each(|(row, value)| column.set(row, value));
        column
    }

    fn set(&mut self, row: usize, value: String) {
        let code = *self.known.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32
        });
        self.codes.resize(row + 1, 0);
        self.codes[row] = code;
    }

    pub fn code(&self, row: usize) -> u32 {
        self.codes.get(row).copied().unwrap_or(0)
    }

    pub fn value(&self, row: usize) -> Option<&str> {
        self.values.get((self.code(row) as usize).checked_sub(1)?).map(String::as_str)
    }

    pub fn path(&self) -> String {
        self.keys.join(".")
    }

    /// Its last key, without case or punctuation.
    pub fn name(&self) -> String {
        self.keys.last().map(|key| loose(key)).unwrap_or_default()
    }

    /// As a jq filter reaches it.
    pub fn jq(&self) -> String {
        jq_path(&self.keys)
    }

    pub fn is(&self, other: &SampledField) -> bool {
        std::ptr::eq(self, other)
    }

    /// Whether its path holds one of `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let path = loose(&self.path());
        words.iter().any(|word| path.contains(word))
    }

    /// Whether it is about whoever scored the run, as `judge.model` is.
    pub fn is_scorers(&self) -> bool {
        self.keys.iter().any(|key| SCORERS.iter().any(|scorer| loose(key).starts_with(scorer)))
    }

    /// How many rows have a value.
    pub fn filled(&self) -> usize {
        self.codes.iter().filter(|code| **code > 0).count()
    }

    pub fn number(&self, row: usize) -> Option<f64> {
        self.value(row).and_then(number).filter(|number| number.is_finite())
    }

    /// Like [`Self::number`], for a column that [counts](Self::is_count), in which `1,200` is over a thousand.
    pub fn count(&self, row: usize) -> Option<f64> {
        scalar::number(self.value(row)?, scalar::Decimal::Point, true).ok()
    }

    /// Whether rows that agree in `other` agree in this.
    pub fn follows(&self, other: &[&SampledField], rows: &[usize]) -> bool {
        distinct(&[other, &[self]].concat(), rows) == distinct(other, rows)
    }

    /// Whether every value is a whole number from 0 up, or a blank such as `N/A`.
    pub fn is_count(&self) -> bool {
        let is_whole = |value: &String| {
            scalar::number(value, scalar::Decimal::Point, true).is_ok_and(|it| it >= 0.0 && it.fract() == 0.0)
        };
        self.values.iter().any(is_whole) && self.values.iter().all(|value| is_whole(value) || is_blank(value))
    }

    pub fn is_flag(&self) -> bool {
        self.values.iter().all(|value| ["true", "false"].contains(&&*value.to_lowercase()))
    }

    /// Whether every value is written as `80%` is.
    pub fn is_percent(&self) -> bool {
        let number = |value: &str| value.trim_end_matches(' ').replace(',', ".").parse::<f64>().is_ok();
        let mut given = self.values.iter().filter(|value| !scalar::is_blank(value)).peekable();
        given.peek().is_some() && given.all(|value| value.strip_suffix('%').is_some_and(number))
    }

    /// A jq condition that holds where this says yes.
    pub fn jq_is_true(&self) -> String {
        match self.values.iter().all(|value| value == "true" || value == "false") {
            true => self.jq(),
            false => format!("({} | {IS_TRUE})", self.jq()),
        }
    }

    /// Each row's number, if every value is one. True and false are 1 and 0.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let by_code: Vec<f64> = self.values.iter().map(|value| number(value)).collect::<Option<_>>()?;
        let numbers = self.codes.iter().filter_map(|code| by_code.get((*code as usize).checked_sub(1)?).copied());
        Some(numbers.filter(|number| number.is_finite()).collect::<Vec<_>>()).filter(|numbers| !numbers.is_empty())
    }
}

pub fn is_blank(value: &str) -> bool {
    scalar::is_blank(value) || value.eq_ignore_ascii_case("nan")
}

fn number(value: &str) -> Option<f64> {
    match scalar::boolean(&value.into()) {
        Some(flag) => Some(f64::from(u8::from(flag))),
        None if is_blank(value) => Some(f64::NAN),
        None => scalar::number(value, scalar::Decimal::Point, false)
            .or_else(|_| scalar::number(value, scalar::Decimal::Comma, false))
            .ok(),
    }
}

pub fn jq_path(keys: &[String]) -> String {
    keys.iter().map(|key| jq_key(key)).collect()
}

pub fn jq_text(text: &str) -> String {
    Json::from(text).to_text()
}

pub fn jq_key(key: &str) -> String {
    let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word { format!(".{key}") } else { format!(".{}", Json::from(key).to_text()) }
}

impl Sample {
    /// What cannot be read is passed over here, and reported by `build`.
    pub fn read(files: &[Found]) -> Self {
        let (sample, hollow) = Self::read_without(files, BTreeSet::new());
        // Only the other files show which list should have held the runs.
        let empty = hollow.into_iter().filter(|(_, keys)| sample.lists.contains(keys)).map(|(file, _)| file);
        let empty = BTreeSet::from_iter(empty);
        if empty.is_empty() { sample } else { Self::read_without(files, empty).0 }
    }

    /// Also returns the empty lists of each file that was taken for one record.
    fn read_without(files: &[Found], empty: BTreeSet<usize>) -> (Self, Vec<(usize, Vec<String>)>) {
        let (mut sample, mut hollow) = (Self::default(), Vec::new());
        for (index, file) in files.iter().enumerate().filter(|(index, _)| !empty.contains(index)) {
            let Ok(mut container) = container::open(&file.path, None) else { continue };
            container.chunk_bytes = container.chunk_bytes.min(1 << 18);
            sample.has_workbook |= container.syntax == container::Syntax::Workbook;
            let end = sample.end_of_next(files.len());
            for (number, chunk) in container.map_while(Result::ok).enumerate() {
                if sample.files.len() >= end {
                    break;
                }
                let alone = number == 0 && chunk.records() == 1;
                for record in chunk.parse().filter_map(|record| record.value.ok()) {
                    let lists = if alone || only_names_its_lists(&record) {
                        wrapped(&record, &mut sample.open)
                    } else {
                        Vec::new()
                    };
                    if let Some((keys, entries)) = (alone && lists.is_empty()).then(|| keyed(&record)).flatten() {
                        sample.add_keyed(&record, keys, &entries[..entries.len().min(end - sample.files.len())], index);
                    } else if lists.is_empty() && sample.files.len() < end {
                        if alone {
                            hollow.extend(empty_lists(&record).map(|keys| (index, keys)));
                        }
                        sample.has_bare = true;
                        sample.add(&record, index);
                    }
                    let room = end.saturating_sub(sample.files.len()).div_ceil(lists.len().max(1));
                    for (keys, items) in lists {
                        sample.add_list(&record, keys, &items[..items.len().min(room)], index);
                    }
                }
            }
        }
        if sample.lists.len() < 2 {
            sample.columns.retain(|column| column.keys != [LIST_NAME]);
        }
        (Self { empty, ..sample }, hollow)
    }

    /// How many rows it may have once the next of so many `files` is read.
    pub fn end_of_next(&self, files: usize) -> usize {
        self.files.len() + if self.files.len() < ROWS { ROWS_OF_A_FILE.max(ROWS / files) } else { 1 }
    }

    pub fn add(&mut self, record: &Json<'_>, file: usize) {
        self.open.left.extend(repeats(record));
        for (key, sum) in super::listed::input_tokens(record) {
            self.listed_tokens.entry(key).or_default().push((self.files.len(), sum));
        }
        self.add_value(record, &mut Vec::new(), true);
        self.files.push(file);
    }

    pub fn rows(&self) -> Vec<usize> {
        (0..self.files.len()).collect()
    }

    /// The rows that are no judgments or verdicts.
    pub fn runs(&self) -> Vec<usize> {
        let kind =
            self.columns.iter().find(|it| matches!(&it.keys[..], [key] if Field::named(key) == Some(Field::Type)));
        let is_judged = |row: &usize| {
            kind.and_then(|kind| kind.value(*row))
                .is_some_and(|kind| ["judgment", "judgement", "pairwise", "verdict"].contains(&&*loose(kind)))
        };
        (0..self.files.len()).filter(|row| !is_judged(row)).collect()
    }

    /// The filter that takes the records out of the object around them.
    pub fn unwrapping(&self) -> Option<String> {
        let named =
            |keys: &Vec<String>| format!("{}[]? + {{{LIST_NAME}: {}}}", jq_path(keys), jq_text(&keys[keys.len() - 1]));
        let each = |are_lists: bool| {
            format!("to_entries[] | {{prompt_id: .key}} + .value{}", if are_lists { "[]" } else { "" })
        };
        let (mut lists, mut records) = (&self.lists[..], None);
        if let Some((keys, are_lists)) = &self.keyed {
            if keys.is_empty() {
                return Some(each(*are_lists));
            }
            (lists, records) =
                (std::slice::from_ref(keys), Some(format!("({} | {})", jq_path(keys), each(*are_lists))));
        }
        let records = match (records, lists) {
            (Some(records), _) => records,
            (_, []) => return None,
            (_, [keys]) => format!("{}[]", jq_path(keys)),
            (_, lists) => format!("({})", Vec::from_iter(lists.iter().map(named)).join(", ")),
        };
        let gone: BTreeSet<_> = lists.iter().map(|keys| &keys[0]).chain(&self.totals).collect();
        let gone: Vec<_> = gone.into_iter().map(|key| format!("del({})", jq_key(key))).collect();
        let unwrapped = format!("({}) + {records}", gone.join(" | "));
        if !self.has_bare || self.keyed.is_some() {
            return Some(unwrapped);
        }
        let wraps = Vec::from_iter(lists.iter().map(|keys| format!("({} | type) == \"array\"", jq_path(keys))));
        Some(format!("(if {} then {unwrapped} else . end)", wraps.join(" or ")))
    }

    /// One row for each row and part. A part has a name, which goes into `field`, and gives its columns new keys.
    pub fn unfold(&self, field: Field, parts: &[Part<'_>]) -> Self {
        let is_shared =
            |column: &&SampledField| !parts.iter().flat_map(|part| &part.columns).any(|(it, _)| it.is(column));
        let shared: Vec<_> = self.columns.iter().filter(is_shared).map(|it| (it, it.keys.clone())).collect();
        let mut unfolded = Self::default();
        for (row, &file) in self.files.iter().enumerate() {
            for part in parts {
                for (column, keys) in shared.iter().chain(&part.columns) {
                    let value = column.value(row).filter(|_| *keys != [field.name()]);
                    value.into_iter().for_each(|value| unfolded.put(keys, value.to_owned(), column.of_record));
                }
                unfolded.put(&[field.name().to_owned()], part.name.clone(), true);
                unfolded.files.push(file);
            }
        }
        unfolded
    }

    fn add_list(&mut self, around: &Json<'_>, keys: Vec<String>, items: &[Json<'_>], file: usize) {
        for item in items {
            self.put(&[LIST_NAME.to_owned()], keys[keys.len() - 1].clone(), true);
            self.add_within(around, &keys, item, file);
        }
        if !self.lists.contains(&keys) {
            self.lists.push(keys);
        }
    }

    fn add_keyed(&mut self, around: &Json<'_>, keys: Vec<String>, entries: Entries<'_>, file: usize) {
        let are_lists = entries.iter().all(|(_, value)| !value.items().is_empty());
        for (id, value) in entries {
            for run in if are_lists { value.items() } else { std::slice::from_ref(value) } {
                self.put(&[Field::PromptId.name().to_owned()], id.to_string(), true);
                self.add_within(around, &keys, run, file);
            }
        }
        self.keyed.get_or_insert((keys, are_lists));
    }

    /// Adds the row of a record that lies under `keys` of the object `around`.
    fn add_within(&mut self, around: &Json<'_>, keys: &[String], record: &Json<'_>, file: usize) {
        for (key, value) in around.entries().iter().filter(|(key, _)| keys.first().is_some_and(|own| key != own)) {
            if is_outcome(key) {
                self.totals.insert(key.to_string());
                self.open.failed.extend(says_failed(key, value).then(|| key.to_string()));
            } else if let Some(own) = record.get(key) {
                if !self.open.overwritten.contains(&**key) && own.to_text() != value.to_text() {
                    self.open.overwritten.insert(key.to_string());
                }
            } else {
                self.add_value(value, &mut vec![key.to_string()], false);
            }
        }
        self.add(record, file);
    }

    fn add_value(&mut self, value: &Json<'_>, keys: &mut Vec<String>, of_record: bool) {
        let text = match value {
            Json::Object(entries) if keys.len() < DEPTH => {
                for (key, value) in entries {
                    keys.push(key.to_string());
                    self.add_value(value, keys, of_record);
                    keys.pop();
                }
                None
            }
            Json::List(items) if !items.is_empty() && items.iter().all(|item| item.as_str().is_some()) => {
                Some(value.to_text())
            }
            value => scalar::id(value).map(String::from),
        };
        // A credential that was taken for an id would be written into the config.
        let usable = |text: &String| keys.last().is_some_and(|key| !secret::is_credential(key, text));
        if let Some(text) = text.filter(usable) {
            self.put(keys, text, of_record);
        } else if let [key] = &keys[..]
            && !self.blank.contains(key)
            && self.blank.len() < COLUMNS
        {
            self.blank.insert(key.clone());
        }
    }

    fn put(&mut self, keys: &[String], text: String, of_record: bool) {
        if !self.by_keys.contains_key(keys) && self.columns.len() < COLUMNS {
            self.by_keys.insert(keys.to_vec(), self.columns.len());
            self.columns.push(SampledField { keys: keys.to_vec(), ..SampledField::default() });
        }
        if let Some(&index) = self.by_keys.get(keys) {
            let text = if text.len() > VALUE_BYTES {
                format!("#{}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
            } else {
                text
            };
            self.columns[index].of_record |= of_record;
            self.columns[index].set(self.files.len(), text);
        }
    }
}

type Entries<'j> = &'j [(std::borrow::Cow<'j, str>, Json<'j>)];

/// An object, at the top or one level down, with an entry for each prompt that holds a run or a list of runs.
fn keyed<'j>(record: &'j Json<'j>) -> Option<(Vec<String>, Entries<'j>)> {
    let names_a_run = |key: &str| {
        let key = loose(key);
        key == "promptid" || (key != "id" && synonyms(Field::PromptId).contains(&key.as_str()))
    };
    let holds_runs = |entries: Entries<'_>| {
        let is_run = |value: &Json<'_>| !value.entries().is_empty();
        entries.len() >= KEYED_PROMPTS
            && (entries.iter().all(|(_, value)| is_run(value))
                || entries.iter().all(|(_, value)| value.items().first().is_some_and(is_run)))
    };
    let inner = record.entries().iter().filter(|(key, _)| Field::named(key).is_none());
    let inner = inner.map(|(key, value)| (vec![key.to_string()], value.entries()));
    let found = inner.chain([(Vec::new(), record.entries())]).filter(|(_, entries)| holds_runs(entries));
    found.max_by_key(|(_, entries)| entries.len()).filter(|_| !record.entries().iter().any(|(key, _)| names_a_run(key)))
}

/// Whether a run that had this key would be said to have ended, scored or cost so.
fn is_outcome(key: &str) -> bool {
    Field::named(key).is_some_and(|field| {
        [Field::Score, Field::Scores, Field::Status, Field::Error, Field::ToolCalls].contains(&field)
            || field.is_amount()
    })
}

fn says_failed(key: &str, value: &Json<'_>) -> bool {
    let name = Field::named(key).map_or(key, |field| field.name());
    // A suite has "failed" once one answer is wrong.
    let is_verdict = value.as_str().is_some_and(|word| ["fail", "failed"].contains(&loose(word).as_str()));
    !is_verdict && failures(&Json::Object(vec![(name.into(), value.clone())])).next().is_some()
}

/// How many different combinations of values `columns` have in `rows`.
pub fn distinct(columns: &[&SampledField], rows: &[usize]) -> usize {
    let key = |row: &usize| {
        columns
            .iter()
            .fold(0_u64, |key, column| xxhash_rust::xxh3::xxh3_64_with_seed(&column.code(*row).to_le_bytes(), key))
    };
    rows.iter().map(key).collect::<HashSet<_>>().len()
}
