//! A sample of the records as columns, to guess from.

use foldhash::{HashMap, HashSet};

use crate::container;
use crate::input::Found;
use crate::json::{Json, scalar};
use crate::secret;
use crate::text::loose;

const ROWS: usize = 200_000;
const ROWS_OF_A_FILE: usize = 2_000;
const COLUMNS: usize = 300;
const DEPTH: usize = 3;
/// Longer values are only told apart, not kept.
const VALUE_BYTES: usize = 200;

#[derive(Default)]
pub struct Sample {
    pub columns: Vec<Column>,
    /// For each row, its file's place in the list that was read.
    pub files: Vec<usize>,
    /// The key under which each file keeps its records, if they are not at the top.
    pub wrapper: Option<String>,
    by_keys: HashMap<Vec<String>, usize>,
}

#[derive(Default)]
pub struct Column {
    pub keys: Vec<String>,
    /// The distinct values, as text.
    pub values: Vec<String>,
    /// For each row, the place of its value from 1; 0 for none.
    codes: Vec<u32>,
    known: HashMap<String, u32>,
}

impl Column {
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
        self.keys.iter().map(|key| jq_key(key)).collect()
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
            false => format!(
                r#"({} | tostring | ascii_downcase | . == "true" or . == "yes" or . == "1" or . == "1.0")"#,
                self.jq()
            ),
        }
    }

    /// Each row's number, if every value is one. True and false are 1 and 0.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let number = |value: &String| match scalar::boolean(&value.as_str().into()) {
            Some(flag) => Some(f64::from(u8::from(flag))),
            None if scalar::is_blank(value) => Some(f64::NAN),
            None => scalar::number(value, scalar::Decimal::Point, false).ok(),
        };
        let by_code: Vec<f64> = self.values.iter().map(number).collect::<Option<_>>()?;
        let numbers = self.codes.iter().filter_map(|code| by_code.get((*code as usize).checked_sub(1)?).copied());
        Some(numbers.filter(|number| number.is_finite()).collect::<Vec<_>>()).filter(|numbers| !numbers.is_empty())
    }
}

pub fn jq_key(key: &str) -> String {
    let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word { format!(".{key}") } else { format!(".{}", Json::from(key).to_text()) }
}

impl Sample {
    /// What cannot be read is passed over here, and reported by `build`.
    pub fn read(files: &[Found]) -> Self {
        let mut sample = Self::default();
        for (index, file) in files.iter().enumerate() {
            let Ok(mut container) = container::open(&file.path, None) else { continue };
            container.chunk_bytes = container.chunk_bytes.min(1 << 18);
            let end =
                sample.files.len() + if sample.files.len() < ROWS { ROWS_OF_A_FILE.max(ROWS / files.len()) } else { 1 };
            for (number, chunk) in container.map_while(Result::ok).enumerate() {
                if sample.files.len() >= end {
                    break;
                }
                let alone = number == 0 && chunk.records() == 1;
                for record in chunk.parse().filter_map(|record| record.value.ok()) {
                    match wrapped(&record).filter(|_| alone) {
                        Some((key, items)) => {
                            sample.wrapper.get_or_insert_with(|| key.to_owned());
                            items
                                .iter()
                                .take(end - sample.files.len())
                                .for_each(|item| sample.add(&[&record, item], index));
                        }
                        None if sample.files.len() < end => sample.add(&[&record], index),
                        None => break,
                    }
                }
            }
        }
        sample
    }

    fn add(&mut self, layers: &[&Json<'_>], file: usize) {
        layers.iter().for_each(|layer| self.add_value(layer, &mut Vec::new()));
        self.files.push(file);
    }

    fn add_value(&mut self, value: &Json<'_>, keys: &mut Vec<String>) {
        let text = match value {
            Json::Object(entries) if keys.len() < DEPTH => {
                for (key, value) in entries {
                    keys.push(key.to_string());
                    self.add_value(value, keys);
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
        let Some(text) = text.filter(usable) else { return };
        if !self.by_keys.contains_key(keys) && self.columns.len() < COLUMNS {
            self.by_keys.insert(keys.clone(), self.columns.len());
            self.columns.push(Column { keys: keys.clone(), ..Column::default() });
        }
        if let Some(&index) = self.by_keys.get(keys) {
            let text = if text.len() > VALUE_BYTES {
                format!("#{}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
            } else {
                text
            };
            self.columns[index].set(self.files.len(), text);
        }
    }
}

/// The list of records inside an object that is not itself one.
fn wrapped<'j>(record: &'j Json<'j>) -> Option<(&'j str, &'j [Json<'j>])> {
    let names_a_prompt = |record: &Json<'_>| {
        let named = |key: &str| {
            key == "promptid" || crate::input::mapping::guess::synonyms(crate::domain::Field::PromptId).contains(&key)
        };
        record.entries().iter().any(|(key, _)| named(&loose(key)))
    };
    let lists = record.entries().iter().filter(|(_, value)| value.items().first().is_some_and(names_a_prompt));
    let (key, items) = lists.max_by_key(|(_, value)| value.items().len())?;
    let is_a_run = record.get_loosely("prompt_id").is_some()
        || ["messages", "toolcalls", "steps", "evidence"].contains(&&*loose(key));
    (!is_a_run).then(|| (&**key, items.items()))
}

/// How many different combinations of values `columns` have in `rows`.
pub fn distinct(columns: &[&Column], rows: &[usize]) -> usize {
    let key = |row: &usize| {
        columns
            .iter()
            .fold(0_u64, |key, column| xxhash_rust::xxh3::xxh3_64_with_seed(&column.code(*row).to_le_bytes(), key))
    };
    rows.iter().map(key).collect::<HashSet<_>>().len()
}
