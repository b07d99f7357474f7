//! Encodes and compresses one row group, on whichever thread holds its values.

use arrow::array::ArrayRef;
use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use super::layout::TableLayout;
use super::table::{Kind, Table};
use crate::error::{Fatal, Result};

/// Compressing is the largest part of a large build. The usual level 3 is a tenth smaller, and much slower.
/// Level −1 is a quarter larger, and hardly faster.
const ZSTD_LEVEL: i32 = 1;
/// Past 256 KiB, zstd looks only for longer matches, which is quicker. Larger pages only add memory.
const PAGE_BYTES: usize = 500 << 10;
/// Each label is looked up in the dictionary once for so many rows.
const WRITTEN_AT_ONCE: usize = 1 << 15;
/// For fewer values than this, starting a compressor takes longer than it is worth.
const WORTH_COMPRESSING: usize = 256;
/// Statistics tell us which columns are empty. These rarely are, so for them statistics only cost time.
const NO_STATISTICS: [&str; 8] = ["path", "tool", "model", "prompt_id", "status", "outcome", "metric", "output"];

pub struct RowGroup {
    pub(super) table: Table,
    pub(super) chunks: Vec<ArrowColumnChunk>,
}

/// A row group that takes its rows in one or more pieces.
pub struct Encoder {
    table: Table,
    schema: SchemaRef,
    writers: Vec<ArrowColumnWriter>,
}

impl Encoder {
    /// `values` says how many each column will have that are not null.
    pub fn new(layout: &TableLayout, values: impl Iterator<Item = usize>, compress: bool) -> Result<Self> {
        let (table, schema) = (layout.table, layout.schema());
        let options = ArrowWriterOptions::new().with_properties(properties(layout, values, compress));
        // Only a file's writer hands out column writers, so this is a file that is never written.
        let writers =
            ArrowWriter::try_new_with_options(std::io::sink(), schema.clone(), options.with_skip_arrow_metadata(true))
                .and_then(|file| file.into_serialized_writer()?.1.create_column_writers(0));
        Ok(Self { table, schema, writers: writers.map_err(|error| failure(table, error))? })
    }

    pub fn write(&mut self, arrays: Vec<ArrayRef>) -> Result<()> {
        let mut columns = self.writers.iter_mut().zip(self.schema.fields()).zip(arrays);
        let written = columns.try_for_each(|((writer, field), array)| {
            compute_leaves(field, &array)?.iter().try_for_each(|leaf| writer.write(leaf))
        });
        written.map_err(|error| failure(self.table, error))
    }

    pub fn close(self) -> Result<RowGroup> {
        let chunks = self.writers.into_iter().map(ArrowColumnWriter::close).collect::<parquet::errors::Result<_>>();
        Ok(RowGroup { table: self.table, chunks: chunks.map_err(|error| failure(self.table, error))? })
    }
}

fn failure(table: Table, error: ParquetError) -> Fatal {
    Fatal::new(format!("cannot encode the {} table: {error}", table.name()), "Please report this.")
}

fn properties(layout: &TableLayout, values: impl Iterator<Item = usize>, compress: bool) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(WRITTEN_AT_ONCE)
        .set_data_page_size_limit(PAGE_BYTES)
        .set_data_page_row_count_limit(1 << 17);
    for ((name, kind), values) in layout.columns().zip(values) {
        let column = || ColumnPath::from(name);
        if !compress || values == 0 || (values < WORTH_COMPRESSING && kind != Kind::Text) {
            properties = properties.set_column_compression(column(), Compression::UNCOMPRESSED);
        }
        if NO_STATISTICS.contains(&name) {
            properties = properties.set_column_statistics_enabled(column(), EnabledStatistics::None);
        }
        let encoding = match kind {
            _ if values == 0 => Encoding::PLAIN,
            // Lengths between the texts would get in the compressor's way.
            Kind::Text => Encoding::DELTA_LENGTH_BYTE_ARRAY,
            Kind::Serial | Kind::Time => Encoding::DELTA_BINARY_PACKED,
            Kind::Float if name != "score" => Encoding::PLAIN,
            Kind::Label | Kind::Int | Kind::Float | Kind::Flag => continue,
        };
        properties = properties.set_column_dictionary_enabled(column(), false).set_column_encoding(column(), encoding);
    }
    properties.build()
}
