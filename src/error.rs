//! Why a command could not run at all (exit status 2), and why a file could not be read.

use std::cell::Cell;
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

pub type Result<T> = std::result::Result<T, Fatal>;

#[derive(Debug, Clone)]
pub struct Fatal {
    pub cause: String,
    pub remedy: String,
}

impl Display for Fatal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.cause)
    }
}

impl Fatal {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    /// Puts the file, and the line when known, before the cause.
    pub fn at(mut self, path: impl Display, line: Option<u64>) -> Self {
        self.cause = match line {
            Some(line) => format!("{path}:{line}: {}", self.cause),
            None => format!("{path}: {}", self.cause),
        };
        self
    }

    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        let remedy = match error.kind() {
            io::ErrorKind::NotFound => "Check the path. Paths in a config are relative to it.",
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "Change its permissions, or choose another place."
            }
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some space and run the command again.",
            _ => "Mend that and run the command again.",
        };
        Self::new(format!("cannot {action} {}: {error}", path.display()), remedy)
    }
}

/// Why a file, or one record of it, could not be read.
#[derive(Debug, Clone)]
pub struct ReadError {
    pub cause: String,
    pub line: Option<u64>,
}

impl ReadError {
    pub fn new(cause: impl Into<String>, line: Option<u64>) -> Self {
        Self { cause: cause.into(), line }
    }

    pub fn fatal(self, path: impl Display, remedy: &str) -> Fatal {
        Fatal::new(self.cause, remedy).at(path, self.line)
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(format!("cannot be read: {error}"), None)
    }
}

pub trait IoContext<T> {
    /// Names what was being done to which file.
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Fatal::io(action, path, &error))
    }
}

thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });

/// Runs a library that may panic on bad input. `None` if it did; nothing is printed.
pub fn quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // Polars panics on the threads of its own pool.
            let in_polars = std::thread::current().name().is_some_and(|name| name.starts_with("polars"));
            if !QUIET.get() && !in_polars {
                usual(info);
            }
        }));
    });
    let before = QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work)).ok();
    QUIET.set(before);
    result
}
