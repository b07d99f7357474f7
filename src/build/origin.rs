//! The raw files that stored tables were made from, and whether they have changed since.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folder::TABLES;
use crate::config::{Config, Format};
use crate::container::{Checksum, Stdin, read_text};
use crate::domain::Benchmark;
use crate::input;
use crate::store::{Table, Tables};
use crate::text::{paths, sha256};

/// The way from the output folder to the config, or to results that have none.
/// A way out of the project is not given, since it would name folders of the machine.
pub(super) fn way(config: &Config) -> Option<String> {
    let origin = config.file.clone().or_else(|| Some(config.dir.join(&config.sources.first()?.path)))?;
    // Results are named within their folder. Only the copy of standard input lies elsewhere, and it does not last.
    if config.file.is_none() && Path::new(&config.sources[0].path).is_absolute() {
        return None;
    }
    let holds_both =
        |root: &&Path| [&origin, &config.output].iter().all(|it| paths::resolve(it).starts_with(paths::resolve(root)));
    [&config.dir, Path::new(".")].iter().any(holds_both).then(|| paths::relative(&origin, &config.output))
}

pub(super) fn hash(path: &Path) -> Option<String> {
    Some(Checksum::of(path).ok()?.finish().0?.to_hex().to_string())
}

/// When a file was last written or, where the system keeps that, moved into place.
fn touched(path: &Path) -> Option<SystemTime> {
    let meta = path.metadata().ok()?;
    #[cfg(unix)]
    let moved = {
        use std::os::unix::fs::MetadataExt;
        Some(SystemTime::UNIX_EPOCH + std::time::Duration::new(meta.ctime().try_into().ok()?, meta.ctime_nsec() as u32))
    };
    #[cfg(not(unix))]
    let moved = None;
    meta.modified().ok().max(moved)
}

/// Whether any of the files that a config reads is there.
pub fn is_at_hand(config: &Config) -> bool {
    config.sources.iter().any(|source| {
        input::find(config, source).is_ok_and(|files| !files.is_empty())
            || input::find_folders(config, source, &input::harness::wrote_folder)
                .is_ok_and(|folders| !folders.read.is_empty())
    })
}

/// A raw file or config that has changed, come or gone since the tables in `folder` were written.
pub fn changed_file(folder: &Path, benchmark: &Benchmark, tables: &Tables) -> Option<PathBuf> {
    let origin = paths::tidy(&folder.join(benchmark.origin.as_ref()?));
    let config = match benchmark.config {
        Some(_) => Config::load(&origin).ok()?,
        None => Config::for_results(&origin, Format::Auto),
    };
    // An earlier build of the trend is meant to stay as it was.
    if config.trend.builds.iter().any(|build| paths::same_file(build, folder)) {
        return None;
    }
    let built = folder.join(TABLES).join(Table::Files.file_name()).metadata().ok()?.modified().ok()?;
    let is_newer = |path: &Path| touched(path).is_some_and(|time| time >= built);
    let mut known = foldhash::HashSet::default();
    let mut changed = config.file.clone().filter(|file| hash(file) != benchmark.config_hash);
    let is_another_config = || benchmark.config_digest.as_ref().is_some_and(|then| *then != config_digest(&config));
    changed = changed
        .or_else(|| config.own_files.iter().find(|file| is_newer(file)).filter(|_| is_another_config()).cloned());
    let compare = tables.scan(Table::Files, ["path", "blake3", "bytes"], |[shown, stored, bytes]| {
        let shown = shown.text().unwrap_or_default();
        let path = config.dir.join(shown);
        if shown == Stdin::NAME && !path.exists() {
            return;
        }
        // Only a file that was written since is read, so that a query stays quick.
        let has_its_hash = || hash(&path).as_deref() == stored.text();
        let has_its_size = || path.metadata().is_ok_and(|meta| i64::try_from(meta.len()).ok() == bytes.int());
        if changed.is_none() && !(has_its_size() && (!is_newer(&path) || has_its_hash())) {
            changed = Some(path);
        }
        known.insert(shown.to_owned());
    });
    let mut found = config.sources.iter().flat_map(|source| input::find(&config, source).unwrap_or_default());
    let added = || {
        found
            .find(|file| !known.contains(&file.shown) && touched(&file.path).is_some_and(|time| time > built))
            .map(|file| file.path)
    };
    compare.ok().and(changed.or_else(added)).filter(|_| is_at_hand(&config))
}

/// Of the config and all that it takes from other files, whatever their line ends.
pub fn config_digest(config: &Config) -> String {
    let texts = Vec::from_iter(config.own_files.iter().map(|file| read_text(file).unwrap_or_default()));
    // A task's name comes from its logs.
    let settings = Benchmark { name: String::new(), ..config.benchmark.clone() };
    sha256(serde_json::to_string(&(texts, settings)).unwrap_or_default().replace("\\r\\n", "\\n").as_bytes())
}
