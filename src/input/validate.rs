//! Checks a file for a harness author: against the schemas, and against all that ingesting would find.

use std::collections::BTreeMap;
use std::path::Path;

use super::mapping::{Cells, Mapper, Provenance};
use super::{FileInfo, Found, Location, Sink};
use crate::config::{Config, Format};
use crate::container;
use crate::domain::Record;
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Notice, Severity};
use crate::json::Json;
use crate::json::schema::{BUILT_IN, Schema};

pub struct Validator {
    chosen: Option<Schema>,
    built_in: BTreeMap<&'static str, Schema>,
}

impl Validator {
    pub fn new(chosen: Option<Schema>) -> Self {
        let wanted = if chosen.is_none() { &BUILT_IN[..] } else { &[] };
        Self {
            built_in: wanted.iter().filter_map(|(name, _)| Some((*name, Schema::built_in(name)?))).collect(),
            chosen,
        }
    }

    /// Returns how many records the file has. `shown` is its name in findings.
    pub fn file(&self, path: &Path, shown: &str, found: &mut Collector) -> Result<u64> {
        let mut container = container::open(path, None)
            .map_err(|error| error.fatal(shown, "Name a JSON, JSON Lines, CSV or Parquet file, or a workbook."))?;
        let config = Config::for_results(path, Format::Auto);
        let mapper = Mapper::new(&config, 0)?;
        let mut records = 0;
        while let Some(chunk) = container.next_of_records() {
            let chunk = match chunk {
                Ok(chunk) => chunk,
                Err(error) => {
                    let notice = Notice::new(Code::UnreadableFile, error.cause).remedy("Restore the file.");
                    found.add(notice.at(shown, error.line));
                    return Ok(records);
                }
            };
            let shown = chunk.sheet().map_or_else(|| shown.to_owned(), |sheet| format!("{shown}#{sheet}"));
            let file = Found { path: path.to_owned(), shown, captures: Vec::new() };
            for record in chunk.parse() {
                records += 1;
                let provenance = Provenance { from_sheet: chunk.sheet().is_some(), ..Provenance::at(&file, &record) };
                let mut sink = Notices { found, refused: false };
                match &record.value {
                    Ok(raw) => self.record(raw, &mapper, &provenance, &mut sink),
                    Err((error, text)) => mapper.reject(text, error, &provenance, &mut sink),
                }
            }
        }
        if records == 0 {
            return Err(Fatal::new("no records at all", "Name a file that holds results.").at(shown, None));
        }
        Ok(records)
    }

    fn record(&self, raw: &Json<'_>, mapper: &Mapper<'_>, provenance: &Provenance<'_>, sink: &mut Notices<'_>) {
        let has = |key: &str| raw.get(key).is_some();
        let name = match raw.get("type").and_then(Json::as_str) {
            Some(kind @ ("judgment" | "pairwise")) => kind,
            _ if has("prompt_id") => "run",
            _ if has("format_version") && has("cells") => "summary",
            _ if has("tools") || has("prompts") => "plan",
            _ if has("metrics") && !has("model") => "rubric",
            _ if has("packet_id") => "judgment",
            _ => "run",
        };
        // Ingesting explains a fault better than a schema does, so it speaks first.
        if self.chosen.is_none() && matches!(name, "run" | "judgment" | "pairwise") && !has("packet_id") {
            mapper.feed(raw, provenance, sink);
        }
        let Some(schema) = self.chosen.as_ref().or(self.built_in.get(name)).filter(|_| !sink.refused) else { return };
        for why in (Cells { source: mapper.source, provenance }).violations(schema, raw) {
            let notice = Notice::new(Code::InvalidRecord, format!("the schema is not met: {why}"))
                .remedy("Correct it. `bench-report schema` prints the built-in schemas.");
            sink.notice(notice.at(provenance.path, Some(provenance.line)));
        }
    }
}

struct Notices<'f> {
    found: &'f mut Collector,
    refused: bool,
}

impl Sink for Notices<'_> {
    fn record(&mut self, _: Location<'_>, _: &Record<'_>) {}

    fn rejected(&mut self, _: Location<'_>, _: &str) {}

    fn notice(&mut self, notice: Notice<'_>) {
        self.refused |= notice.severity == Severity::Error;
        self.found.add(notice);
    }

    fn file(&mut self, _: FileInfo<'_>) {}
}
