//! Appends finished row groups to the tables' files.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;

use super::builder::TableBuilder;
use super::encode::RowGroup;
use super::file::{Destination, TableSink};
use super::layout::TableLayout;
use super::table::{FORMAT_VERSION, SLIM_VERSION, Table, VERSION_KEY};
use super::tables::Tables;
use crate::error::{Fatal, Result};

pub struct Writers {
    destination: Destination,
    files: BTreeMap<Table, SerializedFileWriter<TableSink>>,
}

impl Writers {
    pub fn create(destination: &Destination, tables: impl IntoIterator<Item = impl Into<TableLayout>>) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let mut files = BTreeMap::new();
        for layout in tables.into_iter().map(Into::<TableLayout>::into) {
            let table = layout.table;
            let version =
                if destination.is_slim() && table == Table::Benchmark { SLIM_VERSION } else { FORMAT_VERSION };
            let footer = vec![KeyValue::new(VERSION_KEY.to_owned(), version.to_string())];
            let properties = properties.clone().set_key_value_metadata(Some(footer)).build();
            // Parquet's own types say all that there is to say.
            let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
            let (file, _) = ArrowWriter::try_new_with_options(destination.create(table)?, layout.schema(), options)
                .and_then(ArrowWriter::into_serialized_writer)
                .map_err(|error| failure(destination, table, error))?;
            files.insert(table, file);
        }
        Ok(Self { destination: destination.clone(), files })
    }

    pub fn append(&mut self, RowGroup { table, chunks }: RowGroup) -> Result<()> {
        let Some(file) = self.files.get_mut(&table) else { unreachable!("the {} table is not open", table.name()) };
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

/// Adds the rows of some items.
pub type Fill<'f> = &'f (dyn Fn(Range<usize>, &mut TableBuilder) + Sync);

impl Tables {
    /// Writes a table from a number of `items`, with a row group for every `per_group` of them.
    pub fn write(
        &mut self,
        to: &Destination,
        layout: TableLayout,
        items: usize,
        per_group: usize,
        fill: Fill<'_>,
    ) -> Result<()> {
        let mut writers = Writers::create(to, [layout.clone()])?;
        let encode = |&start: &usize| {
            let mut rows = TableBuilder::new(layout.clone());
            fill(start..items.min(start + per_group), &mut rows);
            rows.finish()
        };
        for starts in Vec::from_iter((0..items).step_by(per_group)).chunks(4 * rayon::current_num_threads()) {
            let groups: Vec<_> = starts.par_iter().map(encode).collect();
            groups.into_iter().try_for_each(|group| writers.append(group?))?;
        }
        writers.finish(self)
    }
}

fn failure(destination: &Destination, table: Table, error: ParquetError) -> Fatal {
    let error = match error {
        ParquetError::External(inner) => inner.downcast::<io::Error>().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    };
    Fatal::io("write", &destination.path(table), &error)
}
