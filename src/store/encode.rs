//! Encodes and compresses one row group, on whichever thread holds its values.

use arrow::array::{Array, ArrayRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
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

pub fn encode(layout: &TableLayout, arrays: Vec<ArrayRef>, compress: bool) -> Result<RowGroup> {
    let table = layout.table;
    let chunks = || -> parquet::errors::Result<Vec<ArrowColumnChunk>> {
        let options = ArrowWriterOptions::new().with_properties(properties(layout, &arrays, compress));
        // Only a file's writer hands out column writers, so this is a file that is never written.
        let schema = layout.schema();
        let file =
            ArrowWriter::try_new_with_options(std::io::sink(), schema.clone(), options.with_skip_arrow_metadata(true))?;
        let mut chunks = Vec::new();
        let writers = file.into_serialized_writer()?.1.create_column_writers(0)?;
        for ((mut writer, field), array) in writers.into_iter().zip(schema.fields()).zip(arrays) {
            compute_leaves(field, &array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
            chunks.push(writer.close()?);
        }
        Ok(chunks)
    };
    let failed =
        |error| Fatal::new(format!("cannot encode the {} table: {error}", table.name()), "Please report this.");
    Ok(RowGroup { table, chunks: chunks().map_err(failed)? })
}

fn properties(layout: &TableLayout, arrays: &[ArrayRef], compress: bool) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(WRITTEN_AT_ONCE)
        .set_data_page_size_limit(PAGE_BYTES)
        .set_data_page_row_count_limit(1 << 17);
    for ((name, kind), array) in layout.columns().zip(arrays) {
        let (column, values) = (|| ColumnPath::from(name), array.len() - array.null_count());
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
