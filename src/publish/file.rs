//! A user's file, read and replaced without harm.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::markers::{self, Marked, Parsed};
use crate::error::{Fatal, IoContext, Result, quietly};
use crate::text::paths;

pub struct Document {
    pub path: PathBuf,
    bytes: Vec<u8>,
    /// The same bytes, with `?` for each that is not UTF-8, so that offsets hold for both.
    pub text: String,
    pub parsed: Parsed,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).doing("read", path)?;
        if bytes.contains(&0) {
            return Err(Fatal::new("this is not UTF-8 text", "Save it as UTF-8.").at(path.display(), None));
        }
        Self::new(path, bytes)
    }

    fn new(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let parsed = quietly(|| markers::parse(&text)).ok_or_else(|| unreadable(path))?;
        Ok(Self { path: path.to_owned(), bytes, text, parsed })
    }

    /// What stands between a block's markers when it holds `markdown`, in this file's line ends.
    pub fn body(&self, block: &Marked, markdown: &str) -> String {
        let Some(indent) = &block.indent else { return markdown.trim_end().to_owned() };
        let near = self.text[block.body.start..].find('\n').map(|at| block.body.start + at).or(self.text.rfind('\n'));
        let end = if near.is_some_and(|at| self.text[..at].ends_with('\r')) { "\r\n" } else { "\n" };
        let line = |line: &str| format!("{}{line}{end}", if line.is_empty() { indent.trim_end() } else { indent });
        let lines: String = std::iter::once("").chain(markdown.lines()).chain([""]).map(line).collect();
        format!("{end}{lines}{indent}")
    }

    /// With these ranges, which are in order, replaced.
    pub fn edited(&self, edits: &[(Range<usize>, String)]) -> Result<Self> {
        let (mut bytes, mut done) = (Vec::new(), 0);
        for (range, body) in edits {
            bytes.extend([&self.bytes[done..range.start], body.as_bytes()].concat());
            done = range.end;
        }
        bytes.extend(&self.bytes[done..]);
        Self::new(&self.path, bytes)
    }

    pub fn save(&self) -> Result<()> {
        replace(&self.path, &self.bytes)
    }
}

/// Writes beside the real file and renames, so that it is always whole and a link to it stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let (target, temporary) = (paths::resolve(path), temporary(path));
    let write = || -> io::Result<()> {
        let mut file = File::create_new(&temporary)?;
        if target.try_exists()? {
            let before = target.metadata()?;
            // Only root may give a file away, and anyone else's is theirs already.
            #[cfg(unix)]
            let _ = {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(&file, Some(before.uid()), Some(before.gid()))
            };
            file.set_permissions(before.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&temporary, &target)?;
        // Not every system can sync a folder.
        let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
        Ok(())
    };
    sweep(path);
    write().inspect_err(|_| sweep(path)).doing("replace", path)
}

pub fn unreadable(path: &Path) -> Fatal {
    Fatal::new("this file cannot be read as Markdown", "Simplify its markup, or take it out of `[publish]`.")
        .at(path.display(), None)
}

fn folder_of(path: &Path) -> PathBuf {
    paths::resolve(path).with_file_name("")
}

/// Always the same, so that the next build finds what a killed one left.
fn temporary(path: &Path) -> PathBuf {
    folder_of(path).join(format!(".{}.bench-report-new", paths::name_of(&paths::resolve(path))))
}

pub fn sweep(path: &Path) {
    let _ = fs::remove_file(temporary(path));
}

/// Keeps two builds from undoing each other's blocks. Taken in one order, the locks cannot deadlock.
pub fn lock(files: &[PathBuf]) -> Vec<File> {
    let folders: std::collections::BTreeSet<PathBuf> = files.iter().map(|file| folder_of(file)).collect();
    folders.iter().filter_map(|folder| File::open(folder).ok().filter(|handle| handle.lock().is_ok())).collect()
}
