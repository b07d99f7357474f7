//! Files of records that no known harness wrote, streamed in chunks.

use super::beside::{self, Folder, Partner};
use super::mapping::{Kept, Mapper, Provenance};
use super::pattern::{Captures, Pattern};
use super::{FileInfo, Found, Reader, Sink, Work, partitions};
use crate::config::Format;
use crate::container::{self, Chunk, Container, Syntax};
use crate::error::ReadError;
use crate::finding::{Code, Notice};
use crate::json::Json;

/// What opening a file is counted as, so that a batch holds a bounded number of tiny ones.
const FILE_BYTES: usize = 512;

pub struct PlainFiles<'c> {
    mapper: Mapper<'c>,
    /// The files that the source's `path` names, then those of each name in its `beside`.
    kinds: Vec<Vec<Found>>,
    sheets: Option<Pattern>,
    /// Whether the files' hashes are wanted.
    hashed: bool,
    /// About the source as a whole.
    doubt: Option<Notice<'static>>,
}

/// What reading a file gives, in turn.
enum Step {
    Records(Chunk),
    Failure(ReadError),
    End(FileInfo<'static>),
}

/// Takes a record that was parsed.
type Take<'t> = &'t mut dyn FnMut(&Json<'_>, &Provenance<'_>, &mut dyn Sink);

impl<'c> PlainFiles<'c> {
    pub fn new(mapper: Mapper<'c>, mut kinds: Vec<Vec<Found>>, hashed: bool, doubt: Option<Notice<'static>>) -> Self {
        kinds.iter_mut().for_each(|files| partitions::capture(files, mapper.source));
        let sheets = mapper.source.sheet.as_deref().and_then(|sheet| Pattern::new(sheet).ok());
        Self { mapper, kinds, sheets, hashed, doubt }
    }

    /// What the source's `sheet` takes from this name, if it matches.
    fn sheet_captures(&self, name: &str) -> Option<Captures> {
        let is_named = self.mapper.source.sheet.as_deref() == Some(name);
        if is_named { Some(Vec::new()) } else { self.sheets.as_ref()?.captures(name) }
    }

    fn open(&self, file: &Found) -> Result<Container, ReadError> {
        let syntax = match self.mapper.source.format {
            _ if self.mapper.source.sheet.is_some() => {
                return container::open_sheets(&file.path, &|name| self.sheet_captures(name).is_some());
            }
            Format::Json | Format::Jsonl => Some(Syntax::Json),
            Format::Csv => Some(Syntax::Csv),
            Format::Parquet => Some(Syntax::Parquet),
            Format::Workbook => Some(Syntax::Workbook),
            _ => None,
        };
        container::open(&file.path, syntax).inspect(|opened| {
            if !self.hashed {
                opened.checksum.stop_hashing();
            }
        })
    }

    fn steps<'s>(&'s self, file: &'s Found) -> impl Iterator<Item = Step> + Send + 's {
        let mut opened = Some(self.open(file));
        std::iter::from_fn(move || {
            let mut container = match opened.take()? {
                Ok(container) => container,
                Err(error) => return Some(Step::Failure(error)),
            };
            let chunk = match container.next_of_records() {
                Some(Ok(chunk)) => chunk,
                Some(Err(error)) => return Some(Step::Failure(error)),
                None => {
                    let ((hash, bytes), format) = (container.checksum.finish(), container.syntax.as_str());
                    return Some(Step::End(FileInfo { path: file.shown.clone().into(), format, hash, bytes }));
                }
            };
            opened = Some(Ok(container));
            Some(Step::Records(chunk))
        })
    }

    fn follow(&self, file: &Found, step: Step, sink: &mut dyn Sink, take: Take<'_>) {
        match step {
            Step::Records(chunk) => self.parse(file, &chunk, sink, take),
            Step::Failure(error) => {
                sink.notice(Notice::new(Code::UnreadableFile, error.cause).at(&file.shown, error.line))
            }
            Step::End(info) => {
                if file.path.metadata().is_ok_and(|now| now.len() > info.bytes) {
                    let notice = Notice::new(Code::UnfinishedRun, "the file grew while it was being read");
                    sink.notice(notice.at(&file.shown, None));
                }
                sink.file(info);
            }
        }
    }

    fn parse(&self, file: &Found, chunk: &Chunk, sink: &mut dyn Sink, take: Take<'_>) {
        let sheet = chunk.sheet().map(|name| Found {
            path: file.path.clone(),
            shown: format!("{}#{name}", file.shown),
            captures: [self.sheet_captures(name).unwrap_or_default(), file.captures.clone()].concat(),
        });
        let (file, mut warned) = (sheet.as_ref().unwrap_or(file), false);
        for record in chunk.parse().take_while(|_| !self.mapper.ran_away()) {
            if record.guessed_encoding && !warned {
                warned = true;
                let cause = "the text is not UTF-8, and was read as Windows-1252";
                sink.notice(Notice::new(Code::EncodingGuessed, cause).at(&file.shown, Some(record.line)));
            }
            let provenance = Provenance { from_sheet: sheet.is_some(), ..Provenance::at(file, &record) };
            match &record.value {
                Ok(raw) => take(raw, &provenance, sink),
                Err((error, text)) => self.mapper.reject(text, error, &provenance, sink),
            }
        }
    }

    fn read<'s>(&'s self, file: &'s Found) -> impl Iterator<Item = Work<'s>> + Send + 's {
        self.steps(file).map(move |step| {
            let bytes = if let Step::Records(chunk) = &step { chunk.bytes() } else { FILE_BYTES };
            Work::new(bytes, move |sink| {
                self.follow(file, step, sink, &mut |raw, provenance, sink| self.mapper.feed(raw, provenance, sink));
            })
        })
    }

    fn read_folder(&self, folder: &Folder<'_>, sink: &mut dyn Sink) {
        let parts = |files: &[&Found], sink: &mut dyn Sink| {
            let mut parts = Vec::new();
            for (file, step) in files.iter().flat_map(|file| self.steps(file).map(move |step| (file, step))) {
                self.follow(file, step, sink, &mut |raw, provenance, sink| match raw {
                    Json::Object(_) if raw.repeated_key().is_none() => {
                        parts.push(Partner { record: raw.clone().into_owned(), place: Kept::from(provenance) });
                    }
                    // The mapper says what is wrong with it.
                    _ => self.mapper.feed(raw, provenance, sink),
                });
            }
            parts
        };
        let mut records = parts(&folder[0], sink);
        for (files, name) in folder[1..].iter().zip(&self.mapper.source.shape.beside) {
            let partners = parts(files, sink);
            let left = beside::join(&mut records, partners, name, &self.mapper, sink);
            records.extend(left);
        }
        records.iter().for_each(|part| self.mapper.feed(&part.record, &part.place.provenance(), sink));
    }
}

fn size<'f>(files: impl Iterator<Item = &'f Found>) -> u64 {
    files.filter_map(|file| file.path.metadata().ok()).map(|meta| meta.len() + FILE_BYTES as u64).sum()
}

impl Reader for PlainFiles<'_> {
    fn size(&self) -> u64 {
        size(self.kinds.iter().flatten())
    }

    fn work(&self) -> Box<dyn Iterator<Item = Work<'_>> + Send + '_> {
        let pieces: Box<dyn Iterator<Item = Work<'_>> + Send> = match &self.kinds[..] {
            [files] => Box::new(files.iter().flat_map(move |file| self.read(file))),
            kinds => Box::new(beside::folders(kinds).into_iter().map(move |folder| {
                let bytes = size(folder.iter().flatten().copied()) as usize;
                Work::new(bytes, move |sink| self.read_folder(&folder, sink))
            })),
        };
        let pieces = pieces.take_while(move |_| !self.mapper.ran_away());
        if self.mapper.source.shape.long.is_none() {
            return Box::new(pieces);
        }
        Box::new(std::iter::once(Work::new(self.size() as usize, move |sink| {
            pieces.for_each(|piece| (piece.action)(sink));
            self.mapper.flush(sink);
        })))
    }

    fn finish(&self, sink: &mut dyn Sink) {
        if self.kinds[0].is_empty() {
            let path = &self.mapper.source.path;
            let absolute = std::path::Path::new(path).is_absolute();
            let shown = if absolute { path.rsplit(['/', '\\']).next().unwrap_or(path) } else { path };
            let notice = Notice::new(Code::UnreadableFile, format!("no file matches the source `{shown}`"))
                .remedy("Add the files, or correct the source's `path`; it is relative to the config.");
            sink.notice(self.mapper.at_source(notice));
        }
        self.doubt.iter().for_each(|doubt| sink.notice(self.mapper.at_source(doubt.clone())));
        self.mapper.finish(sink);
    }
}
