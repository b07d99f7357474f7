//! Paths as they are shown and linked: relative, with forward slashes.

use std::path::{Component, Path, PathBuf};

/// An absolute path with no `.` or `..`, whether or not it exists. Links are followed as far as it does.
pub fn resolve(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let (mut out, rest) = absolute
        .ancestors()
        .find_map(|known| Some((known.canonicalize().ok()?, absolute.strip_prefix(known).ok()?)))
        .unwrap_or((PathBuf::new(), &absolute));
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(out.pop()),
            Component::CurDir => {}
            other => out.push(other),
        }
    }
    out
}

/// The way from the folder `from` to `to`.
pub fn relative(to: &Path, from: &Path) -> String {
    let way = pathdiff::diff_paths(resolve(to), resolve(from));
    slashed(&way.unwrap_or_else(|| to.file_name().map(PathBuf::from).unwrap_or_default()))
}

pub fn slashed(path: &Path) -> String {
    let parts: Vec<_> = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir))
        .map(|part| part.as_os_str().to_string_lossy())
        .collect();
    parts.join("/")
}

/// The last part of a path, after `.` and `..` are resolved.
pub fn name_of(path: &Path) -> String {
    let resolved;
    let name = match path.file_name() {
        Some(name) => Some(name),
        None => {
            resolved = resolve(path);
            resolved.file_name()
        }
    };
    name.map_or_else(|| "results".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// A path to show: one that steps in and out of folders is given from the current one.
pub fn tidy(path: &Path) -> PathBuf {
    let winds =
        path.components().skip_while(|part| *part == Component::ParentDir).any(|part| part == Component::ParentDir);
    match (winds, path.is_absolute()) {
        (false, _) => path.to_owned(),
        (true, true) => resolve(path),
        (true, false) => {
            Some(relative(path, Path::new("."))).filter(|way| !way.is_empty()).unwrap_or_else(|| ".".into()).into()
        }
    }
}

pub fn same_file(a: &Path, b: &Path) -> bool {
    resolve(a) == resolve(b)
}
