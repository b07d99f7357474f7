//! The bytes of one table: a file, or for commands that write nothing, a buffer.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, Length};
use tempfile::SpooledTempFile;
use xxhash_rust::xxh3::Xxh3;

use super::table::Table;
use crate::error::{IoContext, Result};

/// A larger table moves to a nameless temporary file, so that memory does not grow with the outputs.
const IN_MEMORY_BYTES: usize = 32 << 20;

#[derive(Debug, Clone)]
pub enum Destination {
    Folder(PathBuf),
    /// A folder, but scratch for the tables with long text.
    Slim(PathBuf),
    Scratch,
}

trait Medium: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Medium for T {}

/// Hashes a table as it is written.
pub struct TableSink {
    medium: Box<dyn Medium>,
    hash: Xxh3,
    len: u64,
}

impl Destination {
    pub fn is_slim(&self) -> bool {
        matches!(self, Self::Slim(_))
    }

    /// `None` for a table that is thrown away.
    pub(super) fn file(&self, table: Table) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.join(table.file_name())),
            Self::Slim(folder) => table.slim_columns().is_none().then(|| folder.join(table.file_name())),
            Self::Scratch => None,
        }
    }

    /// Removes the tables that were written, so that they can be written again.
    pub fn clear(&self) -> Result<()> {
        let mut written = Table::ALL.iter().filter_map(|&table| self.file(table)).filter(|path| path.exists());
        written.try_for_each(|path| std::fs::remove_file(&path).doing("remove", &path))
    }

    pub(super) fn path(&self, table: Table) -> PathBuf {
        self.file(table).unwrap_or_else(std::env::temp_dir)
    }

    pub(super) fn create(&self, table: Table) -> Result<TableSink> {
        let medium: Box<dyn Medium> = match self.file(table) {
            Some(path) => {
                Box::new(File::options().read(true).write(true).create_new(true).open(&path).doing("create", &path)?)
            }
            None => Box::new(SpooledTempFile::new(IN_MEMORY_BYTES)),
        };
        Ok(TableSink { medium, hash: Xxh3::new(), len: 0 })
    }
}

impl Write for TableSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.medium.write(bytes)?;
        self.hash.update(&bytes[..written]);
        self.len += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.medium.flush()
    }
}

impl TableSink {
    /// The table to read back, and its checksum.
    pub fn finish(self) -> (TableFile, String) {
        (TableFile { medium: Arc::new(Mutex::new(self.medium)), len: self.len, position: 0 }, spell(&self.hash))
    }
}

fn spell(hash: &Xxh3) -> String {
    format!("{:016x}", hash.digest())
}

/// Each clone has a position of its own, so threads can read one file.
#[derive(Clone)]
pub struct TableFile {
    medium: Arc<Mutex<Box<dyn Medium>>>,
    len: u64,
    position: u64,
}

impl TableFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), medium: Arc::new(Mutex::new(Box::new(file))), position: 0 })
    }

    pub fn checksum(&self) -> io::Result<String> {
        let (mut reader, mut hash, mut buffer) = (self.at(0), Xxh3::new(), vec![0; 256 << 10]);
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(spell(&hash)),
                length => hash.update(&buffer[..length]),
            }
        }
    }

    fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for TableFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
        medium.seek(SeekFrom::Start(self.position))?;
        let length = medium.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Length for TableFile {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for TableFile {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        // Only page headers are read this way.
        Ok(BufReader::with_capacity(512, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
