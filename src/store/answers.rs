//! The long text of chosen records, read only when it is needed.

use std::collections::BTreeMap;
use std::hash::Hasher;

use xxhash_rust::xxh3::Xxh3Default;

use super::{Runs, Table, Tables};
use crate::domain::{Call, Evidence, FieldSet, Value};
use crate::error::Result;
use crate::finding::{Code, Notice, Scope, Severity};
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
    /// Changes whenever what a judge would read changes. Keys hold it, so the recipe must stay.
    pub fn hash(&self) -> String {
        let items = self.evidence.iter().map(|e| (&e.id, &e.url, &e.source_url, &e.title, &e.text, e.published_at));
        let content = (self.output.as_ref().map(|text| text.replace("\r\n", "\n")), items.collect::<Vec<_>>());
        sha256(serde_json::to_string(&content).unwrap_or_default().as_bytes())[..16].to_owned()
    }
}

fn owned(value: Value<'_>) -> Option<String> {
    value.text().map(String::from)
}

fn columns_after(table: Table, skipped: usize) -> Vec<&'static str> {
    table.columns().iter().skip(skipped).map(|(name, _)| *name).collect()
}

/// Where a record was written and how, as opposed to what it says.
const PROVENANCE: [&str; 5] = ["record_id", "source", "path", "line", "given_fields"];

impl Tables {
    /// The answers of the run records with these sorted `ids`. The caller bounds how many.
    pub fn answers(&self, ids: &[i64]) -> Result<BTreeMap<i64, Answer>> {
        let mut answers: BTreeMap<i64, Answer> = BTreeMap::new();
        self.scan_records(Table::Outputs, &["prompt_text", "output", "error", "reason"], ids, &mut |id, row| {
            let [prompt_text, output, error, reason] = [0, 1, 2, 3].map(|column| owned(row[column]));
            answers.insert(id, Answer { prompt_text, output, error, reason, ..Answer::default() });
        })?;
        self.scan_records(Table::Evidence, &columns_after(Table::Evidence, 2), ids, &mut |id, row| {
            answers.entry(id).or_default().evidence.push(Evidence {
                id: owned(row[0]),
                url: owned(row[1]),
                source_url: owned(row[2]),
                title: owned(row[3]),
                text: owned(row[4]),
                snapshot_version: owned(row[5]),
                retrieved_at: row[6].int(),
                published_at: row[7].int(),
                observed_at: row[8].int(),
                snapshot_at: row[9].int(),
                extra: owned(row[10]),
            });
        })?;
        self.scan_records(Table::ToolCalls, &columns_after(Table::ToolCalls, 2), ids, &mut |id, row| {
            let [name, endpoint, arguments, result, extra] = [0, 1, 2, 3, 5].map(|column| owned(row[column]));
            answers.entry(id).or_default().calls.push(Call {
                name,
                endpoint,
                arguments,
                result,
                is_error: row[4].flag(),
                extra,
            });
        })?;
        Ok(answers)
    }

    /// For each of these sorted run `ids`, a hash of all that the record says, less the `ignored` columns.
    pub fn fingerprints(&self, ids: &[i64], ignored: &[&str]) -> Result<Vec<u64>> {
        let mut prints = vec![0_u64; ids.len()];
        for table in [Table::Runs, Table::Scores, Table::Outputs, Table::Evidence, Table::ToolCalls, Table::Rationales]
        {
            let mut columns = columns_after(table, 0);
            columns.retain(|name| !PROVENANCE.contains(name) && !ignored.contains(name));
            if columns.is_empty() {
                continue;
            }
            self.scan_records(table, &columns, ids, &mut |id, row| {
                let mut hash = Xxh3Default::new();
                hash.write_usize(table as usize);
                for (value, column) in row.iter().zip(&columns) {
                    match *value {
                        // Null and absent say the same, except of the few settings where null is a value.
                        Value::Int(nulls) if *column == "null_fields" => {
                            let telling = FieldSet(nulls as u64).iter().filter(|field| field.null_is_a_value());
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
    pub fn problems(&self, visit: &mut dyn FnMut(Notice<'_>)) -> Result<()> {
        self.scan(Table::Problems, &columns_after(Table::Problems, 0), &mut |row| {
            let text = |column: usize| row[column].text();
            visit(Notice {
                code: text(0).and_then(Code::parse).unwrap_or(Code::InvalidRecord),
                severity: if text(1) == Some("warning") { Severity::Warning } else { Severity::Error },
                cause: text(2).unwrap_or_default().into(),
                remedy: text(3).unwrap_or_default().into(),
                scope: Scope::new(text(4), text(5), text(6), row[7].int().map(|repeat| repeat as u32)),
                path: text(8).map(Into::into),
                line: row[9].int().map(|line| line as u64),
                detail: owned(row[10]),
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
