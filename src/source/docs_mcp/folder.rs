//! Reads the many small files of one folder with few system calls.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits::RECORD_BYTES;

/// The names in a folder, hidden ones aside. A folder that is absent has none.
pub fn names(path: &Path) -> io::Result<Vec<String>> {
    let entries = match path.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names =
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.starts_with('.'));
    Ok(names)
}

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
            handle: path.is_dir().then(|| File::open(&path).ok()).flatten(),
            path,
        }
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let (mut file, mut start) = (self.open(name)?, [0; 4096]);
        let length = file.read(&mut start)?;
        let mut bytes = start[..length].to_vec();
        // A short read is a regular file's end, which spares most files a second call.
        if length == start.len() {
            file.take(RECORD_BYTES as u64).read_to_end(&mut bytes)?;
        }
        match bytes.len() > RECORD_BYTES {
            true => Err(io::Error::other(format!("it is larger than the limit of {} MiB", RECORD_BYTES >> 20))),
            false => Ok(bytes),
        }
    }

    fn open(&self, name: &str) -> io::Result<File> {
        #[cfg(unix)]
        if let Some(handle) = &self.handle {
            use rustix::fs::{Mode, OFlags, openat};
            // Without NONBLOCK, a pipe in a file's place would wait for ever.
            return Ok(openat(handle, name, OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?.into());
        }
        File::open(self.path.join(name))
    }
}
