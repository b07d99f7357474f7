//! Encodes and compresses one column of one row group, on whichever thread holds its values.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::Kind;

/// Compressing is the largest part of a large build. The usual level 3 is a tenth smaller, and much slower.
const ZSTD_LEVEL: i32 = 1;
/// Long text is handed over in pieces of this size, while they are still in the processor's cache.
pub const PIECE_BYTES: usize = 120 << 10;
/// Two pieces fill a page. Up to 256 KiB, zstd looks for shorter matches at no cost in time.
const PAGE_BYTES: usize = 200 << 10;
/// Starting a compressor asks the processor for its features, which is slow on a virtual machine.
const WORTH_COMPRESSING: usize = 2048;
/// Statistics tell us which columns are empty. For these, which rarely are, they only cost time.
const NO_STATISTICS: [&str; 8] = ["path", "tool", "model", "prompt_id", "status", "outcome", "metric", "output"];

pub struct Encoder {
    field: Field,
    writer: ArrowColumnWriter,
}

impl Encoder {
    /// `bytes` is roughly what the values take once encoded.
    pub fn new(name: &str, kind: Kind, bytes: usize) -> Result<Self> {
        let field = kind.field(name);
        let options = ArrowWriterOptions::new().with_properties(properties(name, kind, bytes));
        // Column writers are only to be had from a file's, so this is a file that is never written.
        let schema = Arc::new(Schema::new(vec![field.clone()]));
        let file = ArrowWriter::try_new_with_options(std::io::sink(), schema, options.with_skip_arrow_metadata(true))?;
        let writer = file.into_serialized_writer()?.1.create_column_writers(0)?.swap_remove(0);
        Ok(Self { field, writer })
    }

    pub fn write(&mut self, values: &ArrayRef) -> Result<()> {
        compute_leaves(&self.field, values)?.iter().try_for_each(|leaf| self.writer.write(leaf))
    }

    pub fn close(self) -> Result<ArrowColumnChunk> {
        self.writer.close()
    }
}

fn properties(name: &str, kind: Kind, bytes: usize) -> WriterProperties {
    let compression = match bytes < WORTH_COMPRESSING {
        true => Compression::UNCOMPRESSED,
        false => Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).unwrap_or_default()),
    };
    let statistics = if NO_STATISTICS.contains(&name) { EnabledStatistics::None } else { EnabledStatistics::Chunk };
    let encoding = match kind {
        _ if bytes == 0 => Some(Encoding::PLAIN),
        // Lengths between the texts would get in the compressor's way.
        Kind::Text => Some(Encoding::DELTA_LENGTH_BYTE_ARRAY),
        Kind::Serial | Kind::Time => Some(Encoding::DELTA_BINARY_PACKED),
        Kind::Float if name != "score" => Some(Encoding::PLAIN),
        Kind::Label | Kind::Int | Kind::Float | Kind::Flag => None,
    };
    let builder = WriterProperties::builder()
        .set_compression(compression)
        .set_statistics_enabled(statistics)
        .set_offset_index_disabled(true)
        .set_write_batch_size(2048)
        .set_data_page_size_limit(PAGE_BYTES)
        .set_data_page_row_count_limit(1 << 17);
    match encoding {
        Some(encoding) => builder.set_dictionary_enabled(false).set_encoding(encoding).build(),
        None => builder.build(),
    }
}
