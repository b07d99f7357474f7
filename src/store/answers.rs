//! The long text of chosen records, read only when it is needed.

use std::collections::BTreeMap;
use std::hash::Hasher;

use xxhash_rust::xxh3::Xxh3Default;

use super::records::Runs;
use super::table::Table;
use super::tables::Tables;
use crate::domain::{Call, Evidence, FieldSet, Value};
use crate::error::Result;
use crate::finding::{Code, Notice, Part, Scope, Severity};
use crate::json::Json;
use crate::text::sha256;

#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub prompt_text: Option<String>,
    pub output: Option<String>,
    pub error: Option<String>,
    pub reason: Option<String>,
    pub evidence: Vec<Evidence>,
    pub calls: Vec<Call>,
}

impl Answer {
    /// Changes whenever what a judge would read changes. Packet keys store it, so how it is made must never change.
    pub fn hash(&self) -> String {
        let items = self.evidence.iter().map(|e| (&e.id, &e.url, &e.source_url, &e.title, &e.text, e.published_at));
        let content = (self.output.as_ref().map(|text| text.replace("\r\n", "\n")), items.collect::<Vec<_>>());
        sha256(serde_json::to_string(&content).unwrap_or_default().as_bytes())[..16].to_owned()
    }
}

fn owned(value: Value<'_>) -> Option<String> {
    value.text().map(String::from)
}

/// Where a record was written and how, as opposed to what it says.
const PROVENANCE: [&str; 5] = ["record_id", "source", "path", "line", "given_fields"];

impl Tables {
    /// The answers of the run records with these sorted `ids`. The caller bounds how many.
    pub fn answers(&self, ids: &[i64]) -> Result<BTreeMap<i64, Answer>> {
        let mut answers: BTreeMap<i64, Answer> = BTreeMap::new();
        self.scan_records(Table::Outputs, ["prompt_text", "output", "error", "reason"], ids, |id, texts| {
            let [prompt_text, output, error, reason] = texts.map(owned);
            answers.insert(id, Answer { prompt_text, output, error, reason, ..Answer::default() });
        })?;
        #[rustfmt::skip]
        let of_items = [
            "id", "url", "source_url", "title", "text", "snapshot_version", "extra",
            "retrieved_at", "published_at", "observed_at", "snapshot_at",
        ];
        self.scan_records(
            Table::Evidence,
            of_items,
            ids,
            |record, [texts @ .., retrieved, published, observed, snapshot]| {
                let [id, url, source_url, title, text, snapshot_version, extra] = texts.map(owned);
                answers.entry(record).or_default().evidence.push(Evidence {
                    id,
                    url,
                    source_url,
                    title,
                    text,
                    snapshot_version,
                    retrieved_at: retrieved.int(),
                    published_at: published.int(),
                    observed_at: observed.int(),
                    snapshot_at: snapshot.int(),
                    extra,
                });
            },
        )?;
        let of_calls = ["name", "endpoint", "arguments", "result", "extra", "is_error"];
        self.scan_records(Table::ToolCalls, of_calls, ids, |id, [texts @ .., is_error]| {
            let [name, endpoint, arguments, result, extra] = texts.map(owned);
            let call = Call { name, endpoint, arguments, result, is_error: is_error.flag(), extra };
            answers.entry(id).or_default().calls.push(call);
        })?;
        Ok(answers)
    }

    /// Visits the `output` that each judgment with one of these sorted `ids` quotes, if it does.
    pub fn quoted_outputs(&self, ids: &[i64], visit: &mut dyn FnMut(i64, &str)) -> Result<()> {
        self.scan_records(Table::Rationales, ["extra"], ids, |id, [extra]| {
            let extra = extra.text().and_then(|text| Json::parse(text).ok());
            if let Some(output) = extra.as_ref().and_then(|extra| extra.get("output")?.as_str()) {
                visit(id, output);
            }
        })
    }

    /// For each of these sorted run `ids`, a hash of all that the record says, less the `ignored` columns.
    pub fn fingerprints(&self, ids: &[i64], ignored: &[&str]) -> Result<Vec<u64>> {
        let mut prints = vec![0_u64; ids.len()];
        for table in [Table::Runs, Table::Scores, Table::Outputs, Table::Evidence, Table::ToolCalls, Table::Rationales]
        {
            let mut columns: Vec<&str> = table.columns().iter().map(|(name, _)| *name).collect();
            columns.retain(|name| !PROVENANCE.contains(name) && !ignored.contains(name));
            if columns.is_empty() {
                continue;
            }
            self.visit_records(table, &columns, ids, &mut |id, values, row| {
                let mut hash = Xxh3Default::new();
                hash.write_usize(table as usize);
                for (values, column) in values.iter().zip(&columns) {
                    match values.get(row) {
                        // Null and absent say the same, except of the few settings where null is a value.
                        Value::Int(nulls) if *column == "null_fields" => {
                            let telling =
                                FieldSet::from_stored(Some(nulls)).iter().filter(|field| field.null_is_a_value());
                            hash.write_u64(telling.map(|field| 1 << field as u8).sum());
                        }
                        Value::Null => hash.write_u8(0),
                        Value::Flag(flag) => hash.write_u8(1 + u8::from(flag)),
                        Value::Int(number) | Value::Time(number) => hash.write_i128(i128::from(number) << 8 | 3),
                        Value::Float(number) => hash.write_u128(u128::from(number.to_bits()) << 8 | 4),
                        Value::Text(text) => {
                            hash.write_usize(text.len() << 8 | 5);
                            hash.write(text.as_bytes());
                        }
                    }
                }
                // A sum, since the order of a record's keys says nothing.
                let print = &mut prints[ids.partition_point(|&other| other < id)];
                *print = print.wrapping_add(hash.finish());
            })?;
        }
        Ok(prints)
    }

    /// What was noticed while the files were read.
    pub fn notices(&self, visit: &mut dyn FnMut(Notice<'_>)) -> Result<()> {
        #[rustfmt::skip]
        let columns = ["repeat", "line", "code", "severity", "cause", "remedy", "tool", "model", "prompt_id", "path", "detail", "part"];
        self.scan(Table::Problems, columns, |[repeat, line, texts @ ..]| {
            let [code, severity, cause, remedy, tool, model, prompt, path, detail, part] = texts.map(Value::text);
            visit(Notice {
                code: code.and_then(Code::parse).unwrap_or(Code::InvalidRecord),
                severity: if severity == Some(Severity::Warning.as_str()) {
                    Severity::Warning
                } else {
                    Severity::Error
                },
                cause: cause.unwrap_or_default().into(),
                remedy: remedy.unwrap_or_default().into(),
                scope: Scope::new(tool, model, prompt, repeat.int().map(|repeat| repeat as u32)),
                path: path.map(Into::into),
                line: line.int().map(|line| line as u64),
                detail: detail.map(String::from),
                by_design: false,
                part: part.and_then(Part::parse),
            });
        })
    }

    /// Visits the answers in these `rows` of the runs, a bounded amount of text at a time.
    pub fn each_answer(&self, runs: &Runs, mut rows: Vec<usize>, visit: &mut dyn FnMut(usize, &Answer)) -> Result<()> {
        const BATCH_BYTES: i64 = 64 << 20;
        rows.sort_unstable();
        rows.dedup();
        let weight = |row: usize| {
            8192 + runs.output_bytes.int(row).unwrap_or(0) + 1024 * runs.evidence_items.int(row).unwrap_or(0)
        };
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let mut total = 0;
            let fitting = rest.iter().take_while(|&&row| {
                total += weight(row);
                total <= BATCH_BYTES
            });
            let batch;
            (batch, rest) = rest.split_at(fitting.count().max(1));
            let answers = self.answers(&Vec::from_iter(batch.iter().map(|&row| runs.keys.id(row))))?;
            batch.iter().zip(answers.values()).for_each(|(&row, answer)| visit(row, answer));
        }
        Ok(())
    }
}
