//! The two encodings of a log: one JSON object, or a zip with a member for each sample.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::outline::{Outline, Span, outline};
use crate::container::archive::{Archive, Member};
use crate::container::{Decoded, decode_text};
use crate::error::ReadError;
use crate::input::harness::values::LineFinder;
use crate::input::head::Head;
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::natural_cmp;

const PART_BYTES: usize = 1 << 20;
const HEADER_KEYS: [&str; 8] =
    ["status", "config_updates", "eval", "plan", "results", "error", "invalidated", "metadata"];

pub struct Encoding {
    samples: Storage,
    /// The samples that are read together, and their size.
    parts: Vec<(Range<usize>, usize)>,
}

enum Storage {
    /// The path is that of `_copy`, if there is one.
    Json {
        path: PathBuf,
        spans: Vec<Span>,
        _copy: Option<TempPath>,
    },
    Zip {
        archive: Archive,
        members: Vec<Member>,
    },
}

impl Encoding {
    /// How the log is stored, and the log without its samples.
    pub fn open(path: &Path) -> Result<(Self, Json<'static>), ReadError> {
        if Head::of(path).is_zip() { Self::zip(path) } else { Self::json(path) }
    }

    fn json(path: &Path) -> Result<(Self, Json<'static>), ReadError> {
        let copy = plain_copy(path)?;
        let path = copy.as_deref().unwrap_or(path).to_owned();
        let Outline { header, samples: spans } = outline(BufReader::new(File::open(&path)?), &HEADER_KEYS)?;
        let parts = parts(spans.iter().map(|span| span.bytes));
        Ok((Self { samples: Storage::Json { path, spans, _copy: copy }, parts }, header))
    }

    fn zip(path: &Path) -> Result<(Self, Json<'static>), ReadError> {
        let (archive, mut members) = Archive::open(path)?;
        // The header is written last, so a run that was killed has only its start.
        let header = ["header.json", "_journal/start.json"]
            .iter()
            .find_map(|name| members.iter().find(|member| member.name == *name))
            .ok_or_else(|| ReadError::new("not an Inspect log: the archive has no header", None))?;
        let header = Json::parse(&archive.clone().text(header)?).map_err(|error| within(header, &error))?.into_owned();
        members.retain(|member| member.name.starts_with("samples/") && member.name.ends_with(".json"));
        members.sort_by(|a, b| natural_cmp(&a.name, &b.name));
        let parts = parts(members.iter().map(|member| member.size as usize));
        Ok((Self { samples: Storage::Zip { archive: archive.clone(), members }, parts }, header))
    }

    pub fn parts(&self) -> Vec<usize> {
        self.parts.iter().map(|(_, bytes)| *bytes).collect()
    }

    /// Visits each sample with its place and line; in a zip the place stands for the line.
    /// A damaged sample costs no other. With `keys`, only those are sure to be parsed.
    pub fn samples(
        &self,
        part: usize,
        keys: Option<&[&str]>,
        visit: &mut dyn FnMut(&Json<'_>, u64, u64),
    ) -> Result<(), ReadError> {
        let (indices, mut outcome) = (self.parts[part].0.clone(), Ok(()));
        match &self.samples {
            Storage::Json { path, spans, .. } => {
                let mut file = File::open(path)?;
                for index in indices {
                    let (span, mut bytes) = (spans[index], vec![0; spans[index].bytes]);
                    file.seek(SeekFrom::Start(span.start)).and_then(|_| file.read_exact(&mut bytes))?;
                    let text = decode_text(&bytes);
                    let read = parse(&text, keys).map(|sample| {
                        visit(&sample, index as u64 + 1, span.line + LineFinder::new(&text).of(&sample) - 1);
                    });
                    outcome = outcome.and(read.map_err(|error| span.place(error)));
                }
            }
            Storage::Zip { archive, members } => {
                let mut archive = archive.clone();
                for index in indices {
                    let read = archive.text(&members[index]).and_then(|text| {
                        let place = index as u64 + 1;
                        visit(&parse(&text, keys).map_err(|error| within(&members[index], &error))?, place, place);
                        Ok(())
                    });
                    outcome = outcome.and(read);
                }
            }
        }
        outcome
    }
}

fn parse<'t>(text: &'t str, keys: Option<&[&str]>) -> Result<Json<'t>, ReadError> {
    keys.map_or_else(|| Json::parse(text), |keys| Json::parse_keys(text, keys))
}

/// Groups samples of these sizes.
fn parts(sizes: impl Iterator<Item = usize>) -> Vec<(Range<usize>, usize)> {
    let mut parts: Vec<(Range<usize>, usize)> = Vec::new();
    for (index, size) in sizes.enumerate() {
        match parts.last_mut().filter(|(_, bytes)| *bytes < PART_BYTES) {
            Some((samples, bytes)) => (samples.end, *bytes) = (index + 1, bytes.saturating_add(size)),
            None => parts.push((index..index + 1, size)),
        }
    }
    parts
}

/// The text of a log that is compressed or not plain UTF-8, in a file in which a sample can be sought.
fn plain_copy(path: &Path) -> Result<Option<TempPath>, ReadError> {
    let (mut decoded, mut start) = (Decoded::open(path)?, Vec::new());
    File::open(path)?.take(decoded.head.len() as u64).read_to_end(&mut start)?;
    if start == decoded.head {
        return Ok(None);
    }
    let copied = NamedTempFile::new().and_then(|mut copy| io::copy(&mut decoded.reader, &mut copy).map(|_| copy));
    let failed = |error| ReadError::new(format!("it cannot be unpacked into a temporary file: {error}"), None);
    Ok(Some(copied.map_err(failed)?.into_temp_path()))
}

fn within(member: &Member, error: &ReadError) -> ReadError {
    ReadError::new(format!("in its member `{}`: {}", excerpt(&member.name, 80), error.cause), None)
}
