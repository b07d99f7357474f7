//! What a column's name and values say it is.

use crate::domain::Field;
use crate::init::mapping::candidates;
use crate::init::sample::{Sample, SampledField};
use crate::init::score;
use crate::text::{loose, words_of_name};

/// A column with more values than this is no setting of an experiment.
pub const SETTING_VALUES: usize = 12;
pub const REPEAT_WORDS: [&str; 5] = ["run", "trial", "rep", "seed", "epoch"];
const MODEL_WORDS: [&str; 15] = [
    "gpt", "claude", "gemini", "llama", "mistral", "qwen", "deepseek", "sonnet", "haiku", "opus", "gemma", "model",
    "grok", "kimi", "glm",
];

pub fn names_models<'n>(mut names: impl Iterator<Item = &'n String>) -> bool {
    names.all(|name| MODEL_WORDS.iter().any(|word| name.to_lowercase().contains(word)))
}

/// Whether the names are those of repeats, as `run-1` and `run-2` are.
pub fn names_repeats<'n>(mut names: impl Iterator<Item = &'n String>) -> bool {
    names.all(|name| {
        let word = loose(name.trim_end_matches(|c: char| c.is_ascii_digit()));
        REPEAT_WORDS.contains(&&*word) || word == "repeat"
    })
}

pub fn holds_models(column: &SampledField) -> bool {
    let is_name = |value: &String| value.len() <= 60 && !value.starts_with('[');
    names_models(column.values.iter()) && column.values.iter().all(is_name) && !column.is_scorers()
}

/// Whether the values count up from 0 or 1.
pub fn is_counter(column: &SampledField) -> bool {
    let numbers: Option<Vec<usize>> = column.values.iter().map(|value| value.trim().parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.iter().all(|number| *number <= numbers.len()))
}

/// Whether the names differ in their digits alone, as `run-1` and `run-2` do.
pub fn is_numbered(column: &SampledField) -> bool {
    let letters = |name: &String| name.replace(|c: char| c.is_ascii_digit(), "");
    column.values.iter().all(|name| letters(name) == letters(&column.values[0]))
}

/// For a column with one value in each launch: whether it is a setting, and not the launch's label or total.
pub fn may_be_swept(column: &SampledField) -> bool {
    #[rustfmt::skip]
    const LABELS: [&str; 20] = [
        "id", "uuid", "hash", "name", "file", "path", "dir", "repeat", "iteration", "attempt", "sample", "round", "batch",
        "index", "random", "rng", "pid", "job", "host", "worker",
    ];
    let is_label = |word: &[u8]| LABELS.iter().chain(&REPEAT_WORDS).any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    let is_of_settings = ["config", "param", "setting", "args"].iter().any(|it| loose(&column.keys[0]).contains(it));
    // People choose words and round numbers.
    let is_chosen = |value: &String| match value.parse::<f64>() {
        Ok(number) => {
            value.replace('.', "").trim_matches('0').len() <= 2
                || (number < 1e5 && (number % 25.0 == 0.0 || number % 32.0 == 0.0))
        }
        Err(_) => !is_numbered(column) && value.bytes().filter(u8::is_ascii_digit).count() <= 3,
    };
    (column.of_record || is_of_settings)
        && !words_of_name(&column.path()).any(is_label)
        && column.values.iter().all(is_chosen)
}

/// What a run measured can never say which run it is.
pub fn is_outcome(sample: &Sample, column: &SampledField) -> bool {
    let name = column.name();
    let fields = [Field::Score, Field::Status, Field::Error, Field::Output, Field::Type, Field::Cold];
    ["time", "latency", "duration", "tokens", "cost", "date", "score", "answer"].iter().any(|word| name.contains(word))
        || column.keys[0] == "scores"
        || (column.numbers().is_some() && ["summary", "totals", "stats"].contains(&&*loose(&column.keys[0])))
        || score::is_named_so(column)
        || fields.into_iter().flat_map(|field| candidates(sample, field)).any(|other| std::ptr::eq(other, column))
}
