//! Reads the many small files of one folder with few system calls.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
#[cfg(unix)]
use std::{os::fd::AsFd, path::Path};

#[cfg(unix)]
use rustix::fs::{CWD, Mode, OFlags, openat};

use crate::limits::RECORD_BYTES;

/// What is asked for at first. Most files are shorter.
const USUAL_BYTES: usize = 8192;

pub struct Folder {
    path: PathBuf,
    /// Opening relative to this spares the kernel a walk down the whole path for every file.
    #[cfg(unix)]
    handle: Option<File>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self {
            #[cfg(unix)]
            handle: open(CWD, &path, OFlags::DIRECTORY).ok(),
            path,
        }
    }

    /// The names in it, hidden ones aside. A folder that is absent has none.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let entries = match self.path.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let spell = |name: OsString| name.into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
        let mut names = entries.map(|entry| Ok(spell(entry?.file_name()))).collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| !name.starts_with('.'));
        Ok(names)
    }

    /// Reads a file into the start of `buffer`, which is kept from one file to the next.
    pub fn read<'b>(&self, name: &str, buffer: &'b mut Vec<u8>) -> io::Result<&'b [u8]> {
        let mut file = self.open(name)?;
        buffer.resize(USUAL_BYTES, 0);
        // A short read is a regular file's end, which spares most files a second call.
        let mut length = file.read(buffer)?;
        if length == USUAL_BYTES {
            length += file.take(RECORD_BYTES as u64).read_to_end(buffer)?;
        }
        match length > RECORD_BYTES {
            true => Err(io::Error::other(format!("it is larger than the limit of {} MiB", RECORD_BYTES >> 20))),
            false => Ok(&buffer[..length]),
        }
    }

    fn open(&self, name: &str) -> io::Result<File> {
        #[cfg(unix)]
        if let Some(handle) = &self.handle {
            return open(handle, Path::new(name), OFlags::empty());
        }
        File::open(self.path.join(name))
    }
}

/// Without NONBLOCK, a pipe in a file's place would wait for ever.
#[cfg(unix)]
fn open(folder: impl AsFd, path: &Path, flags: OFlags) -> io::Result<File> {
    Ok(openat(folder, path, flags | OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?.into())
}
