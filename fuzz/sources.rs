//! Fuzzes a file's whole way to typed records: its container, a harness or a mapping, and the fields.
//!
//! The last byte of an input chooses the config, so that a real file which ends in a line break is a seed.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../src/config/mod.rs"]
mod config;
#[path = "../src/container/mod.rs"]
mod container;
#[path = "../src/domain/mod.rs"]
mod domain;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/finding/mod.rs"]
mod finding;
#[path = "../src/input/mod.rs"]
mod input;
#[path = "../src/json/mod.rs"]
mod json;
#[path = "../src/limits.rs"]
mod limits;
#[path = "../src/secret/mod.rs"]
mod secret;
#[path = "../src/stats/mod.rs"]
mod stats;
#[path = "../src/text/mod.rs"]
mod text;

use std::path::Path;

use config::Config;
use domain::Record;
use finding::{Notice, Severity};
use input::{FileInfo, Location, Sink, Survey};

const SETTINGS: [&str; 5] = [
    "",
    "columns_as = 'tool'\nset = { model = 'm' }",
    "metric_from = 'metric'\nnumber_repeats = 'per-prompt'",
    "fields = { prompt_id = ['task', 'id'], tokens = ['in', 'out'], score = 'a.0' }\nlatency_from_times = true",
    "set = { type = 'judgment', tool = 't', model = 'm', prompt_id = 'p' }\n[[metrics]]\nname = 'score'\nmax = 4",
];

#[derive(Default)]
struct Seen {
    set_aside: bool,
    explained: bool,
}

impl Sink for Seen {
    fn record(&mut self, _: Location<'_>, record: &Record<'_>) {
        self.set_aside |= !record.valid;
        let mut scores = record.scores.iter().filter_map(|mark| mark.value);
        assert!(!record.valid || scores.all(f64::is_finite), "{record:?}");
    }

    fn rejected(&mut self, _: Location<'_>, _: &str) {
        self.set_aside = true;
    }

    fn notice(&mut self, notice: Notice<'_>) {
        self.explained |= notice.severity == Severity::Error;
    }

    fn file(&mut self, _: FileInfo<'_>) {}
}

/// Whatever is set aside has an error that says so.
fn read(file: &Path, settings: &str) {
    let written = format!("[[sources]]\npath = 'runs.json'\n{settings}");
    let config = Config::parse(&file.with_file_name("bench-report.toml"), &written).unwrap();
    let Ok(survey) = Survey::of(&config) else { return };
    let task = (!survey.task_names().is_empty()).then_some(0);
    let mut seen = Seen::default();
    for reader in survey.readers(&config, task, true).unwrap_or_default() {
        reader.declared();
        reader.work().for_each(|piece| (piece.action)(&mut seen));
        reader.finish(&mut seen);
    }
    assert!(seen.explained || !seen.set_aside);
}

/// A zip's checksums would stop every mutation, so the text is laid out as a sheet: each row must keep its own cells.
fn read_as_sheet(file: &Path, text: &str) {
    let grid: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').take(100).collect()).collect();
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    for (row, cells) in (0..).zip(&grid) {
        for (column, cell) in (0..).zip(cells) {
            let written = match cell.parse::<i32>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, *cell),
            };
            if written.is_err() {
                return;
            }
        }
    }
    book.save(file).unwrap();
    for chunk in container::open(file, None).unwrap() {
        for record in chunk.unwrap().parse() {
            let written = &grid[record.line as usize - 1];
            let Ok(row) = record.value else { continue };
            let numbers = row.entries().iter().filter_map(|(_, cell)| cell.as_f64());
            assert!(numbers.into_iter().all(|number| written.iter().any(|cell| cell.parse() == Ok(number))), "{text}");
        }
    }
    read(file, SETTINGS[0]);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_last() else { return };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("runs.json");
    match SETTINGS.get(usize::from(choice.wrapping_sub(b'\n')) % (SETTINGS.len() + 1)) {
        Some(settings) => {
            std::fs::write(&file, bytes).unwrap();
            read(&file, settings);
        }
        None => read_as_sheet(&file, &String::from_utf8_lossy(bytes)),
    }
});
