//! Writes tables. Any thread compresses its own row groups; one thread appends them in order.

use std::collections::BTreeMap;
use std::io;

use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::file::TableSink;
use super::{Destination, FORMAT_VERSION, Kind, Rows, Table, Tables, VERSION_KEY};
use crate::error::{Fatal, Result};

/// Compressing is a third of a large build. The usual level 3 is a tenth smaller, and much slower.
const ZSTD_LEVEL: i32 = 1;

pub struct RowGroup {
    table: Table,
    chunks: Vec<ArrowColumnChunk>,
}

pub struct Encoders(BTreeMap<Table, (SchemaRef, ArrowRowGroupWriterFactory)>);

impl Encoders {
    pub fn encode(&self, rows: Rows) -> Result<RowGroup> {
        let table = rows.table;
        let (schema, factory) = &self.0[&table];
        let encode = || {
            let columns = factory.create_column_writers(0)?.into_iter().zip(schema.fields()).zip(rows.into_arrays());
            let chunk = |((mut writer, field), array): (
                (parquet::arrow::arrow_writer::ArrowColumnWriter, &std::sync::Arc<_>),
                _,
            )| {
                compute_leaves(field, &array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
                writer.close()
            };
            columns.map(chunk).collect::<parquet::errors::Result<Vec<_>>>()
        };
        let chunks = encode().map_err(|error| {
            Fatal::new(format!("cannot encode the {} table: {error}", table.name()), "Please report this.")
        })?;
        Ok(RowGroup { table, chunks })
    }
}

pub struct Writers {
    destination: Destination,
    files: BTreeMap<Table, SerializedFileWriter<TableSink>>,
}

impl Writers {
    pub fn create(destination: &Destination, tables: impl IntoIterator<Item = Table>) -> Result<(Self, Encoders)> {
        let (mut files, mut encoders) = (BTreeMap::new(), BTreeMap::new());
        for table in tables {
            let (sink, schema) = (destination.create(table)?, table.schema());
            // Parquet's own types say all that there is to say.
            let options = ArrowWriterOptions::new().with_properties(properties(table)).with_skip_arrow_metadata(true);
            let (file, factory) = ArrowWriter::try_new_with_options(sink, schema.clone(), options)
                .and_then(ArrowWriter::into_serialized_writer)
                .map_err(|error| failure(destination, table, error))?;
            files.insert(table, file);
            encoders.insert(table, (schema, factory));
        }
        Ok((Self { destination: destination.clone(), files }, Encoders(encoders)))
    }

    pub fn append(&mut self, RowGroup { table, chunks }: RowGroup) -> Result<()> {
        let Some(file) = self.files.get_mut(&table) else { unreachable!("encoders are made with their writers") };
        let append = || {
            let mut group = file.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close().map(drop)
        };
        append().map_err(|error| failure(&self.destination, table, error))
    }

    /// Closes the files and adds them to `tables`.
    pub fn finish(self, tables: &mut Tables) -> Result<()> {
        for (table, file) in self.files {
            let sink = file.into_inner();
            let (file, checksum) = sink.map_err(|error| failure(&self.destination, table, error))?.finish();
            tables.add_written(table, file, checksum);
        }
        Ok(())
    }
}

fn properties(table: Table) -> WriterProperties {
    let mut builder = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(2048)
        .set_data_page_row_count_limit(1 << 17)
        .set_key_value_metadata(Some(vec![KeyValue::new(VERSION_KEY.to_owned(), FORMAT_VERSION.to_string())]));
    for &(name, kind) in table.columns() {
        builder = match kind {
            // Lengths between the texts would get in the compressor's way.
            Kind::Text => builder
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_LENGTH_BYTE_ARRAY),
            Kind::Serial | Kind::Time => builder
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED),
            Kind::Float if name != "score" => builder.set_column_dictionary_enabled(name.into(), false),
            _ => builder,
        };
    }
    // Statistics tell us which columns are empty. For these, which rarely are, they only cost time.
    for name in ["path", "tool", "model", "prompt_id", "status", "outcome", "metric", "output"] {
        builder = builder.set_column_statistics_enabled(name.into(), EnabledStatistics::None);
    }
    builder.build()
}

fn failure(destination: &Destination, table: Table, error: ParquetError) -> Fatal {
    let error = match error {
        ParquetError::External(inner) => inner.downcast::<io::Error>().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    };
    Fatal::io("write", &destination.path(table), &error)
}
