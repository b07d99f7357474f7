//! Finds files of results that are copies of each other.

use std::collections::BTreeMap;

use super::mapping::Mapping;
use crate::input::Found;
use crate::text::list;

/// For files whose names or order tell runs apart, so that a copy would count as further runs.
/// `rows` has the place in `files` of each record. Files of one record are often alike, and are not compared.
pub fn question(files: &[Found], rows: &[usize], mapping: &mut Mapping) {
    let mut by_size = BTreeMap::<u64, Vec<&Found>>::new();
    for records in rows.chunk_by(|a, b| a == b).filter(|records| records.len() > 1) {
        let file = &files[records[0]];
        file.path.metadata().into_iter().for_each(|about| by_size.entry(about.len()).or_default().push(file));
    }
    let mut copies = Vec::new();
    for mut alike in by_size.into_values().filter(|alike| alike.len() > 1) {
        // A copy gets the longer name.
        alike.sort_by_key(|file| file.shown.len());
        let mut originals = BTreeMap::new();
        for (file, hash) in alike.into_iter().filter_map(|file| Some((file, hash(file)?))) {
            let original = *originals.entry(hash).or_insert(file);
            copies
                .extend((original.path != file.path).then(|| format!("`{}` repeats `{}`", file.shown, original.shown)));
        }
    }
    if !copies.is_empty() {
        let guess = format!("no file is a copy, though byte for byte {}", list(&copies, 3));
        mapping.unsure(&[], guess, "Each counts as further runs. Remove a copy, and run `bench-report init --freeze`.");
    }
}

fn hash(file: &Found) -> Option<[u8; 32]> {
    let mut hasher = blake3::Hasher::new();
    std::io::copy(&mut std::fs::File::open(&file.path).ok()?, &mut hasher).ok()?;
    Some(hasher.finalize().into())
}
