//! The two encodings of a log: one JSON object, or a zip with a member for each sample.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::container::archive::{Archive, Member};
use crate::container::read_text;
use crate::error::ReadError;
use crate::input::harness::values::LineFinder;
use crate::input::head::Head;
use crate::json::Json;
use crate::secret::excerpt;
use crate::text::natural_cmp;

const PART_BYTES: u64 = 1 << 20;
const HEADER_KEYS: [&str; 7] = ["status", "eval", "plan", "results", "error", "invalidated", "metadata"];

pub enum Encoding {
    Json(PathBuf, usize),
    Zip { archive: Archive, samples: Vec<Member>, parts: Vec<Range<usize>> },
}

impl Encoding {
    /// How the log is stored, and the log without its samples.
    pub fn open(path: &Path) -> Result<(Self, Json<'static>), ReadError> {
        if !Head::of(path).is_zip() {
            let text = read_text(path)?;
            let header = Json::parse_keys(&text, &HEADER_KEYS)?;
            let kept = header.entries().iter().filter(|(key, _)| HEADER_KEYS.contains(&&**key));
            return Ok((Self::Json(path.to_owned(), text.len()), Json::Object(kept.cloned().collect()).into_owned()));
        }
        let (archive, mut members) = Archive::open(path)?;
        // The header is written last, so a run that was killed has only its start.
        let header = ["header.json", "_journal/start.json"]
            .iter()
            .find_map(|name| members.iter().find(|member| member.name == *name))
            .ok_or_else(|| ReadError::new("not an Inspect log: the archive has no header", None))?;
        let header = Json::parse(&archive.clone().text(header)?).map_err(|error| within(header, &error))?.into_owned();
        members.retain(|member| member.name.starts_with("samples/") && member.name.ends_with(".json"));
        members.sort_by(|a, b| natural_cmp(&a.name, &b.name));
        let (mut parts, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (member, end) in members.iter().zip(1..) {
            bytes += member.size;
            if bytes >= PART_BYTES || end == members.len() {
                parts.push(start..end);
                (start, bytes) = (end, 0);
            }
        }
        Ok((Self::Zip { archive: archive.clone(), samples: members, parts }, header))
    }

    pub fn parts(&self) -> Vec<usize> {
        match self {
            Self::Json(_, bytes) => vec![*bytes],
            Self::Zip { samples, parts, .. } => {
                parts.iter().map(|part| samples[part.clone()].iter().map(|member| member.size as usize).sum()).collect()
            }
        }
    }

    /// Visits each sample with its place and line; in a zip the place stands for the line.
    /// A damaged sample costs no other. With `keys`, only those are sure to be parsed.
    pub fn samples(
        &self,
        part: usize,
        keys: Option<&[&str]>,
        visit: &mut dyn FnMut(&Json<'_>, u64, u64),
    ) -> Result<(), ReadError> {
        match self {
            Self::Json(path, _) => {
                let text = read_text(path)?;
                let (log, mut lines) = (Json::parse_keys(&text, &["samples"])?, LineFinder::new(&text));
                log.at("samples")
                    .items()
                    .iter()
                    .zip(1..)
                    .for_each(|(sample, place)| visit(sample, place, lines.of(sample)));
                Ok(())
            }
            Self::Zip { archive, samples, parts } => {
                let (mut archive, mut outcome) = (archive.clone(), Ok(()));
                for index in parts[part].clone() {
                    let read = archive.text(&samples[index]).and_then(|text| {
                        let sample = keys.map_or_else(|| Json::parse(&text), |keys| Json::parse_keys(&text, keys));
                        let place = index as u64 + 1;
                        visit(&sample.map_err(|error| within(&samples[index], &error))?, place, place);
                        Ok(())
                    });
                    outcome = outcome.and(read);
                }
                outcome
            }
        }
    }
}

fn within(member: &Member, error: &ReadError) -> ReadError {
    ReadError::new(format!("in its member `{}`: {}", excerpt(&member.name, 80), error.cause), None)
}
