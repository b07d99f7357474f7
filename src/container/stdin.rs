//! Standard input as a file, since telling what wrote it takes more than one reading.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use tempfile::TempDir;

use crate::error::{Fatal, IoContext, Result};
use crate::limits::STDIN_BYTES;

/// The copy is removed when this is dropped.
pub struct Stdin(TempDir);

impl Stdin {
    /// The path that means standard input.
    pub const PATH: &str = "-";
    /// What findings and tables call it.
    pub const NAME: &str = "stdin";

    pub fn read() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Err(Fatal::new(
                "`-` means standard input, which is a terminal",
                "Pipe results in, or name a file.",
            ));
        }
        let copy = Self(TempDir::new().doing("write in", &std::env::temp_dir())?);
        let mut input = io::stdin().lock().take(STDIN_BYTES + 1);
        let copied = File::create(copy.path()).and_then(|mut file| io::copy(&mut input, &mut file));
        match copied.doing("copy standard input to", &copy.path())? {
            0 => Err(Fatal::new("no records at all: standard input is empty", "Pipe results in, or name a file.")),
            1..=STDIN_BYTES => Ok(copy),
            _ => Err(Fatal::new(
                format!("standard input is larger than the limit of {} GiB", STDIN_BYTES >> 30),
                "Name a file instead, which may be of any size.",
            )),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join(Self::NAME)
    }
}
