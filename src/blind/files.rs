//! Writes the packets and their key, replacing only files that are ours.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use super::Packets;
use crate::domain::PacketKey;
use crate::error::{Fatal, IoContext, Result};
use crate::render::SIGNATURE;

/// Writes `runs.jsonl` and `pairs.jsonl` into `folder`, and adds to the key at `key_path`.
pub fn write(packets: &Packets, folder: &Path, key_path: &Path) -> Result<()> {
    let files = [("runs.jsonl", &packets.runs), ("pairs.jsonl", &packets.pairs)]
        .map(|(name, lines)| (folder.join(name), lines));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.exists() && !holds_packets(path)) {
        return Err(not_ours(path));
    }
    // Earlier entries stay, so that replies to earlier packets can still be told for what they are.
    let mut key = match key_path.exists() {
        true => serde_json::from_slice::<PacketKey>(&fs::read(key_path).doing("read", key_path)?)
            .map_err(|_| not_ours(key_path))?,
        false => PacketKey { generator: SIGNATURE.to_owned(), format_version: 1, ..PacketKey::default() },
    };
    key.packets.extend(packets.key.clone());
    // The key goes first: a packet without one could never be read back.
    replace(key_path, &(serde_json::to_string_pretty(&key).unwrap_or_default() + "\n"))?;
    files
        .iter()
        .try_for_each(|(path, lines)| replace(path, &lines.values().flat_map(|line| [line, "\n"]).collect::<String>()))
}

fn holds_packets(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = path.is_file() && fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).is_ok();
    read && (head.is_empty()
        || (head.starts_with(b"{\"packet_id\":") && memchr::memmem::find(&head, b",\"kind\":").is_some()))
}

fn not_ours(path: &Path) -> Fatal {
    Fatal::new("this file was not written by `blind`, so it is not replaced", "Move it, or choose another place.")
        .at(path.display(), None)
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = Path::new(".").join(path.with_file_name(""));
    fs::create_dir_all(&folder).doing("create", &folder)?;
    let draft = path.with_extension("bench-report-draft");
    let written =
        fs::File::create(&draft).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft)).doing("write", path)
}
