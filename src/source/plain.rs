//! JSON, JSON Lines and CSV files, streamed in chunks.

use super::{FileInfo, Found, Mapper, Origin, Reader, Sink, Work};
use crate::config::Format;
use crate::finding::{Code, Notice};
use crate::format::{Checksum, Chunk, Input, ReadError, Stream, Syntax};
use crate::limits::BAD_RECORDS;
use crate::text::grouped;

const CHUNK_BYTES: usize = 2 << 20;
/// What opening a file is counted as, so that a batch holds a bounded number of tiny ones.
const FILE_BYTES: usize = 512;

pub struct PlainFiles<'c> {
    mapper: Mapper<'c>,
    files: Vec<Found>,
}

impl<'c> PlainFiles<'c> {
    pub fn new(mapper: Mapper<'c>, files: Vec<Found>) -> Self {
        Self { mapper, files }
    }

    fn read<'s>(&'s self, file: &'s Found) -> impl Iterator<Item = Work<'s>> + Send + 's {
        let mut state = Some(Open::new(file, self.mapper.source.format));
        std::iter::from_fn(move || {
            let step = state.take()?.and_then(|mut open| Ok((open.next()?, open)));
            Some(match step {
                Ok((Some(chunk), mut open)) => {
                    let before = open.records;
                    open.records += chunk.records() as u64;
                    state = Some(Ok(open));
                    Work::new(chunk.bytes(), move |sink| self.parse(file, &chunk, before, sink))
                }
                Ok((None, open)) => open.close(file),
                Err(error) => Work::new(FILE_BYTES, move |sink| {
                    sink.notice(Notice::new(Code::UnreadableFile, error.cause).at(&file.shown, error.line));
                }),
            })
        })
    }

    fn parse(&self, file: &Found, chunk: &Chunk, before: u64, sink: &mut dyn Sink) {
        let mut warned = false;
        for (item, index) in chunk.items().zip(before + 1..) {
            if self.mapper.ran_away() {
                return;
            }
            let origin = Origin {
                line: item.line,
                index,
                decimal: chunk.decimal(),
                cells: chunk.syntax() == Syntax::Csv,
                ..Origin::of(file)
            };
            if item.guessed_encoding && !std::mem::replace(&mut warned, true) {
                let cause = "the text is not UTF-8, and was read as Windows-1252";
                sink.notice(Notice::new(Code::EncodingGuessed, cause).at(&file.shown, Some(item.line)));
            }
            match &item.value {
                Ok(raw) => self.mapper.feed(raw, &origin, sink),
                Err((error, text)) => self.mapper.reject(text, error, &origin, sink),
            }
        }
    }
}

impl Reader for PlainFiles<'_> {
    fn size(&self) -> u64 {
        self.files.iter().filter_map(|file| file.path.metadata().ok()).map(|meta| meta.len() + FILE_BYTES as u64).sum()
    }

    fn work(&self) -> Box<dyn Iterator<Item = Work<'_>> + Send + '_> {
        Box::new(self.files.iter().flat_map(|file| self.read(file)).take_while(|_| !self.mapper.ran_away()))
    }

    fn finish(&self, sink: &mut dyn Sink) {
        if self.files.is_empty() {
            let path = &self.mapper.source.path;
            let absolute = std::path::Path::new(path).is_absolute();
            let shown = if absolute { path.rsplit(['/', '\\']).next().unwrap_or(path) } else { path };
            let notice = Notice::new(Code::UnreadableFile, format!("no file matches the source `{shown}`"))
                .remedy("Add the files, or correct the source's `path`; it is relative to the config.");
            sink.notice(self.mapper.at_source(notice));
        }
        self.mapper.finish(sink);
    }
}

/// A file that is being read.
struct Open {
    stream: Stream,
    syntax: Syntax,
    checksum: Checksum,
    chunk_bytes: usize,
    records: u64,
    junk: u64,
}

impl Open {
    fn new(file: &Found, format: Format) -> Result<Self, ReadError> {
        let input = Input::open(&file.path)?;
        let syntax = match format {
            Format::Json | Format::Jsonl => Syntax::Json,
            Format::Csv => Syntax::Csv,
            _ => Syntax::of(&input.head),
        };
        // A small file is wholly in `head`, and needs no large buffer.
        let chunk_bytes = if input.head.len() < 60_000 { input.head.len() + 1 } else { CHUNK_BYTES };
        let checksum = input.checksum.clone();
        Ok(Self { stream: Stream::new(input, syntax), syntax, checksum, chunk_bytes, records: 0, junk: 0 })
    }

    fn next(&mut self) -> Result<Option<Chunk>, ReadError> {
        let chunk = self.stream.next(self.chunk_bytes)?;
        self.junk += match &chunk {
            Some(Chunk::Json(slices)) => {
                slices.records.iter().filter(|(at, _)| at.len() < 8 || slices.bytes[at.start] != b'{').count()
            }
            Some(Chunk::Csv(rows)) => rows.rows.iter().filter(|(row, _)| row.len() < rows.header.len().max(2)).count(),
            None => 0,
        } as u64;
        match self.junk > BAD_RECORDS {
            true => {
                Err(ReadError::new(format!("more than {} of its lines are not records", grouped(BAD_RECORDS)), None))
            }
            false => Ok(chunk),
        }
    }

    fn close(self, file: &Found) -> Work<'_> {
        let (hash, bytes) = self.checksum.finish();
        let grew = file.path.metadata().is_ok_and(|now| now.len() > bytes);
        let info = FileInfo { path: file.shown.as_str().into(), format: self.syntax.as_str(), hash, bytes };
        Work::new(FILE_BYTES, move |sink| {
            if grew {
                let notice = Notice::new(Code::UnfinishedRun, "the file grew while it was being read");
                sink.notice(notice.at(&file.shown, None));
            }
            sink.file(info);
        })
    }
}
