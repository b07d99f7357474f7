//! Searches the folders of a harness that writes one for each run.

use std::path::Path;

use crate::config::FILE_NAME;
use crate::input::Found;
use crate::text::natural_cmp;

/// How far below a source its runs are read, and how far they are looked for when no `format` is given.
const DEEPEST: usize = 8;
const GLANCE_DEPTH: usize = 3;
/// Every folder that is named as a source gets a glance, so that must stay cheap.
const GLANCE_FOLDERS: usize = 2000;

pub fn within(folder: &Found, name: &str) -> Found {
    let shown = if matches!(&*folder.shown, "" | ".") { name.to_owned() } else { format!("{}/{name}", folder.shown) };
    Found { path: folder.path.join(name), shown, captures: folder.captures.clone() }
}

/// The first of these files that the folder has.
pub fn file(folder: &Found, names: &[&str]) -> Option<Found> {
    names.iter().find(|name| folder.path.join(name).is_file()).map(|name| within(folder, name))
}

/// The names of its folders, or else of its files, in natural order and without hidden ones.
pub fn names(folder: &Path, folders: bool) -> Vec<String> {
    let is_folder = |entry: &std::fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten().filter(|entry| is_folder(entry) == folders);
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| !name.starts_with('.') && name != "__MACOSX");
    names.sort_by(|a, b| natural_cmp(a, b));
    names
}

/// Whether there is a run in or below `root`, and no benchmark with a config of its own, which it would hide.
pub fn holds(root: &Path, is_run: fn(&Path) -> bool) -> bool {
    fn any(folder: &Path, depth: usize, left: &mut usize, wanted: &dyn Fn(&Path) -> bool) -> bool {
        *left = left.saturating_sub(1);
        let below = if depth > 0 && *left > 0 { names(folder, true) } else { Vec::new() };
        wanted(folder) || below.iter().any(|name| *left > 0 && any(&folder.join(name), depth - 1, left, wanted))
    }
    let has_config = |folder: &Path| folder != root && folder.join(FILE_NAME).is_file();
    root.is_dir()
        && any(root, GLANCE_DEPTH, &mut { GLANCE_FOLDERS }, &is_run)
        && !any(root, 2, &mut { GLANCE_FOLDERS }, &has_config)
}

/// A folder, and the runs that lie directly in it.
pub struct Level {
    pub folder: Found,
    pub runs: Vec<Found>,
}

/// `root` and each folder below it that is neither a run nor in one.
pub fn levels(root: &Found, is_run: fn(&Path) -> bool) -> Vec<Level> {
    if is_run(&root.path) {
        return vec![Level { folder: root.clone(), runs: vec![root.clone()] }];
    }
    let (mut levels, mut pending) = (Vec::new(), vec![(root.clone(), 0)]);
    let mut seen = foldhash::HashSet::default();
    while let Some((folder, depth)) = pending.pop() {
        // A link such as `latest` leads to what is read already.
        let below = names(&folder.path, true).into_iter().map(|name| within(&folder, &name));
        let (links, plain): (Vec<_>, Vec<_>) = below.partition(|below| below.path.is_symlink());
        let fresh = plain.into_iter().chain(links).filter(|it| it.path.canonicalize().is_ok_and(|to| seen.insert(to)));
        let (runs, others): (Vec<_>, Vec<_>) = fresh.partition(|below| is_run(&below.path));
        pending.extend(others.into_iter().rev().filter(|_| depth < DEEPEST).map(|other| (other, depth + 1)));
        levels.push(Level { folder, runs });
    }
    levels
}

/// The files that lie between the folders of runs.
pub fn between(levels: &[Level]) -> Vec<Found> {
    let files =
        |level: &Level| Vec::from_iter(names(&level.folder.path, false).iter().map(|it| within(&level.folder, it)));
    levels.iter().filter(|level| level.runs.is_empty()).flat_map(files).collect()
}
