//! Writes the simulated results in `benchmark/docs` and `benchmark/search`, from fixed seeds.
//!
//! `cargo run --example simulate [DIR]`, where DIR defaults to `benchmark`.

mod docs;
mod search;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::Value;

fn main() -> io::Result<()> {
    let root = env::args_os().nth(1).map_or_else(|| PathBuf::from("benchmark"), PathBuf::from);
    docs::write(&root.join("docs"))?;
    search::write(&root.join("search"))
}

fn write_file(path: &Path, text: String) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    fs::write(path, text)
}

fn write_lines(path: &Path, records: &[Value]) -> io::Result<()> {
    write_file(path, records.iter().map(|record| format!("{record}\n")).collect())
}

fn write_json(path: &Path, value: &Value) -> io::Result<()> {
    write_file(path, format!("{value:#}\n"))
}

/// About normal, from sums alone, so that every platform draws the same numbers.
fn noise(rng: &mut fastrand::Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

/// A positive value around `typical`, with a long upper tail.
fn skewed(rng: &mut fastrand::Rng, typical: f64) -> u64 {
    let factor = (1.0 + 0.11 * noise(rng)).max(0.4);
    (typical * factor * factor * factor) as u64
}
