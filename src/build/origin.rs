//! The raw files that stored tables were made from, and whether they have changed since.

use std::path::{Path, PathBuf};

use super::folder::TABLES;
use crate::config::{Config, Format};
use crate::container::Checksum;
use crate::domain::Benchmark;
use crate::input;
use crate::store::{Table, Tables};
use crate::text::paths;

/// The way from the output folder to the config, or to results that have none.
/// A way out of the project is not given, since it would name folders of the machine.
pub(super) fn way(config: &Config) -> Option<String> {
    let origin = config.file.clone().or_else(|| Some(config.dir.join(&config.sources.first()?.path)))?;
    let holds_both =
        |root: &&Path| [&origin, &config.output].iter().all(|it| paths::resolve(it).starts_with(paths::resolve(root)));
    [&config.dir, Path::new(".")].iter().any(holds_both).then(|| paths::relative(&origin, &config.output))
}

/// Whether any of the files that a config reads is there.
pub fn is_at_hand(config: &Config) -> bool {
    config.sources.iter().any(|source| {
        input::find(config, source).is_ok_and(|files| !files.is_empty())
            || input::find_folders(config, source, &input::harness::wrote_folder)
                .is_ok_and(|folders| !folders.read.is_empty())
    })
}

/// A raw file that has changed, come or gone since the tables in `folder` were written.
pub fn changed_file(folder: &Path, benchmark: &Benchmark, tables: &Tables) -> Option<PathBuf> {
    let origin = paths::tidy(&folder.join(benchmark.origin.as_ref()?));
    let config = match benchmark.config {
        Some(_) => Config::load(&origin).ok()?,
        None => Config::for_results(&origin, Format::Auto),
    };
    let built = folder.join(TABLES).join(Table::Files.file_name()).metadata().ok()?.modified().ok()?;
    let is_newer = |path: &Path| path.metadata().and_then(|meta| meta.modified()).is_ok_and(|time| time > built);
    let (mut known, mut changed) = (foldhash::HashSet::default(), None);
    let compare = tables.scan(Table::Files, ["path", "blake3", "bytes"], |[shown, hash, bytes]| {
        let shown = shown.text().unwrap_or_default();
        let path = config.dir.join(shown);
        // Only a file that was written since is read, so that a query stays quick.
        let has_its_hash =
            || Checksum::of(&path).is_ok_and(|now| Some(now.finish().0.to_hex().as_str()) == hash.text());
        let has_its_size = || path.metadata().is_ok_and(|meta| i64::try_from(meta.len()).ok() == bytes.int());
        if changed.is_none() && !(has_its_size() && (!is_newer(&path) || has_its_hash())) {
            changed = Some(path);
        }
        known.insert(shown.to_owned());
    });
    let mut found = config.sources.iter().flat_map(|source| input::find(&config, source).unwrap_or_default());
    let added = || found.find(|file| !known.contains(&file.shown) && is_newer(&file.path)).map(|file| file.path);
    compare.ok().and(changed.or_else(added)).filter(|_| is_at_hand(&config))
}
